"""Graphs and invariants of generated nets against brute force, and of published ones."""

import csv
import itertools
import math
import random
from pathlib import Path

import pytest
from attrs import evolve

import verides as vd
from tests.campaigns import slow, slow_except
from verides.nets import Activity, Net, Place, Transition, structure
from verides.nets import place_invariants as p_invariants
from verides.nets import transition_invariants as t_invariants

CONTEST = Path(__file__).parents[3] / "shared" / "nets" / "contest"
MOST = 3000


def generated(seed, places=None):
    rng = random.Random(seed)
    names = [f"p{k}" for k in range(places or rng.choice([2, 4, 6, 40]))]

    def arcs(*sizes):
        return {p: rng.choice([1, 1, 1, 2, 3]) for p in rng.sample(names[-6:], rng.choice(sizes))}

    def timing():
        return rng.choice([{"rate": 1}] * 6 + [{"rate": 0}, {}, {"priority": 1}, {"weight": 0}])

    return Net(
        [Place(p, rng.choice([0, 1, 2, 4]), rng.choice([None, 4, 9, 70])) for p in names],
        [
            Transition(
                f"t{k}", arcs(0, 1, 1, 2), arcs(0, 1, 1, 2), inhibitors=arcs(0, 0, 1), **timing()
            )
            for k in range(rng.randint(1, 7))
        ],
    )


def successors(net, marking):
    able = []
    for t in net.transitions:
        m = dict(zip(net.rows, marking, strict=True))
        after = [m[p] - t.inputs.get(p, 0) + t.outputs.get(p, 0) for p in m]
        if (
            all(m[p] >= n for p, n in t.inputs.items())
            and all(m[p] < n for p, n in t.inhibitors.items())
            and all(n <= (p.capacity or n) for p, n in zip(net.places, after, strict=True))
            and 0 not in (t.rate, t.weight)
        ):
            able.append((-1 if t.is_timed else t.priority, t.name, tuple(after)))
    return [each for each in able if each[0] == max(able)[0]]


def brute_force(net):
    graph, waiting = {}, [net.initial]
    for marking in waiting:
        if marking not in graph:
            graph[marking] = successors(net, marking)
            waiting += [after for _, _, after in graph[marking]]
        if len(graph) > MOST:
            return None
    return graph


def is_live(graph, name):
    leads = {m for m, steps in graph.items() if any(step[1] == name for step in steps)}
    while more := {m for m in graph.keys() - leads if any(s[2] in leads for s in graph[m])}:
        leads |= more
    return len(leads) == len(graph)


def assert_explored(model):
    net, found = model.origin, vd.explore(model, max_states=MOST)
    if (graph := brute_force(net)) is None:
        assert (found.complete, found.live, found.never_fire) in [
            (False, None, ()),
            (False, False, ()),
        ]
        return
    assert not vd.explore(model, max_states=max(1, len(graph) - 1)).unbounded
    steps = [step for each in graph.values() for step in each]
    assert (found.complete, found.states, found.edges) == (True, len(graph), len(steps))
    assert list(found.bounds.values()) == list(map(max, zip(*graph, strict=True)))
    assert found.max_tokens_marking == max(map(sum, graph))
    assert found.deadlock == (not all(graph.values()))
    assert set(found.never_fire) == {t.name for t in net.transitions} - {s[1] for s in steps}
    assert found.not_live == tuple(t.name for t in net.transitions if not is_live(graph, t.name))
    if net.is_timed:
        assert found.vanishing == sum(bool(s) and s[0][0] >= 0 for s in graph.values())
    if found.deadlock:
        marking = net.initial
        for name in found.way_to_deadlock:
            (marking,) = (after for _, fired, after in graph[marking] if fired == name)
        assert not graph[marking]


@pytest.mark.parametrize("first", [0, slow(50), slow(100)])
def test_generated_nets(first):
    for seed in range(first, first + 50):
        assert_explored(generated(seed))


@pytest.mark.parametrize("seed", slow_except(range(8), range(4)))
def test_generated_nets_that_must_be_compiled(seed):
    net = generated(seed, 4).origin
    guarded = [evolve(t, guard=lambda m: m.p0 >= 0) for t in net.transitions]
    assert_explored(evolve(net, transitions=guarded).lowered())


def test_counts_that_outgrow_their_fields():
    places = {"left": 3000} | {f"p{k}": 0 for k in range(20)}
    gives = {f"p{k}": 3**k for k in range(20)}
    found = vd.explore(Net(places, [Transition("t", "left", gives)]))
    assert (found.states, found.max_tokens_marking) == (3001, 3000 * sum(gives.values()))
    vast = vd.explore(Net({"p": 0}, [Transition("t", outputs={"p": 2**60})]))
    assert vast.stopped_by == "a number beyond 64 bits"


