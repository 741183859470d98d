"""Which of a net's transitions compile together, as one family of the kernel's events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from verides.nets.nodes import Activity, Transition, Turn

LONG_LADDER = 24
"""Priorities. Fewer compile soon enough one by one, and then run faster."""


class Kind(NamedTuple):
    """What the transitions of one family share."""

    priority: int
    turn: Turn
    is_activity: bool = False
    memory: str = "enabling"
    has_degree: bool = False


def _kind(node: Transition | Activity) -> Kind:
    if isinstance(node, Activity):
        return Kind(node.priority, node.turn, is_activity=True)
    if not node.is_timed:
        return Kind(node.priority, node.turn)
    # An exponential delay has no memory to keep, but must follow a rate that changes.
    memory = "resample" if callable(node.rate) else "enabling"
    memory = memory if node.is_exponential else node.memory
    return Kind(node.priority, "timed", memory=memory, has_degree=node.servers > 1)


class Family(NamedTuple):
    kind: Kind
    nodes: list[Any]
    """In a ladder they differ in priority. The highest is first, and is that of the kind."""


def families_of(nodes: Iterable[Transition | Activity]) -> list[Family]:
    """A transition that is not plain is alone, and one of rate 0 is in none."""
    alike: dict[tuple[Kind, str | None], list[Any]] = defaultdict(list)
    for node in nodes:
        if getattr(node, "rate", None) != 0:
            alike[_kind(node), None if node.is_plain else node.name].append(node)
    families = [Family(kind, members) for (kind, _), members in alike.items()]
    for turn in ("at once", "late"):
        for rungs in _ladders([each for each in families if each.kind.turn == turn]):
            kinds = {rung.kind for rung in rungs}
            families = [each for each in families if each.kind not in kinds]
            families.append(Family(rungs[0].kind, [n for rung in rungs for n in rung.nodes]))
    return families


def _ladders(rivals: list[Family]) -> Iterator[list[Family]]:
    """Long series of plain families of one sort of node, with no rival beside or between them."""
    levels: dict[int, list[Family]] = defaultdict(list)
    for family in rivals:
        levels[family.kind.priority].append(family)

    def sort(priority: int) -> type | None:
        family, *others = levels[priority]
        is_rung = not others and all(node.is_plain and node.weight for node in family.nodes)
        return type(family.nodes[0]) if is_rung else None

    for shared, priorities in groupby(sorted(levels, reverse=True), sort):
        if shared and len(rungs := [levels[each][0] for each in priorities]) >= LONG_LADDER:
            yield rungs
