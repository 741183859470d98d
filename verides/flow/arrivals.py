"""Arrivals from a CSV file: a column of times, and one for each attribute."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

from verides.authoring.mistakes import vet_word
from verides.flow.columns import decimal_mark
from verides.flow.instants import Unit, times_of
from verides.flow.sheets import Sheet, name_of, remembered
from verides.kernel.distributions import Sequence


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
    text: Iterable[str] = (),
    unit: Unit | None = None,
    start: Any = None,
    format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Arrivals:
    """Read one arrival from each row, in order of time.

    `columns` are the headers to take as attributes, or a dict of them by attribute; by default
    all. Those in `text` are never read as numbers. Clock times and dates need the model's `unit`,
    and count from `start`, by default the first midnight. `format` is for `strptime`.
    """
    if decimal is not None:
        vet_word("decimal", decimal, (".", ","))
    if columns is not None:
        columns = dict(columns) if isinstance(columns, Mapping) else _listed(columns)
    options = time, columns, _listed(text), unit, start, format, decimal, encoding
    found = remembered(_read, Path(file), *options)
    return Arrivals(found.times, dict(found.attributes))


def _read(
    path: Path,
    time: str,
    columns: list[str] | Mapping[str, str] | None,
    text: list[str],
    unit: Unit | None,
    start: Any,
    format: str | None,
    decimal: str | None,
    encoding: str,
) -> Arrivals:
    sheet = Sheet(path, time, encoding, "the arrival times, with time=")
    clock, texts = sheet.column(time), set(map(sheet.position, text))
    headers = _wanted(sheet, time, columns)
    found = {name: sheet.column(header) for name, header in headers.items()}
    typed = {name: found[name] for name in found if sheet.position(headers[name]) not in texts}
    mark = decimal or decimal_mark([clock, *typed.values()], sheet.delimiter)
    times = times_of(clock, mark, unit, start, format)
    values = {
        name: each.values(mark) if name in typed else each.cells for name, each in found.items()
    }
    if any(later < earlier for earlier, later in pairwise(times)):
        order = sorted(range(len(times)), key=times.__getitem__)
        times, values = sorted(times), {n: [cells[i] for i in order] for n, cells in values.items()}
    return Arrivals(tuple(times), {name: Sequence(values=cells) for name, cells in values.items()})


def _listed(headers: Iterable[str]) -> list[str]:
    return [headers] if isinstance(headers, str) else list(headers)


def _wanted(
    sheet: Sheet, time: str, columns: Iterable[str] | Mapping[str, str] | None
) -> Mapping[str, str]:
    if isinstance(columns, Mapping):
        return columns
    if columns is None:
        columns = [header for header in sheet.headers if name_of(header) not in ("", name_of(time))]
    return {name_of(header): header for header in _listed(columns)}
