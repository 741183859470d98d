"""One replication: start, warm up, run, and read the measures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from attrs import evolve, field, frozen

from verides.experiments.batches import standard_errors
from verides.experiments.course import Course
from verides.experiments.design import Experiment
from verides.experiments.engines import Engine, Pulse
from verides.experiments.settling import FEWEST_WINDOWS
from verides.experiments.windows import WINDOWS, Series, Windows, breadth
from verides.kernel import clock
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.errors import ModelError
from verides.kernel.measuring import measured
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Measure
from verides.kernel.step import blank

NO_COUNT = Measure("count", 0.0, total=0.0)
_FEWEST_WATCHED_EVENTS = 1000
_FREE_READINGS, _EVENTS_PER_READING = 100, 400
"""Windows are read for a model of so few measures, or if each holds so many events for each."""


class NothingMeasured(ModelError):
    """The warm-up takes the whole run."""


class EndedEarly(NothingMeasured):
    """A replication ended within its warm-up."""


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
    series: Series | None = field(default=None, eq=False, repr=False)
    """Its course, if it is the only replication, or the first of several with a warm-up."""
    errors: Mapping[str, float] | None = field(default=None, eq=False, repr=False)
    """Standard errors by batch means, if it is the only replication."""
    is_stretch: bool = False
    """Whether it is a random stretch of a steady state, so that its own length means nothing."""


class Replicator:
    """Makes replication `number`, which is the same alone as in any batch."""

    may_end_warming = False
    """Whether a run may stop within its warm-up, because it will be resumed."""

    def __init__(self, engine: Engine, experiment: Experiment) -> None:
        self.engine, self.experiment, self.plan = engine, experiment, engine.model.plan
        self.first = first = blank(engine.model)
        length = experiment.until, experiment.events, experiment.condition
        self.limits = Limits.of(engine.model, first, *length)
        until = None if self.may_end_warming else self.limits.until
        self.warm = _end_of_warmup(first, experiment, until) if experiment.warmup else None
        self.sketching = bool(experiment.shares)
        self.windows = WINDOWS if experiment.reps == 1 else FEWEST_WINDOWS * bool(self.warm)

    def __call__(self, number: int, progress: Callable[[float], None] | None) -> Replication:
        warm, limits = self._staggered(number)
        pulse = pulse_for(self.first, limits, progress) if progress else None
        with Course(self.engine, self.experiment.seed, number, self.sketching, pulse) as course:
            begun = (self.first.ticks, 0)
            if warm is not None:
                begun = warm, self._warm_up(course, number, warm, limits)
            if number == 0 and self.windows:
                ends = self._watch(course.reach, *begun, limits)
            else:
                ends = [course.reach(limits)]
        return self.concluded(number, ends, course.outgrown)

    def concluded(self, number: int, ends: list[Reading], outgrown: str | None) -> Replication:
        """From the readings at the ends of its windows, or from the last alone."""
        stop, ticks, events, statistics, settled, stopped, is_random = ends[-1]
        found = measured(self.plan, statistics, ticks, settled)
        for name in self.engine.counts:
            found.setdefault(name, NO_COUNT)
        series = errors = None
        if len(ends) == self.windows and events >= _FEWEST_WATCHED_EVENTS:
            windows = Windows(self.plan, ends)
            series = windows.series
            errors = standard_errors(windows) if is_random and len(ends) == WINDOWS else None
        time, is_stretch = float(ticks) / self.plan.per_unit, bool(self.experiment.stagger)
        return Replication(
            number,
            stop,
            time,
            events,
            found,
            stopped,
            outgrown,
            is_random,
            series,
            errors,
            is_stretch,
        )

    def _staggered(self, number: int) -> tuple[int | None, Limits]:
        design, limits = self.experiment, self.limits
        if not design.stagger:
            return self.warm, limits
        delay = design.stagger * Random(f"stagger {design.seed} {number}").random()
        ticks = clock.instant_ticks(delay, self.plan.per_unit, "stagger")
        if limits.until is not None:
            limits = evolve(limits, until=min(limits.until + ticks, clock.BEYOND - 1))
        return min((self.warm or self.first.ticks) + ticks, clock.BEYOND - 1), limits

    def _warm_up(self, course: Course, number: int, warm: int, limits: Limits) -> int:
        """How many events it took."""
        reading = course.reach(Limits(warm, limits.events, limits.condition))
        if not (reading.stop is Stop.TIME or (reading.stop is Stop.EMPTY and limits.until)):
            raise EndedEarly(
                f"replication {number} ended within its warm-up of {self.experiment.warmup:g}, "
                f"after {reading.events:,} events, so nothing was measured. Shorten the "
                "warm-up or lengthen the run."
            )
        course.end_warmup()
        return reading.events

    def _watch(
        self, reach: Callable[[Limits], Reading], ticks: int, events: int, limits: Limits
    ) -> list[Reading]:
        """Read at equal steps of time or else of events, unless the run is not of that length."""
        by_time = limits.until is not None
        first, last = (ticks, limits.until) if by_time else (events, limits.events)
        if last is None or last - first < self.windows or self.plan.untimed:
            return [reach(limits)]
        ends: list[Reading] = []
        for window in range(1, self.windows + 1):
            end = first + (last - first) * window // self.windows
            until, most = (end, limits.events) if by_time else (None, end)
            ends.append(reading := reach(Limits(until, most, limits.condition)))
            if reading.stop is not (Stop.TIME if by_time else Stop.EVENTS):
                return [reach(limits) if reading.stop is Stop.EMPTY else reading]
            if window == 1:
                size = breadth(self.plan) + len(reading.statistics.tallies)
                if size > _FREE_READINGS and reading.events - events < size * _EVENTS_PER_READING:
                    return [reach(limits)]
        return ends


def _end_of_warmup(first: Snapshot[Any], experiment: Experiment, until: int | None) -> int:
    tick = clock.instant_ticks(first.time + experiment.warmup, first.per_unit, "the warm-up's end")
    if until is not None and tick >= until:
        raise NothingMeasured(
            f"the warm-up lasts to time {first.time + experiment.warmup:g} and the run ends at "
            f"{experiment.until:g}, so nothing would be measured. `until` includes the warm-up."
        )
    return tick


def pulse_for(first: Snapshot[Any], limits: Limits, progress: Callable[[float], None]) -> Pulse:
    span = None if limits.until is None else (limits.until - first.ticks) / first.per_unit

    def pulse(time: float, events: int) -> None:
        by_time = (time - first.time) / span if span else 0.0
        progress(min(1.0, max(by_time, events / limits.events if limits.events else 0.0)))

    return pulse
