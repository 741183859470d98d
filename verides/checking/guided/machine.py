"""The kernel's step over the IR. The caller says which event is next."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from verides.checking.evidence import Chosen, Script
from verides.checking.guided.code import Codes, Halted
from verides.checking.guided.inputs import Supply
from verides.checking.guided.path import FIRST, LAST, Entry, Moment, Path, Rank, place
from verides.checking.guided.unknowns import Unknown, compute, concrete
from verides.checking.support import Impossible
from verides.kernel import clock
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.plan import Rule

DEAD_ENDS = (Halted, Impossible, ModelError, ArithmeticError, ValueError, IndexError)
"""What ends a run. Once an order of events is imposed, even an operation may fail."""


class Immediate(NamedTuple):
    rule: int
    args: tuple[int, ...]
    rank: Rank
    contested: bool


class Machine(Path):
    def __init__(self, model: Model[Any], codes: Codes, supply: Supply) -> None:
        super().__init__(codes.program, supply)
        self.codes, self.plan = codes, codes.program.plan
        self.leaves = self.program.state.encode(model.initial)
        self.in_order = True
        """Whether the values of the inputs bear out the order in which events were fired."""
        self.arrived = False
        """For whoever imposes that order to note that the run has done what it was meant to."""

    def script(self) -> Script:
        return Script(tuple(self.decisions), self.step)

    def fork(self, supply: Supply) -> Machine:
        """A copy to go on from, without the record so far."""
        twin = copy.copy(self)
        twin.leaves, twin.calendar = self.leaves.copy(), self.calendar.copy()
        twin.paused, twin.turns, twin.supply = self.paused.copy(), self.turns.copy(), supply
        twin.facts, twin.moments, twin.entries, twin.decisions, twin.ends = [], [], [], [], {}
        return twin

    def begin(self) -> None:
        self.codes.of(self.program.start).run(self, self._time())
        self._set_timers()

    def _time(self) -> Any:
        return compute("div", compute("float", self.now), self.per_unit)

    # What can fire.

    @property
    def head(self) -> Entry | None:
        first = min(self.calendar, key=place, default=None)
        return first if first and first.due is not clock.NEVER else None

    def enabled(self, early: bool) -> list[Immediate]:
        for group in self.plan.early if early else self.plan.late:
            found = [
                (rule.index, member)
                for rule in group
                if rule.when
                for member in rule.when.members
                if self._is_enabled(rule, member)
            ]
            if found:
                return [
                    Immediate(*each, FIRST if early else LAST, len(found) > 1) for each in found
                ]
        return []

    def _is_enabled(self, rule: Rule, member: tuple[int, ...]) -> bool:
        (weight,) = self.codes.of(self.program.events[rule.index].weight).run(self, *member)
        return self.decide(compute("lt", 0.0, weight), ("enabled", rule.index))

    def upcoming(self) -> Sequence[Immediate | Entry]:
        """As the inputs' values have it."""
        if self.stopped:
            return []
        if options := self.enabled(early=True):
            return options
        head = self.head
        if head and concrete(head.due) <= concrete(self.now):
            return [head]
        return self.enabled(early=False) or ([head] if head else [])

    # The step.

    def fire(
        self,
        move: Immediate | Entry,
        outcomes: Iterable[Any] = (),
        wholes: Iterable[Any] = (),
        share: float | None = None,
    ) -> None:
        event, head = self.program.events[move.rule], self.head
        if isinstance(move, Entry):
            self.in_order &= move is head
            self.remove(move)
            self.now, earlier = move.due, concrete(self.now)
            if concrete(self.now) < earlier:
                # So that no wait comes out negative under an imposed order.
                stamp = self.now.stamp if isinstance(self.now, Unknown) else 0
                self.now = Unknown("add", (self.now, 0), earlier, stamp)
        else:
            self.in_order &= move.rank is FIRST or not head or place(head)[0] > concrete(self.now)
            if move.contested:
                self.decisions.append(Chosen(event.rule.name, move.args))
        self.step += 1
        self.moments.append(Moment(self.now, move.rank))
        self.outcomes, self.wholes = iter(outcomes), iter(wholes)
        self.chosen, self.sampled, self.share = [], [], share
        written = self.codes.of(event.fire).run(self, self._time(), *move.args)
        for at, value in zip(event.writes, written, strict=True):
            self.leaves[at] = value
        self._set_timers()

    def _set_timers(self) -> None:
        for rule in self.plan.timers:
            timer, event = rule.when, self.program.events[rule.index]
            assert timer
            for member in timer.members:
                (wanted,) = self.codes.of(event.wanted).run(self, *member)
                wanted = self.pin(wanted, ("timers", rule.index))
                running = self.matching(self.calendar, rule.index, member)
                kept = 0 if timer.memory == "resample" else min(wanted, len(running))
                for entry in running[kept:]:
                    (self.pause if timer.memory == "age" else self.remove)(entry)
                for _ in range(wanted - kept):
                    if aged := self.matching(self.paused, rule.index, member):
                        self.resume(min(aged, key=lambda entry: entry.rank[1]))
                    else:
                        self.codes.of(event.start_timer).run(self, self._time(), *member)

    def check(self, settled: bool, at_end: bool) -> None:
        """Ask every contract that follows a step. `Halted` names the first that is broken."""
        for function in self.program.field_checks:
            self.codes.of(function).run(self)
        self._ask("sometimes")
        self._ask("invariants")
        for function in self.program.averages:
            self.codes.of(function).run(self)
        if settled and not self.stopped:
            self._ask("settled")
            if at_end:
                self._ask("at_end")

    def shows(self, name: str) -> bool:
        """Whether the named claim is witnessed or broken now. Other contracts raise `Halted`."""
        for kind in self.plan.claims:
            for claim, function in self.program.claims_of(kind):
                if claim.name == name:
                    (holds,) = self.codes.of(function, name).run(self)
                    return self.decide(holds, claim) is (kind == "sometimes")
        for function in (*self.program.field_checks, *self.program.averages):
            self.codes.of(function).run(self)
        self.upcoming()
        return False

    def _ask(self, kind: str) -> None:
        for claim, function in self.program.claims_of(kind):
            known = len(self.facts)
            try:
                (holds,) = self.codes.of(function, claim.name).run(self)
            except Halted:
                if kind != "sometimes":
                    raise
                holds = False
            if kind != "sometimes" and not self.decide(holds, claim):
                raise Halted(claim.name)
            # A later step may be reached however this claim came to hold, and the solver is
            # welcome to break it on the way.
            del self.facts[known:]
