"""What makes the kernel quick changes nothing: each shortcut against the long way."""

import functools
from typing import Annotated, NamedTuple
from unittest.mock import patch

import icontract
import pytest
from attrs import evolve, frozen

import verides as vd
from tests.kernel.rigs import stepped, tick, ticking, variate
from verides.kernel import conditions, draft, firing, streams
from verides.kernel.advance import Limits, advance_within, transitions
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.conditions import direct
from verides.kernel.keeping import vet_counts
from verides.kernel.records import assemble, with_field
from verides.kernel.rope import SHORT


def test_one_draft_for_many_events_gives_what_a_draft_for_each_does():
    model = ticking()
    assert vd.advance(model, vd.start(model, 3), events=300).snapshot == stepped(model, 300)


def test_a_violation_late_in_a_run_has_the_snapshot_and_the_draws_of_its_own_step():
    model = ticking(invariants={"few": lambda s: s < 6})
    with pytest.raises(vd.Violation) as caught:
        vd.advance(model, vd.start(model, 3), events=9)
    assert caught.value.last_good == stepped(model, 5)
    assert [drawn.stream for drawn in caught.value.draws] == ["tick.size", "tick.after"]


def test_an_interrupt_in_mid_event_spoils_no_snapshot():
    armed = [True]

    def interrupts(s):
        if s == 4 and armed and armed.pop():
            raise KeyboardInterrupt
        return True

    model = ticking(invariants={"quiet": interrupts})
    first = vd.start(model, 3)
    with pytest.raises(KeyboardInterrupt):
        vd.advance(model, first, events=9)
    assert vd.advance(model, first, events=9).snapshot == stepped(model, 9)


def test_transitions_join_up():
    model = ticking()
    one, two = transitions(model, vd.start(model, 3), Limits(None, 2, None))
    assert (one.after, two.before, two.after) == (stepped(model, 1), one.after, stepped(model, 2))


def test_a_long_run_tells_how_far_it_is():
    def beat(s, now):
        return s, [vd.schedule(beat, after=1)]

    model, told = vd.Model(initial=0, events=[beat], start=[vd.schedule(beat, after=1)]), []
    advance_within(model, vd.start(model), Limits(None, 1025, None), lambda *at: told.append(at))
    assert told == [(1024.0, 1024)]


def test_a_long_run_enters_the_watchdog_once_for_each_pulse(monkeypatch):
    step, lasts, model = firing.Firing.step, [], ticking()
    begun = stepped(model, 3)
    monkeypatch.setattr(firing.Firing, "step", lambda *args: lasts.append(args[2]) or step(*args))
    vd.advance(model, begun, events=1030)
    assert lasts == [1024, 1033]


def test_a_law_of_delay_is_looked_over_once(monkeypatch):
    pace, laws, gap = draft._pace, [], vd.Exponential(mean=1)

    def beat(s, now):
        return s, [vd.schedule(beat, after=gap)]

    monkeypatch.setattr(draft, "_pace", lambda *args: laws.append(args[1]) or pace(*args))
    stepped(vd.Model(initial=0, events=[beat], start=[vd.schedule(beat, after=gap)]), 3)
    assert laws == [gap]


@pytest.mark.parametrize(("size", "is_flat"), [(SHORT - 1, True), (SHORT, False)])
def test_a_calendar_becomes_a_tree_once_it_is_long(size, is_flat):
    entries = [Entry(k, 0, k, 0, ()) for k in range(size + 2)]
    calendar = Calendar.of(entries[2:]).adding(entries[0])
    assert isinstance(calendar.entries, tuple) == is_flat
    assert list(calendar.adding(entries[1])) == entries


@pytest.mark.parametrize("others", [0, 40])
def test_a_calendar_matches_alike_at_any_size(others):
    mine = [Entry(k, 0, k, 0, (k % 2, k)) for k in range(3)]
    calendar = Calendar.of([*mine, *(Entry(k, 1, 9 + k, 1, (0,)) for k in range(others + 1))])
    assert tuple(calendar.matching(0, (0,))) == (mine[0], mine[2])
    assert tuple(calendar.matching(0, ())) == tuple(mine)
    later = calendar.removing(mine[0]).removing(mine[1]).adding(mine[0]._replace(due=7))
    assert [entry.due for entry in later.matching(0, (0,))] == [2, 7]
    assert not later.matching(0, (1,)) and len(later.matching(1, (0,))) == others + 1
    with pytest.raises(TypeError, match="unhashable"):
        calendar.matching(0, ([],))


def outcome(function, *args, **named):
    try:
        return function(*args, **named)
    except Exception as error:
        return type(error), str(error)


def passing_on(function):
    return functools.wraps(function)(lambda *args, **named: ("outer", function(*args, **named)))


