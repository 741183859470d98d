"""A run as an event log that other tools can read, made row by row."""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

from attrs import evolve

from verides.auditing.cells import call, fields, spelt
from verides.auditing.terms import chart_of, tells_itself
from verides.experiments import Experiment
from verides.experiments.listings import as_csv
from verides.experiments.plain import plain
from verides.experiments.tracing import START
from verides.files.writing import write_atomically
from verides.flow.lowering import lower
from verides.flow.resources import Pool
from verides.flow.story import Happening
from verides.kernel import clock
from verides.kernel.advance import Limits, steps
from verides.kernel.distributions import Distribution
from verides.kernel.effects import Add, Effect, Observe
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing
from verides.kernel.model import Model
from verides.kernel.plan import Rule, Scope
from verides.kernel.records import field_names
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start

LogLine = dict[str, Any]
_FLOW_COLUMNS = ("entity_id", "time", "event", "at", "event_type", "resource_id", "before_window")
_ENDS = {"arrives": "arrival", "leaves": "depart"}
_TAKES, _GIVES = ("starts", "resumes"), ("ends", "is interrupted")


class _Telling(Firing):
    """It keeps what happened to entities, and the draws that are not delays."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.is_running = False
        self.told: list[Happening] = []
        self.inputs: dict[str, list[Any]] = defaultdict(list)

    def fire(self, rule: Rule) -> tuple[Effect, ...]:
        self.is_running, self.told = True, []
        self.inputs.clear()
        return super().fire(rule)

    def apply(self, scope: Scope, effect: object) -> None:
        if isinstance(effect, Happening):
            self.told += [effect] * (effect.word not in ("", "asks"))
        elif type(effect) not in (Observe, Add):
            super().apply(scope, effect)

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        value = super().draw(stream, distribution)
        if distribution.random and not self.in_kernel and self.is_running:
            self.inputs[stream].append(value)
        return value

    def conclude(self) -> None:
        self.is_running = False
        super().conclude()


class EventLog:
    """Iterate for a dict a row. Each pass runs the model again, in flat memory."""

    def __init__(self, model: Model[Any], design: Experiment, replication: int, since: float):
        self._chart = chart = chart_of(model)
        self._model = lower(chart, narrated=True) if chart else model
        self._design, self._replication = design, replication
        self._opens = clock.instant_ticks(since, self._model.plan.per_unit, "since")
        if design.until is not None and since > design.until:
            raise ModelError(f"the window opens at {since:g}, after its end at {design.until:g}")
        self.columns: list[str] = ["time", "event", "draws", "state", "before_window"]
        if chart:
            names = (name for source in chart.sources for name in field_names(source.kind) or ())
            self._attributes = {n: f"attribute_{n}" if n in _FLOW_COLUMNS else n for n in names}
            self.columns = [*_FLOW_COLUMNS, *self._attributes.values()]

    def __repr__(self) -> str:
        return f"<EventLog of {self._model.name!r}: {', '.join(self.columns)}>"

    def __iter__(self) -> Iterator[LogLine]:
        blank = dict.fromkeys(self.columns)
        return (blank | line for line in (self._entities() if self._chart else self._events()))

    def csv(self) -> Iterator[str]:
        """The text, in pieces."""
        lines = chain([self.columns], (list(line.values()) for line in self))
        while some := list(islice(lines, 1000)):
            yield as_csv(some)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.csv())

    def _first(self) -> Snapshot[Any]:
        return start(self._model, self._design.seed or 0, self._replication)

    def _firings(self) -> Iterator[tuple[Rule, _Telling]]:
        design, snapshot, plan = self._design, self._first(), evolve(self._model.plan, averages=())
        limits = Limits.of(self._model, snapshot, design.until, design.events, design.condition)
        firing = _Telling(plan, snapshot, None)
        for _ in steps(firing, limits):
            assert firing.rule
            yield firing.rule, firing

    def _events(self) -> Iterator[LogLine]:
        before: Snapshot[Any] | None = self._first()
        for rule, firing in self._firings():
            if firing.ticks < self._opens:
                before = firing.snapshot()
                continue
            if before:
                yield self._opening(before)
                before = None
            drawn = {stream: list(map(_exact, values)) for stream, values in firing.inputs.items()}
            event = call(*rule.called(firing.args))
            yield {
                "time": firing.time,
                "event": event,
                "draws": json.dumps(drawn) if drawn else None,
            }
        if before:
            yield self._opening(before)

    def _opening(self, snapshot: Snapshot[Any]) -> LogLine:
        """Who is present is in the state and in the pending events' arguments."""
        rules = self._model.plan.rules
        pending = [call(*rules[entry.event].called(entry.args)) for entry in snapshot.calendar]
        line = {"time": max(self._opens, snapshot.ticks) / snapshot.per_unit, "event": START}
        if not snapshot.events:
            return line | {"time": snapshot.time}
        state = {"fields": plain(fields(snapshot.state)), "pending": pending}
        return line | {"state": json.dumps(state), "before_window": True}

    def _entities(self) -> Iterator[LogLine]:
        assert self._chart
        pools = {thing.name for thing in self._chart.shared if isinstance(thing, Pool)}
        units: dict[str, dict[int, Any]] = defaultdict(dict)
        present: _Present | None = _Present()
        for rule, firing in self._firings():
            if present and firing.ticks >= self._opens:
                yield from present.lines()
                present = None
            own = [Happening(rule.called(firing.args)[0], "", None)] * tells_itself(rule)
            for told in own + firing.told:
                line = self._line(told, firing.time, units[told.at] if told.at in pools else None)
                if present:
                    present.note(told, line)
                else:
                    yield line
        if present:
            yield from present.lines()

    def _line(self, told: Happening, time: float, holders: dict[int, Any] | None) -> LogLine:
        word, unit, kind = told.word, None, "other"
        if word in _ENDS:
            kind = "arrival_departure"
        elif holders is not None and word in _TAKES:
            kind, unit = "resource_use", next(n for n in count(1) if n not in holders)
            holders[unit] = told.entity
        elif holders is not None and word in _GIVES:
            kind = "resource_use_end"
            unit = next((n for n, entity in holders.items() if entity == told.entity), None)
            holders.pop(unit or 0, None)
        elif word in ("queues", "starts"):
            kind = "queue"
        event = _ENDS.get(word) or f"{word} {told.at}".strip()
        line = {"entity_id": told.entity, "time": time, "event": event, "at": told.at or None}
        line |= {"event_type": kind, "resource_id": unit}
        for name in (field_names(type(told.attributes)) or ()) if word == "arrives" else ():
            line[self._attributes[name]] = _exact(getattr(told.attributes, name))
        return line


class _Present:
    """For each entity inside: its arrival, and the rows that began what it now holds or awaits."""

    def __init__(self) -> None:
        self._lines: dict[Any, dict[str | None, tuple[int, LogLine]]] = defaultdict(dict)
        self._copies: Counter[Any] = Counter()
        self._order = count()

    def note(self, told: Happening, line: LogLine) -> None:
        if told.entity is None:
            return
        own = self._lines[told.entity]
        self._copies[told.entity] += {"arrives": 1, "is copied": 1, "leaves": -1}.get(told.word, 0)
        if not self._copies[told.entity]:
            del self._lines[told.entity], self._copies[told.entity]
        elif told.word in ("arrives", "queues", "is interrupted", *_TAKES):
            own[None if told.word == "arrives" else told.at] = next(self._order), line
        else:
            own.pop(told.at, None)

    def lines(self) -> Iterator[LogLine]:
        kept = sorted(each for own in self._lines.values() for each in own.values())
        return (line | {"before_window": True} for _, line in kept)


def _exact(value: Any) -> Any:
    return value if type(value) in (int, float, bool) else spelt(value)
