"""The whitelist: every function that the compiler knows without reading its source."""

from __future__ import annotations

import bisect
import dataclasses
import functools
import heapq
import itertools
import math
import operator
import statistics
import typing
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler.actions import Blur
from verides.compiler.flow.symbolic import (
    Compound,
    Value,
    compound,
    is_known,
    kind_of,
)
from verides.compiler.model import value_checks
from verides.compiler.operations import FOREIGN, LIBM
from verides.compiler.prelude import (
    arithmetic,
    collections,
    containers,
    functions,
    hooks,
    iteration,
    means,
    searching,
    sets,
)
from verides.compiler.values import (
    astuples,
    comparisons,
    intrinsics,
    iterating,
    mappings,
    numbers,
    objects,
    operators,
    ordering,
    sequences,
)
from verides.compiler.values.classes import class_attribute
from verides.compiler.values.intrinsics import Intrinsic
from verides.kernel import keeping, records, rope
from verides.kernel.distributions import Empirical, as_distribution
from verides.kernel.truth import truth_of
from verides.kernel.values import holding

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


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
    **{
        getattr(math, name): intrinsics.libm(name)
        for name in (*LIBM, *FOREIGN)
        if hasattr(math, name)
    },
    **{f: intrinsics.rounding(f, f.__name__) for f in (math.floor, math.ceil, math.trunc)},
    **{
        getattr(math, name): intrinsics.on_reals(getattr(arithmetic, name))
        for name in ("log", "isnan", "isinf", "fabs", "isclose", "radians", "degrees")
    },
    math.isfinite: lambda ev, x: ev.compute("isfinite", intrinsics.real(ev, x)),
    **{f: _inlining(getattr(arithmetic, f.__name__)) for f in (math.gcd, math.lcm, math.comb)},
    math.factorial: _inlining(arithmetic.factorial),
    math.fsum: _inlining(means.fsum),
    math.prod: _inlining(iteration.product),
    abs: lambda ev, x: operators.unary(ev, "abs", x),
    int: intrinsics.rounding(int, "trunc"),
    float: intrinsics.on_number(float, numbers.as_float),
    round: _on_each_case(arithmetic.rounded),
    divmod: _inlining(arithmetic.quotient_and_rest),
    pow: _operator(operators.binary, "pow"),
    bool: comparisons.truth,
    str: lambda ev, value: operators.formatted(ev, value, str),
    len: _each_case(intrinsics.length),
    all: _ignoring_order(_inlining(iteration.every), as_truths=True),
    any: _ignoring_order(_inlining(iteration.some), as_truths=True),
    sum: _ignoring_order(_inlining(iteration.total)),
    min: intrinsics.extreme("lt", iteration.least),
    max: intrinsics.extreme("gt", iteration.greatest),
}

_BUILT_IN: dict[Any, Any] = {
    tuple: lambda ev, items=(): iterating.collected(ev, items),
    list: lambda ev, items=(): ev.allocate(list, iterating.collected(ev, items)),
    dict: _inlining(containers.new_dict),
    set: lambda ev, items=(): _ignoring_order(_on_each_case(sets.made, set))(ev, items),
    deque: _inlining(collections.new_deque),
    Counter: _inlining(collections.new_counter),
    defaultdict: intrinsics.new_defaultdict,
    super: lambda ev, below, owner: Compound(super, (below, owner)),
    range: intrinsics.span,
    sorted: _inlining(iteration.in_order),
    reversed: _each_case(intrinsics.backwards),
    enumerate: _inlining(iteration.numbered),
    zip: intrinsics.zipped,
    map: _inlining(iteration.mapped),
    filter: _inlining(iteration.filtered),
    iter: _inlining(iteration.iterator),
    next: intrinsics.first,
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
    itertools.dropwhile: _inlining(iteration.dropped_while),
    itertools.filterfalse: _inlining(iteration.rejected),
    itertools.compress: _inlining(iteration.compressed),
    isinstance: intrinsics.is_instance,
    type: _each_case(intrinsics.class_of),
    callable: _each_case(lambda ev, value: bool(class_attribute(kind_of(value), "__call__"))),
    getattr: intrinsics.get_attribute,
    hasattr: intrinsics.has_attribute,
    typing.cast: lambda ev, kind, value: value,
    object.__setattr__: objects.set_field,
    attrs.evolve: intrinsics.evolving(attrs.has),
    dataclasses.replace: intrinsics.evolving(dataclasses.is_dataclass),
    **astuples.CONVERSIONS,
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
        (statistics, means, "mean fmean"),
        (heapq, searching, "nlargest nsmallest"),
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
    rope.appended: lambda ev, items, new: ev.call(rope.inserted, items, ev.call(len, items), new),
    rope.replaced: _editing(sequences.replaced),
    rope.deleted: _editing(sequences.deleted),
    records.with_field: objects.with_field,
    records.assemble: lambda ev, kind, *parts: compound(kind, parts),
    holding: lambda ev, held, items: objects.with_field(ev, held, "items", items),
    records.packed: intrinsics.packed,
    truth_of: intrinsics.truth_of_claim,
    keeping.admit: value_checks.require_contracts,
    Empirical.__init__: lambda ev, *args, **named: intrinsics.refuse(
        ev, "vd.Empirical of values that vary", "draw a position with vd.DiscreteUniform"
    ),
    as_distribution: _each_case(intrinsics.distribution_or_none),
}

_HOOKS: dict[Any, Any] = {
    hooks.compute: lambda ev, name, *args: ev.compute(name, *map(ev.narrowed, args)),
    hooks.give_up: lambda ev, reason: ev.give_up_unless(False, reason),
    hooks.content: iterating.content,
    hooks.boxed: intrinsics.boxed,
    hooks.default_factory: intrinsics.default_factory,
    hooks.hashable: intrinsics.hashable,
    hooks.ordinals: ordering.ordinals,
    hooks.need_one_spelling: ordering.need_one_spelling,
    hooks.is_plain_number: _each_case(lambda ev, value: kind_of(value) in (bool, int, float)),
    hooks.is_fixed: lambda ev, value: is_known(value),
    hooks.by_case: lambda ev, function, value: _on_each_case(function)(ev, value),
    hooks.numpy_kind: _each_case(intrinsics.numpy_kind),
    hooks.refuse: intrinsics.refuse,
    hooks.become: intrinsics.become,
    hooks.same: lambda ev, a, b: comparisons.equal(ev, a, b, inside=True),
    hooks.has_known_keys: mappings.has_known_keys,
    hooks.is_known_key: mappings.is_known_key,
    hooks.value_of_known_key: mappings.value_of_known_key,
    hooks.with_known_key_set: mappings.with_known_key_set,
    hooks.blur: lambda ev: ev.emit(Blur()),
}

INTRINSICS: dict[Any, Intrinsic] = _BUILT_IN | _LIBRARIES | _KERNEL | _HOOKS
INTRINSICS |= {function: _folding(function, otherwise) for function, otherwise in _PURE.items()}
