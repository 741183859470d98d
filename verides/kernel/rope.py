"""A persistent sequence: a plain tuple while short, a B-tree of tuples once long.

Indexing and the three edits take O(log n), and an edit shares all but one path with its source.
Positions are never negative here; callers check them.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any, Generic, TypeAlias, TypeVar

T = TypeVar("T")
WIDTH = 32
SHORT = 128
"""So many items are quicker to copy than to keep as a tree."""
_first = itemgetter(0)


class Branch(Generic[T]):
    """A long sequence. It equals, and hashes as, the tuple of its items."""

    __slots__ = ("children", "first", "sizes", "starts")

    def __init__(self, children: tuple[Rope[T], ...], sizes: tuple[int, ...] = ()) -> None:
        self.children = children
        self.first: T = children[0][0]
        self.sizes = sizes or tuple(map(len, children))
        self.starts = (0, *accumulate(self.sizes))

    def locate(self, position: int) -> tuple[int, int]:
        child = bisect_right(self.starts, position, 0, len(self.children)) - 1
        return child, position - self.starts[child]

    def spliced(self, child: int, pieces: tuple[Rope[T], ...]) -> Branch[T]:
        """With these pieces in place of one child."""
        children = self.children[:child] + pieces + self.children[child + 1 :]
        return Branch(children, (*self.sizes[:child], *map(len, pieces), *self.sizes[child + 1 :]))

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, position: int) -> T:
        if position == 0:
            return self.first
        child, offset = self.locate(position)
        return self.children[child][offset]

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.children)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Branch | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return rope, (tuple(self),)


Rope: TypeAlias = "tuple[T, ...] | Branch[T]"


def rope(items: Iterable[T]) -> Rope[T]:
    level: tuple[Any, ...] = tuple(items)
    if len(level) <= SHORT:
        return level
    level = _chunks(level)
    while len(level) > WIDTH:
        level = tuple(map(Branch, _chunks(level)))
    return Branch(level)


def inserted(items: Rope[T], position: int, item: T) -> Rope[T]:
    if isinstance(items, tuple):
        longer = items[:position] + (item,) + items[position:]  # noqa: RUF005  # It is quicker.
        return longer if len(longer) <= SHORT else rope(longer)
    pieces = _grown(items, position, item)
    return pieces[0] if len(pieces) == 1 else Branch(pieces)


def appended(items: Rope[T], item: T) -> Rope[T]:
    if type(items) is tuple and len(items) < SHORT:
        return items + (item,)  # noqa: RUF005  # It is quicker.
    return inserted(items, len(items), item)


def deleted(items: Rope[T], position: int) -> Rope[T]:
    if isinstance(items, tuple):
        return items[:position] + items[position + 1 :] if position else items[1:]
    child, offset = items.locate(position)
    rest = deleted(items.children[child], offset)
    if rest or len(items.children) > 2:
        return items.spliced(child, (rest,) if rest else ())
    return items.children[1 - child] if len(items.children) == 2 else ()


def replaced(items: Rope[T], position: int, item: T) -> Rope[T]:
    if isinstance(items, tuple):
        return (*items[:position], item, *items[position + 1 :])
    child, offset = items.locate(position)
    return items.spliced(child, (replaced(items.children[child], offset, item),))


def rank(items: Rope[Any], item: Any) -> int:
    """Where an item is, or belongs, in a sorted rope that has no two equal items."""
    if isinstance(items, tuple):
        return bisect_left(items, item)
    child = bisect_right(items.children, item, 1, key=_first) - 1
    return items.starts[child] + rank(items.children[child], item)


def _grown(items: Rope[T], position: int, item: T) -> tuple[Rope[T], ...]:
    """The node with one more item, cut in two if it no longer fits."""
    if isinstance(items, tuple):
        return _halves((*items[:position], item, *items[position:]))
    child, offset = items.locate(position)
    grown = items.spliced(child, _grown(items.children[child], offset, item))
    return (grown,) if len(grown.children) <= WIDTH else tuple(map(Branch, _halves(grown.children)))


def _halves(parts: tuple[T, ...]) -> tuple[tuple[T, ...], ...]:
    middle = len(parts) // 2
    return (parts,) if len(parts) <= WIDTH else (parts[:middle], parts[middle:])


def _chunks(parts: tuple[T, ...]) -> tuple[tuple[T, ...], ...]:
    return tuple(parts[start : start + WIDTH] for start in range(0, len(parts), WIDTH))
