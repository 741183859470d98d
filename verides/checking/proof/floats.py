"""IEEE doubles as the real numbers that they are, with arithmetic that rounds.

A finite float is its exact value. The infinities and NaN are three numbers beyond the largest
float. Each operation takes the exact result and applies `rounded`, of which the solver knows only
what is true of rounding to nearest, so no proof takes float arithmetic for real arithmetic.
The two zeros are one: the operations that tell them apart may give anything.
"""

import math
import sys
from collections.abc import Iterator
from fractions import Fraction

from verides.checking.proof.nonlinear import product, quotient, sign_lemmas
from verides.checking.proof.terms import (
    BOOL,
    INT,
    REAL,
    Number,
    Symbol,
    Term,
    all_of,
    apply,
    as_real,
    between,
    cases,
    equal,
    implies,
    ite,
    mentioned,
    number,
    summands,
    truth,
    variable,
)

LARGEST = int(sys.float_info.max)
INFINITY, NAN = 2**1024, 2**1025
EXACT = 2**53
"""Every integer up to this is a float."""
_FEW_CASES = 8
_RELATIVE = Fraction(1, 2**53)
_UNDERFLOW = Fraction(1, 2**400)
"""More than rounding can lose near zero. The true figure would only make for longer numerals."""


def encode(value: float) -> Number:
    if math.isfinite(value):
        return int(value) if value.is_integer() else Fraction(value)
    return NAN if math.isnan(value) else INFINITY if value > 0 else -INFINITY


def nearest(value: Number) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def decode(value: Number) -> float:
    return math.nan if value == NAN else nearest(value)


def constant(value: float) -> Term:
    return number(encode(value), REAL)


def any_float(name: str) -> Term:
    return variable(name, REAL, -INFINITY, NAN)


def is_finite(x: Term) -> Term:
    return between(-LARGEST, x, LARGEST)


def is_number(x: Term) -> Term:
    return x <= INFINITY


def is_float(x: Term) -> Term:
    """Rules out the gaps between the largest float and the three special values."""
    return is_finite(x) | equal(x, INFINITY) | equal(x, -INFINITY) | equal(x, NAN)


def compare(name: str, a: Term, b: Term) -> Term:
    """Python's `==`, `<` or `<=`, where one side may be an integer of any size."""
    plain = equal(a, b) if name == "eq" else a < b if name == "lt" else a <= b
    if a.sort is b.sort:
        return plain if a.sort is INT else plain & is_number(b)
    x, beyond = (b, INFINITY) if a.sort is INT else (a, -INFINITY)
    finite = is_finite(x)
    return plain & finite if name == "eq" else ite(finite, plain, equal(x, beyond))


def negate(x: Term) -> Term:
    return ite(is_number(x), -x, x)


def add(a: Term, b: Term) -> Term:
    undefined = ~is_number(a) | ~is_number(b) | equal(a, -b)
    return _if_finite(a, b, a + b, ite(undefined, constant(math.nan), ite(is_finite(a), b, a)))


def subtract(a: Term, b: Term) -> Term:
    undefined = ~is_number(a) | ~is_number(b) | equal(a, b)
    return _if_finite(a, b, a - b, ite(undefined, constant(math.nan), ite(is_finite(a), -b, a)))


def multiply(a: Term, b: Term) -> Term:
    undefined = ~is_number(a) | ~is_number(b) | equal(a, 0) | equal(b, 0)
    return _if_finite(a, b, product(a, b), ite(undefined, constant(math.nan), _infinite(a, b)))


def divide(a: Term, b: Term) -> Term:
    undefined = ~is_number(a) | ~is_number(b) | (~is_finite(a) & ~is_finite(b))
    limit = ite(is_finite(a), constant(0.0), _infinite(a, b))
    return _if_finite(a, b, quotient(a, b), ite(undefined, constant(math.nan), limit))


def _infinite(a: Term, b: Term) -> Term:
    return ite(equal(a > 0, b > 0), constant(math.inf), constant(-math.inf))


def _if_finite(a: Term, b: Term, exact: Term, otherwise: Term) -> Term:
    return ite(is_finite(a) & is_finite(b), rounded(exact), otherwise)


def rounded(exact: Term) -> Term:
    """The float nearest to a number, or an infinity."""
    if exact.op == "const":
        return constant(nearest(exact.data))
    low = -INFINITY if exact.low is None else encode(nearest(exact.low))
    high = INFINITY if exact.high is None else encode(nearest(exact.high))
    if is_integer(exact) and low > -EXACT and high < EXACT:
        return as_real(exact)
    return apply(ROUNDED, REAL, (as_real(exact),), (low, high))


