"""The three-phase rule, against the reference trace, results by hand, theory and flows."""

import math
from pathlib import Path

import pytest

import verides as vd
from tests.native.twins import agree
from tests.references import reference_trace
from verides.acd import ACD, Activity, Entity, Queue
from verides.flow import Flow, Pool, Source

TRUCKS = Path(__file__).parents[2] / "specs" / "dump_trucks.toml"
GATE = Entity("gate", 1, "open -> arrive -> open")


def starts(model, until=20):
    rows = vd.trace(model, until=until).tables["phases"]
    return [(row["time"], row["event"][6:]) for row in rows if row["phase"] == "C"]


def means(model, engine="reference", **length):
    found = vd.run(model, engine=engine, **length).measures
    return {name: each.mean for name, each in found.items()}


def test_the_dump_trucks_match_the_reference_row_by_row():
    wanted = reference_trace("dump_trucks")

    def spelt(event):
        for ours, theirs in {
            "load(": "end_load(",
            "weigh(": "end_weigh(",
            "travel(": "return(",
        }.items():
            event = event.replace(ours, theirs)
        return event.replace("truck ", "").replace(" at ", "@")

    rows = vd.trace(TRUCKS, until=76).tables["states"]
    for row, expected in zip(rows, wanted["events"], strict=True):
        event, truck = expected.pop("event"), expected.pop("truck")
        assert spelt(row["ends"]) == (f"{event}({truck})" if truck else "(start)")
        assert expected == {
            **{key: row[key] for key in ("time", "loader_queue", "weigh_queue")},
            "loading": row["load"],
            "weighing": row["weigh"],
            "loader_busy_time": row["loader busy time"],
            "scale_busy_time": row["scale busy time"],
            "calendar": list(map(spelt, row["calendar"])),
        }
    found = means(TRUCKS)
    for name in ("loader", "scale"):
        expected = wanted["statistics"][f"{name}_utilization"]
        assert found[f"{name}.utilization"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("discipline", "order"),
    [
        ({}, [1, 2, 3, 4]),
        ({"order": "lifo"}, [4, 3, 2, 1]),
        ({"priority": "due"}, [2, 4, 3, 1]),
        ({"priority": lambda job: -job.due}, [1, 3, 2, 4]),
    ],
)
def test_a_queue_keeps_its_discipline(discipline, order):
    model = ACD(
        Entity("job", 4, "line -> work -> done -> rest -> line", attributes={"due": [9, 2, 5, 2]}),
        Entity("clerk", 1, "idle -> work -> idle"),
        Queue("line", **discipline),
        Activity("work", 1),
        Activity("rest", 100),
    )
    assert [e for _, e in starts(model) if "work" in e] == [
        f"work(job {n}, clerk 1)" for n in order
    ]
    assert next(iter(vd.trace(model).tables["states"]))["line"] == order[1:]
    assert means(model, until=10)["line.wait"] == 1.5


def rivals(delivery, cranes):
    return ACD(
        Entity("urgent", 1, "depot -> deliver -> yard -> rush -> depot"),
        Entity("routine", 1, "shed -> lift -> shed"),
        Entity(
            "crane",
            cranes,
            [
                "free -> rush -> free",
                "free -> lift -> free",
                "free -> mend -> broken -> fit -> free",
            ],
        ),
        *(Activity("fit", 2), Activity("deliver", delivery)),
        *(Activity("rush", 5), Activity("lift", 5), Activity("mend", 1)),
    )


def test_there_is_no_c_phase_between_simultaneous_endings():
    assert starts(rivals(2, {"broken": 1}), 2)[2:] == [(2, "rush(urgent 1, crane 1)")]


def test_an_activity_of_no_duration_ends_in_another_b_phase():
    assert starts(rivals(0, 1), 4) == [(0, "deliver(urgent 1)"), (0, "lift(routine 1, crane 1)")]


def test_an_activity_takes_all_its_entities_or_none():
    model = ACD(
        Entity("porter", 3, ["idle -> carry -> idle", "idle -> sweep -> idle"]),
        Entity("piano", 2, "hall -> carry -> hall"),
        Activity("carry", 4, needs={"porter": 2}),
        Activity("sweep", 4),
    )
    assert starts(model, 0) == [(0, "carry(porter 1, porter 2, piano 1)"), (0, "sweep(porter 3)")]


def test_one_type_from_two_queues_keeps_each_to_its_own_path():
    model = ACD(
        Entity("pilot", {"left": 1, "right": 1}, "left -> run_pilot -> right -> run_pilot -> left"),
        Activity("run_pilot", lambda e, m: e.pilot[0].number),
    )
    assert [time for time, _ in starts(model, 6)] == [0, 1, 3, 4, 6]


