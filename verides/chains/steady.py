"""Where a chain spends its time in the long run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from verides.chains.graph import Chain, Matrix, Vector, row_numbers
from verides.chains.iteration import Sweeper, wandered
from verides.chains.linear import AIM, Stay, Unsure, Weights, factors, is_thin, width_of
from verides.chains.refusals import Budget

_MARGIN = 4
"""What lies beyond a truncation is taken to matter at most this many times its outer half."""
_FAR_END = 20_000  # states
_FIRST_SWEEPS, _SMALL, _LONGEST_WALK = 8, 2000, 4_000_000


class LongRun(NamedTuple):
    chain: Chain
    shares: Weights
    classes: int
    """How many closed classes it can end up in."""
    is_recurrent: Vector
    is_absorbed: bool
    """Whether each of them is one state in which no event can fire."""
    before: Weights | None
    """The time in each state until then, if that is so."""
    fringe: Vector
    """The part of `shares.slack` that truncation accounts for."""
    lost: float
    """The chance of going beyond the truncation before reaching a class."""


def _classes(rates: Matrix) -> tuple[Vector, Vector]:
    """Each state's strongly connected component, and whether that is closed."""
    count, parts = csgraph.connected_components(rates, connection="strong")
    is_closed = np.ones(count, bool)
    if count > 1:
        sources = parts[row_numbers(rates)]
        is_closed[sources[sources != parts[rates.indices]]] = False
    return parts, is_closed[parts]


def _leaks(chain: Chain, parts: Vector) -> Vector:
    return np.asarray(np.bincount(parts, chain.leak)[parts] > 0)


def _trimmed(chain: Chain) -> Chain:
    """Without the outer states from which the way back leads through what was cut off."""
    parts, is_closed = _classes(chain.rates)
    is_inner = np.arange(chain.size) <= chain.size // 2
    homes = np.flatnonzero(is_inner | (is_closed & ~_leaks(chain, parts)))
    steps = csgraph.dijkstra(chain.rates.T, indices=homes, unweighted=True, min_only=True)
    return chain.within(np.isfinite(steps))


def _heaviest(shares: Vector, parts: Vector) -> Vector:
    """In each class, the state with the greatest share."""
    most = np.zeros(parts.max() + 1)
    np.maximum.at(most, parts, shares)
    best = np.flatnonzero(shares == most[parts])
    return np.asarray(best[np.unique(parts[best], return_index=True)[1]])


def _relative(rates: Matrix, parts: Vector, guess: Vector, width: int, budget: Budget) -> Weights:
    """Each state's share over that of one in its class, which the chain should visit often."""
    size, anchors = rates.shape[0], _heaviest(guess, parts)
    is_anchor = np.zeros(size, bool)
    is_anchor[anchors] = True
    rest, rows = ~is_anchor, rates[~is_anchor]
    stay = Stay(rows[:, rest], rows @ is_anchor.astype(float), width, budget)
    guess = guess / np.bincount(parts[anchors], guess[anchors])[parts]
    found = stay.times(rates[anchors].sum(axis=0)[rest], guess[rest])
    values, slack = np.ones(size), np.zeros(size)
    values[rest], slack[rest] = found.values, found.slack
    return Weights(values, slack, found.spread)


def _guesses(rates: Matrix, width: int, budget: Budget) -> Iterator[Vector]:
    """Of where the mass lies, the cheapest first."""
    size, leaving = rates.shape[0], rates.sum(axis=1)
    diagonal = np.where(leaving > 0, leaving, 1.0)
    if not is_thin(width, size):
        yield Sweeper(rates, diagonal, budget).settled(_FIRST_SWEEPS) + 1e-200
    if size > _SMALL:
        yield wandered(rates, diagonal, min(20 * size, _LONGEST_WALK)) + 1e-200
    if is_thin(width, size):  # As if it restarted anywhere, very seldom.
        restarts = 1e-12 * diagonal
        yield np.abs(factors(rates, leaving + restarts).solve(restarts)) + 1e-200


