"""Effects around a list of unknown length are carried out in order, and outside its loop."""

import pytest

import verides as vd
from tests.native.twins import agree
from verides.checking.proof.loops import loops_of
from verides.compiler import Purpose, actions, compile_model

HEADS = vd.Bernoulli(p=0.5)


def ring(s, now, label):
    return (*s[-3:], label), [vd.observe("rung", label * now)]


def rings(s):
    return [vd.schedule(ring, label % 7, after=label % 3) for label in s[1:]]


def around(s, heads):
    return [vd.schedule(ring, 1, after=1), *(vd.cancel(ring, x) for x in s), vd.schedule(ring, 2)]


def between(s, heads):
    first = [vd.cancel(ring, 3), *rings(s), vd.cancel(ring, 4)]
    return first + [vd.schedule(ring, 4)] * heads + [vd.schedule(ring, 3, after=2), *rings(s[:2])]


def branching(s, heads):
    if len(s) == 3:
        return [vd.schedule(ring, 5), vd.cancel(ring, 6)]
    effects = rings(s) if heads else [vd.schedule(ring, 6, after=1), *rings(s), vd.cancel(ring, 6)]
    effects.append(vd.schedule(ring, len(s), after=1))
    return effects


def edited(s, heads):
    effects = [vd.schedule(ring, 1), *rings(s), vd.schedule(ring, 2), vd.schedule(ring, 6)]
    if heads:
        effects.pop()
    effects.insert(1, vd.cancel(ring, 1))
    for effect in [vd.count("early"), *effects]:
        if len(effects) > 6:
            break
        effects = [*effects, effect]
    return effects[heads:]


def model_of(listed):
    def tick(s, now, *, heads=vd.draw(HEADS)):
        return s[heads:], [*listed(s, heads), vd.schedule(tick, after=2)]

    return vd.Model(initial=(), events=[ring, tick], start=[vd.schedule(tick)])


@pytest.mark.parametrize("listed", [around, between, branching, edited])
def test_both_engines_carry_them_out_alike(listed):
    agree(model_of(listed), events=300)


def test_the_loop_holds_only_the_effects_that_it_lists():
    tick = compile_model(model_of(around), Purpose.ANALYSE).events[1].fire
    looped = [each.action for loop in loops_of(tick).values() for each in loop.instructions]
    assert any(isinstance(action, actions.Alter) for action in looped)
    assert not any(isinstance(action, actions.Schedule) for action in looped)
