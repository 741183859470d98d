"""Binary and unary operators, subscripts and text, on values of any kind."""

from __future__ import annotations

import enum
import gc
import operator
from collections import defaultdict
from collections.abc import Iterable
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from verides.compiler.boxes import is_numpy_array
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import shape_of
from verides.compiler.flow.symbolic import (
    Compound,
    Guarded,
    OneOf,
    Stored,
    Unusable,
    Value,
    compound,
    guarded,
    is_known,
    kind_of,
    parts_of,
)
from verides.compiler.flow.tabulating import has_many
from verides.compiler.ir import BOOL, Var
from verides.compiler.prelude import containers, iteration
from verides.compiler.shapes import Atom, Shape, within
from verides.compiler.values import comparisons, constants, iterating, mappings, numbers, sequences
from verides.compiler.values.classes import COLLECTIONS, MAPPINGS, is_own, written_method
from verides.kernel.mappings import FrozenDict

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


def binary(ev: Evaluator, name: str, a: Value, b: Value) -> Value:
    if type(a) is Var and type(b) in numbers.KINDS:
        return numbers.binary(ev, name, a, b)
    return ev.cases(a, lambda x: ev.cases(b, lambda y: _binary(ev, name, x, y)))


def in_place(ev: Evaluator, name: str, a: Value, b: Value) -> Value:
    def one(target: Value) -> Value:
        kind = kind_of(target)
        if kind is list and name == "add":
            ev.call(containers.List.extend, target, b)
            return target
        if kind is dict and name == "or":
            ev.call(containers.Dict.update, target, b)
            return target
        if kind is set and (method := written_method(kind, f"__i{name}__")):
            return ev.call(method, target, b)
        if (
            kind in (list, set, *MAPPINGS, *COLLECTIONS)
            or is_numpy_array(kind)
            or written_method(kind, f"__i{name}__")
        ):
            raise Unsupported(f"this change in place to a {kind.__name__}", "write x = x + y")
        return binary(ev, name, target, b)

    return ev.cases(a, one)


def _binary(ev: Evaluator, name: str, a: Value, b: Value) -> Value:
    kinds = kind_of(a), kind_of(b)
    if (
        {list, set, *MAPPINGS}.isdisjoint(kinds)
        and ev.captures.is_inert(a)
        and ev.captures.is_inert(b)
    ):
        return ev.run(getattr(operator, f"__{name}__"), a, b)
    x, y = numbers.number(a), numbers.number(b)
    if x is not None and y is not None:
        return numbers.binary(ev, name, x, y)
    if (result := comparisons.by_methods(ev, name, f"r{name}", a, b)) is not NotImplemented:
        return result
    if name == "or" and all(isinstance(each, type | type(int | str)) for each in (a, b)):
        return a | b
    if name == "or" and all(kind in MAPPINGS for kind in kinds):
        return ev.call(containers.merged, a, b)
    if name == "add" and kinds == (str, str):
        return text([a, b])
    left, right = sequences.content(ev, a), sequences.content(ev, b)
    if name == "add" and left is not None and right is not None:
        if (kinds[0] is list) != (kinds[1] is list):
            ev.fail("TypeError: a list and a tuple cannot be added")
        items = sequences.concatenated(ev, left, right)
    elif name == "mul" and (left is None) != (right is None):
        once, times = (right, a) if left is None else (left, b)
        count, parts = numbers.index(ev, times), parts_of(once)
        if parts is not None and is_known(count):
            items = compound(tuple, parts * count)
        elif parts is not None and kind_of(times) is bool:
            items = guarded((times, part) for part in parts)
        else:
            items = ev.call(iteration.repeated, once, count)
    else:
        ev.reject(f"the operation `{name}` on these", a, b)
    return ev.allocate(list, items) if list in kinds else items


def unary(ev: Evaluator, name: str, value: Value) -> Value:
    def one(variant: Value) -> Value:
        if ev.captures.is_inert(variant):
            return ev.run(getattr(operator, name), variant)
        if (operand := numbers.number(variant)) is not None:
            return numbers.unary(ev, name, operand)
        if method := written_method(kind_of(variant), f"__{name}__"):
            return ev.call(method, variant)
        ev.reject(f"the operation `{name}` on this", variant)

    return ev.cases(value, one)


def subscript(ev: Evaluator, container: Value, index: Value) -> Value:
    def one(holder: Value) -> Value:
        kind = kind_of(holder)
        if _may_supply_missing_keys(holder):
            is_there = comparisons.contains(ev, holder, index)
            ev.give_up_unless(is_there, "a mapping from outside the event supplies a missing key")
            return looked_up(ev, holder, "__getitem__", index)
        if method := written_method(kind, "__getitem__"):
            return ev.call(method, holder, index)
        if kind in MAPPINGS:
            return looked_up(ev, holder, "__getitem__", index)
        if isinstance(holder, enum.EnumType):
            return ev.cases(index, lambda name: ev.run(holder.__getitem__, name))
        if isinstance(holder, type) and hasattr(holder, "__class_getitem__"):
            return holder  # Queue[int] makes what Queue makes.
        in_order = kind in (str, range)
        items = iterating.collected(ev, holder) if in_order else sequences.content(ev, holder)
        if items is None:
            ev.reject("a subscript of this", holder)
        return sequences.item_at(ev, items, index)

    return ev.cases(container if is_known(index) else constants.as_one(ev, container), one)


