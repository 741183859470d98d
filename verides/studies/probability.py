"""The probability that a condition is met within a horizon."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from attrs import field, frozen

from verides.display import (
    Blocks,
    Displayed,
    Note,
    Text,
)
from verides.display.words import counted, figure, span
from verides.experiments import EngineName, Experiment, choose
from verides.experiments.design import whole
from verides.experiments.workers import Progress, side_by_side
from verides.kernel.advance import Limits, Stop
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.step import start
from verides.kernel.tuning import on_a_fitting_clock
from verides.kernel.violation import Violation
from verides.notations import Spec
from verides.notations.loading import Source, as_spec

FORMAT_VERSION = 1
DEFAULT_REPS = 10_000
Condition = Callable[[Any], object]


@frozen(kw_only=True, repr=False)
class Probability(Displayed):
    condition: str
    experiment: Experiment = field(eq=False)
    hits: int
    reps: int
    low: float
    high: float
    engine: str = field(eq=False)
    notes: tuple[str, ...] = field(default=(), eq=False)
    seconds: float = field(default=0.0, eq=False)

    @property
    def mean(self) -> float:
        return self.hits / self.reps

    def to_json(self) -> dict[str, Any]:
        figures = ("condition", "mean", "low", "high", "hits", "reps", "engine", "seconds")
        return {
            "version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in figures},
            "experiment": self.experiment.to_json(),
            "notes": list(self.notes),
        }

    def _gist(self) -> str:
        return f"of {self.condition!r}: {figure(self.mean)} ({span(self.low, self.high)})"

    def blocks(self, full: bool = False) -> Blocks:
        design = self.experiment
        limits = [f"by time {design.until:.12g}"] if design.until is not None else []
        limits += [f"within {counted(design.events, 'event')}"] if design.events is not None else []
        level = f"{design.confidence * 100:g}%"
        if self.hits:
            mean, both = figure(self.mean, (self.high - self.low) / 2), span(self.low, self.high)
            found = f"{mean}, with an exact {level} interval of {both}"
        else:
            found = f"at most {self.high:.3g}, the upper end of an exact {level} interval"
        yield Text(
            f"{self.condition} was met {' and '.join(limits)} in {self.hits:,} of "
            f"{counted(self.reps, 'replication')}, seed {design.seed}.\nIts probability is {found}."
        )
        yield from map(Note, self.notes)


def binomial_interval(hits: int, trials: int, confidence: float) -> tuple[float, float]:
    """Clopper and Pearson's. It is two-sided whatever was seen, so it always has its coverage."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low = float(betaincinv(hits, trials - hits + 1, tail)) if hits else 0.0
    high = float(betaincinv(hits + 1, trials - hits, 1 - tail)) if hits < trials else 1.0
    return low, high


def probability(
    source: Source,
    of: str | Callable[[Any], object],
    *,
    until: float | None = None,
    events: int | None = None,
    reps: int | None = None,
    seed: int | None = None,
    confidence: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Probability:
    """That a condition, such as "queue >= 10", is met by `until` or within so many `events`.

    A contract that breaks before the condition is met raises `Violation`.
    """
    horizon = Experiment(until=until, events=events)
    asked = horizon.changed(reps=reps, seed=seed, confidence=confidence)
    if not asked.has_length:
        raise ModelError("a probability needs a horizon: give `until` or `events`")
    jobs = None if jobs is None else whole("jobs", jobs, 1)
    asking, test = _asking(as_spec(source), of)
    name = of if isinstance(of, str) else "The condition"
    return on_a_fitting_clock(
        asking,
        lambda model: _sampled(model, test, name, asked, engine, jobs, progress),
        asked.until,
    )


def _sampled(
    model: Model[Any],
    test: Condition,
    name: str,
    asked: Experiment,
    engine: EngineName,
    jobs: int | None,
    progress: Progress | None,
) -> Probability:
    from verides.experiments.course import Course

    began, reps = time.perf_counter(), asked.reps or DEFAULT_REPS
    ready, seed = choose(model, engine, test), asked.seed
    limits = Limits.of(model, start(model, seed, 0), asked.until, asked.events, test)

    def meets(number: int, told: Progress | None) -> bool:
        pulse = (lambda time, events: told(0.0)) if told else None
        try:
            with Course(ready, seed, number, False, pulse) as course:
                stop = course.reach(limits).stop
        except Violation as violation:
            violation.add_note(f"in replication {number} of seed {seed}")
            raise
        if stop is Stop.MODEL:  # The event that stopped the model may also have met it.
            run, _ = ready.advance(start(model, seed, number), limits, pulse)
            return bool(test(run.snapshot.state))
        return stop is Stop.CONDITION

    is_native = ready.compiled is not None
    with closing(side_by_side(meets, range(reps), jobs, progress, is_native=is_native)) as coming:
        hits = sum(coming)
    low, high = binomial_interval(hits, reps, asked.confidence)
    slow = f"The slower reference kernel ran it, since it does not compile: {ready.refusal}"
    return Probability(
        condition=name,
        experiment=asked.changed(reps=reps),
        hits=hits,
        reps=reps,
        low=low,
        high=high,
        engine=ready.name,
        notes=(slow,) * bool(ready.refusal),
        seconds=time.perf_counter() - began,
    )


def _asking(spec: Spec, condition: str | Condition) -> tuple[Model[Any], Condition]:
    if callable(condition):
        return spec.model, condition
    from verides.notations.questions import asking, questions

    if not isinstance(condition, str):
        raise ModelError(f'a condition is text, such as "busy > 2", or a function: {condition!r}')
    (question,) = questions(spec, (), condition, None)
    question = question._replace(kind="condition", place="the condition")
    model = asking(spec, [question])
    (claim,) = (each for each in model.plan.claims["sometimes"] if each.name == question.name)
    if claim.asks_pending:
        raise ModelError(
            f"{condition!r} is about the calendar, and a condition sees only the state"
        )
    return model, claim.function
