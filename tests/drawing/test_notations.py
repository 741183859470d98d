"""Each notation in its own shapes, and the command that asks for them."""

import csv
import json
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner

import verides as vd
from verides import flow
from verides.cli.app import app
from verides.drawing.curves import samples
from verides.idef0 import Box, Idef0
from verides.nets import Net, Transition

CONTEST = Path("../shared/nets/contest")
SPECS = sorted(path for path in Path("specs").iterdir() if path.suffix in (".py", ".toml"))


def page(source):
    (only,) = vd.show(source).pages
    return only


def arrows(diagram):
    titles = {node.key: node.title for node in diagram.nodes}
    return {(titles[edge.tail], titles[edge.head]): edge for edge in diagram.edges}


def shapes(diagram):
    return {node.title: node.shape for node in diagram.nodes}


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.name)
def test_every_spec_is_drawn(path):
    assert vd.show(path).to_svg().count("<text") > 2


def test_a_net():
    serve = Transition("serve", {"queue": 2}, "done", rate=3)
    model = Net(
        {"queue": 7, "done": 0}, [serve, Transition("fill", (), "queue", inhibitors="done")]
    )
    counts = {"places": 2, "transitions": 2, "arcs": 4, "inhibitor_arcs": 1, "initial_tokens": 7}
    assert vd.show(model).to_json().items() >= counts.items()
    drawn = page(model)
    assert shapes(drawn) == {"queue": "circle", "done": "circle", "serve": "slab", "fill": "bar"}
    assert arrows(drawn)["queue", "serve"].label == ("2",)
    assert arrows(drawn)["done", "fill"].tip == "circle"
    assert model._repr_mimebundle_()["image/svg+xml"].startswith("<svg")


def test_a_net_s_invariants_are_given():
    assert "running + broken + in_repair = 3" in str(vd.show("specs/repair_net.toml"))


@pytest.mark.skipif(not CONTEST.exists(), reason="the contest's nets are not beside the checkout")
@pytest.mark.slow
def test_the_contest_s_nets_have_their_published_sizes():
    for row in csv.DictReader((CONTEST / "expected.csv").read_text().splitlines()):
        counts = vd.show(CONTEST / row["file"]).overview.counts
        for key in ("places", "transitions", "arcs", "initial_tokens"):
            assert counts[key] == int(row[key]), row["file"]


def test_cyclone():
    kinds = {"1 orders": "q", "5 load": "combi", "8 haul": "box", "10 loads": "counter"}
    assert shapes(page("specs/earthmoving.toml")).items() >= kinds.items()


def test_each_cycle_has_its_colour():
    drawn = page("specs/dump_trucks.toml")
    assert arrows(drawn)["loader_idle", "load"].tone == drawn.legend["loader"]
    assert arrows(drawn)["loader_queue", "load"].tone == drawn.legend["truck"]
    assert len(set(drawn.legend.values())) == 3


def test_an_event_graph():
    edge = arrows(page("specs/tandem_event_graph.toml"))["Leave(k)", "Enter(k)"]
    assert edge.is_conditional
    assert edge.label == ("(k + 1 < n)", "[k + 1]")


def test_a_flow_with_a_loop_a_choice_and_a_way_out():
    desk = flow.Pool("desk", room=1)
    visit = flow.repeat(desk.use(1), times=2)
    maybe = flow.when(vd.Bernoulli(p=0.5), flow.leave("early"))
    drawn = page(flow.Flow(flow.Source("guest", rate=1).then(visit, maybe)))
    assert {ends: edge.label for ends, edge in arrows(drawn).items()} == {
        ("guest", "repeat"): (),
        ("repeat", "use desk"): (),
        ("use desk", "lost"): ("no room",),
        ("use desk", "desk"): (),
        ("use desk", "again?"): (),
        ("again?", "repeat"): ("yes",),
        ("again?", ""): ("no",),
        ("", "early"): ("yes",),
        ("", "leave"): ("no",),
    }


def test_a_network_and_a_queue():
    stations = [flow.Station("a", 1, arrivals=0.1), flow.Station("b", 1, None)]
    drawn = page(flow.Network(stations, [[0, 1], [0.25, 0]]))
    assert arrows(drawn)["b", "a"].label == ("0.25",)
    assert arrows(drawn)["b", "leave"].label == ("0.75",)
    queue = page(vd.load("M/M/2/5", arrival_rate=1, service_rate=1))
    assert ("service", "turned away") in arrows(queue)


def test_idef0_arrows_meet_the_right_sides_and_cross_no_box():
    parts = [
        Box("Plan", inputs=["orders", "complaints"], controls="status", outputs="plan"),
        Box("Tool", controls=["plan", "orders"], outputs="tools", mechanisms=["staff", "spares"]),
        Box(
            "Make",
            inputs="policy",
            controls="plan",
            outputs=["goods", "status", "spares"],
            mechanisms="tools",
        ),
        Box("Help", inputs=["goods", "staff"], controls="policy", outputs="complaints"),
    ]
    sides = {"inputs": "orders", "controls": "policy", "outputs": "goods", "mechanisms": "staff"}
    model = Idef0(Box("Run", **sides, children=parts))
    _, drawn = vd.show(model).pages
    boxes = {node.key: node for node in drawn.nodes if node.shape == "box"}
    for upper, lower in pairwise(boxes.values()):
        gap = (lower.position - lower.size / 2) - (upper.position + upper.size / 2)
        assert gap.real > 0 and gap.imag > 0

    def within(box, point):
        offset = 2 * (point - box.position)
        return round(offset.real / box.size.real, 6), round(offset.imag / box.size.imag, 6)

    for link, edge in zip(model.origin.diagrams["A0"].links, drawn.edges, strict=True):
        for end, point in ((link.source, edge.route[0]), (link.target, edge.route[-1])):
            if end.node:
                x, y = within(boxes[end.node], point)
                assert {"I": -x, "O": x, "C": -y, "M": y}[end.side] == 1 == max(abs(x), abs(y))
        for point in samples(edge.route):
            assert all(max(map(abs, within(box, point))) >= 1 for box in boxes.values())


def show(*words, status=0):
    outcome = CliRunner().invoke(app, ["show", *map(str, words)], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def test_the_command_writes_each_format(tmp_path):
    for name, start in {"a.svg": "<svg", "a.DOT": "digraph", "a.pnml": "<?xml"}.items():
        told = show("specs/repair_net.toml", "running.tokens=5", "-o", tmp_path / name, "--json")
        assert json.loads(told.stdout, parse_constant=pytest.fail)["initial_tokens"] == 6
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_the_command_refuses_what_it_cannot_write(tmp_path):
    net = tmp_path / "net.pnml"
    assert ".svg, .dot" in show("specs/ward.toml", "-o", tmp_path / "a.png", status=2).stderr
    assert "PNML holds Petri nets" in show("specs/ward.toml", "-o", net, status=2).stderr
    assert not list(tmp_path.iterdir())
    show("specs/repair_net.toml", "-o", net)
    assert "overwrite the input" in show(net, "-o", net, status=2).stderr
