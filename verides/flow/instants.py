"""A column of numbers, clock times or dates, as times on a model's clock."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from verides.authoring.mistakes import NotationError, vet_number, vet_word
from verides.flow.columns import Column

Unit: TypeAlias = Literal["second", "minute", "hour", "day", "week"]
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_CLOCK = re.compile(
    r"([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?\s*(?:([ap])\.?m\.?)?"
)
_MIDNIGHT = dt.datetime(1900, 1, 1)
"""The date that `strptime` gives a clock time."""
_FORMS = (
    "which is not a date such as 2024-03-01 08:30. For another form, give a format= such as "
    '"%d/%m/%Y %H:%M"'
)


def times_of(
    column: Column, mark: str, unit: str | None, start: Any, format: str | None
) -> list[float]:
    """The first cell tells the form of all."""
    first = column.cells[0]
    if format is None and not re.search(r":|\d[-/]\d|\d\.\d+\.\d|[A-Za-z]{3}.*\d{4}", first):
        times: list[float] = column.numbers(mark)
        if unit is not None:  # A spreadsheet may have saved its dates as numbers of days.
            raise column.refusal(
                first, "but unit= is for clock times and dates. Numbers are in the model's own unit"
            )
        if start is not None:
            vet_number("for times that are numbers, start", start, least=-float("inf"))
            times = [time - start for time in times]
    else:
        instants, origin = _instants(column, start, format)
        if unit is None:
            raise column.refusal(
                first, 'so the model\'s unit of time is needed: give unit="minute"'
            )
        vet_word("unit", singular := str(unit).lower().removesuffix("s"), list(_SECONDS))
        length = dt.timedelta(seconds=_SECONDS[singular])
        times = [(instant - origin) / length for instant in instants]
    if (earliest := min(times)) < 0:
        raise column.refusal(column.cells[times.index(earliest)], "which is before the start")
    return times


def _instants(column: Column, start: Any, format: str | None) -> tuple[list[Any], dt.datetime]:
    read: Callable[[str], dt.datetime]
    if format is not None:
        read, problem = lambda cell: _by_format(cell, format), f"which does not fit {format!r}"
    elif _CLOCK.fullmatch(column.cells[0].lower()):
        read, problem = _clock, "which is not a clock time such as 8:30 or 20:30:15"
    else:
        read, problem = dt.datetime.fromisoformat, _FORMS
    instants = column.converted(read, problem)
    is_local = instants[0].tzinfo is None
    for cell, instant in zip(column.cells, instants, strict=True):
        if (instant.tzinfo is None) != is_local:
            raise column.refusal(cell, "but either all times have a time zone or none has")
    earliest = min(instants)
    has_dates = read is not _clock and earliest.year != _MIDNIGHT.year
    if not has_dates:
        _vet_midnight(column, instants)
    midnight = earliest.replace(hour=0, minute=0, second=0, microsecond=0)
    if read is _clock:
        midnight = _MIDNIGHT
    return instants, midnight if start is None else _origin(str(start), read, midnight, has_dates)


def _by_format(cell: str, format: str) -> dt.datetime:
    try:
        return dt.datetime.strptime(cell, format)
    except re.error as error:
        raise ValueError(format) from error


def _clock(cell: str) -> dt.datetime:
    """Hours may pass 24, as in a timetable that runs on past midnight."""
    if not (match := _CLOCK.fullmatch(cell.lower())) or (match[4] and int(match[1]) > 12):
        raise ValueError(cell)
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    seconds = float(match[3].replace(",", ".")) if match[3] else 0
    return _MIDNIGHT + dt.timedelta(0, hours * 3600 + int(match[2]) * 60 + seconds)


def _vet_midnight(column: Column, instants: list[dt.datetime]) -> None:
    """Sorting a log of several days by its clock times would shuffle the days together."""
    if max(instants) - _MIDNIGHT.replace(tzinfo=instants[0].tzinfo) >= dt.timedelta(days=1):
        return
    for at, (earlier, later) in enumerate(pairwise(instants), 1):
        if later < earlier:
            raise NotationError(
                f"`{column.header}` goes back from {column.cells[at - 1]} to {column.cells[at]}, "
                "which could be the next day. Sort the rows, or give dates, or write 25:30 for "
                "half past one the next morning",
                f"{column.file}, row {column.rows[at]}",
            )


def _origin(
    start: str, read: Callable[[str], dt.datetime], midnight: dt.datetime, has_dates: bool
) -> dt.datetime:
    """`start` is a clock time on the first day, or a date."""
    readers = [lambda text: midnight + (_clock(text) - _MIDNIGHT), read]
    for reader in readers + [dt.datetime.fromisoformat] * has_dates:
        try:
            origin: dt.datetime = reader(start)
        except (ValueError, OverflowError):
            continue
        if midnight.tzinfo or not origin.tzinfo:
            return origin.replace(tzinfo=origin.tzinfo or midnight.tzinfo)
    raise NotationError(f"start is written like the times in the file, not as {start!r}")
