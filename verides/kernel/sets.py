"""The state as the kernel keeps it: its dicts are frozen, and its frozensets sorted.

Python's own order of a set depends on the hash seed and on how the set was built, so equal states
would have different futures.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from types import MappingProxyType
from typing import Any

from verides.kernel.contracts import Collection
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import assemble, field_names

LOOSE_MAPPINGS = (dict, MappingProxyType)
SCALARS = frozenset({bool, int, float, str, type(None)})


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


def as_kept(value: Any, before: Any = None) -> Any:
    """The value with its frozensets sorted and its dicts frozen; itself if there are none.

    `before` is a value that is kept already. The parts that the two share are skipped.
    """
    cls = type(value)
    if cls in SCALARS or value is before:
        return value
    if cls is frozenset:
        return SortedSet(value)
    if cls in LOOSE_MAPPINGS:
        earlier = before if type(before) is FrozenDict else {}
        kept = map(as_kept, value.values(), map(earlier.get, value))
        return FrozenDict(zip(value, kept, strict=True))
    if SCALARS.issuperset(map(type, parts := _parts(value))):
        return value
    olds = _parts(before) if type(before) is cls else ()
    fresh = list(map(as_kept, parts, chain(olds, repeat(None))))
    if all(new is old for new, old in zip(fresh, parts, strict=True)):
        return value
    return tuple(fresh) if cls is tuple else assemble(cls, *fresh)


def needs_keeping(value: Any) -> bool:
    """Whether a state like this one has frozensets to sort or dicts to freeze."""
    return type(value) in (SortedSet, FrozenDict) or any(map(needs_keeping, _parts(value)))


def _parts(value: Any) -> Sequence[Any]:
    if type(value) is tuple:
        return value
    names = None if isinstance(value, Collection) else field_names(type(value))
    return [getattr(value, name) for name in names or ()]
