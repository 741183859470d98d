"""From the replications' measures to one estimate of each, with its interval."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any

from attrs import evolve, field, frozen

from verides.experiments import tails
from verides.experiments.batches import BATCHES
from verides.experiments.design import Statistic, share_of
from verides.experiments.replication import NO_COUNT, Replication
from verides.experiments.student import critical_value
from verides.kernel.errors import ModelError
from verides.kernel.sketch import Sketch, merged
from verides.kernel.statistics import Measure

_FEWEST_BEYOND = 5
"""With fewer observations on either side of a quantile, no interval is given."""
_UNSEEN_PER_LARGEST = 3
"""Under a heavy tail, a value that was not seen is taken to be so many times the largest."""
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
    """The mean of `samples`."""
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
    batches: int | None = None
    """How many batches of a single replication the interval comes from."""
    drifting: bool = False
    """Whether it kept growing, so that it has no steady state."""
    heavy_tailed: bool = False
    """Whether rare, very large values move its mean, so that its interval is wider or left out."""
    quantiles: Mapping[float, Estimate] = field(factory=dict, hash=False)
    """By share. The `mean` of each is the quantile of `distribution`."""
    distribution: Sketch | None = None
    """Of all the replications together."""
    weighed: tuple[float | None, ...] | None = field(default=None, repr=False)
    """In place of `values`, where each observation weighs the same and not each replication."""

    @property
    def samples(self) -> tuple[float | None, ...]:
        """By replication, the independent figures on which the mean and the interval rest."""
        return self.weighed or self.values

    def without_intervals(self) -> Estimate:
        quantiles = {share: each.without_intervals() for share, each in self.quantiles.items()}
        return evolve(self, low=None, high=None, batches=None, quantiles=quantiles)

    @property
    def half_width(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2

    @property
    def missing(self) -> int:
        """How many replications have no value. The estimate speaks only of the others."""
        return self.values.count(None)

    def to_json(self) -> dict[str, Any]:
        known = {n: getattr(self, n) for n in ("low", "high", "count", "min", "max", "variance")}
        data = {
            "kind": self.kind,
            "mean": self.mean,
            **{name: x for name, x in known.items() if x is not None and math.isfinite(x)},
            "reps": len(self.values) - self.missing,
            "missing": self.missing,
        }
        marks = ("batches", "drifting", "heavy_tailed")
        data |= {name: x for name in marks if (x := getattr(self, name))}
        if self.distribution and self.quantiles:
            edges, shares = self.distribution.histogram()
            data["histogram"] = {"edges": edges, "shares": shares}
            data["quantiles"] = {str(p): each._bare_json() for p, each in self.quantiles.items()}
        return data

    def _bare_json(self) -> dict[str, float | None]:
        ends = {} if self.low is None else {"low": self.low, "high": self.high}
        return {"value": self.mean, **ends}


def interval(
    values: Sequence[float], confidence: float, heavy_tailed: bool = False
) -> tuple[float, float] | None:
    """The Student-t interval for the mean of independent values, given at least two.

    Where most values are the same, the few others say little of how often they come, so it is
    widened by as many more as chance could have kept out of sight. So it is under a heavy tail.
    """
    if len(values) < 2 or (heavy_tailed and tails.is_boundless(values)):
        return None
    quantile = critical_value(len(values) - 1, confidence)
    mean, size = _mean(values), len(values)
    half_width = quantile * (math.dist(values, [mean] * size) / math.sqrt(size * (size - 1)))
    usual = statistics.median_low(values)  # What most values are, if anything is.
    jumps = [abs(value - usual) for value in values if value != usual]
    if heavy_tailed:
        half_width += _UNSEEN_PER_LARGEST * max(jumps, default=0.0) * unseen(size, confidence)
    elif 0 < 2 * len(jumps) < size:
        half_width += _telling(jumps) * unseen(size, confidence)
    return mean - half_width, mean + half_width


def _telling(jumps: Sequence[float]) -> float:
    """Their mean, with each weighed by what it adds to the variance."""
    largest = max(jumps)
    shares = [jump / largest for jump in jumps]
    return largest * math.fsum(x**3 for x in shares) / math.fsum(x**2 for x in shares)


def unseen(size: int, confidence: float) -> float:
    """How likely an outcome can be and still be missed in so many trials: the rule of three."""
    return -math.log((1 - confidence) / 2) / size


def estimate(
    replications: Sequence[Replication],
    name: str,
    confidence: float = 0.95,
    statistic: Statistic = "mean",
    heavy_tailed: bool = False,
) -> Estimate:
    """The estimate of one figure of the measure `name`, which some replication must have."""
    kind, column = _columns(replications, name)
    if share := share_of(statistic):
        sketches = column("distribution")
        if together := merged(sketches):
            return _quantile(kind, sketches, together, share, confidence)
        if kind in ("count", "derived"):
            raise ModelError(f"{name!r} is one number for each run, so it has no {statistic}")
        raise ModelError(f"the {statistic} of {name!r} needs a run with quantiles=")
    values = _finite(column(statistic))
    is_observed, weighed = kind == "observation", None
    if is_observed and statistic == "mean" and replications[0].is_stretch:
        weighed = _weighed(values, column("count"))
    present = _present(weighed or values)
    variances = _present(_finite(_present(column("variance")))) if is_observed else ()
    mean, errors = _mean(present) if present else None, replications[0].errors or {}
    (low, high), batches = interval(present, confidence, heavy_tailed) or (None, None), None
    if len(values) == 1 and statistic == "mean" and mean is not None and name in errors:
        half_width, batches = critical_value(BATCHES - 1, confidence) * errors[name], BATCHES
        low, high = mean - half_width, mean + half_width
    return Estimate(
        kind,
        mean,
        low,
        high,
        tuple(values),
        count=sum(filter(None, column("count"))) if is_observed else None,
        min=min(_present(column("min")), default=None) if is_observed else None,
        max=max(_present(column("max")), default=None)
        if is_observed or kind == "average"
        else None,
        variance=_mean(variances) if variances else None,
        batches=batches,
        heavy_tailed=heavy_tailed,
        weighed=weighed,
    )


def _weighed(means: Sequence[float | None], counts: Sequence[int]) -> tuple[float | None, ...]:
    """Figures whose mean is that of all the observations, and whose spread gives its error.

    A mean of means stays wrong however many there are, if busy stretches differ from quiet ones.
    """
    pairs = [(mean, count) for mean, count in zip(means, counts, strict=True) if mean is not None]
    if not pairs:
        return tuple(means)
    total, first = sum(count for _, count in pairs), pairs[0][0]
    pooled = first + math.fsum((mean - first) * (count / total) for mean, count in pairs)
    return tuple(
        None if mean is None else pooled + (mean - pooled) * (count * len(pairs) / total)
        for mean, count in zip(means, counts, strict=True)
    )


def _columns(
    replications: Sequence[Replication], name: str
) -> tuple[str, Callable[[str], list[Any]]]:
    """The measure's kind, and what gives one of its figures by replication."""
    found: list[Any] = [each.measures.get(name) for each in replications]
    kinds = set(map(itemgetter(0), filter(None, found)))
    if len(kinds) != 1:
        fault = f"is both {' and '.join(sorted(kinds))}" if kinds else "was never recorded"
        raise ModelError(f"the measure {name!r} {fault}")
    (kind,) = kinds
    if not all(found):
        found = [measure or _NOTHING_RECORDED[kind] for measure in found]
    return kind, lambda figure: list(map(itemgetter(Measure._fields.index(figure)), found))


