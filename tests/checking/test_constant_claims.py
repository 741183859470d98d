"""A claim that no state could break is pointed out, whatever the notation."""

import pytest

import verides as vd
from verides import flow
from verides.eventgraph import Edge, EventGraph, Vertex
from verides.nets import Net, Place, Transition

IDLE = Place("idle", 1)


def flip(n, now):
    return 1 - n, [vd.schedule(flip, after=1)]


def plain():
    claims = {"slip": lambda n: ~(n > 0), "sound": lambda n: n <= 1}
    return vd.Model(initial=0, events=[flip], start=[vd.schedule(flip)], invariants=claims)


def net(slip):
    moves = [Transition("go", "idle", "busy", rate=1), Transition("back", "busy", "idle", rate=1)]
    claims = {"slip": slip, "sound": lambda m: m.idle + m.busy == 1}
    return Net([IDLE, Place("busy")], moves, invariants=claims)


def journey():
    source = flow.Source("job", rate=1).then(flow.delay(1))
    return flow.Flow(source, invariants={"slip": lambda world: True})


def graph():
    vertices = Vertex("Run", Edge("Tick")), Vertex("Tick", Edge("Tick", after=1))
    return EventGraph({"n": 0}, *vertices, invariants={"slip": lambda n: ~(n > 0)})


@pytest.mark.parametrize(
    "build",
    [
        plain,
        lambda: net(lambda m: IDLE.tokens == 1),
        lambda: net(lambda m: ~(m.busy > m.idle)),
        journey,
        graph,
    ],
)
def test_only_the_constant_claim_is_named(build):
    remarks = vd.check(build()).remarks
    assert any('whatever values the state has: "slip". ' in remark for remark in remarks)
