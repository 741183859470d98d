"""A chain from its start to a given time, by uniformization. No term is ever negative."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from verides.chains.graph import Chain, Matrix, Vector
from verides.chains.linear import LONG, Weights
from verides.chains.refusals import Budget, NoChain

_TAIL = 1e-18  # more than the Poisson weights that are left out, by Bernstein's inequality
_WORST = 1e-6
_MOST_DENSE, _MOST_LONG = 2500, 128
_SECONDS_PER_STEP, _SECONDS_PER_RATE, _SECONDS_PER_CUBE = 1e-5, 1.5e-9, 1e-10
_FOLLOWING = "following the chain to that time"


class Course(NamedTuple):
    last: Weights
    """The chance of each state at the end."""
    times: Weights
    lost: float
    """The chance of having gone beyond the states that were expanded."""


def _poisson(mean: float) -> tuple[Vector, Vector]:
    """The chance of each number of jumps, and of more than that."""
    mode, end = int(mean), int(mean + 10 * math.sqrt(mean) + 40)
    above = np.cumprod(LONG(mean) / np.arange(mode + 1, end + 1))
    below = np.cumprod(np.arange(mode, 0, -1) / LONG(mean))[::-1]
    chances = np.concatenate([below, [1], above])
    chances /= chances.sum()
    return chances, np.append(np.cumsum(chances[::-1])[::-1][1:], 0)


def _series(step: Matrix, now: Vector, jumps: float, budget: Budget) -> tuple[Vector, Vector]:
    """Where the columns of `now` are after so many jumps on average, and their mean on the way."""
    last, mean = np.zeros_like(now), np.zeros_like(now)
    chances, beyond = (each.astype(now.dtype) for each in _poisson(jumps))
    for number, chance in enumerate(chances):
        if number % 64 == 0:
            budget.check(_FOLLOWING)
        if chance > 1e-40:
            last += chance * now
        mean += beyond[number] * now
        now = step @ now
    return last, mean / jumps


def _doubled(step: Matrix, start: Vector, jumps: float, budget: Budget) -> tuple[Vector, Vector]:
    """The same for a small, stiff chain: a short stretch for every start, squared repeatedly."""
    halvings = max(0, math.ceil(math.log2(jumps)))
    whole, mean = _series(step, np.eye(len(start), dtype=step.dtype), jumps / 2**halvings, budget)
    mean = mean @ start
    for _ in range(halvings):
        budget.check(_FOLLOWING)
        mean, whole = (mean + whole @ mean) / 2, whole @ whole
        whole[whole < 1e-150] = 0.0  # Subnormal numbers are slow.
    return whole @ start, mean


def course(chain: Chain, span: float, budget: Budget) -> Course:
    size, rates = chain.size, chain.rates
    pace = 1.02 * float((rates.sum(axis=1) + chain.leak).max()) or 1 / (span or 1.0)
    jumps, lost = pace * span, max(0.0, 1 - chain.start.sum()) * chain.leak.any()
    if not jumps:
        zeros = np.zeros(size)
        return Course(Weights(chain.start, zeros, lost), Weights(zeros, zeros), lost)
    by_steps = jumps * (_SECONDS_PER_STEP + _SECONDS_PER_RATE * (rates.nnz + 2 * size))
    by_squares = math.log2(jumps + 2) * _SECONDS_PER_CUBE * size**3
    squares = size <= _MOST_DENSE and by_squares < by_steps
    kind = LONG if squares and size <= _MOST_LONG else np.float64
    moving = rates.astype(kind) / pace
    staying = sparse.diags_array(1 - moving.sum(axis=1) - np.divide(chain.leak, kind(pace)))
    step = sparse.csr_array((moving + staying).T)
    terms = (size if squares else int(np.diff(step.indptr).max())) + 4
    rounding = (2 * jumps + 50) * terms * float(np.finfo(kind).eps) / 2
    if rounding > _WORST:
        raise NoChain(
            f"it makes {jumps:.1g} jumps by that time, too many to follow. Try the steady state"
        )
    budget.check(_FOLLOWING, min(by_steps, by_squares) if squares else by_steps)
    found = (_doubled if squares else _series)(step, chain.start.astype(kind), jumps, budget)
    last, times = found[0].astype(float), found[1].astype(float) * span
    lost += float(times @ chain.leak)
    spread = lost + _TAIL
    return Course(
        Weights(last, rounding * last, spread),
        Weights(times, rounding * times, spread * span),
        lost,
    )
