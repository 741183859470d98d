"""The `deque`, `Counter` and `defaultdict` that an event makes for itself."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from verides.compiler.prelude.containers import Dict, Items, Tuple
from verides.compiler.prelude.hooks import (
    become,
    boxed,
    content,
    default_factory,
    give_up,
    hashable,
    refuse,
)


def new_deque(iterable: Iterable[Any] = (), maxlen: int | None = None) -> Any:
    if maxlen is not None and not isinstance(maxlen, int):
        raise TypeError("maxlen must be an integer")
    if maxlen is not None and maxlen < 0:
        raise ValueError("maxlen must be non-negative")
    made = boxed(deque, ((), None if maxlen is None else maxlen + 0, 0))
    made.extend(iterable)
    return made


def _items(line: Items) -> Any:
    return content(line)[0]


def _hold(line: Items, items: Iterable[Any], keeps_front: bool = False) -> None:
    held, (_, most, changes) = tuple(items), content(line)
    if most is not None and len(held) > most:
        held = held[:most] if keeps_front else held[len(held) - most :]
    become(line, (held, most, changes + 1))


def _walk(line: Items, items: Iterable[Any], changes: int) -> Iterator[Any]:
    for item in items:
        yield item
        if content(line)[2] != changes:
            give_up("a deque that changes while a loop walks over it")


class Deque:
    """Its content is its items, its `maxlen` and how many times it has changed."""

    count = Tuple.count

    @property
    def maxlen(self: Items) -> Any:
        return content(self)[1]

    def __len__(self: Items) -> int:
        return len(_items(self))

    def __bool__(self: Items) -> bool:
        return len(self) > 0

    def __iter__(self: Items) -> Iterator[Any]:
        return _walk(self, _items(self), content(self)[2])

    def __reversed__(self: Items) -> Iterator[Any]:
        return _walk(self, reversed(_items(self)), content(self)[2])

    def __getitem__(self: Items, index: int) -> Any:
        return _items(self)[index]

    def __setitem__(self: Items, index: int, item: Any) -> None:
        items = list(_items(self))
        items[index] = item
        _hold(self, items)

    def __delitem__(self: Items, index: int) -> None:
        items = list(_items(self))
        del items[index]
        _hold(self, items)

    def index(self: Items, wanted: Any, /) -> Any:
        return _items(self).index(wanted)

    def append(self: Items, item: Any, /) -> None:
        _hold(self, (*_items(self), item))

    def appendleft(self: Items, item: Any, /) -> None:
        _hold(self, (item, *_items(self)), keeps_front=True)

    def extend(self: Items, more: Iterable[Any], /) -> None:
        if isinstance(more, (tuple, list, deque)):
            _hold(self, _items(self) + tuple(more))
        else:
            for item in more:  # A generator may look at the deque as it grows.
                self.append(item)

    def extendleft(self: Items, more: Iterable[Any], /) -> None:
        for item in tuple(more) if isinstance(more, deque) else more:
            self.appendleft(item)

    def insert(self: Items, index: int, item: Any, /) -> None:
        items = list(_items(self))
        items.insert(index, item)
        if len(self) == self.maxlen:
            raise IndexError("the deque is full")
        _hold(self, items)

    def pop(self: Items) -> Any:
        item = self[-1]
        _hold(self, _items(self)[:-1])
        return item

    def popleft(self: Items) -> Any:
        item = self[0]
        _hold(self, _items(self)[1:])
        return item

    def remove(self: Items, item: Any, /) -> None:
        del self[self.index(item)]

    def rotate(self: Items, steps: int = 1, /) -> None:
        items = _items(self)
        cut = -(steps | 0) % max(len(items), 1)
        _hold(self, items[cut:] + items[:cut])

    def reverse(self: Items) -> None:
        _hold(self, reversed(_items(self)))

    def clear(self: Items) -> None:
        _hold(self, ())

    def copy(self: Items) -> Any:
        return new_deque(_items(self), self.maxlen)


class _WithDefault(Dict):
    """A dict whose `__missing__` answers for the keys that it lacks."""

    def __len__(self: Items) -> int:
        return len(content(self))

    def __iter__(self: Items) -> Any:
        return iter(self.keys())

    def __getitem__(self: Items, key: Any) -> Any:
        return Dict.__getitem__(self, key) if key in self else self.__missing__(key)

    def get(self: Items, key: Any, default: Any = None, /) -> Any:
        return Dict.get(self, hashable(key), default)

    def pop(self: Items, key: Any, /, *default: Any) -> Any:
        if not default and key not in self:
            raise KeyError("the key is not there")
        return Dict.pop(self, key, *default)


class DefaultDict(_WithDefault):
    def __missing__(self: Items, key: Any) -> Any:
        factory = default_factory(self)
        if factory is None:
            raise KeyError("the key is not there")
        value = factory()
        if key in self:
            give_up("a factory that changes its own defaultdict")
        become(self, (*content(self), (key, value)))
        return value

    def copy(self: Items) -> Any:
        return defaultdict(default_factory(self), self)


def new_counter(other: Any = None, /, **more: Any) -> Any:
    made = boxed(Counter, ())
    made.update(other, **more)
    return made


def _count_of(pair: tuple[Any, Any]) -> Any:
    return pair[1]


def _positive(counts: Items) -> Any:
    return boxed(Counter, tuple(pair for pair in content(counts) if pair[1] > 0))


def _need_counter(other: Any) -> None:
    if type(other) is not Counter:
        refuse("arithmetic between a Counter and this", "use its update or subtract")


class Tally(_WithDefault):
    """`Counter`."""

    def __missing__(self: Items, key: Any) -> int:
        return 0

    def __delitem__(self: Items, key: Any) -> None:
        if key in self:
            Dict.__delitem__(self, key)

    def update(self: Items, other: Any = None, /, **more: Any) -> None:
        for given in (other, more):
            if isinstance(given, Mapping):
                was_empty = not self
                for key, count in given.items():
                    self[key] = count if was_empty else count + self.get(key, 0)
            elif given is not None:
                for key in given:
                    self[key] = self.get(key, 0) + 1

    def subtract(self: Items, other: Any = None, /, **more: Any) -> None:
        for given in (other, more):
            if isinstance(given, Mapping):
                for key, count in given.items():
                    self[key] = self.get(key, 0) - count
            elif given is not None:
                for key in given:
                    self[key] = self.get(key, 0) - 1

    def total(self: Items) -> Any:
        return sum(self.values())

    def most_common(self: Items, n: int | None = None) -> list[Any]:
        if n is None:
            return sorted(content(self), key=_count_of, reverse=True)
        return heapq.nlargest(n, content(self), key=_count_of)

    def copy(self: Items) -> Any:
        return boxed(Counter, content(self))

    def __add__(self: Items, other: Any) -> Any:
        _need_counter(other)
        kept = tuple((key, count + other[key]) for key, count in content(self))
        added = tuple(pair for pair in content(other) if pair[0] not in self)
        return _positive(boxed(Counter, kept + added))

    def __sub__(self: Items, other: Any) -> Any:
        _need_counter(other)
        kept = tuple((key, count - other[key]) for key, count in content(self))
        added = tuple((key, 0 - count) for key, count in content(other) if key not in self)
        return _positive(boxed(Counter, kept + added))

    def __lt__(self: Items, other: Any) -> bool:
        refuse("an order between Counters", "compare their counts, with all(...)")

    __le__ = __gt__ = __ge__ = __lt__
