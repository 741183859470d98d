"""The step: from one snapshot to the next, through one event and every contract.

At an instant the order is: immediate events marked `first`, scheduled events that are due, the
other immediate events. When none is left the instant has settled, and the clock moves on.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from verides.kernel import clock, contracts, limits
from verides.kernel.calendar import Entry
from verides.kernel.claims import falsity, pending_in
from verides.kernel.conditions import blame
from verides.kernel.contracts import Breach
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.draft import Decider, Draft, Option
from verides.kernel.effects import Effect
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.events import weight_of
from verides.kernel.fields import brief
from verides.kernel.hints import hint_for
from verides.kernel.keeping import check_value
from verides.kernel.places import place_of, place_raised
from verides.kernel.plan import Average, Claim, Guard, Plan, Rule, Scope
from verides.kernel.records import part_at, with_part
from verides.kernel.sets import as_kept
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import finite
from verides.kernel.truth import truth_of
from verides.kernel.violation import Drawn, Violation
from verides.kernel.watchdog import Growing, complaints, watched

S = TypeVar("S")
T = TypeVar("T")


_MOST_LOGGED = 1024
"""More would outgrow the processor's cache, and wake the garbage collector."""
_LISTS = (list, tuple)
_NO_INPUTS: dict[str, Any] = {}
_value_of = attrgetter("value")
START = "start"
"""Stands for an event's name where the model's `start` effects are meant."""
STARTING = Guard(START, None)


class Transition(NamedTuple, Generic[S]):
    """One step, told in full."""

    rule: Rule
    args: tuple[Any, ...]
    draws: tuple[Drawn, ...]
    effects: tuple[Effect, ...]
    before: Snapshot[S]
    after: Snapshot[S]


