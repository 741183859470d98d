"""Starting from what was seen in a real system."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from attrs import evolve, frozen

from verides.embedding.editing import changed, editing
from verides.embedding.events import Event, located, number
from verides.embedding.injecting import vetted
from verides.flow import hosting as flows
from verides.flow.placing import place
from verides.flow.present import Present
from verides.kernel import clock
from verides.kernel.calendar import Entry
from verides.kernel.effects import Effect
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing
from verides.kernel.keeping import admit
from verides.kernel.model import Model
from verides.kernel.records import field_names
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.step import blank, vet_seeds
from verides.nets import hosting as nets
from verides.nets.net import net_of


@frozen
class Observation:
    model: Model[Any]
    state: Any
    time: float | None
    pending: tuple[Event | Effect, ...]
    entities: tuple[Present, ...]

    def snapshot(self, seed: int, replication: int) -> Snapshot[Any]:
        vet_seeds(seed, replication)
        model, first = self.model, blank(self.model, seed, replication)
        tick = first.ticks
        if self.time is not None:
            tick = clock.instant_ticks(number(self.time, "time"), first.per_unit, "time")
        is_whole = not isinstance(self.state, Mapping | None)
        is_flow = bool(flows.own_sources(model)) and not is_whole
        if self.entities and not is_flow:
            raise ModelError("`entities` are for a flow, and take the place of a whole state")
        if is_whole and field_names(type(model.initial)) and not field_names(type(self.state)):
            kind = type(model.initial).__name__
            raise ModelError(f"the state is a {kind}, or a dict of fields, not {self.state!r}")
        cleared = evolve(first, statistics=first.statistics.cleared(tick))
        with editing(model, cleared) as draft:
            if is_flow:
                flows.wind_on(model, draft, tick)
            draft.ticks = tick
            draft.state = self.state if is_whole else changed(model, draft.state, self.state or {})
            if self.entities:
                place(model, draft, self.entities)
            timers = [entry for each in self.pending if (entry := self._enter(draft, each))]
            if net_of(model) and not is_whole:
                draft.state = nets.with_activities(model, draft.state, draft.calendar)
        self._require_running(draft, timers)
        made = warmed_up(draft.snapshot())
        return evolve(made, outside=made.outside.noting("started from an observation", made.time))

    def _enter(self, draft: Firing, given: Event | Effect) -> Entry | None:
        """The entry, if it is a running timer."""
        if not isinstance(given, Event):
            draft.apply(self.model.plan.root, given)
            return None
        rule, args = located(self.model, given.name, tuple(given.args))
        vetted(given.name, rule, args)
        admit(args, "an argument")
        if rule.when and rule.when.after is None:
            raise ModelError(f"{given.name} fires as soon as it can, so it is never pending")
        time, due = number(given.time, f"the time of {given.name}"), clock.NEVER
        if time != math.inf:
            due = clock.instant_ticks(time, draft.plan.per_unit, f"the time of {given.name}")
        if due < draft.ticks and not given.paused:
            raise ModelError(f"{given.name} is due at {time:g}, but the time is {draft.time:g}")
        entry = Entry(due, rule.priority, draft.scheduled, rule.index, args)
        draft.scheduled += 1
        if given.paused:
            draft.paused = draft.paused.adding(entry)
            return None
        draft.calendar = draft.calendar.adding(entry)
        return entry if rule.when else None

    def _require_running(self, draft: Firing, timers: list[Entry]) -> None:
        running = set(draft.calendar) if timers else set()
        for entry in timers:
            rule = self.model.plan.rules[entry.event]
            assert rule.when
            if entry not in running:
                why = "is drawn afresh after every change" * (rule.when.memory == "resample")
                why = why or "is not enabled in this state, or not so many times at once"
                raise ModelError(f"{rule.called(entry.args)[0]} cannot be pending: it {why}")
