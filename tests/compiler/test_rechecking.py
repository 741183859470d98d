"""An event that edits a few items of a long tuple checks those alone, and misses nothing."""

from typing import Annotated

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.compiler.interpreter import Failed, assert_well_formed, interpret
from verides.compiler import compile_model
from verides.compiler.operations import OPERATIONS
from verides.kernel.contracts import Breach
from verides.kernel.keeping import check_value

SIZE = 40


@frozen
class Bin:
    held: Annotated[vd.Count, vd.Capacity(2)] = 1


@frozen
class Store:
    counts: tuple[vd.Count, ...] = (1,) * SIZE
    array: vd.Array[vd.Count] = vd.Array([1] * SIZE)
    bins: tuple[Bin, ...] = (Bin(),) * SIZE
    line: Annotated[tuple[vd.Count, ...], vd.Capacity(SIZE + 1)] = (1,) * SIZE
    fixed: tuple[int, int, int, int, vd.Count, int] = (0,) * 6


def moves(s, i, j):
    counts = list(s.counts)
    counts[i] -= 2
    if j >= 0:
        counts[j] += 1
    return evolve(s, counts=tuple(counts))


def sets_an_array(s, i, j):
    return evolve(s, array=s.array.set(i, j)) if i else s


def replaces_a_record(s, i, j):
    return evolve(s, bins=(*s.bins[:i], Bin(j), *s.bins[i + 1 :]))


def queues(s, i, j):
    return evolve(s, line=(*s.line[i:], j, 0))


def sets_a_position(s, i, j):
    fixed = list(s.fixed)
    fixed[i + 2] = j
    return evolve(s, fixed=tuple(fixed))


def swaps_fields(s, i, j):
    return evolve(s, counts=(*s.fixed, j), fixed=(0, 0, 0, 0, 0, -i))


def rebuilds(s, i, j):
    return evolve(s, counts=tuple(n + j for n in s.counts))


def program_of(change):
    def event(s, now, i, j):
        return change(s, i, j), []

    return compile_model(
        vd.Model(initial=Store(), events=[event], start=[vd.schedule(event, 0, 0)])
    )


def broken(program, i, j):
    """The contract that fails, in the event or in a check that it leaves to the engine."""
    (event,), leaves = program.events, program.state.encode(Store())
    values = dict(zip((*program.leaves, *event.fire.parameters), (*leaves, 0.0, i, j), strict=True))
    try:
        for place, value in zip(event.writes, interpret(event.fire, values), strict=True):
            values[program.leaves[place]] = value
        for check in program.field_checks:
            if check not in event.checked and not check.reads.isdisjoint(event.writes):
                interpret(check, values)
    except Failed as failure:
        return failure.contract
    return None


@pytest.mark.parametrize(
    "change",
    [moves, sets_an_array, replaces_a_record, queues, sets_a_position, swaps_fields, rebuilds],
)
def test_finds_what_the_kernel_finds(change):
    program, found = program_of(change), set()
    assert_well_formed(program.events[0].fire, program.leaves)
    for i in range(3):
        for j in range(-2, 4):
            try:
                expected = check_value(change(Store(), i, j), None, "the state")
            except Breach as breach:
                expected = breach.contract
            assert broken(program, i, j) == expected, (i, j)
            found.add(expected)
    assert len(found) > 1


@pytest.mark.parametrize("change", [sets_an_array, replaces_a_record, queues])
def test_reads_few_rows(change, monkeypatch):
    program, rows = program_of(change), []
    monkeypatch.setitem(OPERATIONS, "get", lambda table, at: rows.append(at) or table[at])
    assert broken(program, 2, 1) is None
    assert len(rows) < 5
