"""The diagrams of a hierarchy: within each, labels join the ends of arrows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias

from attrs import frozen

from verides.idef0.boxes import Box, child_node

CONTEXT = "A-0"
Strands: TypeAlias = Callable[[str], tuple[str, ...]]
"""What an arrow carries: the parts of a bundle, all the way down, or else its own label."""


class End(NamedTuple):
    node: str | None
    """The box, or None at the diagram's boundary."""
    side: str
    """I, C, O or M. At the boundary, the side of the parent box."""
    label: str
    code: str = ""
    """The ICOM code of a boundary arrow that the parent box shows."""
    is_tunnelled: bool = False


class Link(NamedTuple):
    """One path of an arrow. Links with one source are a fork, and with one target a join."""

    source: End
    target: End
    strands: tuple[str, ...]


@frozen(eq=False)
class Diagram:
    node: str
    title: str
    parent: Box | None
    boxes: Mapping[str, Box]
    """By node number, in order."""
    links: tuple[Link, ...]


def _ends(node: str, box: Box, sides: str) -> list[End]:
    return [
        End(node, side, label, "", label in box.tunnel_down) for side, label in box.arrows(sides)
    ]


def _joined(sources: list[End], targets: list[End], strands: Strands) -> Iterator[Link]:
    for source in sources:
        for target in targets:
            if common := tuple(s for s in strands(source.label) if s in strands(target.label)):
                yield Link(source, target, common)


def context(top: Box, strands: Strands) -> Diagram:
    links = []
    for end in _ends("A0", top, "ICOM"):
        outside = End(None, end.side, end.label)
        source, target = (end, outside) if end.side == "O" else (outside, end)
        links.append(Link(source, target, strands(end.label)))
    return Diagram(CONTEXT, top.name, None, {"A0": top}, tuple(links))


def decomposition(node: str, parent: Box, strands: Strands) -> Diagram:
    boxes = {child_node(node, n): child for n, child in enumerate(parent.children, 1)}
    made = [end for at, box in boxes.items() for end in _ends(at, box, "O")]
    taken = [end for at, box in boxes.items() for end in _ends(at, box, "ICM")]

    def boundary(sides: str) -> list[End]:
        shown = (arrow for arrow in parent.arrows(sides) if arrow[1] not in parent.tunnel_down)
        return [End(None, side, label, parent.code(side, label)) for side, label in shown]

    @cache
    def carrying(side: str) -> dict[str, list[tuple[int, End]]]:
        """By strand. Where the parent has one label on two sides, an arrow keeps its role."""
        ends = boundary("ICM")
        same = {end.label for end in ends if end.side == side}
        entering = [end for end in ends if end.side == side or end.label not in same]
        found = defaultdict(list)
        for position, end in enumerate([*entering, *made]):
            for strand in strands(end.label):
                found[strand].append((position, end))
        return found

    def sources(target: End) -> list[End]:
        found = {each for strand in strands(target.label) for each in carrying(target.side)[strand]}
        return [end for _, end in sorted(found)]

    links = [link for end in taken for link in _joined(sources(end), [end], strands)]
    links += _joined(made, boundary("O"), strands)
    for label in parent.tunnel_up:
        leaving = list(_joined(made, [End(None, "O", label, "", True)], strands))
        links += leaving
        for end in () if leaving else taken:
            links += _joined([End(None, end.side, label, "", True)], [end], strands)
    return Diagram(node, parent.name, parent, boxes, tuple(links))
