"""Faults that users of other simulators report, each with the answer worked out on paper."""

import math

import pytest

import verides as vd
from tests.flow.rig import at, ends, jobs, own, run
from verides.flow import (
    Flow,
    NotationError,
    Pool,
    Source,
    Timetable,
    Variable,
    delay,
    leave,
    record,
    seize,
    wait_until,
)


def test_a_bed_never_goes_to_one_who_gave_up():
    bed = Pool("bed")
    stay = bed.use(10, patience=3, reneged=[at("gave up"), leave()])
    whole = {"one bed": lambda w: w.free(bed) + w.busy(bed) == 1}
    seen = run(jobs(0, 1, 12).then(stay, at("end")), invariants=whole)
    assert (seen("gave up"), seen("end")) == ({"B": 4}, {"A": 10, "C": 22})


@pytest.mark.parametrize("by_hand", [False, True])
def test_giving_up_releases_each_resource_once(by_hand):
    held = [Pool(name) for name in "XYZ"]
    way_out = [[pool.release() for pool in held[:2] if by_hand], leave("gone")]
    customer = jobs(0).then(
        seize(held), wait_until(lambda e, w: False, patience=7, reneged=way_out)
    )
    seen = run(customer)
    for name in "XYZ":
        assert (seen[f"{name}.busy"].total, seen[f"{name}.busy"].last) == (7, 0)


def test_work_that_is_changed_as_it_is_preempted_keeps_the_clock_going_forward():
    cpu, left = Pool("cpu"), Variable("left", 0)
    rest = cpu.use(lambda e, w: w[left], priority=1)
    low = jobs(0, name="low", ids="L").then(cpu.use(6, priority=1, preempted=rest), at("end"))
    high = jobs(2, name="high", ids="H").then(left.set(1), cpu.use(15), at("end"))
    assert run(low, high)("end") == {"H": 17, "L": 18}


def test_jobs_finish_when_a_shift_lowers_capacity_and_nobody_starts_meanwhile():
    servers = Pool("server", Timetable({0: 3, 4: 1}), off_shift="finish")
    seen = run(jobs(0, 1, 2, 3).then(servers.use(6), at("end")), until=14)
    assert seen("end") == {"A": 6, "B": 7, "C": 8, "D": 14}
    assert seen["server.utilization"].mean == pytest.approx(24 / 27)  # Idle for 2 + 1 at first.


def test_finishing_or_evicting_must_be_chosen():
    with pytest.raises(NotationError, match='off_shift="finish" or off_shift="evict"'):
        Pool("server", Timetable({0: 3, 4: 1}))


def test_work_waits_while_nobody_is_on_duty():
    wait = run(jobs(2, 3).then(Pool("server", Timetable({0: 0, 10: 1})).use(4)))["server.wait"]
    assert (wait.count, wait.min, wait.max) == (2, 8, 11)


@pytest.mark.parametrize(("overtaking", "third"), [(False, 10), (True, 2)])
def test_a_small_request_overtakes_only_if_that_was_chosen(overtaking, third):
    use = Pool("pool", 5, overtaking=overtaking).use(10, units=own("size"))
    assert ends(jobs(0, 1, 2, size=[4, 4, 1]), use) == {"A": 10, "B": 20, "C": third + 10}


def test_recorded_use_never_passes_capacity():
    servers = Pool("server", 3)
    steps = servers.seize(), record("use", lambda e, w: w.busy(servers)), delay(4)
    source = jobs(0, 0, 0, 0, 0).then(steps)
    first, second = run(source, until=4), run(source, warmup=4, until=8)
    assert (first["server.busy"].mean, first["server.busy"].max, first["use"].max) == (3, 3, 3)
    assert (second["server.busy"].mean, second["server.busy"].max) == (2, 2)


def test_a_rate_that_rises_takes_effect_at_once():
    """With the rate frozen at the last arrival, about 13 would come."""
    model = Flow(Source("call", rate=Timetable({0: 0.1, 8: 5})).then(leave()))
    found = vd.run(model, warmup=8, until=16, reps=100, engine="reference").measures["arrivals"]
    assert found.mean == pytest.approx(40, abs=4 * math.sqrt(40 / 100))
