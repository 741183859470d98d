"""Python's arithmetic on bool, int and float, with a `Require` wherever it would raise."""

from __future__ import annotations

import enum
import math
from typing import TYPE_CHECKING, Any

from verides.compiler.boxes import is_numpy_scalar
from verides.compiler.flow.symbolic import Value, kind_of, parts_of
from verides.compiler.ir import BOOL, FLOAT, INT, Operand, Var, type_of
from verides.compiler.prelude import arithmetic
from verides.compiler.values.classes import written_method

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

KINDS = frozenset((Var, bool, int, float))
_BITWISE = ("and", "or", "xor")


def number(value: Value) -> Operand | None:
    """The value as an operand, if it is a number that acts as Python's own do."""
    kind = type(value)
    if kind in KINDS:
        operand: Operand = value
        return operand
    if isinstance(value, enum.IntEnum):
        hooks = (name for base in kind.__mro__ for name in vars(base) if name.startswith("__"))
        cosmetic = ("__str__", "__repr__", "__format__", "__init__")
        if not any(written_method(kind, name) for name in hooks if name not in cosmetic):
            return int(value)
    return None


def plain(value: Value) -> Operand | None:
    """The same, but NumPy's scalars count too, as they do for `float` and in `math`."""
    parts = parts_of(value) if is_numpy_scalar(kind_of(value)) else None
    return number(parts[0] if parts else value)


def as_int(ev: Evaluator, x: Operand) -> Any:
    return ev.compute("int", x) if type_of(x) is BOOL else x


def as_float(ev: Evaluator, x: Operand) -> Any:
    return x if type_of(x) is FLOAT else ev.compute("float", as_int(ev, x))


def index(ev: Evaluator, value: Value) -> Any:
    """A whole number, where Python accepts nothing else."""

    def one(variant: Value) -> Any:
        operand = plain(variant) if kind_of(variant).__name__ == "int64" else number(variant)
        if operand is None or type_of(operand) is FLOAT:
            ev.reject("a position that is not an int", variant)
        return as_int(ev, operand)

    return ev.cases(value, one)


def is_true(ev: Evaluator, x: Operand) -> Any:
    kind = type_of(x)
    return x if kind is BOOL else ev.compute("not", ev.compute("eq", x, 0 if kind is INT else 0.0))


def binary(ev: Evaluator, name: str, a: Operand, b: Operand) -> Value:
    if name in _BITWISE and type_of(a) is type_of(b) is BOOL:
        return ev.compute(name, a, b)
    a, b = as_int(ev, a), as_int(ev, b)
    if name == "pow" and (type(a), a, type_of(b)) == (int, 2, INT):
        return ev.call(arithmetic.power_of_two, b)
    if name == "pow":
        return ev.call(arithmetic.power, a, b)
    floating = FLOAT in (type_of(a), type_of(b))
    if floating:
        a, b = as_float(ev, a), as_float(ev, b)
        if name in ("floordiv", "mod"):
            return ev.call(getattr(arithmetic, f"float_{name}"), a, b)
    if name == "matmul" or (floating and name not in ("add", "sub", "mul", "truediv")):
        ev.fail(f"TypeError: {name} of these numbers")
    if name in ("truediv", "floordiv", "mod"):
        ev.require(is_true(ev, b), "ZeroDivisionError: division by zero", error=ZeroDivisionError)
    elif name in ("lshift", "rshift"):
        ev.require(ev.compute("le", 0, b), "ValueError: negative shift count")
    return ev.compute("div" if name == "truediv" else name, a, b)


def unary(ev: Evaluator, name: str, x: Operand) -> Any:
    x = as_int(ev, x)
    if name == "invert":
        return ev.compute("sub", -1, index(ev, x))
    return x if name == "pos" else ev.compute(name, x)


def compare(ev: Evaluator, name: str, a: Operand, b: Operand) -> Any:
    """`name` is "eq", "lt" or "le"."""
    if name == "eq" and type_of(a) is type_of(b) is BOOL:
        return ev.compute(name, a, b)
    a, b = as_int(ev, a), as_int(ev, b)
    if name == "eq" and not isinstance(a, Var):
        a, b = b, a
    if type_of(a) is not type_of(b) and isinstance(a, Var) != isinstance(b, Var):
        constant: Any = b if isinstance(a, Var) else a
        if type(constant) is float and not math.isfinite(constant):
            return ev.compute(name, *(0 if isinstance(x, Var) else x for x in (a, b)))
        if type(constant) is int:
            same: Any = float(constant) if abs(constant) <= 2**53 else constant
        elif name == "eq" and not constant.is_integer():
            return False
        else:  # n < 2.5 is n < 3, and 2.5 < n is 2 < n.
            rounds_up = (name == "lt") == (constant is b)
            same = math.ceil(constant) if rounds_up else math.floor(constant)
        a, b = (a, same) if constant is b else (same, b)
    return ev.compute(name, a, b)
