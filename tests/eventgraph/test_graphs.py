"""Event graphs against theory, hand simulations, and the known pitfalls of the notation."""

import json
import random
from pathlib import Path

import pytest

import verides as vd
from tests.campaigns import slow_except
from verides.eventgraph import (
    Add,
    Cancel,
    Count,
    Edge,
    EventGraph,
    If,
    Observe,
    Pop,
    Push,
    Remove,
    Set,
    Stop,
    Subtract,
    Vertex,
)
from verides.validation import validate

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "specs"


def reference(name):
    path = ROOT.parent / "shared" / "reference" / "traces.json"
    if not path.exists():
        pytest.skip("the reference traces in ../shared are not here")
    return next(each for each in json.loads(path.read_text())["traces"] if each["id"] == name)


def fired(model, **limits):
    return [(row.time, row.event, *row.args) for row in vd.trace(model, **limits).rows][1:]


def means(model, **options):
    return {
        name: each.mean for name, each in vd.run(model, engine="native", **options).measures.items()
    }


@pytest.mark.slow
def test_a_tandem_line_by_parameters_is_proved_and_agrees_with_theory():
    result = validate(SPECS / "tandem_event_graph.toml", budget=600)
    assert result.verdict == "pass", str(result)


def test_check_finds_the_server_that_starts_twice():
    result = vd.check(vd.load(SPECS / "event_graph.py", servers=1, start_priority=0), budget=120)
    verdicts = {each["name"]: each["verdict"] for each in result.to_json()["properties"]}
    assert verdicts["no server starts twice"] == "violated"


def test_failures_by_a_cancelling_edge():
    """A job of length 1 is lost if a failure comes first, so e^-0.5 of all attempts end well."""
    model = EventGraph(
        {"up": 1},
        Vertex("Run", Edge("Start")),
        Vertex(
            "Start",
            Set("up", 1),
            Edge("Finish", after=1),
            Edge("Fail", after=vd.Exponential(mean=2)),
        ),
        Vertex("Finish", Observe("good", 1), Cancel("Fail"), Edge("Start")),
        Vertex(
            "Fail", Observe("good", 0), Set("up", 0), Cancel("Finish"), Edge("Start", after=0.5)
        ),
        invariants={
            "one job at a time": lambda pending: pending("Finish") <= 1,
            "no work while down": lambda up, pending: up or not pending("Finish"),
        },
        averages={"up": "up"},
    )
    found = means(model, until=200_000)
    assert found["good"] == pytest.approx(0.606531, abs=0.005)
    assert found["up"] == pytest.approx(2 / 2.5, abs=0.005)
    assert vd.check(model, budget=120).verdict == "proved"


@pytest.mark.parametrize("name", ["three_jobs", "drill_press", "law_single_server"])
def test_a_single_server_matches_the_reference_row_by_row(name):
    trace = reference(name)
    given = trace["inputs"]
    arrivals, services = (*given["arrival_times"], float("inf")), given["service_times"]
    start = given["start_time"]
    service = vd.Sequence(values=services)
    serve = [Observe("wait", lambda now, since: now - since)]
    model = EventGraph(
        {"line": vd.Queue(), "busy": 0, "done": 0},
        Vertex("Run", Edge("arrival", 1, after=arrivals[0] - start)),
        Vertex(
            "arrival",
            Set("starts", lambda busy: not busy),
            If(
                "starts",
                [Set("busy", 1), Observe("wait", 0)],
                Push("line", lambda job, now: (job, now)),
            ),
            Edge(
                "arrival",
                lambda job: job + 1,
                when=lambda job: job + 1 < len(arrivals),
                after=lambda job, now: arrivals[job] - now,
            ),
            Edge("departure", ["job", "now"], when="starts", after=service),
            parameters="job",
        ),
        Vertex(
            "departure",
            Add("done"),
            Observe("stay", lambda now, since: now - since),
            If(
                lambda line: len(line) > 0,
                [Pop("line", into=["job", "since"]), serve],
                Set("busy", 0),
            ),
            Edge("departure", ["job", "since"], when="busy", after=service),
            parameters=["job", "since"],
            priority=-1,
        ),
        averages={"queue": "line", "busy": "busy"},
        start_time=start,
    )
    wanted = [row for row in trace["events"] if row["event"] != "end"]
    for row, expected in zip(vd.trace(model, events=len(wanted) + 1).rows[1:], wanted, strict=True):
        sums = row.accumulators()
        found = {
            "time": row.time,
            "job": row.args[0],
            "in_queue": len(row.state.line),
            "busy": row.state.busy,
            "completed": row.state.done,
            "waits_recorded": sums["n(wait)"],
            "sum_wait": sums["sum(wait)"],
            "sum_time_in_system": sums.get("sum(stay)", 0),
            "area_queue": sums["area(queue)"],
            "area_busy": sums["area(busy)"],
        }
        assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-12)
        assert row.event == expected["event"]
        calendar = [entry for entry in expected["calendar"] if not entry.startswith("end")]
        assert [f"{each.event}@{each.time:g}" for each in row.calendar] == calendar


