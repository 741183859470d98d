"""Flows as modellers write them: NumPy's numbers, helpers, containers, and many sources."""

import enum
import functools
import math
import types
from dataclasses import dataclass

import numpy as np
import pytest

import verides as vd
from tests.campaigns import slow
from tests.flow.rig import at, ends, jobs, own, run
from verides.flow import (
    Failure,
    Flow,
    NotationError,
    Pool,
    Source,
    Stock,
    Variable,
    choose,
    delay,
    either,
    leave,
    record,
    repeat,
    route,
    split,
    use,
    wait_until,
    when,
)
from verides.flow.lowering import supplies

PACE = Variable("pace", 2)
TABLE = {"slow": [PACE]}
SETTINGS = types.SimpleNamespace(inner=types.SimpleNamespace(speed=PACE))
SIZES = np.array([1, 2])
TIME = vd.Exponential(mean=1)


def pace(world):
    return world[PACE]


def scaled(variable, entity, world):
    return world[variable]


@dataclass(frozen=True)
class Machine:
    speed: Variable

    def time(self, entity, world):
        return world[self.speed]

    __call__ = time


class Grade(enum.Enum):
    HIGH = 1


def on_both_engines(model, until):
    native, reference = (
        vd.run(model, until=until, reps=1, engine=engine).measures
        for engine in ("native", "reference")
    )
    for name in ("throughput", "time_in_system", "inside"):
        assert native[name].mean == pytest.approx(reference[name].mean)
    return native


@pytest.mark.parametrize(
    "time",
    [
        PACE,
        lambda e, w: w[TABLE["slow"][0]],
        lambda e, w: w[SETTINGS.inner.speed],
        lambda e, w: pace(w),
        lambda e, w, variable=PACE: w[variable],
        lambda e, w: sum(w[PACE] for _ in range(1)),
        functools.partial(scaled, PACE),
        Machine(PACE).time,
        Machine(PACE),
    ],
)
def test_a_variable_that_no_step_changes_is_found_wherever_a_function_keeps_it(time):
    assert ends(jobs(1), delay(time)) == {"A": 3}


def test_what_a_function_could_reach_gives_way_to_what_the_steps_use():
    scenarios = {units: Pool("bed", units) for units in (1, 2)}
    step = scenarios[2].use(lambda e, w: w.capacity(scenarios[2]))
    assert ends(jobs(0, 0), step) == {"A": 2, "B": 2}


def test_an_attribute_is_not_mistaken_for_a_global_of_its_name():
    assert ends(jobs(0, PACE=[3]), Pool("pace").use(lambda e, w: e.PACE)) == {"A": 3}


def test_numpy_numbers_and_lists_serve_as_plain_ones_on_both_engines():
    two, pool = np.int64(2), Pool("pool", np.int64(2), room=np.int64(0), full="block")
    is_open = Variable("open", np.True_)
    source = Source("job", times=np.arange(1), batch=two, attributes={"stops": [1, 0]}).then(
        wait_until(is_open),
        when(np.True_, split(lambda e, w: SIZES[1])),
        repeat(delay(np.float32(0.5)), times=two),
        route(np.array([0, 1]), [delay(1), delay(2)]),
        route(lambda e, w: e.stops, [delay(1), delay(2)]),
        pool.use(1, units=two, priority=lambda e, w: SIZES[0]),
        Pool("other", 2).use(0, units=lambda e, w: 4 / 2),
    )
    found = on_both_engines(Flow([source]), 20)
    assert (found["throughput"].mean, found["time_in_system"].mean) == (4, 9.5)


def test_the_views_of_a_dict_are_lists():
    pools = {name: Pool(name) for name in "ab"}
    steps = {"both": use(pools.values(), 1), "rest": choose(1, [[], delay(2)])}
    assert ends(jobs(0, 0), steps.values()) == {"A": 3, "B": 4}


def test_a_tuple_ranks_by_each_of_its_items_in_turn():
    source = jobs(0, 1, 2, 3, rank=[(0, 0), (2, 0), (1, 5), (1, 4)])
    assert ends(source, Pool("p").use(5, priority=own("rank"))) == {
        "A": 5,
        "D": 10,
        "C": 15,
        "B": 20,
    }


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (when(lambda e, w: 0.3, leave()), "Bernoulli"),
        (repeat(delay(1), until=lambda e, w: 0.3), "Bernoulli"),
        (wait_until(lambda e, w: vd.Bernoulli(p=0)), "cannot draw"),
        (Pool("p").use(1, priority=lambda e, w: "high"), "a priority is a number"),
        (Pool("p").use(1, priority=lambda e, w: Grade.HIGH), "a priority is a number"),
        (Pool("p", order="lifo").use(1, priority=lambda e, w: (1, 2)), "not a tuple"),
        (split(lambda e, w: 1.5), "a whole number"),
    ],
)
def test_a_value_that_would_be_misread_stops_the_run(step, message):
    with pytest.raises(vd.Violation, match=message):
        run(jobs(0).then(step))


