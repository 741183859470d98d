"""The loops of a function: what each one holds, carries round and reads from outside."""

from attrs import frozen

from verides.compiler.actions import Compute, Exit, Require
from verides.compiler.ir import Block, Function, Instruction, Jump, Operand, Unreachable, Var


@frozen(eq=False)
class Loop:
    body: frozenset[Block]
    instructions: tuple[Instruction, ...]
    reads: tuple[Var, ...]
    """What it uses of the values that were assigned before it."""
    fixed: frozenset[Var]
    """The head's parameters that no iteration changes."""
    consumed: frozenset[Var]
    """Those that only ever lose their first row."""


def loops_of(function: Function) -> dict[Block, Loop]:
    """By head."""
    order = {block: position for position, block in enumerate(function.blocks)}
    entries: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            entries[successor].append(block)
    loops = {}
    for head in function.blocks:
        if stack := [block for block in entries[head] if order[block] >= order[head]]:
            body = {head}
            while stack:
                if (block := stack.pop()) not in body:
                    body.add(block)
                    stack += entries[block]
            loops[head] = _loop(sorted(body, key=order.__getitem__))
    return loops


def _loop(body: list[Block]) -> Loop:
    instructions = tuple(each for block in body for each in block.instructions)
    made = {result: each for each in instructions for result in each.results}
    sources: dict[Var, list[Operand]] = {p: [] for block in body for p in block.parameters}
    for block in body:
        if isinstance(block.ending, Jump) and block.ending.target in body:
            for parameter, arg in zip(
                block.ending.target.parameters, block.ending.args, strict=True
            ):
                sources[parameter].append(arg)
    carried = body[0].parameters

    def stems_from(parameter: Var, may_shrink: bool) -> bool:
        seen: set[Operand] = {parameter}
        stack = list(sources[parameter])
        while stack:
            if (value := stack.pop()) in seen:
                continue
            seen.add(value)
            if not isinstance(value, Var):
                return False
            if value in sources and value not in carried:
                stack += sources[value]
            elif may_shrink and value in made and _drops_first(made[value]):
                stack.append(made[value].args[0])
            else:
                return False
        return True

    used = (operand for block in body for operand in block.operands if isinstance(operand, Var))
    return Loop(
        frozenset(body),
        instructions,
        tuple(dict.fromkeys(var for var in used if var not in made and var not in sources)),
        frozenset(parameter for parameter in carried if stems_from(parameter, False)),
        frozenset(parameter for parameter in carried if stems_from(parameter, True)),
    )


def raises(block: Block) -> bool:
    """Whether it ends by breaking a contract."""
    if not (isinstance(block.ending, Unreachable) and block.instructions):
        return False
    last = block.instructions[-1].action
    return isinstance(last, Require) and last.contract is not Exit.LIMIT


def _drops_first(instruction: Instruction) -> bool:
    return instruction.action == Compute("delete") and instruction.args[1] == 0
