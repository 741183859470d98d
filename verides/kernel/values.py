"""Immutable queues and arrays for a model's state. Every edit returns a new value.

They are written in the compiled subset, over `holding` and the edits of `rope`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from attrs import frozen

from verides.kernel.contracts import Collection
from verides.kernel.errors import ModelError
from verides.kernel.keeping import admit
from verides.kernel.records import assemble
from verides.kernel.rope import Rope, appended, deleted, inserted, replaced, rope

T = TypeVar("T")
C = TypeVar("C", bound="_Items[Any]")


@frozen(init=False, repr=False)
class _Items(Collection, Generic[T]):
    items: Rope[T]
    capacity: int | None

    def __init__(self, items: Iterable[T] = (), *, capacity: int | None = None) -> None:
        if capacity is not None and not capacity >= 0:
            raise ModelError(f"a capacity is zero or more, not {capacity!r}")
        held = rope(items)
        for item in held:
            admit(item, "an item")
        self.__attrs_init__(held, capacity)

    def _position(self, index: int) -> int:
        position = index + len(self.items) if index < 0 else index
        if not 0 <= position < len(self.items):
            raise IndexError(f"no item {index} among the {len(self)} of a {type(self).__name__}")
        return position

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __getitem__(self, index: int) -> T:
        return self.items[self._position(index)]

    def __contains__(self, item: object) -> bool:
        return item in self.items

    def find(self, test: Callable[[T], object]) -> int | None:
        """The index of the first item that passes `test`, or None."""
        for index, item in enumerate(self.items):
            if test(item):
                return index
        return None

    def index(self, item: T) -> int:
        found = self.find(lambda other: other == item)
        if found is None:
            raise ValueError(f"{item!r} is not in the {type(self).__name__}")
        return found

    def count(self, item: T) -> int:
        return sum(1 for other in self.items if other == item)

    def __repr__(self) -> str:
        limit = "" if self.capacity is None else f", capacity={self.capacity}"
        return f"{type(self).__name__}({list(self.items)!r}{limit})"


_new = object.__new__
_set_items, _set_capacity = (vars(_Items)[name].__set__ for name in ("items", "capacity"))


def holding(collection: C, items: Rope[Any]) -> C:
    """A collection of the same kind and capacity. It is `assemble`, in a quarter of the time."""
    made = _new(type(collection))
    _set_items(made, items)
    _set_capacity(made, collection.capacity)
    return made


class Array(_Items[T]):
    """A row of fixed length whose items are replaced by index, in O(log n)."""

    __slots__ = ()

    def set(self, index: int, item: T) -> Self:
        admit(item, "an item")
        return holding(self, replaced(self.items, self._position(index), item))


class _Line(_Items[T]):
    __slots__ = ()

    @property
    def full(self) -> bool:
        return self.capacity is not None and len(self.items) >= self.capacity

    def _next(self) -> int:
        return 0

    def _without(self, position: int) -> Self:
        return holding(self, deleted(self.items, position))

    def _inserting(self, position: int, item: T) -> Self:
        admit(item, "an item")
        return holding(self, inserted(self.items, position, item))

    def peek(self) -> T:
        """The item that leaves next."""
        if not self.items:
            raise IndexError(f"the {type(self).__name__} is empty")
        return self.items[self._next()]

    def pop(self) -> tuple[T, Self]:
        """The item that leaves next, and the rest."""
        return self.peek(), self._without(self._next())

    def pop_at(self, index: int) -> tuple[T, Self]:
        position = self._position(index)
        return self.items[position], self._without(position)

    def remove(self, item: T) -> Self:
        """Without the first item equal to this one, which must be there."""
        return self._without(self.index(item))

    def discard(self, item: T) -> Self:
        """Without the first item equal to this one, if there is one."""
        found = self.find(lambda other: other == item)
        return self if found is None else self._without(found)


class Queue(_Line[T]):
    """First in, first out. Index 0 leaves next."""

    __slots__ = ()

    def push(self, item: T) -> Self:
        admit(item, "an item")
        return holding(self, appended(self.items, item))

    def pop(self) -> tuple[T, Self]:
        if not self.items:
            raise IndexError(f"the {type(self).__name__} is empty")
        return self.items[0], holding(self, deleted(self.items, 0))

    def push_front(self, item: T) -> Self:
        return self._inserting(0, item)

    def insert(self, index: int, item: T) -> Self:
        """With the item at this index, from 0 (the front) to the length (the back)."""
        if not 0 <= index <= len(self.items):
            raise IndexError(f"no place {index} in a Queue of {len(self)}")
        return self._inserting(index, item)


class Stack(_Line[T]):
    """Last in, first out. As in a list, index -1 leaves next."""

    __slots__ = ()

    def _next(self) -> int:
        return len(self.items) - 1

    def push(self, item: T) -> Self:
        return self._inserting(len(self.items), item)


@frozen(init=False, repr=False)
class PriorityQueue(_Line[T]):  # type: ignore[override]
    """The lowest priority leaves first, and equals leave in order of arrival."""

    priorities: Rope[Any]

    def __init__(self, *, capacity: int | None = None) -> None:
        empty: Queue[T] = Queue(capacity=capacity)
        self.__attrs_init__(empty.items, capacity, ())

    def _without(self, position: int) -> Self:
        items, priorities = deleted(self.items, position), deleted(self.priorities, position)
        return assemble(type(self), items, self.capacity, priorities)

    def push(self, item: T, priority: Any = 0) -> Self:
        """`priority` is a number, or a tuple of numbers."""
        admit((item, priority), "an item")
        if priority != priority:
            raise ValueError("a priority cannot be NaN")
        low, high = 0, len(self.items)
        while low < high:
            middle = (low + high) // 2
            if priority < self.priorities[middle]:
                high = middle
            else:
                low = middle + 1
        items, ranks = inserted(self.items, low, item), inserted(self.priorities, low, priority)
        return assemble(type(self), items, self.capacity, ranks)
