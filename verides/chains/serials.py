"""Finds the counters that hand out tickets or ids, of which control reads only the order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verides.checking.exploration.dependence import Dependence, Node
from verides.compiler import actions
from verides.compiler.actions import operation
from verides.compiler.ir import INT, Instruction, Jump, Operand, Return, Rows, Var
from verides.compiler.operations import COMPARISONS


class Serial(NamedTuple):
    counter: Var
    members: frozenset[Node]
    """The variables and columns that hold its numbers."""
    misuses: frozenset[Node]
    """Whatever reads more of them than their order."""


class Links:
    """Which integers are copied to or compared with which, and with what sign."""

    def __init__(self, dependence: Dependence) -> None:
        self.dependence = dependence
        self.links: dict[Node, list[tuple[Node, int]]] = defaultdict(list)
        self.constants: dict[Node, list[int]] = defaultdict(list)
        self.copies: dict[Node, list[Operand]] = defaultdict(list)
        self.steps: dict[Node, Var] = {}
        """For a sum with a positive constant, its other term."""
        self.made_otherwise: set[Node] = set()
        self.other_uses: dict[Node, list[Node]] = defaultdict(list)
        for unit in dependence.units:
            for block in unit.function.blocks:
                if isinstance(ending := block.ending, Jump | Return):
                    targets = ending.target.parameters if isinstance(ending, Jump) else unit.targets
                    for target, value in zip(targets, ending.args, strict=True):
                        self._copy(target, value)
                for each in block.instructions:
                    self._follow(each)
        # Members of families and the answers of guards mean what they say.
        for rule, own in zip(dependence.program.plan.rules, dependence.arguments, strict=True):
            self.made_otherwise.update(own if rule.when else ())
        for unit in dependence.units:
            if unit.function not in (event.fire for event in dependence.program.events):
                self.made_otherwise.update(unit.function.parameters)
                self.made_otherwise.update(set(unit.targets) - set(dependence.program.leaves))

    def _link(self, node: Node, other: Node, sign: int = 1) -> None:
        for first, second in ((node, other), (other, node)):
            if isinstance(first, Var | tuple) and isinstance(second, Var | tuple):
                self.links[first].append((second, sign))
            elif isinstance(second, int | float):
                self.constants[first].append(sign * second)  # type: ignore[arg-type]

    def _copy(self, target: Var, value: Operand) -> None:
        if target.type is INT:
            self._link(target, value)
            self.copies[target].append(value)
        elif isinstance(target.type, Rows) and not isinstance(value, Var):
            self._hold_table(target, value)

    def _hold_table(self, holder: Var, table: Operand) -> None:
        for row in getattr(table, "rows", ()):
            for (column, _), cell in zip(self.dependence.columns(holder), row, strict=True):
                self._link(column, cell)

    def _follow(self, each: Instruction) -> None:
        name, args, rest = operation(each), each.args, each.args
        variables = [arg for arg in args if isinstance(arg, Var)]
        constants = [arg for arg in args if type(arg) is int]
        if holder := self.dependence.holders.get(each):
            for arg in args:
                self._hold_table(holder, arg)
        if name in ("get", "set", "insert") and holder:
            cells, rest = each.results if name == "get" else args[2:], args[:2]
            for (column, _), cell in zip(self.dependence.columns(holder), cells, strict=True):
                self._link(column, cell)
        elif name == "select":
            for arg in args[1:]:
                self._copy(each.results[0], arg)
            return
        elif name in COMPARISONS:
            self._link(args[0], args[1])
            return
        elif name == "neg" or (name == "mul" and variables and constants in ([1], [-1])):
            self._link(
                each.results[0], args[0] if name == "neg" else variables[0], *constants or [-1]
            )
            return
        elif name == "add" and variables and constants and constants[0] > 0:
            self.steps[each.results[0]] = variables[0]
            self.other_uses[variables[0]].append(each.results[0])
            return
        elif isinstance(each.action, actions.Schedule | actions.Alter | actions.Pending):
            skipped = 2 * isinstance(each.action, actions.Schedule)
            own, rest = self.dependence.arguments[each.action.rule], args[:skipped]
            for var, arg in zip(own, args[skipped:], strict=False):
                self._copy(var, arg)
        if name != "get":
            self.made_otherwise.update(each.results)
        for arg in rest:
            if isinstance(arg, Var):
                self.other_uses[arg] += each.results or [each]

    def _next_values(self, counter: Var) -> set[Node] | None:
        """All that the counter can be set to, if each is its own value plus a constant."""
        found: set[Node] = {counter}
        waiting, stores = list(self.copies[counter]), self.dependence.stores
        for value in waiting:
            if isinstance(value, Var) and value not in found:
                found.add(value)
                if value in stores or not (value in self.steps or value in self.copies):
                    return None
                waiting += [self.steps[value]] if value in self.steps else self.copies[value]
        # The one constant is its first value.
        is_reset = sum(not isinstance(value, Var) for value in waiting) > 1
        return None if is_reset or found.isdisjoint(self.steps) else found

    def serial(self, counter: Var) -> Serial | None:
        if (own := self._next_values(counter)) is None:
            return None
        signs = dict.fromkeys(own, 1)
        waiting = list(signs)
        for node in waiting:
            for other, sign in self.links[node]:
                if other not in signs:
                    waiting.append(other)
                if signs.setdefault(other, sign * signs[node]) != sign * signs[node]:
                    return None
        for node, sign in signs.items():
            constants = [sign * number for number in self.constants[node]]
            if node is counter:
                constants.remove(next(c for c in self.copies[node] if not isinstance(c, Var)))  # type: ignore[arg-type]
            is_foreign = node in self.made_otherwise or (node in self.steps and node not in own)
            if is_foreign or max(constants, default=0) > 0 or getattr(node, "type", INT) is not INT:
                return None
            if sign < 0 and node in self.dependence.stores:
                return None
        misuses = {use for node in signs for use in self.other_uses[node]} - own
        return Serial(counter, frozenset(signs), frozenset(misuses))


def _out_of_reach(dependence: Dependence) -> set[Node]:
    """Renumbering reaches into rows, but not into rows within rows or within arguments."""
    holders = [var for leaf in dependence.program.leaves for _, var in dependence.columns(leaf)]
    holders += [var for each in dependence.arguments for var in each]
    hidden: set[Node] = set()
    for holder in holders:
        for column, var in dependence.columns(holder):
            hidden.add(column)
            holders.append(var)
    return hidden


def serials(dependence: Dependence, counters: list[Var], control: set[Node]) -> Iterator[Serial]:
    links = Links(dependence)
    hidden = _out_of_reach(dependence)
    taken: set[Node] = set()
    for counter in counters:
        found = links.serial(counter)
        if not (found and found.misuses.isdisjoint(control) and taken.isdisjoint(found.members)):
            continue
        if hidden.isdisjoint(found.members):
            taken |= found.members
            yield found
