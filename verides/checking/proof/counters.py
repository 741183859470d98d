"""Counters that keep pace with one another, as sequence numbers, terms and versions do.

How far one may lag often depends on a flag or on the kind of a message: an acknowledgement's
number is below what the receiver expects, and a data packet's need not be.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from verides.checking.proof.horn import System
from verides.checking.proof.terms import INT, Term, cases, summands

_LAGS = (-2, -1, 0, 1)


class Counters:
    """The unbounded integers, in families that the model compares with or copies to each other."""

    def __init__(self, system: System, comparisons: Iterable[Term]) -> None:
        self._formals = {
            value: formal
            for use in system.premises.values()
            if use.predicate.of_rows
            for formal, value in use.values.items()
        }
        self._sums = system.sums
        self._families: dict[Term, set[Term]] = {}
        self._compared: set[Term] = set()
        for atom in comparisons:
            for side in cases(atom.args[0]):
                if len(pair := self._counters(side)) == 2:
                    self._join(*pair)
                    self._compared.update(pair)
        for clause in system.clauses:
            for term, value in clause.head.values.items():
                for case in cases(value) if self._counters(term) else ():
                    if len(source := self._counters(case)) == 1:
                        self._join(term, *source)

    def _counters(self, term: Term) -> list[Term]:
        """Those of which it is made, if it holds nothing else but a constant."""
        if term.sort is not INT:
            return []
        parts = summands(term)[0]
        found = [
            self._formals.get(each, each)
            for k, part in parts
            for each in dict.fromkeys(cases(part))
            if abs(k) == 1 and each.op == "var" and each.high is None and each not in self._sums
        ]
        return found if len(found) == len(parts) else []

    def _join(self, one: Term, other: Term) -> None:
        family = self._families.get(one, {one}) | self._families.get(other, {other})
        self._families.update(dict.fromkeys(family, family))

    def lags(self, own: Sequence[Term], dimensions: Sequence[Term]) -> Iterator[Term]:
        """Bounds on how far apart two of one family are."""
        paced = [d for d in dimensions if not self._compared.isdisjoint(self._families.get(d, ()))]
        for a, b in combinations(paced, 2):
            if a in own and b in self._families[a]:
                yield from (a - b <= lag for lag in _LAGS)
