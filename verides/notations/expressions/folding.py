"""Working out constants while a file loads, within limits that keep loading short."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from verides.kernel.errors import ModelError
from verides.notations.expressions.terms import ExpressionError

MOST_BITS = 4096
MOST_ITEMS = 1_000_000
DEEPEST = 40


def folded(function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    try:
        if _would_be_huge(function, arguments):
            raise OverflowError
        return vetted(function(*arguments, **named))
    except ModelError as error:
        raise ExpressionError(str(error)) from None
    except OverflowError:
        raise ExpressionError("the result is too large") from None
    except KeyError as error:
        raise ExpressionError(f"there is no key {error}") from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ExpressionError(str(error)) from None


def _would_be_huge(function: Callable[..., Any], arguments: Sequence[Any]) -> bool:
    match arguments:
        case [int(base), int(power)] if function is pow:
            return (abs(base).bit_length() - 1) * power > MOST_BITS and base != 0
        case [tuple(items), int(times)] | [int(times), tuple(items)] if function is operator.mul:
            return len(items) * times > MOST_ITEMS
        case [_, int(digits)] if function is round:
            return abs(digits) > MOST_BITS
    return False


def vetted(value: Any) -> Any:
    """Items are counted as often as they are shared, since that is how they are compared."""
    level, items = [value], 0
    for _ in range(DEEPEST):
        inner: list[Any] = []
        for each in level:
            if isinstance(each, tuple | frozenset | dict):
                items += len(each)
                if items > MOST_ITEMS:
                    raise ExpressionError(f"a value has over {MOST_ITEMS:,} items")
                inner += [*each, *each.values()] if isinstance(each, dict) else each
            elif isinstance(each, int) and each.bit_length() > MOST_BITS:
                raise ExpressionError("the result is too large")
            elif isinstance(each, complex) or (isinstance(each, float) and math.isnan(each)):
                raise ExpressionError("the result is not a real number")
        if not inner:
            return value
        level = inner
    raise ExpressionError(f"a value is nested over {DEEPEST} deep")
