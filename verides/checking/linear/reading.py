"""A Python function of counters as linear conditions, by way of the compiler.

Whatever is not linear may come out either way, so each condition is necessary for its outcome.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from verides.checking.linear.conditions import (
    FALSE,
    TRUE,
    Bound,
    Condition,
    at_least,
    at_most,
    every,
    some,
)
from verides.compiler import Unsupported, compile_routine
from verides.compiler.actions import Compute, Require
from verides.compiler.flow.paths import Style
from verides.compiler.ir import BOOL, INT, Block, Branch, Function, Jump, Operand, Return, Var

_STYLE = Style(widest=2**20, unrolled=2**14, opens_distributions=False, eats_rows=False)
_MOST_CASES, _MOST_COMPARISONS = 64, 50_000


class Reading(NamedTuple):
    """Where a function may be true, may be false, and may raise."""

    true: Condition = TRUE
    false: Condition = TRUE
    error: Condition = TRUE
    is_exact: bool = False


class _Sum(NamedTuple):
    weights: dict[int, int]
    constant: Any

    def plus(self, other: _Sum, times: int) -> _Sum:
        weights = dict(self.weights)
        for counter, weight in other.weights.items():
            weights[counter] = weights.get(counter, 0) + times * weight
        return _Sum(weights, self.constant + times * other.constant)


_ZERO = _Sum({}, 0)
_Cases: TypeAlias = list[tuple[Condition, _Sum | bool | None]]
"""What a value may be, each where its condition holds. None is anything at all."""
_ANYTHING: _Cases = [(TRUE, None)]


def read(function: Callable[..., bool], counters: int, hidden: Collection[int] = ()) -> Reading:
    """The function takes each counter as an argument. Nothing is known of the `hidden` ones."""
    try:
        return _Reader(compile_routine(function, [INT] * counters, _STYLE), hidden).reading()
    except (Unsupported, RecursionError):
        return Reading()


class _Reader:
    def __init__(self, function: Function, hidden: Collection[int]) -> None:
        self.function, self.is_exact = function, True
        self.values: dict[Var, _Cases] = {
            var: _ANYTHING if counter in hidden else [(TRUE, _Sum({counter: 1}, 0))]
            for counter, var in enumerate(function.parameters)
        }
        self._sizes: dict[Condition, int] = {}

    def reading(self) -> Reading:
        ways: dict[Block, list[tuple[Condition, Sequence[Operand]]]] = defaultdict(list)
        ways[self.function.blocks[0]].append((TRUE, ()))
        errors, result, done = [], _Cases(), set()
        for block in self.function.blocks:
            done.add(block)
            here = self._affordable(some(condition for condition, _ in ways[block]))
            for place, var in enumerate(block.parameters):
                self._set(var, [c for way, args in ways[block] for c in self._if(way, args[place])])
            for each in block.instructions:
                if isinstance(each.action, Require):
                    errors.append(every([here, self._where(each.args[0], False)]))
                elif not isinstance(each.action, Compute):
                    return Reading()
                for var in each.results:
                    is_known = var.type in (INT, BOOL) and isinstance(each.action, Compute)
                    name = each.action.name if isinstance(each.action, Compute) else ""
                    self._set(var, self._computed(name, var, each.args) if is_known else _ANYTHING)
            match block.ending:
                case Jump(target, _) if target in done:
                    return Reading()
                case Jump(target, args):
                    ways[target].append((here, args))
                case Branch(condition, then, otherwise):
                    for target, side in ((then, True), (otherwise, False)):
                        ways[target].append((every([here, self._where(condition, side)]), ()))
                case Return((answer,)):
                    result = self._if(here, answer)
        # Where compiled code gives up, Python itself may give either answer.
        true, false = (some([_where(result, side), *errors]) for side in (True, False))
        return Reading(true, false, some(errors), self.is_exact and some(errors) == FALSE)

    def _cases(self, operand: Operand) -> _Cases:
        if isinstance(operand, bool):
            return [(TRUE, operand)]
        if isinstance(operand, int) or (isinstance(operand, float) and math.isfinite(operand)):
            return [(TRUE, _Sum({}, operand))]
        cases = self.values[operand] if isinstance(operand, Var) else _ANYTHING
        self.is_exact &= all(value is not None for _, value in cases)
        return cases

    def _if(self, condition: Condition, operand: Operand) -> _Cases:
        return [(every([condition, where]), value) for where, value in self._cases(operand)]

    def _where(self, operand: Operand, side: bool) -> Condition:
        return _where(self._cases(operand), side)

    def _set(self, var: Var, cases: _Cases) -> None:
        if var.type is BOOL and cases is not _ANYTHING:
            self.is_exact &= all(value is not None for _, value in cases)
            cases = [(_where(cases, side), side) for side in (True, False)]
        cases = [(self._affordable(where), value) for where, value in cases if where != FALSE]
        is_kept = var.type in (INT, BOOL) and len(cases) <= _MOST_CASES
        self.values[var] = cases if is_kept else _ANYTHING

    def _affordable(self, condition: Condition) -> Condition:
        if self._size(condition) <= _MOST_COMPARISONS:
            return condition
        self.is_exact = False
        return TRUE

    def _size(self, condition: Condition) -> int:
        if isinstance(condition, Bound):
            return 1
        if condition not in self._sizes:
            self._sizes[condition] = sum(map(self._size, condition.parts))
        return self._sizes[condition]

    def _computed(self, name: str, result: Var, args: Sequence[Operand]) -> _Cases:
        if name == "select":
            then, otherwise = (self._where(args[0], side) for side in (True, False))
            return [*self._if(then, args[1]), *self._if(otherwise, args[2])]
        if name in ("and", "or") and result.type is BOOL:
            decisive = name == "or"
            return [
                (some(self._where(arg, decisive) for arg in args), decisive),
                (every(self._where(arg, not decisive) for arg in args), not decisive),
            ]
        cases: _Cases = []
        for combination in product(*map(self._cases, args)):
            where, values = zip(*combination, strict=True)
            cases += [(every([*where, also]), value) for also, value in _applied(name, *values)]
        return cases


def _where(cases: _Cases, side: bool) -> Condition:
    return some(where for where, value in cases if value is None or value is side)


def _applied(name: str, *values: Any) -> _Cases:
    match (name, *values):
        case ("not", bool(a)):
            return [(TRUE, not a)]
        case ("int", bool(a)):
            return [(TRUE, _Sum({}, int(a)))]
        case ("eq" | "xor", bool(a), bool(b)):
            return [(TRUE, (a == b) is (name == "eq"))]
        case ("add" | "sub", _Sum() as a, _Sum() as b):
            return [(TRUE, a.plus(b, 1 if name == "add" else -1))]
        case ("mul", _Sum() as a, _Sum() as b) if not (a.weights and b.weights):
            factor, other = (b, a) if a.weights else (a, b)
            return [(TRUE, _ZERO.plus(other, factor.constant))]
        case ("neg", _Sum() as a):
            return [(TRUE, _ZERO.plus(a, -1))]
        case ("abs", _Sum() as a):
            below = at_most(a.weights, -a.constant - 1)
            return [(at_least(a.weights, -a.constant), a), (below, _ZERO.plus(a, -1))]
        case ("eq" | "lt" | "le", _Sum() as a, _Sum() as b):
            return _compared(name, a, b)
    return _ANYTHING


def _compared(name: str, a: _Sum, b: _Sum) -> _Cases:
    weights = a._replace(constant=0).plus(b._replace(constant=0), -1).weights
    limit = Fraction(b.constant) - Fraction(a.constant)
    low, high = math.floor(limit), math.ceil(limit)
    less, more = at_most(weights, high - 1), at_least(weights, low + 1)
    no_more, no_less = at_most(weights, low), at_least(weights, high)
    true, false = {
        "lt": (less, no_less),
        "le": (no_more, more),
        "eq": (every([no_more, no_less]), some([less, more])),
    }[name]
    return [(true, True), (false, False)]
