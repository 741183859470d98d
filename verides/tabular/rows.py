"""A CSV file as people save it, as a header and a stream of numbered rows."""

from __future__ import annotations

import csv
import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias
from unicodedata import normalize

from verides.authoring.mistakes import NotationError
from verides.files.inputs import LONGEST_LINE, MOST_COLUMNS
from verides.kernel.places import nearby
from verides.kernel.spelling import hint
from verides.tabular.form import Form

Chunk: TypeAlias = tuple[Sequence[int], list[list[str]]]
"""Some rows, and the number of each as a spreadsheet shows it."""
CHUNK = 1000
_DELIMITERS = ";,\t|"
"""With one column any fits, and the first leaves decimal commas whole."""
_MOST_TITLE_ROWS, _LINES_SEARCHED = 50, 100
_FIGURE = re.compile(r"^\W*\d|\d[:./-]\d")
"""A number, a date or a time of day."""


def name_of(header: str) -> str:
    """`Service Time (min)` as `service_time_min`."""
    name = re.sub(r"\W+", "_", normalize("NFKC", header).casefold()).strip("_")
    return "_" * name[:1].isdigit() + name + "_" * keyword.iskeyword(name)


def split_unit(header: str) -> tuple[str, str]:
    """`Time (min)` as `Time` and `min`."""
    match = re.fullmatch(r"([^(\[]+)[(\[]([^)\]]*)[)\]]\s*", header)
    return (match[1], match[2]) if match else (header, "")


def quoted(cell: str) -> str:
    return repr(cell[:60]) + "..." * (len(cell) > 60)


def position(headers: Sequence[str], wanted: str, place: str) -> int:
    """The header that is spelt so but for case and spacing, or else but for a unit."""
    for spelling in (name_of, lambda header: name_of(split_unit(header)[0])):
        word = name_of(wanted)
        found = [at for at, header in enumerate(headers) if word and spelling(header) == word]
        if len(found) > 1 or not word:  # `Cost ($)` and `Cost (€)` can still be told apart.
            found = [at for at, header in enumerate(headers) if header == wanted] or found
        if len(found) > 1:
            which = f"columns {found[0] + 1} and {found[1] + 1}"
            raise NotationError(f"two columns are named `{wanted}`: {which}. Rename one", place)
        if found:
            return found[0]
    mend = hint(wanted, [header[:60] for header in headers]) or f" {listing(headers)}"
    raise NotationError(f"no column is named `{wanted}`.{mend}", place)


def date_position(headers: Sequence[str]) -> int | None:
    return next((at for at, header in enumerate(headers) if name_of(header) == "date"), None)


def listing(headers: Sequence[str]) -> str:
    return f"This row has {', '.join(map(quoted, headers[:12]))}"