TRUCKS = '''
[parameters]
load = "Sequence(values={loading_times})"
weigh = "Sequence(values={weighing_times})"
travel = "Sequence(values={travel_times})"
[state]
loader_queue = {{ queue = "fifo", holds = [4, 5, 6] }}
weigh_queue = {{ queue = "fifo" }}
loading = 2
weighing = 1
[vertex.Run]
edges = [
  {{ to = "end_weigh", args = 1, after = "weigh" }},
  {{ to = "end_load", args = 2, after = "load" }},
  {{ to = "end_load", args = 3, after = "load" }},
]
[vertex.end_load]
parameters = "truck"
do = """
free = weighing == 0
if free: weighing = 1
else: weigh_queue.push(truck)
next = 0
if loader_queue: next = loader_queue.pop()
else: loading -= 1
"""
edges = [
  {{ to = "end_weigh", args = "truck", when = "free", after = "weigh" }},
  {{ to = "end_load", args = "next", when = "next > 0", after = "load" }},
]
[vertex.end_weigh]
parameters = "truck"
do = """
next = 0
if weigh_queue: next = weigh_queue.pop()
else: weighing = 0
"""
edges = [
  {{ to = "{returning}", args = "truck", after = "travel" }},
  {{ to = "end_weigh", args = "next", when = "next > 0", after = "weigh" }},
]
[vertex.{returning}]
parameters = "truck"
do = """
free = loading < 2
if free: loading += 1
else: loader_queue.push(truck)
"""
edges = {{ to = "end_load", args = "truck", when = "free", after = "load" }}
[averages]
loaders = "loading"
scale = "weighing"
'''


def test_the_dump_trucks_match_the_reference_row_by_row(tmp_path):
    trace = reference("dump_trucks")
    (returning,) = {row["event"] for row in trace["events"]} - {"start", "end_load", "end_weigh"}
    (path := tmp_path / "trucks.toml").write_text(
        TRUCKS.format(**trace["inputs"], returning=returning)
    )
    for row, expected in zip(vd.trace(path, until=76).rows, trace["events"], strict=True):
        state, sums = row.state, row.accumulators()
        assert expected == {
            "time": row.time,
            "event": row.event.replace("Run", "start"),
            "truck": row.args[0] if row.args else None,
            "loader_queue": list(state.loader_queue),
            "loading": state.loading,
            "weigh_queue": list(state.weigh_queue),
            "weighing": state.weighing,
            "loader_busy_time": sums["area(loaders)"],
            "scale_busy_time": sums["area(scale)"],
            "calendar": [f"{each.event}({each.args[0]})@{each.time:g}" for each in row.calendar],
        }
    assert means(path, until=76) == pytest.approx({"loaders": 49 / 76, "scale": 1})


