"""The hierarchy laid flat: where what reaches each leaf comes from."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from verides.idef0.diagrams import Diagram, End

if TYPE_CHECKING:
    from verides.idef0.hierarchy import Hierarchy

Point: TypeAlias = tuple[str, str, str, str]
"""A box, a side, a label and one strand of it. The boundary of a diagram is its parent box."""
_OUTSIDE = "outside"


class Source(NamedTuple):
    node: str | None
    """A leaf, or None for the world outside."""
    label: str
    strand: str


class Wiring:
    """An arrow that goes into a tunnel comes out of every tunnel of the same label.

    Where none goes in it comes from outside, and where none comes out an output goes outside.
    """

    def __init__(self, model: Hierarchy) -> None:
        self.model = model
        self._before: dict[Point, list[Point]] = defaultdict(list)
        self.leaving: dict[str, list[Point]] = defaultdict(list)
        sunk: dict[str, list[Point]] = defaultdict(list)
        risen: dict[str, list[Point]] = defaultdict(list)
        for diagram in model.diagrams.values():
            for link in diagram.links:
                for strand in link.strands:
                    source, target = (
                        _point(diagram, e, strand) for e in (link.source, link.target)
                    )
                    if target[0] == _OUTSIDE:
                        self.leaving[strand].append(source)
                    else:
                        self._before[target].append(source)
                    for end, point, is_source in (
                        (link.source, source, True),
                        (link.target, target, False),
                    ):
                        if end.is_tunnelled and (
                            end.node is None or model.boxes[end.node].children
                        ):
                            (risen if is_source else sunk)[strand].append(point)
        for strand, points in risen.items():
            for point in points:
                self._before[point] += sunk.get(strand) or [(_OUTSIDE, "", strand, strand)]
        for strand, points in sunk.items():
            if strand not in risen:
                self.leaving[strand] += [point for point in points if point[1] == "O"]

    def sources(self, node: str, side: str, label: str) -> list[Source]:
        return self.sources_of([(node, side, label, s) for s in self.model.strands(label)])

    def sources_of(self, points: list[Point]) -> list[Source]:
        found: dict[Source, None] = {}
        seen, left = set(points), list(points)
        for point in left:
            node, side, label, strand = point
            if node == _OUTSIDE:
                found[Source(None, strand, strand)] = None
            elif side == "O" and node in self.model.leaves:
                found[Source(node, label, strand)] = None
            fresh = [each for each in self._before.get(point, ()) if each not in seen]
            seen.update(fresh)
            left += fresh
        return list(found)


def _point(diagram: Diagram, end: End, strand: str) -> Point:
    if end.node:
        return end.node, end.side, end.label, strand
    if end.is_tunnelled:
        return f"tunnel of {diagram.node}", end.side, end.label, strand
    return (diagram.node if diagram.parent else _OUTSIDE), end.side, end.label, strand
