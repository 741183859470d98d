"""Models that differ only in floats, and perhaps in counts.

Two builds of a model are walked side by side, through closures, globals, classes and records. In
a private copy, each number that differs is replaced by an unknown. Whatever is compiled from that
copy cannot depend on those numbers, since it never sees them.

A count is an int in a variable or an attribute that only the model's code reads. The compiler
itself reads those in the kernel's objects and in containers, so they are never unknowns.
"""

from __future__ import annotations

import enum
import functools
import gc
import pickle
import struct
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from verides.compiler.flow.symbolic import is_record
from verides.compiler.ir import FLOAT, INT, Var, type_of
from verides.compiler.values.classes import is_generated, is_own
from verides.kernel.bytecode import is_ours, names_in
from verides.kernel.contracts import Capacity
from verides.kernel.mappings import FrozenDict
from verides.kernel.model import Model
from verides.kernel.streams import Variates

_SCALARS = frozenset((bool, int, float, str, bytes, types.NoneType))
_DESCRIPTORS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_BOOKKEEPING = (
    "_abc_impl",
    "__contracts__",
    "__slotnames__",
    "__builtins__",
    "__spec__",
    "__loader__",
)
_DICTS = (dict, defaultdict, OrderedDict, Counter)
_CACHED = type(functools.cache(len))
_POINTER = struct.calcsize("P")
_UNSET = object()


class Unlike(Exception):
    """The two differ in more than numbers, or in a number that cannot be an unknown."""


class _Parts(NamedTuple):
    """All that there is to an object."""

    label: object
    fixed: Sequence[Any] = ()
    loose: Sequence[Any] = ()
    """Those that can be replaced."""
    keys: Sequence[Any] = ()


class Match(NamedTuple):
    values: dict[Var, float]
    """Of every unknown."""
    counterparts: dict[int, Any]
    """By the `id` of an object of the pattern."""


class Pattern:
    """`own` becomes the pattern's to change. `twin` is another build with the same parameters.

    An object that the two share, such as a library's, is never changed.
    """

    def __init__(self, own: list[Any], twin: list[Any]) -> None:
        self.own = own
        self.private: dict[int, tuple[Any, _Parts]] = {}
        self.sealed: set[int] = set()
        """What is compared or hashed by value, and so must keep its numbers."""
        if _Walk(self, is_survey=True).run(twin).edits:
            raise Unlike

    def match(self, other: list[Any], with_counts: bool) -> Match:
        """Add unknowns where they are needed, or raise `Unlike` and change nothing."""
        walk = _Walk(self, is_survey=False, with_counts=with_counts).run(other)
        for owner, place, value in walk.edits:
            parts = self.private[id(owner)][1]
            _put(owner, parts.keys[place], value)
            loose = [*parts.loose[:place], value, *parts.loose[place + 1 :]]
            self.private[id(owner)] = owner, parts._replace(loose=loose)
        return Match(walk.values, walk.counterparts)


