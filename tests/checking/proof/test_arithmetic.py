"""Whatever Python computes, the solver must think possible."""

import math
import random
import sys
import time

import pytest

from verides.checking.proof import floats
from verides.checking.proof.arithmetic import compute, literal, python_value, unknown
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import Solver
from verides.checking.proof.terms import TRUE, between, equal, substitute
from verides.compiler import ir
from verides.compiler.operations import FOREIGN, LIBM, OPERATIONS

LARGEST = sys.float_info.max
FLOATS = [0.0, 5e-324, 1e-300, 1e-17, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 709.0, 2.0**53, 1e200]
FLOATS += [2.0**64, 2.0**970, math.nextafter(2.0**970, 0), LARGEST, math.inf]
FLOATS += [-x for x in FLOATS] + [math.nan]
INTS = [0, 1, 2, 3, 5, 6, 7, 12, 64, 2**53 + 1, 10**30, 10**400]
INTS += [-n for n in INTS]
BINARY = {"pow", "fmod", "atan2", "copysign", "nextafter", "hypot", "round_to"}
CASES = [
    *((name, INTS, INTS) for name in ("add", "sub", "mul", "div", "floordiv", "mod")),
    *((name, INTS, INTS) for name in ("and", "or", "xor")),
    *((name, INTS, [0, 1, 2, 5, 70]) for name in ("lshift", "rshift")),
    *((name, INTS) for name in ("neg", "abs", "float")),
    *((name, FLOATS, FLOATS) for name in ("add", "sub", "mul", "div", *sorted(BINARY))),
    *((name, FLOATS) for name in ("neg", "abs", "floor", "ceil", "trunc", "round", "isfinite")),
    *((name, FLOATS) for name in (*LIBM, *FOREIGN) if name not in BINARY),
    *((name, a, b) for name in ("eq", "lt", "le") for a in (INTS, FLOATS) for b in (INTS, FLOATS)),
]


@pytest.fixture
def possible():
    solver = Solver(time.monotonic() + 120, Lemmas())
    return lambda *formulas: solver.satisfy((), formulas)


def symbol_for(value):
    return unknown("x", ir.type_of(value))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_the_true_result_is_never_ruled_out(case, possible):
    name, *pools = case
    chance = random.Random(name)
    for _ in range(12 * len(pools)):
        values = [chance.choice(pool) for pool in pools]
        try:
            result = OPERATIONS[name](*values)
        except (ArithmeticError, ValueError):
            continue
        args = [literal(v) if chance.random() < 0.25 else symbol_for(v) for v in values]
        term = compute(name, *args)
        known = {arg: literal(value) for arg, value in zip(args, values, strict=True)}
        given = [equal(arg, value) for arg, value in known.items()]
        assert possible(*given, equal(term, literal(result))), (name, values, result)
        folded = substitute(term, known)
        if folded.op == "const":
            assert folded is literal(result), (name, values, python_value(folded))


def test_floats_are_not_reals(possible):
    x, y = floats.any_float("x"), floats.any_float("y")
    modest = between(0, x, 1) & between(0, y, 1)
    back = floats.subtract(floats.add(x, y), y)
    assert possible(modest, ~equal(back, x))
    assert possible(floats.is_finite(x), equal(floats.add(x, literal(1.0)), x))
    assert possible(floats.is_finite(x), ~floats.is_finite(floats.add(x, x)))
    assert possible(~compute("eq", x, x))
    assert compute("eq", floats.add(literal(0.1), literal(0.2)), literal(0.3)) is not TRUE


def test_what_is_known_of_rounding(possible):
    now, since, total = (floats.any_float(name) for name in ("now", "since", "total"))
    ordered = between(0, since, now) & (now <= 10**10)
    stay = floats.subtract(now, since)
    assert not possible(ordered, ~between(0, stay, now))
    assert not possible(ordered, since < now, stay <= 0)
    assert not possible(
        ordered, floats.is_finite(total), ~floats.is_finite(floats.add(total, stay))
    )


@pytest.mark.parametrize("scale", [5e-324, 1e-290, 1e-17, 0.1, -0.3, 1e17, 1e290, LARGEST])
def test_the_true_shares_of_rates_are_never_ruled_out(scale, possible):
    def shares(apply, constant, m, n):
        m, n = apply("float", m), apply("float", n)
        a, b = apply("mul", apply("mul", constant(scale), m), n), apply("mul", constant(0.7), n)
        total = apply("add", a, b)
        return [a, total, apply("div", a, total), apply("div", b, total)]

    m, n = unknown("m", ir.INT), unknown("n", ir.INT)
    terms = shares(compute, literal, m, n)
    for i, j in ((0, 1), (1, 1), (-2, 3), (2**64, 2**64), (10**30, -1)):
        results = shares(lambda name, *args: OPERATIONS[name](*args), float, i, j)
        as_python = map(equal, terms, map(literal, results))
        assert possible(equal(m, i), equal(n, j), *as_python), (i, j)


@pytest.mark.parametrize("divisor", [-3, -1, 2, 7])
def test_division_by_a_constant_is_exact(divisor, possible):
    x = unknown("x", ir.INT)
    for value in (-7, -6, 0, 5):
        for name, result in zip(("floordiv", "mod"), divmod(value, divisor), strict=True):
            assert not possible(equal(x, value), ~equal(compute(name, x, literal(divisor)), result))
