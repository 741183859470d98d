"""A Python function of counters as linear conditions, by way of the compiler.

Whatever is not linear may come out either way, so each condition is necessary for its outcome.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from verides.checking.linear.conditions import (
    FALSE,
    TRUE,
    Condition,
    at_least,
    at_most,
    every,
    some,
)
from verides.compiler import Unsupported, compile_routine
from verides.compiler.actions import Action, Compute, Require
from verides.compiler.flow.paths import Style
from verides.compiler.ir import (
    BOOL,
    FLOAT,
    INT,
    Block,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Table,
    Var,
)

_STYLE = Style(widest=2**20, unrolled=2**14, opens_distributions=False, eats_rows=False)
_GROWTH = {"length": 0, "set": 0, "insert": 1, "delete": -1}
_MOST_CASES, _MOST_COMPARISONS = 64, 50_000


class Reading(NamedTuple):
    """Where a function may be true, may be false, and may raise."""

    true: Condition = TRUE
    false: Condition = TRUE
    error: Condition = TRUE
    is_exact: bool = False


class Sum(NamedTuple):
    weights: dict[int, int]
    constant: Any

    def plus(self, other: Sum, times: int) -> Sum:
        weights = dict(self.weights)
        for counter, weight in other.weights.items():
            weights[counter] = weights.get(counter, 0) + times * weight
        return Sum(weights, self.constant + times * other.constant)


_ZERO = Sum({}, 0)
Cases: TypeAlias = list[tuple[Condition, Sum | bool | None]]
"""What a value may be, each where its condition holds. None is anything at all."""
ANYTHING: Cases = [(TRUE, None)]


def read(function: Callable[..., bool], counters: int, hidden: Collection[int] = ()) -> Reading:
    """The function takes each counter as an argument. Nothing is known of the `hidden` ones."""
    try:
        compiled = compile_routine(function, [INT] * counters, _STYLE)
        given = {
            var: counted(counter)
            for counter, var in enumerate(compiled.parameters)
            if counter not in hidden
        }
        reader = Reader(compiled, given)
    except (Unsupported, RecursionError):
        return Reading()
    if not reader.is_whole or reader.acts:
        return Reading()
    # Where compiled code gives up, Python itself may give either answer.
    error, (result,) = some(reader.errors), reader.results or [[]]
    true, false = (some([where_it_is(result, side), error]) for side in (True, False))
    return Reading(true, false, error, reader.is_exact and error == FALSE)


def counted(counter: int) -> Cases:
    return [(TRUE, Sum({counter: 1}, 0))]


class Reader:
    """One pass over a function without loops. A sequence stands for its length."""

    def __init__(
        self, function: Function, given: Mapping[Var, Cases], largest: int = _MOST_COMPARISONS
    ) -> None:
        self.values, self._largest = dict(given), largest
        self.results: list[Cases] = []
        self.errors: list[Condition] = []
        """Where each `Require` may fail."""
        self.acts: list[tuple[Condition, Action]] = []
        """Its other actions, each with where it may be taken."""
        self.is_exact = self.is_whole = True
        ways: dict[Block, list[tuple[Condition, Sequence[Operand]]]] = defaultdict(list)
        ways[function.blocks[0]].append((TRUE, ()))
        done = set()
        for block in function.blocks:
            done.add(block)
            here = self._affordable(some(condition for condition, _ in ways[block]))
            for place, var in enumerate(block.parameters):
                self._set(var, [c for way, args in ways[block] for c in self._if(way, args[place])])
            for instruction in block.instructions:
                self._follow(instruction, here)
            match block.ending:
                case Jump(target, args):
                    self.is_whole &= target not in done
                    ways[target].append((here, args))
                case Branch(condition, then, otherwise):
                    for target, side in ((then, True), (otherwise, False)):
                        ways[target].append((every([here, self._where(condition, side)]), ()))
                case Return(args):
                    self.results = list(map(self._cases, args))

    def _follow(self, instruction: Instruction, here: Condition) -> None:
        action, args = instruction.action, instruction.args
        if isinstance(action, Require):
            self.errors.append(every([here, self._where(args[0], False)]))
        elif not isinstance(action, Compute):
            self.acts.append((here, action))
        else:
            for var in instruction.results:
                if var.type is not FLOAT or action.name == "select":
                    self._set(var, self._computed(action.name, var, args))

    def _cases(self, operand: Operand) -> Cases:
        if isinstance(operand, bool):
            return [(TRUE, operand)]
        if isinstance(operand, int) or (isinstance(operand, float) and math.isfinite(operand)):
            return [(TRUE, Sum({}, operand))]
        if isinstance(operand, Table):
            return [(TRUE, Sum({}, len(operand.rows)))]
        cases = self.values.get(operand, ANYTHING) if isinstance(operand, Var) else ANYTHING
        self.is_exact &= all(value is not None for _, value in cases)
        return cases

    def _if(self, condition: Condition, operand: Operand) -> Cases:
        return [(every([condition, where]), value) for where, value in self._cases(operand)]

    def _where(self, operand: Operand, side: bool) -> Condition:
        return where_it_is(self._cases(operand), side)

    def _set(self, var: Var, cases: Cases) -> None:
        if var.type is BOOL and cases is not ANYTHING:
            self.is_exact &= all(value is not None for _, value in cases)
            cases = [(where_it_is(cases, side), side) for side in (True, False)]
        cases = [(self._affordable(where), value) for where, value in cases if where != FALSE]
        self.values[var] = cases if len(cases) <= _MOST_CASES else ANYTHING

    def _affordable(self, condition: Condition) -> Condition:
        if condition.size <= self._largest:
            return condition
        self.is_exact = False
        return TRUE

    def _computed(self, name: str, result: Var, args: Sequence[Operand]) -> Cases:
        if name == "select":
            then, otherwise = (self._where(args[0], side) for side in (True, False))
            return [*self._if(then, args[1]), *self._if(otherwise, args[2])]
        if name in ("and", "or") and result.type is BOOL:
            decisive = name == "or"
            return [
                (some(self._where(arg, decisive) for arg in args), decisive),
                (every(self._where(arg, not decisive) for arg in args), not decisive),
            ]
        if name in _GROWTH:
            name, args = "add", (args[0], _GROWTH[name])
        cases: Cases = []
        for combination in product(*map(self._cases, args)):
            where, values = zip(*combination, strict=True)
            cases += [(every([*where, also]), value) for also, value in _applied(name, *values)]
        return cases


def where_it_is(cases: Cases, side: bool) -> Condition:
    return some(where for where, value in cases if value is None or value is side)


def _applied(name: str, *values: Any) -> Cases:
    match (name, *values):
        case ("not", bool(a)):
            return [(TRUE, not a)]
        case ("int", bool(a)):
            return [(TRUE, Sum({}, int(a)))]
        case ("eq" | "xor", bool(a), bool(b)):
            return [(TRUE, (a == b) is (name == "eq"))]
        case ("add" | "sub", Sum() as a, Sum() as b):
            return [(TRUE, a.plus(b, 1 if name == "add" else -1))]
        case ("mul", Sum() as a, Sum() as b) if not (a.weights and b.weights):
            factor, other = (b, a) if a.weights else (a, b)
            return [(TRUE, _ZERO.plus(other, factor.constant))]
        case ("neg", Sum() as a):
            return [(TRUE, _ZERO.plus(a, -1))]
        case ("abs", Sum() as a):
            below = at_most(a.weights, -a.constant - 1)
            return [(at_least(a.weights, -a.constant), a), (below, _ZERO.plus(a, -1))]
        case ("eq" | "lt" | "le", Sum() as a, Sum() as b):
            return _compared(name, a, b)
    return ANYTHING


def _compared(name: str, a: Sum, b: Sum) -> Cases:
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
