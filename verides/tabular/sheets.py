"""Whole columns of a CSV file, held in memory."""

from __future__ import annotations

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from verides.authoring.mistakes import NotationError
from verides.files.inputs import MOST_CELLS, MOST_CSV_BYTES, MOST_ROWS
from verides.kernel.places import nearby
from verides.tabular.columns import Column
from verides.tabular.rows import Rows

T = TypeVar("T")
SUMMARY = "this row looks like a total or an average of the others. Delete it"
_SUMMARY = re.compile(r"(.{0,60} |sub-?)?(totals?|sum|average|mean):?", re.IGNORECASE)


def columns_of(rows: Rows, positions: Iterable[int]) -> dict[int, Column]:
    """Only these columns are kept, by position."""
    cells: dict[int, list[str]] = {at: [] for at in positions}
    numbers = array("q")
    for some, chunk in rows:
        numbers.extend(some)
        if len(numbers) > MOST_ROWS or len(numbers) * len(cells) > MOST_CELLS:
            problem = (
                f"at most {MOST_ROWS:,} rows and {MOST_CELLS:,} cells are read. Split the file, "
                "or take fewer columns"
            )
            raise NotationError(problem, rows.place(numbers[-1]))
        for at, column in cells.items():
            column.extend(map(str.strip, map(itemgetter(at), chunk)))
    if not numbers:
        raise NotationError("there is no row below the header", rows.place(rows.top))
    return {at: Column(rows.headers[at], cells[at], numbers, rows.name) for at in cells}


def summary_row(labels: list[str]) -> int | None:
    """A label that recurs is a category, and not a summary."""
    uses = Counter(filter(_SUMMARY.fullmatch, labels))
    return next((labels.index(label) for label in uses if uses[label] == 1), None)


def digest_of(path: Path) -> str | None:
    """None unless it is an ordinary file that can be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def remembered(read: Callable[..., T], path: Path, *options: Any) -> T:
    """`read(path, *options)`, which is done again only if the file or an option has changed.

    A sweep or a report loads its spec anew for each point.
    """
    size = 0
    with suppress(OSError, ValueError):
        size = path.stat().st_size
    if size > MOST_CSV_BYTES:
        problem = f"it has {size:,} bytes, and at most {MOST_CSV_BYTES:,} are read. Split the file"
        raise NotationError(problem, nearby(path))
    if (digest := digest_of(path)) is None:
        return read(path, *options)
    place = _place_for(read, path, digest, repr(options))
    if not place:
        place.append(read(path, *options))
    found: T = place[0]
    return found


@lru_cache(maxsize=8)
def _place_for(*key: object) -> list[Any]:
    return []
