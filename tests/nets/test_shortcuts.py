"""The ways in which a large net's markings are counted, on small nets and against brute force."""

import math
import random
from functools import cache

import pytest

from tests.nets.test_markings import brute_force
from verides.nets import Net, Place, Transition
from verides.nets.graph import MarkingGraph

SEEDS = range(200)


@cache
def concurrent(seed):
    """One priority, with tests, inhibitors, capacities and twins, and its graph if it is small."""
    rng = random.Random(seed)
    names = [f"p{k}" for k in range(rng.choice([3, 5, 8]))]
    weights = rng.choice([[1], [1, 1, 1, 2, 3]])

    def arcs(*sizes):
        return {p: rng.choice(weights) for p in rng.sample(names, rng.choice(sizes))}

    transitions = []
    for k in range(rng.randint(2, 9)):
        takes, gives = arcs(0, 1, 1, 1, 2), arcs(0, 1, 1, 2)
        transitions.append(Transition(f"t{k}", takes, gives, inhibitors=arcs(0, 0, 0, 1)))
        if rng.random() < 0.3:
            tested = {p: n for p, n in arcs(1).items() if p not in {*takes, *gives}}
            transitions.append(Transition(f"twin{k}", takes | tested, gives | tested))
    places = [Place(p, rng.choice([0, 1, 1]), rng.choice([1, 2, 3, 5])) for p in names]
    # Enough idle places that counts of one bit are given no more.
    places += [Place(f"idle{k}", k % 2) for k in range(rng.choice([0, 50]))]
    net = Net(places, transitions).origin
    return net, brute_force(net)


@pytest.fixture(scope="module")
def known():
    cases = [case for case in map(concurrent, SEEDS) if case[1]]
    assert sum(len(graph) > 20 for _, graph in cases) > 30
    return cases


def test_closing_diamonds_unseen_changes_nothing(known):
    for net, graph in known:
        kept, brief = (MarkingGraph(net, keeps_edges=keeps) for keeps in (True, False))
        kept.search.advance(math.inf)
        brief.search.advance(math.inf)
        assert sorted(map(tuple, brief.markings().tolist())) == sorted(graph)
        assert brief.search.edges == sum(map(len, graph.values()))
        assert brief.markings().tolist() == kept.markings().tolist()
        assert (brief.fired, brief.maxima()) == (kept.fired, kept.maxima())