def test_attributes_steer_durations_and_branches():
    model = ACD(
        Entity(
            "tool",
            1,
            ["sharp -> cut -> sharp", "sharp -> cut -> blunt -> grind -> sharp"],
            attributes={"wear": 0},
        ),
        Activity(
            "cut",
            lambda e, m: e.tool.wear,
            assign={"tool.wear": lambda e, m: e.tool.wear + 1},
            branch={"tool": lambda e, m: "blunt" if e.tool.wear == 3 else "sharp"},
        ),
        Activity("grind", 10, assign={"tool.wear": 0}),
    )
    assert [time for time, _ in starts(model)] == [0, 1, 3, 6, 16, 17, 19]
    assert agree(model, until=100)["stop"] is vd.Stop.TIME


def test_a_branch_to_another_queue_is_a_violation():
    model = ACD(
        Entity("x", 1, ["a -> go -> a", "a -> go -> b -> go2 -> a"]),
        Activity("go", 1, branch={"x": lambda e, m: "c"}),
        Activity("go2", 1),
    )
    assert "goes to a or b" in str(vd.trace(model).violation)


def test_drawn_attributes_and_a_condition_run_alike_on_both_engines():
    model = ACD(
        Entity("ship", 5, "sea -> berth -> sea", attributes={"size": vd.Uniform(low=1, high=2)}),
        Queue("sea", priority="size"),
        Activity("berth", lambda e, m: e.ship.size, when=lambda m: m.active("berth") < 2),
    )
    assert agree(model, until=50)["stop"] is vd.Stop.TIME
    assert means(model, until=50)["ship.utilization"] == pytest.approx(2 / 5)
    assert len(next(iter(vd.trace(model).tables["states"]))["sea"]) == 3


def bank(gap, service, room=math.inf):
    return ACD(
        Entity(
            "customer",
            math.inf,
            ["street -> arrive -> line -> serve -> street", "street -> arrive -> street"],
        ),
        GATE,
        Entity("teller", 1, "idle -> serve -> idle"),
        Activity(
            "arrive",
            gap,
            branch={"customer": lambda e, m: "line" if m["line"] < room else "street"},
        ),
        Activity("serve", service),
    )


def test_arrivals_that_balk_give_m_m_1_k():
    weights = [0.8**n for n in range(4)]
    inside = sum(n * w for n, w in enumerate(weights)) / sum(weights)
    served = 0.8 * (1 - weights[-1] / sum(weights))
    model = bank(vd.Exponential(rate=0.8), vd.Exponential(mean=1), room=2)
    found = means(model, "native", until=500_000)
    assert found["customer.inside"] == pytest.approx(inside, rel=0.01)
    assert found["serve.throughput"] == pytest.approx(served, rel=0.01)
    assert found["customer.time"] == pytest.approx(inside / served, rel=0.01)


def test_a_finite_source_queue_agrees_with_theory():
    model = ACD(
        Entity("machine", 5, "up -> run -> down -> mend -> up"),
        Entity("fitter", 2, "idle -> mend -> idle"),
        Activity("run", vd.Exponential(mean=4)),
        Activity("mend", vd.Exponential(mean=2)),
    )
    weights = [math.perm(5, n) * 0.5**n / 2 ** max(n - 1, 0) for n in range(6)]
    busy, queue = (
        sum(level(n) * w for n, w in enumerate(weights)) / sum(weights)
        for level in (lambda n: min(n, 2), lambda n: max(n - 2, 0))
    )
    found = means(model, "native", until=1e6)
    assert found["fitter.utilization"] == pytest.approx(busy / 2, rel=0.01)
    assert found["down.length"] == pytest.approx(queue, rel=0.02)
    assert found["down.wait"] == pytest.approx(queue / (busy / 2), rel=0.02)


def test_given_times_give_the_waits_of_the_same_flow():
    gap = vd.Sequence(values=[1, 3, 1, 2, 5], repeat=True)
    service = vd.Sequence(values=[4, 1, 2], repeat=True)
    flow = means(Flow(Source("customer", gap=gap).then(Pool("teller").use(service))), until=300)
    found = means(bank(gap, service), until=300)
    pairs = {
        "line.wait": "teller.wait",
        "line.length": "teller.queue",
        "customer.time": "customer.time",
    }
    assert found["line.wait"] > 0
    for ours, theirs in pairs.items():
        assert found[ours] == pytest.approx(flow[theirs], abs=1e-12)


@pytest.mark.parametrize("model", [TRUCKS, bank(vd.Exponential(mean=2), 1)], ids=["closed", "open"])
def test_check_proves_each_type_conserved(model):
    found = [each for each in vd.check(model, budget=60).properties if "conserved" in each.name]
    assert [each.verdict for each in found] == ["proved"] * 3


def test_check_finds_a_deadlock():
    model = ACD(
        Entity("job", 2, "new -> first -> held -> second -> new"),
        Entity("tool", 2, ["free -> first -> kept -> second -> free", "free -> second -> free"]),
        Activity("second", 1),
        Activity("first", 1),
    )
    assert vd.check(model, budget=120)["no deadlock"].verdict == "violated"
