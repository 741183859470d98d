"""A timetable as a field of the state, and the event that keeps it current."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

from verides.flow.lowering.plant import Moment, Plant, State, Turn, put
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
        ends = pairwise((*table.times, table.period))
        self.lengths = tuple(float(end - start) for start, end in ends if end < math.inf)
        if len(self.values) > 1:
            self.event = plant.event(f"{owner}.timetable", self._change, Turn.TIMETABLE)
            plant.start.append(lambda _: [schedule(self.event, 1, after=self.lengths[0])])

    def value(self, s: State) -> float:
        value: float = getattr(s, self.field)
        return value

    def _change(self, s: State, m: Moment, piece: int) -> State:
        s = put(s, self.field, self.values[piece])
        if piece < len(self.lengths):
            following = piece + 1 if piece + 1 < len(self.values) else 0
            m.effects.append(schedule(self.event, following, after=self.lengths[piece]))
        if self.then is not None:
            self.then(s, m)
        return s
