"""Text as lines of known size. Widths are estimated, so no installed font changes a layout."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator

from attrs import frozen

from verides.display.words import printable
from verides.drawing.diagram import Point

TITLE, DETAIL, LEADING = 13, 11, 1.28
WIDEST, MOST_LINES = 220, 5
_WIDTHS = {
    **dict.fromkeys("ijlI.,:;'|! ", 0.29),
    **dict.fromkeys("ftr()[]{}/\\-1", 0.41),
    **dict.fromkeys("mwMW@%…—", 0.92),
}


@frozen
class TextLine:
    text: str
    is_title: bool

    @property
    def size(self) -> int:
        return TITLE if self.is_title else DETAIL


def width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


def _advance(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    return 0.59 if character.isascii() and character.islower() else 0.68


def wrapped(text: str, size: float, widest: float) -> Iterator[str]:
    """Broken at spaces, or else after a separator, or else anywhere."""
    rest = printable(text).strip()
    while rest:
        fits, used = 0, 0.0
        while fits < len(rest) and (used := used + size * _advance(rest[fits])) <= widest:
            fits += 1
        if fits < len(rest):
            after_separator = max(rest.rfind(c, 0, fits) for c in "_.-/(") + 1
            fits = max(rest.rfind(" ", 0, fits + 1), 0) or after_separator or fits or 1
        yield rest[:fits].rstrip()
        rest = rest[fits:].lstrip()


def lettered(title: str, details: Iterable[str], widest: float = WIDEST) -> list[TextLine]:
    lines = []
    for text, is_title in [(title, True), *((detail, False) for detail in details)]:
        size = TITLE if is_title else DETAIL
        pieces = list(wrapped(text, size, widest))
        if len(pieces) == 2:  # Even the two out, where that breaks no word.
            even = list(wrapped(text, size, min(widest, 0.62 * width(text, size))))
            pieces = even if len(even) == 2 and " ".join(even) == text else pieces
        if len(pieces) > MOST_LINES:
            pieces[MOST_LINES - 1 :] = [pieces[MOST_LINES - 1] + "…"]
        lines += [TextLine(piece, is_title) for piece in pieces]
    return lines


def extent(lines: list[TextLine]) -> Point:
    widest = max((width(line.text, line.size) for line in lines), default=0)
    return complex(widest, sum(line.size * LEADING for line in lines))
