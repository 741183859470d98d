"""The whitelist: every function that the compiler knows without reading its source."""

from __future__ import annotations

import bisect
import dataclasses
import functools
import heapq
import itertools
import math
import operator
import sys
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import attrs

from verides.compiler import (
    comparisons,
    guarding,
    iterating,
    numbers,
    objects,
    operators,
    ordering,
    sequences,
)
from verides.compiler.actions import Blur, Exit
from verides.compiler.classes import MAPPINGS, SETS, VIEWS, class_attribute, written_method
from verides.compiler.errors import Unsupported
from verides.compiler.operations import FOREIGN, LIBM
from verides.compiler.prelude import (
    arithmetic,
    containers,
    functions,
    hooks,
    iteration,
    searching,
    sets,
)
from verides.compiler.symbolic import (
    UNBOUND,
    Compound,
    Lazy,
    Ref,
    Value,
    compound,
    is_known,
    kind_of,
    possible,
)
from verides.kernel import contracts, records, rope
from verides.kernel.distributions import Distribution, as_distribution

if TYPE_CHECKING:
    from verides.compiler.evaluator import Evaluator

Intrinsic: TypeAlias = Callable[..., Value]
"""Takes the evaluator, then the call's arguments."""


def _inlining(function: Any, *leading: Any) -> Intrinsic:
    return lambda ev, *args, **named: ev.call(function, *leading, *args, **named)


def _on_each_case(function: Any, *leading: Any) -> Intrinsic:
    """The same, once for each variant of the first argument."""
    return lambda ev, first, /, *args, **named: ev.cases(
        first, lambda variant: ev.call(function, *leading, variant, *args, **named)
    )


def _ignoring_order(intrinsic: Intrinsic, as_truths: bool = False) -> Intrinsic:
    def apply(ev: Evaluator, /, *args: Value, **named: Value) -> Value:
        if len(args) == 1 and not named:
            args = (ordering.in_any_order(ev, args[0], as_truths),)
        return intrinsic(ev, *args, **named)

    return apply


def _folding(function: Any, otherwise: Intrinsic | None) -> Intrinsic:
    """Run a pure function where all its arguments are known."""

    def intrinsic(ev: Evaluator, /, *args: Value, **named: Value) -> Value:
        if otherwise is None or all(map(ev.captures.is_inert, (*args, *named.values()))):
            return ev.run(function, *args, **named)
        return otherwise(ev, *args, **named)

    return intrinsic


def _on_number(function: Any, step: Callable[[Evaluator, Any], Value]) -> Intrinsic:
    def one(ev: Evaluator, value: Value) -> Value:
        if ev.captures.is_inert(value):
            return ev.run(function, value)
        if (operand := numbers.plain(value)) is None:
            ev.reject(f"{function.__name__}(...) of this", value)
        return step(ev, operand)

    return lambda ev, value: ev.cases(value, lambda variant: one(ev, variant))


def _rounding(function: Any, how: str) -> Intrinsic:
    return _on_number(function, lambda ev, x: ev.call(arithmetic.whole, how, x))


def _maths(function: Any) -> Intrinsic:
    return lambda ev, *args, **named: ev.call(function, *(_real(ev, arg) for arg in args), **named)


def _real(ev: Evaluator, value: Value) -> Value:
    """An argument for `math`, which unlike `float` takes no strings."""

    def one(variant: Value) -> Value:
        if (operand := numbers.plain(variant)) is None:
            ev.reject("a function of `math` on this", variant)
        return numbers.as_float(ev, operand)

    return ev.cases(value, one)


def _libm(name: str) -> Intrinsic:
    wanted = 2 if name in ("pow", "fmod", "atan2", "copysign", "nextafter") else 1

    def intrinsic(ev: Evaluator, *args: Value) -> Value:
        if len(args) != wanted and name != "hypot":
            ev.fail(f"TypeError: {name} takes {wanted} arguments")
        floats = [_real(ev, arg) for arg in args]
        if name in ("copysign", "nextafter"):
            return ev.compute(name, *floats)
        return ev.call(arithmetic.checked, name, *floats)

    return intrinsic


