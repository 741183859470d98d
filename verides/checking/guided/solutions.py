"""Asks Z3 for draws and delays under which a run keeps its course up to a point."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verides.checking.guided.inputs import Input, Key, delay_of, gap_around, is_possible
from verides.checking.guided.path import Path
from verides.checking.guided.reals import Reading, exact
from verides.checking.guided.unknowns import Fact
from verides.checking.proof import terms
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import OutOfTime, Solver, Unknown, mind
from verides.checking.proof.terms import TRUE, Term
from verides.kernel import clock, stopwatch
from verides.kernel.distributions import Distribution

_MOST_GAPS = 8
_TERMS_PER_SOLVER = 20_000


class Question(NamedTuple):
    path: Path
    step: int
    """The events come in the same order up to this one."""
    facts: Sequence[Fact]
    """These come out as they did."""
    goal: Any = True
    wanted: bool = True
    first: int = 0
    """The inputs before this one keep their values."""
    digits: int | None = None
    apart: bool = False
    """No two events tie unless they must, and floats compare with room to spare."""


class Answer(NamedTuple):
    values: dict[Key, Any]
    rounder: dict[Key, Any]
    """The same, but a delay may be a tick out where that makes it a round number."""


class _NoLemmas(Lemmas):
    def about(self, root: Term) -> Term:
        return TRUE


class Oracle:
    def __init__(self, deadline: float, patience: float = math.inf) -> None:
        """`patience` is how many seconds one question may take."""
        self.deadline, self.patience = deadline, patience
        self._solver: Solver | None = None
        self._load = 0
        self._gaps: defaultdict[Distribution[Any], set[tuple[float, float]]] = defaultdict(set)

    def ask(self, question: Question) -> Answer | None:
        """None if there is no answer, or the solver gave up. Raises `OutOfTime`."""
        path = question.path
        reading = Reading(question.first, question.digits, path.per_unit)
        delays = (each.law for each in path.supply.inputs if each.op == "due")
        scales = [law.typical for law in delays if law is not None]
        if question.digits is not None and scales:
            scale = math.floor(math.log10(min(scales) * path.per_unit))
            reading.tick = 10 ** max(scale - question.digits, 0)
        formulas = list(_formulas(question, reading))
        if any(formula is terms.FALSE for formula in formulas):
            return None
        self._load += len(formulas)
        if not self._solver or self._load > _TERMS_PER_SOLVER:  # It keeps all that it has seen.
            self._solver, self._load = Solver(self.deadline, _NoLemmas()), 0
        amounts = {each: _amount(reading, each) for each in reading.inputs}
        for _ in range(_MOST_GAPS):
            avoided = [*self._avoiding_gaps(amounts, path.per_unit)]
            whole = terms.all_of(formulas + reading.sides + avoided)
            pinned = reading.pins and self._satisfy(
                self._solver, terms.all_of([whole, *reading.pins])
            )
            if not (pinned or self._satisfy(self._solver, whole)):
                return None
            found = dict(zip(amounts, self._solver.values(list(amounts.values())), strict=True))
            answer = _answer(path, found)
            if not self._learn_gaps(reading.inputs, answer):
                return answer
        return None

    def _satisfy(self, solver: Solver, formula: Term) -> bool:
        try:
            with solver.until(min(self.deadline, stopwatch.now() + self.patience)):
                return solver.satisfy((), [formula])
        except (Unknown, OutOfTime):
            mind(self.deadline)
            return False

    def _avoiding_gaps(self, amounts: dict[Input, Term], per_unit: float) -> Iterator[Term]:
        for each, amount in amounts.items():
            scale = per_unit if each.op == "due" else 1
            for below, above in self._gaps.get(each.law, ()) if each.law is not None else ():
                yield (amount <= exact(below * scale)) | (amount >= exact(above * scale))

    def _learn_gaps(self, inputs: list[Input], answer: Answer) -> bool:
        learnt = False
        for each in inputs:
            law, value = each.law, answer.values[each.key]
            if law is not None and not is_possible(law, value) and (gap := gap_around(law, value)):
                learnt |= gap not in self._gaps[law]
                self._gaps[law].add(gap)
        return learnt


def _formulas(question: Question, reading: Reading) -> Iterator[Term]:
    if question.apart:
        yield reading.safely(question.goal, question.wanted)
    else:
        yield terms.equal(reading.term(question.goal), terms.truth(question.wanted))
    for condition, _, _ in question.facts:
        if reading.is_free(condition):
            yield reading.term(condition) if condition.value else ~reading.term(condition)
    yield from _order(question, reading)


def _order(question: Question, reading: Reading) -> Iterator[Term]:
    """Since time never goes back, each entry need only be held to two of the steps it sat out."""
    path, moments = question.path, question.path.moments
    for entry in path.entries:
        if entry.born > question.step:
            return
        last = min(path.ends.get(entry, question.step), question.step)
        if entry.due is clock.NEVER or not (
            reading.is_free(entry.due) or reading.is_free(moments[last].tick) or not reading.first
        ):
            continue
        due = reading.term(entry.due)
        lead = due - reading.term(moments[last].tick)
        yield lead >= int(question.apart and lead.op != "const")
        overtaken = (at for at in range(last, entry.born, -1) if moments[at].rank > entry.rank)
        if at := next(overtaken, 0):
            yield due - reading.term(moments[at].tick) >= 1


def _amount(reading: Reading, each: Input) -> Term:
    term = reading.term(each)
    return term - reading.term(each.args[2]) if each.op == "due" else term


def _answer(path: Path, found: dict[Input, terms.Number]) -> Answer:
    values, rounder = dict(path.supply.given), dict(path.supply.given)
    for each, amount in found.items():
        if each.op == "due" and each.law is not None:
            values[each.key] = delay_of(each.law, int(amount), path.per_unit, strictly=True)
            rounder[each.key] = delay_of(each.law, int(amount), path.per_unit, strictly=False)
        else:
            values[each.key] = rounder[each.key] = type(each.value)(amount)
    return Answer(values, rounder)
