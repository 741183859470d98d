"""What a notation is given, as plain immutable Python."""

from __future__ import annotations

import math
from collections.abc import Iterator, KeysView, ValuesView
from numbers import Real
from typing import Any

import attrs


def plain(given: Any) -> Any:
    """NumPy's numbers become Python's, and lists, ranges and arrays become tuples."""
    if hasattr(given, "tolist") and not isinstance(given, type):
        given = given.tolist()
    return tuple(map(plain, given)) if type(given) in (list, tuple, range) else given


def as_whole(value: Any) -> Any:
    """3.0 and NumPy's integers as an int. Anything else is left for vetting."""
    is_finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    return math.floor(value) if is_finite and value == math.floor(value) else value


def flattened(given: Any) -> Iterator[Any]:
    """The items of any nesting of lists, or else the thing itself."""
    if isinstance(given, list | tuple | Iterator | KeysView | ValuesView):
        for each in given:
            yield from flattened(each)
    else:
        yield given


def make_plain(record: Any, *names: str) -> None:
    """For a frozen record as it is made: these fields, or all."""
    for name in names or attrs.fields_dict(type(record)):
        object.__setattr__(record, name, plain(getattr(record, name)))
