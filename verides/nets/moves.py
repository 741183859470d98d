"""A net with its time taken out: what each step needs and changes, by row of the marking."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from verides.nets.nodes import Activity, Arcs, Mover, Turn

if TYPE_CHECKING:
    from verides.nets.net import PetriNet

Pairs = tuple[tuple[int, int], ...]
"""Rows of the marking, each with a number."""


class Move(NamedTuple):
    """A firing, the start of an activity, or its end by one branch."""

    name: str
    node: Mover
    needs: Pairs
    """Each row must hold at least so many."""
    limits: Pairs
    """Each row must hold fewer than so many: inhibitors, capacities and an activity's servers."""
    changes: Pairs
    is_exact: bool
    """False if a function or a rate of 0 has a say in whether it can happen, or in what it does."""
    varying: tuple[int, ...]
    """The rows that an arc resets, or changes by a function. They are not among the changes."""
    branch: int | None = None
    """If it is the end of an activity."""

    @property
    def turn(self) -> Turn:
        return self.node.turn if self.branch is None else "timed"

    @property
    def odds(self) -> Any:
        """Its rate, weight or chance, which may be a function. At 0 it cannot happen."""
        node = self.node
        if isinstance(node, Activity) and self.branch is not None:
            return node.branches[self.branch].chance if node.branches else 1
        return node.weight if (rate := getattr(node, "rate", None)) is None else rate


class Arrows(NamedTuple):
    """A move's arcs by row, with weights that may be functions."""

    takes: Mapping[int, Any]
    gives: tuple[tuple[int, Any], ...]
    inhibitors: Mapping[int, Any]
    resets: tuple[int, ...] = ()


def arrows_of(net: PetriNet, node: Mover) -> list[Arrows]:
    """A transition has one. An activity has its start, and then an end for each branch."""

    def by_row(arcs: Arcs) -> dict[int, Any]:
        return {net.row_of[place]: weight for place, weight in arcs.items() if weight != 0}

    inputs, inhibitors = by_row(node.inputs), by_row(node.inhibitors)
    outputs = tuple(by_row(node.outputs).items())
    resets = tuple(net.row_of[place] for place in node.resets)
    if not isinstance(node, Activity):
        return [Arrows(inputs, outputs, inhibitors, resets)]
    own = net.row_of[f"active.{node.name}"]
    if node.servers < math.inf:
        inhibitors[own] = node.servers
    branches = [tuple(by_row(branch.outputs).items()) for branch in node.branches] or [()]
    ends = [Arrows({own: 1}, outputs + more, {}) for more in branches]
    return [Arrows(inputs, ((own, 1),), inhibitors, resets), *ends]


def moves_of(net: PetriNet, node: Mover) -> Iterator[Move]:
    first, *ends = arrows_of(net, node)
    odds = (node.weight, getattr(node, "rate", None))
    is_free = node.guard is None and not any(callable(each) or each == 0 for each in odds)
    if not isinstance(node, Activity):
        yield _move(net, node.name, node, first, is_free)
        return
    yield _move(net, f"start {node.name}", node, first, is_free)
    for number, end in enumerate(ends):
        name = f"end {node.name}" + (f" by branch {number + 1}" if node.branches else "")
        is_possible = not node.branches or node.branches[number].chance > 0
        move = _move(net, name, node, end, is_possible and node.choose is None)
        yield move._replace(branch=number)


def _move(net: PetriNet, name: str, node: Mover, arrows: Arrows, is_free: bool) -> Move:
    varying = {row for row, n in (*arrows.takes.items(), *arrows.gives) if callable(n)}
    varying.update(arrows.resets)
    needs = {row: n for row, n in arrows.takes.items() if not callable(n)}
    limits = {row: n for row, n in arrows.inhibitors.items() if not callable(n)}
    is_exact = is_free and not varying and len(limits) == len(arrows.inhibitors)
    sums = Counter({row: -n for row, n in needs.items()})
    for row, n in arrows.gives:
        sums[row] += 0 if callable(n) else n
    changes = {row: n for row, n in sums.items() if n and row not in varying}
    for row, change in changes.items():
        if change > 0 and (capacity := net.capacities.get(row)) is not None:
            room = capacity - change + 1
            limits[row] = min(room, limits.get(row, room))
    pairs = (tuple(each.items()) for each in (needs, limits, changes))
    return Move(name, node, next(pairs), next(pairs), next(pairs), is_exact, tuple(sorted(varying)))
