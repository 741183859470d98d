"""The working copy of a snapshot during one event: draws, effects and timers act on it.

A draft never outlives its step, which is why the step is pure.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

from verides.kernel import clock, streams
from verides.kernel.calendar import Entry, check_priority
from verides.kernel.contracts import CLOCK, Breach, admit
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.errors import ModelError
from verides.kernel.events import When, setting, timers_wanted
from verides.kernel.plan import Plan, Rule, Scope
from verides.kernel.records import part_at
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.statistics import Statistics, Tally, finite, observed, sketched
from verides.kernel.violation import Drawn

CHOICE_STREAM = "choice"
_NO_OBSERVATIONS = Tally()
_readers: WeakKeyDictionary[Plan, Callable[..., float]] = WeakKeyDictionary()
"""One for each model, so that its blocks of variates go when it does."""


class Option(NamedTuple):
    """An enabled immediate event."""

    rule: Rule
    args: tuple[Any, ...]
    weight: float


class Decider(Protocol):
    """Stands in for the random streams, so that a search or a replay decides instead."""

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        """A value that the distribution can give. Only random distributions are asked for."""

    def choose(self, options: Sequence[Option]) -> Option:
        """One of two or more enabled events."""


class Draft:
    def __init__(self, plan: Plan, snapshot: Snapshot[Any], chance: Decider | None) -> None:
        self.plan, self.origin, self.chance = plan, snapshot, chance
        self.ticks, self.state = snapshot.ticks, snapshot.state
        self.calendar, self.paused = snapshot.calendar, snapshot.paused
        self.positions, self.stopped = snapshot.positions, snapshot.stopped
        self.scheduled, self.blurred = snapshot.scheduled, snapshot.blurred
        self.events, self.allowance = snapshot.events, snapshot.allowance
        _, self.tallies, self.totals, self.levels, self.sketches = snapshot.statistics
        self.draws: list[Drawn] = []
        self._stream = CHOICE_STREAM

    @property
    def time(self) -> float:
        return float(self.ticks) / self.plan.per_unit

    def snapshot(self) -> Snapshot[Any]:
        origin = self.origin
        return Snapshot(
            self.ticks,
            origin.per_unit,
            self.state,
            self.calendar,
            self.paused,
            origin.seed,
            origin.replication,
            self.positions,
            Statistics(
                origin.statistics.since, self.tallies, self.totals, self.levels, self.sketches
            ),
            self.events,
            self.scheduled,
            self.blurred,
            self.allowance,
            self.stopped,
            origin.outside,
        )

    # Chance. The draft is the `Source` of whichever stream is being drawn from.

    def take(self, variates: streams.Variates) -> float:
        origin, position = self.origin, self._advance(variates.label)
        variate = _readers.get(self.plan) or _readers.setdefault(self.plan, streams.reader())
        return variate(origin.seed, origin.replication, self._stream, variates, position)

    def turn(self) -> int:
        return self._advance(TURN)

    def _advance(self, label: str) -> int:
        key = (self._stream, label)
        position = self.positions.get(key, 0)
        self.positions = self.positions.insert(key, position + 1)
        return position

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        self._stream = stream
        if self.chance and distribution.random:
            value = self.chance.draw(stream, distribution)
        else:
            value = distribution.sample(self)
        if distribution.random:
            self.draws.append(Drawn(stream, value))
        return value

    def choose(self, options: Sequence[Option]) -> Option:
        if len(options) == 1:
            return options[0]
        if self.chance:
            return self.chance.choose(options)
        self._stream = CHOICE_STREAM
        total = reached = 0.0
        for option in options:  # Not `sum`, whose rounding depends on the version of Python.
            total += option.weight
        target = self.take(streams.UNIFORM) * total
        for option in options:
            reached += option.weight
            if reached > target:
                break
        return option

    # Effects.

    def apply(self, scope: Scope, effect: object) -> None:
        match effect:
            case Schedule():
                self._schedule(scope, effect)
            case Observe(name, value, key):
                name = scope.name(name, key)
                tally = observed(self.tallies.get(name, _NO_OBSERVATIONS), finite(value))
                self.tallies = self.tallies.insert(name, tally)
                if self.sketches is not None:
                    self.sketches = sketched(self.sketches, name, float(value), 1)
            case Add(name, value, key):
                name = scope.name(name, key)
                self.totals = self.totals.insert(name, self.totals.get(name, 0.0) + finite(value))
            case Cancel(event, leading):
                index = self.plan.schedulable(scope, event).index
                if found := self.calendar.matching(index, leading):
                    self.calendar = self.calendar.removing(found[0])
                elif found := self.paused.matching(index, leading):
                    self.paused = self.paused.removing(found[0])
            case Pause(event, leading):
                index = self.plan.schedulable(scope, event).index
                if found := self.calendar.matching(index, leading):
                    self._pause(found[0])
            case Resume(event, leading):
                index = self.plan.schedulable(scope, event).index
                if found := self.paused.matching(index, leading):
                    self._resume(found[0])
            case Halt(reason):
                self.stopped = str(reason)
            case _:
                raise ModelError(f"{effect!r} is not an effect, such as vd.schedule(...) makes")

    def _schedule(self, scope: Scope, effect: Schedule) -> None:
        event, args, after, named, priority = effect
        rule = self.plan.schedulable(scope, event)
        admit(args, "an argument")
        stream = rule.delay_stream if named is None else scope.stream(named)
        rank = rule.priority
        if priority is not None:
            rank = check_priority(scope.first_priority + check_priority(priority))
        self._enter(rule.index, args, self._delay(rule, after, stream), rank)

    def _delay(self, rule: Rule, after: Any, stream: str) -> int:
        distribution = as_distribution(after)
        if distribution is None:
            if not isinstance(after, (int, float, numbers.Real)):  # The last alone is slow.
                raise TypeError(f"a delay is a number or a distribution, not {after!r}")
            delay = typical = float(after)
            exact = True
        elif distribution.low >= 0:
            delay = self.draw(stream, distribution)
            typical = distribution.typical if distribution.random else delay
            exact = distribution.exact(delay)
        else:
            raise Breach(
                CLOCK,
                f"the delay of {rule.name}, {distribution!r}, can be negative. Redraw such values "
                "with .truncated(low=0), or raise them to 0 with .clipped(low=0).",
            )
        if not delay >= 0:
            raise Breach(CLOCK, f"the delay of {rule.name} is {delay!r}")
        per_unit = self.plan.per_unit
        if clock.is_blurred(typical, exact, self.time, per_unit):
            self.blurred += 1
            if clock.too_many_blurred(self.blurred, self.scheduled):
                raise clock.too_fine(rule.name, typical, per_unit)
        return clock.delay_ticks(delay, per_unit, exact)

    def _enter(self, event: int, args: tuple[Any, ...], ticks: int, priority: int) -> None:
        due = clock.due_after(self.ticks, ticks)
        self.calendar = self.calendar.adding(Entry(due, priority, self.scheduled, event, args))
        self.scheduled += 1

    def _pause(self, entry: Entry) -> None:
        self.calendar = self.calendar.removing(entry)
        remaining = clock.remaining_at(self.ticks, entry.due)
        self.paused = self.paused.adding(entry._replace(due=remaining))

    def _resume(self, entry: Entry) -> None:
        self.paused = self.paused.removing(entry)
        self._enter(entry.event, entry.args, entry.due, entry.priority)

    # Timers.

    def set_timers(self, rule: Rule, timer: When) -> None:
        """Run as many timers as each member's guard and degree now call for."""
        state = part_at(self.state, rule.scope.path)
        for member in timer.members:
            wanted = timers_wanted(timer, state, member)
            running = self.calendar.matching(rule.index, member)
            kept = 0 if timer.memory == "resample" else min(wanted, len(running))
            if kept < len(running):
                # The newest go: to drop by due time would bias those that stay.
                for entry in sorted(running, key=lambda entry: entry.sequence)[kept:]:
                    if timer.memory == "age":
                        self._pause(entry)
                    else:
                        self.calendar = self.calendar.removing(entry)
            for _ in range(wanted - kept):
                if timer.memory == "age" and (aged := self.paused.matching(rule.index, member)):
                    self._resume(min(aged, key=lambda entry: entry.sequence))
                else:
                    stream = rule.timer_stream(member)
                    ticks = self._delay(rule, setting(timer.after, state, member), stream)
                    self._enter(rule.index, member, ticks, rule.priority)
