"""The state equation: each counter is its first value plus what the moves so far have added.

A goal that no solution in whole numbers meets is out of reach. A solution is a plan for a walk.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from verides.checking.linear.conditions import Condition, bounds_in, is_met, negated
from verides.checking.linear.facts import STATE, Fact, Facts, junction, number, summed, written
from verides.checking.linear.system import Move, System
from verides.checking.linear.views import Views
from verides.kernel import stopwatch

_NOW, _BEFORE = "", "old_"
_LONG = 1000  # firings
_DEFINITION = re.compile(r"\(define-fun (\w+) \(\) Int\s+(\d+)\)")


class Refuted(NamedTuple):
    facts: list[Fact]
    by_last_step: bool = False


Plan = dict[Move, int]


class Equation:
    def __init__(self, system: System) -> None:
        self.system, self.facts = system, Facts(system)
        self._views = Views(self.facts)
        self._counters = [f"{STATE}m{counter}" for counter in range(len(system.counters))]
        self._variables = [*self._counters, *self.facts.firings.values()]
        self._rows = [system.shifts(((counter, 1),)) for counter in range(len(system.counters))]
        self._laws = [f"(>= {variable} 0)" for variable in self._variables] + [
            f"(= {counter} {summed(((self.facts.firings[m], by) for m, by in row.items()), first)})"
            for counter, row, first in zip(self._counters, self._rows, system.initial, strict=True)
        ]

    def _state(self, prefix: str, facts: Iterable[Fact]) -> str:
        return self._declared(prefix) + _asserted(prefix, [*self._laws, *(f.text for f in facts)])

    def _declared(self, prefix: str) -> str:
        return "".join(f"(declare-const {v} Int)\n" for v in self._variables).replace(STATE, prefix)

    def _step(self, moves: Sequence[Move]) -> str:
        """One of the moves leads from the old state to the new."""
        firings, chosen = self.facts.firings, {m: f"s{at}" for at, m in enumerate(moves)}
        laws = [f"(= {summed((s, 1) for s in chosen.values())} 1)"]
        for move, s in chosen.items():
            laws += f"(>= {s} 0)", f"(or (<= {s} 0) {written(move.guard)})"
        for move, x in firings.items():
            more = [(chosen[move], 1)] if move in chosen else []
            laws.append(f"(= {x.replace(STATE, _NOW)} {summed([(x, 1), *more])})")
        for counter, row in zip(self._counters, self._rows, strict=True):
            more = [(chosen[move], by) for move, by in row.items() if move in chosen]
            laws.append(f"(= {counter.replace(STATE, _NOW)} {summed([(counter, 1), *more])})")
        declared = "".join(f"(declare-const {s} Int)\n" for s in chosen.values())
        return declared + _asserted(_BEFORE, laws)

    def _question(self, goal: Condition, facts: list[Fact], by_last_step: bool) -> str:
        text = self._state(_NOW, facts) + _asserted(_NOW, [written(goal)])
        if by_last_step:
            helpers = {m: None for bound in bounds_in(goal) for m in self.system.helpers(bound)}
            text += self._state(_BEFORE, facts) + _asserted(_BEFORE, [written(negated(goal))])
            text += self._step(list(helpers))
        return text

    def solve(
        self, goal: Condition, deadline: float, by_last_step: bool = False, seed: int = 0
    ) -> Refuted | Plan | None:
        """None if time ran out.

        `by_last_step` asks for the first state of a run that meets the goal: a move must lead to it
        from one that does not. That is dearer, so dearer facts are sought for it too.
        """
        import z3

        by_last_step = by_last_step and not is_met(goal, self.system.initial)
        prefixes, facts = [_NOW, _BEFORE][: 1 + by_last_step], list(self.facts.known)
        context = z3.Context()
        solver = z3.SimpleSolver(ctx=context)
        solver.set(random_seed=seed)
        solver.from_string(self._question(goal, facts, by_last_step))
        while (left := deadline - stopwatch.now()) > 0:
            solver.set(timeout=_milliseconds(left))
            if (answer := solver.check()) != z3.sat:
                return Refuted(facts, by_last_step) if answer == z3.unsat else None
            values = _values(solver.model().sexpr())
            solutions = [self._solution(values, prefix) for prefix in prefixes]
            new = [fact for solution in solutions for fact in self.facts.against(*solution)]
            if by_last_step and not new:
                soon = (stopwatch.now() + deadline) / 2
                new = [f for solution in solutions for f in self._views.against(*solution, soon)]
            if not new:
                return self._shortest(solver, solutions[0][1], deadline)
            self.facts.known |= dict.fromkeys(new)
            facts = list(self.facts.known)
            solver.from_string("".join(_asserted(p, [f.text for f in new]) for p in prefixes))
        return None

    def _shortest(self, solver: Any, plan: Plan, deadline: float) -> Plan:
        """Or nearly, since a long run is slow to replay."""
        import z3

        firings = summed((x, 1) for x in self.facts.firings.values())
        while (length := sum(plan.values())) > _LONG and stopwatch.now() < deadline:
            solver.from_string(_asserted(_NOW, [f"(<= {firings} {length * 4 // 5})"]))
            if solver.check() != z3.sat:
                break
            counts, shorter = self._solution(_values(solver.model().sexpr()), _NOW)
            if self.facts.against(counts, shorter):
                break
            plan = shorter
        return plan

    def _solution(self, values: dict[str, int], prefix: str) -> tuple[list[int], Plan]:
        counts = [values.get(name.replace(STATE, prefix), 0) for name in self._counters]
        fired = {m: values.get(x.replace(STATE, prefix), 0) for m, x in self.facts.firings.items()}
        return counts, {move: times for move, times in fired.items() if times}

    def can_repeat(
        self, moves: Sequence[Move], deadline: float, shares: Sequence[Mapping[Move, int]] = ()
    ) -> bool:
        """False if any firings of these moves lower some counter, so that they cannot go on.

        With `shares`, only firings count in which each move of a lottery has so many thousandths
        of it or more. By Farkas's lemma, some sum of counters then falls on average at every step.
        """
        import z3

        solver = z3.SimpleSolver(ctx=z3.Context())
        solver.set(timeout=_milliseconds(deadline - stopwatch.now()))
        solver.from_string(self.repetition(moves, shares))
        return bool(solver.check() != z3.unsat)

    def repetition(self, moves: Sequence[Move], shares: Sequence[Mapping[Move, int]]) -> str:
        names = {move: f"r{at}" for at, move in enumerate(moves)}
        laws = [f"(>= {name} 0)" for name in names.values()]
        laws.append(f"(>= {summed((name, 1) for name in names.values())} 1)")
        for lottery in shares:
            whole = summed((names[move], 1) for move in lottery)
            laws += [f"(>= (* 1000 {names[m]}) (* {n} {whole}))" for m, n in lottery.items()]
        for row in self._rows:
            if terms := [(names[move], by) for move, by in row.items() if move in names]:
                laws.append(f"(>= {summed(terms)} 0)")
        return "".join(f"(declare-const {n} Int)\n" for n in names.values()) + _asserted("", laws)

    def certificate(self, goal: Condition, refuted: Refuted) -> str:
        """The facts hold at first, every move keeps them, and they rule the goal out."""
        system, facts = self.system, refuted.facts
        claimed = junction([*self._laws, *(fact.text for fact in facts)])
        first = [*system.initial, *[0] * len(system.moves)]
        start = [f"(= {v} {number(n)})" for v, n in zip(self._variables, first, strict=True)]
        fails = junction([f"(not {claimed})", written(goal)], is_any=True)
        scopes = {
            "At the start": self._declared(_NOW) + _asserted(_NOW, [*start, fails]),
            "Every move keeps the facts": self._state(_BEFORE, facts)
            + self._declared(_NOW)
            + self._step(system.moves)
            + _asserted(_NOW, [f"(not {claimed})"]),
            "No run is first to meet the goal": self._question(goal, facts, refuted.by_last_step),
        }
        return "".join([*self._legend(), "(set-logic QF_LIA)\n", *map(_scope, scopes.items())])

    def _legend(self) -> Iterator[str]:
        names = [*self.system.counters, *(f"firings({move.name})" for move in self.system.moves)]
        for variable, name in zip(self._variables, names, strict=True):
            yield f"; {variable.replace(STATE, _NOW)} is {name!a}\n"


def _scope(entry: tuple[str, str]) -> str:
    return "; {}\n(push 1)\n{}(check-sat)\n(pop 1)\n".format(*entry)


def _asserted(prefix: str, laws: Iterable[str]) -> str:
    return "".join(f"(assert {law})\n" for law in laws).replace(STATE, prefix)


def _values(model: str) -> dict[str, int]:
    """From its text, which is many times faster than asking for each. No value is negative."""
    return {name: int(value) for name, value in _DEFINITION.findall(model)}


def _milliseconds(seconds: float) -> int:
    return int(min(stopwatch.on_the_wall(max(seconds, 0)), 1e6) * 1000) + 1
