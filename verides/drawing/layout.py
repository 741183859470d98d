"""Give every node a position, every edge a route, and every caption a free side."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from itertools import pairwise, product

from attrs import evolve

from verides.drawing import graphviz
from verides.drawing.curves import after_leaving, along, samples, unit
from verides.drawing.diagram import Diagram, DrawingError, Edge, Node, Point
from verides.drawing.lettering import extent, lettered
from verides.drawing.returns import around, merged_loops, nested_loops, squared
from verides.drawing.shapes import beside, caption_offset, covers, size_of
from verides.drawing.spines import straightened

MOST_RANKED = 300
"""Nodes or edges. Beyond this, ranks can take minutes, and are no easier to read than springs."""
MOST_NODES, MOST_EDGES = 1200, 6000
_USUAL_GAP, _LEAST_GAP, _CLEARANCE, _BOW, _CELL = 84, 42, 25, 13, 8
_DETOURS = sorted(range(-200, 201, 20), key=abs)


def laid_out(diagram: Diagram) -> Diagram:
    nodes, edges = len(diagram.nodes), len(diagram.edges)
    if diagram.is_laid_out or not nodes:
        return diagram
    if nodes > MOST_NODES or edges > MOST_EDGES:
        raise DrawingError(
            f"{diagram.title} has {nodes:,} nodes and {edges:,} edges, and a picture holds at "
            f"most {MOST_NODES:,} and {MOST_EDGES:,}. {graphviz.INSTEAD}"
        )
    if (own := at_own_positions(diagram)) is not None:
        return _finished(_joined(own), (1j, -1j, 1, -1))
    if max(nodes, edges) <= MOST_RANKED:
        return _finished(_in_ranks(diagram), (1j, -1j))
    return _finished(_joined(graphviz.by_springs(diagram)), (1j, -1j))


def at_own_positions(diagram: Diagram) -> Diagram | None:
    """Scaled to suit our symbols. None if a position is missing, or nodes would overlap."""
    points = [node.position for node in diagram.nodes if node.position is not None]
    if not 1 < len(points) == len(diagram.nodes) <= MOST_NODES:
        return None
    gaps = [min(abs(p - q) for q in points[:n] + points[n + 1 :]) for n, p in enumerate(points)]
    if not min(gaps) > statistics.median(gaps) / 5:
        return None
    scale = max(_USUAL_GAP / statistics.median(gaps), _LEAST_GAP / min(gaps))
    moved = zip(diagram.nodes, points, strict=True)
    return evolve(diagram, nodes=[evolve(n, position=(p - points[0]) * scale) for n, p in moved])


def _in_ranks(diagram: Diagram) -> Diagram:
    returns = [edge for edge in diagram.edges if edge.rank == "around"]
    onward = [edge for edge in diagram.edges if edge.rank != "around"]
    hinted = straightened(evolve(diagram, edges=merged_loops(onward)))
    ranked = graphviz.in_ranks(hinted, gap=64 if returns else 28)
    edges, level = list(around(ranked, returns)), []
    for edge in ranked.edges:
        if edge.tail == edge.head:
            edges += nested_loops(edge, [e for e in onward if e.tail == e.head == edge.tail])
        elif edge.rank == "level" and edge.tip != "none":
            level.append(edge)
        else:
            edges.append(edge)
    whole = evolve(ranked, edges=[*edges, *_joined(evolve(ranked, edges=level)).edges])
    return whole if diagram.downward else squared(whole)


def _joined(diagram: Diagram) -> Diagram:
    """Straight edges, bowed where they share their ends or would run through another node."""
    centres = {node.key: node.position or 0j for node in diagram.nodes}
    numbers = {key: number for number, key in enumerate(centres)}
    sharing = Counter(frozenset((edge.tail, edge.head)) for edge in diagram.edges)
    seen: Counter[frozenset[Hashable]] = Counter()
    obstacles = list(centres.values()) if len(diagram.edges) <= MOST_RANKED else []

    def routed(edge: Edge) -> Edge:
        start, end, pair = centres[edge.tail], centres[edge.head], frozenset((edge.tail, edge.head))
        seen[pair] += 1
        if start == end:
            reach = 60 + 25 * seen[pair]
            route = (start, start - (0.6 + 1j) * reach, start + (0.6 - 1j) * reach, end)
        else:
            bow: float = _BOW * (2 * seen[pair] - sharing[pair] - 1)
            bow *= 1 if numbers[edge.tail] < numbers[edge.head] else -1
            bow += _detour(start, end, obstacles)
            aside, third = bow * 1j * unit(end - start), (end - start) / 3
            route = (start, start + third + aside, end - third + aside, end)
        middle, heading = along(route, 0.5) if edge.label else (start, 1)
        outward = unit(middle - (start + end) / 2) if abs(2 * middle - start - end) > 2 else None
        normal, room = outward or -1j * heading, extent(lettered("", edge.label)) / 2 + 4 + 2j
        clear = abs(normal.real) * room.real + abs(normal.imag) * room.imag
        return evolve(edge, route=route, label_at=middle + normal * clear)

    rise: dict[Hashable, float] = defaultdict(float)
    for edge in diagram.edges:
        heading = unit(centres[edge.head] - centres[edge.tail])
        for end in (edge.tail, edge.head):
            rise[end] += abs(heading.imag) - abs(heading.real)

    def turned(node: Node) -> Node:
        """A bar lies across its arcs."""
        is_flat = node.shape in ("bar", "slab") and rise[node.key] > 0
        return evolve(node, size=1j * size_of(node).conjugate()) if is_flat else node

    return evolve(diagram, nodes=map(turned, diagram.nodes), edges=map(routed, diagram.edges))


def _detour(start: Point, end: Point, obstacles: Iterable[Point]) -> float:
    """The least bow that passes the fewest nodes."""
    heading, length = unit(end - start), abs(end - start)
    seen_from_start = ((point - start) / heading for point in obstacles)
    beside_it = [(p.real / length, p.imag) for p in seen_from_start if 1 < p.real < length - 1]

    def struck(bow: int) -> int:
        return sum(abs(3 * t * (1 - t) * bow - aside) < _CLEARANCE for t, aside in beside_it)

    return min(_DETOURS, key=struck) if struck(0) else 0


def _finished(diagram: Diagram, sides: tuple[Point, ...]) -> Diagram:
    outlines = {n.key: (n.shape, size_of(n), n.position or 0j) for n in diagram.nodes}

    def clipped(edge: Edge) -> Edge:
        route = edge.route
        for shape, size, centre in (outlines[edge.tail], outlines[edge.head]):
            if shape in ("bar", "slab"):  # Arcs spread along a bar, and do not meet at its middle.
                axis = 1 if size.real > size.imag else 1j
                shift = 13 * axis * (unit(route[1] - centre) / axis).real
                route = (route[0] + shift, route[1] + shift / 2, *route[2:])
            route = after_leaving(route, partial(covers, shape, size, centre))[::-1]
        return evolve(edge, route=route)

    edges = list(map(clipped, diagram.edges))
    inked: Counter[tuple[int, int]] = Counter()
    for edge in edges if len(edges) <= MOST_RANKED else ():
        for a, b in pairwise(samples(edge.route)):
            steps = int(abs(b - a) / _CELL) + 1
            inked.update(_cell(a + (b - a) * step / steps) for step in range(steps))
        if edge.label and edge.label_at is not None:
            inked.update(_cells(edge.label_at, extent(lettered("", edge.label))))
    for _, size, centre in outlines.values():
        inked.update(dict.fromkeys(_cells(centre, size * 0.8), 3))

    def captioned(node: Node) -> Node:
        if not (lines := beside(node)):
            return node
        centre = node.position or 0j
        free = [side for side in sides if not (node.shape == "counter" and side == -1j)]
        areas = {s: list(_cells(centre + caption_offset(node, s), extent(lines))) for s in free}
        side = min(areas, key=lambda side: sum(inked[cell] for cell in areas[side]))
        inked.update(dict.fromkeys(areas[side], 3))
        return evolve(node, side=side)

    return evolve(diagram, nodes=map(captioned, diagram.nodes), edges=edges, is_laid_out=True)


def _cell(point: Point) -> tuple[int, int]:
    return int(point.real // _CELL), int(point.imag // _CELL)


def _cells(centre: Point, size: Point) -> Iterator[tuple[int, int]]:
    (left, top), (right, bottom) = _cell(centre - size / 2), _cell(centre + size / 2)
    return product(range(left, right + 1), range(top, bottom + 1))
