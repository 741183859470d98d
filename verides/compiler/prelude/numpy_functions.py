"""NumPy's functions of numbers and of short sequences, where the answer is the same everywhere.

`exp`, `log` and their like are left out, since their last bit depends on the processor. So are
sums of floats, whose order of addition is NumPy's own affair.
"""

from __future__ import annotations

import math
from typing import Any

from verides.compiler.prelude.hooks import give_up, refuse
from verides.compiler.prelude.numpy_values import boxed_number, unboxed_number

_ADVICE = "use `math` and built-ins such as min and sum"


def _number(value: Any) -> Any:
    number = unboxed_number(value)
    if type(number) is bool:
        refuse("one of NumPy's functions on a bool", "convert it with int(...)")
    return number


def _flat(values: Any) -> Any:
    if not (isinstance(values, (tuple, list)) or type(values).__name__ == "ndarray"):
        refuse("one of NumPy's functions on this", _ADVICE)
    return values


def _numbers(values: Any) -> tuple[Any, ...]:
    """As in an array, one float makes floats of them all."""
    numbers = tuple(_number(value) for value in _flat(values))
    if any(number != number for number in numbers) or not numbers:
        give_up("one of NumPy's functions on NaN, or on nothing")
    if any(type(number) is float for number in numbers):
        return tuple(float(number) for number in numbers)
    return tuple(int(number) for number in numbers)


def _extreme(choose: Any, values: Any) -> Any:
    numbers = _numbers(values)
    best = choose(numbers)
    if type(best) is float and best == 0:
        sign = math.copysign(1, best)
        if any(number == 0 and math.copysign(1, number) != sign for number in numbers):
            give_up("NumPy chooses between 0.0 and -0.0")
    return boxed_number(best)


def _position(choose: Any, values: Any) -> Any:
    return boxed_number(choose(enumerate(_numbers(values)), key=lambda pair: pair[1])[0])


def _rounded(how: Any, x: Any) -> Any:
    number = _number(x)
    if type(number) is not float:
        refuse("NumPy's rounding of an int, whose type depends on its version", _ADVICE)
    if not abs(number) < 2.0**52:
        return boxed_number(number)
    return boxed_number(math.copysign(float(how(number)), number))


def float64(x: Any, /) -> Any:
    return boxed_number(float(unboxed_number(x)))


def absolute(x: Any, /) -> Any:
    return boxed_number(abs(_number(x)))


def sqrt(x: Any, /) -> Any:
    if _number(x) < 0:
        give_up("NumPy's root of a negative number")
    return boxed_number(math.sqrt(_number(x)))


def floor(x: Any, /) -> Any:
    return _rounded(math.floor, x)


def ceil(x: Any, /) -> Any:
    return _rounded(math.ceil, x)


def rint(x: Any, /) -> Any:
    return _rounded(round, x)


def isnan(x: Any, /) -> Any:
    return boxed_number(math.isnan(_number(x)))


def isinf(x: Any, /) -> Any:
    return boxed_number(math.isinf(_number(x)))


def isfinite(x: Any, /) -> Any:
    return boxed_number(math.isfinite(_number(x)))


def minimum(a: Any, b: Any, /) -> Any:
    return _extreme(min, (a, b))


def maximum(a: Any, b: Any, /) -> Any:
    return _extreme(max, (a, b))


def clip(x: Any, low: Any, high: Any, /) -> Any:
    x, low, high = _numbers((x, low, high))
    return minimum(maximum(x, low), high)


def amin(values: Any, /) -> Any:
    return _extreme(min, values)


def amax(values: Any, /) -> Any:
    return _extreme(max, values)


def argmin(values: Any, /) -> Any:
    return _position(min, values)


def argmax(values: Any, /) -> Any:
    return _position(max, values)


def _whole_sum(values: Any, instead: str) -> int:
    """It is exact in any order, even when NumPy adds in floats."""
    total, reach = 0, 0
    for value in _flat(values):
        number = unboxed_number(value)
        if type(number) is float:
            refuse("NumPy's sum or mean of floats, whose last bit depends on its order", instead)
        total, reach = total + number, reach + abs(number)
    if reach > 2**53 or len(values) == 0:
        give_up("NumPy's sum or mean of nothing, or of very large integers")
    return total


def total(values: Any, /) -> Any:
    return boxed_number(_whole_sum(values, "use sum or math.fsum"))


def mean(values: Any, /) -> Any:
    return boxed_number(_whole_sum(values, "use statistics.fmean") / len(values))


BY_NAME = {
    **{each.__name__: each for each in (float64, absolute, sqrt, floor, ceil, rint, clip)},
    **{each.__name__: each for each in (isnan, isinf, isfinite, minimum, maximum)},
    **{each.__name__: each for each in (amin, amax, argmin, argmax, mean)},
    "sum": total,
    "min": amin,
    "max": amax,
}
