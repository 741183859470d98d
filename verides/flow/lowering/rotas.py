"""A timetable as a field of the state, and the event that keeps it current."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from verides.flow.lowering.plant import SHIFTS, Moment, Plant, State, Turn, put
from verides.flow.timetable import Timetable
from verides.kernel.effects import schedule


class Rota:
    def __init__(
        self,
        plant: Plant,
        owner: str,
        quantity: str,
        table: Timetable,
        then: Callable[[State, Moment], None] | None = None,
    ) -> None:
        self.values, self.then = table.values, then
        self.field = plant.field(f"{owner} {quantity}", table.values[0])
        self.written = self.field
        """Where a change goes first."""
        ends = pairwise((*table.times, table.period))
        self.lengths = tuple(float(end - start) for start, end in ends if end < math.inf)
        if len(self.values) > 1:
            self.event = plant.event(f"{owner}.timetable", self._change, Turn.TIMETABLE)
            plant.start.append(lambda _: [schedule(self.event, 1, after=self.lengths[0])])

    def value(self, s: State) -> float:
        value: float = getattr(s, self.field)
        return value

    def _change(self, s: State, m: Moment, piece: int) -> State:
        s = put(s, self.written, self.values[piece])
        if piece < len(self.lengths):
            following = piece + 1 if piece + 1 < len(self.values) else 0
            m.effects.append(schedule(self.event, following, after=self.lengths[piece]))
        if self.then is not None:
            self.then(s, m)
        return s


def change_together(plant: Plant, rotas: Sequence[Rota]) -> None:
    """Grants follow any event at once, and must not see one shift begin before another ends."""

    def change(s: State, m: Moment) -> State:
        for rota in rotas:
            s = put(s, rota.field, getattr(s, rota.written))
        return s

    event = plant.event(SHIFTS, change, Turn.SHIFT)
    for rota in rotas:
        rota.written = plant.hidden_field(f"{rota.field} next", rota.values[0])
        rota.then = lambda s, m: m.effects.append(schedule(event))