class Firing(Draft, Growing):
    """A draft that knows which of the model's functions is running, to blame it if it raises.

    Besides a draft's methods, a subclass may override `count_event`, `conclude` and `look_ahead`.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot[Any], chance: Decider | None) -> None:
        super().__init__(plan, snapshot, chance)
        self.rule: Rule | None = None
        self.args: tuple[Any, ...] = ()
        self.running: Rule | Guard | Claim | Average = STARTING
        self.contract: str | None = None
        """The contract at stake, where that is more than the absence of errors."""
        self._levels: list[float] = []
        """The value of each time average, from the first time that they are asked."""
        self.in_kernel = False
        """While this is set, a `ModelError` is the kernel's refusal and not the model's crash."""

    def _subject(self, *_: object) -> str:
        return f"`{self.running.name}`"

    def outgrown(self) -> LimitError:
        return limits.outgrown(self.time, len(self.calendar), limits.lengths(self.state))

    @watched(_subject)
    def watching(self, act: Callable[[], T]) -> T:
        """Do a part of a step, within the limits of a whole one."""
        return act()

    @watched(_subject)
    def step(self, until: int, last: int = 0) -> tuple[Effect, ...] | None:
        """Fire the next event and give its effects, unless it would come after the tick `until`.

        It may go on in the same way, up to the event whose number is `last`.
        """
        while True:
            if len(self._written) > _MOST_LOGGED:
                self._add_up()
            last_good = self.mark()
            self.rule, self.args, self._drawn = None, (), []
            try:
                if (rule := self.select(until)) is None:
                    return None
                effects = self.fire(rule)
            except Exception as error:
                raise self.explained(error, self.snapshot(last_good)) from _cause(error)
            if self.events >= last or complaints:
                return effects

    def attempt(self, act: Callable[[], T], last_good: Snapshot[Any] | None) -> T:
        """Do a part of a step, whose errors are told as those of a whole one are."""
        try:
            return self.watching(act)
        except Exception as error:
            raise self.explained(error, last_good) from _cause(error)

    def told_in_full(self, effects: tuple[Effect, ...], before: Snapshot[S]) -> Transition[S]:
        """The step that has just been made."""
        assert self.rule
        return Transition(self.rule, self.args, self.draws, effects, before, self.snapshot())

    def begin(self) -> None:
        check_value(self.state, None, "the state")
        self.take_in(self.plan.start)

    def take_in(self, effects: Iterable[tuple[Scope, Effect]]) -> None:
        """Apply effects that no event gave."""
        self.in_kernel = True
        for scope, effect in effects:
            self.apply(scope, effect)
        self.in_kernel = False
        self.conclude()
        self.allowance = self.plan.burst_limit + len(self.calendar)

    def upcoming(self) -> Sequence[Option] | Entry | None:
        if self.stopped is not None:
            return None
        plan, entries = self.plan, self.calendar.entries
        if plan.early and (options := self.enabled(plan.early)):
            return options
        head = entries[0] if entries and entries[0].due != clock.NEVER else None
        if plan.late and not (head and head.due == self.ticks):
            return self.enabled(plan.late) or head
        return head

    def enabled(self, groups: tuple[tuple[Rule, ...], ...]) -> list[Option]:
        options = []
        for group in groups:
            for rule in group:
                assert rule.when
                self.running = rule.guard
                state = part_at(self.state, rule.scope.path)
                for member in rule.when.members:
                    if weight := weight_of(rule.when, state, member):
                        options.append(Option(rule, member, weight))
            if options:
                break
        return options

    def select(self, until: int) -> Rule | None:
        """Take the next event, moving the clock to it."""
        coming = self.upcoming()
        if not isinstance(coming, Entry):
            if coming is None:
                return None
            self.rule, self.args, _ = self.choose(coming)
            return self.rule
        due = coming.due
        if due > until:
            return None
        self.rule, self.args = self.plan.rules[coming.event], coming.args
        if due == clock.BEYOND:
            raise clock.out_of_range(self.rule.name, self.plan.per_unit)
        if due > self.ticks:
            self.ticks, self.allowance = due, self.plan.burst_limit + len(self.calendar.entries)
        elif due < self.ticks:
            raise Breach(contracts.CLOCK, f"{self.rule.name} was due before the present time")
        self.calendar = self.calendar.removing(coming)
        return self.rule

    def force(self, rule: Rule, args: tuple[Any, ...]) -> tuple[Effect, ...]:
        """In place of `step`, for an event that comes from outside."""
        self.rule, self.args, self.running = rule, args, rule
        is_enabled = not rule.when or rule.when.guard(part_at(self.state, rule.scope.path), *args)
        self.in_kernel = True
        if self.stopped is not None:
            raise ModelError(f"the model has stopped: {self.stopped}")
        if not is_enabled:
            raise ModelError(f"{rule.called(args)[0]} is not enabled at time {self.time:.12g}")
        self.in_kernel = False
        if rule.when and (running := self.calendar.matching(rule.index, args)):
            self.calendar = self.calendar.removing(running[0])
        self.allowance = self.plan.burst_limit + len(self.calendar)
        return self.fire(rule)

    def fire(self, rule: Rule) -> tuple[Effect, ...]:
        self.running = rule
        self.count_event(rule)
        scope, before = rule.scope, self.state
        part = part_at(before, scope.path) if scope.path else before
        outcome = self._outcome(rule, part)
        self.in_kernel = True
        if not (type(outcome) is tuple and len(outcome) == 2 and type(outcome[1]) in _LISTS):
            raise ModelError(
                f"{rule.name} must return the next state and a list of effects, as in "
                f"`return s, []`, not {brief(outcome)}"
            )
        part, effects = outcome[0], tuple(outcome[1])
        self.state = with_part(before, scope.path, part) if scope.path else part
        if self.plan.needs_keeping:
            self.state = as_kept(self.state, before)
        check_value(self.state, before, "the state")
        for effect in effects:
            self.apply(scope, effect)
        self.in_kernel = False
        self.conclude()
        return effects

    def _outcome(self, rule: Rule, part: Any) -> Any:
        """Draw the event's inputs, and call it within its conditions."""
        call, now, args = rule.call, self.ticks / self.plan.per_unit, self.args
        inputs = self._inputs(rule, part) if rule.draws or rule.chances else _NO_INPUTS
        try:
            if args or inputs:
                return call(part, now, *args, **inputs) if inputs else call(part, now, *args)
            return call(part, now)
        except Breach:
            raise
        except Exception:
            for parameter, _ in rule.chances:
                inputs[parameter].rewind()
            self.contract = blame(rule.name, rule.function, (part, now, *args), inputs)
            raise
        finally:
            if inputs:
                for parameter, _ in rule.chances:
                    inputs[parameter].close()

    def _inputs(self, rule: Rule, part: Any) -> dict[str, Any]:
        inputs = {}
        for parameter, source, stream in rule.draws:
            inputs[parameter] = self.draw(stream, _distribution(source, part, self.args))
        for parameter, chance in rule.chances:
            inputs[parameter] = chance.opened(self.draw)
        return inputs

    def count_event(self, rule: Rule) -> None:
        self.events += 1
        self.allowance -= 1
        if self.allowance < 0 and not self.plan.untimed:
            raise Breach(
                contracts.TIME_ADVANCES,
                f"no time progress at {self.time:.12g}: {rule.name} is in a zero-delay loop. "
                f"If a burst of over {self.plan.burst_limit:,} events is meant, raise burst_limit.",
            )

    def conclude(self) -> None:
        """What follows every change of state: timers, invariants, averages, settled claims."""
        plan = self.plan
        if plan.timers:
            for rule in plan.timers:
                assert rule.when
                self.running = rule.guard
                self.set_timers(rule, rule.when)
        self.require(plan.claims["invariants"])
        state, levels = self.state, self._levels or self._first_levels()
        for average in plan.averages:
            self.running, level = average, average.of_whole
            if (value := level(state)) != levels[average.index]:
                levels[average.index] = value = finite(value)
                (log := self._changes[average.index]).append((value, self.ticks))
                self._written.append(log)
        if plan.looks_ahead:
            self.look_ahead()

    def _first_levels(self) -> list[float]:
        self._levels += map(_value_of, self._statistics.levels)
        return self._levels

    def look_ahead(self) -> None:
        # Guards are asked now, so that one that raises is blamed on the event that led to it.
        coming = self.upcoming()
        if self.stopped is None:
            if is_later(coming, self.ticks):
                self.require(self.plan.claims["settled"])
            if coming is None:
                self.require(self.plan.claims["at_end"])

    def require(self, claims: tuple[Claim, ...]) -> None:
        state = self.state
        for claim in claims:
            self.running, self.contract, ask = claim, claim.name, claim.of_whole
            answer = ask(state, pending_in(self, claim.scope)) if claim.asks_pending else ask(state)
            if answer is not True and not truth_of(answer):
                pending = [pending_in(self, claim.scope)] * claim.asks_pending
                raise Breach(claim.name, falsity(claim, part_at(state, claim.scope.path), *pending))
        self.contract = None

    def explained(self, error: Exception, last_good: Snapshot[Any] | None) -> Exception:
        """The error that the caller should see."""
        refused = self.in_kernel and isinstance(error, ModelError)
        if refused or isinstance(error, LimitError | MemoryError):
            return error
        if self.plan.fault_in_data and (refusal := self.plan.fault_in_data(error)):
            return refusal
        name, function = self.running.name, self.running.function
        if isinstance(error, Breach):
            contract, detail = error.contract, error.detail
        else:
            contract = self.contract or contracts.no_error(name)
            detail = f"{type(error).__name__}: {error}".replace("\n", "\n    ")
            detail = re.sub(r" at 0x[0-9a-fA-F]+>", ">", detail)  # It differs in every process.
            detail += f"\n{hint}" if (hint := hint_for(detail)) else ""
        place = place_raised(error) or (place_of(function) if function else None)
        event = self.rule.name if self.rule else None
        called = self.rule.called(self.args) if self.rule else (event, self.args)
        return Violation(
            *(contract, detail, event, self.args, self.time, self.draws, self.state),
            *(last_good, place, None if called == (event, self.args) else called[0]),
        )


def is_later(coming: Sequence[Option] | Entry | None, now: int) -> bool:
    return coming is None or (isinstance(coming, Entry) and coming.due > now)


def _cause(error: Exception) -> BaseException | None:
    return error.__cause__ if isinstance(error, Breach | ModelError | MemoryError) else error


def _distribution(source: Any, state: Any, args: tuple[Any, ...]) -> Distribution[Any]:
    given = source if isinstance(source, Distribution) else source(state, *args)
    distribution = as_distribution(given)
    if distribution is None:
        raise TypeError(f"the function given to draw must return a distribution, not {given!r}")
    return distribution