def test_edges_are_worked_out_once_after_the_change_and_pass_values():
    model = EventGraph(
        {"n": 0},
        Vertex(
            "Run",
            Set("n", 2),
            Edge("See", "n", when=lambda n: n == 2, after="n"),
            Edge("Spoil", after=1),
        ),
        Vertex("Spoil", Set("n", 9)),
        Vertex("See", parameters="value"),
    )
    assert fired(model) == [(1, "Spoil"), (2, "See", 2)]


def test_order_is_by_time_then_priority_then_scheduling():
    edges = [
        Edge("B", 1, after=1),
        Edge("A", 2, after=1),
        Edge("B", 3, after=1, priority=lambda n: n),
    ]
    model = EventGraph(
        {"n": -2},
        Vertex("Run", edges, Edge("C", after=1), Edge("A", 4, priority=9)),
        Vertex("A", parameters="k"),
        Vertex("B", parameters="k"),
        Vertex("C", priority=-1),
    )
    assert fired(model) == [(0, "A", 4), (1, "B", 3), (1, "C"), (1, "B", 1), (1, "A", 2)]


@pytest.mark.parametrize(("cancel_first", "due"), [(True, 2), (False, 5)])
def test_cancelling_and_rescheduling_go_in_the_order_written(cancel_first, due):
    edges = [Cancel("Ring"), Edge("Ring", after=1)]
    model = EventGraph(
        {},
        Vertex("Run", Cancel("Ring"), Edge("Ring", after=5), Edge("Reset", after=1)),
        Vertex("Reset", edges if cancel_first else edges[::-1]),
        Vertex("Ring"),
    )
    assert fired(model) == [(1, "Reset"), (due, "Ring")]


@pytest.mark.parametrize("seed", slow_except(range(12), range(4)))
def test_cancelling_agrees_with_a_plain_list_on_both_engines(seed):
    rng, width = random.Random(seed), seed % 3
    calendar = [(t + 0.5, rng.randrange(2), rng.randrange(2)) for t in range(12)]
    steps = [
        (t, tuple(rng.randrange(2) for _ in range(width)), t == 8 or rng.random() < 0.3)
        for t in (1, 3, 4, 8)
    ]
    steps = [(t, key[: rng.randint(0, width)] if every else key, every) for t, key, every in steps]
    model = EventGraph(
        {},
        Vertex(
            "Run",
            [Edge("Ring", args, after=t) for t, *args in calendar],
            [Edge(f"at {t}", after=t) for t, *_ in steps],
        ),
        [Vertex(f"at {t}", Cancel("Ring", key, all=every)) for t, key, every in steps],
        Vertex("Ring", Count("sum", "now"), parameters=["a", "b"]),
    )
    for t, key, every in steps:
        matching = [each for each in calendar if each[0] > t and each[1 : 1 + len(key)] == key]
        calendar = [each for each in calendar if each not in (matching if every else matching[:1])]
    assert [(t, *args) for t, name, *args in fired(model) if name == "Ring"] == calendar
    assert means(model, until=20)["sum"] == sum(t for t, *_ in calendar)


def test_cancelling_all_is_proved():
    model = EventGraph(
        {"is_open": True},
        Vertex("Run", Edge("Order"), Edge("Close", after=vd.Exponential(mean=9))),
        Vertex("Order", Edge("Order", after=vd.Exponential(mean=1)), Edge("Deliver", after=3)),
        Vertex("Deliver"),
        Vertex("Close", Set("is_open", False), Cancel("Order"), Cancel("Deliver", all=True)),
        invariants={"none once closed": lambda is_open, pending: is_open or not pending("Deliver")},
    )
    result = vd.check(model, budget=120)
    assert result.verdict == "proved", str(result)


def test_a_zero_delay_loop_behind_a_condition_is_found():
    model = EventGraph(
        {"n": 1}, Vertex("Run", Edge("Spin")), Vertex("Spin", Edge("Spin", when="n"))
    )
    with pytest.raises(vd.Violation, match="time advances"):
        vd.run(model, until=1)


