"""The traffic equations."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from verides.analytic.numbers import NoFormula, keep_time

_MOST_STATIONS = 12_000


def visit_ratios(routes: Sequence[Mapping[int, float]]) -> list[Decimal]:
    """Visits to each place per visit to the first, where every place leads back to the first.

    Places are folded away one by one, after Grassmann, Taksar and Heyman. Nothing is subtracted,
    so a route that is almost never taken keeps its precision.
    """
    size = len(routes)
    if size > _MOST_STATIONS:
        raise NoFormula(f"there are over {_MOST_STATIONS:,} stations")
    chances = np.zeros((size, size))
    for at, route in enumerate(routes):
        chances[at, list(route)] = list(route.values())
    visits = np.ones(size)
    with np.errstate(all="ignore"):
        for at in range(size - 1, 0, -1):
            keep_time()
            sources, targets = chances[:at, at].nonzero()[0], chances[at, :at].nonzero()[0]
            chances[sources, at] /= chances[at, targets].sum()
            if 8 * len(sources) * len(targets) > at * at:
                chances[:at, :at] += np.outer(chances[:at, at], chances[at, :at])
            else:
                onward = np.outer(chances[sources, at], chances[at, targets])
                chances[np.ix_(sources, targets)] += onward
        for at in range(1, size):
            visits[at] = visits[:at] @ chances[:at, at]
    if not all(1e-290 < each < math.inf for each in visits):
        raise NoFormula("the stations' visits differ by more than a double can hold")
    return [Decimal(each) for each in visits.tolist()]
