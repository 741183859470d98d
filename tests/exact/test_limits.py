"""No formula is used outside its assumptions, and extremes stay right."""

import math
import subprocess
import sys

import numpy as np
import pytest
from attrs import evolve
from scipy import stats

import verides as vd
from tests.exact.rig import as_json, by_formula, close, means, verides
from verides.flow import (
    Failure,
    Flow,
    Network,
    Pool,
    Source,
    Station,
    Timetable,
    delay,
    leave,
    repeat,
    use,
    when,
)

SERVICE = vd.Exponential(mean=1)
IN_TURN = vd.Sequence(values=[1, 3], repeat=True)
DESK = Pool("desk")


def flow(*steps, **settings):
    return Flow(Source("job", **({"rate": 0.2} | settings)).then(*steps))


def line(service=SERVICE, arrivals=0.5):
    stations = [Station("a", service, arrivals=arrivals), Station("b", SERVICE)]
    return Network(stations, {"a": {"b": 1}})


@pytest.mark.parametrize(
    ("queue", "load"),
    [
        ("M/M/3 arrival_rate=0.3 service_rate=0.1", "1"),
        ("M/M/3 arrival_rate=1/3 service_rate=1/9", "1"),
        ("M/D/1 arrival_rate=2 service_rate=2", "1"),
        ("D/D/1 arrival_rate=3 service_rate=2", "1.5"),
        ("G/G/2 arrival_rate=5 service_rate=2 arrival_scv=2 service_scv=2", "1.25"),
        ("M/M/1/PREEMPTIVE arrival_rate=0.5,0.6 service_rate=1", "1.1"),
        ("M/M/1+M arrival_rate=2 service_rate=1 abandonment_rate=0", "2"),
    ],
)
def test_an_unstable_queue_is_refused_with_its_load(queue, load):
    outcome = verides(f"solve {queue} --json", 2)
    assert f"the load on each server is {load}, and" in outcome.stderr
    assert outcome.stdout == ""


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: line(service=3), "1.5 at a,"),
        (lambda: flow(repeat(DESK.use(2), until=vd.Bernoulli(p=0.25))), "1.6 at desk,"),
        (lambda: flow(DESK.use(5)), "1 at desk,"),
    ],
)
def test_an_unstable_station_is_named_whatever_its_service(model, words):
    with pytest.raises(vd.Unstable, match=words) as refusal:
        vd.solve(model())
    assert refusal.value.load == float(words.split()[0])


OUTSIDE_THE_ASSUMPTIONS = {
    "changed": lambda: evolve(line(), start=[]),
    "constant service": lambda: line(service=1),
    "regular arrivals": lambda: line(arrivals=vd.Constant(value=2)),
    "times in turn": lambda: flow(DESK.use(IN_TURN)),
    "clipped times in turn": lambda: flow(DESK.use(IN_TURN.clipped(high=2))),
    "choices in turn": lambda: flow(
        when(vd.Sequence(values=[True, False], repeat=True), DESK.use(SERVICE))
    ),
    "two rates at a pool": lambda: flow(DESK.use(SERVICE), DESK.use(vd.Exponential(mean=2))),
    "priorities": lambda: flow(DESK.use(SERVICE), DESK.use(SERVICE, priority=1)),
    "batches": lambda: flow(DESK.use(SERVICE), batch=2),
    "no beginning": lambda: flow(DESK.use(SERVICE), first=math.inf),
    "a limit": lambda: flow(DESK.use(SERVICE), limit=9),
    "a timetable": lambda: flow(DESK.use(SERVICE), rate=Timetable([0.1, 0.3], every=5)),
    "two units": lambda: flow(Pool("desk", 3).use(SERVICE, units=2)),
    "two pools": lambda: flow(use([DESK, Pool("pen")], SERVICE)),
    "holding on": lambda: flow(DESK.seize(), delay(SERVICE), Pool("pen").use(SERVICE)),
    "a function": lambda: flow(DESK.use(lambda e, w: SERVICE)),
    "a test": lambda: flow(when(lambda e, w: w.inside < 3, DESK.use(SERVICE))),
    "balking": lambda: flow(DESK.use(SERVICE, balk=vd.Bernoulli(p=0.5))),
    "fixed patience": lambda: flow(DESK.use(SERVICE, patience=2)),
    "a retry": lambda: flow(DESK.use(SERVICE, patience=SERVICE, reneged=DESK.use(SERVICE))),
    "room in a line": lambda: flow(Pool("pen").use(SERVICE), Pool("desk", room=1).use(SERVICE)),
    "blocking": lambda: flow(Pool("desk", room=1, full="block").use(SERVICE)),
    "failures": lambda: flow(Pool("desk", fails=Failure(gap=9, repair=1)).use(SERVICE)),
    "an endless loop": lambda: flow(repeat(DESK.use(SERVICE))),
    "one who is never served": lambda: Flow(
        Source("job", population=3).then(Pool("desk", order="lifo").use(SERVICE))
    ),
    "a coarse clock": lambda: Flow(Source("job", rate=0.2).then(DESK.use(SERVICE)), resolution=1),
    "M/E2/2": lambda: vd.load("M/E2/2", arrival_rate=1, service_rate=1),
    "M/D/1/5": lambda: vd.load("M/D/1/5", arrival_rate=1, service_rate=1),
    "D/M/2/2": lambda: vd.load("D/M/2/2", arrival_rate=1, service_rate=1),
    "unequal classes": lambda: vd.load("M/M/3/PRIORITY", arrival_rate=[1, 1], service_rate=[1, 2]),
}


