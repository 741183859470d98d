"""Emits instructions, folding constants and reusing what is already computed or known."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any

from verides.compiler.actions import Action, Compute
from verides.compiler.errors import TooLarge
from verides.compiler.ir import (
    BOOL,
    FLOAT,
    INT,
    Block,
    Instruction,
    Operand,
    Rows,
    Table,
    Type,
    Var,
    identity,
    type_of,
)
from verides.compiler.operations import COMPARISONS, FOREIGN, LIBM, OPERATIONS

MOST_INSTRUCTIONS = 400_000
_RESULTS: dict[str, Type] = {
    **dict.fromkeys((*COMPARISONS, "not", "isfinite", "if_known"), BOOL),
    **dict.fromkeys(("int", "floor", "ceil", "trunc", "round", "length"), INT),
    **dict.fromkeys((*LIBM, *FOREIGN, "float", "div"), FLOAT),
}


def dominates(upper: Block | None, lower: Block) -> bool:
    if upper is None:
        return True
    while lower.depth > upper.depth and lower.dominator:
        lower = lower.dominator
    return lower is upper


def below(dominator: Block) -> Block:
    return Block(dominator, dominator.depth + 1)


class Builder:
    def __init__(self) -> None:
        self.entry = self.block = Block()
        self._emitted = 0
        self._definitions: dict[Var, tuple[str, tuple[Operand, ...]]] = {}
        self._memory: dict[Hashable, list[tuple[Block, Any]]] = {}

    def emit(
        self, action: Action, args: Iterable[Operand] = (), results: Sequence[Type] = ()
    ) -> tuple[Var, ...]:
        self._emitted += 1
        if self._emitted > MOST_INSTRUCTIONS:
            raise TooLarge("this much code in one function", "use a loop over a vd.Array")
        made = tuple([Var(kind, self.block) for kind in results])
        self.block.instructions.append(Instruction(action, tuple(args), made))
        return made

    def compute(self, name: str, *args: Operand) -> Any:
        if name != "if_known" and Var not in map(type, args):
            return _folded(name, args)
        simpler = self._simplified(name, args)
        if simpler is not None:
            return simpler
        key = (name, *map(identity, args))
        result = self._recall(key)
        if result is None:
            kind = _RESULTS.get(name) or type_of(args[name == "select"])
            (result,) = self.emit(Compute(name), args, (kind,))
            self._definitions[result] = name, args
            self._remember(key, result)
        return self.settled(result) if result.type is BOOL else result

    def get(self, rows: Operand, position: Operand) -> Sequence[Operand]:
        if isinstance(rows, Table) and isinstance(position, int):
            return rows.rows[position]
        key = ("get", identity(rows), identity(position))
        row: Sequence[Operand] | None = self._recall(key)
        if row is None:
            kind = type_of(rows)
            assert isinstance(kind, Rows)
            row = self.emit(Compute("get"), (rows, position), kind.columns)
            self._remember(key, row)
        return row

    def all_of(self, conditions: Iterable[Operand]) -> Any:
        return reduce(lambda a, b: self.compute("and", a, b), conditions, True)

    def any_of(self, conditions: Iterable[Operand]) -> Any:
        return reduce(lambda a, b: self.compute("or", a, b), conditions, False)

    # What the branches taken so far have shown.

    def assume(self, condition: Operand, truth: bool) -> None:
        if not isinstance(condition, Var):
            return
        self._remember(condition, truth)
        name, args = self._definitions.get(condition, ("", ()))
        if name == "not":
            self.assume(args[0], not truth)
        elif name == ("and" if truth else "or"):
            self.assume(args[0], truth)
            self.assume(args[1], truth)
        elif name == "eq" and type_of(args[0]) is INT and type(args[1]) is int:
            self._remember(args[0] if truth else (args[0], args[1]), args[1] if truth else False)

    def settled(self, operand: Operand) -> Operand:
        """Its value, if that is known here."""
        known = self._recall(operand) if isinstance(operand, Var) else None
        return operand if known is None else known

    def possible_among(self, operand: Operand, numbers: Iterable[int]) -> list[int]:
        if not isinstance(value := self.settled(operand), Var):
            return [number for number in numbers if number == value]
        memory = self._memory
        return [n for n in numbers if (value, n) not in memory or self._recall((value, n)) is None]

    def _remember(self, key: Hashable, value: Any) -> None:
        self._memory.setdefault(key, []).append((self.block, value))

    def _recall(self, key: Hashable) -> Any:
        for block, value in self._memory.get(key, ())[:-9:-1]:
            if dominates(block, self.block):
                return value
        return None

    def _simplified(self, name: str, args: tuple[Operand, ...]) -> Operand | None:
        first, last, kind = args[0], args[-1], type_of(args[0])
        if name == "select":
            condition = self.settled(first)
            if isinstance(condition, bool) or identity(args[1]) == identity(last):
                return args[1] if condition else last
            return first if args[1] is True and last is False else None
        if name == "not" and isinstance(first, Var):
            inner, operands = self._definitions.get(first, ("", ()))
            return operands[0] if inner == "not" else None
        if name in ("and", "or") and kind is BOOL:
            for constant, other in ((first, last), (last, first)):
                if isinstance(constant, bool):
                    return other if constant == (name == "and") else constant
        if name == "if_known" and first is True:
            return last
        if name in COMPARISONS and first is last and kind is not FLOAT:
            return name != "lt"
        if kind is INT and type(last) is int:
            if name == "eq" and not self.possible_among(first, [last]):
                return False
            if (name, last) in (("add", 0), ("sub", 0), ("mul", 1), ("floordiv", 1)):
                return first
        if type(first) is int and (name, first) in (("add", 0), ("mul", 1)):
            return last
        return None


def _folded(name: str, args: tuple[Operand, ...]) -> Any:
    first = args[0]
    if not isinstance(first, Table):
        return OPERATIONS[name](*args)
    rest = [arg.rows if name == "concat" and isinstance(arg, Table) else arg for arg in args[1:]]
    result = OPERATIONS[name](first.rows, *rest)
    return result if name == "length" else Table(first.type, result)
