"""What a class does: which of its methods are written in Python, and what stands in for others."""

from __future__ import annotations

import functools
import os
import types
from collections import Counter, defaultdict, deque
from pathlib import Path
from typing import Any

from verides.compiler.boxes import CarriedDict, is_numpy_array, is_numpy_scalar
from verides.compiler.prelude import collections, containers, numpy_values, sets
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import per_class
from verides.kernel.sets import SortedSet

MAPPINGS = (dict, types.MappingProxyType, FrozenDict, CarriedDict)
SETS = (set, frozenset, SortedSet)
VIEWS = (containers.KEYS, containers.VALUES, containers.ITEMS)
COLLECTIONS: dict[type, type] = {
    deque: collections.Deque,
    Counter: collections.Tally,
    defaultdict: collections.DefaultDict,
}
_STAND_INS: dict[type, type] = {
    **COLLECTIONS,
    set: sets.Set,
    frozenset: sets.FrozenSet,
    SortedSet: sets.FrozenSet,
    **dict.fromkeys(VIEWS, containers.View),
}
_CACHED = type(functools.cache(len))
_STANDARD_LIBRARY = str(Path(types.__file__).parent) + os.sep


def is_own(thing: Any) -> bool:
    """Whether a class or function is part of the kernel or the compiler."""
    return str(getattr(thing, "__module__", "")).startswith(("verides.kernel", "verides.compiler"))


@functools.lru_cache(maxsize=256)
def is_library(file: str) -> bool:
    """Whether it came with Python or with an installed package."""
    is_installed = "site-packages" in file or "dist-packages" in file
    return is_installed or file.startswith((_STANDARD_LIBRARY, "<frozen "))


def is_cached(function: Any) -> bool:
    return type(function) is _CACHED


def class_attribute(kind: type, name: str, otherwise: Any = None) -> Any:
    for base in kind.__mro__:
        if name in (members := base.__dict__):
            return members[name]
    return otherwise


def is_generated(function: Any) -> bool:
    """Whether attrs, dataclasses, enum or namedtuple made this method."""
    code = getattr(function, "__code__", None)
    if code is None:
        return False
    module = getattr(function, "__func__", function).__globals__.get("__name__", "")
    return (
        code.co_filename.startswith("<attrs generated")
        or code.co_qualname.startswith("__create_fn__.")
        or module.startswith("namedtuple_")
        or module.partition(".")[0] in ("attr", "dataclasses", "enum", "collections", "reprlib")
    )


@per_class
def stand_in(kind: type) -> type | None:
    """The prelude's class whose methods do what those of a built-in or NumPy class do."""
    if is_numpy_scalar(kind):
        return numpy_values.Number
    return numpy_values.Array if is_numpy_array(kind) else _STAND_INS.get(kind)


def written_method(kind: type, name: str) -> Any:
    """A method that someone wrote in Python, or None."""
    method = class_attribute(stand_in(kind) or kind, name)
    return method if isinstance(method, types.FunctionType) and not is_generated(method) else None
