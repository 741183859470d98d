"""How a measure moves: from the start, over replications, and along one run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from verides.display.words import counted
from verides.report.plots.canvas import NOTHING, Canvas
from verides.report.plots.frames import Frame, Points, bottom_axis, heading
from verides.report.plots.scales import brief, complete, decades, finite, scale

_STEADY_FROM = 5
"""Intervals from fewer replications are so wide that they do not set the scale."""
_MANY = 50
"""Over this many times the first count, the axis is logarithmic and the start sets no scale."""
_PANEL = 44


def warmup(part: Mapping[str, Any], series: Mapping[str, Any], unit: str | None = "") -> Markup:
    """One of the `series` of an experiment's `warmup`. The unit is that of time."""
    times, name = part["times"], series["measure"]
    points = sorted(complete(zip(times, series["values"], strict=False)))
    if not points:
        return NOTHING
    band = sorted(complete(zip(times, series["low"], series["high"], strict=False)))
    cut, level, start = finite(part["warmup"]), finite(series["level"]), finite(part["start"])
    x = scale([start, cut, *(at for at, _ in points)], snug=True)
    floor = 0 if all(up >= 0 for _, up in points) else -math.inf
    y = scale([level, *(max(floor, up) for row in (*points, *band) for up in row[1:])])
    ending = f"warm-up ends at {brief(cut)}" if cut else "no warm-up"
    canvas = Canvas(f"{name} from the start of a run: {ending}")
    top = heading(canvas, 0, name, "", y) + (22 if cut else 8)
    frame = Frame(canvas, x, y, top + 12)
    whole = Frame(canvas, x, y, top, frame.height + 12)
    if cut:
        canvas.box("discarded", 0, top, x.share(cut), frame.bottom)
    frame.grid()
    frame.band(band)
    frame.dots(points, "specks")
    frame.line("line", smoothed(points))
    if cut:
        whole.flags([("mark", cut, ending)])
    if level is not None:
        frame.reference(
            level, f"estimate {y.written(level)}", [*points, *(row[::2] for row in band)]
        )
    end = bottom_axis(canvas, x, frame.bottom, "time", unit)
    key = f"Dots: mean of {counted(part['reps'] or 1, 'run')}. Line: smoothed."
    return canvas.svg(canvas.lines("note", end, key))


def smoothed(points: Points) -> list[tuple[float, float]]:
    """Welch's moving average. Its window narrows at the start, so as not to hide the transient."""
    values, reach = [value for _, value in points], len(points) // 16
    windows = (values[max(0, i - reach) : i + min(i, reach) + 1] for i in range(len(values)))
    return [(at, sum(each) / len(each)) for (at, _), each in zip(points, windows, strict=True)]


def convergence(series: Mapping[str, Any], unit: str | None = "") -> Markup:
    """One of an experiment's `convergence.series`."""
    means = sorted(complete(row[:2] for row in series["points"]))
    if not means:
        return NOTHING
    band = sorted(complete((n, low, high) for n, _, low, high in series["points"]))
    expected, tolerance = finite(series["expected"]), finite(series["tolerance"]) or 0.0
    allowed = [] if expected is None else [expected - tolerance, expected + tolerance]
    name, first, (reps, mean) = series["measure"], means[0][0], means[-1]
    steady = min(reps, max(_STEADY_FROM, reps / _MANY))
    y = scale([*allowed, *(up for row in (*means, *band) if row[0] >= steady for up in row[1:])])
    if is_long := first >= 1 and reps >= _MANY * first:
        x = decades(first, reps)
        means, band = (
            [(math.log10(n), *rest) for n, *rest in rows if n >= first] for rows in (means, band)
        )
    else:
        x = scale([first, reps], whole=True, snug=True)
    canvas = Canvas(
        f"The mean of {name} comes to {y.written(mean)} after {brief(reps)} replications"
    )
    frame = Frame(canvas, x, y, heading(canvas, 0, name, unit, y) + 20)
    frame.grid()
    frame.band(band)
    if expected is not None:
        for edge in allowed if tolerance else ():
            canvas.line("guide", 0, frame.down(edge), 1, frame.down(edge))
        label = f"expected {y.written(expected)}" + f" within {brief(tolerance)}" * bool(tolerance)
        avoid = [*means, *(row[::2] for row in band), (x.high, allowed[1])]
        frame.reference(expected, label, avoid)
    frame.line("line", means)
    canvas.dot("head", x.share(means[-1][0]), frame.down(mean), 3)
    end = bottom_axis(canvas, x, frame.bottom, "replications", "log scale" * is_long)
    key = "Line: mean so far." + " Shade: its interval." * bool(band)
    return canvas.svg(canvas.lines("note", end, key))


def paths(part: Mapping[str, Any], unit: str | None = "") -> Markup:
    """An experiment's `path`: a panel for each level, over one axis. The unit is that of time."""
    panels = [(each["measure"], _in_order(each["points"])) for each in part["series"]]
    if not (panels := [panel for panel in panels if panel[1]]):
        return NOTHING
    times = [finite(part["start"]), finite(part["end"]), *(at for _, p in panels for at, _ in p)]
    by_event = part["axis"] == "event"
    x, end = scale(times, whole=by_event, snug=True), max(at for at in times if at is not None)
    canvas, bottom = Canvas(f"One run: {', '.join(name for name, _ in panels)}"), -12.0
    for name, points in panels:
        values = [value for _, value in points]
        y = scale([0, *values], gaps=2, whole=all(each.is_integer() for each in values))
        with canvas.titled(f"{name}: from {brief(min(values))} to {brief(max(values))}"):
            frame = Frame(canvas, x, y, heading(canvas, bottom + 12, name, "", y) + 9, _PANEL)
            frame.grid()
            frame.steps(points, end)
        bottom = frame.bottom
    title = ("event", "") if by_event else ("time", unit or "")
    return canvas.svg(bottom_axis(canvas, x, bottom + 4, *title))


def _in_order(points: Sequence[Any]) -> Points:
    """By time alone, so that changes at one instant keep their order."""
    return sorted(complete(points), key=lambda point: point[0])
