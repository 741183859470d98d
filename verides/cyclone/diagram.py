"""A CYCLONE operation in Halpin's symbols."""

from __future__ import annotations

from verides.cyclone.elements import Combi, Con, Counter, Element, Normal, Queue, Work
from verides.cyclone.operation import Operation
from verides.drawing import Diagram, Edge, Node, Overview, worded

_IDLE, _WORK, _COUNTER = 0, 1, 2
_KINDS = {"queues": Queue, "combis": Combi, "normals": Normal, "cons": Con, "counters": Counter}


def overview(operation: Operation) -> Overview:
    counts = {name: len(operation.every(kind)) for name, kind in _KINDS.items()}
    counts["arcs"] = len(operation.arcs)
    return Overview("CYCLONE", counts, lambda: [_diagram(operation)])


def _diagram(operation: Operation) -> Diagram:
    nodes = sorted(map(_element, operation.elements.values()), key=lambda node: not node.tokens)
    edges = [
        Edge(arc.source, arc.target, "" if arc.chance is None else f"p = {worded(arc.chance)}")
        for arc in operation.arcs
    ]
    return Diagram(operation.name, nodes, edges)


def _element(element: Element) -> Node:
    name = element.name
    title = f"{element.number} {name}"
    match element:
        case Queue(units=units, gen=gen):
            return Node(name, "q", title, f"GEN {gen}" * (gen > 1), tokens=units, tone=_IDLE)
        case Work(duration=duration):
            is_combi = isinstance(element, Combi)
            return Node(name, "combi" if is_combi else "box", title, worded(duration), tone=_WORK)
        case Con(n=n):
            return Node(name, "circle", title, f"CON {n}")
    assert isinstance(element, Counter)
    quantity = f"quantity {worded(element.quantity)}" * (element.quantity != 1)
    return Node(name, "counter", title, quantity, tone=_COUNTER)
