import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verides as vd
from tests.notations.pnml.samples import SHARED, described, loaded, needs_shared
from verides.nets import Activity, Branch, Net, Place, Transition
from verides.notations import SpecError
from verides.notations.expressions import Vocabulary, known
from verides.notations.markings import marking_names, of_marking
from verides.notations.pnml import to_pnml

LAWS = [
    2.5,
    vd.Exponential(rate=0.7),
    vd.Erlang(k=2, mean=3),
    vd.Weibull(shape=2, mean=1),
    vd.Lognormal(mean=1, variance=2),
    vd.Normal(mean=1, sd=2).truncated(low=0),
    vd.Normal(mean=1, sd=2).clipped(low=0, high=3),
    vd.Uniform(low=0, high=4).truncated(low=1),
    vd.Poisson(mean=2).clipped(high=3),
    vd.Discrete(chances={1: 0.1, 2: 0.2, 3: 0.7}),
    vd.Hyperexponential(chances=[0.3, 0.7], rates=[3, 7]),
    vd.Empirical(values=range(50)),
    vd.Sequence(values=range(50), then=vd.Uniform(low=0, high=1)),
    vd.Sequence(values=[1, 2], repeat=True),
]
names = st.text("ap1 <&\"'é\n\r.-]>", min_size=1, max_size=4).filter(str.strip) | st.just("inf")


@st.composite
def nets(draw):
    ids = draw(st.lists(names, min_size=1, max_size=4, unique=True))
    looks = {"label": st.none() | names, "position": st.none() | st.just((0.1, -3.0))}
    capacities = st.none() | st.integers(3, 5)
    places = [
        draw(st.builds(Place, st.just(i), st.integers(0, 3), capacities, **looks)) for i in ids
    ]
    arcs = st.dictionaries(st.sampled_from(ids), st.integers(1, 3), min_size=1)
    common = {"inputs": arcs, "outputs": arcs, "inhibitors": arcs, "priority": st.integers(-1, 2)}
    servers = st.sampled_from([1, 2, math.inf])
    timings = [
        {"weight": st.floats(0.1, 9)},
        {"rate": st.floats(0.1, 9), "servers": servers},
        {"delay": st.sampled_from(LAWS), "memory": st.sampled_from(["enabling", "age"])},
    ]
    transitions = [
        draw(st.builds(Transition, st.just(i), **common, **looks, **draw(st.sampled_from(timings))))
        for i in draw(st.lists(names, max_size=4, unique=True))
    ]
    return Net(places, transitions, name=draw(names), until=draw(st.none() | st.just(9))).origin


def again(folder, net):
    return loaded(folder, to_pnml(net)).model.origin


@given(nets())
def test_any_net_reads_back_equal_and_has_valid_ids(tmp_path_factory, net):
    assert described(again(tmp_path_factory.getbasetemp(), net)) == described(net)
    ids = [e.get("id") for e in ElementTree.fromstring(to_pnml(net)).iter() if e.get("id")]
    assert len(set(ids)) == len(ids)
    assert all(i.replace(".", "_").replace("-", "_").isidentifier() for i in ids)


@pytest.mark.parametrize("law", LAWS, ids=lambda law: type(law).__name__)
def test_every_delay_reads_back(tmp_path, law):
    net = Net({"p": 1}, [Transition("t", "p", "p", delay=law)]).origin
    assert again(tmp_path, net).transitions[0].delay == law


@needs_shared
def test_the_editors_files_read_back(tmp_path):
    for path in (SHARED / "editors").glob("*ml"):
        if path.name != "prom_data_net.pnml":
            net = vd.load(path).model.origin
            assert described(again(tmp_path, net)) == described(net), path


def test_activities_and_expressions_give_the_same_run(tmp_path):
    words = marking_names(["a", "b c"], [], parameters=Vocabulary({"mu": known(-2)}))
    rate, weight, claim = (
        of_marking(text, words, "here")
        for text in ("mu ** 2 * tokens('b c')", "min(tokens('b c'), 2)", "a <= 9")
    )
    ways = [Branch(0.25, "a"), Branch(0.75, "b c")]
    nodes = [
        Activity("work", "a", duration=vd.Uniform(low=1, high=2), branches=ways, servers=2),
        Activity("rest", "b c", "a", duration=1, eager=True, guard=claim, servers=1),
        Transition("back", {"b c": weight}, {"a": weight}, rate=rate),
    ]
    claims = {"few": claim, "mine": lambda m: True}
    model = Net({"a": 3, "b c": 0}, nodes, invariants=claims)
    with pytest.warns(UserWarning, match='cannot hold .* "mine"'):
        vd.show(model, tmp_path / "net.pnml")
    read = vd.load(tmp_path / "net.pnml").model
    assert described(read.origin) == described(model.origin)
    assert list(read.invariants) == ["few"]
    first, second = (vd.run(m, until=50, engine="reference").measures for m in (model, read))
    assert {n: m.mean for n, m in first.items()} == {n: m.mean for n, m in second.items()}


@pytest.mark.parametrize(
    ("node", "said"),
    [
        (Transition("t", "p", rate=lambda m: m.p), "t cannot .* its rate is a Python function"),
        (Transition("t", {"p": lambda m: 1}), "arc's weight is a Python function"),
        (Transition("t", "p", on_fire=lambda m, now, chance: (None, [])), "on_fire"),
        (Transition("t", "p", delay=stats.pareto(3)), "its delay has Scipy"),
        (Transition("t\0", "p"), "no such character"),
    ],
)
def test_what_cannot_be_written_is_refused_and_the_file_is_kept(tmp_path, node, said):
    (tmp_path / "net.pnml").write_text("kept")
    with pytest.raises(SpecError, match=said):
        vd.show(Net({"p": 1}, [node]), tmp_path / "net.pnml")
    assert (tmp_path / "net.pnml").read_text() == "kept"


def test_a_subnets_expressions_are_written_with_the_whole_nets_names(tmp_path):
    (tmp_path / "spec.toml").write_text(
        """
        parameters = { k = 2 }
        place = { pool = 7 }
        part.one = { subnet = "cell", shared = "pool" }
        [subnet.cell]
        place = { pool = 0, work = 3 }
        transition.t = { inputs = "work", rate = "k * work + tokens(pool)" }
        """
    )
    model = loaded(tmp_path, to_pnml(vd.load(tmp_path / "spec.toml").model.origin)).model
    assert model.origin.transitions[0].rate(model.initial) == 2 * 3 + 7


def test_reset_arcs_and_late_transitions_read_back(tmp_path):
    spec = tmp_path / "net.toml"
    spec.write_text('place = {p = 2}\ntransition.t = {inputs = "p", resets = "p", late = true}\n')
    (node,) = loaded(tmp_path, to_pnml(vd.load(spec).model.origin)).model.origin.transitions
    assert (node.inputs, node.resets, node.late) == ({"p": 1}, ("p",), True)
