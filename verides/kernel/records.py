"""Records: frozen attrs classes, frozen dataclasses and named tuples, treated alike."""

import dataclasses
import keyword
import linecache
import threading
import unicodedata
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

import attrs

from verides.kernel.errors import ModelError

R = TypeVar("R")
Parts = TypeVarTuple("Parts")
packed = tuple.__new__
"""`packed(Kind, (a, b))` is the named tuple `Kind(a, b)`, in half the time."""
_new, _set = object.__new__, object.__setattr__


def per_class(describe: Callable[[type], R]) -> Callable[[type], R]:
    """Remember what a function says of each class, for as long as that class lives."""
    known: dict[int, R] = {}

    @wraps(describe)
    def described(cls: type) -> R:
        try:
            return known[id(cls)]
        except KeyError:
            pass
        known[id(cls)] = description = describe(cls)
        weakref.finalize(cls, known.pop, id(cls), None)
        return description

    return described


def interned(make: Callable[[*Parts], type[R]]) -> Callable[[*Parts], type[R]]:
    """The same class for the same arguments, for as long as anything uses it."""
    made: weakref.WeakValueDictionary[object, type[R]] = weakref.WeakValueDictionary()
    lock = threading.Lock()

    @wraps(make)
    def the_class(*parts: *Parts) -> type[R]:
        with lock:
            return made.get(parts) or made.setdefault(parts, make(*parts))

    return the_class


@per_class
def field_names(cls: type) -> tuple[str, ...] | None:
    """The fields of an immutable record class, or None for any other class."""
    if attrs.has(cls):
        described = attrs.inspect(next(c for c in cls.__mro__ if "__attrs_attrs__" in vars(c)))
        return tuple(field.name for field in attrs.fields(cls)) if described.is_frozen else None
    if dataclasses.is_dataclass(cls):
        is_frozen = cls.__dataclass_params__.frozen  # type: ignore[attr-defined]
        return tuple(field.name for field in dataclasses.fields(cls)) if is_frozen else None
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def assemble(cls: type[R], *values: Any) -> R:
    """A record with exactly these fields. No converter or validator runs again."""
    if issubclass(cls, tuple):
        return packed(cls, values)
    record, names = _new(cls), field_names(cls) or ()
    if len(names) != len(values):
        raise ValueError(f"{cls.__name__} has {len(names)} fields, not {len(values)}")
    for position, name in enumerate(names):
        _set(record, name, values[position])
    return record


def record_class(name: str, field_names: Iterable[str], bookkeeping: Iterable[str] = ()) -> Any:
    """A frozen record class: the same one for the same names, in this process or another.

    The fields named in `bookkeeping` mean nothing to a modeller, and are not shown.
    """
    return _record_class(name, tuple(field_names), tuple(bookkeeping))


@interned
def _record_class(name: str, names: tuple[str, ...], hidden: tuple[str, ...]) -> type:
    uses = Counter(names)
    for each in names:
        if not each.isidentifier() or keyword.iskeyword(each) or each.startswith("__"):
            raise ModelError(f"{each!r} cannot name a field of {name}: use a Python identifier")
        if each == "self" or each != unicodedata.normalize("NFKC", each):
            raise ModelError(f"{each!r} cannot name a field in Python: choose another name")
        if uses[each] > 1:
            raise ModelError(f"{name} has two fields named {each!r}")

    def reduce(record: Any) -> tuple[Any, ...]:
        return _record, (name, names, hidden, *(getattr(record, each) for each in names))

    fields = {each: attrs.field(alias=each) for each in names}
    body = {"__reduce__": reduce, "__bookkeeping__": hidden}
    made: Any = attrs.make_class(name, fields, class_body=body, frozen=True)
    linecache.cache.pop(made.__init__.__code__.co_filename, None)  # It would outlast the class.
    made.__made__ = made  # A subclass inherits this, but is not it.
    return terse(made)


def terse(cls: type[R]) -> type[R]:
    """Show a class's records without their empty fields."""
    cls.__repr__ = _terse_repr  # type: ignore[method-assign]
    return cls


def shown_fields(record: Any) -> tuple[str, ...]:
    """All of a record's fields or, if its class is `terse`, those that hold something."""
    names = field_names(type(record)) or ()
    if vars(type(record)).get("__repr__") is not _terse_repr:
        return names
    values = ((name, getattr(record, name)) for name in names)
    return tuple(n for n, value in values if value is not None and field_names(type(value)) != ())


def shown_parts(record: Any) -> dict[str, Any]:
    """A record's fields by name, unless its class says with `__parts__` what people should see."""
    if hasattr(type(record), "__parts__"):
        return dict(record.__parts__())
    names, hidden = field_names(type(record)) or (), getattr(type(record), "__bookkeeping__", ())
    return {name: getattr(record, name) for name in names if name not in hidden}


def _terse_repr(record: Any) -> str:
    shown = (f"{name}={getattr(record, name)!r}" for name in shown_fields(record))
    return f"{type(record).__name__}({', '.join(shown)})"


def _record(name: str, names: tuple[str, ...], hidden: tuple[str, ...], *values: Any) -> Any:
    return assemble(_record_class(name, names, hidden), *values)


def part_at(state: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        state = getattr(state, name)
    return state


def with_part(state: Any, path: tuple[str, ...], part: Any) -> Any:
    if not path:
        return part
    return with_field(state, path[0], with_part(getattr(state, path[0]), path[1:], part))


def with_field(record: R, name: str, value: Any) -> R:
    """As `assemble` does, it runs no converter or validator."""
    cls = type(record)
    if getattr(cls, "__made__", None) is cls and name in (fields := record.__dict__.copy()):
        changed = _new(cls)  # It is from `record_class`, so its dict holds its fields and no more.
        fields[name] = value
        _set(changed, "__dict__", fields)
        return changed
    names = field_names(cls) or ()
    if isinstance(record, tuple):
        return assemble(cls, *[value if n == name else getattr(record, n) for n in names])
    changed = _new(cls)
    for each in names:
        _set(changed, each, value if each == name else getattr(record, each))
    return changed
