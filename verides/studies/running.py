"""One experiment on a spec, here or on a cluster, and from or to a checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from attrs import fields_dict

from verides.experiments import EngineName, Experiment, Result, simulate
from verides.files.stored import File
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.tuning import on_a_fitting_clock
from verides.notations import Spec, load
from verides.notations.parameters import Typed, as_typed
from verides.studies.recipes import Recipe, design

if TYPE_CHECKING:
    from verides.checkpoints import Checkpoint


def run_spec(
    spec: Spec,
    experiment: Experiment | str | None,
    settings: Mapping[str, Any],
    scheduler: Any,
    *,
    engine: EngineName,
    resume: Checkpoint | None = None,
    save: File | None = None,
    **options: Any,
) -> Result:
    """`options` are those of `simulate`."""
    asked = design(spec, experiment, **settings)
    if resume is not None or save is not None:
        from verides.experiments.checkpointing import on_the_saved_clock, simulate_between

        if scheduler is not None:
            raise ModelError("checkpoints are saved and resumed on one machine, not on a cluster")
        given = {name: value for name, value in settings.items() if value is not None}
        given |= {} if experiment is None else _said(asked)
        typed = {name: as_typed(value) for name, value in spec.changed.items()}

        def between(model: Model[Any]) -> Result:
            return simulate_between(
                model, asked, given, typed, resume, save, engine=engine, **options
            )

        if resume is not None:
            return between(on_the_saved_clock(spec.model, resume))
        return on_a_fitting_clock(spec.model, between, asked.until)
    if scheduler is None:
        return on_a_fitting_clock(
            spec.model, lambda model: simulate(model, asked, engine=engine, **options), asked.until
        )
    from verides.studies.cluster import replications_on

    recipe = Recipe.of(spec, experiment, **settings)
    with replications_on(scheduler, spec, recipe, engine) as elsewhere:
        options["jobs"] = elsewhere
        return simulate(spec.model, asked, engine=engine, **options)


def _said(experiment: Experiment) -> dict[str, Any]:
    """What an experiment that was chosen by name, or written out, sets for itself."""
    usual = Experiment()
    names = fields_dict(Experiment).keys() - {"precision", "budget"}
    return {n: own for n in names if (own := getattr(experiment, n)) != getattr(usual, n)}


def as_saved(source: File, parameters: Mapping[str, Any], checkpoint: Checkpoint) -> Spec:
    """The spec with the checkpoint's parameters, except for those that are given."""
    saved = {name: Typed(text) for name, text in checkpoint.parameters.items()}
    try:
        return load(source, **{**saved, **parameters})
    except ModelError:
        if not saved:
            raise
    # It is likely another model, and comparing the two says so best.
    return load(source, **parameters)
