"""The strongest inductive invariant among the candidates.

It starts from facts that nothing satisfies. Wherever a clause leads outside them, the solver's
counterexample joins the points that they must cover.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from attrs import evolve

from verides.checking.proof.candidates import Chooser
from verides.checking.proof.conditions import about_state, in_stages, to_show, with_premises
from verides.checking.proof.domain import Candidates, Domain, Point
from verides.checking.proof.horn import Clause, Goal, Predicate, System
from verides.checking.proof.layers import floats_steer, has_floats, layers
from verides.checking.proof.rates import slow_growth
from verides.checking.proof.samples import Sample
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import OutOfTime, Solver, Unknown
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import FALSE, INT, Term, all_of, any_of, between, size
from verides.kernel import stopwatch

_MODEST, _SECONDS_TO_TIDY = 10_000, 0.5


class Question(NamedTuple):
    """One that the solver satisfied, kept so that it can be asked for smaller numbers."""

    standing: tuple[Term, ...]
    formulas: tuple[Term, ...]
    lemmas: Lemmas


class Failure(NamedTuple):
    """Why a goal is not met."""

    goal: Goal
    state: Point | None
    """None if the solver gave up."""
    question: Question


class Lapse(NamedTuple):
    """A step that broke a guess."""

    step: str
    state: Point
    question: Question


class Inference:
    def __init__(
        self,
        system: System,
        effort: Effort,
        solver: Solver,
        samples: Iterable[Sample],
        counts_only: bool = False,
    ) -> None:
        """With `counts_only`, no fact about a float is ever sought."""
        self.system, self.solver, self._samples = system, solver, list(samples)
        chooser = Chooser(system, effort)
        candidates = {each: chooser.candidates(each) for each in system.predicates}
        self.facts: dict[Predicate, tuple[Term, ...]] = dict.fromkeys(candidates, ())
        self.lapses: dict[Term, Lapse] = {}
        self._standing: tuple[tuple[Term, ...], tuple[Term, ...]] = (), ()
        self._of_floats: dict[Predicate, Candidates] = {}
        self._of_wholes: dict[Predicate, tuple[Term, ...]] = {}
        if effort and not counts_only and floats_steer(system):
            self._solve(candidates)
            return
        for predicate, whole in list(candidates.items()):
            candidates[predicate], later = layers(whole)
            if not counts_only and (later.limits or later.atoms or later.guesses):
                self._of_floats[predicate] = later
        if counts_only:
            counts = (t for t in system.state.own if t in chooser.converted)
            found = candidates[system.state]
            guesses = (*found.guesses, *slow_growth(counts, system.events))
            candidates[system.state] = evolve(found, guesses=guesses)
        with solver.using(Lemmas(of_floats=False, events=system.events if counts_only else None)):
            self._solve(candidates)
        self._of_wholes = dict(self.facts)

    @contextmanager
    def leaving_floats_out(self) -> Iterator[None]:
        """Within this, questions are quicker, and a no still holds."""
        facts, self.facts = self.facts, self._of_wholes or self.facts
        try:
            with self.solver.using(Lemmas(of_floats=False)):
                yield
        finally:
            self.facts = facts

    def cover(self, terms: Iterable[Term]) -> None:
        """Adds the facts about floats, if these terms have any and half the time left will do."""
        if self._of_floats and has_floats(terms):
            candidates, self._of_floats = self._of_floats, {}
            try:
                with self.solver.until(self.solver.halfway):
                    self._solve(candidates)
            except OutOfTime:  # What needs no floats can still be proved.
                self.facts = self._earlier

    def satisfy(self, from_state: bool, condition: Term, *more: Term) -> bool:
        facts = self.facts
        if self._standing[0] is not facts[self.system.state]:
            self._standing = facts[self.system.state], about_state(self.system, facts)
        formulas = (*with_premises(self.system, facts, condition), *more)
        standing = self._standing[1] if from_state else ()
        self._last = Question(standing, formulas, self.solver.lemmas)
        return self.solver.satisfy(standing, formulas)

    def modest(self, state: Point, question: Question) -> Point:
        """For a reader: a like state without huge whole numbers, if one is soon found."""
        wholes = [term for term in state if term.sort is INT and term not in self.system.tags]
        if all(size(state[term]) <= _MODEST for term in wholes):
            return state
        deadline = min(self.solver.deadline, stopwatch.now() + _SECONDS_TO_TIDY)
        solver = Solver(deadline, question.lemmas)  # The search's own must not be disturbed.
        with suppress(OutOfTime, Unknown):
            for most in (10, _MODEST):
                small = (between(-most, term, most) for term in wholes)
                if solver.satisfy(question.standing, (*question.formulas, *small)):
                    return dict(zip(state, solver.values(list(state)), strict=True))
        return state

    def _solve(self, candidates: Mapping[Predicate, Candidates]) -> None:
        """Adds to the facts. They are inductive before and after, and not in between."""
        self._earlier = dict(self.facts)
        self.domains = {each: Domain(found, self.facts[each]) for each, found in candidates.items()}
        for predicate, point in self._samples:
            if predicate in self.domains:
                self.domains[predicate].add(point)
        for predicate in self.domains:
            self._refresh(predicate, shorten=True)
        clauses = [each for each in self.system.clauses if each.head.predicate in self.domains]
        checked: dict[Clause, list[object]] = {}
        while any(checked.get(clause) != self._inputs(clause) for clause in clauses):
            for clause in clauses:
                if checked.get(clause) != self._inputs(clause):
                    while self._widen(clause):
                        pass
                    checked[clause] = self._inputs(clause)
        for predicate in self.domains:
            self._refresh(predicate, shorten=True)

    def _refresh(self, predicate: Predicate, shorten: bool = False) -> None:
        domain = self.domains[predicate]
        domain.refresh(shorten)
        self.facts[predicate] = tuple(dict.fromkeys((*self._earlier[predicate], *domain.facts)))

    def _inputs(self, clause: Clause) -> list[object]:
        """The facts that the clause takes for granted. A weaker head cannot break it."""
        used = [self.system.premises[use].predicate for use in self.system.uses(clause.condition)]
        used += [self.system.state] * clause.from_state
        return [self.facts[each] for each in used]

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
        self._refresh(clause.head.predicate)
        assert domain.facts is not before, "a counterexample to induction refuted nothing"
        return True

    def _refute(self, clause: Clause, domain: Domain, broken: Term) -> bool:
        dimensions = domain.candidates.dimensions
        values = [clause.head.values.get(term, term) for term in dimensions]
        guessed = list(map(clause.head.of, domain.guesses))
        # The state's facts bring their own lemmas, and more would tie the question to all of it.
        known = (
            {*self.system.state.own, *self.facts[self.system.state]} if clause.from_state else ()
        )
        new = (term for term in (*values, *guessed) if term not in known)
        lemmas = all_of(map(self.solver.lemmas.about, new))
        if not self.satisfy(clause.from_state, clause.condition, lemmas, broken):
            return False
        domain.add(dict(zip(dimensions, self.solver.values(values), strict=True)))
        truths = zip(domain.guesses, self.solver.values(guessed), strict=True)
        if refuted := [guess for guess, holds in truths if not holds]:
            state, asked = self._state(clause.from_state), self._last
            for guess in refuted:
                breaking = asked._replace(formulas=(*asked.formulas, ~clause.head.of(guess)))
                self.lapses[guess] = Lapse(clause.name, state, breaking)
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
            return Failure(goals[0], None, self._last)
        goal = goals[self.solver.values(conditions).index(True)]
        question = self._last._replace(formulas=(*self._last.formulas, goal.condition))
        return Failure(goal, self._state(from_state), question)
