"""Replications that start from a snapshot, and end in one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from attrs import evolve
from rpds import HashTrieMap

from verides.experiments.course import Course
from verides.experiments.design import Experiment
from verides.experiments.engines import Engine
from verides.experiments.replication import Replication, Replicator, pulse_for
from verides.kernel import clock
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.errors import ModelError
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start
from verides.kernel.violation import Violation

MOST_REPEATED = {"native": 30_000_000, "reference": 200_000}
"""How many events may be run again, to read windows that end before a checkpoint."""


class Standing(NamedTuple):
    """Where a replication has got to."""

    snapshot: Snapshot[Any]
    is_carried: bool = True
    """Whether its clock may have been moved on from its last event, to a horizon."""
    warm_events: int | None = None
    """How many events its warm-up took, once that is over and if it is known."""
    readings: Sequence[Reading] = ()
    """At the ends of its windows."""


class Continued(NamedTuple):
    replication: Replication
    standing: Standing
    is_warming: bool
    lacks_windows: bool


class _Forgotten(Exception):
    """A window ends before the checkpoint, and cannot be read."""


class Continuer(Replicator):
    def __init__(self, engine: Engine, experiment: Experiment, may_end_warming: bool) -> None:
        self.may_end_warming = may_end_warming
        super().__init__(engine, experiment)

    def vet(self, saved: Standing) -> None:
        """Refuse what an unbroken run would have done otherwise before the checkpoint."""
        snapshot = saved.snapshot
        warm, limits = self._staggered(snapshot.replication)
        at = f"the checkpoint is at time {snapshot.time:.12g}, after {snapshot.events:,} events"
        if limits.until is not None and limits.until < snapshot.ticks:
            raise ModelError(f"{at}: `until` is a time on the clock, and cannot be earlier")
        if limits.events is not None and limits.events < snapshot.events:
            raise ModelError(f"{at}: `events` counts from the start, and cannot be fewer")
        if self._is_to_warm(snapshot, warm):
            return
        if snapshot.statistics.since != (self.first.ticks if warm is None else warm):
            begun = (snapshot.statistics.since - self.first.ticks) / snapshot.per_unit
            raise ModelError(
                f"{at}, and its warm-up was {begun:.12g}: another must end after the checkpoint"
            )
        if self.sketching and snapshot.statistics.sketches is None:
            raise ModelError("the saved run kept no quantiles: ask for some when you save it")

    def _is_to_warm(self, snapshot: Snapshot[Any], warm: int | None) -> bool:
        is_over = snapshot.statistics.since == warm != self.first.ticks
        return warm is not None and warm >= snapshot.ticks and not is_over

    def carry_on(
        self, number: int, saved: Standing | None, progress: Callable[[float], None] | None
    ) -> Continued:
        engine, seed, (warm, limits) = self.engine, self.experiment.seed, self._staggered(number)
        if saved is None:
            saved = Standing(start(engine.model, seed, number, sketching=self.sketching), False)
        origin, warm_events = saved.snapshot, saved.warm_events
        if self.sketching and origin.statistics.sketches is None:  # The warm-up will clear them.
            origin = evolve(origin, statistics=origin.statistics._replace(sketches=HashTrieMap()))
        sketching = origin.statistics.sketches is not None
        pulse = pulse_for(self.first, limits, progress) if progress else None
        is_warming = lacks_windows = False
        with Course(engine, seed, number, sketching, pulse, origin) as course:
            if warm is not None and self._is_to_warm(origin, warm):
                warm_events = self._try_warming(course, number, warm, limits)
                is_warming = warm_events is None
            ends: list[Reading] = []
            if number == 0 and self.windows and not is_warming:
                try:
                    ends = self._windows(course, saved, warm, warm_events, limits)
                except _Forgotten:
                    lacks_windows = origin.stopped is None
            ends = ends or [course.reach(limits)]
            last, snapshot = ends[-1], course.snapshot()
        is_carried = limits.until is not None and last.stop in (Stop.TIME, Stop.EMPTY)
        is_idle = last.events == origin.events and last.stop is not Stop.MODEL
        if saved.is_carried and saved.warm_events is not None and is_idle and not is_carried:
            raise ModelError(
                f"this run would have ended before the checkpoint's time, {origin.time:.12g}"
            )
        done = self.concluded(number, ends, course.outgrown)
        if is_warming:
            done = evolve(done, measures={})
        readings = ends if len(ends) > 1 else ()
        standing = Standing(snapshot, is_carried, warm_events if warm else 0, readings)
        return Continued(done, standing, is_warming, lacks_windows)

    def _try_warming(self, course: Course, number: int, warm: int, limits: Limits) -> int | None:
        """How many events the warm-up took, or None if it is left to a later run."""
        if self.may_end_warming:
            if limits.until is not None and limits.until <= warm:
                return None
            reading = course.reach(Limits(warm, limits.events, limits.condition))
            if reading.stop in (Stop.EVENTS, Stop.CONDITION):
                return None
        return self._warm_up(course, number, warm, limits)

    def _windows(
        self, course: Course, saved: Standing, warm: int | None, events: int | None, limits: Limits
    ) -> list[Reading]:
        if warm is not None and events is None and limits.until is None:
            raise _Forgotten
        with ExitStack() as closing:
            past = _Past(self, saved, warm, closing)

            def reach(end: Limits) -> Reading:
                return past.reach(end) if end != limits and past.holds(end) else course.reach(end)

            begun = (self.first.ticks, 0) if warm is None else (warm, events or 0)
            ends = self._watch(reach, *begun, limits)
            past.confirm()
        return ends


class _Past:
    """Windows divide the whole run, so a longer run's lie elsewhere than the saved run's did.

    Those that were not saved are read by making that part of the run again.
    """

    def __init__(
        self, continuer: Continuer, saved: Standing, warm: int | None, closing: ExitStack
    ) -> None:
        self._continuer, self._saved, self._warm, self._closing = continuer, saved, warm, closing
        self._again: Course | None = None
        self._by_time = {each.ticks: each for each in saved.readings if each.stop is Stop.TIME}
        self._by_events = {each.events: each for each in saved.readings if each.stop is Stop.EVENTS}

    def holds(self, end: Limits) -> bool:
        snapshot = self._saved.snapshot
        if end.until is not None:
            return end.until < snapshot.ticks
        return (end.events or clock.NEVER) <= snapshot.events

    def reach(self, end: Limits) -> Reading:
        if end.until is not None:
            known, plain = self._by_time.get(end.until), Limits(end.until, None, None)
        else:
            known, plain = self._by_events.get(end.events or 0), Limits(None, end.events, None)
        reading = known or self._repeat(plain)
        if reading.stop not in (Stop.TIME, Stop.EVENTS):
            return reading._replace(stop=Stop.EMPTY)  # The run ends early, and has no windows.
        return reading

    def confirm(self) -> None:
        """A run that was steered from outside does not come about again."""
        snapshot = self._saved.snapshot
        if self._again:
            by_time = Limits(snapshot.ticks, None, None)
            end = by_time if self._saved.is_carried else Limits(None, snapshot.events, None)
            reading = self._repeat(end)
            if reading.statistics[:4] != snapshot.statistics[:4]:
                raise _Forgotten

    def _repeat(self, end: Limits) -> Reading:
        engine, snapshot = self._continuer.engine, self._saved.snapshot
        if snapshot.events > MOST_REPEATED[engine.name] or snapshot.outside.interventions:
            raise _Forgotten
        condition = self._continuer.limits.condition
        try:
            if self._again is None:
                course = Course(engine, snapshot.seed, snapshot.replication, False, None)
                self._again = self._closing.enter_context(course)
                if self._warm is not None:
                    course.reach(Limits(self._warm, None, condition))
                    course.end_warmup()
            return self._again.reach(evolve(end, condition=condition))
        except Violation:
            raise _Forgotten from None
