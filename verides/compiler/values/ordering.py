"""The state's sorted sets and frozen dicts: the compiled twin of the kernel's `sets`."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from verides.compiler.actions import Exit
from verides.compiler.boxes import CarriedDict
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import item_shape, shape_of
from verides.compiler.flow.merging import selected
from verides.compiler.flow.symbolic import (
    Compound,
    Guarded,
    Lazy,
    OneOf,
    Ref,
    Routine,
    Stored,
    Value,
    compound,
    is_known,
    is_record,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.ir import FLOAT
from verides.compiler.model.argument_shapes import may_overlap
from verides.compiler.prelude import iteration, sets
from verides.compiler.shapes import Atom, Shape, within
from verides.compiler.values import iterating, sequences
from verides.kernel.contracts import Collection
from verides.kernel.mappings import FrozenDict
from verides.kernel.sets import LOOSE_MAPPINGS, SortedSet, as_kept

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


_LOOSE = (frozenset, CarriedDict, *LOOSE_MAPPINGS)


def kept(ev: Evaluator, value: Value) -> Value:
    again = partial(kept, ev)

    def each_item(items: Value, change: Callable[[Value], Value]) -> Value:
        if (parts := parts_of(items)) is not None:
            return compound(kind_of(items), map(change, parts))
        return iterating.collected(ev, ev.call(map, Routine(change), items))

    def entry(pair: Value) -> Value:
        key, held = sequences.unpacked(ev, pair, 2)
        return ev.tuple_of(key, again(held))

    def one(variant: Value) -> Value:
        kind = kind_of(variant)
        if not _is_loose(variant):
            return variant
        if kind is frozenset:
            return (
                SortedSet(variant) if is_known(variant) else ev.call(sets.made, SortedSet, variant)
            )
        if kind in _LOOSE:
            pairs = iterating.content(ev, variant)
            return compound(FrozenDict, [each_item(pairs, entry) if _is_loose(pairs) else pairs])
        return each_item(variant, again)

    return ev.cases(value, one) if _is_loose(value) else value


def _is_loose(value: Value) -> bool:
    """Whether the kernel may find in it a set to sort or a dict to freeze."""
    if isinstance(value, OneOf):
        return any(map(_is_loose, value.variants.values()))
    if isinstance(value, Guarded):
        return any(_is_loose(item) for _, item in value.items)
    if isinstance(value, Stored):
        return any(_kind_in(shape) in _LOOSE for shape in within(value.item))
    if is_known(value):
        return as_kept(value) is not value
    if isinstance(value, Compound) and (value.kind is tuple or is_record(value.kind)):
        return not issubclass(value.kind, Collection) and any(map(_is_loose, value.parts))
    return isinstance(value, Compound | Ref) and value.kind in _LOOSE


def _kind_in(shape: Shape) -> type | None:
    return type(shape.value) if isinstance(shape, Atom) else getattr(shape, "kind", None)


def ordinals(ev: Evaluator, a: Value, b: Value) -> Value:
    """Two ints that are in the order of these items, unless both are numbers or both tuples."""
    a, b = ev.narrowed(a), ev.narrowed(b)
    order = list(SortedSet(_example(ev, each) for each in (*possible(a), *possible(b))))

    def ordinal(value: Value) -> Value:
        tags = value.variants if isinstance(value, OneOf) else ()
        tests = [ev.compute("eq", value.tag, tag) for tag in tags]
        return selected(ev, tests, [order.index(_example(ev, each)) for each in possible(value)])

    return ev.tuple_of(ordinal(a), ordinal(b))


def _example(ev: Evaluator, item: Value) -> Any:
    kind = kind_of(item)
    if issubclass(kind, numbers.Real | tuple):
        return () if issubclass(kind, tuple) else 0
    if not isinstance(shape_of(ev, item), Atom):
        raise Unsupported(f"a {kind.__name__} in a frozenset of the state", "keep its id there")
    return item


def in_any_order(ev: Evaluator, items: Value, as_truths: bool) -> Value:
    """For a use that ignores order: a generator over an unordered set as a tuple, else `items`.

    No order can matter if every item is worked out without an error or a side effect.
    """
    source = ev.store.get(items.source) if isinstance(items, Lazy) else None
    is_unordered = (not is_known(v) and kind_of(v) in (set, frozenset) for v in possible(source))
    if not any(is_unordered) or ev.store.get(items) is not True:
        return items
    ev.store[items.source], ev.store[items] = ev.call(iteration.members, source), False
    with ev.changing_nothing("a side effect in a loop over a set", "loop over sorted(...)"):
        once_more = iterating.generator(ev, items.run)
        with ev.under(Exit.UNMODELLED):
            found = iterating.collected(
                ev, ev.call(map, bool, once_more) if as_truths else once_more
            )
    need_one_spelling(ev, found, ())
    return found


def need_one_spelling(ev: Evaluator, a: Value, b: Value) -> None:
    """Of two equal items, Python keeps whichever suits it. So they must not differ at all."""
    items = ev.tags.join_all(item_shape(ev, each) for each in (*possible(a), *possible(b)))
    if any(shape is FLOAT or may_overlap(shape) for shape in within(items)):
        raise Unsupported("a set of floats, or of mixed numbers", "use ints, enums or strings")
