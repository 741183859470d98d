"""Questions about a complete graph that take more than one state to answer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration.search import Search
from verides.checking.exploration.stateset import StateSet
from verides.native.runtime.search import frame as f

Flags = NDArray[np.bool_]
_MOST_PLAYED = 3_000_000  # edges, for what is done in Python one edge at a time


def _matrix(sources: NDArray[Any], targets: NDArray[Any], size: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(sources), bool), (sources, targets)), shape=(size, size))


def _components(edges: NDArray[Any], size: int) -> NDArray[Any]:
    from scipy.sparse.csgraph import connected_components

    found = connected_components(_matrix(edges[:, 0], edges[:, 1], size), connection="strong")
    return np.asarray(found[1])


def _without(search: Search, labels: int) -> NDArray[Any]:
    edges = search.edge_list
    return np.asarray(edges[(edges[:, 2] & labels == 0) & (edges[:, 0] > 0)])


def has_timeless_cycle(search: Search) -> bool:
    edges = _without(search, f.TAKES_TIME)
    if not np.isin(edges[:, 1], edges[:, 0]).any():
        return False
    component = _components(edges, search.states + 1)
    return bool((component[edges[:, 0]] == component[edges[:, 1]]).any())


def is_always_within_reach(search: Search, goal: Flags) -> bool:
    """Whether some run leads to the goal from every state, whatever is not known of the state."""
    if not traps(search, goal, f.DOUBTFUL | f.TIED).any():
        return True
    if search.is_exact or search.edges > _MOST_PLAYED:
        return False
    return _wins_everywhere(search, goal)


def _wins_everywhere(search: Search, goal: Flags) -> bool:
    """A state wins if a sure edge leads to one that wins, or if every unavoidable edge does."""
    edges = _without(search, 0)
    edges = edges[np.argsort(edges[:, 1])]
    starts = np.searchsorted(edges[:, 1], np.arange(len(goal) + 1)).tolist()
    left = np.bincount(edges[edges[:, 2] & f.AVOIDABLE == 0, 0], minlength=len(goal))
    left += search.marks[:, 0] & (f.DEAD | f.CUT) != 0  # To end there is one more way.
    sources, labels, unsettled = edges[:, 0].tolist(), edges[:, 2].tolist(), left.tolist()
    wins, winners = goal.tolist(), np.flatnonzero(goal).tolist()
    for state in winners:
        for at in range(starts[state], starts[state + 1]):
            source, label = sources[at], labels[at]
            unsettled[source] -= not label & f.AVOIDABLE
            is_last = not (label & f.AVOIDABLE or unsettled[source])
            if not wins[source] and (is_last or not label & (f.DOUBTFUL | f.TIED)):
                wins[source] = True
                winners.append(source)
    return len(winners) == search.states


def traps(search: Search, goal: Flags, ignored: int = 0) -> Flags:
    """The states of each strongly connected component that has no goal in it and no way out.

    Every state from which the goal is out of reach leads to one of these.
    """
    edges = _without(search, ignored)
    component = _components(edges, search.states + 1)
    sources, targets = component[edges[:, 0]], component[edges[:, 1]]
    is_safe = np.zeros(len(component), bool)
    is_safe[sources[sources != targets]] = is_safe[component[goal]] = is_safe[component[0]] = True
    return np.asarray(~is_safe[component])


def is_in_every_trap(search: StateSet, rules: int) -> list[bool]:
    """For each rule, whether it is on an edge of every component that has no way out."""
    edges = search.edge_list[search.frame[f.START_EDGES] :]
    component = _components(edges, search.states + 1)
    sources = component[edges[:, 0]]
    is_closed = np.ones(component.max() + 1, bool)
    is_closed[sources[sources != component[edges[:, 1]]]] = is_closed[component[0]] = False
    inside = is_closed[sources]
    pairs = _matrix(edges[:, 2][inside] >> f.RULE_SHIFT, sources[inside], rules + len(is_closed))
    return [bool(n == is_closed.sum()) for n in np.diff(pairs.indptr[: rules + 1]).tolist()]


def out_of_reach(search: Search, goal: Flags) -> Flags:
    """The states from which no path leads to the goal."""
    from scipy.sparse.csgraph import breadth_first_order

    edges, goals = _without(search, 0), np.flatnonzero(goal)
    # Backwards, from the origin as if it followed every goal.
    sources = np.concatenate([edges[:, 1], np.zeros_like(goals)])
    matrix = _matrix(sources, np.concatenate([edges[:, 0], goals]), len(goal))
    lost = np.ones(len(goal), bool)
    lost[breadth_first_order(matrix, 0, return_predecessors=False)] = False
    return lost
