"""How far the intervals are from a precision, and how many replications would close the gap."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from attrs import frozen

from verides.experiments.estimates import Estimate

FIRST_REPS = 10
_CONFIRMING_REPS, _MOST_GROWTH = 10, 3
_SHARE_FOR_NEAR_ZERO = 0.1
_SHARE_OF_RISK = 0.8


@frozen
class Gap:
    factor: float
    """By how much the work so far must be multiplied. At most 1 where the precision is met."""
    short: tuple[str, ...]
    near_zero: tuple[str, ...]


def gap(
    measures: Mapping[str, Estimate], exempt: Collection[str], precision: float, used: float
) -> Gap:
    """`used` is the share of the budget that is spent. A measure near zero may use only a tenth."""
    factors = {n: _factor(found, precision) for n, found in measures.items() if n not in exempt}
    short = [name for name, factor in factors.items() if factor > 1]
    hopeless = (name for name in short if used >= _SHARE_FOR_NEAR_ZERO and factors[name] * used > 1)
    near_zero = dict.fromkeys(name for name in hopeless if _is_near_zero(measures[name]))
    factor = max((x for name, x in factors.items() if name not in near_zero), default=0.0)
    return Gap(factor, tuple(name for name in short if name not in near_zero), tuple(near_zero))


def _factor(found: Estimate, precision: float) -> float:
    if found.mean is None or found.half_width == 0:
        return 0.0
    if found.half_width is None or not found.mean:
        return math.inf
    ratio = found.half_width / abs(found.mean) / precision
    return ratio * ratio


def _is_near_zero(found: Estimate) -> bool:
    """Small beside its own interval or its greatest value, or else seldom there at all."""
    if found.heavy_tailed:  # Its greatest value says nothing of its size.
        return False
    size = abs(found.mean or 0.0)
    greatest = max(abs(found.max or 0.0), abs(found.min or 0.0))
    is_seldom = 2 * found.missing > len(found.values)
    return is_seldom or size <= 2 * (found.half_width or 0.0) or size < greatest / 100


def next_look(reps: int, factor: float) -> int:
    """The number is fixed before its replications are seen, which leaves less to luck."""
    doubt = 1 + 2 / math.sqrt(reps)  # A variance from few values is itself uncertain.
    return max(reps + _CONFIRMING_REPS, math.ceil(reps * min(factor * doubt, _MOST_GROWTH)))


def stricter(confidence: float) -> float:
    """Stopping on a narrow interval favours lucky ones, so 95% ones are worked out at 96%."""
    return 1 - (1 - confidence) * _SHARE_OF_RISK
