"""The values that a distribution can really give, and the telling ones among them."""

import math
import sys
from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import Any

from verides.checking.evidence import Listed
from verides.kernel.distributions import DiscreteUniform, Distribution
from verides.kernel.fields import brief

EDGE = 1e-11
"""The tail probability at which a continuum's edge is taken. Its bound itself never comes up."""
_REACH = EDGE / 100


class Impossible(Exception):
    """The distribution cannot give the value asked for."""


class Support:
    def __init__(self, distribution: Distribution[Any]) -> None:
        self.distribution = distribution

    @cached_property
    def listed(self) -> tuple[Any, ...] | None:
        """Every value of positive probability, in order if they are numbers."""
        distribution = self.distribution
        outcomes = None if isinstance(distribution, DiscreteUniform) else distribution.outcomes
        if outcomes is None:
            return None
        values = dict.fromkeys(value for value, chance in outcomes if chance > 0)
        return tuple(sorted(values) if distribution.numeric else values)

    def at(self, share: float) -> Any:
        """A short number near this quantile. Listed values count equally, however rare."""
        if self.listed is not None:
            return self.listed[min(int(share * len(self.listed)), len(self.listed) - 1)]
        value = _landmark(self.distribution, share)
        if value is None:
            raise Impossible
        return value

    def plain(self) -> Any:
        """The least remarkable value."""
        return self.at(0.5 if self.listed is None else 0.0)

    def exactly(self, value: Any) -> Any:
        """A recorded value, as the very type that the distribution gives."""
        listed, distribution = self.listed, self.distribution
        if isinstance(value, Listed):
            if listed and value.position < len(listed):
                return listed[value.position]
        elif listed is None and value in ("inf", "-inf"):
            if self._overflows(float(value)):
                return float(value)
        elif listed is None:
            if isinstance(value, int | float) and distribution.contains(value):
                return int(value) if distribution.whole else float(value)
        elif distribution.numeric and isinstance(value, int | float):
            nearest = listed[min(bisect_left(listed, value), len(listed) - 1)]
            if nearest == value:
                return nearest
        elif value in listed:
            return listed[listed.index(value)]
        raise Impossible

    def _overflows(self, infinity: float) -> bool:
        """Whether a draw can be too large for a float."""
        upper = infinity > 0
        beyond = self.distribution._tail(math.copysign(sys.float_info.max, infinity), upper)
        return beyond > _REACH

    def invented(self, value: float) -> Any:
        """`exactly`, for a value that no sampler gave: it must not lie out of reach or in a gap."""
        value = self.exactly(value)
        distribution = self.distribution
        if self.listed is not None or distribution.exact(value):
            return value
        low, high = _quantile(distribution, _REACH), _quantile(distribution, 1 - _REACH)
        if low is None or high is None or not low <= value <= high:
            raise Impossible
        nudge = (high - low) * 1e-12 + abs(value) * 1e-9
        upper = distribution.cdf(value) > 0.5  # Each tail keeps its precision where it is small.
        before, after = (distribution._tail(x, upper) for x in (value - nudge, value + nudge))
        if not abs(after - before) > 0:
            raise Impossible
        return value

    def stored(self, value: Any) -> Any:
        """The value in a form that JSON holds and `exactly` reads back."""
        if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
            return value
        if self.listed:
            return Listed(self.listed.index(value), brief(value))
        return float(value) if math.isfinite(value) else str(float(value))


_supports: dict[int, Support] = {}


def support_of(distribution: Distribution[Any]) -> Support:
    # By identity, since equal distributions may differ in type: True == 1 == 1.0.
    support = _supports.get(id(distribution))
    if support is None:
        if len(_supports) > 256:
            _supports.clear()
        support = _supports[id(distribution)] = Support(distribution)
    return support


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


@lru_cache(maxsize=4096)
def _quantile(distribution: Distribution[Any], share: float) -> float | None:
    try:
        return distribution.ppf(share)
    except (ArithmeticError, NotImplementedError, ValueError):
        return None


@lru_cache(maxsize=4096, typed=True)
def _landmark(distribution: Distribution[Any], share: float) -> Any:
    support, tail = Support(distribution), min(share, 1 - share)
    bound = distribution.low if share < 0.5 else distribution.high
    candidates = [bound] if tail <= EDGE else []
    value = _quantile(distribution, share)
    if value is not None:
        shorter = (rounded(value, digits) for digits in range(1, 15))
        near = (x for x in shorter if abs(distribution.cdf(x) - share) <= tail / 2)
        candidates += [next(near, value), value]
    for candidate in candidates:
        try:
            return support.invented(candidate)
        except Impossible:
            continue
    return None