def test_a_count_keeps_the_spare_bits_that_it_has_used():
    """Tokens pile up in one place after another, so the fields are laid out again and again."""
    places = {f"p{k}": 0 for k in range(12)} | {"p0": 1}
    line = [
        Transition(f"t{k}", f"p{k}", {f"p{k + 1}": 2}, priority=-k) for k in range(len(places) - 1)
    ]
    assert_explored(Net(places | {f"idle{k}": 0 for k in range(4)}, line))


def test_a_place_without_bound_ends_the_search():
    come, go = Transition("come", outputs="queue", rate=1), Transition("go", "queue", rate=2)
    found = vd.explore(Net({"queue": 0, "other": 1}, [come, go]))
    assert (found.unbounded, found.complete, found.deadlock) == (("queue",), False, None)
    for bounded in (
        Net([Place("queue", capacity=200_000)], [come, go]),
        Net({"queue": 0}, [come, Transition("flush", {"queue": 200_000})]),
    ):
        assert vd.explore(bounded).states == 200_001


def test_timing_decides_a_deadlock_that_the_markings_only_suggest():
    def race(delay):
        loop = Transition("again", "p", "p", delay=1)
        return vd.explore(
            Net({"p": 1}, [loop, Transition("end", "p", delay=delay, memory="resample")])
        )

    assert (race(2).states, race(2).exact, race(2).deadlock) == (2, False, False)
    assert race(0.5).deadlock


def test_activities_are_counted_in_the_marking_and_claims_are_checked():
    work = Activity("work", "idle", "idle", duration=vd.Exponential(mean=1))
    found = vd.explore(Net({"idle": 2}, [work]))
    assert (found.tangible, found.vanishing, found.live) == (1, 2, True)
    broken = vd.explore(
        Net({"idle": 2}, [work], invariants={"one": lambda m: m.active("work") < 2})
    )
    assert (broken.broken, broken.status, broken.live) == (("one",), 1, None)


@pytest.mark.parametrize("seed", range(25))
def test_invariants_are_the_minimal_ones(seed):
    net = generated(seed, 4).origin
    columns = [
        [t.outputs.get(p, 0) - t.inputs.get(p, 0) for p in net.rows] for t in net.transitions
    ]

    def is_flow(weights):
        return not any(sum(map(math.prod, zip(weights, c, strict=True))) for c in columns)

    found = [[each.weights.get(p, 0) for p in net.rows] for each in p_invariants(net)]
    assert all(is_flow(weights) and math.gcd(*weights) == 1 for weights in found)
    supports = [{k for k, n in enumerate(weights) if n} for weights in found]
    assert not any(a <= b for a, b in itertools.permutations(supports, 2))
    for weights in filter(is_flow, itertools.product(range(7), repeat=4)):
        support = {k for k, n in enumerate(weights) if n}
        assert support == set().union(*(each for each in supports if each <= support))


def test_the_structure_of_readers_and_writers():
    model = Net(
        {"free": 3, "reading": 0, "writing": 0, "log": 0},
        [
            Transition("read", "free", "reading"),
            Transition("unread", "reading", "free"),
            Transition("write", {"free": 3}, ["writing", "log"]),
            Transition("unwrite", "writing", {"free": 3}),
        ],
    )
    assert list(map(str, p_invariants(model))) == ["free + reading + 3*writing = 3"]
    assert list(map(str, t_invariants(model))) == ["read + unread"]
    assert structure(model).bounds == {"free": 3, "reading": 3, "writing": 1, "log": None}


def test_too_many_invariants_are_cut_short():
    pairs = [[f"a{k}", f"b{k}"] for k in range(30)]
    ring = [Transition(f"t{k}", pairs[k - 1], pairs[k]) for k in range(30)]
    assert not p_invariants(Net(dict.fromkeys(itertools.chain(*pairs), 1), ring), 100).complete


def test_the_small_nets_of_the_contest():
    if not CONTEST.exists():
        pytest.skip("the contest's nets in ../shared are not here")
    with (CONTEST / "expected.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["tier"] == "small"]
    for row in rows:
        found = vd.explore(CONTEST / row["file"]).to_json()
        found |= {"quasi_live": not found["never_fire"], "one_safe": found["max_tokens_place"] < 2}
        answers = {key: str(found[key]).lower() for key in found.keys() & row.keys()}
        assert len(answers) == 8
        assert answers == {key: row[key] for key in answers}, row["file"]


@pytest.mark.parametrize("delay", [lambda m: math.inf, vd.Sequence(values=[1], then=math.inf)])
def test_an_endless_delay_is_not_taken_for_freedom_from_deadlock(delay):
    net = Net({"p": 1}, [Transition("t", "p", "p", delay=delay)])
    assert vd.explore(net).deadlock is not False


def test_deadlock_is_not_known_past_a_broken_contract():
    drain = Transition("drain", "p")
    cut_short = Net({"p": 2}, [drain], invariants={"full": lambda m: m.p == 2})
    raising = Net({"p": 1}, [drain, Transition("fill", [], "p", guard=lambda m: 1 // m.p > 1)])
    for net in (cut_short, raising):
        found = vd.explore(net)
        assert found.broken
        assert (found.deadlock, found.way_to_deadlock) == (None, None)
