"""The methods of tuples, and of the lists and dicts that an event makes for itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from verides.compiler.prelude.hooks import (
    become,
    boxed,
    content,
    give_up,
    has_known_keys,
    hashable,
    is_known_key,
    refuse,
    same,
    value_of_known_key,
    with_known_key_set,
)
from verides.compiler.prelude.iteration import OMITTED, Key, holds, position_of
from verides.kernel.mappings import FrozenDict
from verides.kernel.rope import deleted, inserted, replaced

Items = Any
_EMPTY: dict[Any, Any] = {}
KEYS, VALUES, ITEMS = type(_EMPTY.keys()), type(_EMPTY.values()), type(_EMPTY.items())


def _position(items: Items, index: int) -> int:
    index |= 0  # As in Python, a wrong type is found first.
    position = index + len(items) if index < 0 else index
    if not 0 <= position < len(items):
        raise IndexError("index out of range")
    return position


def _edit(edit: Any, container: Items, *args: Any) -> None:
    become(container, edit(content(container), *args))


class Tuple:
    def index(self: Items, wanted: Any, start: int = 0, /) -> int:
        position = position_of(self[start | 0 :] if start else self, wanted)
        if position is None:
            raise ValueError("the item is not there")
        return position + (max(0, start + len(self)) if start < 0 else start)

    def count(self: Items, wanted: Any, /) -> int:
        return sum(same(item, wanted) for item in self)


def item_at(items: Items, index: Any, /) -> Any:
    """`items.__getitem__`, as in `min(range(3), key=loads.__getitem__)`."""
    return items[index]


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
    return position_of((key for key, _ in content(mapping)), hashable(wanted))


class View:
    """The keys, values or items of a dict, which is its content."""

    def __len__(self: Items) -> int:
        return len(content(self))

    def __contains__(self: Items, wanted: Any) -> bool:
        return holds(self, wanted if type(self) is VALUES else hashable(wanted))

    def __iter__(self: Items) -> Iterator[Any]:
        mapping = content(self)
        if type(mapping) is FrozenDict:
            for pair in content(mapping):
                yield pair if type(self) is ITEMS else pair[type(self) is VALUES]
            return
        size = len(mapping)
        for position in range(size):
            pair = content(mapping)[position]
            yield pair if type(self) is ITEMS else pair[type(self) is VALUES]
            if len(mapping) != size:
                raise RuntimeError("dictionary changed size during iteration")
            if not same(content(mapping)[position][0], pair[0]):
                give_up("a dict whose keys change while a loop walks over it")


class Dict:
    def get(self: Items, key: Any, default: Any = None, /) -> Any:
        if has_known_keys(self, key):
            return value_of_known_key(self, key) if is_known_key(self, key) else default
        for other, value in content(self):
            if same(other, key):
                return value
        return default

    def items(self: Items) -> Any:
        return boxed(ITEMS, self)

    def keys(self: Items) -> Any:
        return boxed(KEYS, self)

    def values(self: Items) -> Any:
        return boxed(VALUES, self)

    def setdefault(self: Items, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self: Items, key: Any, default: Any = OMITTED, /) -> Any:
        if default is not OMITTED and key not in self:
            return default
        value = self[key]
        del self[key]
        return value

    def __delitem__(self: Items, key: Any) -> None:
        position = _find(self, key)
        if position is None:
            raise KeyError("the key is not there")
        _edit(deleted, self, position)

    def update(self: Items, other: Any = (), /, **more: Any) -> None:
        if type(other) in (dict, FrozenDict) and len(self) == 0:
            become(self, content(other))
        else:
            for key, value in other.items() if isinstance(other, Mapping) else other:
                self[key] = value
        for key, value in more.items():
            self[key] = value

    def clear(self: Items) -> None:
        become(self, ())

    def copy(self: Items) -> dict[Any, Any]:
        return new_dict(self)

    def __contains__(self: Items, key: Any) -> bool:
        if has_known_keys(self, key):
            return is_known_key(self, key)
        return _find(self, key) is not None

    def __getitem__(self: Items, key: Any) -> Any:
        if has_known_keys(self, key):
            if not is_known_key(self, key):
                raise KeyError("the key is not there")
            return value_of_known_key(self, key)
        for other, value in content(self):
            if same(other, key):
                return value
        raise KeyError("the key is not there")

    def __setitem__(self: Items, key: Any, value: Any) -> None:
        if has_known_keys(self, key):
            if is_known_key(self, key):
                become(self, with_known_key_set(self, key, value))
            else:
                become(self, (*content(self), (key, value)))
            return
        position = _find(self, key)
        if position is None:
            become(self, (*content(self), (key, value)))
        else:
            _edit(replaced, self, position, (content(self)[position][0], value))


def new_dict(other: Any = (), /, **more: Any) -> dict[Any, Any]:
    made: dict[Any, Any] = {}
    made.update(other, **more)
    return made


def dict_of_keys(keys: Iterable[Any], value: Any = None, /) -> dict[Any, Any]:
    return new_dict((key, value) for key in keys)


def assign_slice(items: Any, start: int | None, stop: int | None, new: Iterable[Any]) -> None:
    if not isinstance(items, list):
        refuse("a change in place", "copy it with list(...)")
    added, held = tuple(new), content(items)
    head = () if start is None else held[:start]
    tail = () if stop is None else held[max(len(head), len(held[:stop])) :]
    become(items, head + added + tail)


def merged(a: dict[Any, Any], b: dict[Any, Any]) -> dict[Any, Any]:
    return {**a, **b}


def equal_dicts(a: dict[Any, Any], b: dict[Any, Any]) -> bool:
    return len(a) == len(b) and all(key in b and same(value, b[key]) for key, value in content(a))
