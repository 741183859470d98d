"""Sharing a sweep's points among the cores, or among a cluster's workers."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

from verides.experiments import EngineName
from verides.experiments.design import whole
from verides.experiments.workers import Progress, can_fork, cores, side_by_side
from verides.notations.kendall import is_kendall
from verides.notations.parameters import Typed
from verides.notations.spec import SpecError
from verides.studies.grids import Baseline, Case, place_of
from verides.studies.points import Point, Runner
from verides.studies.recipes import Recipe
from verides.studies.results import Sweep

_ROUNDS = 8
"""With fewer points than this for each core, those left over after the last round are worth
running one at a time, each on all the cores."""


def sweep(
    recipe: Recipe,
    cases: Sequence[Case],
    *,
    baseline: Baseline = 0,
    engine: EngineName = "auto",
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Sweep:
    """A point that fails is part of the result. If all are refused, that is raised."""
    began, place = time.perf_counter(), place_of(baseline, cases)
    jobs = None if jobs is None else whole("jobs", jobs, 1)
    runner = Runner(recipe, cases, engine)
    _vet_tuples(recipe, cases)
    if scheduler is None:
        with suppress(Exception):  # Compile before forking. The point itself reports any fault.
            runner.prepared(cases[0].values)
        first = runner.compilations()
        points = tuple(_here(runner, jobs, progress))
    else:
        from verides.studies.cluster import points_on

        first, points = 0, tuple(points_on(scheduler, runner, progress))
    if all(point.status == "refused" for point in points):
        is_alike = len({point.error for point in points}) == 1
        where = "" if is_alike else f"every point was refused. At {points[0].label}: "
        raise SpecError(f"{where}{points[0].error}")
    compilations = first + sum(point.compilations for point in points)
    seconds = time.perf_counter() - began
    return Sweep(points=points, baseline=place, compilations=compilations, seconds=seconds)


def _here(runner: Runner, jobs: int | None, progress: Progress | None) -> Iterator[Point]:
    total, width = len(runner.cases), jobs or cores()
    shared = total - total % width if total < _ROUNDS * width else total
    if not can_fork():  # Threads would wait for each other to load.
        shared = 0

    def tell(before: int, size: int, share: float) -> None:
        if progress:
            progress((before + size * share) / total)

    with closing(side_by_side(runner, range(shared), jobs, partial(tell, 0, shared))) as coming:
        yield from coming
    for number in range(shared, total):
        yield runner(number, partial(tell, number, 1), jobs)


def _vet_tuples(recipe: Recipe, cases: Sequence[Case]) -> None:
    """`sizes=3,4` is one tuple to `run`, and must not pass here for two."""
    first = cases[0]
    typed = {name: v for name in first.swept if isinstance(v := first.values[name], Typed)}
    bare = [name for name, text in typed.items() if not text.startswith(("(", "["))]
    try:
        loaded = recipe.spec(first.values).parameters if bare else {}
    except Exception:
        return
    for name in bare:
        if isinstance(loaded.get(name), tuple | list) and not _is_queue(recipe):
            raise SpecError(
                f"{name} is a tuple, and in a sweep commas separate the points. Put each of its "
                f'values in brackets, as in "{name}=(1,2),(3,4)"'
            )


def _is_queue(recipe: Recipe) -> bool:
    """Its rates are tuples by class, even where it has one class."""
    return isinstance(recipe.source, str) and is_kendall(recipe.source)
