"""The built-ins that walk over an iterable."""

import enum
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from verides.compiler.prelude.hooks import give_up, same
from verides.kernel.rope import inserted

Key = Callable[[Any], Any] | None
_COMPENSATED: tuple[type, ...] = ((float,) if sys.version_info >= (3, 12) else ()) + (
    (int,) if sys.version_info >= (3, 14) else ()
)
"""The items that this Python's `sum` adds to a float with Neumaier's correction."""


class _Omitted(enum.Enum):
    DEFAULT = "no default"


def every(items: Iterable[Any]) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def some(items: Iterable[Any]) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def total(items: Iterable[Any], /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError("sum() can't sum strings")
    result, error = start, 0.0
    for item in items:
        grown = result + item
        if _COMPENSATED and isinstance(result, float) and isinstance(item, _COMPENSATED):
            term: Any = item
            larger = abs(result) >= abs(float(term))
            error += (result - grown) + term if larger else (term - grown) + result
        result = grown
    return result + error if error and math.isfinite(error) else result


def product(items: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def least(*args: Any, key: Key = None, default: Any = _Omitted.DEFAULT) -> Any:
    return _best(False, args, key, default)


def greatest(*args: Any, key: Key = None, default: Any = _Omitted.DEFAULT) -> Any:
    return _best(True, args, key, default)


def _best(largest: bool, args: tuple[Any, ...], key: Key, default: Any) -> Any:
    if len(args) != 1 and default is not _Omitted.DEFAULT:
        raise TypeError("a default needs a single iterable")
    best = None
    for item in args[0] if len(args) == 1 else args:
        rank = item if key is None else key(item)
        if best is None or (rank > best[0] if largest else rank < best[0]):
            best = rank, item
    if best is not None:
        return best[1]
    if default is _Omitted.DEFAULT:
        raise ValueError("min or max of an empty sequence")
    return default


def in_order(items: Iterable[Any], /, *, key: Key = None, reverse: bool = False) -> list[Any]:
    """A stable sort, by insertion."""
    ranks: Any = ()
    result: Any = ()
    for item in tuple(items):
        rank = item if key is None else key(item)
        if rank != rank:
            give_up("sorting by NaN")
        position = _place(ranks, rank, reverse)
        ranks, result = inserted(ranks, position, rank), inserted(result, position, item)
    return list(result)


def _place(ranks: tuple[Any, ...], rank: Any, reverse: bool) -> int:
    if len(ranks) <= 16:  # Counting needs no loop where the length is known.
        return sum(0 if (other < rank if reverse else rank < other) else 1 for other in ranks)
    low, high = 0, len(ranks)
    while low < high:
        middle = (low + high) // 2
        if ranks[middle] < rank if reverse else rank < ranks[middle]:
            high = middle
        else:
            low = middle + 1
    return low


def first(items: Iterator[Any], default: Any = _Omitted.DEFAULT, /) -> Any:
    for item in items:
        return item
    if default is _Omitted.DEFAULT:
        raise StopIteration
    return default


def iterator(items: Iterable[Any], /) -> Iterator[Any]:
    yield from items


def by_position(items: Any) -> Iterator[Any]:
    """How Python walks a list that changes on the way."""
    position = 0
    while position < len(items):
        yield items[position]
        position += 1


def backwards(items: Any, /) -> Iterator[Any]:
    for position in range(len(items) - 1, -1, -1):
        yield items[position]


def numbered(iterable: Iterable[Any], start: int = 0) -> Iterator[tuple[int, Any]]:
    start |= 0
    for item in iterable:
        yield start, item
        start += 1


def zipped(lead: Iterable[Any], *others: Iterable[Any], strict: bool = False) -> Iterator[Any]:
    columns = tuple(tuple(other) for other in others)
    position = 0
    for item in lead:
        if any(position >= len(column) for column in columns):
            if strict:
                raise ValueError("zip() arguments differ in length")
            return
        yield item, *(column[position] for column in columns)
        position += 1
    if strict and any(position < len(column) for column in columns):
        raise ValueError("zip() arguments differ in length")


def mapped(function: Callable[..., Any], *iterables: Iterable[Any]) -> Iterator[Any]:
    for args in zipped(*iterables):
        yield function(*args)


def filtered(test: Key, items: Iterable[Any], /) -> Iterator[Any]:
    for item in items:
        if item if test is None else test(item):
            yield item


def chained(*iterables: Iterable[Any]) -> Iterator[Any]:
    for items in iterables:
        yield from items


def pairs(items: Iterable[Any], /) -> Iterator[tuple[Any, Any]]:
    last = None
    for item in items:
        if last is not None:
            yield last[0], item
        last = (item,)


def holds(items: Iterable[Any], wanted: Any) -> bool:
    return some(same(item, wanted) for item in items)


def distinct(items: Iterable[Any]) -> tuple[Any, ...]:
    seen: tuple[Any, ...] = ()
    for item in items:
        if not holds(seen, item):
            seen += (item,)
    return seen


def alike(a: tuple[Any, ...], b: tuple[Any, ...]) -> bool:
    return len(a) == len(b) and every(same(x, y) for x, y in zipped(a, b))


def compared(order: Callable[[Any, Any], Any], a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    for x, y in zipped(a, b):
        if not same(x, y):
            return order(x, y)
    return order(len(a), len(b))


def repeated(items: tuple[Any, ...], times: int) -> tuple[Any, ...]:
    return tuple(item for _ in range(times) for item in items)


def member_with(members: Iterable[enum.Enum], value: Any) -> enum.Enum:
    for member in members:
        if value is member or member.value == value:
            return member
    raise ValueError("no member has this value")
