"""That time advances: no endless chain of steps fits in one instant.

Entries that were given a delay and are due now are finitely many, and nothing within the instant
adds to them. That leaves the `Move`s. They are ranked in stages: each stage has a weighted sum of
quantities that are never negative, which no remaining move raises and which some move lowers.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from verides.checking.proof.conditions import Condition, Facts, with_premises
from verides.checking.proof.horn import Move, System
from verides.checking.proof.inference import Inference
from verides.checking.proof.layers import floats_steer, has_floats
from verides.checking.proof.solver import OutOfTime, Unknown
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    ZERO,
    Number,
    Term,
    any_of,
    equal,
    indicator,
    ite,
    linear,
    range_of,
    summands,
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
    by_luck: bool
    """Whether they need lower it only when they are lucky."""


class Ranking(NamedTuple):
    stages: list[Stage]
    unranked: list[Move]


def ranking_conditions(
    system: System, facts: Facts, stages: Sequence[Stage]
) -> Iterator[Condition]:
    remaining = list(system.moves)
    for rank, lowered_by, by_luck in stages:
        assert rank.sort is INT
        yield Condition("a rank is never negative", True, (rank < 0,))
        for move in remaining:
            lowers = move in lowered_by
            if (wrong := _misses(move, rank, lowers, by_luck)) is not FALSE:
                title = f"{move.name} {'lowers' if lowers else 'does not raise'} a rank"
                yield Condition(title, True, (*with_premises(system, facts, move.condition), wrong))
        remaining = [move for move in remaining if move not in lowered_by]
    assert not remaining


def _misses(move: Move, rank: Term, lowers: bool, by_luck: bool) -> Term:
    after = move.after.of(rank)
    if lowers and by_luck:
        return (after > rank) | (move.lucky() & (after >= rank))
    return after > rank - int(lowers)


def find_ranking(inference: Inference, deadline: float) -> Ranking:
    """Tries the plainest quantities first. What is not ranked by the deadline is left so."""
    stages: list[Stage] = []
    system = inference.system
    remaining = list(system.moves)

    def add(stage: Stage) -> None:
        stages.append(stage)
        remaining[:] = [move for move in remaining if move not in stage.lowered_by]

    def search(by_luck: bool) -> None:
        stock: list[Term] = []
        for more in _quantities(system):
            stock = list(dict.fromkeys((*stock, *more)))
            weighing = _Search(inference, stock, by_luck)
            while remaining and (stage := weighing.next_stage(remaining)):
                add(stage)

    with suppress(OutOfTime, Unknown), inference.solver.until(deadline):
        with inference.leaving_floats_out():
            search(by_luck=False)
            while stage := _by_cases(inference, remaining):
                add(stage)
                search(by_luck=False)
    ticks = [move.after.of(due) for move in remaining for due in system.due]
    inference.cover(ticks)
    with suppress(OutOfTime, Unknown), inference.solver.until(deadline):
        if has_floats(ticks) or floats_steer(system):
            search(by_luck=False)
        if any(move.lucky() is not TRUE for move in remaining):
            search(by_luck=True)
    return Ranking(stages, remaining)


def _by_cases(inference: Inference, moves: Sequence[Move]) -> Stage | None:
    """A rank that counts only in the case in which one move can be made.

    Two moves may undo each other and yet never follow each other, because one needs a queue to be
    empty, the other needs it not to be, and none of these moves changes it.
    """
    system = inference.system
    changed = {term: None for move in moves for term in move.after.values}
    stock = [term for term in changed if term.sort is INT and term.low == 0]
    for target in moves:
        read = (term for term in variables(target.condition) if term in system.fields)
        fixed = (term for term in read if term not in changed and term.sort is not REAL)
        tests = [term if term.sort is BOOL else term > 0 for term in fixed]
        if (case := _implied(inference, target.condition, tests)) is not TRUE:
            weighing = _Search(inference, [ite(case, term, ZERO) for term in stock], False)
            if stage := weighing.next_stage(moves, [target]):
                return stage
    return None


def _implied(inference: Inference, condition: Term, tests: Sequence[Term]) -> Term:
    """Which tests the condition rules out, and a few of which it needs at least one."""
    never = [test for test in tests if not inference.satisfy(True, condition, test)]
    some = [test for test in tests if test not in never]
    if inference.satisfy(True, condition, ~any_of(some)):
        return ~any_of(never)
    for test in list(some):
        fewer = [each for each in some if each is not test]
        if not inference.satisfy(True, condition, ~any_of(fewer)):
            some = fewer
    return ~any_of(never) & any_of(some)


def _quantities(system: System) -> Iterator[list[Term]]:
    """The events that are due and the sizes of things; then how far each test is from turning."""
    own = set(system.state.own)
    changed = {term: None for move in system.moves for term in move.after.values if term in own}
    plain = list(system.due)
    for term in changed:
        if term.sort is BOOL:
            plain += indicator(term), indicator(~term)
        elif term in system.tags:
            plain += (indicator(equal(term, tag)) for tag in system.tags[term])
        elif term.sort is INT and term.low == 0:
            plain.append(term)
    yield system.due
    yield plain
    tests = [_positive_part(term) for term in changed if term.sort is INT and term.low is None]
    roots = (
        root for move in system.moves for root in (move.condition, *move.after.values.values())
    )
    for atom in walk(roots):
        if atom.op in ("le", "eq") and abs(atom.data) < 2**53:
            side = atom.args[0]
            inside = [part for _, part in summands(side)[0]]
            if own.issuperset(inside) and any(part in changed for part in inside):
                tests += indicator(atom), indicator(~atom)
                if side.sort is INT and side not in system.tags:
                    tests += _positive_part(side - atom.data), _positive_part(-side + atom.data + 1)
    yield tests


class _Search:
    """Guesses weights from the changes seen so far, and asks for a step that they get wrong."""

    def __init__(self, inference: Inference, quantities: Sequence[Term], by_luck: bool) -> None:
        self.inference, self.quantities, self.by_luck = inference, quantities, by_luck
        self.weights = [variable("weight", REAL, 0, _HEAVIEST) for _ in quantities]
        self.seen: defaultdict[Move, list[tuple[list[Number], bool]]] = defaultdict(list)
        """For each step that was seen, what each quantity gained and whether that must count."""

    def next_stage(self, moves: Sequence[Move], targets: Sequence[Move] = ()) -> Stage | None:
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
            True, move.condition, _misses(move, rank, lowers, self.by_luck)
        ):
            return False
        gains = [move.after.of(quantity) - quantity for quantity in self.quantities]
        *gained, lucky = self.inference.solver.values(
            [*gains, move.lucky() if self.by_luck else TRUE]
        )
        self.seen[move].append((gained, bool(lucky)))
        return True


def _positive_part(term: Term) -> Term:
    return ite(term >= 0, term, ZERO)
