"""The contracts that values carry, as `Require`: the compiled twin of `check_value`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from attrs import frozen

from verides.compiler.boxes import is_box
from verides.compiler.errors import Unsupported
from verides.compiler.flow.flattening import shape_of
from verides.compiler.flow.symbolic import OneOf, Ref, Value, is_known, is_record, kind_of, parts_of
from verides.compiler.shapes import Atom, Product, Shape, within
from verides.compiler.shapes import parts_of as inner_shapes
from verides.compiler.values import iterating
from verides.kernel import contracts
from verides.kernel.contracts import Breach, Collection, field_contracts
from verides.kernel.distributions import Distribution
from verides.kernel.keeping import check_value
from verides.kernel.mappings import FrozenDict
from verides.kernel.records import field_names

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator


@frozen(eq=False)
class Check:
    test: Callable[[Evaluator, Value], object]
    subject: Value
    is_itemwise: bool = False
    """Whether the test, if a generator can pass it at all, is of each item on its own."""

    def __call__(self, ev: Evaluator) -> None:
        self.test(ev, self.subject)


def require_contracts(ev: Evaluator, value: Value, label: str) -> None:
    for check in checks(ev, value, label):
        check(ev)


def checks(ev: Evaluator, value: Value, label: str) -> Iterator[Check]:
    """One check for each part that has a contract, so that each reads as little as it can."""

    def of_each(walk: Callable[..., object]) -> Callable[[Evaluator, Value], object]:
        return lambda ev, whole: walk(ev, whole, partial(require_contracts, ev, label=label))

    if is_known(value):
        if breach := _breach(value, label):
            yield Check(lambda ev, _: ev.fail(breach.detail, breach.contract), value)
    elif isinstance(value, OneOf):
        if any(next(checks(ev, variant, label), None) for variant in value.variants.values()):
            yield Check(of_each(type(ev).cases), value)
    elif isinstance(value, Ref):
        reason = f"{label} holds a {value.kind.__name__}"
        yield Check(lambda ev, _: ev.fail(reason, contracts.IMMUTABLE), value)
    elif issubclass(kind := kind_of(value), Collection):
        if ev.attribute(value, "capacity") is not None:
            name = contracts.within_capacity(label)
            yield Check(partial(_require, name, contracts.has_room_for_all, ()), value)
    elif issubclass(kind, Distribution):
        return
    elif (names := field_names(kind)) is not None:
        fields = dict(zip(names, parts_of(value) or (), strict=True))
        for name, part in fields.items():
            yield from checks(ev, part, f"{kind.__name__}.{name}")
        for each in field_contracts(kind):
            test = partial(_require, each.name, each.holds, (value,))
            yield Check(test, fields[each.field], is_itemwise=not each.reads_record)
    elif kind in (tuple, FrozenDict) and (parts := parts_of(value)) is not None:
        for part in parts:
            yield from checks(ev, part, label)
    elif _has_contracts(vetted(shape_of(ev, value))):
        yield Check(of_each(iterating.each), value, is_itemwise=True)


def _breach(value: Value, label: str) -> Breach | None:
    try:
        check_value(value, None, label)
    except Breach as breach:
        return breach
    return None


def _require(
    contract: str, holds: Value, rest: tuple[Value, ...], ev: Evaluator, value: Value
) -> None:
    with ev.under(contract):
        ev.require(ev.truth(ev.call(holds, value, *rest)), "it is false")


def _has_contracts(shape: Shape) -> bool:
    if isinstance(shape, Product):
        if issubclass(shape.kind, Collection):
            capacity = shape.parts[(field_names(shape.kind) or ()).index("capacity")]
            return not (isinstance(capacity, Atom) and capacity.value is None)
        if issubclass(shape.kind, Distribution) or field_contracts(shape.kind):
            return not issubclass(shape.kind, Distribution)
    if isinstance(shape, Atom):
        return _breach(shape.value, "") is not None
    return any(map(_has_contracts, inner_shapes(shape)))


def vetted(shape: Shape) -> Shape:
    """A shape that can be kept from one event to the next."""
    for inner in within(shape):
        kind = inner.kind if isinstance(inner, Product) else tuple
        if kind is frozenset:
            raise Unsupported(
                "a frozenset that varies, kept where the kernel does not fix its order",
                "keep it in a field that starts as a frozenset, or use tuple(sorted(...))",
            )
        if not (kind is tuple or is_record(kind) or is_box(kind)):
            what = f"a {kind.__name__} that varies, kept in the state or the calendar"
            raise Unsupported(what, "use numbers, enums, tuples and @frozen classes")
    return shape
