"""Cancelling, pausing and resuming; random inputs; measures."""

import enum
import math
import statistics

import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.kernel.rigs import final_state, measured, note, queue, run, scripted, violation_of


def test_cancel_removes_only_the_earliest_event_with_those_leading_arguments():
    def pair(log, now, key, label):
        return note(log, now, label)

    plan = [(1, "late", 5), (2, "other", 2), (1, "early", 3)]
    start = [vd.schedule(pair, key, label, after=time) for key, label, time in plan]
    model = scripted(*start, events=[pair], at={1: [vd.cancel(pair, 1), vd.cancel(pair, 7)]})
    assert final_state(model) == ((2, "other"), (5, "late"))


def test_effects_apply_in_the_order_given():
    book, cancel = vd.schedule(note, "x", after=1), vd.cancel(note)
    assert final_state(scripted(book, cancel)) == ()
    assert final_state(scripted(cancel, book)) == ((1, "x"),)


def test_a_paused_event_keeps_its_remaining_time_to_the_tick():
    script = {}
    for lap in range(1, 8):
        script |= {lap * 1.1 - 1: [vd.pause(note)], lap * 1.1: [vd.resume(note)]}
    assert final_state(scripted(vd.schedule(note, "x", after=0.7), at=script)) == ((7.7, "x"),)


def test_a_paused_event_can_be_cancelled_and_never_fires_unless_resumed():
    start = [vd.schedule(note, label, after=5) for label in "abc"]
    pauses = [vd.pause(note, label) for label in "abc"]
    later = [vd.cancel(note, "a"), vd.resume(note, "a"), vd.resume(note, "b")]
    ended = run(scripted(*start, at={1: pauses, 10: later}))
    assert ended.snapshot.state == ((14, "b"),)
    assert [entry.args for entry in ended.snapshot.paused] == [("c",)]


def test_an_infinite_delay_stays_infinite_through_a_pause():
    model = scripted(
        vd.schedule(note, "x", after=math.inf), at={1: [vd.pause(note)], 2: [vd.resume(note)]}
    )
    ended = run(model)
    assert (ended.stop, ended.snapshot.state, len(ended.snapshot.calendar)) == ("empty", (), 1)


commands = st.tuples(
    st.sampled_from(["schedule", "schedule", "cancel", "pause", "resume"]),
    st.integers(0, 2),
    st.integers(1, 60),
)


@given(st.lists(st.lists(commands, max_size=40), max_size=8))
def test_the_calendar_behaves_as_two_plain_lists(rounds):
    script, log, running, paused, sequence = {}, [], [], [], 0
    for now, batch in enumerate(rounds):
        log += sorted(entry for entry in running if entry[0] < now)
        running = [entry for entry in running if entry[0] >= now]
        script[now] = []
        for verb, key, delay in batch:
            sequence += 1
            extra = {"after": delay} if verb == "schedule" else {}
            script[now].append(getattr(vd, verb)(note, key, **extra))
            earliest = min((entry for entry in running if entry[2] == key), default=None)
            shortest = min((entry for entry in paused if entry[2] == key), default=None)
            if verb == "schedule":
                running.append((now + delay, sequence, key))
            elif verb in ("cancel", "pause") and earliest:
                running.remove(earliest)
                paused += [(earliest[0] - now, *earliest[1:])] * (verb == "pause")
            elif verb in ("cancel", "resume") and shortest:
                paused.remove(shortest)
                running += [(now + shortest[0], sequence, key)] * (verb == "resume")
    expected = tuple((time, key) for time, _, key in log + sorted(running))
    assert final_state(scripted(at=script)) == expected


def drawing(source, times=5, **options):
    def take(seen, now, k, *, value=vd.draw(source, **options)):
        return (*seen, value), []

    return vd.Model(initial=(), events=[take], start=[vd.schedule(take, k) for k in range(times)])


def test_a_draw_can_depend_on_the_state_and_the_arguments():
    model = drawing(lambda seen, k: vd.Constant(value=(len(seen), 10 * k)), times=2)
    assert final_state(model) == ((0, 0), (1, 10))


def test_a_draw_that_nothing_filled_is_not_taken_for_true():
    def inner(log, now, *, urgent=vd.draw(vd.Bernoulli(p=0.1))):
        return note(log, now, "urgent" if urgent else "routine")

    def outer(log, now):
        return inner(log, now)

    assert "only the kernel" in violation_of(scripted(vd.schedule(outer), events=[outer])).detail


def test_a_frozen_scipy_distribution_serves_as_an_input_and_as_a_delay():
    law = scipy.stats.uniform(3, 1)
    assert all(3 <= value <= 4 for value in final_state(drawing(law)))
    assert 3 <= run(scripted(vd.schedule(note, 0, after=law))).snapshot.time <= 4


