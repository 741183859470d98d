"""Distributions over a list of values."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import field, frozen

from verides.kernel.distributions.base import Distribution, Outcomes, T_co
from verides.kernel.distributions.numerics import pick, running_shares
from verides.kernel.distributions.parameters import (
    NUMBER,
    drawable,
    drawable_data,
    probabilities,
    probability,
)
from verides.kernel.errors import ModelError
from verides.kernel.streams import UNIFORM, Source


@frozen(init=False)
class Summary:
    """What is worked out once from a list of outcomes, so that no draw has to scan it."""

    numeric: bool
    whole: bool
    low: float
    high: float
    typical: float

    def __init__(self, outcomes: Outcomes) -> None:
        numeric = all(isinstance(value, NUMBER) for value, _ in outcomes)
        whole = all(isinstance(value, int) for value, _ in outcomes)
        low, high, size = -math.inf, math.inf, 0.0
        if numeric:
            low, high = math.inf, -math.inf
            for value, chance in outcomes:
                if chance > 0.0:
                    if whole and abs(value) > 2**53:
                        raise ModelError(f"a drawn whole number must be within 2**53, not {value}")
                    low, high = min(low, float(value)), max(high, float(value))
                    size += chance * abs(value)
        self.__attrs_init__(numeric, whole, low, high, size if size > 0.0 else 1.0)


class _Finite(Distribution[T_co]):
    """Everything follows from `outcomes`."""

    __slots__ = ()

    @property
    def outcomes(self) -> Outcomes:
        raise NotImplementedError

    @property
    def summary(self) -> Summary:
        return Summary(self.outcomes)

    @property
    def low(self) -> float:
        return self.summary.low

    @property
    def high(self) -> float:
        return self.summary.high

    @property
    def numeric(self) -> bool:
        return self.summary.numeric

    @property
    def whole(self) -> bool:
        return self.summary.whole

    @property
    def typical(self) -> float:
        return self.summary.typical

    @property
    def continuous(self) -> bool:
        return False

    def contains(self, value: Any) -> bool:
        return any(chance > 0.0 and known == value for known, chance in self.outcomes)

    def _narrow(self, low: float, high: float) -> tuple[float, float]:
        least, most = math.inf, -math.inf
        for value, chance in self.outcomes:
            if chance > 0.0 and low <= value <= high:
                least, most = min(least, float(value)), max(most, float(value))
        return least, most

    def _mass(self, low: float, high: float) -> float:
        total = 0.0
        for value, chance in self.outcomes:
            total += chance if low <= value <= high else 0.0
        return total

    def _inner_tail(self, x: float, upper: bool) -> float:
        return math.fsum(chance for value, chance in self.outcomes if (value > x) == upper)

    def _sample_within(self, source: Source, low: float, high: float) -> Any:
        left = source.take(UNIFORM) * self._mass(low, high)
        drawn = self.outcomes[0][0]
        for value, chance in self.outcomes:
            if left >= 0.0 and chance > 0.0 and low <= value <= high:
                drawn = value
                left -= chance
        return drawn


@frozen(init=False)
class Constant(_Finite[T_co]):
    """Always `value`. As a delay, infinity is an event that never fires."""

    value: Any
    summary: Summary = field(repr=False, eq=False)

    def __init__(self, *, value: T_co) -> None:
        never = isinstance(value, float) and value == math.inf
        only = math.inf if never else drawable("Constant", (value,))[0]
        self.__attrs_init__(only, Summary(((only, 1.0),)))

    def sample(self, source: Source) -> T_co:
        drawn: T_co = self.value
        return drawn

    @property
    def random(self) -> bool:
        return False

    @property
    def outcomes(self) -> Outcomes:
        return ((self.value, 1.0),)


@frozen(init=False)
class Bernoulli(_Finite[bool]):
    """True with probability `p`."""

    p: float

    def __init__(self, *, p: float) -> None:
        self.__attrs_init__(probability("Bernoulli", "p", p))

    def sample(self, source: Source) -> bool:
        return source.take(UNIFORM) < self.p

    def __bool__(self) -> bool:
        raise TypeError(
            "a Bernoulli is not true or false until it is drawn. In an event, draw it as a "
            "parameter: `*, lost=vd.draw(vd.Bernoulli(p=0.1))`. In a flow, put it last in `and`"
        )

    @property
    def outcomes(self) -> Outcomes:
        return ((False, 1.0 - self.p), (True, self.p))


@frozen(init=False)
class Discrete(_Finite[T_co]):
    """One of some values: `chances={value: p}`, or `values=` with `chances=` in the same order."""

    values: tuple[T_co, ...]
    chances: tuple[float, ...]
    shares: tuple[float, ...] = field(repr=False, eq=False)
    summary: Summary = field(repr=False, eq=False)

    def __init__(
        self,
        *,
        chances: Mapping[T_co, float] | Iterable[float],
        values: Iterable[T_co] | None = None,
    ) -> None:
        if isinstance(chances, Mapping) == (values is not None):
            raise ModelError("Discrete takes chances={value: p}, or values=[...] and chances=[...]")
        if isinstance(chances, Mapping):
            values, chances = tuple(chances.keys()), tuple(chances.values())
        choices = drawable("Discrete", values)
        weights = probabilities("Discrete", chances, len(choices))
        summary = Summary(tuple((value, weights[i]) for i, value in enumerate(choices)))
        self.__attrs_init__(choices, weights, running_shares(weights), summary)

    def sample(self, source: Source) -> T_co:
        return self.values[pick(self.shares, source.take(UNIFORM))]

    @property
    def outcomes(self) -> Outcomes:
        return tuple((value, self.chances[i]) for i, value in enumerate(self.values))


@frozen(init=False, repr=False)
class Empirical(_Finite[T_co]):
    """One of the observed `values`, each observation equally likely."""

    values: tuple[T_co, ...] = field(hash=False)  # long, and the summary hashes well enough
    outcomes: Outcomes = field(eq=False)
    summary: Summary

    def __init__(self, *, values: Iterable[T_co]) -> None:
        seen = drawable_data("Empirical", values)
        outcomes = tuple((value, count / len(seen)) for value, count in Counter(seen).items())
        self.__attrs_init__(seen, outcomes, Summary(outcomes))

    def __repr__(self) -> str:
        return f"Empirical(values={abridged(self.values)})"

    def sample(self, source: Source) -> T_co:
        return self.values[int(source.take(UNIFORM) * len(self.values))]

    def _truncate(self, low: float, high: float) -> Distribution[T_co]:
        numbers: tuple[Any, ...] = self.values
        kept = [value for value in numbers if low <= value <= high]
        if not kept:
            raise ModelError(f"{self!r} has no probability between {low} and {high}")
        return Empirical(values=kept)


def abridged(values: tuple[object, ...]) -> str:
    if len(values) <= 8:
        return repr(values)
    return f"({', '.join(map(repr, values[:5]))}, ... {len(values)} in all)"
