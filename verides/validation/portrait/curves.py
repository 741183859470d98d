"""A distribution in figures: its moments, and points from which to plot it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from verides.drawing import worded
from verides.kernel.distributions import Distribution, Sequence
from verides.kernel.distributions.base import Clipped, Truncated
from verides.kernel.distributions.wrapped import Scipy
from verides.kernel.errors import VeridesError

_CELLS, _MOST_STEMS, _MOST_CATEGORIES, _BINS = 64, 60, 12, 30
_TAIL = 0.005
_DIGITS = 6


def family(law: Distribution[Any]) -> str:
    if isinstance(law, Truncated | Clipped):
        return f"{family(law.base)}, {'clipped' if isinstance(law, Clipped) else 'truncated'}"
    return type(law).__name__


def figures(law: Distribution[Any]) -> dict[str, Any]:
    """A figure that is infinite, or that the distribution cannot give, is None."""
    if not law.numeric:
        return {"mean": None, "sd": None, "low": None, "high": None, "plot": _tried(_plot, law)}
    mean, variance = _tried(_moments, law) or (None, None)
    return {
        "mean": _finite(mean),
        "sd": _finite(variance and math.sqrt(max(variance, 0.0))),
        "low": _finite(law.low),
        "high": _finite(law.high),
        "plot": _tried(_plot, law),
    }


def _tried(work: Callable[[Distribution[Any]], Any], law: Distribution[Any]) -> Any:
    """A modeller's own family need offer nothing but `sample`."""
    try:
        return work(law)
    except (NotImplementedError, RecursionError, ArithmeticError, ValueError, VeridesError):
        return None


def _moments(law: Distribution[Any]) -> tuple[float, float]:
    base = law
    while isinstance(base, Truncated | Clipped):
        base = base.base
    if base is law or not base.continuous or isinstance(base, Scipy) or law.low == law.high:
        return law.mean, law.variance
    is_heavy = law.ppf(1 - 1e-14) - law.ppf(0.5) > 1000 * (law.ppf(0.9) - law.ppf(0.1))
    return (law.mean, law.variance) if is_heavy else _integrated(law)


def _integrated(law: Distribution[Any]) -> tuple[float, float]:
    """From the tails, between quantiles. The law's own way would load SciPy's integrators."""
    from numpy.polynomial.legendre import leggauss

    nodes, weights = (each.tolist() for each in leggauss(12))
    tails = [10.0**-k for k in range(1, 15)]
    shares = sorted([*tails, 0.3, 0.5, 0.7, *(1 - p for p in tails)])
    middle, first, second = law.ppf(0.5), 0.0, 0.0
    for a, b in pairwise(map(law.ppf, shares)):
        for node, weight in zip(nodes, weights, strict=True):
            x = (a + b + (b - a) * node) / 2
            area = weight * (b - a) / 2 * ((x > middle) - law.cdf(x))
            first, second = first + area, second + 2 * (x - middle) * area
    mean, variance = middle + first, second - first**2
    return float(f"{mean:.7g}"), float(f"{math.sqrt(max(variance, 0.0)):.7g}") ** 2


def _finite(value: float | None) -> float | None:
    # Rounded, since the last digits of an integral differ between machines.
    return float(f"{value:.10g}") if value is not None and math.isfinite(value) else None


def _plot(law: Distribution[Any]) -> dict[str, Any] | None:
    if isinstance(law, Sequence):
        if not law.given.numeric:
            return _plot(law.given)
        return _points("sequence", enumerate(law.values[:_MOST_STEMS], 1))
    if (outcomes := law.outcomes) is not None:
        return _listed(outcomes, is_numeric=law.numeric)
    if law.low == law.high:
        return _points("mass", [(law.low, 1.0)])
    low, high = _window(law)
    is_counted = law.whole or (isinstance(law, Clipped) and law.base.whole)
    if is_counted and high - low < _MOST_STEMS:
        values = sorted({low, *range(math.ceil(low), math.floor(high) + 1), high})
        steps = pairwise([low - 1, *values])
        return _points("mass", [(x, law.cdf(x) - law.cdf(below)) for below, x in steps])
    return _density(law, low, high)


