"""Python values to and from the flat leaves that compiled code works on."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from attrs import evolve, frozen

from verides.compiler.boxes import is_box, unboxed
from verides.compiler.ir import INT, Rows, Scalar, Type, Var
from verides.compiler.shapes import Atom, Many, Product, Shape, Union, atom, types_of
from verides.kernel.contracts import Collection
from verides.kernel.mappings import FrozenDict, key_text
from verides.kernel.records import assemble, field_names
from verides.kernel.rope import Branch, rope
from verides.kernel.sets import SortedSet

Reader = Callable[[Sequence[Any]], Any]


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
        return self._read(leaves)

    @cached_property
    def _read(self) -> Reader:
        return _reader(self.shape, 0)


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
        return type(value) is shape.value or (type(value) is Var and value.type is shape)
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
    if type(value) is dict and not _is_listed(shape, value):
        value = FrozenDict(value)
    if isinstance(shape, Union):
        fitting = (t for t, variant in shape.variants.items() if _is_variant(variant, value))
        tag = shape.names.get(value, -1) if type(value) is str else next(fitting, -1)
        if tag < 0:
            raise Misfit(value)
        leaves.append(tag)
        # With no other leaves to fill in, the value must still be all that its variant says.
        visited = shape.variants if len(shape.types) > 1 else {tag: shape.variants[tag]}
        for other, variant in visited.items():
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


def _reader(shape: Shape, at: int) -> Reader:
    """For a value whose leaves start here. The shape is walked once, and not for every item."""
    if isinstance(shape, Scalar):
        kind = shape.value
        return lambda leaves: kind(leaves[at])
    if isinstance(shape, Many):
        item = _reader(shape.item, 0)
        return lambda leaves: tuple(map(item, leaves[at]))
    if isinstance(shape, Product):
        return _record_reader(shape.kind, _readers(shape.parts, at))
    if isinstance(shape, Union):
        variants = dict(zip(shape.variants, _readers(shape.variants.values(), at + 1), strict=True))
        return lambda leaves: variants[leaves[at]](leaves)
    value = shape.value if isinstance(shape, Atom) else None  # The item of what is always empty.
    return lambda leaves: value


def _readers(shapes: Iterable[Shape], at: int) -> list[Reader]:
    readers = []
    for shape in shapes:
        readers.append(_reader(shape, at))
        at += len(types_of(shape))
    return readers


def _record_reader(kind: Any, parts: list[Reader]) -> Reader:
    if issubclass(kind, Collection):

        def collection(leaves: Sequence[Any]) -> Any:
            held = [part(leaves) for part in parts]
            return assemble(kind, *[rope(each) if type(each) is tuple else each for each in held])

        return collection
    if is_box(kind):
        return lambda leaves: kind(*[part(leaves) for part in parts])
    if issubclass(kind, tuple):
        return lambda leaves: tuple.__new__(kind, [part(leaves) for part in parts])
    fields = list(zip(field_names(kind) or (), parts, strict=True))
    new, put = object.__new__, object.__setattr__

    def record(leaves: Sequence[Any]) -> Any:
        made = new(kind)
        for name, part in fields:
            put(made, name, part(leaves))
        return made

    return record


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
    elif isinstance(shape, Product) and (entries := _entries(shape)):
        for key, part in entries:
            yield from _leaves(part, f"{path or 'state'}[{key_text(key)}]")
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


def _entries(shape: Product) -> list[tuple[Any, Shape]] | None:
    """The keys of a dict and the shapes of its values, if the keys never change."""
    if shape.kind is not FrozenDict or not isinstance(shape.parts[0], Product):
        return None
    pairs = [pair.parts for pair in shape.parts[0].parts if isinstance(pair, Product)]
    if any(types_of(key) for key, _ in pairs):
        return None
    return [(Layout(key).decode(()), value) for key, value in pairs]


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