class _Walk:
    def __init__(self, pattern: Pattern, is_survey: bool, with_counts: bool = False) -> None:
        self.pattern, self.is_survey, self.with_counts = pattern, is_survey, with_counts
        self.values: dict[Var, float] = {}
        self.counterparts: dict[int, Any] = {}
        self.edits: list[tuple[Any, int, Any]] = []
        self._pairs: list[tuple[Any, Any]] = []
        self._common: set[int] = set()

    def run(self, other: list[Any]) -> _Walk:
        private, sealed, fit = self.pattern.private, self.pattern.sealed, self._fit
        fit(self.pattern.own, other, False)
        for own, theirs in self._pairs:  # It grows.
            if id(own) not in private:
                if not self.is_survey:
                    raise Unlike
                private[id(own)] = own, _parts(own, theirs)
            mine, given = private[id(own)][1], _parts(theirs, own)
            sizes = [(len(each.fixed), len(each.loose)) for each in (mine, given)]
            if mine.label != given.label or sizes[0] != sizes[1]:
                raise Unlike
            fit(type(own), type(theirs), True)
            for a, b in zip(mine.fixed, given.fixed, strict=True):
                if a is not b:
                    fit(a, b, True)
            is_sealed = id(own) in sealed
            has_counts = self.with_counts and not is_sealed and _holds_counts(type(own))
            for place, (a, b) in enumerate(zip(mine.loose, given.loose, strict=True)):
                is_count = has_counts and type(b) is int
                if (fitted := self._fit_count(a, b) if is_count else fit(a, b, is_sealed)) is not a:
                    self.edits.append((own, place, fitted))
        taken = [id(each) for each in self.counterparts.values() if not _is_value(type(each))]
        if len(set(taken)) < len(taken) or not self._common.isdisjoint(taken):
            raise Unlike  # Two objects of the pattern are one in the other model.
        return self

    def _fit(self, a: Any, b: Any, is_sealed: bool) -> Any:
        """What `a` must become to stand for `b` too."""
        kind: Any = type(a)
        if a is b:
            self._common.add(id(a))
            return a
        if kind is Var or kind is float:
            return self._fit_float(a, b, is_sealed)
        if kind in _SCALARS:
            if type(b) is not kind or a != b:
                raise Unlike
            return a
        if issubclass(kind, tuple):
            return self._fit_tuple(a, b, is_sealed)
        is_new = id(a) not in self.counterparts
        if self.counterparts.setdefault(id(a), b) is not b or type(b) in _SCALARS:
            raise Unlike
        if self.is_survey and id(a) not in self.pattern.sealed:
            by_value = is_sealed and not (
                kind.__hash__ is object.__hash__ or kind is types.CellType
            )
            if by_value or issubclass(kind, Variates | Capacity | enum.Enum):
                self.pattern.sealed.add(id(a))
                is_new = True
        if is_new:
            self._pairs.append((a, b))
        return a

    def _fit_float(self, a: Var | float, b: Any, is_sealed: bool) -> Var | float:
        if type(b) is not float or type_of(a) is not FLOAT:
            raise Unlike
        if isinstance(a, float):
            if a.hex() == b.hex():
                return a
            if is_sealed:
                raise Unlike
            a = Var(FLOAT)
        if self.values.setdefault(a, b).hex() != b.hex():
            raise Unlike
        return a

    def _fit_count(self, a: Any, b: int) -> Any:
        if type(a) is int and a == b:
            return a
        unknown = Var(INT) if type(a) is int else a
        if type(unknown) is not Var or unknown.type is not INT or b.bit_length() > 63:
            raise Unlike
        if self.values.setdefault(unknown, b) != b:
            raise Unlike
        return unknown

    def _fit_tuple(self, a: tuple[Any, ...], b: Any, is_sealed: bool) -> tuple[Any, ...]:
        if not isinstance(b, tuple) or len(a) != len(b) or getattr(a, "__dict__", None):
            raise Unlike
        self._fit(type(a), type(b), True)
        items = [self._fit(x, y, is_sealed) for x, y in zip(a, b, strict=True)]
        is_same = all(new is old for new, old in zip(items, a, strict=True))
        return a if is_same else tuple.__new__(type(a), items)


def _is_value(kind: Any) -> bool:
    """Whether compiled code cannot tell one of them from an equal copy."""
    return is_record(kind) and is_generated(kind.__eq__)


def _holds_counts(kind: type) -> bool:
    return not (kind in (list, deque, *_DICTS) or is_own(kind))


