"""Arithmetic that takes more than one operation."""

import math
from typing import Any

from verides.compiler.prelude.hooks import compute, give_up, refuse


def checked(name: str, *numbers: float) -> float:
    """A function of `math`, which raises where the C library gives NaN or overflows."""
    args = [float(number) for number in numbers]
    result: float = compute(name, *args)
    if math.isfinite(result):
        return result
    are_finite = are_numbers = True
    for arg in args:
        are_finite &= math.isfinite(arg)
        are_numbers &= arg == arg
    if are_finite:
        raise ValueError("math domain or range error")
    if are_numbers & (result != result):
        raise ValueError("math domain error")
    return result


def log(x: float, base: float | None = None) -> float:
    return checked("log", x) if base is None else checked("log", x) / checked("log", base)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0:
        result = 1
        while exponent > 0:
            if exponent % 2:
                result *= base
            exponent //= 2
            if exponent:
                base *= base
        return result
    if isinstance(exponent, float) and base < 0 and exponent % 1.0 > 0.0:
        give_up("a complex number")
    return checked("pow", base, exponent)


def power_of_two(exponent: int) -> Any:
    """A shift needs no loop, so more can be proved of it."""
    return 1 << exponent if exponent >= 0 else checked("pow", 2, exponent)


def float_mod(x: float, y: float) -> float:
    if y == 0.0:
        raise ZeroDivisionError("float modulo")
    rest: float = compute("fmod", x, y)
    if rest == 0.0:
        return math.copysign(0.0, y)
    return rest + y if (rest < 0.0) != (y < 0.0) else rest


def float_floordiv(x: float, y: float) -> float:
    if y == 0.0:
        raise ZeroDivisionError("float floor division by zero")
    rest: float = compute("fmod", x, y)
    nearly = (x - rest) / y
    if rest != 0.0 and (rest < 0.0) != (y < 0.0):
        nearly -= 1.0
    if nearly == 0.0:
        return math.copysign(0.0, x / y)
    if not abs(nearly) < 2.0**52:
        return nearly
    whole = float(math.floor(nearly))
    return whole + 1.0 if nearly - whole > 0.5 else whole


def whole(how: str, x: Any) -> int:
    if isinstance(x, int):
        return x + 0
    if not math.isfinite(x):
        raise ValueError("cannot convert NaN or infinity to an integer")
    result: int = compute(how, x)
    return result


def rounded(number: Any, ndigits: int | None = None) -> Any:
    if not (type(number) is float or isinstance(number, int)):
        if ndigits is not None or not isinstance(number, float):
            refuse("round(...) of this", "convert it with float(...) first")
        number = float(number)
    if ndigits is None:
        return whole("round", number)
    if not isinstance(ndigits, int):
        raise TypeError("ndigits must be an integer")
    if isinstance(number, float):
        return checked("round_to", number, ndigits)
    if ndigits < 0:
        give_up("rounding an integer to tens")
    return number + 0


def quotient_and_rest(a: Any, b: Any) -> tuple[Any, Any]:
    return a // b, a % b


def isnan(x: float) -> bool:
    return float(x) != float(x)


def isinf(x: float) -> bool:
    return abs(float(x)) == math.inf


def fabs(x: float) -> float:
    return abs(float(x))


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    x, y = float(a), float(b)
    if x == y or math.isinf(x) or math.isinf(y):
        return x == y
    gap = abs(y - x)
    return gap <= abs(rel_tol * y) or gap <= abs(rel_tol * x) or gap <= abs_tol


def gcd(*numbers: int) -> int:
    result = 0
    for number in numbers:
        other = abs(number | 0)
        while other:
            result, other = other, result % other
    return result


def lcm(*numbers: int) -> int:
    result = 1
    for number in numbers:
        result = abs(result * number) // gcd(result, number) if number | 0 and result else 0
    return result


def factorial(n: int, /) -> int:
    if n | 0 < 0:
        raise ValueError("factorial() of a negative number")
    return math.prod(range(2, n + 1))


def comb(n: int, k: int, /) -> int:
    if n | k < 0:
        raise ValueError("comb() of a negative number")
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways


def radians(x: float) -> float:
    return x * (math.pi / 180.0)


def degrees(x: float) -> float:
    return x * (180.0 / math.pi)


def bit_length(n: int) -> int:
    length = 0
    while abs(n) >> length:
        length += 1
    return length


def bit_count(n: int) -> int:
    return sum(abs(n) >> place & 1 for place in range(bit_length(n)))


def distance(p: tuple[float, ...], q: tuple[float, ...], /) -> float:
    return math.hypot(*(float(a) - float(b) for a, b in zip(p, q, strict=True)))


def is_integer(x: float) -> bool:
    return math.isfinite(x) and x % 1.0 == 0.0
