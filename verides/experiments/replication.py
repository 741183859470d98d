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
from verides.kernel.snapshot import TURN, Snapshot, measures, warmed_up
from verides.kernel.statistics import Measure
from verides.kernel.step import start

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


def replicate(
    engine: Engine,
    experiment: Experiment,
    number: int,
    progress: Callable[[float], None] | None = None,
) -> Replication:
    """Replication `number`, which is the same alone as in any batch."""
    model = engine.model
    snapshot = start(model, experiment.seed, number)
    limits = Limits.of(model, snapshot, experiment.until, experiment.events, experiment.condition)
    pulse = _pulse(snapshot, limits, progress) if progress else None
    outgrown = None
    if experiment.warmup:
        warm = _end_of_warmup(snapshot, experiment, limits)
        run, outgrown = engine.advance(snapshot, evolve(limits, until=warm), pulse)
        if limits.reached(run.snapshot) or (run.stop is Stop.EMPTY and limits.until is None):
            raise ModelError(
                f"replication {number} ended within its warm-up of {experiment.warmup:g}, after "
                f"{run.snapshot.events:,} events, so nothing was measured. Shorten the warm-up "
                "or lengthen the run."
            )
        snapshot = warmed_up(run.snapshot)
    run, late = engine.advance(snapshot, limits, pulse)
    end = run.snapshot
    found = measures(model, end)
    return Replication(
        number,
        run.stop,
        end.time,
        end.events,
        {**found, **{name: NO_COUNT for name in engine.counts if name not in found}},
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