TANK = Stock("tank")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda: when(lambda e, w: PACE == 2, leave()), r"world\[PACE\]"),
        (lambda: when(lambda e, w: not PACE, leave()), r"world\[PACE\]"),
        (lambda: delay(lambda e, w: 1 if PACE else 2), r"world\[PACE\]"),
        (lambda: when(lambda e, w: TANK == 0, leave()), r"world.level\(TANK\)"),
        (lambda: use(lambda e, w: Pool("p"), 1), "choose"),
        (lambda: either((lambda e, w: 0.5, []), (0.5, [])), "Discrete"),
        (lambda: delay(vd.Exponential), "its parameters"),
        (lambda: delay(lambda e, w: w[TANK]), r"is a stock: ask as in world.level\(TANK\)"),
        (lambda: delay(lambda e, w: w.busy(PACE)), r"is a variable: ask as in world\[PACE\]"),
        (lambda: [record("x"), record("x", 1)], "both count and observe"),
        (lambda: Pool("bed"), "`bed` is not a step"),
    ],
)
def test_a_slip_is_refused_with_its_mend(step, message):
    with pytest.raises(NotationError, match=message):
        Flow(jobs(0).then(step()))


@dataclass(frozen=True)
class Undrawn:
    urgent: bool = vd.Bernoulli(p=0.1)


@pytest.mark.parametrize(
    ("entity", "settings", "message"),
    [
        (Undrawn, {"rate": 1}, "never drawn"),
        ("job", {"rate": PACE}, "gap=lambda"),
        ("job", {"rate": 1, "attributes": {"self": 1}}, "cannot name"),
    ],
)
def test_a_slip_in_a_source_is_refused_with_its_mend(entity, settings, message):
    with pytest.raises(NotationError, match=message):
        Source(entity, **settings)


@pytest.mark.parametrize("settings", [{"times": [0] * 150_000}, {"times": [0], "batch": 150_000}])
def test_a_crowd_at_one_instant_is_no_zero_delay_loop(settings):
    model = Flow(Source("job", **settings).then(leave()))
    assert vd.run(model, until=1, reps=1).measures["throughput"].mean == 150_000


def test_rounding_neither_starves_a_stock_nor_takes_it_out_of_bounds():
    assert ends(jobs(1, 2, 3, 4), Stock("s", 0.3).take(0.1)) == {"A": 1, "B": 2, "C": 3}
    assert ends(jobs(1, 2, 3, 4), Stock("s", capacity=0.3).put(0.1)) == {"A": 1, "B": 2, "C": 3}


def test_whole_amounts_are_exact_however_large():
    assert ends(jobs(1), Stock("s", 10**12).take(10**12 + 1)) == {}


def test_eight_sources_that_share_a_pool_go_by_priority_and_then_by_arrival():
    pool = Pool("pool")
    sources = [
        jobs(8 - k, name=f"s{k}", ids=[k]).then(pool.use(10, priority=k % 2), at("end"))
        for k in range(8)
    ]
    found = run(sources)("end")
    assert "".join(sorted(found, key=found.get)) == "76420531"


@pytest.mark.parametrize(
    ("options", "asking"),
    [
        ({}, {"patience": TIME}),
        ({"order": "lifo"}, {"preempted": "resume"}),
        ({"room": 1, "full": "block"}, {"units": 2}),
        ({"fails": Failure(gap=TIME, repair=0.2, work="finish")}, {}),
    ],
)
@pytest.mark.parametrize("count", [3, slow(7)])
def test_lines_served_as_one_go_as_when_compared_in_pairs(options, asking, count, monkeypatch):
    def outcome():
        pool, tank, first = Pool("pool", 2, **options), Stock("tank", capacity=2), Pool("first", 3)
        sources = [
            Source(f"s{k}", rate=1.5 / count).then(
                tank.put(), first.use(TIME), pool.use(TIME, priority=k % 2, **asking), tank.take()
            )
            for k in range(count)
        ]
        found = run(
            sources, Source("drain", rate=0.5).then(tank.take(), delay(2), tank.put()), until=60
        )
        return [found[f"s{k}.time"].total for k in range(count)]

    merged = outcome()
    monkeypatch.setattr(supplies, "MOST_LINES_COMPARED_IN_PAIRS", math.inf)
    assert any(merged)
    assert merged == pytest.approx(outcome())


def test_a_long_run_of_insertions_near_the_front_of_a_queue_keeps_its_throughput():
    step = Pool("p", 10).use(
        TIME, patience=TIME, priority=vd.Uniform(low=0, high=1), preempted="resume"
    )
    found = vd.run(Flow(Source("j", rate=10.2).then(step)), until=5000, reps=1, engine="native")
    served, busy = found.measures["throughput"].mean, found.measures["p.busy"].mean
    assert served / 5000 == pytest.approx(busy, rel=0.02)  # Little's law, with a mean time of 1.
