"""The built-ins that walk over an iterable."""

import enum
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from verides.compiler.prelude.hooks import content, give_up, is_fixed, refuse, same
from verides.kernel.rope import inserted

Key = Callable[[Any], Any] | None
_COMPENSATED: tuple[type, ...] = ((float,) if sys.version_info >= (3, 12) else ()) + (
    (int, bool) if sys.version_info >= (3, 14) else ()
)
"""The items that this Python's `sum` adds to a float with Neumaier's correction."""


class _Omitted(enum.Enum):
    DEFAULT = "no default"


OMITTED: Any = _Omitted.DEFAULT


def every(items: Iterable[Any]) -> bool:
    return not _finds(False, items)


def some(items: Iterable[Any]) -> bool:
    return _finds(True, items)


def _finds(truth: bool, items: Iterable[Any]) -> bool:
    for item in items:
        if item if truth else not item:
            break
    else:
        return False
    return True


def members(items: Iterable[Any]) -> Iterable[Any]:
    """The items, for a use in which their order does not matter."""
    return content(items) if isinstance(items, (set, frozenset)) else items


def _unordered(items: Iterable[Any], key: Key) -> Iterable[Any]:
    """Where no two of a set's items tie, any order gives the same ranking."""
    if key is not None or not isinstance(items, (set, frozenset)):
        return items
    for item in content(items):
        _need_no_ties(item)
    return members(items)


def _need_no_ties(item: Any) -> None:
    if isinstance(item, tuple):
        for part in item:
            _need_no_ties(part)
    elif isinstance(item, (int, float, str)):
        _need_total_order(item)
    else:
        refuse("ranking a set of records, which may tie", "keep them in a tuple")


def _need_total_order(rank: Any) -> None:
    if isinstance(rank, (set, frozenset)) or rank != rank:
        give_up("sorting by NaN or by sets")


