"""Walking the tree of a flow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

import attrs

from verides.authoring.mistakes import NotationError
from verides.flow.mentions import named_by, within_reach
from verides.flow.resources import SHARED, Failure, Shared
from verides.flow.sources import Source
from verides.flow.steps import Step
from verides.kernel.places import shown

_NODES = (Source, Step, Failure, *SHARED)


def everything(things: Iterable[Any]) -> Iterator[Any]:
    """Each source, step, failure, shared thing and function within, once, in the order written."""
    seen: set[int] = set()

    def within(thing: Any) -> Iterator[Any]:
        if isinstance(thing, tuple):
            for each in thing:
                if type(each) is not float:  # A source may have a million times.
                    yield from within(each)
        elif isinstance(thing, Mapping):
            yield from within(tuple(thing.values()))
        elif (isinstance(thing, _NODES) or callable(thing)) and id(thing) not in seen:
            seen.add(id(thing))
            yield thing
            if isinstance(thing, _NODES):
                yield from within(attrs.astuple(thing, recurse=False))
            elif isinstance(thing, FunctionType):
                yield from within(
                    tuple(x for x in named_by(thing).values() if isinstance(x, SHARED))
                )

    return within(tuple(things))


def shared_by(things: Iterable[Any]) -> tuple[Shared, ...]:
    """The pools, stocks and variables. Two of one name must be alike, and are then one."""
    found: dict[str, Shared] = {}
    while things := list(everything(things)):
        for thing in things:
            if (
                isinstance(thing, SHARED)
                and (first := found.setdefault(thing.name, thing)) != thing
            ):
                raise NotationError(
                    f"`{thing.name}` is defined differently at {shown(first.place)}. "
                    "Define it once and use that, or give the two their own names",
                    thing.place,
                )
        # What no step changes is found only through functions. They may reach much that they
        # never read, such as another scenario's pools, so these give way to any of the same name.
        reached = within_reach(filter(callable, things))
        things = [found.setdefault(each.name, each) for each in reached if each.name not in found]
    return tuple(found.values())
