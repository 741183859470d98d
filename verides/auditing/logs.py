"""A log, from a file or from any rows, as a stream of numbered and timed rows."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from attrs import field, frozen

from verides.auditing.cells import grain, spelt
from verides.authoring.mistakes import NotationError, vet_number
from verides.tabular.columns import Column, unguarded
from verides.tabular.form import Form
from verides.tabular.instants import Timeline, with_dates
from verides.tabular.numerals import Numerals
from verides.tabular.rows import CHUNK, Rows, date_position, listing, name_of, position, split_unit

Given: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Sequence[Any]]
HEADERS = {
    "time": ("time", "timestamp", "time_timestamp", "sim_time", "datetime", "clock", "now", "t"),
    "event": ("event", "activity", "concept_name", "transition", "event_name", "action"),
    "entity": ("entity", "entity_id", "case", "case_id", "case_concept_name", "id"),
    "at": ("at", "resource", "pool", "where", "station", "step"),
}
"""Each role's usual headers, the likeliest first."""
_MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
"""As R, spreadsheets and databases write a blank."""


@frozen(kw_only=True)
class LogOptions:
    """How a log is to be read. `vd.audit` says what each setting means."""

    columns: Mapping[str, str] = field(factory=dict)
    events: Mapping[str, str] = field(factory=dict)
    recorded: Sequence[str] = ()
    outside: Sequence[str] = ()
    tolerance: float = 0.0
    form: Form = field(factory=Form)

    def __attrs_post_init__(self) -> None:
        vet_number("tolerance", self.tolerance, least=0)


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    time: float
    cells: list[str]


class Log:
    def __init__(self, given: Given, reading: LogOptions, timed: bool) -> None:
        self.reading, self.grain = reading, 1.0
        self._rows: Iterator[tuple[int, list[str]]]
        if isinstance(given, str | os.PathLike):
            keys = [reading.columns["event"]] if "event" in reading.columns else HEADERS["event"]
            file = Rows(Path(given), keys, reading.form, "the events, with --column event=HEADER")
            self.name, self.delimiter, self.headers = file.name, file.delimiter, file.headers
            self._top = file.place(file.top)
            self._rows = chain.from_iterable(zip(*chunk, strict=True) for chunk in file)
        else:
            self.name = self._top = "the log"
            self.delimiter, (self.headers, self._rows) = ",", _tabled(given)
        self.names = [name_of(header) for header in self.headers]
        for name, header in reading.columns.items():
            self.names[position(self.headers, header, self._top)] = name_of(name)
        self.used: set[int] = set()
        self.numerals = Numerals(".", False, reading.form)
        self.time = self.needs("time") if timed else self.find("time")
        self.event = self.needs("event")

    def find(self, role: str, *others: str) -> int | None:
        bare = [name_of(split_unit(header)[0]) for header in self.headers]
        for names in (self.names, bare if role == "time" else []):  # As in `Time (min)`.
            for name in (*HEADERS[role], *others):
                if name in names:
                    self.used.add(at := position(names, name, self._top))
                    return at
        return None

    def needs(self, role: str) -> int:
        if (at := self.find(role)) is None:
            problem = f"no column is named `{role}`. Say which it is, with --column {role}=HEADER"
            raise NotationError(f"{problem}. {listing(self.headers)}", self._top)
        return at

    def vet_single(self, at: int) -> None:
        position(self.headers, self.headers[at], self._top)

    def place(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"

    def text(self, row: Row) -> str:
        delimiter = self.delimiter or ";"
        return delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in row.cells)

    def word(self, row: Row, at: int | None) -> str:
        cell = "" if at is None else row.cells[at].strip()
        return "" if cell in _MISSING and at != self.event else unguarded(cell)

    def cell(self, row: Row, at: int) -> str:
        """A number is given as Python writes it. Spaces stay, since they part items of a list."""
        cell = self.word(row, at)
        if problem := self.numerals.doubt(cell):
            raise Column(self.headers[at], [cell], [row.number], self.name).refusal_at(0, problem)
        return cell if " " in cell else self.numerals.pointed(cell) or cell

    def __iter__(self) -> Iterator[Row]:
        chunk = list(islice(self._rows, CHUNK))
        if not chunk:
            raise NotationError("there is no row below the header", self._top)
        order = sorted(range(len(self.headers)), key=lambda at: at != self.time)
        columns = (self._column(chunk, at) for at in order)
        self.numerals = Numerals.of(columns, self.delimiter, self.reading.form)
        timeline: Timeline | None = None
        while chunk:
            times = [0.0] * len(chunk)
            if self.time is not None:
                clock = self._clock(chunk, self.time)
                is_first, timeline = not timeline, timeline or Timeline(clock, self.numerals)
                times = timeline.times(clock)
                if is_first:
                    cells = (self.numerals.pointed(cell) or "0" for cell in clock.cells)
                    self.grain = min(map(grain, cells)) if timeline.is_numeric else 0.0
            yield from (Row(n, t, cells) for (n, cells), t in zip(chunk, times, strict=True))
            chunk = list(islice(self._rows, CHUNK))

    def _column(self, rows: list[tuple[int, list[str]]], at: int) -> Column:
        cells = [cells[at].strip() for _, cells in rows]
        return Column(self.headers[at], cells, [number for number, _ in rows], self.name)

    def _clock(self, rows: list[tuple[int, list[str]]], at: int) -> Column:
        clock = self._column(rows, at)
        if (date := date_position(self.headers)) is None:
            return clock
        dated = with_dates(clock, self._column(rows, date), self.reading.form)
        self.used.update([date] * (dated is not clock))
        return dated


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
    return [str(key).strip() for key in keys], (row for row in numbered if any(row[1]))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else repr(float(value))
    return "" if value is None else str(value) if hasattr(value, "isoformat") else spelt(value)
