"""Leaves out the facts that plain bounds already imply. Every question is the shorter for it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from verides.checking.proof.terms import INT, Number, Term, summands

End: TypeAlias = Number | float
_ANY = (-math.inf, math.inf)


class _Span(NamedTuple):
    """That a term lies between two ends, both included."""

    side: Term
    low: End
    high: End


def _span(fact: Term) -> _Span | None:
    """The span that says just what the fact says."""
    if fact.op == "eq":
        return _Span(fact.args[0], fact.data, fact.data)
    if fact.op == "le":
        side = fact.args[0]
        if side.op == "sum" and side.data[0][0] < 0:
            return _Span(-side, -fact.data, math.inf)
        return _Span(side, -math.inf, fact.data)
    if fact.op == "not" and (atom := fact.args[0]).op == "le" and atom.args[0].sort is INT:
        return _Span(atom.args[0], atom.data + 1, math.inf)
    return None


class Pruner:
    def __init__(self, known: Sequence[Term]) -> None:
        """`known` are facts that stand beside whatever is pruned."""
        self._known = known
        self._spans: dict[Term, _Span | None] = {}
        self._ranges: dict[Term, tuple[End, End]] = {}

    def pruned(self, facts: Iterable[Term]) -> list[Term]:
        """Facts that say the same. Equations all stay."""
        given = list(facts)
        self._ranges = {}
        kept = dict.fromkeys(fact for fact in given if fact.op == "eq")
        for fact in (*self._known, *kept):
            self._learn(fact)
        spans = [(fact, span) for fact in given if (span := self._span(fact))]
        # Single variables first, and of two bounds on one side the tighter.
        spans.sort(key=lambda pair: (pair[1].side.op == "sum", pair[1].high, -pair[1].low))
        for fact, _ in spans:
            if not self._follows(fact):
                kept[fact] = None
                self._learn(fact)
        return [f for f in given if f in kept or not (self._span(f) or self._follows(f))]

    def _span(self, fact: Term) -> _Span | None:
        if fact not in self._spans:
            self._spans[fact] = _span(fact)
        return self._spans[fact]

    def _learn(self, fact: Term) -> None:
        if span := self._span(fact):
            low, high = self._ranges.get(span.side, _ANY)
            self._ranges[span.side] = max(low, span.low), min(high, span.high)

    def _range(self, term: Term) -> tuple[End, End]:
        low, high = self._ranges.get(term, _ANY)
        least, most = term.low, term.high
        if term.op == "sum":
            parts, least = summands(term)
            most = least
            for factor, part in parts:
                ends = self._range(part)[:: 1 if factor > 0 else -1]
                least, most = _plus(least, factor, ends[0]), _plus(most, factor, ends[1])
        return low if least is None else max(low, least), high if most is None else min(high, most)

    def _follows(self, fact: Term) -> bool:
        if fact.op == "or":
            return any(map(self._follows, fact.args))
        if span := self._span(fact):
            low, high = self._range(span.side)
            return span.low <= low and high <= span.high
        if fact.op == "not" and (span := self._span(fact.args[0])):
            low, high = self._range(span.side)
            return high < span.low or span.high < low
        return False


def _plus(total: Number | None, factor: Number, end: End) -> Number | None:
    return None if total is None or isinstance(end, float) else total + factor * end
