"""Any value of a model as JSON, exactly, and back.

An item is a JSON scalar, or `[n]` for row n of a table. A row is a tag and then items, and refers
only to earlier rows. So what is shared is stored once, and no depth of nesting meets a limit.
"""

from __future__ import annotations

import datetime as dt
import enum
import functools
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

from verides.checkpoints.reach import Reach
from verides.kernel.contracts import Collection
from verides.kernel.errors import ModelError
from verides.kernel.keeping import admit
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import assemble, field_names
from verides.kernel.rope import Branch, rope
from verides.kernel.sets import SortedSet

_LIMIT = 2**63
_DOUBLE = struct.Struct(">d")
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON would join two of them into one character.
_BASES: tuple[Any, ...] = (int, float, complex, str, bytes, tuple, frozenset)
_HASH_CACHE = "_attrs_cached_hash"


def _time_parts(time: dt.time | dt.datetime) -> tuple[Any, ...]:
    return time.hour, time.minute, time.second, time.microsecond, time.tzinfo, time.fold


def _numpy_scalar(kind: str, data: bytes) -> Any:
    import numpy as np

    if not re.fullmatch(r"[<>|][biufcm]\d+(\[\w+\])?", kind):
        raise ValueError(kind)
    return np.frombuffer(data, kind)[0]


_KINDS: dict[type, tuple[str, Callable[[Any], Iterable[Any]], Callable[..., Any]]] = {
    tuple: ("tuple", iter, lambda *items: items),
    Branch: ("rope", iter, lambda *items: rope(items)),
    frozenset: ("set", iter, lambda *items: frozenset(items)),
    SortedSet: ("sorted set", iter, lambda *items: SortedSet(items)),
    FrozenDict: ("dict", dict.items, lambda *pairs: FrozenDict(pairs)),
    int: ("int", lambda n: [hex(n)], lambda text: int(text, 16)),
    float: (
        "float",
        lambda x: [_DOUBLE.pack(x).hex()],
        lambda text: _DOUBLE.unpack(bytes.fromhex(text))[0],
    ),
    str: (
        "text",
        lambda text: [text.encode("utf-8", "surrogatepass")],
        lambda data: data.decode("utf-8", "surrogatepass"),
    ),
    bytes: ("bytes", lambda data: [data.hex()], bytes.fromhex),
    complex: ("complex", lambda z: (z.real, z.imag), complex),
    range: ("range", lambda r: (r.start, r.stop, r.step), range),
    Fraction: ("fraction", Fraction.as_integer_ratio, Fraction),
    Decimal: ("decimal", lambda d: [str(d)], Decimal),
    dt.date: ("date", lambda d: (d.year, d.month, d.day), dt.date),
    dt.time: ("time", _time_parts, lambda *parts: dt.time(*parts[:-1], fold=parts[-1])),
    dt.datetime: ("datetime", lambda d: (d.date(), d.timetz()), dt.datetime.combine),
    dt.timedelta: ("timedelta", lambda d: (d.days, d.seconds, d.microseconds), dt.timedelta),
    dt.timezone: ("timezone", lambda zone: zone.__getinitargs__(), dt.timezone),
}


def _instance(cls: Any, plain: Any) -> Any:
    return type(plain).__new__(cls, plain)


def _flags(cls: Any, bits: int) -> Any:
    if not issubclass(cls, enum.Flag):
        raise TypeError(cls)
    return cls(bits)


_MAKERS: dict[str, Callable[..., Any]] = {
    **{tag: make for tag, _, make in _KINDS.values()},
    "member": lambda cls, name: cls.__members__[name],
    "flags": _flags,
    "instance": _instance,
    "numpy": _numpy_scalar,
    "zone": ZoneInfo,
}


