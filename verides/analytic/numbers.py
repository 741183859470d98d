"""Decimal arithmetic, whose 60 digits and vast exponents make overflow and cancellation moot."""

from __future__ import annotations

import decimal
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal

ZERO, ONE = Decimal(0), Decimal(1)
ROUNDING = 2.0**-52
FULL_LOAD = 1 - Decimal("1e-14")
"""A load above this is 1 but for the rounding of its rates."""
_CONTEXT = decimal.Context(prec=60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_DEADLINE = ContextVar("deadline", default=math.inf)
_DIRECT_FACTORS = 1000
_STIRLING = (12, -360, 1260, -1680, 1188)


class NoFormula(Exception):
    """The assumptions do not hold, or the sums are too long."""


class Overloaded(Exception):
    def __init__(self, loads: dict[str, float]) -> None:
        super().__init__(loads)
        self.loads = loads
        """The work offered to each server, by station."""


@contextmanager
def precisely(seconds: float = math.inf) -> Iterator[None]:
    """Everything in this package is worked out within this."""
    token = _DEADLINE.set(min(_DEADLINE.get(), time.monotonic() + seconds))
    try:
        with decimal.localcontext(_CONTEXT):
            yield
    except (decimal.Overflow, decimal.DivisionByZero):
        raise NoFormula("its terms are too large or too small to hold") from None
    finally:
        _DEADLINE.reset(token)


def keep_time() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise NoFormula("the budget ran out")


def as_written(number: float) -> Decimal | None:
    """The short decimal that a double stands for: 0.3 for 0.1 * 3. None if there is none."""
    text = f"{number:.12g}"
    return Decimal(text) if abs(float(text) - number) <= 2 * ROUNDING * number else None


def as_decimal(number: float) -> Decimal:
    return as_written(number) or Decimal(float(number))


def rising(start: Decimal | int, factors: int) -> Decimal:
    """start (start + 1) ... (start + factors - 1), at a cost that does not grow."""
    direct = min(factors, _DIRECT_FACTORS)
    product = Decimal(math.prod((start + step for step in range(direct)), start=ONE))
    if direct == factors:
        return product
    first = Decimal(start)
    with decimal.localcontext() as wider:
        wider.prec += max(0, first.adjusted())
        rest = _log_gamma(first + factors) - _log_gamma(first + direct)
    return product * rest.exp()


def _log_gamma(x: Decimal) -> Decimal:
    """Stirling's series without its constant. From 1,000 on it is right to 1e-35."""
    series = (1 / (divisor * x ** (2 * k + 1)) for k, divisor in enumerate(_STIRLING))
    return (x - ONE / 2) * x.ln() - x + sum(series, ZERO)


def least(holds: Callable[[int], bool], low: int, high: float) -> int:
    """The least whole number from `low` at which a test comes to hold, and `high` if none does."""
    failed, step = low - 1, 1
    while failed + step < high and not holds(failed + step):
        failed, step = failed + step, 2 * step
    held = int(min(failed + step, high))
    while held - failed > 1:
        middle = (failed + held) // 2
        failed, held = (failed, middle) if holds(middle) else (middle, held)
    return held
