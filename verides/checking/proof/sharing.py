"""One question about one state has one answer, whichever function asks it.

A guard, its event and a claim often read the same item of a queue, or search it with the same loop.
A bag has no order and a loop is known only by its invariant, so each would get an answer of its
own. Here they are given the same variables.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from attrs import define, field, frozen

from verides.checking.proof.arithmetic import unknown
from verides.checking.proof.bags import Bag, Row, Value, pick
from verides.checking.proof.loops import Loop, raises
from verides.checking.proof.terms import BOOL, Term, variable
from verides.compiler import ir
from verides.compiler.actions import Compute, Exit, Require

_BEYOND_VALUES = ("if_known", "copysign", "atan2")
"""These tell apart what terms do not: two NaNs, or the two zeros."""


@frozen(eq=False, slots=False)
class Scan:
    """An outermost loop that has no effects, so that its inputs decide how it ends."""

    blocks: tuple[ir.Block, ...]
    """Its head first. Those in which it raises are among them."""
    inputs: tuple[ir.Var, ...]
    outputs: frozenset[ir.Var]

    @cached_property
    def numbers(self) -> dict[ir.Var, int]:
        assigned = (var for block in self.blocks for var in _assigned(block))
        return {var: at for at, var in enumerate(dict.fromkeys((*self.inputs, *assigned)))}

    @cached_property
    def spelling(self) -> Hashable:
        """The same for two loops only if they do the same."""
        places = {block: at for at, block in enumerate(self.blocks)}

        def spelt(operand: ir.Operand) -> Hashable:
            if isinstance(operand, ir.Var):
                return self.numbers[operand]
            return repr(operand.rows) if isinstance(operand, ir.Table) else repr(operand)

        return tuple(
            (
                len(block.parameters),
                tuple((_doing(each.action), len(each.args)) for each in block.instructions),
                tuple(map(spelt, block.operands)),
                tuple(map(places.get, block.successors)),
            )
            for block in self.blocks
        )

    @cached_property
    def exits(self) -> list[tuple[ir.Block, ir.Block]]:
        """Each is a branch, to a block that has no other way in."""
        ways = ((last, target) for last in self.blocks for target in last.successors)
        return [(last, target) for last, target in ways if target not in self.blocks]

    def results(self, last: ir.Block) -> list[ir.Var]:
        """The outputs that have a value whenever it ends in this block."""
        dominators: dict[ir.Block, set[ir.Block]] = {}
        for block in self.blocks:
            above = [found for before, found in dominators.items() if block in before.successors]
            dominators[block] = {block}.union(set.intersection(*above) if above else ())
        ahead = (block for block in self.blocks if block in dominators[last])
        return [var for block in ahead for var in _assigned(block) if var in self.outputs]


def _assigned(block: ir.Block) -> Iterator[ir.Var]:
    yield from block.parameters
    for instruction in block.instructions:
        yield from instruction.results


def scans_of(function: ir.Function, loops: Mapping[ir.Block, Loop]) -> dict[ir.Block, Scan]:
    """By head."""
    scans = {}
    for head, loop in loops.items():
        if any(head in other.body for other in loops.values() if other is not loop):
            continue
        within = loop.body.union(filter(raises, (s for b in loop.body for s in b.successors)))
        blocks = tuple(block for block in function.blocks if block in within)
        assigned = {var for block in blocks for var in _assigned(block)}
        used = (var for block in blocks for var in block.operands if isinstance(var, ir.Var))
        later = (var for block in function.blocks if block not in within for var in block.operands)
        outputs = frozenset(var for var in later if isinstance(var, ir.Var) and var in assigned)
        is_pure = all(_is_pure(each.action) for block in blocks for each in block.instructions)
        if is_pure and all(isinstance(var.type, ir.Scalar) for var in outputs):
            inputs = (*head.parameters, *(var for var in used if var not in assigned))
            scans[head] = Scan(blocks, tuple(dict.fromkeys(inputs)), outputs)
    return scans


def _is_pure(action: object) -> bool:
    if isinstance(action, Compute):
        return action.name not in _BEYOND_VALUES
    return isinstance(action, Require)


def _doing(action: object) -> Hashable:
    """Which contract an error breaks depends on the function that the loop is in."""
    return action.contract is Exit.LIMIT if isinstance(action, Require) else action


def in_order(function: ir.Function, scans: Mapping[ir.Block, Scan]) -> list[ir.Block]:
    """Its blocks, with all of a scan's before any that the scan leads to."""
    runs = (scans[block].blocks if block in scans else (block,) for block in function.blocks)
    return list(dict.fromkeys(block for run in runs for block in run))


@define
class Ending:
    """How a scan ends on some inputs."""

    _forks: list[Term] = field(factory=list)
    _results: dict[int, Term] = field(factory=dict)

    def way(self, number: int, count: int) -> tuple[Term, ...]:
        """The path by which it takes one of its exits."""
        while len(self._forks) < count - 1:
            self._forks.append(variable("exit", BOOL))
        forks = self._forks[: count - 1]
        return (*(~fork for fork in forks[:number]), *forks[number : number + 1])

    def result(self, scan: Scan, var: ir.Var) -> Term:
        assert isinstance(var.type, ir.Scalar)
        return self._results.setdefault(scan.numbers[var], unknown("found", var.type))


@define
class Shared:
    """What the functions of one encoding have asked of the state that they all start from."""

    leaves: Sequence[Value]
    _rows: dict[tuple[Bag, Term], tuple[Term, Row]] = field(factory=dict)
    _endings: dict[Hashable, Ending] = field(factory=dict)

    def row(self, bag: Bag, at: Term) -> tuple[Term, Row]:
        """As `pick` gives it."""
        if bag not in self.leaves:
            return pick(bag)
        if (bag, at) not in self._rows:
            self._rows[bag, at] = pick(bag)
        return self._rows[bag, at]

    def ending(self, scan: Scan, inputs: Sequence[Value], is_guard: bool) -> Ending | None:
        """Only the scans of guards are remembered, since steps take their answers for granted."""
        if any(isinstance(value, Bag) and value not in self.leaves for value in inputs):
            return None
        key = scan.spelling, *inputs
        return self._endings.setdefault(key, Ending()) if is_guard else self._endings.get(key)