CONDITIONS = {
    "none": [],
    "one name": [icontract.require(lambda k: k > 0)],
    "out of order": [icontract.require(lambda k, s: k > s)],
    "two": [icontract.require(lambda s: s < 2), icontract.require(lambda now: now > 0)],
    "truthy": [icontract.require(lambda k: k)],
    "no names": [icontract.require(lambda: False)],
    "a drawn value": [icontract.require(lambda x: x > 0)],
    "a default": [icontract.require(lambda s, most=1: s < most)],
    "keyword only": [icontract.require(lambda *, s: s > 0)],
    "raises": [icontract.require(lambda k: 1 / k > 0)],
    "own error": [icontract.require(lambda k: k > 0, error=KeyError("k"))],
    "after": [icontract.ensure(lambda result, s: result > s + 1)],
    "old": [
        icontract.ensure(lambda result: result > 0),
        icontract.snapshot(lambda k: 1 / k, name="inverse"),
    ],
    "decorated": [icontract.require(lambda k: k > 0), passing_on],
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_conditions_asked_directly_mean_what_icontract_means(name):
    def event(s, now, k=1, *, x=1):
        return s + now + k + x - 1

    for decorate in CONDITIONS[name]:
        event = decorate(event)
    quick = direct(event)
    for args in [(0, 1, 2), (2, 1, 1), (1, 1, 0), (0, 0, 1), (1, 1), (1, 1, 1, 1)]:
        for named in ({}, {"x": 0}):
            assert outcome(quick, *args, **named) == outcome(event, *args, **named)


def is_left_to_icontract(event):
    with patch.object(conditions, "strict") as strict:
        return direct(event) is strict.return_value


@pytest.mark.parametrize("name", CONDITIONS)
def test_unusual_conditions_are_left_to_icontract(name):
    def event(s, now, k=1, *, x=1):
        return s

    for decorate in [icontract.require(lambda s, now, k: True), *CONDITIONS[name]]:
        event = decorate(event)
    unusual = ("no names", "a drawn value", "a default", "keyword only", "old", "decorated")
    assert is_left_to_icontract(event) == (name in unusual)


def test_a_positional_only_state_does_not_shift_a_conditions_arguments():
    @icontract.require(lambda now: now > 0)
    def event(s, /, now, x=1):
        return s

    assert direct(event)(0, 1, x=2) == 0
    with pytest.raises(icontract.ViolationError):
        direct(event)(1, 0, x=2)


def test_an_event_with_a_parameter_named_result_is_left_to_icontract():
    event = icontract.require(lambda s: True)(lambda s, now, result: s)
    assert is_left_to_icontract(event)


def test_an_event_that_draws_on_demand_is_not_run_again_for_a_truthy_condition():
    @icontract.ensure(lambda result: len(result))
    def toss(s, now, *, chance=vd.draws()):
        return chance(vd.Uniform(low=0, high=1)), []

    model = vd.Model(initial=0.0, events=[toss], start=[vd.schedule(toss)])
    assert stepped(model, 1).state == variate(3, 0, "toss.chance", streams.UNIFORM, 0)


def test_a_delay_that_is_partly_continuous_rounds_up_away_from_its_atom():
    after = vd.Uniform(low=0.1, high=0.4).clipped(low=0.1001)
    model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick, after=after)], resolution=1)
    assert [entry.due for entry in vd.start(model).calendar] == [1]


def test_conditions_that_hold_are_asked_once_and_not_by_icontract(monkeypatch):
    asked = []

    @icontract.require(lambda s: not asked.append(s))
    @icontract.ensure(lambda now, result: not asked.append((now, result)))
    def event(s, now):
        return s + 1

    event(0, 0)
    monkeypatch.setattr(icontract._checkers, "kwargs_from_call", None)
    assert direct(event)(4, 7) == 5 and asked[2:] == [4, (7, 5)]


@pytest.mark.parametrize("inner", [lambda event: event, direct])
def test_as_in_icontract_an_events_call_to_itself_is_not_checked(inner):
    @icontract.require(lambda s: s > 1)
    def event(s, now):
        return s + inner(event)(0, now) if s else 1

    quick = direct(event)
    assert event(2, 0) == quick(2, 0) == 3
    with pytest.raises(icontract.ViolationError):
        quick(1, 0)


class Pair(NamedTuple):
    low: vd.Count
    high: float


@frozen
class Ward:
    beds: Annotated[vd.Count, vd.Capacity(9)] = 0
    load: Annotated[float, vd.Capacity(1)] = 0.5
    spare: vd.Count | None = None
    rows: vd.Array[vd.Count] = vd.Array([0, 0])
    pair: Pair = Pair(0, 0.5)
    line: vd.Queue[Pair] = vd.Queue()


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"beds": 1.5}, "Ward.beds"),
        ({"spare": 0.5}, "Ward.spare"),
        ({"spare": float("inf")}, "Ward.spare"),
        ({"rows": vd.Array([1, 2.5])}, "Ward.rows"),
        ({"pair": Pair(0.5, 1)}, "Pair.low"),
        ({"line": vd.Queue([Pair(1, 1), Pair(0.5, 1)])}, "Pair.low"),
    ],
)
def test_a_count_from_outside_is_whole(change, label):
    first = Ward()
    with pytest.raises(vd.ModelError, match=f"{label} counts in whole numbers"):
        vet_counts(evolve(first, **change), first)
    with pytest.raises(vd.ModelError, match=f"{label} counts in whole numbers"):
        vd.Simulation.observed(vd.Model(initial=first), change)


def test_other_numbers_from_outside_are_left_alone():
    given = Ward(3, 0.25, 2.0, vd.Array([1, 3]), Pair(1, 0.5), vd.Queue([Pair(5, 1.5)]))
    assert vd.Simulation.observed(vd.Model(initial=Ward()), given).state == given


def test_records_are_put_together_whole():
    assert with_field(Pair(1, 2), "high", 3) == Pair(1, 3) == assemble(Pair, 1, 3)
    assert with_field(Ward(), "beds", 3) == Ward(beds=3)
    with pytest.raises(ValueError, match="6 fields, not 1"):
        assemble(Ward, 1)
