"""Shapes: the sets of values that a field or a variable can hold.

They are inferred from what the code does, since annotations are not enforced and could lie.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property, reduce
from operator import is_
from types import MethodType
from typing import Any, TypeAlias

from attrs import field, frozen

from verides.compiler.errors import Unsupported
from verides.compiler.ir import INT, Rows, Scalar, Type

MOST_VARIANTS = 1024
DEEPEST = 16
_JOINED_IN_TURN = 64


@frozen
class Never:
    """The items of a sequence that is always empty."""


NEVER = Never()


@frozen
class Atom:
    """One value that has no parts: None, a string, an enum's member, a function.

    A capacity or a dict's key that never changes is one too, under the key of all integers.
    """

    value: Any = field(eq=False)
    key: Hashable


@frozen(slots=False)
class Product:
    """A record or a box of class `kind`, or a tuple of fixed length if that is `tuple`."""

    kind: Any
    key: Hashable
    parts: tuple[Shape, ...]

    @cached_property
    def types(self) -> tuple[Type, ...]:
        return tuple(leaf for part in self.parts for leaf in types_of(part))


@frozen(slots=False)
class Many:
    """A tuple of any length."""

    item: Shape

    @cached_property
    def types(self) -> tuple[Type, ...]:
        return (Rows(types_of(self.item)),)


@frozen(slots=False)
class Union:
    """A tag, then the leaves of every variant. Those of the variants not in use are zero."""

    variants: dict[int, Shape]
    """By tag, in order. No two have the same key."""

    @cached_property
    def types(self) -> tuple[Type, ...]:
        return (INT, *(leaf for shape in self.variants.values() for leaf in types_of(shape)))

    @cached_property
    def names(self) -> dict[str, int]:
        """The tag of each variant that is a string. There may be thousands."""
        atoms = ((tag, each.value) for tag, each in self.variants.items() if isinstance(each, Atom))
        return {value: tag for tag, value in atoms if type(value) is str}


Shape: TypeAlias = Never | Scalar | Atom | Product | Many | Union
_NESTING = {Product, Many, Union}


def types_of(shape: Shape) -> tuple[Type, ...]:
    """The types of the leaves that a value of this shape is laid out in."""
    if isinstance(shape, Scalar):
        return (shape,)
    return () if isinstance(shape, (Never, Atom)) else shape.types


def key_of_shape(shape: Shape) -> Hashable:
    """Values with one key share a variant."""
    if isinstance(shape, (Atom, Product)):
        return shape.key
    return tuple if isinstance(shape, Many) else shape


def atom(value: Any) -> Atom:
    kind: Any = type(value)
    try:
        hash(value)
    except TypeError:
        return Atom(value, id(value))
    # Equal values may yet differ, as Constant(value=1) and Constant(value=1.0) do.
    is_exact = kind.__eq__ is object.__eq__ or kind in (int, str, MethodType)
    return Atom(value, (kind, value, None if is_exact else repr(value)))


def parts_of(shape: Shape) -> Iterable[Shape]:
    if isinstance(shape, Union):
        return shape.variants.values()
    if isinstance(shape, Many):
        return (shape.item,)
    return shape.parts if isinstance(shape, Product) else ()


def within(shape: Shape) -> list[Shape]:
    """A shape and all that is nested in it."""
    found, level = [], [shape]
    for _ in range(DEEPEST + 1):
        found += level
        level = [part for each in level if type(each) in _NESTING for part in parts_of(each)]
        if not level:
            return found
    raise Unsupported("a value that nests without end", "keep the items in a vd.Queue")


class Tags:
    """One number for each key throughout a program, so that widening a union renumbers nothing."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._most_variants: float = MOST_VARIANTS

    def of(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def variants(self, shape: Shape) -> dict[int, Shape]:
        return shape.variants if isinstance(shape, Union) else {self.of(key_of_shape(shape)): shape}

    def join_all(self, shapes: Iterable[Shape]) -> Shape:
        nothing: Shape = NEVER
        if len(listed := list(shapes)) <= _JOINED_IN_TURN:
            return reduce(self.join, listed, nothing)
        # By halves, since each join copies a union. A list has an end, however many its variants.
        most, self._most_variants, half = self._most_variants, math.inf, len(listed) // 2
        try:
            return self.join(self.join_all(listed[:half]), self.join_all(listed[half:]))
        finally:
            self._most_variants = most

    def make_room(self, data: Shape) -> None:
        """Variants that come from a table of the model's are no sign of endless growth."""
        sizes = (len(each.variants) for each in within(data) if isinstance(each, Union))
        self._most_variants = max(self._most_variants, MOST_VARIANTS + 4 * max(sizes, default=0))

    def join(self, a: Shape, b: Shape) -> Shape:
        """The least shape that holds both. It is `a` itself if that is enough."""
        if a is b or b is NEVER:
            return a
        if a is NEVER:
            return b
        if isinstance(a, Union) or isinstance(b, Union) or key_of_shape(a) != key_of_shape(b):
            return self._join_variants(a, b)
        if isinstance(a, Product) and isinstance(b, Product) and len(a.parts) == len(b.parts):
            parts = tuple(map(self.join, a.parts, b.parts))
            return a if all(map(is_, parts, a.parts)) else Product(a.kind, a.key, parts)
        if isinstance(a, Product | Many):
            item = self.join_all((*parts_of(a), *parts_of(b)))
            return a if isinstance(a, Many) and item is a.item else Many(item)
        if isinstance(a, Atom) and a.key is INT:
            return a if isinstance(b, Atom) and a.value == b.value else INT
        return a

    def _join_variants(self, a: Shape, b: Shape) -> Shape:
        old = self.variants(a)
        grown = {tag: self.join(old.get(tag, NEVER), new) for tag, new in self.variants(b).items()}
        if all(shape is old.get(tag) for tag, shape in grown.items()):
            return a
        if len(old) > self._most_variants:
            raise Unsupported("a value with endless variants", "use numbers, enums and tuples")
        return Union(dict(sorted({**old, **grown}.items())))
