"""A `while` loop is shown to end, or else time is not said to advance."""

import itertools

import pytest
from attrs import evolve, frozen

import verides as vd
from verides.checking.properties import LOOPS
from verides.kernel import stopwatch


@frozen
class Depot:
    seen: vd.Count = 0
    waiting: vd.Queue[int] = vd.Queue()
    turn: int = 0


def drains(s):
    waiting = s.waiting.push(1).push(2)
    while waiting and s.seen % 7 == 0:
        _, waiting = waiting.pop()
    return evolve(s, waiting=waiting)


def climbs(s):
    k = 0
    while k < s.seen:
        k += 3
    return s


def halves(s):
    low, high = 0, s.seen
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if middle < 17 else (low, middle)
    return s


def goes_round(s):
    """No number falls, but there are few states."""
    turn = (s.turn + 1) % 5
    while turn % 2:
        turn = (turn + 1) % 5
    return evolve(s, turn=turn)


def runs_off(s):
    k = s.seen
    while k > 10**12:
        k += 2
    return s


def steps_over(s):
    k = s.seen
    while k > 10**12 and k != 10**13:
        k += 2
    return s


def swings(s):
    """Each turn uses up one or the other, but neither is used up by every turn."""
    a, b = s.seen - 10**12, 0
    while a > 0 or b > 0:
        a, b = (a - 1, b + 1) if a > 0 else (a + 1, b - 1)
    return s


def counts_on(s):
    for k in itertools.count():
        if s.seen + k < 10**12:
            break
    return s


def model_of(work):
    def arrive(s, now):
        again = vd.schedule(arrive, after=vd.Exponential(mean=1.0))
        return evolve(work(s), seen=s.seen + 1), [again]

    return vd.Model(initial=Depot(), events=[arrive], start=[vd.schedule(arrive)])


@pytest.mark.parametrize("work", [drains, climbs, halves, goes_round])
def test_a_loop_that_ends_is_proved_to(work):
    outcome = vd.check(model_of(work))
    assert (outcome[LOOPS].verdict, outcome.verdict) == ("proved", "proved")


@pytest.mark.parametrize("work", [runs_off, steps_over, swings, counts_on])
def test_a_loop_that_is_endless_only_far_into_a_run_leaves_time_undecided(work):
    with stopwatch.counting_work():
        outcome = vd.check(model_of(work), budget=0.7)
    assert outcome[LOOPS].verdict == outcome["time advances"].verdict == "undecided"


def test_a_model_without_such_a_loop_has_no_such_property():
    assert LOOPS not in [result.name for result in vd.check(model_of(lambda s: s)).properties]


def test_explore_meets_an_endless_loop_that_nothing_reads(monkeypatch):
    def spins(s):
        k = s.turn
        while k == 2:
            pass
        return evolve(s, turn=(s.turn + 1) % 5)

    monkeypatch.setenv("VERIDES_STEP_SECONDS", "0.2")
    with pytest.raises(vd.LimitError, match="has not returned"):
        vd.explore(model_of(spins))
