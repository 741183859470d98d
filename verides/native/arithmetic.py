"""The IR's operations on scalars, in 64-bit integers that wrap and IEEE doubles."""

from collections.abc import Sequence

from verides.compiler.operations import LIBM
from verides.native.code import F64, I1, I64, Code, Value, literal

C_PREFIX = "c."
"""Before a C function's name, so that LLVM assumes nothing of it and never folds a call."""
ROUNDINGS = {"floor": "floor", "ceil": "ceil", "trunc": "trunc", "round": "rint"}
_ON_INTEGERS = {"eq": "icmp eq", "lt": "icmp slt", "le": "icmp sle"}
_ON_INTEGERS |= {"lshift": "shl", "rshift": "ashr"}
_ON_FLOATS = {"eq": "fcmp oeq", "lt": "fcmp olt", "le": "fcmp ole"}


def builtin(code: Code, name: str, *args: Value) -> Value:
    """One of LLVM's own functions of floats. These are exact, so they may be folded."""
    return code.value(F64, f"call double @llvm.{name}.f64({', '.join(map(str, args))})")


def compute(code: Code, name: str, args: Sequence[Value]) -> Value:
    a, is_float = args[0], args[0].type == F64
    match name:
        case "select":
            return code.select(*args)
        case "not":
            return code.binary("xor", a, True)
        case "int":
            return code.cast("zext", a, I64)
        case "float":
            return code.cast("sitofp", a, F64)
        case "floor" | "ceil" | "trunc" | "round":
            return code.cast("fptosi", builtin(code, ROUNDINGS[name], a), I64)
        case "isfinite":
            return code.binary("fcmp olt", builtin(code, "fabs", a), literal(float("inf")))
        case "neg":
            return code.value(F64, f"fneg {a}") if is_float else code.binary("sub", literal(0), a)
        case "abs" if is_float:
            return builtin(code, "fabs", a)
        case "abs":
            return code.value(I64, f"call i64 @llvm.abs.i64({a}, i1 false)")
        case "sqrt" | "copysign":
            return builtin(code, name, *args)
        case "floordiv" | "mod":
            return _divided(code, name, *args)
        case _ if name in LIBM:
            code.calls[C_PREFIX + name] += 1
            return code.value(F64, f"call double @{C_PREFIX}{name}({', '.join(map(str, args))})")
    if name == "div" or any(arg.type == F64 for arg in args):
        floats = [arg if arg.type == F64 else code.cast("sitofp", arg, F64) for arg in args]
        return code.binary(_ON_FLOATS.get(name, f"f{name}"), *floats)
    assert a.type == I64 or (a.type == I1 and name in ("eq", "and", "or", "xor")), name
    return code.binary(_ON_INTEGERS.get(name, name), *args)


def _divided(code: Code, name: str, a: Value, b: Value) -> Value:
    """Python rounds down, where LLVM rounds toward zero."""
    if b.text.isdigit() and int(b.text).bit_count() == 1:
        if name == "mod":
            return code.binary("and", a, int(b.text) - 1)
        return code.binary("ashr", a, int(b.text).bit_length() - 1)
    rest = code.binary("srem", a, b)
    opposed = code.binary("icmp slt", code.binary("xor", rest, b), 0)
    over = code.binary("and", opposed, code.binary("icmp ne", rest, 0))
    if name == "mod":
        return code.select(over, code.binary("add", rest, b), rest)
    return code.binary("sub", code.binary("sdiv", a, b), code.to_word(over))
