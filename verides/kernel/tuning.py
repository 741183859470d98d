"""Fitting the clock to a model that states no resolution.

A job starts on the default clock, which suits nearly every model and so costs nothing. Where that
proves too coarse or too short, the job starts again on one that the failure points to.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

from verides.kernel.clock import ClockError, Fitted, power_of_ten
from verides.kernel.model import Model, amended

S = TypeVar("S")
T = TypeVar("T")
_MOST_ATTEMPTS, _FEWEST_TICKS = 8, 1e4
_ROOM_BELOW, _ROOM_ABOVE = 1e-3, 1e2


def is_free(model: Model[Any]) -> bool:
    """Whether its author left the resolution to verides."""
    is_open = model.resolution is None or isinstance(model.resolution, Fitted)
    return is_open and all(map(is_free, model.parts.values()))


def at_resolution(model: Model[S], resolution: float) -> Model[S]:
    return amended(model, resolution=Fitted(resolution))


def on_a_fitting_clock(
    model: Model[S], job: Callable[[Model[S]], T], until: float | None = None
) -> T:
    """The job's result for the model, at a resolution that carries its delays and its length."""
    finest, coarsest = 0.0, math.inf
    span = 0.0 if until is None else until - model.start_time
    if 0 < span * model.plan.per_unit < _FEWEST_TICKS and is_free(model):
        # It might end before enough delays had shown that they are misstated.
        model = at_resolution(model, power_of_ten(span / _FEWEST_TICKS**3))
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        try:
            return job(model)
        except ClockError as error:
            if not is_free(model) or attempt == _MOST_ATTEMPTS:
                raise
            finest, coarsest = max(finest, error.finest), min(coarsest, error.coarsest)
            if finest > coarsest:
                raise ClockError(
                    f"the model's shortest delays need a resolution of {coarsest:g} or finer, and "
                    f"a run this long needs {finest:g} or coarser. No 64-bit clock spans both: "
                    "shorten the run, or make the shortest delays 0."
                ) from error
        model = at_resolution(model, _between(finest, coarsest))
    raise AssertionError("the last attempt returns or raises")


def _between(finest: float, coarsest: float) -> float:
    """Near the bound that was met, since the other may only be unseen so far."""
    if not finest:
        return power_of_ten(coarsest * _ROOM_BELOW)
    return power_of_ten(min(finest * _ROOM_ABOVE, math.sqrt(finest) * math.sqrt(coarsest)))
