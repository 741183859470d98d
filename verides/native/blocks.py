"""The control flow of an IR function, in LLVM. This alone is enough for the runtime's routines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from verides.compiler.actions import Call, Compute, Require
from verides.compiler.ir import (
    Block,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Table,
    Var,
    type_of,
)
from verides.native.arithmetic import compute
from verides.native.code import UNLIKELY, Code, Value, literal, result_of, words_of


class Blocks:
    def __init__(self, name: str, function: Function, callees: Mapping[str, str] = {}) -> None:
        self.function, self.callees = function, callees
        parameters = [word for var in function.parameters for word in words_of(var.type)]
        self.code = Code(name, parameters, result_of(self.result_types()))
        self.values: dict[Var, Sequence[Value]] = {}
        self.assign(function.parameters, self.code.parameters)
        self.numbers = {block: number for number, block in enumerate(function.blocks)}
        self._rare: set[Operand] = set()

    def result_types(self) -> Sequence[str]:
        endings = [block.ending for block in self.function.blocks]
        returned = next((ending.args for ending in endings if isinstance(ending, Return)), ())
        return [word for operand in returned for word in words_of(type_of(operand))]

    def assign(self, variables: Sequence[Var], words: Sequence[Value]) -> None:
        rest = iter(words)
        for var in variables:
            self.values[var] = [next(rest) for _ in words_of(var.type)]

    def words(self, *operands: Operand) -> list[Value]:
        return [word for operand in operands for word in self.operand(operand)]

    def operand(self, operand: Operand) -> Sequence[Value]:
        assert not isinstance(operand, Table), "a routine holds no sequences"
        return self.values[operand] if isinstance(operand, Var) else [literal(operand)]

    def lower(self) -> Code:
        code = self.code
        code.do("br label %b0")
        heads: dict[Block, tuple[int, list[Value]]] = {}
        arrivals: dict[Block, list[tuple[str, list[Value]]]] = defaultdict(list)
        for block, number in self.numbers.items():
            code.start(f"b{number}")
            types = [word for var in block.parameters for word in words_of(var.type)]
            heads[block] = len(code.lines) - 1, [Value(t, f"%{code.fresh()}") for t in types]
            self.assign(block.parameters, heads[block][1])
            for instruction in block.instructions:
                self.assign(instruction.results, self.instruction(instruction))
            match block.ending:
                case Jump(target, args):
                    passed = self.jump(block, target, args)
                    arrivals[target].append((code.label, passed))
                    code.do(f"br label %b{self.numbers[target]}")
                case Branch(condition, then, otherwise):
                    targets = f"label %b{self.numbers[then]}, label %b{self.numbers[otherwise]}"
                    odds = f", {UNLIKELY}" if condition in self._rare else ""
                    code.do(f"br {self.words(condition)[0]}, {targets}{odds}")
                case Return(args):
                    self.finish(block, args)
                case _:
                    code.do("unreachable")
        for block, (line, parameters) in heads.items():
            for place, (kind, name) in enumerate(parameters):
                ways = (f"[{passed[place].text}, %{label}]" for label, passed in arrivals[block])
                code.lines[line] += f"\n{name} = phi {kind} {', '.join(ways)}"
        return code

    def jump(self, block: Block, target: Block, args: Sequence[Operand]) -> list[Value]:
        return self.words(*args)

    def finish(self, block: Block, args: Sequence[Operand]) -> None:
        self.code.finish(*self.words(*args))

    def instruction(self, instruction: Instruction) -> Sequence[Value]:
        action = instruction.action
        if isinstance(action, Require):
            return ()
        args = self.words(*instruction.args)
        if isinstance(action, Compute):
            return [compute(self.code, action.name, args)]
        assert isinstance(action, Call), action
        if action.name == "rarely":  # The pass that reads llvm.expect is not among ours.
            self._rare.update(instruction.results)
            return args
        result = result_of([words_of(var.type)[0] for var in instruction.results])
        return [self.code.call(self.callees.get(action.name, action.name), *args, result=result)]
