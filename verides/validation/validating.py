"""Check, simulate, compare."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from attrs import evolve

from verides.checking import Check, Judgement, check
from verides.checking import Verdict as Decided
from verides.checking.properties import contract_kind
from verides.experiments import EngineName, Experiment, Replication, Result, choose, simulate
from verides.experiments.design import whole
from verides.experiments.engines import Engine
from verides.kernel.model import Model
from verides.kernel.tuning import on_a_fitting_clock
from verides.notations import Spec, load
from verides.notations.python import ONLY_EXPERIMENT
from verides.validation.agenda import SteadyState, draw_up
from verides.validation.diagnostics import Subject, diagnosing
from verides.validation.provenance import provenance
from verides.validation.result import Validation, longest
from verides.validation.trials import Trial, try_out


def validate(
    spec: Spec | Model[Any] | str | os.PathLike[str],
    *,
    engine: EngineName = "auto",
    jobs: int | None = None,
    budget: float | None = None,
    extra_events: int | None = None,
    sensitivity: bool = True,
    progress: Callable[[str, float], object] | None = None,
) -> Validation:
    """Run every experiment of a spec against its expectations, and decide every property.

    `budget` is the checker's, in seconds. `extra_events` limits what each experiment may add to
    decide its comparisons. Without `sensitivity`, no parameter is nudged. `progress`
    is told a stage and the share of it that is done.
    """
    if isinstance(spec, Model):
        spec = Spec(model=spec, name=spec.name)
    elif not isinstance(spec, Spec):
        spec = load(spec)
    if extra_events is not None:
        extra_events = whole("extra_events", extra_events, 0)
    tell, experiments = progress or (lambda stage, share: None), experiments_of(spec)
    reproduce = provenance(spec, _options(experiments, engine, budget))

    # Simulation goes first, so that a mistake in the expectations is told without a long wait.
    spec, engine_for, trials, steady_state, sampled = try_all(
        spec, engine, jobs, extra_events, tell
    )
    model = spec.model
    subjects = [
        Subject(
            *(model, trial, experiments.get(trial.name, Experiment())),
            *(engine_for(trial.result.experiment.condition), steady_state),
        )
        for trial in trials
    ]
    main = subjects[longest(spec, trials)]
    with diagnosing(spec, subjects, main, sensitivity, jobs) as diagnosed:
        tell("checking", 0.0)
        checked = check(
            model,
            budget=budget,
            progress=lambda at: tell("checking", at.decided / max(1, at.total)),
        )
        tell("examining the runs", 0.0)
        diagnostics = diagnosed()
    checked = _with_violations(checked, trials)
    reproduce["seeds"] = {trial.name: trial.result.experiment.seed for trial in trials}
    return Validation(spec, checked, trials, reproduce, steady_state, sampled, diagnostics)


def experiments_of(spec: Spec) -> Mapping[str, Experiment]:
    return spec.experiments or {ONLY_EXPERIMENT: spec.experiment()}


class Tried(NamedTuple):
    spec: Spec
    """On the clock that its runs needed."""
    engine_for: Callable[[Any], Engine]
    """By an experiment's condition."""
    trials: tuple[Trial, ...]
    steady_state: SteadyState
    sampled: int
    """How many comparisons chance could get wrong."""


def try_all(
    spec: Spec,
    engine: EngineName = "auto",
    jobs: int | None = None,
    extra_events: int | None = None,
    tell: Callable[[str, float], object] = lambda stage, share: None,
) -> Tried:
    def tried(model: Model[Any]) -> Tried:
        fitted = spec if model is spec.model else evolve(spec, model=model)
        return _tried(fitted, cache(partial(choose, model, engine)), jobs, extra_events, tell)

    ends = [each.until for each in experiments_of(spec).values() if each.until]
    return on_a_fitting_clock(spec.model, tried, min(ends, default=None))


def _tried(
    spec: Spec,
    engine_for: Callable[[Any], Engine],
    jobs: int | None,
    extra_events: int | None,
    tell: Callable[[str, float], object],
) -> Tried:
    def run(name: str, experiment: Experiment, done: Sequence[Replication] = ()) -> Result:
        def told(share: float) -> None:
            tell(f"simulating {name}", share)

        ready = engine_for(experiment.condition)
        return simulate(spec.model, experiment, engine=ready, jobs=jobs, progress=told, done=done)

    def extend(name: str, so_far: Result, reps: int) -> Result:
        return run(name, evolve(so_far.experiment, reps=reps), so_far.replications)

    agendas, steady_state = draw_up(spec, experiments_of(spec), run)
    sampled = sum((each.sampled for each in agendas), Counter[bool]())
    trials = tuple(
        try_out(spec.model, each, sampled, partial(extend, each.name), extra_events)
        for each in agendas
    )
    return Tried(spec, engine_for, trials, steady_state, sampled.total())


def _options(
    experiments: Mapping[str, Experiment], engine: EngineName, budget: float | None
) -> dict[str, object]:
    seeds = {each.seed for each in experiments.values()}
    options: dict[str, object] = {"seed": seeds.pop()} if len(seeds) == 1 else {}
    if len(experiments) == 1 and ONLY_EXPERIMENT not in experiments:
        (options["experiment"],) = experiments
    if engine != "auto":
        options["engine"] = engine
    if budget is not None:
        options["budget"] = budget
    return options


def _with_violations(checked: Check, trials: Iterable[Trial]) -> Check:
    """A long simulation can meet what the checker's search did not."""
    results = {result.name: result for result in checked.properties}
    for trial in trials:
        violation = trial.result.violation
        if violation is None:
            continue
        name, known = violation.contract, results.get(violation.contract)
        if known is None or known.verdict is not Decided.VIOLATED:
            kind = known.kind if known else contract_kind(name)
            detail = f'In the experiment "{trial.name}", {violation}'
            results[name] = Judgement(name, kind, Decided.VIOLATED, "simulation", detail)
    return evolve(checked, properties=tuple(results.values()))
