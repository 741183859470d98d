"""How leaves lie in words: in a row, in an event's arguments and in the state."""

from __future__ import annotations

import ctypes
import io
import struct
from array import array
from collections.abc import Sequence
from functools import cache
from itertools import chain, starmap
from typing import Any

from verides.compiler.ir import FLOAT, Rows, Type
from verides.native.code import words_of
from verides.native.runtime.machine import WORD
from verides.native.runtime.rows import CONSTANT, HEADER


class Packing:
    """The `Rows` come first, so that the collector needs to know only how many there are."""

    def __init__(self, types: tuple[Type, ...]) -> None:
        self.types = types
        self._inner = {at: packing(t.columns) for at, t in enumerate(types) if isinstance(t, Rows)}
        self._scalars = [at for at in range(len(types)) if at not in self._inner]
        self.nested = len(self._inner)
        self.width = 3 * self.nested + len(self._scalars)
        starts = {at: 3 * rank for rank, at in enumerate(self._inner)}
        starts |= {at: 3 * self.nested + rank for rank, at in enumerate(self._scalars)}
        self.places = [
            [(starts[at] + offset, word) for offset, word in enumerate(words_of(kind))]
            for at, kind in enumerate(types)
        ]
        """For each leaf, the position and type of each of its words."""
        self.words = list(chain.from_iterable(self.places))
        letters = ["d" if types[at] is FLOAT else "q" for at in self._scalars]
        self._format = struct.Struct("qqq" * self.nested + "".join(letters))

    def pack(self, leaves: Sequence[Any], buffers: list[Any], constant: bool = False) -> bytes:
        """The words of these leaves. What they point to is added to `buffers`, to be kept."""
        if not self.nested:
            return self._format.pack(*leaves)
        views = [inner.view(leaves[at], buffers, constant) for at, inner in self._inner.items()]
        return self._format.pack(*chain(*views), *(leaves[at] for at in self._scalars))

    def view(self, rows: Any, buffers: list[Any], constant: bool) -> tuple[int, int, int]:
        """A shared buffer with these rows and no room to spare."""
        rows = getattr(rows, "rows", rows)
        buffer = array("q", [1, 0, 0, self.width * WORD, CONSTANT if constant else self.nested])
        words = io.BytesIO()  # A table of data may have millions of rows.
        if self.nested:
            words.writelines([self.pack(row, buffers, constant) for row in rows])
        else:
            words.writelines(starmap(self._format.pack, rows))
        buffer.frombytes(words.getbuffer())
        buffers.append(buffer)
        address = buffer.buffer_info()[0]
        return address, address + HEADER, len(rows)

    def read(self, address: int, count: int) -> list[tuple[Any, ...]]:
        """The leaves of each of the rows that start at this address."""
        if not (count and self.width):
            return [()] * count
        return self.unpack(ctypes.string_at(address, count * self._format.size))

    def unpack(self, data: bytes) -> list[tuple[Any, ...]]:
        rows = self._format.iter_unpack(data)
        return list(map(self._leaves, rows) if self.nested else rows)

    def _leaves(self, words: tuple[Any, ...]) -> tuple[Any, ...]:
        leaves = [words[place[0][0]] for place in self.places]
        for rank, (at, inner) in enumerate(self._inner.items()):
            leaves[at] = inner.read(words[3 * rank + 1], words[3 * rank + 2])
        return tuple(leaves)


@cache
def packing(types: tuple[Type, ...]) -> Packing:
    return Packing(types)