def _length(ev: Evaluator, value: Value) -> Value:
    kind = kind_of(value)
    if ev.captures.is_inert(value):
        return ev.run(len, value)
    if method := written_method(kind, "__len__"):
        return ev.call(method, value)
    if kind in MAPPINGS:
        return sequences.length(ev, iterating.content(ev, value))
    if isinstance(value, Lazy) or not hasattr(kind, "__len__"):
        ev.reject("the length of this", value)
    return sequences.length(ev, iterating.collected(ev, value))


def _boxed(ev: Evaluator, kind: Value, held: Value) -> Value:
    def one(known: type) -> Value:
        if known is set:
            return ev.allocate(set, held)
        return ev.cases(held, lambda variant: compound(known, [variant]))

    return ev.cases(kind, one)


def _hashable(ev: Evaluator, key: Value) -> Value:
    ev.need_hashable(key)
    return key


def _numpy_kind(ev: Evaluator, number: Value) -> type:
    return type(sys.modules["numpy"].array(kind_of(number)())[()])


def _refuse(ev: Evaluator, what: str, instead: str) -> NoReturn:
    raise Unsupported(what, instead)


def _become(ev: Evaluator, container: Value, items: Value) -> None:
    def one(holder: Value) -> None:
        if not isinstance(holder, Ref):
            what = f"a change to a {kind_of(holder).__name__} that outlives the event"
            raise Unsupported(what, "keep it in the state")
        ev.store[holder] = items

    ev.cases(container, one)


def _is_instance(ev: Evaluator, value: Value, kinds: Any) -> Value:
    if not is_known(kinds):
        raise Unsupported("isinstance with a class that varies")

    def test(variant: Value) -> bool:
        return (
            isinstance(variant, kinds) if is_known(variant) else issubclass(kind_of(variant), kinds)
        )

    return comparisons.by_tag(ev, value, test, test)


def _range(ev: Evaluator, *args: Value) -> Value:
    ends = [numbers.index(ev, arg) for arg in args]
    if all(map(is_known, ends)):
        return ev.run(range, *ends)
    start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[: max(3, len(ends))]
    ev.require(numbers.is_true(ev, step), "ValueError: the step of a range is zero")
    return Compound(range, (start, stop, step))


def _zip(ev: Evaluator, *iterables: Value, strict: Value = False) -> Value:
    def column(iterable: Value) -> Value:
        return iterable if kind_of(iterable) is list else iterating.collected(ev, iterable)

    lazy = [at for at, each in enumerate(iterables) if any(map(iterating.is_lazy, possible(each)))]
    if len(lazy) > 1:
        raise Unsupported("two generators side by side", "make all but one a tuple(...)")
    lead = lazy[0] if lazy else 0
    before, after = (
        ev.tuple_of(*(ev.cases(each, column) for each in side))
        for side in (iterables[:lead], iterables[lead + 1 :])
    )
    return ev.call(iteration.zipped, before, iterables[lead] if iterables else (), after, strict)


def _next(ev: Evaluator, items: Value, *default: Value) -> Value:
    if not isinstance(items, Lazy):
        raise Unsupported("next(...) of anything but a new generator")
    return ev.call(iteration.first, items, *default)


def _reversed(ev: Evaluator, items: Value) -> Value:
    if isinstance(items, Lazy) or kind_of(items) in (*SETS, *MAPPINGS, *VIEWS):
        raise Unsupported("reversed(...) of this", "reverse tuple(...) of it")
    if written_method(kind_of(items), "__reversed__"):
        return ev.call(ev.attribute(items, "__reversed__"))
    return ev.call(iteration.backwards, items)


