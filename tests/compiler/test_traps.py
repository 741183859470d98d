"""Corners of Python in which a compiler is easily wrong."""

import dataclasses
import enum
import functools
import itertools
import types

import icontract
import pytest
from attrs import frozen

import verides as vd
from tests.compiler.interpreter import Failed, interpret
from tests.compiler.twin import Cases, assert_agrees, compiled
from tests.native.twins import agree
from verides.compiler import Purpose, Unsupported, compile_model
from verides.compiler.actions import Choose, Exit, Require, Sample

given = Cases()
SMALL = list(range(-3, 5))
RAGGED = [(), (1,), (3, 1, 2), (2, 2, 5, 0, 1, 2)]
PRICES = {"a": 1, "b": 2}


@dataclasses.dataclass(frozen=True)
class Derived:
    size: int

    def __post_init__(self):
        object.__setattr__(self, "double", 2 * self.size)


@frozen
class Base:
    n: int

    def __add__(self, other):
        return "base"

    def __radd__(self, other):
        return "base, reflected"


@frozen
class Special(Base):
    def __radd__(self, other):
        return "special"


@functools.total_ordering
@frozen
class Ranked:
    n: int

    def __lt__(self, other):
        return self.n % 3 < other.n % 3


DERIVED = Derived(1), Derived(2)

for each in [
    lambda t, i: t[: i if i > 0 else None],
    lambda t, i: t[None if i < 0 else i :],
    lambda t, i: (t[::i], t[1::i], t[i:0:-2]),
    lambda t, i: t.index(2, i),
    lambda t, i: tuple(zip(t[:2], (6 // (x - i) for x in t), strict=False)),
    lambda t, i: tuple(zip(t[:2], (6 // (x - i) for x in t), strict=True)),
    lambda t, i: tuple(zip(t, itertools.count(i), t[1:], strict=False)),
    lambda t, i: any((2 // x for x in t) if i else (x for x in t)),
    lambda t, i: min((x, Base(k)) for k, x in enumerate(t[i:])),
    lambda t, i: tuple(sorted((x, Base(k)) for k, x in enumerate(t[i:]))),
]:
    given(RAGGED, SMALL)(each)

for each in [
    lambda i: bool({k: k for k in range(i)}.items()),
    lambda i: DERIVED[i].double,
    lambda i: Base(i) + Special(i),
    lambda i: (Ranked(i) >= Ranked(1), Ranked(i) <= Ranked(1)),
    lambda i: (vd.Constant(value=1) if i else vd.Constant(value=1.0)).value,
    lambda i: tuple(dict(PROXY, c=i).items()),
]:
    given(SMALL)(each)
PROXY = types.MappingProxyType({"ab": 1})


@given(RAGGED, SMALL)
def zip_sees_a_list_change(t, i):
    items, total = list(t), 0
    for k, x in zip(range(len(t) - 1), items, strict=False):
        items[k + 1] = x + i
        total += x
    return total


@given(RAGGED, SMALL)
def zip_takes_no_more_than_it_needs(t, i):
    taken = []

    def noting():
        for x in t:
            taken.append(x)
            yield x

    for _ in zip(range(i), noting(), strict=False):
        pass
    return tuple(taken)


@given(RAGGED, SMALL)
def reversed_list_that_shrinks(t, i):
    items, seen = list(t), 0
    for x in reversed(items):
        seen += 1
        if x == i:
            items.clear()
    return seen


@pytest.mark.parametrize(("function", "examples", "may_give_up"), given.all)
def test_agrees_with_python(function, examples, may_give_up):
    assert_agrees(function, examples, may_give_up)


def test_a_view_is_never_taken_for_a_tuple():
    with pytest.raises(Unsupported, match="dict_keys"):
        compiled(lambda i: PRICES.keys() == {"a", i}, [("b",)])


def test_a_change_between_two_slices_is_not_missed():
    def shifting(t, i):
        return (*t[:i], (i := i + 1), *t[i + 1 :])

    with pytest.raises(Unsupported, match="between two slices"):
        compiled(shifting, [((1, 2, 3), 0)])


def test_lists_that_a_loop_lost_are_not_told_apart():
    def same_list(i):
        a = b = [0]
        for _ in range(i):
            a = [1]
        return a is b

    with pytest.raises(Unsupported, match="two names"):
        compiled(same_list, [(0,)])


def test_names_with_different_text_stay_apart():
    def tick(n, now):
        name = f"even {n % 3}" if n % 2 == 0 else f"odd {n % 3}"
        return n + 1, [vd.count(name), vd.schedule(tick, after=1)]

    found = agree(vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)]), events=6)
    assert "odd 2" in found["totals"]


def actions_of(event, initial=0, others=(), start=()):
    model = vd.Model(initial=initial, events=[event, *others], start=[vd.schedule(event), *start])
    program = compile_model(model, Purpose.ANALYSE)
    return [each.action for function in program.functions for each in function.instructions]


def test_cancelling_before_scheduling_leaves_no_argument_absent():
    def ring(s, now, who):
        return who, []

    def rearm(s, now):
        return s, [vd.cancel(ring), vd.schedule(ring, 1, after=1)]

    assert not any(isinstance(action, Require) for action in actions_of(rearm, others=[ring]))


def test_many_members_of_an_int_enum_are_drawn_as_members():
    Code = enum.IntEnum("Code", [f"C{n}" for n in range(80)])
    law = vd.Empirical(values=list(Code))

    def event(s, now, *, code=vd.draw(law)):
        assert code is not Code.C7
        return s, []

    kinds = {type(action) for action in actions_of(event)}
    assert Sample not in kinds and {Choose, Require} <= kinds


def test_a_helper_named_sample_is_no_draw():
    law = vd.Exponential(mean=2)

    def sample(distribution, times):
        return distribution.mean * times

    def event(s, now):
        return sample(law, s), []

    assert Sample not in {type(action) for action in actions_of(event, 1.0)}


def test_an_event_is_blamed_before_its_snapshot():
    @icontract.snapshot(lambda s: 1 // s, name="inverse")
    @icontract.ensure(lambda OLD: OLD.inverse >= 0)
    def event(s, now):
        return 2 // s, []

    model = vd.Model(initial=0, events=[event], start=[vd.schedule(event)])
    with pytest.raises(vd.Violation) as violation:
        vd.step(model, vd.start(model))
    program = compile_model(model)
    fire = program.events[0].fire
    with pytest.raises(Failed) as failure:
        interpret(fire, {program.leaves[0]: 0, fire.parameters[0]: 0.0})
    assert failure.value.contract == violation.value.contract


def test_no_proof_takes_a_vast_draw_for_finite():
    def event(s, now, *, x=vd.draw(vd.Exponential(mean=1e308))):
        return x, []

    action = actions_of(event, 0.0)[1]  # After the note of its law.
    assert action.contract is Exit.UNMODELLED


def test_a_drawn_float_names_its_law_or_the_class_of_one_that_varies():
    fixed = vd.Exponential(mean=2)

    def event(s, now, *, x=vd.draw(fixed), y=vd.draw(lambda s: vd.Uniform(low=0, high=s))):
        return x + y, []

    laws = [action.law for action in actions_of(event, 1.0) if isinstance(action, Sample)]
    assert laws == [fixed, vd.Uniform]
