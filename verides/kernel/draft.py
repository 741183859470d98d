"""The working copy of a snapshot during one step or a run of them: draws, effects and timers.

Every part of a snapshot is persistent, and a draft only rebinds its own references to them. So it
costs the same whatever the size of the run, and no error or interrupt can spoil a snapshot.
"""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from verides.kernel import clock, streams
from verides.kernel.calendar import Entry, check_priority
from verides.kernel.contracts import CLOCK, Breach
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.errors import ModelError
from verides.kernel.events import When, setting, timers_wanted
from verides.kernel.hints import not_an_effect
from verides.kernel.keeping import check_value
from verides.kernel.limits import vet_timers
from verides.kernel.logbook import CHOICE_STREAM, Logbook
from verides.kernel.plan import Pace, Plan, Rule, Scope
from verides.kernel.records import packed, part_at
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import finite
from verides.kernel.violation import Drawn

Mark: TypeAlias = tuple[Any, ...]
"""Where a draft once stood: a snapshot that has not been put together."""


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


def _pace(rule: Rule, law: Distribution[Any], plan: Plan) -> Pace:
    if not law.low >= 0:
        raise Breach(
            CLOCK,
            f"the delay of {rule.name}, {law!r}, can be negative. Redraw such values "
            "with .truncated(low=0), or raise them to 0 with .clipped(low=0).",
        )
    scale = law.typical if law.random else None
    may_blur = scale is None or clock.is_near_a_tick(scale, plan.per_unit)
    return law, scale, law.continuous, may_blur