def is_whole(x: Term) -> Term:
    """Whether a float has no fraction. The solver is spared from looking for the integer."""
    parts, offset = summands(x)
    if x.op == "const" or is_integer(x):
        return truth(type(offset) is int)
    if x.op == "ite" and len(cases(x)) <= _FEW_CASES:
        return ite(x.args[0], is_whole(x.args[1]), is_whole(x.args[2]))
    if x.op == "sum" and len(parts) == 1 and parts[0][0] == -1 and not offset:
        return is_whole(-x)
    return apply(_WHOLE, BOOL, (x,))


_WHOLE = Symbol("is_whole", is_whole)


def is_integer(exact: Term) -> bool:
    parts, offset = summands(exact)
    return type(offset) is int and all(type(k) is int and term.sort is INT for k, term in parts)


def whole_number_lemmas(result: Term) -> Iterator[Term]:
    """All that is needed where floats are left out, of those that are made from integers alone.

    Small integers stay as they are, and signs carry through, so a rate is zero if a count in it is.
    """
    if result.data is ROUNDED and is_integer(exact := result.args[0]):
        yield implies(between(-EXACT, exact, EXACT), equal(result, exact))
    elif all(term.sort is not REAL for term in mentioned(result)):
        yield from monotone(result, number(0, REAL)) if result.data is ROUNDED else ()
        yield from sign_lemmas(result)


def _rounding_lemmas(result: Term, exact: Term) -> Iterator[Term]:
    yield is_float(result)
    parts, offset = summands(exact)
    whole = is_integer(exact)
    if type(offset) is int and all(type(k) is int for k, _ in parts):
        factors = (each for _, term in parts for each in _factors(term))
        small = implies(between(-EXACT, exact, EXACT), equal(result, exact))
        yield implies(all_of(map(is_whole, factors)), is_whole(result) & small)
    # A sum of floats is a multiple of the least float, so it never underflows.
    is_sum = all(type(k) is int and is_stored(term) for k, term in parts) and _fits(offset)
    slack = 0 if whole or is_sum else _UNDERFLOW
    less, more = exact * (1 - _RELATIVE), exact * (1 + _RELATIVE)
    yield implies(between(0, exact, LARGEST), between(less - slack, result, more + slack))
    yield implies(between(-LARGEST, exact, 0), between(more - slack, result, less + slack))
    for mark in (0, LARGEST, -LARGEST, INFINITY, -INFINITY, offset):
        yield from monotone(result, number(mark, REAL))
    yield from monotone_in_summands(result)


def monotone_in_summands(result: Term) -> Iterator[Term]:
    for factor, term in summands(result.args[0])[0]:
        if is_stored(term):
            yield from monotone(result, term if factor > 0 else -term)


ROUNDED = Symbol("rounded", rounded, _rounding_lemmas)


def is_stored(term: Term) -> bool:
    """Whether a summand is a float, and not an exact product or quotient on its way to one."""
    return term.sort is REAL and not (term.op == "apply" and term.data.name.startswith("exact"))


def _factors(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "apply" and term.data.name == "exact_product" else (term,)


def _fits(value: Number) -> bool:
    return encode(nearest(value)) == value


def monotone(result: Term, mark: Term) -> Iterator[Term]:
    """Rounding never carries a number across a float."""
    exact = result.args[0]
    if mark.op != "const":
        valid = between(-INFINITY, mark, INFINITY)
        yield implies(valid & (exact <= mark), result <= mark)
        yield implies(valid & (exact >= mark), result >= mark)
    elif _fits(mark.data):
        # Nor does it leave that float for less than half the gap to the next: it absorbs.
        below, above = (
            encode(math.nextafter(decode(mark.data), to)) for to in (-math.inf, math.inf)
        )
        reach = Fraction(1, 4) if abs(mark.data) >= EXACT else 0
        yield implies(exact <= mark + (above - mark.data) * reach, result <= mark)
        yield implies(exact >= mark + (below - mark.data) * reach, result >= mark)


def comparison_lemmas(atom: Term) -> Iterator[Term]:
    """Monotonicity, at the very float that a rounded value is compared with."""
    parts, _ = summands(atom.args[0])
    if not all(factor in (1, -1) and is_stored(term) for factor, term in parts):
        return
    if len(parts) == 1:
        sides = [(parts[0][1], number(atom.data * parts[0][0], REAL))]
    elif len(parts) == 2 and not atom.data and parts[0][0] != parts[1][0]:
        sides = [(parts[0][1], parts[1][1]), (parts[1][1], parts[0][1])]
    else:
        return
    for side, mark in sides:
        if mark.op == "const" and type(mark.data) is int and abs(mark.data) < EXACT:
            gap = (side <= mark - 1) | equal(side, mark) | (side >= mark + 1)
            yield implies(is_whole(side), gap)
        for result in _roundings(side):
            yield from monotone(result, mark)
            for other in _roundings(mark):
                yield implies(result.args[0] <= other.args[0], result <= other)


def _roundings(term: Term) -> list[Term]:
    return [case for case in cases(term) if case.op == "apply" and case.data is ROUNDED]
