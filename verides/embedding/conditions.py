"""When two conditions are the same, so that a lambda made afresh for each call compiles once."""

from __future__ import annotations

import enum
from collections.abc import Hashable
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from verides.kernel.bytecode import names_in
from verides.kernel.records import field_names

_PLAIN = frozenset((bool, int, str, bytes, type(None)))
_MOST_PARTS = 200


class _Changeable(Exception):
    pass


def identity(condition: Any) -> Hashable | None:
    """Its code and all that it captures, or None if any of that can change during an advance."""
    try:
        return _identity(condition, [])
    except (_Changeable, ValueError):  # The latter, of a variable that is not yet set.
        return None


def _identity(value: Any, seen: list[int]) -> Hashable:
    kind: Any = type(value)
    if kind in _PLAIN:
        return kind, value
    if isinstance(value, float):
        return kind, value.hex()
    if isinstance(value, enum.Enum | type | ModuleType):
        return kind, value
    if kind is BuiltinFunctionType and isinstance(value.__self__, ModuleType):
        return value  # type: ignore[no-any-return]
    if len(seen) > _MOST_PARTS:
        raise _Changeable
    seen.append(id(value))
    label: Hashable = kind
    if kind is FunctionType:
        label, scope = value.__code__, value.__globals__
        parts = [cell.cell_contents for cell in value.__closure__ or ()]
        parts += [scope[name] for name in names_in(value.__code__) if name in scope]
        parts += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).items()]
    elif kind is MethodType:
        parts = [value.__func__, value.__self__]
    elif kind is partial:
        parts = [value.func, value.args, *value.keywords.items()]
    elif isinstance(value, tuple | frozenset):
        parts = list(value)
    elif (names := field_names(kind)) is not None:
        parts = [getattr(value, name) for name in names]
    else:
        raise _Changeable
    return label, *[_identity(part, seen) for part in parts]
