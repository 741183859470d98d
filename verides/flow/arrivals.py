"""Arrivals from a CSV file: a column of times, and one for each attribute."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice, pairwise, product, starmap
from operator import gt
from pathlib import Path
from typing import Any, Literal
from weakref import WeakKeyDictionary

from attrs import field, frozen

from verides.authoring.mistakes import NotationError, vet_name, vet_word
from verides.flow.sources import Source
from verides.flow.walking import everything
from verides.kernel.contracts import CLOCK, Breach
from verides.kernel.distributions import Sequence
from verides.kernel.errors import ModelError
from verides.tabular.columns import MEND, Column
from verides.tabular.form import Form, Unit
from verides.tabular.instants import LENGTH, Timeline, with_dates
from verides.tabular.numerals import Numerals, is_number
from verides.tabular.rows import Rows, date_position, name_of
from verides.tabular.sheets import SUMMARY, columns_of, remembered, summary_row
from verides.tabular.values import KINDS, Kind, values_of, vet_delays

_MOST_SUSPECTS = 100
_suspects: WeakKeyDictionary[Sequence[Any], dict[int, NotationError]] = WeakKeyDictionary()
"""For a column, by arrival, what to say of each negative number if it turns out to be a time."""


@frozen(eq=False)
class Arrivals:
    """For `Source(name, times=arrivals.times, attributes=arrivals.attributes)`."""

    times: tuple[float, ...] = field(repr=False)
    attributes: Mapping[str, Sequence[Any]]
    """Each in the order of the times."""


def read_arrivals(
    file: str | os.PathLike[str],
    *,
    time: str = "time",
    columns: Iterable[str] | Mapping[str, str] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    unit: Unit | None = None,
    start: Any = None,
    format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Arrivals:
    """Read one arrival from each row, in order of time.

    `columns` are the headers to take as attributes, or a dict of them by attribute; by default
    all. `kinds` says, by header, what a column holds where its cells leave doubt. Clock times and
    dates need the model's `unit`, and count from `start`, by default the first midnight. `format`
    is for `strptime`.
    """
    form = Form(unit=unit, start=start, format=format, decimal=decimal, encoding=encoding)
    return arrivals_in(Path(file), form, time, columns, kinds)


def arrivals_in(
    path: Path,
    form: Form,
    time: str = "time",
    columns: Iterable[str] | Mapping[str, str] | None = None,
    kinds: Mapping[str, str] | None = None,
    usable: frozenset[str] | None = None,
    delays: frozenset[str] = frozenset(),
) -> Arrivals:
    """Only the `usable` attributes can matter, so any other column that is in doubt is text.

    Every entity stays somewhere for the time in each of the attributes that `delays` names.
    """
    if not isinstance(kinds, Mapping | None):
        raise NotationError(f'kinds is a dict by header, such as {{"ID": "text"}}, not {kinds!r}')
    if isinstance(columns, str):
        columns = [columns]
    if not isinstance(columns, Mapping | None):
        columns = {name_of(str(header)): header for header in columns}
    columns, kinds = None if columns is None else dict(columns), dict(kinds or {})
    for header in (time, *kinds, *(columns or {}).values()):
        vet_name(header, "a column")
    for header, kind in kinds.items():
        vet_word(f"the kind of `{header}`", kind, KINDS)
    found = remembered(_read, path, form, time, columns, kinds, usable, delays)
    return Arrivals(found.times, dict(found.attributes))


def _read(
    path: Path,
    form: Form,
    time: str,
    headers: dict[str, str] | None,
    kinds: dict[str, str],
    usable: frozenset[str] | None,
    delays: frozenset[str],
) -> Arrivals:
    rows = Rows(path, [time], form, "the arrival times, with time=")
    clock_at, date_at = rows.position(time), date_position(rows.headers)
    kind_at = {rows.position(header): kind for header, kind in kinds.items()}
    if headers is None:
        wanted = _all_but(rows, clock_at, usable)
    else:
        wanted = {name: rows.position(header) for name, header in headers.items()}
    spare = {name for name in wanted if usable is not None and name not in usable}
    columns = columns_of(rows, [0, clock_at, date_at or 0, *wanted.values()])
    if summary_row(columns[0].cells[-1:]) == 0 and summary_row(columns[0].cells):
        raise NotationError(SUMMARY, rows.place(columns[0].rows[-1]))
    clock = columns[clock_at]
    used = [columns[at] for name, at in wanted.items() if name not in spare and at not in kind_at]
    numerals = Numerals.of([clock, *used], rows.delimiter, form)
    if date_at is not None:
        clock = with_dates(clock, columns[date_at], form)
    timeline = Timeline(clock, numerals)
    has_lengths = any(LENGTH.fullmatch(columns[at].cells[0]) for at in wanted.values())
    if form.unit and timeline.is_numeric and is_number(clock.cells[0]) and not has_lengths:
        problem = (
            "but unit= is for clock times and dates. If a spreadsheet saved these as days, format "
            "them as times there. If they are in the model's own unit, leave out unit="
        )
        raise clock.refusal_at(0, problem)
    times = timeline.times(clock)
    order: Iterable[int] = range(len(times))
    if is_unsorted := any(starmap(gt, pairwise(times))):
        order = sorted(order, key=times.__getitem__)
    values: dict[str, list[Any]] = {}
    suspects = {}
    for name, at in wanted.items():
        values[name] = columns[at].cells
        with suppress(*[NotationError] * (name in spare)):
            values[name] = values_of(columns[at], numerals, kind_at.get(at))
        if name in delays:
            vet_delays(columns[at], values[name])
        suspects[name] = _negatives(columns[at], values[name], order)
    del columns, clock, used, timeline  # The cells take more memory than anything that follows.
    if is_unsorted:
        times, values = sorted(times), {n: [cells[i] for i in order] for n, cells in values.items()}
    attributes = {name: Sequence(values=cells) for name, cells in values.items()}
    _suspects.update({attributes[name]: found for name, found in suspects.items() if found})
    return Arrivals(tuple(times), attributes)


def _negatives(column: Column, values: list[Any], order: Iterable[int]) -> dict[int, NotationError]:
    if isinstance(values[0], str) or min(values) >= 0:
        return {}
    problem = f"but a length of time is worked out from it, which cannot be negative. {MEND}"
    found = ((turn, at) for turn, at in enumerate(order) if values[at] < 0)
    return {turn: column.refusal_at(at, problem) for turn, at in islice(found, _MOST_SUSPECTS)}


def cell_behind(error: Exception, source: Source[Any]) -> NotationError | None:
    """The refusal of a negative cell, if its sign makes a step's time give this very error."""
    columns = {name: each for name, each in source.attributes.items() if isinstance(each, Sequence)}
    steps = everything(source.steps) if _suspects else ()
    given = (getattr(step, word, None) for step in steps for word in ("time", "patience"))
    for time, name in product(filter(callable, given), columns):
        for turn, refusal in _suspects.get(columns[name], {}).items():
            row: dict[str, Any] = dict.fromkeys(source.attributes)
            row |= {key: each.values[turn % len(each.values)] for key, each in columns.items()}
            mended = row | {name: -row[name]}
            if _fails_so(error, time, source, row) and not _fails_so(error, time, source, mended):
                return refusal
    return None


def _fails_so(error: Exception, time: Any, source: Source[Any], row: dict[str, Any]) -> bool:
    try:
        delay = time(source.kind(**row), None)
    except ModelError as refusal:  # As of a distribution with a negative mean.
        return str(refusal) == str(error)
    except Exception:  # It needs the world too.
        return False
    shown = float(delay) if isinstance(delay, int) else delay
    is_of_clock = isinstance(error, Breach) and error.contract == CLOCK
    return is_of_clock and f" {shown!r}," in f"{getattr(error, 'detail', '')},"


def _all_but(rows: Rows, clock_at: int, usable: frozenset[str] | None) -> dict[str, int]:
    """The position of each attribute."""
    found: dict[str, int] = {}
    for at, name in enumerate(map(name_of, rows.headers)):
        is_second = name and at != clock_at and found.setdefault(name, at) != at
        if is_second and (usable is None or name in usable):
            problem = f"two columns are named `{name}`: columns {found[name] + 1} and {at + 1}"
            raise NotationError(f"{problem}. Rename one", rows.place(rows.top))
    return found
