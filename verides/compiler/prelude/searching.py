"""`bisect` and `heapq`. A heap's items end up in the very places that Python gives them."""

from typing import Any

from verides.compiler.prelude.hooks import give_up
from verides.compiler.prelude.iteration import Key


def _bisect(right: bool, a: Any, x: Any, low: int, high: int | None, key: Key) -> int:
    if low < 0:
        raise ValueError("lo must not be negative")
    high = len(a) if high is None or high == -1 else high
    while low < high:
        middle = (low + high) // 2
        rank = a[middle] if key is None else key(a[middle])
        if not x < rank if right else rank < x:
            low = middle + 1
        else:
            high = middle
    return low


def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    return _bisect(False, a, x, lo | 0, hi, key)


def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    return _bisect(True, a, x, lo | 0, hi, key)


def sought(keys: Any, wanted: Any) -> tuple[bool, int]:
    """Whether it is among some sorted keys, and if so where."""
    position = _bisect(False, keys, wanted, 0, len(keys) - 1, None)
    return keys[position] == wanted, position


def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


def _size(heap: Any) -> int:
    if not isinstance(heap, list):
        raise TypeError("a heap must be a list")
    return len(heap)


def _rise(heap: list[Any], item: Any, hole: int, top: int) -> None:
    while hole > top and item < heap[(hole - 1) // 2]:
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = item


def _settle(heap: list[Any], item: Any, top: int) -> None:
    """The hole at `top` sinks to a leaf, and the item rises from there."""
    hole = top
    while (child := 2 * hole + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[hole] = heap[child]
        hole = child
    _rise(heap, item, hole, top)


def heappush(heap: list[Any], item: Any, /) -> None:
    end = _size(heap)
    heap.append(item)
    _rise(heap, item, end, 0)


def heappop(heap: list[Any], /) -> Any:
    last = heap.pop(_size(heap) - 1)
    return heapreplace(heap, last) if heap else last


def heapreplace(heap: list[Any], item: Any, /) -> Any:
    if not _size(heap):
        raise IndexError("the heap is empty")
    least = heap[0]
    _settle(heap, item, 0)
    return least


def heappushpop(heap: list[Any], item: Any, /) -> Any:
    return heapreplace(heap, item) if _size(heap) and heap[0] < item else item


def heapify(heap: list[Any], /) -> None:
    for top in range(_size(heap) // 2 - 1, -1, -1):
        _settle(heap, heap[top], top)


def nsmallest(n: int, iterable: Any, key: Key = None) -> list[Any]:
    return _leading(n, iterable, key, reverse=False)


def nlargest(n: int, iterable: Any, key: Key = None) -> list[Any]:
    return _leading(n, iterable, key, reverse=True)


def _leading(n: int, iterable: Any, key: Key, reverse: bool) -> list[Any]:
    if n <= 0:
        give_up("asking a heap for no items")  # Whether `key` is then called depends on the size.
    return sorted(iterable, key=key, reverse=reverse)[:n]
