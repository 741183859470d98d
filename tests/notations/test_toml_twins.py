"""A TOML spec gives, bit for bit, the results of the same model in Python."""

import math
from pathlib import Path

import pytest
from attrs import evolve

import verides as vd
from tests.campaigns import slow_only
from verides import flow as f
from verides.flow import Failure, Flow, Pool, Source, Stock, Timetable, Variable

ROOT = Path(__file__).parents[2]
TWINS = {}


def exponential(mean):
    return vd.Exponential(mean=mean)


def twin(text):
    return lambda build: TWINS.setdefault(build.__name__, (text, build))


@twin("""
units = { triage = 1, treatment = 2 }
[source.patient]
rate.values = [700, 84, 2650]
rate.per = 1800
rate.every = 60
by = "'day' if now % 180 < 120 else 'night'"
then = [
  { use = "triage", time = "Normal(mean=1, variance=3).clipped(low=0.5)" },
  { when = "age < 2", then = { use = "treatment", time = 2 }, otherwise = { leave = "late" } },
  { either = [{ chance = "1/3", then = { delay = 1 } }, { chance = "2/3" }] },
  { record = "stay", value = "age" },
  { leave = true },
]
""")
def branches():
    rate = Timetable([n / 1800 for n in (700, 84, 2650)], every=60)
    source = Source("patient", rate=rate, by=lambda e, w: "day" if w.now % 180 < 120 else "night")
    return Flow(
        source.then(
            Pool("triage").use(vd.Normal(mean=1, variance=3).clipped(low=0.5)),
            f.when(lambda e, w: w.age < 2, Pool("treatment", 2).use(2), otherwise=f.leave("late")),
            f.either((1 / 3, f.delay(1)), (2 / 3, [])),
            f.record("stay", lambda e, w: w.age),
            f.leave(),
        )
    )


@twin("""
[pool.machine]
units = 3
fails = { gap = "Exponential(mean=30)", repair = { use = "repairer", time = 3 }, work = "restart" }
[pool.repairer]
units = { values = { 0 = 2, "7.5" = 1 }, period = 12 }
off_shift = "evict"
evicted = "redraw"
[source.part]
population = 4
then = { use = "machine", time = "Normal(mean=5, sd=2).truncated(low=0)" }
[[source.chore.then]]
use = "repairer"
time = 4
priority = 1
preempted = "resume"
[source.chore]
population = 1
gap = "Exponential(mean=1 + waiting(machine))"
""")
def interruptions():
    shifts = Timetable({0: 2, 7.5: 1}, period=12)
    repairer = Pool("repairer", shifts, off_shift="evict", evicted="redraw")
    fails = Failure(gap=exponential(30), repair=repairer.use(3), work="restart")
    machine = Pool("machine", 3, fails=fails)
    chores = Source("chore", population=1, gap=lambda e, w: exponential(1 + w.waiting(machine)))
    return Flow(
        Source("part", population=4).then(machine.use(vd.Normal(mean=5, sd=2).truncated(low=0))),
        chores.then(repairer.use(4, priority=1, preempted="resume")),
    )


@twin("""
variables = { ordered = false, sold = 0.0 }
stock.tank = { level = 10, capacity = 20 }
averages.dry = "level(tank) < 1 and not ordered"
derived.per_car = "last(sold) / total(car.arrivals)"
[source.car]
gap = "Uniform(low=0, high=2)"
first = 0
attributes.need = "Uniform(low=1, high=3)"
then = [
  { take = "tank", amount = "need", patience = 2, balk = "waiting(tank) > 1" },
  { add = "sold", amount = "max(1.5, sqrt(need) ** 3)" },
]
[source.truck]
population = 1
then = [
  { wait_until = "0 <= level(tank) < 5", name = "low" },
  { set = "ordered", value = true },
  { delay = "3 - waiting(low)" },
  { put = "tank", amount = 15 },
  { set = "ordered", value = false },
]
""")
def stocks():
    tank, ordered, sold = (
        Stock("tank", 10, capacity=20),
        Variable("ordered", False),
        Variable("sold", 0.0),
    )
    need = {"need": vd.Uniform(low=1, high=3)}
    return Flow(
        Source("car", gap=vd.Uniform(low=0, high=2), first=0, attributes=need).then(
            tank.take(lambda e, w: e.need, patience=2, balk=lambda e, w: w.waiting(tank) > 1),
            sold.add(lambda e, w: max(1.5, math.sqrt(e.need) ** 3)),
        ),
        Source("truck", population=1).then(
            f.wait_until(lambda e, w: 0 <= w.level(tank) < 5, name="low"),
            ordered.set(True),
            f.delay(lambda e, w: 3 - w.waiting("low")),
            tank.put(15),
            ordered.set(False),
        ),
        averages={"dry": lambda w: w.level(tank) < 1 and not w[ordered]},
        derived={"per_car": lambda m: m["sold"].last / m["car.arrivals"].total},
    )


