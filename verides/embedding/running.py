"""Reading a run and moving it on: the half of a `Simulation` that keeps to the model's course."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import count, islice
from math import inf
from numbers import Real
from time import perf_counter
from typing import Generic, Literal, TypeAlias, TypeVar

from attrs import evolve

from verides.checkpoints.owners import owned
from verides.embedding.events import Event, number, of_entry, told
from verides.embedding.halts import Halt, Reason, is_deadlock, stuck
from verides.embedding.injecting import Injection
from verides.embedding.motor import Motor
from verides.experiments.engines import EngineName
from verides.kernel import clock
from verides.kernel.advance import Limits, Stop, waited
from verides.kernel.calendar import Entry
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing
from verides.kernel.model import Model
from verides.kernel.outside import Awaited, Intervention
from verides.kernel.rope import deleted
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Measure
from verides.kernel.step import transition, upcoming
from verides.kernel.violation import Violation

S = TypeVar("S")
Progress: TypeAlias = Callable[[float, int], object]
_REPORT_EVERY = 0.05  # seconds
_REASONS = {stop: Reason(stop.value.replace("time", "horizon")) for stop in Stop}


class Running(Generic[S]):
    def __init__(self, model: Model[S], snapshot: Snapshot[S], engine: EngineName) -> None:
        self.model, self._motor = model, Motor(model, snapshot, engine)
        self._is_untimed = model.plan.untimed
        self._lock, self._is_cancelled = threading.RLock(), False

    # Reading. None of this changes the run.

    @property
    def time(self) -> float:
        """This and `events` wait for no other thread."""
        return float(self._motor.at[0]) / self.model.plan.per_unit

    @property
    def events(self) -> int:
        """How many have fired."""
        return self._motor.at[1]

    @property
    def seed(self) -> int:
        return self._motor.origin.seed

    @property
    def replication(self) -> int:
        return self._motor.origin.replication

    @property
    def state(self) -> S:
        with self._lock:
            state: S = self._motor.state()
            return state

    @property
    def snapshot(self) -> Snapshot[S]:
        """All there is to the run, as an immutable value."""
        return owned(self.model, self._current())

    def _current(self) -> Snapshot[S]:
        with self._lock:
            return self._motor.snapshot()

    @property
    def engine(self) -> Literal["native", "reference"]:
        """The one that holds the run just now."""
        return "native" if self._motor.is_native else "reference"

    @property
    def refusal(self) -> str | None:
        """Why the native engine was tried and given up, if it was."""
        return self._motor.refusal

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        """What has been done to the run that the model would not have done by itself."""
        return self._motor.outside.interventions

    @property
    def proofs_apply(self) -> bool:
        """Whether what `check` proved of the model holds of this run. Contracts hold either way."""
        return not self.interventions

    def measures(self) -> dict[str, Measure]:
        """Since the start, or since statistics were cleared."""
        with self._lock:
            return self._motor.measures()

    def pending(self, most: int | None = None) -> tuple[Event, ...]:
        """Scheduled and outside events in order, and then those that are paused."""
        snapshot, model = self._current(), self.model
        due = (of_entry(model, entry) for entry in snapshot.calendar)
        outside = map(self._told, snapshot.outside.awaited)
        paused = (of_entry(model, entry, paused=True) for entry in snapshot.paused)
        running = merge(due, outside, key=lambda event: event.time)
        return tuple(islice((event for each in (running, paused) for event in each), most))

    def peek(self) -> Event | None:
        """The event that `step` would fire, or None."""
        snapshot = self._current()
        coming, awaited = upcoming(self.model, snapshot), snapshot.outside.awaited
        if coming is not None and not isinstance(coming, Entry):
            rule, args, _ = Firing(self.model.plan, snapshot, None).choose(coming)
            return told(rule, args, snapshot.time)
        if awaited and snapshot.stopped is None and (not coming or coming.due > awaited[0].due):
            return self._told(awaited[0])
        return of_entry(self.model, coming) if coming else None

    def _told(self, awaited: Awaited) -> Event:
        return Event(float(awaited.due) / self.model.plan.per_unit, awaited.name, awaited.args)

    # Going on.

    def step(self) -> Event | None:
        """Fire one event and tell which, or return None if there is none."""
        with self._lock:
            return self._step(clock.BEYOND)

    def _step(self, until: int) -> Event | None:
        snapshot = self._motor.snapshot()
        awaited = snapshot.outside.awaited
        due = awaited[0].due if awaited and snapshot.stopped is None else clock.NEVER
        if made := transition(self.model, snapshot, None, min(until, due)):
            self._motor.hold(made.after)
            return told(made.rule, made.args, made.after.time)
        return self._fire_awaited() if due <= until else None

    def _fire_awaited(self) -> Event:
        """One that is refused is dropped, so that the run can go on without it."""
        snapshot = self._motor.snapshot()
        first, outside = snapshot.outside.awaited[0], snapshot.outside
        outside = outside._replace(awaited=deleted(outside.awaited, 0))
        snapshot = evolve(waited(self.model.plan, snapshot, first.due), outside=outside)
        self._motor.hold(snapshot)
        injection = Injection(self.model, first.name, first.args, dict(first.values))
        self._motor.hold(injection.into(snapshot))
        return self._told(first)

    def instant(self) -> tuple[Event, ...]:
        """Fire every event of the next instant, and tell them."""
        with self._lock:
            if (first := self._step(clock.BEYOND)) is None:
                return ()
            now, plan = self._motor.at[0], self.model.plan
            rest = iter(lambda: self._step(now), None)
            return first, *islice(rest, plan.burst_limit - 1 if plan.untimed else None)

    def advance(
        self,
        until: float | None = None,
        *,
        by: float | None = None,
        events: int | None = None,
        condition: Callable[[S], object] | None = None,
        seconds: float | None = None,
        cancel: threading.Event | None = None,
        progress: Progress | None = None,
    ) -> Halt:
        """Go on to the first limit that is reached, or to the run's own end, and say which.

        The events due at `until`, or after `by`, fire, and the clock ends exactly there.
        `condition(state)` is asked before each event. `seconds` are of the wall clock.
        `progress(time, events)` is called about 20 times a second, and may call `cancel`.
        """
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise ModelError(f"seconds is a number, zero or more, not {seconds!r}")
        if not (condition is None or callable(condition)):
            raise ModelError(f"a condition is a function of the state, not {condition!r}")
        with self._lock:
            limits = Limits(self._horizon(until, by), self._last_event(events), condition)
            return self._advance(limits, seconds, cancel, progress)

    def _advance(
        self,
        limits: Limits,
        seconds: float | None,
        cancel: threading.Event | None,
        progress: Progress | None,
    ) -> Halt:
        motor, reported = self._motor, perf_counter()
        deadline = inf if seconds is None else reported + seconds
        code = motor.code_for(limits.condition)
        while True:
            if self._is_cancelled or (cancel is not None and cancel.is_set()):
                self._is_cancelled = False
                return self._halt(Reason.CANCELLED)
            awaited = motor.outside.awaited
            is_cut = bool(awaited) and (limits.until is None or awaited[0].due <= limits.until)
            within = evolve(limits, until=awaited[0].due) if is_cut else limits
            try:
                stop = motor.stint(within, code, deadline)
                if is_cut and stop in (Stop.TIME, Stop.EMPTY):
                    self._fire_awaited()
                elif stop:
                    return self._halt_at(stop)
            except Violation as violation:
                if not is_deadlock(self.model, violation):
                    raise
                return self._halt(Reason.DEADLOCK, str(violation))
            if (now := perf_counter()) >= deadline:
                return self._halt(Reason.SECONDS)
            if progress and now - reported >= _REPORT_EVERY:
                progress(self.time, self.events)
                reported = perf_counter()

    def _horizon(self, until: float | None, by: float | None) -> int | None:
        if by is None:
            return None if until is None else self._tick(until, "until")
        if until is not None:
            raise ModelError("give `until` or `by`, not both")
        per_unit = self.model.plan.per_unit
        ticks = clock.instant_ticks(number(by, "by"), per_unit, "by")
        clock.instant_ticks(self.time + by, per_unit, "the end of this advance")
        if by and not ticks:
            raise ModelError(f"by is {by!r}, which is less than one tick of the clock")
        return self._motor.at[0] + ticks

    def _tick(self, time: float, what: str) -> int:
        now = self._motor.at[0]
        tick = clock.instant_ticks(number(time, what), self.model.plan.per_unit, what)
        if time == self.time:  # Late in a run, several ticks show as one float.
            return now
        if tick < now:
            raise ModelError(f"{what} is {time!r}, which is past: the clock is at {self.time!r}")
        return tick

    def _last_event(self, events: int | None) -> int | None:
        if events is None and not self._is_untimed:
            return None
        origin = self._motor.origin
        last = Limits.of(self.model, origin, None, events, None).events
        return None if last is None else last - origin.events + self.events

    def _halt_at(self, stop: Stop) -> Halt:
        if stop is Stop.MODEL:
            return self._halt(Reason.MODEL, self._motor.stopped() or "")
        if stop is Stop.EMPTY:
            if self._motor.outside.awaited:
                return self._halt(Reason.HORIZON)
            if detail := stuck(self.model, self._motor.state()):
                return self._halt(Reason.DEADLOCK, detail)
        return self._halt(_REASONS[stop])

    def _halt(self, reason: Reason, detail: str = "") -> Halt:
        return Halt(reason, self.time, self.events, detail)

    def cancel(self) -> None:
        """From any thread: end the advance that is under way or, if none is, the next."""
        self._is_cancelled = True

    def snapshots(
        self, every: float | None = None, *, until: float | None = None
    ) -> Iterator[Snapshot[S]]:
        """Go on, and yield a snapshot after each event, or after each `every` units of time."""
        last = clock.BEYOND if until is None else self._tick(until, "until")
        if every is None:
            return self._after_each_event(last)
        if not clock.instant_ticks(number(every, "every"), self.model.plan.per_unit, "every"):
            raise ModelError(f"every is {every!r}, which is less than one tick of the clock")
        return self._at_intervals(every, last)

    def _after_each_event(self, last: int) -> Iterator[Snapshot[S]]:
        while True:
            with self._lock:
                fired, snapshot = self._step(last), self.snapshot
                if not fired:
                    if last != clock.BEYOND and snapshot.stopped is None:
                        self._motor.hold(waited(self.model.plan, snapshot, last))
                    return
            yield snapshot

    def _at_intervals(self, every: float, last: int) -> Iterator[Snapshot[S]]:
        first, per_unit = self._motor.at[0], self.model.plan.per_unit
        for turn in count(1):
            tick = min(last, first + clock.instant_ticks(turn * every, per_unit, "the interval"))
            with self._lock:
                until = max(tick, self._motor.at[0])
                halt = self._advance(Limits(until, self._last_event(None), None), None, None, None)
                snapshot = self.snapshot
            yield snapshot
            is_idle = halt.ended and last != clock.BEYOND and snapshot.ticks == tick
            if tick == last or not (halt.reason is Reason.HORIZON or is_idle):
                return
