"""A program's functions in one form: each stores what it returns, and may break contracts."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from verides.compiler import Program
from verides.compiler.actions import Compute, Require
from verides.compiler.ir import (
    BOOL,
    INT,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Rows,
    Table,
    Type,
    Var,
)


class Role(enum.Enum):
    START, FIRE, GUARD, START_TIMER, ALWAYS, SETTLED, AT_END, WATCH = range(8)


class Unit(NamedTuple):
    role: Role
    function: Function
    targets: tuple[Var, ...] = ()
    """Where its results go: leaves of the state, or one variable that stands for its answer."""
    subject: int | str = -1
    """The number of its rule, or the name of its claim."""


def constant(value: Any, kind: Type) -> Any:
    """A leaf, as a layout encodes it, made an operand."""
    if not isinstance(kind, Rows):
        return value
    return Table(kind, tuple(tuple(map(constant, row, kind.columns)) for row in value))


def units_of(program: Program, start: Function, state: Any) -> Iterator[Unit]:
    """`start` makes the first calendar, and `state` is the first state."""
    leaves = tuple(map(constant, program.state.encode(state), program.state.types))
    yield Unit(Role.START, _ending(start, lambda _: ([], leaves)), program.leaves)
    for number, event in enumerate(program.events):
        if event.fire:
            writes = tuple(program.leaves[place] for place in event.writes)
            yield Unit(Role.FIRE, event.fire, writes, number)
        if event.weight:
            yield Unit(Role.GUARD, _ending(event.weight, _is_positive), (Var(INT),), number)
        if event.wanted and event.start_timer:
            yield Unit(Role.GUARD, event.wanted, (Var(INT),), number)
            yield Unit(Role.START_TIMER, event.start_timer, (), number)
    yield from (Unit(Role.ALWAYS, function) for function in program.field_checks)
    roles = {"invariants": Role.ALWAYS, "settled": Role.SETTLED, "at_end": Role.AT_END}
    for kind in program.claims:
        for claim, function in program.claims_of(kind):
            if kind in roles:
                yield Unit(roles[kind], _required(function, claim.name))
            else:
                yield Unit(Role.WATCH, _ending(function, _counted), (Var(INT),), claim.name)
    for function in program.averages:
        yield Unit(Role.ALWAYS, _ending(function, lambda _: ([], ())))


Tail = tuple[list[Instruction], tuple[Operand, ...]]


def _counted(results: Sequence[Operand]) -> Tail:
    number = Var(INT)
    return [Instruction(Compute("int"), (results[0],), (number,))], (number,)


def _is_positive(results: Sequence[Operand]) -> Tail:
    answer = Var(BOOL)
    rest, number = _counted([answer])
    return [Instruction(Compute("lt"), (0.0, results[0]), (answer,)), *rest], number


def _required(claim: Function, name: str) -> Function:
    check = Require(name, "it is false", None)
    return _ending(claim, lambda results: ([Instruction(check, results, ())], ()))


def _ending(function: Function, tail: Any) -> Function:
    """A copy that does more with its results before it returns."""
    copies = {block: evolve(block) for block in function.blocks}
    for block in copies.values():
        match block.ending:
            case Jump(target, args):
                block.ending = Jump(copies[target], args)
            case Branch(condition, then, otherwise):
                block.ending = Branch(condition, copies[then], copies[otherwise])
            case Return(args):
                more, results = tail(args)
                block.instructions, block.ending = block.instructions + more, Return(results)
    return evolve(function, blocks=tuple(copies.values()))
