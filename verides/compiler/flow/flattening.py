"""Symbolic values to and from leaves, as `layout` does for Python's own values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from types import MethodType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from verides.collecting import without_collecting
from verides.compiler import shapes
from verides.compiler.boxes import CarriedDict
from verides.compiler.errors import DeadEnd, Unsupported
from verides.compiler.flow.symbolic import (
    Compound,
    Guarded,
    OneOf,
    Stored,
    Value,
    compound,
    guarded_items,
    is_known,
    is_record,
    kind_of,
    parts_of,
)
from verides.compiler.ir import INT, SCALARS, Operand, Rows, Scalar, Table, Var, type_of, zero
from verides.compiler.shapes import NEVER, Atom, Many, Product, Shape, Union, atom, types_of
from verides.kernel.contracts import Collection
from verides.kernel.distributions import Distribution
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import field_names
from verides.kernel.sets import SortedSet
from verides.kernel.streams import Variates

if TYPE_CHECKING:
    from verides.compiler.flow.paths import Paths

ADDRESSED = (Schedule, Cancel, Pause, Resume)
"""The effects whose first two fields are an event and its arguments."""
_LONG = 256
_MOST_KNOWN_KEYS = 64
_COLUMNS: WeakKeyDictionary[Table, tuple[Any, ...]] = WeakKeyDictionary()


def key_of(paths: Paths, value: Value) -> Hashable:
    """Values with one key are merged part by part. Others stay apart, under a tag."""
    kind = kind_of(value)
    if kind in SCALARS:
        return SCALARS[kind]
    if kind is tuple:
        return tuple
    parts = _opened(paths, value)
    if parts is None:
        return atom(value).key
    if kind in (*ADDRESSED, Observe, Add, Halt):
        subject = atom(parts[0]).key if is_known(parts[0]) else None
        return kind, subject, len(parts_of(parts[1]) or ()) if kind in ADDRESSED else 0
    if kind is MethodType:  # Each method keeps to its own class of receiver.
        return kind, key_of(paths, parts[0])
    if kind is str:
        return kind, parts[::2]
    return kind if is_record(kind) else (kind, len(parts))


def variants_of(paths: Paths, value: Value) -> tuple[Operand, dict[int, Value]]:
    if isinstance(value, OneOf):
        return value.tag, value.variants
    tag = paths.tags.of(key_of(paths, value))
    return tag, {tag: value}


def shape_of(paths: Paths, value: Value) -> Shape:
    if isinstance(value, Compound):
        value.shape = value.shape or _product(paths, value, value.parts)
        return value.shape
    if isinstance(value, OneOf):
        return Union({tag: shape_of(paths, value.variants[tag]) for tag in sorted(value.variants)})
    if isinstance(value, (Stored, Guarded)):
        return Many(item_shape(paths, value))
    key = key_of(paths, value)
    if isinstance(key, Scalar):
        return key
    if not is_known(value):
        raise Unsupported(
            f"a {kind_of(value).__name__} kept in the state, in a queue or from one turn of a loop "
            "to the next",
            "use a tuple or a @frozen class, and define functions at the top of the file",
        )
    parts = _opened(paths, value)
    return atom(value) if parts is None else _product(paths, value, parts)


def _opened(paths: Paths, value: Value) -> tuple[Value, ...] | None:
    whole = isinstance(value, Distribution) and not paths.style.opens_distributions
    return None if whole or isinstance(value, Variates) else parts_of(value)


def item_shape(paths: Paths, items: Value) -> Shape:
    if isinstance(items, Stored):
        return items.item
    if (unlike := _unlike(items)) is None:
        unlike = {_outline(item): item for _, item in guarded_items(items)}.values()
    shape = paths.tags.join_all(shape_of(paths, item) for item in unlike)
    if type(items) is tuple and len(items) >= _LONG:
        paths.tags.make_room(shape)
    return shape


def _outline(value: Value) -> Any:
    """Values with one outline have one shape. A table has many that differ only in their ints."""
    if type(value) is tuple:
        return tuple(map(_outline, value))
    return None if type(value) is int else id(value)


def _unlike(items: Value) -> Iterable[Value] | None:
    """One item of each shape in a long column of data, which may have a million."""
    if type(items) is not tuple or len(items) < _LONG:
        return None
    kinds = set(map(type, items))
    if kinds == {str}:
        return dict.fromkeys(items)
    return items[:1] if kinds in ({bool}, {int}, {float}) else None


def _product(paths: Paths, value: Value, parts: tuple[Value, ...]) -> Shape:
    kind = kind_of(value)
    if type(value) is tuple and len(parts) >= _LONG and len(parts) > 4 * paths.style.widest:
        return Many(item_shape(paths, value))
    if kind in (FrozenDict, CarriedDict) and (pairs := known_pairs(paths, parts[0])):
        shapes = (_tuple_of(_key_shape(paths, k), shape_of(paths, v)) for k, v in pairs)
        return Product(kind, key_of(paths, value), (_tuple_of(*shapes),))
    inner = [shape_of(paths, part) for part in parts]
    if kind is tuple and len(parts) > paths.style.widest:
        item = paths.tags.join_all(inner)
        # A few unlike items are a record in all but name.
        if len(parts) > 4 * paths.style.widest or not isinstance(item, Union):
            return Many(item)
    elif kind in ADDRESSED and (args := parts_of(parts[1])) is not None:
        inner[1] = Product(tuple, tuple, tuple(shape_of(paths, arg) for arg in args))
    elif kind is SortedSet:
        inner = [Many(item_shape(paths, parts[0]))]
    elif issubclass(kind, Collection):
        position = (field_names(kind) or ()).index("capacity")
        if type(parts[position]) is int:
            inner[position] = Atom(parts[position], INT)
    return Product(kind, key_of(paths, value), tuple(inner))


def known_pairs(paths: Paths, content: Value) -> list[tuple[Value, ...]] | None:
    """The pairs of a dict, if its keys are known and are few enough to lie side by side."""
    items = parts_of(content)
    if items is None or len(items) > max(_MOST_KNOWN_KEYS, paths.style.widest):
        return None
    pairs = [parts_of(item) or () for item in items]
    return pairs if all(pair and is_known(pair[0]) for pair in pairs) else None


def _key_shape(paths: Paths, key: Value) -> Shape:
    """A number in a key stays known until it is seen to vary."""
    if type(key) is tuple:
        return _tuple_of(*(_key_shape(paths, part) for part in key))
    return Atom(key, INT) if type(key) is int else shape_of(paths, key)


def _tuple_of(*parts: Shape) -> Product:
    return Product(tuple, tuple, parts)


def fresh(shape: Shape) -> list[Var]:
    return [Var(kind) for kind in types_of(shape)]


def unflatten(shape: Shape, leaves: Iterable[Operand]) -> Value:
    return _unflatten(shape, iter(leaves))


def _unflatten(shape: Shape, leaves: Iterator[Operand]) -> Value:
    if isinstance(shape, Scalar):
        return next(leaves)
    if isinstance(shape, Atom):
        return shape.value
    if isinstance(shape, Many):
        return Stored(next(leaves), shape.item)
    if isinstance(shape, Union):
        tag = next(leaves)
        variants = {number: _unflatten(inner, leaves) for number, inner in shape.variants.items()}
        return variants.get(tag) if isinstance(tag, int) else OneOf(tag, variants, zeroed=True)
    if isinstance(shape, Product):
        own = [next(leaves) for _ in shape.types]
        rest = iter(own)
        value = compound(shape.kind, (_unflatten(part, rest) for part in shape.parts))
        if isinstance(value, Compound):
            value.shape, value.leaves = shape, own
        return value
    raise DeadEnd


def flatten(paths: Paths, value: Value, shape: Shape) -> list[Operand]:
    """The leaves of a value, laid out in a shape that holds it."""
    if isinstance(value, Compound) and value.shape is shape and value.leaves is not None:
        return value.leaves
    if isinstance(shape, Union):
        return _flatten_variants(paths, value, shape)
    if isinstance(value, OneOf):  # Only one of its variants is possible.
        value = value.variants[paths.tags.of(shapes.key_of_shape(shape))]
    if isinstance(shape, Scalar):
        return [value]
    if isinstance(shape, Many):
        return [stored(paths, value, shape.item).rows]
    if isinstance(shape, Product):
        pairs = zip(parts_of(value) or (), shape.parts, strict=True)
        return [leaf for part, inner in pairs for leaf in flatten(paths, part, inner)]
    return []


def _flatten_variants(paths: Paths, value: Value, shape: Union) -> list[Operand]:
    tag, variants = variants_of(paths, value)
    leaves = [tag]
    for number, inner in shape.variants.items() if len(shape.types) > 1 else ():
        if number not in variants:
            leaves += map(zero, types_of(inner))
            continue
        own = flatten(paths, variants[number], inner)
        if (
            own
            and isinstance(value, OneOf)
            and not (value.zeroed and _kept(paths, variants[number], inner))
        ):
            used = paths.compute("eq", tag, number)
            own = [paths.compute("select", used, leaf, zero(type_of(leaf))) for leaf in own]
        leaves += own
    return leaves


def _kept(paths: Paths, value: Value, shape: Shape) -> bool:
    """Whether laying it out anew adds nothing, such as a tag, that might not be zero."""
    return _same_layout(shape_of(paths, value), shape)


def _same_layout(narrow: Shape, wide: Shape) -> bool:
    if narrow is wide or not types_of(wide):
        return True
    if type(narrow) is not type(wide):
        return False
    if isinstance(narrow, Union) and isinstance(wide, Union):
        pairs = [(narrow.variants.get(tag, NEVER), inner) for tag, inner in wide.variants.items()]
    else:
        pairs = list(zip(shapes.parts_of(narrow), shapes.parts_of(wide), strict=True))
    return all(_same_layout(*pair) for pair in pairs)


def stored(paths: Paths, items: Value, item: Shape | None = None) -> Stored:
    """Any tuple as rows, in a shape that holds its items."""
    item = item or item_shape(paths, items)
    kind = Rows(types_of(item))
    if isinstance(items, Stored):
        if _same_layout(items.item, item):
            return Stored(items.rows, item)
        empty = Stored(zero(kind), item)
        return empty if items.item is NEVER else _widened(paths, items, empty)
    if isinstance(item, Scalar) and _unlike(items) is not None:
        return Stored(_column(kind, items), item)
    if (words := _unlike(items)) is not None and type(items[0]) is str:
        rows: Any = {word: tuple(flatten(paths, word, item)) for word in words}
        return Stored(Table(kind, tuple(map(rows.get, items))), item)
    if is_known(items):
        constants: Any = tuple(tuple(flatten(paths, each, item)) for each in items)
        return Stored(Table(kind, constants), item)
    result = Stored(zero(kind), item)
    for guard, each in guarded_items(items):
        result = _appended_if(paths, guard, result, each)
    return result


def _column(kind: Rows, items: tuple[Any, ...]) -> Table:
    """A million numbers take 60 MB as rows, so every function and pass shares one table."""
    for table, source in list(_COLUMNS.items()):
        if source is items and table.type == kind:
            return table
    with without_collecting():
        table = Table(kind, tuple(zip(items)))
    _COLUMNS[table] = items
    return table


def _appended_if(paths: Paths, guard: Operand, rows: Stored, item: Value) -> Any:
    return paths.either(guard, lambda: _appended(paths, rows, item), lambda: rows)


def _appended(paths: Paths, rows: Stored, item: Value) -> Stored:
    end = paths.compute("length", rows.rows)
    row = flatten(paths, item, rows.item)
    return Stored(paths.compute("insert", rows.rows, end, *row), rows.item)


def _widened(paths: Paths, items: Stored, empty: Stored) -> Stored:
    with paths.variable(empty) as result:

        def copy(item: Value) -> None:
            paths.store[result] = _appended(paths, paths.store[result], item)

        each_row(paths, items, copy)
        widened: Stored = paths.store[result]
        return widened


def each_row(paths: Paths, items: Stored, body: Callable[[Value], object]) -> None:
    """Loop over rows: by position for a run, and by eating them for a proof, which counts them."""
    if items.item is NEVER:
        return
    eats = paths.style.eats_rows
    with paths.variable(items if eats else 0) as cursor:

        def turn(done: object) -> None:
            here = paths.store[cursor]
            rows, position = (here.rows, 0) if eats else (items.rows, here)
            more = paths.compute("lt", position, paths.compute("length", rows))
            paths.leave_unless(more, done)
            item = unflatten(items.item, paths.get(rows, position))
            if eats:
                paths.store[cursor] = Stored(paths.compute("delete", rows, 0), items.item)
            else:
                paths.store[cursor] = paths.compute("add", here, 1)
            body(item)

        paths.scope(lambda done: paths.loop(lambda: turn(done), cursor))
