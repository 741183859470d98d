"""Each automatic measure, against its definition."""

import pytest

import verides as vd
from tests.flow.rig import jobs, own, run
from verides.flow import Pool, Source, Timetable, Variable, delay, leave, record, when


def figures(measure):
    return measure.count, measure.mean, measure.max


def test_a_run_that_ends_with_work_in_hand():
    """Services begin at 2, 5 and 8, and end at 5 and 8."""
    seen = run(jobs(2, 4, 6, 8, 10).then(Pool("server").use(3)), until=10.5)
    assert seen.means("arrivals", "throughput", "losses", "unfinished", "job") == (5, 2, 0, 3, 2)
    assert figures(seen["server.wait"]) == (3, 1, 2)
    assert figures(seen["time_in_system"]) == figures(seen["job.time"]) == (2, 3.5, 4)
    areas = {"server.queue": 6, "server.busy": 8.5, "server.utilization": 8.5, "inside": 14.5}
    assert seen.means(*areas) == pytest.approx([area / 10.5 for area in areas.values()])
    assert (seen["server.queue"].max, seen["inside"].max) == (2, 3)


def test_a_warm_up_clears_the_figures_and_keeps_the_entities():
    seen = run(jobs(2, 4, 6, 8, 10).then(Pool("server").use(3)), warmup=7, until=10.5)
    assert seen.means("arrivals", "throughput", "unfinished", "server.utilization") == (2, 1, 3, 1)
    assert figures(seen["server.wait"]) == (1, 2, 2)
    assert figures(seen["time_in_system"]) == (1, 4, 4)


def test_utilization_counts_only_work_within_the_window():
    step = Pool("server").use(own("work"))
    assert run(jobs(2, 8, work=[3, 6]).then(step), until=10)["server.utilization"].mean == 0.5


def test_overtime_counts_as_on_duty():
    pool = Pool("pool", Timetable({0: 2, 4: 0}), off_shift="finish")
    seen = run(jobs(0).then(pool.use(6)), until=10)
    assert seen.means("pool.utilization", "pool.busy") == pytest.approx((6 / 10, 0.6))


def test_on_duty_follows_the_timetable():
    pool = Pool("pool", Timetable({0: 2, 4: 1}), off_shift="finish")
    assert run(jobs(0).then(pool.use(1)), until=10)["pool.on_duty"].mean == 1.4


def test_losses_are_counted_by_cause_and_kept_out_of_throughput():
    step = Pool("pool", room=1).use(9, patience=3, balk=lambda e, w: e.id == "B")
    seen = run(jobs(0, 1, 2, 3).then(step))
    assert seen.means("pool.balked", "pool.reneged", "pool.lost") == (1, 1, 1)
    assert seen.means("balked", "reneged", "lost", "losses", "throughput") == (1, 1, 1, 3, 1)
    assert seen.means("pool.reneged.wait", "reneged.time", "time_in_system") == (3, 3, 9)
    assert figures(seen["pool.wait"]) == (1, 0, 0)


def test_a_loss_may_be_declared_either_way():
    step = Pool("pool", room=0).use(5, lost=leave("sent elsewhere", lost=False))
    seen = run(jobs(0, 1, 9).then(step, when(lambda e, w: e.id == "C", leave("scrap", lost=True))))
    assert seen.means("throughput", "losses", "scrap", "sent elsewhere") == (2, 1, 1, 1)


def test_counts_that_nothing_added_to_are_zero():
    seen = run(jobs(0).then(Pool("pool", room=1).use(200, patience=1)))
    assert seen.means("throughput", "losses", "job", "pool.lost", "pool.reneged") == (0,) * 5
    assert "time_in_system" not in seen


def test_time_in_system_pools_the_ways_out():
    steps = delay(own("stay")), when(lambda e, w: e.stay > 2, leave("long"))
    seen = run(jobs(0, 0, 0, stay=[1, 2, 6]).then(steps))
    assert figures(seen["time_in_system"]) == (3, 3, 6)
    assert seen["time_in_system"].variance == pytest.approx(7)


def test_by_records_waits_and_times_under_a_key():
    kinds = {"kind": vd.Sequence(values=["a", "a", "b"])}
    source = Source("job", times=[0, 0, 0], by=lambda e, w: e.kind, attributes=kinds)
    seen = run(source.then(Pool("x").use(1), Pool("y").use(2)))
    assert seen.means("x.wait[a]", "y.wait[a]", "x.wait[b]", "wait[a]") == (0.5, 0.5, 2, 0.5)
    assert (seen["wait[a]"].count, *seen.means("job.time[a]", "job.time[b]")) == (4, 4, 7)


def test_variables_averages_and_derived_measures():
    open_ = Variable("open", False)
    seen = run(
        jobs(2).then(open_.set(True), delay(3), open_.set(False)),
        averages={"doubled": lambda w: 2 * w.inside},
        derived={"an hour": lambda m: m["throughput"].mean / m.elapsed},
        until=10,
    )
    assert seen.means("open", "doubled", "an hour") == (0.3, 0.6, 0.1)


def test_automatic_measures_can_be_turned_off():
    source = jobs(0).then(Pool("pool").use(1), record("mine"))
    assert list(run(source, automatic=False)) == ["mine"]
