"""What the values of a measure in successive windows say about its steady state."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

FEWEST_WINDOWS = 32
_FLAT, _VANISHED = 1e-3, 1e-9
_COARSE, _MOST_COARSE_CORRELATION = 16, 0.75  # Independent values pass it once in thousands.


def present(values: Iterable[float | None]) -> list[float]:
    """Without gaps, and scaled where their squares would overflow."""
    found = [value for value in values if value is not None]
    largest = max(map(abs, found), default=0.0)
    return [value / largest for value in found] if largest > 1e100 else found


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def spread(values: Sequence[float]) -> float:
    """The sample's standard deviation."""
    return math.dist(values, [mean(values)] * len(values)) / math.sqrt(len(values) - 1)


def coarser(values: Sequence[float], groups: int) -> list[float]:
    cuts = (len(values) * number // groups for number in range(groups + 1))
    return [mean(values[first:last]) for first, last in pairwise(cuts)]


def correlation(values: Sequence[float]) -> float:
    """Between neighbours, from von Neumann's ratio: near 0 if independent, near 1 for a trend."""
    size, deviation = len(values), spread(values)
    steps = math.dist(values[1:], values[:-1])
    return 1 - (steps / deviation) ** 2 / (2 * (size - 1)) if deviation else 0.0


def is_independent(values: Sequence[float], most: float) -> bool:
    """Neighbours correlate by at most `most`, and coarser groups show no slower movement."""
    slow = correlation(coarser(values, _COARSE))
    return correlation(values) <= most and slow <= _MOST_COARSE_CORRELATION


def transient(values: Sequence[float]) -> int:
    """How many come before the first that is within two deviations of the second half's mean."""
    later = values[len(values) // 2 :]
    level, band = mean(later), 2 * spread(later) + _VANISHED * max(map(abs, values))
    return next(at for at, value in enumerate(values) if abs(value - level) <= band)


def has_settled(values: Sequence[float], most: float) -> bool:
    """After a short transient, they are independent or hardly move at all."""
    rest = values[transient(values) :]
    if 4 * len(rest) < 3 * len(values):
        return False
    negligible = _FLAT * abs(mean(rest)) + _VANISHED * max(map(abs, values))
    return max(rest) - min(rest) <= negligible or is_independent(rest, most)


def climbs(values: Sequence[float]) -> bool:
    """Whether they move away from zero all along, and do not level off."""
    if len(values) < FEWEST_WINDOWS:
        return False
    sign = math.copysign(1, values[-1])
    levels = [sign * level for level in coarser(values, _COARSE)]
    steps = [after - before for before, after in pairwise(levels)]
    if levels[-1] - abs(levels[0]) <= _FLAT * levels[-1] or sum(steps[-4:]) < sum(steps[:4]) / 3:
        return False
    is_monotone = all(sign * a < sign * b for a, b in pairwise(coarser(values, FEWEST_WINDOWS)))
    return is_monotone or mean(steps) * math.sqrt(len(steps)) > 6 * spread(steps)


def is_sporadic(values: Sequence[float]) -> bool:
    """Whether most windows are alike, and something happens in the others."""
    middle = sorted(values)[len(values) // 2]
    others = sum(not math.isclose(value, middle) for value in values)
    return 0 < 2 * others < len(values)
