"""How values are spread: the law of an input, and the histogram of a measure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from verides.report.plots.canvas import LINE, NOTHING, Canvas, width
from verides.report.plots.frames import Frame, Points, bottom_axis, heading
from verides.report.plots.scales import Scale, brief, complete, finite, scale

_FLAGS = 22
"""The room above a frame for the labels of upright lines."""
_HEIGHT, _MOST_CATEGORIES, _MOST_HEADS = 88, 12, 60
_POLE = 4
"""A pole is cut off at this many times the density's height away from its ends."""


def density(law: Mapping[str, Any]) -> Markup:
    """One of `model.inputs`."""
    if not (plot := law["plot"]):
        return NOTHING
    title = f"{law['name']}: {law['law']}"
    if plot["kind"] == "categories":
        return _categories(title, plot["points"])
    points, mean = sorted(complete(plot["points"])), finite(law["mean"])
    atoms = sorted(complete(plot.get("atoms") or ()))
    if not points and not atoms:
        return NOTHING
    canvas = Canvas(title if mean is None else f"{title}, with mean {brief(mean)}")
    if plot["kind"] == "sequence":
        return _sequence(canvas, points, mean, law["unit"])
    if plot["kind"] == "mass" or not points:
        frame = _mass(canvas, sorted(points + atoms), mean)
    else:
        frame = _curve(canvas, points, atoms, mean)
    frame.flags(_mean_flag(frame.x, mean))
    end = bottom_axis(canvas, frame.x, frame.bottom, law["unit"] or "value")
    if points and plot["kind"] == "density":
        for value, chance in atoms[:3]:
            end = canvas.lines(
                "note", end, f"● exactly {frame.x.written(value)}: {_percent(chance)}"
            )
    return canvas.svg(end)


def _curve(canvas: Canvas, points: Points, atoms: Points, mean: float | None) -> Frame:
    x = scale([mean, *(at for at, _ in (*points, *atoms))], snug=True)
    peak = max(up for _, up in points)
    y = scale([0, _ceiling(points)], gaps=3)
    name = "density, cut off at the top" if peak > y.high else "density"
    frame = _framed(canvas, x, y, name)
    frame.band([(at, 0, up) for at, up in points])
    frame.line("line", points)
    for value, _ in atoms:
        canvas.dot("head", x.share(value), frame.bottom)
    return frame


def _ceiling(points: Points) -> float:
    """The peak, unless it is a pole: one that stands at an end and falls steeply from it."""
    peak = max(up for _, up in points)
    ends = [(points[0], points[1]), (points[-1], points[-2])] if len(points) > 2 else []
    if not any(end[1] == peak > 1.5 * beside[1] > 0 for end, beside in ends):
        return peak
    left, right = points[0][0], points[-1][0]
    margin = (right - left) / 20
    usual = max((up for at, up in points if left + margin < at < right - margin), default=0)
    return min(peak, _POLE * usual) if usual > 0 else peak


def _mass(canvas: Canvas, points: Points, mean: float | None) -> Frame:
    values = [at for at, _ in points]
    whole = all(at.is_integer() for at in values)
    margin = (values[-1] - values[0]) / 16
    x = scale([mean, values[0] - margin, values[-1] + margin], gaps=5, whole=whole, snug=True)
    frame = _framed(canvas, x, scale([0, *(up for _, up in points)], gaps=3), "probability")
    frame.stems(points)
    if len(points) <= _MOST_HEADS:
        frame.dots(points)
    return frame


def _framed(canvas: Canvas, x: Scale, y: Scale, name: str) -> Frame:
    frame = Frame(canvas, x, y, heading(canvas, 0, name, "", y) + _FLAGS, _HEIGHT)
    frame.grid()
    return frame


def _sequence(canvas: Canvas, points: Points, mean: float | None, unit: str) -> Markup:
    x = scale((at for at, _ in points), whole=True, snug=True)
    y = scale([0, mean, *(up for _, up in points)], gaps=3)
    frame = _framed(canvas, x, y, unit or "value")
    frame.line("thin", points)
    if len(points) <= _MOST_HEADS:
        frame.dots(points)
    if mean is not None:
        frame.reference(mean, f"mean {y.written(mean)}", points)
    return canvas.svg(bottom_axis(canvas, x, frame.bottom, "draw"))


def _categories(title: str, points: list[Any]) -> Markup:
    rows = [(str(name), chance) for name, p in points if (chance := finite(p)) is not None]
    if not rows:
        return NOTHING
    if len(rows) > _MOST_CATEGORIES:
        rows.sort(key=lambda row: -row[1])
        rest = rows[_MOST_CATEGORIES - 1 :]
        rows[_MOST_CATEGORIES - 1 :] = [(f"{len(rest):,} others", sum(p for _, p in rest))]
    canvas, x, top = Canvas(title, framed=False), scale([0, *(p for _, p in rows)], snug=True), 0.0
    for name, chance in rows:
        with canvas.titled(f"{name}: {_percent(chance)}"):
            canvas.text("label", 1, top + LINE - 3, _percent(chance), "end")
            top = canvas.lines("name", top, name, width(_percent(chance)) + 8)
            canvas.box("bar", x.share(0), top + 2, x.share(chance), top + 9)
        top += 15
    return canvas.svg(top)


def histogram(series: Mapping[str, Any], unit: str | None = "") -> Markup:
    """One of an experiment's `histograms.series`."""
    edges, name = series["edges"], series["measure"]
    bins = sorted(complete(zip(edges, edges[1:], series["shares"], strict=False)))
    if not bins:
        return NOTHING
    mean = finite(series["mean"])
    x = scale([mean, *(edge for row in bins for edge in row[:2])], whole=series["whole"], snug=True)
    percents = [(left, right, 100 * share) for left, right, share in bins]
    canvas = Canvas(f"Histogram of {name}" + ("" if mean is None else f", with mean {brief(mean)}"))
    weight = "% of the time" if series["weighted"] == "time" else "% of observations"
    frame = _framed(canvas, x, scale([0, *(row[2] for row in percents)], gaps=3), weight)
    frame.bars(percents)
    flags = _mean_flag(x, mean)
    quantiles = complete((float(share), at) for share, at in series["quantiles"].items())
    for share, at in sorted(quantiles):
        if share > 0.5:
            flags.append(("guide", at, f"{100 * share:g}% ≤ {x.written(at)}"))
    frame.flags(flags)
    end = bottom_axis(canvas, x, frame.bottom, name, unit)
    if beyond := finite(series["beyond"]):
        last = bins[-1][1] - 0.5 * series["whole"]
        end = canvas.lines("note", end, f"Not shown: {_percent(beyond)} above {x.written(last)}")
    return canvas.svg(end)


def _mean_flag(x: Scale, mean: float | None) -> list[tuple[str, float, str]]:
    return [] if mean is None else [("mark", mean, f"mean {x.written(mean)}")]


def _percent(share: float) -> str:
    return f"{brief(100 * share)}%"
