"""One replication: start, warm up, run, and read the measures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, frozen

from verides.experiments.design import Experiment
from verides.experiments.engines import Engine, Pulse
from verides.kernel import clock
from verides.kernel.advance import Limits, Stop
from verides.kernel.errors import ModelError
from verides.kernel.snapshot import TURN, Snapshot, measured, measures, warmed_up
from verides.kernel.statistics import Measure
from verides.kernel.step import blank, start

NO_COUNT = Measure("count", 0.0, total=0.0)


@frozen
class Replication:
    number: int
    stop: Stop
    time: float
    events: int
    measures: Mapping[str, Measure]
    stopped: str | None = None
    """The reason that an event gave to `stop`."""
    outgrown: str | None = None
    """Why the reference kernel took over from the native engine."""
    random: bool = True
    """Whether it used its seed at all."""


class Replicator:
    """Makes replication `number`, which is the same alone as in any batch."""

    def __init__(self, engine: Engine, experiment: Experiment) -> None:
        self.engine, self.experiment, self.plan = engine, experiment, engine.model.plan
        self.first = first = blank(engine.model)
        length = experiment.until, experiment.events, experiment.condition
        self.limits = Limits.of(engine.model, first, *length)
        self.warm = _end_of_warmup(first, experiment, self.limits) if experiment.warmup else None

    def __call__(self, number: int, progress: Callable[[float], None] | None) -> Replication:
        pulse = _pulse(self.first, self.limits, progress) if progress else None
        native, seed = self.engine.compiled, self.experiment.seed
        end = native and native.replicate(seed, number, self.warm, self.limits, pulse)
        if not end:
            return self._from_snapshot(number, pulse)
        found = self._completed(measured(self.plan, end.statistics, end.ticks, end.settled))
        time = float(end.ticks) / self.plan.per_unit
        return Replication(number, end.stop, time, end.events, found, end.stopped, None, end.random)

    def _completed(self, found: dict[str, Measure]) -> dict[str, Measure]:
        for name in self.engine.counts:
            found.setdefault(name, NO_COUNT)
        return found

    def _from_snapshot(self, number: int, pulse: Pulse | None) -> Replication:
        engine, limits, outgrown = self.engine, self.limits, None
        snapshot = start(engine.model, self.experiment.seed, number)
        if self.warm is not None:
            run, outgrown = engine.advance(snapshot, evolve(limits, until=self.warm), pulse)
            if limits.reached(run.snapshot) or (run.stop is Stop.EMPTY and limits.until is None):
                raise ModelError(
                    f"replication {number} ended within its warm-up of {self.experiment.warmup:g}, "
                    f"after {run.snapshot.events:,} events, so nothing was measured. Shorten the "
                    "warm-up or lengthen the run."
                )
            snapshot = warmed_up(run.snapshot)
        run, late = engine.advance(snapshot, limits, pulse)
        end = run.snapshot
        return Replication(
            number,
            run.stop,
            end.time,
            end.events,
            self._completed(measures(engine.model, end)),
            stopped=end.stopped,
            outgrown=outgrown or late,
            random=any(label != TURN for _, label in end.positions),
        )


def _end_of_warmup(first: Snapshot[Any], experiment: Experiment, limits: Limits) -> int:
    tick = clock.instant_ticks(first.time + experiment.warmup, first.per_unit, "the warm-up's end")
    if limits.until is not None and tick >= limits.until:
        raise ModelError(
            f"the warm-up lasts to time {first.time + experiment.warmup:g} and the run ends at "
            f"{experiment.until:g}, so nothing would be measured. `until` includes the warm-up."
        )
    return tick


def _pulse(first: Snapshot[Any], limits: Limits, progress: Callable[[float], None]) -> Pulse:
    span = None if limits.until is None else (limits.until - first.ticks) / first.per_unit

    def pulse(time: float, events: int) -> None:
        by_time = (time - first.time) / span if span else 0.0
        progress(min(1.0, max(by_time, events / limits.events if limits.events else 0.0)))

    return pulse
