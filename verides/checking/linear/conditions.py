"""Conditions on counters: linear comparisons joined by "and" and "or", with no negation left."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, TypeAlias

from attrs import field, frozen

Terms: TypeAlias = tuple[tuple[int, int], ...]
"""A weighted sum: each counter's number with its weight, in order."""


@frozen(cache_hash=True)
class Bound:
    """That a sum is at least `limit`, or at most. Its first weight is positive."""

    terms: Terms
    limit: int
    is_lower: bool
    size: ClassVar[int] = 1


@frozen(cache_hash=True)
class Junction:
    parts: tuple[Condition, ...]
    is_any: bool
    size: int = field(init=False, eq=False, repr=False)
    """How many comparisons a walk over it meets. Shared parts can make that astronomical."""

    @size.default
    def _size(self) -> int:
        return sum(part.size for part in self.parts)


Condition: TypeAlias = Bound | Junction
TRUE: Condition = Junction((), is_any=False)
FALSE: Condition = Junction((), is_any=True)


def at_most(weights: Mapping[int, int], limit: int) -> Condition:
    """Counters are never negative, and what follows from that alone is folded."""
    terms = sorted(term for term in weights.items() if term[1])
    if limit < 0 and all(weight > 0 for _, weight in terms):
        return FALSE
    if limit >= 0 and all(weight < 0 for _, weight in terms):
        return TRUE
    unit, sign = math.gcd(*(weight for _, weight in terms)), 1 if terms[0][1] > 0 else -1
    scaled = tuple((counter, sign * weight // unit) for counter, weight in terms)
    return Bound(scaled, sign * (limit // unit), is_lower=sign < 0)


def at_least(weights: Mapping[int, int], limit: int) -> Condition:
    return at_most({counter: -weight for counter, weight in weights.items()}, -limit)


def joined(parts: Iterable[Condition], is_any: bool) -> Condition:
    kept: dict[Condition, None] = {}
    for part in parts:
        if isinstance(part, Junction) and part.is_any == is_any:
            kept |= dict.fromkeys(part.parts)
        elif isinstance(part, Junction) and not part.parts:
            return part
        else:
            kept[part] = None
    return next(iter(kept)) if len(kept) == 1 else Junction(tuple(kept), is_any)


def every(parts: Iterable[Condition]) -> Condition:
    return joined(parts, is_any=False)


def some(parts: Iterable[Condition]) -> Condition:
    return joined(parts, is_any=True)


def negated(condition: Condition) -> Condition:
    if isinstance(condition, Junction):
        return Junction(tuple(map(negated, condition.parts)), not condition.is_any)
    step = -1 if condition.is_lower else 1
    return Bound(condition.terms, condition.limit + step, not condition.is_lower)


def rewritten(condition: Condition, rewrite: Callable[[Bound], Condition]) -> Condition:
    if isinstance(condition, Bound):
        return rewrite(condition)
    return joined((rewritten(part, rewrite) for part in condition.parts), condition.is_any)


def bounds_in(condition: Condition) -> Iterator[Bound]:
    if isinstance(condition, Bound):
        yield condition
    else:
        for part in condition.parts:
            yield from bounds_in(part)


def requirements(condition: Condition) -> tuple[Condition, ...]:
    is_all = isinstance(condition, Junction) and not condition.is_any
    return condition.parts if is_all else (condition,)  # type: ignore[union-attr]


def total(terms: Terms, counts: Sequence[int]) -> int:
    return sum(weight * counts[counter] for counter, weight in terms)


def is_met(condition: Condition, counts: Sequence[int]) -> bool:
    if isinstance(condition, Junction):
        return (any if condition.is_any else all)(is_met(p, counts) for p in condition.parts)
    value = total(condition.terms, counts)
    return value >= condition.limit if condition.is_lower else value <= condition.limit


def spelt(terms: Terms, names: Sequence[str]) -> str:
    pieces = (
        f"{'-' if weight < 0 else '+'} {f'{abs(weight)} * ' * (abs(weight) != 1)}{names[counter]}"
        for counter, weight in terms
    )
    return " ".join(pieces).removeprefix("+ ")
