"""Python values to and from the flat leaves that compiled code works on."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from attrs import evolve, frozen

from verides.compiler.boxes import is_box, unboxed
from verides.compiler.ir import INT, Rows, Scalar, Type
from verides.compiler.shapes import Atom, Many, Product, Shape, Union, atom, types_of
from verides.kernel.contracts import Collection
from verides.kernel.records import assemble, field_names
from verides.kernel.rope import Branch, rope
from verides.kernel.sets import SortedSet


class Absent(enum.Enum):
    ARGUMENT = "not given"
    """Pads the arguments of an event that is scheduled with more of them elsewhere."""


class Misfit(Exception):
    """A value that the program was not compiled for. Compile again, from its snapshot."""


@frozen
class Leaf:
    name: str
    """In the model's own words, as in `stations[2].busy`. A column is `waiting[*].size`."""
    type: Type
    tags: dict[int, str] | None = None
    """For the tag of a union, each value that it can have and what that stands for."""
    columns: tuple[Leaf, ...] = ()


@frozen(slots=False, eq=False)
class Layout:
    """A leaf is a bool, an int, a float or, for `Rows`, a tuple of tuples of leaves."""

    shape: Shape

    @property
    def types(self) -> tuple[Type, ...]:
        return types_of(self.shape)

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(_leaves(self.shape, ""))

    def encode(self, value: Any) -> list[Any]:
        leaves: list[Any] = []
        _encode(self.shape, value, leaves)
        return leaves

    def decode(self, leaves: Sequence[Any]) -> Any:
        return _decode(self.shape, iter(leaves))


@frozen(slots=False, eq=False)
class Arguments(Layout):
    """The layout of an event's own arguments."""

    shape: Product

    def encode(self, value: Any) -> list[Any]:
        padding = (Absent.ARGUMENT,) * (len(self.shape.parts) - len(value))
        return Layout.encode(self, value + padding)

    def decode(self, leaves: Sequence[Any]) -> Any:
        return tuple(arg for arg in Layout.decode(self, leaves) if arg is not Absent.ARGUMENT)


def _is_variant(shape: Shape, value: Any) -> bool:
    if isinstance(shape, Scalar):
        return type(value) is shape.value
    if isinstance(shape, Atom):
        return value is shape.value or atom(value) == atom(shape.value)
    kind = shape.kind if isinstance(shape, Product) else tuple if isinstance(shape, Many) else None
    return type(value) is kind or (kind is tuple and type(value) is Branch)


def _is_listed(shape: Shape, value: Any) -> bool:
    variants = shape.variants.values() if isinstance(shape, Union) else [shape]
    return any(_is_variant(variant, value) for variant in variants)


def _encode(shape: Shape, value: Any, leaves: list[Any]) -> None:
    if type(value) is frozenset and not _is_listed(shape, value):
        value = SortedSet(value)  # As the kernel does with the initial state.
    if isinstance(shape, Union):
        tag = next((t for t, variant in shape.variants.items() if _is_variant(variant, value)), -1)
        if tag < 0:
            raise Misfit(value)
        leaves.append(tag)
        for other, variant in shape.variants.items():
            if other == tag:
                _encode(variant, value, leaves)
            else:
                leaves += [() if isinstance(t, Rows) else t.value() for t in types_of(variant)]
    elif not _is_variant(shape, value):
        raise Misfit(value)
    elif isinstance(shape, Scalar):
        leaves.append(value)
    elif isinstance(shape, Many):
        item = Layout(shape.item)
        leaves.append(tuple(tuple(item.encode(each)) for each in value))
    elif isinstance(shape, Product) and is_box(shape.kind):
        _encode(shape.parts[0], unboxed(value), leaves)
    elif isinstance(shape, Product):
        names = field_names(shape.kind)
        parts = value if names is None else [getattr(value, name) for name in names]
        if len(parts) != len(shape.parts):
            raise Misfit(value)
        for inner, part in zip(shape.parts, parts, strict=True):
            _encode(inner, part, leaves)


def _decode(shape: Shape, leaves: Iterator[Any]) -> Any:
    if isinstance(shape, Scalar):
        return shape.value(next(leaves))
    if isinstance(shape, Many):
        return tuple(_decode(shape.item, iter(row)) for row in next(leaves))
    if isinstance(shape, Product):
        parts = [_decode(part, leaves) for part in shape.parts]
        if issubclass(shape.kind, Collection):
            parts = [rope(part) if type(part) is tuple else part for part in parts]
        return shape.kind(*parts) if is_box(shape.kind) else assemble(shape.kind, *parts)
    if isinstance(shape, Union):
        tag = next(leaves)
        own = {t: [next(leaves) for _ in types_of(v)] for t, v in shape.variants.items()}
        return _decode(shape.variants[tag], iter(own[tag]))
    assert isinstance(shape, Atom)
    return shape.value


def _leaves(shape: Shape, path: str) -> Iterator[Leaf]:
    if isinstance(shape, Scalar):
        yield Leaf(path or "state", shape)
    elif isinstance(shape, Many):
        columns = tuple(_leaves(shape.item, f"{path}[*]"))
        yield Leaf(path or "state", shape.types[0], columns=columns)
    elif isinstance(shape, Union):
        yield Leaf(path or "state", INT, {tag: _label(v) for tag, v in shape.variants.items()})
        several = sum(bool(types_of(variant)) for variant in shape.variants.values()) > 1
        for variant in shape.variants.values():
            qualified = several or not isinstance(variant, Product)
            yield from _leaves(variant, f"({path} as {_label(variant)})" if qualified else path)
    elif isinstance(shape, Product):
        names = field_names(shape.kind)
        for position, part in enumerate(shape.parts):
            if is_box(shape.kind):
                yield from _leaves(part, path)
            elif names and (rows := getattr(shape.kind, "__rows__", {}).get(names[position])):
                yield from _named_rows(part, f"{path}.{names[position]}".removeprefix("."), rows)
            elif names is None:
                yield from _leaves(part, f"{path}[{position}]")
            elif names[position] == "items" and issubclass(shape.kind, Collection):
                yield from _leaves(part, path)
            else:
                yield from _leaves(part, f"{path}.{names[position]}".removeprefix("."))


def _named_rows(shape: Shape, path: str, rows: Sequence[str]) -> Iterator[Leaf]:
    """For a field whose class names its rows in `__rows__`."""
    names = {f"{path}[{index}]": f"{path}.{row}" for index, row in enumerate(rows)}
    return (evolve(leaf, name=names.get(leaf.name, leaf.name)) for leaf in _leaves(shape, path))


def _label(shape: Shape) -> str:
    if isinstance(shape, Atom):
        value = shape.value
        if isinstance(value, enum.Enum):
            return f"{type(value).__name__}.{value.name}"
        return str(getattr(value, "__name__", repr(value)))
    if isinstance(shape, Scalar):
        return str(shape.value.__name__)
    return str(shape.kind.__name__) if isinstance(shape, Product) else "tuple"
