"""A delay in ticks: the compiled twin of `Draft.delay`."""

import numbers
from typing import Any

from verides.compiler.prelude.hooks import blur
from verides.kernel import clock
from verides.kernel.contracts import CLOCK, Breach
from verides.kernel.distributions import Distribution
from verides.kernel.plan import Plan
from verides.kernel.streams import Source


def bounds(after: Any) -> tuple[float, float]:
    if isinstance(after, Distribution):
        low, high = after.low, after.high
    elif isinstance(after, numbers.Real):
        low = high = float(after)
    else:
        raise TypeError("a delay is a number or a distribution")
    if not low >= 0:
        raise Breach(CLOCK, "a delay can be negative or NaN")
    return low, high


def ticks(plan: Plan, now: float, after: Any, source: Source) -> int:
    delay, _ = bounds(after)
    typical, exact = delay, True
    if isinstance(after, Distribution):
        delay = after.sample(source)
        typical = after.typical if after.random else delay
        exact = after.exact(delay)
        if not delay >= 0:
            raise Breach(CLOCK, "a delay is negative or NaN")
    if clock.is_blurred(typical, exact, now, plan.per_unit, plan.is_fitted):
        blur()
    return clock.delay_ticks(delay, plan.per_unit, exact)
