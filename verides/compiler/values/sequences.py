"""Tuples in all three forms: of fixed length, guarded, and stored as rows."""

from __future__ import annotations

from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from verides.compiler.errors import DeadEnd, Unsupported
from verides.compiler.flow.flattening import flatten, item_shape, shape_of, stored, unflatten
from verides.compiler.flow.merging import selected
from verides.compiler.flow.symbolic import (
    Edits,
    Guarded,
    Pieces,
    Ref,
    Stored,
    Value,
    compound,
    guarded,
    guarded_items,
    has_ends,
    is_known,
    is_record,
    kind_of,
    parts_of,
    pieces_of,
    unroped,
)
from verides.compiler.ir import Operand
from verides.compiler.shapes import NEVER
from verides.compiler.values import numbers

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def content(ev: Evaluator, value: Value) -> Value:
    """The items of a tuple, a named tuple or a list, as a tuple. None for anything else."""
    kind = kind_of(unroped(value))
    if kind is list:
        return ev.held(value) if isinstance(value, Ref) else ev.captures.content(value)
    if kind is not tuple and issubclass(kind, tuple) and is_record(kind):
        return compound(tuple, parts_of(value) or ())
    return unroped(value) if kind is tuple else None


def length(ev: Evaluator, items: Value) -> Any:
    if isinstance(items, Stored):
        return 0 if items.item is NEVER else ev.compute("length", items.rows)
    return _ranks(ev, items)[-1] if isinstance(items, Guarded) else len(parts_of(items) or ())


def _ranks(ev: Evaluator, items: Guarded) -> list[Operand]:
    """How many items come before each one, and then how many there are."""
    ranks: list[Operand] = [0]
    for guard, _ in items.items:
        ranks.append(ev.compute("add", ranks[-1], ev.compute("int", guard)))
    return ranks


def item_at(ev: Evaluator, items: Value, index: Value) -> Value:
    """`items[index]`, with Python's negative positions and its check."""
    position, size = numbers.index(ev, index), length(ev, items)
    backward = ev.compute("lt", position, 0)
    if backward is not False:
        position = ev.compute("select", backward, ev.compute("add", position, size), position)
    inside = [ev.compute("le", 0, position), ev.compute("lt", position, size)]
    ev.require(ev.all_of(inside), "IndexError: index out of range", error=IndexError)
    return item(ev, items, position)


def item(ev: Evaluator, items: Value, position: Any) -> Value:
    if isinstance(items, Guarded):
        pairs = zip(items.items, _ranks(ev, items), strict=False)
        tests = [ev.all_of([guard, ev.compute("eq", position, rank)]) for (guard, _), rank in pairs]
        return selected(ev, tests, [each for _, each in items.items])
    if isinstance(items, Stored):
        return unflatten(items.item, ev.get(items.rows, position))
    parts = parts_of(items) or ()
    if not parts:
        raise DeadEnd
    if is_known(position):
        return parts[position]
    if is_known(items) and len(parts) > ev.style.widest:
        return item(ev, ev.table(items), position)
    return selected(ev, [ev.compute("eq", position, at) for at in range(len(parts))], parts)


def unpacked(ev: Evaluator, items: Value, size: int) -> list[Value]:
    fits = ev.compute("eq", length(ev, items), size)
    ev.require(fits, f"ValueError: expected {size} values to unpack")
    return [item(ev, items, position) for position in range(size)]


def fixed(items: Value, use: str) -> tuple[Value, ...]:
    parts = parts_of(items)
    if parts is None:
        raise Unsupported(f"{use} whose length is not fixed", "pass the tuple whole")
    return parts


def _flat(ev: Evaluator, items: Value, position: Any) -> list[Value] | None:
    """The items, if an edit at this position can leave them side by side."""
    parts = parts_of(items)
    too_long = is_known(items) and len(items) > ev.style.widest and not is_known(position)
    return None if parts is None or too_long else list(parts)


def _edited(ev: Evaluator, name: str, items: Value, position: Any, *new: Value) -> Stored:
    shape = ev.tags.join_all([item_shape(ev, items), *(shape_of(ev, each) for each in new)])
    rows = stored(ev, items, shape).rows
    row = [leaf for each in new for leaf in flatten(ev, each, shape)]
    edited = ev.compute(name, rows, position, *row)
    if (edits := ev.edits.get(rows)) and not isinstance(edits.added, Stored):
        added = compound(tuple, (unflatten(shape, row) for _ in new))
        ev.edits[edited] = Edits(edits.origin, concatenated(ev, edits.added, added))
    return Stored(edited, shape)


