"""Pre-emption, shifts and failures."""

import math

import pytest

import verides as vd
from tests.flow.rig import at, ends, jobs, own, run
from verides.flow import Failure, Pool, Source, Timetable, delay, leave, record, use

REWORK = pytest.mark.parametrize(
    ("rework", "end"), [("resume", 9), ("restart", 11), ("redraw", 6), (delay(10), 12)]
)
"""Work of 6 begins at 0, and its unit is away from 2 to 5. A fresh draw is 1."""
WORK = vd.Sequence(values=[6, 1])
RANKED = {"priority": own("rank"), "preempted": "resume"}


def once(time):
    return vd.Sequence(values=[time], then=math.inf)


@REWORK
def test_preempted_work(rework, end):
    pool = Pool("pool")
    urgent = jobs(2, name="urgent", ids="U").then(pool.use(3, priority=-1), at("end"))
    assert ends(jobs(0), pool.use(WORK, preempted=rework), beside=[urgent]) == {"U": 5, "A": end}


@REWORK
def test_evicted_work(rework, end):
    pool = Pool("pool", Timetable({0: 1, 2: 0, 5: 1}), off_shift="evict", evicted=rework)
    assert ends(jobs(0), pool.use(WORK)) == {"A": end}


@REWORK
def test_work_that_a_failure_strikes(rework, end):
    pool = Pool("pool", fails=Failure(gap=once(2), repair=3, work=rework))
    assert ends(jobs(0), pool.use(WORK)) == {"A": end}


def test_work_restarts_whole_each_time():
    pool = Pool("pool", Timetable({0: 1, 2: 0, 3: 1, 6: 0, 7: 1}), off_shift="evict")
    assert ends(jobs(0), pool.use(6)) == {"A": 8}
    again = Pool("pool", pool.units, off_shift="evict", evicted="restart")
    assert ends(jobs(0), again.use(6)) == {"A": 13}


def test_only_a_step_that_says_so_is_preempted_and_never_by_an_equal():
    pool = Pool("pool")
    assert ends(jobs(0, 1, rank=[1, 0]), pool.use(5, priority=own("rank"))) == {"A": 5, "B": 10}
    assert ends(jobs(0, 1, rank=[1, 1]), pool.use(5, **RANKED)) == {"A": 5, "B": 10}


def test_the_victim_is_the_least_urgent_and_among_equals_the_last_to_have_asked():
    found = ends(jobs(0, 1, 2, 3, rank=[2, 2, 1, 0]), Pool("pool", 3).use(10, **RANKED))
    assert found == {"A": 10, "C": 12, "D": 13, "B": 18}


def test_a_victim_queues_again_in_its_old_place():
    found = ends(jobs(0, 1, 2, rank=[1, 1, 0]), Pool("pool").use(5, **RANKED))
    assert found == {"C": 7, "A": 10, "B": 15}


def test_preemptions_nest():
    found = ends(jobs(0, 1, 2, rank=[2, 1, 0]), Pool("pool").use(5, **RANKED))
    assert found == {"C": 7, "B": 11, "A": 15}


def test_a_large_request_takes_as_many_victims_as_it_needs():
    step = Pool("pool", 3).use(5, units=own("size"), **RANKED)
    found = ends(jobs(0, 0, 0, 1, rank=[1, 1, 1, 0], size=[1, 1, 1, 2]), step)
    assert found == {"A": 5, "D": 6, "B": 9, "C": 10}


def test_nobody_is_preempted_in_vain():
    step = Pool("pool", 2).use(own("work"), units=own("size"), **RANKED)
    source = jobs(0, 0, 1, rank=[0, 2, 1], size=[1, 1, 2], work=[9, 4, 1])
    assert ends(source, step) == {"B": 4, "A": 9, "C": 10}


def test_nobody_is_preempted_for_one_who_still_lacks_another_pool():
    cpu, disk = Pool("cpu"), Pool("disk")
    beside = [
        jobs(0, name="reader", ids="R").then(disk.use(4)),
        jobs(1, name="urgent", ids="U").then(use([cpu, disk], 1, priority=-1), at("end")),
    ]
    seen = run(jobs(0).then(cpu.use(6, preempted="resume"), at("end")), *beside)
    assert (seen("end"), seen["cpu.interruptions"].total) == ({"U": 5, "A": 7}, 1)


def test_an_urgent_entity_preempts_where_there_is_no_room_to_wait():
    step = Pool("line", room=0).use(5, priority=own("rank"), preempted=leave("cut off"))
    assert ends(jobs(0, 1, rank=[1, 0]), step) == {"B": 6}


def test_one_who_can_preempt_does_not_balk():
    step = Pool("pool").use(5, balk=True, **RANKED)
    assert ends(jobs(0, 1, 2, rank=[1, 0, 0]), step) == {"B": 6, "A": 10}


def test_a_victim_is_not_lost_to_a_full_room_nor_to_its_old_patience():
    step = Pool("pool", room=1).use(5, patience=2, **RANKED)
    assert ends(jobs(0, 1, 2, rank=[1, 0, 1]), step) == {"B": 6, "A": 10}


