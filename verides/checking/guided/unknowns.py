"""Values that depend on chance: what each came to in this run, and how it was computed."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

from verides.compiler.operations import OPERATIONS


class Unknown:
    """The result of an operation of the IR. `stamp` numbers the latest input that it depends on."""

    __slots__ = ("args", "op", "stamp", "value")

    def __init__(self, op: str, args: tuple[Any, ...], value: Any, stamp: int) -> None:
        self.op, self.args, self.value, self.stamp = op, args, value, stamp


class Fact(NamedTuple):
    """A condition on which the run's course depended."""

    condition: Unknown
    site: Hashable
    step: int


def concrete(value: Any) -> Any:
    return value.value if isinstance(value, Unknown) else value


def deeply_concrete(value: Any) -> Any:
    return tuple(map(deeply_concrete, value)) if type(value) is tuple else concrete(value)


def compute(op: str, *args: Any) -> Any:
    """An operation on numbers and booleans, any of which may be unknown."""
    stamp, values = -1, []
    for arg in args:
        if isinstance(arg, Unknown):
            stamp = max(stamp, arg.stamp)
            values.append(arg.value)
        else:
            values.append(arg)
    value = OPERATIONS[op](*values)
    if stamp < 0 or op == "isfinite":
        return value
    if op == "if_known" or (op == "select" and not isinstance(args[0], Unknown)):
        return args[1 if op == "if_known" or args[0] else 2]
    if op in ("and", "or") and type(value) is bool:
        for one, other in (args, args[::-1]):
            if not isinstance(one, Unknown):
                return other if one is (op == "and") else one
    if any(type(each) is float and not math.isfinite(each) for each in (value, *values)):
        return value  # The solver has no infinities.
    return Unknown(op, args, value, stamp)
