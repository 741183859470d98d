"""M/D/c, by Pollaczek and Crommelin.

Whoever is in service now is gone one service time later. So, seen at that spacing, the queue is a
random walk held at 0 whose step is the arrivals less the servers, and Spitzer's identities give its
steady state from the Poisson tails of 1, 2, 3... steps.
"""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np

from verides.analytic.numbers import NoFormula
from verides.analytic.system import Answer, System, without_losses

_MOST_TERMS, _DECAYS = 2_000_000, 40
_DOUBT = 1e-11
"""Allowed for the relative error of each of SciPy's tails."""


def solve(system: System) -> Answer:
    from scipy.special import pdtrc

    (stream,), servers, load = system.classes, system.servers, system.load
    decay = servers * float(load - 1 - load.ln())  # Of the terms, by Chernoff's bound.
    if decay * _MOST_TERMS < _DECAYS:
        raise NoFormula("the load is too near to 1 for its series")
    steps, work = np.arange(1, 2 + math.ceil(_DECAYS / decay)), float(system.work)
    reach, exceed = (pdtrc(steps * servers - k, steps * work) for k in (1, 0))
    queue = max(0.0, math.fsum(work * reach - servers * exceed))
    rate = stream.gap.rate
    measures = without_losses(rate, stream.service.mean, Decimal(queue) / rate, servers)
    measures["p_wait"] = Decimal(-math.expm1(-math.fsum(reach / steps)))
    measures["p0"] = (-Decimal(math.fsum(exceed / steps)) - system.work).exp()
    error = 2 * _DOUBT * work * math.fsum(reach)
    errors = dict.fromkeys(("L", "Lq"), error) | dict.fromkeys(("W", "Wq"), error / float(rate))
    errors |= {name: _DOUBT * float(measures[name]) * _DECAYS for name in ("p_wait", "p0")}
    sensitivity = 2 * servers + 2 / float(1 - load)
    return Answer("the Pollaczek-Crommelin series", measures, sensitivity, errors=errors)
