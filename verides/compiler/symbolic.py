"""Values during compilation.

What is known stays the Python object that it is, an unknown number is a `Var`, and all else is
one of the classes here.
"""

from __future__ import annotations

import enum
import types
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from attrs import define, field

from verides.compiler.errors import Unsupported
from verides.compiler.ir import Operand, Scalar, Var
from verides.compiler.shapes import Shape
from verides.kernel.records import assemble, field_names
from verides.kernel.rope import Branch

Value: TypeAlias = Any


class Unset(enum.Enum):
    UNBOUND = "a variable or field that has no value yet"
    IRRELEVANT = "what a path gives for something that is never read on it"


UNBOUND, IRRELEVANT = Unset.UNBOUND, Unset.IRRELEVANT


class Symbolic:
    __slots__ = ()


@define(eq=False)
class Compound(Symbolic):
    """A tuple or a record with unknown parts.

    Other kinds exist only during compilation: a `str` of text and whole numbers by turns, a
    `range`, a `set` of one tuple of distinct items, a bound method, and a detached `list`.
    """

    kind: type
    parts: tuple[Value, ...]
    shape: Shape | None = None
    leaves: list[Operand] | None = None
    """If it was made from leaves of that shape, those leaves."""


@define(eq=False)
class Guarded(Symbolic):
    """The tuple of those items whose guards hold."""

    items: tuple[tuple[Operand, Value], ...]


@define(eq=False)
class Stored(Symbolic):
    """A tuple of unknown length."""

    rows: Operand
    item: Shape


@define(eq=False)
class OneOf(Symbolic):
    """One of several values that are unlike each other. None of them is a `OneOf`."""

    tag: Operand
    variants: dict[int, Value]
    zeroed: bool = False
    """Whether the variants that are not in use are known to hold zeros."""


@define(eq=False)
class Ref(Symbolic):
    """A list or dict that the code made, or a record in its constructor.

    Each path's store has its content: a tuple of items, of pairs, or of fields.
    """

    kind: type


@define(eq=False)
class Routine(Symbolic):
    """Something to call that exists only during compilation, such as an inner function."""

    call: Callable[..., Value]


@define(eq=False)
class Lazy(Symbolic):
    """A generator. It is run once, and hands each item to the body that consumes it."""

    run: Callable[[Callable[[Value], object]], object]


@define(eq=False)
class Unusable(Symbolic):
    """What a variable holds if it could not be followed. That matters only if it is read."""

    error: Unsupported = field(repr=False)


def is_known(value: Value) -> bool:
    return not isinstance(value, (Symbolic, Var))


def kind_of(value: Value) -> type:
    """What `type` would say."""
    if is_known(value):
        return type(value)
    if isinstance(value, Var):
        assert isinstance(value.type, Scalar)
        kind: type = value.type.value
        return kind
    if isinstance(value, Compound | Ref):
        return value.kind
    if isinstance(value, Unusable):
        raise value.error
    assert not isinstance(value, OneOf), "take the cases first"
    return {Routine: types.FunctionType, Lazy: types.GeneratorType}.get(type(value), tuple)


def is_record(kind: type) -> bool:
    return field_names(kind) is not None


def parts_of(value: Value) -> tuple[Value, ...] | None:
    """The fields of a record, or the items of a tuple of fixed length."""
    if isinstance(value, Compound):
        return value.parts
    if type(value) is tuple:
        return value
    names = field_names(type(value)) if is_known(value) else None
    if names is None:
        return None
    return tuple(unroped(getattr(value, name, UNBOUND)) for name in names)


def unroped(value: Value) -> Value:
    return tuple(value) if type(value) is Branch else value


def compound(kind: type, parts: Iterable[Value]) -> Value:
    """The Python object itself, if all of it is known."""
    held = tuple(parts)
    if all(map(is_known, held)) and (kind is tuple or is_record(kind)):
        return assemble(kind, *held)
    return Compound(kind, held)


def guarded(items: Iterable[tuple[Operand, Value]]) -> Value:
    kept = tuple(entry for entry in items if entry[0] is not False)
    if all(guard is True for guard, _ in kept):
        return compound(tuple, (item for _, item in kept))
    return Guarded(kept)


def guarded_items(value: Value) -> tuple[tuple[Operand, Value], ...]:
    """The items of any tuple but a `Stored` one."""
    if isinstance(value, Guarded):
        return value.items
    return tuple((True, item) for item in parts_of(value) or ())


def bound(function: Value, receiver: Value) -> Value:
    return Compound(types.MethodType, (function, receiver))
