"""Queues solved the plain way, from a list of states and rates, with nothing of verides."""

import numpy as np
from scipy.linalg import expm
from scipy.sparse import coo_array
from scipy.sparse.linalg import spsolve


def steady(start, moves):
    """The chance of each state, where `moves(state)` yields each next state with its rate."""
    states, index, cells = [start], {start: 0}, []
    for at, state in enumerate(states):
        for after, rate in moves(state):
            if rate and after != state:
                if after not in index:
                    index[after] = len(states)
                    states.append(after)
                cells += [(index[after], at, rate), (at, at, -rate)]
    cells = [cell for cell in cells if cell[0]] + [(0, at, 1.0) for at in range(len(states))]
    rows, columns, rates = zip(*cells, strict=True)
    right = np.eye(1, len(states))[0]
    chances = spsolve(coo_array((rates, (rows, columns))).tocsc(), right)
    return dict(zip(states, np.atleast_1d(chances), strict=True))


def mean(chances, value):
    return sum(chance * value(state) for state, chance in chances.items())


def outlasts(found, rate, patience, time):
    """The chance of still waiting at this time. `found[j]` is that of joining behind j others."""
    ahead = np.arange(len(found))
    onward = rate + ahead * patience
    generator = np.diag(-(onward + patience)) + np.diag(onward[1:], -1)
    return float((np.array(found) @ expm(generator * time)).sum())
