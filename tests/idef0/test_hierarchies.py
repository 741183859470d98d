"""IDEF0: syntax and balance, the firing rule, and theory."""

import re
from math import inf
from pathlib import Path

import pytest

import verides as vd
from tests.manual import Page
from verides.idef0 import Box, Idef0, Idef0Error
from verides.validation import validate

ROOT = Path(__file__).parents[2]
WORKSHOP = ROOT / "specs" / "workshop_idef0.toml"
EVERY_HOUR = vd.Constant(value=1.0)


def box(name, inputs=(), outputs=(), controls="plan", **more):
    return Box(name, inputs=inputs, outputs=outputs, controls=controls, **more)


def means(model, until):
    return {
        name: each.mean
        for name, each in vd.run(model, until=until, engine="native").measures.items()
    }


def problems(top, **more):
    with pytest.raises(Idef0Error) as caught:
        Idef0(top, **more)
    assert all("test_hierarchies.py:" in fault.place for fault in caught.value.faults)
    return [fault.problem for fault in caught.value.faults]


@pytest.mark.slow
def test_the_workshop_conserves_its_mechanisms_and_agrees_with_jackson():
    result = validate(WORKSHOP)
    assert result.verdict == "pass", str(result)
    assert "lathe is conserved" in [each.name for each in result.properties]


def test_parameters_by_address():
    spec = vd.load(WORKSHOP, **{"lathe.units": 4, "A11.time": 2})
    assert means(spec.model, 20_000)["lathe.utilization"] == pytest.approx(0.5, abs=0.02)


def test_node_numbers_and_icom_codes():
    model = vd.load(WORKSHOP).model.origin
    assert list(model.boxes) == ["A0", "A1", "A11", "A12", "A2", "A3"]
    assert list(model.diagrams) == ["A-0", "A0", "A1"]
    links = {
        (s.node or s.code, t.node or t.code, *strands)
        for s, t, strands in model.diagrams["A0"].links
    }
    assert links == {
        *[("I1", "A1", "blank"), ("A2", "A1", "reject"), ("A1", "A2", "part")],
        *[("A2", "A3", "good part"), ("A3", "O1", "shipment"), ("C1", "A1", "drawing")],
        *[("C2", "A2", "standard"), ("C2", "A3", "standard"), ("M1", "A1", "lathe", "mill")],
        *[("M2", "A2", "inspector"), ("M2", "A3", "packer")],
    }


def test_all_faults_are_listed_at_once():
    children = [
        box("Cut", "plank", "piece", controls=()),
        box("Glue", "peice", "chair"),
        box("Idle"),
    ]
    found = problems(box("Make", "plank", "chair", mechanisms="saw", children=children))
    wanted = [
        "A0 Make has the mechanism `saw` as M1, which no child uses",
        "A1 Cut has the output `piece`, which goes nowhere. Did you mean `peice`?",
        "A2 Glue has the input `peice`, which comes from nowhere. Did you mean `piece`?",
        "A1 Cut has no control",
        "A3 Idle has no output",
    ]
    assert [problem[: len(start)] for problem, start in zip(found, wanted, strict=True)] == wanted


@pytest.mark.parametrize("count", [1, 2, 3, 6, 7, 11])
def test_the_number_of_boxes_is_only_a_remark(count):
    children = [box(f"Step {k}", f"x{k}", f"x{k + 1}") for k in range(count)]
    model = Idef0(box("All", "x0", f"x{count}", children=children))
    assert any("3 to 6" in remark for remark in model.origin.remarks) == (not 3 <= count <= 6)
    assert len(model.origin.leaves) == count
    assert vd.check(model).verdict == "proved"


def test_roles_may_change_and_tunnels_excuse_an_arrow():
    child = box("Do", (), "done", controls="order", mechanisms="pen")
    assert len(problems(box("All", "order", "done", children=child))) == 2
    assert Idef0(box("All", "order", "done", children=child, tunnel_down="plan", tunnel_up="pen"))


@pytest.mark.parametrize(
    ("top", "more", "message"),
    [
        (box("A", "x", "x"), {}, "going in and coming out"),
        (box("A", "x", "y", tunnel_down="z"), {}, "no arrow `z` to tunnel"),
        (box("A", "x", "y", call="B", children=box("C", "x", "y")), {}, "also has children"),
        (box("A", "x", "y", tunnel_up="z", children=box("C", "x", "y")), {}, "no child has"),
        (box("A", "x", "y"), {"bundles": {"x": ["x"]}}, "part of itself"),
        (
            box("A", "x", "y", children=box("B", "a", "y")),
            {"bundles": {"x": ["a", "b"]}},
            "`b` (part of `x`)",
        ),
        (box("A", "x", "y", time=1), {}, "none comes"),
        (box("A", "x", "y", time=1), {"stocks": {"x": inf}}, "without end"),
        (box("A", (), "y", time=1, mechanisms="m"), {}, "has no count"),
        (box("A", (), "y", time=1, mechanisms={"m": 2}), {"units": {"m": 1}}, "never start"),
        (box("A", "x", "y", time=-1), {}, "0 or more"),
        (box("A", "x", "y", time=1, chances={"y": 0.5}), {}, "add up to 0.5"),
        (box("A", "x", "y", time=1), {"arrivals": {"xx": 1}}, "Did you mean `x`"),
        (
            box("A", "x", "z", children=[box("B", "x", "y", time=1), box("C", "y", "z")]),
            {},
            "no time",
        ),
        (
            box("A", "x", "y", children=[box("B", "x", "y", time=1), box("C", "y", "y", time=1)]),
            {"arrivals": {"x": 1}},
            "take back",
        ),
    ],
)
def test_a_fault_is_named(top, more, message):
    assert message in " ".join(problems(top, **more))


