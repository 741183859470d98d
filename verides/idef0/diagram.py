"""IDEF0 pages: boxes on the diagonal, and arrows in lanes between them.

Right of and above each box its row and column are empty, and so they are left of and below it.
So an arrow needs no search: it takes lanes of its own in the gutters beside the boxes at its ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import accumulate
from typing import NamedTuple

from verides.drawing import Diagram, Edge, Node, Overview, Point, worded
from verides.drawing.curves import rounded
from verides.drawing.lettering import DETAIL, extent, lettered, wrapped
from verides.idef0 import diagrams
from verides.idef0.diagrams import End, Link
from verides.idef0.hierarchy import Hierarchy

_TONES = {"C": 1, "M": 2}
_DETAILED = 0
_LANE, _CLEAR, _BOX, _LABEL = 12, 20, 150 + 66j, 96
_LEFT, _RIGHT, _TOP, _BOTTOM = ("left", 0), ("right", 0), ("top", 0), ("bottom", 0)


class Lane(NamedTuple):
    """One coordinate: a track in a gutter, or that of an arrow's end."""

    gutter: tuple[str, int]
    user: Hashable


def overview(model: Hierarchy) -> Overview:
    counts = {
        "diagrams": len(model.diagrams),
        "boxes": len(model.boxes),
        "leaves": len(model.leaves),
    }
    return Overview("IDEF0", counts, lambda: [_Page(d).drawn() for d in model.diagrams.values()])


def _lines(label: str) -> list[str]:
    return list(wrapped(label, DETAIL, _LABEL))


def _room(label: str) -> Point:
    return extent(lettered("", _lines(label)))


def _port(end: End) -> Lane:
    return Lane(("port", 0), end[:3])


