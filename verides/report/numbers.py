"""Figures with as many digits as they have earned."""

import math
from collections.abc import Mapping

from verides.display import words


def figure(value: float | None, error: float | None = None) -> str:
    """The terminal's digits, with thousands set apart in whole numbers."""
    if value is None:
        return "none"
    digits = words.figure(value, error)
    return f"{int(digits):,}" if digits.removeprefix("-").isdigit() else digits


def rounded(value: float) -> str:
    """To three digits, for what is only a guide."""
    return figure(float(f"{value:.3g}"))


def half_width(estimate: Mapping[str, float | None]) -> float | None:
    low, high = estimate.get("low"), estimate.get("high")
    return None if low is None or high is None else (high - low) / 2


def percent(share: float) -> str:
    """With enough places that a share below 1 never reads as 100%."""
    places = max(2, 1 - math.floor(math.log10(100 * (1 - share)))) if share < 1 else 0
    return f"{100 * share:.{places}f}".rstrip("0").rstrip(".") + "%" if places else "100%"
