"""Replications that begin and end in native code, so that no snapshot is made of them."""

from __future__ import annotations

from typing import Any, NamedTuple

from verides.kernel import clock
from verides.kernel.advance import Limits, Stop
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Statistics
from verides.native.host import Left, OutOfRoom
from verides.native.passage import Passage, Progress
from verides.native.runtime import loop, slots
from verides.native.simulator import Simulator


class Ending(NamedTuple):
    """All that an experiment wants of a run's last snapshot."""

    stop: Stop
    ticks: int
    events: int
    statistics: Statistics
    settled: bool
    stopped: str | None
    random: bool


class Series(Passage):
    """One frame, wound back for each replication. `blank` is a snapshot before the start."""

    def __init__(self, simulator: Simulator, blank: Snapshot[Any]) -> None:
        super().__init__(simulator, blank, None)
        self.frame[slots.FRESH] = loop.UNSTARTED
        self._first = [(memoryview(words), words[:]) for words in (self.frame, *self.arena)]
        self.forget_memory()

    def replicate(
        self, seed: int, number: int, warm: int | None, limits: Limits, progress: Progress | None
    ) -> Ending | None:
        """None if anything goes amiss, which a run from a snapshot is then to explain."""
        for words, first in self._first:
            words[:] = first
        self._ledger.rewind(seed, number)
        self._progress = progress
        try:
            return self._run(warm, limits)
        except Left:
            return None
        except OutOfRoom:
            error = self.runaway()
        finally:
            self.forget_memory()
        raise error

    def _run(self, warm: int | None, limits: Limits) -> Ending | None:
        frame = self.frame
        if warm is not None:
            self.advance(warm, limits.events)
            stop = self._stop(limits)
            if not (stop is Stop.TIME or (stop is Stop.EMPTY and limits.until is not None)):
                return None
            self._ledger.clear(warm)
        self.advance(limits.until, limits.events)
        stop, ticks = self._stop(limits), max(frame[slots.NOW], warm or 0)
        settled = stop is Stop.MODEL or frame[slots.COMING] > ticks
        if stop in (Stop.TIME, Stop.EMPTY) and limits.until is not None:
            ticks = limits.until
        ledger = self._ledger
        return Ending(
            stop, ticks, self.events, ledger.statistics(), settled, self.stopped, ledger.has_drawn
        )

    def _stop(self, limits: Limits) -> Stop:
        if self.frame[slots.STOPPED]:
            return Stop.MODEL
        if self.frame[slots.MET]:
            return Stop.CONDITION
        if self.events == limits.events:
            return Stop.EVENTS
        return Stop.EMPTY if self.frame[slots.COMING] == clock.NEVER else Stop.TIME
