"""A spec: what every notation is read into."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from verides.display.words import in_brief
from verides.experiments import Experiment
from verides.files.inputs import read_bytes
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.notations.about import About

ONLY_EXPERIMENT = "main"
"""The name of a spec's one unnamed experiment."""
_MOST_LISTED = 24


class SpecError(ModelError):
    """A spec that cannot be read, or a request that it cannot meet."""


class _NotAModel(ModelError, AttributeError):
    """A spec was given where a model is needed. It is also an honest answer to `hasattr`."""


@frozen(kw_only=True, repr=False)
class Spec:
    model: Model[Any]
    name: str
    description: str = ""
    path: Path | None = None
    time_unit: str = ""
    parameters: Mapping[str, Any] = field(factory=dict)
    """Every parameter, at the value with which the model was built."""
    changed: Mapping[str, Any] = field(factory=dict)
    """The parameters that were set to something other than their defaults."""
    defaults: Mapping[str, Any] = field(factory=dict)
    """What each of those would have been, where that is known."""
    about: About = field(factory=About)
    experiments: Mapping[str, Experiment] = field(factory=dict)
    notes: tuple[str, ...] = ()
    """What a report should pass on, such as expectations that no longer apply."""
    cautions: tuple[str, ...] = ()
    """What every command should say, such as that a queue has no steady state."""
    source: str | None = None
    """What `load` takes to read it again, if that is not a path."""

    def __attrs_post_init__(self) -> None:
        listed = self.experiments or ({ONLY_EXPERIMENT: Experiment()} if self._settings else {})
        object.__setattr__(self, "experiments", {n: self.filled(e) for n, e in listed.items()})
        remarks = getattr(self.model.origin, "remarks", ())
        object.__setattr__(self, "cautions", tuple(dict.fromkeys((*self.cautions, *remarks))))

    @property
    def _settings(self) -> Mapping[str, Any]:
        return getattr(self.model.origin, "settings", {})

    def filled(self, experiment: Experiment) -> Experiment:
        """With what the model's own notation says of a run, unless each has a length."""
        own = Experiment(**self._settings)
        if own.has_length and experiment.has_length:
            return experiment
        unset = {n: value for n, value in self._settings.items() if not getattr(experiment, n)}
        if experiment.warmup_is_auto:
            unset.pop("warmup", None)
        return evolve(experiment, **unset)

    @property
    def title(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.changed.items())
        return f"{self.name} ({settings})" if settings else self.name

    def __repr__(self) -> str:
        return f"<Spec {self.title!r}>"

    if not TYPE_CHECKING:  # To a type checker, it would grant every attribute.

        def __getattr__(self, name):
            """What lies below specs, such as `vd.start`, meets one first by asking it for this."""
            if not name.startswith("_") and hasattr(Model, name):
                raise _NotAModel(
                    f"a vd.Model is needed here, and `vd.load` gives a spec, which has no `{name}`"
                    ". Pass its `.model`, as in vd.load(...).model"
                )
            return object.__getattribute__(self, name)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """For a notebook. By name, since what draws a spec lies above it."""
        return import_module("verides").show(self)._repr_mimebundle_(**options)

    def experiment(self, name: str | None = None, **settings: Any) -> Experiment:
        """The named experiment, or else the first, with every setting that is not None.

        An experiment that the spec names goes with its own length. So with a new length and no
        name, none of those is meant.
        """
        fresh = Experiment().changed(**settings)
        if name is None:
            general = list(self.experiments) == [ONLY_EXPERIMENT]
            if not self.experiments or (fresh.has_length and not general):
                return fresh
            name = next(iter(self.experiments))
        if name not in self.experiments:
            raise SpecError(unknown("experiment", name, self.name, self.experiments))
        return self.experiments[name].changed(**settings)


def contents(path: Path, most: int) -> bytes:
    try:
        return read_bytes(path, most)
    except ModelError as error:
        raise SpecError(str(error)) from None


def unknown(kind: str, name: str, owner: str, known: Iterable[str]) -> str:
    names = list(known)
    listed = in_brief(names, _MOST_LISTED) or "none"
    return f"{owner} has no {kind} `{name}`.{hint(str(name), names)} It has {listed}."


def not_among(kind: str, name: str, known: Iterable[str]) -> str:
    """The same where nothing owns them, and with the list only if no name is near."""
    names = list(known)
    listed = f" There are {in_brief(names, _MOST_LISTED)}." if names else ""
    return f"there is no {kind} `{name}`.{hint(name, names) or listed}"


def set_aside(parameters: Iterable[str]) -> str:
    return (
        f"Expected values that do not depend on {', '.join(parameters)} hold only for the "
        "default, and were set aside."
    )
