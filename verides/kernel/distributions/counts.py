"""Distributions over a range of whole numbers."""

import math

from attrs import frozen

from verides.kernel.distributions.base import MOST_OUTCOMES, Distribution, Outcomes
from verides.kernel.distributions.numerics import decay_tail, gamma_tail, log_gamma
from verides.kernel.distributions.parameters import (
    non_negative,
    one_of,
    positive,
    probability,
    whole_number,
)
from verides.kernel.errors import ModelError
from verides.kernel.streams import EXPONENTIAL, UNIFORM, Source

_UNIFORM_STEPS = 2**53  # a uniform variate is a whole number of these


class _Count(Distribution[int]):
    __slots__ = ()

    @property
    def whole(self) -> bool:
        return True

    @property
    def typical(self) -> float:
        return max(abs(self.mean), 1.0)


@frozen(init=False, repr=False)
class DiscreteUniform(_Count):
    """A whole number from `low` to `high`, both included, all equally likely."""

    first: int
    count: int

    def __init__(self, *, low: int, high: int) -> None:
        first = whole_number("DiscreteUniform", "low", low)
        last = whole_number("DiscreteUniform", "high", high)
        if not 0 <= last - first < _UNIFORM_STEPS:
            raise ModelError(f"DiscreteUniform needs low <= high < low + 2**53, not {low}, {high}")
        self.__attrs_init__(first, last - first + 1)

    def __repr__(self) -> str:
        return f"DiscreteUniform(low={self.first}, high={self.first + self.count - 1})"

    def sample(self, source: Source) -> int:
        width = _UNIFORM_STEPS // self.count
        while True:  # redrawing the remainder keeps wide ranges even
            index = int(source.take(UNIFORM) * _UNIFORM_STEPS) // width
            if index < self.count:
                return self.first + index

    @property
    def low(self) -> float:
        return float(self.first)

    @property
    def high(self) -> float:
        return float(self.first + self.count - 1)

    @property
    def outcomes(self) -> Outcomes | None:
        if self.count > MOST_OUTCOMES:
            return None
        return tuple((self.first + i, 1.0 / self.count) for i in range(self.count))

    @property
    def mean(self) -> float:
        return 0.5 * (self.low + self.high)

    @property
    def variance(self) -> float:
        return (self.count**2 - 1) / 12

    def _inner_tail(self, x: float, upper: bool) -> float:
        return (self.high - x if upper else x - self.low + 1.0) / self.count


@frozen(init=False)
class Geometric(_Count):
    """The number of tries up to and including the first success: 1, 2, 3..."""

    p: float

    def __init__(self, *, p: float | None = None, mean: float | None = None) -> None:
        one_of("Geometric", "p= and mean=", p, mean)
        if mean is not None:
            if positive("Geometric", "mean", mean) < 1.0:
                raise ModelError(f"Geometric counts from 1, so its mean cannot be {mean}")
            p = 1.0 / mean
        chance = probability("Geometric", "p", p)
        if chance < 1e-15:
            raise ModelError(f"Geometric: p must be at least 1e-15, not {p}")
        self.__attrs_init__(chance)

    def sample(self, source: Source) -> int:
        return 1 + int(source.take(EXPONENTIAL) / self._hazard())

    def _hazard(self) -> float:
        return -math.log1p(-self.p) if self.p < 1.0 else math.inf

    @property
    def low(self) -> float:
        return 1.0

    @property
    def high(self) -> float:
        return math.inf if self.p < 1.0 else 1.0

    @property
    def mean(self) -> float:
        return 1.0 / self.p

    @property
    def variance(self) -> float:
        return (1.0 - self.p) / self.p**2

    def _inner_tail(self, x: float, upper: bool) -> float:
        return decay_tail(x * self._hazard(), upper)


@frozen(init=False)
class Poisson(_Count):
    """The number of independent arrivals in a period that has `mean` of them on average."""

    mean: float

    def __init__(self, *, mean: float) -> None:
        expected = non_negative("Poisson", "mean", mean)
        if expected > 1e10:  # beyond this, rounding would bend the acceptance test
            raise ModelError(f"Poisson: mean must be at most 1e10, not {mean}")
        self.__attrs_init__(expected)

    def sample(self, source: Source) -> int:
        if self.mean >= 10.0:
            return self._reject(source)
        u, count = source.take(UNIFORM), 0
        chance = math.exp(-self.mean)
        while u >= chance > 0.0:
            u -= chance
            count += 1
            chance *= self.mean / count
        return count

    def _reject(self, source: Source) -> int:
        """Hörmann's transformed rejection with squeeze."""
        b = 0.931 + 2.53 * math.sqrt(self.mean)
        a = 0.02483 * b - 0.059
        while True:
            u, v = source.take(UNIFORM) - 0.5, 1.0 - source.take(UNIFORM)
            edge = 0.5 - abs(u)
            if edge >= 0.013 or v <= edge:
                x = (2.0 * a / edge + b) * u + self.mean + 0.43
                if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
                    return math.floor(x)
                if 0.0 <= x < 1e15:
                    k = math.floor(x)
                    hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
                    if math.log(hat) <= k * math.log(self.mean) - self.mean - log_gamma(k + 1.0):
                        return k

    @property
    def high(self) -> float:
        return math.inf if self.mean > 0.0 else 0.0

    @property
    def variance(self) -> float:
        return self.mean

    def _inner_tail(self, x: float, upper: bool) -> float:
        return gamma_tail(x + 1.0, self.mean, not upper)
