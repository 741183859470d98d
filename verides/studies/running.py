"""One experiment on a spec, here or on a cluster."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from verides.experiments import EngineName, Experiment, Result, simulate
from verides.notations import Spec
from verides.studies.recipes import Recipe, design


def run_spec(
    spec: Spec,
    experiment: Experiment | str | None,
    settings: Mapping[str, Any],
    scheduler: Any,
    *,
    engine: EngineName,
    **options: Any,
) -> Result:
    """`options` are those of `simulate`."""
    asked = design(spec, experiment, **settings)
    if scheduler is None:
        return simulate(spec.model, asked, engine=engine, **options)
    from verides.studies.cluster import replications_on

    recipe = Recipe.of(spec, experiment, **settings)
    with replications_on(scheduler, spec, recipe, engine) as elsewhere:
        options["jobs"] = elsewhere
        return simulate(spec.model, asked, engine=engine, **options)
