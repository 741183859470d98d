"""What each value of a program depends on, and which values a search cannot know.

A value is *opaque* if it comes from the clock, from a continuous or unbounded draw, or from a
stream's turn. A truth is never opaque: a test of an opaque value is *guessed*, both ways.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from verides.checking.exploration.units import Role, Unit
from verides.checking.properties import LOOPS
from verides.compiler import Program, Unsupported, actions
from verides.compiler.actions import Compute, Exit, operation
from verides.compiler.ir import (
    BOOL,
    FLOAT,
    Block,
    Branch,
    Function,
    Instruction,
    Jump,
    Operand,
    Return,
    Rows,
    Var,
)
from verides.compiler.operations import ROWS

Node: TypeAlias = Hashable
"""A variable, a column of rows, an instruction that has no result, or a block for its branch."""
Graph: TypeAlias = Mapping[Node, Sequence[Node]]
_WIDEST_DRAW = 4096


def reach(graph: Graph, roots: Iterable[Node], known: Iterable[Node] = ()) -> set[Node]:
    """All that the roots lead to, and those `known`, which lead nowhere."""
    found, waiting = set(known), list(roots)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += graph.get(node, ())
    return found


def reversed_graph(graph: Graph) -> Graph:
    turned = defaultdict(list)
    for node, others in graph.items():
        for other in others:
            turned[other].append(node)
    return turned


def joins(function: Function) -> dict[Block, Block | None]:
    """For each block that can return, the next block on every way by which it does."""
    ends = [block for block in function.blocks if isinstance(block.ending, Return)]
    before = reversed_graph({block: block.successors for block in function.blocks})
    live = reach(before, ends)
    bits = {block: 1 << place for place, block in enumerate(function.blocks)}
    after = {block: bits[block] if block in ends else -1 for block in bits if block in live}
    changed = True
    while changed:
        changed = False
        for block in reversed(after):
            common = -1 if block.successors else 0
            for successor in block.successors:
                common &= after.get(successor, -1)
            changed |= after[block] != common | bits[block]
            after[block] = common | bits[block]
    owners = {passed: block for block, passed in after.items()}
    return {block: owners.get(passed & ~bits[block]) for block, passed in after.items()}


class Dependence:
    def __init__(self, program: Program, units: Sequence[Unit]) -> None:
        self.program, self.units = program, units
        self.arguments = [
            event.fire.parameters[1:] if event.fire else () for event in program.events
        ]
        self.joins = {unit.function: joins(unit.function) for unit in units}
        self._classes: dict[Var, Var] = {}
        self._columns: dict[Var, list[Var]] = {}
        self.holders: dict[Instruction, Var] = {}
        """For an operation on rows, a variable with the columns that it works on."""
        moves = [move for unit in units for move in self._moves(unit)]
        for target, value in moves:
            self._unite(target, value)
        self._flow: dict[Node, list[Node]] = defaultdict(list)
        for target, value in moves:
            self._flow[target].append(value)
        done = [each for unit in units for each in unit.function.instructions]
        for instruction in done:
            self._trace(instruction)
        self.opaque = self._opaque(done)

        self.needs: dict[Node, list[Node]] = defaultdict(list)
        for node, others in self._flow.items():
            self.needs[node] = [o for o in others if isinstance(o, Var | tuple) and self.knows(o)]
        self.control: list[Node] = []
        self.checks: dict[str | Exit, list[Node]] = defaultdict(list)
        self.guesses: set[Node] = set()
        self.stores: set[Node] = {*program.leaves, *(v for each in self.arguments for v in each)}
        """What costs states to keep: leaves, arguments, columns and draws."""
        self.stores.update(node for node in self._flow if isinstance(node, tuple))
        for unit in units:
            self._survey(unit)

    def knows(self, node: Node) -> bool:
        return node not in self.opaque

    # Rows that meet have the same columns kept, so they form one class.

    def _class(self, var: Var) -> Var:
        while var in self._classes:
            var = self._classes[var]
        return var

    def columns(self, rows: Var) -> list[tuple[Node, Var]]:
        """Each column's node, and a variable that stands for its values."""
        root = self._class(rows)
        if root not in self._columns:
            kinds = root.type.columns if isinstance(root.type, Rows) else ()
            self._columns[root] = [Var(kind) for kind in kinds]
        return [((root, place), var) for place, var in enumerate(self._columns[root])]

    def _unite(self, first: Operand, second: Operand) -> None:
        if isinstance(first, Var) and isinstance(second, Var) and isinstance(first.type, Rows):
            pairs = list(zip(self.columns(first), self.columns(second), strict=True))
            if self._class(first) is not self._class(second):
                self._classes[self._class(second)] = self._class(first)
                for (_, mine), (_, theirs) in pairs:
                    self._unite(mine, theirs)

    def _moves(self, unit: Unit) -> Iterator[tuple[Var, Operand]]:
        """Each variable with a value that it is given as it stands."""
        for block in unit.function.blocks:
            if isinstance(block.ending, Jump):
                yield from zip(block.ending.target.parameters, block.ending.args, strict=True)
            elif isinstance(block.ending, Return):
                yield from zip(unit.targets, block.ending.args, strict=True)
            for each in block.instructions:
                if isinstance(each.action, actions.Schedule):
                    yield from zip(self.arguments[each.action.rule], each.args[2:], strict=True)
                elif operation(each) == "select":
                    yield from ((each.results[0], arg) for arg in each.args[1:])
                elif operation(each) in ROWS:
                    self._classify(each)

    def _classify(self, each: Instruction) -> None:
        name, rows = operation(each), each.args[0]
        holder = self.holders[each] = Var(rows.type)  # type: ignore[union-attr]
        self._unite(holder, rows)
        if name not in ("get", "length"):
            self._unite(holder, each.results[0])
        if name == "concat":
            self._unite(holder, each.args[1])
        if name in ("get", "set", "insert"):
            cells = each.results if name == "get" else each.args[2:]
            for (_, column), cell in zip(self.columns(holder), cells, strict=True):
                self._unite(column, cell)

    def _trace(self, each: Instruction) -> None:
        name, flow = operation(each), self._flow
        if name in ("get", "set", "insert"):
            cells = each.results if name == "get" else each.args[2:]
            for (column, _), cell in zip(self.columns(self.holders[each]), cells, strict=True):
                flow[cell if name == "get" else column].append(column if name == "get" else cell)
        elif isinstance(each.action, Compute | actions.Sample | actions.Pending):
            flow[each.results[0]] += each.args
            if isinstance(each.action, actions.Pending):
                flow[each.results[0]] += self.arguments[each.action.rule][: len(each.args)]

    def _opaque(self, done: Sequence[Instruction]) -> set[Node]:
        timed = (Role.START, Role.FIRE, Role.START_TIMER)
        sources: list[Node] = [u.function.parameters[0] for u in self.units if u.role in timed]
        sources += [each.results[0] for each in done if _is_boundless(each)]
        numbers = {
            node: [other for other in others if isinstance(other, Var | tuple)]
            for node, others in self._flow.items()
            if not (isinstance(node, Var) and (node.type is BOOL or isinstance(node.type, Rows)))
        }
        return reach(reversed_graph(numbers), sources)

    # Control.

    def _survey(self, unit: Unit) -> None:
        function, needs = unit.function, self.needs
        deciders: dict[Block, list[Node]] = defaultdict(list)
        onward: Graph = {block: block.successors for block in function.blocks}
        for block in function.blocks:
            if isinstance(block.ending, Branch):
                join = self.joins[function].get(block)
                for inner in reach(onward, block.successors, [join]) - {join}:
                    deciders[inner].append(block)  # type: ignore[index]
        for block in function.blocks:
            if block.is_open:  # A search that keeps these and ends has seen the loop end.
                self.checks[LOOPS] += deciders[block]
            if isinstance(block.ending, Branch):
                needs[block] += [*self._known([block.ending.condition]), *deciders[block]]
            elif isinstance(block.ending, Jump):
                for parameter in block.ending.target.parameters:
                    needs[parameter] += deciders[block]
            for each in block.instructions:
                used = self._known(self._uses(each))
                for node in each.results or [each]:
                    needs[node] += [*used, *deciders[block]]
        if unit.role is Role.WATCH:
            self.checks[str(unit.subject)] += unit.targets
        elif unit.role is Role.GUARD:
            self._insist(unit.targets, f"the number of timers of {function.name}")
            self.control += unit.targets
        elif unit.role is Role.FIRE and self.program.events[int(unit.subject)].rule.when:
            self.control += function.parameters[1:]

    def _known(self, operands: Iterable[Operand]) -> list[Node]:
        return [each for each in operands if isinstance(each, Var) and self.knows(each)]

    def _insist(self, operands: Sequence[Operand], what: str) -> None:
        if not all(map(self.knows, operands)):
            raise Unsupported(f"exploring, where {what} depends on the clock or a continuous draw")

    def _uses(self, each: Instruction) -> Sequence[Operand]:
        """The operands without which it cannot be done. Notes what else there is to know of it."""
        name, used = operation(each), each.args
        match each.action:
            case actions.Require(contract):
                self.checks[contract].append(each)
            case actions.Schedule():
                self._insist(used[:2], "an event's priority")
                self.control.append(each)
                return used[:2]
            case actions.Alter(_, rule):
                self.control.append(each)
                pairs = zip(used, self.arguments[rule], strict=False)
                return [var for pair in pairs if all(map(self.knows, pair)) for var in pair]
            case actions.Stop():
                self.control.append(each)
            case actions.Delay():
                return used[:2]
            case actions.Choose() | actions.Sample():
                self.stores.update(each.results)
            case Compute():
                used = used[:2] if name in ("set", "insert") else used
                if name == "slice":
                    self._insist(used, "the end of a slice")
                if not all(map(self.knows, used)):
                    self.guesses.update(each.results)
        return used


def _is_boundless(each: Instruction) -> bool:
    if not isinstance(each.action, actions.Sample):
        return isinstance(each.action, actions.Turn)
    bounds = [bound for bound in each.args if isinstance(bound, float)]
    is_wide = len(bounds) == 2 and bounds[1] - bounds[0] >= _WIDEST_DRAW
    return each.results[0].type is FLOAT or is_wide or not all(map(math.isfinite, bounds))
