"""Whichever engine holds a run, and whenever it changes over, the run is the kernel's."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import verides as vd
from tests.embedding.models import CLINIC, clinic, ticker
from verides.embedding import compiling
from verides.native import engine as native


@pytest.fixture
def compilations(monkeypatch):
    """Compiling is taken to be all but free, and is counted."""
    made, original = [], native.Simulator.__init__
    monkeypatch.setattr(compiling, "COMPILING", 1e-6)
    monkeypatch.setattr(native.Simulator, "__init__", lambda *a: (made.append(1), original(*a))[1])
    return made


def test_any_mixture_of_calls_is_the_same_on_each_engine():
    sims = [vd.Simulation(CLINIC, engine=name) for name in ("reference", "native", "auto")]
    calls = [
        lambda sim, x: sim.advance(by=x),
        lambda sim, x: sim.advance(by=10 * x),
        lambda sim, x: sim.advance(events=int(x)),
        lambda sim, x: sim.advance(by=9, condition=lambda s: s.busy == int(x)),
        lambda sim, x: sim.inject("walk_in", at=sim.time + x),
        lambda sim, x: (sim.peek(), sim.step(), sim.instant()),
        lambda sim, x: sim.clear_statistics(),
        lambda sim, x: sim.fork().advance(by=x),
    ]
    chance = random.Random(1)
    for _ in range(300):
        call, x = chance.choice(calls), chance.uniform(0, 4)
        first, *others = [(call(sim, x), sim.state, sim.measures()) for sim in sims]
        assert others == [first, first]
    assert sims[0].snapshot == sims[1].snapshot == sims[2].snapshot


def test_a_long_advance_goes_native_unasked_and_a_short_one_does_not():
    sim = vd.Simulation(ticker())
    sim.advance(10)
    assert sim.engine == "reference"
    sim.advance(3_000_000)
    assert (sim.engine, sim.state) == ("native", 3_000_000)


def test_a_fresh_lambda_compiles_once_and_sees_what_it_captures(compilations):
    sim = vd.Simulation(ticker(), engine="native")
    for turn in range(1, 20):
        assert sim.advance(condition=lambda s: s % 500 == 0 and s > 0).time == 500 * turn
        sim.advance(by=1)
    assert len(compilations) == 2
    goal = [0]
    for goal[0] in (10_000, 10_500):
        assert sim.advance(condition=lambda s: s == goal[0]).time == goal[0]
    assert sim.advance(condition=lambda s: sim.time >= 11_000).time == 11_000
    assert len(compilations) == 2


def test_forks_that_differ_in_floats_share_their_code(compilations):
    base = vd.Simulation(clinic, seed=1, engine="native")
    for rate in (0.5, 0.6, 0.7, 0.8, 0.9):
        fork, model = base.fork({"rate": rate}), clinic(rate=rate)
        fork.advance(30)
        assert fork.snapshot == vd.advance(model, vd.start(model, 1), until=30).snapshot
    assert len(compilations) <= 3


def test_a_variable_that_the_host_changes_is_felt_in_native_code():
    settings = {"step": 1}

    def tick(s, now):
        return s + settings["step"], [vd.schedule(tick, after=1)]

    model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick, after=1)])
    sim = vd.Simulation(model, engine="native")
    sim.advance(10)
    settings["step"] = 100
    sim.advance(20)
    assert sim.state == 10 + 1000


@pytest.mark.parametrize("engine", ("reference", "native"))
def test_a_violation_leaves_the_last_good_snapshot(engine):
    sim = vd.Simulation(ticker(invariants={"small": lambda s: s < 50}), engine=engine)
    sim.advance(20.5)
    for _ in range(2):
        with pytest.raises(vd.Violation, match="small") as caught:
            sim.advance(100)
        assert (sim.time, sim.state) == (49, 49)
        assert sim.snapshot == caught.value.last_good


def test_auto_goes_on_past_64_bits(compilations):
    sim = vd.Simulation(ticker(2**50))
    sim.advance(10_000)
    assert sim.state == 10_000 * 2**50 and compilations and sim.refusal


def test_an_interrupt_in_native_code_loses_nothing(monkeypatch):
    sim = vd.Simulation(CLINIC, engine="native")
    sim.advance(10)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("verides.native.ledger.Ledger.refill", interrupt)
        sim.advance(1000)
    sim.advance(400)
    assert sim.snapshot == vd.advance(CLINIC, vd.start(CLINIC), until=400).snapshot


def test_threads_compile_once_and_take_turns(compilations):
    model, together = ticker(3), threading.Barrier(4)
    shared = vd.Simulation(model)

    def work(until):
        together.wait()
        own = vd.Simulation(model, engine="native")
        own.advance(until)
        for _ in range(100):
            shared.advance(by=1)
        return own.state

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, (10, 200, 3000, 400_000))) == [30, 600, 9000, 1_200_000]
    assert (shared.state, len(compilations)) == (1200, 1)


def test_snapshots_by_event_and_by_time():
    sim = vd.Simulation(ticker())
    assert [each.state for each in sim.snapshots(until=3.5)] == [1, 2, 3]
    assert [each.time for each in sim.snapshots(2, until=8)] == [5.5, 7.5, 8]


@pytest.mark.parametrize(
    "bad",
    [
        {"until": -1},
        {"by": "1"},
        {"by": 1e-12},
        {"until": 1, "by": 1},
        {"events": 1.5},
        {"seconds": -1},
        {"condition": 3},
        {"until": float("nan")},
    ],
    ids=str,
)
def test_bad_limits_are_refused(bad):
    with pytest.raises(vd.ModelError):
        vd.Simulation(CLINIC).advance(**bad)
