"""Writing a model up: its report and its picture."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from verides.experiments import EngineName, Experiment
from verides.notations import Spec, load
from verides.notations.loading import Source, as_spec
from verides.notations.spec import ONLY_EXPERIMENT
from verides.studies.recipes import design as design_of

if TYPE_CHECKING:
    from verides.files.inputs import File
    from verides.report import Report
    from verides.report.folders import Survey
    from verides.showing import Shown


def report(
    source: Source,
    output: File | Iterable[File] | None = None,
    *,
    experiment: Experiment | str | None = None,
    seed: int | None = None,
    budget: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    subfolders: bool = True,
    progress: Callable[[str, float], None] | None = None,
) -> Report | Survey:
    """Check, simulate and compare; write the report to each .html, .md, .json or .xml file given.

    For a folder it does so for every spec there, and `output` is their index.
    """
    from verides.report import Report, vet
    from verides.report.outputs import several
    from verides.validation import validate

    def one(spec: Spec, progress: Callable[[str, float], None] | None) -> Report:
        if experiment is not None:
            name = experiment if isinstance(experiment, str) else ONLY_EXPERIMENT
            spec = evolve(spec, experiments={name: design_of(spec, experiment)})
        if seed is not None:
            listed = spec.experiments or {ONLY_EXPERIMENT: Experiment()}
            spec = evolve(spec, experiments={n: e.changed(seed=seed) for n, e in listed.items()})
        found = validate(spec, budget=budget, engine=engine, jobs=jobs, progress=progress)
        return Report.of(found)

    def each(path: Path) -> Report:
        return one(load(path), progress and (lambda at, done: progress(f"{path.name}: {at}", done)))

    result: Report | Survey
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        from verides.report.folders import survey, vet_indexes

        targets = vet_indexes(several(output))
        result = survey(Path(source), each, subfolders)
    else:
        targets = [vet(path) for path in several(output)]
        result = one(as_spec(source), progress)
    if targets:
        result.save(*targets)
    return result


def show(
    source: Source, output: str | os.PathLike[str] | None = None, *, events: bool = False
) -> Shown:
    """Describe a model, and write a .svg, .dot or .pnml file if given one.

    With `events`, it is drawn as its event graph, whatever its notation.
    """
    from verides.showing import Shown

    shown = Shown(as_spec(source), events)
    if output is not None:
        for note in shown.save(output):
            warnings.warn(note, stacklevel=2)
    return shown