class _Page:
    def __init__(self, page: diagrams.Diagram) -> None:
        self.page = page
        self.order = {node: number for number, node in enumerate(page.boxes)}
        self.gutters: dict[tuple[str, int], dict[Lane, float]] = defaultdict(dict)
        """The lanes of each, with their widths."""
        self.at: dict[Lane, float] = {}
        self.rims: dict[End, Lane] = {}
        """Where each boundary arrow crosses the edge of the page."""
        self.frames: dict[str, tuple[Point, Point]] = {}
        self.renamed = {
            link.target for link in page.links if link.target.label != link.source.label
        }

    def drawn(self) -> Diagram:
        turns = [self._turns(link) for link in self.page.links]
        self._measure()
        edges = [self._arrow(*each) for each in zip(self.page.links, turns, strict=True)]
        nodes = [*self._boxes(), *self._boundary(), *self._labels()]
        for node, box in self.page.boxes.items():
            if box.call:
                start = complex(
                    self.at[_port(End(node, "call", box.call))], self.frames[node][1].imag
                )
                nodes.append(self._label(("call", node), box.call, start + 22j, 1 + 1j))
                edges.append(Edge(node, ("call", node), route=rounded([start, start + 34j])))
        return Diagram(f"{self.page.node}: {self.page.title}", nodes, edges, is_laid_out=True)

    # Which lanes each arrow takes.

    def _lane(self, gutter: tuple[str, int], user: Hashable, width: float = _LANE) -> Lane:
        lane = Lane(gutter, user)
        self.gutters[gutter].setdefault(lane, width)
        return lane

    def _rim(self, end: End, inner: End) -> Lane:
        """In line with the first port that it meets, if no other boundary arrow is."""
        if end not in self.rims:
            ends = [e for link in self.page.links if inner in link[:2] for e in link[:2]]
            rivals = {e for e in ends if isinstance(e, End) and e.node is None}
            if end.side == inner.side and rivals == {end}:
                self.rims[end] = _port(inner)
            else:
                room, is_level = _room(end.label) + 14 + 8j, end.side in "IO"
                gutter = "above" if is_level else "before", self.order[str(inner.node)]
                self.rims[end] = self._lane(
                    gutter, ("rim", end), room.imag if is_level else room.real
                )
        return self.rims[end]

    def _turns(self, link: Link) -> list[Lane]:
        """The coordinate of each straight piece, from the source to the target."""
        source, target = link.source, link.target
        if target.node is None:
            return [_port(source), self._lane(_RIGHT, target), self._rim(target, source)]
        to, last = self.order[target.node], _port(target)

        def beside(is_level: bool) -> list[Lane]:
            """From a piece that passes the target's row or column, or its gutters, to its port."""
            if target.side == "I":
                return [self._lane(("before", to), source), last] if is_level else [last]
            if is_level and (target.side == "C") == (source.side != "M"):
                return [last]
            across = self._lane(("above" if target.side == "C" else "below", to), source)
            return [*[self._lane(("before", to), source) for _ in range(is_level)], across, last]

        if source.node is None:
            margin = {"I": _LEFT, "C": _TOP, "M": _BOTTOM}[source.side]
            return [self._rim(source, target), self._lane(margin, source), *beside(margin != _LEFT)]
        start = self.order[source.node]
        if start < to:
            return [_port(source), *beside(True)]
        back = [_port(source), self._lane(("after", start), source)]
        if target.side == "C":  # Feedback to a control goes up and over, and any other goes under.
            return [*back, self._lane(("above", to), source), last]
        back.append(self._lane(("below", start), source))
        return [*back, *beside(True)] if target.side == "I" else [*back, last]

    # Where the lanes and boxes are.

    def _spread(self, gutter: tuple[str, int], start: float) -> float:
        for lane, width in self.gutters[gutter].items():
            is_rim_above = gutter[0] == "above" and width > _LANE
            self.at[lane] = start + (width - 4 if is_rim_above else _LANE / 2)
            start += width
        return start

    def _ports(self, node: str, side: str) -> list[tuple[End, Point]]:
        """Each with the room that the labels along its arrow need."""
        box = self.page.boxes[node]
        ends = [End(node, side, label) for _, label in box.arrows(side)]
        ends += [End(node, "call", box.call)] if box.call and side == "M" else []
        outer = {lane: _room(end.label) for end, lane in self.rims.items()}
        rooms = [(_room(end.label), outer.get(_port(end), 0j)) for end in ends]
        return [
            (end, complex(max(a.real, b.real) + 16, max(a.imag, b.imag) + 10))
            for end, (a, b) in zip(ends, rooms, strict=True)
        ]

    def _widest(self, ends: list[End]) -> Point:
        rooms = [_room(end.label) for end in ends] or [0j]
        return complex(max(room.real for room in rooms), max(room.imag for room in rooms))

    def _measure(self) -> None:
        def outer(side: str) -> Point:
            return self._widest([end for end in self.rims if end.side == side])

        x = self._spread(_LEFT, outer("I").real + 12)
        y = self._spread(_TOP, outer("C").imag + 10)
        for node, number in self.order.items():
            ports = {side: self._ports(node, side) for side in "ICOM"}
            named = {
                side: self._widest([e for e in self.renamed if e[:2] == (node, side)])
                for side in "ICM"
            }
            spans = {
                side: [room.imag if side in "IO" else room.real for _, room in ports[side]]
                for side in ports
            }
            wide = max(_BOX.real, *(sum(spans[side]) for side in "CM"))
            text = extent(lettered(self.page.boxes[node].name, self._details(node), wide - 12))
            high = max(_BOX.imag, text.imag + 34, *(sum(spans[side]) + 8 for side in "IO"))
            x = self._spread(("before", number), x) + named["I"].real + _CLEAR
            y = self._spread(("above", number), y) + named["C"].imag + _CLEAR
            self.frames[node] = complex(x, y), complex(x + wide, y + high)
            for side, own in spans.items():
                start, length = (y, high) if side in "IO" else (x, wide)
                inset = (length - sum(own[1:] if side in "IO" else own[:-1])) / 2
                if side in "IO":
                    offsets = accumulate(own[1:], initial=inset)
                else:
                    offsets = accumulate(own, initial=min(inset, length - sum(own) + 14))
                for (end, _), offset in zip(ports[side], offsets, strict=False):
                    self.at[_port(end)] = start + offset
            made = self._widest([end for end, _ in ports["O"]]).real
            call = self.page.boxes[node].call
            under = max(named["M"].imag, _room(call).imag + 14 if call else 0)
            x = self._spread(("after", number), x + wide + made + _CLEAR)
            y = self._spread(("below", number), y + high + under + _CLEAR * 0.6)
        renamed = self._widest([end for end in self.renamed if end.node is None])
        self.corner = complex(
            self._spread(_RIGHT, x) + renamed.real + _CLEAR,
            self._spread(_BOTTOM, y + 6) + outer("M").imag + 14,
        )

    def _point(self, end: End) -> Point:
        if end.node is None:
            along, (near, far) = self.at[self.rims[end]], (0j, self.corner)
        else:
            along, (near, far) = self.at[_port(end)], self.frames[end.node]
        edge = near if end.side in "IC" else far
        return complex(edge.real, along) if end.side in "IO" else complex(along, edge.imag)

    # What is drawn.

    def _arrow(self, link: Link, turns: list[Lane]) -> Edge:
        corners, is_level = [self._point(link.source)], link.source.side in "IO"
        for lane in turns[1:]:
            last, at = corners[-1], self.at[lane]
            corners.append(complex(at, last.imag) if is_level else complex(last.real, at))
            is_level = not is_level
        route = rounded([*corners, self._point(link.target)])
        tail, head = (end.node or end for end in (link.source, link.target))
        tone = _TONES.get(link.source.side)
        return Edge(tail, head, route=route, tone=tone)

    def _details(self, node: str) -> list[str]:
        time = self.page.boxes[node].time
        return [] if time is None else [worded(time)]

    def _boxes(self) -> Iterator[Node]:
        for node, box in self.page.boxes.items():
            near, far = self.frames[node]
            yield Node(
                node,
                "box",
                box.name,
                self._details(node),
                mark=node,
                tone=_DETAILED if box.children else None,
                position=(near + far) / 2,
                size=far - near,
            )

    def _label(self, key: Hashable, text: str, at: Point, quarter: Point) -> Node:
        """In one of the four quarters about a point."""
        reach = _room(text) / 2 + 6 + 2j
        centre = at + complex(quarter.real * reach.real, quarter.imag * reach.imag)
        return Node(key, "text", "", _lines(text), position=centre)

    def _boundary(self) -> Iterator[Node]:
        for end in self.rims:
            outward = {"I": -16, "C": -11j, "O": 16, "M": 11j}[end.side]
            code = "( )" if end.is_tunnelled else end.code
            yield Node(end, "text", code, position=self._point(end) + outward)

    def _labels(self) -> Iterator[Node]:
        ends = dict.fromkeys(end for link in self.page.links for end in (link.source, link.target))
        sources = {link.source for link in self.page.links}
        for end in ends:
            at = self._point(end)
            inward = {"I": 1, "C": 1j, "O": -1, "M": -1j}[end.side]
            away = inward if end.node is None else -inward
            if end.node and end.is_tunnelled:
                yield Node(
                    ("tunnel", end), "text", "(\N{EN SPACE}\N{EN SPACE})", position=at + 9 * away
                )
            if end in sources or end in self.renamed:
                quarter = away - 1j if end.side in "IO" else away + 1
                at += 0 if end in sources else 6 * away
                yield self._label(("label", end), end.label, at, quarter)
