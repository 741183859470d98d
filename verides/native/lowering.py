"""A model's IR in LLVM: Python's exact numbers, `Rows`, the state, and `Require`.

What the other actions do is left to a subclass, since it differs between a run and a search.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

from verides.compiler.actions import Action, Compute, Exit, Require
from verides.compiler.ir import (
    Block,
    Function,
    Instruction,
    Operand,
    Rows,
    Table,
    Var,
    identity,
    type_of,
)
from verides.compiler.operations import FOREIGN, ROWS
from verides.kernel.places import Place
from verides.native import sharing
from verides.native.arithmetic import ROUNDINGS, builtin, compute
from verides.native.blocks import Blocks
from verides.native.code import F64, I1, I64, Code, Value, literal, words_of
from verides.native.packing import packing
from verides.native.runtime import numbers, rows
from verides.native.runtime.machine import BROKEN, OVERFLOW, UNMODELLED, WORD, turn

_LEAST, _EXACT = -(2**63), 2**53
_ROUNDING = tuple(map(Compute, ROUNDINGS))
_PAIR = "{i64, i64}"


class Image:
    """The frame as it is first found: the program's constants, and room for its state.

    Floats and tables are kept here and not in the code, so that a sweep compiles once.
    """

    def __init__(self, reserved: int) -> None:
        self.words = array("q", bytes(reserved * WORD))
        self.buffers: list[Any] = []
        self.leaves: dict[Var, list[tuple[int, str]]] = {}
        """The slot and type of each word of the variables that lie in the frame."""
        self.loops: list[tuple[str, Place | None]] = []
        """The function and the line of each of the model's loops, which count from 1."""
        self._tables: dict[object, int] = {}
        self._inputs: dict[Var, int] = {}
        self._open_tables: list[Table] = []

    def add(self, *words: int) -> int:
        self.words.extend(words)
        return len(self.words) - len(words)

    def reserve(self, count: int) -> int:
        return self.add(*[0] * count)

    def number(self, value: float) -> int:
        return self.add(_word(value))

    def table(self, table: Table) -> int:
        key = identity(table)
        if key not in self._tables and self._inputs and _is_open(table):
            self._tables[key] = self.reserve(3)
            self._open_tables.append(table)
        elif key not in self._tables:
            view = packing(table.type.columns).view(table, self.buffers, constant=True)
            self._tables[key] = self.add(*view)
        return self._tables[key]

    def add_input(self, var: Var) -> None:
        self._inputs[var] = slot = self.reserve(1)
        self.leaves[var] = [(slot, word) for word in words_of(var.type)]

    def given(self, values: Mapping[Var, float]) -> Self:
        """A copy, with the program's inputs filled in."""
        image = copy(self)
        image.words, image.buffers = self.words[:], self.buffers[:]
        for var, slot in self._inputs.items():
            image.words[slot] = _word(values[var])
        for table in self._open_tables:
            slot, rows = self._tables[identity(table)], _filled(table, values)
            view = packing(table.type.columns).view(rows, image.buffers, constant=True)
            image.words[slot : slot + 3] = array("q", view)
        return image


def _word(number: float) -> int:
    return number if isinstance(number, int) else array("q", array("d", [number]).tobytes())[0]


def _is_open(cell: Operand) -> bool:
    if isinstance(cell, Table):
        return any(_is_open(inner) for row in cell.rows for inner in row)
    return isinstance(cell, Var)


def _filled(cell: Operand, values: Mapping[Var, float]) -> Any:
    if isinstance(cell, Table):
        return Table(cell.type, tuple(tuple(_filled(c, values) for c in row) for row in cell.rows))
    return values[cell] if isinstance(cell, Var) else cell


class Lowering(Blocks):
    """With `writes`, the function stores its results in those leaves of the state."""

    def __init__(
        self, name: str, function: Function, image: Image, writes: Sequence[Var] | None = None
    ) -> None:
        self.image, self.writes = image, writes
        super().__init__(name, function)
        self.marks = sharing.marks(function, image.leaves.keys() - set(writes or ()))
        self._implied = _implied(function)

    def act(self, action: Action, operands: Sequence[Operand]) -> Sequence[Value]:
        raise NotImplementedError

    def result_types(self) -> Sequence[str]:
        return super().result_types() if self.writes is None else ()

    def operand(self, operand: Operand) -> Sequence[Value]:
        code = self.code
        if isinstance(operand, Var):
            if operand in self.image.leaves:  # The state changes only as a function returns.
                return [code.get(slot, kind) for slot, kind in self.image.leaves[operand]]
            return self.values[operand]
        if isinstance(operand, Table):
            slot = self.image.table(operand)
            length = code.get(slot + 2) if operand.rows else literal(0)
            return [code.get(slot), code.get(slot + 1), length]
        if isinstance(operand, float) and operand != 0 and math.isfinite(operand):
            return [code.get(self.image.number(operand), F64)]
        if type(operand) is int and not _LEAST <= operand < -_LEAST:
            code.require(literal(False), OVERFLOW)
            return [literal(0)]
        return [literal(operand)]

    def _mark(self, place: Instruction | Block) -> None:
        for var in self.marks.get(place, ()):
            self.code.store(self.operand(var)[0], rows.SHARED, literal(1))

    def jump(self, block: Block, target: Block, args: Sequence[Operand]) -> list[Value]:
        self._mark(block)
        if self.numbers[target] <= self.numbers[block]:
            self.image.loops.append((f"`{self.function.name}`", target.place))
            self.code.run(turn, len(self.image.loops))
        return self.words(*args)

    def finish(self, block: Block, args: Sequence[Operand]) -> None:
        self._mark(block)
        if self.writes is None:
            return super().finish(block, args)
        changes = [(var, self.words(arg)) for var, arg in zip(self.writes, args, strict=True)]
        for var, words in changes:
            for (slot, _), word in zip(self.image.leaves[var], words, strict=True):
                self.code.put(slot, word)
        self.code.finish()

    def instruction(self, instruction: Instruction) -> Sequence[Value]:
        action, operands = instruction.action, instruction.args
        self._mark(instruction)
        if isinstance(action, Require):
            if operands[0] in self._implied:
                return ()
            status = UNMODELLED if action.contract is Exit.UNMODELLED else BROKEN
            self.code.require(self.words(*operands)[0], status)
            return ()
        if not isinstance(action, Compute):
            return self.act(action, operands)
        if action.name in ROWS:
            kind = type_of(operands[0])
            assert isinstance(kind, Rows)
            return _on_rows(self.code, action.name, kind, self.words(*operands))
        if action.name == "select":
            condition, *sides = map(self.operand, operands)
            return [self.code.select(condition[0], *pair) for pair in zip(*sides, strict=True)]
        if action.name in FOREIGN:
            return [self._foreign(action.name, self.words(*operands))]
        return [_exactly(self.code, action.name, self.words(*operands))]

    def _foreign(self, name: str, args: Sequence[Value]) -> Value:
        slot = self.image.add(len(args), *[0] * len(args))
        for place, arg in enumerate(args, slot + 1):
            self.code.put(place, arg)
        return self.code.run(numbers.foreign, list(FOREIGN).index(name), slot, result=F64)


