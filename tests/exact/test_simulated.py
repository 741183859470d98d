"""The analytic regression suite: every family is simulated, and held to its exact values.

Each measure has a Student-t interval over independent replications. By Bonferroni's inequality a
correct kernel fails one model in 10,000. An interval must be narrow too, to test anything.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd
from tests.campaigns import slow_except
from tests.exact.rig import by_formula
from verides.flow import Flow, Network, Pool, Source, Station, delay, either, leave, repeat, when

RISK, REPS, WIDEST = 1e-4, 24, 0.1


def exponential(mean):
    return vd.Exponential(mean=mean)


def misses(source, exact, until=40_000):
    """The measures whose joint intervals leave out their exact values."""
    confidence = 1 - RISK / len(exact)
    length = {"until": until, "warmup": until / 40, "reps": REPS}
    found = vd.run(source, **length, seed=6, confidence=confidence, jobs=1).measures
    missed = []
    for name, value in exact.items():
        estimate, rounding = found[name], 1e-7
        if estimate.low is None:  # It was the same in every replication.
            assert len(set(estimate.values)) == 1, name
            assert abs(estimate.mean - value.mean) <= rounding, name
            continue
        assert estimate.high - estimate.low <= 2 * WIDEST * value.mean + rounding, name
        if not estimate.low - rounding <= value.mean <= estimate.high + rounding:
            missed.append(name)
    return missed, {name for name, each in found.items() if each.kind != "count"}


def hold(source):
    exact = {n: v for n, v in by_formula(source).measures.items() if not n.endswith(".rate")}
    missed, measured = misses(source, exact)
    assert not missed
    assert measured == set(exact)


UNIFORM = vd.Uniform(low=0.5, high=1.5)
QUEUES = {
    "M/M/1": {"arrival_rate": 0.75, "service_rate": 1},
    "M/M/3/LIFO": {"arrival_rate": 2, "service_rate": 1},
    "M/M/2/6/SIRO": {"arrival_rate": 2, "service_rate": 1},
    "M/M/2+M": {"arrival_rate": 2.2, "service_rate": 1, "abandonment_rate": 0.5},
    "M/M/2/4/6+M": {"arrival_rate": 0.5, "service_rate": 1, "abandonment_rate": 0.5},
    "G/M/2/inf/5": {"arrival": UNIFORM, "service_rate": 2},
    "M/G/3/3": {"arrival_rate": 2, "service": vd.Lognormal(mean=1, sd=1.5)},
    "M/D/2/2/5": {"arrival_rate": 0.4, "service_rate": 1},
    "M/G/inf": {"arrival_rate": 2, "service": UNIFORM},
    "M/G/1": {"arrival_rate": 0.6, "service": vd.Weibull(shape=0.8, mean=1)},
    "D/M/1": {"arrival_rate": 0.75, "service_rate": 1},
    "G/M/3": {"arrival": vd.Triangular(low=0, mode=1, high=2), "service_rate": 0.45},
    "D/D/2": {"arrival_rate": 1, "service_rate": 0.8},
    "M/G/1/PRIORITY": {"arrival_rate": [0.3, 0.15], "service": [UNIFORM, exponential(2)]},
    "M/G/1/PREEMPTIVE": {"arrival_rate": [0.3, 0.15], "service": [UNIFORM, exponential(2)]},
    "M/M/2/PRIORITY": {"arrival_rate": [0.7, 0.6], "service_rate": 1},
    "M/M/2/PREEMPTIVE": {"arrival_rate": [0.7, 0.6], "service_rate": 1},
}
QUICK = {"M/M/1", "M/M/2/4/6+M", "M/G/3/3", "M/G/1", "G/M/3", "M/G/1/PRIORITY"}


@pytest.mark.parametrize("text", slow_except(QUEUES, QUICK))
def test_a_queue(text):
    hold(vd.load(text, **QUEUES[text]))


@pytest.mark.parametrize("population", [None, 5])
def test_a_network(population):
    stations = [
        Station("cpu", exponential(0.8), servers=2, arrivals=None if population else 0.6),
        Station("think", UNIFORM, servers=None),
        Station("disk", exponential(1)),
    ]
    routing = [[0.1, 0.4, 0.5], [0.5, 0, 0.5], [0.5, 0, 0]]
    routing[2][0] = 1 if population else 0.2
    hold(Network(stations, routing, population=population))


def workshop(**timing):
    lathe, bench = Pool("lathe", 2, order="lifo"), Pool("bench")
    turning = lathe.use(exponential(0.7))
    return Source("job", **timing).then(
        repeat(turning, when(vd.Bernoulli(p=0.1), leave("scrap", lost=True)), times=2),
        either((0.3, delay(UNIFORM), leave("early")), (0.7, [])),
        repeat(bench.seize(), delay(exponential(0.8)), bench.release(), until=vd.Bernoulli(p=0.6)),
    )


def test_an_open_flow():
    visitors = Source("visitor", rate=0.2).then(Pool("bench").use(exponential(0.8)))
    hold(Flow(workshop(rate=0.6), visitors, derived={"twice": lambda m: 2 * m["inside"].mean}))


def test_a_closed_flow():
    hold(Flow(workshop(population=4, gap=UNIFORM)))


def test_a_flow_with_room_and_patience():
    desk = Pool("desk", 2, room=3).use(exponential(1), patience=exponential(1.5))
    hold(Flow(Source("caller", rate=2.2).then(desk, leave("served"))))


def test_the_loss_rate_of_a_flow_is_erlangs():
    lines = Pool("line", 2, room=0).use(UNIFORM)
    found = by_formula(Flow(Source("call", rate=2).then(lines))).measures
    blocked = 2 / (1 + 2 + 2)
    for name in ("lost.rate", "line.lost.rate", "losses.rate"):
        assert found[name].mean == pytest.approx(2 * blocked)
    assert found["throughput.rate"].mean == pytest.approx(2 * (1 - blocked))


@pytest.mark.parametrize("population", [None, 7])
def test_the_rates_of_a_flows_ways_out_are_those_of_its_chain(population):
    desk = Pool("desk", 2, room=3).use(exponential(1), patience=exponential(1.5))
    model = Flow(Source("caller", rate=0.9, population=population).then(desk, leave("served")))
    found, chain = by_formula(model).measures, vd.solve(model, method="chain").measures
    rates = {name: value.mean for name, value in found.items() if name.endswith(".rate")}
    assert len(rates) == 7
    assert rates == pytest.approx({name: chain[name].mean for name in rates})


@pytest.mark.slow
@settings(max_examples=3)
@given(st.integers(1, 3), st.integers(1, 3), st.floats(0.8, 1.3), st.floats(0.2, 0.8))
def test_further_parameters(servers, room, load, patience):
    rates = {"arrival_rate": load * servers, "service_rate": 1, "abandonment_rate": patience}
    hold(vd.load(f"M/M/{servers}/{servers + room}+M", **rates))


def test_the_suite_notices_a_service_that_is_three_percent_slow():
    exact = by_formula("M/M/1", **QUEUES["M/M/1"]).measures
    missed, _ = misses(vd.load("M/M/1", arrival_rate=0.75, service_rate=1 / 1.03), exact)
    assert {"utilization", "Wq", "L"} <= set(missed)
