"""The order of a frozenset in the state: the compiled twin of the kernel's `sets`."""

from __future__ import annotations

import numbers
from functools import partial
from typing import TYPE_CHECKING, Any

from verides.compiler.actions import Exit
from verides.compiler.boxes import is_box
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import item_shape, shape_of
from verides.compiler.flow.merging import selected
from verides.compiler.flow.symbolic import (
    Lazy,
    OneOf,
    Routine,
    Value,
    compound,
    is_known,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.ir import FLOAT
from verides.compiler.model.addresses import may_overlap
from verides.compiler.prelude import iteration, sets
from verides.compiler.shapes import Atom, Product, Shape, within
from verides.compiler.values import iterating
from verides.kernel.contracts import Collection
from verides.kernel.sets import SortedSet, with_sorted_sets

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def with_sets_sorted(ev: Evaluator, value: Value) -> Value:
    def one(variant: Value) -> Value:
        kind, again = kind_of(variant), partial(with_sets_sorted, ev)
        if is_known(variant):
            return with_sorted_sets(variant)
        if kind is frozenset:
            return ev.call(sets.made, SortedSet, variant)
        if issubclass(kind, Collection) or is_box(kind):
            return variant
        if (parts := parts_of(variant)) is not None:
            return compound(kind, map(again, parts))
        return iterating.collected(ev, ev.call(map, Routine(again), variant))

    return ev.cases(value, one) if any(map(_is_unsorted, within(shape_of(ev, value)))) else value


def _is_unsorted(shape: Shape) -> bool:
    if isinstance(shape, Atom):
        return type(shape.value) is frozenset
    return isinstance(shape, Product) and shape.kind is frozenset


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
