"""An event graph as Schruben drew it."""

from __future__ import annotations

from verides.drawing import Diagram, Edge, Node, Overview, worded
from verides.eventgraph import vertices
from verides.eventgraph.formulas import Formula
from verides.eventgraph.graph import Graph
from verides.eventgraph.vertices import RUN, Cancel, Vertex

_EVENT, _CANCEL = 0, 4


def overview(graph: Graph) -> Overview:
    counts = {
        "variables": len(graph.state),
        "vertices": len(graph.vertices),
        "edges": len(graph.edges),
        "cancelling_edges": sum(isinstance(edge, Cancel) for _, edge in graph.edges),
    }
    return Overview("event graph", counts, lambda: [_diagram(graph)])


def _diagram(graph: Graph) -> Diagram:
    first = ", ".join(f"{name} = {worded(value)}" for name, value in graph.state.items())
    return Diagram(
        graph.name,
        map(_vertex, sorted(graph.vertices, key=lambda vertex: vertex.name != RUN)),
        [_edge(vertex, edge) for vertex, edge in graph.edges],
        notes=first and f"At first, {first}.",
    )


def _vertex(vertex: Vertex) -> Node:
    details = [*map(str, vertex.changes), f"priority {vertex.priority}" * bool(vertex.priority)]
    tone = None if vertex.name == RUN else _EVENT
    return Node(vertex.name, "oval", vertex.title, details, tone=tone)


def _text(formula: Formula) -> str:
    is_plain = formula.is_constant and str(formula) == repr(formula.value)
    return worded(formula.value) if is_plain else str(formula)


def _edge(vertex: Vertex, edge: vertices.Edge | Cancel) -> Edge:
    label = [f"({edge.when})" if edge.when else ""]
    label += [f"[{', '.join(map(str, edge.args))}]" * bool(edge.args)]
    asks = edge.when is not None
    if isinstance(edge, Cancel):
        label += ["all" * edge.all]
        return Edge(vertex.name, edge.to, label, line="dashed", tone=_CANCEL, is_conditional=asks)
    label.insert(1, _text(edge.after) if edge.after and not edge.is_instant else "")
    label += [f"priority {edge.priority}" if edge.priority else ""]
    return Edge(vertex.name, edge.to, label, is_conditional=asks)