def total(items: Iterable[Any], /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError("sum() can't sum strings")
    result, error, roundings = start, 0.0, 0
    for item in items:
        grown = result + item
        is_plain = _COMPENSATED and type(result) is float and type(item) in _COMPENSATED
        if is_plain and isinstance(result, float) and isinstance(item, _COMPENSATED):
            term: Any = item
            larger = abs(result) >= abs(float(term))
            error += (result - grown) + term if larger else (term - grown) + result
        if _COMPENSATED and type(result) is float:
            roundings += 1  # Adding an int rounds too, corrected or not.
        result = grown
    # One addition is already correctly rounded, so the sum of two is plain `a + b` to a proof.
    return result + error if roundings > 1 and error and math.isfinite(error) else result


def product(items: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def least(*args: Any, key: Key = None, default: Any = OMITTED) -> Any:
    return _best(False, args, key, default)


def greatest(*args: Any, key: Key = None, default: Any = OMITTED) -> Any:
    return _best(True, args, key, default)


def _best(largest: bool, args: tuple[Any, ...], key: Key, default: Any) -> Any:
    if len(args) != 1 and default is not OMITTED:
        raise TypeError("a default needs a single iterable")
    best = None
    for item in _unordered(args[0], key) if len(args) == 1 else args:
        rank = item if key is None else key(item)
        if best is None or (rank > best[0] if largest else rank < best[0]):
            best = rank, item
    if best is not None:
        return best[1]
    if default is OMITTED:
        raise ValueError("min or max of an empty sequence")
    return default


def in_order(items: Iterable[Any], /, *, key: Key = None, reverse: bool = False) -> list[Any]:
    """A stable sort, by insertion."""
    ranks: Any = ()
    result: Any = ()
    for item in tuple(_unordered(items, key)):
        rank = item if key is None else key(item)
        _need_total_order(rank)
        position = _place(result if key is None else ranks, rank, reverse)
        result = inserted(result, position, item)
        if key is not None:
            ranks = inserted(ranks, position, rank)
    return list(result)


def _place(ranks: tuple[Any, ...], rank: Any, reverse: bool) -> int:
    if is_fixed(len(ranks)) and len(ranks) <= 16:  # Counting then needs no loop.
        return sum(0 if (other < rank if reverse else rank < other) else 1 for other in ranks)
    low, high = 0, len(ranks)
    while low < high:
        middle = (low + high) // 2
        if ranks[middle] < rank if reverse else rank < ranks[middle]:
            high = middle
        else:
            low = middle + 1
    return low


def first(items: Iterator[Any], default: Any = OMITTED, /) -> Any:
    for item in items:
        return item
    if default is OMITTED:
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
    return _down_from(len(items) - 1, items)


def _down_from(last: int, items: Any) -> Iterator[Any]:
    for position in range(last, -1, -1):
        if isinstance(items, list) and position >= len(items):
            return
        yield items[position]


def strided(items: Any, start: int | None, stop: int | None, step: int | None) -> tuple[Any, ...]:
    """A slice with a step."""
    step = 1 if step is None else step
    low, high = (-1, len(items) - 1) if step < 0 else (0, len(items))

    def clamped(bound: int) -> int:
        return min(max((bound | 0) + len(items) if bound < 0 else bound | 0, low), high)

    begin = (high if step < 0 else low) if start is None else clamped(start)
    end = (low if step < 0 else high) if stop is None else clamped(stop)
    return tuple(items[position] for position in range(begin, end, step))


def numbered(iterable: Iterable[Any], start: int = 0) -> Iterator[tuple[int, Any]]:
    start |= 0
    for item in iterable:
        yield start, item
        start += 1


def zipped(before: Any, lead: Iterable[Any], after: Any, strict: bool) -> Iterator[Any]:
    """`lead` is walked no further than Python would walk it. The other columns are indexed."""
    position = 0
    if not strict and _has_ended(before, position):
        return
    for item in lead:
        if _has_ended((*before, *after), position):
            if strict:
                raise ValueError("zip() arguments differ in length")
            return
        yield *(each[position] for each in before), item, *(each[position] for each in after)
        position += 1
        if not strict and _has_ended(before, position):
            return
    if strict and any(position < len(column) for column in (*before, *after)):
        raise ValueError("zip() arguments differ in length")


def _has_ended(columns: Any, position: int) -> bool:
    return any(position >= len(column) for column in columns)


def mapped(function: Callable[..., Any], items: Any, /, *more: Any) -> Iterator[Any]:
    return starred(function, zip(items, *more, strict=False))


def starred(function: Callable[..., Any], calls: Iterable[Any], /) -> Iterator[Any]:
    for args in calls:
        yield function(*args)


def filtered(test: Key, items: Iterable[Any], /) -> Iterator[Any]:
    for item in items:
        if item if test is None else test(item):
            yield item


def chained(*iterables: Iterable[Any]) -> Iterator[Any]:
    return flattened(iterables)


def flattened(iterables: Iterable[Iterable[Any]], /) -> Iterator[Any]:
    for items in iterables:
        yield from items


def counting(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


def accumulated(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    running = OMITTED
    if initial is not None:
        running = initial
        yield initial
    for item in iterable:
        if running is OMITTED:
            running = item
        else:
            running = running + item if func is None else func(running, item)
        yield running


def between(items: Iterable[Any], bound: int | None, /, *more: int | None) -> Iterator[Any]:
    """`islice`."""
    if len(more) > 1:
        refuse("islice with a step", "slice a tuple")
    start, stop = (bound or 0, more[0]) if more else (0, bound)
    if start < 0 or (stop is not None and stop < 0):
        raise ValueError("the bounds of islice must not be negative")
    return _between(items, start | 0, None if stop is None else max(start, stop | 0))


def _between(items: Iterable[Any], start: int, stop: int | None) -> Iterator[Any]:
    if stop != 0:
        for count, item in enumerate(items, 1):
            if count > start:
                yield item
            if count == stop:
                return


def repeating(item: Any, times: int | None = None) -> Iterator[Any]:
    return (item for _ in (counting() if times is None else range(times)))


def taken_while(test: Callable[[Any], Any], items: Iterable[Any], /) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


def dropped_while(test: Callable[[Any], Any], items: Iterable[Any], /) -> Iterator[Any]:
    has_begun = False
    for item in items:
        if has_begun or not test(item):
            has_begun = True
            yield item


def rejected(test: Key, items: Iterable[Any], /) -> Iterator[Any]:
    return (item for item in items if not (item if test is None else test(item)))


def compressed(data: Iterable[Any], selectors: Iterable[Any]) -> Iterator[Any]:
    return (item for item, is_wanted in zip(data, selectors, strict=False) if is_wanted)


def crossed(*iterables: Iterable[Any], repeat: int = 1) -> Iterator[tuple[Any, ...]]:
    if repeat | 0 < 0:
        raise ValueError("repeat must not be negative")
    return _crossed(*(tuple(tuple(items) for items in iterables) * repeat))


def _crossed(*pools: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if not pools:
        yield ()
        return
    for item in pools[0]:
        for rest in _crossed(*pools[1:]):
            yield item, *rest


def combinations(iterable: Iterable[Any], r: int) -> Iterator[tuple[Any, ...]]:
    if r | 0 < 0:
        raise ValueError("r must not be negative")
    return _combinations(tuple(iterable), 0, *range(r))


def _combinations(pool: tuple[Any, ...], start: int, *places: int) -> Iterator[tuple[Any, ...]]:
    if not places:
        yield ()
        return
    for position in range(start, len(pool)):
        for rest in _combinations(pool, position + 1, *places[1:]):
            yield pool[position], *rest


def pairs(items: Iterable[Any], /) -> Iterator[tuple[Any, Any]]:
    last = None
    for item in items:
        if last is not None:
            yield last[0], item
        last = (item,)


def holds(items: Iterable[Any], wanted: Any) -> bool:
    return some(same(item, wanted) for item in items)


def position_of(items: Iterable[Any], wanted: Any) -> int | None:
    for position, item in enumerate(items):
        if same(item, wanted):
            return position
    return None


def alike(a: tuple[Any, ...], b: tuple[Any, ...]) -> bool:
    return len(a) == len(b) and every(same(x, y) for x, y in zip(a, b, strict=False))


def compared(order: Callable[[Any, Any], Any], a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    for x, y in zip(a, b, strict=False):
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
