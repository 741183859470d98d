"""Attributes, and the making of records."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import functools
import inspect
import itertools
import types
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler.boxes import is_numpy_array
from verides.compiler.errors import Unsupported, advice_for
from verides.compiler.flow.symbolic import (
    UNBOUND,
    Compound,
    Lazy,
    OneOf,
    Ref,
    Routine,
    Value,
    bound,
    compound,
    is_known,
    kind_of,
    parts_of,
    unroped,
)
from verides.compiler.prelude import arithmetic, containers, functions, iteration, numpy_functions
from verides.compiler.values import constants, operators
from verides.compiler.values.classes import (
    MAPPINGS,
    class_attribute,
    is_cached,
    is_generated,
    is_own,
    stand_in,
)
from verides.kernel.distributions import Distribution
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import field_names

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

_MISSING = object()
_FACTORY: Any = attrs.Factory


def attribute(ev: Evaluator, owner: Value, name: str) -> Value:
    if not isinstance(owner, OneOf):
        return _attribute(ev, owner, name)
    if name in ("get", "items", "keys", "values"):
        owner = constants.as_one(ev, owner, (dict,))
    return ev.cases(owner, lambda variant: _attribute(ev, variant, name))


def _attribute(ev: Evaluator, owner: Value, name: str) -> Value:
    kind = kind_of(owner)
    if kind is super:
        below, instance = owner.parts
        return ev.cases(instance, lambda variant: _inherited(ev, below, variant, name))
    names = field_names(kind) or ()
    if name in names and not isinstance(class_attribute(kind, name), property):
        record = ev.held(owner) if isinstance(owner, Ref) else owner
        known = is_known(record)
        part = getattr(record, name, UNBOUND) if known else record.parts[names.index(name)]
        return ev.defined(unroped(part), name)
    if name == "__class__":
        return ev.call(type, owner)
    if isinstance(owner, types.ModuleType):
        found = ev.captures.read(owner, name, lambda: getattr(owner, name, _MISSING))
        ev.require(found is not _MISSING, f"AttributeError: {owner.__name__} has no `{name}`")
        return found
    if isinstance(owner, type):
        return _of_class(ev, owner, name)
    if isinstance(class_attribute(kind, "__getattribute__"), types.FunctionType):
        raise Unsupported(f"an attribute of a {kind.__name__}, which has __getattribute__")
    if (method := _built_in_method(ev, owner, kind, name)) is not None:
        return method
    found = ev.captures.read(kind, name, lambda: class_attribute(kind, name, _MISSING))
    if isinstance(found, property | functools.cached_property | enum.property):
        getter = found.func if isinstance(found, functools.cached_property) else found.fget
        if is_generated(getter) or (is_own(getter) and ev.captures.is_inert(owner)):
            return ev.run(lambda: getattr(owner, name))
        return ev.call(getter, owner)
    if is_known(owner) and (inspect.ismemberdescriptor(found) or _has_own(ev, owner, name)):
        if names and class_attribute(kind, "__getattr__"):
            raise Unsupported(f"the cached property `{name}`", "use @property")
        return ev.captures.read(owner, name, lambda: getattr(owner, name))
    if found is _MISSING:
        if class_attribute(kind, "__getattr__"):
            raise Unsupported(f"`{name}`, which __getattr__ supplies")
        ev.fail(f"AttributeError: {kind.__name__} has no `{name}`")
    if isinstance(found, types.FunctionType) or is_cached(found):
        return bound(found, owner)
    if inspect.isgetsetdescriptor(found) and kind in (datetime.date, datetime.datetime):
        return ev.run(getattr, owner, name)
    is_constant = ev.captures.is_inert(owner) and kind not in (list, set, dict)
    if isinstance(found, types.MethodDescriptorType) and is_constant:
        return Routine(lambda *args, **named: ev.run(getattr(owner, name), *args, **named))
    return _static(found, kind, name)


def _inherited(ev: Evaluator, below: type, owner: Value, name: str) -> Value:
    """An attribute of `super(below, owner)`."""
    kind = owner if isinstance(owner, type) else kind_of(owner)
    ev.require(below in kind.__mro__, "TypeError: super() of an object of another class")
    bases = kind.__mro__[kind.__mro__.index(below) + 1 :]
    base = next((each for each in bases if name in vars(each)), None)
    if base is None:
        ev.fail(f"AttributeError: super() has no `{name}`")
    found = ev.captures.read(base, name, lambda: vars(base)[name])
    if name == "__init__" and base is object:
        return bound(functions.nothing, owner)
    if name == "__init__" and is_generated(found) and isinstance(owner, Ref):
        return Routine(lambda *args, **named: _initialise(ev, owner, base, name, args, named))
    if isinstance(found, property) and owner is not kind:
        return ev.call(found.fget, owner)
    if isinstance(found, types.FunctionType):
        return found if owner is kind else bound(found, owner)
    return _static(found, kind, name)


def has_attribute(ev: Evaluator, owner: Value, name: str) -> bool:
    """Whether Python would find the name. A property may yet raise AttributeError."""
    kind = kind_of(owner)
    if isinstance(owner, Lazy | Routine | Ref) or class_attribute(kind, "__getattr__"):
        raise Unsupported(f"asking a {kind.__name__} for `{name}`", "use isinstance")
    if isinstance(owner, type | types.ModuleType):
        return bool(ev.captures.read(owner, (name, "is there"), lambda: hasattr(owner, name)))
    is_declared = class_attribute(kind, name, _MISSING) is not _MISSING
    return is_declared or name in (field_names(kind) or ()) or _has_own(ev, owner, name)


def _has_own(ev: Evaluator, owner: Any, name: str) -> bool:
    def look() -> bool:
        return name in getattr(owner, "__dict__", ())

    return is_known(owner) and ev.captures.read(owner, (name, "is own"), look)


def _of_class(ev: Evaluator, owner: type, name: str) -> Value:
    if name in ("__name__", "__setattr__") or name in getattr(owner, "__members__", ()):
        return getattr(owner, name)
    found = ev.captures.read(owner, name, lambda: class_attribute(owner, name, _MISSING))
    if found is _MISSING:
        raise Unsupported(f"{owner.__name__}.{name}")
    if (owner, name) == (itertools.chain, "from_iterable"):
        return iteration.flattened
    if name == "_make" and issubclass(owner, tuple) and is_generated(found.__func__):
        return bound(functions.make_named_tuple, owner)
    if (owner, name) == (dict, "fromkeys"):
        return containers.dict_of_keys
    is_function = isinstance(found, types.FunctionType) or is_cached(found)
    return found if is_function else _static(found, owner, name)


def _static(found: Any, kind: type, name: str) -> Value:
    if isinstance(found, classmethod):
        return bound(found.__func__, kind)
    if isinstance(found, staticmethod):
        return found.__func__
    if class_attribute(type(found), "__get__"):
        hint = "use @property" if attrs.has(kind) else advice_for(kind)
        raise Unsupported(f"`{name}` of a {kind.__name__}", hint)
    return found


def _built_in_method(ev: Evaluator, owner: Value, kind: type, name: str) -> Value:
    if name == "__attrs_init__" and isinstance(owner, Ref):
        maker = _defining(kind, name)
        return Routine(lambda *args, **named: _initialise(ev, owner, maker, name, args, named))
    if name == "_replace" and issubclass(kind, tuple) and is_generated(class_attribute(kind, name)):
        return bound(Routine(functools.partial(evolved, ev)), owner)
    if (kind, name) == (str, "join"):
        return bound(Routine(functools.partial(_joined, ev)), owner)
    if is_numpy_array(kind) and name in ("argmax", "argmin", "max", "mean", "min", "sum"):
        return bound(numpy_functions.BY_NAME[name], owner)
    if methods := stand_in(kind):
        found = class_attribute(methods, name)
        if isinstance(found, property):
            return ev.call(found.fget, owner)
        return bound(found, owner) if isinstance(found, types.FunctionType) else None
    if (kind, name) in ((float, "is_integer"), (int, "bit_length"), (int, "bit_count")):
        return bound(getattr(arithmetic, name), owner)
    if kind is FrozenDict and name in vars(kind):
        return None
    if kind in MAPPINGS and name == "get":
        return Routine(functools.partial(operators.looked_up, ev, owner, name))
    if kind in MAPPINGS and is_known(owner) and name in ("items", "keys", "values"):
        ev.captures.content(owner)
        return Routine(getattr(owner, name))
    for kinds, methods in ((MAPPINGS, containers.Dict), ((list,), containers.List)):
        if kind in kinds and isinstance(method := getattr(methods, name, None), types.FunctionType):
            return bound(method, owner)
    if name in ("index", "count") and class_attribute(kind, name) is getattr(tuple, name):
        return bound(getattr(containers.Tuple, name), owner)
    if name == "__getitem__" and kind in (tuple, list):
        return bound(containers.item_at, owner)
    return None


def _joined(ev: Evaluator, separator: Value, items: Value) -> Value:
    result: Value = ""
    for position, item in enumerate(ev.spread(items)):
        result = operators.binary(ev, "add", result, separator) if position else result
        result = operators.binary(ev, "add", result, item)
    return result


def set_field(ev: Evaluator, record: Value, name: str, value: Value) -> None:
    """`object.__setattr__`, which is how a frozen record's constructor fills it."""
    names = field_names(kind_of(record)) or ()
    if not isinstance(record, Ref) or name not in names:
        raise Unsupported(f"setting `{name}` in place", "use attrs.evolve")
    parts = list(parts_of(ev.held(record)) or ())
    parts[names.index(name)] = value
    ev.store[record] = Compound(record.kind, tuple(parts))


