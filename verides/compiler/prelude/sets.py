"""Sets, each held as a tuple of distinct items. Only a `SortedSet` has an order."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import Any

from verides.compiler.prelude.hooks import (
    become,
    boxed,
    content,
    give_up,
    hashable,
    need_one_spelling,
    ordinals,
    same,
)
from verides.compiler.prelude.iteration import members, position_of
from verides.kernel.rope import deleted, inserted
from verides.kernel.sets import SortedSet

Items = Any


def _precedes(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        for x, y in zip(a, b, strict=False):
            if not same(x, y):
                return _precedes(x, y)
        return len(a) < len(b)
    if isinstance(a, numbers.Real) and isinstance(b, numbers.Real):
        return a < b
    first, second = ordinals(a, b)
    return first < second


def _with(kind: type, items: Items, more: Iterable[Any]) -> Items:
    for item in members(more):
        if kind is SortedSet:
            need_one_spelling(items, (item,))
        if hashable(item) not in items:
            if kind is SortedSet:
                items = inserted(items, sum(_precedes(other, item) for other in items), item)
            else:
                items = (*items, item)
    return items


def _without(items: Items, unwanted: Iterable[Any]) -> Items:
    for item in members(unwanted):
        position = position_of(items, hashable(item))
        if position is not None:
            items = deleted(items, position)
    return items


def _shared(items: Items, other: Iterable[Any]) -> Items:
    wanted = hashable(tuple(members(other)))
    need_one_spelling(items, wanted)
    return tuple(item for item in items if item in wanted)


def _distinct(given: Iterable[Any]) -> Items:
    """Ints that only rise, as those of a set in the state do, need no search."""
    if isinstance(given, (set, frozenset)):
        return content(given)
    items: Items = ()
    is_rising, last = True, 0
    for item in given:
        if is_rising and isinstance(item, int) and (len(items) == 0 or last < item):
            last, items = int(item), (*items, item)
        else:
            is_rising = False
            if hashable(item) not in items:
                items = (*items, item)
    return items


def _in_order(distinct: Items) -> Items:
    """A set is mostly a copy of one in the state, and then few items are out of place."""
    items: Items = ()
    for item in distinct:
        need_one_spelling(items, (item,))
        if len(items) == 0 or _precedes(items[-1], item):
            items = (*items, item)
        else:
            items = inserted(items, sum(_precedes(other, item) for other in items), item)
    return items


def made(kind: type, items: Iterable[Any] = (), /) -> Any:
    if kind is SortedSet and type(items) is not kind:
        return boxed(kind, _in_order(_distinct(items)))
    return boxed(kind, _distinct(items))


def _left(a: Items, b: Items) -> Any:
    """The operand whose class the result has. A `SortedSet` also answers from the right."""
    if not isinstance(b, (set, frozenset)):
        give_up("an operator between a set and something else")
    return made(SortedSet, a) if type(a) is frozenset and type(b) is SortedSet else a


class FrozenSet:
    def __len__(self: Items) -> int:
        return len(content(self))

    def __contains__(self: Items, item: Any) -> bool:
        return hashable(item) in content(self)

    def copy(self: Items) -> Any:
        return made(type(self), self)

    def union(self: Items, *others: Iterable[Any]) -> Any:
        items = content(self)
        for other in others:
            items = _with(type(self), items, other)
        return boxed(type(self), items)

    def difference(self: Items, *others: Iterable[Any]) -> Any:
        items = content(self)
        for other in others:
            items = _without(items, other)
        return boxed(type(self), items)

    def intersection(self: Items, other: Iterable[Any], /) -> Any:
        return boxed(type(self), _shared(content(self), other))

    def symmetric_difference(self: Items, other: Iterable[Any], /) -> Any:
        theirs = made(frozenset, other)
        return self.difference(theirs).union(_without(content(theirs), self))

    def issubset(self: Items, other: Iterable[Any], /) -> bool:
        theirs = hashable(tuple(members(other)))
        return all(item in theirs for item in content(self))

    def issuperset(self: Items, other: Iterable[Any], /) -> bool:
        return all(item in self for item in members(other))

    def isdisjoint(self: Items, other: Iterable[Any], /) -> bool:
        return not any(item in self for item in members(other))

    def __or__(self: Items, other: Items) -> Any:
        if type(self) is frozenset and type(other) is SortedSet:
            return other.union(self)  # The state's is likely the larger.
        return _left(self, other).union(other)

    def __sub__(self: Items, other: Items) -> Any:
        return _left(self, other).difference(other)

    def __and__(self: Items, other: Items) -> Any:
        return _left(self, other).intersection(other)

    def __xor__(self: Items, other: Items) -> Any:
        return _left(self, other).symmetric_difference(other)

    def __eq__(self: Items, other: Items) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        return len(self) == len(other) and self.issubset(other)

    def __le__(self: Items, other: Items) -> Any:
        return self.issubset(other) if isinstance(other, (set, frozenset)) else NotImplemented

    def __lt__(self: Items, other: Items) -> Any:
        if not isinstance(other, (set, frozenset)):
            return NotImplemented
        return len(self) < len(other) and self.issubset(other)


class Set(FrozenSet):
    def add(self: Items, item: Any, /) -> None:
        self.update((item,))

    def update(self: Items, other: Iterable[Any], /) -> None:
        become(self, content(self.union(other)))

    def discard(self: Items, item: Any, /) -> None:
        become(self, _without(content(self), (item,)))

    def remove(self: Items, item: Any, /) -> None:
        if item not in self:
            raise KeyError("the item is not there")
        self.discard(item)

    def clear(self: Items) -> None:
        become(self, ())

    def __ior__(self: Items, other: Items) -> Any:
        become(self, content(self | other))
        return self

    def __isub__(self: Items, other: Items) -> Any:
        become(self, content(self - other))
        return self

    def __iand__(self: Items, other: Items) -> Any:
        become(self, content(self & other))
        return self
