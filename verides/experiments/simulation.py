"""Carrying out an experiment."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from attrs import evolve

from verides.experiments.design import Experiment, whole
from verides.experiments.engines import Engine, EngineName, choose
from verides.experiments.estimates import Estimate, estimates
from verides.experiments.replication import Replication, Replicator
from verides.experiments.results import Result
from verides.kernel.advance import Stop
from verides.kernel.model import Model
from verides.kernel.violation import Violation


def simulate(
    model: Model[Any],
    experiment: Experiment | None = None,
    *,
    engine: EngineName | Engine = "auto",
    done: Sequence[Replication] = (),
    jobs: int = 1,
    progress: Callable[[float], None] | None = None,
    notify: Callable[[str], None] | None = None,
) -> Result:
    """Run every replication. A violation ends the experiment and is part of the result.

    `progress` is told the share of the work that is done. `notify` is told, before the run, why
    it will be slow; the result's notes say the same. To add to a result, ask for more replications
    and pass its own as `done`; an engine from `choose` saves compiling again.
    """
    asked = experiment or Experiment()
    experiment = asked.completed()
    jobs = whole("jobs", jobs, 1)
    chosen = engine if isinstance(engine, Engine) else choose(model, engine, experiment.condition)
    notes = []
    if chosen.refusal:
        notes.append(
            f"The model does not compile, so the slower reference kernel runs it: {chosen.refusal}"
        )
        if notify:
            notify(notes[0])
    began = time.perf_counter()
    done = list(done[: experiment.reps])
    violation = None
    try:
        coming = _replications(chosen, experiment, len(done), jobs, progress)
        with _older_objects_set_aside(), closing(coming):
            for replication in coming:
                done.append(replication)
                if asked.reps is None and not replication.random:  # The rest would be copies.
                    experiment = evolve(experiment, reps=len(done))
                    break
    except Violation as broken:
        violation = broken
    run_seconds = time.perf_counter() - began
    measures = {} if violation else estimates(done, experiment.confidence)
    if not asked.has_length and any(each.stop is Stop.EVENTS for each in done):
        notes.append(
            f"No length was given, so each replication stopped after {experiment.events:,} events."
        )
    return Result(
        experiment=experiment,
        engine=chosen.name,
        measures=measures,
        replications=tuple(done),
        violation=violation,
        notes=(*notes, *_cautions(done, measures)),
        compile_seconds=chosen.compile_seconds,
        run_seconds=run_seconds,
    )


@contextmanager
def _older_objects_set_aside() -> Iterator[None]:
    """One search for cycles through all that the compiler left outlasts hundreds of short runs."""
    is_ours = not gc.get_freeze_count()
    if is_ours:
        gc.freeze()
    try:
        yield
    finally:
        if is_ours:
            gc.unfreeze()


def _replications(
    engine: Engine,
    experiment: Experiment,
    first: int,
    jobs: int,
    progress: Callable[[float], None] | None,
) -> Generator[Replication, None, None]:
    numbers = range(first, experiment.reps or 1)
    reps = len(numbers)
    task = Replicator(engine, experiment)
    if min(jobs, reps) > 1:
        from verides.experiments.workers import side_by_side

        yield from side_by_side(task, numbers, min(jobs, reps), progress)
    else:
        for number in numbers:
            within = partial(_overall, progress, number - first, reps) if progress else None
            yield task(number, within)
            if within:
                within(1.0)


def _overall(progress: Callable[[float], None], number: int, reps: int, share: float) -> None:
    progress((number + share) / reps)


def _cautions(done: Sequence[Replication], measures: Mapping[str, Estimate]) -> Iterator[str]:
    if outgrown := [each for each in done if each.outgrown]:
        yield (
            f"The slower reference kernel finished {len(outgrown):,} of {len(done):,} "
            f"replications: {outgrown[0].outgrown}"
        )
    for name, found in measures.items():
        if found.missing:
            rest = "" if found.mean is None else " Its estimate holds only for runs that have one."
            yield f"{name} has no value in {found.missing:,} of {len(done):,} replications.{rest}"
