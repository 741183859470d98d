"""Which moves can change places, so that a search need go round only one side of their diamond."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from verides.native.runtime.search.vectors import KINDS

Pairs = Sequence[tuple[int, int]]
_MOST_USES = 64
"""Of one count. Past that they are not compared in pairs, and all keep their order."""


class Move(Protocol):
    @property
    def needs(self) -> Pairs: ...
    @property
    def limits(self) -> Pairs: ...
    @property
    def changes(self) -> Pairs: ...


class _Use(NamedTuple):
    """Of one count, by a move that is possible if `need <= count < limit`."""

    need: int
    limit: float
    change: int

    def then(self, second: _Use) -> tuple[int, float]:
        """The need and the limit of both in turn."""
        return max(self.need, second.need - self.change), min(
            self.limit, second.limit - self.change
        )

    def can_yield_to(self, second: _Use) -> bool:
        """Whether `second` can go first wherever it can follow."""
        (need, limit), (swapped_need, swapped_limit) = self.then(second), second.then(self)
        return swapped_need <= need and limit <= swapped_limit


def kinds_of(moves: Sequence[Move]) -> list[int]:
    """Moves with the same changes are of one kind. So are others, once the kinds run out."""
    numbers: dict[frozenset[tuple[int, int]], int] = {}
    changes = (frozenset(pair for pair in move.changes if pair[1]) for move in moves)
    return [numbers.setdefault(each, len(numbers)) % KINDS for each in changes]


def ordered(moves: Sequence[Move], kinds: Sequence[int]) -> NDArray[np.bool_]:
    """For two kinds, whether the second may follow the first where it cannot go before it."""
    users: dict[int, dict[_Use, set[int]]] = defaultdict(lambda: defaultdict(set))
    for move, kind in zip(moves, kinds, strict=True):
        needs, limits, changes = dict(move.needs), dict(move.limits), dict(move.changes)
        for row in {*needs, *limits, *changes}:
            use = _Use(needs.get(row, 0), limits.get(row, math.inf), changes.get(row, 0))
            users[row][use].add(kind)
    table = np.zeros((KINDS, KINDS), np.bool_)
    for uses in users.values():
        if len(uses) > _MOST_USES:
            table[list(set[int]().union(*uses.values()))] = True
            continue
        for first, second in product(uses, repeat=2):
            if not first.can_yield_to(second):
                table[np.ix_(list(uses[first]), list(uses[second]))] = True
    return table
