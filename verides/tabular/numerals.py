"""Numbers as a file writes them: with a decimal point or comma, and perhaps in thousands."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from attrs import frozen

from verides.tabular.columns import MEND, Column
from verides.tabular.form import Form

_OTHER = {".": ",", ",": "."}
_SPACERS = "' \N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_FIRST_GROUP = "[-+]?[1-9][0-9]{0,2}"
_PLAIN = {
    mark: rf"[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    for mark in _OTHER
}
_GROUPED = {
    mark: rf"{_FIRST_GROUP}(?:[{other}{_SPACERS}][0-9]{{3}})+(?:[{mark}][0-9]+)?"
    for mark, other in _OTHER.items()
}
_NUMBER = {mark: re.compile(f"{_PLAIN[mark]}|{_GROUPED[mark]}") for mark in _OTHER}
_POINTED = {mark: str.maketrans(mark, ".", other + _SPACERS) for mark, other in _OTHER.items()}
_DOUBTFUL = re.compile(rf"{_FIRST_GROUP}([.,])[0-9]{{3}}")
"""1.234 is a little more than one, or more than a thousand."""
_SURE = rf"^(?!{_DOUBTFUL.pattern}$)"
_LARGEST_WHOLE = 2**53


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


@frozen
class Numerals:
    mark: str
    has_thousands: bool
    """Whether the other mark is known to part thousands."""
    form: Form

    @classmethod
    def of(cls, columns: Iterable[Column], delimiter: str, form: Form) -> Numerals:
        """As the first column with a number that leaves no doubt, or else as the delimiter says."""
        if form.decimal:
            return cls(form.decimal, True, form)
        numeric = (each.cells for each in columns if is_number(next(filter(None, each.cells), "")))
        texts = ["\n".join(cells) for cells in numeric]

        def shows(text: str, sign: str, number: str) -> bool:
            pattern = rf"{_SURE}(?=.*[{sign}])(?:{number})$"
            return sign in text and bool(re.search(pattern, text, re.MULTILINE))

        usual = "," if delimiter == ";" else "."
        for text in texts:
            for mark in (usual, _OTHER[usual]):
                other, grouped = _OTHER[mark], _GROUPED[mark]
                if shows(text, mark, _NUMBER[mark].pattern) or shows(text, other, grouped):
                    is_shown = any(shows(each, other, grouped) for each in texts)
                    return cls(mark, is_shown or other == delimiter, form)
        return cls(usual, False, form)

    def doubt(self, cell: str) -> str | None:
        match = None if self.has_thousands else _DOUBTFUL.fullmatch(cell)
        if not match or match[1] == self.mark:
            return None
        small, large = (self.form.option("decimal", mark) for mark in (match[1], self.mark))
        whole = cell.replace(match[1], "")
        return f"which could be in thousands. Give {large} if it is {whole}, or else {small}"

    def pointed(self, cell: str) -> str | None:
        """A number as Python writes it."""
        return cell.translate(_POINTED[self.mark]) if _NUMBER[self.mark].fullmatch(cell) else None

    def read(self, column: Column, mend: str = MEND) -> list[Any]:
        """Ints if all are whole, and otherwise floats."""
        numbers = self._quickly(column.cells) or self._carefully(column, mend)
        largest = _LARGEST_WHOLE if type(numbers[0]) is int else sys.float_info.max
        if max(numbers) > largest or min(numbers) < -largest:
            at = numbers.index(max(numbers, key=abs))
            raise column.refusal_at(at, f"which is too large. {mend}")
        return numbers

    def _quickly(self, cells: list[str]) -> list[Any]:
        """Of these few characters, Python takes for a number just what `_PLAIN` does."""
        text = "".join(cells)
        with suppress(ValueError):
            if re.fullmatch("[-+0-9]*", text):
                return list(map(int, cells))
            if re.fullmatch(f"[-+0-9eE{self.mark}]*", text):
                pointed = cells if self.mark == "." else (c.replace(",", ".") for c in cells)
                return list(map(float, pointed))
        return []

    def _carefully(self, column: Column, mend: str) -> list[Any]:
        cells = []
        for cell in column.cells:
            if problem := self.doubt(cell):
                raise column.refusal(cell, problem)
            if (pointed := self.pointed(cell)) is None:
                if not is_number(cell):
                    raise column.refusal(cell, f"but the column holds numbers. {mend}")
                other = self.form.option("decimal", _OTHER[self.mark])
                problem = f"but the decimal mark is {self.mark!r}. Mend the cell, or give {other}"
                raise column.refusal(cell, problem)
            cells.append(pointed)
        kind = int if re.fullmatch("[-+0-9]*", "".join(cells)) else float
        plain = Column(column.header, cells, column.rows, column.file)
        return plain.converted(kind, f"which is too large. {mend}")