@twin("""
units.oven = 1
steps.bake = { batch = 4, patience = 2, then = { use = "oven", time = "k / 10" }, name = "tray" }
[source.bun]
rate = 1
batch = "DiscreteUniform(low=1, high=3)"
limit = 150
attributes.k = 1
then = [
  { do = "bake" },
  { split = 2 },
  { together = [{ delay = 1 }, [{ delay = 0.5 }, { delay = "k" }]] },
  { combine = 3, into = { k = "sum(members.k) + len(members)" } },
  { spawn = [{ delay = 1 }, { record = "copies" }] },
  { repeat = [{ delay = 1 }, { assign = { k = "k + turn" } }], times = 3, until = "k > 6" },
  { record = "k", value = "k" },
]
[source.loaf]
times = [1, 2.5, "10 / 3"]
attributes.k = 5
then = { do = "bake" }
""")
def batches():
    bake = f.batch(4, Pool("oven").use(lambda e, w: e.k / 10), patience=2, name="tray")
    size = vd.DiscreteUniform(low=1, high=3)
    return Flow(
        Source("bun", rate=1, batch=size, limit=150, attributes={"k": 1}).then(
            bake,
            f.split(2),
            f.together(f.delay(1), [f.delay(0.5), f.delay(lambda e, w: e.k)]),
            f.combine(3, into=lambda ms, w: evolve(ms[-1], k=sum(m.k for m in ms) + len(ms))),
            f.spawn(f.delay(1), f.record("copies")),
            f.repeat(
                f.delay(1),
                f.assign(k=lambda e, w: e.k + w.turn),
                times=3,
                until=lambda e, w: e.k > 6,
            ),
            f.record("k", lambda e, w: e.k),
        ),
        Source("loaf", times=[1, 2.5, 10 / 3], attributes={"k": 5}).then(bake),
    )


@twin("""
[parameters]
routes = { small = [1, 2], large = [2, 1, 2] }
times = ["Exponential(mean=0.2)", "Erlang(k=2, mean=0.4)"]
rule = "'lifo'"
[pool]
mill = { units = 2, order = "rule", overtaking = true }
drill = { room = 1 }
[source.job]
rate = 1
attributes.kind = "Discrete(chances={'small': 0.5, 'large': 0.5})"
[[source.job.then]]
route = "routes[kind]"
branches.1 = { use = "mill", time = "times[turn % 2]", units = "2 if kind in ('large',) else 1" }
branches.2 = { use = "drill", lost = [],
  time = "Discrete(chances={0.1: turn / 4, 1: 1 - turn / 4})" }
[[source.job.then]]
choose = "kind"
branches.small = [{ seize = { mill = 2 } }, { delay = 0.1 }, { release = "mill", units = 1 }]
otherwise = { route = ["a", "a"], branches.a = { delay = "{0: 1, 1: age}[turn]" } }
""")
def routes():
    mill, drill = Pool("mill", 2, order="lifo", overtaking=True), Pool("drill", room=1)
    stops = {"small": (1, 2), "large": (2, 1, 2)}
    times = (exponential(0.2), vd.Erlang(k=2, mean=0.4))
    kind = vd.Discrete(chances={"small": 0.5, "large": 0.5})
    stations = {
        1: mill.use(lambda e, w: times[w.turn % 2], units=lambda e, w: 1 + (e.kind == "large")),
        2: drill.use(
            lambda e, w: vd.Discrete(chances={0.1: w.turn / 4, 1: 1 - w.turn / 4}), lost=[]
        ),
    }
    return Flow(
        Source("job", rate=1, attributes={"kind": kind}).then(
            f.route(lambda e, w: stops[e.kind], stations),
            f.choose(
                lambda e, w: e.kind,
                {"small": [mill.seize(2), f.delay(0.1), mill.release(1)]},
                otherwise=f.route(["a", "a"], {"a": f.delay(lambda e, w: w.age if w.turn else 1)}),
            ),
        )
    )


@twin("""
population = 4
station.cpu = { service = "Exponential(mean=1)", servers = 2 }
station.disk = { service = 0.5 }
routing = { cpu = { cpu = "1/3", disk = "2/3" }, disk.cpu = 1 }
""")
def closed_network():
    stations = [f.Station("cpu", exponential(1), 2), f.Station("disk", 0.5)]
    return f.Network(stations, [[1 / 3, 2 / 3], [1, 0]], population=4)


@twin("""
routing = [[0, 0.5], [0, 0]]
station.cpu = { service = "Exponential(mean=1)", arrivals = 0.5 }
station.disk = { service = 0.5, servers = inf }
""")
def open_network():
    stations = [f.Station("cpu", exponential(1), arrivals=0.5), f.Station("disk", 0.5, math.inf)]
    return f.Network(stations, {"cpu": {"disk": 0.5}})


@pytest.mark.parametrize("name", slow_only(TWINS, {"batches", "interruptions"}))
def test_toml_in_native_code_equals_python_on_the_reference_kernel(tmp_path, name):
    text, build = TWINS[name]
    (path := tmp_path / "twin.toml").write_text(text)
    wanted = vd.run(build(), events=600, engine="reference")
    found = vd.run(path, events=600, engine="native")
    assert wanted.events == 600
    assert (found.time, found.measures) == (wanted.time, wanted.measures)


@pytest.mark.slow
def test_the_ward_passes_its_validation():
    result = vd.report(ROOT / "specs" / "ward.toml", budget=600)
    assert result.verdict == "pass", str(result)
    assert sum(each.target.is_stated for each in result.comparisons) == 3
