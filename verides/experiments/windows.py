"""A run cut into windows, each measured by the difference of the readings at its two ends.

The accumulators are only read, so a run's own figures do not depend on how it is cut.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

from attrs import evolve, frozen

from verides.kernel.advance import Reading
from verides.kernel.errors import ModelError
from verides.kernel.measuring import measured
from verides.kernel.plan import Plan
from verides.kernel.statistics import Level, Statistics, Tally

WINDOWS = 128


@frozen
class Series:
    """Each measure, window by window. A count is that window's own total."""

    times: tuple[float, ...]
    """When each window ends."""
    values: Mapping[str, tuple[float | None, ...]]
    extremes: frozenset[str] = frozenset()
    """Measures derived from a maximum, a minimum or a last value, and so no long-run averages."""
    totals: frozenset[str] = frozenset()
    """Measures that grow with the time measured, such as counts and their sums."""


class Sums(NamedTuple):
    """What some stretch of a run added. Extremes cannot be subtracted, and are the run's so far."""

    ticks: int
    tallies: dict[str, Tally]
    totals: dict[str, float]
    levels: list[Level]

    @classmethod
    def of(cls, reading: Reading) -> Sums:
        since, tallies, totals, levels, _ = reading.statistics
        now, ticks = reading.ticks, reading.ticks - since
        closed = [Level(x, ticks, area + x * (now - at), peak) for x, at, area, peak in levels]
        return cls(ticks, dict(tallies.items()), dict(totals.items()), closed)

    def less(self, part: Sums) -> Sums:
        ticks, tallies = self.ticks - part.ticks, {}
        for name, (size, shift, total, squares, least, most) in self.tallies.items():
            some, _, their_total, their_squares, _, _ = part.tallies.get(name, _NO_TALLY)
            if size > some:
                sums = total - their_total, squares - their_squares
                tallies[name] = Tally(size - some, shift, *sums, least, most)
        totals = {name: total - part.totals.get(name, 0.0) for name, total in self.totals.items()}
        pairs = zip(self.levels, part.levels, strict=True)
        levels = [Level(x, ticks, area - other.area, peak) for (x, _, area, peak), other in pairs]
        return Sums(ticks, tallies, totals, levels)

    def doubled(self) -> Sums:
        tallies = {
            name: Tally(2 * size, shift, 2 * total, 2 * squares, least, most)
            for name, (size, shift, total, squares, least, most) in self.tallies.items()
        }
        totals = {name: 2 * total for name, total in self.totals.items()}
        levels = [Level(x, 2 * at, 2 * area, peak) for x, at, area, peak in self.levels]
        return Sums(2 * self.ticks, tallies, totals, levels)

    def with_other_extremes(self) -> Sums:
        tallies = {
            name: tally._replace(least=tally.least - 1 - abs(tally.least), most=_more(tally.most))
            for name, tally in self.tallies.items()
        }
        levels = [Level(_more(x), at, area, _more(max(x, top))) for x, at, area, top in self.levels]
        return self._replace(tallies=tallies, levels=levels)


_NO_TALLY = Tally()


def _more(value: float) -> float:
    return value + 1 + abs(value)


class Windows:
    def __init__(self, plan: Plan, ends: Sequence[Reading]) -> None:
        """The first window starts where measuring did."""
        self.plan, self.ends = plan, ends
        self.sums = [Sums(0, {}, {}, [Level(0.0, 0)] * len(plan.averages)), *map(Sums.of, ends)]

    def means(self, sums: Sums) -> dict[str, float]:
        """Those that the stretch has."""
        if not sums.ticks:
            return {}
        parts: tuple[Any, ...] = sums[1:]  # `measured` asks no more of a map than a dict offers.
        try:
            found = measured(self.plan, Statistics(0, *parts), sums.ticks, True)
        except ModelError:  # A derived measure may make sense only for a whole run.
            found = measured(evolve(self.plan, derived=()), Statistics(0, *parts), sums.ticks, True)
        return {name: each.mean for name, each in found.items() if math.isfinite(each.mean)}

    @cached_property
    def series(self) -> Series:
        rows = [self.means(after.less(before)) for before, after in pairwise(self.sums)]
        whole = self.means(self.sums[-1])
        altered = self.means(self.sums[-1].with_other_extremes())
        twice = self.means(self.sums[-1].doubled())
        names = dict.fromkeys(chain(whole, *rows))
        return Series(
            tuple(end.ticks / self.plan.per_unit for end in self.ends),
            {name: tuple([row.get(name) for row in rows]) for name in names},
            frozenset(name for name in whole if whole[name] != altered.get(name)),
            frozenset(
                n for n in whole if not math.isclose(whole[n], twice.get(n, 0), rel_tol=0.01)
            ),
        )


def breadth(plan: Plan) -> int:
    """Roughly how many measures there are, which is what a reading costs."""
    return len(plan.averages) + len(plan.derived) + len(plan.counts)
