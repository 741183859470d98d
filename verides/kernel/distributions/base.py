"""What every distribution offers, and the two ways to bound one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from attrs import field, frozen

from verides.kernel.distributions.parameters import INTEGER, NUMBER, interval, probability
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.streams import UNIFORM, Source

T_co = TypeVar("T_co", covariant=True)
Outcomes = tuple[tuple[Any, float], ...]

MOST_OUTCOMES = 2**16  # a wider range of whole numbers is not listed
_REDRAWS = 16
_NEGLIGIBLE = 1e-18


class Distribution(Generic[T_co]):
    """A random input. The defaults describe a continuous distribution on [0, inf)."""

    __slots__ = ()

    def __new__(cls, *positional: object, **named: object) -> Self:
        if positional:
            from inspect import signature

            names = ", ".join(f"{name}=" for name in list(signature(cls.__init__).parameters)[1:])
            raise ModelError(f"{cls.__name__} takes its parameters by name: {names}")
        return object.__new__(cls)

    def sample(self, source: Source) -> T_co:
        """The next value from a stream."""
        raise NotImplementedError

    @property
    def low(self) -> float:
        """No drawn number is below this."""
        return 0.0

    @property
    def high(self) -> float:
        """No drawn number is above this."""
        return math.inf

    @property
    def numeric(self) -> bool:
        """Whether every value is a number. If not, the bounds are infinite and say nothing."""
        return True

    @property
    def whole(self) -> bool:
        """Whether every value is an int."""
        return False

    @property
    def continuous(self) -> bool:
        """Whether every single value has probability zero."""
        return not self.whole and self.low < self.high

    @property
    def random(self) -> bool:
        """Whether the seed matters."""
        return True

    @property
    def typical(self) -> float:
        """A cheap, positive scale of the values."""
        return self.mean

    @property
    def outcomes(self) -> Outcomes | None:
        """Each value with its probability, which may be 0. None if they cannot be listed."""
        return None

    @property
    def mean(self) -> float:
        return self._expect(lambda x: x)

    @property
    def variance(self) -> float:
        mean = self.mean
        return self._expect(lambda x: (x - mean) * (x - mean)) if math.isfinite(mean) else math.inf

    def contains(self, value: Any) -> bool:
        """Whether this value can be drawn."""
        return (
            isinstance(value, NUMBER)
            and math.isfinite(value)
            and self.low <= float(value) <= self.high
            and (not self.whole or value == math.floor(value))
        )

    def exact(self, value: Any) -> bool:
        """Whether a drawn value is an atom. As a delay it rounds to the nearest tick, not up."""
        return not self.continuous

    def cdf(self, x: float) -> float:
        """The probability of a value at or below x."""
        self._need_numbers("cdf")
        if not isinstance(x, NUMBER) or math.isnan(x):
            raise ModelError(f"cdf needs a number, not {x!r}")
        return self._tail(x, False)

    def ppf(self, q: float) -> float:
        """The least value whose `cdf` reaches q."""
        self._need_numbers("ppf")
        if probability("ppf", "q", q) in (0.0, 1.0):
            return self.high if q else self.low
        if q <= 0.5 or not self.continuous:
            return self._invert(q, False, self.low, self.high)
        return self._invert(1.0 - q, True, self.low, self.high)

    def truncated(
        self, *, low: float | None = None, high: float | None = None
    ) -> Distribution[T_co]:
        """This distribution, with values outside the closed bounds drawn again."""
        self._need_numbers("truncated")
        least, most = interval("truncated", low, high)
        return self._truncate(least, most)

    def clipped(self, *, low: float | None = None, high: float | None = None) -> Distribution[Any]:
        """This distribution, with values outside the bounds moved to the nearer bound."""
        self._need_numbers("clipped")
        least, most = interval("clipped", low, high)
        whole = all(bound is None or isinstance(bound, INTEGER) for bound in (low, high))
        return Clipped(base=self, low=least, high=most, whole=whole and self.whole)

    def _need_numbers(self, wanted: str) -> None:
        if not self.numeric:
            raise ModelError(f"{wanted} needs a distribution of numbers, and {self!r} is not one")

    def _truncate(self, low: float, high: float) -> Distribution[T_co]:
        return Truncated(base=self, low=low, high=high)

    def _narrow(self, low: float, high: float) -> tuple[float, float]:
        """The bounds of the values that lie in [low, high]."""
        least, most = max(low, self.low), min(high, self.high)
        if self.whole and math.isfinite(least):
            least = float(math.ceil(least))
        if self.whole and math.isfinite(most):
            most = float(math.floor(most))
        return least, most

    def _tail(self, x: float, upper: bool) -> float:
        """P(X > x) if upper, else P(X <= x): each keeps its precision where it is small."""
        if x >= self.high:
            return 0.0 if upper else 1.0
        if x < self.low or x == -math.inf:
            return 1.0 if upper else 0.0
        return self._inner_tail(float(math.floor(x)) if self.whole else x, upper)

    def _inner_tail(self, x: float, upper: bool) -> float:
        """`_tail`, for low <= x < high."""
        raise NotImplementedError

    def _window(self, low: float, high: float) -> tuple[float, float, bool]:
        """The tail probabilities at each end of [low, high], and whether they are upper tails."""
        under = -math.inf if low <= self.low else low - 1.0 if self.whole else low
        upper = self._tail(under, False) > 0.5
        return self._tail(under, upper), self._tail(high, upper), upper

    def _mass(self, low: float, high: float) -> float:
        start, end, _ = self._window(low, high)
        return abs(end - start)

    def _reached(self, x: float, p: float, upper: bool) -> bool:
        tail = self._tail(x, upper)
        return tail <= p if upper else tail >= p

    def _invert(self, p: float, upper: bool, low: float, high: float) -> float:
        """The least x in [low, high] at which the tail reaches p, by bisection."""
        step = float(math.ceil(self.typical)) if self.whole else self.typical
        left = low if low > -math.inf else min(high, 0.0) - step
        while left > low and self._reached(left, p, upper):
            left, step = left - step, 2.0 * step
        if self._reached(left, p, upper):
            return left
        right = min(left + step, high)
        while right < high and not self._reached(right, p, upper):
            left, right, step = right, min(right + step, high), 2.0 * step
        while True:
            middle = 0.5 * left + 0.5 * right
            if self.whole and math.isfinite(middle):
                middle = float(math.floor(middle))
            if not left < middle < right:
                return right
            if self._reached(middle, p, upper):
                right = middle
            else:
                left = middle

    def _sample_within(self, source: Source, low: float, high: float) -> Any:
        """A value in [low, high], by the inverse CDF."""
        start, end, upper = self._window(low, high)
        if start == end:
            raise LimitError(f"{self!r} has too little probability in [{low}, {high}] to draw from")
        u = max(source.take(UNIFORM), _NEGLIGIBLE)
        value = self._invert(start + u * (end - start), upper, low, high)
        return int(value) if self.whole else value

    def _expect(self, f: Callable[[float], float]) -> float:
        """The mean of f(X)."""
        self._need_numbers("a moment")
        outcomes = self.outcomes
        if outcomes is not None:
            return math.fsum(p * f(value) for value, p in outcomes)

        def quantile(p: float, upper: bool) -> float:
            return self._invert(p, upper, self.low, self.high)

        if self.whole:
            first, last = int(quantile(_NEGLIGIBLE, False)), int(quantile(_NEGLIGIBLE, True))
            if last - first < MOST_OUTCOMES:
                return math.fsum(self._mass(k, k) * f(k) for k in range(first, last + 1))
        from scipy.integrate import quad

        def both_tails(depth: float) -> float:
            p = math.exp(-depth)
            return p * (f(quantile(p, False)) + f(quantile(p, True)))

        # Over the logarithm of the tail probability, even a heavy tail is smooth.
        return float(quad(both_tails, math.log(2), 200, epsabs=0, limit=100, full_output=1)[0])


class _Bounded(Distribution[T_co]):
    """Another distribution, kept within bounds."""

    __slots__ = ()
    base: Distribution[T_co]
    low: float
    high: float

    @property
    def random(self) -> bool:
        return self.base.random

    @property
    def typical(self) -> float:
        scale, largest = self.base.typical, max(abs(self.low), abs(self.high))
        return min(max(scale, self.low, -self.high), largest) if largest > 0.0 else scale


@frozen(init=False)
class Truncated(_Bounded[T_co]):
    """What `Distribution.truncated` returns."""

    base: Distribution[T_co]
    low: float
    high: float

    def __init__(self, *, base: Distribution[T_co], low: float, high: float) -> None:
        least, most = base._narrow(low, high)
        if least > most or (least == most and base.continuous):
            raise ModelError(f"{base!r} has no probability between {low} and {high}")
        self.__attrs_init__(base, least, most)

    def sample(self, source: Source) -> T_co:
        # Both ways are exact, so the switch needs no estimate of the mass and no draw can hang.
        tries = 0
        while tries < _REDRAWS:
            value: Any = self.base.sample(source)
            if self.low <= value <= self.high:
                break
            tries += 1
        if tries == _REDRAWS:
            value = self.base._sample_within(source, self.low, self.high)
        drawn: T_co = value
        return drawn

    @property
    def whole(self) -> bool:
        return self.base.whole

    @property
    def continuous(self) -> bool:
        return self.base.continuous

    @property
    def outcomes(self) -> Outcomes | None:
        every = self.base.outcomes
        if every is None:
            return None
        mass = self.base._mass(self.low, self.high)
        return tuple((v, p / mass if self.low <= v <= self.high else 0.0) for v, p in every)

    def contains(self, value: Any) -> bool:
        return self.base.contains(value) and self.low <= value <= self.high

    def _truncate(self, low: float, high: float) -> Distribution[T_co]:
        return self.base._truncate(max(low, self.low), min(high, self.high))

    def _inner_tail(self, x: float, upper: bool) -> float:
        mass = self.base._mass(self.low, self.high)
        if mass == 0.0:
            raise LimitError(f"{self!r} has too little probability to compute with")
        if not upper:
            return self.base._mass(self.low, x) / mass
        above = x + 1.0 if self.whole else math.nextafter(x, math.inf)
        return self.base._mass(above, self.high) / mass

    def _expect(self, f: Callable[[float], float]) -> float:
        if self.high - self.low == math.inf:
            # Cutting one side off cannot tame the other side's heavy tail.
            far = math.copysign(1e100, self.low + self.high)
            growth = abs(f(far)) > 1e150
            moment = self.base.variance if growth else self.base.mean
            if not math.isfinite(moment):
                return math.copysign(math.inf, f(far))
        return Distribution._expect(self, f)


@frozen(init=False)
class Clipped(_Bounded[Any]):
    """What `Distribution.clipped` returns."""

    base: Distribution[Any]
    low: float
    high: float
    whole: bool = field(repr=False)

    def __init__(self, *, base: Distribution[Any], low: float, high: float, whole: bool) -> None:
        least, most = min(max(base.low, low), high), max(min(base.high, high), low)
        self.__attrs_init__(base, least, most, whole)

    def sample(self, source: Source) -> Any:
        return self._clip(self.base.sample(source))

    def _clip(self, value: float) -> float:
        inside = min(max(float(value), self.low), self.high)
        return int(inside) if self.whole else inside

    @property
    def continuous(self) -> bool:
        return self.base.continuous and self.low == self.base.low and self.high == self.base.high

    @property
    def outcomes(self) -> Outcomes | None:
        every = self.base.outcomes
        return None if every is None else tuple((self._clip(v), p) for v, p in every)

    def _piles_up_at(self, value: Any) -> bool:
        return bool(self.base.low < self.low == value or value == self.high < self.base.high)

    def contains(self, value: Any) -> bool:
        inside = self.base.contains(value) and self.low <= value <= self.high
        return inside or self._piles_up_at(value)

    def exact(self, value: Any) -> bool:
        return self._piles_up_at(value) or self.base.exact(value)

    def _truncate(self, low: float, high: float) -> Distribution[Any]:
        if low > self.high or high < self.low:
            raise ModelError(f"{self!r} has no probability between {low} and {high}")
        # A bound that keeps a pile keeps all that was moved onto it.
        kept = self.base._truncate(
            low if low > self.low else -math.inf, high if high < self.high else math.inf
        )
        return Clipped(base=kept, low=self.low, high=self.high, whole=self.whole)

    def _inner_tail(self, x: float, upper: bool) -> float:
        return self.base._tail(x, upper)

    def _expect(self, f: Callable[[float], float]) -> float:
        if self.outcomes is not None or self.low == self.high:
            return f(self.low) if self.low == self.high else Distribution._expect(self, f)
        under = self.base._tail(math.nextafter(self.low, -math.inf), False)
        over = self.base._tail(self.high, True)
        total = math.fsum(p * f(x) for p, x in ((under, self.low), (over, self.high)) if p > 0)
        inside = 1.0 - under - over
        if inside > 1e-15:
            total += inside * self.base._truncate(self.low, self.high)._expect(f)
        return total
