"""The IR's pure operations on numbers and booleans, as terms."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any

from verides.checking.proof import floats, nonlinear
from verides.checking.proof.floats import INFINITY, LARGEST, NAN, is_finite, is_number
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    Symbol,
    Term,
    apply,
    between,
    equal,
    implies,
    indicator,
    ite,
    magnitude,
    number,
    truth,
    variable,
)
from verides.compiler import ir
from verides.compiler.operations import FOREIGN, LIBM

_LONGEST_SHIFT, _EXACT_SHIFTS = 4096, 17


def literal(value: bool | int | float) -> Term:
    if isinstance(value, bool):
        return truth(value)
    return number(value) if isinstance(value, int) else floats.constant(value)


def python_value(constant: Term) -> Any:
    return floats.decode(constant.data) if constant.sort is REAL else constant.data


def unknown(name: str, kind: ir.Scalar) -> Term:
    if kind is ir.FLOAT:
        return floats.any_float(name)
    return variable(name, INT if kind is ir.INT else BOOL)


def compute(name: str, *args: Term) -> Term:
    """Where Python would raise, the result is some value of the right type."""
    if name in ("eq", "lt", "le") and args[0].sort is not BOOL:
        return floats.compare(name, *args)
    if name in ("copysign", "atan2"):
        return _of_signed_zero(name, *args)
    if name in _LIBRARY:
        return _LIBRARY[name].build(*args)
    return {BOOL: _ON_BOOL, INT: _ON_INT, REAL: _ON_FLOAT}[args[0].sort][name](*args)


def _of_signed_zero(name: str, a: Term, b: Term) -> Term:
    if name == "atan2":
        return ite(is_number(a) & is_number(b), variable(name, REAL, -4, 4), literal(math.nan))
    negative = ite(is_number(b) & ~equal(b, 0), b < 0, variable("sign", BOOL))
    return ite(negative, floats.negate(magnitude(a)), magnitude(a))


def _opaque(name: str, exact: Callable[..., int], lemmas: Callable[..., Iterable[Term]]) -> Symbol:
    def build(a: Term, b: Term) -> Term:
        if a.op == b.op == "const":
            return number(exact(a.data, b.data))
        return apply(symbol, INT, (a, b))

    symbol = Symbol(name, build, lemmas)
    return symbol


def _and_lemmas(result: Term, a: Term, b: Term) -> Iterator[Term]:
    yield equal(result < 0, (a < 0) & (b < 0))
    yield implies(equal(a, b), equal(result, a))
    for one, other in ((a, b), (b, a)):
        yield implies(one >= 0, result <= one)
        yield implies(other < 0, between(one + other + 1, result, one))


_AND = _opaque("bit_and", lambda a, b: a & b, _and_lemmas)


def _power_of_two_lemmas(result: Term, _: Term, exponent: Term) -> Iterator[Term]:
    yield implies(exponent >= 0, result > exponent)
    for small in (*range(_EXACT_SHIFTS), 32, 64):
        yield implies(between(0, exponent, small), result <= 2**small)
        yield implies(exponent >= small, result >= 2**small)


_POWER = _opaque("shifted", lambda a, b: a << max(b, 0), _power_of_two_lemmas)


def _bit_and(a: Term, b: Term) -> Term:
    for mask, other in ((a, b), (b, a)):
        if mask.op == "const" and mask.data >= 0:
            lowest = mask.data & -mask.data or 1
            if (mask.data + lowest) & mask.data == 0:  # One run of ones.
                below = nonlinear.remainder(other, number(lowest))
                return nonlinear.remainder(other, mask + lowest) - below
    return _AND.build(a, b)


def _power_of_two(exponent: Term) -> Term:
    if exponent.op == "const" and exponent.data > _LONGEST_SHIFT:
        return variable("shifted", INT, 1)
    return _POWER.build(number(1), exponent)


_ON_BOOL: dict[str, Callable[..., Term]] = {
    "not": lambda a: ~a,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: ~equal(a, b),
    "eq": equal,
    "int": indicator,
    "if_known": lambda known, value: ite(known, value, variable("either", BOOL)),
}
_ON_INT: dict[str, Callable[..., Term]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": nonlinear.product,
    "neg": lambda a: -a,
    "abs": magnitude,
    "div": lambda a, b: floats.rounded(nonlinear.quotient(a, b)),
    "floordiv": nonlinear.floor_divide,
    "mod": nonlinear.remainder,
    "lshift": lambda a, b: nonlinear.product(a, _power_of_two(b)),
    "rshift": lambda a, b: nonlinear.floor_divide(a, _power_of_two(b)),
    "and": _bit_and,
    "or": lambda a, b: a + b - _bit_and(a, b),
    "xor": lambda a, b: a + b - _bit_and(a, b) * 2,
    "float": floats.rounded,
}
_ON_FLOAT: dict[str, Callable[..., Term]] = {
    "add": floats.add,
    "sub": floats.subtract,
    "mul": floats.multiply,
    "div": floats.divide,
    "neg": floats.negate,
    "abs": magnitude,
    "isfinite": is_finite,
    "floor": nonlinear.floor,
    "ceil": lambda x: -nonlinear.floor(-x),
    "trunc": lambda x: ite(x >= 0, nonlinear.floor(x), -nonlinear.floor(-x)),
    "round": nonlinear.round_half_even,
}


def _power_lemmas(r: Term, x: Term, y: Term) -> Iterator[Term]:
    modest = between(0, y, 3) & (magnitude(x) <= 2**320)
    whole = equal(y, 0) | equal(y, 1) | equal(y, 2) | equal(y, 3)
    yield implies(modest & ((x >= 0) | whole), magnitude(r) <= 2**961)
    yield implies(between(0, x, 1) & between(0, y, LARGEST), between(0, r, 1))
    yield implies(between(1, x, LARGEST) & between(-LARGEST, y, 0), between(0, r, 1))
    yield implies(is_finite(r) & ((x > 0) | equal(y, 2)), r >= 0)
    yield implies(is_finite(r) & between(1, x, LARGEST) & between(0, y, LARGEST), r >= 1)


def _fmod_lemmas(r: Term, x: Term, y: Term) -> Iterator[Term]:
    defined = is_finite(x) & is_number(y) & ~equal(y, 0)
    yield implies(
        defined, (magnitude(r) < magnitude(y)) & ite(x >= 0, between(0, r, x), between(x, r, 0))
    )
    yield implies(defined & (magnitude(x) < magnitude(y)), equal(r, x))


def _logarithm_lemmas(r: Term, x: Term) -> Iterator[Term]:
    yield implies((x > 0) & is_finite(x), ite(x >= 1, between(0, r, 1075), between(-1075, r, 0)))
    yield implies(between(2, x, LARGEST), r >= Fraction(1, 4))


def _bounded(low: int, high: int) -> Callable[[Term, Term], Iterable[Term]]:
    return lambda r, x: (implies(is_finite(x), between(low, r, high)),)


# Loose enough for any C library that is right to a few units in the last place.
_KNOWN: dict[str, Callable[..., Iterable[Term]]] = {
    "sqrt": lambda r, x: (
        implies(between(0, x, 1), between(x, r, 1) & equal(r > 0, x > 0)),
        implies(between(1, x, LARGEST), between(1, r, x) & (r <= 2**512)),
    ),
    "exp": lambda r, x: (
        implies(between(-INFINITY, x, 0), between(0, r, 1)),
        implies(between(0, x, 709), between(1, r, LARGEST)),
        implies(between(-64, x, 64), between(Fraction(1, 2**93), r, 2**93)),
    ),
    "expm1": lambda r, x: (implies(between(-INFINITY, x, 709), between(-1, r, LARGEST)),),
    "log1p": lambda r, x: (
        implies(between(0, x, LARGEST), between(0, r, 710)),
        implies((x > -1) & (x <= 0), between(-37, r, 0)),
    ),
    **dict.fromkeys(("log", "log2", "log10"), _logarithm_lemmas),
    **dict.fromkeys(("sin", "cos", "tanh", "erf"), _bounded(-1, 1)),
    "erfc": _bounded(0, 2),
    "atan": _bounded(-2, 2),
    "tan": _bounded(-LARGEST, LARGEST),
    **dict.fromkeys(
        ("asin", "acos"), lambda r, x: (implies(between(-1, x, 1), between(-2, r, 4)),)
    ),
    "pow": _power_lemmas,
    "fmod": _fmod_lemmas,
    "hypot": lambda r, x, y: (
        implies(
            magnitude(x) + magnitude(y) <= 2**1000, between(0, r, (magnitude(x) + magnitude(y)) * 2)
        ),
    ),
    "round_to": lambda r, x, digits: (
        implies(between(0, x, 2**1000) & (digits >= 0), between(0, r, x + 1)),
        implies(between(-(2**1000), x, 0) & (digits >= 0), between(x - 1, r, 0)),
    ),
}


def _library_function(name: str, function: Callable[..., float]) -> Symbol:
    def build(*args: Term) -> Term:
        if all(arg.op == "const" for arg in args):
            return literal(float(function(*map(python_value, args))))
        return apply(symbol, REAL, args, (-INFINITY, NAN))

    def lemmas(result: Term, *args: Term) -> Iterator[Term]:
        yield floats.is_float(result)
        if known := _KNOWN.get(name.removeprefix("numpy_")):
            yield from known(result, *args)

    symbol = Symbol(f"math_{name}", build, lemmas)
    return symbol


_LIBRARY = {name: _library_function(name, each) for name, each in (LIBM | FOREIGN).items()}
