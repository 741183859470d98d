"""A pre-emption that hands the unit over within its event changes no result, and can be proved."""

import cProfile
import pstats
import random

import pytest

import verides as vd
from verides.flow import Flow, Pool, Source, delay, leave
from verides.flow.lowering.interruptions import Preemption

RANK, TIME = vd.DiscreteUniform(low=1, high=4), vd.DiscreteUniform(low=1, high=4)


def ward(seed):
    pick = random.Random(seed)
    doctor = Pool("doctor", pick.randint(1, 3), order=pick.choice(["fifo", "lifo"]))
    scanner = Pool("scanner", room=pick.choice([1, 9]), full=pick.choice(["block", "lose"]))

    def visit():
        rule = pick.choice(["resume", "resume", "restart", "redraw", leave("bumped"), None])
        options = {"priority": RANK, "preempted": rule, "patience": pick.choice([None, 5])}
        between = pick.choice([[], delay(TIME), scanner.use(TIME, patience=3)])
        if pick.random() < 0.6:
            return [doctor.use(TIME, **options), between]
        return [doctor.seize(**options), between, delay(TIME), doctor.release()]

    return Flow(Source(name, gap=TIME).then(visit(), delay(1)) for name in "ab")


def measures(seed):
    try:
        found = vd.run(ward(seed), until=60, seed=seed, engine="reference").measures
    except vd.Violation as violation:
        return violation.contract, violation.time
    return {name: repr(each.mean) for name, each in found.items()}


@pytest.mark.parametrize("flows", [10, pytest.param(300, marks=pytest.mark.slow)])
def test_the_measures_are_those_of_granting_in_an_event_of_its_own(flows, monkeypatch):
    swapped = list(map(measures, range(flows)))
    monkeypatch.setattr(Preemption, "_decide", lambda self: None)
    assert swapped == list(map(measures, range(flows)))


def calls_an_event(units):
    """Those of the flow's own code, once the pool is full and urgent work keeps coming."""
    work = Pool("cpu", units).use(1000, priority=RANK, preempted="resume")
    model = Flow(
        Source("crowd", times=[0], batch=units).then(work), Source("job", gap=1).then(work)
    )
    full, profile = vd.advance(model, vd.start(model), until=0.5).snapshot, cProfile.Profile()
    last = profile.runcall(vd.advance, model, full, until=12).snapshot
    assert vd.measures(model, last)["cpu.interruptions"].mean > 0
    calls = pstats.Stats(profile).stats.items()
    own = sum(count for (file, *_), (_, count, *_) in calls if "lowering" in file)
    return own / (last.events - full.events)


def test_finding_a_victim_does_not_walk_the_jobs_in_service():
    assert calls_an_event(256) < 2 * calls_an_event(8)


ONE = vd.DiscreteUniform(low=1, high=1)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"units": ONE, "preempted": "resume"}, {"preempted": "resume"}),
        ({"preempted": leave("bumped")}, {"units": ONE, "preempted": leave("bumped")}),
    ],
)
def test_jobs_in_hand_finish_in_a_fork_that_keeps_them_in_another_order(earlier, later):
    def crowd(options, units):
        falling = vd.Sequence(values=range(9, 3, -1))
        visit = Pool("doctor", units).use(10, priority=falling, **options)
        return Flow(Source("patient", times=range(6)).then(visit))

    units = 4 if earlier["preempted"] == "resume" else 6
    run = vd.Simulation(crowd(earlier, units), seed=1, engine="reference")
    run.advance(until=7)
    fork = run.fork(crowd(later, units))
    assert fork.state.inside == 6
    fork.advance(until=40)
    assert fork.state.inside == 0


@pytest.mark.parametrize(
    ("earlier", "later", "lacking"),
    [
        ({}, {"priority": RANK}, "a priority"),
        ({"preempted": "resume"}, {"units": ONE}, "an amount"),
    ],
)
def test_a_fork_is_refused_if_those_who_wait_lack_what_it_asks(earlier, later, lacking):
    def crowd(**options):
        return Flow(Source("patient", times=range(3)).then(Pool("doctor").use(10, **options)))

    run = vd.Simulation(crowd(**earlier), seed=1, engine="reference")
    run.advance(until=0.5)
    assert run.fork(crowd(**earlier, **later)).state.inside == 1
    run.advance(until=7)
    with pytest.raises(vd.ModelError, match=f"waits at `doctor` needs {lacking} of its own"):
        run.fork(crowd(**earlier, **later))


@pytest.mark.slow
def test_time_advances_under_a_priority_that_varies():
    visit = Pool("doctor", 2).use(vd.Exponential(mean=1), priority=RANK, preempted="resume")
    found = vd.check(Flow(Source("patient", rate=1).then(visit)), budget=120)
    assert found.to_json()["verdict"] == "proved"
