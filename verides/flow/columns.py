"""A column of a CSV file, as numbers, truth values or text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from attrs import frozen

from verides.authoring.mistakes import NotationError

T = TypeVar("T")
_TRUTH = {"true": True, "false": False}
_WHOLE = re.compile(r"[-+]?[0-9]+")
_NUMBER = {
    mark: re.compile(rf"[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?")
    for mark in ".,"
}
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}(?:[.,'\s][0-9]{3})+(?:[.,][0-9]+)?")
_LARGEST_WHOLE = 2**53


@frozen(eq=False)
class Column:
    header: str
    cells: list[str]
    rows: Sequence[int]
    """The number of each cell's row, as a spreadsheet shows it."""
    file: str

    def refusal(self, cell: str, problem: str) -> NotationError:
        """At the first row that has this cell."""
        shown = f"is {cell[:60]!r}" if cell else "is blank"
        row = self.rows[self.cells.index(cell)]
        return NotationError(f"`{self.header}` {shown}, {problem}", f"{self.file}, row {row}")

    def converted(self, convert: Callable[[str], T], problem: str) -> list[T]:
        found: list[T] = []
        try:
            found.extend(map(convert, self.cells))  # It keeps those before a failure.
        except (ValueError, OverflowError):
            raise self.refusal(self.cells[len(found)], problem) from None
        return found

    def numbers(self, mark: str, mend: str = "") -> list[Any]:
        if all(map(_WHOLE.fullmatch, self.cells)):
            numbers: list[Any] = self.converted(int, f"which is too large{mend}")
            largest: float = _LARGEST_WHOLE
        elif all(map(_NUMBER[mark].fullmatch, self.cells)):
            pointed = self.cells if mark == "." else [c.replace(",", ".") for c in self.cells]
            numbers, largest = list(map(float, pointed)), math.nextafter(math.inf, 0)
        else:
            cell = next(cell for cell in self.cells if not _NUMBER[mark].fullmatch(cell))
            if _is_numeric(cell):
                problem = f"but the decimal mark is {mark!r}, and thousands take no separator"
                raise self.refusal(cell, problem)
            raise self.refusal(cell, f"but the column holds numbers{mend}")
        if max(numbers) > largest or min(numbers) < -largest:
            cell = self.cells[numbers.index(max(numbers, key=abs))]
            raise self.refusal(cell, f"which is too large{mend}")
        return numbers

    def values(self, mark: str) -> list[Any]:
        """One stray word must not turn a column of numbers into text, so it is refused."""
        mend = ". Mend it, or leave the column out with columns=, or read it as text with text="
        if _is_numeric(self.cells[0]) or any(map(_is_numeric, set(self.cells))):
            return self.numbers(mark, mend)
        words = {cell.lower() for cell in set(self.cells)}
        if not words & _TRUTH.keys():
            return self.cells
        for cell in self.cells if words - _TRUTH.keys() else ():
            if cell.lower() not in _TRUTH:
                raise self.refusal(cell, f"but the column holds true and false{mend}")
        return [_TRUTH[cell.lower()] for cell in self.cells]


def _is_numeric(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _GROUPED))


def decimal_mark(columns: Iterable[Column], delimiter: str) -> str:
    """The mark of the first number that leaves no doubt. 1.234 could be a thousand and more."""
    usual, doubt = "," if delimiter == ";" else ".", None
    for column in columns:
        for cell in [cell for cell in column.cells if "." in cell or "," in cell]:
            mark = "," if "," in cell else "."
            if not _NUMBER[mark].fullmatch(cell):
                continue
            if not _COULD_BE_THOUSANDS.fullmatch(cell):
                return mark
            if mark != usual and doubt is None:
                mend = f'If "{mark}" is the decimal mark, say decimal="{mark}"'
                doubt = column.refusal(cell, f"which could be in thousands. {mend}")
    if doubt:
        raise doubt
    return usual
