"""How much room each shape takes, and where its outline and its text are."""

from __future__ import annotations

from collections.abc import Mapping

from verides.drawing.diagram import Node, Point, Shape
from verides.drawing.lettering import WIDEST, TextLine, extent, lettered

SYMBOLS: Mapping[Shape, Point] = {
    "circle": 38 + 38j,
    "q": 46 + 46j,
    "counter": 38 + 38j,
    "bar": 7 + 38j,
    "slab": 16 + 38j,
    "block": 34 + 34j,
    "station": 92 + 36j,
    "delay": 36 + 36j,
}
"""The sizes of the shapes that have their text beside them."""
ROUND = frozenset({"circle", "q", "counter", "delay", "oval", "ring"})
GAP = 5


def inside(node: Node) -> list[TextLine]:
    if node.shape in SYMBOLS:
        return []
    if node.shape in ROUND:
        return lettered(node.title, (), 130)
    widest = 150 if node.shape == "diamond" else WIDEST
    return lettered(node.title, node.details, node.size.real - 12 if node.size else widest)


def beside(node: Node) -> list[TextLine]:
    if node.shape in SYMBOLS:
        return lettered(node.title, node.details, 160)
    return lettered("", node.details, 180) if node.shape in ROUND else []


def size_of(node: Node) -> Point:
    if node.size or node.shape in SYMBOLS:
        return node.size or SYMBOLS[node.shape]
    text = extent(inside(node))
    match node.shape:
        case "text":
            return text + 8 + 6j
        case "oval" | "ring":
            rim = 8 + 8j if node.shape == "ring" else 0
            if abs(text) < 72:
                return max(abs(text) + 14, 62) * (1 + 1j) + rim
            return complex(text.real * 1.1 + 20, max(text.imag * 1.6 + 10, 62)) + rim
        case "diamond":
            return complex(text.real * 1.5 + 30, text.imag * 2 + 22)
        case "pill":
            return text + text.imag / 2 + 24 + 14j
        case "drum":
            return text + 28 + 30j
    corner = 14 + 8j if node.mark or node.shape == "combi" else 0
    return complex(max(text.real + 24, 72), max(text.imag + 16, 34)) + corner


def room_for(node: Node) -> Point:
    """The size of a box about its centre that holds it, with its text above or below."""
    size = size_of(node)
    if not (lines := beside(node)):
        return size
    text = extent(lines)
    return complex(max(size.real, text.real), size.imag + 2 * (text.imag + GAP))


def caption_offset(node: Node, side: Point) -> Point:
    """From its centre to that of the text beside it."""
    reach = (size_of(node) + extent(beside(node))) / 2 + GAP * (1 + 1j)
    return complex(side.real * reach.real, side.imag * reach.imag)


def covers(shape: Shape, size: Point, centre: Point, point: Point) -> bool:
    offset = point - centre
    x, y = abs(2 * offset.real / size.real), abs(2 * offset.imag / size.imag)
    if shape in ROUND:
        return x * x + y * y < 1
    return (x + y if shape == "diamond" else max(x, y)) < 1
