"""A CSV file as people save it: any usual delimiter, titles above the header, and empty rows."""

from __future__ import annotations

import csv
import io
import keyword
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from verides.authoring.mistakes import NotationError
from verides.flow.columns import Column
from verides.kernel.conditions import hint

_DELIMITERS = ",;\t"
_MOST_TITLE_ROWS = 20


def name_of(header: str) -> str:
    """`Service Time (min)` as `service_time_min`."""
    name = re.sub(r"\W+", "_", header.casefold()).strip("_")
    return "_" * name[:1].isdigit() + name + "_" * keyword.iskeyword(name)


class Sheet:
    """The rows below the header, which is the first row that names the column `key`.

    `role` says what that column holds and how to name it, for a file that lacks it.
    """

    def __init__(self, path: Path, key: str, encoding: str, role: str) -> None:
        self.path, self.text = path, _text(path, encoding)
        self.top, self.delimiter, self.headers = self._header(name_of(key), role)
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

    def _header(self, key: str, role: str) -> tuple[int, str, list[str]]:
        tops = [
            (number, delimiter, row)
            for delimiter in _DELIMITERS
            for number, row in islice(self._rows(delimiter), _MOST_TITLE_ROWS)
            if "".join(row).strip()
        ]
        if not tops:
            raise NotationError("the file is empty", str(self.path))
        if headers := [top for top in tops if key in map(name_of, top[2])]:
            # With one column any delimiter fits, and a semicolon leaves decimal commas whole.
            return min(headers, key=lambda top: (-len(top[2]), top[0], top[1] != ";"))
        number, _, row = max(tops, key=lambda top: (len(top[2]), -top[0]))
        raise NotationError(
            f"no column is named `{key}`. Say which holds {role}. "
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
