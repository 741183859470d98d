"""The part of a program that a search keeps: what control reads, and the checks it can afford."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from verides.checking.exploration.dependence import Dependence, Node, reach, reversed_graph
from verides.checking.exploration.units import Role
from verides.compiler.actions import Exit, operation
from verides.compiler.ir import INT, Instruction, Jump, Operand, Return, Rows, Type, Var


class Slice:
    def __init__(
        self,
        dependence: Dependence,
        wanted: Callable[[str], bool],
        *,
        with_counters: bool = False,
        whole: bool = False,
    ) -> None:
        """A wanted check is kept unless it takes a guess or a counter, and any other if it is free.

        With `whole`, every part of the state is kept that can be known.
        """
        self.dependence = dependence
        needs, checks = dependence.needs, dependence.checks
        roots = [*dependence.control, *(filter(dependence.knows, self._state()) if whole else ())]
        self.kept = reach(needs, roots)
        users = reversed_graph(needs)

        def keep(names: Iterable[str | Exit], too_costly: Iterable[Node]) -> None:
            barred = reach(users, too_costly, self.kept) - self.kept
            chosen = [node for name in names for node in checks[name] if node not in barred]
            self.kept = reach(needs, chosen, self.kept)

        counters = () if with_counters or whole else counters_of(dependence)
        names = [name for name in checks if isinstance(name, Exit) or wanted(name)]
        keep(names, [*dependence.guesses, *counters])
        keep(checks, [*dependence.guesses, *dependence.stores])
        self.unchecked = [name for name in checks if not self.kept.issuperset(checks[name])]

    def _state(self) -> Iterator[Node]:
        waiting = list(self.dependence.program.leaves)
        waiting += [var for each in self.dependence.arguments for var in each]
        yield from waiting
        while waiting:
            for node, column in self.dependence.columns(waiting.pop()):
                waiting.append(column)
                yield node

    def columns(self, rows: Var) -> list[tuple[int, Var]]:
        """The place of each that is kept, and a variable that stands for its values."""
        columns = enumerate(self.dependence.columns(rows))
        return [(place, var) for place, (node, var) in columns if node in self.kept]

    def type_of(self, var: Var) -> Type:
        """Rows of which no column is kept are only their length."""
        if not isinstance(var.type, Rows):
            return var.type
        columns = tuple(self.type_of(column) for _, column in self.columns(var))
        return Rows(columns) if columns else INT


def counters_of(dependence: Dependence) -> list[Node]:
    """The leaves that are added to, and never taken from or set. It is a guess at what grows."""
    sources: dict[Node, list[Operand]] = defaultdict(list)
    made: dict[Node, Instruction] = {}
    for unit in dependence.units:
        for block in unit.function.blocks if unit.role is Role.FIRE else ():
            made |= {each.results[0]: each for each in block.instructions if each.results}
            if isinstance(ending := block.ending, Jump | Return):
                targets = ending.target.parameters if isinstance(ending, Jump) else unit.targets
                for target, value in zip(targets, ending.args, strict=True):
                    sources[target].append(value)

    def grows(leaf: Var) -> bool:
        seen, waiting, is_added_to = {leaf}, list(sources[leaf]), False
        while waiting:
            value = waiting.pop()
            if not isinstance(value, Var):
                return False
            if value in seen:
                continue
            seen.add(value)
            name = operation(made[value]) if value in made else ""
            if name == "add":
                args = made[value].args
                if any(isinstance(arg, int | float) and arg < 0 for arg in args):
                    return False
                is_added_to = True
                waiting += [arg for arg in args if leaf in reach(flow, [arg])]
            elif name == "select":
                waiting += made[value].args[1:]
            elif value in sources and value not in leaves:
                waiting += sources[value]
            else:
                return False
        return is_added_to

    leaves = set(dependence.program.leaves)
    flow: dict[Node, Sequence[Node]] = {var: each.args for var, each in made.items()}
    flow |= {var: values for var, values in sources.items() if var not in leaves}
    stored = [node for node in dependence.stores if isinstance(node, tuple)]
    return [*filter(grows, leaves), *(c for c in stored if _column_grows(c, dependence, made))]


def _column_grows(column: Node, dependence: Dependence, made: dict[Node, Instruction]) -> bool:
    """Whether all that is stored in it is a sum with one of its own items."""
    sums = [made.get(value) for value in dependence.needs[column]]
    return bool(sums) and all(
        each is not None
        and operation(each) == "add"
        and any(column in dependence.needs[arg] for arg in each.args if isinstance(arg, Var))
        for each in sums
    )
