"""A run's streams and measures: their cells, filled from a snapshot and read back."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from attrs import define

from verides.kernel import streams
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.statistics import Level, Statistics, Tally
from verides.native.blueprint import Blueprint, Use
from verides.native.host import Host, address, peek, poke
from verides.native.runtime.cells import REST
from verides.native.runtime.machine import ALLOCATE, WORD
from verides.native.runtime.slots import STOCKING

_TALLY, _TOTAL, _LEVEL = "q5d", "qd", "dqdd"


@define
class _Stream:
    name: str
    variates: streams.Variates
    end: int
    """The position that follows the block in the cell."""
    block: object = None


class Ledger:
    def __init__(self, host: Host, blueprint: Blueprint, origin: Snapshot[Any]) -> None:
        self._host, self._blueprint, self._origin = host, blueprint, origin
        self._cells: dict[tuple[Use, str], int] = {}
        self._streams: dict[int, _Stream] = {}
        self._spare: dict[int, list[int]] = defaultdict(list)
        self._block_field = REST * WORD * blueprint.words[STOCKING]
        """Where in a stream's cell its block is described."""
        for (use, name), slot in blueprint.cells.items():
            self._open(use, name, host.base + slot * WORD)
        self._levels = host.base + blueprint.levels * WORD
        levels = origin.statistics.levels
        poke(self._levels, _LEVEL * len(levels), *(part for level in levels for part in level))

    def _open(self, use: Use, name: str, cell: int) -> None:
        origin, self._cells[use, name] = self._origin, cell
        if isinstance(use, streams.Variates):
            position = origin.positions.get((name, use.label), 0)
            self._streams[cell + self._block_field] = _Stream(name, use, position)
        elif use == TURN:
            poke(cell, "q", origin.positions.get((name, TURN), 0))
        elif use == "observe":
            poke(cell, _TALLY, *origin.statistics.tallies.get(name, Tally()))
        else:
            poke(cell, _TOTAL, False, origin.statistics.totals.get(name, 0.0))

    def resolve(self, index: int, keys: int) -> int:
        """The cell for a name with the keys at this address."""
        use, pattern = self._blueprint.keyed[index]
        name = pattern.spelt(peek(keys, "q" * pattern.keys))
        if (use, name) not in self._cells:
            width = self._blueprint.width(use) * WORD
            if not (spare := self._spare[width]):
                size = (16 + len(self._cells) // 2) * width
                start = int(self._host.answer(ALLOCATE, size, 0))
                spare += range(start, start + size, width)
            self._open(use, name, spare.pop())
        return self._cells[use, name]

    def refill(self, cell: int) -> None:
        stream, origin = self._streams[cell], self._origin
        index, offset = streams.locate(stream.end)
        block = streams.block(origin.seed, origin.replication, stream.name, stream.variates, index)
        stream.block, stream.end = block, stream.end + len(block) - offset
        start = address(block)
        poke(cell, "qq", start + offset * WORD, start + block.nbytes)

    def close(self) -> tuple[Any, Statistics]:
        """The streams' positions, and the statistics."""
        positions = self._origin.positions
        since, tallies, totals, levels = self._origin.statistics
        for (use, name), cell in self._cells.items():
            first, second = peek(cell, "qq")
            if not first:
                continue
            if isinstance(use, streams.Variates):
                rest, rest_end = peek(cell + REST * WORD, "qq") if self._block_field else (0, 0)
                unused = (second - first + rest_end - rest) // WORD
                end = self._streams[cell + self._block_field].end
                positions = positions.insert((name, use.label), end - unused)
            elif use == TURN:
                positions = positions.insert((name, TURN), first)
            elif use == "observe":
                tallies = tallies.insert(name, Tally(*peek(cell, _TALLY)))
            else:
                totals = totals.insert(name, peek(cell, _TOTAL)[1])
        parts = peek(self._levels, _LEVEL * len(levels))
        levels = tuple(Level(*parts[at : at + 4]) for at in range(0, len(parts), 4))
        return positions, Statistics(since, tallies, totals, levels)