def _getattr(ev: Evaluator, owner: Value, name: Value, default: Value = UNBOUND, /) -> Value:
    def one(holder: Value, known: Value) -> Value:
        if not isinstance(known, str):
            raise Unsupported("getattr with a name built from numbers", "use a tuple and an index")
        if default is UNBOUND:
            return ev.attribute(holder, known)
        if not objects.has_attribute(ev, holder, known):
            return default
        with ev.under(Exit.UNMODELLED):  # An AttributeError would give the default.
            return ev.attribute(holder, known)

    return ev.cases(owner, lambda holder: ev.cases(name, lambda known: one(holder, known)))


def _hasattr(ev: Evaluator, owner: Value, name: Value, /) -> Value:
    found = _getattr(ev, owner, name, iteration.OMITTED)
    return ev.compute("not", comparisons.identical(ev, found, iteration.OMITTED))


def _as_distribution(ev: Evaluator, value: Value) -> Value:
    if is_known(value):
        return ev.run(lambda: as_distribution(value))
    return value if issubclass(kind_of(value), Distribution) else None


def _evolving(belongs: Callable[[type], bool]) -> Intrinsic:
    def one(ev: Evaluator, record: Value, changes: dict[str, Value]) -> Value:
        if not belongs(kind_of(record)):
            ev.fail(f"TypeError: a {kind_of(record).__name__} cannot be evolved in this way")
        return objects.evolved(ev, record, **changes)

    return lambda ev, record, /, **changes: ev.cases(record, lambda r: one(ev, r, changes))


def _each_case(step: Callable[[Evaluator, Value], Value]) -> Intrinsic:
    return lambda ev, value: ev.cases(value, lambda variant: step(ev, variant))


def _operator(apply: Callable[..., Value], name: str) -> Intrinsic:
    return lambda ev, a, b: apply(ev, name, a, b)


def _editing(edit: Callable[..., Value]) -> Intrinsic:
    return lambda ev, items, at, *new: edit(ev, ev.call(tuple, items), numbers.index(ev, at), *new)


_PURE: dict[Any, Intrinsic | None] = {
    **dict.fromkeys(f for f in vars(math).values() if callable(f) and not isinstance(f, type)),
    **dict.fromkeys((chr, ord, format, repr)),
    frozenset: _ignoring_order(_on_each_case(sets.made, frozenset)),
    math.dist: _inlining(arithmetic.distance),
    **{getattr(math, name): _libm(name) for name in (*LIBM, *FOREIGN) if hasattr(math, name)},
    **{f: _rounding(f, f.__name__) for f in (math.floor, math.ceil, math.trunc)},
    **{
        f: _maths(getattr(arithmetic, f.__name__))
        for f in (
            math.log,
            math.isnan,
            math.isinf,
            math.fabs,
            math.isclose,
            math.radians,
            math.degrees,
        )
    },
    math.isfinite: lambda ev, x: ev.compute("isfinite", _real(ev, x)),
    **{f: _inlining(getattr(arithmetic, f.__name__)) for f in (math.gcd, math.lcm, math.comb)},
    math.factorial: _inlining(arithmetic.factorial),
    math.prod: _inlining(iteration.product),
    abs: lambda ev, x: operators.unary(ev, "abs", x),
    int: _rounding(int, "trunc"),
    float: _on_number(float, numbers.as_float),
    round: _on_each_case(arithmetic.rounded),
    divmod: _inlining(arithmetic.quotient_and_rest),
    pow: _operator(operators.binary, "pow"),
    bool: comparisons.truth,
    str: lambda ev, value: operators.formatted(ev, value, str),
    len: _each_case(_length),
    all: _ignoring_order(_inlining(iteration.every), as_truths=True),
    any: _ignoring_order(_inlining(iteration.some), as_truths=True),
    sum: _ignoring_order(_inlining(iteration.total)),
    min: _inlining(iteration.least),
    max: _inlining(iteration.greatest),
}

