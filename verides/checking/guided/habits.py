"""How streams come out where the solver has no say, and small changes to that."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random
from typing import NamedTuple

from verides.checking.guided.inputs import Key
from verides.checking.support import EDGE

CHOICE = "choice"
_SHARES = (EDGE, 0.05, 0.5, 0.95, 1 - EDGE, EDGE, 1 - EDGE, None)
_LENGTHS = (24, 60, 160)


class _Manner(NamedTuple):
    """A stream keeps to one quantile and then to another. None stands for any, at random."""

    early: float | None
    late: float | None
    part: float
    """How many of its values are early, for each event of the run."""


class Habits:
    def __init__(self, seed: float, events: int | None = None) -> None:
        self._random = Random(seed)
        self.events = events or self._random.choice(_LENGTHS)
        self._manners: dict[Hashable, _Manner] = {CHOICE: _Manner(None, None, 0)}

    def __call__(self, key: Key) -> float:
        stream, position = key
        if stream not in self._manners:
            self._manners[stream] = self._any_manner()
        early, late, part = self._manners[stream]
        share = early if position < part * self.events else late
        return share or (self._random.randrange(32) + 0.5) / 32

    def _any_manner(self) -> _Manner:
        random = self._random
        return _Manner(random.choice(_SHARES), random.choice(_SHARES), random.choice((0, 0.2, 0.4)))

    def varied(self, longest: int) -> Habits:
        """A longer run, or one stream's manner changed."""
        random = self._random
        other = Habits(random.random(), self.events)
        other._manners = dict(self._manners)
        if self.events * 2 <= longest and random.random() < 0.35:
            other.events *= 2
        elif streams := [stream for stream in self._manners if stream != CHOICE]:
            other._manners[random.choice(streams)] = self._any_manner()
        return other
