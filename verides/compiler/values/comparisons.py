"""Truth, identity, equality, order and membership."""

from __future__ import annotations

import dataclasses
import enum
import operator
import types
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler.boxes import CarriedDict, is_numpy_scalar
from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import (
    OneOf,
    Ref,
    Value,
    is_known,
    is_record,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.ir import FLOAT, Var, type_of
from verides.compiler.prelude import containers, iteration
from verides.compiler.values import constants, iterating, numbers, sequences
from verides.compiler.values.classes import (
    MAPPINGS,
    SETS,
    class_attribute,
    is_generated,
    written_method,
)

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

_UNIQUE = (
    *(types.NoneType, types.NotImplementedType, bool, enum.Enum, type, types.ModuleType),
    *(types.FunctionType, types.BuiltinFunctionType),
)
"""Kinds for which `is` depends on the value alone."""
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def by_tag(ev: Evaluator, value: Value, static: Any, dynamic: Any) -> Any:
    """A test of each variant. One that `static` settles for all of them takes no branch."""
    value = ev.narrowed(value)
    found = ev.where(value, static) if isinstance(value, OneOf) else static(value)
    return ev.cases(value, dynamic) if found is None else found


def truth(ev: Evaluator, value: Value) -> Any:
    if type(value) is bool:
        return value
    return numbers.is_true(ev, value) if type(value) is Var else _truth_of_object(ev, value)


def _truth_of_object(ev: Evaluator, value: Value) -> Any:
    def static(variant: Value) -> bool | None:
        kind = kind_of(variant)
        if ev.captures.is_inert(variant):
            return bool(variant)
        sized = class_attribute(kind, "__bool__") or class_attribute(kind, "__len__")
        return None if sized else True

    def dynamic(variant: Value) -> Any:
        kind = kind_of(variant)
        if (known := static(variant)) is not None:
            return known
        if (operand := numbers.number(variant)) is not None:
            return numbers.is_true(ev, operand)
        if method := written_method(kind, "__bool__"):
            return truth(ev, ev.call(method, variant))
        if class_attribute(kind, "__bool__") and kind is not range:
            raise Unsupported(f"the truth of a {kind.__name__}", "compare it with something")
        return ev.compute("lt", 0, ev.call(len, variant))

    return by_tag(ev, value, static, dynamic)


def identical(ev: Evaluator, a: Value, b: Value) -> Any:
    def static(x: Value, y: Value) -> bool | None:
        if isinstance(y, OneOf):
            return None
        if kind_of(x) is not kind_of(y):
            return None if {kind_of(x), kind_of(y)} == {dict, CarriedDict} else False
        if isinstance(x, Ref) and isinstance(y, Ref):
            ev.held(x), ev.held(y)  # A loop may have lost track of which is which.
        unique = is_known(x) and is_known(y) and _keeps_identity(kind_of(x))
        return x is y if unique or isinstance(x, Ref) else None

    def dynamic(x: Value, y: Value) -> Any:
        if kind_of(x) is not bool:
            raise Unsupported(f"`is` between two of {kind_of(x).__name__}", "use ==")
        return ev.compute("eq", x, y)

    return _pairwise(ev, a, b, static, dynamic)


def _keeps_identity(kind: type) -> bool:
    """Compiled code takes records apart, and lets one of two equal objects stand for both."""
    is_opaque = class_attribute(kind, "__eq__") is object.__eq__ and not is_record(kind)
    return is_opaque or issubclass(kind, _UNIQUE)


def _pairwise(ev: Evaluator, a: Value, b: Value, static: Any, dynamic: Any) -> Any:
    a, b = ev.narrowed(a), ev.narrowed(b)
    if isinstance(a, OneOf) and isinstance(b, OneOf):
        pairs = ((m == n, x, y) for m, x in a.variants.items() for n, y in b.variants.items())
        if all(static(x, y) is same_tag for same_tag, x, y in pairs):
            return ev.compute("eq", a.tag, b.tag)

    def against(x: Value) -> Any:
        def settle(y: Value) -> Any:
            known = static(x, y)
            return dynamic(x, y) if known is None else known

        return by_tag(ev, b, lambda y: static(x, y), settle)

    return by_tag(ev, a, lambda x: static(x, b), against)


def equal(ev: Evaluator, a: Value, b: Value, inside: bool = False) -> Any:
    """`inside` a container, Python first asks whether two items are one object."""

    def static(x: Value, y: Value) -> bool | None:
        if isinstance(y, OneOf):
            return None
        if ev.captures.is_inert(x) and ev.captures.is_inert(y) and not (inside and x != x):
            return bool(x == y)
        families = _family(x), _family(y)
        if None in families:
            return None
        if families[0] != families[1]:
            return False
        by_identity = families[0] is object and not is_record(kind_of(x))
        return x is y if by_identity and is_known(x) and is_known(y) else None

    def dynamic(x: Value, y: Value) -> Any:
        if (answer := by_methods(ev, "eq", "eq", x, y)) is not NotImplemented:
            return truth(ev, answer)
        family = _family(x)
        if family is not None and family == _family(y):
            if family is float:
                return _equal_numbers(ev, numbers.number(x), numbers.number(y), inside)
            if family in (tuple, list):
                return _equal_items(ev, sequences.content(ev, x), sequences.content(ev, y))
            if kind_of(x) in MAPPINGS and kind_of(y) in MAPPINGS:
                return ev.call(containers.equal_dicts, x, y)
            if is_record(family):
                return _equal_items(ev, *(compared_fields(ev, each, "eq") for each in (x, y)))
        raise Unsupported(f"== between a {kind_of(x).__name__} and a {kind_of(y).__name__}")

    a, b = ev.narrowed(a), ev.narrowed(b)
    both_vary = isinstance(a, OneOf) and isinstance(b, OneOf)
    if both_vary and all(map(constants.is_name, (*possible(a), *possible(b)))):
        return ev.compute("eq", a.tag, b.tag)
    return _pairwise(ev, a, b, static, dynamic)


def _family(value: Value) -> type | None:
    """Values of two families are never equal. None where that cannot be said."""
    kind = kind_of(value)
    if numbers.number(value) is not None:
        return float
    method = class_attribute(kind, "__eq__")
    if is_generated(method):  # A Counter or a UserList may equal a dict or a list.
        return None if method.__module__ in ("collections", "collections.abc") else kind
    bases = (object, tuple, list, str, dict, range, set, frozenset, types.NoneType)
    family = next((base for base in bases if method is vars(base).get("__eq__")), None)
    return {frozenset: set, types.NoneType: object}.get(family, family)


def _equal_numbers(ev: Evaluator, x: Any, y: Any, inside: bool) -> Any:
    result = numbers.compare(ev, "eq", x, y)
    if inside and type_of(x) is type_of(y) is FLOAT:
        one_is_a_number = ev.any_of([ev.compute("eq", x, x), ev.compute("eq", y, y)])
        return ev.compute("if_known", one_is_a_number, result)
    return result


def _equal_items(ev: Evaluator, a: Value, b: Value) -> Any:
    left, right = parts_of(a), parts_of(b)
    if left is None or right is None:
        return ev.call(iteration.alike, a, b)
    if len(left) != len(right):
        return False
    return ev.all_of(equal(ev, x, y, inside=True) for x, y in zip(left, right, strict=True))


def compared_names(kind: type, how: str) -> list[str]:
    """The fields that a record's generated `eq` or `order` looks at."""
    owner: Any = next(
        c for c in kind.__mro__ if {"eq": "__eq__", "order": "__lt__"}[how] in vars(c)
    )
    if not attrs.has(owner):
        return [field.name for field in dataclasses.fields(owner) if field.compare]
    if any(getattr(field, f"{how}_key") for field in attrs.fields(owner)):
        raise Unsupported(f"comparing a {kind.__name__} by a key", "compare its fields")
    return [field.name for field in attrs.fields(owner) if getattr(field, how)]


def compared_fields(ev: Evaluator, record: Value, how: str) -> Value:
    return ev.tuple_of(*(ev.attribute(record, n) for n in compared_names(kind_of(record), how)))


def compared(ev: Evaluator, name: str, a: Value, b: Value) -> Value:
    """`a == b`, `a < b` and the rest, by their names in `operator`. It need not be a bool."""
    if name not in ("eq", "ne") and type(a) in numbers.KINDS and type(b) in numbers.KINDS:
        return _ordered(ev, name, a, b)
    kinds = [kind_of(variant) for variant in (*possible(a), *possible(b))]

    def by_numpy(x: Value, y: Value) -> Value:
        for hook, one, other in ((name, x, y), (_MIRRORED[name], y, x)):
            if is_numpy_scalar(kind_of(one)):
                return ev.call(written_method(kind_of(one), f"__{hook}__"), one, other)
        return compared(ev, name, x, y)

    if any(map(is_numpy_scalar, kinds)):
        return ev.cases(a, lambda x: ev.cases(b, lambda y: by_numpy(x, y)))
    if name == "eq":
        return equal(ev, a, b)
    if name != "ne":
        a, b = constants.ranked(ev, a, b)
        return ev.cases(a, lambda x: ev.cases(b, lambda y: _ordered(ev, name, x, y)))
    if any(written_method(kind, "__ne__") for kind in kinds):
        raise Unsupported("a class with its own __ne__", "write `not a == b`")
    return ev.compute("not", equal(ev, a, b))


def _ordered(ev: Evaluator, name: str, x: Value, y: Value) -> Value:
    left, right = numbers.number(x), numbers.number(y)
    if left is not None and right is not None:
        if name in ("gt", "ge"):
            return numbers.compare(ev, _MIRRORED[name], right, left)
        return numbers.compare(ev, name, left, right)
    if ev.captures.is_inert(x) and ev.captures.is_inert(y):
        return ev.run(getattr(operator, name), x, y)
    if (answer := by_methods(ev, name, _MIRRORED[name], x, y)) is not NotImplemented:
        return answer
    kinds = kind_of(x), kind_of(y)
    if kinds[0] is kinds[1] and is_generated(class_attribute(kinds[0], f"__{name}__")):
        x, y = compared_fields(ev, x, "order"), compared_fields(ev, y, "order")
    if _family(x) is _family(y) and _family(x) in (tuple, list):
        return ev.call(iteration.compared, getattr(operator, name), x, y)
    others = [kind for kind in kinds if _has_order(kind)]
    if len(others) < 2 and all(kind in (bool, int, float, str, tuple) for kind in others):
        ev.fail(f"TypeError: no order between {kinds[0].__name__} and {kinds[1].__name__}")
    ev.reject("an order between these", x, y)


def _has_order(kind: type) -> bool:
    hooks = ("__lt__", "__le__", "__gt__", "__ge__")
    return kind is not types.NoneType and any(
        class_attribute(kind, hook) is not vars(object)[hook] for hook in hooks
    )


def by_methods(ev: Evaluator, name: str, reflected: str, a: Value, b: Value) -> Value:
    """What the operands' own methods make of an operation, or `NotImplemented`."""
    left, right = kind_of(a), kind_of(b)
    tries = [(written_method(left, f"__{name}__"), a, b)]
    mirror = written_method(right, f"__{reflected}__")
    is_comparison = name in _MIRRORED
    overrides = is_comparison or mirror is not written_method(left, f"__{reflected}__")
    if right is not left and issubclass(right, left) and overrides:
        tries.insert(0, (mirror, b, a))
    elif right is not left or is_comparison:
        tries.append((mirror, b, a))
    for method, one, other in tries:
        answer = ev.call(method, one, other) if method else NotImplemented
        if answer is not NotImplemented:
            if any(variant is NotImplemented for variant in possible(answer)):
                raise Unsupported(
                    "an operator that only sometimes gives NotImplemented", "raise TypeError"
                )
            return answer
    return NotImplemented


def contains(ev: Evaluator, container: Value, item: Value) -> Any:
    if not is_known(item):
        is_hashable = all(isinstance(x, Var) or constants.is_name(x) for x in possible(item))
        container = constants.as_one(ev, container, (list, dict, *SETS * is_hashable))
    return ev.cases(container, lambda holder: _contains(ev, holder, item))


def _contains(ev: Evaluator, holder: Value, item: Value) -> Any:
    kind = kind_of(holder)
    if (found := constants.search(ev, holder, item)) is not None:
        return found.is_there
    if kind is str or (ev.captures.is_inert(holder) and ev.captures.is_inert(item)):
        return ev.cases(item, lambda known: ev.run(operator.contains, holder, known))
    if method := written_method(kind, "__contains__"):
        return truth(ev, ev.call(method, holder, item))
    if kind in MAPPINGS:
        ev.need_hashable(item)
    if kind in MAPPINGS and not is_known(holder):
        return ev.call(containers.Dict.__contains__, holder, item)
    is_int = all(kind_of(variant) is int for variant in possible(item))
    if type(holder) is range and holder.step == 1 and is_int:
        whole = numbers.index(ev, item)
        inside = ev.compute("le", holder.start, whole), ev.compute("lt", whole, holder.stop)
        return ev.all_of(inside)
    if isinstance(holder, type):
        raise Unsupported("`in` a class", "use isinstance")
    items = iterating.collected(ev, holder) if is_known(holder) else holder
    parts = parts_of(items) if kind_of(items) is tuple else None
    if parts and len(parts) < ev.style.unrolled:
        return ev.any_of(equal(ev, part, item, inside=True) for part in parts)
    return ev.call(iteration.holds, items, item)
