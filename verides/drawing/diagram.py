"""What a notation says about its picture. Lengths are in pixels, and y grows downward."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from verides.kernel.errors import VeridesError

Point: TypeAlias = complex
"""x + yj, so that points add, scale and turn by plain arithmetic."""
Shape: TypeAlias = Literal[
    # With their text inside.
    "box", "pill", "diamond", "combi", "drum", "text",
    # With their title inside, and their details beside them.
    "oval", "ring",
    # With their text beside them.
    "circle", "q", "counter", "bar", "slab", "block", "station", "delay",
]  # fmt: skip


class DrawingError(VeridesError):
    """A diagram that cannot be made or saved."""


def _lines(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given))


@frozen
class Node:
    key: Hashable
    shape: Shape
    title: str = ""
    details: tuple[str, ...] = field(default=(), converter=_lines)
    tokens: int = field(default=0, kw_only=True)
    mark: str = field(default="", kw_only=True)
    """A few characters within a symbol, or in the corner of a box."""
    tone: int | None = field(default=None, kw_only=True)
    """The number of its colour. None is ink on paper."""
    position: Point | None = field(default=None, kw_only=True)
    """Of its centre. Positions count only if every node has one."""
    size: Point | None = field(default=None, kw_only=True)
    side: Point = field(default=1j, kw_only=True)
    """Towards the text beside it. The layout chooses."""
    spine: Hashable = field(default=None, kw_only=True)
    """Nodes on one spine are kept in a straight line where possible."""


@frozen
class Edge:
    tail: Hashable
    head: Hashable
    label: tuple[str, ...] = field(default=(), converter=_lines)
    line: Literal["solid", "dashed", "dotted"] = field(default="solid", kw_only=True)
    tip: Literal["arrow", "circle", "none"] = field(default="arrow", kw_only=True)
    is_conditional: bool = field(default=False, kw_only=True)
    """Crossed by a wave, as in an event graph."""
    tone: int | None = field(default=None, kw_only=True)
    rank: Literal["forward", "backward", "level", "around"] = field(default="forward", kw_only=True)
    """Where its head belongs, seen from its tail. "around" goes back beneath everything."""
    route: tuple[Point, ...] = field(default=(), kw_only=True)
    """A start, then three points for each cubic Bézier curve."""
    label_at: Point | None = field(default=None, kw_only=True)


def _nodes(given: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(given)


def _edges(given: Iterable[Edge]) -> tuple[Edge, ...]:
    return tuple(given)


@frozen
class Diagram:
    title: str
    nodes: tuple[Node, ...] = field(converter=_nodes)
    edges: tuple[Edge, ...] = field(converter=_edges)
    downward: bool = field(default=False, kw_only=True)
    legend: Mapping[str, int] = field(factory=dict, kw_only=True)
    """What each tone stands for."""
    notes: tuple[str, ...] = field(default=(), converter=_lines, kw_only=True)
    is_laid_out: bool = field(default=False, kw_only=True)
    """Whether every position and route is final."""


@frozen
class Overview:
    """A model as its notation sees it. Nothing costly happens until `pages` is called."""

    notation: str
    counts: Mapping[str, int]
    pages: Callable[[], Sequence[Diagram]]
    findings: Callable[[], Any] = lambda: None
    """What more is quick to work out, if anything: it has a `to_json`, and prints as text."""
