"""The table of a hand simulation: one row for each event, on the reference kernel."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from verides.display import (
    Block,
    Blocks,
    Cell,
    Displayed,
    More,
    Note,
    Table,
    ends,
    words,
)
from verides.display.words import counted, some
from verides.experiments.design import Experiment, whole
from verides.experiments.listings import ROWS_SHOWN, Listing, as_csv
from verides.experiments.plain import plain, shown, violation_json
from verides.files.stored import json_text
from verides.files.writing import write_atomically
from verides.kernel import clock
from verides.kernel.advance import Limits, concluded, transitions
from verides.kernel.calendar import Entry
from verides.kernel.errors import ModelError
from verides.kernel.fields import altered, by_path, changes, flattened, said
from verides.kernel.measuring import measures
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.spelling import hint
from verides.kernel.statistics import Measure
from verides.kernel.step import start
from verides.kernel.tuning import on_a_fitting_clock
from verides.kernel.violation import Drawn, Violation

FORMAT_VERSION = 1
START, END = "(start)", "(end)"
STEPS = "steps"
"""The name of the kernel's own table, beside those of a notation."""
_ACCUMULATORS = {
    "observation": {"count": "n({})", "total": "sum({})"},
    "average": {"total": "area({})"},
    "count": {"total": "total({})"},
}
_MOST_COLUMNS, _MOST_ITEMS = 30, 10
_DIGITS_SHOWN = 6


class Pending(NamedTuple):
    event: str
    args: tuple[Any, ...]
    time: float
    """When it is due or, if it is paused, the time that it has left."""
    paused: bool = False


@frozen
class Row:
    """How things stand after one event, or at the start, or at the end."""

    event: str
    args: tuple[Any, ...]
    draws: tuple[Drawn, ...]
    snapshot: Snapshot[Any] = field(repr=False)
    model: Model[Any] = field(repr=False, eq=False)

    @property
    def time(self) -> float:
        return self.snapshot.time

    @property
    def state(self) -> Any:
        return self.snapshot.state

    @property
    def calendar(self) -> list[Pending]:
        """In the order of firing, and then the paused events."""
        running = [self.pending(entry, False) for entry in self.snapshot.calendar]
        return running + [self.pending(entry, True) for entry in self.snapshot.paused]

    @property
    def measures(self) -> dict[str, Measure]:
        return measures(self.model, self.snapshot)

    def pending(self, entry: Entry, paused: bool) -> Pending:
        time = float("inf") if entry.due >= clock.BEYOND else entry.due / self.snapshot.per_unit
        return Pending(*self.model.plan.rules[entry.event].called(entry.args), time, paused)

    def accumulators(self) -> dict[str, float]:
        return {
            label.format(name): getattr(measure, figure)
            for name, measure in self.measures.items()
            for figure, label in _ACCUMULATORS.get(measure.kind, {}).items()
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "time": self.time,
            "event": self.event,
            "arguments": plain(self.args),
            "draws": plain(self.draws),
            "state": plain(self.state),
            "calendar": plain(self.calendar),
            "accumulators": plain(self.accumulators()),
        }


