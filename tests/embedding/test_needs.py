"""What embedders ask for, a test for each need."""

import gc
import random
import subprocess
import sys
import threading
import tracemalloc
import weakref
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from attrs import frozen

import verides as vd
from tests.embedding.models import CLINIC, SHOP, Clinic, clinic, deliver, ticker, ward
from verides.flow import InService, Waiting
from verides.nets import Net, Transition

ENGINES = ("reference", "native", "auto")
ROOT = Path(__file__).parents[2]


def test_need_1_a_run_resumed_in_a_new_process_has_the_same_trace(tmp_path):
    sim = vd.Simulation(CLINIC, seed=4)
    sim.advance(50)
    sim.inject("walk_in", at=55)
    sim.save(tmp_path / "at50.json")
    script = (
        "import sys, verides as vd\nfrom tests.embedding.models import CLINIC\n"
        "sim = vd.Simulation.load(CLINIC, sys.argv[1])\n"
        "print([sim.step() for _ in range(100)], sim.measures(), sim.interventions)"
    )
    command = [sys.executable, "-c", script, tmp_path / "at50.json"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed == f"{[sim.step() for _ in range(100)]} {sim.measures()} {sim.interventions}\n"


def test_need_1_a_fork_with_new_parameters_leaves_its_parent_unchanged():
    parent, twin = (vd.Simulation(clinic, seed=4) for _ in range(2))
    parent.advance(50)
    before = parent.snapshot
    child = parent.fork({"doctors": 9})
    assert (child.state, child.pending()) == (parent.state, parent.pending())
    child.advance(100)
    assert parent.snapshot is before
    parent.advance(100), twin.advance(100)
    assert parent.snapshot == twin.snapshot != child.snapshot
    assert parent.proofs_apply and not child.proofs_apply


def test_need_2_an_observed_start_counts_time_already_spent():
    came = [60.0 + k for k in range(40)]
    ends = [vd.Event(time, "finish") for time in (101, 102, 103)]
    sim = vd.Simulation.observed(CLINIC, Clinic(vd.Queue(came), 3), time=100, pending=ends)
    sim.advance(101)
    assert sim.measures()["wait"].mean == 101 - 60
    assert sim.measures()["queue"].mean == 40
    assert not sim.proofs_apply
    with pytest.raises(vd.Violation, match="each visit ends"):
        vd.Simulation.observed(CLINIC, Clinic(vd.Queue(came), 3), time=100, pending=ends[:2])


def test_need_2_in_a_flow():
    waiting = [Waiting("bed", since=60 + k) for k in range(40)]
    served = [InService("bed", since=since) for since in (91, 92, 93)]
    sim = vd.Simulation.observed(ward(), time=100, entities=waiting + served)
    assert sim.advance().reason is vd.Reason.EMPTY
    waits = [101 + k % 3 + 10 * (k // 3) - (60 + k) for k in range(40)]
    assert sim.measures()["bed.wait"].mean == pytest.approx(np.mean(waits))
    assert sim.measures()["time_in_system"].total == pytest.approx(sum(waits) + 43 * 10)
    with pytest.raises(vd.Violation, match="no grant while full"):
        vd.Simulation.observed(ward(), time=100, entities=served * 2)
    with pytest.raises(vd.Violation, match="no unit idles while work waits"):
        vd.Simulation.observed(ward(), time=100, entities=waiting)


@pytest.mark.parametrize("engine", ENGINES)
def test_need_3_a_hundred_advances_of_1_equal_one_of_100(engine):
    whole = vd.advance(CLINIC, vd.start(CLINIC, 2), until=100).snapshot
    quiet, watched = (vd.Simulation(CLINIC, seed=2, engine=engine) for _ in range(2))
    for turn in range(1, 101):
        assert quiet.advance(by=1).time == watched.advance(by=1).time == turn
        assert (quiet.state, quiet.measures()) == (watched.state, watched.measures())
        watched.pending(), watched.peek(), watched.snapshot
    assert quiet.measures() == vd.measures(CLINIC, whole)
    assert quiet.snapshot == watched.snapshot == whole


def test_need_4_peek_inject_and_roll_back():
    sim = vd.Simulation(SHOP)
    assert sim.peek() == vd.Event(1.0, "sell")
    sim.inject(deliver, 2, at=0.5)
    assert sim.peek() == vd.Event(0.5, "deliver", (2,))
    kept = sim.snapshot
    first = sim.advance(3), sim.snapshot
    with pytest.raises(vd.ModelError, match="past"):
        sim.inject(deliver, 2, at=2.9)
    sim.rollback(kept)
    assert sim.time == 0 and sim.proofs_apply
    assert (sim.advance(3), sim.snapshot) == first
    assert not sim.proofs_apply


def test_need_5_the_same_seed_and_actions_give_the_same_episode():
    sim = vd.Simulation(SHOP)

    def episode(seed, amount):
        sim.reset(seed)
        halts = []
        while (halt := sim.advance(50, condition=lambda s: s.stock < 2)).reason == "condition":
            halts.append(halt)
            sim.inject(deliver, amount) if amount else sim.step()
        return halts, halt

    assert episode(1, 4) == episode(1, 4) != episode(2, 4)
    limit, end = episode(1, 4)[1], episode(1, 0)[1]
    assert (limit.reason, limit.ended, limit.time) == (vd.Reason.HORIZON, False, 50)
    assert (end.reason, end.ended, end.detail) == (vd.Reason.MODEL, True, "sold out")


@pytest.mark.parametrize("engine", ENGINES)
def test_need_6_no_global_state(engine):
    def hosts():
        collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
        return random.getstate(), repr(np.random.get_state()), collector, sys.getrecursionlimit()

    before = hosts()
    sims = [vd.Simulation(CLINIC, seed=seed, engine=engine) for seed in (1, 2)]
    for _ in range(50):
        for sim in sims:
            sim.advance(by=1)
    for sim in sims:
        assert sim.snapshot == vd.advance(CLINIC, vd.start(CLINIC, sim.seed), until=50).snapshot
    assert hosts() == before


def test_need_7_a_replication_alone_equals_itself_in_a_parallel_batch():
    batch = vd.run(CLINIC, until=100, reps=8, seed=5, jobs=2)
    alone = vd.Simulation(CLINIC, seed=5, replication=7)
    alone.advance(100)
    assert alone.measures() == batch.replications[7].measures


def test_need_7_adding_a_server_leaves_arrivals_unchanged():
    def times(sim, name):
        return [event.time for event in (sim.step() for _ in range(300)) if event.name == name][:50]

    base = vd.Simulation(clinic, seed=5)
    assert times(base.fork({"doctors": 4}), "arrive") == times(base.fork(), "arrive")
    assert times(base.fork({"doctors": 4}), "finish") != times(base.fork(), "finish")


@pytest.mark.parametrize("engine", ("reference", "native"))
def test_need_8_each_reason_for_stopping_is_data(engine):
    sim, cancelled = vd.Simulation(CLINIC, engine=engine), threading.Event()
    cancelled.set()
    timer = threading.Timer(0.02, sim.cancel)
    dead = Net({"p": 1}, [Transition("t", "p", (), delay=1)])
    reasons = [
        sim.advance(5).reason,
        sim.advance(events=3).reason,
        sim.advance(condition=lambda s: s.busy == 3).reason,
        sim.advance(seconds=0.01).reason,
        sim.advance(cancel=cancelled).reason,
        sim.advance(progress=lambda time, events: sim.cancel()).reason,
        timer.start() or sim.advance().reason,
        vd.Simulation(ward(times=[1])).advance().reason,
        vd.Simulation(dead).advance().reason,
        vd.Simulation(SHOP).advance().reason,
    ]
    expected = "horizon events condition seconds cancelled cancelled cancelled empty deadlock model"
    assert reasons == expected.split()
    assert sim.advance(by=1).reason is vd.Reason.HORIZON


def own_classes(k):
    @frozen
    class Counter:
        n: Annotated[vd.Count, vd.Capacity(lambda s: 100 + k if Counter else 0)] = 0

    def tick(s, now):
        return Counter(s.n + 1), [vd.schedule(tick, after=vd.Exponential(mean=1), stream=f"s{k}")]

    return vd.Model(initial=Counter(), events=[tick], start=[vd.schedule(tick)])


def test_need_9_memory_after_1000_runs_is_as_after_10(small_heap):
    def held_after(runs):
        for seed in range(runs):
            vd.Simulation(CLINIC, seed=seed, engine="native").advance(events=5)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    try:
        few = held_after(10)
        assert held_after(990) - few < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("engine", ("reference", "native"))
@pytest.mark.parametrize("build", (own_classes, lambda k: ticker(k, counts=["x"])), ids="ab")
def test_need_9_results_keep_no_model_alive(build, engine, small_heap):
    sim = vd.Simulation(build(7), engine=engine)
    results = sim.advance(events=9), sim.measures(), sim.interventions
    gone = [weakref.ref(sim.model), weakref.ref(sim.model.events[0])]
    gone += [weakref.ref(type(sim.state))] if build is own_classes else []
    del sim
    for k in range(200):  # Python itself keeps the last 128 annotations that were written.
        _ = Annotated[int, k]
    gc.collect()
    gc.collect()
    assert [each() for each in gone] == [None] * len(gone)
    assert results[0].events == 9
