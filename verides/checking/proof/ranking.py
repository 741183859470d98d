"""That time advances: no endless chain of steps fits in one instant.

Entries that were given a delay and are due now are finitely many, and nothing within the instant
adds to them. That leaves the `Move`s. They are ranked in stages: each stage has a weighted sum of
quantities that are never negative, which no remaining move raises and which some move lowers.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verides.checking.proof.conditions import Condition, Facts, with_premises
from verides.checking.proof.horn import Move, System
from verides.checking.proof.inference import Inference
from verides.checking.proof.solver import Solver, Unknown
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    TRUE,
    ZERO,
    Number,
    Term,
    equal,
    indicator,
    ite,
    linear,
    total,
    variable,
    variables,
    walk,
)

_MOST_TRIES = 20
_HEAVIEST = 2**40


class Stage(NamedTuple):
    rank: Term
    lowered_by: tuple[Move, ...]


class Ranking(NamedTuple):
    stages: list[Stage]
    unranked: list[Move]


def ranking_conditions(
    system: System, facts: Facts, stages: Sequence[Stage]
) -> Iterator[Condition]:
    remaining = list(system.moves)
    for rank, lowered_by in stages:
        assert rank.sort is INT
        yield Condition("a rank is never negative", True, (rank < 0,))
        for move in remaining:
            lowers = move in lowered_by
            if (wrong := _misses(move, rank, lowers)) is not ~TRUE:
                title = f"{move.name} {'lowers' if lowers else 'does not raise'} a rank"
                yield Condition(title, True, (*with_premises(system, facts, move.condition), wrong))
        remaining = [move for move in remaining if move not in lowered_by]
    assert not remaining


def _misses(move: Move, rank: Term, lowers: bool) -> Term:
    return move.after.of(rank) > rank - int(lowers)


class Ranker:
    """Guesses weights from the changes seen so far, and asks for a step that they get wrong."""

    def __init__(self, inference: Inference) -> None:
        self.inference, self.system = inference, inference.system
        self.quantities = list(dict.fromkeys(self._quantities()))
        self.weights = [variable("weight", REAL, 0, _HEAVIEST) for _ in self.quantities]
        self.seen: dict[Move, list[list[Number]]] = {move: [] for move in self.system.moves}
        """What each quantity gained, at each step that was seen."""
        self.guesser = Solver(inference.solver.deadline, inference.solver.lemmas)

    def rank(self) -> Ranking:
        stages, remaining = [], list(self.system.moves)
        rank: Term | None = ZERO  # It ranks the moves that can never happen.
        while rank is not None:
            if lowered := tuple(move for move in remaining if not self._wrong(move, rank, True)):
                stages.append(Stage(rank, lowered))
                remaining = [move for move in remaining if move not in lowered]
            elif rank is not ZERO:
                break
            found = (self._rank_for(target, remaining) for target in remaining)
            rank = next((each for each in found if each is not None), None)
        return Ranking(stages, remaining)

    def _quantities(self) -> Iterator[Term]:
        system, own = self.system, set(self.system.state.own)
        changed = [term for move in system.moves for term in move.after.values if term in own]
        changed = list(dict.fromkeys(changed))
        yield from system.due
        for term in changed:
            if term.sort is BOOL:
                yield from (indicator(term), indicator(~term))
            elif term in system.tags:
                yield from (indicator(equal(term, tag)) for tag in system.tags[term])
            elif term.sort is INT:
                yield _positive_part(term)
        for move in system.moves:
            for atom in walk((move.condition, *move.after.values.values())):
                if atom.op in ("le", "eq") and abs(atom.data) < 2**53:
                    inside = variables(atom)
                    if own.issuperset(inside) and not set(inside).isdisjoint(changed):
                        yield from (indicator(atom), indicator(~atom))
                        if atom.args[0].sort is INT and atom.args[0] not in system.tags:
                            excess = atom.args[0] - atom.data
                            yield from (_positive_part(excess), _positive_part(-excess + 1))

    def _rank_for(self, target: Move, moves: Sequence[Move]) -> Term | None:
        for _ in range(_MOST_TRIES + 2 * len(moves)):
            needs = [(gains, -int(move is target)) for move in moves for gains in self.seen[move]]
            weights = self._lightest(needs)
            if weights is None:
                return None
            rank = linear(zip(weights, self.quantities, strict=True))
            wrong = [self._wrong(move, rank, move is target) for move in moves]
            if not any(wrong):
                return rank
        return None

    def _lightest(self, needs: Sequence[tuple[list[Number], int]]) -> list[int] | None:
        """Weights under which each list of gains comes to no more than its limit."""
        places = range(len(self.quantities))
        for alone in places:
            if all(gains[alone] <= limit for gains, limit in needs):
                return [int(at == alone) for at in places]
        met = [linear(zip(gains, self.weights, strict=True)) <= limit for gains, limit in needs]
        in_range = tuple(map(self.guesser.lemmas.about, self.weights))
        for most in (1, 3, 10, 100, _HEAVIEST):
            if self.guesser.satisfy((), (*met, *in_range, total(self.weights) <= most)):
                weights = self.guesser.values(self.weights)
                scale = math.lcm(*(weight.denominator for weight in weights))
                return [int(weight * scale) for weight in weights]
        return None

    def _wrong(self, move: Move, rank: Term, lowers: bool) -> bool:
        try:
            if not self.inference.satisfy(True, move.condition, _misses(move, rank, lowers)):
                return False
        except Unknown:
            return True
        gains = self.inference.solver.values([move.after.of(q) - q for q in self.quantities])
        self.seen[move].append(gains)
        return True


def _positive_part(term: Term) -> Term:
    return ite(term >= 0, term, ZERO)
