"""Code grows with the source, not with the number of ways through it."""

import pytest
from attrs import make_class

import verides as vd
from verides.compiler import Purpose, compile_model


def appending(s, now):
    effects = []
    for k in range(len(s)):
        if s[k] > 0:
            effects.append(vd.count("up", key=k))
    return s, effects


def rebuilding(s, now):
    effects = []
    for k in range(len(s)):
        if s[k] > 0:
            s, effects = (*s[:k], 0, *s[k + 1 :]), [*effects, vd.schedule(rebuilding, after=k)]
    return s, effects


@pytest.mark.parametrize("event", [appending, rebuilding])
def test_independent_ifs_do_not_multiply(event):
    def size(ifs):
        model = vd.Model(initial=(0,) * ifs, events=[event], start=[vd.schedule(event)])
        (compiled,) = compile_model(model, Purpose.ANALYSE).events
        return sum(1 for _ in compiled.fire.instructions)

    assert size(20) <= 5 * size(10)


def test_an_event_writes_only_what_it_changes():
    def bump(s, now):
        for _ in range(s[0]):
            s = (s[0], s[1] + 1, s[2])
        return s, []

    model = vd.Model(initial=(3, 0, 0), events=[bump], start=[vd.schedule(bump)])
    (event,) = compile_model(model).events
    assert (event.writes, event.fire.reads) == ((1,), {0, 1})


def test_a_test_of_every_item_takes_no_branch():
    claims = {"served": lambda s: all(busy or not waiting for busy, waiting in s)}
    model = vd.Model(initial=((0, 0),) * 30, invariants=claims)
    (claim,) = compile_model(model, Purpose.ANALYSE).claims["invariants"]
    assert len(claim.blocks) == 1


def test_a_loop_over_the_names_of_queues_copies_none():
    names = [f"line{k}" for k in range(12)]

    def total(s):
        return sum(len(getattr(s, name)) for name in names)

    def join(s, now):
        return type(s)(*[s.line0.push(1)] * 12), []

    lines = make_class("Lines", names, frozen=True)(*[vd.Queue()] * 12)
    model = vd.Model(
        initial=lines, events=[join], start=[vd.schedule(join)], averages={"waiting": total}
    )
    (average,) = compile_model(model).averages
    assert len(average.blocks) == 1
