"""From a formula's decimals to a solution's values."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from decimal import Decimal

from attrs import evolve

from verides.analytic.numbers import ROUNDING
from verides.analytic.system import Answer
from verides.exact.result import Value


def value(number: Decimal, error: float) -> Value:
    if 0 < number < sys.float_info.min:
        return Value(0.0, sys.float_info.min, f"{number:.14e}")
    return Value(float(number), error if number.is_finite() else None)


def value_of(answer: Answer, name: str, doubt: float) -> Value:
    found = value(answer.measures[name], answer.error(name, doubt))
    # A method with an error of its own may have lost the digits of so small a value.
    return evolve(found, tiny=None) if name in answer.errors else found


def weighted(terms: Iterable[tuple[Decimal, Value]], doubt: float) -> Value:
    """A sum of values, each with a weight whose relative error is `doubt`."""
    total, error = Decimal(0), 0.0
    for weight, term in terms:
        total += weight * Decimal(term.tiny or term.mean)
        error += float(weight) * (term.error or 0.0)
    return value(total, error + (doubt + ROUNDING) * float(total))
