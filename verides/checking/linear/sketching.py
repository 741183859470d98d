"""A rough system for a plain model, from its compiled events. It gives leads, and never a proof.

Its counters are the state's whole numbers, flags and queue lengths, and each pending event's
number. Time is left out, and so is any field that an event changes by an amount that varies.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from attrs import evolve

from verides.checking.deciders import Faithful
from verides.checking.evidence import Chosen, Script
from verides.checking.guided import realise
from verides.checking.inquiry import Inquiry
from verides.checking.linear.conditions import (
    FALSE,
    TRUE,
    Bound,
    Condition,
    at_least,
    at_most,
    every,
    negated,
    requirements,
    some,
)
from verides.checking.linear.reading import Cases, Reader, Sum, counted, where_it_is
from verides.checking.linear.seeking import Seeker
from verides.checking.linear.system import Move, System
from verides.checking.runs import Play
from verides.compiler import Program
from verides.compiler.actions import Schedule
from verides.compiler.ir import BOOL, FLOAT, Function, Var
from verides.compiler.program import Event
from verides.kernel import stopwatch
from verides.kernel.model import Model

_MOST_WAYS, _MOST_MEMBERS, _MOST_MODES = 64, 256, 8
_LARGEST_CONDITION, _MOST_WORK = 200, 3_000_000
"""In comparisons, since conditions multiply. A larger condition is taken to hold."""
_LONGEST_TO_TIME = 20_000  # events
_Ways = list[tuple[Condition, int]]
"""How much a counter changes, each where its condition holds."""


class _TooMuch(Exception):
    """The sketch has used up its work, or its time."""


def seeker_of(inquiry: Inquiry) -> Callable[[int], None]:
    """It has nothing to do unless the model compiles, and a claim that is open reads a counter."""
    claims = inquiry.model.plan.claims
    names = {claim.name for kind in ("invariants", "sometimes", "at_end") for claim in claims[kind]}
    if not (inquiry.compiles and names & inquiry.open):
        return lambda depth: None
    try:
        system = _Sketch(inquiry.model, inquiry.program, inquiry.deadline).system()
    except _TooMuch:
        return lambda depth: None
    return _SketchSeeker(inquiry, system)


class _SketchSeeker(Seeker):
    def __call__(self, depth: int) -> None:
        super().__call__(depth + 1)  # The other methods have had their first turns.

    def _run(self, name: str, path: list[Move], deadline: float) -> Play:
        model = self.inquiry.model
        rules = {rule.name: rule for rule in model.plan.rules}
        if all(rule.when for rule in rules.values()):
            return super()._run(name, path, deadline)
        steps = [(rules[move.event.event].index, move.event.arguments or ...) for move in path]
        script = None
        if len(steps) <= _LONGEST_TO_TIME:
            script = realise(model, steps, self.inquiry.deadline, self.inquiry.program, name)
        script = script or Script((), 0)
        return Play(model, Faithful(script.decisions), {name}).run(script.events, deadline)


class _Sketch:
    def __init__(self, model: Model[Any], program: Program, deadline: float) -> None:
        self._program, self._guards = program, dict[Chosen, Condition]()
        self._work, self._deadline = 0, deadline
        values = program.state.encode(model.initial)
        self._first = [len(value) if isinstance(value, tuple) else value for value in values]
        self._kept = {
            at
            for at, var in enumerate(program.leaves)
            if var.type is not FLOAT and self._first[at] >= 0
        }

    def system(self) -> System:
        program, kept, moves = self._program, None, list[Move]()
        while kept != self._kept:
            kept = set(self._kept)
            moves = [move for event in program.events for move in self._moves(event)]
        moves = self._in_turn(moves)
        pending = Counter[int]()
        for _, action in self._read(program.start).acts if program.start else ():
            pending.update([action.rule] if isinstance(action, Schedule) else [])
        first = [int(value) if at in self._kept else 0 for at, value in enumerate(self._first)]
        names = [leaf.name for leaf in program.state.leaves]
        return System(
            counters=(*names, *(f"pending({rule.name})" for rule in program.plan.rules)),
            initial=(*first, *(pending[rule.index] for rule in program.plan.rules)),
            moves=tuple(moves),
            goals={name: goal for name, goal in self._goals(moves) if goal not in (TRUE, FALSE)},
        )

    def _paid_for(self, condition: Condition) -> Condition:
        self._work += 1 + condition.size
        if self._work > _MOST_WORK or stopwatch.now() > self._deadline:
            raise _TooMuch
        return condition

    def _in_turn(self, moves: list[Move]) -> list[Move]:
        """Each waits until no immediate event of a higher priority is enabled."""
        plan, turns, quiet = self._program.plan, dict[str, Condition](), TRUE
        for group in (*plan.early, *plan.late):
            names = {rule.name for rule in group}
            turns |= dict.fromkeys(names, quiet)
            guards = (g for event, g in self._guards.items() if event.event in names and g != TRUE)
            quiet = self._paid_for(every([quiet, *map(negated, guards)]))
        return [evolve(m, guard=every([m.guard, turns.get(m.name, quiet)])) for m in moves]

    def _goals(self, moves: list[Move]) -> Iterator[tuple[str, Condition]]:
        program, ended = self._program, negated(some(move.guard for move in moves))
        for kind, moment in (("invariants", TRUE), ("sometimes", TRUE), ("at_end", ended)):
            for claim, function in program.claims_of(kind):
                for result in self._read(function).results:
                    yield claim.name, every([moment, where_it_is(result, kind == "sometimes")])

    def _value(self, counter: int) -> Cases:
        if self._program.leaves[counter].type is BOOL:
            return [(at_least({counter: 1}, 1), True), (at_most({counter: 1}, 0), False)]
        return counted(counter)

    def _read(self, function: Function, member: tuple[int, ...] = ()) -> Reader:
        given: dict[Var, Cases] = {self._program.leaves[at]: self._value(at) for at in self._kept}
        if member and function.parameters:
            given[function.parameters[-1]] = [(TRUE, Sum({}, member[0]))]
        return Reader(function, given, _LARGEST_CONDITION)

    def _moves(self, event: Event) -> Iterator[Move]:
        rule, pending = event.rule, len(self._first)
        for member in rule.when.members[:_MOST_MEMBERS] if rule.when else [()]:
            if event.fire is None:
                return
            reader, guard = self._read(event.fire, member), TRUE
            if asking := event.weight or event.wanted:
                guard = some(map(_positive, self._read(asking, member).results))
            self._guards[Chosen(rule.name, member)] = self._paid_for(guard)
            changes = [] if rule.when else [(pending + rule.index, [(TRUE, -1)])]
            for counter, cases in zip(event.writes, reader.results, strict=False):
                if counter in self._kept:
                    changes.append((counter, self._ways(counter, cases)))
            for where, action in reader.acts:
                if isinstance(action, Schedule):
                    changes.append((pending + action.rule, [(where, 1), (negated(where), 0)]))
            for guard_of_way, change in _combined(guard, changes, self._paid_for):
                yield Move(rule.name, Chosen(rule.name, member), guard_of_way, change)

    def _ways(self, counter: int, cases: Cases) -> _Ways:
        ways: _Ways = []
        for where, value in cases:
            value = Sum({}, int(value)) if isinstance(value, bool) else value
            weights = (
                {c: weight for c, weight in value.weights.items() if weight} if value else None
            )
            if value and weights == {counter: 1}:
                ways.append((where, value.constant))
            elif value and weights == {} and 0 <= value.constant < _MOST_MODES:
                for old in range(2 if self._program.leaves[counter].type is BOOL else _MOST_MODES):
                    was = at_least({counter: 1}, old), at_most({counter: 1}, old)
                    ways.append((every([where, *was]), value.constant - old))
            else:
                self._kept.discard(counter)
                return [(TRUE, 0)]
        return ways


def _positive(cases: Cases) -> Condition:
    return some(
        where if not isinstance(value, Sum) else every([where, _above_zero(value)])
        for where, value in cases
    )


def _above_zero(value: Sum) -> Condition:
    if value.weights:
        return at_least(value.weights, 1 - value.constant)
    return TRUE if value.constant > 0 else FALSE


def _combined(
    guard: Condition, changes: list[tuple[int, _Ways]], pay: Callable[[Condition], Condition]
) -> Iterator[tuple[Condition, tuple[tuple[int, int], ...]]]:
    """One way for each counter, in each combination whose conditions can hold together."""
    combinations: list[tuple[Condition, Counter[int]]] = [(guard, Counter())]
    for counter, ways in changes:
        longer = (
            (both, Counter({**change, counter: change[counter] + amount}))
            for condition, change in combinations
            for where, amount in ways
            if _is_plausible(both := pay(every([condition, where])))
        )
        combinations = list(islice(longer, _MOST_WAYS))
    for condition, change in combinations:
        floors = [at_least({counter: 1}, -amount) for counter, amount in change.items()]
        if _is_plausible(whole := every([condition, *floors])):
            yield whole, tuple(sorted(pair for pair in change.items() if pair[1]))


def _is_plausible(condition: Condition) -> bool:
    """False if two of the things that it requires plainly contradict each other."""
    parts = set(requirements(condition))
    bounds = [part for part in parts if isinstance(part, Bound)]
    sizes = Counter(part.size for part in parts)
    return condition != FALSE and not (
        any(negated(part) in parts for part in parts if sizes[part.size] > 1)
        or any(
            low.terms == high.terms and low.limit > high.limit
            for low in bounds
            for high in bounds
            if low.is_lower and not high.is_lower
        )
    )
