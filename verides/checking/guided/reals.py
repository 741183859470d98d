"""Unknowns as linear terms, with floats read as reals and curves as their tangents."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from verides.checking.guided.inputs import Input
from verides.checking.guided.unknowns import Unknown, concrete
from verides.checking.proof import terms
from verides.checking.proof.terms import BOOL, INT, REAL, Term
from verides.compiler.operations import OPERATIONS

_SHORT_LIST = 64
_MARGIN = Fraction(1, 10**12)
_NEARLY_HALF = Fraction(49, 100)
_LOGIC: dict[str, Callable[..., Term]] = {
    "not": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "xor": lambda a, b: ~terms.equal(a, b),
    "int": terms.indicator,
}
_LINEAR: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "abs": terms.magnitude,
    "float": lambda x: x,
    "eq": terms.equal,
    "lt": operator.lt,
    "le": operator.le,
    "select": terms.ite,
}


def exact(value: float) -> terms.Number:
    """A float as it is written, which keeps the solver's numbers short."""
    if type(value) is int:
        return value
    value = max(min(value, 1e300), -1e300)
    return int(value) if value == int(value) else Fraction(repr(value))


def literal(value: Any) -> Term:
    return terms.truth(value) if type(value) is bool else terms.number(exact(value))


class Reading:
    """Inputs numbered below `first` keep their values. The others lie on a grid, if there is one.

    `digits` is how many decimal places the grid has below each distribution's own scale.
    """

    def __init__(self, first: int, digits: int | None, per_unit: float) -> None:
        self.first, self.digits, self.per_unit = first, digits, per_unit
        self.inputs: list[Input] = []
        self.sides: list[Term] = []
        """What the variables must satisfy to mean what they stand for."""
        self.pins: list[Term] = []
        """What would make products and quotients exact, by leaving only one side to vary."""
        self.tick = 1
        """The grid of the clock."""
        self._terms: dict[Unknown, Term] = {}

    def is_free(self, value: Any) -> bool:
        return isinstance(value, Unknown) and value.stamp >= self.first

    def term(self, root: Any) -> Term:
        if not self.is_free(root):
            return literal(concrete(root))
        stack = [root]
        while stack:
            top = stack[-1]
            if missing := [a for a in top.args if self.is_free(a) and a not in self._terms]:
                stack += missing
            elif stack.pop() not in self._terms:
                args = [self._terms.get(a) if self.is_free(a) else None for a in top.args]
                known = [
                    literal(concrete(arg)) if term is None else term
                    for arg, term in zip(top.args, args, strict=True)
                ]
                self._terms[top] = self._built(top, known)
        return self._terms[root]

    def safely(self, condition: Any, wanted: bool, depth: int = 12) -> Term:
        """That it comes out as wanted, with room for the rounding of floats."""
        if self.is_free(condition) and depth:
            op, args = condition.op, condition.args
            if op == "not":
                return self.safely(args[0], not wanted, depth - 1)
            if op in ("and", "or"):
                join = terms.all_of if wanted is (op == "and") else terms.any_of
                return join([self.safely(arg, wanted, depth - 1) for arg in args])
            if op in ("lt", "le") and any(type(concrete(arg)) is float for arg in args):
                size = max(abs(concrete(arg)) for arg in args) or 1.0
                room = _MARGIN * exact(10.0 ** math.floor(math.log10(size)))
                small, large = map(self.term, args if wanted else args[::-1])
                return small + room <= large
        return self.term(condition) if wanted else ~self.term(condition)

    def _built(self, node: Unknown, args: list[Term]) -> Term:
        op = node.op
        if isinstance(node, Input):
            self.inputs.append(node)
            return self._due(*args) if op == "due" else self._draw(node, *args)
        if op in _LOGIC and args[0].sort is BOOL:
            return _LOGIC[op](*args)
        if op in _LINEAR:
            return _LINEAR[op](*args)
        if op in ("floor", "ceil", "trunc", "round"):
            return self._whole(op, args[0], concrete(node.args[0]))
        divisor = args[-1].data if args[-1].op == "const" else 0
        if op == "round_to" and args[1].op == "const":
            scale = Fraction(10) ** int(divisor)
            return self._whole("round", args[0] * scale, 0) * (1 / scale)
        if op == "div" and divisor:
            return args[0] * Fraction(1, divisor)
        if op in ("floordiv", "mod", "fmod") and divisor:
            how = "trunc" if op == "fmod" else "floor"
            ratio = self._whole(
                how, args[0] * Fraction(1, divisor), concrete(node.args[0]) * divisor
            )
            return ratio if op == "floordiv" else args[0] - ratio * divisor
        if op == "mul" and any(arg.op == "const" for arg in args):
            return args[0] * divisor if args[1].op == "const" else args[1] * args[0].data
        return self._tangent(node, args)

    def _due(self, least: Term, most: Term, now: Term) -> Term:
        due = terms.variable("due", INT) * self.tick
        inside = int(self.tick > 1)  # A round bound of a continuum is never drawn.
        self.sides.append(terms.between(least + inside, due - now, most - inside))
        return due

    def _draw(self, node: Input, low: Term, high: Term) -> Term:
        drawn = terms.variable("draw", INT if type(node.value) in (int, bool) else REAL)
        if node.listed and len(node.listed) <= _SHORT_LIST:
            self.sides.append(terms.any_of(terms.equal(drawn, exact(x)) for x in node.listed))
        elif (
            drawn.sort is REAL
            and self.digits is not None
            and node.law is not None
            and not node.listed
        ):
            scale = math.floor(math.log10(node.law.typical))
            drawn = terms.variable("draw", INT) * Fraction(10) ** (scale - self.digits)
        self.sides.append(terms.between(low, drawn, high))
        return drawn

    def _whole(self, how: str, x: Term, near: float) -> Term:
        if x.sort is INT:
            return x
        whole = terms.variable(how, INT)
        if how == "round":
            self.sides.append(terms.between(-_NEARLY_HALF, x - whole, _NEARLY_HALF))
        else:
            rest = x - whole if how == "floor" or (how == "trunc" and near >= 0) else whole - x
            self.sides.append((rest >= 0) & (rest <= 1 - _MARGIN))
        return whole

    def _tangent(self, node: Unknown, args: list[Term]) -> Term:
        """Solving again from where this leads is Newton's method."""
        values, parts = [concrete(arg) for arg in node.args], [literal(node.value)]
        if len(args) > 1 and args[1].op != "const":
            near = exact(abs(values[1]) * 1e-15)
            self.pins.append(terms.between(-near, args[1] - exact(values[1]), near))
        for at, slope in _slopes(node, values):
            parts.append((args[at] - exact(values[at])) * exact(slope))
        return terms.total(parts)


def _slopes(node: Unknown, values: list[Any]) -> Iterator[tuple[int, float]]:
    for at, value in enumerate(values):
        if node.op == "mul":
            yield at, values[1 - at]
        elif node.op == "div":
            yield at, -node.value / value if at else 1 / values[1]
        elif type(node.value) is float and isinstance(node.args[at], Unknown):
            nudge = abs(value) * 1e-6 or 1e-9
            moved = OPERATIONS[node.op](*values[:at], value + nudge, *values[at + 1 :])
            if math.isfinite(slope := (moved - node.value) / nudge):
                yield at, float(f"{slope:.6g}")
