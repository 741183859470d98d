"""A column's cells, with what is needed to refuse one at its place."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import frozen

from verides.authoring.mistakes import NotationError
from verides.tabular.rows import quoted

T = TypeVar("T")
MEND = "Mend the cell, or delete the row"
_GUARD = re.compile(r"'\s*[=+\-@]")


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return cell[1:].strip() if cell[:1] == "'" and _GUARD.match(cell) else cell


@frozen(eq=False)
class Column:
    header: str
    cells: list[str]
    rows: Sequence[int]
    file: str

    def refusal(self, cell: str, problem: str) -> NotationError:
        """At the first row that has this cell."""
        return self.refusal_at(self.cells.index(cell), problem)

    def refusal_at(self, at: int, problem: str) -> NotationError:
        shown = quoted(self.cells[at]) if self.cells[at] else "blank"
        place = f"{self.file}, row {self.rows[at]}"
        return NotationError(f"`{self.header[:60]}` is {shown}, {problem}", place)

    def converted(self, convert: Callable[[str], T], problem: str) -> list[T]:
        found: list[T] = []
        try:
            found.extend(map(convert, self.cells))  # It keeps those before a failure.
        except NotationError:
            raise
        except (ValueError, OverflowError, KeyError):
            raise self.refusal_at(len(found), problem) from None
        return found
