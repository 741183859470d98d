"""From an order of events to draws and delays that bring it about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from verides.checking.evidence import Script
from verides.checking.guided.code import Codes, Halted
from verides.checking.guided.inputs import Supply, Values
from verides.checking.guided.machine import DEAD_ENDS, Immediate, Machine
from verides.checking.guided.path import Entry, place
from verides.checking.guided.solutions import Answer, Oracle, Question
from verides.checking.guided.unknowns import Unknown, compute
from verides.checking.proof.solver import OutOfTime, mind
from verides.compiler import Program, Purpose, compile_model
from verides.kernel import clock
from verides.kernel.contracts import TIME_ADVANCES
from verides.kernel.model import Model

_MOST_REPAIRS = 16
"""Beyond two for each step."""


class Step(NamedTuple):
    """An event that fires. `...` stands for whatever is unknown, and so does what is left out."""

    rule: int
    arguments: Any = ...
    """The leaves of its arguments, or a family's member."""
    outcomes: Sequence[Any] = ()
    """What its `Choose` actions give."""
    wholes: Sequence[Any] = ()
    """What its `Sample`s of integers give."""
    share: float | None = None
    """The quantile at which its `Sample`s of floats come out."""


def realise(
    model: Model[Any],
    steps: Sequence[Sequence[Any]],
    deadline: float,
    program: Program | None = None,
    goal: str | None = None,
) -> Script | None:
    """A run that takes these `Step`s, or None if none was found, which proves nothing.

    `deadline` is a reading of `stopwatch.now`. `program` saves compiling the model again.
    `goal` names a contract that the last step must break, or a claim that it must witness.
    """
    if goal == TIME_ADVANCES or any(c.name == goal for c in model.plan.claims["recoverable"]):
        goal = None  # No single step shows these.
    codes = Codes(program or compile_model(model, Purpose.ANALYSE))
    try:
        run = Realiser(model, codes, [Step(*step) for step in steps], Oracle(deadline), goal).run()
    except OutOfTime:
        return None
    return run.script() if run else None


class Realiser:
    def __init__(
        self,
        model: Model[Any],
        codes: Codes,
        steps: list[Step],
        oracle: Oracle,
        goal: str | None = None,
    ) -> None:
        self.goal = goal
        self.model, self.codes, self.steps, self.oracle = model, codes, steps, oracle
        self._tried: set[object] = set()

    def run(self) -> Machine | None:
        """Where branches depend on the unknowns, the first guess may need repairs."""
        machine = self._follow({}, oldest_first=False)
        if self._is_real(machine):
            return machine
        pending = [machine, self._follow({}, oldest_first=True)]
        for _ in range(_MOST_REPAIRS + 2 * len(self.steps)):
            if not pending:
                break
            machine = pending.pop()
            for values in self._solutions(machine):
                if self._is_real(solved := self._follow(values, oldest_first=False)):
                    return solved
            if repaired := self._repair(machine):
                pending += [machine, self._follow(repaired.values, oldest_first=False)]
        return None

    def _is_real(self, machine: Machine) -> bool:
        return machine.in_order and machine.arrived

    def _is_new(self, *course: object) -> bool:
        new = course not in self._tried
        self._tried.add(course)
        return new

    def _solutions(self, machine: Machine) -> Iterator[Values]:
        """The roundest first."""
        if not machine.arrived or not self._is_new("solve", _course(machine)):
            return
        question = Question(machine, machine.step, machine.facts)
        if answer := self.oracle.ask(question._replace(digits=1, apart=True)):
            yield from (answer.rounder, answer.values)
        if fallback := self.oracle.ask(question):
            for digits, apart in ((2, True), (4, True), (1, False), (None, True)):
                with suppress(OutOfTime):
                    answer = self.oracle.ask(question._replace(digits=digits, apart=apart))
                    yield from (answer.rounder, answer.values) if answer else ()
            yield fallback.values

    def _repair(self, machine: Machine) -> Answer | None:
        """Values that put the times in order or, failing that, take the latest branch otherwise."""
        facts, course = machine.facts, _course(machine)
        untimely = facts and not machine.in_order and self._is_new("order", course)
        if untimely and (answer := self.oracle.ask(Question(machine, machine.step, ()))):
            return answer
        for at, (condition, _, step) in reversed(list(enumerate(facts))):
            if self._is_new("turn", course[1][: at + 1]):
                self._is_new("turn", (*course[1][:at], not condition.value))
                question = Question(machine, step, facts[:at], condition, not condition.value)
                for apart in (True, False):
                    if answer := self.oracle.ask(question._replace(apart=apart)):
                        return answer
        return None

    def _follow(self, values: Values, oldest_first: bool) -> Machine:
        machine = Machine(self.model, self.codes, Supply(values))
        try:
            machine.begin()
            for step in self.steps:
                moves = [move for move in _moves(machine, step) if _fits(machine, move, step)]
                if not moves:
                    break
                entries = [] if oldest_first else [m for m in moves if isinstance(m, Entry)]
                machine.fire(min(entries, key=place, default=moves[0]), *step[2:])
            else:
                machine.arrived = self.goal is None or machine.shows(self.goal)
        except Halted as halt:
            machine.arrived = machine.step == len(self.steps) and self.goal in (None, halt.contract)
        except DEAD_ENDS:
            pass
        if not self._is_real(machine):
            mind(self.oracle.deadline)
        return machine


def _course(machine: Machine) -> tuple[tuple[Any, ...], tuple[bool, ...]]:
    ranks = tuple(moment.rank for moment in machine.moments)
    return ranks, tuple(fact.condition.value for fact in machine.facts)


def _moves(machine: Machine, step: Step) -> Sequence[Immediate | Entry]:
    if machine.stopped:
        return []
    if early := machine.enabled(early=True):
        return early
    when = machine.plan.rules[step.rule].when
    if when and when.after is None:
        return machine.enabled(early=False)
    entries = [e for e in machine.calendar if e.rule == step.rule and e.due is not clock.NEVER]
    if machine.enabled(early=False):  # Only what is due now can go before them.
        now = machine.now
        return [e for e in entries if machine.decide(compute("eq", e.due, now), "due")]
    return entries


def _fits(machine: Machine, move: Immediate | Entry, step: Step) -> bool:
    def same(mine: Any, given: Any) -> bool:
        if given is ...:
            return True
        if type(mine) is tuple:
            return len(mine) == len(given) and all(map(same, mine, given))
        if isinstance(mine, Unknown):
            return machine.decide(compute("eq", mine, given), "argument")
        return bool(mine == given)

    wanted = () if step.arguments is ... else step.arguments
    return move.rule == step.rule and all(map(same, move.args, wanted))
