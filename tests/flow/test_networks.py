"""Queueing networks, against exact solutions, hand simulations and the reference kernel."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import verides as vd
from tests.campaigns import slow, slow_except
from tests.native.twins import agree
from verides.compiler import compile_model
from verides.flow import Network, NotationError, Station

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT.parent / "shared" / "reference" / "networks.json"
NETWORKS = json.loads(REFERENCE.read_text())["networks"] if REFERENCE.exists() else []
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="../shared/reference is not here"))
BY_NAME = {each["id"]: each for each in NETWORKS}
QUICK = {"open_feedback", "closed_multiserver_delay"}
ONE = vd.Exponential(mean=1)


def built(network):
    stations = [
        Station(
            each["name"],
            vd.Exponential(mean=each["mean_service"]),
            each["servers"],
            each.get("external_arrival_rate"),
        )
        for each in network["stations"]
    ]
    return Network(stations, network["routing"], population=network.get("population"))


def assert_estimates(model, exact, until):
    """Together the intervals cover with 99.9%, and each is narrow enough to mean something."""
    confidence = 1 - 0.001 / len(exact)
    found = vd.run(
        model, until=until, warmup=until / 20, reps=24, confidence=confidence, engine="native"
    ).measures
    for name, value in exact.items():
        estimate, rounding = found[name], 1e-9 * max(value, 1)
        if estimate.low is None:  # It was the same in every replication.
            assert len(set(estimate.values)) == 1, name
            assert abs(estimate.mean - value) <= rounding, name
            continue
        assert estimate.low - rounding <= value <= estimate.high + rounding, name
        assert estimate.half_width <= 0.08 * value, name
    return found


@pytest.mark.parametrize("name", slow_except(BY_NAME, QUICK) if NETWORKS else [ABSENT])
def test_every_measure_agrees_with_the_exact_solution(name):
    network = BY_NAME[name]
    expected = dict(network["expected"])
    exact = dict(expected.pop("system"))
    for measure, values in expected.items():
        for station, value in zip(network["stations"], values, strict=True):
            exact[f"{station['name']}.{measure}"] = value
    exact = {name: value for name, value in exact.items() if value is not None}
    events = (
        max(1_200_000, 14_000 * sum(expected["visits"])) if network["kind"] == "open" else 250_000
    )
    found = assert_estimates(built(network), exact, events / sum(expected["throughput"]))
    assert found.keys() == exact.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["open_four_station", "closed_multiserver_delay"])
def test_every_property_is_proved(name):
    if not NETWORKS:
        pytest.skip("../shared/reference is not here")
    result = vd.check(built(BY_NAME[name]), budget=600)
    assert {str(each.verdict) for each in result.properties} == {"proved"}
    assert result["no server idles while a job waits"].verdict == "proved"


def test_general_service_times_agree_with_pollaczek_and_khinchine():
    laws = {
        "fixed": vd.Constant(value=1.0),
        "erlang": vd.Erlang(k=3, mean=1.2),
        "uniform": vd.Uniform(low=0, high=2),
        "scipy": vd.Scipy(stats.gamma(2, scale=0.5)),
        "other": vd.Scipy(stats.beta(2, 1)),
    }
    model = Network([Station(name, law, arrivals=0.5) for name, law in laws.items()], {})
    exact = {
        f"{name}.Wq": 0.5 * (law.variance + law.mean**2) / (2 * (1 - 0.5 * law.mean))
        for name, law in laws.items()
    }
    assert_estimates(model, exact, 40_000)


def test_a_hand_simulation():
    """Jobs come at 1, 2 and 3. They leave `a` at 4, 5 and 7, and `b` at 6, 8 and 10."""
    gaps = vd.Sequence(values=[1.0, 1.0, 1.0], then=math.inf)
    model = Network([Station("a", 3, servers=2, arrivals=gaps), Station("b", 2)], {"a": {"b": 1}})
    found = {name: each.mean for name, each in vd.run(model, until=10).measures.items()}
    assert found == pytest.approx(
        {
            **{"a.L": 1.0, "a.Lq": 0.1, "a.W": 10 / 3, "a.Wq": 1 / 3, "a.utilization": 0.45},
            **{"b.L": 0.8, "b.Lq": 0.2, "b.W": 8 / 3, "b.Wq": 2 / 3, "b.utilization": 0.6},
            **{"a.throughput": 0.3, "b.throughput": 0.3, "a.visits": 1, "b.visits": 1},
            **{"L": 1.8, "W": 6, "throughput": 0.3},
        }
    )


def mesh(size, population=None):
    laws = [ONE, 0.5, vd.Lognormal(mean=1, sd=1), vd.Empirical(values=[0.5, 1.0, 1.0, 2.0, 0.1])]
    stations = [
        Station(
            f"s{at}", laws[at % 4], (1, 2, None)[at % 3], None if population else 0.2 * (at % 2)
        )
        for at in range(size)
    ]
    matrix = np.random.default_rng(size).random((size, size))
    matrix *= (1 if population else 0.9) / matrix.sum(axis=1, keepdims=True)
    return Network(stations, matrix, population=population)


@pytest.mark.parametrize(("size", "population"), [(3, None), (9, 30), slow(140, None)])
def test_both_engines_agree(size, population):
    assert agree(mesh(size, population), events=600)["stop"] == "events"


def test_the_code_does_not_grow_with_the_network():
    def instructions(size):
        program = compile_model(mesh(size))
        steps = (each for each in program.functions if each is not program.start)
        return sum(len(list(each.instructions)) for each in steps)

    assert instructions(60) == instructions(30)


def test_another_station_moves_no_stream():
    own = Station("own", ONE, arrivals=0.5)
    alone = Network([own], {"own": {"own": 0.2}})
    beside = Network([Station("new", ONE, arrivals=0.3), own], {"own": {"own": 0.2}})
    first, second = (vd.run(each, until=200).measures["own.W"] for each in (alone, beside))
    assert first == second


def test_each_spelling_of_a_routing_is_the_same_network():
    stations = [Station("a", ONE, arrivals=0.3), Station("b", ONE, np.int64(2))]
    spellings = [
        [[0, 0.5], [0.25, 0.5]],
        np.array([[0, 0.5], [0.25, 0.5]]),
        {"b": {"b": 0.5, "a": 0.25}, "a": {"b": 0.5, "a": 0}},
        {"a": (0, 0.5), "b": np.array([0.25, 0.5])},
    ]
    runs = [vd.run(Network(stations, each), events=99, engine="reference") for each in spellings]
    assert all(run.measures == runs[0].measures for run in runs)


def test_parameters_rebuild_the_network():
    model = Network([Station("a", 3), Station("b", 1)], [[0, 1], [1, 0]], population=2, until=50)
    assert model.origin.settings == {"until": 50}
    assert model.origin.parameters["a.servers"] == 1
    changed = model.origin.rebuilt({"a.servers": math.inf, "b.service": 0.5, "population": 4})
    assert vd.run(changed, until=200, warmup=20).measures["W"].mean == 3.5
    with pytest.raises(NotationError, match=r"Did you mean `a\.servers`"):
        model.origin.rebuilt({"a.server": 2})
    with pytest.raises(NotationError, match=r"a\.servers=0: servers at a"):
        model.origin.rebuilt({"a.servers": 0})


def pair(arrivals=1):
    return [Station("cpu", ONE, arrivals=arrivals), Station("disk", ONE)]


MISTAKES = {
    "from cpu sum to 1.2": lambda: Network(pair(), [[0.6, 0.6], [0, 0]]),
    "from disk sum to 0.999. Make": lambda: Network(
        pair(0), [[0, 1], [0.333, 0.666]], population=2
    ),
    "needs 2 rows": lambda: Network(pair(), [[0, 1]]),
    "from disk needs 2 chances": lambda: Network(pair(), [[0, 1], [0, 0, 1]]),
    "from cpu is a list": lambda: Network(pair(), [0.5, 0.5]),
    "the routing is a list": lambda: Network(pair(), None),
    "Did you mean `disk`": lambda: Network(pair(), {"cpu": {"dsik": 1}}),
    "the routing names 0": lambda: Network(pair(), {0: {1: 1}}),
    "two stations are named cpu": lambda: Network([*pair(), Station("cpu", 1)], {}),
    "no job can reach disk": lambda: Network(pair(), {}),
    "disk from cpu, where all start": lambda: Network(pair(0), np.eye(2), population=1),
    "from cpu to disk is from 0 to 1, not nan": lambda: Network(pair(), [[0, math.nan], [0, 0]]),
    "not -0.1": lambda: Network(pair(), [[-0.1, 1], [0, 0]]),
    "not '1'": lambda: Network(pair(), [[0, "1"], [0, 0]]),
    "percentage": lambda: Network(pair(), [[40, 60], [0, 0]]),
    "at disk can never leave": lambda: Network(pair(), [[0, 0.5], [0, 1]]),
    "never return to cpu": lambda: Network(pair(0), [[0, 1], [0, 1]], population=1),
    "no job ever comes": lambda: Network(pair(None), [[0, 1], [1, 0]]),
    "cpu has arrivals": lambda: Network(pair(), [[0, 1], [1, 0]], population=1),
    "population is a whole number": lambda: Network(pair(0), [[0, 1], [1, 0]], population=1.5),
    "list of Station": lambda: Network([], []),
    "not 'cpu'": lambda: Network(["cpu"], [[0]]),
    "servers at a": lambda: Station("a", ONE, 1.5),
    "rate of arrivals at a": lambda: Station("a", ONE, arrivals=math.nan),
    "every gap": lambda: Station("a", ONE, arrivals=vd.Constant(value=0)),
    "service time of a is a number, 0": lambda: Station("a", -1),
    "a number or a distribution": lambda: Station("a", vd.Exponential),
    "truncated": lambda: Station("a", vd.Normal(mean=5, sd=1)),
    "the name of a station": lambda: Station("", ONE),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_refused_at_its_place(words):
    with pytest.raises(NotationError) as caught:
        MISTAKES[words]()
    assert words in caught.value.problem
    assert caught.value.place.startswith(__file__)
