"""What there is to decide about a model, under the names that the kernel's violations use."""

import enum
import inspect
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from verides.kernel import contracts
from verides.kernel.conditions import postconditions, preconditions
from verides.kernel.contracts import Collection, field_contracts
from verides.kernel.errors import ModelError
from verides.kernel.firing import START
from verides.kernel.model import Model, amended
from verides.kernel.records import field_names

PURE = "events are pure"
"""The one contract that a single run cannot break: it takes two that differ."""
LOOPS = "every loop ends"
"""Of a model that has a loop which need not. A run can only outlast its limit, and not break it."""


def examined(model: Model[Any]) -> Model[Any]:
    """With the changes that its notation makes for a check, such as a claim against deadlock."""
    origin = getattr(model.origin, "net", model.origin)
    if not hasattr(origin, "changes_for_check"):
        return model
    return amended(model, **origin.changes_for_check(model))


class Kind(enum.StrEnum):
    INVARIANT = "invariant"
    SETTLED = "settled"
    AT_END = "at_end"
    ALWAYS = "always"
    SOMETIMES = "sometimes"
    RECOVERABLE = "recoverable"
    COUNT = "count"
    CAPACITY = "capacity"
    PRECONDITION = "precondition"
    POSTCONDITION = "postcondition"
    ERROR = "error"
    BUILT_IN = "built_in"

    @property
    def is_safety(self) -> bool:
        """Whether it is a contract, so that a run which breaks it ends there."""
        return self not in (Kind.ALWAYS, Kind.SOMETIMES, Kind.RECOVERABLE)


CLAIMS = {
    "invariants": Kind.INVARIANT,
    "settled": Kind.SETTLED,
    "at_end": Kind.AT_END,
    "sometimes": Kind.SOMETIMES,
    "recoverable": Kind.RECOVERABLE,
}


class Property(NamedTuple):
    name: str
    kind: Kind


def properties_of(model: Model[Any]) -> list[Property]:
    """The model's own claims, and then every contract that can be seen without running it."""
    listed = {
        claim.name: Kind.ALWAYS if claim.is_denial else kind
        for group, kind in CLAIMS.items()
        for claim in model.plan.claims[group]
    }
    for name in _contracts(model):
        if not listed.setdefault(name, contract_kind(name)).is_safety:
            raise ModelError(f"{name!r} is the name of a built-in contract: rename the claim")
    return [Property(*entry) for entry in listed.items()]


def contract_kind(name: str) -> Kind:
    """The kind of a contract that is not one of the model's claims."""
    for kind, spell in (
        (Kind.PRECONDITION, contracts.precondition),
        (Kind.POSTCONDITION, contracts.postcondition),
        (Kind.ERROR, contracts.no_error),
        (Kind.COUNT, contracts.never_negative),
        (Kind.CAPACITY, contracts.within_capacity),
    ):
        opening, _, ending = spell("*").partition("*")
        if name.startswith(opening) and name.endswith(ending):
            return kind
    return Kind.BUILT_IN


def _contracts(model: Model[Any]) -> Iterator[str]:
    plan = model.plan
    seen: set[type] = set()
    yield from _in_value(model.initial, "the state", seen)
    for _, effect in plan.start:
        yield from _in_value(getattr(effect, "args", ()), "an argument", seen)
    for rule in plan.rules:
        for hint in _hints(inspect.unwrap(getattr(rule.function, "func", rule.function))):
            yield from _in_hint(hint, seen)
    for rule in plan.rules:
        if preconditions(rule.function):
            yield contracts.precondition(rule.name)
        if postconditions(rule.function):
            yield contracts.postcondition(rule.name)
    if plan.start:
        yield contracts.no_error(START)
    yield from (contracts.no_error(rule.name) for rule in plan.rules)
    yield from (contracts.no_error(average.name) for average in plan.averages)
    yield contracts.CLOCK
    if not plan.untimed:
        yield contracts.TIME_ADVANCES
    yield from (contracts.IMMUTABLE, PURE)


def _in_value(value: Any, label: str, seen: set[type]) -> Iterator[str]:
    cls = type(value)
    if isinstance(value, Collection):
        if value.capacity is not None:
            yield contracts.within_capacity(label)
        yield from _in_value(tuple(typing.cast(Any, value)), "an item", seen)
    elif (names := field_names(cls)) is not None:
        yield from _in_hint(cls, seen)
        for name in names:
            yield from _in_value(getattr(value, name), f"{cls.__name__}.{name}", seen)
    elif isinstance(value, tuple | frozenset | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _in_value(item, label, seen)


def _in_hint(hint: Any, seen: set[type]) -> Iterator[str]:
    """The contracts of every record class that an annotation mentions."""
    cls = typing.get_origin(hint) or hint
    is_record = isinstance(cls, type) and field_names(cls) and not issubclass(cls, Collection)
    if is_record and cls not in seen:
        seen.add(cls)
        yield from (contract.name for contract in field_contracts(cls))
        for inner in _hints(cls):
            yield from _in_hint(inner, seen)
    for argument in typing.get_args(hint):
        yield from _in_hint(argument, seen)


def _hints(annotated: Any) -> list[Any]:
    try:
        hints = typing.get_type_hints(annotated)
    except (NameError, TypeError):  # A contract missed here is added by the method that meets it.
        return []
    return [hint for name, hint in hints.items() if name != "return"]
