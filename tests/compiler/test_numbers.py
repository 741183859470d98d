"""Compiled arithmetic gives Python's answers, bit for bit, and fails where Python raises."""

import inspect
import math
from itertools import product

import pytest

from tests.compiler.twin import answer, assert_agrees, compiled

INTS = [0, 1, -1, 2, 7, -7, 3, -3, 2**53 + 1, -(2**70)]
FLOATS = [
    0.0,
    -0.0,
    0.5,
    -2.5,
    3.5,
    7.0,
    0.1,
    1e308,
    2.0**53,
    5e-324,
    math.inf,
    -math.inf,
    math.nan,
]
NUMBERS = [*INTS, *FLOATS, True, False]

BINARY = [
    lambda a, b: (a + b, a - b, a * b),
    lambda a, b: a / b,
    lambda a, b: a // b,
    lambda a, b: a % b,
    lambda a, b: divmod(a, b),
    lambda a, b: (a < b, a <= b, a > b, a >= b, a == b, a != b),
    lambda a, b: (a & b, a | b, a ^ b),
    lambda a, b: (min(a, b), max(a, b)),
    lambda a, b: (a and b, a or b, not a),
    lambda a, b: 0 < a <= b < 5,
    lambda a, b: math.fmod(a, b),
    lambda a, b: math.pow(a, b),
    lambda a, b: math.log(a, b),
    lambda a, b: math.hypot(a, b),
    lambda a, b: (math.atan2(a, b), math.copysign(a, b), math.nextafter(a, b)),
    lambda a, b: math.isclose(a, b, abs_tol=0.5),
    lambda a, b: math.gcd(a, b),
    lambda a, b: sum((a, b, 0.1)),
]

UNARY = [
    lambda a: (-a, +a, abs(a), bool(a), float(a)),
    lambda a: ~int(a),
    lambda a: (int(a), round(a), math.floor(a), math.ceil(a), math.trunc(a)),
    lambda a: round(a, 1),
    lambda a: (a < 2.5, a <= 2.5, a > -2.5, a >= 0.5, a == 0.5, a == 7.0, a < math.inf),
    lambda a: (a < 3, a == 7, a >= 2**53 + 1, a > math.nan),
    lambda a: (math.isnan(a), math.isinf(a), math.isfinite(a), math.fabs(a)),
    lambda a: (isinstance(a, int), isinstance(a, float | bool), type(a) is int, a is True),
    lambda a: math.sqrt(a),
    lambda a: (math.log(a), math.log2(a), math.log10(a)),
    lambda a: math.exp(a),
    lambda a: (math.sin(a), math.cos(a), math.tanh(a), math.erf(a)),
    lambda a: math.log1p(a),
    lambda a: math.gamma(a),
    lambda a: a**2,
    lambda a: a**-1,
    lambda a: a in (1, 7, 0.5),
    lambda a: a in range(1, 7),
]


def text(function):
    return inspect.getsource(function).strip()


@pytest.mark.parametrize("function", BINARY, ids=text)
def test_two_numbers(function):
    assert_agrees(function, list(product(NUMBERS, NUMBERS)))


@pytest.mark.parametrize("function", UNARY, ids=text)
def test_one_number(function):
    assert_agrees(function, [(number,) for number in NUMBERS])


def test_powers():
    exponents = [0, 1, 5, -2, 0.5, -0.5, 2.0, math.inf, -math.inf, math.nan]
    assert_agrees(lambda a, b: a**b, list(product(NUMBERS, exponents)), may_give_up=True)


def test_powers_of_two():
    assert_agrees(lambda n: 2**n, [(n,) for n in (0, 1, 70, -3, -2000, True, 0.5)])


def test_shifts():
    assert_agrees(lambda a, b: (a << b, a >> b), list(product(NUMBERS, [0, 1, 70, -1, 1.0])))


def test_nan_in_a_container_is_left_open():
    """Python finds a NaN in a tuple if it is the same object, which IR cannot tell."""
    examples = list(product([1.0, math.nan], repeat=2))
    assert_agrees(lambda a, b: (a in (b,), (a,) == (b,)), examples, may_give_up=True)


def test_a_sum_keeps_its_correction_when_an_int_follows_two_floats(monkeypatch):
    """The expected value is what Python 3.12 and 3.13 give."""
    monkeypatch.setattr("verides.compiler.prelude.iteration._COMPENSATED", (float,))
    terms = 1e16, 1.0, -(10**16)
    assert answer(compiled(lambda a, b, c: sum((a, b, c)), [terms]), terms) == 1.0
