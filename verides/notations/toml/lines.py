"""Where each key and item of a TOML text stands. The parser keeps no positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import tomli

Address: TypeAlias = tuple[str | int, ...]
_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"'''
    r"""|'''.*?'{3,5}|'[^']*'"""
    r"""|#[^\n]*|[][{},=\n]|[^][{},=\n"'#]+""",
    re.DOTALL,
)


def lines_of(text: str) -> dict[Address, int]:
    """The line on which each address first appears, in a text that is known to be valid."""
    return _Scan(text).lines


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(f"{text}\n"):
        if token == "\n" or not (token.isspace() or token.startswith("#")):
            yield token, line
        line += token.count("\n")


@lru_cache(maxsize=256)
def _keys(written: str) -> tuple[str, ...]:
    keys: list[str] = []
    nest: Any = tomli.loads(f"{written} = 0")
    while nest:
        ((key, nest),) = nest.items()
        keys.append(key)
    return tuple(keys)


class _Scan:
    def __init__(self, text: str) -> None:
        self.lines: dict[Address, int] = {}
        self._left = list(_tokens(text))[::-1]
        self._lengths: Counter[Address] = Counter()
        table: Address = ()
        while self._skip("\n"):
            if self._left[-1][0] == "[":
                table = self._header()
            else:
                self._pair(table)

    def _skip(self, *tokens: str) -> bool:
        """Whether anything is left."""
        while self._left and self._left[-1][0] in tokens:
            self._left.pop()
        return bool(self._left)

    def _until(self, *ends: str) -> str:
        taken = []
        while self._left[-1][0] not in ends:
            taken.append(self._left.pop()[0])
        return "".join(taken)

    def _mark(self, address: Address) -> None:
        for length in range(1, len(address) + 1):
            self.lines.setdefault(address[:length], self._left[-1][1])

    def _header(self) -> Address:
        is_array = self._left[-2][0] == "["
        self._skip("[")
        address: Address = ()
        for key in _keys(self._until("]")):
            if address in self._lengths:
                address += (self._lengths[address] - 1,)
            address += (key,)
        if is_array:
            self._lengths[address] += 1
            address += (self._lengths[address] - 1,)
        self._mark(address)
        self._skip("]")
        return address

    def _pair(self, table: Address) -> None:
        address = table + _keys(self._until("="))
        self._skip("=")
        self._value(address)

    def _value(self, address: Address) -> None:
        self._mark(address)
        if self._left[-1][0] not in ("[", "{"):
            self._until(",", "]", "}", "\n")
            return
        is_array, index = self._left.pop()[0] == "[", 0
        while self._skip(",", "\n") and self._left[-1][0] not in ("]", "}"):
            if is_array:
                self._value((*address, index))
            else:
                self._pair(address)
            index += 1
        self._left.pop()
