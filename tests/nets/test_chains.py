"""Stochastic nets against published Markov chains: by simulation, and from the marking graph."""

import json
from pathlib import Path

import numpy as np
import pytest

import verides as vd
from tests.campaigns import slow
from verides.nets import Net, Transition
from verides.nets.graph import MarkingGraph

REFERENCE = Path(__file__).parents[3] / "shared" / "reference" / "ctmc.json"
KEYS = {"in": "inputs", "out": "outputs", "inhibit": "inhibitors"}


def written(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {written(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def published(name, number, folder):
    """The net as a TOML spec, its one measure as weights, and the instance's figures."""
    if not REFERENCE.exists():
        pytest.skip("the reference chains in ../shared are not here")
    net = json.loads(REFERENCE.read_text())["models"][name]
    instance = net["instances"][number]
    transitions = {
        each["name"]: {KEYS.get(key, key): value for key, value in each.items() if key != "name"}
        for each in net["transitions"]
    }
    parameters = {net["parameter"]: instance[net["parameter"]]}
    tables = {"parameters": parameters, "place": net["places"], "transition": transitions}
    path = folder / "net.toml"
    path.write_text("\n".join(f"{key} = {written(table)}" for key, table in tables.items()))
    ((title, measure),) = net["measures"].items()
    weights = {f"throughput.{t}": n for t, n in measure.get("firing_rate", {}).items()}
    weights = weights or {f"tokens.{place}": 1 for place in measure["mean"].split("+")}
    return vd.load(path).model, weights, instance["computed"]["states"], instance["computed"][title]


@pytest.mark.parametrize("name", ["kanban", "tandem", slow("fms")])
def test_simulation_and_the_count_of_tangible_markings(name, tmp_path):
    model, weights, states, value = published(name, 1, tmp_path)
    found = vd.run(model, events=3_000_000, seed=1, engine="native").measures
    assert sum(n * found[key].mean for key, n in weights.items()) == pytest.approx(value, rel=0.015)
    assert vd.explore(model).tangible == states


@pytest.mark.parametrize("name", ["kanban", "tandem", "fms"])
def test_the_graph_has_the_rates_of_the_chain(name, tmp_path):
    model, weights, _, value = published(name, 0, tmp_path)
    net, graph = model.origin, MarkingGraph(model.origin, keeps_edges=True)
    graph.search.advance(np.inf)
    markings, edges = graph.markings(), graph.edges
    rates = np.array([graph.rate(move, markings[source]) for source, _, move in edges])
    # With weights taken as rates, the tangible markings keep their proportions.
    generator = np.zeros((len(markings),) * 2)
    np.add.at(generator, (edges[:, 0], edges[:, 1]), rates)
    generator -= np.diag(generator.sum(axis=1))
    generator[:, 0] = 1
    shares = np.linalg.solve(generator.T, np.eye(len(markings))[0])
    shares[[source for source, _, move in edges if not net.moves[move].node.is_timed]] = 0
    shares /= shares.sum()
    flows = np.bincount(edges[:, 2], shares[edges[:, 0]] * rates, len(net.moves))
    found = {f"throughput.{move.name}": n for move, n in zip(net.moves, flows, strict=True)}
    found |= {f"tokens.{row}": n for row, n in zip(net.rows, shares @ markings, strict=True)}
    assert sum(n * found[key] for key, n in weights.items()) == pytest.approx(value, rel=1e-9)


def test_a_rate_that_is_a_throughput_is_printed_once():
    moves = [Transition("fail", "up", "down", rate=1), Transition("mend", "down", "up", rate=3)]
    solved = vd.solve(Net({"up": 1, "down": 0}, moves))
    assert solved["firings.fail.rate"].mean == pytest.approx(0.75)
    assert "throughput.fail" in solved.text()
    assert "firings.fail.rate" not in solved.text()
