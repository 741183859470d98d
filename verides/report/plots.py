"""Where the marks of a plot go. Places are percentages, so that a plot fits any width."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_REACH = 2.5
"""How many tolerances the axis spans on either side of the expected value."""


class Strip(NamedTuple):
    """An interval against a tolerance. Every strip has the same band, so that rows line up."""

    low: float
    mean: float
    high: float
    band_start: float
    band_end: float


def strip(comparison: Mapping[str, Any]) -> Strip | None:
    mean, expected, tolerance = (comparison[key] for key in ("mean", "expected", "tolerance"))
    if mean is None:
        return None

    def place(value: float | None) -> float:
        difference = (mean if value is None else value) - expected
        if tolerance:
            offset: float = difference / (tolerance * _REACH)
        else:
            offset = 0 if comparison["verdict"] == "pass" else (difference > 0) - (difference < 0)
        return round(50 + 50 * max(-1.0, min(1.0, offset)), 2)

    band = 50 / _REACH if tolerance else 0
    low, high = place(comparison["low"]), place(comparison["high"])
    return Strip(low, place(mean), high, 50 - band, 50 + band)
