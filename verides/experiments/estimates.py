"""From the replications' measures to one estimate of each, with a Student-t interval."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Sequence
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
    half_width = quantile * statistics.stdev(values) / math.sqrt(len(values))
    mean = statistics.mean(values)
    return mean - half_width, mean + half_width


def estimate(
    replications: Sequence[Replication],
    name: str,
    confidence: float = 0.95,
    statistic: Statistic = "mean",
) -> Estimate:
    """The estimate of one figure of the measure `name`, which some replication must have."""
    kinds = {each.measures[name].kind for each in replications if name in each.measures}
    if len(kinds) != 1:
        fault = f"is both {' and '.join(sorted(kinds))}" if kinds else "was never recorded"
        raise ModelError(f"the measure {name!r} {fault}")
    (kind,) = kinds
    found = [each.measures.get(name) or _NOTHING_RECORDED[kind] for each in replications]
    values = tuple(_finite(getattr(measure, statistic)) for measure in found)
    present = [value for value in values if value is not None]
    low, high = interval(present, confidence) or (None, None)
    variances = [x for m in found if (x := _finite(m.variance)) is not None]
    return Estimate(
        kind,
        statistics.mean(present) if present else None,
        low,
        high,
        values,
        count=sum(m.count or 0 for m in found) if kind == "observation" else None,
        min=min((m.min for m in found if m.min is not None), default=None),
        max=max((m.max for m in found if m.max is not None), default=None),
        variance=statistics.mean(variances) if variances else None,
    )


def estimates(replications: Sequence[Replication], confidence: float) -> dict[str, Estimate]:
    names = dict.fromkeys(name for each in replications for name in each.measures)
    return {name: estimate(replications, name, confidence) for name in grouped(names)}


def grouped(names: Iterable[str]) -> list[str]:
    """Names that stand alone, and then each family, such as `bed.wait` and `bed.queue`."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.partition(".")[0], []).append(name)
    in_order = sorted(groups.values(), key=lambda group: any("." in name for name in group))
    return [name for group in in_order for name in group]


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
