"""Welch's plot: each measure window by window from the start, averaged over replications."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeAlias

from verides.display.words import counted, listed
from verides.experiments import interval
from verides.experiments.course import Course
from verides.experiments.windows import breadth
from verides.kernel.advance import Limits, Reading, Stop
from verides.kernel.step import blank
from verides.validation.diagnostics.design import number
from verides.validation.diagnostics.subject import Absent, Part, Subject, part

WINDOWS = 40
_MOST_SERIES, _MOST_REPS, _FEW_REPS = 4, 40, 5
_EVENTS = 1_000_000
_READ = 40_000
"""How many measures may be read in all."""
_WARMUPS = 4
"""How many times the warm-up is shown."""
_SURE, _NOTICEABLE = 0.99, 0.05
Values: TypeAlias = list[float | None]


@part(warmup=None, reps=None, start=None, times=(), series=(), finding=None)
def warmup(subject: Subject) -> Part:
    subject.need_time()
    subject.need_figures()
    if subject.trial.exact and subject.nature == "terminating":
        raise Absent("There is one run and no warm-up, so the sample path shows its course.")
    plan = subject.model.plan
    span, reps = _sized(subject)
    ticks = round(span * plan.per_unit)
    if ticks < WINDOWS:
        raise Absent("The runs take too little time to show a course.")
    ends = [plan.start_ticks + ticks * (n + 1) // WINDOWS for n in range(WINDOWS)]
    runs = [_readings(subject, number, ends) for number in range(reps)]
    courses: dict[str, list[Values]] = {}
    places = {average.name: place for place, average in enumerate(plan.averages)}
    for name in subject.recorded:
        if name in places or any(run and name in run[-1].statistics.tallies for run in runs):
            courses[name] = [_means(run, name, places.get(name)) for run in runs]
        if len(courses) == _MOST_SERIES:
            break
    if not courses:
        raise Absent("The model records no observation and no time average.")
    times = [end / plan.per_unit for end in ends]
    return {
        "warmup": float(subject.design.warmup),
        "reps": reps,
        "start": subject.model.start_time,
        "times": times,
        "series": [_series(subject, name, each) for name, each in courses.items()],
        "finding": _finding(subject, courses, span, reps),
    }


def _sized(subject: Subject) -> tuple[float, int]:
    """The time that is shown, and the number of replications."""
    whole, warm = subject.result.time - subject.model.start_time, subject.design.warmup
    if whole <= 0:
        return 0.0, 1
    rate, allowed = max(subject.events, 1.0) / whole, subject.affords(_EVENTS)
    most = _READ // WINDOWS // (10 + max(breadth(subject.model.plan), len(subject.measures)) // 4)
    most = 1 if subject.trial.exact else min(_MOST_REPS, max(most, _FEW_REPS))
    span = min(whole, _WARMUPS * warm or math.inf, allowed / min(most, _FEW_REPS) / rate)
    span = min(whole, max(span, 2 * warm))
    return span, max(1, min(most, int(allowed / (span * rate))))


def _readings(subject: Subject, number: int, ends: Sequence[int]) -> list[Reading]:
    design, found = subject.design, []
    whole = Limits.of(subject.model, blank(subject.model), None, design.events, design.condition)
    with Course(subject.engine, design.seed, number, False, None) as course:
        for end in ends:
            found.append(course.reach(Limits(end, whole.events, whole.condition)))
            if not (found[-1].stop is Stop.TIME or (found[-1].stop is Stop.EMPTY and design.until)):
                break
    return found


def _means(run: Sequence[Reading], name: str, place: int | None) -> Values:
    """By window, with None where a run has ended or observed nothing."""
    sums = [(0.0, 0)]
    for reading in run:
        if place is not None:
            value, changed, area, _ = reading.statistics.levels[place]
            area += value * (reading.ticks - changed)
            sums.append((area, reading.ticks - reading.statistics.since))
        elif tally := reading.statistics.tallies.get(name):
            sums.append((tally.total + tally.shift * tally.size, tally.size))
        else:
            sums.append((0.0, 0))
    means = [(b - a) / (m - n) if m > n else math.nan for (a, n), (b, m) in pairwise(sums)]
    return [x if math.isfinite(x) else None for x in means] + [None] * (WINDOWS - len(means))


def _present(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _series(subject: Subject, name: str, runs: Sequence[Values]) -> Part:
    columns = [_present(column) for column in zip(*runs, strict=True)]
    bands = [interval(column, subject.design.confidence) or (None, None) for column in columns]
    return {
        "measure": name,
        "values": [fmean(column) if column else None for column in columns],
        "low": [low for low, _ in bands],
        "high": [high for _, high in bands],
        "level": subject.result.measures[name].mean,
    }


def _finding(subject: Subject, courses: dict[str, list[Values]], span: float, reps: int) -> str:
    whole, warm = subject.result.time - subject.model.start_time, subject.design.warmup
    shown = "the whole run" if span >= whole else f"the first {number(span)} of the run"
    if subject.nature == "no steady state":
        return f"No warm-up can help, since the model does not settle. This is {shown}."
    if subject.nature == "terminating":
        return f"Nothing is left out, so any change over time is in the figures. This is {shown}."
    first = math.ceil(WINDOWS * warm / span - 1e-9)
    if WINDOWS - first < 4 or (reps < 2 and not subject.trial.exact):
        return "Too little was run after the warm-up to test whether it is long enough."
    confidence = 1 - (1 - _SURE) / len(courses)
    if moving := [n for n, runs in courses.items() if _moves(runs, first, confidence)]:
        return (
            f"Just after the warm-up, {listed(moving)} still differed from later on. The warm-up "
            "may be too short, or the model has a cycle."
        )
    runs = counted(reps, "replication")
    return f"In {runs}, the time just after the warm-up could not be told from later on."


def _moves(runs: Sequence[Values], first: int, confidence: float) -> bool:
    """The first quarter after the warm-up against the last half, paired by replication."""
    left = WINDOWS - first
    halves = ((run[first : first + left // 4], run[WINDOWS - left // 2 :]) for run in runs)
    stretches = ((_present(early), _present(late)) for early, late in halves)
    pairs = [(fmean(early), fmean(late)) for early, late in stretches if early and late]
    if not pairs or len(pairs) < min(2, len(runs)):
        return False
    gaps = [early - late for early, late in pairs]
    low, high = interval(gaps, confidence) or (gaps[0], gaps[0])
    is_large = abs(fmean(gaps)) > _NOTICEABLE * abs(fmean(late for _, late in pairs))
    return is_large and not low <= 0 <= high