def construct(ev: Evaluator, kind: type, args: tuple[Value, ...], named: dict[str, Value]) -> Value:
    names = field_names(kind)
    if names is None:
        is_container = kind.__module__ == "collections"
        instead = "use a list or a dict" if is_container else "use a @frozen class or a tuple"
        is_function = kind.__module__ in ("builtins", "itertools")
        raise Unsupported(f"a call to {kind.__name__}", "" if is_function else instead)
    new: Any = kind.__new__
    if issubclass(kind, tuple) and is_generated(new):
        given = ev.bind(ev.captures.signature(new), (kind, *args), named)
        defaults = class_attribute(kind, "_field_defaults")
        return compound(kind, (given[n] if n in given else defaults[n] for n in names))
    if new is Distribution.__new__ and args:
        ev.fail("a distribution takes its parameters by name")
    is_made_plainly = type(kind).__call__ is type.__call__
    if new not in (object.__new__, Distribution.__new__) or not is_made_plainly:
        raise Unsupported(f"making a {kind.__name__}, which has its own __new__", "use __init__")
    record = ev.allocate(kind, Compound(kind, (UNBOUND,) * len(names)))
    init = class_attribute(kind, "__init__")
    if is_generated(init):
        _initialise(ev, record, _defining(kind, "__init__"), "__init__", args, named)
    else:
        ev.call(init, record, *args, **named)
    parts = parts_of(ev.store.pop(record)) or ()
    return compound(kind, (ev.defined(part, name) for part, name in zip(parts, names, strict=True)))


