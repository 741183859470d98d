"""What lets an edge cancel all: the kernel cancels one event at a time, so the state keeps count.

Only a vertex that such an edge points at has a ledger.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from attrs import frozen

from verides.eventgraph.vertices import Cancel
from verides.kernel.effects import AnyEvent, Effect, cancel
from verides.kernel.records import with_field
from verides.kernel.values import Queue

if TYPE_CHECKING:
    from verides.eventgraph.graph import Graph


@frozen
class Ledger:
    """A vertex's pending events, each as its first `width` arguments. With none, their number."""

    field: str
    width: int

    @property
    def empty(self) -> Any:
        return Queue() if self.width else 0

    def scheduled(self, s: Any, args: tuple[Any, ...]) -> Any:
        held = getattr(s, self.field)
        return with_field(s, self.field, held.push(args[: self.width]) if self.width else held + 1)

    def fired(self, s: Any, args: tuple[Any, ...]) -> Any:
        held = getattr(s, self.field)
        return with_field(
            s, self.field, held.discard(args[: self.width]) if self.width else held - 1
        )

    def cancelled(
        self, s: Any, event: AnyEvent, key: tuple[Any, ...], is_all: bool, effects: list[Effect]
    ) -> Any:
        held = getattr(s, self.field)
        if not is_all:
            effects.append(cancel(event, *key))
            return with_field(s, self.field, held.discard(key) if self.width else max(held - 1, 0))
        if not self.width:
            for _ in range(held):
                effects.append(cancel(event))
            return with_field(s, self.field, 0)
        left = held
        for entry in held:
            if entry[: len(key)] == key:
                effects.append(cancel(event, *key))
                left = left.discard(entry)
        return with_field(s, self.field, left)


def ledgers(graph: Graph) -> dict[str, Ledger]:
    edges = [edge for _, edge in graph.edges if isinstance(edge, Cancel)]
    found: dict[str, Ledger] = {}
    for to in dict.fromkeys(edge.to for edge in edges if edge.all):
        name = f"pending_{to}" if to.isidentifier() else "pending_events"
        while name in [*graph.state, *(ledger.field for ledger in found.values())]:
            name += "_"
        found[to] = Ledger(name, max(len(edge.args) for edge in edges if edge.to == to))
    return found
