"""That time advances: no endless chain of steps fits in one instant.

Entries that were given a delay and are due now are finitely many, and nothing within the instant
adds to them. That leaves the `Move`s. They are ranked in stages: each stage has a weighted sum of
quantities that are never negative, which no remaining move raises and which some move lowers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from verides.checking.proof.conditions import Condition, Facts, with_premises
from verides.checking.proof.domain import Point, evaluate
from verides.checking.proof.horn import Move, System
from verides.checking.proof.inference import Inference
from verides.checking.proof.layers import floats_steer, has_floats
from verides.checking.proof.solver import OutOfTime, Unknown
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    ZERO,
    Term,
    any_of,
    equal,
    indicator,
    ite,
    mentioned,
    summands,
    variables,
    walk,
)
from verides.checking.proof.weighing import Stage, Unranked, Weighing, misses

_PLAINEST = 2
"""How many kinds of quantity are weighed before cases are taken."""


class Ranking(NamedTuple):
    stages: list[Stage]
    unranked: list[Move]


def ranking_conditions(
    system: System, facts: Facts, stages: Sequence[Stage]
) -> Iterator[Condition]:
    remaining = Unranked.of(system.moves)
    for stage in stages:
        assert stage.rank.sort is INT
        yield Condition("a rank is never negative", True, (stage.rank < 0,))
        for move, condition in remaining.items():
            lowers = move in stage.lowered_by
            if (wrong := misses(move, stage.rank, lowers, stage.by_luck)) is not FALSE:
                title = f"{move.name} {'lowers' if lowers else 'does not raise'} a rank"
                yield Condition(title, True, (*with_premises(system, facts, condition), wrong))
        remaining.advance(stage)
    assert not remaining


def find_ranking(inference: Inference, deadline: float) -> Ranking:
    """Tries the plainest quantities first. What is not ranked by the deadline is left so."""
    system, ranker, in_time = inference.system, _Ranker(inference), suppress(OutOfTime, Unknown)
    with in_time, inference.solver.until(deadline), inference.leaving_floats_out():
        for kinds in (_PLAINEST, None):
            ranker.weigh(by_luck=False, kinds=kinds)
            while ranker.moves and (ranker.wear_down([TRUE]) or ranker.take_cases()):
                ranker.weigh(by_luck=False, kinds=_PLAINEST)
    ticks = [move.after.of(due) for move in ranker.moves for due in system.due]
    inference.cover(ticks)
    with in_time, inference.solver.until(deadline):
        if has_floats(ticks) or floats_steer(system):
            ranker.weigh(by_luck=False)
        if any(move.lucky() is not TRUE for move in ranker.moves):
            ranker.weigh(by_luck=True)
    return Ranking(ranker.stages, list(ranker.moves))


class _Ranker:
    def __init__(self, inference: Inference) -> None:
        self.inference, self.system = inference, inference.system
        self.moves, self.stages = Unranked.of(self.system.moves), list[Stage]()

    def _add(self, stage: Stage) -> None:
        self.stages.append(stage)
        self.moves.advance(stage)

    def weigh(self, by_luck: bool, kinds: int | None = None) -> None:
        stock: list[Term] = []
        for more in islice(_quantities(self.system), kinds):
            stock = list(dict.fromkeys((*stock, *more)))
            weighing = Weighing(self.inference, self.moves, stock, by_luck)
            while stage := weighing.next_stage():
                self._add(stage)

    @property
    def _sizes(self) -> list[Term]:
        """Those that the remaining moves change."""
        changed = dict.fromkeys(term for move in self.moves for term in move.after.values)
        sizes = self.system.fields.union(self.system.due)
        return [_positive_part(term) for term in changed if term in sizes and term.sort is INT]

    def _tests(self, move: Move) -> list[Term]:
        """Of the flags and sizes that it reads, and that the remaining moves leave alone."""
        changed = {term for each in self.moves for term in each.after.values}
        changed -= {term for stage in self.stages for term in mentioned(stage.rank)}
        read = (term for term in variables(move.condition) if term in self.system.fields)
        fixed = (term for term in read if term not in changed)
        return [t if t.sort is BOOL else t > 0 for t in fixed if t.sort is BOOL or t.low == 0]

    def wear_down(self, cases: Sequence[Term]) -> bool:
        """Add each size that, within one of these cases, a move may lower and none raises."""
        count, sizes = len(self.stages), self._sizes
        ranks = [ite(case, size, ZERO) for case in cases for size in sizes]
        while ranks:
            rank, *ranks = ranks
            if step := self._step(rank, 1, ranks):
                ranks = [
                    each for each in ranks if evaluate(each, step[1]) <= evaluate(each, step[0])
                ]
            elif self._step(rank, -1, ()):
                self._add(Stage(rank, (), False))
        return len(self.stages) > count

    def _step(self, rank: Term, sign: int, others: Sequence[Term]) -> tuple[Point, Point] | None:
        """Before and after a move that takes the rank that way, all that `others` depend on."""
        terms, solver = variables(*others), self.inference.solver
        for move, condition in self.moves.items():
            if self.inference.satisfy(True, condition, (move.after.of(rank) - rank) * sign > 0):
                before, after = solver.values(terms), solver.values([*map(move.after.of, terms)])
                return dict(zip(terms, before, strict=True)), dict(zip(terms, after, strict=True))
        return None

    def take_cases(self) -> bool:
        """Add a rank that counts only in some states.

        Two moves may undo each other and yet never follow each other, because one needs a queue to
        be empty, the other needs it not to be, and no remaining move changes it.
        """
        for target, condition in self.moves.items():
            if (case := _implied(self.inference, condition, self._tests(target))) is not TRUE:
                within = [ite(case, size, ZERO) for size in self._sizes]
                if stage := Weighing(self.inference, self.moves, within, False).next_stage(
                    [target]
                ):
                    self._add(stage)
                    return True
        tests = dict.fromkeys(test for move in self.moves for test in self._tests(move))
        return self.wear_down([~test for test in tests])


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


def _positive_part(term: Term) -> Term:
    return ite(term >= 0, term, ZERO)