class Packer:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self.rows: list[list[Any]] = []
        self.names: list[dict[str, Any]] = []
        self._items: dict[int, list[int]] = {}
        self._kept: list[Any] = []  # So that no id is used again.
        self._records: dict[type, tuple[int, tuple[str, ...]]] = {}
        self._named: dict[int, int] = {}

    def items(self, values: Iterable[Any]) -> list[Any]:
        done, row, parts = self._items, list[Any](), iter(values)
        stack: list[tuple[Any, list[Any], Iterator[Any]]] = []
        while True:
            for part in parts:
                cls = type(part)
                if (
                    (cls is float and part - part == 0)
                    or (cls is int and -_LIMIT <= part < _LIMIT)
                    or (cls is str and (part.isascii() or not _SURROGATE.search(part)))
                    or cls is bool
                    or part is None
                ):
                    row.append(part)
                elif item := done.get(id(part)):
                    row.append(item)
                elif item is not None:
                    raise ModelError(f"a {cls.__name__} holds itself")
                else:
                    done[id(part)] = []
                    stack.append((part, row, parts))
                    tag, inner = self._split(part)
                    row, parts = [tag], iter(inner)
                    break
            else:
                if not stack:
                    return row
                item = [len(self.rows)]
                self.rows.append(row)
                value, row, parts = stack.pop()
                self._kept.append(value)
                done[id(value)] = item
                row.append(item)

    def _split(self, value: Any) -> tuple[str | int, Iterable[Any]]:
        """A record's tag is the place of its class among the names."""
        cls = type(value)
        if kind := _KINDS.get(cls):
            return kind[0], kind[1](value)
        if id(value) in self._reach.constants:
            return "named", [self._name(value)]
        if cls not in self._records and (names := field_names(cls)) is not None:
            self._records[cls] = self._name(cls), names
        if isinstance(value, enum.Enum):
            is_listed = cls.__members__.get(value.name) is value
            return ("member", (cls, value.name)) if is_listed else ("flags", (cls, value.value))
        if record := self._records.get(cls):
            tag, names = record
            if getattr(value, "__dict__", None):
                _require_nothing_besides(value, names)
            return tag, [getattr(value, name) for name in names]
        if cls.__module__ == "numpy" and value.ndim == 0 and value.dtype.kind in "biufcm":
            return "numpy", (value.dtype.str, value.tobytes())
        if cls is ZoneInfo and value.key:
            return "zone", [value.key]
        for base in _BASES:
            if isinstance(value, base) and id(value) not in self._reach.things:
                _require_nothing_besides(value, ())
                plain = base.__getnewargs__(value) if base is not frozenset else [value]
                return "instance", (cls, base(*plain))
        return "named", [self._name(value)]

    def _name(self, thing: Any) -> int:
        if id(thing) not in self._named:
            self.names.append(self._reach.name_of(thing))
            self._named[id(thing)] = len(self.names) - 1
        return self._named[id(thing)]


def _require_nothing_besides(value: Any, fields: Sequence[str]) -> None:
    cls = type(value)
    for name in getattr(value, "__dict__", ()):
        is_cache = isinstance(getattr(cls, name, None), functools.cached_property)
        if not (name in fields or is_cache or name == _HASH_CACHE):
            raise ModelError(f"a {cls.__name__} has the attribute {name}, which is not a field")


class Unpacker:
    def __init__(self, reach: Reach, names: Sequence[Any], rows: Sequence[Any]) -> None:
        things = [reach.find(entry) for entry in names]
        makers: dict[Any, Callable[..., Any]] = {**_MAKERS, "named": things.__getitem__}
        for place, thing in enumerate(things):
            if isinstance(thing, type) and field_names(thing) is not None:
                makers[place] = _maker(thing)
        self._values: list[Any] = []
        self.collections: list[Any] = []
        values = self._values
        for row in rows:
            value = makers[row[0]](*[values[x[0]] if type(x) is list else x for x in row[1:]])
            values.append(value)
            if isinstance(value, Collection):
                self.collections.append(value)

    def values(self, items: Sequence[Any]) -> list[Any]:
        return [self._values[item[0]] if type(item) is list else item for item in items]

    def check_items(self) -> None:
        """A collection's items are otherwise checked only as they enter it."""
        for collection in self.collections:
            for item in collection:
                admit(item, "an item")


def _maker(cls: type) -> Callable[..., Any]:
    hashing = getattr(cls.__hash__, "__code__", None)
    caches_hash = hashing is not None and _HASH_CACHE in hashing.co_names

    def make(*values: Any) -> Any:
        record: Any = assemble(cls, *values)
        object.__setattr__(record, _HASH_CACHE, None)
        return record

    return make if caches_hash else functools.partial(assemble, cls)
