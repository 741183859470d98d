"""Replications that begin and end in native code, so that no snapshot is made of them."""

from __future__ import annotations

from typing import Any

from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.snapshot import Snapshot
from verides.native.host import Left, OutOfRoom
from verides.native.passage import Passage, Progress
from verides.native.runtime import loop, slots
from verides.native.simulator import Simulator


class Series(Passage):
    """One frame, wound back for each replication. `blank` is a snapshot before the start."""

    def __init__(self, simulator: Simulator, blank: Snapshot[Any]) -> None:
        super().__init__(simulator, blank, None)
        self.frame[slots.FRESH] = loop.UNSTARTED
        self._first = [(memoryview(words), words[:]) for words in (self.frame, *self.arena)]
        self.forget_memory()

    def rewind(self, seed: int, number: int, progress: Progress | None) -> None:
        for words, first in self._first:
            words[:] = first
        self._ledger.rewind(seed, number)
        self._progress, self._reached = progress, 0

    def reach(self, limits: Limits) -> Reading | None:
        """Go on. None if anything goes amiss, which a run from a snapshot is then to explain."""
        try:
            self.advance(limits.until, limits.events)
            return self._reading(limits)
        except Left:
            return None
        except OutOfRoom:
            error = self.runaway()
        self.forget_memory()
        raise error

    def end_warmup(self) -> None:
        self._ledger.clear(self._reached)

    def _reading(self, limits: Limits) -> Reading:
        frame, ledger = self.frame, self._ledger
        stop, ticks = self.stop(limits.events), max(frame[slots.NOW], self._reached)
        settled = stop is Stop.MODEL or frame[slots.COMING] > ticks
        if stop in (Stop.TIME, Stop.EMPTY) and limits.until is not None:
            ticks = limits.until
        self._reached = ticks
        return Reading(
            stop, ticks, self.events, ledger.statistics(), settled, self.stopped, ledger.has_drawn
        )


class Sequel(Series):
    """A run that goes on from a snapshot. It is read like any other, and never wound back."""

    def __init__(
        self, simulator: Simulator, origin: Snapshot[Any], progress: Progress | None
    ) -> None:
        Passage.__init__(self, simulator, origin, progress)
        self._reached = origin.ticks
