"""One question about one state has one answer, whichever function asks it.

A guard, its event and a claim often read the same item of a queue, or search it with the same loop.
A bag has no order and a loop is known only by its invariant, so each would get an answer of its
own. Here they are given the same variables.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from attrs import define, evolve, field, frozen

from verides.checking.proof.arithmetic import unknown
from verides.checking.proof.bags import Bag, Row, Value, pick
from verides.checking.proof.loops import Loop, raises
from verides.checking.proof.terms import BOOL, ZERO, Term, variable
from verides.compiler import ir
from verides.compiler.actions import Compute, Exit, Require

_BEYOND_VALUES = ("if_known", "copysign", "atan2")
"""These tell apart what terms do not: two NaNs, or the two zeros."""


@frozen(eq=False, slots=False)
class Scan:
    """An outermost loop that has no effects, so that its inputs decide how it ends."""

    blocks: tuple[ir.Block, ...]
    """Its head first. Those in which it raises are among them."""
    outputs: frozenset[ir.Var]
    has_twin: bool = False
    """Whether its function has another like it, as `t.index(x)` is like `x in t`."""

    @cached_property
    def _sources(self) -> dict[ir.Var, list[ir.Operand]]:
        """What each variable that it assigns is made from."""
        sources: dict[ir.Var, list[ir.Operand]] = {}
        for block in self.blocks:
            sources |= {parameter: [] for parameter in block.parameters}
            sources |= {var: [*each.args] for each in block.instructions for var in each.results}
        for block in self.blocks:
            if isinstance(jump := block.ending, ir.Jump):
                for parameter, arg in zip(jump.target.parameters, jump.args, strict=True):
                    sources[parameter].append(arg)
        return sources

    def _slice(self, wanted: Sequence[ir.Var]) -> set[ir.Var]:
        """The variables that decide these, and which way it goes."""
        stack: list[ir.Operand] = [*wanted]
        for block in self.blocks:
            stack += (each.args[0] for each in block.instructions if not each.results)
            stack += [block.ending.condition] if isinstance(block.ending, ir.Branch) else []
        found = set()
        while stack:
            if isinstance(var := stack.pop(), ir.Var) and var not in found:
                found.add(var)
                stack += self._sources.get(var, ())
        return found

    def question(self, values: Mapping[Any, Value], *wanted: ir.Var) -> Hashable:
        """The same for two loops only if they go the same way, and give these the same values.

        `values` are as on entry. What else a loop works out makes no difference.
        """
        needed, places = self._slice(wanted), {block: at for at, block in enumerate(self.blocks)}
        numbers: dict[ir.Var, int] = {}

        def spelt(operands: Iterable[ir.Operand]) -> Hashable:
            return tuple(map(spell, operands))

        def spell(operand: ir.Operand) -> Hashable:
            if not isinstance(operand, ir.Var):
                return repr(operand.rows if isinstance(operand, ir.Table) else operand)
            if operand not in self._sources:
                return values[operand]
            return numbers.setdefault(operand, len(numbers))

        text: list[Hashable] = [tuple(values[p] for p in self.blocks[0].parameters if p in needed)]
        for block in self.blocks:
            text.append(spelt(parameter for parameter in block.parameters if parameter in needed))
            for each in block.instructions:
                if not each.results or not needed.isdisjoint(each.results):
                    text.append((_doing(each.action), spelt(each.args), spelt(each.results)))
            match block.ending:
                case ir.Jump(target, args):
                    pairs = zip(target.parameters, args, strict=True)
                    text.append(spelt(arg for parameter, arg in pairs if parameter in needed))
                case ir.Branch(condition):
                    text.append(spell(condition))
            text.append(("to", *map(places.get, block.successors)))
        return *text, spelt(wanted)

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
        later = (var for block in function.blocks if block not in within for var in block.operands)
        outputs = frozenset(var for var in later if isinstance(var, ir.Var) and var in assigned)
        is_pure = all(_is_pure(each.action) for block in blocks for each in block.instructions)
        if is_pure and all(isinstance(var.type, ir.Scalar) for var in outputs):
            scans[head] = Scan(blocks, outputs)
    outlines = {head: scan.question(defaultdict(lambda: ZERO)) for head, scan in scans.items()}
    alike = Counter(outlines.values())
    return {head: evolve(scan, has_twin=alike[outlines[head]] > 1) for head, scan in scans.items()}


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


class Ending(NamedTuple):
    """How a scan ends on some inputs."""

    forks: Sequence[Term]
    results: Mapping[ir.Var, Term]

    def way(self, number: int) -> tuple[Term, ...]:
        """The path by which it takes one of its exits."""
        return *(~fork for fork in self.forks[:number]), *self.forks[number : number + 1]


@define
class Shared:
    """What the functions of one encoding have asked of the state that they all start from."""

    leaves: Sequence[Value]
    _rows: dict[tuple[Bag, Term], tuple[Term, Row]] = field(factory=dict)
    _forks: dict[Hashable, list[Term]] = field(factory=dict)
    _results: dict[Hashable, Term] = field(factory=dict)

    def row(self, bag: Bag, at: Term) -> tuple[Term, Row]:
        """As `pick` gives it."""
        if bag not in self.leaves:
            return pick(bag)
        if (bag, at) not in self._rows:
            self._rows[bag, at] = pick(bag)
        return self._rows[bag, at]

    def ending(self, scan: Scan, values: Mapping[Any, Value], is_guard: bool) -> Ending | None:
        """Only scans that may be repeated are remembered: those of guards, and twins."""
        if (question := scan.question(values)) not in self._forks:
            if not (is_guard or scan.has_twin):
                return None
            self._forks[question] = [variable("exit", BOOL) for _ in scan.exits[1:]]
        results = {
            var: self._results.setdefault(scan.question(values, var), unknown("found", var.type))
            for block in scan.blocks
            for var in _assigned(block)
            if var in scan.outputs and isinstance(var.type, ir.Scalar)
        }
        return Ending(self._forks[question], results)
