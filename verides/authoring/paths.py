"""Following the arrows of a description."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

T = TypeVar("T")


def reached(starts: Iterable[T], arrows: Iterable[tuple[T, T]]) -> set[T]:
    onward: dict[T, set[T]] = {}
    for tail, head in arrows:
        onward.setdefault(tail, set()).add(head)
    waiting = list(starts)
    found = set(waiting)
    for each in waiting:
        fresh = onward.get(each, set()) - found
        found |= fresh
        waiting += fresh
    return found


def loop_in(before: Mapping[T, Iterable[T]]) -> list[T]:
    """One that ends where it begins, or else nothing. `before` has what leads to each."""
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
