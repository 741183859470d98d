"""A table in a notation's own words, such as CYCLONE's event list."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import field, frozen

from verides.display import (
    Blocks,
    Displayed,
    More,
    Section,
    Table,
    ends,
)
from verides.display.words import counted
from verides.experiments.plain import plain, shown

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r", "\n")
_DIGITS_SHOWN = 8
ROWS_SHOWN = 30, 25
"""The first and the last rows of a long trace."""


def as_csv(lines: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_MARKS)
    return f"'{cell}" if risky else cell


def _distinct(headings: Iterable[str]) -> tuple[str, ...]:
    """A modeller's name may be that of a fixed column."""
    found: list[str] = []
    for heading in headings:
        while heading in found:
            heading += "_"
        found.append(heading)
    return tuple(found)


@frozen(repr=False)
class Listing(Displayed):
    title: str
    headings: tuple[str, ...] = field(converter=_distinct)
    lines: Sequence[tuple[Any, ...]]
    """A cell is a number, text, or a list of either."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each line, by heading."""
        return (dict(zip(self.headings, line, strict=True)) for line in self.lines)

    def _gist(self) -> str:
        return f"{self.title!r}: {counted(len(self.lines), 'row')}"

    def blocks(self, full: bool = False) -> Blocks:
        columns = range(len(self.headings))
        numeric = [i for i in columns if any(isinstance(ln[i], int | float) for ln in self.lines)]
        rows = [
            line if isinstance(line, More) else [_text(cell, _DIGITS_SHOWN) for cell in line]
            for line in ends(self.lines, "row", full, *ROWS_SHOWN)
        ]
        yield Section(self.title, [Table(self.headings, rows, numeric)])

    def to_csv(self) -> str:
        lines = ([_text(c) if isinstance(c, list) else c for c in line] for line in self.lines)
        return as_csv([self.headings, *lines])

    def to_json(self) -> Any:
        return plain(list(self))


def _text(cell: Any, digits: int = 12) -> str:
    items = cell if isinstance(cell, list) else [cell]
    separator = "; " if any(isinstance(item, str) for item in items) else " "
    return separator.join(shown(item, digits) for item in items)
