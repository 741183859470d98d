"""A Petri net in circles, bars and boxes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from verides.drawing import Diagram, Edge, Node, Overview, Shape, worded
from verides.nets import nodes
from verides.nets.net import PetriNet
from verides.nets.nodes import Activity, Place, Transition
from verides.nets.structure import Structure, structure

_MARKED, _TIMED = 0, 1
_MOST_ANALYSED, _MOST_INVARIANTS = 1000, 100


def overview(net: PetriNet) -> Overview:
    counts = {
        "places": len(net.places),
        "transitions": len(net.transitions),
        "arcs": sum(1 for node in net.transitions for _ in node.arcs()),
        "inhibitor_arcs": sum(len(node.inhibitors) for node in net.transitions),
        "initial_tokens": sum(place.tokens for place in net.places),
    }
    return Overview("Petri net", counts, lambda: [_diagram(net)], lambda: _invariants(net))


def _invariants(net: PetriNet) -> Structure | None:
    if len(net.places) + len(net.transitions) > _MOST_ANALYSED:
        return None
    return structure(net, _MOST_INVARIANTS)


def _diagram(net: PetriNet) -> Diagram:
    drawn = [*map(_place, net.places), *map(_transition, net.transitions)]
    drawn.sort(key=lambda node: not node.tokens)  # Cycles are cut where the tokens start.
    return Diagram(net.name, drawn, [edge for t in net.transitions for edge in _arcs(t)])


def _at(node: nodes.Node) -> complex | None:
    return None if node.position is None else complex(*node.position)


def _place(place: Place) -> Node:
    limit = "" if place.capacity is None else f"capacity {place.capacity}"
    tone = _MARKED if place.tokens else None
    key = "place", place.name
    return Node(
        key, "circle", place.title, limit, tokens=place.tokens, tone=tone, position=_at(place)
    )


def _transition(node: Transition | Activity) -> Node:
    shape: Shape
    if isinstance(node, Activity):
        shape, details = "block", [worded(node.duration)]
    elif node.is_timed:
        time = worded(node.delay) if node.rate is None else f"rate {worded(node.rate)}"
        shape, details = "slab", [time, f"{node.memory} memory" * (node.memory != "enabling")]
    else:
        shape, details = "bar", []
    usual = {"servers": float("inf") if shape == "block" else 1, "weight": 1, "priority": 0}
    settings = {setting: getattr(node, setting) for setting in usual}
    details += [", ".join(f"{s} {worded(v)}" for s, v in settings.items() if v != usual[s])]
    details += [f"[{worded(node.guard)}]"] if node.guard else []
    tone = None if shape == "bar" else _TIMED
    return Node(node, shape, node.title, details, tone=tone, position=_at(node))


def _weight(weight: Any) -> str:
    return "" if weight == 1 else worded(weight)


def _arcs(node: Transition | Activity) -> Iterator[Edge]:
    for place, weight in node.inputs.items():
        yield Edge(("place", place), node, _weight(weight))
    for place, weight in node.inhibitors.items():
        yield Edge(("place", place), node, _weight(weight), tip="circle")
    for place in node.resets:
        yield Edge(("place", place), node, "reset", line="dotted")
    for place, weight in node.outputs.items():
        yield Edge(node, ("place", place), _weight(weight))
    if isinstance(node, Activity):
        for number, branch in enumerate(node.branches):
            odds = f"branch {number}" if node.choose else f"p = {worded(branch.chance)}"
            for place, weight in branch.outputs.items():
                yield Edge(node, ("place", place), [_weight(weight), odds], line="dashed")
