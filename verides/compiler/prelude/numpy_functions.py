"""NumPy's functions of numbers and of flat sequences, to the last bit."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from verides.compiler.operations import NUMPY_NAMES
from verides.compiler.prelude.hooks import compute, give_up, refuse
from verides.compiler.prelude.numpy_values import boxed_number, unboxed_number

_ADVICE = "use `math` and built-ins such as min and sum"
_LANES, _BLOCK, _BUFFER = 8, 128, 8192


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


def _asking_numpy(name: str, x: Any, /) -> Any:
    return boxed_number(compute(name, float(_number(x))))


def _block_sum(floats: Any, start: int, stop: int) -> float:
    total = 0.0
    if stop - start >= _LANES:
        end = stop - (stop - start) % _LANES
        a, b, c, d, e, f, g, h = (_lane(floats, start + k, end) for k in range(_LANES))
        total, start = ((a + b) + (c + d)) + ((e + f) + (g + h)), end
    for at in range(start, stop):
        total += floats[at]
    return total


def _lane(floats: Any, start: int, stop: int) -> float:
    total = 0.0
    for at in range(start, stop, _LANES):
        total += floats[at]
    return total


def _float_sum(floats: Any) -> float:
    """In NumPy's order: by halves down to blocks, and each block in eight interleaved sums."""
    if len(floats) <= _BLOCK:
        return _block_sum(floats, 0, len(floats))
    if len(floats) > _BUFFER:
        give_up("NumPy's sum or mean of more floats than its buffer holds")
    spans, sums = [(0, len(floats))], [0.0]
    while spans:
        start, stop = spans.pop()
        if start == stop:  # It marks that both halves are done.
            sums.append(sums.pop() + sums.pop())
        elif stop - start <= _BLOCK:
            sums.append(_block_sum(floats, start, stop))
        else:
            middle = start + (stop - start) // (2 * _LANES) * _LANES
            spans += [(0, 0), (middle, stop), (start, middle)]
    return sums[-1]


def _sum(values: Any) -> Any:
    numbers = tuple(unboxed_number(value) for value in _flat(values))
    if len(numbers) == 0 and isinstance(values, (tuple, list)):
        return 0.0
    if any(type(number) is float for number in numbers):
        return _float_sum(tuple(float(number) for number in numbers))
    # Within this reach it is exact in any order, even when NumPy adds in floats.
    if sum(abs(number) for number in numbers) > 2**53 or len(numbers) == 0:
        give_up("NumPy's sum or mean of an empty array, or of very large integers")
    return sum(numbers)


def total(values: Any, /) -> Any:
    return boxed_number(_sum(values))


def mean(values: Any, /) -> Any:
    if len(_flat(values)) == 0:
        give_up("NumPy's mean of nothing")
    return boxed_number(_sum(values) / len(values))


BY_NAME: dict[str, Any] = {
    **{each.__name__: each for each in (float64, absolute, sqrt, floor, ceil, rint, clip)},
    **{each.__name__: each for each in (isnan, isinf, isfinite, minimum, maximum)},
    **{each.__name__: each for each in (amin, amax, argmin, argmax, mean)},
    **{name: partial(_asking_numpy, f"numpy_{name}") for name in NUMPY_NAMES},
    "sum": total,
    "min": amin,
    "max": amax,
}
