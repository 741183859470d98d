"""The methods, cheapest first."""

from collections.abc import Callable
from typing import Any

from verides.checking.properties import properties_of
from verides.checking.result import Check
from verides.checking.verdicts import Case, judge
from verides.kernel.model import Model

DEFAULT_BUDGET = 30.0


def check(
    model: Model[Any],
    *,
    budget: float = DEFAULT_BUDGET,
    progress: Callable[[Any], object] | None = None,
) -> Check:
    cases = {name: Case(kind) for name, kind in properties_of(model)}
    return Check(tuple(judge(cases, (), "No method was tried.")))
