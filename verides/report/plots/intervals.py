"""Estimates with their intervals: against a tolerance, and as effects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from verides.report.numbers import figure
from verides.report.plots.canvas import NOTHING, Canvas, elided, width
from verides.report.plots.frames import bottom_axis
from verides.report.plots.scales import Scale, brief, finite, scale

_REACH = 2.5
"""How many tolerances the axis spans on either side of the expected value."""
_STATUSES = {"unstable": "no steady state", "violated": "violation"}
_DIAMOND, _ARROWS = "M-5 0 0-5 5 0 0 5Z", ("M0 0 8-5V5Z", "M0 0-8-5V5Z")
_MOST_PARAMETERS, _BAR, _GAUGE = 10, 15, 24


class Strip(NamedTuple):
    """An interval against a tolerance, in percent. All have the same band, so that rows line up."""

    low: float
    mean: float
    high: float
    band_start: float
    band_end: float


def strip(comparison: Mapping[str, Any]) -> Strip | None:
    mean, expected, tolerance = (comparison[key] for key in ("mean", "expected", "tolerance"))
    if finite(mean) is None or finite(expected) is None:
        return None
    tolerance = finite(tolerance)

    def place(value: float | None) -> float:
        difference = (mean if value is None or value != value else value) - expected
        if tolerance:
            offset: float = difference / (tolerance * _REACH)
        else:
            offset = 0 if comparison["verdict"] == "pass" else (difference > 0) - (difference < 0)
        return round(50 + 50 * max(-1.0, min(1.0, offset)), 2)

    band = 50 / _REACH if tolerance else 0
    low, high = place(comparison["low"]), place(comparison["high"])
    return Strip(low, place(mean), high, 50 - band, 50 + band)


def gauge(comparison: Mapping[str, Any]) -> Markup:
    """One comparison, for a cell of a table. Its mean is a dot, a diamond or a ring, by verdict."""
    if not (places := strip(comparison)):
        return NOTHING
    canvas = Canvas(_described(comparison), framed=False)
    verdict, y = comparison["verdict"], _GAUGE / 2
    low, mean, high, start, end = (place / 100 for place in places)
    canvas.line("grid", 0, y, 1, y)
    if end > start:
        canvas.box("tolerance", start, y - 8, end, y + 8)
    canvas.line("leader", 0.5, y - 8, 0.5, y + 8)
    if high > low:
        canvas.line(f"interval c-{verdict}", low, y, high, y)
    for edge in (0, 1):
        if edge in (low, mean, high):
            canvas.symbol(f"point c-{verdict}", edge, y, _ARROWS[edge])
    if 0 < mean < 1 and verdict == "fail":
        canvas.symbol("point c-fail", mean, y, _DIAMOND)
    elif 0 < mean < 1:
        canvas.dot(f"{'point' if verdict == 'pass' else 'ring'} c-{verdict}", mean, y)
    return canvas.svg(_GAUGE)


def _estimate(found: Mapping[str, Any]) -> str:
    if found["mean"] is None:
        return "no estimate"
    low, high = finite(found["low"]), finite(found["high"])
    return figure(found["mean"], None if low is None or high is None else (high - low) / 2)


def _figures(comparison: Mapping[str, Any]) -> str:
    tolerance = finite(comparison["tolerance"])
    expected = figure(comparison["expected"]) + (f" within {brief(tolerance)}" if tolerance else "")
    return f"{_estimate(comparison)}, expected {expected}"


def _described(comparison: Mapping[str, Any]) -> str:
    return f"{comparison['label']}: {_figures(comparison)} ({comparison['verdict']})"


def tornado(sensitivity: Mapping[str, Any], measure: str, unit: str | None = "") -> Markup:
    """How far each parameter moves one measure, the most influential first."""

    def swing(parameter: Mapping[str, Any]) -> tuple[bool, float]:
        points = parameter["points"]
        sizes = (abs(_effect(each, measure)[0] or 0) for each in points)
        return any(each["status"] in _STATUSES for each in points), max(sizes, default=0)

    ranked = sorted((p for p in sensitivity["parameters"] if p["points"]), key=swing, reverse=True)
    if not (shown := ranked[:_MOST_PARAMETERS]):
        return NOTHING
    ends = (end for each in shown for point in each["points"] for end in _effect(point, measure))
    reach = max((abs(end) for end in ends if end), default=1.0)
    x = scale([-reach, reach], snug=True)
    canvas, top = Canvas(f"What moves {measure}, led by {shown[0]['name']}"), 0.0
    is_clear = []
    for parameter in shown:
        value = finite(parameter["value"]) if sensitivity["of"] == "parameters" else None
        name = parameter["name"] + ("" if value is None else f" = {figure(value)}")
        with canvas.titled(name):
            top = canvas.lines("name", top, name) + 2
            for point in parameter["points"]:
                is_clear.append(_effect_bar(canvas, x, top, point, measure))
                top += _BAR
        top += 6
    top = bottom_axis(canvas, x, top - 2, f"change in {measure}", unit)
    if (base := finite(sensitivity["baseline"].get(measure))) is not None:
        top = canvas.lines("note", top, f"With nothing changed, it is {brief(base)}.")
    if not all(is_clear):
        top = canvas.lines("note", top, "Hollow: the interval includes zero.")
    if rest := len(ranked) - len(shown):
        top = canvas.lines("note", top, f"Not shown: {rest:,} more.")
    return canvas.svg(top)


def _effect(point: Mapping[str, Any], measure: str) -> list[float | None]:
    effect = point["effects"].get(measure, {})
    return [finite(effect.get(key)) for key in ("difference", "low", "high")]


def _effect_bar(
    canvas: Canvas, x: Scale, top: float, point: Mapping[str, Any], measure: str
) -> bool:
    """Gives False if the bar is hollow."""
    (difference, low, high), zero, middle = _effect(point, measure), x.share(0), top + _BAR / 2
    canvas.text(
        "tick", 0, middle + 4, elided(point["change"].replace("-", "\u2212"), 42), "end", -4
    )
    canvas.line("axis", zero, top, zero, top + _BAR)
    if difference is None:
        status = point["status"]
        words = _STATUSES.get(status, "no value" if status == "ok" else status)
        kind = "label c-fail" if status in _STATUSES else "note"
        canvas.text(kind, zero, middle + 4, elided(words, 108), dx=5)
        return True
    is_solid = bool(point["effects"][measure]["clear"]) or not difference
    kind = ("bar" if point["side"] == "up" else "bar c-down") if is_solid else "hollow"
    canvas.box(kind, zero, top + 2, x.share(difference), top + _BAR - 2)
    places = [zero, *(x.share(end) for end in (difference, low, high) if end is not None)]
    if low is not None and high is not None and low < high:
        canvas.line("whisker", x.share(low), middle, x.share(high), middle)
    # The figure stands on the side that the bar leaves free.
    label = brief(difference, "+")
    at, anchor, dx = (min(places), "end", -5) if difference > 0 else (max(places), "start", 5)
    if (at if difference > 0 else 1 - at) * canvas.narrowest >= width(label) + 5:
        canvas.text("label" if is_solid else "note", at, middle + 4, label, anchor, dx)
    return is_solid
