"""The pure operations, each defined by a Python function.

No operation fails. Whatever Python would refuse (a zero divisor, a position out of range, the
floor of NaN) has been ruled out by a `Require` that dominates it, so it is never computed early.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

ARITHMETIC: dict[str, Callable[..., Any]] = {
    # Two INT or two FLOAT, giving the same.
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    # One INT or FLOAT.
    "neg": operator.neg,
    "abs": abs,
    # Two INT or two FLOAT, giving FLOAT. A ratio of INT is rounded once, however large they are.
    "div": operator.truediv,
    # Two INT. Division rounds down, and a shift is by zero or more.
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "lshift": operator.lshift,
    "rshift": operator.rshift,
    # Two INT or two BOOL.
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}

COMPARISONS: dict[str, Callable[..., Any]] = {
    # INT or FLOAT, and exact where there is one of each. "eq" also takes two BOOL.
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
}

CONVERSIONS: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "int": int,  # of BOOL
    "float": float,  # of INT
    # Of a finite FLOAT, giving INT. Halves round to even.
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": round,
    "isfinite": math.isfinite,  # of FLOAT
}


def _or_nan(function: Callable[..., float]) -> Callable[..., float]:
    def total(*args: float) -> float:
        try:
            return function(*args)
        except (ValueError, OverflowError):
            return math.nan

    return total


LIBM_NAMES = (
    *("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "pow", "fmod", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("copysign", "nextafter"),
)
LIBM_OF_TWO = ("pow", "fmod", "atan2", "copysign", "nextafter")
"""The others take one argument."""

LIBM = {name: _or_nan(getattr(math, name)) for name in LIBM_NAMES}
"""FLOAT to FLOAT, as in the C library. Where Python raises, the result is NaN or infinite."""


def _numpys(name: str) -> Callable[[float], float]:
    def function(x: float) -> float:
        import numpy as np

        with np.errstate(all="ignore"):
            return float(getattr(np, name)(x))

    return function


NUMPY_NAMES = ("exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "tanh")
FOREIGN = {
    **{name: _or_nan(getattr(math, name)) for name in ("hypot", "gamma", "lgamma")},
    "round_to": _or_nan(lambda x, digits: round(x, int(digits))),
    **{f"numpy_{name}": _numpys(name) for name in NUMPY_NAMES},
}
"""The same, but Python and NumPy have their own algorithms, so only they give the same bits."""

EDITS = ("set", "insert", "delete", "concat")
ROWS: dict[str, Callable[..., Any]] = {
    # Here a sequence is a tuple of tuples. Positions are in range, and start <= stop.
    "length": len,
    "get": operator.getitem,  # one result for each column
    "set": lambda rows, at, *row: (*rows[:at], row, *rows[at + 1 :]),
    "insert": lambda rows, at, *row: (*rows[:at], row, *rows[at:]),
    "delete": lambda rows, at: rows[:at] + rows[at + 1 :],
    "slice": lambda rows, start, stop: rows[start:stop],
    "concat": operator.add,
}

OPERATIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **COMPARISONS,
    **CONVERSIONS,
    **LIBM,
    **FOREIGN,
    **ROWS,
    "select": lambda condition, then, otherwise: then if condition else otherwise,  # any type
    # `value` if `known`, and otherwise either BOOL: a run gives up, and a proof covers both.
    "if_known": lambda known, value: value,
}
