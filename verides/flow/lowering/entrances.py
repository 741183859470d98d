"""Sources: the events that bring entities in."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Setting, State, Turn, added
from verides.flow.lowering.points import Scope
from verides.flow.lowering.rotas import Rota
from verides.flow.lowering.supplies import Lender
from verides.flow.sources import Source
from verides.flow.steps import Leave
from verides.flow.timetable import Timetable
from verides.flow.vetting import vet_reads, vet_timeless
from verides.kernel.clock import DEFAULT_RESOLUTION, power_of_ten
from verides.kernel.distributions import Exponential, Sequence
from verides.kernel.effects import Effect, cancel, schedule


def _gap(source: Source[Any], per_unit: float) -> Any:
    if source.times is not None:
        if per_unit * DEFAULT_RESOLUTION == 1 and 0 < (last := max(source.times, default=0)) < 1e-3:
            per_unit = power_of_ten(1e12 / last)  # The run will be given a finer clock.
        # By way of ticks, so that rounding does not build up along the list.
        ticks = (round(time * per_unit) for time in (0, *source.times))
        gaps = [(later - earlier) / per_unit for earlier, later in pairwise(ticks)]
        return Sequence(values=gaps, then=math.inf) if gaps else math.inf
    if isinstance(source.rate, Timetable | None):
        return source.gap
    return Exponential(rate=source.rate) if source.rate else math.inf


class Entrance:
    def __init__(self, b: Builder, source: Source[Any], total: str, per_unit: float) -> None:
        plant, name, self.source = b.plant, source.title, source
        self.plant, self.kind, self.total = plant, source.kind, plant.total(total)
        self.name = name

        def setting(given: Any, quantity: str) -> Setting:
            vet_reads(given, type(None), plant, source.place, in_loop=False)
            return Setting(plant, given, f"{name}.{quantity}")

        self.attributes = {key: setting(given, key) for key, given in source.settings.items()}
        self.gap, self.batch = (
            setting(_gap(source, per_unit), "gap"),
            setting(source.batch, "batch"),
        )
        self.to_come = (
            None if source.limit is None else plant.field(f"{name} to come", source.limit)
        )
        self.rota: Rota | None = None
        self.members, context = None, Context(source)
        if source.population is not None:
            self.members = Lender(plant, name, "inside", "fifo", False)
            self.members.most = source.population
            context = context.holding(Hold(self.members, 1))
        end = b.points.at(Leave(None, place=source.place), None, Scope())
        first = b.points.link(source.steps, end, Scope())
        self.then = (
            b.move(first, context) if source.batch == 1 else b.pause(first, context, Turn.GRANTED)
        )
        plant.place = source.place
        if self.members is None:
            self._open(source, setting(source.first, "gap"))
        elif self.gap.given is None:
            plant.conditional(f"{name}.arrive", self._away, self._return, Turn.RETURN)
        else:
            vet_timeless(source.gap, source.place)
            timing = {"after": lambda s: self.gap.law(s, None, plant.blank), "degree": self._away}
            plant.conditional(f"{name}.arrive", self._away, self._return, Turn.ARRIVAL, **timing)

    def _open(self, source: Source[Any], first: Setting) -> None:
        self.event = self.plant.event(f"{source.title}.arrive", self._arrive, Turn.ARRIVAL)
        if isinstance(source.rate, Timetable):
            self.rota = Rota(self.plant, source.title, "rate", source.rate, self.draw_again)
        gap = self.gap if first.given is None else first
        self.plant.start.append(lambda s: self._next(s, 0.0, gap))

    def _is_open(self, s: State) -> bool:
        return self.to_come is None or getattr(s, self.to_come) > 0

    def _next(self, s: State, now: float, gap: Setting) -> list[Effect]:
        if not self._is_open(s) or (self.rota is not None and self.rota.value(s) <= 0):
            return []
        if self.rota is None:
            after = gap.law(s, now, self.plant.blank)
        else:
            after = Exponential(rate=self.rota.value(s))
        return [schedule(self.event, after=after, stream=gap.stream)]

    def draw_again(self, s: State, m: Moment) -> None:
        """An exponential gap has no memory, so starting afresh at each new rate is exact."""
        m.effects.extend([cancel(self.event), *self._next(s, m.now, self.gap)])

    def _counted(self, s: State) -> State:
        return s if self.to_come is None else added(s, self.to_come, -1)

    def _arrive(self, s: State, m: Moment) -> State:
        s = self._counted(s)
        for _ in range(self.batch.whole(s, m, self.plant.blank, 0)):
            s = self._admit(s, m)
        m.effects.extend(self._next(s, m.now, self.gap))
        return s

    def passed_over(self, s: State, m: Moment) -> State:
        """An arrival that brings nobody, before an observed start."""
        s = self._counted(s)
        m.effects.extend(self._next(s, m.now, self.gap))
        return s

    def _away(self, s: State) -> int:
        assert self.members is not None
        return int(self.members.most) - self.members.busy(s) if self._is_open(s) else 0

    def _return(self, s: State, m: Moment) -> State:
        assert self.members is not None
        return self._admit(self.members.take(self._counted(s), 1), m)

    def _admit(self, s: State, m: Moment) -> State:
        blank = self.plant.blank
        drawn = {key: setting.value(s, m, blank) for key, setting in self.attributes.items()}
        self.plant.count(m, self.total)
        return self.then(
            added(s, "inside", 1), m, self.plant.newborn(m, self.name, self.kind(**drawn))
        )
