import json
import math
import random

import pytest

import verides as vd
from tests.checking.models import Grade, counting, drawing, queue
from verides.checking import NotReproduced, check, replay


@pytest.fixture(autouse=True)
def glance_only(only):
    only()


def stored(model, name):
    return json.loads(json.dumps(check(model)[name].counterexample.to_json(), allow_nan=False))


def short(most):
    return queue(invariants={"short": lambda s: s.waiting <= most})


def test_the_table_tells_times_events_draws_changes_and_the_source_line():
    def divide(s):
        return 6 // (s - 6)

    trace = check(counting(divide, 7))["no run-time error in tick"].counterexample
    assert trace.place == (__file__, divide.__code__.co_firstlineno + 1)
    assert [line.split() for line in str(trace).splitlines()[:4]] == [
        ["step", "time", "event", "changes"],
        ["0", "0", "start"],
        ["1", "1", "tick", "state:", "7", "->", "6"],
        ["2", "2", "tick"],
    ]


def test_a_stored_trace_replays_to_the_same_table():
    data = stored(short(2), "short")
    assert replay(short(2), data).to_json() == data


@pytest.mark.parametrize("value", [Grade.SCRAP, (1, 2), "text", None, True])
def test_any_drawn_value_is_stored(value):
    inputs = vd.Discrete(values=[Grade.GOOD, value], chances=[0.5, 0.5])
    model = drawing(inputs, Grade.GOOD, invariants={"good": lambda s: s is Grade.GOOD})
    assert replay(model, stored(model, "good")).steps[-1].draws[0].value == value


def test_choices_are_stored():
    rule = vd.when(lambda s, i: True, lambda s, now, i: ((*s[-1:], i), []), over=3)
    model = vd.Model(initial=(), events=[rule], invariants={"not 2, 1": lambda s: s != (2, 1)})
    steps = replay(model, stored(model, "not 2, 1")).steps
    assert [step.arguments for step in steps[1:]] == [(2,), (1,)]


def test_impurity_replays():
    model = counting(lambda s: random.random())
    assert replay(model, stored(model, "events are pure")).events == 1


def test_a_repaired_model_does_not_reproduce_it():
    with pytest.raises(NotReproduced, match="does not show"):
        replay(short(9), stored(short(2), "short"))


def test_a_value_that_cannot_be_drawn_is_refused():
    data = stored(short(2), "short")
    data["decisions"][0]["value"] = -1.0
    with pytest.raises(NotReproduced, match="cannot give"):
        replay(short(2), data)


@pytest.mark.parametrize(
    "damage",
    [
        {"format": "other"},
        {"version": 2},
        {"events": -1},
        {"events": "4"},
        {"decisions": None},
        {"decisions": [3]},
        {"decisions": [{"draw": "arrive.after"}]},
    ],
)
def test_a_damaged_trace_is_refused(damage):
    with pytest.raises(vd.ModelError, match="trace"):
        replay(short(2), {**stored(short(2), "short"), **damage})


@pytest.mark.parametrize(
    "distribution",
    [vd.Exponential(mean=1e308), vd.Normal(mean=0, sd=1e308), vd.Gamma(shape=1e-4, scale=1)],
)
@pytest.mark.parametrize("keep", [lambda x: x, lambda x: x - x, lambda x: (vd.Queue([x * 0]),)])
def test_draws_that_overflow_or_underflow_do_not_look_impure(distribution, keep):
    def tick(s, now, carried, *, x=vd.draw(distribution)):
        return keep(x), [vd.schedule(tick, keep(x), after=1)]

    model = vd.Model(initial=keep(1.0), events=[tick], start=[vd.schedule(tick, keep(1.0))])
    assert check(model)["events are pure"].verdict != "violated"


def test_a_draw_that_overflowed_is_stored():
    model = drawing(
        vd.Exponential(mean=1e308), 0.0, invariants={"finite": lambda s: math.isfinite(s)}
    )
    assert replay(model, stored(model, "finite")).steps[-1].draws[0].value == math.inf
