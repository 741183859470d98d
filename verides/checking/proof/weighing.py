"""One stage of a ranking: the search for a weighted sum that some move lowers and none raises."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from verides.checking.proof.horn import Move
from verides.checking.proof.inference import Inference
from verides.checking.proof.terms import REAL, TRUE, Number, Term, linear, range_of, total, variable

_MOST_TRIES = 20
_HEAVIEST = 2**40


class Stage(NamedTuple):
    rank: Term
    lowered_by: tuple[Move, ...]
    """With none, the stage only sets aside the ways in which a move sometimes lowers it."""
    by_luck: bool
    """Whether they need lower it only when they are lucky."""


class Unranked(dict[Move, Term]):
    """The moves that may still go on for ever, each with the condition under which it would."""

    @classmethod
    def of(cls, moves: Sequence[Move]) -> Unranked:
        return cls({move: move.condition for move in moves})

    def advance(self, stage: Stage) -> None:
        """A rank that is never negative and never rises is constant in the end."""
        for move in list(self):
            if move in stage.lowered_by:
                del self[move]
            else:
                self[move] &= move.after.of(stage.rank) >= stage.rank


def misses(move: Move, rank: Term, lowers: bool, by_luck: bool) -> Term:
    after = move.after.of(rank)
    if lowers and by_luck:
        return (after > rank) | (move.lucky() & (after >= rank))
    return after > rank - int(lowers)


class Weighing:
    """Guesses weights from the changes seen so far, and asks for a step that they get wrong."""

    def __init__(
        self, inference: Inference, moves: Unranked, quantities: Sequence[Term], by_luck: bool
    ) -> None:
        self.moves = moves
        self.inference, self.quantities, self.by_luck = inference, quantities, by_luck
        self.weights = [variable("weight", REAL, 0, _HEAVIEST) for _ in quantities]
        self.seen: defaultdict[Move, list[tuple[list[Number], bool]]] = defaultdict(list)
        """For each step that was seen, what each quantity gained and whether that must count."""

    def next_stage(self, targets: Sequence[Move] = ()) -> Stage | None:
        moves = list(self.moves)
        for target in targets or moves:
            if (rank := self._rank_for(target, moves)) is not None:
                others = (m for m in moves if m is not target and m.after.of(rank) is not rank)
                lowering = (move for move in others if not self._wrong(move, rank, True))
                return Stage(rank, (target, *lowering), self.by_luck)
        return None

    def _rank_for(self, target: Move, moves: Sequence[Move]) -> Term | None:
        for _ in range(_MOST_TRIES + 2 * len(moves)):
            needs = [
                (gains, -int(counts and move is target))
                for move in moves
                for gains, counts in self.seen[move]
            ]
            weights = self._lightest(needs)
            if weights is None:
                return None
            rank = linear(zip(weights, self.quantities, strict=True))
            if not any(self._wrong(move, rank, move is target) for move in (target, *moves)):
                return rank
        return None

    def _lightest(self, needs: Sequence[tuple[list[Number], int]]) -> list[int] | None:
        """Weights under which each list of gains comes to no more than its limit."""
        places, solver = range(len(self.quantities)), self.inference.solver
        for alone in (*places, None):
            if all((0 if alone is None else gains[alone]) <= limit for gains, limit in needs):
                return [int(at == alone) for at in places]
        met = [linear(zip(gains, self.weights, strict=True)) <= limit for gains, limit in needs]
        met += (bound for weight in self.weights for bound in range_of(weight))
        if not solver.satisfy((), met):
            return None
        for most in (1, 3, 10, _HEAVIEST * len(places)):
            if solver.satisfy((), (*met, total(self.weights) <= most)):
                break
        weights = solver.values(self.weights)
        scale = math.lcm(*(weight.denominator for weight in weights))
        return [int(weight * scale) for weight in weights]

    def _wrong(self, move: Move, rank: Term, lowers: bool) -> bool:
        if not self.inference.satisfy(
            True, self.moves[move], misses(move, rank, lowers, self.by_luck)
        ):
            return False
        gains = [move.after.of(quantity) - quantity for quantity in self.quantities]
        *gained, lucky = self.inference.solver.values(
            [*gains, move.lucky() if self.by_luck else TRUE]
        )
        self.seen[move].append((gained, bool(lucky)))
        return True
