"""The clock, the order of events, the ways to advance, and the ways to stop."""

import math

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.kernel.rigs import final_state, note, queue, run, scripted, violation_of
from verides.kernel.contracts import CLOCK, TIME_ADVANCES


def notes(*times, **options):
    return scripted(*[vd.schedule(note, n, after=time) for n, time in enumerate(times)], **options)


def ticker(after, **options):
    def tick(n, now):
        return n + 1, [vd.schedule(tick, after=after)]

    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick, after=after)], **options)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-2, 2)), max_size=100))
def test_events_fire_by_time_then_priority_then_scheduling_order(plan):
    start = [vd.schedule(note, n, after=t, priority=p) for n, (t, p) in enumerate(plan)]
    expected = sorted((t, p, n) for n, (t, p) in enumerate(plan))
    assert final_state(scripted(*start)) == tuple((t, n) for t, _, n in expected)


def first(log, now):
    return log + "1", []


def second(log, now):
    return log + "2", []


@pytest.mark.parametrize(("events", "order"), [([first, second], "12"), ([(first, second)], "21")])
def test_the_list_of_events_settles_ties_and_a_tuple_shares_one_priority(events, order):
    model = vd.Model(initial="", events=events, start=[vd.schedule(second), vd.schedule(first)])
    assert final_state(model) == order


@pytest.mark.parametrize(("resolution", "order"), [(None, "21"), (1, "12")])
def test_a_coarse_clock_turns_near_misses_into_ties(resolution, order):
    start = [vd.schedule(second, after=0.9), vd.schedule(first, after=1.2)]
    model = vd.Model(initial="", events=[first, second], start=start, resolution=resolution)
    assert final_state(model) == order


def test_an_instant_is_one_block_with_the_events_that_it_causes():
    model = notes(1, 1, 2, at={1: [vd.schedule(note, "caused")]})
    block = vd.instant(model, vd.start(model))
    assert block.state == ((1, 0), (1, 1), (1, "caused"))
    last = vd.instant(model, block)
    assert (last.time, len(last.state), vd.instant(model, last)) == (2, 4, None)


def test_a_tenth_and_two_tenths_meet_three_tenths():
    model = notes(0.3, at={0.1: [vd.schedule(note, "sum", after=0.2)]})
    assert final_state(model) == ((0.3, 0), (0.3, "sum"))


def test_a_number_rounds_to_the_nearest_tick_and_a_continuous_draw_rounds_up():
    delays = (0.4, 1.4, vd.Constant(value=1.4), vd.Uniform(low=1.1, high=1.4))
    log = final_state(notes(*delays, vd.Uniform(low=0, high=0.1), resolution=1))
    assert {label: time for time, label in log} == {0: 0, 1: 1, 2: 1, 3: 2, 4: 1}


def test_an_event_leaves_the_calendar_before_it_runs():
    def once(n, now):
        return n + 1, [vd.cancel(once)]

    start = [vd.schedule(once, after=time) for time in (1, 2, 3)]
    ended = run(vd.Model(initial=0, events=[once], start=start)).snapshot
    assert (ended.state, ended.time) == (2, 3)


def test_fixed_increments_visit_every_multiple_and_fire_what_is_due():
    model = notes(0.25, 0.3, 0.31)
    seen = vd.increments(model, vd.start(model), 0.1, times=5)
    assert [(s.time, len(s.state)) for s in seen] == [
        (0.1, 0),
        (0.2, 0),
        (0.3, 2),
        (0.4, 3),
        (0.5, 3),
    ]


def test_increments_that_are_no_whole_number_of_ticks_do_not_drift():
    model = notes()
    *_, last = vd.increments(model, vd.start(model), 1 / 3, times=300)
    assert last.time == 100


def test_increments_end_when_the_model_stops():
    model = scripted(at={2.5: [vd.stop()]})
    assert [s.time for s in vd.increments(model, vd.start(model), 1)] == [1, 2, 2.5]


@pytest.mark.parametrize(
    ("limits", "stop", "time", "fired"),
    [
        ({"until": 2}, vd.Stop.TIME, 2, 2),
        ({"until": 2.5}, vd.Stop.TIME, 2.5, 2),
        ({"until": 9}, vd.Stop.EMPTY, 9, 3),
        ({}, vd.Stop.EMPTY, 3, 3),
        ({"events": 0}, vd.Stop.EVENTS, 0, 0),
        ({"events": np.int64(2), "until": 9}, vd.Stop.EVENTS, 2, 2),
        ({"condition": len}, vd.Stop.CONDITION, 1, 1),
        ({"condition": lambda log: True}, vd.Stop.CONDITION, 0, 0),
    ],
)
def test_a_run_says_why_and_where_it_stopped(limits, stop, time, fired):
    ended = run(notes(1, 2, 3), **limits)
    assert (ended.stop, ended.snapshot.time, ended.snapshot.events) == (stop, time, fired)


