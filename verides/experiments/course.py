"""One run in progress, which can be read wherever it is stopped and then go on."""

from __future__ import annotations

from types import TracebackType
from typing import Any

from attrs import evolve

from verides.experiments.engines import Engine, Pulse
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.snapshot import TURN, Snapshot, warmed_up
from verides.kernel.step import is_settled, start

_FINAL = (Stop.MODEL, Stop.CONDITION)


class Course:
    """It stays in native code if it can. Otherwise it is made again from snapshots."""

    def __init__(
        self,
        engine: Engine,
        seed: int,
        number: int,
        sketching: bool,
        pulse: Pulse | None,
        origin: Snapshot[Any] | None = None,
    ) -> None:
        """Given an `origin`, it goes on from there, and can give the snapshot at its end."""
        self._engine, self._run, self._sketching = engine, (seed, number), sketching
        self._pulse, native = pulse, engine.compiled
        self._origin, self._series = origin, None
        if native and not origin:
            self._series = native.lend(seed, number, sketching, pulse)
        if native and not self._series:  # Only the kernel can start it, or it has been started.
            self._origin = origin or start(engine.model, seed, number, sketching=sketching)
            self._series = native.take_up(self._origin, pulse)
        self._last: Reading | None = None
        self._snapshot: Snapshot[Any] | None = None
        self._reached: Limits | None = None
        self._warmup: Limits | None = None
        self.outgrown: str | None = None
        """Why the reference kernel took over from the native engine."""

    def __enter__(self) -> Course:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._series and self._engine.compiled and not self._origin:
            self._engine.compiled.take_back(self._series, self._sketching)
        self._series = None

    def reach(self, limits: Limits) -> Reading:
        self._reached, native = limits, self._engine.compiled
        fits = native and limits.events != 0 and limits.condition == native.condition
        fits = fits and not (self._origin and limits.reached(self._origin))
        if self._last and self._last.stop in _FINAL and self._origin and self._series:
            return self._last
        if fits and self._series and (reading := self._series.reach(limits)):
            if self._origin and _is_random(self._origin):
                reading = reading._replace(random=True)
            self._last = reading
            return reading
        self.__exit__(None, None, None)
        if self._snapshot is None:
            self._snapshot = self._origin or start(
                self._engine.model, *self._run, sketching=self._sketching
            )
            if self._warmup:
                self._by_snapshot(self._snapshot, self._warmup)
                self._snapshot = warmed_up(self._snapshot)
        return self._by_snapshot(self._snapshot, limits)

    def stands_at(self, reading: Reading) -> bool:
        """Whether it has not been sent on since that reading after a number of events."""
        return self._reached is not None and self._reached.events == reading.events

    def snapshot(self) -> Snapshot[Any]:
        """Where a course with an origin has been stopped. This ends it."""
        if self._snapshot:
            return self._snapshot
        assert self._series and self._last
        end = evolve(self._series.snapshot(), statistics=self._last.statistics)
        if self._last.ticks == end.ticks:
            return end
        allowance = self._engine.model.plan.burst_limit + len(end.calendar)
        return evolve(end, ticks=self._last.ticks, allowance=allowance)

    def last_snapshot(self) -> Snapshot[Any]:
        """Where any course stands, for its calendar. This ends it."""
        if self._snapshot:
            return self._snapshot
        assert self._series
        series, self._series = self._series, None
        return series.snapshot()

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
        return Reading(
            run.stop, end.ticks, end.events, end.statistics, settled, end.stopped, _is_random(end)
        )


def _is_random(snapshot: Snapshot[Any]) -> bool:
    return any(label != TURN for _, label in snapshot.positions)
