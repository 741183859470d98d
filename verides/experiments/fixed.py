"""Carrying out an experiment that leaves nothing to choose."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial

from attrs import evolve

from verides.experiments import settling
from verides.experiments.choice import listed
from verides.experiments.design import Experiment
from verides.experiments.engines import Engine
from verides.experiments.estimates import Estimate, estimates
from verides.experiments.replication import Replication, Replicator
from verides.experiments.results import Result
from verides.kernel.violation import Violation


def carry_out(
    engine: Engine,
    experiment: Experiment,
    done: Sequence[Replication],
    jobs: int,
    progress: Callable[[float], None] | None,
) -> Result:
    done = list(done[: experiment.reps])
    try:
        with closing(_replications(engine, experiment, len(done), jobs, progress)) as coming:
            for replication in coming:
                done.append(replication)
    except Violation as violation:
        return summed_up(engine, experiment, done, violation)
    return summed_up(engine, experiment, done, None)


def summed_up(
    engine: Engine, experiment: Experiment, done: Sequence[Replication], violation: Violation | None
) -> Result:
    measures = {} if violation else estimates(done, experiment.confidence, experiment.shares)
    series = None if violation else done[0].series
    courses = series.values.items() if series else ()
    drifting = tuple(
        n for n, xs in courses if n in measures and settling.climbs(settling.present(xs))
    )
    return Result(
        experiment=experiment,
        engine=engine.name,
        measures=measures | {name: evolve(measures[name], drifting=True) for name in drifting},
        replications=tuple(done),
        violation=violation,
        series=series,
        drifting=drifting,
        notes=tuple(_cautions(done, measures)),
    )


def growth_note(result: Result) -> str:
    return (
        f"{listed(result.drifting)} kept growing, so the run shows no steady state. "
        "The figures hold only for a run of this length."
    )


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
