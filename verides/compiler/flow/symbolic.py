"""Values during compilation.

What is known stays the Python object that it is, an unknown number is a `Var`, and all else is
one of the classes here.
"""

from __future__ import annotations

import enum
import functools
import types
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from attrs import define, field

from verides.compiler.boxes import is_box, unboxed
from verides.compiler.errors import Unsupported
from verides.compiler.ir import Block, Operand, Scalar, Var
from verides.compiler.shapes import Shape
from verides.kernel.effects import Effect
from verides.kernel.records import assemble, field_names
from verides.kernel.rope import Branch

Value: TypeAlias = Any


class Unset(enum.Enum):
    UNBOUND = "a variable or field that has no value yet"
    IRRELEVANT = "what a path gives for something that is never read on it"


UNBOUND, IRRELEVANT = Unset.UNBOUND, Unset.IRRELEVANT


@define(eq=False)
class Compound:
    """A tuple, a record or a box with unknown parts.

    Other kinds exist only during compilation: a `str` of text and whole numbers by turns, a
    `range`, a bound method, a `super`, and whatever else holds just its content: a `frozenset`,
    a view of a dict, a NumPy array, or a list that a loop carries.
    """

    kind: type
    parts: tuple[Value, ...]
    shape: Shape | None = None
    leaves: list[Operand] | None = None
    """If it was made from leaves of that shape, those leaves."""
    home: Block | Unset | None = field(default=UNBOUND, init=False, repr=False)
    """Kept by `home_of`."""


@define(eq=False)
class Guarded:
    """The tuple of those items whose guards hold."""

    items: tuple[tuple[Operand, Value], ...]


@define(eq=False)
class Stored:
    """A tuple of unknown length."""

    rows: Operand
    item: Shape
    pieces: Pieces | None = None


class Pieces(NamedTuple):
    """A list of effects once more, cut so that only its middle is `Stored`.

    Carried out piece by piece, the effects at its ends stay out of the loop over the rows, where
    a run would have to branch on their kinds and a proof would lose their order.
    """

    front: Value
    middle: Value
    back: Value


@define(eq=False)
class OneOf:
    """One of several values that are unlike each other. None of them is a `OneOf`."""

    tag: Operand
    variants: dict[int, Value]
    zeroed: bool = False
    """Whether the variants that are not in use are known to hold zeros."""


@define(eq=False)
class Ref:
    """A list, set or dict that the code made, or a record in its constructor.

    Each path's store has its content: a tuple of items, of pairs, or of fields.
    """

    kind: type
    factory: Value = None
    """Of a defaultdict. It is the same on every path."""


@define(eq=False)
class Routine:
    """Something to call that exists only during compilation, such as an inner function."""

    call: Callable[..., Value]


@define(eq=False)
class Lazy:
    """A generator. It is run once, and hands each item to the body that consumes it."""

    run: Callable[[Callable[[Value], object]], object]
    source: object = None
    """For a generator expression, where the store has the iterable of its first `for`."""


@define(eq=False)
class Unusable:
    """What a variable holds if it could not be followed. That matters only if it is read."""

    error: Unsupported = field(repr=False)


class Edits(NamedTuple):
    """Every row of some `Rows` is a row of `origin`, or one of the items `added`."""

    origin: Operand
    added: Value


DOUBTFUL = frozenset((Unset, OneOf, Unusable))
"""The classes of what a variable or a field may hold while it has no value to give."""
_UNKNOWN = frozenset((Var, Compound, Guarded, Stored, OneOf, Ref, Routine, Lazy, Unusable))
_KINDS: dict[object, type] = {
    **{scalar: scalar.value for scalar in Scalar},
    **{Routine: types.FunctionType, Lazy: types.GeneratorType, Guarded: tuple, Stored: tuple},
}


def is_known(value: Value) -> bool:
    return type(value) not in _UNKNOWN


def kind_of(value: Value) -> type:
    """What `type` would say."""
    if type(value) not in _UNKNOWN:
        return type(value)
    if isinstance(value, Var):
        return _KINDS[value.type]
    if isinstance(value, (Compound, Ref)):
        return value.kind
    if isinstance(value, Unusable):
        raise value.error
    assert not isinstance(value, OneOf), "take the cases first"
    return _KINDS[type(value)]


def home_of(value: Value) -> Block | None:
    """The deepest block that assigns a leaf of it, or None if it has been there from the start."""
    if isinstance(value, Var):
        return value.block
    if isinstance(value, Stored):
        return _deepest((value.rows, *(value.pieces or ())))
    if isinstance(value, Compound):
        if isinstance(value.home, Unset):
            value.home = _deepest(value.parts)
        return value.home
    if isinstance(value, OneOf):
        return _deepest((value.tag, *value.variants.values()))
    if isinstance(value, Guarded):
        return _deepest(part for item in value.items for part in item)
    return None


def _deepest(values: Iterable[Value]) -> Block | None:
    return max(filter(None, map(home_of, values)), key=attrgetter("depth"), default=None)


def is_record(kind: type) -> bool:
    return field_names(kind) is not None


def parts_of(value: Value) -> tuple[Value, ...] | None:
    """The fields of a record, the items of a tuple of fixed length, or what is in a box."""
    if type(value) is tuple:
        return value
    if type(value) in _UNKNOWN:
        return value.parts if isinstance(value, Compound) else None
    names = field_names(kind := type(value))
    if names is None:
        return (unboxed(value),) if is_box(kind) else None
    if _has_more_than(value, names):
        return None
    return tuple(unroped(getattr(value, name, UNBOUND)) for name in names)


def _has_more_than(record: Any, names: tuple[str, ...]) -> bool:
    """Whether it was given attributes besides its fields, which taking it apart would lose."""
    return any(
        name not in names
        and name != "__orig_class__"
        and not isinstance(getattr(type(record), name, None), functools.cached_property)
        for name in getattr(record, "__dict__", ())
    )


def unroped(value: Value) -> Value:
    return tuple(value) if type(value) is Branch else value


def compound(kind: type, parts: Iterable[Value]) -> Value:
    """The Python object itself, if all of it is known."""
    held = tuple(parts)
    if _UNKNOWN.isdisjoint(map(type, held)):
        if kind is tuple or is_record(kind):
            return assemble(kind, *held)
        if is_box(kind):
            return kind(*held)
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


def pieces_of(value: Value, most: int) -> Pieces | None:
    """Of rows, or of a tuple of up to `most` effects."""
    if isinstance(value, Stored):
        return value.pieces or Pieces((), value, ())
    if len(parts_of(value) or ()) > most or len(items := guarded_items(value)) > most:
        return None
    kinds = (kind_of(variant) for _, item in items for variant in possible(item))
    return Pieces(value, (), ()) if all(issubclass(kind, Effect) for kind in kinds) else None


def has_ends(pieces: Pieces) -> bool:
    return any(end != () for end in (pieces.front, pieces.back))


def bound(function: Value, receiver: Value) -> Value:
    if is_known(function) and is_known(receiver):
        return types.MethodType(function, receiver)
    return Compound(types.MethodType, (function, receiver))


def possible(value: Value) -> list[Value]:
    """Each thing that a value may be."""
    return list(value.variants.values()) if isinstance(value, OneOf) else [value]
