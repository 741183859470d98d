"""When a transition is enabled and what it does, as functions for the compiler.

Transitions that are only numbers are the rows of a `Table`, whose code is the same at any size.
One that has functions of its own is `Apart`. The game asks the same things of both.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from verides.kernel.truth import truth_of
from verides.kernel.values import Array
from verides.nets.marking import Marking
from verides.nets.moves import Arrows, Move, Pairs, arrows_of
from verides.nets.nodes import Mover

if TYPE_CHECKING:
    from verides.nets.net import PetriNet

UNLIMITED = 2**62


def allows(tokens: Array[int], needs: Pairs, limits: Pairs) -> bool:
    for row, least in needs:
        if tokens[row] < least:
            return False
    for row, limit in limits:  # noqa: SIM110
        if tokens[row] >= limit:
            return False
    return True


def enabling_tests(net: PetriNet, view: Callable[[Any], Any]) -> dict[str, Callable[[Any], bool]]:
    """What `m.enabled(name)` asks. `view` is how a transition's own functions see a marking."""

    def test(node: Mover, needs: Pairs, limits: Pairs) -> Callable[[Any], bool]:
        if not any(node.functions()):
            return lambda m: allows(m.tokens, needs, limits)
        apart = Apart(net, node, view)
        return lambda m: apart.enabled(m, 0)

    firsts = (first for first, *_ in net.moves_by_name.values())
    return {move.node.name: test(move.node, move.needs, move.limits) for move in firsts}


def changed(tokens: Array[int], changes: Pairs) -> Array[int]:
    for row, change in changes:
        tokens = tokens.set(row, tokens[row] + change)
    return tokens


def _degree(tokens: Array[int], needs: Pairs, servers: int) -> int:
    for row, least in needs:
        servers = min(servers, tokens[row] // least)
    return servers


def _servers(node: Any) -> int:
    return UNLIMITED if node.servers == math.inf else int(node.servers)


class Table:
    def __init__(self, net: PetriNet, nodes: Sequence[Mover]) -> None:
        moves = [net.moves_by_name[node.name] for node in nodes]
        # A place that many share is looked at last, so that few are asked again when it changes.
        takers = Counter(row for first, *_ in moves for row, _ in first.needs)
        self.needs = tuple(
            tuple(sorted(first.needs, key=lambda need: takers[need[0]])) for first, *_ in moves
        )
        self.limits = tuple(first.limits for first, *_ in moves)
        self.has_limits = any(self.limits)
        self.changes = tuple(first.changes for first, *_ in moves)
        self.endings = tuple(tuple(end.changes for end in ends) for _, *ends in moves)
        self.servers = tuple(map(_servers, nodes))

    def column(self, values: Sequence[Any]) -> Callable[[Marking, int], Any]:
        """A setting of each member, as a function of the state and the member."""
        listed = tuple(values)
        return lambda s, k: listed[k]

    def enabled(self, s: Marking, k: int) -> bool:
        return allows(s.tokens, self.needs[k], self.limits[k] if self.has_limits else ())

    def degree(self, s: Marking, k: int) -> int:
        return _degree(s.tokens, self.needs[k], self.servers[k])

    def fired(self, s: Marking, k: int) -> Array[int]:
        return changed(s.tokens, self.changes[k])

    def ended(self, s: Marking, k: int, branch: int) -> Array[int]:
        return changed(s.tokens, self.endings[k][branch])


class Ladder(Table):
    """A table of many priorities, the highest first. A member gives way to those above it."""

    def __init__(self, net: PetriNet, nodes: Sequence[Mover]) -> None:
        super().__init__(net, nodes)
        firsts = {node.priority: k for k, node in reversed(list(enumerate(nodes)))}
        self.above = tuple(firsts[node.priority] for node in nodes)

    def enabled(self, s: Marking, k: int) -> bool:
        if not Table.enabled(self, s, k):
            return False
        return not any(Table.enabled(self, s, other) for other in range(self.above[k]))


class _Way:
    """A firing, or an activity's start or one of its ends."""

    def __init__(self, move: Move, arrows: Arrows) -> None:
        self.changes, self.varying, self.resets = move.changes, move.varying, arrows.resets
        self.takes, self.gives = tuple(arrows.takes.items()), arrows.gives


class Apart:
    def __init__(self, net: PetriNet, node: Mover, view: Callable[[Marking], Marking]) -> None:
        arrows, moves = arrows_of(net, node), net.moves_by_name[node.name]
        first, move = arrows[0], moves[0]
        self.view, self.guard, self.servers = view, node.guard, _servers(node)
        self.complaint = f"an arc of {node.name} has a weight that is not a whole number, 0 or more"
        self.takes = tuple(first.takes.items())
        self.asks = tuple(pair for pair in self.takes if callable(pair[1]))
        self.inhibitors = tuple(pair for pair in first.inhibitors.items() if callable(pair[1]))
        self.needs, self.limits = move.needs, move.limits
        self.rooms = tuple((r, net.capacities[r]) for r in move.varying if r in net.capacities)
        self.has_varying_arcs = bool(self.asks or self.inhibitors or self.rooms)
        ways = list(map(_Way, moves, arrows))
        self.first, self.endings = ways[0], tuple(ways[1:])

    def column(self, values: Sequence[Any]) -> Callable[[Marking, int], Any]:
        (value,), view = values, self.view
        return (lambda s, k: value(view(s))) if callable(value) else (lambda s, k: value)

    def weight(self, s: Marking, given: Any) -> Any:
        if isinstance(given, int):
            return given
        weight = given(self.view(s))
        if weight < 0 or weight != int(weight):
            raise ValueError(self.complaint)
        return int(weight)

    def enabled(self, s: Marking, k: int) -> bool:
        if not allows(s.tokens, self.needs, self.limits):
            return False
        if self.guard is not None and not truth_of(self.guard(self.view(s))):
            return False
        return not self.has_varying_arcs or (
            all(s.tokens[row] >= self.weight(s, n) for row, n in self.asks)
            and all(s.tokens[row] < self.weight(s, n) for row, n in self.inhibitors)
            and all(self.after(s, row, self.first) <= capacity for row, capacity in self.rooms)
        )

    def after(self, s: Marking, row: int, way: _Way) -> Any:
        left = 0 if row in way.resets else s.tokens[row] - self.total(s, row, way.takes)
        return left + self.total(s, row, way.gives)

    def total(self, s: Marking, row: int, arcs: Any) -> Any:
        return sum(self.weight(s, n) for at, n in arcs if at == row)

    def degree(self, s: Marking, k: int) -> int:
        servers = self.servers
        for row, given in self.takes:
            if weight := self.weight(s, given):
                servers = min(servers, s.tokens[row] // weight)
        return 1 if servers == UNLIMITED else servers

    def moved(self, s: Marking, way: _Way) -> Array[int]:
        """Only the rows whose change is no plain number need their arcs."""
        if not way.varying:
            return changed(s.tokens, way.changes)
        sums = tuple((row, self.after(s, row, way) - s.tokens[row]) for row in way.varying)
        return changed(s.tokens, way.changes + sums)

    def fired(self, s: Marking, k: int) -> Array[int]:
        return self.moved(s, self.first)

    def ended(self, s: Marking, k: int, branch: int) -> Array[int]:
        for number, ending in enumerate(self.endings):
            if branch == number:
                return self.moved(s, ending)
        raise IndexError("the activity has no such branch")
