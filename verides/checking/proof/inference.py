"""The strongest inductive invariant among the candidates.

It starts from facts that nothing satisfies. Wherever a clause leads outside them, the solver's
counterexample joins the points that they must cover.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verides.checking.proof.candidates import Chooser
from verides.checking.proof.conditions import about_state, in_stages, to_show, with_premises
from verides.checking.proof.domain import Domain, Point
from verides.checking.proof.horn import Clause, Goal, Predicate, System
from verides.checking.proof.solver import Solver, Unknown
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import FALSE, Term, all_of, any_of


class Failure(NamedTuple):
    """Why a goal is not met."""

    goal: Goal
    state: Point | None
    """None if the solver gave up."""


class Lapse(NamedTuple):
    """A step that broke a guess."""

    step: str
    state: Point


class Inference:
    def __init__(self, system: System, effort: Effort, solver: Solver) -> None:
        self.system, self.solver = system, solver
        chooser = Chooser(system, effort)
        self.domains = {each: Domain(chooser.candidates(each)) for each in system.predicates}
        self.lapses: dict[Term, Lapse] = {}
        self._standing: tuple[tuple[Term, ...], tuple[Term, ...]] = (), ()

    @property
    def facts(self) -> dict[Predicate, tuple[Term, ...]]:
        return {predicate: domain.facts for predicate, domain in self.domains.items()}

    def satisfy(self, from_state: bool, condition: Term, *more: Term) -> bool:
        facts = self.facts
        if self._standing[0] is not facts[self.system.state]:
            self._standing = facts[self.system.state], about_state(self.system, facts)
        formulas = (*with_premises(self.system, facts, condition), *more)
        return self.solver.satisfy(self._standing[1] if from_state else (), formulas)

    def solve(self, samples: Iterable[tuple[Predicate, Point]]) -> None:
        for predicate, point in samples:
            self.domains[predicate].add(point)
        for domain in self.domains.values():
            domain.refresh(shorten=True)
        checked: dict[Clause, list[object]] = {}
        settled = False
        while not settled:
            settled = True
            for clause in self.system.clauses:
                if checked.get(clause) != self._inputs(clause):
                    settled = False
                    while self._widen(clause):
                        pass
                    checked[clause] = self._inputs(clause)
        for domain in self.domains.values():
            domain.refresh(shorten=True)

    def _inputs(self, clause: Clause) -> list[object]:
        used = [self.system.premises[use].predicate for use in self.system.uses(clause.condition)]
        used += [self.system.state] * clause.from_state
        return [self.domains[each].facts for each in (clause.head.predicate, *used)]

    def _widen(self, clause: Clause) -> bool:
        """Says whether the clause led outside the facts."""
        domain = self.domains[clause.head.predicate]
        shown = to_show(clause, domain.facts)
        if not shown:
            return False
        try:
            broken = (earlier & ~all_of(stage.values()) for stage, earlier in in_stages(shown))
            if not any(self._refute(clause, domain, each) for each in broken):
                return False
        except Unknown:
            for fact, after in shown.items():
                try:
                    if self._refute(clause, domain, ~after):
                        break
                except Unknown:
                    if fact is FALSE:
                        raise
                    domain.drop([fact])
                    break
            else:
                return False
        before = domain.facts
        domain.refresh()
        assert domain.facts is not before, "a counterexample to induction refuted nothing"
        return True

    def _refute(self, clause: Clause, domain: Domain, broken: Term) -> bool:
        dimensions = domain.candidates.dimensions
        values = [clause.head.values.get(term, term) for term in dimensions]
        guessed = list(map(clause.head.of, domain.guesses))
        lemmas = all_of(map(self.solver.lemmas.about, (*values, *guessed)))
        if not self.satisfy(clause.from_state, clause.condition, lemmas, broken):
            return False
        domain.add(dict(zip(dimensions, self.solver.values(values), strict=True)))
        truths = zip(domain.guesses, self.solver.values(guessed), strict=True)
        if refuted := [guess for guess, holds in truths if not holds]:
            self.lapses |= dict.fromkeys(
                refuted, Lapse(clause.name, self._state(clause.from_state))
            )
            domain.drop(refuted)
        return True

    def _state(self, from_state: bool) -> Point:
        own = self.system.state.own if from_state else ()
        return dict(zip(own, self.solver.values(own), strict=True))

    def failure(self, goals: Sequence[Goal]) -> Failure | None:
        """One of these goals that the facts do not meet. They share `from_state`."""
        from_state, conditions = goals[0].from_state, [goal.condition for goal in goals]
        try:
            if not self.satisfy(from_state, any_of(conditions)):
                return None
        except Unknown:
            return Failure(goals[0], None)
        return Failure(goals[self.solver.values(conditions).index(True)], self._state(from_state))
