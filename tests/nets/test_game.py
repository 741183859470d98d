"""The token game, on small nets whose runs can be worked out by hand."""

import math
import pickle

import pytest

import verides as vd
from tests.native.twins import agree
from verides.kernel.errors import ModelError
from verides.nets import Activity, Branch, Net, Place, Subnet, Transition


def firings(model, **limits):
    return [(row.time, row.event) for row in vd.trace(model, **limits).rows]


def last(model, **limits):
    return vd.advance(model, vd.start(model), **limits).snapshot.state


def test_weights_inhibitors_and_capacities_limit_firing():
    places = [Place("a", 7), Place("b"), Place("c", capacity=3)]
    assert repr(last(Net(places, [Transition("t", {"a": 2}, "b")]))) == "Marking(a=1, b=3)"
    assert last(Net(places, [Transition("t", "a", "b", inhibitors={"b": 2})])).b == 2
    assert last(Net(places, [Transition("t", "a", {"c": 2})])).c == 2
    assert last(Net(places, [Transition("t", "a", {"c": lambda m: abs(m.a - 5) or 1})])).c == 3


def test_a_loop_on_a_full_place_fires():
    model = Net([Place("p", 1, capacity=1)], [Transition("t", "p", "p", delay=1)])
    assert vd.run(model, until=10).measures["throughput.t"].mean == 1


def test_the_higher_priority_goes_first_and_timed_transitions_last():
    rivals = [
        Transition(f"t{n}", "p", priority=n, inhibitors=f"q{n}", outputs=f"q{n}") for n in (1, 5)
    ]
    model = Net({"p": 3, "q1": 0, "q5": 0}, [Transition("slow", "p", delay=0, priority=9), *rivals])
    assert [event for _, event in firings(model)] == ["t5", "t1", "slow"]


def test_immediate_transitions_share_by_weight():
    model = Net(
        {"p": 0, "odds": 3},
        [
            Transition("come", outputs="p", delay=1),
            Transition("often", "p", weight=lambda m: m.odds),
            Transition("seldom", "p"),
        ],
    )
    found = vd.run(model, until=100_000, engine="native").measures
    assert found["throughput.often"].mean == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("servers", "times"), [(1, [2, 4, 6]), (2, [2, 2, 4]), (math.inf, [2] * 3)]
)
def test_servers(servers, times):
    model = Net({"p": 7}, [Transition("t", {"p": 2}, delay=2, servers=servers)])
    assert [time for time, _ in firings(model)] == times


@pytest.mark.parametrize(("memory", "end"), [("age", 7), ("enabling", 9), ("resample", 11)])
def test_memory(memory, end):
    """Work of 5 is held up from 2 to 4, and something else happens at 6."""
    model = Net(
        {"job": 1, "up": 1, "down": 0, "other": 1},
        [
            Transition("work", "job", inhibitors="down", delay=5, memory=memory),
            Transition("fail", "up", "down", delay=2),
            Transition("mend", "down", delay=2),
            Transition("else", "other", delay=6),
        ],
    )
    assert firings(model)[-1] == (end, "work")
    agree(model, until=20)


def test_arcs_are_weighed_before_the_firing():
    flush = Transition("t", {"a": lambda m: m.a}, {"b": lambda m: 2 * m.a}, guard=lambda m: m.a)
    assert repr(last(Net({"a": 4, "b": 0}, [flush]))) == "Marking(b=8)"


def test_activities_overlap_and_start_only_after_every_ending():
    model = Net(
        {"go": 2, "early": 1, "x": 0, "y": 0},
        [
            Activity("a", "early", "x", duration=3, priority=9),
            Activity("b", "go", "y", duration=3, priority=8),
            Activity("both", ["x", "y"], duration=1, priority=2),
            Activity("one", "x", duration=1, priority=1),
        ],
    )
    events = [event for _, event in firings(model)]
    assert events == [
        *("start a", "start b", "start b", "end a", "end b", "end b", "start both", "end both")
    ]


def test_branches_hooks_and_a_stop_rule():
    def on_end(m, now, began, branch, chance):
        return m.extra + 1, [vd.observe("took", now - began)]

    test = Activity(
        "test",
        "rig",
        "rig",
        duration=lambda m, began: 2,
        branches=[Branch(0.2, "bad"), Branch(0.8, "good")],
        on_start=lambda m, now, chance: (m.extra, now, []),
        on_end=on_end,
    )
    stop = {"enough": lambda m: m.extra == 20_000}
    model = Net({"rig": 2, "bad": 0, "good": 0}, [test], extra=0, stop=stop)
    agree(model, until=50)
    found = vd.run(model, until=1e6, engine="native").measures
    assert (found["firings.test"].mean, found["took"].mean) == (20_000, 2)
    assert found["tokens.bad"].mean == pytest.approx(2000, rel=0.08)


def test_subnets_share_places_and_keep_their_own_names():
    stage = Subnet(
        {"input": 0, "output": 0, "done": 0},
        [Transition("work", "input", ["output", "done"], delay=lambda m: 1 + m.done)],
    )
    model = Net(
        {"raw": 2},
        parts=[
            stage.named("cut", {"input": "raw", "output": "between"}),
            stage.named("sew", {"input": "between"}),
        ],
    )
    assert firings(model) == [(1, "cut.work"), (2, "sew.work"), (3, "cut.work"), (5, "sew.work")]
    assert last(model)["sew.output"] == 2
    agree(model, until=10)


