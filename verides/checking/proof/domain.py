"""The facts about one predicate that no point seen so far has refuted."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import TypeAlias

from attrs import define, frozen

from verides.checking.proof.hull import Equation, Hull
from verides.checking.proof.pruning import Pruner
from verides.checking.proof.terms import (
    FALSE,
    ONE,
    TRUE,
    Number,
    Term,
    any_of,
    equal,
    linear,
)

Point: TypeAlias = Mapping[Term, Number]
Literal: TypeAlias = tuple[Term, bool]


@frozen
class Candidates:
    """The forms that facts may take. All but the guesses can be worked out from a point."""

    dimensions: tuple[Term, ...]
    coordinates: tuple[Term, ...]
    """The integers among which equations are sought."""
    limits: Mapping[Term, Sequence[Number]]
    """For a number, the upper bounds to try, in order. A lower bound limits its negation."""
    atoms: tuple[Term, ...]
    """Each may be always true or always false."""
    groups: tuple[tuple[Term, ...], ...]
    """Of atoms. Any one combination of their values may never occur."""
    guesses: tuple[Term, ...]


def evaluate(term: Term, point: Point) -> Number:
    if term in point:
        return point[term]
    value: Number
    match term.op:
        case "const":
            value = term.data
        case "sum":
            factors, value = term.data
            for factor, arg in zip(factors, term.args, strict=True):
                value += factor * evaluate(arg, point)
        case "le":
            value = evaluate(term.args[0], point) <= term.data
        case "eq":
            value = evaluate(term.args[0], point) == term.data
        case "not":
            value = not evaluate(term.args[0], point)
        case "and":
            value = all(evaluate(arg, point) for arg in term.args)
        case "ite":
            value = evaluate(term.args[1 if evaluate(term.args[0], point) else 2], point)
        case _:
            raise KeyError(term.op)
    return value


@define
class _Bound:
    term: Term
    limits: Sequence[Number]
    at: int = 0


class Domain:
    def __init__(self, candidates: Candidates, known: Sequence[Term] = ()) -> None:
        """`known` are the facts that were found before, which need not be told again."""
        self.candidates, self._pruner = candidates, Pruner(known)
        self.facts: tuple[Term, ...] = (FALSE,)
        """A new tuple whenever they change."""
        self._hull: Hull | None = None
        self._bounds = [_Bound(*entry) for entry in candidates.limits.items() if entry[1]]
        self._always = {(atom, value): None for atom in candidates.atoms for value in (True, False)}
        self._either = [
            tuple(zip(group, values, strict=True))
            for group in candidates.groups
            for values in product((True, False), repeat=len(group))
        ]
        self._seen: set[frozenset[Literal]] = set()
        self.guesses = list(candidates.guesses)
        self._spelt: dict[object, Term] = {}
        self._banned: set[Term] = set()

    def add(self, point: Point) -> None:
        """Drops or widens whatever is false at this point. `refresh` makes it show."""
        vector = [1, *(int(evaluate(term, point)) for term in self.candidates.coordinates)]
        if self._hull is None:
            self._hull = Hull(vector)
        self._hull.add(vector)
        for bound in self._bounds:
            value = evaluate(bound.term, point)
            if value > bound.limits[bound.at]:
                bound.at = bisect_left(bound.limits, value)
        self._bounds = [bound for bound in self._bounds if bound.at < len(bound.limits)]
        true = frozenset((atom, bool(evaluate(atom, point))) for atom in self.candidates.atoms)
        if true not in self._seen:
            self._seen.add(true)
            self._always = {literal: None for literal in self._always if literal in true}
            self._either = [clause for clause in self._either if not true.isdisjoint(clause)]

    def drop(self, facts: Collection[Term]) -> None:
        """For guesses that were refuted, and for facts that the solver cannot decide."""
        self._banned.update(facts)
        self.guesses = [guess for guess in self.guesses if guess not in self._banned]

    def refresh(self, shorten: bool = False) -> None:
        if self._hull is not None:
            if shorten:
                self._hull.shorten()
            found = dict.fromkeys(self._facts(self._hull))
            allowed = (fact for fact in found if fact is not TRUE and fact not in self._banned)
            facts = tuple(dict.fromkeys((*self.guesses, *self._pruner.pruned(allowed))))
            self.facts = self.facts if facts == self.facts else facts

    def _facts(self, hull: Hull) -> Iterator[Term]:
        yield from map(self._equation, hull.equations)
        for bound in self._bounds:
            key = bound.term, bound.at
            if key not in self._spelt:
                self._spelt[key] = bound.term <= bound.limits[bound.at]
            yield self._spelt[key]
        yield from map(_literal, self._always)
        always, alive = set(self._always), set(self._either)
        for clause in self._either:
            if always.isdisjoint(clause) and (
                len(clause) == 2 or alive.isdisjoint(combinations(clause, 2))
            ):
                if clause not in self._spelt:
                    self._spelt[clause] = any_of(map(_literal, clause))
                yield self._spelt[clause]

    def _equation(self, equation: Equation) -> Term:
        key = tuple(equation.items())
        if key not in self._spelt:
            terms = (ONE, *self.candidates.coordinates)
            self._spelt[key] = equal(linear((k, terms[at]) for at, k in key), 0)
        return self._spelt[key]


def _literal(literal: Literal) -> Term:
    return literal[0] if literal[1] else ~literal[0]
