"""From the blocks as they were built to a `Function` with nothing in it that is not needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from verides.compiler.actions import Compute, Pending, Require
from verides.compiler.ir import (
    BOOL,
    INT,
    Block,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Unreachable,
    Var,
    identity,
    loop_heads,
    type_of,
)

_HARMLESS = ("eq", "lt", "le", "not", "and", "or", "isfinite", "length", "add", "sub", "int")
_SHORT = 8


def tidy(entry: Block) -> list[Block]:
    blocks = _ordered(entry)
    while True:
        _forward_parameters(blocks)
        _drop_unused(blocks)
        _straighten(blocks)
        size, blocks = len(blocks), _ordered(entry)
        if len(blocks) == size:
            return blocks


def finished(
    name: str, parameters: Sequence[Var], entry: Block, places: Mapping[Var, int]
) -> Function:
    blocks = tidy(entry)
    used = {operand for block in blocks for operand in block.operands if isinstance(operand, Var)}
    reads = frozenset(places[var] for var in used if var in places)
    return Function(name, tuple(parameters), tuple(blocks), reads)


def _ordered(entry: Block) -> list[Block]:
    """Reverse postorder, with the true side of a branch first."""
    order, seen = [], {entry}
    stack = [(entry, list(entry.successors))]
    while stack:
        waiting = stack[-1][1]
        if not waiting:
            order.append(stack.pop()[0])
        elif (successor := waiting.pop()) not in seen:
            seen.add(successor)
            stack.append((successor, list(successor.successors)))
    return order[::-1]


def _jumps(blocks: list[Block]) -> dict[Block, list[Jump]]:
    jumps = defaultdict(list)
    for block in blocks:
        if isinstance(block.ending, Jump):
            jumps[block.ending.target].append(block.ending)
    return jumps


def _forward_parameters(blocks: list[Block]) -> None:
    """Replace each parameter that can only be one thing by that thing."""
    jumps = _jumps(blocks)
    replaced: dict[Var, Operand] = {}

    def final(operand: Operand) -> Operand:
        while isinstance(operand, Var) and operand in replaced:
            operand = replaced[operand]
        return operand

    count = -1
    while count < len(replaced):
        count = len(replaced)
        for block in blocks:
            for position, parameter in enumerate(block.parameters):
                if parameter not in replaced:
                    given = [final(jump.args[position]) for jump in jumps[block]]
                    others = {identity(arg): arg for arg in given if arg is not parameter}
                    if len(others) == 1:
                        (replaced[parameter],) = others.values()
    for block in blocks if replaced else ():
        for instruction in block.instructions:
            instruction.args = tuple(map(final, instruction.args))
        if isinstance(block.ending, Branch):
            block.ending.condition = final(block.ending.condition)
        elif isinstance(block.ending, Jump | Return):
            block.ending.args = tuple(map(final, block.ending.args))


def _drop_unused(blocks: list[Block]) -> None:
    jumps = _jumps(blocks)
    sources: dict[Var, Sequence[Operand]] = {}
    needed: list[Operand] = []
    for block in blocks:
        for position, parameter in enumerate(block.parameters):
            sources[parameter] = [jump.args[position] for jump in jumps[block]]
        for instruction in block.instructions:
            if isinstance(instruction.action, Compute | Pending):
                sources.update(dict.fromkeys(instruction.results, instruction.args))
            else:
                needed += instruction.args
        if isinstance(block.ending, Branch):
            needed.append(block.ending.condition)
        elif isinstance(block.ending, Return):
            needed += block.ending.args
    used: set[Var] = set()
    while needed:
        if isinstance(operand := needed.pop(), Var) and operand not in used:
            used.add(operand)
            needed += sources.get(operand, ())
    for block in blocks:
        kept = [at for at, parameter in enumerate(block.parameters) if parameter in used]
        block.parameters = [block.parameters[at] for at in kept]
        for jump in jumps[block]:
            jump.args = tuple(jump.args[at] for at in kept)
        block.instructions = [
            each
            for each in block.instructions
            if not isinstance(each.action, Compute | Pending) or not used.isdisjoint(each.results)
        ]


def _straighten(blocks: list[Block]) -> None:
    """Drop the branches that need not be, and run on into blocks with one way in."""
    _skip_empty_joins(blocks)
    ways_in = {block: len(jumps) for block, jumps in _jumps(blocks).items()}
    for block in reversed(blocks):
        if isinstance(block.ending, Branch):
            _unbranch(block, block.ending)
        elif isinstance(block.ending, Jump):
            target = block.ending.target
            if ways_in[target] == 1 and not target.parameters:
                _run_on(block, target)


def _skip_empty_joins(blocks: list[Block]) -> None:
    """Jump past a block that only jumps on. The ways into a loop's head stay as they are."""
    heads = loop_heads(blocks)
    for block in reversed(blocks):
        if isinstance(block.ending, Jump) and not block.ending.args:
            via, onward = block.ending.target, block.ending.target.ending
            if isinstance(onward, Jump) and not (via.instructions or heads & {via, onward.target}):
                block.ending = Jump(onward.target, onward.args)


