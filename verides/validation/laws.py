"""Little's law and flow balance, paired by replication.

A run is cut off with entities inside, so its two sides differ at the edges of the window. A law
fails only where they differ by more than those entities can account for.
"""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve, field, frozen

from verides.display.words import counted
from verides.experiments import Estimate, Expect, Replication, Result, interval
from verides.kernel.model import Model
from verides.kernel.step import start
from verides.validation.comparison import Comparison, is_exact, judged
from verides.validation.targets import Kind, Target
from verides.validation.theory import NEGLIGIBLE, TOLERANCE_OF_FLOWS
from verides.validation.verdicts import Verdict, judge

TOLERANCE = 0.01
_ROUNDING = 1e-9
_MANY_UNFINISHED = 0.1
Weights: TypeAlias = Mapping[str, float]
"""A weighted sum of measures."""


def _sum(run: Replication, weights: Weights, figure: str) -> float:
    """A measure that this run did not record adds nothing."""
    found = ((run.measures.get(name), weight) for name, weight in weights.items())
    return sum(weight * (getattr(each, figure) or 0.0) for each, weight in found if each)


def _number(run: Replication, weights: Weights) -> float:
    """How many passed: a count's total, or the number of observations."""
    return sum(
        weight * ((each.count if each.kind == "observation" else each.mean) or 0.0)
        for name, weight in weights.items()
        if (each := run.measures.get(name))
    )


def _peak(run: Replication, level: Weights) -> float:
    return max(_sum(run, level, "max"), 0.0)


class Sides(NamedTuple):
    """Totals over one replication's window, and the bounds on `left - right`."""

    left: float
    right: float
    least: float = 0.0
    most: float = 0.0


@frozen
class Law:
    label: str
    is_stated: bool = field(default=False, kw_only=True)
    level: Weights = field(factory=dict, kw_only=True)
    """How many are inside."""


@frozen
class Stays(Law):
    """The area under a level is the sum of the stays."""

    times: Weights
    source = "Little's law"

    def sides(self, run: Replication, first: float | None, began: float) -> Sides:
        longest = max((_sum(run, {name: 1}, "max") for name in self.times), default=0.0)
        early = _peak(run, self.level) if first is None else first
        unfinished = _sum(run, self.level, "last") * (run.time - began)
        area, stays = _sum(run, self.level, "total"), _sum(run, self.times, "total")
        return Sides(area, stays, -early * longest, unfinished)


@frozen
class Flows(Law):
    """What came in, less what went out, is the change in a level."""

    inflow: Weights
    outflow: Weights
    source = "flow balance"

    def sides(self, run: Replication, first: float | None, began: float) -> Sides:
        last = _sum(run, self.level, "last")
        bounds = (last - _peak(run, self.level), last) if first is None else (last - first,) * 2
        return Sides(_number(run, self.inflow), _number(run, self.outflow), *bounds)


@frozen
class OnAverage(Law):
    """It uses the model's stated means or chances, so it holds only in the long run.

    On the left is the area under `level` or the number that `passed`.
    """

    source: str
    causes: Weights
    passed: Weights = field(factory=dict)
    per_time: float = 0.0


def compare_law(
    model: Model[Any], result: Result, law: Stays | Flows | OnAverage, confidence: float
) -> Comparison:
    """The estimate is the left side for each unit of time, with the interval of the difference."""
    runs, design, began = result.replications, result.experiment, model.start_time
    windows = [_window(run, began + design.warmup) for run in runs]
    if isinstance(law, OnAverage):
        sides = [
            Sides(
                _sum(run, law.level, "total") + _number(run, law.passed),
                _number(run, law.causes) + law.per_time * window,
            )
            for run, window in zip(runs, windows, strict=True)
        ]
    else:
        first = None if design.warmup or design.stagger else _first(model, law.level)
        sides = [law.sides(run, first, began) for run in runs]
    window = statistics.fmean(windows) or 1.0
    right = statistics.fmean(each.right for each in sides) / window
    values = [right + (each.left - each.right) / window for each in sides]
    mean = statistics.fmean(values)
    low, high = interval(values, confidence) or (None, None)
    found = Estimate("derived", mean, low, high, tuple(values))
    if isinstance(law, OnAverage):
        scale = 1.0 if law.level else max(_busiest(runs[0]) / window, 1 / window)
        expect = Expect(right, max(TOLERANCE_OF_FLOWS * right, NEGLIGIBLE * scale), law.source)
        target = Target(law.label, expect, Kind.LAW, is_stated=False)
        return judged(target, found, confidence, result.time if is_exact(result) else None)
    expect = Expect(right, TOLERANCE * max(abs(right), abs(mean)), law.source)
    return _by_run(
        law, Target(law.label, expect, Kind.LAW, law.is_stated), found, sides, result, window
    )


