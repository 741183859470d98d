"""One run of the IR, with the record of all that its course depended on.

The calendar's twin is here, and the step's is in `machine`. Neither is trusted: the reference
kernel replays whatever they find.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import define

from verides.checking.evidence import Decision
from verides.checking.guided.code import Halted, Test
from verides.checking.guided.inputs import Input, Supply
from verides.checking.guided.unknowns import Fact, Unknown, compute, concrete, deeply_concrete
from verides.checking.support import support_of
from verides.compiler import actions
from verides.compiler.program import Program
from verides.kernel import clock, distributions
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.violation import Drawn

Rank = tuple[float, int]
"""A priority and a place in the order of scheduling."""
FIRST: Rank = (-math.inf, 0)
LAST: Rank = (math.inf, 0)


@define(eq=False)
class Entry:
    due: Any
    """A tick or, while it is paused, the ticks that remain."""
    rank: Rank
    rule: int
    args: list[Any]
    span: tuple[float, float]
    """The fewest and the most ticks that its delay could have been."""
    born: int
    """The step that scheduled it."""


class Moment(NamedTuple):
    """When a step took place, and whom it would have preceded in a tie."""

    tick: Any
    rank: Rank


class _NeedsChance(Exception):
    """A `Sequence` has run out of given values."""


class Path:
    def __init__(self, program: Program, supply: Supply) -> None:
        self.program, self.supply, self.per_unit = program, supply, program.plan.per_unit
        self.watch: Callable[[Test, list[Any]], None] | None = None
        self.leaves: list[Any] = []
        self.now: Any = program.plan.start_ticks
        self.step = 0
        self.calendar: list[Entry] = []
        self.paused: list[Entry] = []
        self.stopped = False
        self.scheduled = 0
        self.turns: Counter[str] = Counter()
        self.facts: list[Fact] = []
        self.moments = [Moment(self.now, FIRST)]
        self.entries: list[Entry] = []
        self.ends: dict[Entry, int] = {}
        """The last step that each entry waited through."""
        self.decisions: list[Decision] = []
        self._input: tuple[str, Distribution[Any]]
        """The stream and the law of the random input that is being drawn."""
        self.outcomes: Iterator[Any] = iter(())
        self.wholes: Iterator[Any] = iter(())
        """What the running event's `Choose` actions, and its `Sample`s of integers, must give."""
        self.share: float | None = None
        """The quantile that its other `Sample`s must take."""
        self.chosen: list[Input] = []
        self.sampled: list[Input] = []
        """What the first two kinds gave."""
        self._drawing = False
        self._delay: tuple[Any, tuple[float, float]] = (0, (0, 0))
        self._stream = ""

    def decide(self, condition: Any, site: Hashable) -> bool:
        if isinstance(condition, Unknown):
            self.facts.append(Fact(condition, site, self.step))
            return bool(condition.value)
        return bool(condition)

    def pin(self, value: Any, site: Hashable) -> Any:
        if isinstance(value, Unknown):
            self.decide(compute("eq", value, value.value), site)
        return concrete(value)

    def act(self, action: Any, args: list[Any]) -> Any:
        match action:
            case actions.Delay(stream, layout):
                keys, leaves = args[2 : 2 + stream.keys], args[2 + stream.keys :]
                after = layout.decode([deeply_concrete(leaf) for leaf in leaves])
                self._delay = self._wait(self._name(stream, keys), after, args[0], args[1])
                return 0  # Only the `Schedule` that follows reads it.
            case actions.Schedule(rule):
                self.enter(rule, args[2:], self.pin(args[1], action), *self._delay)
            case actions.Alter(how, rule):
                self._alter(how, rule, args)
            case actions.Pending(rule, _, paused):
                return len(self.matching(self.paused if paused else self.calendar, rule, args))
            case actions.Choose():
                allowed = tuple(at for at, chance in enumerate(args) if concrete(chance) > 0)
                self._drawing = True
                source = self._input[0], "outcome"
                self.chosen.append(self.supply.position(source, allowed, next(self.outcomes, ...)))
                return self.chosen[-1]
            case actions.Sample():
                self._drawing = True
                drawn = self._sample(*args[:2])
                self.sampled += [drawn] * isinstance(drawn.value, int)
                return drawn
            case actions.Law(stream, layout):
                law = layout.decode([deeply_concrete(leaf) for leaf in args[stream.keys :]])
                name = self._name(stream, args[: stream.keys])
                self._input = name, long_run(law) if law.random else law
            case actions.Drew(_, layout):
                name, law = self._input
                if self._drawing and law.random:
                    leaves = [deeply_concrete(leaf) for leaf in args[action.stream.keys :]]
                    self._note(name, law, layout.decode(leaves))
                self._drawing = False
            case actions.Turn(stream):
                self._stream = self._name(stream, args)
                return self.turn()
            case actions.Stop():
                self.stopped = True
        return None

    def _name(self, name: actions.Name, keys: Sequence[Any]) -> str:
        return name.spelt([concrete(key) for key in keys])

    # Chance. The path is the `Source` of a distribution that needs none.

    def turn(self) -> int:
        self.turns[self._stream] += 1
        return self.turns[self._stream] - 1

    def take(self, variates: object) -> float:
        raise _NeedsChance

    def _note(self, stream: str, law: Distribution[Any], value: Any) -> None:
        self.decisions.append(Drawn(stream, support_of(law).stored(value)))

    def _sample(self, low: Any, high: Any) -> Input:
        stream, law = self._input
        outcomes = law.outcomes if support_of(law).listed else None
        if outcomes and (law.low, law.high) != (concrete(low), concrete(high)):
            allowed = tuple(at for at, (_, chance) in enumerate(outcomes) if chance > 0)
            return self.supply.position((stream, "outcome"), allowed, next(self.wholes, ...))
        asked = next(self.wholes, ...) if law.whole else ...
        if self.share and not law.whole:
            asked = support_of(law).at(self.share)
        return self.supply.draw(stream, law, low, high, asked)

    def _wait(self, stream: str, after: Any, low: Any, high: Any) -> tuple[Any, Any]:
        """When a delay ends, and its span."""
        law = as_distribution(after)
        if law is None or isinstance(law, distributions.Constant):
            return self._after(low)
        if isinstance(law, distributions.Sequence) or not law.random:
            try:
                self._stream = stream
                return self._after(float(law.sample(self)))
            except _NeedsChance:
                law = long_run(law)
                low, high = law.low, law.high
        if law.whole or support_of(law).listed:
            drawn = self.supply.draw(stream, law, low, high)
            self._note(stream, law, drawn.value)
            return self._after(drawn if math.isfinite(drawn.value) else drawn.value)
        due = self.supply.due(stream, law, concrete(self.now), self.per_unit)
        self._note(stream, law, self.supply.given[due.key])
        span = due.args
        least, most = (
            compute("mul", bound, self.per_unit) if isinstance(bound, Unknown) else ticks
            for bound, ticks in zip((low, high), span, strict=True)
        )
        due.args = least, most, self.now
        return due, span

    def _after(self, delay: Any) -> tuple[Any, tuple[float, float]]:
        ticks = clock.delay_ticks(concrete(delay), self.per_unit, exact=True)
        if ticks >= clock.BEYOND:
            return clock.NEVER, (math.inf, math.inf)
        if not isinstance(delay, Unknown):
            return compute("add", self.now, ticks) if ticks else self.now, (ticks, ticks)
        source = delay.args[0] if delay.op == "float" else delay
        low, high = map(concrete, source.args) if isinstance(source, Input) else (0, math.inf)
        rounded = compute("round", compute("mul", delay, self.per_unit))
        return compute("add", self.now, rounded), (
            max(low, 0) * self.per_unit,
            high * self.per_unit,
        )

    # The calendar.

    def enter(self, rule: int, args: list[Any], priority: Any, due: Any, span: Any) -> None:
        entry = Entry(due, (priority, self.scheduled), rule, args, span, self.step)
        self.scheduled += 1
        self.calendar.append(entry)
        self.entries.append(entry)

    def remove(self, entry: Entry) -> None:
        self.calendar.remove(entry)
        self.ends[entry] = self.step

    def pause(self, entry: Entry) -> None:
        self.remove(entry)
        left = entry.due if entry.due is clock.NEVER else compute("sub", entry.due, self.now)
        self.paused.append(Entry(left, entry.rank, entry.rule, entry.args, entry.span, entry.born))

    def resume(self, entry: Entry) -> None:
        self.paused.remove(entry)
        if entry.due is clock.NEVER:
            return self.enter(entry.rule, entry.args, entry.rank[0], entry.due, entry.span)
        due = compute("add", self.now, entry.due)
        return self.enter(entry.rule, entry.args, entry.rank[0], due, (0, entry.span[1]))

    def matching(self, entries: list[Entry], rule: int, key: Sequence[Any]) -> list[Entry]:
        return [
            entry
            for entry in entries
            if entry.rule == rule
            and all(
                self.decide(compute("eq", mine, given), ("match", rule))
                for mine, given in zip(entry.args, key, strict=False)
            )
        ]

    def _alter(self, how: str, rule: int, key: list[Any]) -> None:
        if how != "resume" and (found := self.matching(self.calendar, rule, key)):
            (self.pause if how == "pause" else self.remove)(self._earliest(found))
        elif how != "pause" and (found := self.matching(self.paused, rule, key)):
            (self.resume if how == "resume" else self.paused.remove)(self._earliest(found))

    def _earliest(self, entries: list[Entry]) -> Entry:
        first = min(entries, key=place)
        for other in entries:
            if other is not first:
                relation = "le" if first.rank < other.rank else "lt"
                self.decide(compute(relation, first.due, other.due), ("earliest", first.rule))
        return first


def place(entry: Entry) -> tuple[int, Rank]:
    return concrete(entry.due), entry.rank


def long_run(law: Distribution[Any]) -> Distribution[Any]:
    """What is drawn from once any given values have been used."""
    while isinstance(law, distributions.Sequence):
        if law.then is None:
            raise Halted
        law = law.then
    return law
