"""Which moves can change places, so that a search need go round only one side of their diamond."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration.moves import Move, Use, uses_of
from verides.native.runtime.search.vectors import KINDS

_MOST_USES = 64
"""Of one count. Past that they are not compared in pairs, and all keep their order."""


def _in_turn(first: Use, second: Use) -> tuple[int, float]:
    """The need and the limit of one and then the other."""
    return max(first.need, second.need - first.change), min(
        first.limit, second.limit - first.change
    )


def _can_yield(first: Use, second: Use) -> bool:
    """Whether `second` can go first wherever it can follow."""
    (need, limit), (swapped_need, swapped_limit) = _in_turn(first, second), _in_turn(second, first)
    return swapped_need <= need and limit <= swapped_limit


def kinds_of(moves: Sequence[Move]) -> list[int]:
    """Moves with the same changes are of one kind. So are others, once the kinds run out."""
    numbers: dict[frozenset[tuple[int, int]], int] = {}
    changes = (frozenset(pair for pair in move.changes if pair[1]) for move in moves)
    return [numbers.setdefault(each, len(numbers)) % KINDS for each in changes]


def ordered(moves: Sequence[Move], kinds: Sequence[int]) -> NDArray[np.bool_]:
    """For two kinds, whether the second may follow the first where it cannot go before it."""
    users: dict[int, dict[Use, set[int]]] = defaultdict(lambda: defaultdict(set))
    for move, kind in zip(moves, kinds, strict=True):
        for row, use in uses_of(move).items():
            users[row][use].add(kind)
    table = np.zeros((KINDS, KINDS), np.bool_)
    for uses in users.values():
        if len(uses) > _MOST_USES:
            table[list(set[int]().union(*uses.values()))] = True
            continue
        for first, second in product(uses, repeat=2):
            if not _can_yield(first, second):
                table[np.ix_(list(uses[first]), list(uses[second]))] = True
    return table
