"""A graph of rates and weights, as a search leaves it, and the chain that lies within it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray
from scipy import sparse

from verides.chains.refusals import Budget, NoChain

Vector: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any


class Recorded(NamedTuple):
    """A measure that events record. It has two columns of rewards: how often, and how much."""

    name: str
    how: str
    lacking: str | None = None
    """Why its values are not known."""


class Labels(NamedTuple):
    averages: Sequence[str]
    recorded: Sequence[Recorded]
    lacking: Mapping[str, str]
    """Measures of which nothing is known, with the reason. A name has `*` for a key."""


class Graph(NamedTuple):
    """States in the order found. State 0 is the origin, which is vanishing."""

    edges: Matrix
    """Rates from a tangible state and weights from a vanishing one. The last column is outside."""
    rewards: Matrix
    """For each state, the sum over its edges of what they record, times their rate or weight."""
    levels: Vector
    is_tangible: Vector
    is_stopped: Vector
    labels: Labels


class Source(Protocol):
    """A search that can be taken further."""

    obstacle: str | None

    @property
    def expanded(self) -> int: ...
    @property
    def frontier(self) -> int: ...
    @property
    def edges(self) -> int: ...
    def extend(self, states: int, budget: Budget) -> None: ...
    def graph(self, states: int) -> Graph: ...


@frozen
class Chain:
    rates: Matrix
    """Between different tangible states."""
    leak: Vector
    """Each state's rate of going beyond the states that were expanded."""
    start: Vector
    """Probabilities. What they lack of 1 starts outside."""
    rewards: Matrix
    first_rewards: Vector
    """What is recorded before any time passes."""
    levels: Vector
    is_stopped: Vector
    is_idle: Vector
    """Whether no event can fire, not even one that leads back to the same state."""
    labels: Labels

    @property
    def size(self) -> int:
        return len(self.leak)

    def within(self, chosen: Vector) -> Chain:
        """With all but the chosen states put outside."""
        if chosen.all():
            return self
        rows = self.rates[chosen]
        return evolve(
            self,
            rates=rows[:, chosen],
            leak=self.leak[chosen] + rows @ (~chosen).astype(float),
            start=self.start[chosen],
            rewards=self.rewards[chosen],
            levels=self.levels[chosen],
            is_stopped=self.is_stopped[chosen],
            is_idle=self.is_idle[chosen],
        )


def by_rows(rows: Vector, columns: Vector, values: Vector, shape: tuple[int, int]) -> Matrix:
    """A sparse matrix of entries that are in order of their rows."""
    starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype)).astype(np.int32)
    return sparse.csr_array((values, columns.astype(np.int32, copy=False), starts), shape=shape)


def row_numbers(matrix: Matrix) -> Vector:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def _without_loops(matrix: Matrix) -> Matrix:
    matrix.data[row_numbers(matrix) == matrix.indices] = 0.0
    matrix.eliminate_zeros()
    return matrix


def _ways_out(among: Matrix, onward: Matrix, exits: int, budget: Budget) -> Matrix:
    """For each vanishing state, where the instant ends and what is recorded on the way.

    The first `exits` columns of `onward` are weights, and the rest rewards. Each round removes
    states of which no two are neighbours. Nothing is subtracted, so a loop costs no precision.
    """
    size = among.shape[0]
    is_exit = (np.arange(onward.shape[1]) < exits).astype(float)
    is_left, shuffle = np.ones(size, bool), np.random.default_rng(0)
    while True:
        budget.check("removing vanishing states")
        totals = _without_loops(among).sum(axis=1) + onward @ is_exit
        if not totals.all():
            raise NoChain("it can reach a loop of events in which time never advances")
        scale = sparse.diags_array(1 / totals)
        among, onward = scale @ among, scale @ onward
        if not among.nnz:
            return onward
        sources, targets = row_numbers(among), among.indices
        sources, targets = sources[is_left[sources]], targets[is_left[sources]]
        turns = np.where(np.diff(among.indptr) == 0, -1, shuffle.permutation(size))
        goes = is_left.copy()
        goes[np.where(turns[sources] < turns[targets], targets, sources)] = False
        through = among @ sparse.diags_array(goes.astype(float))
        among = among @ sparse.diags_array((~goes).astype(float)) + through @ among
        onward, is_left = onward + through @ onward, is_left & ~goes


def chain_of(graph: Graph, budget: Budget) -> Chain:
    stays = graph.is_tangible
    size, is_exit = int(stays.sum()), np.append(stays, True)
    if not size:
        raise NoChain("time never advances in the states that were found")
    # Often only the origin is vanishing, and a slice costs much less than a mask.
    kept, ends = (stays, is_exit) if size + 1 < len(stays) else (slice(1, None),) * 2
    timed, passing = graph.edges[kept], graph.edges[~stays]
    onward = sparse.hstack([passing[:, is_exit], graph.rewards[~stays]], format="csr")
    ways = _ways_out(passing[:, ~is_exit], onward, size + 1, budget)
    first = ways[[0]].toarray()[0]
    rates, rewards = timed[:, ends], graph.rewards[kept]
    if passing.shape[0] > 1:
        more = timed[:, ~is_exit] @ ways
        rates, rewards = rates + more[:, : size + 1], rewards + more[:, size + 1 :]
    leak = rates @ (np.arange(size + 1) == size).astype(float)
    rates.resize(size, size)
    rates.sum_duplicates()  # SciPy's search for strong components goes wrong on duplicates.
    if not np.isfinite(rates.data).all():
        raise NoChain("a rate is too large for a float")
    return Chain(
        *(_without_loops(rates), leak, first[:size], rewards, first[size + 1 :]),
        *(graph.levels[kept], graph.is_stopped[kept], timed.sum(axis=1) == 0, graph.labels),
    )
