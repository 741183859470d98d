"""Chains against simulation: each notation, and generated models."""

import importlib.util
import math
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import verides as vd
from tests.campaigns import slow
from tests.chains.rig import E, assert_like_runs, solved
from verides.flow import Flow, Network, Pool, Source, Station, delay, leave, split, when
from verides.nets import Activity, Branch, Net, Transition

LONG = {"until": 10_100.0, "warmup": 100.0}


def two_lines_with_patience():
    desk = Pool("desk")
    impatient = desk.use(E(mean=0.5), patience=E(mean=2), reneged=leave("gone"))
    slow = desk.use(vd.Erlang(k=2, mean=1))
    sources = Source("a", population=3, rate=0.4), Source("b", population=2, rate=0.3)
    return Flow(sources[0].then(impatient), sources[1].then(slow))


def interruptions():
    desk = Pool("desk")
    urgent = Source("a", population=2, rate=0.2).then(desk.use(E(mean=1), priority=0))
    work = desk.use(vd.Erlang(k=2, mean=1), priority=1, preempted="resume")
    return Flow(urgent, Source("b", population=3, rate=0.3).then(work))


def balking_and_rework():
    desk = Pool("desk", 2)
    first = desk.use(E(mean=1), balk=lambda e, w: w.waiting(desk) >= 3)
    return Flow(Source("job", rate=1.5).then(first, when(vd.Bernoulli(p=0.2), delay(E(mean=0.2)))))


def priorities():
    return vd.load("M/M/2/40/PRIORITY", arrival_rate=[0.3, 0.5], service_rate=[1, 1.5]).model


def activity_cycles():
    return vd.load(Path(__file__).parents[2] / "specs/one_system/activity_cycles.toml").model


def copies():
    return Flow(Source("job", rate=0.3).then(delay(E(mean=1)), split(2), delay(E(mean=0.5))))


def network():
    stations = [Station("a", vd.Erlang(k=2, mean=1)), Station("b", E(mean=2), servers=2)]
    return Network(stations, {"a": {"a": 0.2, "b": 0.8}, "b": {"a": 1}}, population=4)


def activities():
    branches = [Branch(0.3, "bent"), Branch(0.7, "idle")]
    nodes = [
        Activity("haul", "idle", {}, duration=vd.Erlang(k=2, mean=2), branches=branches),
        Transition("mend", "bent", "idle", delay=vd.Erlang(k=2, mean=3), servers=2),
        Transition("scrap", "bent", "idle", rate=0.5),
    ]
    return Net({"idle": 3, "bent": 0}, nodes)


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (two_lines_with_patience, {"desk.queue", "desk.utilization", "gone"}),
        slow(interruptions, {"desk.queue", "desk.interruptions"}),
        (balking_and_rework, {"desk.wait", "time_in_system", "losses"}),
        slow(priorities, {"W", "Wq", "p_wait"}),
        (activity_cycles, {"empty.wait", "scale_idle.wait"}),
        slow(copies, {"inside", "throughput"}),
        (network, {"W", "L", "a.Wq", "b.W", "b.visits"}),
        (activities, {"tokens.bent", "throughput.scrap", "active.haul"}),
    ],
)
def test_a_notation(make, names):
    model = make()
    assert names <= assert_like_runs(model, solved(model), **LONG)


RATES = st.sampled_from([0.5, 1.0, 2.0])
LAWS = st.one_of(
    RATES.map("vd.Exponential(rate={})".format),
    RATES.map("vd.Exponential(rate={} + s.a)".format),
    RATES.map("vd.Erlang(k=2, mean={} + s.b)".format),
    RATES.map("vd.Gamma(shape=2, mean={})".format),
    RATES.map("vd.Hyperexponential(chances=(0.3, 0.7), means=({}, 0.2))".format),
)
VALUES = st.sampled_from(
    ["s.a", "s.b", "s.a + 1", "s.a + s.b", "s.b + 2 * coin", "coin", "s.b + chance(DIE)"]
)
GUARDS = st.sampled_from(["s.a > 0", "s.b < 2", "s.a != s.b", "s.a + s.b != 2"])
SCRIPT = """
import verides as vd
from typing import NamedTuple

class S(NamedTuple):
    a: int = 0
    b: int = 0
    job: int = 0

COIN, DIE = vd.Bernoulli(p=0.3), vd.Discrete(chances={{0: 0.5, 1: 0.2, 2: 0.3}})

def clock(s, now, *, coin=vd.draw(COIN), chance=vd.draws()):
    effects = [vd.schedule(clock, after={laws[0]}), vd.observe("seen", s.a + s.b)]
    if s.job == 0:
        effects.append(vd.schedule(work, s.a, after={laws[1]}))
    elif s.job == 2:
        effects.append(vd.resume(work))
    elif coin:
        effects.append(vd.pause(work) if s.b else vd.cancel(work))
    job = (2 if s.b else 0) if s.job == 1 and coin else 1
    return S(({values[0]}) % 3, (s.b + chance(DIE)) % 3, job), effects

def work(s, now, old, *, coin=vd.draw(COIN), chance=vd.draws()):
    effects = [vd.count("work", old + 1), vd.schedule(after, old), vd.schedule(after, 1)]
    return S(s.a, ({values[1]}) % 3, 0), effects

def after(s, now, step):
    return S((s.a * step + s.b) % 3, s.b, s.job), []

def timer(s, now, *, coin=vd.draw(COIN), chance=vd.draws()):
    return S(({values[2]}) % 3, s.b, s.job), [vd.count("timer")]

def jump(s, now, k):
    return S(k, s.b, s.job), [vd.count("jump", key=k)]

model = vd.Model(
    initial=S(),
    start=[vd.schedule(clock)],
    events=[
        clock, work, after,
        vd.when(lambda s: {guard}, timer, after=lambda s: {laws[2]}, memory={memory!r},
                degree=lambda s: {degree}),
        vd.when(lambda s, k: s.a == 2 and s.b == 2, jump, over=2, first={first},
                weight=lambda s, k: 1 + 2 * k + s.job),
    ],
    averages={{"a": lambda s: s.a, "b": lambda s: s.b, "paused": lambda s: s.job == 2}},
)
"""
SCRIPTS = st.builds(
    SCRIPT.format,
    laws=st.tuples(LAWS, LAWS, LAWS),
    values=st.tuples(VALUES, VALUES, VALUES),
    guard=GUARDS,
    memory=st.sampled_from(["age", "enabling", "resample"]),
    degree=st.sampled_from(["1 + (s.b == 1)", "1", "2"]),
    first=st.booleans(),
)


def hold_to_simulation(script, folder):
    path = folder / f"generated_{abs(hash(script))}.py"
    path.write_text(script)
    found = importlib.util.spec_from_file_location(path.stem, path)
    found.loader.exec_module(module := importlib.util.module_from_spec(found))
    model = module.model
    assert {"a", "b", "seen", "work"} <= assert_like_runs(model, solved(model), **LONG)
    early = solved(model, at=3)
    assert {"a", "b"} <= assert_like_runs(model, early, until=3.0, reps=2000)
    assert math.isfinite(early.error)


@pytest.mark.slow
@settings(
    max_examples=3,
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(script=SCRIPTS)
def test_generated_models(script, tmp_path):
    hold_to_simulation(script, tmp_path)
