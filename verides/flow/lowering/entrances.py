"""Sources: the events that bring entities in."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Setting, State, Turn, added, put
from verides.flow.lowering.points import Scope
from verides.flow.lowering.rotas import Rota
from verides.flow.lowering.supplies import Lender
from verides.flow.sources import Source
from verides.flow.steps import Leave
from verides.flow.story import SERIAL
from verides.flow.timetable import Timetable
from verides.flow.vetting import vet_reads, vet_timeless
from verides.kernel.clock import DEFAULT_RESOLUTION, power_of_ten
from verides.kernel.distributions import Exponential, Sequence
from verides.kernel.effects import Effect, cancel, count, schedule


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
        self.name, self.counted = name, [count(total)] * plant.automatic

        def setting(given: Any, quantity: str) -> Setting:
            vet_reads(given, type(None), plant, source.place, in_loop=False)
            return Setting(plant, given, f"{name}.{quantity}")

        self.attributes = {key: setting(given, key) for key, given in source.settings.items()}
        # Entities with no class and no attributes are all alike.
        self.bare = self.kind() if isinstance(source.entity, str) and not self.attributes else None
        self.gap, self.batch = (
            setting(_gap(source, per_unit), "gap"),
            setting(source.batch, "batch"),
        )
        self.is_single = source.batch == 1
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
            b.move(first, context) if self.is_single else b.pause(first, context, Turn.GRANTED)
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

    def _next(self, s: State, now: float, gap: Setting) -> list[Effect]:
        if self.to_come is not None and getattr(s, self.to_come) <= 0:
            return []
        if self.rota is None:
            after = gap.law(s, now, self.plant.blank) if gap.is_function else gap.given
        elif (rate := self.rota.value(s)) > 0:
            after = Exponential(rate=rate)
        else:
            return []
        return [schedule(self.event, after=after, stream=gap.stream)]

    def draw_again(self, s: State, m: Moment) -> None:
        """An exponential gap has no memory, so starting afresh at each new rate is exact."""
        m.effects.extend([cancel(self.event), *self._next(s, m.now, self.gap)])

    def _counted(self, s: State) -> State:
        return s if self.to_come is None else added(s, self.to_come, -1)

    def _arrive(self, s: State, m: Moment) -> State:
        if self.to_come is not None:
            s = self._counted(s)
        if self.is_single:
            s = self._admit(s, m)
        else:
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
        is_open = self.to_come is None or getattr(s, self.to_come) > 0
        return int(self.members.most) - self.members.busy(s) if is_open else 0

    def _return(self, s: State, m: Moment) -> State:
        assert self.members is not None
        return self._admit(self.members.take(self._counted(s), 1), m)

    def _admit(self, s: State, m: Moment) -> State:
        plant, entity = self.plant, self.bare
        if entity is None:
            drawn = {key: each.value(s, m, plant.blank) for key, each in self.attributes.items()}
            entity = self.kind(**drawn)
        m.effects.extend(self.counted)
        token = plant.token(entity, m.now)
        if plant.narrated:
            token = put(token, "serial", m.chance(SERIAL, "entity ids"))
            plant.tell(m, "arrives", self.name, token)
        return self.then(put(s, "inside", s.inside + 1), m, token)
