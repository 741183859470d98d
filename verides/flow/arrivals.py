"""Arrivals from a CSV file: a column of times, and one for each attribute."""

from __future__ import annotations

import csv
import io
import keyword
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

from verides.authoring.mistakes import NotationError, vet_word
from verides.flow.columns import Column, decimal_mark
from verides.flow.instants import Unit, times_of
from verides.kernel.conditions import hint
from verides.kernel.distributions import Sequence

_DELIMITERS = ",;\t"
_MOST_TITLE_ROWS = 20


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
    sheet = _Sheet(Path(file), _name(time), encoding)
    clock, texts = sheet.column(time), {sheet.position(header) for header in _listed(text)}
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


def _name(header: str) -> str:
    """`Service Time (min)` as `service_time_min`."""
    name = re.sub(r"\W+", "_", header.casefold()).strip("_")
    return "_" * name[:1].isdigit() + name + "_" * keyword.iskeyword(name)


def _wanted(
    sheet: _Sheet, time: str, columns: Iterable[str] | Mapping[str, str] | None
) -> Mapping[str, str]:
    if isinstance(columns, Mapping):
        return columns
    if columns is None:
        columns = [header for header in sheet.headers if _name(header) not in ("", _name(time))]
    return {_name(header): header for header in _listed(columns)}


class _Sheet:
    """The rows below the header, which is the first row that names the column of times."""

    def __init__(self, path: Path, time: str, encoding: str) -> None:
        self.path, self.text = path, _text(path, encoding)
        self.top, self.delimiter, self.headers = self._header(time)
        self.numbers: list[int] = []
        self.rows: list[tuple[str, ...]] = []
        width = max(at for at, header in enumerate(self.headers, 1) if header.strip())
        for number, row in islice(self._rows(self.delimiter, strict=True), self.top, None):
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise NotationError(
                        f"this row has more cells than the header has names. A cell with "
                        f"{self.delimiter!r} in it needs quotes",
                        f"{path}, row {number}",
                    )
                row = (row + [""] * width)[:width]
            if row[0].strip() or "".join(row).strip():
                self.numbers.append(number)
                self.rows.append(tuple(row))
        if not self.rows:
            raise NotationError("there is no row below the header", str(path))

    def _rows(self, delimiter: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        lines = io.StringIO(self.text, newline="")
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                yield number, row
        except csv.Error as error:
            problem = f"a quote here is not closed, or text follows it ({error})"
            raise NotationError(problem, f"{self.path}, row {number + 1}") from None

    def _header(self, time: str) -> tuple[int, str, list[str]]:
        tops = [
            (number, delimiter, row)
            for delimiter in _DELIMITERS
            for number, row in islice(self._rows(delimiter), _MOST_TITLE_ROWS)
            if "".join(row).strip()
        ]
        if not tops:
            raise NotationError("the file is empty", str(self.path))
        if headers := [top for top in tops if time in map(_name, top[2])]:
            # With one column any delimiter fits, and a semicolon leaves decimal commas whole.
            return min(headers, key=lambda top: (-len(top[2]), top[0], top[1] != ";"))
        number, _, row = max(tops, key=lambda top: (len(top[2]), -top[0]))
        raise NotationError(
            f"no column is named `{time}`. Say which holds the arrival times, with time=. "
            f"This row has {', '.join(map(repr, row[:12]))}",
            f"{self.path}, row {number}",
        )

    def position(self, header: str) -> int:
        names = [_name(each) for each in self.headers]
        if names.count(_name(header)) == 1 and _name(header):
            return names.index(_name(header))
        how_many = "two columns are" if _name(header) in names else "no column is"
        mend = "" if _name(header) in names else hint(header, self.headers)
        raise NotationError(f"{how_many} named `{header}`.{mend}", f"{self.path}, row {self.top}")

    def column(self, header: str) -> Column:
        at = self.position(header)
        cells = [row[at].strip() for row in self.rows]
        return Column(self.headers[at].strip(), cells, self.numbers, str(self.path))


def _text(path: Path, encoding: str) -> str:
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        problem = f'this is not {error.encoding} text. Save it as "CSV UTF-8", or give encoding='
        raise NotationError(problem, f"{path}, row {row}") from None
    except OSError as error:
        raise NotationError(f"cannot read {path}: {error.strerror}") from None
    except (LookupError, ValueError) as error:
        raise NotationError(f"cannot read {path}: {error}") from None
