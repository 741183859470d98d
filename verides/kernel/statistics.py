"""Accumulators of constant size, and the measures that are read from them.

`observed` and `moved` are in the compiled subset, so both engines add in the same order.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from rpds import HashTrieMap

from verides.kernel.errors import ModelError
from verides.kernel.records import packed
from verides.kernel.sketch import NO_VALUES, Sketch, merged

_BELOW_ALL, _ABOVE_ALL = -math.inf, math.inf


class Tally(NamedTuple):
    """Observations, summed about the first so that a large offset costs no precision."""

    size: int = 0
    shift: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    least: float = math.inf
    most: float = -math.inf


def observed(tally: Tally, values: Iterable[float]) -> Tally:
    size, shift, total, squares, least, most = tally
    for value in values:
        shift = shift if size else value
        offset = value - shift
        size, total, squares = size + 1, total + offset, squares + offset * offset
        least, most = value if value < least else least, value if value > most else most
    return packed(Tally, (size, shift, total, squares, least, most))


class Level(NamedTuple):
    """A value over time. It adds only when it changes, so splitting a run alters nothing."""

    value: float
    since: int
    area: float = 0.0
    """Value times ticks, up to `since`."""
    peak: float = -math.inf
    """The most that was held for longer than an instant."""


def moved(level: Level, changes: Iterable[tuple[float, int]]) -> Level:
    """Each change is a value and the tick at which it came."""
    held, since, area, peak = level
    for value, now in changes:
        if value != held:
            peak = held if now > since and held > peak else peak
            held, since, area = value, now, area + held * (now - since)
    return packed(Level, (held, since, area, peak))


def finite(value: float) -> float:
    """A measured value as a float."""
    if not _BELOW_ALL < value < _ABOVE_ALL:
        raise ValueError(f"only finite numbers can be measured, not {value!r}")
    return float(value)


Sketches: TypeAlias = "HashTrieMap[str | int, Sketch]"
"""By the name of an observation, or by the place of a time average among the plan's."""


def sketched(sketches: Sketches, key: str | int, value: float, weight: int) -> Sketches:
    if not weight:
        return sketches
    return sketches.insert(key, sketches.get(key, NO_VALUES).adding(value, weight))


class Statistics(NamedTuple):
    since: int
    """The tick at which measuring began."""
    tallies: HashTrieMap[str, Tally]
    totals: HashTrieMap[str, float]
    levels: tuple[Level, ...]
    """One for each of the plan's averages."""
    sketches: Sketches | None = None
    """None unless the run was started with `sketching`."""

    def cleared(self, now: int) -> Statistics:
        levels = tuple(Level(level.value, now) for level in self.levels)
        sketches: Sketches | None = None if self.sketches is None else HashTrieMap()
        return Statistics(now, HashTrieMap(), HashTrieMap(), levels, sketches)


class Measure(NamedTuple):
    """What one run says of one measure. A figure that does not apply is None."""

    kind: Literal["observation", "average", "count", "derived"]
    mean: float
    count: int | None = None  # type: ignore[assignment]
    variance: float | None = None
    min: float | None = None
    max: float | None = None
    total: float | None = None
    """The sum of the observations, the area under a time average, or the count itself."""
    last: float | None = None
    """The value of a time average at the end of the window."""
    distribution: Sketch | None = None
    """Of the observations, or of a time average's value, in a run that was asked for quantiles."""


_measure = partial(packed, Measure)
UNOBSERVED = Measure("observation", math.nan, count=0, total=0.0)


def pooled(measures: Iterable[Measure]) -> Measure:
    """The observations of several measures, as if all had been recorded under one name."""
    given = list(measures)
    for measure in given:
        if measure.kind != "observation":
            raise ModelError(f"only observations can be pooled, and this is {measure!r}")
    parts = [(measure.count, measure) for measure in given if measure.count]
    if len(parts) < 2:
        return parts[0][1] if parts else UNOBSERVED
    size, shift = sum(n for n, _ in parts), parts[0][1].mean
    mean = shift + math.fsum(n * (m.mean - shift) for n, m in parts) / size
    squares = math.fsum((n - 1) * (m.variance or 0.0) + n * (m.mean - mean) ** 2 for n, m in parts)
    return Measure(
        *("observation", mean, size, squares / (size - 1)),
        min=min((m.min for _, m in parts if m.min is not None), default=None),
        max=max((m.max for _, m in parts if m.max is not None), default=None),
        total=math.fsum(n * m.mean if m.total is None else m.total for n, m in parts),
        distribution=merged(m.distribution for _, m in parts),
    )


def count_measure(total: float) -> Measure:
    return _measure(("count", total, None, None, None, None, total, None, None))


def derived_measure(value: float) -> Measure:
    return _measure(("derived", float(value), None, None, None, None, None, None, None))


def tally_measure(tally: Tally) -> Measure:
    size, shift, total, squares, least, most = tally
    offset = total / size
    variance = max(0.0, squares - total * offset) / (size - 1) if size > 1 else None
    mean, whole = shift + offset, shift * size + total
    return _measure(("observation", mean, size, variance, least, most, whole, None, None))


def level_measure(level: Level, since: int, now: int, per_unit: float, settled: bool) -> Measure:
    """A value that came at this instant counts as a maximum only if the instant has settled."""
    value, changed, area, peak = level
    if value > peak and (settled or changed != now or peak == -math.inf):
        peak = value
    area += value * (now - changed)
    mean = area / (now - since) if now > since else value
    return _measure(("average", mean, None, None, None, peak, area / per_unit, value, None))


class Measures(dict[str, Measure]):
    """A run's measures by name, as a derived measure sees them."""

    elapsed: float = 0.0
    """The length of the measured window."""

    def __missing__(self, name: str) -> Measure:
        """Nothing has been recorded under this name: no mean, and a total of 0."""
        return UNOBSERVED