class Draft(Logbook):
    """To watch or steer a step, override `draw`, `choose`, `apply`, `delay`, `enter` or `pause`."""

    def __init__(self, plan: Plan, snapshot: Snapshot[Any], chance: Decider | None) -> None:
        super().__init__(plan, snapshot)
        self.chance = chance
        self.ticks, self.state = snapshot.ticks, snapshot.state
        self.calendar, self.paused = snapshot.calendar, snapshot.paused
        self.scheduled, self.blurred = snapshot.scheduled, snapshot.blurred
        self.events, self.allowance = snapshot.events, snapshot.allowance
        self.stopped = snapshot.stopped
        self._drawn: list[tuple[str, Any]] = []

    @property
    def time(self) -> float:
        return float(self.ticks) / self.plan.per_unit

    @property
    def draws(self) -> tuple[Drawn, ...]:
        """Those of the latest step."""
        return tuple(map(Drawn._make, self._drawn))

    def mark(self) -> Mark:
        """It holds good until the next snapshot is made."""
        return (
            self.ticks, self.state, self.calendar, self.paused, self.events,
            self.scheduled, self.blurred, self.allowance, self.stopped, len(self._written),
        )  # fmt: skip

    def snapshot(self, mark: Mark | None = None) -> Snapshot[Any]:
        """Of the draft as it is, or as it was at a mark. The latter ends the draft's use."""
        origin, parts = self.origin, mark or self.mark()
        ticks, state, calendar, paused, events, scheduled, blurred, allowance, stopped, kept = parts
        if mark:
            self._strike_out(kept)
        self._add_up()
        return Snapshot(
            ticks, origin.per_unit, state, calendar, paused, origin.seed, origin.replication,
            self._positions, self._statistics, events, scheduled, blurred, allowance, stopped,
            origin.outside,
        )  # fmt: skip

    # Chance.

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        self._stream = stream
        if not distribution.random:
            return distribution.sample(self)
        value = self.chance.draw(stream, distribution) if self.chance else distribution.sample(self)
        self._drawn.append((stream, value))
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

    def apply(self, scope: Scope, effect: Any) -> None:
        kind = type(effect)
        if kind is Schedule:
            event, args, after, named, priority = effect
            rule = self.plan.schedulable(scope, event)
            for arg in args:
                if type(arg) is not float:
                    check_value(arg, None, "an argument")
            stream = rule.delay_stream if named is None else scope.stream(named)
            rank = rule.priority
            if priority is not None:
                rank = check_priority(scope.first_priority + check_priority(priority))
            self.enter(rule.index, args, self.delay(rule, after, stream), rank)
        elif kind is Observe or kind is Add:
            name, value, key = effect
            if key is not None or scope.prefix or type(name) is not str:  # Or it is whole already.
                name = scope.name(name, key)
            (log := self._recorded[kind, name]).append(finite(value))
            self._written.append(log)
        elif isinstance(effect, Cancel):
            index = self.plan.schedulable(scope, effect.event).index
            if found := self.calendar.matching(index, effect.leading):
                self.calendar = self.calendar.removing(found[0])
            elif found := self.paused.matching(index, effect.leading):
                self.paused = self.paused.removing(found[0])
        elif isinstance(effect, Pause):
            index = self.plan.schedulable(scope, effect.event).index
            if found := self.calendar.matching(index, effect.leading):
                self.pause(found[0])
        elif isinstance(effect, Resume):
            index = self.plan.schedulable(scope, effect.event).index
            if found := self.paused.matching(index, effect.leading):
                self._resume(found[0])
        elif isinstance(effect, Halt):
            self.stopped = str(effect.name)
        else:
            raise ModelError(not_an_effect(effect))

    def delay(self, rule: Rule, after: Any, stream: str) -> int:
        """In ticks."""
        plan, pace = self.plan, self.plan.paces.get(rule)
        if pace is None or pace[0] is not after:
            law = None if type(after) in (int, float) else as_distribution(after)
            if pace := None if law is None else _pace(rule, law, plan):
                plan.paces[rule] = pace
        if pace:
            law, scale, is_continuous, may_blur = pace
            delay = self.draw(stream, law)
            typical = delay if scale is None else scale
            exact = not is_continuous and law.exact(delay)
        elif isinstance(after, (int, float, numbers.Real)):  # The last alone is slow.
            delay = typical = float(after)
            exact = may_blur = True
        else:
            raise TypeError(f"a delay is a number or a distribution, not {after!r}")
        if not delay >= 0.0:
            raise Breach(CLOCK, f"the delay of {rule.name} is {delay!r}")
        if may_blur and clock.is_blurred(typical, exact, self.time, plan.per_unit, plan.is_fitted):
            self.blurred += 1
            if clock.too_many_blurred(self.blurred, self.scheduled):
                raise clock.too_fine(rule.name, typical, plan.per_unit)
        return clock.delay_ticks(delay, plan.per_unit, exact)

    def enter(self, event: int, args: tuple[Any, ...], ticks: int, priority: int) -> None:
        if (due := self.ticks + ticks) >= clock.BEYOND:
            due = clock.due_after(self.ticks, ticks)
        entry = packed(Entry, (due, priority, self.scheduled, event, args))
        self.calendar = self.calendar.adding(entry)
        self.scheduled += 1

    def pause(self, entry: Entry) -> None:
        self.calendar = self.calendar.removing(entry)
        remaining = clock.remaining_at(self.ticks, entry.due)
        self.paused = self.paused.adding(entry._replace(due=remaining))

    def _resume(self, entry: Entry) -> None:
        self.paused = self.paused.removing(entry)
        self.enter(entry.event, entry.args, entry.due, entry.priority)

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
                        self.pause(entry)
                    else:
                        self.calendar = self.calendar.removing(entry)
            vet_timers(rule.name, wanted)
            for _ in range(wanted - kept):
                if timer.memory == "age" and (aged := self.paused.matching(rule.index, member)):
                    self._resume(min(aged, key=lambda entry: entry.sequence))
                else:
                    stream = rule.timer_stream(member)
                    ticks = self.delay(rule, setting(timer.after, state, member), stream)
                    self.enter(rule.index, member, ticks, rule.priority)
