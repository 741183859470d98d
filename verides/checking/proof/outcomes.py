"""Where a path through a function has got to, and how paths that meet become one."""

from __future__ import annotations

from typing import Any, NamedTuple

from verides.checking.proof.bags import Value, choose
from verides.checking.proof.calendar import Cell
from verides.checking.proof.terms import TRUE, Term, all_of, any_of, ite
from verides.compiler import ir


class Outcome(NamedTuple):
    """Where a path has got to, or how a function returned."""

    path: tuple[Term, ...]
    values: tuple[Value, ...]
    cells: dict[Cell, Value]

    def by_place(self, target: ir.Block) -> dict[ir.Var | Cell, Value]:
        """What the block's parameters and the calendar's cells hold on arriving there."""
        named: dict[Any, Value] = dict(zip(target.parameters, self.values, strict=True))
        return named | self.cells


def merged(outcomes: list[Outcome], depth: int) -> Outcome:
    """One outcome for several paths, which exclude each other and agree up to `depth`."""
    if len(outcomes) == 1:
        return outcomes[0]
    first = outcomes[0].path
    while all(len(o.path) > depth and o.path[depth] is first[depth] for o in outcomes):
        depth += 1
    if len(first) > depth:
        alike = [o for o in outcomes if len(o.path) > depth and o.path[depth] is first[depth]]
    else:
        alike = outcomes[:1]
    a = merged(alike, depth)
    b = merged([o for o in outcomes if all(o is not each for each in alike)], depth)
    here, there = all_of(a.path[depth:]), all_of(b.path[depth:])
    if min(len(a.path), len(b.path)) > depth and a.path[depth] is ~b.path[depth]:
        condition = a.path[depth]
        either = ite(condition, all_of(a.path[depth + 1 :]), all_of(b.path[depth + 1 :]))
    else:
        condition, either = here, any_of((here, there))
    return Outcome(
        first[:depth] if either is TRUE else (*first[:depth], either),
        choose(condition, a.values, b.values),
        {cell: choose(condition, value, b.cells[cell]) for cell, value in a.cells.items()},
    )
