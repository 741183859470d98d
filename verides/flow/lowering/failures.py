"""Failures. Each starts a breakdown: a token that holds a unit out of use until it is repaired."""

from __future__ import annotations

import math

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.interruptions import Cause
from verides.flow.lowering.lines import Line, Need, onward
from verides.flow.lowering.plant import Moment, Setting, State, Turn, added, put
from verides.flow.lowering.points import Scope, Vanish
from verides.flow.lowering.supplies import Outage, Units
from verides.flow.resources import Failure
from verides.flow.vetting import vet_timeless
from verides.kernel.distributions import DiscreteUniform


class Breakdowns:
    """One kind of failure at one pool."""

    def __init__(self, b: Builder, units: Units, failure: Failure, name: str) -> None:
        plant = self.plant = b.plant
        vet_timeless(failure.gap, failure.place)
        self.units, self.name, self.outage = units, name, Outage(plant, name, units)
        self.while_busy, self.gap = failure.clock == "busy", Setting(plant, failure.gap)
        self.total = plant.total(f"{units.name}.failures")
        end = b.points.at(Vanish(name=name, place=failure.place), None, Scope())
        repair = b.points.link(failure.repair, end, Scope())
        self.repair = b.pause(repair, Context(holds=(Hold(self.outage, 1),)), Turn.GRANTED)
        self.line, plant.place = None, failure.place
        if (work := failure.work) == "finish":
            needs = [Need(self.outage, 1)]
            self.line = Line(plant, name, Context(), needs, -math.inf, onward(self.repair))
        else:
            self.cause = Cause(units, lambda _: work)
            self.missed = plant.hidden_field(f"{name} missed", 0)
            plant.conditional(f"{name}.stop", self._owes_stop, self._stop, Turn.INTERRUPTION)
        plant.conditional(
            name,
            lambda s: self._exposed(s) > 0,
            self._fail,
            Turn.FAILURE,
            after=lambda s: self.gap.law(s, None, plant.blank),
            degree=self._exposed,
            memory="age",
        )

    def _exposed(self, s: State) -> int:
        """The units whose clocks run."""
        units = self.units
        working = min(units.busy(s), units.capacity(s)) if self.while_busy else units.capacity(s)
        return int(working) - sum(outage.length(s) for outage in units.outages)

    def _fail(self, s: State, m: Moment) -> State:
        self.plant.count(m, self.total)
        token = self.plant.token(None, m.now)
        if self.line is not None:
            s, waiter = self.line.newcomer(s, m, token, None, None)
            return self.line.join(s, m, waiter)
        busy = self.units.busy(s)
        among = max(1, busy if self.while_busy else max(busy, int(self.units.capacity(s))))
        unit = 0 if among == 1 else m.chance(DiscreteUniform(low=0, high=among - 1), self.name)
        s = put(s, self.missed, min(getattr(s, self.missed), self.outage.busy(s)))
        s = self.outage.take(s, 1)
        return self.repair(self._strike(s, m, unit) if unit < busy else s, m, token)

    def _strike(self, s: State, m: Moment, unit: int) -> State:
        chosen, position = -1, 0
        for number, way in enumerate(self.cause.ways):
            for at, grant in enumerate(way.grants(s)):
                if 0 <= unit < grant.units:
                    chosen, position = number, at
                unit -= grant.units
        # Its holder may be waiting for something else. Then a job stops as soon as there is one.
        return added(s, self.missed, 1) if chosen < 0 else self.cause.strike(s, m, chosen, position)

    def _owes_stop(self, s: State) -> bool:
        is_owed = getattr(s, self.missed) > 0 and self.outage.busy(s) > 0
        return is_owed and self.units.short(s, 0) and self.cause.has_victim(s)

    def _stop(self, s: State, m: Moment) -> State:
        return self.cause.strike_least_urgent(added(s, self.missed, -1), m)
