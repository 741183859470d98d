"""Loops, and edges that go back, in square lanes around the rest of a diagram."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from attrs import evolve

from verides.drawing.curves import rounded, samples
from verides.drawing.diagram import Diagram, Edge, Point
from verides.drawing.lettering import extent, lettered
from verides.drawing.shapes import room_for

_LANE, _LONGEST_LEG = 18, 180


def around(diagram: Diagram, edges: Iterable[Edge]) -> Iterator[Edge]:
    """Out to the right, back beneath everything, and in from the left, as between queues."""
    centres = {node.key: node.position or 0j for node in diagram.nodes}
    halves: dict[int, float] = defaultdict(float)
    for node in diagram.nodes:
        column = round(centres[node.key].real)
        halves[column] = max(halves[column], room_for(node).real / 2)
    floor = max(centres[node.key].imag + room_for(node).imag / 2 for node in diagram.nodes)
    taken: dict[tuple[int, int], dict[Hashable, int]] = defaultdict(dict)
    levels: dict[Hashable, int] = {}

    def upright(point: Point, side: int, user: Hashable) -> float:
        column = round(point.real)
        turn = taken[column, side].setdefault(user, len(taken[column, side]))
        return column + side * (halves[column] + 20 + 9 * turn)

    for edge in sorted(edges, key=lambda edge: (centres[edge.tail] - centres[edge.head]).real):
        start, end = centres[edge.tail], centres[edge.head]
        user = edge if edge.label else edge.head  # Those with nothing to tell apart may merge.
        right, left = upright(start, 1, user), upright(end, -1, edge.head)
        if start == end:
            level = start.imag - 34
        else:
            level = floor + _LANE * levels.setdefault(user, len(levels)) + 10
        corners = [(right, start.imag), (right, level), (left, level), (left, end.imag)]
        route = rounded([start, *(complex(*corner) for corner in corners), end])
        at = complex(right - extent(lettered("", edge.label)).real / 2 - 12, level - 9)
        yield evolve(edge, route=route, label_at=at)


def merged_loops(edges: Iterable[Edge]) -> list[Edge]:
    """One loop stands in for all of a node's, since Graphviz would pile their labels up."""
    kept: dict[Hashable, Edge] = {}
    for number, edge in enumerate(edges):
        key = ("loop", edge.tail) if edge.tail == edge.head else number
        first = kept.get(key)
        kept[key] = evolve(first, label=(*first.label, "gap", *edge.label)) if first else edge
    return list(kept.values())


def nested_loops(stand_in: Edge, loops: list[Edge]) -> Iterator[Edge]:
    """The first where its stand-in is, and each further one around the labels within."""
    centre = stand_in.route[0]
    top = base = min(point.imag for point in samples(stand_in.route)) - centre.imag
    half = 30.0
    for loop in loops:
        corners = [complex(-half, base), complex(-half, top), complex(half, top), half + 1j * base]
        route = rounded([centre, *(centre + corner for corner in corners), centre], radius=14)
        room = extent(lettered("", loop.label))
        at = centre + 1j * (top - room.imag / 2 - 3)
        yield evolve(loop, route=stand_in.route if top == base else route, label_at=at)
        top, half = top - room.imag - 12, max(half, room.real / 2) + 10


def squared(diagram: Diagram) -> Diagram:
    """Each unlabelled edge that goes back as a U below or above, where no node is in the way."""
    boxes = {node.key: (node.position or 0j, room_for(node) / 2) for node in diagram.nodes}
    edges = dict(enumerate(diagram.edges))
    waiting = [n for n, e in edges.items() if e.rank == "backward" and not e.label]
    ink = [p for n, e in edges.items() if n not in waiting for p in samples(e.route)]
    ink += [edge.label_at for edge in edges.values() if edge.label and edge.label_at is not None]
    legs = Counter((node.key, -1) for node in diagram.nodes if node.shape == "counter")

    def level(edge: Edge, side: int) -> float | None:
        start, end = boxes[edge.tail][0], boxes[edge.head][0]
        reach = [side * p.imag for p in ink if end.real < p.real < start.real]
        for key, (centre, half) in boxes.items():
            if end.real - half.real < centre.real < start.real + half.real:
                reach.append(side * centre.imag + half.imag)
            for own in (edge.tail, edge.head):
                offset = centre - boxes[own][0]
                is_beyond = key != own and side * offset.imag > 0
                if legs[own, side] or (is_beyond and abs(offset.real) < half.real + 4):
                    return None
        lane = max(reach) + _LANE
        return (
            side * lane if lane - min(side * start.imag, side * end.imag) < _LONGEST_LEG else None
        )

    for n in sorted(waiting, key=lambda n: abs(edges[n].route[0] - edges[n].route[-1])):
        edge = edges[n]
        start, end = boxes[edge.tail][0], boxes[edge.head][0]
        ways = {side: y for side in (1, -1) if (y := level(edge, side)) is not None}
        if ways:
            side = min(ways, key=lambda side: round(abs(ways[side] - start.imag)))
            corners = [complex(point.real, ways[side]) for point in (start, end)]
            edges[n] = evolve(edge, route=rounded([start, *corners, end], radius=14))
            legs.update([(edge.tail, side), (edge.head, side)])
        ink += samples(edges[n].route)
    return evolve(diagram, edges=edges.values())
