"""Sums and means that are rounded only once, so that any exact method gives Python's bits.

An exact sum is held as floats that do not overlap, smallest first (Shewchuk's expansions).
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from verides.compiler.prelude.hooks import give_up, is_plain_number, refuse

Exact = tuple[float, ...]
_HALF_THE_BITS = 2**26


def _plus(exact: Exact, carry: float) -> Exact:
    errors: Exact = ()
    for part in exact:
        total = carry + part
        error = carry - (total - part) if abs(carry) < abs(part) else part - (total - carry)
        if error != 0.0:
            errors = (*errors, error)
        carry = total
    return (*errors, carry) if carry != 0.0 else errors


def _nearest(exact: Exact) -> float:
    total, error = 0.0, 0.0
    for part in reversed(exact):
        if error != 0.0:
            # If the error is half a step, the sign of what is left breaks the tie.
            beyond = total + 2.0 * error
            is_tie = beyond - total == 2.0 * error
            return beyond if is_tie and (part < 0.0) == (error < 0.0) else total
        grown = total + part
        total, error = grown, part - (grown - total)
    return total


def _exact(numbers: Iterable[Any]) -> Exact:
    exact: Exact = ()
    for number in numbers:
        if not math.fabs(number) < 1e280:
            give_up("an exact sum of NaN, or of numbers that may overflow")
        exact = _plus(exact, float(number))
    return exact


def fsum(numbers: Iterable[Any], /) -> float:
    return _nearest(_exact(numbers))


def _some(data: Iterable[Any]) -> tuple[Any, ...]:
    numbers = tuple(data)
    if not numbers:
        raise ValueError("a mean needs at least one number")
    return numbers


def fmean(data: Iterable[Any]) -> float:
    numbers = _some(data)
    return fsum(numbers) / len(numbers)


def mean(data: Iterable[Any]) -> Any:
    numbers = _some(data)
    size = len(numbers)
    for number in numbers:
        if not is_plain_number(number):
            refuse("statistics.mean of this", "use statistics.fmean")
    if any(type(number) is float for number in numbers):
        for number in numbers:
            is_tame = abs(number) <= 2**53 if type(number) is not float else abs(number) < 1e150
            if not is_tame or 0 < abs(number) < 1e-150 or size >= _HALF_THE_BITS:
                give_up("an exact mean of numbers that are very large or very small")
        return _quotient(_exact(numbers), size)
    total = sum(numbers)
    return total / size if total % size else total // size


def _quotient(rest: Exact, divisor: int) -> float:
    """Long division in floats. The second digit may land on a tie, which the third breaks."""
    digits: Exact = ()
    while len(digits) < 3:
        digit = _nearest(rest) / divisor
        digits = (*digits, digit)
        # Either half of a float's bits can be multiplied by the divisor without rounding.
        spread = digit * (2 * _HALF_THE_BITS + 1)
        upper = spread - (spread - digit)
        rest = _plus(_plus(rest, -upper * divisor), (upper - digit) * divisor)
    return fsum(digits)
