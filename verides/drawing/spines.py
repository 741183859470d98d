"""Hints that straighten a ranked layout: which edges go back, and which nodes line up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from attrs import evolve

from verides.drawing.diagram import Diagram, Edge
from verides.drawing.shapes import beside


def straightened(diagram: Diagram) -> Diagram:
    """Cycles are cut in the order of the nodes, and then the longest paths become spines."""
    if any(node.spine is not None for node in diagram.nodes):
        return diagram
    edges = _with_satellites_level(diagram)
    onward: dict[Hashable, list[Hashable]] = {node.key: [] for node in diagram.nodes}
    for edge in edges:
        if edge.rank == "forward":
            onward[edge.tail].append(edge.head)
    finished = _finishing_order(onward)
    spines: dict[Hashable, Hashable] = {}
    while len(spines) < len(finished):
        longest: dict[Hashable, list[Hashable]] = {}
        for key in finished:
            if key not in spines:
                rests = (longest[head] for head in onward[key] if head in longest)
                longest[key] = [key, *max(rests, key=len, default=[])]
        spine = max(longest.values(), key=len)
        spines |= dict.fromkeys(spine, len(spines))

    def ranked(edge: Edge) -> Edge:
        goes_back = edge.rank == "forward" and finished[edge.head] > finished[edge.tail]
        return evolve(edge, rank="backward") if goes_back else edge

    nodes = [evolve(node, spine=spines[node.key]) for node in diagram.nodes]
    return evolve(diagram, nodes=nodes, edges=map(ranked, edges))


def _with_satellites_level(diagram: Diagram) -> list[Edge]:
    """An idle resource, which only goes to one box and back, stands beside that box."""
    degrees = Counter(end for edge in diagram.edges for end in (edge.tail, edge.head))
    plain = [(edge.tail, edge.head) for edge in diagram.edges if not edge.label]
    room = {node.key: 2 for node in diagram.nodes if not beside(node)}
    level = set()
    for host, key in plain:
        if degrees[key] == 2 < degrees[host] and room.get(host) and (key, host) in plain:
            room[host] -= 1
            level |= {(host, key), (key, host)}
    return [evolve(e, rank="level") if (e.tail, e.head) in level else e for e in diagram.edges]


def _finishing_order(onward: dict[Hashable, list[Hashable]]) -> dict[Hashable, int]:
    """Of a depth-first walk, in which only an edge that closes a cycle leads to a later node."""
    entered = {head for heads in onward.values() for head in heads}
    finished: dict[Hashable, int] = {}
    seen = set()

    def visit(key: Hashable) -> None:
        if key not in seen:
            seen.add(key)
            for head in onward[key]:
                visit(head)
            finished[key] = len(finished)

    for key in sorted(onward, key=lambda key: key in entered or not onward[key]):
        visit(key)
    return finished
