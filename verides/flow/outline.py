"""Walking the tree of a flow."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from verides.flow.mistakes import FlowError
from verides.flow.resources import Failure, Pool, Stock, Variable
from verides.flow.sources import Source
from verides.flow.steps import Step

_NODES = (Source, Step, Pool, Failure, Stock, Variable)


def _mentioned(function: Any) -> Iterator[Any]:
    """What a function reads may be changed by no step, and so be found nowhere else."""
    named = inspect.getclosurevars(function)
    for value in (*named.nonlocals.values(), *named.globals.values()):
        for each in value if isinstance(value, list | tuple) else (value,):
            if isinstance(each, Pool | Stock | Variable):
                yield each


def everything(things: Iterable[Any]) -> Iterator[Any]:
    """Each source, step, pool, failure, stock and variable within, once, in the order written."""
    seen: set[int] = set()

    def within(thing: Any) -> Iterator[Any]:
        if isinstance(thing, tuple):
            for each in thing:
                yield from within(each)
        elif isinstance(thing, Mapping):
            yield from within(tuple(thing.values()))
        elif inspect.isfunction(thing):
            yield from within(tuple(_mentioned(thing)))
        elif isinstance(thing, _NODES) and id(thing) not in seen:
            seen.add(id(thing))
            yield thing
            yield from within(attrs.astuple(thing, recurse=False))

    return within(tuple(things))


def shared_by(things: Iterable[Any]) -> tuple[Pool | Stock | Variable[Any], ...]:
    """The pools, stocks and variables. Two of one name must be alike, and are then one."""
    found: dict[str, Pool | Stock | Variable[Any]] = {}
    for thing in everything(things):
        if isinstance(thing, Pool | Stock | Variable):
            first = found.setdefault(thing.name, thing)
            if first != thing:
                raise FlowError(
                    f"`{thing.name}` is defined differently at {first.place}. "
                    "Define it once and use that, or give the two their own names",
                    thing.place,
                )
    return tuple(found.values())