def test_work_that_ends_at_that_instant_is_not_interrupted():
    seen = run(jobs(0, 5, rank=[1, 0]).then(Pool("pool").use(5, **RANKED), at("end")))
    assert (seen("end"), seen["pool.interruptions"].total) == ({"A": 5, "B": 10}, 0)


def test_a_seized_unit_is_preempted_in_a_later_delay_and_other_pools_are_kept():
    bed, doctor = Pool("bed", 2), Pool("doctor")
    steps = bed.seize(), doctor.seize(**RANKED), delay(2), delay(3), at("end")
    seen = run(jobs(0, 3, rank=[1, 0]).then(steps))
    assert (seen("end"), seen["bed.busy"].total) == ({"B": 8, "A": 10}, 15)
    assert seen.means("doctor.interruptions", "doctor.interrupted") == (1, 5)
    assert seen["doctor.wait"].count == 2


def test_a_timetable_repeats():
    pool = Pool("pool", Timetable([1, 0], every=4), off_shift="evict")
    assert ends(jobs(0), pool.use(10)) == {"A": 18}


def test_a_rise_serves_as_many_as_it_can():
    pool = Pool("pool", Timetable({0: 0, 2: 2}))
    assert ends(jobs(0, 0, 0), pool.use(3)) == {"A": 5, "B": 5, "C": 8}


def test_a_fall_takes_idle_units_first():
    pool = Pool("pool", Timetable({0: 3, 2: 1}), off_shift="evict")
    assert ends(jobs(0, 1), pool.use(5)) == {"A": 5, "B": 9}


def test_one_who_holds_a_unit_outside_a_delay_is_evicted_when_its_delay_begins():
    day, tool = Pool("day", Timetable({0: 1, 2: 0, 9: 1}), off_shift="evict"), Pool("tool")
    other = Source("other", times=[0]).then(tool.use(4))
    assert ends(jobs(1), day.seize(), tool.use(3), beside=[other]) == {"A": 12}


@pytest.mark.parametrize(("clock", "end"), [("on duty", 10), ("busy", 8)])
def test_a_failure_s_clock(clock, end):
    pool = Pool("pool", fails=Failure(gap=5, repair=2, clock=clock))
    assert ends(jobs(4), pool.use(4)) == {"A": end}


def test_a_busy_clock_adds_up_over_jobs():
    pool = Pool("pool", fails=Failure(gap=5, repair=2, clock="busy"))
    assert ends(jobs(0, 10), pool.use(3)) == {"A": 3, "B": 15}


def test_a_unit_that_is_off_duty_does_not_age():
    pool = Pool("pool", Timetable({0: 0, 10: 1}), fails=Failure(gap=5, repair=2))
    assert ends(jobs(0), pool.use(6)) == {"A": 18}


def test_with_finish_the_repair_waits_for_the_job_and_goes_ahead_of_the_queue():
    pool = Pool("pool", fails=Failure(gap=once(2), repair=3, work="finish"))
    assert ends(jobs(0, 1), pool.use(4)) == {"A": 4, "B": 11}


def test_each_unit_has_its_own_clock_and_repairs_may_queue():
    pool = Pool("pool", 2, fails=Failure(gap=10, repair=Pool("fitter").use(3)))
    seen = run(jobs(0, 0).then(pool.use(12), at("end")), until=20)
    assert sorted(seen("end").values()) == [15, 17]
    assert seen.means("pool.failures", "pool.down", "fitter.wait") == (2, 9 / 20, 1.5)
    assert seen.means("arrivals", "throughput", "unfinished") == (2, 2, 0)


def test_a_repair_is_no_entity():
    pool = Pool("pool", fails=Failure(gap=2, repair=9))
    looker = Source("looker", times=[3]).then(record("here", lambda e, w: w.inside))
    seen = run(looker, jobs(0).then(pool.use(1)), until=5)
    assert seen.means("here", "unfinished", "inside") == (1, 0, 0.2)


def test_a_pool_may_fail_in_several_ways():
    fails = [Failure(gap=once(2), repair=1, name="jam"), Failure(gap=once(4), repair=10)]
    assert ends(jobs(0), Pool("pool", fails=fails).use(5)) == {"A": 16}


def test_a_failure_strikes_a_busy_unit_as_often_as_an_idle_one():
    fails = Failure(gap=vd.Exponential(mean=3), repair=0, work="resume")
    seen = run(jobs(0).then(Pool("pool", 3, fails=fails).use(math.inf)), until=600)
    assert seen["pool.failures"].total == pytest.approx(600, abs=4 * math.sqrt(600))
    assert seen["pool.interruptions"].total == pytest.approx(200, abs=4 * math.sqrt(200))


def test_a_delay_ends_before_a_failure_and_a_failure_comes_before_an_arrival():
    pool = Pool("pool", room=0, fails=Failure(gap=once(5), repair=3, work="restart"))
    assert ends(jobs(0, 5), pool.use(5)) == {"A": 5}
