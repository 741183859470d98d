"""Walking over anything iterable: unrolled where that is short, and as a loop elsewhere."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from verides.compiler.boxes import is_box, is_numpy_array, is_numpy_scalar
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import each_row
from verides.compiler.flow.paths import Handler
from verides.compiler.flow.symbolic import (
    Compound,
    Lazy,
    OneOf,
    Ref,
    Stored,
    Value,
    guarded_items,
    is_known,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.prelude import containers, iteration
from verides.compiler.values import sequences
from verides.compiler.values.classes import (
    COLLECTIONS,
    MAPPINGS,
    SETS,
    VIEWS,
    class_attribute,
    is_own,
    written_method,
)
from verides.kernel.contracts import Collection
from verides.kernel.sets import SortedSet

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

Body: TypeAlias = Callable[[Value], object]
_MOST_OBJECTS = 128
MOST_UNROLLED = 4096
"""How far a loop is unrolled when its body needs to know each item."""


def generator(ev: Evaluator, run: Callable[[Body], object], source: object = None) -> Lazy:
    lazy = Lazy(run, source)
    ev.store[lazy] = True
    return lazy


def is_lazy(iterable: Value) -> bool:
    """Whether walking it runs code, or sees changes, so that it cannot be collected beforehand."""
    kind = kind_of(iterable)
    if kind in (*MAPPINGS, *VIEWS, *COLLECTIONS):
        return not is_known(iterable)
    walk = written_method(kind, "__iter__")
    return isinstance(iterable, Lazy) or bool(walk and not is_own(walk))


def each(ev: Evaluator, iterable: Value, body: Body) -> None:
    iterable = ev.narrowed(iterable)
    if isinstance(iterable, OneOf) and any(map(is_lazy, possible(iterable))):
        ev.cases(iterable, lambda variant: each(ev, variant, body))
        return None
    lists = {ref: ev.held(ref) for ref in possible(iterable) if isinstance(ref, Ref)}
    lists = {ref: items for ref, items in lists.items() if ref.kind is list}
    if not lists:
        return _each(ev, iterable, body)

    def while_unchanged(item: Value) -> None:
        body(item)
        if any(ev.store[ref] is not items for ref, items in lists.items()):
            raise Unsupported("a list that changes while a loop walks over it")

    ev.attempt(
        lambda: _each(ev, iterable, while_unchanged),
        lambda _: _each(ev, ev.call(iteration.by_position, iterable), body),
    )


def collected(ev: Evaluator, iterable: Value) -> Value:
    """`tuple(iterable)`."""

    def one(variant: Value) -> Value:
        items = _at_hand(ev, variant)
        if items is not None:
            return items
        if type(variant) is range and len(variant) <= MOST_UNROLLED:
            return tuple(variant)
        with ev.variable(()) as result:

            def add(item: Value) -> None:
                ev.store[result] = sequences.concatenated(ev, ev.store[result], ev.tuple_of(item))

            _each(ev, variant, add)
            return ev.store[result]

    return ev.cases(iterable, one)


def content(ev: Evaluator, container: Value) -> Value:
    """What a container or a box holds. For a dict that is its pairs."""

    def one(holder: Value) -> Value:
        if isinstance(holder, Ref):
            return ev.held(holder)
        if isinstance(holder, Compound) or is_box(type(holder)):
            return (parts_of(holder) or ())[0]
        if type(holder) is deque:
            raise Unsupported("a deque that outlives the event", "keep a vd.Queue in the state")
        if not is_numpy_array(type(holder)):
            return ev.captures.content(holder)
        if not (holder.ndim and is_numpy_scalar(holder.dtype.type)):
            raise Unsupported(f"a NumPy array of {holder.dtype}", "convert it with .tolist()")
        return ev.captures.cells(holder)

    return ev.cases(container, one)


def _at_hand(ev: Evaluator, value: Value) -> Value:
    """The items as a tuple, where that takes no loop. Otherwise None."""
    kind = kind_of(value)
    walk = written_method(kind, "__iter__")
    if issubclass(kind, Collection) and is_own(walk):
        return ev.attribute(value, "items")
    if kind is SortedSet or (is_known(value) and kind in (*SETS, *VIEWS)):
        return content(ev, value)
    if walk or not is_known(value):
        return None if walk else sequences.content(ev, value)
    if kind in MAPPINGS:
        return tuple(key for key, _ in ev.captures.content(value))
    if kind is str or isinstance(value, enum.EnumType):
        return tuple(value)
    return sequences.content(ev, value)


def _each(ev: Evaluator, iterable: Value, body: Body) -> None:
    if isinstance(iterable, OneOf):
        return _each_item(ev, collected(ev, iterable), body)
    kind = kind_of(iterable)
    if isinstance(iterable, Lazy):
        if ev.store.get(iterable) is not True:
            raise Unsupported("a generator that is used twice", "keep its items in a tuple")
        ev.store[iterable] = False
        _each_yielded(ev, iterable, body)
    elif kind is range:
        _each_number(ev, iterable, body)
    elif (items := _at_hand(ev, iterable)) is not None:
        _each_item(ev, items, body)
    elif kind in MAPPINGS:
        each(ev, ev.call(containers.Dict.keys, iterable), body)
    elif walk := written_method(kind, "__iter__"):
        each(ev, ev.call(walk, iterable), body)
    elif kind in SETS:
        raise Unsupported("a loop over a set whose order is not fixed", "loop over sorted(...)")
    elif class_attribute(kind, "__iter__") or class_attribute(kind, "__getitem__"):
        raise Unsupported(f"a loop over a {kind.__name__}", "make it a tuple outside the event")
    else:
        ev.fail(f"TypeError: a {kind.__name__} is not iterable")


def _each_yielded(ev: Evaluator, lazy: Lazy, body: Body) -> None:
    """An error that ends a generator is not caught, since its consumer may be left half done."""
    handlers = ev.handlers

    def consume(item: Value) -> None:
        if any(handler.kinds for handler in ev.handlers):
            raise Unsupported("`yield` inside `try`", "yield after the `try`")
        with ev.handling(handlers):
            body(item)

    with ev.handling((Handler(),) if handlers else ()):
        lazy.run(consume)


def _each_number(ev: Evaluator, span: Value, body: Body) -> None:
    ends = span.parts if isinstance(span, Compound) else (span.start, span.stop, span.step)

    def loop() -> None:
        start, stop, step = ends
        with ev.variable(start) as counter:

            def turn(done: object) -> None:
                here = ev.store[counter]
                rising = ev.compute("lt", 0, step)
                more = [ev.compute("lt", here, stop), ev.compute("lt", stop, here)]
                ev.leave_unless(ev.compute("select", rising, *more), done)
                ev.store[counter] = ev.compute("add", here, step)
                body(here)

            ev.scope(lambda done: ev.loop(lambda: turn(done), counter))

    if is_known(span):
        _unrolled_if_short(ev, span, loop, body)
    else:
        loop()


def _each_item(ev: Evaluator, items: Value, body: Body) -> None:
    if isinstance(items, Stored) and items.pieces:
        for piece in items.pieces:
            _each_item(ev, piece, body)
    elif isinstance(items, Stored):
        each_row(ev, items, body)
    elif is_known(items):
        _unrolled_if_short(ev, items, lambda: each_row(ev, ev.table(items), body), body)
    else:
        for guard, item in guarded_items(items):
            ev.either(guard, partial(_visit, body, item), lambda: None)


def _visit(body: Body, item: Value) -> None:
    body(item)


def _is_object(item: Any) -> bool:
    """Whether it is known only by identity. A loop over such items would branch to each in turn."""
    if type(item) is tuple:
        return any(map(_is_object, item))
    equality: object = type(item).__eq__
    return equality is object.__eq__ and not isinstance(item, enum.Enum | None)


def _has_text(item: Any) -> bool:
    return any(map(_has_text, item)) if isinstance(item, tuple) else isinstance(item, str)


def _unrolled_if_short(ev: Evaluator, items: Any, loop: Callable[[], None], body: Body) -> None:
    def unroll(refusal: Unsupported | None = None) -> None:
        if refusal and len(items) > MOST_UNROLLED:
            raise refusal
        for item in items:
            body(item)

    def roll() -> None:
        outer = ev.is_over_names
        ev.is_over_names |= len(items) <= MOST_UNROLLED and _has_text(items[0])
        try:
            loop()
        finally:
            ev.is_over_names = outer

    if len(items) <= ev.style.unrolled or (len(items) <= _MOST_OBJECTS and _is_object(items[0])):
        unroll()
    else:
        ev.attempt(roll, unroll)
