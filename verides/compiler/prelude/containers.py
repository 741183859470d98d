"""The methods of tuples, and of the lists and dicts that an event makes for itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from verides.compiler.prelude.hooks import become, content, same
from verides.compiler.prelude.iteration import Key
from verides.kernel.rope import deleted, inserted, replaced

Items = Any


def _position(items: Items, index: int) -> int:
    position = index + len(items) if index < 0 else index | 0
    if not 0 <= position < len(items):
        raise IndexError("index out of range")
    return position


def _edit(edit: Any, container: Items, *args: Any) -> None:
    become(container, edit(content(container), *args))


class Tuple:
    def index(self: Items, wanted: Any, /) -> int:
        for position, item in enumerate(self):
            if same(item, wanted):
                return position
        raise ValueError("the item is not there")

    def count(self: Items, wanted: Any, /) -> int:
        return sum(same(item, wanted) for item in self)


class List(Tuple):
    def append(self: Items, item: Any, /) -> None:
        become(self, (*content(self), item))

    def extend(self: Items, more: Iterable[Any], /) -> None:
        added = tuple(more)
        become(self, content(self) + added)

    def insert(self: Items, index: int, item: Any, /) -> None:
        position = max(0, index + len(self)) if index < 0 else min(index | 0, len(self))
        _edit(inserted, self, position, item)

    def pop(self: Items, index: int = -1, /) -> Any:
        item = self[index]
        del self[index]
        return item

    def remove(self: Items, item: Any, /) -> None:
        del self[self.index(item)]

    def clear(self: Items) -> None:
        become(self, ())

    def copy(self: Items) -> list[Any]:
        return list(self)

    def reverse(self: Items) -> None:
        become(self, tuple(reversed(self)))

    def sort(self: Items, *, key: Key = None, reverse: bool = False) -> None:
        become(self, tuple(sorted(self, key=key, reverse=reverse)))

    def __setitem__(self: Items, index: int, item: Any) -> None:
        _edit(replaced, self, _position(self, index), item)

    def __delitem__(self: Items, index: int) -> None:
        _edit(deleted, self, _position(self, index))


def _find(mapping: Items, wanted: Any) -> int | None:
    for position, (key, _) in enumerate(content(mapping)):
        if same(key, wanted):
            return position
    return None


class Dict:
    def get(self: Items, key: Any, default: Any = None, /) -> Any:
        for other, value in content(self):
            if same(other, key):
                return value
        return default

    def items(self: Items) -> Iterator[tuple[Any, Any]]:
        size = len(self)
        for position in range(size):
            yield content(self)[position]
            if len(self) != size:
                raise RuntimeError("dictionary changed size during iteration")

    def keys(self: Items) -> Iterator[Any]:
        return (key for key, _ in Dict.items(self))

    def values(self: Items) -> Iterator[Any]:
        return (value for _, value in Dict.items(self))

    def update(self: Items, other: Any = (), /, **more: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value
        for key, value in more.items():
            self[key] = value

    def copy(self: Items) -> dict[Any, Any]:
        return new_dict(self)

    def __contains__(self: Items, key: Any) -> bool:
        return _find(self, key) is not None

    def __getitem__(self: Items, key: Any) -> Any:
        for other, value in content(self):
            if same(other, key):
                return value
        raise KeyError("the key is not there")

    def __setitem__(self: Items, key: Any, value: Any) -> None:
        position = _find(self, key)
        if position is None:
            become(self, (*content(self), (key, value)))
        else:
            _edit(replaced, self, position, (content(self)[position][0], value))


def new_dict(other: Any = (), /, **more: Any) -> dict[Any, Any]:
    made: dict[Any, Any] = {}
    made.update(other, **more)
    return made
