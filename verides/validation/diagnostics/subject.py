"""One experiment as the diagnostics see it, and the form that all their parts share."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Literal, ParamSpec, TypeAlias

from attrs import frozen

from verides.experiments import Engine, Experiment, Result
from verides.experiments.windows import breadth
from verides.kernel.errors import VeridesError
from verides.kernel.model import Model
from verides.kernel.violation import Violation
from verides.validation.agenda import SteadyState
from verides.validation.diagnostics.ranking import ranked
from verides.validation.trials import Trial, engine_of

P = ParamSpec("P")
Part: TypeAlias = dict[str, Any]
Nature: TypeAlias = Literal["terminating", "steady state", "untimed", "no steady state"]
_SLOWER = 200
"""How many native events take as long as one on the reference kernel."""
_NARROW = 25
"""A model of so many measures takes the reference kernel twice as long as one of none."""


class Absent(Exception):
    """Why a part has nothing to show, in a sentence."""


def part(**empty: object) -> Callable[[Callable[P, Part]], Callable[P, Part]]:
    """The function's data with `absent` as None, or else `empty` with the reason."""

    def decorated(function: Callable[P, Part]) -> Callable[P, Part]:
        @wraps(function)
        def made(*args: P.args, **named: P.kwargs) -> Part:
            try:
                return {"absent": None, **function(*args, **named)}
            except Absent as why:
                reason = str(why)
            except Violation as violation:
                reason = f'A run that was made for this broke "{violation.contract}".'
            except VeridesError as error:
                reason = f"A run that was made for this could not go on: {error}"
            return {"absent": reason} | {k: [] if v == () else v for k, v in empty.items()}

        return made

    return decorated


@frozen(slots=False)
class Subject:
    model: Model[Any]
    trial: Trial
    asked: Experiment
    """Before anything was chosen."""
    engine: Engine
    steady_state: SteadyState

    @property
    def result(self) -> Result:
        return self.trial.result

    @property
    def design(self) -> Experiment:
        return self.result.experiment

    @property
    def reps(self) -> int:
        return len(self.result.replications)

    @property
    def events(self) -> float:
        """In one replication."""
        return self.result.events / max(1, self.reps)

    @cached_property
    def measures(self) -> list[str]:
        """The most telling first."""
        stated = {each.measure for each in self.trial.comparisons if each.target.is_stated}
        return ranked(self.result.measures, stated)

    @cached_property
    def recorded(self) -> list[str]:
        """Those of them that are observations or time averages."""
        found = self.result.measures
        return [name for name in self.measures if found[name].kind in ("observation", "average")]

    @cached_property
    def nature(self) -> Nature:
        if self.model.plan.untimed:
            return "untimed"
        verdict = self.result.choice.verdict if self.result.choice else None
        is_long = verdict in ("steady", "drifting", "unsettled") or self.design.warmup > 0
        is_growing = self.result.drifting or self.steady_state.finding == "none"
        if is_long and (verdict in ("drifting", "unsettled") or is_growing):
            return "no steady state"
        return "steady state" if is_long else "terminating"

    def affords(self, native_events: float) -> float:
        """How many of its events take about as long."""
        is_native = engine_of(self.result) == "native"
        return native_events if is_native else self.affords_traced(native_events)

    def affords_traced(self, native_events: float) -> float:
        """The same on the reference kernel, which looks at every average after every event."""
        return native_events / _SLOWER / (1 + breadth(self.model.plan) / _NARROW)

    def need_figures(self) -> None:
        if violation := self.result.violation:
            raise Absent(f'A run broke "{violation.contract}", so its figures mean nothing.')
        if not self.result.measures:
            raise Absent("The model measures nothing.")

    def need_time(self) -> None:
        if self.model.plan.untimed:
            raise Absent("The model has no time.")