@pytest.mark.parametrize("name", OUTSIDE_THE_ASSUMPTIONS)
def test_no_formula_applies(name):
    with pytest.raises(vd.NoMethod, match="No formula: "):
        by_formula(OUTSIDE_THE_ASSUMPTIONS[name]())


def test_a_formula_gives_no_transient_value():
    with pytest.raises(vd.NoMethod, match="only the steady state"):
        vd.solve(line(), at=3, method="formula")


def test_a_flow_follows_its_parameters_and_any_service_at_a_single_queue():
    model = flow(DESK.seize(), delay(2), leave("done"), first=0)
    assert means(model)["done.time"] == close(2 + 0.4 * 2 / (2 * 0.6))
    two = flow(DESK.use(SERVICE)).origin.rebuilt({"desk.units": 2, "job.rate": 1})
    assert means(two)["desk.wait"] == close(1 / 3)


def test_a_derived_measure_that_reads_a_count_or_the_length_is_left_out():
    derived = {
        "rate": lambda m: m["time_in_system"].count / m.elapsed,
        "share": lambda m: m["throughput"].mean / m["arrivals"].mean,
        "minutes": lambda m: 60 * m["desk.wait"].mean,
    }
    found = by_formula(Flow(Source("job", rate=0.5).then(DESK.use(SERVICE)), derived=derived))
    assert found["minutes"].mean == close(60)
    assert "The formula does not give rate, share." in found.notes


def test_random_order_keeps_the_means_and_has_no_distribution():
    found = by_formula("M/M/1/SIRO", arrival_rate=3, service_rate=4)
    assert (found["Wq"].mean, found.waiting) == (0.75, None)
    assert "wait_quantiles" not in found.to_json()


def test_the_quantiles_of_m_m_1():
    found = as_json("solve M/M/1 arrival_rate=3 service_rate=4")["wait_quantiles"]
    assert found == close({str(q): math.log(0.75 / (1 - q)) for q in (0.5, 0.9, 0.95, 0.99)})


def test_an_approximation_is_given_only_on_request_and_labelled_everywhere():
    queue = "D/G/2 arrival_rate=1 service_rate=1 service_scv=1.5 --approximate"
    data = as_json(f"solve {queue}")
    assert (data["method"], data["exact"], data["error"]) == ("approximation", False, None)
    assert data["measures"]["Wq"] == {"mean": close(1 / 4), "error": None, "approximate": True}
    assert "APPROXIMATE" in verides(f"solve {queue}").stdout
    with pytest.raises(vd.NoMethod):
        vd.solve(vd.load("D/G/2", arrival_rate=1, service_rate=1, service_scv=1.5))


@pytest.mark.parametrize(("servers", "work"), [(2, 1), (3, 2.7), (20, 12)])
def test_constant_service_agrees_with_the_chain_seen_one_service_apart(servers, work):
    present = np.arange(400)
    waiting = np.maximum(present - servers, 0)
    moves = stats.poisson.pmf(present[None, :] - waiting[:, None], work)
    shares = np.linalg.matrix_power(moves, 4096)[0]
    found = means(f"M/D/{servers}", arrival_rate=2 * work, service_rate=2)
    assert found["Wq"] == close(shares @ waiting / (2 * work))
    assert (found["p0"], found["p_wait"]) == (close(shares[0]), close(shares[servers:].sum()))


def test_an_infinite_variance_gives_an_infinite_wait():
    found = by_formula("M/G/1", arrival_rate=0.1, service=vd.Scipy(stats.pareto(1.5)))
    assert (found["Wq"].mean, found["utilization"].mean) == (math.inf, close(0.3))
    assert found.to_json()["measures"]["Wq"] == {"mean": None, "error": None, "infinite": True}


def test_vast_sizes_cost_little():
    level = means(f"M/M/1/{10**14}", arrival_rate=1, service_rate=1)
    assert (level["L"], level["p0"]) == close((5e13, 1 / (1e14 + 1)))
    crowd = means("M/M/1000000+M", arrival_rate=1e6, service_rate=1, abandonment_rate=1)
    assert (crowd["L"], crowd["p_wait"]) == close((1e6, stats.poisson.sf(999_999, 1e6)))


def test_a_large_ring_of_equal_stations_shares_its_jobs():
    size, jobs = 200, 300
    stations = [Station(f"s{at}", SERVICE) for at in range(size)]
    routing = {f"s{at}": {f"s{(at + 1) % size}": 1} for at in range(size)}
    found = means(Network(stations, routing, population=jobs))
    assert (found["s77.L"], found["throughput"]) == close((1.5, jobs / (jobs + size - 1)))


def test_a_sum_stops_at_the_budget():
    queue = vd.load("M/M/inf", arrival_rate=1e14, service_rate=1)
    with pytest.raises(vd.NoMethod, match="budget"):
        vd.solve(queue, method="formula", budget=0.01)


def test_solving_a_queue_loads_no_heavy_library():
    program = (
        "import sys, verides as vd\n"
        "str(vd.solve(vd.load('M/M/2', arrival_rate=1, service_rate=1)))\n"
        "print({'llvmlite', 'z3', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_chain_adds_a_flows_own_averages_to_its_formula():
    jobs = Source("job", rate=0.5).then(DESK.use(SERVICE))
    model = Flow(jobs, averages={"crowded": lambda w: float(w.inside >= 3)})
    assert by_formula(model).missing == ("crowded",)
    found = vd.solve(model)
    assert (found.method, found["crowded"].mean) == ("formula", close(0.125, 1e-6))
