"""Ways to advance a run, all of them wrappers over the step."""

from __future__ import annotations

import enum
import numbers
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from attrs import evolve, frozen

from verides.kernel import clock
from verides.kernel.calendar import Entry
from verides.kernel.effects import Effect
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing, Transition
from verides.kernel.limits import vet_calendar
from verides.kernel.model import Model
from verides.kernel.plan import Plan
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Statistics
from verides.kernel.step import upcoming
from verides.kernel.truth import truth_of
from verides.kernel.watchdog import watched

S = TypeVar("S")
Pulse: TypeAlias = Callable[[float, int], None]
"""Told the time and the number of events so far, now and then."""
_EVENTS_PER_PULSE = 1024


class Stop(enum.StrEnum):
    """Why a run stopped."""

    TIME = "time"
    EVENTS = "events"
    CONDITION = "condition"
    EMPTY = "empty"
    """Nothing was left to fire: a normal end, since the `at_end` claims held."""
    MODEL = "model"
    """An event used `stop`."""


@frozen
class Run(Generic[S]):
    snapshot: Snapshot[S]
    stop: Stop


class Reading(NamedTuple):
    """All that an experiment wants of a run where it has stopped."""

    stop: Stop
    ticks: int
    events: int
    statistics: Statistics
    settled: bool
    stopped: str | None
    random: bool
    """Whether it has used its seed at all."""


@watched(lambda *_: "the condition")
def is_met(condition: Callable[[S], object], state: S) -> bool:
    return truth_of(condition(state))


@frozen
class Limits:
    """Where a run is to stop, in the kernel's own terms. Both engines work from these."""

    until: int | None
    """A tick."""
    events: int | None
    """A value of `Snapshot.events`."""
    condition: Callable[[Any], object] | None

    @classmethod
    def of(
        cls,
        model: Model[S],
        snapshot: Snapshot[S],
        until: float | None,
        events: int | None,
        condition: Callable[[S], object] | None,
    ) -> Limits:
        tick = None if until is None else clock.instant_ticks(until, snapshot.per_unit, "until")
        if tick is not None and tick < snapshot.ticks:
            if until != snapshot.time:  # Late in a run, several ticks show as one float.
                raise ModelError(f"until is {until!r}, but the clock is at {snapshot.time!r}")
            tick = snapshot.ticks
        if not (events is None or (isinstance(events, numbers.Integral) and events >= 0)):
            raise ModelError(f"events is a whole number, zero or more, not {events!r}")
        if events is None and model.plan.untimed:
            events = model.plan.burst_limit  # No horizon can end a run whose clock stands still.
        return cls(tick, None if events is None else snapshot.events + int(events), condition)

    @property
    def last_tick(self) -> int:
        return clock.BEYOND if self.until is None else self.until

    def reached(self, snapshot: Snapshot[Any] | Firing) -> Stop | None:
        if snapshot.stopped is not None:
            return Stop.MODEL
        if self.condition and is_met(self.condition, snapshot.state):
            return Stop.CONDITION
        return Stop.EVENTS if self.events is not None and snapshot.events >= self.events else None


def advance(
    model: Model[S],
    snapshot: Snapshot[S],
    *,
    until: float | None = None,
    events: int | None = None,
    condition: Callable[[S], object] | None = None,
) -> Run[S]:
    """Step until the time `until`, for `events` more events, or until `condition(state)` holds.

    The events due at `until` fire, and the clock ends there even if the calendar empties first.
    """
    return advance_within(model, snapshot, Limits.of(model, snapshot, until, events, condition))


def advance_within(
    model: Model[S], snapshot: Snapshot[S], limits: Limits, pulse: Pulse | None = None
) -> Run[S]:
    firing, sizes = Firing(model.plan, snapshot, None), list[int]()
    until = limits.last_tick
    while not limits.reached(firing):
        stride = 1 if limits.condition else _EVENTS_PER_PULSE
        last = (firing.events // stride + 1) * stride
        if firing.step(until, min(last, limits.events or last)) is None:
            break
        if firing.events % _EVENTS_PER_PULSE == 0:
            sizes.append(len(firing.calendar))
            vet_calendar(firing.time, sizes)
            if pulse:
                pulse(firing.time, firing.events)
    return concluded(model, firing.snapshot(), limits)


def transitions(model: Model[S], snapshot: Snapshot[S], limits: Limits) -> Iterator[Transition[S]]:
    firing = Firing(model.plan, snapshot, None)
    for effects in steps(firing, limits):
        made = firing.told_in_full(effects, snapshot)
        yield made
        snapshot = made.after


def steps(firing: Firing, limits: Limits) -> Iterator[tuple[Effect, ...]]:
    """Step a draft for as long as the limits allow, giving each event's effects."""
    until = limits.last_tick
    while not limits.reached(firing) and (effects := firing.step(until)) is not None:
        yield effects


def concluded(model: Model[S], snapshot: Snapshot[S], limits: Limits) -> Run[S]:
    """The run whose last event within `limits` gave this snapshot."""
    if stop := limits.reached(snapshot):
        return Run(snapshot, stop)
    stop = Stop.EMPTY if upcoming(model, snapshot) is None else Stop.TIME
    return Run(waited(model.plan, snapshot, limits.until or 0), stop)


def waited(plan: Plan, snapshot: Snapshot[S], tick: int) -> Snapshot[S]:
    """With the clock moved on to a tick before which nothing is due."""
    if tick <= snapshot.ticks:
        return snapshot
    return evolve(snapshot, ticks=tick, allowance=plan.burst_limit + len(snapshot.calendar))


def instant(model: Model[S], snapshot: Snapshot[S]) -> Snapshot[S] | None:
    """Fire all the events of the next instant as one block, or return None if there are none."""
    coming = upcoming(model, snapshot)
    if coming is None:
        return None
    tick = coming.due if isinstance(coming, Entry) else snapshot.ticks
    limits = evolve(Limits.of(model, snapshot, None, None, None), until=tick)
    return advance_within(model, snapshot, limits).snapshot


def increments(
    model: Model[S], snapshot: Snapshot[S], every: float, *, times: int | None = None
) -> Iterator[Snapshot[S]]:
    """Fixed-increment advance: the snapshot after each further `every` units of time."""
    if clock.instant_ticks(every, snapshot.per_unit, "every") == 0:
        raise ModelError(f"every is {every!r}, which is less than one tick of the clock")
    origin = snapshot.ticks
    for number in islice(count(1), times):
        tick = origin + clock.instant_ticks(number * every, snapshot.per_unit, "the increment")
        limits = evolve(Limits.of(model, snapshot, None, None, None), until=tick)
        snapshot = advance_within(model, snapshot, limits).snapshot
        yield snapshot
        if snapshot.stopped is not None:
            return
