"""Products, quotients and remainders, kept within linear arithmetic.

By a constant they are exact. Otherwise the solver knows only their signs and sizes.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from verides.checking.proof.terms import (
    INT,
    REAL,
    TRUE,
    Range,
    Symbol,
    Term,
    apply,
    as_real,
    between,
    equal,
    for_each_case,
    implies,
    is_choice,
    ite,
    linear,
    magnitude,
    number,
)

_SCALES = (1, 2**16, 2**64, 2**160, 2**320)
_SMALL = (-1, 1, 2, 3)


def product(a: Term, b: Term) -> Term:
    for factor, other in ((a, b), (b, a)):
        if factor.op == "const":
            return linear(((factor.data, other),))
    a, b = sorted((a, b), key=lambda term: term.serial)
    span: Range = None, None
    if not (a.low is None or a.high is None or b.low is None or b.high is None):
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        span = min(corners), max(corners)
    if a.sort is REAL or b.sort is REAL:
        return apply(REAL_PRODUCT, REAL, (as_real(a), as_real(b)), span)
    for factor, other in ((a, b), (b, a)):
        if is_choice(factor):
            return _by_cases(factor, other)
    return apply(_PRODUCT, INT, (a, b), span)


def _by_cases(choice: Term, other: Term) -> Term:
    return for_each_case(choice, lambda case: product(case, other))


def sign_lemmas(result: Term) -> Iterator[Term]:
    """Of a product or a quotient, and none of any other term."""
    if result.data in (_PRODUCT, REAL_PRODUCT, QUOTIENT):
        a, b = result.args
        defined = ~equal(b, 0) if result.data is QUOTIENT else TRUE
        yield implies(defined, equal(equal(result, 0), equal(a, 0) | equal(b, 0)))
        yield implies(defined, equal(result > 0, ((a > 0) & (b > 0)) | ((a < 0) & (b < 0))))


def _product_lemmas(result: Term, a: Term, b: Term) -> Iterator[Term]:
    yield from sign_lemmas(result)
    for factor, other in ((a, b), (b, a)):
        for scale in _SCALES:
            yield implies(magnitude(factor) <= scale, magnitude(result) <= magnitude(other) * scale)
        yield implies(magnitude(factor) >= 1, magnitude(result) >= magnitude(other))
        for small in _SMALL:
            yield implies(equal(factor, small), equal(result, other * small))


_PRODUCT = Symbol("product", product, _product_lemmas)
REAL_PRODUCT = Symbol("exact_product", product, _product_lemmas)


def quotient(a: Term, b: Term) -> Term:
    """The exact ratio, which is any number if `b` is zero."""
    if b.op == "const" and b.data:
        return as_real(a * (1 / Fraction(b.data)))
    return apply(QUOTIENT, REAL, (as_real(a), as_real(b)))


def _quotient_lemmas(result: Term, a: Term, b: Term) -> Iterator[Term]:
    size, top, bottom = magnitude(result), magnitude(a), magnitude(b)
    yield from sign_lemmas(result)
    facts = [equal(size >= 1, top >= bottom)]
    for scale in _SCALES:
        facts.append(equal(size <= scale, top <= bottom * scale))
        facts.append(implies(bottom * scale >= 1, size <= top * scale))
        facts.append(implies(bottom <= scale, size * scale >= top))
    yield from (implies(~equal(b, 0), fact) for fact in facts)


QUOTIENT = Symbol("exact_quotient", quotient, _quotient_lemmas)


def floor_divide(a: Term, b: Term) -> Term:
    """Python's `//`. SMT-LIB's `div` agrees with it only for a positive divisor."""
    if is_choice(b):
        return for_each_case(b, lambda case: floor_divide(a, case))
    if b.op != "const" or not b.data:
        return apply(_FLOOR_DIVIDE, INT, (a, b))
    if b.data < 0:
        return floor_divide(-a, -b)
    low, high = (None if end is None else end // b.data for end in (a.low, a.high))
    if low is not None and low == high:
        return number(low)
    return a if b.data == 1 else apply(_DIV, INT, (a, b), (low, high))


def remainder(a: Term, b: Term) -> Term:
    """Python's `%`, which has the sign of the divisor."""
    if is_choice(b):
        return for_each_case(b, lambda case: remainder(a, case))
    if b.op != "const" or not b.data:
        return apply(_REMAINDER, INT, (a, b))
    if b.data < 0:
        return -remainder(-a, -b)
    times = floor_divide(a, b)
    if times.op == "const" or b.data == 1:
        return a - product(times, b)
    return apply(_MOD, INT, (a, b), (0, b.data - 1))


def _floor_divide_lemmas(result: Term, a: Term, b: Term) -> Iterator[Term]:
    yield implies(~equal(b, 0), equal(product(result, b) + remainder(a, b), a))
    yield implies(~equal(b, 0), magnitude(result) <= magnitude(a))
    yield implies(b > 0, equal(result >= 0, a >= 0) & equal(result >= 1, a >= b))
    yield implies(b < 0, equal(result >= 0, a <= 0) & equal(result >= 1, a <= b))


def _remainder_lemmas(result: Term, a: Term, b: Term) -> Iterator[Term]:
    yield implies(b > 0, between(0, result, b - 1))
    yield implies(b < 0, between(b + 1, result, 0))
    yield implies((b > 0) & (a >= 0), result <= a)
    for times in (-1, 0, 1):
        yield implies(between(0, a - b * times, b - 1), equal(result, a - b * times))


_DIV = Symbol("div", floor_divide, built_in=True)
_MOD = Symbol("mod", remainder, built_in=True)
_FLOOR_DIVIDE = Symbol("floor_divide", floor_divide, _floor_divide_lemmas)
_REMAINDER = Symbol("remainder", remainder, _remainder_lemmas)


def floor(x: Term) -> Term:
    low, high = (None if end is None else math.floor(end) for end in (x.low, x.high))
    if low is not None and low == high:
        return number(low)
    return apply(_FLOOR, INT, (as_real(x),), (low, high))


_FLOOR = Symbol("floor", floor, lambda result, x: (result <= x, result + 1 > x))


def round_half_even(x: Term) -> Term:
    raised = x + Fraction(1, 2)
    up = floor(raised)
    return ite(equal(up, raised), up - remainder(up, number(2)), up)
