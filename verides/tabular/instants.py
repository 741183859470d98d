"""Clock times, dates and lengths of time, as numbers in a model's unit."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, pairwise

from verides.authoring.mistakes import NotationError, vet_number
from verides.tabular.columns import MEND, Column
from verides.tabular.form import SECONDS, Form, unit_named
from verides.tabular.numerals import Numerals, is_number
from verides.tabular.rows import split_unit

CLOCK = re.compile(
    r"([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?\s*(?:([ap])\.?m\.?)?", re.I
)
LENGTH = re.compile(r"(?:([0-9]{1,6}) days?,? )?([0-9]{1,6})((?::[0-5][0-9]){1,2})([.,][0-9]+)?")
"""As a spreadsheet, Python or pandas writes a length of time."""
_DATED = re.compile(
    r"(?P<day>[^:]{6,30}?)(?:(?:T|,? +)(?P<clock>[0-9]{1,2}:[0-9:.,]+(?:\s?[ap]\.?m\.?)?)"
    r" ?(?P<zone>Z|UTC|GMT|[-+][0-9:]{4,5})?)?",
    re.I,
)
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_LATEST = 1e30
_SERIALS = 40_000, 55_000
"""The days of 2009 to 2050, as a spreadsheet counts them."""
_MIDNIGHT = dt.datetime(1900, 1, 1)
"""The date that `strptime` gives a clock time."""


def lengths(column: Column, form: Form, kind: str | None, mend: str) -> list[float]:
    """`kind` says what two parts are: `h:mm` or `m:ss`. `mend` says how to give it."""
    unit = _unit(column, form)

    def length(cell: str) -> float:
        if not (match := LENGTH.fullmatch(cell)):
            raise ValueError(cell)
        days, first, rest, fraction = match.groups("")
        parts = [int(first), *map(int, rest.split(":")[1:])]
        if len(parts) == 2:
            if kind is None and not fraction:
                raise column.refusal(cell, f"which could be in hours or in minutes. {mend}")
            parts.insert(0 if fraction or kind == "m:ss" else 2, 0)
        seconds = int(days or 0) * 86_400 + parts[0] * 3600 + parts[1] * 60 + parts[2]
        return (seconds + float(fraction.replace(",", ".") or 0)) / unit

    found = column.converted(length, f"which is not a length of time such as 0:05:30. {MEND}")
    opening = None if kind else CLOCK.search(str(form.start))
    if opening and 0 < int(opening[1]) * 3600 + int(opening[2]) * 60 <= min(found) * unit:
        problem = "which could be a clock time, but would count from midnight and not from start"
        raise column.refusal_at(0, f"{problem}. {mend}")
    return found


def _unit(column: Column, form: Form) -> int:
    if form.model_unit is None:
        problem = f"so the model's unit of time is needed: give {form.option('unit', 'minute')}"
        raise column.refusal_at(0, problem)
    return SECONDS[form.model_unit]


def with_dates(clock: Column, dates: Column, form: Form) -> Column:
    """Many files keep the date in a column of its own."""
    is_split = CLOCK.fullmatch(clock.cells[0]) and clock.header != dates.header
    if not is_split or (form.format and "%d" not in form.format):
        return clock
    cells = [f"{day} {time}" for day, time in zip(dates.cells, clock.cells, strict=True)]
    return Column(f"{dates.header} {clock.header}", cells, clock.rows, clock.file)


class Timeline:
    """Reads a column of times, at once or in pieces. The first piece settles the form and day."""

    def __init__(self, first: Column, numerals: Numerals) -> None:
        self.numerals, self.form, self._first = numerals, numerals.form, first
        cell = first.cells[0]
        looks_timed = re.search(r":|\d[-/]\d|\d\.\d\d?\.\d|[A-Za-z]{3}.{0,9}\d{2}", cell[:60])
        self.is_numeric = self.form.format is None and (is_number(cell) or not looks_timed)
        self._origin: dt.datetime | None = None
        self._last: list[dt.datetime] = []
        if self.is_numeric:
            self._vet_unit(first)
        else:
            self._read, self._problem = self._reader(first)

    def times(self, column: Column) -> list[float]:
        if self.is_numeric:
            times: list[float] = self.numerals.read(column)
            if (start := self.form.start) is not None:
                with suppress(ValueError):
                    start = float(start) if isinstance(start, str) else start
                vet_number("for times that are numbers, start", start, least=-float("inf"))
                times = [time - start for time in times]
            elif column is self._first:
                self._vet_serials(column, times)
        else:
            instants = column.converted(self._read, self._problem)
            self._vet_zones(column, instants)
            self._origin = origin = self._origin or self._start(min(instants))
            self._vet_midnight(column, instants)
            unit = dt.timedelta(seconds=_unit(column, self.form))
            times = [(instant - origin) / unit for instant in instants]
        if (earliest := min(times)) < 0:
            mend = f"Mend it, or give an earlier {self.form.option('start', '...')}"
            raise column.refusal_at(times.index(earliest), f"which is before the start. {mend}")
        if (latest := max(times)) > _LATEST:
            raise column.refusal_at(times.index(latest), f"which is too large for a clock. {MEND}")
        return times

    def _vet_unit(self, column: Column) -> None:
        theirs, ours = unit_named(split_unit(column.header)[1]), self.form.model_unit
        if theirs and ours and theirs != ours:
            problem = f"in {theirs}s, but the model counts in {ours}s. Give both the same unit"
            raise column.refusal_at(0, problem)

    def _vet_serials(self, column: Column, times: list[float]) -> None:
        if self.form.model_unit and min(times) > _SERIALS[0] and max(times) < _SERIALS[1]:
            problem = (
                "which could be a spreadsheet's number for a date. Format the column as dates "
                f"there, or give {self.form.option('start', '0')} if these are the model's times"
            )
            raise column.refusal_at(0, problem)

    def _reader(self, column: Column) -> tuple[Callable[[str], dt.datetime], str]:
        if (format := self.form.format) is not None:
            return partial(_by_format, format), f"which does not fit {format!r}. {MEND}"
        if CLOCK.fullmatch(column.cells[0]):
            return _clock, f"which is not a clock time such as 8:30 or 20:30:15. {MEND}"
        example = self.form.option("format", "%d/%m/%Y %H:%M")
        problem = f"which is not a date like the others. Mend it, or give a format: {example}"
        if re.match("[0-9]{4}-?[0-9W]{2}", column.cells[0]):
            return partial(_dated, _DAYS[0]), problem
        days = dict.fromkeys(m["day"] for m in map(_DATED.fullmatch, column.cells) if m)
        fitting: list[str] = []
        for day in days:  # A day that fits none is refused when it is read.
            fitting = [each for each in fitting or _DAYS if _day(each, day)] or fitting
        if not fitting:
            problem = (
                f"which is no clock time or date that is known. Give its form, as in {example}"
            )
            raise column.refusal_at(0, problem)
        for day in days:
            if len({_day(each, day) for each in fitting}) > 1:
                time = _time_format(column.cells[0])
                either = " or ".join(self.form.option("format", each + time) for each in fitting)
                cell = next(cell for cell in column.cells if cell.startswith(day))
                raise column.refusal(cell, f"which could be either of two days. Give {either}")
        # 01/01/2024 is the same day either way, and a later piece must not be guessed at.
        return partial(_agreed, fitting), problem

    def _vet_zones(self, column: Column, instants: list[dt.datetime]) -> None:
        is_local = (self._origin or instants[0]).tzinfo is None
        for at, instant in enumerate(instants):
            if (instant.tzinfo is None) != is_local:
                raise column.refusal_at(at, "but either all times have a time zone or none has")

    def _vet_midnight(self, column: Column, instants: list[dt.datetime]) -> None:
        """Sorting a log of several days by its clock times would shuffle the days together."""
        before, self._last = self._last or instants[:1], instants[-1:]
        if max(before + instants).date() != _MIDNIGHT.date():
            return
        for at, (earlier, later) in enumerate(pairwise(chain(before, instants))):
            if later < earlier:
                raise column.refusal_at(
                    at,
                    f"which is before the {earlier:%H:%M} above it, and could be the next day. "
                    "Sort the rows, or give dates, or write 25:30 for 1:30 the next morning",
                )

    def _start(self, earliest: dt.datetime) -> dt.datetime:
        """`start` is a clock time on the first day, or a date."""
        has_dates = self._read is not _clock and earliest.year != _MIDNIGHT.year
        midnight = earliest.replace(hour=0, minute=0, second=0, microsecond=0)
        if self._read is _clock:
            midnight = _MIDNIGHT
        if self.form.start is None:
            return midnight
        start = str(self.form.start)
        readers = [lambda text: midnight + (_clock(text) - _MIDNIGHT), self._read]
        for reader in readers + [dt.datetime.fromisoformat] * has_dates:
            with suppress(ValueError, OverflowError):
                origin: dt.datetime = reader(start)
                if midnight.tzinfo or not origin.tzinfo:
                    return origin.replace(tzinfo=origin.tzinfo or midnight.tzinfo)
        raise NotationError(f"start is written like the times in the file, not as {start!r}")


def _by_format(format: str, cell: str) -> dt.datetime:
    try:
        return dt.datetime.strptime(cell, format)
    except re.error as error:
        raise ValueError(format) from error


@lru_cache(maxsize=4096)
def _day(format: str, text: str) -> dt.datetime | None:
    with suppress(ValueError):
        return dt.datetime.strptime(text, format)
    return None


def _clock(cell: str) -> dt.datetime:
    """Hours may pass 24, as in a timetable that runs on past midnight."""
    if not (match := CLOCK.fullmatch(cell)) or (match[4] and int(match[1]) > 12):
        raise ValueError(cell)
    hours = int(match[1]) % 12 + 12 * (match[4] in "pP") if match[4] else int(match[1])
    seconds = float(match[3].replace(",", ".")) if match[3] else 0
    return _MIDNIGHT + dt.timedelta(0, hours * 3600 + int(match[2]) * 60 + seconds)


def _dated(format: str, cell: str) -> dt.datetime:
    """A day in this format, and perhaps a clock time and a zone. ISO 8601 is always read."""
    with suppress(ValueError):
        if ":" in cell or "." not in cell:  # It would take 08.30 for 0.3 s past eight.
            return dt.datetime.fromisoformat(cell)
    if not ((match := _DATED.fullmatch(cell)) and (day := _day(format, match["day"]))):
        raise ValueError(cell)
    instant = day + (_clock(match["clock"] or "0:00") - _MIDNIGHT)
    if zone := match["zone"]:
        return instant.replace(tzinfo=dt.UTC if zone.isalpha() else _by_format("%z", zone).tzinfo)
    return instant


def _agreed(formats: list[str], cell: str) -> dt.datetime:
    (instant,) = {_dated(format, cell) for format in formats}
    return instant


def _time_format(cell: str) -> str:
    """What `strptime` needs after the day, for a message that can be copied."""
    match = _DATED.fullmatch(cell)
    if not (match and (clock := CLOCK.fullmatch(match["clock"] or ""))):
        return ""
    seconds = ":%S" * bool(clock[3]) + ".%f" * ("." in (clock[3] or ""))
    return f" %I:%M{seconds} %p" if clock[4] else f" %H:%M{seconds}"
