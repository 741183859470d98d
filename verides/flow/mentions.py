"""The pools, stocks and variables that a modeller's function can reach."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from verides.flow.resources import SHARED, Shared
from verides.kernel.bytecode import closure_of, instructions, is_ours
from verides.kernel.records import field_names

_ATOMS = (int, float, str, bool, type(None))


def named_by(function: FunctionType) -> dict[str, Any]:
    """The globals that it loads, and its closure."""
    loaded = (op.argval for op in instructions(function.__code__) if op.opname == "LOAD_GLOBAL")
    named = {name: function.__globals__[name] for name in loaded if name in function.__globals__}
    return named | closure_of(function)


def _held_by_function(function: FunctionType) -> Iterator[Any]:
    yield function.__defaults__, function.__kwdefaults__
    attributes = {op.argval for op in instructions(function.__code__) if op.opcode in dis.hasname}
    for value in named_by(function).values():
        if isinstance(value, ModuleType | type):
            yield [each for name, each in vars(value).items() if name in attributes]
        else:
            yield value


def _held_by(thing: Any) -> Iterable[Any]:
    if isinstance(thing, list | tuple):
        return thing
    if isinstance(thing, set | frozenset):
        return sorted((each for each in thing if isinstance(each, SHARED)), key=lambda x: x.name)
    if isinstance(thing, Mapping):
        return (*thing, *thing.values())
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if inspect.ismethod(thing):
        return thing.__func__, thing.__self__
    if is_ours(thing) or isinstance(thing, ModuleType | type):
        return ()
    if isinstance(thing, FunctionType):
        return (*_held_by_function(thing), getattr(thing, "__wrapped__", None))
    fields = [getattr(thing, name, None) for name in field_names(type(thing)) or ()]
    methods = [each for each in vars(type(thing)).values() if isinstance(each, FunctionType)]
    return (*fields, *getattr(thing, "__dict__", {}).values(), *methods * callable(thing))


def within_reach(functions: Iterable[Any]) -> Iterator[Shared]:
    """By way of helpers, containers and objects, the nearest first."""
    found = list(functions)
    seen = set(map(id, found))
    for thing in found:
        if isinstance(thing, SHARED):
            yield thing
        for each in _held_by(thing):
            if type(each) not in _ATOMS and id(each) not in seen:
                seen.add(id(each))
                found.append(each)