def test_random_changes_conditions_and_arguments():
    model = EventGraph(
        {"stock": 0, "pair": [0, 0]},
        Vertex("Run", Edge("Day")),
        Vertex(
            "Day",
            Set("stock", 10),
            Subtract("stock", vd.Poisson(mean=3)),
            Set("pair", [vd.Uniform(low=0, high=2), 5]),
            Add("pair", 1, at=0),
            Observe("left", "stock"),
            Edge("Day", after=1),
            Edge("Rare", vd.DiscreteUniform(low=1, high=3), when=vd.Bernoulli(p=0.25)),
        ),
        Vertex("Rare", Count("rare", lambda size: size / 50_000), parameters="size"),
        averages={"pair": "pair"},
    )
    wanted = {"left": 7, "rare": 0.5, "pair[0]": 2, "pair[1]": 5}
    assert means(model, until=50_000) == pytest.approx(wanted, rel=0.03)


def test_queues_of_each_order_and_stop():
    fill = [Push(name, item) for name in ("fifo", "lifo") for item in (1, 2, 3)]
    model = EventGraph(
        {
            "fifo": vd.Queue(),
            "lifo": vd.Stack(),
            "ranked": vd.PriorityQueue(),
            "got": [[0, 0], [0, 0]],
        },
        Vertex(
            "Run",
            fill,
            [Push("ranked", item, priority) for item, priority in ((7, 2), (8, 1))],
            Remove("fifo", 1),
            [
                [Pop(name, "x"), Set("got", "x", at=at)]
                for name, at in (("fifo", [0, 0]), ("lifo", [0, 1]), ("ranked", [1, 0]))
            ],
            Edge("End", after=1),
        ),
        Vertex("End", Stop(), Edge("End")),
        averages={"got": "got"},
    )
    assert means(model, until=5) == {"got[0][0]": 2, "got[0][1]": 3, "got[1][0]": 8, "got[1][1]": 0}


def test_claims_apply_once_run_has_fired():
    model = EventGraph(
        {"n": 0},
        Vertex("Run", Set("n", 2)),
        invariants={"set": lambda n: n == 2},
        sometimes={"unset": lambda n: n == 0},
    )
    verdicts = {each["name"]: each["verdict"] for each in vd.check(model).to_json()["properties"]}
    assert (verdicts["set"], verdicts["unset"]) == ("proved", "violated")


def test_parameters_by_address():
    model = EventGraph(
        {"n": 1}, Vertex("Run", Edge("A", "n", after=1)), Vertex("A", parameters="k")
    )
    assert fired(model.origin.rebuilt({"n.initial": 4, "Run.A.after": 3})) == [(3, "A", 4)]


@pytest.mark.parametrize(
    ("vertices", "message"),
    [
        (lambda: [Vertex("run")], "Rename run"),
        (lambda: [Vertex("Run", Add("Q", lambda QQ: QQ))], "Did you mean `Q`"),
        (lambda: [Vertex("Run", Set("Q", "Q + 1"))], "lambda Q: Q"),
        (lambda: [Vertex("Run", Edge("A"), Add("Q")), Vertex("A")], "move `Q \\+= 1` before"),
        (lambda: [Vertex("Run", Edge("A", after=vd.Exponential))], "its parameters"),
        (lambda: [Vertex("Run"), Vertex("Run")], "two vertices"),
    ],
)
def test_a_mistake_in_python_is_refused_at_its_place(vertices, message):
    with pytest.raises(vd.ModelError, match=rf"test_graphs.py:\d+: .*{message}"):
        EventGraph({"Q": 0}, vertices())


def test_a_misspelt_vertex_in_a_claim_is_refused():
    with pytest.raises(vd.ModelError, match="Did you mean `Run`"):
        EventGraph({}, Vertex("Run"), invariants={"x": lambda pending: pending("Rum") < 2})