def test_check_shows_a_deadlock_by_name_and_a_run_just_ends(tmp_path):
    nodes = {"a": 1, "b": 0}, [Transition("go", "a", "b")]
    found = vd.check(Net(*nodes))
    (fault,) = (each for each in found.properties if each.verdict == "violated")
    assert fault.name == "no deadlock"
    assert "go" in str(found)
    assert "a: 1 -> 0, b: 0 -> 1" in str(found)
    found.save(tmp_path / "found.json")
    assert vd.replay(tmp_path / "found.json", Net(*nodes)).verdict == "violated"
    assert vd.run(Net(*nodes), events=5).measures["firings.go"].mean == 1
    assert all(p.verdict == "proved" for p in vd.check(Net(*nodes, may_deadlock=True)).properties)


def test_a_broken_claim_names_its_transition():
    claims = {"can go": lambda m: m.enabled("go")}
    with pytest.raises(vd.Violation, match=r"by go at time 2:\n.*Marking\(b=1\)"):
        vd.run(
            Net({"a": 1, "b": 0}, [Transition("go", "a", "b", delay=2)], invariants=claims), until=9
        )


def test_a_marking_pickles():
    first = Net({"a b": 2}, []).initial
    assert pickle.loads(pickle.dumps(first)) == first


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Net({"idle": 1}, [Transition("t", "idel")]), "not a place.*idle"),
        (lambda: Net({"idle": 1}, [Transition("t", guard=lambda m: m.idel)]), "idel.*idle"),
        (lambda: Net({"idle": 1}, [], invariants={"x": lambda m: m["idel"]}), "idel.*idle"),
        (lambda: Net({"p": 1}, [Transition("t"), Transition("t")]), "two transitions"),
        (lambda: Net({"p": 1}, [], invariant={}), "invariants"),
        (lambda: Place("p", 3, capacity=2), "capacity is 2"),
        (lambda: Place("p", -1), "0 or more"),
        (lambda: Transition("t", {"p": 1.5}), "whole number"),
        (lambda: Transition("t", rate=1, delay=1), "Drop one"),
        (lambda: Transition("t", rate=1, servers=math.inf), "no input"),
        (lambda: Transition("t", delay=vd.Normal(mean=1, sd=1)), "truncated"),
        (lambda: Activity("a", "p", duration=1, branches=[Branch(0.5)]), "add up to 0.5"),
        (lambda: Activity("a", "p", duration=1, branches=[Branch(0.3333333)] * 3), "to 0.9999999,"),
        (lambda: Net([Place("p", 1, 1)], [Activity("a", "p", "p", duration=1)]), "wait for room"),
        (lambda: Net(parts=[Subnet({"p": 1}), Subnet({"p": 2})]), "different tokens"),
    ],
)
def test_mistakes_are_refused_where_they_are_written(build, words):
    with pytest.raises(ModelError, match=rf"test_game.py:\d+: .*{words}"):
        build()


def test_a_reset_arc_empties_its_place_between_the_inputs_and_the_outputs():
    def after(tokens, inputs, outputs, capacity=None):
        flush = Transition("flush", ["go", *inputs], outputs, resets="p")
        m = last(Net([Place("p", tokens, capacity), Place("go", 1)], [flush]))
        return m.p, m.go

    assert after(5, [], []) == after(0, [], []) == after(5, ["p"], []) == (0, 0)
    assert after(1, ["p", "p"], []) == (1, 1)
    assert after(3, [], {"p": 2}, capacity=3) == (2, 0)
    assert after(3, [], {"p": 4}, capacity=3) == (3, 1)


def test_a_reset_arc_is_renamed_with_its_subnet_and_hides_no_fault():
    part = Subnet(
        {"p": 0, "on": 1},
        [
            Transition("add", [], "p", inhibitors={"p": 2}, rate=1),
            Activity("flush", ["on", "p"], "on", resets="p", duration=vd.Exponential(mean=1)),
        ],
    )
    agree(Net(parts=[part.named("a")]), events=200)
    flush = Transition("flush", resets="p", rate=1)
    net = Net({"p": 2}, [flush], invariants={"stays": lambda m: m.p == 2})
    assert vd.check(net, budget=120).verdict == "violated"
    assert vd.explore(Net({"p": 2}, [flush])).states == 2


def test_many_priorities_in_one_table_fire_as_they_do_apart(monkeypatch):
    def ring():
        size, time = 30, vd.DiscreteUniform(low=1, high=3)
        steps = [
            Activity(
                f"a{k}",
                [f"p{k}", "crew"],
                [f"p{(k + 1) % size}", "crew"],
                duration=time,
                priority=k * 7 % 26,
                weight=1 + k % 3,
            )
            for k in range(size)
        ]
        return Net({f"p{k}": 1 for k in range(size)} | {"crew": 4}, steps)

    together = ring()
    monkeypatch.setattr("verides.nets.families.LONG_LADDER", 100)
    apart = ring()
    assert (len(together.events), len(apart.events)) == (2, 52)
    assert firings(together, events=400) == firings(apart, events=400)
    agree(together, events=400)


def test_contracts_name_the_transitions_of_a_table():
    loops = [Transition(name, "p", "p", rate=1) for name in "abcde"]
    for count, name in [(1, "a"), (3, "a, b or c"), (5, "a, b or 3 others")]:
        assert [rule.name for rule in Net({"p": 1}, loops[:count]).plan.rules] == [name]


def test_only_an_immediate_transition_is_late():
    with pytest.raises(ModelError, match="only an immediate one can be `late`"):
        Transition("t", rate=1, late=True)
