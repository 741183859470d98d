"""The time that a chain spends in each of a set of states before it leaves them, with a bound.

That is x in x (D - R) = b. Since every state has a way out, the inverse of D - R has no negative
entry. So any v with v (D - R) >= |residual| bounds the error of x, and any h with (D - R) h >= 1
bounds its sum by |residual| . h. Both are checked here in extended precision, whatever found them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from verides.chains.graph import Matrix, Vector
from verides.chains.iteration import SOLVING, Sweeper
from verides.chains.refusals import Budget, NoChain

LONG = np.longdouble
AIM, WORST = 1e-12, 1e-7
"""The relative error that is sought, and the most that is accepted."""
_UNDERFLOW = 1e-280
_ROUNDS = 6
_SECONDS_PER_CUBE = 1e-8  # of the width, for a sparse LU


class Weights(NamedTuple):
    """A number for each state. Its errors are at most `slack` each, and `spread` more in all."""

    values: Vector
    slack: Vector
    spread: float = 0.0

    @property
    def error(self) -> float:
        return float(self.slack.sum() + self.spread)


class Unsure(NoChain):
    def __init__(self) -> None:
        super().__init__("no solver could bound its error, since parts of it mix too slowly")


def width_of(rates: Matrix) -> int:
    """The widest layer of a breadth-first search. Its cube is about the work of elimination."""
    order, parents = csgraph.breadth_first_order(rates, 0, directed=False)
    if len(order) < rates.shape[0] // 2:
        _, parts = csgraph.connected_components(rates, directed=False)
        first = int(np.argmax(parts == np.bincount(parts).argmax()))
        order, parents = csgraph.breadth_first_order(rates, first, directed=False)
    places = np.empty(rates.shape[0], np.int64)
    places[order] = np.arange(len(order))
    return int((places[order[1:]] - places[parents[order[1:]]]).max(initial=1))


def is_thin(width: int, size: int) -> bool:
    """As in one or two dimensions, where elimination is cheap and iteration slow."""
    return width <= 200 or width * width <= 5 * size


def factors(rates: Matrix, leaving: Vector) -> linalg.SuperLU:
    matrix = sparse.csc_array((sparse.diags_array(leaving.astype(float)) - rates).T)
    # A chain's factors have small dense blocks, which narrow panels suit.
    tuned = {"options": {"SymmetricMode": True}, "panel_size": 4, "relax": 1}
    try:
        return linalg.splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, **tuned)
    except RuntimeError:
        raise Unsure from None


class Stay:
    def __init__(self, rates: Matrix, exits: Vector, width: int, budget: Budget) -> None:
        """`exits` has each state's rate of leaving the set."""
        self.rates, self.width, self.budget = rates, width, budget
        self._long = sparse.csr_array(
            (rates.data.astype(LONG), rates.indices, rates.indptr), rates.shape
        )
        self.leaving = self._long @ np.ones(len(exits), LONG) + exits
        terms = np.diff(rates.indptr).max(initial=0) + np.bincount(rates.indices).max(initial=0)
        self._rounding = (terms + 4) * np.finfo(LONG).eps

    def times(self, b: Vector, guess: Vector | None = None) -> Weights:
        with np.errstate(all="ignore"):
            if not len(b):
                return Weights(b, b)
            if not is_thin(self.width, len(b)):
                try:
                    return self._iterated(b, guess)
                except Unsure:
                    if _SECONDS_PER_CUBE * self.width**3 > self.budget.left:
                        raise
            self.budget.check(SOLVING, _SECONDS_PER_CUBE * self.width**3)
            return self._eliminated(b)

    def _balance(self, x: Vector, matrix: Matrix) -> tuple[Vector, Vector]:
        """What flows out of each state less what flows in, and a bound on its rounding."""
        out = self.leaving * x
        balance = out - matrix @ x.astype(LONG)
        return balance, self._rounding * (2 * np.abs(out) + np.abs(balance))

    def _residual(self, x: Vector, b: Vector) -> tuple[Vector, Vector]:
        """Also a bound on its size. No entry of x is negative."""
        balance, rounding = self._balance(x, self._long.T)
        return b - balance, np.abs(b - balance) + rounding + self._rounding * b

    def _eliminated(self, b: Vector) -> Weights:
        lu = factors(self.rates, self.leaving)
        x = np.abs(lu.solve(b)).astype(LONG)
        for _ in range(_ROUNDS):
            residual, most = self._residual(x, b)
            slack = 2 * lu.solve(most.astype(float) + _UNDERFLOW)
            if slack.sum() < AIM / 50 * x.sum():
                break
            x = np.maximum(x + lu.solve(residual.astype(float)), 0)
        else:
            most = self._residual(x, b)[1]
            slack = 2 * lu.solve(most.astype(float) + _UNDERFLOW)
        balance, rounding = self._balance(slack, self._long.T)
        if (slack >= 0).all() and (balance - rounding >= most).all():
            return _vetted(Weights(x.astype(float), slack))
        lives = self._lives(lambda lack, _: lu.solve(lack.astype(float), "T"))
        return _vetted(Weights(x.astype(float), np.zeros(len(b)), float(most @ lives)))

    def _lives(self, solve: Callable[[Vector, int], Vector]) -> Vector:
        """An upper bound on the time until the chain leaves, from each state."""
        lives, lack = np.zeros(len(self.leaving), LONG), np.ones(len(self.leaving))
        for attempt in range(_ROUNDS):
            lives = np.maximum(lives + solve(lack, attempt), 0)
            balance, rounding = self._balance(lives, self._long)
            if (least := (balance - rounding).min()) > 0.1:
                return np.asarray(lives / least)
            lack = 1 - balance
        raise Unsure

    def _iterated(self, b: Vector, guess: Vector | None) -> Weights:
        sweeper = Sweeper(self.rates, self.leaving, self.budget)
        lives = self._lives(lambda lack, attempt: sweeper.solve(lack, 1e-3, attempt > 1, False))
        x = (b / self.leaving if guess is None else guess).astype(LONG)
        residual, most = self._residual(x, b)
        spread, is_careful = float(most @ lives), False
        for _ in range(_ROUNDS):
            if spread <= AIM * x.sum():
                break
            tolerance = max(1e-14, min(0.02, 0.1 * AIM * float(x.sum()) / spread))
            tried = np.maximum(x + sweeper.solve(residual, tolerance, is_careful, True), 0)
            left, most = self._residual(tried, b)
            is_careful |= not most @ lives < spread / 10
            if most @ lives < spread:
                x, residual, spread = tried, left, float(most @ lives)
        return _vetted(Weights(x.astype(float), np.zeros(len(b)), spread))


def _vetted(found: Weights) -> Weights:
    if not found.error <= WORST * found.values.sum() + len(found.values) * 1e-200 < np.inf:
        raise Unsure
    return found
