"""A model's derived measures, where they follow from means alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from verides.exact.result import Value


class _Means:
    """In place of a run's measures. It has no counts and no length, so reading those fails."""

    def __init__(self, known: Mapping[str, Value], moved: str | None = None) -> None:
        self._known, self._moved = known, moved
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> SimpleNamespace:
        self.read.add(name)
        value = self._known[name]
        return SimpleNamespace(mean=value.mean + (value.error or 0.0) * (name == self._moved))


def derive(
    functions: Mapping[str, Callable[[Any], Any]], known: Mapping[str, Value]
) -> dict[str, Value]:
    found = dict(known)
    for name, function in functions.items():
        means = _Means(found)
        try:
            mean = _number(function(means))
            moves = [_number(function(_Means(found, each))) - mean for each in sorted(means.read)]
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
            continue
        if math.isfinite(error := math.fsum(map(abs, moves)) + 4 * math.ulp(mean)):
            found[name] = Value(mean, error)
    return {name: found[name] for name in functions if name in found}


def _number(result: Any) -> float:
    return float(result.mean if isinstance(result, SimpleNamespace) else result)
