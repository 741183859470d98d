"""Where two values of `Rows` may come to share a buffer, which then must not be edited in place.

An edit, a slice, a `select` and a jump each take over their operand's buffer. That is free if the
operand is never read again. Otherwise the buffer is marked as shared first.
"""

from collections.abc import Iterable, Sequence, Set

from verides.compiler.actions import Schedule, operation
from verides.compiler.ir import (
    Block,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Rows,
    Var,
    type_of,
)
from verides.compiler.operations import EDITS


def _sequences(operands: Iterable[Operand]) -> list[Var]:
    return [each for each in operands if isinstance(each, Var) and isinstance(each.type, Rows)]


def _passed(block: Block) -> Sequence[Operand]:
    return block.ending.args if isinstance(block.ending, Jump | Return) else ()


def _only_reads(function: Function) -> bool:
    returned = [_passed(block) for block in function.blocks if isinstance(block.ending, Return)]
    if any(isinstance(type_of(operand), Rows) for args in returned for operand in args):
        return False
    return not any(operation(instruction) in EDITS for instruction in function.instructions)


def marks(function: Function, lasting: Set[Var]) -> dict[Instruction | Block, list[Var]]:
    """What to mark before each instruction and each block's ending. `lasting` outlive the call."""
    found: dict[Instruction | Block, list[Var]] = {}
    live_in: dict[Block, set[Var]] = {block: set() for block in function.blocks}
    changed = not _only_reads(function)
    while changed:
        changed = False
        for block in reversed(function.blocks):
            live = set().union(*(live_in[successor] for successor in block.successors))
            passed = _sequences(_passed(block))
            found[block] = [v for v in passed if v in live or v in lasting or passed.count(v) > 1]
            live.update(passed)
            for instruction in reversed(block.instructions):
                name, used = operation(instruction), _sequences(instruction.args)
                if used and name != "length":  # A length is held apart from the buffer.
                    taken = _sequences(instruction.args[:1] if name in EDITS else used)
                    if name in EDITS or name in ("slice", "select"):
                        found[instruction] = [v for v in taken if v in live or v in lasting]
                    live.update(used)
                live.difference_update(instruction.results)
            live.difference_update(block.parameters)
            changed |= live != live_in[block]
            live_in[block] = live
    # Whatever is put into a row or the calendar can be read from there any number of times.
    for instruction in function.instructions:
        if operation(instruction) in ("set", "insert") or isinstance(instruction.action, Schedule):
            stored = _sequences(instruction.args[1:])
            found[instruction] = [*found.get(instruction, ()), *stored]
    return found