def test_a_model_that_has_stopped_stays_stopped():
    model = notes(1, 2, at={2: [vd.stop("closed")]})
    ended = run(model, until=9)
    assert (ended.stop, ended.snapshot.stopped, ended.snapshot.time) == (vd.Stop.MODEL, "closed", 2)
    assert ended.snapshot.state == ((1, 0),)
    assert vd.step(model, ended.snapshot) is None
    assert vd.advance(model, ended.snapshot, until=20) == ended


@pytest.mark.parametrize(
    "limits", [{"until": -1}, {"until": math.nan}, {"until": 1}, {"events": -1}, {"events": 1.5}]
)
def test_a_limit_that_makes_no_sense_is_refused(limits):
    with pytest.raises(vd.ModelError, match=next(iter(limits))):
        run(notes(start_time=5), **limits)


def test_a_run_can_always_be_advanced_to_the_time_that_it_shows():
    model = ticker(vd.Exponential(mean=1e7))
    snapshot = vd.start(model)
    for _ in range(50):
        snapshot = vd.step(model, snapshot)
        assert vd.advance(model, snapshot, until=snapshot.time).snapshot.time == snapshot.time


def test_delays_count_from_the_start_time():
    assert final_state(notes(1.5, start_time=8)) == ((9.5, 0),)


def test_an_event_in_the_past_breaks_the_clock_contract():
    model = notes(1)
    with pytest.raises(vd.Violation, match=CLOCK):
        vd.step(model, evolve(vd.start(model), ticks=2 * 10**9))


def test_injected_effects_keep_the_contracts_and_leave_their_source_alone():
    model = notes(5, invariants={"one due": lambda log, pending: log or pending(note) == 1})
    paused = run(model, until=2).snapshot
    moved = vd.inject(model, paused, vd.cancel(note), vd.schedule(note, "sooner", after=1))
    assert vd.advance(model, moved).snapshot.state == ((3, "sooner"),)
    assert vd.advance(model, paused).snapshot.state == ((5, 0),)
    for effect, contract in ((vd.cancel(note), "one due"), (vd.schedule(note, 1, after=-1), CLOCK)):
        with pytest.raises(vd.Violation, match=f'"{contract}" is violated by injected effects'):
            vd.inject(model, paused, effect)


def test_a_zero_delay_loop_through_a_guard_is_named():
    def spin(n, now):
        return n + 1, []

    events = [vd.when(lambda n: n > 0, spin), first_push]
    start = [vd.schedule(first_push, after=3)]
    broken = violation_of(vd.Model(initial=0, events=events, start=start, burst_limit=50))
    assert (broken.contract, broken.event, broken.time) == (TIME_ADVANCES, "spin", 3)


def first_push(n, now):
    return 1, []


def test_events_scheduled_in_advance_never_count_as_a_loop():
    assert run(notes(*[1] * 200, burst_limit=5)).snapshot.events == 200


def test_a_chain_of_ten_thousand_events_at_one_instant_runs():
    def link(n, now):
        return n + 1, [vd.schedule(link)] if n < 9_999 else []

    assert final_state(vd.Model(initial=0, events=[link], start=[vd.schedule(link)])) == 10_000


def suggested_resolution(model, **limits):
    with pytest.raises(vd.LimitError, match=r"Set Model\(resolution=") as caught:
        run(model, **limits)
    return float(str(caught.value).partition("Model(resolution=")[2].partition(")")[0])


@pytest.mark.parametrize(
    ("delay", "limits"),
    [
        (1e-12, {"events": 100}),
        (2.5e-9, {"events": 100}),
        (1e9, {"events": 100}),
        (1e9, {"until": 1e11}),
    ],
)
def test_a_scale_that_the_clock_cannot_carry_is_refused_with_a_setting_that_can(delay, limits):
    resolution = suggested_resolution(ticker(delay), **limits)
    ended = run(ticker(delay, resolution=resolution), **limits).snapshot
    assert (ended.events, ended.time) == (100, pytest.approx(100 * delay, rel=1e-9, abs=0))


def test_draws_too_fine_for_the_clock_are_refused():
    fast = queue(vd.Exponential(mean=2e-9), vd.Exponential(mean=1e-9))
    assert suggested_resolution(fast, events=1000) < 1e-12


def test_one_stray_tiny_delay_is_no_reason_to_refuse():
    assert final_state(notes(1e-12, 1)) == ((0, 0), (1, 1))


def test_an_event_past_the_end_of_the_clock_does_not_disturb_a_shorter_run():
    assert run(notes(1, 1e30), until=5).stop is vd.Stop.TIME