def forked(**more):
    children = [
        box("Left", "job", "l", mechanisms="a", time=1.5),
        box("Right", "job", "r", mechanisms="b", time=0.25),
    ]
    top = box("All", "job", ["l", "r"], mechanisms=["a", "b"], children=children)
    return means(Idef0(top, arrivals={"job": EVERY_HOUR}, **more), 10.9)


def test_a_fork_copies_unless_the_arrow_is_shared():
    copied, shared = forked(units={"a": 2, "b": 1}), forked(units={"a": 1, "b": 1}, shared="job")
    assert (copied["firings.Left"], copied["firings.Right"]) == (9, 10)
    assert (shared["firings.Left"], shared["firings.Right"]) == (5, 5)


def test_a_box_waits_for_every_input_and_uses_up_a_control_that_flows():
    children = [
        box("Approve", (), "permit", mechanisms="clerk", time=3),
        box("Build", {"part": 2}, "unit", controls="permit", time=0.5),
    ]
    top = box("All", "part", "unit", mechanisms="clerk", children=children)
    settings = {"units": {"clerk": 1}, "arrivals": {"part": EVERY_HOUR}}
    assert means(Idef0(top, **settings), 12.9)["firings.Build"] == 4
    assert means(Idef0(top, **settings, standing="permit"), 12.9)["firings.Build"] == 6


def test_a_feedback_control_needs_a_first_stock_and_then_limits_the_work():
    children = [
        box("Make", "x", "y", controls="card", time=1),
        box("Ship", "y", ["z", "card"], time=3),
    ]
    top = box("All", "x", "z", children=children)
    assert "list it as `standing`" in problems(top, stocks={"x": inf})[0]
    model = Idef0(top, stocks={"x": inf, "card": 2})
    assert means(model, 400)["z.throughput"] == 2 / 4
    assert vd.check(model, budget=120).verdict == "proved"


def test_one_label_in_two_diagrams_is_two_arrows():
    def half(name, given, made):
        steps = [box(f"{name} 1", given, "draft", time=1), box(f"{name} 2", "draft", made, time=1)]
        return box(name, given, made, children=steps)

    top = box("All", ["a", "b"], ["c", "d"], children=[half("P", "a", "c"), half("Q", "b", "d")])
    found = means(Idef0(top, stocks={"a": 3, "b": 5}), 10)
    assert (found["firings.c leaves"], found["firings.d leaves"]) == (3, 5)


def test_an_arrow_passes_through_a_tunnel():
    left = box("P", "a", "b", tunnel_up="note", children=box("Write", "a", ["b", "note"], time=1))
    right = box("Q", (), "c", tunnel_up="note", children=box("Read", "note", "c", time=1))
    model = Idef0(box("All", "a", ["b", "c"], children=[left, right]), stocks={"a": 3})
    assert means(model, 10)["firings.Read"] == 3


@pytest.mark.parametrize(("priority", "order"), [(0, "FFSS"), (-1, "FSFS")])
def test_rivals_for_a_mechanism_go_by_priority_and_then_node_order(priority, order):
    children = [
        box("F", "a", "b", mechanisms="m", time=1),
        box("S", "b", "c", mechanisms="m", time=1, priority=priority),
    ]
    model = Idef0(
        box("All", "a", "c", mechanisms="m", children=children), stocks={"a": 2}, units={"m": 1}
    )
    assert (
        "".join(re.findall(r"start (\w)", str(vd.trace(model, until=9)).replace("; ", ""))) == order
    )


def test_the_page_gives_one_model_in_both_forms(tmp_path):
    page, results = Page("idef0.md"), []
    for language, ending in (("python", "py"), ("toml", "toml")):
        (path := tmp_path / f"shop.{ending}").write_text(page.blocks(language)[0])
        results.append(means(path, 100_000))
    assert results[0] == results[1]
    assert results[0]["order.wait"] == pytest.approx(1 / 3, rel=0.08)  # M/M/2 at half load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[box.A3]", "[box.A4]", "A4 lacks its parent or a sibling"),
        ("[box.A3]", "[box.Pack]", "not a node number"),
        ("mill = 1", "mill = 1.5", "whole number"),
        ('tunnel_down = "power"', 'tunel_down = "power"', "Did you mean `tunnel_down`"),
        ("[parameters]", 'invariants.x = "free(lath) < 3"\n[parameters]', "Did you mean `lathe`"),
    ],
)
def test_a_mistake_in_a_file_is_refused_at_its_line(tmp_path, old, new, message):
    text = WORKSHOP.read_text()
    (path := tmp_path / "shop.toml").write_text(text.replace(old, new))
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(vd.SpecError, match=f"shop.toml:{line}: .*{message}"):
        vd.load(path)


def test_claims_in_a_file(tmp_path):
    claims = "[invariants]\nx = \"active(A11) + free(lathe) == 2 and waiting('good part') < 3\"\n"
    (path := tmp_path / "shop.toml").write_text(WORKSHOP.read_text() + claims)
    with pytest.raises(vd.Violation, match='"x" is violated'):
        vd.run(path, until=100, warmup=0, engine="reference")


def test_check_finds_the_deadlock_of_a_cycle_that_leaks():
    odds = {"back": 0.999, "lost": 0.001}
    children = [
        box("Out", "back", "away", time=1),
        box("Home", "away", list(odds), time=1, chances=odds),
    ]
    result = vd.check(
        Idef0(box("All", (), "lost", children=children), stocks={"back": 2}), budget=120
    )
    verdicts = {each["name"]: each["verdict"] for each in result.to_json()["properties"]}
    assert verdicts["no deadlock"] == "violated"
