"""A value that the log does not give. It may be kept and computed with, but decides nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from itertools import repeat
from typing import Any, NoReturn

from attrs import frozen

from verides.kernel.records import assemble, field_names

IN_MODEL = ContextVar("in_model", default=False)
"""While the model runs, even to ask whether two unknowns are equal is to need them."""
SHOWN = "(?=?)"
"""How `shown(plain(...))` spells an unknown."""


class Needed(BaseException):
    """The model's course depends on what the log lacks. No `except Exception` may swallow this."""


@frozen(eq=False, repr=False)
class Unknown:
    lacking: str

    def __repr__(self) -> str:
        return "<Unknown>"

    def __parts__(self) -> dict[str, str]:
        return {"?": "?"}

    def __eq__(self, other: object) -> bool:
        return self._needed() if IN_MODEL.get() else type(other) is Unknown

    def __hash__(self) -> int:
        return self._needed() if IN_MODEL.get() else 0

    def _needed(self, *_: object) -> NoReturn:
        raise Needed(f"the model's course depends on {self.lacking}")

    def _same(self, *_: object) -> Unknown:
        return self

    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = __int__ = __index__ = _needed
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = _same
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _same
    __pow__ = __rpow__ = __round__ = __floor__ = __ceil__ = __pos__ = _same


def _parts(value: Any) -> Sequence[Any] | None:
    if isinstance(value, tuple):
        return value
    names = field_names(type(value))
    return None if names is None else [getattr(value, name) for name in names]


def outline(value: Any, serial: str | None = None) -> Any:
    """All of a value but its floats, which as a rule are timestamps, and any field `serial`."""
    if type(value) in (float, Unknown):
        return float
    if (parts := _parts(value)) is None:
        return value
    named = zip(field_names(type(value)) or repeat(""), parts, strict=False)
    return type(value), *(outline(part, serial) for name, part in named if name != serial)


def common(values: Sequence[Any], unknown: Unknown) -> Any:
    """What values of one outline share, with an unknown wherever they differ."""
    one = values[0]
    if all(value == one for value in values):
        return one
    if type(one) in (float, int, Unknown):
        return unknown
    columns = zip(*(_parts(value) or () for value in values), strict=True)
    return assemble(type(one), *(common(column, unknown) for column in columns))
