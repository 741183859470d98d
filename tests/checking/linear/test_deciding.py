"""Systems too large to explore, whose answers follow from their structure."""

import csv
import math
from pathlib import Path

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.campaigns import slow
from tests.checking.proof.rig import recheck
from verides.checking import replay
from verides.nets import Activity, Net, Place, Transition

CONTEST = Path(__file__).parents[4] / "shared" / "nets" / "contest"
MANY = 10**6
CHURN = [Transition("grow", (), "heap"), Transition("shrink", "heap")]


def test_a_conservation_law_holds_through_activities_in_progress():
    model = Net(
        {"idle": MANY, "full": 0},
        [
            Activity("load", "idle", "full", duration=vd.Uniform(low=1, high=2)),
            Activity("haul", "full", "idle", duration=3),
        ],
        invariants={
            "kept": lambda m: m.idle + m.full + m.active("load") + m.active("haul") == MANY
        },
    )
    outcome = vd.check(model)
    assert outcome.verdict == "proved"
    assert outcome["kept"].invariant == (f"idle + full + active.load + active.haul == {MANY}",)
    assert set(recheck(outcome.certificate)) == {"unsat"}


def test_a_trap_proves_the_mutual_exclusion_that_the_equation_alone_does_not():
    # Each enters while it reads that the other is out.
    nodes = [
        Transition("a enters", ["a_out", "b_out"], ["a_in", "b_out"]),
        Transition("b enters", ["b_out", "a_out"], ["b_in", "a_out"]),
        Transition("a leaves", "a_in", "a_out"),
        Transition("b leaves", "b_in", "b_out"),
    ]
    places = {"a_out": 1, "b_out": 1, "a_in": 0, "b_in": 0, "heap": 0}
    model = Net(places, nodes + CHURN, always={"alone": lambda m: m.a_in + m.b_in < 2 + m.heap})
    result = vd.check(model)["alone"]
    assert result.verdict == "proved"
    assert "a_out + b_out >= 1" in result.invariant
    assert set(recheck(result.proof.certificate)) == {"unsat"}


def test_whole_numbers_capacities_and_priorities_count():
    model = Net(
        [Place("pairs"), Place("shelf", capacity=MANY), Place("heap"), Place("late")],
        [
            Transition("two", (), {"pairs": 2, "shelf": 1}, priority=1),
            Transition("last", (), "late"),
            *CHURN,
        ],
        always={
            "even": lambda m: m.pairs != 777_777,
            "bounded": lambda m: m.pairs <= 2 * MANY,
            "in turn": lambda m: m.late == 0 or m.shelf == MANY,
        },
    )
    assert vd.check(model).verdict == "proved"


@pytest.mark.parametrize("timing", [{}, slow({"rate": 2.0}), {"rate": 0.5, "servers": math.inf}])
def test_a_deep_witness_is_found_and_replays(timing):
    size = 40 if "servers" in timing else 700
    ring = [Transition(f"t{k}", f"p{k}", f"p{(k + 1) % 8}", **timing) for k in range(8)]
    places = {f"p{k}": size * (k == 0) for k in range(8)}
    model = Net(places, ring, sometimes={"split": lambda m: m.p3 == 11 and m.p7 == size - 11})
    witness = vd.check(model, budget=120)["split"].witness
    assert witness.events >= 3 * 11 + 7 * (size - 11)
    assert replay(model, witness).events == witness.events


def test_a_deadlock_hides_no_question():
    model = Net(
        {"a": 2, "b": 0},
        [Transition("t", "a", "b")],
        always={"never both": lambda m: m.b < 2, "square": lambda m: m.a * m.b < 2},
        sometimes={"emptied": lambda m: m.a == 0},
    )
    outcome = vd.check(model)
    names = ("no deadlock", "never both", "square", "emptied")
    assert [outcome[name].verdict for name in names] == ["violated"] * 2 + ["proved"] * 2


def test_what_a_hook_keeps_is_not_taken_for_constant():
    model = Net(
        {"a": 1, "b": 0},
        [
            Transition("open", "a", on_fire=lambda m, now, chance: (1, [])),
            Transition("pass", (), "b", guard=lambda m: m.extra == 1 and m.b == 0),
        ],
        always={"shut": lambda m: m.b == 0},
        extra=0,
    )
    assert vd.check(model)["shut"].verdict == "violated"


@frozen
class Yard:
    waiting: vd.Count = 1000
    left: vd.Count = 0
    right: vd.Count = 0
    gone: vd.Count = 0


def test_a_plain_model_is_walked_to_a_far_corner():
    def go_left(s, now):
        return evolve(s, waiting=s.waiting - 1, left=s.left + 1), []

    def go_right(s, now):
        return evolve(s, waiting=s.waiting - 1, right=s.right + 1), []

    def leave(s, now):
        return evolve(s, waiting=s.waiting + 1, left=s.left - 1, gone=s.gone + 1), []

    events = [vd.when(lambda s: s.waiting > 0, event) for event in (go_left, go_right)]
    model = vd.Model(
        initial=Yard(),
        events=[(*events, vd.when(lambda s: s.left > 0, leave))],
        sometimes={"corner": lambda s: (s.left, s.right, s.gone) == (800, 100, 300)},
    )
    result = vd.check(model, budget=120)["corner"]
    assert result.witness.events == 800 + 100 + 2 * 300


@pytest.mark.parametrize("net", ["CryptoMiner-PT-D03N000", "FMS-PT-00200", "Peterson-PT-2"])
def test_the_contests_formulas_get_the_published_answers(net):
    if not CONTEST.is_dir():
        pytest.skip("the contest's nets are not beside the project")
    table = (CONTEST / "expected_properties.csv").read_text(encoding="utf-8").splitlines()
    rows = [row for row in csv.DictReader(table) if row["net"] == f"{net}.pnml"]
    outcome = vd.check(CONTEST / f"{net}.pnml", properties=CONTEST / rows[0]["file"], budget=120)
    words = {"true": "proved", "false": "violated"}
    assert [outcome[row["id"]].verdict for row in rows] == [words[row["verdict"]] for row in rows]


def test_a_large_timed_net_meets_the_equation_before_any_search(monkeypatch):
    monkeypatch.setattr("verides.checking.linear.seeking.Tables", lambda *_: pytest.fail("search"))
    stages = range(40)
    places = [Place(f"{kind}{k}", int(kind == "at")) for k in stages for kind in ("at", "past")]
    serving = [Transition(f"serve{k}", f"at{k}", f"past{k}", rate=1) for k in stages]
    moving = [Transition(f"move{k}", f"past{k}", f"at{(k + 1) % 40}") for k in stages]
    result = vd.check(Net(places, [*serving, *moving]))
    assert (result.verdict, result["no deadlock"].method) == ("proved", "state equation")
