"""A run on given inputs, which notes each point at which it could have done something new."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from verides.checking.guided.code import Halted, Test
from verides.checking.guided.goals import Coverage, Goal, distance
from verides.checking.guided.habits import CHOICE
from verides.checking.guided.machine import DEAD_ENDS, Immediate, Machine
from verides.checking.guided.path import Entry, place
from verides.checking.guided.unknowns import Unknown, compute, concrete
from verides.kernel import clock, stopwatch

_RIVALS = 4
_EARLY_OPENINGS = 2


class Opening(NamedTuple):
    """Had `condition` come out as the goal's answer, the goal would have been met."""

    condition: Unknown
    step: int
    facts: int
    """How many the run had by then."""
    distance: float


class Probe:
    def __init__(self, machine: Machine, coverage: Coverage) -> None:
        self.machine, self.coverage = machine, coverage
        self.shown: set[str] = set()
        """The contracts that it broke and the claims that it witnessed."""
        self.openings: dict[Goal, list[Opening]] = {}
        """The first few, and the last, which has the most inputs to play with."""
        self.nearest: dict[Goal, Opening] = {}
        self.distances: dict[Goal, tuple[float, int]] = {}
        """How near it came to each goal, and at which step."""
        self.beyond: dict[Goal, None] = {}
        """Goals that the counts stood in the way of, whatever the draws."""
        self._read = 0
        machine.watch = self._watch

    def run(self, events: int, deadline: float) -> Probe:
        machine = self.machine
        try:
            machine.begin()
            while True:
                coming = machine.upcoming()
                settled = not coming or self._is_later(coming[0])
                machine.check(settled, at_end=not coming)
                if not coming or machine.step >= events or stopwatch.now() >= deadline:
                    break
                self._read_facts()
                machine.fire(self._select(coming))
        except Halted as halt:
            self.shown.add(str(halt.contract))
        except DEAD_ENDS:
            pass
        self._read_facts()
        return self

    def _is_later(self, move: Immediate | Entry) -> bool:
        return isinstance(move, Entry) and concrete(move.due) > concrete(self.machine.now)

    def _select(self, coming: Sequence[Immediate | Entry]) -> Immediate | Entry:
        machine, move = self.machine, coming[0]
        if isinstance(move, Entry):
            self._note_rivals(move)
        elif len(coming) > 1:
            position = machine.supply.position(CHOICE, tuple(range(len(coming))))
            for at, option in enumerate(coming):
                self._ask((CHOICE, option.rule, *option.args), compute("eq", position, at))
            move = coming[machine.pin(position, CHOICE)]
        return move

    def _note_rivals(self, head: Entry) -> None:
        """Another event might have come first, or at the same tick."""
        machine = self.machine
        rivals = sorted((e for e in machine.calendar if e.due is not clock.NEVER), key=place)
        for entry in rivals[1 : _RIVALS + 1]:
            pair = entry.rule, head.rule
            for relation, rules in (("lt", pair), ("eq", sorted(pair))):
                if (site := (relation, *rules), True) not in self.coverage.met:
                    self._ask(site, compute(relation, entry.due, head.due))
            self.coverage.met.add((("lt", head.rule, entry.rule), True))

    def _watch(self, test: Test, frame: list[Any]) -> None:
        condition = frame[test.slot]
        answer = bool(concrete(condition))
        if test.contract and self.coverage.is_wanted(Goal(test, answer)):
            self.shown.add(str(test.contract))
        if goal := self.coverage.note(test, answer):
            far = distance(test, frame, goal.answer, False)
            approach = far, self.machine.step
            self.distances[goal] = min(approach, self.distances.get(goal, approach))
            if isinstance(condition, Unknown):
                self._open(goal, condition, far)
            if goal not in self.beyond and distance(test, frame, goal.answer, True) >= 1:
                self.beyond[goal] = None

    def _ask(self, site: Hashable, condition: Any, facts: int | None = None) -> None:
        goal = self.coverage.note(site, bool(concrete(condition)))
        if goal and isinstance(condition, Unknown):
            self._open(goal, condition, 1.0, facts)

    def _read_facts(self) -> None:
        """The kernel's own questions, such as whether a guard holds or a key matches."""
        facts = self.machine.facts
        for at in range(self._read, len(facts)):
            if not isinstance(facts[at].site, Test):
                self._ask(facts[at].site, facts[at].condition, at)
        self._read = len(facts)

    def _open(self, goal: Goal, condition: Unknown, far: float, facts: int | None = None) -> None:
        machine = self.machine
        facts = len(machine.facts) if facts is None else facts
        opening = Opening(condition, machine.step, facts, far)
        self.openings.setdefault(goal, [])[_EARLY_OPENINGS:] = [opening]
        if goal not in self.nearest or far < self.nearest[goal].distance:
            self.nearest[goal] = opening
