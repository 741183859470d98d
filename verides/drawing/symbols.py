"""Each shape in SVG, drawn about the origin."""

from __future__ import annotations

import cmath
from collections.abc import Iterator

from verides.drawing.diagram import Node, Point
from verides.drawing.palette import colours
from verides.drawing.shapes import size_of

MOST_DOTS = 5


def number(value: float) -> str:
    return f"{round(value, 1) + 0:.1f}".removesuffix(".0")


def pair(point: Point) -> str:
    return f"{number(point.real)},{number(point.imag)}"


def path(*steps: str | Point, more: str = "") -> str:
    text = " ".join(step if isinstance(step, str) else pair(step) for step in steps)
    return f'<path d="{text}"{more and " "}{more}/>'


def oval(centre: Point, radii: Point, more: str = "") -> str:
    where = f'cx="{number(centre.real)}" cy="{number(centre.imag)}"'
    size = f'rx="{number(radii.real)}" ry="{number(radii.imag)}"'
    return f"<ellipse {where} {size}{more and ' '}{more}/>"


def rectangle(corner: Point, size: Point, radius: float = 0, more: str = "") -> str:
    where = f'x="{number(corner.real)}" y="{number(corner.imag)}"'
    extent = f'width="{number(size.real)}" height="{number(size.imag)}"'
    return f'<rect {where} {extent} rx="{number(radius)}"{more and " "}{more}/>'


def mark_offset(node: Node) -> Point:
    half = size_of(node) / 2
    if node.shape in ("box", "combi"):
        return half - (5 + 3.3 * len(node.mark)) - 9j
    return half.real - half.imag if node.shape == "station" else 0


def symbol(node: Node) -> Iterator[str]:
    size = size_of(node)
    half, solid = size / 2, f'fill="{colours(node.tone)[0]}"'
    x, y = half.real, half.imag * 1j
    match node.shape:
        case "box" | "slab" | "block":
            yield rectangle(-half, size, 2)
        case "pill":
            yield rectangle(-half, size, min(half.imag, 22))
        case "bar":
            yield rectangle(-half, size, 0.5, solid)
        case "diamond":
            yield path("M", -x, "L", -y, x, y, "Z")
        case "combi":
            yield rectangle(-half, size)
            yield path("M", -half + 16, "L", -half + 16j)
        case "drum":
            arc = f"A{pair(x + 6j)} 0 0"
            top, bottom = -y + 6j, y - 6j
            yield path("M", top - x, "L", bottom - x, arc, "0", bottom + x, "L", top + x)
            yield oval(top, x + 6j)
        case "station":
            front = x - 2 * half.imag - 4
            yield path("M", -x - 13j, "L", front - 13j, front + 13j, -x + 13j)
            for slot in (9, 18, 27):
                yield path("M", front - slot - 13j, "v26")
            yield path("M", front, "h4")
            yield oval(x - half.imag, half.imag + y)
        case "text":
            pass
        case _:
            yield oval(0, half)
    if node.shape == "ring":
        yield oval(0, half - (4 + 4j), 'stroke-width="0.9"')
    elif node.shape == "q":
        yield path("M", half * 0.48, "L", half * 1.0)
    elif node.shape == "counter":
        yield path("M", -y, "v-22 l17,6 l-17,6", more=solid)
    if node.tokens <= MOST_DOTS:
        spread = (0, 0, 6, 7, 8, 9)[node.tokens]
        first = cmath.pi * (0, 0, 0, -0.5, 0.25, -0.5)[node.tokens]
        for token in range(node.tokens):
            centre = cmath.rect(spread, first + cmath.tau * token / node.tokens)
            yield oval(centre, 3.6 + 3.6j, f'{solid} stroke="none"')
