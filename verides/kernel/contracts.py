"""The contracts that values carry: immutability, `Count` and `Capacity`. `keeping` checks them.

Each declared contract becomes a small predicate, which the kernel calls and the compiler inlines.
"""

import enum
import inspect
import linecache
import math
import numbers
import sys
import traceback
import types
import typing
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, TypeAlias

from attrs import frozen

from verides.kernel.errors import ModelError, VeridesError
from verides.kernel.records import field_names, per_class

CLOCK = "the clock never goes back"
TIME_ADVANCES = "time advances"
IMMUTABLE = "state is immutable"
MOST_BITS = 2**20
"""Of an integer. Much longer ones take minutes to multiply or to print."""


def precondition(event: str) -> str:
    return f"precondition of {event}"


def postcondition(event: str) -> str:
    return f"postcondition of {event}"


def no_error(where: str) -> str:
    return f"no run-time error in {where}"


def never_negative(label: str) -> str:
    return f"{label} is never negative"


def within_capacity(label: str) -> str:
    return f"{label} is within capacity"


class Breach(VeridesError):
    """A broken contract, before the kernel has placed it in a run as a `Violation`."""

    def __init__(self, contract: str, detail: str) -> None:
        super().__init__(contract, detail)
        self.contract, self.detail = contract, detail

    def __str__(self) -> str:
        return f"{self.contract}: {self.detail}"


class _Marker(enum.Enum):
    NEVER_NEGATIVE = "never negative"


Count: TypeAlias = Annotated[int, _Marker.NEVER_NEGATIVE]
"""A whole number that is never negative."""


@frozen
class Capacity:
    """The most that a field may hold: `busy: Annotated[Count, Capacity(2)]`.

    The limit is a number, or a function of the record that declares the field. On a queue or a
    tuple it limits the length.
    """

    limit: float | Callable[[Any], float]

    def __attrs_post_init__(self) -> None:
        if not (callable(self.limit) or (isinstance(self.limit, numbers.Real) and self.limit >= 0)):
            raise ModelError(f"a capacity is zero or more, or a function, not {self.limit!r}")

    def of(self, record: Any) -> float:
        return self.limit(record) if callable(self.limit) else self.limit


class Collection:
    """A value whose items were checked as they entered, so that no event walks them all."""

    __slots__ = ()
    capacity: int | None

    def __len__(self) -> int:
        raise NotImplementedError


def has_room_for_all(collection: Collection) -> bool:
    return collection.capacity is None or len(collection) <= collection.capacity


Predicate: TypeAlias = Callable[[Any, Any], bool]
"""Takes a field's value and the record that holds it."""


@frozen
class FieldContract:
    name: str
    field: str
    holds: Predicate
    capacity: Capacity | None
    is_whole: Predicate
    """Whether its counts are whole numbers. Types see to that, except in what a host gives."""
    safe_up_to: float
    """It holds, without being asked, of any number from 0 up to this."""

    @property
    def reads_record(self) -> bool:
        """Whether a change to another field can break it."""
        return self.capacity is not None and callable(self.capacity.limit)


