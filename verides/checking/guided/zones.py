"""All the times at which pending events could be due, as bounds on their differences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verides.checking.guided.path import Entry, Rank


class Zone(NamedTuple):
    """`bounds[i, j]` is the most by which time i can exceed time j. Time 0 is the present."""

    entries: Sequence[Entry]
    bounds: NDArray[np.float64]

    @classmethod
    def empty(cls) -> Zone:
        return cls((), np.zeros((1, 1)))

    def going_first(self, entry: Entry | None, rank: Rank) -> Zone | None:
        """The zone at the moment when an entry fires or, for None, an immediate event does."""
        at, bounds = self.entries.index(entry) + 1 if entry else 0, self.bounds
        lead = np.array([0.0, *(other.rank < rank for other in self.entries)])
        # The most by which the moment can exceed each time, now that it precedes them all.
        after = (bounds - lead[:, None])[int(at > 0) :].min(axis=0)
        if after[at] < 0:
            return None
        bounds = np.minimum(bounds, bounds[:, at, None] + after)
        bounds[0], bounds[:, 0] = bounds[at], bounds[:, at]
        bounds[0, 0] = 0
        return Zone(self.entries, bounds)

    def holding(self, entries: Sequence[Entry]) -> Zone:
        """The zone once the calendar holds just these: those that stay, then new ones."""
        places = {entry: at for at, entry in enumerate(self.entries, 1)}
        kept = [0, *(places.get(entry, 0) for entry in entries)]
        bounds = self.bounds[np.ix_(kept, kept)]
        for at, entry in enumerate(entries, 1):
            if entry not in places:
                bounds[at] += entry.span[1]
                bounds[:, at] -= entry.span[0]
                bounds[at, at] = 0
        return Zone(entries, bounds)
