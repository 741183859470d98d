"""From the replications' measures to one estimate of each, with a Student-t interval."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from attrs import frozen

from verides.experiments.design import Statistic
from verides.experiments.replication import NO_COUNT, Replication
from verides.kernel.errors import ModelError
from verides.kernel.statistics import Measure

_NOTHING_RECORDED = {
    "count": NO_COUNT,
    "observation": Measure("observation", math.nan, count=0, total=0.0),
}


@frozen
class Estimate:
    """One measure over all replications. A figure that does not exist is None."""

    kind: str
    """`observation`, `average`, `count` or `derived`."""
    mean: float | None
    """The mean of `values`, so every replication that has one weighs the same."""
    low: float | None
    high: float | None
    values: tuple[float | None, ...]
    """By replication, with None where there was nothing to measure."""
    count: int | None = None
    """How many observations all the replications made together."""
    min: float | None = None
    max: float | None = None
    variance: float | None = None
    """Of the observations within a replication, averaged over the replications."""

    @property
    def half_width(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2

    @property
    def missing(self) -> int:
        """How many replications have no value. The estimate speaks only of the others."""
        return self.values.count(None)

    def to_json(self) -> dict[str, Any]:
        known = {n: getattr(self, n) for n in ("low", "high", "count", "min", "max", "variance")}
        return {
            "kind": self.kind,
            "mean": self.mean,
            **{name: x for name, x in known.items() if x is not None and math.isfinite(x)},
            "reps": len(self.values) - self.missing,
            "missing": self.missing,
        }


def interval(values: Sequence[float], confidence: float) -> tuple[float, float] | None:
    """The Student-t interval for the mean of independent values, given at least two."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # Far quicker to import than scipy.stats.

    quantile = float(stdtrit(len(values) - 1, (1 + confidence) / 2))
    mean, size = _mean(values), len(values)
    half_width = quantile * (math.dist(values, [mean] * size) / math.sqrt(size * (size - 1)))
    return mean - half_width, mean + half_width


def estimate(
    replications: Sequence[Replication],
    name: str,
    confidence: float = 0.95,
    statistic: Statistic = "mean",
) -> Estimate:
    """The estimate of one figure of the measure `name`, which some replication must have."""
    recorded = [each.measures.get(name) for each in replications]
    kinds = {measure.kind for measure in recorded if measure}
    if len(kinds) != 1:
        fault = f"is both {' and '.join(sorted(kinds))}" if kinds else "was never recorded"
        raise ModelError(f"the measure {name!r} {fault}")
    (kind,) = kinds
    found = [measure or _NOTHING_RECORDED[kind] for measure in recorded]
    columns = dict(zip(Measure._fields, zip(*found, strict=True), strict=True))
    values = tuple(_finite(columns[statistic]))
    present, variances = _present(values), _present(_finite(_present(columns["variance"])))
    low, high = interval(present, confidence) or (None, None)
    return Estimate(
        kind,
        _mean(present) if present else None,
        low,
        high,
        values,
        count=sum(filter(None, columns["count"])) if kind == "observation" else None,
        min=min(_present(columns["min"]), default=None),
        max=max(_present(columns["max"]), default=None),
        variance=_mean(variances) if variances else None,
    )


def estimates(replications: Sequence[Replication], confidence: float) -> dict[str, Estimate]:
    names = dict.fromkeys(chain.from_iterable(each.measures for each in replications))
    return {name: estimate(replications, name, confidence) for name in grouped(names)}


def grouped(names: Iterable[str]) -> list[str]:
    """Names that stand alone, and then each family, such as `bed.wait` and `bed.queue`."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.partition(".")[0], []).append(name)
    in_order = sorted(groups.values(), key=lambda group: any("." in name for name in group))
    return [name for group in in_order for name in group]


def _finite(values: Sequence[Any]) -> list[float | None]:
    with suppress(TypeError):  # Most columns have no gap.
        if math.isfinite(sum(values)):
            return list(map(float, values))
    return [float(x) if x is not None and math.isfinite(x) else None for x in values]


def _present(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _mean(values: Sequence[float]) -> float:
    """It neither overflows nor, where all the values are equal, rounds."""
    least, most, size = min(values), max(values), len(values)
    if max(-least, most) * size > 1e300:
        return statistics.mean(values)
    return min(max(math.fsum(values) / size, least), most)
