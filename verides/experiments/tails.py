"""Signs of a heavy tail: that rare values, larger than any that were seen, move a mean.

The replications' means hardly show it, since those that lack the rare values agree well with each
other. Their peaks do. Under a light tail every long run reaches much the same peak, and under a
heavy one the peaks differ by factors however long the runs are.
"""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence

from verides.experiments import settling
from verides.experiments.replication import Replication

_FEWEST_PEAKS, _FEWEST_FOR_AN_INDEX = 10, 100
_IF_SETTLED, _IF_MERELY_LONG = (10, 0.28), (30, 0.4)
"""How many times the mean the peaks must be, and how widely their logarithms must spread.

Markov queues in their steady state have a spread of 0.1 to 0.25.
"""
_LONG = 20_000  # events
_LEAST_INDEX_OF_PEAKS, _MOST_INDEX_OF_MEANS = 0.22, 0.75
_SHARE_IF_FEW, _LEAST_INDEX_IF_FEW = 0.02, 0.5
"""Where the peak is such a share of the total, few values matter, as when hardly anyone waits.

The peaks of so few differ widely under any tail, so only one without a variance counts.
"""


def is_heavy(replications: Sequence[Replication], name: str, mean: float) -> bool:
    """Only runs that far outlast the model's memory can tell. Short ones always differ in peak."""
    first = replications[0]
    if len(replications) < _FEWEST_PEAKS or not (first.is_stretch or first.events >= _LONG):
        return False
    measures = [each.measures.get(name) for each in replications]
    peaks = [each.max for each in measures if each and each.max and 0 < each.max < math.inf]
    if len(peaks) < len(replications):
        return False
    totals = [abs(m.total or 0.0) for m in measures if m and m.kind == "observation"]
    are_few = totals and statistics.median(peaks) > _SHARE_IF_FEW * statistics.median(totals)
    height, spread = _IF_SETTLED if first.is_stretch else _IF_MERELY_LONG
    return (
        statistics.median(peaks) > height * abs(mean)
        and settling.spread([math.log(peak) for peak in peaks]) > spread
        and 4 * max(Counter(peaks).values()) <= len(peaks)  # Small counts differ by factors too.
        and _index(peaks, 3) > (_LEAST_INDEX_IF_FEW if are_few else _LEAST_INDEX_OF_PEAKS)
    )


def is_boundless(values: Sequence[float]) -> bool:
    """Whether their tail is so near to one with no mean that no interval can be trusted."""
    middle = statistics.median_low(values)
    gaps = [abs(value - middle) for value in values]
    return len(gaps) >= _FEWEST_FOR_AN_INDEX and _index(gaps, 1.5) > _MOST_INDEX_OF_MEANS


def _index(values: Sequence[float], depth: float) -> float:
    """Hill's estimate of 1/a, where P(X > x) falls as x ** -a, from `depth` root n values."""
    size = min((len(values) - 1) // 2, int(depth * math.sqrt(len(values))))
    *largest, floor = sorted(values, reverse=True)[: size + 1]
    return statistics.fmean(map(math.log, largest)) - math.log(floor) if floor else 0.0
