"""What no run has done yet, and how near a run has come to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Hashable
from typing import Any, NamedTuple

from verides.checking.guided.code import Code, Test
from verides.checking.guided.unknowns import Unknown, concrete
from verides.compiler.actions import Exit

FAR = 1e18
"""The distance to a goal of which nothing is known."""
_DEEPEST = 12


class Backlog(NamedTuple):
    """A site that asks whether a sequence in the state is so long. Long waits start there."""

    leaf: int
    length: int


class Goal(NamedTuple):
    """That the question asked at a site gets this answer."""

    site: Hashable
    answer: bool

    @property
    def contract(self) -> str | Exit | None:
        return self.site.contract if isinstance(self.site, Test) else None


class Coverage:
    def __init__(self, is_open: Callable[[str], bool], sometimes: Container[str]) -> None:
        self.met: set[tuple[Hashable, bool]] = set()
        self._is_open, self._sometimes = is_open, sometimes

    def is_wanted(self, goal: Goal) -> bool:
        if goal in self.met:
            return False
        contract = goal.contract
        if not isinstance(contract, str):
            return contract is None or (contract is Exit.UNMODELLED and not goal.answer)
        return self._is_open(contract) and goal.answer is (contract in self._sometimes)

    def note(self, site: Hashable, answer: bool) -> Goal | None:
        """Count an answer as seen. The other answer is returned if it is still wanted."""
        self.met.add((site, answer))
        if (site, not answer) in self.met:
            return None
        goal = Goal(site, not answer)
        return goal if self.is_wanted(goal) else None


def distance(test: Test, frame: list[Any], wanted: bool, counts_only: bool) -> float:
    """How far the numbers are from making a test come out as wanted.

    With `counts_only`, what the solver might arrange counts for less than any whole step.
    """

    def of(code: Code, slot: int, wanted: bool, depth: int) -> float:
        if concrete(frame[slot]) == wanted:
            return 0.0
        line = code.sources.get(slot)
        if line is None or not depth:
            return 1.0
        if line.op == "not":
            return of(code, line.args[0], not wanted, depth - 1)
        if line.op in ("and", "or"):
            parts = [of(code, arg, wanted, depth - 1) for arg in line.args]
            return sum(parts) if wanted is (line.op == "and") else min(parts)
        if line.op == "select":
            condition, *cases = line.args
            return min(
                of(code, condition, side, depth - 1) + of(code, case, wanted, depth - 1)
                for side, case in zip((True, False), cases, strict=True)
            )
        if line.op not in ("eq", "lt", "le"):
            return 1.0
        a, b = (frame[arg] for arg in line.args)
        gap = abs(concrete(a) - concrete(b))
        if not math.isfinite(gap):
            return FAR
        if type(gap) is not float:
            return float(min(max(gap + ((line.op == "lt") is wanted and line.op != "eq"), 1), FAR))
        if counts_only and (isinstance(a, Unknown) or isinstance(b, Unknown)):
            return 0.01
        return gap or 1e-9

    return of(test.code, test.slot, wanted, _DEEPEST)