class _Held:
    """Contracts that their class keeps. A limit's function may lead back to that class."""

    __slots__ = ("__held__", "__weakref__")
    __held__: tuple[FieldContract, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Held, ()


def field_contracts(cls: type) -> tuple[FieldContract, ...]:
    found = _contracts(cls)
    return found if isinstance(found, tuple) else found.__held__


@per_class
def _contracts(cls: type) -> tuple[FieldContract, ...] | _Held:
    contracts = []
    for field in field_names(cls) or ():
        label = f"{cls.__name__}.{field}"
        hint = _hint(cls, field)
        both = zip(_predicates(hint, _is_count), _predicates(hint, _is_whole), strict=True)
        for (capacity, holds), (_, is_whole) in both:
            safe = math.inf if holds is _is_count else getattr(holds, "safe_up_to", -1)
            name = within_capacity(label) if capacity else never_negative(label)
            contracts.append(FieldContract(name, field, holds, capacity, is_whole, safe))
    if not any(contract.reads_record for contract in contracts):
        return tuple(contracts)
    cls.__contracts__ = held = vars(cls).get("__contracts__") or _Held()  # type: ignore[attr-defined]
    held.__held__ = tuple(contracts)
    return typing.cast(_Held, weakref.proxy(held))


def read_local_contracts() -> None:
    """Read the records that the calling functions define, while their variables still exist.

    A postponed annotation may name one of those, and its record may first appear in mid-run.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        for value in list(frame.f_locals.values()):
            if issubclass(type(value), type) and "<locals>" in value.__qualname__:
                with suppress(Exception):  # It is raised again if the model uses this record.
                    field_contracts(value)


def _hint(cls: type, field: str) -> Any:
    owner = next((c for c in cls.__mro__ if field in getattr(c, "__annotations__", ())), None)
    if owner is None:
        return Any
    written = owner.__annotations__[field]
    written = getattr(written, "__forward_arg__", written)  # As a named tuple keeps its text.
    try:
        names = _names_around(owner)
        holder = types.SimpleNamespace(__annotations__={field: _with_source(written, names)})
        return typing.get_type_hints(holder, names, include_extras=True)[field]
    except NameError as error:
        if "Count" in str(written) or "Capacity" in str(written):
            raise ModelError(
                f"the contract on {cls.__name__}.{field} cannot be read ({error}). Define that "
                "name at the top of the file, or drop `from __future__ import annotations`."
            ) from error
        return Any


def _with_source(written: Any, names: dict[str, Any]) -> Any:
    """A postponed annotation, evaluated so that the compiler can read a lambda within it."""
    if not (isinstance(written, str) and "lambda" in written):
        return written
    file = f"<annotation {written}>"
    linecache.cache[file] = (len(written), None, written.splitlines(keepends=True), file)
    return eval(compile(written, file, "eval", dont_inherit=True), names)


def _names_around(cls: type) -> dict[str, Any]:
    """What a postponed annotation can name, including the locals of a function that builds it."""
    frame = inspect.currentframe()
    while frame:
        in_its_module = frame.f_globals.get("__name__") == cls.__module__
        if in_its_module and frame.f_locals.get(cls.__name__) is cls:
            return {**frame.f_globals, **frame.f_locals}
        frame = frame.f_back
    return {**getattr(sys.modules.get(cls.__module__), "__dict__", {}), cls.__name__: cls}


def _predicates(hint: Any, of_count: Predicate) -> Iterator[tuple[Capacity | None, Predicate]]:
    hint = getattr(hint, "__supertype__", getattr(hint, "__value__", hint))
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    marks = arguments[1:] if origin is Annotated else ()
    if isinstance(hint, Capacity) or any(mark is Capacity or mark is Count for mark in marks):
        raise ModelError(
            f"the annotation {hint!r} would check nothing: "
            "write it as in Annotated[vd.Count, vd.Capacity(2)]"
        )
    if origin is Annotated:
        yield from _predicates(arguments[0], of_count)
        for mark in marks:
            if mark is _Marker.NEVER_NEGATIVE:
                yield None, of_count
            elif isinstance(mark, Capacity):
                yield mark, _fits(mark)
        return
    for position, argument in enumerate(arguments):
        for capacity, holds in _predicates(argument, of_count):
            if origin in (typing.Union, types.UnionType):
                yield capacity, _where_present(holds)
            elif origin is tuple and arguments[-1] is not Ellipsis:
                yield capacity, _at(position, holds)
            elif position and isinstance(origin, type) and issubclass(origin, Mapping):
                yield capacity, _for_all_values(holds)
            else:
                yield capacity, _for_all(holds)


def _is_count(value: Any, record: Any) -> bool:
    return bool(value >= 0)


def _is_whole(value: Any, record: Any) -> bool:
    return bool(value % 1 == 0)


def _fits(capacity: Capacity) -> Predicate:
    def holds(value: Any, record: Any) -> bool:
        if value is None:
            return True
        size = len(value) if isinstance(value, (Collection, tuple, frozenset, dict)) else value
        return bool(size <= capacity.of(record))

    vars(holds)["safe_up_to"] = -1 if callable(capacity.limit) else capacity.limit
    return holds


def _where_present(holds: Predicate) -> Predicate:
    absent = (type(None), str, enum.Enum)
    return lambda value, record: isinstance(value, absent) or holds(value, record)


def _at(position: int, holds: Predicate) -> Predicate:
    return lambda value, record: holds(value[position], record)


def _for_all(holds: Predicate) -> Predicate:
    return lambda values, record: all(holds(value, record) for value in values)


def _for_all_values(holds: Predicate) -> Predicate:
    return lambda mapping, record: all(holds(value, record) for value in mapping.values())