_BUILT_IN: dict[Any, Any] = {
    tuple: lambda ev, items=(): iterating.collected(ev, items),
    list: lambda ev, items=(): ev.allocate(list, iterating.collected(ev, items)),
    dict: _inlining(containers.new_dict),
    set: lambda ev, items=(): _ignoring_order(_on_each_case(sets.made, set))(ev, items),
    super: lambda ev, below, owner: Compound(super, (below, owner)),
    range: _range,
    sorted: _inlining(iteration.in_order),
    reversed: _each_case(_reversed),
    enumerate: _inlining(iteration.numbered),
    zip: _zip,
    map: _inlining(iteration.mapped),
    filter: _inlining(iteration.filtered),
    iter: _inlining(iteration.iterator),
    next: _next,
    itertools.chain: _inlining(iteration.chained),
    itertools.pairwise: _inlining(iteration.pairs),
    itertools.accumulate: _inlining(iteration.accumulated),
    itertools.combinations: _inlining(iteration.combinations),
    itertools.count: _inlining(iteration.counting),
    itertools.islice: _inlining(iteration.between),
    itertools.repeat: _inlining(iteration.repeating),
    itertools.product: _inlining(iteration.crossed),
    itertools.starmap: _inlining(iteration.starred),
    itertools.takewhile: _inlining(iteration.taken_while),
    isinstance: _is_instance,
    type: _each_case(lambda ev, value: kind_of(value)),
    callable: _each_case(lambda ev, value: bool(class_attribute(kind_of(value), "__call__"))),
    getattr: _getattr,
    hasattr: _hasattr,
    typing.cast: lambda ev, kind, value: value,
    object.__setattr__: objects.set_field,
    type(attrs.validators.in_(())).__call__: _inlining(functions.check_option),
    attrs.evolve: _evolving(attrs.has),
    dataclasses.replace: _evolving(dataclasses.is_dataclass),
    operator.getitem: operators.subscript,
    operator.neg: lambda ev, x: operators.unary(ev, "neg", x),
}

_LIBRARIES: dict[Any, Any] = {
    getattr(library, name): _inlining(getattr(prelude, name))
    for library, prelude, names in (
        (functools, functions, "partial reduce"),
        (operator, functions, "attrgetter itemgetter methodcaller"),
        (bisect, searching, "bisect_left bisect_right insort_left insort_right"),
        (heapq, searching, "heapify heappop heappush heappushpop heapreplace"),
    )
    for name in names.split()
}
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    _LIBRARIES[getattr(operator, _name)] = _operator(comparisons.compared, _name)
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor"):
    _LIBRARIES[getattr(operator, _name)] = _operator(operators.binary, _name.removesuffix("_"))

_KERNEL: dict[Any, Any] = {
    rope.rope: iterating.collected,
    rope.inserted: _editing(sequences.inserted),
    rope.replaced: _editing(sequences.replaced),
    rope.deleted: _editing(sequences.deleted),
    records.assemble: lambda ev, kind, *parts: compound(kind, parts),
    contracts.admit: guarding.require_contracts,
    as_distribution: _each_case(_as_distribution),
}

_HOOKS: dict[Any, Any] = {
    hooks.compute: lambda ev, name, *args: ev.compute(name, *map(ev.narrowed, args)),
    hooks.give_up: lambda ev, reason: ev.give_up_unless(False, reason),
    hooks.content: iterating.content,
    hooks.boxed: _boxed,
    hooks.hashable: _hashable,
    hooks.ordinals: ordering.ordinals,
    hooks.need_one_spelling: ordering.need_one_spelling,
    hooks.numpy_kind: _each_case(_numpy_kind),
    hooks.refuse: _refuse,
    hooks.become: _become,
    hooks.same: lambda ev, a, b: comparisons.equal(ev, a, b, inside=True),
    hooks.blur: lambda ev: ev.emit(Blur()),
}

INTRINSICS: dict[Any, Intrinsic] = _BUILT_IN | _LIBRARIES | _KERNEL | _HOOKS
INTRINSICS |= {function: _folding(function, otherwise) for function, otherwise in _PURE.items()}
