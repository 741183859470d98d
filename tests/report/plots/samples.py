"""Pieces of a report's JSON, made from formulas, and a plot of each kind."""

import math
import random

from verides.report import plots

ODD = [None, math.nan, math.inf, -math.inf, 0, -0.0, 1, -3, 1e-12, 1e15, 5e-324, 1.7e308, -1e300]
MARKUP = '</text><script>alert("&")</script>'


def law(kind, points, mean=None, atoms=(), name="service", unit="minutes"):
    plot = {"kind": kind, "points": points, "atoms": list(atoms)}
    return {"name": name, "law": "Law()", "mean": mean, "unit": unit, "plot": plot}


def comparison(mean, low, high, verdict="pass", expected=10, tolerance=1, label="wait"):
    return dict(locals())


def bins(edges, shares, mean=None, quantiles=None, beyond=0, whole=False, measure="wait"):
    return dict(locals(), quantiles=quantiles or {}, weighted="observations")


def path(series, end, start=0):
    listed = [{"measure": name, "points": points} for name, points in series.items()]
    return {"axis": "time", "start": start, "end": end, "series": listed}


def settling(times, values, low=(), high=(), level=None, cut=0, measure="queue"):
    series = {"measure": measure, "values": values, "low": low, "high": high, "level": level}
    return {"warmup": cut, "reps": 50, "start": 0, "times": times}, series


def narrowing(points, expected=None, tolerance=None, measure="wait"):
    return dict(locals())


def effects(parameters, measure="wait", base=4.47):
    """Each parameter has, down and then up, a status or (difference, low, high)."""

    def point(side, found):
        step = {"side": side, "change": "-10%" if side == "down" else "+10%"}
        if isinstance(found, str):
            return step | {"status": found, "effects": {}}
        effect = dict(zip(("difference", "low", "high"), found, strict=True))
        effect["clear"] = None in found or not found[1] <= 0 <= found[2]
        return step | {"status": "ok", "effects": {measure: effect}}

    listed = [
        {"name": name, "value": 2.0, "points": list(map(point, ("down", "up"), both))}
        for name, both in parameters.items()
    ]
    return {"of": "parameters", "baseline": {measure: base}, "parameters": listed}


def gallery(name="wait", size=1.0, origin=0.0):
    """Every kind of plot, with values moved to `origin + size * value`."""
    draw = random.Random(1)

    def at(value):
        return origin + size * value

    xs = [i / 8 for i in range(97)]
    times = [5.0 * i for i in range(1, 81)]
    rise = [2.25 * (1 - math.exp(-t / 40)) + draw.gauss(0, 0.12) for t in times]
    spread = [[at(v + d) for v in rise] for d in (0, -0.3, 0.3)]
    seen = [draw.gauss(4.5, 0.5) for _ in range(40)]
    means = [(n, sum(seen[:n]) / n, (1 + 12 / n**2) / n**0.5) for n in range(2, 41)]
    walk, level = [], 0
    for step in range(200):
        level = max(0, level + draw.choice((-1, 1)))
        walk.append((step + draw.random(), level))
    poisson = [(at(k), 4**k * math.exp(-4) / math.factorial(k)) for k in range(13)]
    compared = [
        comparison(*map(at, row), verdict, at(10), size, label)
        for row, verdict, label in [
            ((10.1, 9.7, 10.5), "pass", name),
            ((10.8, 10.2, 11.4), "inconclusive", "queue"),
            ((8.3, 8.0, 8.6), "fail", "mill.utilization"),
            ((20, 19, 21), "fail", "throughput"),
        ]
    ]
    moved = {
        name: ([size * v for v in (2.9, 2.5, 3.3)], [size * v for v in (-1.4, -1.6, -1.2)]),
        "mean_service": ([size * v for v in (-1.7, -1.9, -1.5)], "unstable"),
        "buffer": ([size * v for v in (0.2, -0.1, 0.5)], (0, 0, 0)),
    }
    shares = [math.exp(-k / 4.5) - math.exp(-(k + 1) / 4.5) for k in range(24)]
    tail = {"0.5": at(3.1), "0.9": at(10.4), "0.99": at(20.7)}
    levels = {name: [(at(t), at(v)) for t, v in walk], "busy": [(at(t), v > 0) for t, v in walk]}
    pole = [(at(x + 1e-4), math.exp(-x) / (x + 1e-4) ** 0.5) for x in xs[:40]]
    return [
        plots.density(law("density", [(at(x), x * math.exp(-x / 1.5) / 2.25) for x in xs], at(3))),
        plots.density(law("density", pole, at(0.5), [(at(4.9), 0.02)])),
        plots.density(law("mass", poisson, at(4), unit="")),
        plots.density(law("sequence", [(i + 1, at(v)) for i, v in enumerate(seen[:12])], at(4.5))),
        plots.density(law("categories", [(name, 0.5), ("drill", 0.3), ("lathe", 0.2)])),
        plots.histogram(
            bins([*map(at, range(25))], shares, at(4.5), tail, 0.005, measure=name), "minutes"
        ),
        plots.warmup(
            *settling([size * t for t in times], *spread, at(2.25), size * 120, name), "h"
        ),
        plots.convergence(
            narrowing(
                [(n, at(m), at(m - h), at(m + h)) for n, m, h in means], at(4.5), size * 0.225, name
            ),
            "minutes",
        ),
        plots.paths(path(levels, at(201), at(0)), "minutes"),
        plots.tornado(effects(moved, name), name, "minutes"),
        plots.gauge(compared[1]),
    ]


def odd_plots(seed):
    """Every kind of plot, of data that is short, constant, extreme or not a number."""
    draw = random.Random(seed)
    size, origin = draw.choice((0, 1, -1, 1e-12, 1e15)), draw.choice((0, 0, 7, -1e9, 1e15))
    oddness, length = draw.choice((0, 0.1, 0.9)), draw.choice((0, 1, 2, 3, 20))
    name = draw.choice(("", "x", "W" * 90, "long name " * 9, MARKUP))

    def one():
        return draw.choice(ODD) if draw.random() < oddness else origin + size * draw.random()

    def many(columns=0):
        return [[one() for _ in range(columns)] if columns else one() for _ in range(length)]

    compared = comparison(one(), one(), one(), "fail", one(), one(), name)
    moved = {name: [(one(), one(), one()), (one(), None, None)]}
    laws = [(kind, many(2)) for kind in ("density", "mass", "categories", "sequence")]
    spread = bins(many(), many(), one(), {"0.9": one()}, one(), seed % 2, name)
    return [
        *(plots.density(law(*each, one(), many(2)[:2], name, name)) for each in laws),
        plots.histogram(spread, name),
        plots.paths(path({name: many(2)}, one(), one())),
        plots.warmup(*settling(many(), many(), many(), many(), one(), one(), name)),
        plots.convergence(narrowing(many(4), one(), one(), name)),
        plots.gauge(compared),
        plots.tornado(effects(moved, name, one()), name),
    ]
