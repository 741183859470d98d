"""Diagrams as SVG with no id, style sheet, script or link, so that any number can share a page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from verides.display.words import printable
from verides.drawing.curves import along, samples, shortened, unit
from verides.drawing.diagram import Diagram, Edge, Node, Point
from verides.drawing.layout import laid_out
from verides.drawing.lettering import (
    DETAIL,
    LEADING,
    TITLE,
    TextLine,
    extent,
    lettered,
    width,
    wrapped,
)
from verides.drawing.palette import INK, PAPER, RULE, SOFT, colours
from verides.drawing.shapes import SYMBOLS, beside, caption_offset, inside, size_of
from verides.drawing.symbols import (
    MOST_DOTS,
    mark_offset,
    number,
    oval,
    pair,
    path,
    rectangle,
    symbol,
)

FONTS = "Inter, Helvetica, Arial, sans-serif"
_MARGIN, _HEADING, _NARROWEST, _TIP = 20, 15, 360, 8
_DASHES = {"solid": "", "dashed": ' stroke-dasharray="6 4"', "dotted": ' stroke-dasharray="1 4"'}


def to_svg(pages: Sequence[Diagram]) -> str:
    """One picture, with the pages one below another."""
    placed = [laid_out(page) for page in pages]
    wide = max(_NARROWEST, *(max(_bounds(p)[1].real, _heading_width(p)) for p in placed))
    parts: list[str] = []
    top: float = _MARGIN
    for page in placed:
        top = _add_page(parts, page, wide, top) + _MARGIN
    size = complex(round(wide + 2 * _MARGIN), round(top))
    across, down = number(size.real), number(size.imag)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" '
            f'viewBox="0 0 {across} {down}" role="img" font-family="{FONTS}" '
            'text-anchor="middle" stroke-linejoin="round" stroke-linecap="round">',
            f"<title>{_escaped(pages[0].title)}</title>",
            rectangle(0, size, more=f'fill="{PAPER}"'),
            *parts,
            "</svg>\n",
        ]
    )


def _heading_width(page: Diagram) -> float:
    return min(width(page.title, _HEADING + 1), 2 * _NARROWEST)


def _add_page(parts: list[str], page: Diagram, wide: float, top: float) -> float:
    """Returns where it ends."""
    flush = 'text-anchor="start"'
    for line in wrapped(page.title, _HEADING, wide):
        top += _HEADING * LEADING
        at = complex(_MARGIN, top - 5)
        parts.append(_text(line, at, _HEADING, INK, f'{flush} font-weight="600"'))
    parts.append(path("M", complex(_MARGIN, top + 4), f"h{number(wide)}", more=f'stroke="{RULE}"'))
    corner, size = _bounds(page)
    shift = complex(_MARGIN + (wide - size.real) / 2, top + 22) - corner
    parts.append(f'<g transform="translate({pair(shift)})" stroke-width="1.3">')
    for edge in page.edges:
        parts += _edge(edge)
    for node in page.nodes:
        parts += _node(node)
    for edge in page.edges:
        if edge.label_at is not None:
            colour = SOFT if edge.tone is None else colours(edge.tone)[0]
            parts += _block(lettered("", edge.label), edge.label_at, colour, has_halo=True)
    parts.append("</g>")
    top += 22 + size.imag + 8 * bool(page.legend or page.notes)
    left = wide
    for name, tone in page.legend.items():
        room = width(printable(name), DETAIL) + 36
        left, top = (0, top + 18) if left + room > wide else (left, top)
        at, (stroke, fill) = complex(_MARGIN + left, top), colours(tone)
        parts.append(rectangle(at - 10j, 12 + 12j, 2, f'fill="{fill}" stroke="{stroke}"'))
        parts.append(_text(name, at + 17, DETAIL, stroke, flush))
        left += room
    for note in page.notes:
        for line in wrapped(note, DETAIL, wide):
            top += 16
            parts.append(_text(line, complex(_MARGIN, top), DETAIL, SOFT, flush))
    return top


def _bounds(page: Diagram) -> tuple[Point, Point]:
    """Its top left corner and its size."""
    boxes = []
    for node in page.nodes:
        centre = node.position or 0j
        boxes.append((centre, size_of(node) + 46j * (node.shape == "counter")))
        boxes.append((centre + caption_offset(node, node.side), extent(beside(node))))
    for edge in page.edges:
        boxes += [(point, 4 + 4j) for point in list(samples(edge.route))[::4]]
        if edge.label and edge.label_at is not None:
            boxes.append((edge.label_at, extent(lettered("", edge.label))))
    points = [centre + sign * size / 2 for centre, size in boxes for sign in (-1, 1)] or [0j]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs), min(ys)), complex(max(xs) - min(xs), max(ys) - min(ys))


def _node(node: Node) -> Iterator[str]:
    stroke, fill = colours(node.tone)
    yield f'<g transform="translate({pair(node.position or 0j)})">'
    if node.title or node.details:
        whole = "\n".join(map(_escaped, filter(None, (node.title, *node.details))))
        yield f"<title>{whole}</title>"
    yield f'<g fill="{fill}" stroke="{stroke}">{"".join(symbol(node))}</g>'
    is_beside = node.shape in SYMBOLS
    if mark := str(node.tokens) if node.tokens > MOST_DOTS else node.mark:
        size = min(TITLE, 32 / width(mark, 1)) if is_beside else DETAIL - 1
        at = mark_offset(node) + 0.36j * size
        yield _text(mark, at, size, stroke if is_beside else SOFT, 'font-weight="600"')
    yield from _block(inside(node), 4j * (node.shape == "drum"), SOFT, has_halo=False)
    yield from _block(beside(node), caption_offset(node, node.side), SOFT, has_halo=True)
    yield "</g>"


def _edge(edge: Edge) -> Iterator[str]:
    colour = SOFT if edge.tone is None else colours(edge.tone)[0]
    stroke, end = f'stroke="{colour}"', edge.route[-1]
    route = edge.route if edge.tip == "none" else shortened(edge.route, _TIP)
    yield path("M", route[0], "C", *route[1:], more=f'fill="none" {stroke}{_DASHES[edge.line]}')
    heading = unit(end - route[-1])
    if edge.tip == "arrow":
        barbs = (end + heading * (-_TIP - 1 + side) for side in (3.6j, -3.6j))
        yield path("M", end, "L", *barbs, "Z", more=f'fill="{colour}"')
    elif edge.tip == "circle":
        yield oval(end - heading * 4.6, 4 + 4j, f'fill="{PAPER}" {stroke}')
    if edge.is_conditional:
        middle, heading = along(edge.route, 0.2)
        wave = [middle + heading * point for point in (-8j, 9 - 3j, -9 + 3j, 8j)]
        yield path("M", wave[0], "C", *wave[1:], more=f'fill="none" {stroke}')


def _block(lines: list[TextLine], centre: Point, colour: str, *, has_halo: bool) -> Iterator[str]:
    at = centre - 0.5j * extent(lines).imag
    halo = f'stroke="{PAPER}" stroke-width="3" paint-order="stroke"' * has_halo
    for line in lines:
        more = f'font-weight="500" {halo}' if line.is_title else halo
        baseline = at + 1j * line.size
        yield _text(line.text, baseline, line.size, INK if line.is_title else colour, more)
        at += 1j * line.size * LEADING


def _text(text: str, at: Point, size: float, colour: str, more: str) -> str:
    where = f'x="{number(at.real)}" y="{number(at.imag)}"'
    settings = f'{where} font-size="{number(size)}" fill="{colour}" {more}'.rstrip()
    return f"<text {settings}>{_escaped(text)}</text>"


def _escaped(text: str) -> str:
    return escape(printable(text), quote=False)