def _window(law: Distribution[Any]) -> tuple[float, float]:
    """All of it but thin tails. A bound that is near is shown."""
    low, high = law.ppf(_TAIL / 5), law.ppf(1 - _TAIL)
    near = (high - low) / 2
    return law.low if low - law.low <= near else low, law.high if law.high - high <= near else high


def _density(law: Distribution[Any], low: float, high: float) -> dict[str, Any]:
    """Each cell's probability over its width, which needs only the CDF and is finite at a pole."""
    atoms, smooth = [], law
    if isinstance(law, Clipped) and not law.whole:
        smooth = law.base
        piles = (
            (law.low, law.cdf(law.low)),
            (law.high, 1 - law.cdf(math.nextafter(law.high, -1e308))),
        )
        atoms = [(x, p) for x, p in piles if math.isfinite(x) and p > 1e-9]
    edges = [low + (high - low) * k / _CELLS for k in range(_CELLS + 1)]
    if law.whole:
        edges = sorted({math.floor(edge) + 0.5 for edge in (low - 1, *edges[1:])})
    cells = pairwise((edge, smooth.cdf(edge)) for edge in edges)
    curve = [((a + b) / 2, (q - p) / (b - a)) for (a, p), (b, q) in cells if b > a]
    if len(curve) > 1:
        first, last = 1.5 * curve[0][1] - curve[1][1] / 2, 1.5 * curve[-1][1] - curve[-2][1] / 2
        curve = [(edges[0], max(first, 0.0)), *curve, (edges[-1], max(last, 0.0))]
    return _points("density", curve, atoms)


def _listed(outcomes: Iterable[tuple[Any, float]], *, is_numeric: bool) -> dict[str, Any] | None:
    chances: dict[Any, float] = defaultdict(float)
    pairs = [(value, chance) for value, chance in outcomes if chance > 0]
    is_numeric = is_numeric and not all(type(value) is bool for value, _ in pairs)
    for value, chance in pairs:
        chances[value if is_numeric else worded(value)] += chance
    if not is_numeric:
        shown = list(chances.items())
        if len(shown) > _MOST_CATEGORIES:
            shown = sorted(shown, key=lambda pair: -pair[1])[: _MOST_CATEGORIES - 1]
            shown.append((f"{len(chances) - len(shown):,} others", 1 - sum(p for _, p in shown)))
        return {"kind": "categories", "points": [[x, _short(p)] for x, p in shown], "atoms": []}
    ordered = sorted((x, p) for x, p in chances.items() if math.isfinite(x))
    if len(ordered) <= _MOST_STEMS:
        return _points("mass", ordered) if ordered else None
    return _points("density", _histogram(ordered))


def _histogram(ordered: list[tuple[float, float]]) -> list[tuple[float, float]]:
    low, high = ordered[0][0], ordered[-1][0]
    width = (high - low) / _BINS
    if all(x == int(x) for x, _ in ordered):  # Each bin must hold as many whole numbers.
        low, width = low - 0.5, math.ceil((high - low + 1) / _BINS)
    shares = [0.0] * min(_BINS, math.ceil((high - low) / width))
    for value, chance in ordered:
        shares[min(int((value - low) / width), len(shares) - 1)] += chance
    return [(low + (k + end) * width, p / width) for k, p in enumerate(shares) for end in (0, 1)]


def _points(
    kind: str, points: Iterable[tuple[float, float]], atoms: Iterable[tuple[float, float]] = ()
) -> dict[str, Any]:
    def listed(pairs: Iterable[tuple[float, float]]) -> list[list[float | None]]:
        return [[_finite(x), _short(y)] for x, y in pairs if math.isfinite(y)]

    return {"kind": kind, "points": listed(points), "atoms": listed(atoms)}


def _short(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")
