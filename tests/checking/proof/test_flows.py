"""Flows are proved with no hints, and a circular wait that can happen is found."""

import pytest

import verides as vd
from tests.campaigns import slow_only
from tests.checking.proof.rig import findings, proved, safety
from verides.flow import Flow, Pool, Source, Stock, Timetable, delay

WORK = vd.Exponential(mean=1)
SIZE = vd.DiscreteUniform(low=1, high=3)


def jobs(*steps, name="job"):
    return Source(name, rate=1, attributes={"size": SIZE}).then(*steps)


desk, shelf = Pool("desk", 2), Stock("shelf", 5, capacity=9)
shifts = Pool("crew", Timetable([3, 0, 1], every=5), off_shift="evict")
FLOWS = {
    "reneging": [jobs(desk.use(WORK, priority=lambda job, w: job.size, patience=WORK))],
    "pre-emption": [
        jobs(desk.use(WORK), name="urgent"),
        jobs(desk.use(WORK, priority=1, preempted="resume")),
    ],
    "eviction": [jobs(shifts.use(WORK))],
    "blocking": [jobs(desk.use(WORK), Pool("press", room=1, full="block").use(WORK))],
    "units that vary": [jobs(Pool("bay", 4, overtaking=True).use(WORK, units=lambda j, w: j.size))],
    "stock": [jobs(shelf.take(SIZE)), Source("truck", gap=5).then(shelf.put(4))],
    "a rate that may be zero": [Source("job", rate=Timetable([0.5, 0], every=9)).then(delay(1))],
}


@pytest.mark.parametrize("name", slow_only(FLOWS, {"pre-emption", "eviction", "stock"}))
def test_every_contract_is_proved(name):
    model = Flow(*FLOWS[name])
    assert proved(findings(model)) >= safety(model)


@pytest.mark.parametrize(("units", "verdict"), [(1, "violated"), (2, "proved")])
def test_a_circular_wait_is_found_only_if_it_can_happen(units, verdict):
    a, b = Pool("a", units), Pool("b", units)
    model = Flow(
        Source("x", population=1, gap=WORK).then(a.seize(), delay(WORK), b.use(1)),
        Source("y", population=1, gap=WORK).then(b.seize(), delay(WORK), a.use(1)),
    )
    assert vd.check(model, budget=120)["no deadlock over a, b"].verdict == verdict
