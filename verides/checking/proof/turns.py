"""Guesses for the head of a loop, of forms that no equation, bound or pair of atoms has."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, islice, product

from verides.checking.proof.horn import Clause, Predicate, System
from verides.checking.proof.terms import (
    INT,
    ZERO,
    Term,
    cases,
    conjuncts,
    mentioned,
    substitute,
    summands,
    variables,
)

_MOST_TALLIES = 16


class LoopGuesses:
    """A guess may speak only of the loop's own variables, and of what is fixed before it."""

    def __init__(self, system: System, heads: Mapping[Predicate, Sequence[Clause]]) -> None:
        self.system, self.heads = system, heads
        self._entries = {
            term: heads[loop][0].head.values[term]
            for loop in system.predicates
            if loop.of_loop and heads.get(loop)
            for term in loop.own
        }
        self.from_zero = [term for term, entry in self._entries.items() if entry is ZERO]
        """The variables that may add something up."""
        parts = (part for claim in system.claimed for part in conjuncts(claim))
        self._claims = [
            part
            for part in parts
            if part.op != "eq" and len(mentioned(part)) > 1 and mentioned(part) <= system.fields
        ]

    def of(self, loop: Predicate) -> Iterator[Term]:
        if self.heads.get(loop):
            yield from self._kept_claims(loop)
            yield from self._tallies(loop)
            yield from islice(self._transfers(loop), _MOST_TALLIES)

    def _kept_claims(self, loop: Predicate) -> Iterator[Term]:
        """A loop that works on the state is likely to keep the model's claims at every turn."""
        own = set(loop.own)
        fixed = {*own, *loop.context, *self.system.fields}
        for changes, sources in self._steps:
            carried = {f: term for f, terms in sources.items() for term in terms if term in own}
            for claim in self._claims if carried else ():
                if not mentioned(claim).isdisjoint(carried):
                    at_head = {f: carried.get(f, changes.get(f, f)) for f in variables(claim)}
                    if mentioned(guess := substitute(claim, at_head)) <= fixed:
                        yield guess

    @cached_property
    def _steps(self) -> list[tuple[Mapping[Term, Term], dict[Term, list[Term]]]]:
        """Each step's changes, and the variables of loops from which each field's value comes."""
        steps = (clause.head.values for clause in self.heads[self.system.state] if clause.frame)
        return [
            (changes, {f: self._sources(v) for f, v in changes.items() if f in self.system.fields})
            for changes in (steps if self._claims else ())
        ]

    def _sources(self, value: Term) -> list[Term]:
        """The nearest comes last."""
        found: dict[Term, None] = {}
        pending = [value]
        for each in pending:
            for factor, term in (part for case in cases(each) for part in summands(case)[0]):
                if factor == 1 and term in self._entries and term not in found:
                    found[term] = None
                    pending.append(self._entries[term])
        return list(reversed(found))

    def _tallies(self, loop: Predicate) -> list[Term]:
        """What gains one on some turns gains no more than there are turns, as in a filter."""
        tallies, turns = [], []
        for term in loop.own:
            if term.sort is INT and term not in self.system.totals:
                after = (clause.head.values[term] for clause in self.heads[loop][1:])
                changes = [case - term for value in after for case in cases(value)]
                ends = {end for change in changes for end in (change.low, change.high)}
                gained = term - self._entries[term]
                if ends == {0, 1}:
                    tallies.append(gained)
                elif ends in ({1}, {-1}, {-1, 0}):
                    turns.append(gained if ends == {1} else -gained)
        return [tally <= count for tally, count in product(tallies, turns)][:_MOST_TALLIES]

    def _transfers(self, loop: Predicate) -> Iterator[Term]:
        """The sum of what a filter keeps gains no more than the sum of what is left loses."""
        sums = (term for term in loop.own if term in self.system.totals and term.low is None)
        for a, b in combinations(sums, 2):
            yield a + b <= self._entries[a] + self._entries[b]