def _defining(kind: type, method: str) -> type:
    return next(base for base in kind.__mro__ if method in vars(base))


def _initialise(
    ev: Evaluator,
    record: Ref,
    owner: Any,
    method: str,
    args: tuple[Value, ...],
    named: dict[str, Value],
) -> None:
    """Do what the constructor that was generated for `owner` does."""
    signature = ev.captures.signature(vars(owner)[method])
    given = ev.bind(signature, (record, *args), named)
    if attrs.has(owner):
        _initialise_attrs(ev, record, owner, given)
        hook = "__attrs_post_init__"
    else:
        if not {*list(signature.parameters)[1:]} <= {*(field_names(owner) or ())}:
            raise Unsupported(f"making a {owner.__name__}, which has an InitVar", "use a field")
        for field in dataclasses.fields(owner):
            value = given.get(field.name, field.default)
            if value is dataclasses.MISSING:
                made = field.default_factory is not dataclasses.MISSING
                value = ev.call(field.default_factory) if made else UNBOUND
            set_field(ev, record, field.name, value)
        hook = "__post_init__"
    if hasattr(owner, hook):
        ev.call(ev.attribute(record, hook))


def _initialise_attrs(ev: Evaluator, record: Ref, owner: Any, given: dict[str, Value]) -> None:
    if hasattr(owner, "__attrs_pre_init__"):
        raise Unsupported(f"making a {owner.__name__}, which has __attrs_pre_init__")
    fields = attrs.fields(owner)
    if all(f.alias in given and not f.converter for f in fields) and owner is record.kind:
        ev.store[record] = Compound(owner, tuple(given[field.alias] for field in fields))
    else:
        for field in fields:
            value = given.get(field.alias, field.default)
            if isinstance(value, _FACTORY):
                value = ev.call(value.factory, *[record] * value.takes_self)
            if value is not attrs.NOTHING:
                value = ev.call(field.converter, value) if field.converter else value
                set_field(ev, record, field.name, value)
    for field in fields:
        if field.validator:
            ev.call(field.validator, record, field, ev.attribute(record, field.name))


def with_field(ev: Evaluator, record: Value, name: str, value: Value) -> Value:
    def one(variant: Value) -> Value:
        kind = kind_of(variant)
        names, parts = field_names(kind) or (), [*(parts_of(variant) or ())]
        assert len(names) == len(parts)
        if name in names:
            parts[names.index(name)] = value
        return compound(kind, parts)

    return ev.cases(record, one)


def evolved(ev: Evaluator, record: Value, /, **changes: Value) -> Value:
    """`attrs.evolve`, `dataclasses.replace` and a named tuple's `_replace`."""

    def one(variant: Value) -> Value:
        kind: Any = kind_of(variant)
        names = field_names(kind)
        if names is None:
            ev.reject("evolving this", variant)
        if (held := parts_of(variant)) is None:
            raise Unsupported(f"evolving a {kind.__name__} that has more than its fields")
        parts = dict(zip(names, held, strict=True))
        if issubclass(kind, tuple):
            ev.require(changes.keys() <= parts.keys(), "ValueError: no such field")
            return compound(kind, {**parts, **changes}.values())
        if attrs.has(kind):
            kept = {field.alias: parts[field.name] for field in attrs.fields(kind) if field.init}
        else:
            kept = {f.name: parts[f.name] for f in dataclasses.fields(kind) if f.init}
        return ev.call(kind, **{**kept, **changes})

    return ev.cases(record, one)
