"""Injecting, observing and forking, in each notation's own terms."""

from pathlib import Path

import pytest
from attrs import frozen

import verides as vd
from tests.embedding.models import CLINIC, SHOP, deliver, ticker, ward
from verides.flow import Flow, InService, Pool, Source, Timetable, Waiting, delay, repeat
from verides.nets import Activity, Net, Place, Transition

SPECS = Path(__file__).parents[2] / "specs"


@frozen
class Job:
    urgency: int = 1


def press():
    return Net(
        [Place("parts", 2, capacity=4), Place("done")],
        [Transition("stamp", "parts", "done", delay=5)],
    )


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ((deliver, 6), vd.Violation, "within capacity"),
        (("delivr", 1), vd.ModelError, "Did you mean `deliver`"),
        ((deliver,), vd.ModelError, "amount"),
        ((deliver, [1]), vd.ModelError, "list"),
        ((print,), vd.ModelError, "not among"),
    ],
)
def test_a_refusal_changes_nothing(call, error, words):
    sim = vd.Simulation(SHOP)
    before = sim.snapshot
    with pytest.raises(error, match=words):
        sim.inject(*call)
    assert sim.snapshot is before and sim.proofs_apply


def test_a_later_injection_that_fails_is_dropped():
    sim = vd.Simulation(SHOP)
    sim.inject(deliver, 9, at=0.5)
    with pytest.raises(vd.Violation):
        sim.advance(1)
    assert (sim.time, sim.advance(1).reason, sim.state.stock) == (0.5, "horizon", 4)


def test_an_entity_joins_a_flow_and_leaves_its_arrivals_alone():
    def arrivals(sim):
        events = (sim.step() for _ in range(60))
        return [each.time for each in events if each.name == "patient.arrive"][:20]

    plain, busier = (vd.Simulation(ward(rate=0.2)) for _ in range(2))
    busier.inject("patient")
    busier.inject("patient", at=7)
    assert busier.state.inside == 1
    assert arrivals(busier) == arrivals(plain)


def test_an_injected_entity_has_the_given_attributes():
    desk = Pool("desk", 1).use(lambda e, w: 10 * e.urgency)
    sim = vd.Simulation(Flow(Source(Job, rate=0).then(desk)))
    sim.inject("job", Job(2))
    sim.inject("job", urgency=3, at=100)
    assert sim.advance(50).reason is vd.Reason.HORIZON
    assert sim.advance()[:2] == (vd.Reason.EMPTY, 130)


def test_a_net_takes_firings_and_tokens_by_name():
    sim = vd.Simulation(press())
    sim.advance(2)
    sim.inject("stamp")
    assert (sim.state["done"], sim.peek()) == (1, vd.Event(7, "stamp"))
    assert sim.advance().reason is vd.Reason.DEADLOCK
    with pytest.raises(vd.ModelError, match="not enabled"):
        sim.inject("stamp")
    with pytest.raises(vd.Violation, match="parts is within capacity"):
        sim.inject("parts", 5)
    sim.inject("parts", 2)
    assert sim.advance().time == 17


def test_a_net_starts_from_a_marking_with_work_under_way():
    sim = vd.Simulation.observed(press(), {"parts": 3}, time=50, pending=[vd.Event(51, "stamp")])
    assert sim.advance().time == 61
    with pytest.raises(vd.ModelError, match="not enabled"):
        vd.Simulation.observed(press(), {"parts": 0}, pending=[vd.Event(1, "stamp")])
    oven = Net({"raw": 0, "baked": 0}, [Activity("bake", "raw", "baked", duration=9)])
    sim = vd.Simulation.observed(oven, time=5, pending=[vd.Event(6, "end bake")] * 2)
    assert (sim.state.active("bake"), sim.advance().time, sim.state["baked"]) == (2, 6, 2)


def test_an_observed_flow_keeps_its_timetables_patience_and_loops():
    shifts = Timetable({0: 0, 8: 1, 16: 0}, period=24)
    desk = Pool("desk", shifts, off_shift="finish").use(1, patience=5)
    model = Flow(Source("job", times=[1, 30, 60]).then(desk))
    seen = [Waiting("desk", since=50), Waiting("desk", since=52)]
    sim = vd.Simulation.observed(model, time=53, entities=seen)
    sim.advance(70)
    measures = sim.measures()
    assert (measures["desk.reneged"].total, measures["arrivals"].total) == (1, 1)
    assert measures["desk.wait"].max == 56 - 52
    laps = Flow(Source("car", rate=0).then(repeat(delay(10, name="lap"), times=5)))
    sim = vd.Simulation.observed(laps, entities=[InService("lap", remaining=4, turn=2)])
    assert sim.advance().time == 4 + 2 * 10


def test_part_served_work_is_drawn_given_its_age():
    model = ward(1000, vd.Uniform(low=0, high=10))
    sim = vd.Simulation.observed(model, time=6, entities=[InService("bed", since=0)] * 1000)
    ends = [each.time for each in sim.pending() if each.name == "bed.done"]
    assert min(ends) >= 6 and max(ends) <= 10
    assert sum(ends) / 1000 == pytest.approx(8, abs=0.15)


def test_a_fork_with_more_units_serves_those_who_wait():
    sim = vd.Simulation(ward(times=[1] * 5))
    sim.advance(4)
    fork = sim.fork({"bed.units": 5})
    assert (fork.advance().time, sim.advance().time) == (14, 21)
    sim.reset(), sim.advance(4)
    with pytest.raises(vd.Violation, match="no grant while full"):
        sim.fork({"bed.units": 2})


def test_a_fork_of_a_spec_carries_its_state_over_to_new_classes():
    sim = vd.Simulation(SPECS / "one_system" / "events.py")
    sim.advance(100)
    fork = sim.fork({"weigh_time": vd.Exponential(mean=1)})
    assert type(fork.state) is type(fork.model.initial) is not type(sim.state)
    assert fork.pending() == sim.pending() and fork.advance(200).time == 200
    with pytest.raises(vd.ModelError, match="another `at_loaders`"):
        sim.fork({"trucks": 7})
    with pytest.raises(vd.Violation, match="no truck is lost"):
        sim.fork({"trucks": 7}, state={})
    with pytest.raises(vd.ModelError, match="does not fit"):
        sim.fork(CLINIC)
    with pytest.raises(vd.ModelError, match="not one of"):
        sim.rollback(fork.snapshot)


def test_a_fork_has_the_same_or_fresh_random_numbers():
    sim = vd.Simulation(CLINIC)
    sim.advance(20)
    same, fresh = sim.fork(), sim.fork(replication=1)
    assert fresh.pending() == sim.pending()
    assert same.advance(60) == sim.advance(60) != fresh.advance(60)
    assert fresh.proofs_apply


def test_deadlocks_of_flows_and_of_plain_events():
    a, b = Pool("a", 1), Pool("b", 1)
    one = Source("one", times=[1]).then(a.seize(), delay(1), b.seize())
    two = Source("two", times=[1]).then(b.seize(), delay(1), a.seize())
    halt = vd.Simulation(Flow(one, two)).advance()
    assert halt.reason is vd.Reason.DEADLOCK and "a, b" in halt.detail

    def last(s, now):
        return 1, []

    model = vd.Model(initial=0, events=[last], start=[vd.schedule(last)], at_end={"x": lambda s: 0})
    assert vd.Simulation(model).advance().reason is vd.Reason.DEADLOCK
    with pytest.raises(vd.Violation):
        vd.Simulation(ticker(invariants={"small": lambda s: s < 2})).advance()
