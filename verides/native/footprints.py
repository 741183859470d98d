"""What part of the state a function reads and an event changes, down to a row where that is plain.

A guard that looks at `s.tokens[3]` need not be asked again after an event that sets `s.tokens[7]`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from verides.compiler.actions import Compute
from verides.compiler.ir import Function, Instruction, Jump, Operand, Return, Var
from verides.compiler.program import Event

WHOLE, SOME_ROW, LENGTH = "whole", "some row", "length"
Footprint: TypeAlias = Mapping[int, set[int | str]]
"""By the place of a leaf: the numbers of rows, or any of the words above."""
_GET, _SET, _SELECT, _LENGTH = map(Compute, ("get", "set", "select", "length"))


def _row(operand: Operand) -> int | str:
    return operand if isinstance(operand, int) else SOME_ROW


def reads(function: Function, leaves: Sequence[Var]) -> Footprint:
    places = {leaves[place]: place for place in function.reads}
    found: dict[int, set[int | str]] = defaultdict(set)
    for block in function.blocks:
        others = list(block.operands)
        for instruction in block.instructions:
            if instruction.action in (_GET, _LENGTH) and (leaf := instruction.args[0]) in places:
                assert isinstance(leaf, Var)
                part = _row(instruction.args[1]) if instruction.action == _GET else LENGTH
                found[places[leaf]].add(part)
                others.remove(leaf)
        for operand in others:
            if isinstance(operand, Var) and operand in places:
                found[places[operand]].add(WHOLE)
    return found


def changes(event: Event, leaves: Sequence[Var]) -> Footprint:
    assert event.fire
    made: dict[Var, Instruction] = {}
    merged: dict[Var, list[Operand]] = defaultdict(list)
    returned: Sequence[Operand] = ()
    for block in event.fire.blocks:
        made.update((var, each) for each in block.instructions for var in each.results)
        if isinstance(block.ending, Return):
            returned = block.ending.args
        elif isinstance(block.ending, Jump):
            for var, arg in zip(block.ending.target.parameters, block.ending.args, strict=True):
                merged[var].append(arg)

    def edits(leaf: Var, result: Operand) -> Iterator[int | str]:
        waiting, seen = [result], {leaf}
        for operand in waiting:
            if not isinstance(operand, Var):
                yield WHOLE
            elif operand not in seen:
                seen.add(operand)
                instruction = made.get(operand)
                if instruction and instruction.action == _SET:
                    yield _row(instruction.args[1])
                    waiting.append(instruction.args[0])
                elif instruction and instruction.action == _SELECT:
                    waiting += instruction.args[1:]
                elif operand in merged:
                    waiting += merged[operand]
                else:
                    yield WHOLE

    # An event that always fails returns nothing.
    pairs = zip(event.writes, returned, strict=False)
    return {place: set(edits(leaves[place], result)) for place, result in pairs}


def overlap(read: Footprint, changed: Footprint) -> bool:
    for place in read.keys() & changed.keys():
        seen, edited = read[place], changed[place]
        if WHOLE in edited or not seen.isdisjoint(edited):
            return True
        any_row_seen = WHOLE in seen or SOME_ROW in seen
        if (edited and any_row_seen) or (SOME_ROW in edited and seen != {LENGTH}):
            return True
    return False
