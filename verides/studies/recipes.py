"""How to build a spec again with other parameters, and how long to run it."""

from __future__ import annotations

import enum
import inspect
import os
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from verides.experiments import Experiment
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations import Spec, kendall, load
from verides.notations.addresses import readdressed
from verides.notations.parameters import Typed, interpreted


@frozen
class Recipe:
    source: Any
    """A path, a Kendall string, a model, or a function that returns one."""
    fixed: Mapping[str, Any] = field(factory=dict)
    experiment: Experiment | str | None = None
    settings: Mapping[str, Any] = field(factory=dict)
    """These override the experiment."""

    @classmethod
    def of(cls, source: Any, experiment: Experiment | str | None, **settings: Any) -> Recipe:
        fixed: Mapping[str, Any] = {}
        if isinstance(source, Spec):
            fixed = source.changed if source.path or source.source else {}
            source = source.path or source.source or source.model
        if not (isinstance(source, Model | str | os.PathLike) or callable(source)):
            raise ModelError(f"expected a spec, a vd.Model or a function for one, not {source!r}")
        return cls(source, _portable(fixed), experiment, settings)

    def fixed_with(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if isinstance(self.source, str) and kendall.is_kendall(self.source):
            return kendall.overridden(self.source, self.fixed, values)
        return {**self.fixed, **values}

    def spec(self, values: Mapping[str, Any]) -> Spec:
        given = self.fixed_with(_portable(values))
        if isinstance(self.source, str | os.PathLike):
            return load(self.source, **given)
        model, own = self.source, {}
        declared = {} if isinstance(model, Model) else inspect.signature(model).parameters
        if not isinstance(model, Model):
            takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
            own = {n: _read(n, v, declared) for n, v in given.items() if takes_any or n in declared}
            if not isinstance(model := model(**own), Model):
                raise ModelError(f"{self.source!r} must return a vd.Model, not {model!r}")
        others = {name: value for name, value in given.items() if name not in own}
        model, addressed = readdressed(model, others, model.name, declared)
        return Spec(model=model, name=model.name, parameters=own | addressed)

    def design(self, spec: Spec) -> Experiment:
        return design(spec, self.experiment, **self.settings)


def design(spec: Spec, experiment: Experiment | str | None, **settings: Any) -> Experiment:
    if isinstance(experiment, Experiment):
        return spec.filled(experiment).changed(**settings)
    if not (experiment is None or isinstance(experiment, str)):
        raise ModelError(f"expected a vd.Experiment or a name, not {experiment!r}; try until=")
    return spec.experiment(experiment, **settings)


def _read(name: str, value: Any, declared: Mapping[str, inspect.Parameter]) -> Any:
    parameter = declared.get(name)
    if parameter is None or parameter.default is parameter.empty:
        return interpreted(name, value, None)
    return interpreted(name, value, parameter.default, parameter.annotation)


def _portable(values: Mapping[str, Any]) -> dict[str, Any]:
    """A spec's enums are made anew each time that it is read, so their members go by name."""

    def is_specs(value: Any) -> bool:
        return isinstance(value, enum.Enum) and type(value).__module__.startswith("_spec_")

    return {name: Typed(each.name) if is_specs(each) else each for name, each in values.items()}