def _quantile(
    kind: str, sketches: Sequence[Sketch | None], together: Sketch, share: float, confidence: float
) -> Estimate:
    """Woodruff's interval: one for the share below the quantile, turned back into values.

    Unlike a mean of the replications' own quantiles, it holds however short they are.
    """
    value, low, high = together.quantile(share), None, None
    own = tuple(each.quantile(share) if each else None for each in sketches)
    if len(sketches) > 1:
        usual = together.weight / len(sketches)

        def margin(limit: float) -> float:
            below = together.share(limit)
            excess = [(s.share(limit) - below) * s.weight / usual if s else 0.0 for s in sketches]
            return (interval(excess, confidence) or (0.0, 0.0))[1] - _mean(excess)

        # An atom makes the share jump, and each side of the jump has its own error.
        error = max(margin(value), margin(math.nextafter(value, -math.inf)))
        is_resolved = min(share, 1 - share) * together.weight >= _FEWEST_BEYOND
        if is_resolved and error <= min(share, 1 - share):
            low, high = together.bounds(share - error)[0], together.bounds(share + error)[1]
    return Estimate(kind, value, low, high, own)


def estimates(
    replications: Sequence[Replication], confidence: float, shares: Sequence[float] = ()
) -> dict[str, Estimate]:
    names = dict.fromkeys(chain.from_iterable(each.measures for each in replications))
    found = {name: estimate(replications, name, confidence) for name in grouped(names)}
    for name in _heavy_tailed(replications, found):
        found[name] = estimate(replications, name, confidence, heavy_tailed=True)
    for name, each in found.items() if shares else ():
        sketches = _columns(replications, name)[1]("distribution")
        if together := merged(sketches):
            quantiles = {p: _quantile(each.kind, sketches, together, p, confidence) for p in shares}
            found[name] = evolve(each, quantiles=quantiles, distribution=together)
    return found


def _heavy_tailed(replications: Sequence[Replication], found: Mapping[str, Estimate]) -> list[str]:
    """One that has no peaks counts as such if the same replication stands out in one that is."""
    heavy = [n for n, each in found.items() if tails.is_heavy(replications, n, each.mean or 0.0)]
    if not heavy:
        return []
    outliers = {_outlier(found[name]) for name in heavy}
    peakless = (name for name, each in found.items() if each.max is None and each.half_width)
    return heavy + [name for name in peakless if _outlier(found[name]) in outliers]


def _outlier(found: Estimate) -> int:
    gaps = [0.0 if x is None else abs(x - (found.mean or 0.0)) for x in found.samples]
    return gaps.index(max(gaps))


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


def _present(values: Sequence[Any]) -> Sequence[float]:
    if values and values[0] is None and values.count(None) == len(values):
        return ()
    with suppress(TypeError):  # Adding is the quickest way to learn that there is no gap.
        sum(values)
        return values
    return [value for value in values if value is not None]


def _mean(values: Sequence[float]) -> float:
    """It neither overflows nor, where all the values are equal, rounds."""
    least, most, size = min(values), max(values), len(values)
    if max(-least, most) * size > 1e300:
        return statistics.mean(values)
    return min(max(math.fsum(values) / size, least), most)
