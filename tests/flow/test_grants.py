"""What one who is granted does within the event that serves it."""

import pytest

import verides as vd
from verides.flow import Flow, Pool, Source, delay, record


def age(world):
    return world.age


def measured(value):
    """Customer k comes at 2(k + 1), starts at 2 + 3k and leaves at 5 + 3k."""
    desk = Pool("desk", 1)
    model = Flow(Source("customer", gap=2).then(desk.seize(), record("seen", value), delay(3)))
    result = vd.run(model, until=11, reps=1)
    return result.events, result.measures["seen"].mean


def test_a_record_of_the_clock_costs_no_event():
    # Five come and three leave. Four start, having waited 0, 1, 2 and 3.
    assert measured(lambda e, w: w.age) == (8, 1.5)


@pytest.mark.parametrize(
    "value", [lambda e, w: age(w), lambda *given: given[1].age, lambda e, w: (lambda: w.age)()]
)
def test_a_record_that_passes_the_world_on_waits_its_turn(value):
    assert measured(value) == (11, 1.5)


def test_a_record_of_the_state_does_not_count_the_releaser():
    # At 2, 5, 8 and 11 there are 1, 1, 1 and 2 inside: one who comes at 8 comes last.
    assert measured(lambda e, w: w.inside)[1] == 1.25
