"""Frozensets in a state iterate in sorted order.

Python's own order depends on the hash seed and on how the set was built, so equal states would
have different futures.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator
from typing import Any

from verides.kernel.contracts import Collection
from verides.kernel.records import assemble, field_names


def _keeping_order(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        result = operation(*operands)
        return result if result is NotImplemented else SortedSet(result)

    return method


class SortedSet(frozenset[Any]):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=_rank))

    def __repr__(self) -> str:
        return f"frozenset({{{', '.join(map(repr, self))}}})" if self else "frozenset()"

    __and__ = __rand__ = _keeping_order(frozenset.__and__)
    __or__ = __ror__ = _keeping_order(frozenset.__or__)
    __xor__ = __rxor__ = _keeping_order(frozenset.__xor__)
    __sub__ = _keeping_order(frozenset.__sub__)
    __rsub__ = _keeping_order(vars(frozenset)["__rsub__"])
    copy = _keeping_order(frozenset.copy)
    difference = _keeping_order(frozenset.difference)
    intersection = _keeping_order(frozenset.intersection)
    symmetric_difference = _keeping_order(frozenset.symmetric_difference)
    union = _keeping_order(frozenset.union)


def _rank(item: Any) -> tuple[int, Any]:
    if isinstance(item, tuple):
        return 2, tuple(map(_rank, item))
    if isinstance(item, frozenset):
        return 3, sorted(map(_rank, item))
    return (0, item) if isinstance(item, numbers.Real) else (1, repr(item))


def with_sorted_sets(value: Any) -> Any:
    """The value with each frozenset in its records and tuples sorted; itself if there is none."""
    cls = type(value)
    if cls is frozenset:
        return SortedSet(value)
    names = None if isinstance(value, Collection) else field_names(cls)
    parts = value if cls is tuple else [getattr(value, name) for name in names or ()]
    fresh = [with_sorted_sets(part) for part in parts]
    if all(new is old for new, old in zip(fresh, parts, strict=True)):
        return value
    return tuple(fresh) if cls is tuple else assemble(cls, *fresh)
