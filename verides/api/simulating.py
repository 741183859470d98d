"""Running a model: experiments, sweeps, traces and logs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve, fields_dict

from verides import experiments
from verides.experiments import EngineName, Experiment, Result, Trace
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations.loading import Source, as_spec
from verides.notations.spec import unknown
from verides.studies.recipes import Recipe
from verides.studies.recipes import design as design_of
from verides.studies.running import as_saved, run_spec

if TYPE_CHECKING:
    from verides.auditing import EventLog
    from verides.studies import Sweep


TRACED_EVENTS = 50


def run(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    until: float | None = None,
    events: int | None = None,
    condition: Callable[[Any], object] | None = None,
    warmup: float | Literal["auto"] | None = None,
    reps: int | None = None,
    precision: float | None = None,
    budget: int | None = None,
    quantiles: float | Iterable[float] | None = None,
    seed: int | None = None,
    confidence: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    scheduler: Any = None,
    replication: int | None = None,
    save: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Simulate. The keywords override the experiment. A broken contract raises `Violation`.

    With no length, it chooses one for the `precision`, within a `budget` of events. `scheduler`
    is a Dask scheduler's address or a client. `replication` runs that one alone.

    `save` writes a checkpoint at the end, and `resume` goes on from one, with its seed and, for a
    spec's path, its parameters. `until` and `events` still count from the very start.
    """
    saved = None
    if resume is not None:
        from verides.checkpoints import read

        saved = read(resume)
        if isinstance(source, str | os.PathLike):
            source = as_saved(source, {}, saved)
    spec = as_spec(source)
    length = {"until": until, "events": events, "condition": condition}
    wanted = {"precision": precision, "budget": budget, "quantiles": quantiles}
    others = {"warmup": warmup, "reps": reps, "seed": seed, "confidence": confidence}
    how: dict[str, Any] = {"jobs": jobs, "replication": replication, "progress": progress}
    how |= {"save": save, "resume": saved}
    result = run_spec(spec, experiment, length | wanted | others, scheduler, engine=engine, **how)
    if result.violation:
        seed = result.experiment.seed
        result.violation.add_note(f"in replication {result.following} of seed {seed}")
        raise result.violation
    return result


def sweep(
    source: Source | Callable[..., Model[Any]],
    over: Mapping[str, Any],
    experiment: Experiment | str | None = None,
    *,
    scenarios: Mapping[str, Mapping[str, Any]] | None = None,
    baseline: int | str | Mapping[str, Any] = 0,
    engine: EngineName = "auto",
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Sweep:
    """Run every combination of the values in `over`, on common random numbers.

    `settings` override the experiment, as in `run`. A point that fails is among the `failures`.
    """
    fields = fields_dict(Experiment)
    for name in settings.keys() - fields.keys():
        mend = f' To set a parameter, put {{"{name}": [...]}} in `over`.'
        raise ModelError(unknown("setting", name, "an experiment", fields) + mend)
    from verides.studies import grids, sweeping

    return sweeping.sweep(
        Recipe.of(source, experiment, **settings),
        grids.cases(over, scenarios),
        baseline=baseline,
        engine=engine,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )


def compare(
    source: Source | Callable[..., Model[Any]],
    scenarios: Mapping[str, Mapping[str, Any]],
    experiment: Experiment | str | None = None,
    **options: Any,
) -> Sweep:
    """A `sweep` of named scenarios, such as `{"now": {}, "more": {"machines": 2}}`."""
    return sweep(source, {}, experiment, scenarios=scenarios, **options)


def trace(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    until: float | None = None,
    events: int | None = None,
    condition: Callable[[Any], object] | None = None,
    seed: int | None = None,
    replication: int = 0,
    last: int | None = None,
) -> Trace:
    """One replication, event by event. A broken contract ends the table, as its `violation`.

    Unless `until`, `events` or an `Experiment` is given here, it shows at most 50 events.
    """
    spec = as_spec(source)
    design = design_of(spec, experiment, until=until, events=events, condition=condition, seed=seed)
    given = design if isinstance(experiment, Experiment) else Experiment(until=until, events=events)
    if given.until is None and given.events is None:
        limit = TRACED_EVENTS if design.events is None else min(design.events, TRACED_EVENTS)
        design = evolve(design, events=limit)
    return experiments.trace(spec.model, design, replication, last)


def event_log(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    since: float = 0.0,
    until: float | None = None,
    events: int | None = None,
    seed: int | None = None,
    replication: int = 0,
) -> EventLog:
    """One replication as rows for other tools, with those who are present at the time `since`."""
    from verides.auditing import EventLog

    spec = as_spec(source)
    design = design_of(spec, experiment, until=until, events=events, seed=seed)
    if not design.has_length:
        raise ModelError("an event log needs an end: give until or events")
    return EventLog(spec.model, design, replication, since)
