"""A table in a notation's own words, such as CYCLONE's event list."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import field, frozen

from verides.experiments.plain import plain, shown
from verides.experiments.text import aligned

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r", "\n")
_DIGITS_SHOWN = 8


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


@frozen
class Listing:
    title: str
    headings: tuple[str, ...] = field(converter=_distinct)
    lines: Sequence[tuple[Any, ...]]
    """A cell is a number, text, or a list of either."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each line, by heading."""
        return (dict(zip(self.headings, line, strict=True)) for line in self.lines)

    def __str__(self) -> str:
        columns = range(len(self.headings))
        numeric = [any(isinstance(line[i], int | float) for line in self.lines) for i in columns]
        cells = [[_text(cell, _DIGITS_SHOWN) for cell in line] for line in self.lines]
        return f"{self.title}\n{aligned([self.headings, *cells], numeric)}"

    def to_csv(self) -> str:
        lines = ([_text(c) if isinstance(c, list) else c for c in line] for line in self.lines)
        return as_csv([self.headings, *lines])

    def to_json(self) -> Any:
        return plain(list(self))


def _text(cell: Any, digits: int = 12) -> str:
    items = cell if isinstance(cell, list) else [cell]
    separator = "; " if any(isinstance(item, str) for item in items) else " "
    return separator.join(shown(item, digits) for item in items)
