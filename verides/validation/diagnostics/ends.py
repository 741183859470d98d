"""The first replications again, kept whole: how values are spread, and what is left at the end."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Any

from attrs import evolve

from verides.display.words import listed
from verides.experiments.tracing import END, Row
from verides.experiments.windows import breadth
from verides.kernel import clock
from verides.kernel.advance import Limits, Stop
from verides.kernel.fields import record_fields
from verides.kernel.measuring import measures
from verides.kernel.records import shown_parts
from verides.kernel.sketch import Sketch, merged
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.step import start
from verides.kernel.values import PriorityQueue, Queue, Stack
from verides.validation import pairings
from verides.validation.diagnostics.figures import MOST_MEASURES
from verides.validation.diagnostics.subject import Absent, Part, Subject, part
from verides.validation.laws import Stays, backlog

_EVENTS, _ONE_WHOLE_RUN = 200_000, 3_000_000
_MOST_REPS, _START = 60, 1_000
"""A start costs about as much as so many events, for each measure."""
_BARS, _MOST_WHOLE_BARS, _SHOWN = 30, 40, 0.995
_SHARES = (0.5, 0.9, 0.99)
_MOST_ROWS = 12


class Ends:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.is_whole = subject.events <= subject.affords(_ONE_WHOLE_RUN)
        """Whether they go to the end. Otherwise one replication is cut short."""

    @cached_property
    def snapshots(self) -> list[Snapshot[Any]]:
        subject = self.subject
        each = subject.events / subject.affords(_EVENTS)
        each += _START * (1 + breadth(subject.model.plan)) / _EVENTS / 4
        reps = 1 if subject.trial.exact else min(_MOST_REPS, subject.reps, int(1 / each))
        return [self._end(number) for number in range(max(1, reps))]

    def _end(self, number: int) -> Snapshot[Any]:
        subject = self.subject
        model, design = subject.model, subject.design
        now = start(model, design.seed, number, sketching=not model.plan.untimed)
        limits = Limits.of(model, now, design.until, design.events, design.condition)
        if design.warmup:
            warm = clock.instant_ticks(now.time + design.warmup, now.per_unit, "the warm-up's end")
            run, _ = subject.engine.advance(now, evolve(limits, until=warm), None)
            now = warmed_up(run.snapshot)
        if not self.is_whole:
            enough = now.events + int(subject.affords(_EVENTS))
            limits = evolve(limits, events=min(enough, limits.events or enough))
        return subject.engine.advance(now, limits, None)[0].snapshot


@part(reps=None, basis=None, more=0, series=())
def histograms(ends: Ends) -> Part:
    subject = ends.subject
    subject.need_time()
    subject.need_figures()
    runs = [measures(subject.model, each) for each in ends.snapshots]
    series = []
    for name in subject.recorded:
        sketch = merged(run[name].distribution for run in runs if name in run)
        if sketch and sketch.bins.least[0] < sketch.bins.most[-1]:
            series.append(_histogram(subject, name, sketch))
        if len(series) == MOST_MEASURES:
            break
    if not series:
        raise Absent("No observation or time average took more than one value.")
    more = len(subject.recorded) - len(series)
    return {"reps": len(runs), "basis": _basis(ends), "more": more, "series": series}


def _basis(ends: Ends) -> str:
    """The bars seldom cover all that the mean does."""
    made, reps = len(ends.snapshots), ends.subject.reps
    if ends.is_whole and made == reps:
        return "From the whole run." if reps == 1 else f"From all {reps:,} replications."
    if ends.is_whole:
        sample = f"{_first(made)} of {reps:,}"
    else:
        sample = f"the first replication, cut short at time {ends.snapshots[0].time:,.6g}"
    return f"The bars and quantiles are only from {sample}, and have no intervals."


def _first(reps: int) -> str:
    return "the first replication" if reps == 1 else f"the first {reps:,} replications"


def _rough(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _histogram(subject: Subject, name: str, sketch: Sketch) -> Part:
    """A long tail is cut off, or it would squeeze the rest into a bar or two."""
    least, most, _ = sketch.bins
    low, top = float(least[0]), sketch.quantile(_SHOWN)
    if top - low >= 0.8 * (most[-1] - low) or top <= low:
        top = float(most[-1])
    is_whole = bool((least % 1 == 0).all() and (most % 1 == 0).all()) and abs(top) < 2**50
    if is_whole:
        width = math.ceil((top - low + 1) / _MOST_WHOLE_BARS)
        edges = [low - 0.5 + width * n for n in range(math.ceil((top - low + 1) / width) + 1)]
    else:
        edges = [low + (top - low) * n / _BARS for n in range(_BARS)] + [top]
    # A bar holds its lower edge, and the last its upper edge too.
    below = [sketch.share(math.nextafter(edge, -math.inf)) for edge in edges[:-1]]
    below.append(sketch.share(edges[-1]))
    found = subject.result.measures[name]
    return {
        "measure": name,
        "weighted": "time" if found.kind == "average" else "observations",
        "whole": is_whole,
        "edges": edges,
        "shares": [max(0.0, after - below[n]) for n, after in enumerate(below[1:])],
        "beyond": max(0.0, 1 - below[-1]),
        "mean": found.mean,
        "quantiles": {str(share): sketch.quantile(share) for share in _SHARES},
    }


@part(summary=None, levels=(), pending=())
def unfinished(ends: Ends) -> Part:
    subject = ends.subject
    subject.need_time()
    if violation := subject.result.violation:
        raise Absent(f'A run broke "{violation.contract}" before it reached its end.')
    laws = [*pairings.declared(subject.model, subject.result)]
    laws += pairings.implied(subject.model, subject.result, False)
    levels = [_of_law(subject, law) for law in laws if isinstance(law, Stays)]
    snapshots = ends.snapshots if ends.is_whole else []
    is_known = bool(levels)
    levels = levels or [*_queues(snapshots)]
    levels = [*levels[:1], *sorted(levels[1:], key=lambda row: -row["mean"])][:_MOST_ROWS]
    rows = (Row(END, (), (), each, subject.model) for each in snapshots)
    events = Counter(pending.event for row in rows for pending in row.calendar)
    pending = [{"event": name, "mean": n / len(snapshots)} for name, n in events.most_common()]
    sentences = [_left(subject, levels, is_known)]
    if not ends.is_whole:
        sentences.append("The runs are too long to repeat for a look at their calendars.")
    elif not pending:
        sentences.append("No event was pending.")
    elif len(snapshots) < subject.reps and not subject.trial.exact:
        what = "The pending events are" if is_known else "This is"
        sentences.append(f"{what} from {_first(len(snapshots))}.")
    return {"summary": " ".join(sentences), "levels": levels, "pending": pending[:_MOST_ROWS]}


def _of_law(subject: Subject, law: Stays) -> Part:
    left, finished = backlog(subject.result, law)
    mean, name = fmean(left), law.label.partition(" by ")[0]
    share = mean / (mean + finished) if mean + finished else None
    return {"measure": name, "mean": mean, "max": max(left), "finished": finished, "share": share}


def _queues(snapshots: list[Snapshot[Any]]) -> Iterator[Part]:
    runs = [dict(_lengths(each.state, "")) for each in snapshots]
    for name in dict.fromkeys(name for run in runs for name in run):
        sizes = [float(run.get(name, 0)) for run in runs]
        figures = {"mean": fmean(sizes), "max": max(sizes), "finished": None, "share": None}
        yield {"measure": name, **figures}


def _lengths(value: Any, path: str) -> Iterator[tuple[str, int]]:
    if isinstance(value, Queue | Stack | PriorityQueue):
        yield path or "state", len(value)
    elif record_fields(value):
        for name, inner in shown_parts(value).items():
            yield from _lengths(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, tuple):
        for place, inner in enumerate(value):
            yield from _lengths(inner, f"{path}[{place}]")


def _left(subject: Subject, levels: list[Part], is_known: bool) -> str:
    held = [row for row in levels if row["max"]]
    if is_known and held:
        worst = max(held, key=lambda row: row["share"] or 0.0)
        share = f"{(worst['share'] or 0.0) * 100:.2g}" if (worst["share"] or 0) < 0.995 else "100"
        return (
            f"When a run ends, {worst['measure']} is {_rough(worst['mean'])} on average, or "
            f"{share}% of those that came. Mean times leave them out."
        )
    if is_known:
        return "Nobody was left unfinished in any run."
    if held:
        names, total = listed([row["measure"] for row in held]), sum(r["mean"] for r in held)
        return (
            f"When a run ends, {_rough(total)} are still in {names} on average. Those in service "
            "show as pending events. A time that is observed on leaving omits them all."
        )
    if subject.result.stop == Stop.EMPTY:
        return "Every run went on until nothing was left to fire."
    if levels:
        return "Every queue was empty at the end."
    return "The model does not say what an entity is, so only pending events can be counted."
