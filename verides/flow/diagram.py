"""A flow as a flowchart. A pool or a stock has a colour, which the steps that use it share."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from verides.drawing import Diagram, Edge, Node, Overview, Shape, worded
from verides.flow import steps
from verides.flow.chart import Chart
from verides.flow.resources import Pool, Stock, Variable
from verides.flow.sources import Source
from verides.flow.steps import Path, Step
from verides.flow.timetable import Timetable


class Loose(NamedTuple):
    """An arrow that has no head yet."""

    tail: int
    label: str = ""
    line: Literal["solid", "dashed"] = "solid"


def overview(chart: Chart) -> Overview:
    counts = {"sources": len(chart.sources)}
    for name, kind in (("pools", Pool), ("stocks", Stock), ("variables", Variable)):
        counts[name] = sum(isinstance(thing, kind) for thing in chart.shared)
    return Overview("flow", counts, lambda: [_Flowchart(chart).drawn()])


def _amount(given: Any) -> str:
    if not isinstance(given, Timetable):
        return worded(given)
    return f"{worded(min(given.values))} to {worded(max(given.values))} by timetable"


def _settings(thing: Any, **usual: Any) -> Iterator[str]:
    for name, default in usual.items():
        if (value := getattr(thing, name)) is not default and value != default:
            yield f"{name}: {_amount(value)}"


class _Flowchart:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.held = {each.name: each for each in chart.shared if isinstance(each, Pool | Stock)}
        self.tones = {name: tone for tone, name in enumerate(self.held)}
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.users: dict[str, int] = {}
        """The first step that uses each pool or stock."""
        self.spine = 0

    def drawn(self) -> Diagram:
        for source in self.chart.sources:
            self._journey(source.steps, self._source(source), "leave")
        for thing in self.held.values():
            self._shared(thing)
        variables = [each for each in self.chart.shared if isinstance(each, Variable)]
        first = ", ".join(f"{each.name} = {worded(each.initial)}" for each in variables)
        notes = first and f"At first, {first}."
        return Diagram(self.chart.name, self.nodes, self.edges, downward=True, notes=notes)

    def _add(
        self,
        ends: list[Loose],
        shape: Shape,
        title: str = "",
        details: Iterable[str] = (),
        uses: Iterable[str] = (),
    ) -> int:
        key, names = len(self.nodes), list(uses)
        tone = self.tones[names[0]] if names else None
        self.nodes.append(Node(key, shape, title, details, tone=tone, spine=self.spine))
        self.edges += [Edge(end.tail, key, end.label, line=end.line) for end in ends]
        for name in names:
            self.users.setdefault(name, key)
        return key

    def _source(self, source: Source[Any]) -> list[Loose]:
        self.spine = len(self.nodes)
        details = [*_settings(source, rate=None, gap=None, population=None, batch=1, limit=None)]
        details += [f"at {len(source.times):,} given times"] if source.times is not None else []
        details += [f"{name} = {worded(value)}" for name, value in source.settings.items()]
        return [Loose(self._add([], "pill", source.title, details))]

    def _shared(self, thing: Pool | Stock) -> None:
        if isinstance(thing, Pool):
            details = [*_settings(thing, units=None, room=math.inf, order="fifo")]
        else:
            details = [*_settings(thing, level=None, capacity=math.inf, order="fifo")]
        user, key, tone = self.users.get(thing.name), len(self.nodes), self.tones[thing.name]
        self.nodes.append(Node(key, "drum", thing.name, details, tone=tone))
        if user is not None:
            self.edges.append(Edge(user, key, line="dotted", tip="none", tone=tone, rank="level"))
        if isinstance(thing, Pool):
            for failure in thing.fails:
                self.spine = len(self.nodes)
                gap = [f"gap: {worded(failure.gap)}", *_settings(failure, clock="on duty")]
                start = self._add([], "pill", f"{thing.name} fails", gap, [thing.name])
                self._journey(failure.repair, [Loose(start)], "repaired")
                self._aside(start, "its job", failure.work, "work resumes")
            self._aside(key, "evicted", thing.evicted, "work resumes")

    def _journey(self, path: Path, ends: list[Loose], last: str) -> None:
        if ends := self._path(path, ends):
            self._add(ends, "pill", last)

    def _aside(self, key: int, label: str, path: Any, last: str) -> None:
        if isinstance(path, tuple):
            spine, self.spine = self.spine, len(self.nodes)
            self._journey(path, [Loose(key, label, "dashed")], last)
            self.spine = spine

    def _path(self, path: Path, ends: list[Loose]) -> list[Loose]:
        for step in path:
            ends = self._step(step, ends)
        return ends

    def _branches(self, key: int, branches: Iterable[tuple[Hashable, Path]]) -> list[Loose]:
        spine, ends = self.spine, []
        for label, path in branches:
            self.spine = len(self.nodes)
            ends += self._path(path, [Loose(key, worded(label))])
        self.spine = spine
        return ends

    def _loop(self, ends: list[Loose], start: int) -> list[Loose]:
        key = self._add(ends, "diamond", "again?")
        self.edges.append(Edge(key, start, "yes", rank="backward"))
        return [Loose(key, "no")]

    def _step(self, step: Step[Any], ends: list[Loose]) -> list[Loose]:
        match step:
            case steps.Wait():
                return self._wait(step, ends)
            case steps.When(test=test, steps=then, otherwise=otherwise):
                key = self._add(ends, "diamond", "", [worded(test)])
                return self._branches(key, [("yes", then), ("no", otherwise)])
            case steps.Choose(key=given, branches=branches, otherwise=otherwise):
                key = self._add(ends, "diamond", "", [worded(given)])
                rest = [] if otherwise is None else [("otherwise", otherwise)]
                return self._branches(key, [*branches, *rest])
            case steps.Route(stops=stops, branches=branches):
                key = self._add(ends, "box", "next stop", [worded(stops)])
                visits = self._branches(key, branches)
                return self._loop(visits, key)
            case steps.Repeat(steps=body):
                key = self._add(ends, "box", "repeat", _settings(step, times=None, until=None))
                return self._loop(self._path(body, [Loose(key)]), key)
            case steps.Together(branches=branches):
                key = self._add(ends, "box", "together")
                return [Loose(self._add(self._branches(key, branches), "box", "all are done"))]
            case steps.Spawn(steps=body):
                key = self._add(ends, "box", "spawn")
                self._aside(key, "a copy", body, "leave")
                return [Loose(key)]
            case steps.Batch(steps=body):
                ends = [
                    Loose(self._add(ends, "box", "batch", _settings(step, size=0, patience=None)))
                ]
                return (
                    ends
                    if body is None
                    else [Loose(self._add(self._path(body, ends), "box", "unbatch"))]
                )
            case steps.Leave():
                self._add(ends, "pill", step.name or "leave")
                return []
        title, *details = _action(step)
        uses = [step.pool.name] if isinstance(step, steps.Release) else []
        return [Loose(self._add(ends, "box", title, details, uses))]

    def _wait(self, step: steps.Wait[Any], ends: list[Loose]) -> list[Loose]:
        details = list(_settings(step, priority=0, patience=None, balk=None))
        if isinstance(step, steps.Seize):
            uses = [pool.name for pool, _ in step.needs]
            needs = [f"{worded(n)} of " * (n != 1) + pool.name for pool, n in step.needs]
            title = f"{'seize' if step.time is None else 'use'} {' and '.join(needs)}"
            details.insert(0, "" if step.time is None else worded(step.time))
        elif isinstance(step, steps.Transfer):
            uses, amount = [step.stock.name], worded(step.amount)
            title = f"put {amount} in {uses[0]}" if step.fills else f"take {amount} from {uses[0]}"
        else:
            assert isinstance(step, steps.WaitUntil)
            uses, title, details = [], "wait until", [worded(step.test), *details]
        key = self._add(ends, "box", title, details, uses)
        if step.patience is not None:
            self._aside(key, "reneges", step.reneged, "reneged")
        if step.balk is not None:
            self._aside(key, "balks", step.balked, "balked")
        if isinstance(step, steps.Seize):
            pools = [self.held[name] for name in uses]
            if any(isinstance(p, Pool) and p.room < math.inf and p.full == "lose" for p in pools):
                self._aside(key, "no room", step.lost, "lost")
            self._aside(key, "preempted", step.preempted, "work resumes")
        return [Loose(key)]


def _action(step: Step[Any]) -> list[str]:
    """A title, and then details."""
    match step:
        case steps.Release(pool=pool, units=units):
            return [f"release {f'{units} of ' * bool(units)}{pool.name}"]
        case steps.Delay(time=time):
            return [step.name or "delay", worded(time)]
        case steps.Assign(values=values):
            return ["assign", *(f"{name} = {worded(value)}" for name, value in values)]
        case steps.Change(variable=variable, value=value, adds=adds):
            return ["change", f"{variable.name} {'+' * adds}= {worded(value)}"]
        case steps.Record(measure=measure, value=value):
            return [f"count {measure}"] if value is None else [f"record {measure}", worded(value)]
        case steps.Split(into=into):
            return ["split", f"into {worded(into)}"]
    return [step.name or type(step).__name__.lower()]
