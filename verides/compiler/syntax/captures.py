"""What compiled code took from outside, and whether it is still so.

A global can be assigned to, and a captured list can change, after the code was compiled.
"""

from __future__ import annotations

import datetime
import decimal
import enum
import fractions
import inspect
import types
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from operator import call, is_
from typing import Any

from verides.compiler.flow.symbolic import Value, is_known, parts_of
from verides.compiler.values.classes import MAPPINGS, SETS, VIEWS, is_own, written_method
from verides.kernel.distributions import Distribution

_CONTAINERS = (list, *SETS, *MAPPINGS, *VIEWS)
_PLAIN = (
    *(bool, int, float, complex, str, bytes, range, slice, types.NoneType, types.EllipsisType),
    *(fractions.Fraction, decimal.Decimal, datetime.timedelta, datetime.date, datetime.datetime),
)
_HOOKS = (
    *("eq", "ne", "lt", "le", "gt", "ge", "hash", "bool", "len", "iter", "getitem", "contains"),
    *("add", "sub", "mul", "truediv", "neg", "abs", "int", "float", "index", "str", "format"),
    *("radd", "rsub", "rmul", "rtruediv", "and", "or", "repr"),
)


class Captures:
    def __init__(self) -> None:
        self.has_inputs = False
        """Whether the model's objects may hold unknowns, as `likeness` leaves them."""
        self.signature = cache(inspect.signature)
        """Kept here, since a cache that outlived the program would keep its model alive."""
        self._seen: dict[Hashable, tuple[Any, Callable[[], Any], Any]] = {}
        self._inert: dict[int, tuple[Any, bool]] = {}
        self._cells: dict[int, tuple[Any, ...]] = {}

    def read(self, owner: object, name: Hashable, reader: Callable[[], Any]) -> Any:
        key = (id(owner), name)
        if key not in self._seen:
            self._seen[key] = owner, reader, reader()
        return self._seen[key][2]

    def function(self, function: types.FunctionType) -> None:
        """Note its code and its defaults."""
        if (id(function), "__code__") not in self._seen:
            self.read(function, "__code__", lambda: function.__code__)
            self.read(function, "__defaults__", lambda: function.__defaults__)
            self.content(function.__kwdefaults__ or ())

    def content(self, container: Any) -> tuple[Any, ...]:
        """The items of a list or a set, or the pairs of a dict."""
        view = container.items() if isinstance(container, MAPPINGS) else container
        items: tuple[Any, ...] = self.read(container, "content", lambda: tuple(view))
        return items

    def cells(self, array: Any) -> tuple[Any, ...]:
        """The scalars of a NumPy array, in a tuple for each dimension."""
        self.read(array, "bytes", lambda: (array.dtype.str, array.shape, array.tobytes()))
        if id(array) not in self._cells:
            self._cells[id(array)] = _nested(array)
        return self._cells[id(array)]

    def is_current(self) -> bool:
        try:
            return all(_same(reader(), value) for _, reader, value in self._seen.values())
        except (LookupError, AttributeError, ValueError):
            return False

    def is_unchanged(self) -> bool:
        readers, values = self._variables
        try:
            return all(map(is_, map(call, readers), values)) or all(
                map(_same, map(call, readers), values)
            )
        except (LookupError, AttributeError, ValueError):
            return False

    @cached_property
    def _variables(self) -> tuple[list[Callable[[], Any]], list[Any]]:
        found = [each for each in self._seen.values() if not _is_fixed(each[0])]
        return [reader for _, reader, _ in found], [value for _, _, value in found]

    def is_inert(self, value: Value) -> bool:
        """Whether Python can work on this value without running any of the model's code."""
        kind = type(value)
        if kind in _PLAIN:
            return True
        if id(value) not in self._inert:
            self._inert[id(value)] = value, False  # in case it holds itself
            self._inert[id(value)] = value, is_known(value) and self._holds_nothing_live(value)
        return self._inert[id(value)][1]

    def _holds_nothing_live(self, value: Any) -> bool:
        kind = type(value)
        if kind in _CONTAINERS:
            items = self.content(value)  # A column of data may have millions.
            return set(map(type, items)).issubset(_PLAIN) or all(map(self.is_inert, items))
        if kind.__module__ == "numpy":
            return not hasattr(value, "__len__")
        if is_own(kind) and isinstance(value, Distribution):
            is_open = self.has_inputs and _holds_unknown(value)
            return not is_open and self.is_inert(getattr(value, "base", None))
        if any(written_method(kind, f"__{hook}__") for hook in _HOOKS):
            return False
        parts = parts_of(value)
        return isinstance(value, enum.Enum) if parts is None else all(map(self.is_inert, parts))


def _is_fixed(owner: Any) -> bool:
    if isinstance(owner, types.FunctionType | tuple):
        return True
    if isinstance(owner, dict | types.ModuleType):
        home = (owner if isinstance(owner, dict) else vars(owner)).get("__name__")
    else:
        home = (owner if isinstance(owner, type) else type(owner)).__module__
    return str(home).partition(".")[0] == "verides"


def _holds_unknown(value: Value) -> bool:
    if isinstance(value, MAPPINGS):
        value = list(value.values())
    parts = value if isinstance(value, list) else parts_of(value) or ()
    return not is_known(value) or any(map(_holds_unknown, parts))


def _nested(array: Any) -> tuple[Any, ...]:
    return tuple(array if array.ndim == 1 else map(_nested, array))


def _same(new: Any, old: Any) -> bool:
    if new is old:
        return True
    if type(new) is not type(old):
        return False
    if type(new) is tuple:
        return len(new) == len(old) and all(map(_same, new, old))
    return type(new) in (int, float, str, bytes) and repr(new) == repr(old)
