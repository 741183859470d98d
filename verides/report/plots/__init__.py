"""The report's plots as inline SVG. Each takes a piece of the report's JSON.

A plot with nothing to show is the empty string. A page needs `STYLE` once.
"""

from verides.report.plots.canvas import STYLE
from verides.report.plots.distributions import density, histogram
from verides.report.plots.intervals import gauge, tornado
from verides.report.plots.runs import convergence, paths, warmup

__all__ = [
    "STYLE",
    "convergence",
    "density",
    "gauge",
    "histogram",
    "paths",
    "tornado",
    "warmup",
]
