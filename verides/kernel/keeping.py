"""Whether a value keeps its contracts. Every new state and every item that is stored is asked."""

import dataclasses
import datetime
import enum
import numbers
import types
from collections.abc import Iterable
from typing import Any, TypeAlias

from verides.kernel.contracts import (
    IMMUTABLE,
    MOST_BITS,
    Breach,
    Collection,
    field_contracts,
    has_room_for_all,
    within_capacity,
)
from verides.kernel.distributions import Distribution
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.mappings import FrozenDict
from verides.kernel.on_demand import OnDemand
from verides.kernel.records import field_names, per_class
from verides.kernel.sets import SCALARS

_SMALL = 2**30 - 1
"""Python compares integers up to this one most quickly."""
_IMMUTABLE = (
    *(numbers.Number, str, bytes, range, enum.Enum, type, types.FunctionType, Distribution),
    *(datetime.date, datetime.time, datetime.timedelta),
)


_Field: TypeAlias = tuple[str, str, float, bool]
"""Its name and label, a bound from 0 up to which a number is safe, and whether it has contracts."""


@per_class
def _shape(cls: type) -> tuple[tuple[_Field, ...], bool, bool] | None:
    """A record's fields, whether it has contracts, and whether one of them reads two fields.

    A class with nothing to check has no fields, and any other that is not a record gives None.
    """
    is_numpy_bool = (cls.__module__, cls.__name__) == ("numpy", "bool")
    if is_numpy_bool or issubclass(cls, _IMMUTABLE):
        return (), False, False
    if (names := field_names(cls)) is None:
        return None
    contracts, most = field_contracts(cls), dict[str, float]()
    for contract in contracts:
        most[contract.field] = min(most.get(contract.field, _SMALL), contract.safe_up_to)
    fields = tuple((n, f"{cls.__name__}.{n}", most.get(n, _SMALL), n in most) for n in names)
    return fields, bool(contracts), any(contract.reads_record for contract in contracts)


def check_value(value: Any, before: Any, label: str) -> None:
    """Raise `Breach` unless `value` keeps its contracts. Parts of `before` are skipped."""
    cls = type(value)
    if cls in SCALARS or value is before:
        if cls is int and value.bit_length() > MOST_BITS:
            raise _too_long(label)
        return
    if isinstance(value, Collection):
        if value.capacity is not None and not has_room_for_all(value):
            detail = f"it holds {len(value)}, and its capacity is {value.capacity}"
            raise Breach(within_capacity(label), detail)
    elif cls is not tuple and (shape := _shape(cls)):
        fields, has_contracts, is_in_doubt = shape
        if type(before) is not cls:
            before, is_in_doubt = None, has_contracts
        for name, inner, most, is_bound in fields:
            kind = type(part := getattr(value, name))
            if (kind is int or kind is float) and 0 <= part <= most:
                continue
            if part is not (old := getattr(before, name, None)):
                check_value(part, old, inner)
                is_in_doubt |= is_bound
        if is_in_doubt:
            _check_contracts(value, before)
    elif isinstance(before, tuple) and isinstance(value, tuple) and len(value) == len(before):
        for item, old in zip(value, before, strict=True):
            if item is not old:
                check_value(item, old, label)
    elif isinstance(value, (tuple, frozenset)):
        for item in value:
            if type(item) not in SCALARS or (type(item) is int and item.bit_length() > MOST_BITS):
                check_value(item, None, label)
    elif cls is FrozenDict:
        earlier = before if type(before) is cls else {}
        for key, item in value.items():
            if type(key) is not str:
                check_value(key, None, label)
            if item is not (old := earlier.get(key)):
                check_value(item, old, label)
    elif cls is dict:
        raise Breach(
            IMMUTABLE,
            f"{label} holds a dict, which can change in place. Only a field that starts as a dict "
            "is kept frozen. In a queue or an event's argument, use a tuple or a @frozen class.",
        )
    elif cls is OnDemand:
        detail = f"{label} holds a `chance`, which ends with its event. Keep the values it drew."
        raise Breach(IMMUTABLE, detail)
    else:
        raise Breach(
            IMMUTABLE,
            f"{label} holds a {cls.__name__}, which can change in place. {_instead_of(cls)}",
        )


def _too_long(label: str) -> LimitError:
    return LimitError(
        f"{label} holds an integer of over {MOST_BITS:,} bits. Look for a number that is "
        "multiplied without end, and bound it or make it a float."
    )


def _instead_of(cls: type) -> str:
    if dataclasses.is_dataclass(cls):
        return "Declare it with @dataclass(frozen=True), and make the next one with `replace`."
    if issubclass(cls, dict):
        return "Use a plain dict, which the state keeps frozen."
    return "Use a tuple, a frozenset, a vd.Queue, a vd.Array or a @frozen class."


def _check_contracts(record: Any, before: Any) -> None:
    for contract in field_contracts(type(record)):
        value = getattr(record, contract.field)
        unchanged = before is not None and value is getattr(before, contract.field)
        if unchanged and not (contract.capacity and contract.reads_record):
            continue
        try:
            if contract.holds(value, record):
                continue
            detail = f"{contract.field} is {value!r}"
            if contract.capacity:
                detail += f", and its capacity is {contract.capacity.of(record)}"
        except Exception as error:
            detail = f"{contract.field} is {value!r} ({type(error).__name__}: {error})"
        raise Breach(contract.name, detail)


def vet_counts(value: Any, before: Any = None) -> None:
    """Refuse a `Count` that is not whole, in a value from outside that keeps its contracts."""
    if value is before:
        return
    if isinstance(value, (Collection, tuple, frozenset)) and isinstance(value, Iterable):
        for item in value:
            vet_counts(item)
    if type(value) is FrozenDict:
        vet_counts(tuple(value.items()))
    if isinstance(value, Collection):
        return
    for name in () if isinstance(value, _IMMUTABLE) else field_names(type(value)) or ():
        vet_counts(getattr(value, name), getattr(before, name, None))
    for contract in field_contracts(type(value)):
        given = getattr(value, contract.field)
        is_new = given is not getattr(before, contract.field, None)
        if is_new and not contract.capacity and not contract.is_whole(given, value):
            label = f"{type(value).__name__}.{contract.field}"
            raise ModelError(f"{label} counts in whole numbers, so it cannot be {given!r}")


def admit(item: Any, label: str) -> None:
    """Check a value that enters a collection or the calendar."""
    if type(item) not in SCALARS:
        check_value(item, None, label)
