"""What a function reads and an event changes, down to a row where that is plain.

A guard that looks at `s.tokens[3]` need not be asked again after an event that sets `s.tokens[7]`.
A rule's entries in the calendar count as a sequence too, whose rows are their first arguments.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from verides.compiler.actions import Alter, Compute, Pending, Schedule
from verides.compiler.ir import INT, Function, Instruction, Jump, Operand, Return, Var, type_of
from verides.compiler.program import Event


class Entries(NamedTuple):
    rule: int


Place: TypeAlias = int | Entries
"""A leaf of the state, by its number, or a rule's entries."""
WHOLE, SOME_ROW, LENGTH = "whole", "some row", "length"
Footprint: TypeAlias = Mapping[Place, set[int | str]]
"""By place: the numbers of rows, or any of the words above."""
_GET, _SET, _SELECT, _LENGTH = map(Compute, ("get", "set", "select", "length"))


class Access(NamedTuple):
    place: Place
    row: Operand | str
    """Or else WHOLE or LENGTH."""
    instruction: Instruction | None = None


def footprint(accesses: Sequence[Access]) -> Footprint:
    found: dict[Place, set[int | str]] = defaultdict(set)
    for place, row, _ in accesses:
        found[place].add(row if isinstance(row, int | str) else SOME_ROW)
    return dict(found)


def _first_key(keys: Sequence[Operand]) -> Operand | str:
    return keys[0] if keys and type_of(keys[0]) is INT else WHOLE


def reads(function: Function, leaves: Sequence[Var]) -> list[Access]:
    places = {leaves[place]: place for place in function.reads}
    found = []
    for block in function.blocks:
        others = list(block.operands)
        for each in block.instructions:
            if isinstance(each.action, Pending):
                found.append(Access(Entries(each.action.rule), _first_key(each.args), each))
            elif each.action in (_GET, _LENGTH) and (leaf := each.args[0]) in places:
                assert isinstance(leaf, Var)
                row = each.args[1] if each.action == _GET else LENGTH
                found.append(Access(places[leaf], row, each))
                others.remove(leaf)
        found += [Access(places[v], WHOLE) for v in others if isinstance(v, Var) and v in places]
    return found


def changes(event: Event, leaves: Sequence[Var]) -> list[Access]:
    """Without an instruction, a row is that of the entry which fires."""
    assert event.fire
    found = [Access(Entries(event.rule.index), _first_key(event.fire.parameters[1:]))]
    made: dict[Var, Instruction] = {}
    merged: dict[Var, list[Operand]] = defaultdict(list)
    returned: Sequence[Operand] = ()
    for block in event.fire.blocks:
        for each in block.instructions:
            made.update(dict.fromkeys(each.results, each))
            if isinstance(each.action, Schedule | Alter):
                keys = each.args[2:] if isinstance(each.action, Schedule) else each.args
                found.append(Access(Entries(each.action.rule), _first_key(keys), each))
        if isinstance(block.ending, Return):
            returned = block.ending.args
        elif isinstance(block.ending, Jump):
            for var, arg in zip(block.ending.target.parameters, block.ending.args, strict=True):
                merged[var].append(arg)

    def edits(place: int, result: Operand) -> Iterator[Access]:
        waiting, seen = [result], {leaves[place]}
        for operand in waiting:
            if not isinstance(operand, Var):
                yield Access(place, WHOLE)
            elif operand not in seen:
                seen.add(operand)
                instruction = made.get(operand)
                if instruction and instruction.action == _SET:
                    yield Access(place, instruction.args[1], instruction)
                    waiting.append(instruction.args[0])
                elif instruction and instruction.action == _SELECT:
                    waiting += instruction.args[1:]
                elif operand in merged:
                    waiting += merged[operand]
                else:
                    yield Access(place, WHOLE)

    # An event that always fails returns nothing.
    for place, result in zip(event.writes, returned, strict=False):
        found += edits(place, result)
    return found


def overlap(read: Footprint, changed: Footprint) -> bool:
    for place in read.keys() & changed.keys():
        seen, edited = read[place], changed[place]
        if WHOLE in edited or not seen.isdisjoint(edited):
            return True
        if WHOLE in seen or SOME_ROW in seen or (SOME_ROW in edited and seen != {LENGTH}):
            return True
    return False
