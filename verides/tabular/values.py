"""A column as values of one kind: numbers, lengths of time, truth values or text."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, get_args

from verides.tabular.columns import MEND, Column, unguarded
from verides.tabular.instants import LENGTH, lengths
from verides.tabular.numerals import Numerals, is_number

Kind: TypeAlias = Literal["text", "truth", "h:mm", "m:ss"]
KINDS: tuple[str, ...] = get_args(Kind)


def _words(true: str, false: str) -> dict[str, bool]:
    return dict.fromkeys(true.split(), True) | dict.fromkeys(false.split(), False)


_SAVED = _words("true wahr vrai verdadero verdadeiro vero waar", "false falsch faux falso onwaar")
"""As a spreadsheet saves them, in the language of its menus."""
_ANSWERS = _words("yes y", "no n")
TRUTH = _SAVED | _ANSWERS | _words("1", "0")


def vet_delays(column: Column, values: list[Any]) -> None:
    problem = f"but it is used as a length of time, which is a number, 0 or more. {MEND}"
    if isinstance(values[0], str):
        raise column.refusal_at(0, problem)
    if (least := min(values)) < 0:
        raise column.refusal_at(values.index(least), problem)


def values_of(column: Column, numerals: Numerals, kind: str | None) -> list[Any]:
    """One stray word must not turn a column of numbers into text, so it is refused."""

    def kinds(word: str) -> str:
        return f'kinds={{"{column.header[:60]}": "{word}"}}'

    mend = f"Mend it, or leave the column out with columns=, or give {kinds('text')}"
    if kind is None and is_number(column.cells[0]):
        return numerals.read(column, mend)
    cells = dict.fromkeys(column.cells)
    if kind is None and any(map(is_number, cells)):
        return numerals.read(column, mend)
    if kind in ("h:mm", "m:ss") or (kind is None and any(map(LENGTH.fullmatch, cells))):
        return lengths(column, numerals.form, kind, f'Give {kinds("h:mm")}, or "m:ss" or "text"')
    words = {cell.lower() for cell in cells}
    if kind == "truth" or (kind is None and words & _SAVED.keys()):
        problem = f"but the column holds true and false. {mend}"
        return column.converted(lambda cell: TRUTH[cell.lower()], problem)
    if kind is None and {""} != words <= {"", *_ANSWERS}:
        # As text "no" would count as true, and as a truth value it would not equal "no".
        problem = f'which could be a truth value or text. Give {kinds("truth")}, or "text"'
        raise column.refusal(next(filter(None, cells)), problem)
    text = {cell: unguarded(cell) for cell in cells}
    return list(map(text.__getitem__, column.cells))
