"""An expected hand simulation against the model's trace, cell by cell."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from itertools import zip_longest
from numbers import Real
from operator import attrgetter
from typing import Any, NamedTuple

from attrs import evolve, frozen

from verides.experiments import ExpectTable, Experiment, Row, trace
from verides.experiments.plain import plain, shown
from verides.experiments.tracing import END, START
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations.spec import unknown
from verides.validation.targets import Kind
from verides.validation.verdicts import Verdict, rounding

Value = float | str | None
"""None stands in a row that one side lacks."""


class Cell(NamedTuple):
    expected: Value
    simulated: Value
    agrees: bool


@frozen
class TableMatch:
    expect: ExpectTable
    rows: tuple[tuple[Cell, ...], ...]

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.first_difference else Verdict.PASS

    @property
    def first_difference(self) -> str | None:
        for number, row in enumerate(self.rows, 1):
            for column, (expected, simulated, agrees) in zip(self.expect.columns, row, strict=True):
                if expected is None:
                    return f"The run goes on after row {number - 1}, where the table ends."
                if simulated is None:
                    return f"The run ends before row {number}."
                if not agrees:
                    values = f"{shown(simulated, 15)}, not {shown(expected, 15)}"
                    return f"In row {number}, {column} is {values}."
        return None

    @property
    def detail(self) -> str:
        return self.first_difference or f"Every cell of its {len(self.rows):,} rows agrees."

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": Kind.TRACE.value,
            "evidence": Kind.TRACE.evidence,
            "verdict": self.verdict.value,
            "detail": self.detail,
            "source": self.expect.source,
            "columns": list(self.expect.columns),
            "rows": plain(self.rows),
        }


def match_table(model: Model[Any], experiment: Experiment, expect: ExpectTable) -> TableMatch:
    """The rows `(start)` and `(end)` take part only where the table has them."""
    enough = len(expect.rows) + 1
    events = enough if experiment.events is None else min(enough, experiment.events)
    found = trace(model, evolve(experiment, events=events))
    headings, lines = found.table()
    named = {cell for row in expect.rows for cell in row if isinstance(cell, str)}
    simulated = [
        (row, dict(zip(headings, line, strict=True)))
        for row, line in zip(found, lines, strict=True)
        if row.event not in (START, END) or row.event in named
    ]
    rows = []
    for expected, actual in zip_longest(expect.rows, simulated):
        wanted: Sequence[Value] = expected or [None] * len(expect.columns)
        if actual is None:
            rows.append(tuple(Cell(value, None, False) for value in wanted))
        else:
            pairs = zip(expect.columns, wanted, strict=True)
            rows.append(tuple(_cell(column, value, *actual) for column, value in pairs))
    return TableMatch(expect, tuple(rows))


def _cell(column: str, expected: Value, row: Row, line: dict[str, str | float]) -> Cell:
    simulated: str | float
    if column == "event" and not str(expected).endswith(")"):
        simulated = row.event  # The arguments count only where the table gives them.
    else:
        simulated = line[column] if column in line else _length(column, row, list(line))
    if isinstance(expected, Real) and not isinstance(simulated, str):
        agrees = abs(simulated - expected) <= rounding(expected, row.time)
    else:
        agrees = expected is not None and shown(plain(expected)) == shown(simulated)
    return Cell(expected, simulated, bool(agrees))


def _length(column: str, row: Row, headings: list[str]) -> int:
    field = column.removeprefix("len(").removesuffix(")")
    if column == f"len({field})" and field in headings:
        try:
            value = attrgetter(field)(row.state)
        except AttributeError:
            value = None
        if isinstance(value, Sized):
            return len(value)
    raise ModelError(
        unknown("column", column, "the trace", headings) + " len(FIELD) is the length of a queue."
    )