def _by_run(
    law: Law, target: Target, found: Estimate, sides: list[Sides], result: Result, window: float
) -> Comparison:
    for number, (run, each) in enumerate(zip(result.replications, sides, strict=True)):
        # A stay is a difference of two readings of the clock, and each is rounded.
        slack = 1e-15 * abs(run.time) * run.events if isinstance(law, Stays) else 0.0
        slack += _ROUNDING * (abs(each.left) + abs(each.right) + abs(each.most))
        if not each.least - slack <= each.left - each.right <= each.most + slack:
            detail = (
                f"In replication {number} the totals are {each.left:.9g} and {each.right:.9g}, "
                "and those inside at the edges of the run cannot account for that."
            )
            return Comparison(target, found, Verdict.FAIL, detail)
    used = [each for each in sides if each.left or each.right]
    if not used:
        return Comparison(target, None, Verdict.INCONCLUSIVE, "Nothing passed through.")
    if closed := [each for each in used if each.least == each.most]:
        where = "every replication, with those inside counted"
        if len(closed) < len(used):
            where = f"the {counted(len(closed), 'replication')} with nobody unfinished"
        left = statistics.fmean(each.left - each.most for each in closed) / window
        right = statistics.fmean(each.right for each in closed) / window
        target = evolve(target, expect=evolve(target.expect, value=right, tolerance=0.0))
        shown = Estimate("derived", left, None, None, ())
        return Comparison(target, shown, Verdict.PASS, f"It holds exactly in {where}.")
    assert found.mean is not None
    value, margin = target.expect.value, target.expect.margin
    ends = (found.mean,) * 2 if found.low is None or found.high is None else (found.low, found.high)
    verdict = judge(*ends, value - margin, value + margin)
    if verdict is Verdict.PASS:
        return Comparison(target, found, verdict, "")
    share = abs(found.mean - value) / max(abs(found.mean), abs(value), 1e-300)
    detail = (
        f"The two sides differ by {share:.1%}, which those unfinished at the edges of the run may "
        "account for. A longer run would tell, if the model settles."
    )
    if verdict is Verdict.INCONCLUSIVE and target.is_stated and not is_exact(result):
        needs = min((ends[1] - ends[0]) / 2 / margin, 1e9) ** 2 if margin else 1.0
        return Comparison(target, found, verdict, detail, needs)
    return Comparison(target, found, Verdict.INCONCLUSIVE, detail)


def backlog(result: Result, law: Stays) -> tuple[list[float], float]:
    """How many were inside at the end of each run, and how many finished in a run on average."""
    runs = result.replications
    finished = statistics.fmean(_number(run, law.times) for run in runs)
    return [_sum(run, law.level, "last") for run in runs], finished


def censoring(result: Result, law: Stays) -> str | None:
    """A warning where a mean time speaks for too few of those that came."""
    left, finished = backlog(result, law)
    unfinished = statistics.fmean(left)
    total = unfinished + finished
    if unfinished < 1 or unfinished <= _MANY_UNFINISHED * total:
        return None
    name = "time_in_system" if "inside" in law.level else next(iter(law.times), "a mean time")
    return f"{name} leaves out {unfinished:,.0f} of {total:,.0f}, still unfinished when a run ends."


def _window(run: Replication, opened: float) -> float:
    levels: Iterable[Any] = (each for each in run.measures.values() if each.kind == "average")
    spans = (each.total / each.mean for each in levels if each.mean and each.total is not None)
    return float(next(spans, max(0.0, run.time - opened)))


def _busiest(run: Replication) -> float:
    return max((each.count or 0 for each in run.measures.values()), default=0)


@lru_cache(maxsize=1)
def _at_the_start(model: Model[Any]) -> Mapping[str, float]:
    """By the plan alone, since a derived measure may not be ready for a run of no length."""
    levels = start(model).statistics.levels
    return {each.name: level.value for each, level in zip(model.plan.averages, levels, strict=True)}


def _first(model: Model[Any], level: Weights) -> float:
    values = _at_the_start(model)
    return sum(weight * values.get(name, 0.0) for name, weight in level.items())
