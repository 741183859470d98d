"""Running one point of a sweep, with the result that it would have alone."""

from __future__ import annotations

import copy
import gc
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from verides.experiments import Engine, EngineName, Estimate, Experiment, Result, choose, simulate
from verides.experiments.plain import plain, violation_json
from verides.experiments.workers import Jobs, Progress
from verides.kernel.distributions import Distribution
from verides.kernel.errors import ModelError, message_of
from verides.kernel.model import Model
from verides.kernel.tuning import on_a_fitting_clock
from verides.notations import Spec
from verides.notations.parameters import Typed, as_typed
from verides.studies.grids import Case, Values, read
from verides.studies.recipes import Recipe

if TYPE_CHECKING:
    from verides.native.templates import Subject, Templates

_POINTS_PER_COLLECTION = 250
_SHORT_RUN = 5_000_000
"""In events. A longer one is worth code in which its counts are constants."""
LOADING = threading.RLock()
"""Reading a Python spec changes `sys.path` and `sys.modules`."""


@frozen(kw_only=True)
class Point:
    label: str
    scenario: str | None
    parameters: Mapping[str, Any]
    """Those that set it apart, as plain data."""
    result: Result | None = None
    """None if it was refused or broke a contract."""
    error: str | None = None
    """Why it has no result."""
    violation: Mapping[str, Any] | None = None
    """As under `--json`."""
    notes: tuple[str, ...] = ()
    compilations: int = field(default=0, eq=False)

    @property
    def status(self) -> str:
        return "ok" if self.result else "violated" if self.violation else "refused"

    @property
    def measures(self) -> Mapping[str, Estimate]:
        return self.result.measures if self.result else {}


def _left_behind(state: Any) -> bool:
    """Stands for a stop condition, which cannot pass between processes."""
    raise ModelError("a point's result does not keep its stop condition: give `condition` again")


class Runner:
    def __init__(self, recipe: Recipe, cases: Sequence[Case], engine: EngineName) -> None:
        self.recipe, self.cases, self.engine = recipe, cases, engine
        self.loading: Callable[[], AbstractContextManager[Any]] = lambda: LOADING
        self.is_short = False
        """Whether the next point is expected to take less time to run than to compile."""
        self._made = self._counted = 0

    def __call__(self, number: int, progress: Progress | None, jobs: Jobs = 1) -> Point:
        case, self._made = self.cases[number], self._made + 1
        if self._made % _POINTS_PER_COLLECTION == 0:
            gc.collect()  # A run sets all older objects aside, and a spent model is full of cycles.
        point = self._outline(case, None)
        try:
            spec, design, engine = self.prepared(case.values)
            point = self._outline(case, spec)

            def run(model: Model[Any]) -> Result:
                ready = engine if model is spec.model else self.engine
                return simulate(model, design, engine=ready, jobs=jobs, progress=progress)

            result = on_a_fitting_clock(spec.model, run, design.until)
        except Exception as error:
            return evolve(point, error=message_of(error))
        self.is_short = result.events < _SHORT_RUN
        point = evolve(point, compilations=self.compilations())
        if result.violation:
            violation = violation_json(result.violation) | {"replication": result.following}
            error_text = f"Replication {result.broken}\n{result.violation}"
            return evolve(point, error=error_text, violation=violation)
        if result.experiment.condition:
            result = evolve(result, experiment=evolve(result.experiment, condition=_left_behind))
        return evolve(point, result=result, notes=(*spec.cautions, *result.notes))

    def _outline(self, case: Case, spec: Spec | None) -> Point:
        loaded = spec.parameters if spec else {}
        parameters = {name: _plain(each, loaded.get(name)) for name, each in case.values.items()}
        return Point(label=case.label, scenario=case.scenario, parameters=parameters)

    def compilations(self) -> int:
        """Since this was last asked."""
        total = self._templates.compilations if "_templates" in vars(self) else 0
        new, self._counted = total - self._counted, total
        return new

    def prepared(self, values: Values) -> tuple[Spec, Experiment, Engine]:
        with self.loading():
            spec = self.recipe.spec(values)
            design = self.recipe.design(spec)
            if self.engine not in ("auto", "native"):
                return spec, design, choose(spec.model, self.engine, design.condition)
            return spec, design, self._native((spec.model, design.condition), values)

    @cached_property
    def _templates(self) -> Templates:
        from verides.native.templates import Templates

        return Templates()

    def _native(self, subject: Subject, values: Values) -> Engine:
        from verides.compiler import Unsupported

        began, model = time.perf_counter(), subject[0]
        try:
            compiled = self._templates.engine(
                subject,
                lambda: self._subject(_copied(values)),
                lambda: self._neighbours(values),
                with_counts=self.is_short,
            )
        except Unsupported as refusal:
            if self.engine == "native":
                raise
            return Engine(model, compile_seconds=time.perf_counter() - began, refusal=str(refusal))
        return Engine(model, compiled, self.engine == "auto", time.perf_counter() - began)

    def _subject(self, values: Values) -> Subject:
        spec = self.recipe.spec(values)
        return spec.model, self.recipe.design(spec).condition

    def _neighbours(self, values: Values) -> Iterator[Subject]:
        """For each parameter, a model with another of its values."""
        for name, value in values.items():
            others = (case.values.get(name, value) for case in self.cases)
            for other in (each for each in others if each is not value):
                with suppress(Exception):
                    yield self._subject({**values, name: other})
                break


def _copied(values: Values) -> Values:
    """With laws of its own, since only what is a build's own can be made to hold unknowns."""
    return {n: copy.deepcopy(v) if isinstance(v, Distribution) else v for n, v in values.items()}


def _plain(given: Any, loaded: Any) -> Any:
    if isinstance(given, Typed):
        given = loaded if isinstance(loaded, bool | int | float | str) else read(given)
    return plain(given) if isinstance(given, int | float | None) else as_typed(given)