@frozen(repr=False)
class Trace(Displayed):
    first: Row | None
    """Before any event. None if the initial state is a violation, or early events are left out."""
    rows: tuple[Row, ...]
    """One for each event."""
    last: Row | None
    """At the horizon, where that is later than the last event."""
    stop: str
    """A `Stop`, or `violation`."""
    violation: Violation | None = None
    """What the event after the last row broke."""
    chosen: str | None = None
    """The one table that it shows, if `only` has picked one."""

    @cached_property
    def tables(self) -> dict[str, Listing]:
        """Those of the model's notation, which are shown in place of the steps."""
        model = self.first and self.first.model
        if not (model and model.is_as_made and hasattr(model.origin, "tables")):
            return {}
        found: dict[str, Listing] = model.origin.tables(self)
        return {name: each for name, each in found.items() if self.chosen in (None, name)}

    def only(self, table: str) -> Trace:
        """The same trace, showing one of its tables or else `"steps"`."""
        if table not in (known := [*evolve(self, chosen=None).tables, STEPS]):
            mend = hint(table, known) or f" It has {', '.join(known)}."
            mend += " A notation's tables need the whole run." * (self.first is None)
            raise ModelError(f"this trace has no table `{table}`.{mend}")
        return evolve(self, chosen=table)

    def __iter__(self) -> Iterator[Row]:
        """Every line of the table: `first`, `rows` and `last`."""
        return (row for row in (self.first, *self.rows, self.last) if row)

    def table(self, digits: int = 12) -> tuple[list[str], list[list[str | float]]]:
        """Headings and cells. A cell is a number or text; numbers within text have `digits`."""
        rows = list(self)
        states, calendars = list(_states(rows, digits)), _calendars(rows, digits)
        sums = [row.accumulators() for row in rows]
        fields = list(dict.fromkeys(name for state in states for name in state))
        totals = list(sums[-1]) if sums else []
        lines: list[list[str | float]] = [
            [
                row.time,
                _call(row.event, row.args, digits),
                *(state.get(name, "") for name in fields),
                calendar,
                *(accumulated.get(name, 0) for name in totals),
            ]
            for row, state, calendar, accumulated in zip(rows, states, calendars, sums, strict=True)
        ]
        fields = [f"state.{f}" if f in ("time", "event", "calendar") else f for f in fields]
        return ["time", "event", *fields, "calendar", *totals], lines

    def _gist(self) -> str:
        return f"of {counted(len(self.rows), 'event')}, stop={self.stop!r}"

    def blocks(self, full: bool = False, *, every_row: bool = False) -> Blocks:
        every_row |= full
        for listing in self.tables.values():
            yield from listing.blocks(every_row)
        if not self.tables and any(self):
            yield from self._steps(full, every_row)
        if self.violation:
            yield from self.violation.blocks(full)

    def _steps(self, full: bool, every_row: bool) -> Blocks:
        headings, lines = self.table(_DIGITS_SHOWN)
        cells = [[shown(line[0]), *(shown(x, _DIGITS_SHOWN) for x in line[1:])] for line in lines]
        columns = range(len(headings))
        numeric = [i for i in columns if not any(isinstance(line[i], str) for line in lines)]
        pairs = ends([*zip([None, *self], self, strict=False)], "event", every_row, *ROWS_SHOWN)
        told = [pair if isinstance(pair, More) else _told(*pair, full) for pair in pairs]
        narrow: list[Block] = [
            Table(("time", "event", "changes", "calendar"), told, [0]),
            Note("only changes are shown. The CSV has the whole table."),
        ]
        if len(headings) > _MOST_COLUMNS:
            return narrow
        rows = ends(cells, "event", every_row, *ROWS_SHOWN)
        return [Table(headings, rows, numeric, narrow=narrow)]

    def to_csv(self) -> str:
        """The first table that it shows."""
        for listing in self.tables.values():
            return listing.to_csv()
        headings, lines = self.table()
        return as_csv([headings, *lines])

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"version": FORMAT_VERSION, "stop": self.stop}
        if self.chosen in (None, STEPS):
            data["rows"] = [row.to_json() for row in self]
        if self.tables:
            data["tables"] = {name: each.to_json() for name, each in self.tables.items()}
        return data | ({"violation": violation_json(self.violation)} if self.violation else {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write CSV, JSON or text, according to the file's ending."""
        write_atomically(path, file_format(path)(self))


def file_format(path: str | os.PathLike[str]) -> Callable[[Trace], str]:
    formats: dict[str, Callable[[Trace], str]] = {
        ".csv": Trace.to_csv,
        ".json": lambda trace: json_text(trace.to_json()),
        ".txt": lambda trace: f"{trace.text(full=True)}\n",
    }
    if (ending := Path(path).suffix.lower()) not in formats:
        raise ModelError(f"a trace is written to a .csv, .json or .txt file, not to {path}")
    return formats[ending]


def trace(
    model: Model[Any], experiment: Experiment, replication: int = 0, last: int | None = None
) -> Trace:
    """One replication, event by event. There is no warm-up: accumulators run from the start.

    With `last`, only so many events are kept, however long the run.
    """
    design = experiment.completed()
    return on_a_fitting_clock(
        model, lambda fitted: _traced(fitted, design, replication, last), design.until
    )


def _traced(model: Model[Any], design: Experiment, replication: int, last: int | None) -> Trace:
    first = None
    rows: deque[Row] = deque(maxlen=None if last is None else whole("last", last, 1))
    try:
        snapshot = start(model, design.seed, replication)
        first = Row(START, (), (), snapshot, model)
        limits = Limits.of(model, snapshot, design.until, design.events, design.condition)
        for made in transitions(model, snapshot, limits):
            snapshot = made.after
            if len(rows) == last:
                first = None
            rows.append(Row(*made.rule.called(made.args), made.draws, snapshot, model))
        run = concluded(model, snapshot, limits)
    except Violation as violation:
        return Trace(first, tuple(rows), None, "violation", violation)
    end = Row(END, (), (), run.snapshot, model) if run.snapshot.ticks > snapshot.ticks else None
    return Trace(first, tuple(rows), end, run.stop.value)


def _states(rows: list[Row], digits: int) -> Iterator[dict[str, str | float]]:
    """Each row's cells. An item is spelt out once, however many rows it stays in a queue for."""
    texts: dict[int, tuple[Any, str]] = {}

    def text(item: Any) -> str:
        if id(item) not in texts:
            texts[id(item)] = item, shown(plain(item, text), digits)
        return texts[id(item)][1]

    for row in rows:
        yield {path: _cell(plain(v, text), digits) for path, v in by_path(row.state).items()}


def _calendars(rows: list[Row], digits: int) -> Iterator[str]:
    """An entry is spelt out once, however many rows it is pending for."""
    texts: dict[tuple[int, int, bool], str] = {}

    def text(row: Row, entry: Entry, paused: bool) -> str:
        if (key := (entry.sequence, entry.due, paused)) not in texts:
            each = row.pending(entry, paused)
            texts[key] = _entry(each, _call(each.event, each.args, digits), digits)
        return texts[key]

    for row in rows:
        running = [text(row, entry, False) for entry in row.snapshot.calendar]
        yield "; ".join(running + [text(row, entry, True) for entry in row.snapshot.paused])


def _told(before: Row | None, row: Row, full: bool) -> list[Cell]:
    """What an event changed, and the head of the calendar after it."""
    if before:
        changed = [altered(*change) for change in changes(before.state, row.state)]
    else:
        changed = [f"{name} = {value}" for name, value in flattened(row.state).items()]
    pending = [
        _entry(each, _said_call(each.event, each.args), _DIGITS_SHOWN) for each in row.calendar
    ]
    lists = some(changed, None if full else _MOST_ITEMS), some(pending, None if full else 1)
    return [shown(row.time), _said_call(row.event, row.args), *lists]


def _said_call(event: str, args: tuple[Any, ...]) -> str:
    return words.call(event, map(said, args))


def _cell(value: Any, digits: int) -> str | float:
    return value if type(value) in (int, float) else shown(value, digits)


def _call(event: str, args: tuple[Any, ...], digits: int) -> str:
    return words.call(event, (shown(plain(arg), digits) for arg in args))


def _entry(pending: Pending, call: str, digits: int) -> str:
    time = shown(pending.time, digits)
    return f"{call} paused with {time} left" if pending.paused else f"{call} at {time}"
