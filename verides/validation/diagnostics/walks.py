"""Runs followed event by event on the reference kernel: a sample path, and what fired."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from attrs import evolve

from verides.checking.remarks import Remarks
from verides.experiments import Replication
from verides.kernel import clock
from verides.kernel.advance import Limits, concluded, transitions
from verides.kernel.errors import VeridesError
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start
from verides.kernel.violation import Violation
from verides.validation.diagnostics.figures import MOST_MEASURES
from verides.validation.diagnostics.subject import Absent, Part, Subject, part

_WORK = 200_000
"""For each walk, in native events."""
_FEWEST_EVENTS, _LEAD_IN, _CHANGES = 100, 60, 160
_TO_START = 5  # events
_REACH = 5_000_000
_TOTALS = ("firings.{}", "{}.count")
"""What the notations call the count of a transition or an activity."""


class Walk:
    """From the end of the warm-up, or else up to the event that broke a contract."""

    def __init__(self, subject: Subject, number: int = 0) -> None:
        self.subject = subject
        self.number = subject.result.following if subject.result.violation else number
        self.fired: Counter[str] = Counter()

    @cached_property
    def snapshots(self) -> list[Snapshot[Any]]:
        subject = self.subject
        model, design = subject.model, subject.design
        first = start(model, design.seed, self.number)
        limits = Limits.of(model, first, design.until, design.events, design.condition)
        found = [self._opening(first, limits)]
        most = max(_FEWEST_EVENTS, subject.affords_traced(_WORK))
        with suppress(Violation):
            for made in transitions(model, found[0], limits):
                self.fired[made.rule.called(made.args)[0]] += 1
                found.append(made.after)
                if len(found) > most:
                    return found
            found.append(concluded(model, found[-1], limits).snapshot)
        return found

    def _opening(self, first: Snapshot[Any], limits: Limits) -> Snapshot[Any]:
        subject, violation = self.subject, self.subject.result.violation
        if violation:
            before = (violation.last_good.events if violation.last_good else 0) - _LEAD_IN
            if not 0 < before <= subject.affords(100 * _REACH):
                return first
            limits = evolve(limits, events=before)
        elif subject.design.warmup and subject.events <= subject.affords(10 * _REACH):
            warm = first.time + subject.design.warmup
            limits = evolve(limits, until=clock.instant_ticks(warm, first.per_unit, "the warm-up"))
        else:
            return first
        return subject.engine.advance(first, limits, None)[0].snapshot


@part(replication=None, axis=None, start=None, end=None, events=None, series=(), more=0)
def path(walk: Walk) -> Part:
    subject, plan = walk.subject, walk.subject.model.plan
    if not plan.averages:
        raise Absent("The model has no time averages, which are what a path shows.")
    snapshots = walk.snapshots
    is_timed = snapshots[-1].ticks > snapshots[0].ticks
    at = [each.time if is_timed else each.events for each in snapshots]
    if at[-1] == at[0]:
        raise Absent("No event fired.")
    places = {average.name: place for place, average in enumerate(plan.averages)}
    series: dict[str, list[list[float]]] = {}
    names = list(dict.fromkeys([*(n for n in subject.measures if n in places), *places]))
    for name in names:
        points = _steps(at, [each.statistics.levels[places[name]].value for each in snapshots])
        if len(points) > 1 and points not in series.values():
            series[name] = points
        if len(series) == MOST_MEASURES:
            break
    series = series or {names[0]: [[at[0], snapshots[-1].statistics.levels[places[names[0]]][0]]]}
    end = min(points[_CHANGES][0] if points[_CHANGES:] else at[-1] for points in series.values())
    last = snapshots[sum(moment <= end for moment in at) - 1]
    return {
        "replication": walk.number,
        "axis": "time" if is_timed else "event",
        "start": at[0],
        "end": end,
        "events": last.events - snapshots[0].events,
        "series": [
            {"measure": name, "points": [point for point in points if point[0] <= end]}
            for name, points in series.items()
        ],
        "more": len(places) - len(series),
    }


def _steps(at: list[float], values: list[float]) -> list[list[float]]:
    """Only the changes, and of an instant only how it ends."""
    points: list[list[float]] = []
    for moment, value in dict(zip(at, values, strict=True)).items():
        if not points or value != points[-1][1]:
            points.append([moment, value])
    return points


def counted_firings(walks: list[Walk]) -> Part:
    """By event: how often it fired in the walks, and whether the experiments' totals show it."""
    every = [each for walk in walks for each in _with_further(walk)]
    fired = sum((each.fired for each in every), Counter[str]())
    rules = sorted(walks[0].subject.model.plan.rules, key=lambda rule: rule.priority)
    runs = [run for walk in walks for run in walk.subject.result.replications[:100]]
    events = {name: rule.name for rule in rules for name in rule.titles}
    return {
        "runs": len(every),
        "counts": {name: fired[name] for name in [*events, *fired]},
        "rules": events,
        "is_cut_short": any(walk.subject.result.violation for walk in walks),
        "totalled": [name for name in events if not fired[name] and _is_totalled(name, runs)],
    }


def _with_further(walk: Walk) -> Iterator[Walk]:
    """One short run says little, so the next replications follow while there is work to spare."""
    subject, left = walk.subject, walk.subject.affords_traced(_WORK)
    is_random = not (subject.trial.exact or subject.result.violation)
    for number in range(subject.reps if is_random else 1):
        each = Walk(subject, number) if number else walk
        with suppress(VeridesError):
            _ = each.snapshots
        yield each
        if (left := left - each.fired.total() - _TO_START) < each.fired.total():
            return


def _is_totalled(event: str, runs: list[Replication]) -> bool:
    node = event.removeprefix("start ").removeprefix("end ")
    names = [pattern.format(each) for pattern in _TOTALS for each in (event, node)]
    found = (run.measures.get(name) for run in runs for name in names)
    return any(each and each.kind == "count" and each.mean for each in found)


@part(events=None, runs=None, counts=(), never=())
def firing(counted: Part, remarks: Remarks) -> Part:
    counts, rules = counted["counts"], counted["rules"]
    if not counts:
        raise Absent("The model has no events.")
    sizes, totalled, never = Counter(rules.values()), set(counted["totalled"]), []
    for event in (name for name, count in counts.items() if not count and name not in totalled):
        if event in remarks.idle or rules[event] in remarks.idle:
            finding, detail = "cannot", "The checker proved that it can never fire."
        elif counted["is_cut_short"]:
            finding, detail = "unknown", "The run broke a contract first, so this says little."
        elif sizes[rules[event]] == 1 and rules[event] in remarks.fired:
            finding, detail = "can", "The checker saw it fire, so it is rare or comes late."
        else:
            finding, detail = "unknown", "Nothing shows whether it can fire."
        never.append({"event": event, "finding": finding, "detail": detail})
    return {
        "events": sum(counts.values()),
        "runs": counted["runs"],
        "counts": [{"event": name, "fired": count} for name, count in counts.items()],
        "never": never,
    }
