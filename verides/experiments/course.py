"""One run in progress, which can be read wherever it is stopped and then go on."""

from __future__ import annotations

from types import TracebackType
from typing import Any

from verides.experiments.engines import Engine, Pulse
from verides.kernel.advance import Limits, Reading
from verides.kernel.snapshot import TURN, Snapshot, warmed_up
from verides.kernel.step import is_settled, start


class Course:
    """It stays in native code if it can. Otherwise it is made again from snapshots."""

    def __init__(
        self, engine: Engine, seed: int, number: int, sketching: bool, pulse: Pulse | None
    ) -> None:
        self._engine, self._run, self._sketching = engine, (seed, number), sketching
        self._pulse, native = pulse, engine.compiled
        self._series = native.lend(seed, number, sketching, pulse) if native else None
        self._snapshot: Snapshot[Any] | None = None
        self._reached: Limits | None = None
        self._warmup: Limits | None = None
        self.outgrown: str | None = None
        """Why the reference kernel took over from the native engine."""

    def __enter__(self) -> Course:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._series and self._engine.compiled:
            self._engine.compiled.take_back(self._series, self._sketching)
        self._series = None

    def reach(self, limits: Limits) -> Reading:
        self._reached, native = limits, self._engine.compiled
        fits = native and limits.events != 0 and limits.condition == native.condition
        if fits and self._series and (reading := self._series.reach(limits)):
            return reading
        self.__exit__(None, None, None)
        if self._snapshot is None:
            self._snapshot = start(self._engine.model, *self._run, sketching=self._sketching)
            if self._warmup:
                self._by_snapshot(self._snapshot, self._warmup)
                self._snapshot = warmed_up(self._snapshot)
        return self._by_snapshot(self._snapshot, limits)

    def end_warmup(self) -> None:
        """Clear the statistics where the run now stands."""
        self._warmup = self._reached
        if self._series:
            self._series.end_warmup()
        elif self._snapshot:
            self._snapshot = warmed_up(self._snapshot)

    def _by_snapshot(self, snapshot: Snapshot[Any], limits: Limits) -> Reading:
        engine = Engine(self._engine.model) if self.outgrown else self._engine
        run, outgrown = engine.advance(snapshot, limits, self._pulse)
        self._snapshot = end = run.snapshot
        self.outgrown = self.outgrown or outgrown
        settled = is_settled(engine.model, end)
        is_random = any(label != TURN for _, label in end.positions)
        return Reading(
            run.stop, end.ticks, end.events, end.statistics, settled, end.stopped, is_random
        )
