"""Carrying out an experiment that leaves nothing to choose."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing

from attrs import evolve

from verides.display.words import listed
from verides.experiments import settling
from verides.experiments.design import Experiment
from verides.experiments.engines import Engine
from verides.experiments.estimates import Estimate, estimates
from verides.experiments.replication import Replication, Replicator
from verides.experiments.results import Result
from verides.experiments.workers import Jobs, side_by_side
from verides.kernel.errors import ModelError
from verides.kernel.violation import Violation


def carry_out(
    engine: Engine,
    experiment: Experiment,
    done: Sequence[Replication],
    jobs: Jobs,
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
    jobs: Jobs,
    progress: Callable[[float], None] | None,
) -> Generator[Replication, None, None]:
    numbers = range(first, experiment.reps or 1)
    task = Replicator(engine, experiment)
    if callable(jobs):
        return jobs(experiment, task, numbers, progress)
    return side_by_side(task, numbers, jobs, progress, is_native=engine.compiled is not None)


def alone(
    engine: Engine, experiment: Experiment, number: int, progress: Callable[[float], None] | None
) -> Result:
    """One replication, as it is in any batch."""
    if not experiment.has_length or experiment.chooses_warmup:
        raise ModelError(
            "a replication runs alone only with a given length and warm-up, since a batch chooses "
            "those together. In Python, pass the `experiment` of the batch's result"
        )
    experiment = evolve(experiment, reps=max(experiment.reps or 1, number + 1)).completed()
    try:
        done = [Replicator(engine, experiment)(number, progress)]
    except Violation as violation:
        return evolve(summed_up(engine, experiment, [], violation), first=number)
    return evolve(summed_up(engine, experiment, done, None), first=number)


def _cautions(done: Sequence[Replication], measures: Mapping[str, Estimate]) -> Iterator[str]:
    if outgrown := [each for each in done if each.outgrown]:
        yield (
            f"The slower reference kernel finished {len(outgrown):,} of {len(done):,} "
            f"replications: {outgrown[0].outgrown}"
        )
    if heavy := [name for name, found in measures.items() if found.heavy_tailed]:
        bare = [name for name in heavy if measures[name].low is None]
        note = (
            f"Rare, very large values weigh on {listed(heavy)}. Under such a heavy tail most runs "
            "fall short of the true mean, so intervals are widened."
        )
        yield note + (f" None can be trusted for {listed(bare)}." if bare else "")
    for name, found in measures.items():
        if found.missing and not (found.weighed and found.count):
            rest = "" if found.mean is None else " Its estimate holds only for runs that have one."
            yield f"{name} has no value in {found.missing:,} of {len(done):,} replications.{rest}"