def test_the_seed_the_replication_and_the_name_each_select_another_stream():
    def values(seed, replication, **options):
        model = drawing(vd.Uniform(low=0, high=1), **options)
        return vd.advance(model, vd.start(model, seed, replication)).snapshot.state

    assert len({*values(0, 0), *values(1, 0), *values(0, 1), *values(0, 0, stream="x")}) == 20
    assert values(0, 0, stream="take.value") == values(0, 0)


def test_changing_the_service_leaves_the_arrivals_as_they_were():
    gap = vd.Exponential(mean=1)
    services = (vd.Exponential(mean=0.2), vd.Gamma(shape=0.5, mean=0.9), 0.5)
    assert len({measured(queue(gap, s), until=500)["arrived"] for s in services}) == 1


def test_a_keyed_stream_is_untouched_by_its_siblings():
    def booked(*keys):
        delay = vd.Exponential(mean=1)
        start = [vd.schedule(note, key, after=delay, stream=("lane", key)) for key in keys]
        return {label: time for time, label in final_state(scripted(*start))}

    assert booked("a", "b")["b"] == booked("b")["b"] != booked("a")["a"]


@given(st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=30), st.sampled_from([0, 1e9]))
def test_a_tally_agrees_with_the_statistics_module_even_far_from_zero(values, offset):
    values = [value + offset for value in values]
    found = measured(scripted(*[vd.observe("x", value) for value in values]))["x"]
    assert (found.count, found.min, found.max) == (len(values), min(values), max(values))
    assert found.mean == pytest.approx(statistics.mean(values), rel=1e-12, abs=1e-9)
    assert found.variance == pytest.approx(statistics.variance(values), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "3"])
@pytest.mark.parametrize("effect", [vd.observe, vd.count])
def test_only_finite_numbers_are_measured(effect, value):
    assert violation_of(scripted(at={1: [effect("x", value)]})).time == 1


def test_keys_name_the_members_of_a_family_of_measures():
    ward = enum.Enum("Ward", "EAST")
    keys = (0, 0, ward.EAST, ("a", 1))
    found = measured(scripted(*[vd.count("n", 2, key=key) for key in keys]))
    assert {name: m.mean for name, m in found.items()} == {"n[0]": 4, "n[EAST]": 2, "n[a,1]": 2}


def test_two_kinds_of_measure_cannot_share_a_name():
    with pytest.raises(vd.ModelError, match="two measures are named 'x'"):
        measured(scripted(vd.count("x"), vd.observe("x", 1)))


def levels(*steps, **options):
    def move(level, now, to):
        return to, [vd.count("moves"), vd.observe("to", to)]

    start = [vd.schedule(move, to, after=time) for time, to in steps]
    averages = {"level": float, "over": vd.each(2, lambda level, k: level > k)}
    return vd.Model(initial=0, events=[move], start=start, averages=averages, **options)


def test_a_time_average_is_closed_at_the_end_of_the_run():
    found = measured(levels((1, 2), (4, 1)), until=10)
    assert (found["level"].mean, found["level"].max, found["level"].total) == (1.2, 2, 12)
    assert (found["over[0]"].mean, found["over[1]"].mean) == (0.9, 0.3)


@pytest.mark.parametrize(
    ("limits", "most"),
    [({"until": 2}, 3), ({"until": 9}, 3), ({"events": 2}, 1), ({"events": 3}, 3)],
)
def test_a_maximum_ignores_what_passes_within_an_instant(limits, most):
    assert measured(levels((1, 1), (2, 99), (2, 3)), **limits)["level"].max == most


def test_a_warm_up_clears_the_statistics_and_keeps_the_state():
    model = levels((1, 9), (4, 2), (8, 4), derived={"rate": lambda m: m["moves"].mean / m.elapsed})
    warm = vd.warmed_up(run(model, until=6).snapshot)
    found = vd.measures(model, vd.advance(model, warm, until=10).snapshot)
    assert (found["level"].mean, found["level"].max) == (3, 4)
    assert (found["moves"].mean, found["to"].count, found["rate"].mean) == (1, 1, 0.25)


def test_a_derived_measure_with_nothing_to_divide_by_has_no_value():
    model = levels(derived={"share": lambda m: m["lost"].total / m["moves"].total})
    assert math.isnan(measured(model, until=1)["share"].mean)


def test_effects_of_different_kinds_are_different_values():
    assert vd.cancel(note, 1) == vd.cancel(note, 1)
    assert vd.cancel(note) != vd.pause(note) != vd.resume(note)
    assert len({vd.observe("x", 1), vd.count("x", 1), vd.count("x", 1)}) == 2