def _implied(function: Function) -> set[Operand]:
    """Tests that a float is finite just before it is rounded, which tests its range anyway."""
    found: set[Operand] = set()
    for block in function.blocks:
        rounded = [each.args for each in block.instructions if each.action in _ROUNDING]
        for each in block.instructions:
            if each.action == Compute("isfinite") and each.args in rounded:
                found.update(each.results)
    return found


def _checked(code: Code, name: str, a: Value, b: Value) -> Value:
    both = code.value("{i64, i1}", f"call {{i64, i1}} @llvm.s{name}.with.overflow.i64({a}, {b})")
    result, overflowed = code.parts(both, (I64, I1))
    code.require(code.binary("xor", overflowed, True), OVERFLOW)
    return result


def _fits_a_float(value: Value) -> bool:
    return value.type == F64 or (not value.text.startswith("%") and abs(int(value.text)) <= _EXACT)


def _exactly(code: Code, name: str, args: Sequence[Value]) -> Value:
    """What Python would compute or, where 64 bits cannot hold that, an exit."""
    a, b = args[0], args[-1]
    if name == "if_known":
        code.require(a, UNMODELLED)
        return b
    if name in ROUNDINGS:
        small = code.binary("fcmp olt", builtin(code, "fabs", a), literal(2.0**63))
        code.require(small, OVERFLOW)
    elif {a.type, b.type} == {I64, F64} and not all(map(_fits_a_float, args)):
        gap = code.run(numbers.excess, *((a, b) if a.type == I64 else (b, a)), result=F64)
        args = (gap, literal(0.0)) if a.type == I64 else (literal(0.0), gap)
    elif a.type == I64:
        match name:
            case "add" | "sub" | "mul":
                return _checked(code, name, a, b)
            case "div":
                return code.run(numbers.ratio, a, b, result=F64)
            case "neg" | "abs":
                code.require(code.binary("icmp ne", a, _LEAST), OVERFLOW)
            case "floordiv" | "mod":
                safe = code.binary("icmp ne", a, _LEAST), code.binary("icmp ne", b, -1)
                code.require(code.binary("or", *safe), OVERFLOW)
            case "rshift":
                args = a, code.select(code.binary("icmp slt", b, 63), b, literal(63))
            case "lshift":
                return code.run(numbers.shifted_left, a, b, result=I64)
    return compute(code, name, args)


def _on_rows(code: Code, name: str, kind: Rows, args: Sequence[Value]) -> Sequence[Value]:
    layout = packing(kind.columns)
    size = layout.width * WORD
    (buffer, first, length), rest = args[:3], args[3:]

    def row(at: Value) -> Value:
        return code.binary("add", first, code.binary("mul", at, size))

    def edit(routine: Any, *more: Value) -> Sequence[Value]:
        if not size:  # Rows without columns are only a length.
            return buffer, first
        moved = code.run(routine, buffer, first, length, size, layout.nested, *more, result=_PAIR)
        return code.parts(moved, (I64, I64))

    match name:
        case "length":
            return [length]
        case "get":
            address = row(rest[0])
            return [code.load(address, offset, word) for offset, word in layout.words]
        case "slice":
            return buffer, row(rest[0]), code.binary("sub", rest[1], rest[0])
        case "concat":
            total = _checked(code, "add", length, rest[2])
            return *edit(rows.joined, rest[1], rest[2]), total
        case "delete":
            return *edit(rows.closed, rest[0]), code.binary("sub", length, 1)
        case "insert":
            (buffer, first), length = edit(rows.opened, rest[0]), code.binary("add", length, 1)
        case _:
            buffer, first = edit(rows.owned)
    address = row(rest[0])
    for (offset, _), word in zip(layout.words, rest[1:], strict=True):
        code.store(address, offset, word)
    return buffer, first, length
