"""What a simulation is made from, and how to make it again with other parameters."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from attrs import evolve, frozen

from verides.checkpoints.owners import is_foreign
from verides.embedding.compiling import CodeStore, Family
from verides.embedding.transplanting import reach
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.records import field_names
from verides.kernel.snapshot import Snapshot
from verides.notations import Spec
from verides.notations.parameters import as_typed
from verides.studies.points import LOADING
from verides.studies.recipes import Recipe

Source: TypeAlias = Model[Any] | Spec | str | os.PathLike[str] | Callable[..., Model[Any]]


@frozen
class Made:
    spec: Spec
    recipe: Recipe
    family: Family

    @classmethod
    def of(cls, source: Source | Made, parameters: Mapping[str, Any] | None = None) -> Made:
        if isinstance(source, Made):
            return source
        if isinstance(source, str | os.PathLike) and os.path.exists(source):
            source = os.path.abspath(source)  # The host may change its directory before a fork.
        recipe = Recipe.of(source, None)
        recipe = evolve(recipe, fixed=recipe.fixed_with(parameters or {}))
        return cls(source if isinstance(source, Spec) else _built(recipe), recipe, Family())

    def changed(self, parameters: Mapping[str, Any]) -> Made:
        if not parameters:
            return self
        recipe = evolve(self.recipe, fixed=self.recipe.fixed_with(parameters))
        spec = _built(recipe)
        if spec.model is not self.spec.model:
            CodeStore.of(spec.model).join(self.family, partial(_model, recipe))
        return Made(spec, recipe, self.family)

    @property
    def typed(self) -> dict[str, str]:
        """The parameters that were set, as a checkpoint keeps them."""
        is_read = self.spec.path or self.spec.source
        changed = self.spec.changed if is_read else self.recipe.fixed
        return {name: as_typed(value) for name, value in changed.items()}


def _built(recipe: Recipe) -> Spec:
    if isinstance(recipe.source, Model):
        return recipe.spec(recipe.fixed)
    with LOADING:
        return recipe.spec(recipe.fixed)


def _model(recipe: Recipe) -> Model[Any]:
    return _built(recipe).model


def adopted(model: Model[Any], snapshot: Snapshot[Any]) -> Snapshot[Any]:
    """The snapshot, unless it is plainly another model's. Its size must not matter here."""
    if not isinstance(snapshot, Snapshot):
        raise ModelError(f"expected a snapshot, as `snapshot` gives, not {snapshot!r}")
    kind = type(snapshot.state)
    has_other_class = kind is not type(model.initial) and field_names(kind) is not None
    if (has_other_class and id(kind) not in reach(model).things) or is_foreign(model, snapshot):
        raise ModelError(
            f"the snapshot is not one of {model.name}. Other parameters make a new model, and so "
            "does each reading of a spec: use the `model` of the simulation that gave it, or `fork`"
        )
    return snapshot