def _parts(value: Any, mate: Any) -> _Parts:
    kind = type(value)
    if kind is types.FunctionType:
        return _of_function(value, mate)
    if kind is types.CellType:
        return _Parts(kind, (), gc.get_referents(value), ["cell_contents"])
    if kind in (list, deque):
        return _Parts(getattr(value, "maxlen", None), (), list(value), range(len(value)))
    if kind in _DICTS:
        factory = getattr(value, "default_factory", None)
        keys = [key for key in value if not (type(key) is str and key == "__place__")]
        return _Parts(kind, [factory, *keys], [value[key] for key in keys], keys)
    if kind is FrozenDict:
        return _Parts(kind, list(value.items()))
    if kind in (set, frozenset):
        return _Parts(kind, list(value))
    if kind is types.MappingProxyType:
        return _Parts(kind, (), gc.get_referents(value), [None])
    if kind is types.MethodType:
        return _Parts(kind, (), [value.__func__, value.__self__], [None, None])
    if kind is functools.partial:
        return _Parts(kind, [value.func], [value.args, value.keywords, vars(value)], ["args"] * 3)
    if kind in (staticmethod, classmethod, _CACHED):
        return _Parts(kind, [value.__wrapped__])
    if kind is property:
        return _Parts(kind, [value.fget, value.fset])
    if kind is types.GenericAlias:
        return _Parts(kind, [value.__origin__, value.__args__])
    if kind is types.UnionType:
        return _Parts(kind, value.__args__)
    if kind in _DESCRIPTORS:
        return _Parts(value.__name__)
    if kind is types.CodeType:
        return _Parts(value)
    if issubclass(kind, type | types.ModuleType):
        held = {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING}
        if kind is types.ModuleType:
            return _Parts(list(held), (), list(held.values()), list(held))
        return _Parts((value.__name__, list(held)), [value.__bases__, *held.values()])
    return _of_instance(value)


def _of_function(function: Any, mate: Any) -> _Parts:
    code, scope = function.__code__, function.__globals__
    is_shared = scope is getattr(mate, "__globals__", None)
    names = () if is_shared else [name for name in _names_in(code) if name in scope]
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    if scope.get("__name__") == "icontract._checkers":
        cells.pop("id_func", None)  # An address, by which it tells recursion.
    return _Parts(
        (code, function.__name__, is_shared, names),
        list(cells.values()),
        [function.__defaults__, function.__kwdefaults__, vars(function), *map(scope.get, names)],
        [None, None, None, *names],
    )


_names_in = functools.lru_cache(maxsize=4096)(names_in)


def _of_instance(value: Any) -> _Parts:
    kind: Any = type(value)
    slots, ignored, is_plain = _layout(kind)
    if not (is_plain or isinstance(value, enum.Enum)):
        try:
            return _Parts(pickle.dumps(value))
        except Exception:
            raise Unlike from None
    held = dict(_filled(value, slots))
    if kind.__dictoffset__:
        held |= {name: each for name, each in vars(value).items() if name not in ignored}
    return _Parts(list(held), (), list(held.values()), list(held))


def _filled(value: Any, slots: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    for slot in slots:
        try:
            yield slot.__name__, slot.__get__(value)
        except AttributeError:
            yield slot.__name__, _UNSET


@functools.lru_cache(maxsize=256)
def _layout(kind: type) -> tuple[list[Any], set[str], bool]:
    """Its slots, the names to pass over, and whether an instance holds only attributes."""
    members = [each for base in kind.__mro__ for each in vars(base).items()]
    slots = [each for _, each in members if isinstance(each, types.MemberDescriptorType)]
    cached = {name for name, each in members if isinstance(each, functools.cached_property)}
    words = len(slots) + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    is_plain = kind.__basicsize__ == object.__basicsize__ + words * _POINTER
    ignored = {"_attrs_cached_hash"}
    if is_ours(kind) and attrs.has(kind):
        # Where it was written or set matters only to messages.
        ignored |= {each.name for each in attrs.fields(kind) if not each.repr} & {"place"}
        ignored |= {"kept"} if kind is Model else set()
    kept = [slot for slot in slots if slot.__name__ not in ignored]
    return kept, cached | ignored, is_plain and not kind.__itemsize__


def _put(owner: Any, key: Any, value: Any) -> None:
    if type(owner) in (list, deque, *_DICTS):
        owner[key] = value
    elif type(owner) is functools.partial:
        owner.__setstate__((owner.func, value, owner.keywords, vars(owner)))  # type: ignore[attr-defined]
    elif type(owner) is not types.FunctionType:
        object.__setattr__(owner, key, value)
    elif key is None:
        owner.__defaults__ = value
    else:
        owner.__globals__[key] = value
