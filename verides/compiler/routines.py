"""Plain functions of numbers, compiled on their own. An engine's runtime is written as these."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from verides.compiler.actions import Call, Exit
from verides.compiler.flow.flattening import flatten, shape_of
from verides.compiler.flow.paths import Style
from verides.compiler.flow.symbolic import Value
from verides.compiler.flow.tidying import finished
from verides.compiler.ir import Function, Return, Scalar, Var
from verides.compiler.shapes import Tags
from verides.compiler.syntax.captures import Captures
from verides.compiler.syntax.evaluator import Evaluator
from verides.compiler.values import numbers
from verides.compiler.values.whitelist import INTRINSICS
from verides.headroom import with_headroom

F = TypeVar("F", bound=Callable[..., Any])
_STYLE = Style(widest=64, unrolled=4, opens_distributions=True, eats_rows=False)


def primitive(stub: F, *, name: str | None = None) -> F:
    """Make each call to an annotated stub a `Call`, for the engine to supply."""
    signature = inspect.signature(stub)
    result = typing.get_type_hints(stub).get("return")
    results = [Scalar(result)] if result in (bool, int, float) else []

    def emit(ev: Evaluator, /, *args: Value, **named: Value) -> Value:
        if named or len(args) != len(signature.parameters):
            given = signature.bind(*args, **named)
            given.apply_defaults()
            args = given.args
        operands = [numbers.number(arg) for arg in args]
        if any(operand is None for operand in operands):
            ev.reject(f"{stub.__name__}(...) of these", *args)
        made = ev.emit(Call(name or stub.__name__), typing.cast(Any, operands), results)
        return made[0] if made else None

    INTRINSICS[stub] = emit
    return stub


@with_headroom
def compile_routine(
    function: Callable[..., Any], parameter_types: Sequence[Scalar], style: Style = _STYLE
) -> Function:
    """The routine returns the leaves of its result. Whatever would raise is `Exit.UNMODELLED`."""
    ev = Evaluator(style, Tags(), Captures(), Exit.UNMODELLED)
    parameters = [Var(kind) for kind in parameter_types]
    with ev.explaining():
        result = ev.call(function, *parameters)
        leaves = flatten(ev, result, shape_of(ev, result))
        ev.block.ending = Return(tuple(leaves))
    return finished(getattr(function, "__name__", "routine"), parameters, ev.entry, {})
