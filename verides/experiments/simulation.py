"""Carrying out an experiment."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from verides.experiments.automatic import Automatic
from verides.experiments.design import Experiment, whole
from verides.experiments.engines import Engine, EngineName, choose
from verides.experiments.estimates import Estimate
from verides.experiments.fixed import alone, carry_out, growth_note
from verides.experiments.pilot import Pilot
from verides.experiments.replication import Replication
from verides.experiments.results import Result
from verides.experiments.workers import Jobs, vetted
from verides.kernel.model import Model

_OBJECTS_PER_COLLECTION = 100_000


def simulate(
    model: Model[Any],
    experiment: Experiment | None = None,
    *,
    engine: EngineName | Engine = "auto",
    done: Sequence[Replication] = (),
    jobs: Jobs = None,
    replication: int | None = None,
    progress: Callable[[float], None] | None = None,
    notify: Callable[[str], None] | None = None,
    instead: Callable[[], Result] | None = None,
    keep: Callable[[Experiment, Pilot], None] | None = None,
) -> Result:
    """Run every replication. A violation ends the experiment and is part of the result.

    `progress` is told the share of the work that is done. `notify` is told, before the run, why
    it will be slow; the result's notes say the same. To add to a result, ask for more replications
    of its own `experiment` and pass its own as `done`; an engine from `choose` saves compiling.
    `instead` makes the replications in its own way. `keep` is given a pilot that is the result.
    """
    asked = experiment or Experiment()
    jobs = vetted(jobs)
    chosen = engine if isinstance(engine, Engine) else choose(model, engine, asked.condition)
    notes = []
    if chosen.refusal:
        notes.append(
            f"The model does not compile, so the slower reference kernel runs it: {chosen.refusal}"
        )
        if notify:
            notify(notes[0])
    began = time.perf_counter()
    with _older_objects_set_aside():
        if instead:
            result = instead()
        elif replication is not None:
            result = alone(chosen, asked, whole("replication", replication, 0), progress)
        elif asked.is_automatic:
            result = Automatic(chosen, asked, jobs, progress, keep).result()
            if progress:
                progress(1.0)
        else:
            result = carry_out(chosen, asked.completed(), done, jobs, progress)
    notes += result.notes
    if result.drifting and not (result.choice and result.choice.verdict == "drifting"):
        notes.append(growth_note(result))
    return evolve(
        result,
        measures=_without_empty_intervals(result),
        notes=tuple(notes),
        compile_seconds=chosen.compile_seconds,
        run_seconds=time.perf_counter() - began,
    )


def _without_empty_intervals(result: Result) -> dict[str, Estimate]:
    """What chance never moved may move in a rare run, and nothing says how far."""
    is_random = any(each.random for each in result.replications)
    return {
        name: evolve(found, low=None, high=None) if is_random and found.half_width == 0 else found
        for name, found in result.measures.items()
    }


@contextmanager
def _older_objects_set_aside() -> Iterator[None]:
    """One search for cycles through all that the compiler left outlasts hundreds of short runs.

    Results hold no cycles either, so new objects are searched less often.
    """
    is_ours, thresholds = not gc.get_freeze_count(), gc.get_threshold()
    if is_ours:
        gc.freeze()
        gc.set_threshold(thresholds[0] and _OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        if is_ours:
            gc.freeze()  # The results join the oldest generation unsearched.
            gc.set_threshold(*thresholds)
            gc.unfreeze()
