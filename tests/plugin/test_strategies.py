"""The strategies give what a model can reach, and only that, and shrink."""

from itertools import pairwise
from random import Random

import pytest
from attrs import frozen
from hypothesis import find, given, settings
from hypothesis.errors import FailedHealthCheck, Unsatisfiable

import verides as vd
from verides.strategies import snapshots, traces

gap, service = vd.Uniform(low=1, high=3), vd.Exponential(mean=1)
stride = vd.Discrete(values=[2, 3, 7], chances=[0.999, 0.001, 0])


@frozen
class Line:
    inside: vd.Count = 0
    done: vd.Count = 0


def arrive(s: Line, now: float) -> vd.Outcome[Line]:
    begin = [] if s.inside else [vd.schedule(finish, after=service)]
    return Line(s.inside + 1, s.done), [vd.schedule(arrive, after=gap), *begin]


def finish(s: Line, now: float) -> vd.Outcome[Line]:
    return Line(s.inside - 1, s.done + 1), [vd.schedule(finish, after=service)] * (s.inside > 1)


def hop(s: int, now: float, *, by: int = vd.draw(stride)) -> vd.Outcome[int]:
    return s + by, [vd.schedule(hop, after=1)] if now < 1 else []


def line(**claims):
    return vd.Model(initial=Line(), events=[finish, arrive], start=[vd.schedule(arrive)], **claims)


hops = vd.Model(initial=0, events=[hop], start=[vd.schedule(hop)])


def test_the_states_are_exactly_those_of_two_hops_of_2_or_3():
    seen = set()

    @settings(max_examples=150)
    @given(snapshots(hops, max_events=3))
    def gather(snapshot):
        seen.add((snapshot.events, snapshot.state))

    gather()
    assert seen == {(0, 0), (1, 2), (1, 3), (2, 4), (2, 5), (2, 6)}


@given(traces(line(), min_events=3, max_events=30))
def test_a_trace_is_a_run_of_the_model(history):
    assert 3 <= len(history.events) <= 30
    arrivals = [step.time for step in history.steps if step.event == "arrive"]
    assert all(1 - 1e-8 <= b - a <= 3 + 1e-8 for a, b in pairwise(arrivals))
    for number, state in enumerate(history.states):
        done = history.events[:number].count("finish")
        assert state == Line(number - 2 * done, done)


@given(snapshots(line(), condition=lambda s: s.inside == 1 and s.done > 0))
def test_the_condition_holds_of_the_last_state(snapshot):
    assert snapshot.state.inside == 1
    assert snapshot.state.done


@pytest.mark.parametrize(
    ("wanted", "shortest"),
    [(lambda s: s.inside >= 4, 4), (lambda s: s.done >= 2, 4)],
    ids=["queue", "served"],
)
def test_an_example_shrinks_to_the_shortest_run(wanted, shortest):
    found = find(traces(line()), lambda history: wanted(history.states[-1]), random=Random(0))
    assert len(found.events) == shortest


def test_a_failing_test_shows_the_run():
    @given(snapshots(hops))
    def fails(snapshot):
        assert snapshot.state < 2

    with pytest.raises(AssertionError) as failure:
        fails()
    told = "\n".join(failure.value.__notes__)
    assert "hop.by = 2" in told
    assert "HashTrieMap" not in told


def test_a_broken_contract_fails_the_test():
    @given(snapshots(line(invariants={"short": lambda s: s.inside < 2})))
    def anything(snapshot):
        assert snapshot.state.inside < 2

    with pytest.raises(vd.Violation, match="short") as failure:
        anything()
    assert "inside: 1 -> 2" in "\n".join(failure.value.__notes__)


def test_a_length_that_no_run_has_gives_no_example():
    with pytest.raises((FailedHealthCheck, Unsatisfiable)):
        given(snapshots(hops, min_events=3, max_events=3))(lambda snapshot: None)()


@pytest.mark.parametrize(
    "given", [{"min_events": -1}, {"min_events": 51}, {"max_events": 1.5}, {"condition": "s > 1"}]
)
def test_bad_arguments_are_refused(given):
    with pytest.raises(vd.ModelError, match=next(iter(given))):
        traces(hops, **given)
