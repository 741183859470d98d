"""What `solve` is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from verides.kernel.errors import ModelError

MethodName: TypeAlias = Literal["auto", "formula", "chain"]
DEFAULT_BUDGET = 60.0


@frozen(kw_only=True)
class Request:
    at: float | None = None
    """A time on the model's clock, or None for the steady state."""
    method: MethodName = "auto"
    budget: float = DEFAULT_BUDGET
    """In seconds."""
    max_states: int | None = None
    """The most states that a chain may have, vanishing ones included."""
    approximate: bool = False
    """Whether a labelled approximation will do where nothing exact applies."""
    progress: Callable[[str, float], None] | None = None

    def __attrs_post_init__(self) -> None:
        if self.method not in get_args(MethodName):
            raise ModelError(f"the method is auto, formula or chain, not {self.method!r}")
        if self.at is not None and not (isinstance(self.at, Real) and math.isfinite(self.at)):
            raise ModelError(f"`at` is a finite time, not {self.at!r}. Omit it for a steady state")
        if not (isinstance(self.budget, Real) and self.budget > 0):
            raise ModelError(f"the budget is a number of seconds above 0, not {self.budget!r}")
