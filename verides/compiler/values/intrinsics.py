"""The built-ins and hooks that need the evaluator itself. The rest are in the prelude."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from verides.compiler.actions import Exit
from verides.compiler.boxes import CarriedDict
from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import (
    UNBOUND,
    Compound,
    Lazy,
    Ref,
    Routine,
    Value,
    compound,
    is_known,
    kind_of,
    parts_of,
    possible,
)
from verides.compiler.operations import LIBM_OF_TWO
from verides.compiler.prelude import (
    arithmetic,
    iteration,
)
from verides.compiler.values import comparisons, iterating, numbers, objects, sequences
from verides.compiler.values.classes import COLLECTIONS, MAPPINGS, SETS, VIEWS, written_method
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.records import field_names
from verides.kernel.truth import SUSPECTS, vet_answer

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

Intrinsic: TypeAlias = Callable[..., Value]
"""Takes the evaluator, then the call's arguments."""


def on_number(function: Any, step: Callable[[Evaluator, Any], Value]) -> Intrinsic:
    def one(ev: Evaluator, value: Value) -> Value:
        if ev.captures.is_inert(value):
            return ev.run(function, value)
        if (operand := numbers.plain(value)) is None:
            ev.reject(f"{function.__name__}(...) of this", value)
        return step(ev, operand)

    return lambda ev, value: ev.cases(value, lambda variant: one(ev, variant))


def rounding(function: Any, how: str) -> Intrinsic:
    return on_number(function, lambda ev, x: ev.call(arithmetic.whole, how, x))


def on_reals(function: Any) -> Intrinsic:
    return lambda ev, *args, **named: ev.call(function, *(real(ev, arg) for arg in args), **named)


def real(ev: Evaluator, value: Value) -> Value:
    """An argument for `math`, which unlike `float` takes no strings."""

    def one(variant: Value) -> Value:
        if (operand := numbers.plain(variant)) is None:
            ev.reject("a function of `math` on this", variant)
        return numbers.as_float(ev, operand)

    return ev.cases(value, one)


def libm(name: str) -> Intrinsic:
    wanted = 2 if name in LIBM_OF_TWO else 1

    def intrinsic(ev: Evaluator, *args: Value) -> Value:
        if len(args) != wanted and name != "hypot":
            ev.fail(f"TypeError: {name} takes {wanted} arguments")
        floats = [real(ev, arg) for arg in args]
        if name in ("copysign", "nextafter"):
            return ev.compute(name, *floats)
        return ev.call(arithmetic.checked, name, *floats)

    return intrinsic


def extreme(beats: str, in_general: Any) -> Intrinsic:
    """`min` or `max`. That of two numbers is in every delay, so it skips the prelude's loop."""

    def intrinsic(ev: Evaluator, /, *args: Value, **named: Value) -> Value:
        if named or len(args) != 2 or not numbers.KINDS.issuperset(map(type, args)):
            return ev.call(in_general, *args, **named)
        a, b = args
        return ev.either(comparisons.compared(ev, beats, b, a), lambda: b, lambda: a)

    return intrinsic


def length(ev: Evaluator, value: Value) -> Value:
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


def boxed(ev: Evaluator, kind: Value, held: Value) -> Value:
    def one(known: type) -> Value:
        if known is set or known in COLLECTIONS:
            return ev.allocate(known, held)
        return ev.cases(held, lambda variant: compound(known, [variant]))

    return ev.cases(kind, one)


def new_defaultdict(ev: Evaluator, factory: Value = None, /, *args: Value, **more: Value) -> Value:
    def one(known: Value) -> Value:
        is_function = isinstance(known, Routine) or (is_known(known) and callable(known))
        if not (is_function or known is None):
            raise Unsupported("a defaultdict with this factory", "give it a class or a lambda")
        made = Ref(defaultdict, known)
        ev.store[made] = ev.held(ev.call(dict, *args, **more))
        return made

    return ev.cases(factory, one)


def default_factory(ev: Evaluator, mapping: Value) -> Value:
    if not isinstance(mapping, Ref):
        what = "a key that may be added to a defaultdict that outlives the event"
        raise Unsupported(what, "use .get(key, default)")
    return mapping.factory


def hashable(ev: Evaluator, key: Value) -> Value:
    ev.need_hashable(key)
    return key


def numpy_kind(ev: Evaluator, number: Value) -> type:
    return type(sys.modules["numpy"].array(kind_of(number)())[()])


def refuse(ev: Evaluator, what: str, instead: str) -> NoReturn:
    raise Unsupported(what, instead)


