"""Contests: who goes next among many lines, in code that grows only with their number.

Among few lines, each compares its own candidate with each rival's. Among many, it is
enough to find the best standing at each supply, and to compare each candidate with those.
"""

from __future__ import annotations

from verides.flow.lowering.lines import Line, Waiter
from verides.flow.lowering.plant import Moment, State
from verides.flow.lowering.supplies import Standing, Supply
from verides.kernel.distributions import DiscreteUniform

MOST_LINES_ASKED_ONE_BY_ONE = 4


class Contest:
    """The lines of a supply, their rivals, the rivals of those, and so on, once all are known."""

    def __init__(self, supply: Supply) -> None:
        self.lines = list(supply.lines)
        self.supplies: list[Supply] = []
        self.entered: dict[Line, list[int]] = {}
        numbers: dict[int, int] = {}
        for line in self.lines:
            for each in line.supplies:
                if id(each.lines) not in numbers:  # A pool and its outages have the same lines.
                    numbers[id(each.lines)] = len(self.supplies)
                    self.supplies.append(each)
                    self.lines += [rival for rival in each.lines if rival not in self.lines]
            self.entered[line] = [numbers[id(each.lines)] for each in line.supplies]
        self.own_lines = supply.lines
        own = {number for line in supply.lines for number in self.entered[line]}
        self._near = [each if at in own else None for at, each in enumerate(self.supplies)]
        """Only those supplies at which its own lines wait."""

    def bests(self, s: State, everywhere: bool = False) -> list[Standing]:
        """For each supply, the best standing among those who may not be passed there."""
        asked = self.supplies if everywhere else self._near
        return [None if supply is None else supply.best(s) for supply in asked]

    def is_held_up(self, bests: list[Standing], line: Line, waiter: Waiter) -> bool:
        """Of the waiter who is next in its own line."""
        for number in self.entered[line]:
            best = bests[number]
            if best is not None and best < line.standing(waiter):
                return True
        return False

    def _is_ready(self, s: State, bests: list[Standing], line: Line) -> bool:
        if line.scans:
            candidate = line.candidate(s)
            return candidate is not None and not self.is_held_up(bests, line, candidate)
        if not line.has_any(s):
            return False
        head = line.head(s)
        return line.fits(s, head) and not self.is_held_up(bests, line, head)

    def any_ready(self, s: State) -> bool:
        bests = self.bests(s)
        return any(self._is_ready(s, bests, line) for line in self.own_lines)

    def _next(self, s: State, m: Moment) -> int:
        """The number of the line to serve, or -1."""
        bests = self.bests(s, everywhere=True)
        if self.lines[0].order != "random":
            for number, line in enumerate(self.lines):
                if self._is_ready(s, bests, line):
                    return number
            return -1
        shares = [line.equals(s) if self._is_ready(s, bests, line) else 0 for line in self.lines]
        if not any(shares):
            return -1
        turn = m.chance(DiscreteUniform(low=0, high=sum(shares) - 1), f"{self.lines[0].name}.order")
        for number, share in enumerate(shares):
            if turn < share:
                return number
            turn -= share
        return -1

    def _serve(self, s: State, m: Moment, chosen: int) -> State:
        for number, line in enumerate(self.lines):
            if number == chosen:
                is_head = not line.scans and line.order != "random"
                return line.serve(s, m, line.front) if is_head else line.serve_next(s, m)
        return s

    def serve_all(self, s: State, m: Moment) -> State:
        """Within this event, make the grants that events of their own would make after it."""
        while True:
            chosen = self._next(s, m)
            if chosen < 0:
                return s
            s = self._serve(s, m, chosen)
