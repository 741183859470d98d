"""The kernel's step as Horn clauses. Read it beside `verides.kernel.firing`.

Any pending event may be next, unless one that is known to be due outranks it. The clock moves in
a step of its own. What the kernel checks after every event is a goal over the invariant.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from verides.checking.assumptions import MODEST_DRAWS
from verides.checking.proof import bags
from verides.checking.proof.arithmetic import unknown
from verides.checking.proof.bags import Value
from verides.checking.proof.calendar import STOPPED, Calendar, Cell
from verides.checking.proof.execution import Execution, Setting
from verides.checking.proof.horn import Move, Segment, System
from verides.checking.proof.luck import Luck, lucky
from verides.checking.proof.sharing import Shared
from verides.checking.proof.state import State
from verides.checking.proof.survey import Column, Effort, Features, Survey
from verides.checking.proof.terms import (
    FALSE,
    INT,
    REAL,
    TRUE,
    ZERO,
    Term,
    all_of,
    equal,
    ite,
    number,
    total,
    variable,
)
from verides.compiler import actions, ir
from verides.compiler.actions import Exit
from verides.compiler.ir import Function, Rows, Scalar, type_of
from verides.compiler.program import Event, Program
from verides.compiler.shapes import Product, parts_of, types_of
from verides.kernel import clock
from verides.kernel.conditions import postconditions, preconditions
from verides.kernel.contracts import no_error, postcondition, precondition
from verides.kernel.firing import START
from verides.kernel.places import place_of
from verides.kernel.plan import Claim, Rule

TIME_PASSES = "the passing of time"
_MANY_STATIONS, _MANY_MEMBERS, _MANY_TOTALS = 8, 24, 24


def encodings(program: Program, initial: object, effort: Effort, deadline: float) -> list[State]:
    """Cheapest first. Where items carry much, a proof seldom needs to add up what they carry."""
    whole = _encode(program, initial, effort, deadline, is_lean=False)
    held = (*whole.leaves, *whole.cells.values())
    measures = (each for bag in held if isinstance(bag, bags.Bag) for each in bag.kind.measures)
    if effort or sum(each.keys in ((), ((TRUE,),)) for each in measures) < _MANY_TOTALS:
        return [whole]
    return [_encode(program, initial, effort, deadline, is_lean=True), whole]


def _encode(
    program: Program, initial: object, effort: Effort, deadline: float, is_lean: bool
) -> State:
    features, scouting = Features(), True
    while True:
        encoder = _Encoder(program, features, effort, deadline, is_lean)
        if scouting:
            encoder.state.stores.clear()  # Their clauses are slow to make, and tell it nothing.
        encoder.encode(initial)
        found = encoder.survey.found(encoder.system)
        if found == features and not scouting:
            return encoder.state
        features, scouting = found, False


class _Answer(NamedTuple):
    """What a function of the state gives, if it returns."""

    returns: Term
    value: Term


class _Encoder:
    def __init__(
        self, program: Program, known: Features, effort: Effort, deadline: float, is_lean: bool
    ) -> None:
        self.program, self.plan, self.system = program, program.plan, System()
        types = key_types(program) if effort is Effort.KEYED else ()
        ghosts = tuple(
            tuple(unknown("key", kind) for kind in types) for _ in range(2 * bool(types))
        )
        self.system.keys = tuple(part for ghost in ghosts[:1] for part in ghost if part.sort is INT)
        plain = () if effort else (*program.state.types, *range(len(program.events)))
        sums = any(function.has_loop for function in program.functions)
        addresses = frozenset(_addresses(program))
        self.survey = Survey(known, sums, frozenset(plain), addresses, ghosts, is_lean)
        self.state = State(self.system, program, self.survey, effort)
        shared = Shared(self.state.leaves)
        self.setting = Setting(program, self.survey, effort, deadline, self._count_timers, shared)
        self.timers: dict[int, dict[tuple[int, ...], _Answer]] = {}
        self.running = ~self.state.term(STOPPED)

    def encode(self, initial: object) -> None:
        self._start(initial)
        no_early = self._immediate(self.plan.early, self.running)
        quiet = self._immediate(self.plan.late, no_early & self._not_outranked(math.inf))
        finished = [quiet]
        for event in self.program.events:
            if event.wanted:
                finished.append(self._timer(event, no_early))
            elif (cell := Cell("pending", event.rule.index)) in self.state.cells:
                self._scheduled(event, no_early)
                stalled = self.state.term(Cell("stalled", cell.rule))
                finished.append(stalled | (self.state.bag(*cell).size <= 0))
        self._pass_time(quiet)
        if self.plan.claims["at_end"]:  # A draw that overflowed would be a delay without end.
            self.system.assumptions[MODEST_DRAWS] = None
        self._checks({"invariants": TRUE, "settled": quiet, "at_end": all_of(finished)})

    # Steps.

    def _start(self, initial: object) -> None:
        kinds = map(self.survey.kind, self.program.state.types)
        leaves = list(map(bags.constant, kinds, self.program.state.encode(initial)))
        for leaf in leaves:
            if isinstance(leaf, bags.Bag) and isinstance(leaf.members, bags.Listed):
                for row in leaf.members.rows:
                    self.survey.written(leaf.kind, row)
        segment = Segment(self.system, START, from_state=False)
        execution = Execution(self.setting, segment, self.state.empty_calendar, [no_error(START)])
        if self.program.start:
            execution.run(self.program.start, leaves, [self.state.first_time])
        self.system.cuts |= execution.cuts
        changes = {self.system.now: self.state.first_time, self.system.events: number(1, REAL)}
        self.state.arrive(segment, leaves, execution.calendar.cells, changes)

    def _pass_time(self, quiet: Term) -> None:
        now = self.system.now
        later = variable("later", REAL, now.low, now.high)
        segment = Segment(
            self.system, TIME_PASSES, path=(quiet, later >= now, later >= self.state.one_tick)
        )
        calendar = Calendar(segment, self.survey, dict(self.state.cells))
        calendar.elapse(variable("ticks", INT, 1))
        self.state.arrive(segment, self.state.leaves, calendar.cells, {now: later})

    def _scheduled(self, event: Event, no_early: Term) -> None:
        index = event.rule.index
        least, _ = self.survey.known.priorities.get(index, (-math.inf, 0))
        is_pending = self.state.bag("pending", index).size > 0
        if index in self.state.timed:
            is_pending &= self.state.term(Cell("soonest", index)) <= 0
        enabled = no_early & self._not_outranked(least) & is_pending
        for member in self._members(event) or [()]:
            execution = self._begin(event.rule, member, enabled)
            row, prompt = execution.calendar.take(index, number(member[0]) if member else None)
            self._fire(event, execution, row, prompt)

    def _members(self, event: Event) -> list[tuple[int, ...]]:
        """An index into many stations gets a step for each value, which then touches only a few."""
        pending = self.state.bag("pending", event.rule.index)
        counts = {
            keys[0][0].data: amount
            for (column, keys), amount in pending.measured.items()
            if keys and column == 0 and keys[0][0].op == "const" and keys[0][0].sort is INT
        }
        queues = sum(isinstance(leaf, bags.Bag) for leaf in self.state.leaves)
        is_large = min(len(counts), queues) >= _MANY_STATIONS or len(counts) >= _MANY_MEMBERS
        if self.setting.effort or not is_large:
            return []
        Segment(self.system, event.rule.name).require(
            Exit.UNMODELLED, pending.size <= total(counts.values()), "an unforeseen argument", None
        )
        return [(key,) for key in counts]

    def _timer(self, event: Event, no_early: Term) -> Term:
        """Its steps. Gives what holds when none of its timers will ever fire."""
        rule = event.rule
        assert rule.when
        assert event.wanted
        assert event.start_timer
        idle, self.timers[rule.index] = [], {}
        for member in rule.when.members:
            args, name = [number(each) for each in member], _title(rule, member)
            # After every event the kernel runs just as many timers as the state calls for.
            wanted = self.timers[rule.index][member] = self._ask(event.wanted, rule, member, TRUE)
            runs = wanted.returns & (wanted.value > 0)
            starting = Execution(
                self.setting, Segment(self.system, name, asked=runs), {}, [no_error(rule.name)]
            )
            starting.run(event.start_timer, self.state.leaves, [self.system.now, *args])
            self.system.cuts |= starting.cuts
            # The delay was drawn in some earlier state, so only what holds in any state counts.
            prompt = any((ticks <= 0) is not FALSE for ticks in starting.delays)
            endless = any((ticks >= clock.NEVER) is not FALSE for ticks in starting.delays)
            idle.append(TRUE if endless else wanted.returns & (wanted.value <= 0))
            execution = self._begin(
                rule, member, no_early & self._not_outranked(rule.priority) & runs
            )
            self._fire(event, execution, args, TRUE if prompt else FALSE)
        return all_of(idle)

    def _immediate(self, groups: Sequence[Sequence[Rule]], asked: Term) -> Term:
        """Their steps. Gives what holds when they were asked and none is enabled."""
        for group in groups:
            disabled = []
            for rule in group:
                event = self.program.events[rule.index]
                assert rule.when
                assert event.weight
                for member in rule.when.members:
                    returns, weight = self._ask(event.weight, rule, member, asked)
                    disabled.append(returns & equal(weight, 0))
                    enabled = asked & returns & ~equal(weight, 0)
                    self._fire(
                        event, self._begin(rule, member, enabled), [*map(number, member)], TRUE
                    )
            asked &= all_of(disabled)
        return asked

    def _begin(self, rule: Rule, member: tuple[int, ...], enabled: Term) -> Execution:
        segment = Segment(self.system, _title(rule, member), path=(enabled,), enabled=enabled)
        blamed = [no_error(rule.name)]
        blamed += [precondition(rule.name)] * bool(preconditions(rule.function))
        blamed += [postcondition(rule.name)] * bool(postconditions(rule.function))
        execution = Execution(self.setting, segment, self.state.cells, blamed)
        if self.survey.ghosts:
            execution.focus = self.survey.ghosts[1]
            segment.assume(self.system.premise(self.system.state, self.state.refocused))
        return execution

    def _fire(
        self, event: Event, execution: Execution, args: Sequence[Value], prompt: Term
    ) -> None:
        assert event.fire
        if not any(
            isinstance(each.action, actions.Alter) and each.args for each in event.fire.instructions
        ):
            execution.focus_on(args)
        system, segment = self.system, execution.segment
        written = execution.run(event.fire, self.state.leaves, [system.now, *args])
        system.cuts |= execution.cuts
        if written is None:
            return
        leaves = list(self.state.leaves)
        for at, value in zip(event.writes, written, strict=True):
            leaves[at] = value
        counted = {system.events: system.events + 1}
        after = self.state.arrive(segment, leaves, execution.calendar.cells, counted)
        if (condition := segment.here & prompt) is not FALSE:
            luck = partial(lucky, _luck_of(event.rule, execution), self.plan.burst_limit)
            system.moves.append(Move(segment.name, condition, after, cache(luck)))

    def _none_due(self, rule: int) -> Term:
        state, none = self.state, TRUE
        if rule in self.survey.known.prompt:
            none = state.bag("due", rule).size <= 0
        if rule in state.timed:
            none &= (state.bag("pending", rule).size <= 0) | (state.term(Cell("soonest", rule)) > 0)
        return none

    def _not_outranked(self, priority: float) -> Term:
        """That nothing is due which goes before an event of this priority."""
        known = self.survey.known.priorities.items()
        ahead = (rule for rule, (_, most) in known if most < priority or priority == math.inf)
        return all_of(map(self._none_due, ahead))

    # Functions of the state.

    def _ask(self, function: Function, rule: Rule, member: tuple[int, ...], asked: Term) -> _Answer:
        segment = Segment(self.system, _title(rule, member), asked=asked)
        execution = Execution(self.setting, segment, self.state.cells, [no_error(rule.name)])
        execution.is_guard = True
        results = execution.run(function, self.state.leaves, [*map(number, member)])
        self.system.cuts |= execution.cuts
        value = results[0] if results else ZERO
        assert isinstance(value, Term)
        return _Answer(segment.here, value)

    def _count_timers(
        self, segment: Segment, rule: int, key: Sequence[Value], paused: bool
    ) -> Term:
        when = self.plan.rules[rule].when
        assert when
        if paused:
            return variable("paused timers", INT, 0) if when.memory == "age" else ZERO
        counts = []
        for member, wanted in self.timers.get(rule, {}).items():
            segment.assume(wanted.returns)
            matches = all_of(map(bags.same, key, map(number, member)))
            counts.append(ite(matches, wanted.value, ZERO) * (len(key) <= len(member)))
        return total(counts)

    def _checks(self, moments: dict[str, Term]) -> None:
        for function in self.program.field_checks:
            execution = self._inspect("the state", TRUE, [*contracts_in(function)])
            execution.run(function, self.state.leaves, ())
            for contract, holds in execution.requirements:
                self.system.claimed.setdefault(holds, str(contract))
        for average, function in zip(self.plan.averages, self.program.averages, strict=True):
            self._inspect(average.name, TRUE, [no_error(average.name)]).run(
                function, self.state.leaves, ()
            )
        for kind, moment in (*moments.items(), ("sometimes", TRUE)):
            for claim, function in self.program.claims_of(kind):
                self._claim(claim, function, moment, wanted=kind != "sometimes")

    def _claim(self, claim: Claim, function: Function, moment: Term, wanted: bool) -> None:
        execution = self._inspect(claim.name, moment, [claim.name])
        for value in execution.run(function, self.state.leaves, ()) or ():
            assert isinstance(value, Term)
            reason, place = "it is false" if wanted else "it is true", place_of(claim.function)
            holds = execution.segment.require(
                claim.name, value if wanted else ~value, reason, place
            )
            execution.requirements.append((claim.name, holds))
            if wanted:  # It may hold at all times, which is often easier to show.
                self.system.claimed.setdefault(value, claim.name)
        for contract, holds in execution.requirements:
            if contract is not Exit.UNMODELLED:
                self.system.claimed.setdefault(holds, claim.name)

    def _inspect(self, name: str, moment: Term, blamed: Sequence[str | Exit]) -> Execution:
        return Execution(
            self.setting, Segment(self.system, name, asked=moment), self.state.cells, blamed
        )


def _luck_of(rule: Rule, execution: Execution) -> list[Luck]:
    """What decides when the event itself fires next comes first."""
    delays = sorted(execution.luck, key=lambda pair: pair[0] != rule.delay_stream)
    own = sum(stream == rule.delay_stream for stream, _ in delays)
    ordered = [luck for _, luck in delays]
    return [*ordered[:own], *execution.lucky_inputs, *ordered[own:]]


def _addresses(program: Program) -> Iterator[Column]:
    """The leaves by which pending events are likely to be told apart, such as a station's index."""
    for event in program.events:
        at = 0
        for part in parts_of(event.arguments.shape):
            if at < 2 and not isinstance(part, Product):
                yield event.rule.index, at
            at += len(types_of(part))
    for each in (each for function in program.functions for each in function.instructions):
        if isinstance(each.action, actions.Pending | actions.Alter):
            yield from ((each.action.rule, at) for at in range(min(len(each.args), 2)))


def key_types(program: Program) -> tuple[Scalar, ...]:
    """Of the arguments by which pending events are most often looked for."""
    done = (each for function in program.functions for each in function.instructions)
    keys = (each.args for each in done if isinstance(each.action, actions.Alter) and each.args)
    found = Counter(
        tuple(kind for kind in map(type_of, key) if isinstance(kind, Scalar)) for key in keys
    )
    if not found and any(isinstance(kind, Rows) for kind in program.state.types):
        # An event may look for its argument in a queue or a set.
        found.update(
            (ir.INT,)
            for event in program.events
            if event.fire and ir.INT in event.arguments.types[:1] and event.fire.has_loop
        )
    return max(found, key=found.__getitem__, default=())


def contracts_in(*functions: Function) -> dict[str | Exit, None]:
    done = (each.action for function in functions for each in function.instructions)
    return {action.contract: None for action in done if isinstance(action, actions.Require)}


def _title(rule: Rule, member: tuple[int, ...]) -> str:
    if member and rule.names:
        return rule.called(member)[0]
    return f"{rule.name}({member[0]})" if member else rule.name
