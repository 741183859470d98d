"""The classes, functions and constants that a model itself reaches.

A checkpoint can name only these, so reading one imports nothing. The walk follows what the code
spells out, never a cache, and so finds the same things in every process.
"""

from __future__ import annotations

import enum
import functools
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import attrs

from verides.checkpoints.lasting import lasting_digest
from verides.digest import is_library_module
from verides.files.stored import member
from verides.kernel import distributions
from verides.kernel.bytecode import closure_of, is_ours, names_in
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.records import field_names
from verides.kernel.rope import Branch
from verides.kernel.sets import SortedSet
from verides.kernel.streams import Variates
from verides.kernel.values import Array, PriorityQueue, Queue, Stack

_SIMPLE = frozenset((int, float, bool, str, bytes, type(None)))
_HOLDERS = (tuple, list, deque, Branch)
_BUILT_IN = (int, float, bool, str, bytes, complex, tuple, frozenset)


class Reach:
    def __init__(self, model: Model[Any]) -> None:
        self.things: dict[int, Any] = {}
        """By id, in the order of the walk: all that a checkpoint may refer to."""
        self.constants: set[int] = set()
        """The records whose identity a model can tell, which are therefore not copied."""
        self.variates: list[Variates] = []
        seen: dict[int, Any] = {}
        stack: list[Iterator[Any]] = [iter([model, *_BUILT_IN, *_provided()])]
        while stack:
            for value in stack[-1]:
                if type(value) not in _SIMPLE and id(value) not in seen:
                    seen[id(value)] = value
                    stack.append(iter(self._parts(value)))
                    break
            else:
                stack.pop()
        self._by_label: dict[tuple[str, str], list[Any]] = {}
        for thing in self.things.values():
            self._by_label.setdefault(_label(thing), []).append(thing)

    def name_of(self, thing: Any) -> dict[str, Any]:
        """What `find` needs. The name alone serves, unless several things bear it."""
        if id(thing) not in self.things:
            kind, name = _label(thing)
            raise ModelError(
                f"the {kind} {name} was made during the run, or is not named in the model's "
                "own code. Define it once, outside the events"
            )
        kind, name = _label(thing)
        entry: dict[str, Any] = {"kind": kind, "name": name}
        if kind == "class":
            entry["fields"] = list(field_names(thing) or ())
        if len(self._matching(entry)) > 1:
            entry["digest"] = lasting_digest(thing)
            entry["twin"] = list(map(id, self._matching(entry))).index(id(thing))
        return entry

    def find(self, entry: Any) -> Any:
        found, twin = self._matching(entry), member({"twin": 0, **entry}, "twin", int)
        if twin >= len(found) or (len(found) > 1 and "digest" not in entry):
            fields = f" with the fields {', '.join(entry['fields'])}" if entry.get("fields") else ""
            raise ModelError(
                f"it holds the {entry['kind']} {entry['name']}{fields}, which this model does not"
            )
        return found[twin]

    def _matching(self, entry: Any) -> list[Any]:
        found = self._by_label.get((member(entry, "kind", str), member(entry, "name", str)), [])
        if entry["kind"] == "class":
            found = [each for each in found if list(field_names(each) or ()) == entry["fields"]]
        if "digest" in entry:
            found = [each for each in found if lasting_digest(each) == entry["digest"]]
        return found

    def _parts(self, value: Any) -> Iterable[Any]:
        cls = type(value)
        if cls is tuple or cls is Branch:
            return value  # type: ignore[no-any-return]
        if (names := field_names(cls)) is not None:
            if cls.__eq__ is object.__eq__ and not is_ours(cls):  # type: ignore[comparison-overlap]
                self._keep(value)
            elif cls is Variates:
                self.variates.append(value)
            return [cls, *[getattr(value, name, None) for name in names]]
        if isinstance(value, ModuleType):
            return ()
        self.things[id(value)] = value
        if isinstance(value, type):
            return _of_class(value)
        if isinstance(value, FunctionType):
            return self._of_function(value)
        return [cls, *_of_object(value)]

    def _keep(self, record: Any) -> None:
        self.things[id(record)] = record
        self.constants.add(id(record))

    def _of_function(self, function: FunctionType) -> list[Any]:
        home = str(function.__globals__.get("__name__"))
        named = list(closure_of(function).values())
        is_users = not is_library_module(home)
        if is_users or home.startswith("verides."):
            words = names_in(function.__code__)
            named += [function.__globals__[w] for w in words if w in function.__globals__]
            for each in named:  # It grows, as a module leads to its own modules.
                if isinstance(each, ModuleType):
                    held: dict[str, Any] = vars(each)
                    inner = (held[word] for word in words if word in held)
                    named += [x for x in inner if not any(x is known for known in named)]
        for each in named:
            if is_users and field_names(type(each)) is not None and not is_ours(type(each)):
                self._keep(each)
        return [*named, function.__defaults__, function.__kwdefaults__, *vars(function).values()]


def _provided() -> list[type]:
    """What any model may hold without naming it, as `x.clipped(...)` gives a `Clipped`."""
    laws: list[Any] = [distributions.Distribution]
    for law in laws:
        # attrs makes each class twice, and the first, without slots, lingers until it is collected.
        laws += [e for e in law.__subclasses__() if is_ours(e) and _is_bound(e)]
    return [Array, PriorityQueue, Queue, Stack, SortedSet, *laws]


def _is_bound(cls: type) -> bool:
    return getattr(sys.modules[cls.__module__], cls.__name__, None) is cls


def _is_foreign(cls: type) -> bool:
    """`make_dataclass` gives its classes to the module `types`."""
    return is_library_module(str(cls.__module__)) and not is_ours(cls) and not field_names(cls)


def _of_class(cls: type) -> list[Any]:
    if _is_foreign(cls):
        return []
    members = [each for name, each in vars(cls).items() if name != "__annotations__"]
    defaults = [(f.default, f.converter) for f in attrs.fields(cls)] if attrs.has(cls) else []
    return [*cls.__bases__, *members, *defaults, vars(cls).get("__attrs_cached_properties__")]


def _of_object(value: Any) -> Iterable[Any]:
    cls = type(value)
    if isinstance(value, _HOLDERS):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: type(item).__name__)
    if isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, enum.Enum):
        return [value.value]
    if _is_foreign(cls) and not isinstance(value, SimpleNamespace):
        is_wrapper = cls.__module__ in ("functools", "builtins")
        wrapped = getattr(value, "__wrapped__", None) if is_wrapper else None
        return [wrapped, *([value.factory] if cls.__name__ == "Factory" else [])]
    names = [*getattr(value, "__dict__", ()), *getattr(cls, "__slots__", ())]
    kept = (n for n in names if not isinstance(getattr(cls, n, None), functools.cached_property))
    return [getattr(value, name, None) for name in kept if not name.startswith("__")]


def _label(thing: Any) -> tuple[str, str]:
    """No module is named, since a spec's depends on its path."""
    if isinstance(thing, type):
        return "class", thing.__name__
    if isinstance(thing, FunctionType):
        return "function", thing.__name__
    return "object", type(thing).__name__
