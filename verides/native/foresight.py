"""Draws that are turned into ticks one draw early.

Which event comes next hangs on the ticks of a new delay, so the processor often guesses it wrong,
and it learns that only once the variate has been fetched, scaled and rounded. So each such draw
also works out the ticks of its stream's next variate, while nothing waits for them. They are
noted with that variate and used only for it, so no result can depend on them.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import NamedTuple

from verides.compiler.actions import Compute, Variate
from verides.compiler.ir import FLOAT, INT, Function, Operand, Var, type_of
from verides.native.arithmetic import ROUNDINGS, compute
from verides.native.code import Code, Value

_DEEPEST = 8  # operations, one upon another


class Recipe(NamedTuple):
    """How a value is made from one variate. Without an operation, it is that variate."""

    draw: Variate
    operation: str = ""
    operands: tuple[Recipe | Operand, ...] = ()
    """Those that are not recipes stay the same throughout a run."""
    depth: int = 0

    def apply(self, code: Code, variate: Value, get: Callable[[Operand], Sequence[Value]]) -> Value:
        """Nothing is checked, so the result means nothing for a variate that would fail."""

        @cache
        def value(recipe: Recipe) -> Value:
            args = [value(x) if isinstance(x, Recipe) else get(x)[0] for x in recipe.operands]
            return compute(code, recipe.operation, args) if args else variate

        return value(self)


def _is_cheap(name: str, args: Sequence[Operand]) -> bool:
    """Whether it is worth doing twice, and `compute` gives just what Python does."""
    types = set(map(type_of, args[name == "select" :]))
    if name in ("lt", "le", "select"):
        return types in ({INT}, {FLOAT})
    return name in ("add", "sub", "mul", *ROUNDINGS) and types == {FLOAT}


def foreseeable(function: Function, inputs: Container[Var]) -> dict[Var, tuple[Var, Recipe]]:
    """The whole numbers that are made from one variate alone, each with that variate."""
    made: dict[Var, tuple[Var, Recipe]] = {}
    steps: set[Var] = set()
    for each in function.instructions:
        action = each.action
        if isinstance(action, Variate) and not each.args:
            made[each.results[0]] = each.results[0], Recipe(action)
        elif made and isinstance(action, Compute) and _is_cheap(action.name, each.args):
            varying = [arg for arg in each.args if isinstance(arg, Var) and arg not in inputs]
            if not made.keys() >= set(varying) or len({made[var][0] for var in varying}) != 1:
                continue
            variate, first = made[varying[0]]
            depth = 1 + max(made[var][1].depth for var in varying)
            parts = (made[a][1] if isinstance(a, Var) and a in made else a for a in each.args)
            if depth <= _DEEPEST:
                recipe = Recipe(first.draw, action.name, tuple(parts), depth)
                made[each.results[0]] = variate, recipe
                steps.update(varying if each.results[0].type is INT else ())
    return {var: how for var, how in made.items() if var.type is INT and var not in steps}