def _may_supply_missing_keys(mapping: Value) -> bool:
    if type(mapping) is MappingProxyType:  # It answers as whatever it wraps, such as a Counter.
        return type(gc.get_referents(mapping)[0]) not in (dict, FrozenDict)
    return type(mapping) is defaultdict


def looked_up(ev: Evaluator, mapping: Value, method: str, key: Value, *default: Value) -> Value:
    def scanned(table: Value, variant: Value) -> Value:
        return _scanned(ev, table, method, variant, *default)

    if (found := constants.search(ev, mapping, key)) is not None:
        return ev.either(found.is_there, lambda: found.value(ev), lambda: scanned({}, None))
    if has_many(ev, key) and not (is_known(mapping) or mappings.has_known_keys(ev, mapping, key)):
        return scanned(mapping, key)
    return ev.cases(key, lambda variant: scanned(mapping, variant))


def _scanned(ev: Evaluator, mapping: Value, method: str, key: Value, *default: Value) -> Value:
    ev.need_hashable(key)
    if is_known(mapping) and ev.captures.is_inert(key):
        ev.captures.content(mapping)
        if key in mapping:
            return mapping[key]
        mapping = {}
    return ev.call(getattr(containers.Dict, method), mapping, key, *default)


def sliced(ev: Evaluator, container: Value, start: Value, stop: Value, step: Value) -> Value:
    def one(holder: Value, start: Value, stop: Value) -> Value:
        kind = kind_of(holder)
        known = all(map(ev.captures.is_inert, (start, stop, step)))
        if kind in (str, range) and known:
            return ev.run(operator.getitem, holder, slice(start, stop, step))
        items = None if written_method(kind, "__getitem__") else sequences.content(ev, holder)
        if items is None:
            raise Unsupported(f"a slice of a {kind.__name__}", "slice tuple(...) of it")
        if step is None:
            items = sequences.sliced(ev, items, start, stop)
        elif known and (parts := parts_of(items)) is not None:
            items = compound(tuple, ev.run(lambda: parts[start:stop:step]))
        else:
            items = ev.call(iteration.strided, items, start, stop, step)
        return ev.allocate(list, items) if kind is list else items

    def bounded(holder: Value) -> Value:
        return ev.cases(start, lambda low: ev.cases(stop, lambda high: one(holder, low, high)))

    return ev.cases(container, bounded)


def spliced(ev: Evaluator, container: Value, index: Value, new: Value) -> Value:
    """`t[:i] + (new,) + t[i + 1:]`, which keeps its length while `i` is in range."""

    def as_written() -> Value:
        head = sliced(ev, container, None, index, None)
        tail = sliced(ev, container, binary(ev, "add", index, 1), None, None)
        return binary(ev, "add", binary(ev, "add", head, ev.tuple_of(new)), tail)

    items, position = ev.narrowed(container), ev.narrowed(index)
    is_plain = not isinstance(items, OneOf | Guarded) and not isinstance(position, OneOf)
    if not (is_plain and kind_of(items) is tuple and kind_of(position) is int):
        return as_written()
    size = sequences.length(ev, items)
    inside = ev.all_of([ev.compute("le", 0, position), ev.compute("lt", position, size)])
    if not isinstance(items, Stored) and not is_known(inside):
        ev.give_up_unless(inside, "a tuple is spliced outside its range")
    return ev.either(inside, lambda: sequences.replaced(ev, items, position, new), as_written)


def text(pieces: Iterable[Value]) -> Value:
    """Strings and whole numbers, written one after another."""
    parts: list[Value] = [""]
    for piece in pieces:
        if isinstance(piece, Unusable):
            return piece
        for part in piece.parts if isinstance(piece, Compound) else [piece]:
            if isinstance(part, Var):
                parts += [part, ""]
            else:
                parts[-1] += str(part)
    return parts[0] if len(parts) == 1 else Compound(str, tuple(parts))


def formatted(ev: Evaluator, value: Value, convert: Any = None, spec: str = "") -> Value:
    def one(variant: Value) -> Value:
        kind = kind_of(variant)
        if ev.captures.is_inert(variant):
            return ev.run(lambda: format(convert(variant) if convert else variant, spec))
        if not spec and isinstance(variant, Var) and variant.type is BOOL:
            return ev.either(variant, lambda: "True", lambda: "False")
        if not spec and (kind is int or (kind is str and convert in (None, str))):
            return text([variant])
        if not spec and kind.__name__ == "int64" and convert in (None, str):
            return text([numbers.index(ev, variant)])
        error = Unsupported(f"a {kind.__name__} written as text", "use ints, enums or strings")
        if numbers.plain(variant) is not None and not spec.endswith("c"):
            ev.run(lambda: format(convert(kind()) if convert else kind(), spec))
        elif spec or _may_fail_as_text(shape_of(ev, variant)):
            raise error
        # Text that nothing reads is never needed.
        return Unusable(ev.placed(error))

    return ev.cases(value, one)


def _may_fail_as_text(shape: Shape) -> bool:
    """Whether writing it out runs any of the model's code."""
    kinds = [
        type(s.value) if isinstance(s, Atom) else getattr(s, "kind", int) for s in within(shape)
    ]
    hooks = ("__str__", "__repr__", "__format__")
    methods = (written_method(kind, hook) for kind in kinds for hook in hooks)
    return any(method and not is_own(method) for method in methods)