def stationary(rates: Matrix, parts: Vector, budget: Budget) -> Weights:
    """Of closed classes, each of which adds up to 1."""
    width, found = width_of(rates), None
    for guess in _guesses(rates, width, budget):
        with suppress(Unsure):
            found = _relative(rates, parts, guess, width, budget)
            if found.error < 100 * AIM * found.values.sum() or not is_thin(width, len(parts)):
                break
    if found is None:
        raise Unsure
    totals = np.bincount(parts, found.values.astype(float))[parts]
    values = found.values / totals
    moved = (np.bincount(parts, found.slack)[parts] + found.spread) / totals
    slack = found.slack / totals + values * moved
    return Weights(values, 1.01 * slack, 1.01 * found.spread / totals.min())


def _approach(chain: Chain, is_closed: Vector, budget: Budget) -> Weights:
    """The time in each state before a closed class is reached."""
    passing = chain.within(~is_closed)
    values, slack = np.zeros(chain.size), np.zeros(chain.size)
    if not passing.size:
        return Weights(values, slack)
    stay = Stay(passing.rates, passing.leak, width_of(passing.rates), budget)
    found = stay.times(passing.start)
    values[~is_closed], slack[~is_closed] = found.values, found.slack
    return Weights(values, slack, found.spread)


def long_run(chain: Chain, budget: Budget) -> LongRun:
    is_cut = bool(chain.leak.any())
    chain = _trimmed(chain) if is_cut else chain
    parts, is_closed = _classes(chain.rates)
    closed = chain.within(is_closed)
    kinds, own = np.unique(parts[is_closed], return_inverse=True)
    inside = stationary(closed.rates, own, budget)
    is_absorbed = bool(closed.is_idle.all())

    before, chances, doubts, doubt = None, np.ones(1), np.zeros(1), 0.0
    lost = max(0.0, 1 - chain.start.sum()) * is_cut
    if len(kinds) > 1 or chain.leak[~is_closed].any():
        before = _approach(chain, is_closed, budget)
        entries = chain.start + chain.rates.T @ before.values, chain.rates.T @ before.slack
        chances, doubts = (np.bincount(own, each[is_closed]).astype(float) for each in entries)
        doubt = before.spread * float((chain.rates @ is_closed.astype(float)).max())
        lost += float(before.values @ chain.leak)
    elif is_absorbed:
        with suppress(Unsure):
            before = _approach(chain, is_closed, budget)

    values, slack = np.zeros(chain.size), np.zeros(chain.size)
    values[is_closed] = inside.values * chances[own]
    slack[is_closed] = inside.slack * chances[own] + inside.values * doubts[own]
    is_outer = (np.arange(chain.size) > chain.size // 2) | (chain.leak > 0)
    fringe = _MARGIN * values * (is_outer & _leaks(chain, parts))
    shares = Weights(values, slack + fringe + values * fringe.sum(), inside.spread + doubt + lost)
    if before and is_cut:
        before = before._replace(slack=before.slack + _MARGIN * before.values * is_outer)
    return LongRun(
        chain,
        shares,
        len(kinds),
        is_closed,
        is_absorbed,
        before if is_absorbed else None,
        fringe,
        lost,
    )


def drifts_outward(chain: Chain, budget: Budget) -> bool:
    """Whether the far end of a truncated chain, taken alone, fails to lean back to the start.

    It shows a drift that sets in behind states so unlikely that the whole chain hides it.
    """
    first = max(chain.size // 2, chain.size - _FAR_END)
    rates = sparse.csr_array(chain.rates[first:, first:])
    parts, _ = _classes(rates)
    is_main = parts == np.bincount(parts).argmax()
    if (size := int(is_main.sum())) < len(parts) // 4:
        return False
    shares = stationary(rates[is_main][:, is_main], np.zeros(size, int), budget).values
    return bool(shares[size // 2 :].sum() > 0.4995)
