"""Marks as SVG.

Across, a place is a share of the width; down, it is in pixels. So a plot fits any column while its
text keeps its size. Labels are laid out for the narrowest column, and only move apart in others.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from importlib.resources import files

from markupsafe import Markup

from verides.display.words import printable
from verides.drawing import lettering

NARROWEST, LINE = 256, 14
LEFT, RIGHT = 46, 20
"""The margins of a framed plot, for the labels of ticks. The style sheet has them as padding."""
GRID = 1000
"""Curves are drawn on a square of this side, which is stretched over the frame."""
NOTHING = Markup("")
STYLE = Markup(files(__package__).joinpath("plots.css").read_text("utf-8"))
_SIZE = 11 * 1.1
"""Text is 11 px, with an allowance for the widest of the usual fonts."""
_LONGEST = 400


def width(text: str) -> float:
    return lettering.width(printable(text), _SIZE)


def elided(text: str, room: float) -> str:
    """Without its middle if need be, since names in a family differ at their ends."""
    text = printable(text)
    if len(text) <= _LONGEST and width(text) <= room:
        return text
    keep = 0
    while keep < _LONGEST and width(f"{text[: keep + 1]}…{text[-keep - 1 :]}") <= room:
        keep += 1
    return f"{text[:keep]}…{text[len(text) - keep :]}"


def wrapped(text: str, room: float) -> list[str]:
    """On one line or two."""
    text = printable(text).strip()
    first = next(lettering.wrapped(text, _SIZE, room), "")
    rest = text[len(first) :].strip()
    return [first, elided(rest, room)] if rest else [first]


def _pixels(value: float) -> str:
    return f"{round(value, 1) + 0:g}"


def _percent(share: float) -> str:
    return f"{round(100 * share, 2) + 0:g}%"


def _escaped(text: str) -> str:
    return escape(printable(text))


class Canvas:
    def __init__(self, title: str, *, framed: bool = True) -> None:
        self.title, self.framed = title, framed
        self.narrowest = NARROWEST - (LEFT + RIGHT) * framed
        self._parts: list[str] = []

    def line(self, kind: str, x1: float, y1: float, x2: float, y2: float) -> None:
        self._parts.append(
            f'<line class="c-{kind}" x1="{_percent(x1)}" y1="{_pixels(y1)}" '
            f'x2="{_percent(x2)}" y2="{_pixels(y2)}"/>'
        )

    def box(self, kind: str, x1: float, y1: float, x2: float, y2: float) -> None:
        self._parts.append(
            f'<rect class="c-{kind}" x="{_percent(min(x1, x2))}" y="{_pixels(min(y1, y2))}" '
            f'width="{_percent(abs(x2 - x1))}" height="{_pixels(abs(y2 - y1))}"/>'
        )

    def dot(self, kind: str, x: float, y: float, radius: float = 3.5) -> None:
        self._parts.append(
            f'<circle class="c-{kind}" cx="{_percent(x)}" cy="{_pixels(y)}" r="{radius:g}"/>'
        )

    def symbol(self, kind: str, x: float, y: float, outline: str) -> None:
        """A path in pixels around a place."""
        self._parts.append(
            f'<svg x="{_percent(x)}" y="{_pixels(y)}"><path class="c-{kind}" d="{outline}"/></svg>'
        )

    def curve(self, kind: str, top: float, height: float, outline: str) -> None:
        if outline:
            self._parts.append(
                f'<svg y="{_pixels(top)}" height="{_pixels(height)}" viewBox="0 0 {GRID} {GRID}" '
                f'preserveAspectRatio="none"><path class="c-{kind}" d="{outline}"/></svg>'
            )

    def text(
        self, kind: str, x: float, y: float, text: str, anchor: str = "start", dx: float = 0
    ) -> None:
        more = f' dx="{_pixels(dx)}"' * bool(dx) + f' text-anchor="{anchor}"' * (anchor != "start")
        self._parts.append(
            f'<text class="c-{kind}" x="{_percent(x)}" y="{_pixels(y)}"{more}>'
            f"{_escaped(text)}</text>"
        )

    def lines(self, kind: str, top: float, text: str, spare: float = 0) -> float:
        """Text from the very left, with `spare` pixels kept free. Gives where it ends."""
        for line in wrapped(text, NARROWEST - spare):
            top += LINE
            self.text(kind, 0, top - 3, line, dx=-LEFT * self.framed)
        return top

    @contextmanager
    def titled(self, title: str) -> Iterator[None]:
        """What is drawn meanwhile shows this under the pointer."""
        self._parts.append(f"<g><title>{_escaped(title)}</title>")
        yield
        self._parts.append("</g>")

    def svg(self, height: float) -> Markup:
        return Markup(
            f'<svg class="chart{" c-framed" * self.framed}" width="100%" '
            f'height="{round(height)}" role="img"><title>{_escaped(self.title)}</title>'
            f"{''.join(self._parts)}</svg>"
        )
