"""The part of a program that its chain keeps: control, and each measure that can be known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from verides.chains import laws
from verides.chains.serials import serials
from verides.checking.exploration.dependence import Dependence, Node, reach, reversed_graph
from verides.checking.exploration.slicing import Slice, counters_of
from verides.checking.exploration.units import Role, Unit, units_of
from verides.compiler import Program, actions
from verides.compiler.actions import Exit
from verides.compiler.ir import FLOAT, Instruction, Operand, Var
from verides.kernel.model import Model

TIMESTAMP = "it depends on the clock, a continuous draw or a Sequence"
COUNTER = "it depends on a counter that only grows"


def _units(model: Model[Any], program: Program) -> Iterator[Unit]:
    """As for a search, but weights and averages keep their values, and no claim is looked for."""
    assert program.start
    units = list(units_of(program, program.start, model.initial))
    for unit in units[: len(units) - len(program.averages)]:
        weight = unit.role is Role.GUARD and program.events[int(unit.subject)].weight
        if weight:
            yield Unit(Role.GUARD, weight, (Var(FLOAT),), unit.subject)
        elif unit.role is not Role.WATCH:
            yield unit
    for number, function in enumerate(program.averages):
        yield Unit(Role.WATCH, function, (Var(FLOAT),), number)


class _Dependence(Dependence):
    def _uses(self, each: Instruction) -> Sequence[Operand]:
        if isinstance(each.action, actions.Delay):
            return [*each.args[:2], *laws.parameters(each).values()]
        if isinstance(each.action, actions.Record):
            return each.args[:-1]  # How often it is made may be known, though its value is not.
        return super()._uses(each)


class ChainSlice(Slice):
    def __init__(self, model: Model[Any], program: Program, with_counters: bool) -> None:
        laws.prepare(program)
        self.dependence = dependence = _Dependence(program, list(_units(model, program)))
        needs, knows = dependence.needs, dependence.knows
        self.averages = [unit for unit in dependence.units if unit.role is Role.WATCH]
        for unit in self.averages:
            del dependence.checks[str(unit.subject)]
        self.kept = reach(needs, dependence.control)
        users, counters = reversed_graph(needs), counters_of(dependence)
        growing = [leaf for leaf in program.leaves if leaf in counters and leaf in self.kept]
        self.serials = list(serials(dependence, growing, self.kept)) if growing else []
        self.growing = set(growing) - {serial.counter for serial in self.serials}
        """The counters of which control reads more than an order."""
        misuses = [node for serial in self.serials for node in serial.misuses]
        self._guessed = reach(users, dependence.guesses, self.kept) - self.kept
        too_costly = misuses if with_counters else [*counters, *misuses]
        self._endless = reach(users, too_costly, self.kept) - self.kept

        self.lacking: dict[Node, str] = {}
        """Why a record, its value or an average cannot be known."""
        self.records = [
            each
            for unit in dependence.units
            for each in unit.function.instructions
            if isinstance(each.action, actions.Record)
        ]
        for each in self.records:
            if len(each.args) > 2 or not all(map(knows, each.args[:-1])):
                self.lacking[each] = "the chain cannot tell its keys"
            elif self._keep(each) and isinstance(each.args[-1], Var):
                self._keep(each.args[-1])
        for unit in self.averages:
            self._keep(unit.targets[0])
        for name, nodes in dependence.checks.items():
            if isinstance(name, Exit):
                for node in nodes:
                    self._keep(node)
        # A contract that costs no states is checked, since a run would end where it breaks.
        costly = reach(users, [*dependence.guesses, *dependence.stores, *misuses], self.kept)
        checks = [node for nodes in dependence.checks.values() for node in nodes]
        self.kept = reach(needs, (node for node in checks if node not in costly), self.kept)
        self.unchecked = [
            n for n, own in dependence.checks.items() if not self.kept.issuperset(own)
        ]

    def _keep(self, node: Node) -> bool:
        if not self.dependence.knows(node) or node in self._guessed:
            self.lacking[node] = TIMESTAMP
        elif node in self._endless:
            self.lacking[node] = COUNTER
        else:
            self.kept = reach(self.dependence.needs, [node], self.kept)
        return node not in self.lacking
