"""A CSV file as people save it: any usual delimiter, titles above the header, and empty rows."""

from __future__ import annotations

import csv
import hashlib
import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from verides.authoring.mistakes import NotationError
from verides.flow.columns import Column
from verides.kernel.conditions import hint

T = TypeVar("T")
_DELIMITERS = ",;\t"
_MOST_TITLE_ROWS, _LINES_SEARCHED = 20, 200


def name_of(header: str) -> str:
    """`Service Time (min)` as `service_time_min`."""
    name = re.sub(r"\W+", "_", header.casefold()).strip("_")
    return "_" * name[:1].isdigit() + name + "_" * keyword.iskeyword(name)


def digest_of(path: Path) -> str | None:
    """None unless it is an ordinary file that can be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def remembered(read: Callable[..., T], path: Path, *options: Any) -> T:
    """`read(path, *options)`, which is done again only if the file or an option has changed.

    A sweep or a report loads its spec anew for each point.
    """
    if (digest := digest_of(path)) is None:
        return read(path, *options)
    place = _place_for(read, path, digest, repr(options))
    if not place:
        place.append(read(path, *options))
    found: T = place[0]
    return found


@lru_cache(maxsize=8)
def _place_for(*key: object) -> list[Any]:
    return []


class Rows:
    """The rows below the header, read once and one at a time, each with its number.

    The header is the first row that names one of `keys`. `role` says what that column holds and
    how to name it, for a file that lacks it.
    """

    def __init__(self, path: Path, keys: Sequence[str], encoding: str, role: str) -> None:
        self.path, self._lines = path, _lines(path, encoding)
        self._head = list(islice(self._lines, _LINES_SEARCHED))
        self.top, self.delimiter, self.headers = self._header([*map(name_of, keys)], role)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        width = max(at for at, header in enumerate(self.headers, 1) if header.strip())
        rows = self._rows(chain(self._head, self._lines), self.delimiter, strict=True)
        for number, row in islice(rows, self.top, None):
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise NotationError(
                        f"this row has more cells than the header has names. A cell with "
                        f"{self.delimiter!r} in it needs quotes",
                        f"{self.path}, row {number}",
                    )
                row = (row + [""] * width)[:width]
            if row[0].strip() or "".join(row).strip():
                yield number, row

    def _rows(
        self, lines: Iterable[str], delimiter: str, *, strict: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                yield number, row
        except csv.Error as error:
            problem = f"a quote here is not closed, or text follows it ({error})"
            raise NotationError(problem, f"{self.path}, row {number + 1}") from None

    def _header(self, keys: list[str], role: str) -> tuple[int, str, list[str]]:
        tops = [
            (number, delimiter, row)
            for delimiter in _DELIMITERS
            for number, row in islice(self._rows(self._head, delimiter), _MOST_TITLE_ROWS)
            if "".join(row).strip()
        ]
        if not tops:
            raise NotationError("the file is empty", str(self.path))
        if headers := [top for top in tops if set(keys) & set(map(name_of, top[2]))]:
            # With one column any delimiter fits, and a semicolon leaves decimal commas whole.
            return min(headers, key=lambda top: (-len(top[2]), top[0], top[1] != ";"))
        number, _, row = max(tops, key=lambda top: (len(top[2]), -top[0]))
        raise NotationError(
            f"no column is named `{keys[0]}`. Say which holds {role}. "
            f"This row has {', '.join(map(repr, row[:12]))}",
            f"{self.path}, row {number}",
        )

    def position(self, header: str) -> int:
        names = [name_of(each) for each in self.headers]
        if names.count(name_of(header)) == 1 and name_of(header):
            return names.index(name_of(header))
        how_many = "two columns are" if name_of(header) in names else "no column is"
        mend = "" if name_of(header) in names else hint(header, self.headers)
        raise NotationError(f"{how_many} named `{header}`.{mend}", f"{self.path}, row {self.top}")


class Sheet(Rows):
    """All the rows at once."""

    def __init__(self, path: Path, key: str, encoding: str, role: str) -> None:
        super().__init__(path, [key], encoding, role)
        self.numbers: list[int] = []
        self.rows: list[tuple[str, ...]] = []
        for number, row in self:
            self.numbers.append(number)
            self.rows.append(tuple(row))
        if not self.rows:
            raise NotationError("there is no row below the header", str(path))

    def column(self, header: str) -> Column:
        at = self.position(header)
        cells = [row[at].strip() for row in self.rows]
        return Column(self.headers[at].strip(), cells, self.numbers, str(self.path))


def _lines(path: Path, encoding: str) -> Iterator[str]:
    read = 0
    try:
        with path.open(encoding=encoding, newline="") as file:
            for line in file:
                read += 1
                yield line
    except UnicodeDecodeError as error:
        row = read + error.object.count(b"\n", 0, error.start) + 1
        problem = f'this is not {error.encoding} text. Save it as "CSV UTF-8", or give encoding='
        raise NotationError(problem, f"{path}, row {row}") from None
    except OSError as error:
        raise NotationError(f"cannot read {path}: {error.strerror}") from None
    except (LookupError, ValueError) as error:
        raise NotationError(f"cannot read {path}: {error}") from None