def become(ev: Evaluator, container: Value, items: Value) -> None:
    def one(holder: Value) -> None:
        if not isinstance(holder, Ref):
            what = f"a change to a {kind_of(holder).__name__} that outlives the event"
            raise Unsupported(what, "keep it in the state")
        if holder.kind in COLLECTIONS and _is_a_generator_waiting(ev):
            what = f"a change to a {holder.kind.__name__} while a generator waits"
            raise Unsupported(what, "make the generator a tuple(...)")
        ev.held(holder)  # A loop may have lost track of it.
        ev.store[holder] = items

    ev.cases(container, one)


def _is_a_generator_waiting(ev: Evaluator) -> bool:
    """Python's may already hold an iterator, which a change would spoil."""
    return any(isinstance(key, Lazy) and new is not False for key, new in ev.store.items())


def truth_of_claim(ev: Evaluator, answer: Value) -> Value:
    if any(issubclass(kind_of(each), SUSPECTS) for each in possible(answer)):
        ev.cases(answer, lambda variant: ev.call(vet_answer, variant))
    return ev.truth(answer)


def class_of(ev: Evaluator, value: Value) -> type:
    return dict if kind_of(value) is CarriedDict else kind_of(value)


def is_instance(ev: Evaluator, value: Value, kinds: Any) -> Value:
    if not is_known(kinds):
        raise Unsupported("isinstance with a class that varies")

    def test(variant: Value) -> bool:
        if is_known(variant):
            return isinstance(variant, kinds)
        return issubclass(kind_of(variant), kinds)

    return comparisons.by_tag(ev, value, test, test)


def span(ev: Evaluator, *args: Value) -> Value:
    ends = [numbers.index(ev, arg) for arg in args]
    if all(map(is_known, ends)):
        return ev.run(range, *ends)
    ev.require(len(ends) <= 3, "TypeError: range takes at most 3 arguments")
    start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3]
    ev.require(numbers.is_true(ev, step), "ValueError: the step of a range is zero")
    return Compound(range, (start, stop, step))


def zipped(ev: Evaluator, *iterables: Value, strict: Value = False) -> Value:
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


def first(ev: Evaluator, items: Value, *default: Value) -> Value:
    if not isinstance(items, Lazy):
        raise Unsupported("next(...) of anything but a new generator")
    return ev.call(iteration.first, items, *default)


def backwards(ev: Evaluator, items: Value) -> Value:
    if isinstance(items, Lazy) or issubclass(kind_of(items), (*SETS, *MAPPINGS, *VIEWS)):
        raise Unsupported("reversed(...) of this", "reverse tuple(...) of it")
    if written_method(kind_of(items), "__reversed__"):
        return ev.call(ev.attribute(items, "__reversed__"))
    return ev.call(iteration.backwards, items)


def get_attribute(ev: Evaluator, owner: Value, name: Value, default: Value = UNBOUND, /) -> Value:
    def one(holder: Value, known: Value) -> Value:
        if not isinstance(known, str):
            raise Unsupported("getattr with a name built from numbers", "use a tuple and an index")
        if default is UNBOUND:
            return ev.attribute(holder, known)
        if not objects.has_attribute(ev, holder, known):
            return default
        with ev.under(Exit.UNMODELLED):  # An AttributeError would give the default.
            return ev.attribute(holder, known)

    if ev.is_over_names and not (is_known(name) or is_known(owner)):
        # The loop is then unrolled. To choose among a record's queues would copy one at each turn.
        raise Unsupported("getattr with a name that varies in a loop", "use a tuple and an index")
    return ev.cases(owner, lambda holder: ev.cases(name, lambda known: one(holder, known)))


def has_attribute(ev: Evaluator, owner: Value, name: Value, /) -> Value:
    found = get_attribute(ev, owner, name, iteration.OMITTED)
    return ev.compute("not", comparisons.identical(ev, found, iteration.OMITTED))


def distribution_or_none(ev: Evaluator, value: Value) -> Value:
    if is_known(value):
        return ev.run(lambda: as_distribution(value))
    return value if issubclass(kind_of(value), Distribution) else None


def evolving(belongs: Callable[[type], bool]) -> Intrinsic:
    def one(ev: Evaluator, record: Value, changes: dict[str, Value]) -> Value:
        if not belongs(kind_of(record)):
            ev.fail(f"TypeError: a {kind_of(record).__name__} cannot be evolved in this way")
        return objects.evolved(ev, record, **changes)

    return lambda ev, record, /, **changes: ev.cases(record, lambda r: one(ev, r, changes))


def packed(ev: Evaluator, kind: Value, items: Value) -> Value:
    parts = parts_of(items) if kind_of(items) is tuple else None
    names = field_names(kind) if isinstance(kind, type) and issubclass(kind, tuple) else None
    if parts is None or names is None or len(parts) != len(names):
        raise Unsupported("tuple.__new__, except to fill a named tuple", "call the class")
    return compound(kind, parts)