class Rows:
    """The rows below the header, to be read once. Blank ones are left out.

    The header is a row that names one of `keys`. `role` says what that column holds and how to
    name it, for a file that lacks it.
    """

    def __init__(self, path: Path, keys: Sequence[str], form: Form, role: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        self.path, self.form, self._last_line = path, form, ""
        self.name = nearby(path)
        lines = self._lines()
        head = list(islice(lines, _LINES_SEARCHED))
        self.top, delimiter, headers = self._header(head, [*map(name_of, keys)], role)
        width = max(at for at, header in enumerate(headers, 1) if header.strip())
        self.headers = [header.strip() for header in headers[:width]]
        self.delimiter = delimiter if len(headers) > 1 else ""
        rest = chain(head, lines)
        list(islice(_reader(rest, delimiter), self.top))  # A title's quotes need not be in order.
        self._body = _reader(rest, delimiter, strict=True)

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}"

    def position(self, header: str) -> int:
        return position(self.headers, header, self.place(self.top))

    def __iter__(self) -> Iterator[Chunk]:
        width, done = len(self.headers), self.top
        short: list[int] = []
        while rows := self._next_rows(done):
            numbers, done = range(done + 1, done + len(rows) + 1), done + len(rows)
            if set(map(len, rows)) == {width} and all(row[0].strip() for row in rows):
                yield numbers, rows
                continue
            kept = {n: row for n, row in zip(numbers, rows, strict=True) if "".join(row).strip()}
            short = [*short, *(n for n, row in kept.items() if len(row) < width)][:2]
            yield list(kept), [self._fitted(number, row) for number, row in kept.items()]
        if short == [done] and done > self.top + 1 and not self._last_line.endswith(("\n", "\r")):
            problem = "the file ends in the middle of this row. Save it again, or end the row"
            raise NotationError(problem, self.place(done))

    def _next_rows(self, done: int) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            for row in islice(self._body, CHUNK):
                if len(row) > MOST_COLUMNS:
                    raise self._too_wide(done + len(rows) + 1)
                rows.append(row)
        except csv.Error:
            problem = (
                "a quote here is not closed, or text follows it. Close it, and within quotes "
                'write a quote as ""'
            )
            raise NotationError(problem, self.place(done + len(rows) + 1)) from None
        return rows

    def _too_wide(self, row: int) -> NotationError:
        problem = f"this row has more than {MOST_COLUMNS:,} cells. Give each record its own row"
        return NotationError(problem, self.place(row))

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        width = len(self.headers)
        if extra := next(filter(str.strip, row[width:]), None):
            raise NotationError(
                f"this row has more cells than the header has names: {quoted(extra)} is left over. "
                f"Name its column, or put quotes round a cell with {self.delimiter or ';'!r} in it",
                self.place(number),
            )
        return row[:width] + [""] * (width - len(row))

    def _header(self, head: list[str], keys: list[str], role: str) -> tuple[int, str, list[str]]:
        """Of the rows that name a key, the first with most names. Most titles have fewer."""
        best: tuple[tuple[bool, int, int, int], int, str, list[str]] | None = None
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                for number, row in enumerate(islice(_reader(head, delimiter), _MOST_TITLE_ROWS), 1):
                    if len(row) > MOST_COLUMNS:
                        raise self._too_wide(number)
                    rank = *_merit(row, keys), -number, len(row)
                    if _is_filled(row) and (best is None or rank > best[0]):
                        best = rank, number, delimiter, row
        if best is None:
            problem = f"the file is empty. It needs a header that names `{keys[0]}`, and then rows"
            raise NotationError(problem, self.name)
        (has_key, *_), number, delimiter, row = best
        number, row = _below_titles(_reader(head, delimiter), number, row, keys)
        if has_key:
            return number, delimiter, row
        if any("\0" in line for line in head):
            raise self._not_text(self.name)
        problem = f"no column is named `{keys[0]}`. Say which holds {role}. {listing(row)}"
        raise NotationError(problem, self.place(number))

    def _lines(self) -> Iterator[str]:
        read = 0
        try:
            with self.path.open(encoding=self.form.encoding, newline="") as file:
                for read, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                    if len(line) > LONGEST_LINE:
                        problem = f"this line has more than {LONGEST_LINE:,} characters"
                        raise NotationError(f"{problem}. Is it a CSV file?", self.place(read))
                    self._last_line = line
                    yield normalize("NFC", line)  # macOS may save an accent apart from its letter.
        except NotationError:
            raise
        except UnicodeDecodeError as error:
            read += error.object.count(b"\n", 0, error.start)
            raise self._not_text(self.place(read + 1)) from None
        except IsADirectoryError:
            raise NotationError("this is a folder. Name a CSV file in it", self.name) from None
        except OSError as error:
            raise NotationError(f"cannot read it: {error.strerror}", self.name) from None
        except (LookupError, ValueError) as error:
            raise NotationError(f"cannot read it: {error}", self.name) from None

    def _not_text(self, place: str) -> NotationError:
        option, name = self.form.option, self.form.encoding.upper().removesuffix("-SIG")
        return NotationError(
            f'this is not {name} text. In a spreadsheet, save it as "CSV UTF-8". Or give '
            f'{option("encoding", "cp1252")} for Excel\'s plain "CSV", or '
            f'{option("encoding", "utf-16")} for its "Unicode Text"',
            place,
        )


def _merit(row: list[str], keys: list[str]) -> tuple[bool, int]:
    """Whether it names a key, and how many names it has."""
    names = [name_of(split_unit(cell[:200])[0]) for cell in row]
    has_key = not {*names, *(name_of(cell[:200]) for cell in row)}.isdisjoint(keys)
    return has_key, sum(name[:1].isalpha() for name in names)


def _is_filled(row: list[str]) -> bool:
    return any(name_of(split_unit(cell[:200])[0]) for cell in row)


def _below_titles(
    rows: Iterator[list[str]], number: int, row: list[str], keys: list[str]
) -> tuple[int, list[str]]:
    """A title can look like a header. Of such rows, the last before any figure is the header."""
    (has_key, width), last = _merit(row, keys), (number, row)
    with suppress(csv.Error):
        for at, below in islice(enumerate(rows, 1), number, _MOST_TITLE_ROWS + 1):
            if any(_FIGURE.search(cell[:200]) for cell in below):
                return last
            also_has_key, names = _merit(below[:MOST_COLUMNS], keys)
            if also_has_key == has_key and names >= max(1, min(width, 2)):
                last = at, below
    return number, row


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