def _run_on(block: Block, into: Block) -> None:
    block.instructions += into.instructions
    block.ending = into.ending


def _unbranch(block: Block, branch: Branch) -> None:
    condition, then, otherwise = branch.condition, branch.then, branch.otherwise

    def compute(name: str, *args: Operand) -> Var:
        result = Var(type_of(args[-1]))
        block.instructions.append(Instruction(Compute(name), args, (result,)))
        return result

    if isinstance(condition, bool):
        _run_on(block, then if condition else otherwise)
    elif failure := _failure(otherwise) or _failure(then):
        holds = failure is _failure(otherwise)
        required = condition if holds else compute("not", condition)
        block.instructions.append(Instruction(failure, (required,), ()))
        _run_on(block, then if holds else otherwise)
    elif (a := _harmless(then)) and (b := _harmless(otherwise)) and a.target is b.target:
        pairs = [(x, y, identity(x) == identity(y)) for x, y in zip(a.args, b.args, strict=True)]
        kinds = [type_of(x) for x, _, same in pairs if not same]
        # One test may be of any length, so `all(...)` is a conjunction that a proof can split.
        is_short = max(len(then.instructions), len(otherwise.instructions)) < _SHORT
        if kinds == [BOOL] or (is_short and {*kinds} <= {BOOL, INT}):
            block.instructions += then.instructions + otherwise.instructions
            args = tuple(x if same else _chosen(compute, condition, x, y) for x, y, same in pairs)
            block.ending = Jump(a.target, args)


def _chosen(compute: Callable[..., Var], condition: Operand, x: Operand, y: Operand) -> Operand:
    if x is True:
        return condition if y is False else compute("or", condition, y)
    if x is False:
        return compute("and", compute("not", condition), y)
    if y is True:
        return compute("or", compute("not", condition), x)
    return compute("and", condition, x) if y is False else compute("select", condition, x, y)


def _failure(block: Block) -> Require | None:
    """What a block requires in vain, if that is all it does."""
    if isinstance(block.ending, Unreachable) and len(block.instructions) == 1:
        action = block.instructions[0].action
        return action if isinstance(action, Require) else None
    return None


def _harmless(block: Block) -> Jump | None:
    """A block's jump, if what comes before it is cheap and can be done on any path."""
    if not isinstance(block.ending, Jump):
        return None
    for instruction in block.instructions:
        action, kinds = instruction.action, set(map(type_of, instruction.args))
        if action == Compute("select") and kinds <= {BOOL, INT}:
            continue
        if not (isinstance(action, Compute) and action.name in _HARMLESS and len(kinds) == 1):
            return None
    return block.ending
