"""What a sweep found, and how each point differs from the baseline."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from attrs import asdict, field, frozen

from verides.display import (
    Blocks,
    Displayed,
    More,
    Note,
    Text,
    ends,
    first,
)
from verides.display.plain import Page
from verides.display.words import counted, figure, printable, span
from verides.experiments import Result, interval, sheets
from verides.experiments.precision import stricter
from verides.experiments.tables import figures, sampled
from verides.notations.spec import SpecError, unknown
from verides.studies.grids import Baseline, Case, place_of
from verides.studies.points import Point

FORMAT_VERSION = 1
_DIFFERENCE = ("difference", "difference low", "difference high")
_FIGURE = re.compile(r"(?<= )\d[\d,.e+-]*")
_MOST_NOTES, _MOST_POINTS, _MOST_LINES = 5, 24, 40


@frozen
class Difference:
    """A point less the baseline, over the replications in which both have a value."""

    mean: float
    low: float | None
    high: float | None
    pairs: int


def paired(result: Result, base: Result, names: Sequence[str] = ()) -> dict[str, Difference]:
    """Replications with the same number use the same streams, and each pair is independent."""
    both = result, base
    level = result.experiment.confidence
    if any(each.choice and each.choice.precision for each in both):
        level = stricter(level)  # They stopped when they were narrow enough.
    is_chosen = any(each.choice and each.choice.verdict == "steady" for each in both)
    spans = {(e.until, e.events, e.warmup) for e in (result.experiment, base.experiment)}
    unsettled = {name for each in both if each.choice for name in each.choice.unsettled}
    series = [each.series for each in both if each.series]
    of_its_length = {name for each in series for name in each.totals | each.extremes}
    is_random = any(each.replications[0].random for each in both)
    size = max(len(each.replications) for each in both)
    found = {}
    for name in (
        n for n in names or result.measures if n in base.measures and n in result.measures
    ):
        estimates = [each.measures[name] for each in both]
        if any(each.mean is None for each in estimates):
            continue
        if is_chosen and len(spans) > 1 and (estimates[0].kind == "count" or name in of_its_length):
            continue  # Totals and extremes over unlike times.
        columns = (_values(each, name, size) for each in both)
        gaps = [a - b for a, b in zip(*columns, strict=False) if a is not None and b is not None]
        is_withheld = name in unsettled or any(e.drifting and e.low is None for e in estimates)
        # Common random numbers make most runs alike, and a rare one may differ by any amount.
        is_withheld |= is_random and len(set(gaps)) == 1
        if gaps:
            is_heavy = any(each.heavy_tailed for each in estimates)
            low, high = (None if is_withheld else interval(gaps, level, is_heavy)) or (None, None)
            found[name] = Difference(statistics.fmean(gaps), low, high, len(gaps))
    return found


def _values(result: Result, name: str, size: int) -> Sequence[float | None]:
    """A run that draws nothing stands for any number of replications."""
    values = result.measures[name].samples
    return values if result.replications[0].random else values[:1] * size


@frozen(kw_only=True, slots=False, repr=False)
class Sweep(sheets.Tabular, Displayed):
    """A sequence of points. Index it by position, by a scenario's name or by a dict of values."""

    points: tuple[Point, ...] = field(repr=False)
    baseline: int = 0
    """The position of the point with which the others are compared."""
    compilations: int = field(default=0, eq=False)
    seconds: float = field(default=0.0, eq=False)

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __getitem__(self, which: Baseline) -> Point:
        return self.points[self._place(which)]

    def _place(self, which: Baseline) -> int:
        if isinstance(which, int):
            return range(len(self))[which]
        return place_of(which, [Case(point.scenario, point.parameters) for point in self])

    def differences(self, which: Baseline) -> Mapping[str, Difference]:
        """By measure, that point less the baseline. Empty if either has no result."""
        return self._differences[self._place(which)]

    @cached_property
    def _differences(self) -> list[dict[str, Difference]]:
        base = self.points[self.baseline].result
        return [
            paired(point.result, base) if base and point.result and at != self.baseline else {}
            for at, point in enumerate(self)
        ]

    @property
    def failures(self) -> tuple[Point, ...]:
        return tuple(point for point in self if not point.result)

    @property
    def verdict(self) -> str:
        if any(point.violation for point in self):
            return "violated"
        return "incomplete" if self.failures else "complete"

    def to_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "verdict": self.verdict,
            "baseline": self.baseline,
            "compilations": self.compilations,
            "seconds": self.seconds,
            "points": list(map(_point_json, self, self._differences)),
        }

    def _sheet(self, per: sheets.Per) -> sheets.Sheet:
        names = list(dict.fromkeys(name for point in self for name in point.parameters))
        is_named = any(point.scenario for point in self)
        fixed = ["point", *["scenario"] * is_named, *names, "status"]
        heads = [
            [at, *[point.scenario] * is_named, *map(point.parameters.get, names), point.status]
            for at, point in enumerate(self)
        ]
        rows = list(zip(heads, self, self._differences, strict=True))
        if per == "measure":
            lines = [[*head, *line] for head, *rest in rows for line in _by_measure(*rest)]
            return [*fixed, *sheets.ESTIMATE, *_DIFFERENCE, "error"], lines
        if per == "point":
            records = (_of_point(point, differences) for _, point, differences in rows)
            return sheets.wide(records, [*fixed, "error"], ([*h, p.error] for h, p, _ in rows))
        each = [([*head, *line], own) for head, p, _ in rows for line, own in _by_replication(p)]
        return sheets.wide(
            (r[1] for r in each), [*fixed, *sheets.REPLICATION], (r[0] for r in each)
        )

    def _gist(self) -> str:
        return f"of {counted(len(self), 'point')}: {self.verdict}"

    def summary(self, measures: Sequence[str] = ()) -> str:
        """The text, with a table for each of these measures."""
        return Page().text(self.blocks(measures=measures))

    def blocks(self, full: bool = False, measures: Sequence[str] = ()) -> Blocks:
        known = dict.fromkeys(name for point in self for name in point.measures)
        for name in measures:
            if name not in known:
                raise SpecError(unknown("measure", name, "the sweep", known))
        room = max(1, _MOST_LINES // (min(len(self), _MOST_POINTS)))
        chosen = sampled([[name] for name in measures or known], full or bool(measures), room)
        yield Text(self.heading())
        rows: list[list[str] | More] = []
        for each in chosen:
            rows += [each] if isinstance(each, More) else self._rows(each[0], full)
        if rows:
            level = next(point.result for point in self if point.result).experiment.confidence
            within = f"{level * 100:g}% interval"
            yield figures(("measure", "point", "mean", within, "difference", within), rows, names=2)
        yield from self.remarks(full)

    def heading(self) -> str:
        runs = sum(len(point.result.replications) for point in self if point.result)
        head = (
            f"{counted(len(self), 'point')}, {counted(runs, 'replication')} and "
            f"{counted(self.compilations, 'compilation')} in {self.seconds:.2f} s."
        )
        if len(self) > 1:
            base = printable(self[self.baseline].label)
            head += f"\nDifferences are from {base}, paired by replication."
        return head

    def _rows(self, name: str, full: bool) -> list[list[str] | More]:
        rows: list[list[str]] = []
        for point, differences in zip(self, self._differences, strict=True):
            found, gap = point.measures.get(name), differences.get(name)
            cells = _cells(found) if found else [point.status if point.error else "-", ""]
            cells += _cells(gap) if gap else ["", ""]
            rows.append(["" if rows else name, point.label, *cells])
        return ends(rows, "point", full, _MOST_POINTS // 2, _MOST_POINTS // 2)

    def remarks(self, full: bool = False) -> Blocks:
        """Each failure and each note once, with the points that it is about."""
        failures: dict[str, list[str]] = {}
        notes: dict[str, list[str]] = {}
        for point in self:
            if not point.result:
                text = f"{point.status.capitalize()}: {point.error}"
                failures.setdefault(text, []).append(point.label)
            for note in point.notes:
                notes.setdefault(f"Note: {note}", []).append(point.label)
        texts = (Text(self._remark(text, labels)) for text, labels in failures.items())
        yield from first(texts, "failure", full, _MOST_NOTES)
        alike: dict[str, list[str]] = {}
        for text in notes:  # A summary gives one of those that differ only in their figures.
            alike.setdefault(text if full else _FIGURE.sub("", text), []).append(text)
        kinds = (
            self._remark(text, notes[text], sum(len(notes[other]) for other in others))
            for text, *others in alike.values()
        )
        yield from first(map(Text, kinds), "note", full, _MOST_NOTES)
        if not self[self.baseline].result:
            yield Note("the baseline has no result, so there are no differences. Choose another.")
        elif any(gap.pairs == 1 for each in self._differences for gap in each.values()):
            yield Note("a difference needs two or more replications for its interval.")

    def _remark(self, text: str, labels: Sequence[str], like: int = 0) -> str:
        if len(labels) == len(self):
            return text
        others = f" and {len(labels) - 1:,} more" * (len(labels) > 1)
        others += f" (and with other figures at {like:,} more)" * bool(like)
        kind, _, rest = text.partition(": ")
        return f"{kind} at {printable(labels[0])}{others}: {rest}"


def _cells(found: Any) -> list[str]:
    error = None if found.low is None else (found.high - found.low) / 2
    return [figure(found.mean, error), span(found.low, found.high)]


def _figures(gap: Difference | None) -> tuple[float | None, ...]:
    return (gap.mean, gap.low, gap.high) if gap else (None,) * 3


def _by_measure(point: Any, differences: Any) -> Iterator[list[Any]]:
    if not point.measures:
        yield [*[None] * (len(sheets.ESTIMATE) + len(_DIFFERENCE)), point.error]
    for name, each in sheets.with_quantiles(point.measures):
        yield [name, each.mean, each.low, each.high, *_figures(differences.get(name)), None]


def _of_point(point: Point, differences: Mapping[str, Difference]) -> dict[str, float | None]:
    return sheets.figures_of_point(point.measures) | {
        f"{name} {heading}": value
        for name, gap in differences.items()
        for heading, value in zip(_DIFFERENCE, _figures(gap), strict=True)
    }


def _by_replication(point: Point) -> Iterator[tuple[tuple[Any, ...], dict[str, float | None]]]:
    if point.result:
        yield from sheets.by_replication(point.result.replications, point.measures)
    else:
        yield (None,) * len(sheets.REPLICATION), {}


def _point_json(point: Point, differences: Mapping[str, Difference]) -> dict[str, Any]:
    data = {"label": point.label, "scenario": point.scenario, "parameters": dict(point.parameters)}
    own: dict[str, Any] = point.result.to_json() if point.result else {"error": point.error}
    own.pop("version", None)
    if point.violation:
        own["violation"] = dict(point.violation)
    gaps = {name: asdict(gap) for name, gap in differences.items()}
    return {**data, "status": point.status, **own, "differences": gaps, "notes": list(point.notes)}
