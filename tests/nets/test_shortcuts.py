"""The ways in which a large net's markings are counted, on small nets and against brute force."""

import csv
import math
import random

import pytest

import verides as vd
from tests.nets.test_markings import CONTEST, brute_force
from verides.checking.exploration.census import Allowance, census
from verides.nets import Net, Place, Transition
from verides.nets.graph import MarkingGraph

SEEDS = range(200)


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


def taken(net, max_bytes=2**30):
    return census(net.initial, net.moves, Allowance(math.inf, max_bytes, int))


def test_a_diagram_agrees_with_brute_force(known):
    for net, graph in known:
        found, steps = taken(net), [step for each in graph.values() for step in each]
        assert (found.states, found.edges) == (len(graph), len(steps))
        assert found.most == list(map(max, zip(*graph, strict=True)))
        assert found.most_in_all == max(map(sum, graph))
        assert found.fired == [any(step[1] == move.name for step in steps) for move in net.moves]
        depth = {net.initial: 0}
        for marking, each in graph.items():  # In the order found, which is breadth first.
            for _, _, after in each:
                depth.setdefault(after, depth[marking] + 1)
        nearest = min((depth[marking] for marking in graph if not graph[marking]), default=None)
        if nearest is None:
            assert found.way_to_deadlock is None
            continue
        marking = net.initial
        for number in found.way_to_deadlock:
            (marking,) = (m for _, name, m in graph[marking] if name == net.moves[number].name)
        assert (graph[marking], len(found.way_to_deadlock)) == ([], nearest)


def switches(count, **timing):
    """Each is thrown once, so there are 2^n markings, and half of them can throw any one."""
    places = {f"{side}{k}": int(side == "off") for k in range(count) for side in ("off", "on")}
    throws = [Transition(f"t{k}", f"off{k}", f"on{k}", **timing) for k in range(count)]
    return Net(places, [*throws, Transition("never", {"on0": 2}, **timing)])


def test_more_markings_than_could_be_listed():
    found = vd.explore(switches(80, rate=1))
    assert (found.complete, found.states, found.edges) == (True, 2**80, 80 * 2**79)
    assert (found.tangible, found.never_fire, found.live) == (2**80, ("never",), False)
    assert sorted(found.way_to_deadlock) == sorted(f"t{k}" for k in range(80))


def test_limits_hold_for_a_diagram_too():
    found = vd.explore(switches(80), max_states=500)
    assert (found.complete, found.states, found.stopped_by) == (False, 500, "the limit on states")
    assert taken(switches(80).origin, max_bytes=1000) is None
    assert taken(Net({"p": 0}, [Transition("fill", outputs="p")]).origin) is None


@pytest.mark.parametrize("name", ["HouseConstruction-PT-00005", "FMS-PT-00005", "MAPK-PT-00008"])
def test_large_nets_of_the_contest(name):
    if not CONTEST.exists():
        pytest.skip("the contest's nets in ../shared are not here")
    with (CONTEST / "expected.csv").open() as table:
        (row,) = (row for row in csv.DictReader(table) if row["file"] == f"{name}.pnml")
    found = vd.explore(CONTEST / row["file"]).to_json()
    keys = ["states", "edges", "max_tokens_place", "max_tokens_marking", "deadlock"]
    assert [str(found[key]).lower() for key in keys] == [row[key] for key in keys]
