"""The IR's functions, laid out to be run quickly on values that may be unknown."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from verides.checking.guided.unknowns import Unknown, compute, concrete
from verides.compiler import ir
from verides.compiler.actions import Compute, Exit, Require
from verides.compiler.operations import OPERATIONS, ROWS
from verides.compiler.program import Program

_MOST_JUMPS = 100_000
_SHORT_TABLE = 64
_QUESTIONS = ("eq", "lt", "le", "and", "or")
_POSITIONS = {"get": (1,), "set": (1,), "insert": (1,), "delete": (1,), "slice": (1, 2)}


class Halted(Exception):
    """The run cannot go on: it broke the named contract, or left what the IR describes."""

    def __init__(self, contract: str | Exit = Exit.UNMODELLED) -> None:
        self.contract = contract


class Test(NamedTuple):
    """A place where code asks whether the value in a slot is true."""

    code: Code
    slot: int
    contract: str | Exit | None = None
    """What is at stake, for a `Require` or a claim."""


class Host(Protocol):
    leaves: list[Any]
    watch: Callable[[Test, list[Any]], None] | None

    def decide(self, condition: Any, site: Hashable) -> bool: ...

    def pin(self, value: Any, site: Hashable) -> Any: ...

    def act(self, action: Any, args: list[Any]) -> Any: ...


class CodeLine(NamedTuple):
    op: str | None
    action: Any
    args: tuple[int, ...]
    results: tuple[int, ...]
    test: Test | None


class Code:
    """Every operand has a slot in a frame, and a fresh frame holds the constants."""

    def __init__(self, function: ir.Function, program: Program, claim: str | None = None) -> None:
        self._slots: dict[object, int] = {}
        self._blank: list[Any] = []
        self._reads = [(self._slot(program.leaves[at]), at) for at in function.reads]
        self._parameters = self._each(function.parameters)
        self.sources: dict[int, CodeLine] = {}
        """The operation that fills each slot."""
        numbers = {block: number for number, block in enumerate(function.blocks)}
        self._flags = set() if claim else _flags(function)
        self._blocks = [
            ([*map(self._line, block.instructions)], self._ending(block.ending, numbers, claim))
            for block in function.blocks
        ]

    def _slot(self, operand: ir.Operand) -> int:
        key = ir.identity(operand)
        if key not in self._slots:
            self._slots[key] = len(self._blank)
            self._blank.append(None if isinstance(operand, ir.Var) else _plain(operand))
        return self._slots[key]

    def _each(self, operands: Sequence[ir.Operand]) -> tuple[int, ...]:
        return tuple(map(self._slot, operands))

    def _line(self, instruction: ir.Instruction) -> CodeLine:
        action, args = instruction.action, self._each(instruction.args)
        results = self._each(instruction.results)
        op, test = action.name if isinstance(action, Compute) else None, None
        if isinstance(action, Require):
            test = Test(self, args[0], action.contract)
        elif op in ("select", "int"):
            test = Test(self, args[0])
        elif op in _QUESTIONS and instruction.results[0] in self._flags:
            test = Test(self, results[0])
        line = CodeLine(op, action, args, results, test)
        if op and line.results:
            self.sources[line.results[0]] = line
        return line

    def _ending(
        self, ending: ir.Ending, numbers: dict[ir.Block, int], claim: str | None
    ) -> tuple[Any, ...]:
        match ending:
            case ir.Branch(condition, then, otherwise):
                test = Test(self, self._slot(condition))
                return "branch", test, numbers[then], numbers[otherwise]
            case ir.Jump(target, args):
                return "jump", numbers[target], self._each(target.parameters), self._each(args)
            case ir.Return(args):
                slots = self._each(args)
                return "return", slots, Test(self, slots[0], claim) if claim else None
        return ("unreachable",)

    def run(self, host: Host, *args: Any) -> list[Any]:
        frame, watch, block = self._blank.copy(), host.watch, 0
        for slot, place in self._reads:
            frame[slot] = host.leaves[place]
        for slot, arg in zip(self._parameters, args, strict=True):
            frame[slot] = arg
        for _ in range(_MOST_JUMPS):
            lines, ending = self._blocks[block]
            for line in lines:
                op, action, slots, results, test = line
                values = [frame[slot] for slot in slots]
                if op == "get":
                    for slot, value in zip(results, _row(host, line, *values), strict=True):
                        frame[slot] = value
                elif op:
                    frame[results[0]] = _operate(host, line, op, values)
                    if test and watch:
                        watch(test, frame)
                elif test:
                    if watch:
                        watch(test, frame)
                    if not host.decide(values[0], test):
                        raise Halted(action.contract)
                elif (result := host.act(action, values)) is not None:
                    frame[results[0]] = result
            if ending[0] == "branch":
                if watch:
                    watch(ending[1], frame)
                block = ending[2 if host.decide(frame[ending[1].slot], ending[1]) else 3]
            elif ending[0] == "jump":
                _, block, parameters, slots = ending
                for slot, value in zip(parameters, [frame[s] for s in slots], strict=True):
                    frame[slot] = value
            elif ending[0] == "return":
                if ending[2] and watch:
                    watch(ending[2], frame)
                return [frame[slot] for slot in ending[1]]
            else:
                break
        raise Halted


def _flags(function: ir.Function) -> set[ir.Operand]:
    """The booleans that are kept for later, where no test could tell how near they came."""
    kept: list[ir.Operand] = []
    for block in function.blocks:
        if isinstance(block.ending, ir.Jump | ir.Return):
            kept += block.ending.args
    flags = {each for each in kept if isinstance(each, ir.Var) and each.type is ir.BOOL}
    for instruction in reversed(list(function.instructions)):
        action = instruction.action
        passes_on = isinstance(action, Compute) and action.name not in ROWS
        if not isinstance(action, Require) and not (
            passes_on and flags.isdisjoint(instruction.results)
        ):
            flags |= {a for a in instruction.args if isinstance(a, ir.Var) and a.type is ir.BOOL}
    return set(flags)


def _plain(constant: ir.Constant) -> Any:
    if isinstance(constant, ir.Table):
        return tuple(tuple(map(_plain, row)) for row in constant.rows)
    return constant


def _operate(host: Host, line: CodeLine, op: str, values: list[Any]) -> Any:
    if op in ROWS:
        for at in _POSITIONS.get(op, ()):
            values[at] = host.pin(values[at], line)
    elif op == "select" and type(values[1]) is tuple:
        return values[1 if host.decide(values[0], line.test) else 2]
    else:
        for value in values:
            if isinstance(value, Unknown):
                return compute(op, *values)
    return OPERATIONS[op](*values)


def _row(host: Host, line: CodeLine, rows: tuple[Any, ...], position: Any) -> Sequence[Any]:
    """In a short table the solver may choose the row, as it must among a draw's outcomes."""
    row: Sequence[Any] = rows[concrete(position)]
    if not isinstance(position, Unknown) or len(rows) > _SHORT_TABLE or tuple in map(type, row):
        host.pin(position, line)
        return row
    row = rows[0]
    for at in range(1, len(rows)):
        here = compute("eq", position, at)
        row = [compute("select", here, *pair) for pair in zip(rows[at], row, strict=True)]
    return row


class Codes:
    """A program's functions, each laid out when it is first run."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._codes: dict[ir.Function, Code] = {}

    def of(self, function: ir.Function | None, claim: str | None = None) -> Code:
        assert function
        if function not in self._codes:
            self._codes[function] = Code(function, self.program, claim)
        return self._codes[function]
