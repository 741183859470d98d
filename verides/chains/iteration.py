"""Approximate solutions of (D - R) x = b and of its transpose. `linear` bounds their errors.

(D - R) / D is I - L - U, for two triangles L and U. Symmetric Gauss-Seidel puts it between the
inverses of I - L and I - U, and by Eisenstat's trick that product costs one pass over the rates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import linalg

from verides.chains.graph import Matrix, Vector
from verides.chains.refusals import Budget
from verides.chains.runtime import sweeps
from verides.native.host import Host, address
from verides.native.lowering import Image

SOLVING = "solving the chain"
_MOST_TURNS = 1500


class _Rates(Host):
    def __init__(self, rates: Matrix, diagonal: Vector) -> None:
        super().__init__(Image(sweeps.SWEEP_SLOTS))
        indices = (np.ascontiguousarray(part, np.int32) for part in (rates.indptr, rates.indices))
        self._diagonal = diagonal.astype(float)
        self._held = [*indices, rates.data, self._diagonal]
        self._point(sweeps.STARTS, *self._held)
        self.frame[sweeps.SIZE] = len(diagonal)

    def _point(self, first: int, *arrays: Vector) -> None:
        for slot, array in enumerate(arrays, first):
            self.frame[slot] = array.ctypes.data


def wandered(rates: Matrix, diagonal: Vector, jumps: int) -> Vector:
    """The time that a random walk spends in each state."""
    times = np.zeros(len(diagonal))
    _Rates(rates, diagonal).run(sweeps.wander, address(times), jumps)
    return times


class Sweeper(_Rates):
    def __init__(self, rates: Matrix, diagonal: Vector, budget: Budget) -> None:
        super().__init__(rates, diagonal)
        count, self.budget = rates.nnz, budget
        self._rows, self._columns = np.empty((2, count), np.int32)
        self._shares = np.empty(count)
        self._point(sweeps.TARGETS, self._rows, self._columns, self._shares)
        below = self.run(sweeps.split, count)
        self._lower, self._upper = range(below), range(below, count)

    def _substituted(self, x: Vector, is_lower: bool, is_transposed: bool) -> Vector:
        """In place, x over (I - L) or (I - U). Those of the transpose are U' and L'."""
        entries = self._lower if is_lower != is_transposed else self._upper
        way = -1 if is_transposed else 1
        self._point(sweeps.TARGETS, *(self._rows, self._columns)[::way])
        self.frame[sweeps.FIRST], self.frame[sweeps.STEP] = entries[::way].start, way
        self.run(sweeps.substitute, address(x), len(entries))
        return x

    def _times(self, y: Vector, is_transposed: bool) -> Vector:
        self.budget.check(SOLVING)
        x = self._substituted(y.flatten(), False, is_transposed)
        x += self._substituted(y.ravel() - x, True, is_transposed)
        return x

    def settled(self, turns: int) -> Vector:
        """Where some sweeps toward x (D - R) = 0 take an even spread."""
        y = self._diagonal.copy()
        for _ in range(turns):
            y -= self._times(y, True)
        return np.asarray(np.abs(self._substituted(y, False, True)) / self._diagonal)

    def solve(self, b: Vector, tolerance: float, is_careful: bool, is_transposed: bool) -> Vector:
        """By a Krylov method. The careful one cannot break down."""
        size, scale = len(b), float(np.abs(b).max()) or 1.0
        first = (b / scale).astype(float) / (1.0 if is_transposed else self._diagonal)
        self._substituted(first, True, is_transposed)

        def times(y: Vector) -> Vector:
            return self._times(y, is_transposed)

        if is_careful:
            operator = linalg.LinearOperator((size, size), times, dtype=float)
            found, _ = linalg.gcrotmk(operator, first, rtol=tolerance, maxiter=100)
        else:
            found = self._bicgstab(times, first, tolerance)
        found = self._substituted(found, False, is_transposed)
        found *= scale / (self._diagonal if is_transposed else 1.0)
        return np.asarray(np.nan_to_num(found, copy=False))

    def _add(self, x: Vector, added: float, y: Vector, kept: float = 1.0) -> None:
        self.floats[sweeps.KEPT], self.floats[sweeps.ADDED] = kept, added
        self.run(sweeps.mix, address(x), address(y))

    def _bicgstab(self, times: Callable[[Vector], Vector], b: Vector, tolerance: float) -> Vector:
        """SciPy's calls BLAS, whose threads double the time on a machine that is not idle."""
        x, residual, heading = np.zeros_like(b), b.copy(), b.copy()
        shadow = b + np.abs(b).mean() * np.random.default_rng(0).random(len(b))
        enough, overlap = tolerance**2 * _dot(b, b), _dot(shadow, b)
        for _ in range(_MOST_TURNS):
            image = times(heading)
            stride = overlap / _dot(shadow, image)
            if not np.isfinite(stride):
                break
            self._add(x, stride, heading)
            self._add(residual, -stride, image)
            turned = times(residual)
            damping = _dot(turned, residual) / (_dot(turned, turned) or 1.0)
            self._add(x, damping, residual)
            self._add(residual, -damping, turned)
            if not _dot(residual, residual) > enough:
                break
            before, overlap = overlap, _dot(shadow, residual)
            self._add(heading, -damping, image)
            self._add(heading, 1.0, residual, kept=overlap / before * stride / damping)
        return x


def _dot(a: Vector, b: Vector) -> Any:
    return np.einsum("i,i", a, b)
