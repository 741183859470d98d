"""The working copy of a snapshot during one step or a run of them: draws, effects and timers.

Every part of a snapshot is persistent, and a draft only rebinds its own references to them. So it
costs the same whatever the size of the run, and no error or interrupt can spoil a snapshot.
"""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias
from weakref import WeakKeyDictionary

from verides.kernel import clock, streams
from verides.kernel.calendar import Entry, check_priority
from verides.kernel.contracts import CLOCK, Breach, admit
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.errors import ModelError
from verides.kernel.events import When, setting, timers_wanted
from verides.kernel.hints import not_an_effect
from verides.kernel.limits import vet_measures, vet_timers
from verides.kernel.plan import Plan, Rule, Scope
from verides.kernel.records import packed, part_at
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.statistics import Statistics, Tally, finite, observed, sketched
from verides.kernel.violation import Drawn

Mark: TypeAlias = tuple[Any, ...]
"""Where a draft once stood: a snapshot that has not been put together."""
CHOICE_STREAM = "choice"
_NO_OBSERVATIONS = Tally()
_MOST_CURSORS, _NO_CURSOR = 1024, (0, ())
_readers: WeakKeyDictionary[Plan, streams.Reader] = WeakKeyDictionary()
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


_Pace: TypeAlias = tuple[Distribution[Any], float | None, bool]
"""A distribution of delay, its scale if it is random, and whether it is continuous."""


def _pace(rule: Rule, law: Distribution[Any]) -> _Pace:
    if not law.low >= 0:
        raise Breach(
            CLOCK,
            f"the delay of {rule.name}, {law!r}, can be negative. Redraw such values "
            "with .truncated(low=0), or raise them to 0 with .clipped(low=0).",
        )
    return law, law.typical if law.random else None, law.continuous


class Draft:
    """To watch or steer a step, override `draw`, `choose`, `apply`, `delay`, `enter` or `pause`."""

    def __init__(self, plan: Plan, snapshot: Snapshot[Any], chance: Decider | None) -> None:
        self.plan, self.origin, self.chance = plan, snapshot, chance
        self.ticks, self.state = snapshot.ticks, snapshot.state
        self.calendar, self.paused = snapshot.calendar, snapshot.paused
        self.positions, self.stopped = snapshot.positions, snapshot.stopped
        self.scheduled, self.blurred = snapshot.scheduled, snapshot.blurred
        self.events, self.allowance = snapshot.events, snapshot.allowance
        _, self.tallies, self.totals, self.levels, self.sketches = snapshot.statistics
        self._drawn: list[tuple[str, Any]] = []
        self._stream = CHOICE_STREAM
        # Memos: the block that each stream has reached, and each event's last law of delay.
        self._cursors: dict[tuple[str, str], tuple[int, Sequence[float]]] = {}
        self._paces: dict[Rule, _Pace] = {}

    @property
    def time(self) -> float:
        return float(self.ticks) / self.plan.per_unit

    @property
    def draws(self) -> tuple[Drawn, ...]:
        """Those of the latest step."""
        return tuple(map(Drawn._make, self._drawn))

    def mark(self) -> Mark:
        return (
            self.ticks, self.state, self.calendar, self.paused, self.positions,
            self.tallies, self.totals, self.levels, self.sketches,
            self.events, self.scheduled, self.blurred, self.allowance, self.stopped,
        )  # fmt: skip

    def snapshot(self, mark: Mark | None = None) -> Snapshot[Any]:
        """Of the draft as it is, or as it was at a mark."""
        origin, parts = self.origin, mark or self.mark()
        ticks, state, calendar, paused, positions = parts[:5]
        statistics = packed(Statistics, (origin.statistics.since, *parts[5:9]))
        events, scheduled, blurred, allowance, stopped = parts[9:]
        return Snapshot(
            ticks, origin.per_unit, state, calendar, paused, origin.seed, origin.replication,
            positions, statistics, events, scheduled, blurred, allowance, stopped, origin.outside,
        )  # fmt: skip

    # Chance. The draft is the `Source` of whichever stream is being drawn from.

    def take(self, variates: streams.Variates) -> float:
        key = (self._stream, variates.label)
        position = self._advance(key)
        first, values = self._cursors.get(key, _NO_CURSOR)
        if not 0 <= position - first < len(values):
            if len(self._cursors) == _MOST_CURSORS:
                self._cursors.clear()
            origin = self.origin
            read = _readers.get(self.plan) or _readers.setdefault(self.plan, streams.reader())
            found = read(origin.seed, origin.replication, self._stream, variates, position)
            first, values = self._cursors[key] = found
        return values[position - first]

    def turn(self) -> int:
        return self._advance((self._stream, TURN))

    def _advance(self, key: tuple[str, str]) -> int:
        position = self.positions.get(key, 0)
        self.positions = self.positions.insert(key, position + 1)
        return position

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

    def apply(self, scope: Scope, effect: object) -> None:
        if isinstance(effect, Schedule):
            event, args, after, named, priority = effect
            rule = self.plan.schedulable(scope, event)
            if args:
                admit(args, "an argument")
            stream = rule.delay_stream if named is None else scope.stream(named)
            rank = rule.priority
            if priority is not None:
                rank = check_priority(scope.first_priority + check_priority(priority))
            self.enter(rule.index, args, self.delay(rule, after, stream), rank)
        elif isinstance(effect, Observe):
            name, value = scope.name(effect.name, effect.key), finite(effect.value)
            tally = observed(self.tallies.get(name, _NO_OBSERVATIONS), value)
            self.tallies = self.tallies.insert(name, tally)
            if tally.size == 1:
                vet_measures(len(self.tallies) + len(self.totals), name)
            if self.sketches is not None:
                self.sketches = sketched(self.sketches, name, value, 1)
        elif isinstance(effect, Add):
            name, value = scope.name(effect.name, effect.key), finite(effect.value)
            total = self.totals.get(name, 0.0)
            self.totals = self.totals.insert(name, total + value)
            if not total:
                vet_measures(len(self.tallies) + len(self.totals), name)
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
        pace = self._paces.get(rule)
        if pace is None or pace[0] is not after:
            law = None if type(after) in (int, float) else as_distribution(after)
            pace = None if law is None else _pace(rule, law)
            if pace:
                self._paces[rule] = pace
        if pace:
            law, scale, is_continuous = pace
            delay = self.draw(stream, law)
            typical = delay if scale is None else scale
            exact = not is_continuous and law.exact(delay)
        elif isinstance(after, (int, float, numbers.Real)):  # The last alone is slow.
            delay = typical = float(after)
            exact = True
        else:
            raise TypeError(f"a delay is a number or a distribution, not {after!r}")
        if not delay >= 0:
            raise Breach(CLOCK, f"the delay of {rule.name} is {delay!r}")
        per_unit = self.plan.per_unit
        if clock.is_blurred(typical, exact, self.time, per_unit, self.plan.is_fitted):
            self.blurred += 1
            if clock.too_many_blurred(self.blurred, self.scheduled):
                raise clock.too_fine(rule.name, typical, per_unit)
        return clock.delay_ticks(delay, per_unit, exact)

    def enter(self, event: int, args: tuple[Any, ...], ticks: int, priority: int) -> None:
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