def replaced(ev: Evaluator, items: Value, position: Any, new: Value) -> Value:
    parts = _flat(ev, items, position)
    if parts is None:
        return _edited(ev, "set", items, position, new)
    if is_known(position):
        return compound(tuple, (*parts[:position], new, *parts[position + 1 :]))
    tests = [ev.compute("eq", position, at) for at in range(len(parts))]
    return compound(
        tuple, (selected(ev, [t], [new, old]) for t, old in zip(tests, parts, strict=True))
    )


def inserted(ev: Evaluator, items: Value, position: Any, new: Value) -> Value:
    parts = _flat(ev, items, position)
    if parts is None:
        return _edited(ev, "insert", items, position, new)
    if is_known(position):
        return compound(tuple, (*parts[:position], new, *parts[position:]))
    result = []
    for at, (below, here) in enumerate(zip([new, *parts], [*parts, new], strict=True)):
        tests = [ev.compute("lt", position, at), ev.compute("eq", position, at)]
        result.append(selected(ev, tests, [below, new, here]))
    return compound(tuple, result)


def deleted(ev: Evaluator, items: Value, position: Any) -> Value:
    parts = _flat(ev, items, position)
    if parts is None:
        return _edited(ev, "delete", items, position)
    tests = [ev.compute("le", position, at) for at in range(len(parts) - 1)]
    return compound(
        tuple, (selected(ev, [t], [parts[at + 1], parts[at]]) for at, t in enumerate(tests))
    )


def concatenated(ev: Evaluator, a: Value, b: Value) -> Value:
    whole = _joined(ev, a, b)
    if not isinstance(whole, Stored):
        return whole
    first, second = pieces_of(a, ev.style.widest), pieces_of(b, ev.style.widest)
    if not (first and second and (has_ends(first) or has_ends(second))):
        return whole
    if not isinstance(a, Stored):
        pieces = second._replace(front=_joined(ev, a, second.front))
    elif not isinstance(b, Stored):
        pieces = first._replace(back=_joined(ev, first.back, b))
    else:
        middle = reduce(
            partial(_joined, ev), (first.back, second.front, second.middle), first.middle
        )
        pieces = Pieces(first.front, middle, second.back)
    return Stored(whole.rows, whole.item, pieces)


def _joined(ev: Evaluator, a: Value, b: Value) -> Value:
    if not isinstance(a, Stored) and not isinstance(b, Stored):
        return guarded(guarded_items(a) + guarded_items(b))
    if (parts := parts_of(b)) is not None and len(parts) <= ev.style.widest:
        return reduce(lambda rows, new: inserted(ev, rows, length(ev, rows), new), parts, a)
    if (parts := parts_of(a)) is not None and len(parts) <= ev.style.widest:
        return reduce(lambda rows, new: inserted(ev, rows, 0, new), reversed(parts), b)
    shape = ev.tags.join(item_shape(ev, a), item_shape(ev, b))
    halves = stored(ev, a, shape).rows, stored(ev, b, shape).rows
    rows, (front, back) = ev.compute("concat", *halves), map(ev.edits.get, halves)
    if front and back and front.origin is back.origin and back.added == ():
        ev.edits[rows] = front
    return Stored(rows, shape)


def sliced(ev: Evaluator, items: Value, start: Value, stop: Value) -> Value:
    if start is None and stop is None:
        return items
    parts, size = parts_of(items), length(ev, items)
    low = 0 if start is None else _clamped(ev, start, size)
    high = size if stop is None else _clamped(ev, stop, size)
    if parts is not None and is_known(low) and is_known(high):
        return compound(tuple, parts[low:high])
    if parts is not None and len(parts) <= ev.style.widest:
        tests = [(ev.compute("le", low, at), ev.compute("lt", at, high)) for at in range(size)]
        return guarded(zip(map(ev.all_of, tests), parts, strict=True))
    rows = stored(ev, items)
    if start is not None and stop is not None:
        high = ev.compute("select", ev.compute("lt", high, low), low, high)
    part = ev.compute("slice", rows.rows, low, high)
    if rows.rows in ev.edits:
        ev.edits[part] = ev.edits[rows.rows]
    return Stored(part, rows.item)


def _clamped(ev: Evaluator, bound: Value, size: Any) -> Any:
    position = numbers.index(ev, bound)
    from_end = ev.compute("add", position, size)
    backward = ev.compute("select", ev.compute("lt", from_end, 0), 0, from_end)
    forward = ev.compute("select", ev.compute("lt", size, position), size, position)
    return ev.compute("select", ev.compute("lt", position, 0), backward, forward)
