"""A run's streams and measures: their cells, filled from a snapshot and read back."""

from __future__ import annotations

import ctypes
from collections import defaultdict
from functools import partial
from itertools import islice, starmap
from struct import Struct
from typing import Any

from attrs import define
from rpds import HashTrieMap

from verides.kernel import streams
from verides.kernel.limits import vet_measures
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.statistics import Level, Statistics, Tally
from verides.native.blueprint import Blueprint, Use
from verides.native.host import Host, address, peek, poke
from verides.native.log import Log
from verides.native.runtime.cells import LEVEL, REST
from verides.native.runtime.machine import ALLOCATE, WORD
from verides.native.runtime.slots import STOCKING

_TALLY, _TOTAL, _LEVEL, _PAIR = map(Struct, ("q5d", "qd", "dqdd", "qq"))
_BYTES_PER_NAME = 1000
"""About what Python holds for a measure or a stream, and for its figures."""
_Cell = ctypes.c_char * _TALLY.size
_tally, _level = partial(tuple.__new__, Tally), partial(tuple.__new__, Level)


@define
class _Stream:
    name: str
    variates: streams.Variates
    buffer: Any
    at: int
    """Where its block is described."""
    end: int
    """The position that follows the block in the cell."""
    block: object = None


class Ledger:
    def __init__(self, host: Host, blueprint: Blueprint, origin: Snapshot[Any]) -> None:
        self._host, self._blueprint, self._origin = host, blueprint, origin
        self._cells: dict[tuple[Use, str], int] = {}
        self._streams: dict[int, _Stream] = {}
        self._measures: list[tuple[Use, str, tuple[Any, int]]] = []
        self._observed: dict[int, str] = {}
        self._run, self._before = (origin.seed, origin.replication), origin.statistics
        self.has_drawn = False
        self._spare: dict[int, list[int]] = defaultdict(list)
        self._block_field = REST * WORD * blueprint.words[STOCKING]
        """Where in a stream's cell its block is described."""
        for (use, name), slot in blueprint.cells.items():
            self._open(use, name, host.base + slot * WORD)
        self._fixed_streams, self._fixed_measures = len(self._streams), len(self._measures)
        levels = origin.statistics.levels
        self._levels = memoryview(host.frame)[blueprint.levels :].cast("B")
        self._levels = self._levels[: _LEVEL.size * len(levels)]
        self._load_levels(levels)
        sketches = origin.statistics.sketches
        self.log = None if sketches is None else Log(host, self._owner, sketches)

    def _owner(self, number: int) -> str | int:
        """The key of the sketch that an entry of the log is for."""
        return self._observed[number] if number > 0 else (-number - self._blueprint.levels) // LEVEL

    def _open(self, use: Use, name: str, cell: int) -> None:
        origin, self._cells[use, name] = self._origin, cell
        if isinstance(use, streams.Variates):
            position = origin.positions.get((name, use.label), 0)
            at = cell + self._block_field
            self._streams[at] = _Stream(name, use, *self._place(at), position)
        elif use == TURN:
            poke(cell, "q", origin.positions.get((name, TURN), 0))
        else:
            self._measures.append((use, name, place := self._place(cell)))
            if use == "observe":
                self._observed[cell] = name
                _TALLY.pack_into(*place, *self._before.tallies.get(name, Tally()))
            else:
                _TOTAL.pack_into(*place, False, self._before.totals.get(name, 0.0))

    def resolve(self, index: int, keys: int) -> int:
        """The cell for a name with the keys at this address."""
        use, pattern = self._blueprint.keyed[index]
        name = pattern.spelt(peek(keys, "q" * pattern.keys))
        if (use, name) not in self._cells:
            self._host.charge(_BYTES_PER_NAME)
            width = self._blueprint.width(use) * WORD
            if not (spare := self._spare[width]):
                size = (16 + len(self._cells) // 2) * width
                start = int(self._host.answer(ALLOCATE, size, 0))
                spare += range(start, start + size, width)
            self._open(use, name, spare.pop())
            vet_measures(len(self._measures), name)
        return self._cells[use, name]

    def refill(self, cell: int) -> None:
        stream, (seed, replication) = self._streams[cell], self._run
        index, offset = streams.locate(stream.end) if stream.end else (0, 0)
        stream.block = block = streams.block(seed, replication, stream.name, stream.variates, index)
        size, start, self.has_drawn = len(block), address(block), True
        stream.end += size - offset
        _PAIR.pack_into(stream.buffer, stream.at, start + offset * WORD, start + size * WORD)

    def _place(self, cell: int) -> tuple[Any, int]:
        """A buffer that holds the cell, and where. Most cells are in the frame."""
        frame, offset = self._host.frame, cell - self._host.base
        if 0 <= offset < len(frame) * WORD:
            return frame, offset
        return _Cell.from_address(cell), 0

    def rewind(self, seed: int, replication: int) -> None:
        """Follow the frame back to how it first was, for another replication."""
        self._run, self._before = (seed, replication), self._origin.statistics
        self.has_drawn = False
        if len(self._cells) > len(self._blueprint.cells):
            self._cells = dict(islice(self._cells.items(), len(self._blueprint.cells)))
            self._streams = dict(islice(self._streams.items(), self._fixed_streams))
            self._measures = self._measures[: self._fixed_measures]
            self._observed = {at: name for (_, name), at in self._cells.items()}
            self._spare.clear()
        for stream in self._streams.values():
            stream.end = 0
        if self.log:
            self.log.clear()

    def clear(self, now: int) -> None:
        """End a warm-up."""
        for use, _, place in self._measures:
            if use == "observe":
                _TALLY.pack_into(*place, *Tally())
            else:
                _TOTAL.pack_into(*place, False, 0.0)
        self._before = self._before.cleared(now)
        if self.log:
            self.log.clear()
        self._load_levels(self.statistics().cleared(now).levels)

    def _load_levels(self, levels: tuple[Level, ...]) -> None:
        self._levels[:] = b"".join(starmap(_LEVEL.pack, levels))

    def positions(self) -> HashTrieMap[tuple[str, str], int]:
        positions = self._origin.positions
        for (use, name), cell in self._cells.items():
            first, second = peek(cell, "qq")
            if first and isinstance(use, streams.Variates):
                rest, rest_end = peek(cell + REST * WORD, "qq") if self._block_field else (0, 0)
                unused = (second - first + rest_end - rest) // WORD
                end = self._streams[cell + self._block_field].end
                positions = positions.insert((name, use.label), end - unused)
            elif first and use == TURN:
                positions = positions.insert((name, TURN), first)
        return positions

    def statistics(self) -> Statistics:
        since, tallies, totals, _, _ = self._before
        observed, counted = {}, {}
        for use, name, (buffer, at) in self._measures:
            if use == "observe":
                if (parts := _TALLY.unpack_from(buffer, at))[0]:
                    observed[name] = _tally(parts)
            elif (parts := _TOTAL.unpack_from(buffer, at))[0]:
                counted[name] = parts[1]
        levels = tuple(map(_level, _LEVEL.iter_unpack(self._levels)))
        sketches = self.log.drained() if self.log else None
        return Statistics(since, tallies.update(observed), totals.update(counted), levels, sketches)
