"""Intervals from one long run, by batch means."""

from __future__ import annotations

import math
from itertools import pairwise

from verides.experiments import settling
from verides.experiments.windows import WINDOWS, Windows

BATCHES = 16
_MOST_CORRELATION = 0.3
"""Between windows. Batches of eight such windows then correlate by about 0.03."""


def standard_errors(windows: Windows) -> dict[str, float]:
    """Of each measure whose windows vary and look independent.

    Leaving out one batch at a time, the jackknife, gives the batch-means error of a plain mean, and
    also serves ratios, totals and derived measures.
    """
    series, whole = windows.series, windows.sums[-1]
    trusted = [
        name
        for name, values in series.values.items()
        if name not in series.extremes and _can_be_trusted(settling.present(values))
    ]
    if not trusted:
        return {}
    ends = windows.sums[:: WINDOWS // BATCHES]
    batches = [after.less(before) for before, after in pairwise(ends)]
    rests = [windows.means(whole.less(batch)) for batch in batches]
    return {
        name: settling.spread([rest[name] for rest in rests]) * (BATCHES - 1) / math.sqrt(BATCHES)
        for name in trusted
        if all(name in rest for rest in rests)
    }


def _can_be_trusted(values: list[float]) -> bool:
    if 2 * len(values) < WINDOWS:
        return False
    middle = sorted(values)[len(values) // 2]
    varied = sum(not math.isclose(value, middle, rel_tol=1e-12) for value in values)
    return varied >= BATCHES and settling.is_independent(values, _MOST_CORRELATION)
