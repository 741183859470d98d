"""Working out constants while a file loads, within limits that keep loading short."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from verides.files.inputs import DEEPEST_VALUE, MOST_BITS, MOST_ITEMS, MOST_ITEMS_IN_ALL
from verides.kernel.errors import ModelError
from verides.notations.expressions.terms import ExpressionError

_spent: ContextVar[int | None] = ContextVar("spent", default=None)


@contextmanager
def one_allowance() -> Iterator[None]:
    """For a file, whose values could each be within the limits and together fill the memory."""
    token = _spent.set(0)
    try:
        yield
    finally:
        _spent.reset(token)


def spend(items: int) -> None:
    if (spent := _spent.get()) is not None:
        _spent.set(spent + items)
        if spent + items > MOST_ITEMS_IN_ALL:
            raise ExpressionError(f"the file's values have over {MOST_ITEMS_IN_ALL:,} items in all")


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
    for _ in range(DEEPEST_VALUE):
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
            spend(items)
            return value
        level = inner
    raise ExpressionError(f"a value is nested over {DEEPEST_VALUE} deep")
