"""Draws on demand: the reference kernel, and the native engine held equal to it."""

from functools import cache

import icontract
import pytest
from attrs import evolve, frozen

import verides as vd
from tests.kernel.rigs import final_state, violation_of
from tests.native.twins import agree
from verides.compiler import Unsupported, compile_model

COIN, DIE = vd.Bernoulli(p=0.5), vd.DiscreteUniform(low=1, high=6)
UNIT = vd.Uniform(low=0, high=1)


def repeating(event, initial=(), **options):
    return vd.Model(initial=initial, events=[vd.when(lambda s: True, event, after=1)], **options)


def test_a_draw_on_demand_is_the_next_value_of_its_stream():
    def roll(s, now, *, x=vd.draw(UNIT)):
        return (*s, x), []

    declared = final_state(repeating(roll), events=6)

    def roll(s, now, *, x=vd.draws()):
        return (*s, x(UNIT), x(UNIT), x(UNIT, "roll.x")), []

    assert final_state(repeating(roll), events=2) == declared


def test_streams_are_named_within_their_part():
    def roll(s, now, *, chance=vd.draws()):
        return chance(DIE) + chance(DIE, "a") + chance(DIE, ("b", 3)), []

    model = vd.compose(left=repeating(roll, 0, invariants={"none": lambda s: s == 0}))
    violation = violation_of(model, events=1)
    assert [drawn.stream for drawn in violation.draws] == [
        "left.roll.chance",
        "left.a",
        "left.b[3]",
    ]
    assert sum(drawn.value for drawn in violation.draws) == violation.state.left


@frozen
class Walker:
    at: float
    chance: vd.Chance

    def stepped(self, key):
        return evolve(self, at=self.at + self.chance(UNIT, ("step", key)))


def branches(s, now, chance):
    return s + chance(vd.Exponential(mean=1 + s)) if chance(COIN) else s / chance(DIE, "die")


def until_heads(s, now, chance):
    while not chance(COIN):
        s += chance(DIE)
    return s


def through_a_record(s, now, chance):
    walker = Walker(s, chance)
    for key in range(chance(DIE)):
        walker = walker.stepped(key)
    return walker.at


def short_circuits(s, now, chance):
    stopped_early = all(chance(COIN) for _ in range(4)) or any(chance(COIN) for _ in range(3))
    return s + stopped_early + (chance(COIN) and chance(COIN)) + (1 < chance(DIE) < chance(DIE))


def as_keys(s, now, chance):
    items = [chance(DIE) for _ in range(chance(DIE))]
    order = sorted(items, key=lambda item: chance(UNIT))
    backwards = sorted((1, 2, 3), key=lambda item: chance(COIN), reverse=True)
    return s / 2 + order[0] + backwards[0] + min(items, key=lambda item: chance(UNIT))


def lazily(s, now, chance):
    first = next((at for at in range(9) if chance(COIN)), 9)
    pairs = zip((chance(DIE) for _ in range(3)), (4, 5), strict=False)
    return s + first + sum(a * b * chance(UNIT) for a, b in pairs)


def unused(s, now, chance):
    chance(UNIT)
    return s + chance(vd.Sequence(values=(1, 2), then=DIE)) + chance(vd.Constant(value=1))


def a_choice_of_laws_and_streams(s, now, chance):
    heads = chance(COIN)
    return s + chance(UNIT if heads else DIE, "a" if chance(COIN) else ("b", chance(DIE)))


@pytest.mark.parametrize(
    "body",
    [
        *(branches, until_heads, through_a_record, short_circuits, as_keys, lazily, unused),
        a_choice_of_laws_and_streams,
    ],
)
def test_the_engines_draw_alike(body):
    def move(s, now, *, chance=vd.draws()):
        return body(s, now, chance), []

    assert agree(repeating(move, 0.0), events=200)["stop"] is vd.Stop.EVENTS


def test_a_broken_postcondition_is_told_from_an_error_by_the_same_values():
    @icontract.ensure(lambda result: result[0] != 4)
    def roll(s, now, *, chance=vd.draws()):
        return 12 // (chance(DIE) - 1), []

    blamed = {
        (violation.draws[0].value, violation.contract)
        for violation in (violation_of(repeating(roll, 0), seed) for seed in range(20))
    }
    assert blamed == {(1, "no run-time error in roll"), (4, "postcondition of roll")}


def test_a_chance_ends_with_its_event():
    kept = []

    def keep(s, now, *, chance=vd.draws()):
        kept.append(chance)
        return kept[0](DIE), []

    violation = violation_of(repeating(keep, 0), events=3)
    assert violation.time == 2
    assert "kept beyond its event" in violation.detail

    def store(s, now, *, chance=vd.draws()):
        return chance, []

    assert "holds a `chance`" in agree(repeating(store, 0), events=1)["violation"]


def test_a_cache_cannot_stand_in_for_a_draw():
    @cache
    def rolled(chance):
        return chance(DIE)

    def roll(s, now, *, chance=vd.draws()):
        return rolled(chance), []

    assert "unhashable" in violation_of(repeating(roll, 0), events=1).detail
    with pytest.raises(Unsupported):
        compile_model(repeating(roll, 0))


def test_misuse_is_explained():
    def positional(s, now, chance=vd.draws()):
        return s, []

    @icontract.require(lambda chance: chance(COIN))
    def guarded(s, now, *, chance=vd.draws()):
        return s, []

    def of_a_number(s, now, *, chance=vd.draws()):
        return chance(0.5), []

    with pytest.raises(vd.ModelError, match=r"put a `\*` before"):
        repeating(positional)
    with pytest.raises(vd.ModelError, match="only the event may draw"):
        repeating(guarded)
    assert "takes a distribution" in agree(repeating(of_a_number), events=1)["violation"]
    with pytest.raises(TypeError, match="pass your own"):
        of_a_number((), 0.0)
