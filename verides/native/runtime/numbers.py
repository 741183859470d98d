"""Arithmetic in which Python is more exact than the processor."""

from verides.native.linker import inline
from verides.native.runtime.machine import (
    ANSWER,
    COMPUTE,
    DIVIDE,
    OVERFLOW,
    ask,
    get_float,
    leave,
    rarely,
)

_EXACT = 2**53


@inline
def excess(whole: int, number: float) -> float:
    """A float with the sign of `whole - number`."""
    rounded = float(whole)
    if rounded != number:
        return rounded - number
    return -1.0 if number >= 2.0**63 else float(whole - int(number))


@inline
def ratio(a: int, b: int) -> float:
    if rarely(((a + _EXACT) | (b + _EXACT)) >> 54 != 0):
        ask(DIVIDE, a, b)
        return get_float(ANSWER)
    return float(a) / float(b)


@inline
def shifted_left(a: int, count: int) -> int:
    if rarely(a != 0 and (count > 63 or (a << count) >> count != a)):
        leave(OVERFLOW)
    return a << (count & 63)


@inline
def foreign(operation: int, slot: int) -> float:
    """At `slot` lies the count of its arguments, which follow."""
    ask(COMPUTE, operation, slot)
    return get_float(ANSWER)
