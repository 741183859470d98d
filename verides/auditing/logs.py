"""A log, from a file or from any rows, as a stream of numbered and timed rows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from attrs import field, frozen

from verides.auditing.cells import NUMBER, grain, spelt
from verides.authoring.mistakes import NotationError, vet_number, vet_word
from verides.flow.columns import Column, decimal_mark
from verides.flow.instants import times_of
from verides.flow.sheets import Rows, name_of
from verides.kernel.conditions import hint

Given: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Sequence[Any]]
HEADERS = {
    "time": ("time", "timestamp", "time_timestamp", "sim_time", "datetime", "clock", "now", "t"),
    "event": ("event", "activity", "concept_name", "transition", "event_name", "action"),
    "entity": ("entity", "entity_id", "case", "case_id", "case_concept_name", "id"),
    "at": ("at", "resource", "pool", "where", "station", "step"),
}
"""Each role's usual headers, the likeliest first."""
_CHUNK = 1000
_COMMA_NUMBER = re.compile(r"[-+]?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+)?")


@frozen(kw_only=True)
class Reading:
    """How a log is to be read. `vd.audit` says what each setting means."""

    columns: Mapping[str, str] = field(factory=dict)
    events: Mapping[str, str] = field(factory=dict)
    recorded: Sequence[str] = ()
    outside: Sequence[str] = ()
    tolerance: float = 0.0
    unit: str | None = None
    start: Any = None
    format: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"

    def __attrs_post_init__(self) -> None:
        vet_number("tolerance", self.tolerance, least=0)
        if self.decimal is not None:
            vet_word("decimal", self.decimal, (".", ","))


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    time: float
    cells: list[str]


class Log:
    def __init__(self, given: Given, reading: Reading, timed: bool) -> None:
        self.reading, self.grain = reading, 1.0
        rows: Iterable[tuple[int, list[str]]]
        if isinstance(given, str | os.PathLike):
            keys = [reading.columns["event"]] if "event" in reading.columns else HEADERS["event"]
            role = "the events, with --column event=HEADER"
            rows = file = Rows(Path(given), keys, reading.encoding, role)
            self.name, self.delimiter, headers = str(given), file.delimiter, file.headers
        else:
            self.name, self.delimiter = "the log", ","
            headers, rows = _tabled(given)
        self.headers, self._rows = [header.strip() for header in headers], iter(rows)
        self.names = [name_of(header) for header in self.headers]
        for name, header in reading.columns.items():
            self.names[self._position(header)] = name_of(name)
        self.used: set[int] = set()
        self.mark = reading.decimal
        self.time = self.needs("time") if timed else self.find("time")
        self.event = self.needs("event")

    def _position(self, header: str) -> int:
        names = [name_of(each) for each in self.headers]
        if name_of(header) not in names:
            problem = f"no column is named `{header}`.{hint(header, self.headers)}"
            raise NotationError(problem, self.name)
        return names.index(name_of(header))

    def find(self, role: str, *others: str) -> int | None:
        for name in (*HEADERS[role], *others):
            if self.names.count(name) > 1:
                raise NotationError(f"two columns are named `{name}`", self.name)
            if name in self.names:
                self.used.add(at := self.names.index(name))
                return at
        if role == "time":  # As in `Time (min)`.
            near = [at for at, h in enumerate(self.headers) if re.match(r"(?i)time\s*[(\[]", h)]
            self.used.update(near[:1])
            return next(iter(near), None)
        return None

    def needs(self, role: str) -> int:
        if (at := self.find(role)) is None:
            problem = f"no column is named `{role}`. Say which it is, with --column {role}=HEADER"
            raise NotationError(f"{problem}. It has {', '.join(self.headers[:12])}", self.name)
        return at

    def place(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"

    def text(self, row: Row) -> str:
        quoted = (f'"{cell}"' if self.delimiter in cell else cell for cell in row.cells)
        return self.delimiter.join(quoted)

    def cell(self, row: Row, at: int) -> str:
        """With a decimal point, and without the apostrophe that keeps a formula inert."""
        cell = row.cells[at].strip()
        if self.mark == "," and _COMMA_NUMBER.fullmatch(cell):
            return cell.replace(",", ".")
        return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell

    def __iter__(self) -> Iterator[Row]:
        first = list(islice(self._rows, 1))
        if not first:
            raise NotationError("there is no row below the header", self.name)
        rows = chain(first, self._rows)
        while chunk := list(islice(rows, _CHUNK)):
            # The first row goes with every chunk, since it tells the form and the first day.
            times = self._times(first + chunk)[1:]
            yield from (Row(n, t, cells) for (n, cells), t in zip(chunk, times, strict=True))

    def _times(self, rows: list[tuple[int, list[str]]]) -> list[float]:
        numbers, reading = [number for number, _ in rows], self.reading

        def column(at: int) -> Column:
            cells = [cells[at].strip() for _, cells in rows]
            return Column(self.headers[at], cells, numbers, self.name)

        if self.mark is None:
            order = sorted(range(len(rows[0][1])), key=lambda at: at != self.time)
            self.mark = decimal_mark(map(column, order), self.delimiter)
        if self.time is None:
            return [0.0] * len(rows)
        clock = column(self.time)
        is_number = reading.format is None and NUMBER.fullmatch(clock.cells[0].replace(",", "."))
        start = reading.start
        if is_number and isinstance(start, str) and NUMBER.fullmatch(start):
            start = float(start)
        unit = None if is_number else reading.unit
        times = times_of(clock, self.mark, unit, start, reading.format)
        if numbers[0] == numbers[1]:
            cells = (cell.replace(",", ".") for cell in clock.cells)
            self.grain = min(map(grain, cells)) if is_number else 0.0
        return times


def _tabled(given: Iterable[Any]) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Dicts, named tuples, or sequences of which the first is the header."""
    if hasattr(given, "itertuples"):  # A data frame iterates over its headers.
        given = chain([list(given)], given.itertuples(index=False, name=None))
    if not isinstance(given, Iterable):
        raise NotationError(f"a log is a path or an iterable of rows, not {given!r}", "the log")
    rows = (row._asdict() if hasattr(row, "_asdict") else row for row in given)
    if (first := next(rows, None)) is None:
        raise NotationError("it has no rows", "the log")
    keys = list(first)

    def cells(number: int, row: Any) -> tuple[int, list[str]]:
        if isinstance(row, str) or not isinstance(row, Iterable):
            raise NotationError("a row is a dict or a sequence of cells", f"the log, row {number}")
        if isinstance(row, Mapping) and row.keys() <= set(keys):
            row = [row.get(key) for key in keys]
        if isinstance(row, Mapping) or len(row := list(row)) > len(keys):
            problem = "this row has a column that the first row lacks"
            raise NotationError(problem, f"the log, row {number}")
        return number, [*map(_text, row), *[""] * (len(keys) - len(row))]

    cells(1, first)
    body = chain([first], rows) if isinstance(first, Mapping) else rows
    numbered = (cells(number, row) for number, row in enumerate(body, 2))
    return [str(key) for key in keys], (row for row in numbered if any(row[1]))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else repr(float(value))
    return "" if value is None else str(value) if hasattr(value, "isoformat") else spelt(value)
