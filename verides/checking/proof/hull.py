"""The linear equations that a set of integer points all satisfy."""

import math
from collections.abc import Sequence
from typing import TypeAlias

Equation: TypeAlias = dict[int, int]
"""Coefficients by coordinate, which sum to zero. Coordinate 0 is the constant 1."""


class Hull:
    def __init__(self, point: Sequence[int]) -> None:
        self.equations: list[Equation] = [
            {0: -value, at: 1} if value else {at: 1} for at, value in enumerate(point) if at
        ]

    def add(self, point: Sequence[int]) -> bool:
        """Widens it to hold the point. Says whether that changed anything."""
        errors = [sum(k * point[at] for at, k in each.items()) for each in self.equations]
        broken = [at for at, error in enumerate(errors) if error]
        if not broken:
            return False
        spent = min(broken, key=lambda at: len(self.equations[at]))
        for at in broken:
            if at != spent:
                pair = self.equations[at], self.equations[spent]
                self.equations[at] = _combined(*pair, errors[spent], -errors[at])
        del self.equations[spent]
        return True

    def shorten(self) -> None:
        """Looks for equations that say the same in fewer terms."""
        improved = True
        while improved:
            improved = False
            self.equations.sort(key=len)
            for position, long in enumerate(self.equations):
                for short in self.equations:
                    shared = long.keys() & short.keys() - {0}
                    if short is not self.equations[position] and 2 * len(shared) >= _length(short):
                        tried = (
                            _combined(long, short, short[at], -long[at]) for at in sorted(shared)
                        )
                        best = min(tried, key=_cost, default=long)
                        if _cost(best) < _cost(long):
                            long = self.equations[position] = best
                            improved = True


def _length(equation: Equation) -> int:
    return len(equation) - (0 in equation)


def _cost(equation: Equation) -> tuple[int, int]:
    return _length(equation), sum(abs(k) for at, k in equation.items() if at)


def _combined(a: Equation, b: Equation, times_a: int, times_b: int) -> Equation:
    summed = {at: a.get(at, 0) * times_a + b.get(at, 0) * times_b for at in sorted({*a, *b})}
    divisor = math.gcd(*summed.values())
    return {at: k // divisor for at, k in summed.items() if k}
