"""Whether the units balance: GEN and CON that do not match starve a network, or flood it.

In a steady state each activity has a rate, and each QUEUE loses as many units as it gains. These
are linear conditions on the rates, whatever the durations.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from verides.cyclone.elements import Combi, Con, Element, Queue

if TYPE_CHECKING:
    from verides.cyclone.operation import Operation

_SOME = 1e-7


def remarks(operation: Operation) -> list[str]:
    scaling = [f"GEN {q.gen} at {q.name}" for q in operation.every(Queue) if q.gen > 1]
    scaling += [f"CON {con.n} at {con.name}" for con in operation.every(Con) if con.n > 1]
    mend = "Look for a missing or surplus arc"
    mend += f", and see that these match: {', '.join(scaling)}." if scaling else "."
    unfed = [q.name for q in operation.every(Queue) if not (q.supply or operation.before(q))]
    if unfed:
        return [
            f"no arc brings units back to {', '.join(unfed)}. Add one or, if the QUEUE holds the "
            "work to be done, mark it as a `supply`."
        ]
    rates = _Rates(operation)
    if starved := [combi.name for combi in operation.every(Combi) if not rates.can_last(combi)]:
        return [
            f"the units do not balance. More are lost than come back, so {', '.join(starved)} "
            f"cannot go on for ever. {mend}"
        ]
    if flooded := rates.flooded():
        return [f"the units do not balance, and pile up in {', '.join(flooded)}. {mend}"]
    return []


class _Rates:
    """The unknowns are the rates at which units leave each element other than a QUEUE."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.movers = [e for e in operation.elements.values() if not isinstance(e, Queue)]
        self.passing = [self._gain(e) for e in self.movers if not isinstance(e, Combi)]
        # A supply or a heap is out of balance by design.
        self.queues = {
            queue.name: self._gain(queue)
            for queue in operation.every(Queue)
            if operation.after(queue) and not queue.supply
        }

    def _gain(self, element: Element) -> list[float]:
        gain = dict.fromkeys((mover.name for mover in self.movers), 0.0)
        for arc in self.operation.arcs:
            if arc.target == element.name:
                share = 1 if arc.chance is None else arc.chance
                gain[arc.source] += share * getattr(element, "gen", 1)
            if arc.source == element.name and isinstance(element, Queue):
                gain[arc.target] -= 1
        if not isinstance(element, Queue):
            gain[element.name] -= getattr(element, "n", 1)
        return list(gain.values())

    def _solved(self, costs: list[float], running: list[Element]) -> list[float] | None:
        """The cheapest rates at which these run and no QUEUE is drained."""
        from scipy.optimize import linprog

        nothing = [[0.0] * len(self.movers)]
        losses = [[-gain for gain in row] for row in self.queues.values()] or nothing
        passing = self.passing or nothing
        bounds = [(int(mover in running), None) for mover in self.movers]
        found = linprog(costs, losses, [0] * len(losses), passing, [0] * len(passing), bounds)
        return None if found.status == 2 else list(found.x if found.success else nothing[0])

    def can_last(self, combi: Combi) -> bool:
        return self._solved([0.0] * len(self.movers), [combi]) is not None

    def flooded(self) -> list[str]:
        """The QUEUEs that gain units even at the rates that pile up the fewest."""
        costs = [sum(row[at] for row in self.queues.values()) for at in range(len(self.movers))]
        rates = self._solved(costs, list(self.operation.every(Combi))) or [0.0] * len(costs)
        return [
            name
            for name, row in self.queues.items()
            if sum(gain * rate for gain, rate in zip(row, rates, strict=True)) > _SOME
        ]
