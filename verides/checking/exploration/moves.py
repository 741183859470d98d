"""Steps that test and change counts by constants, as a Petri net's do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

Pairs = Sequence[tuple[int, int]]


class Move(Protocol):
    @property
    def needs(self) -> Pairs: ...
    @property
    def limits(self) -> Pairs: ...
    @property
    def changes(self) -> Pairs: ...


class Level(NamedTuple):
    """Moves of one priority. They are tried only if none of an earlier level is possible."""

    moves: Sequence[int]
    is_vanishing: bool


class Use(NamedTuple):
    """Of one count, by a move that is possible only if `need <= count < limit`."""

    need: int = 0
    limit: float = math.inf
    change: int = 0

    @property
    def is_test(self) -> bool:
        return self.need > 0 or self.limit < math.inf


def uses_of(move: Move) -> dict[int, Use]:
    """By row, for those that it touches."""
    needs, limits, changes = dict(move.needs), dict(move.limits), dict(move.changes)
    return {
        row: Use(needs.get(row, 0), limits.get(row, math.inf), changes.get(row, 0))
        for row in needs | limits | changes
    }
