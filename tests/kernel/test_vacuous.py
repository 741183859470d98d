"""A condition that Python would take for true, whatever the state, is an error."""

from typing import Annotated

import attrs
import icontract
import numpy as np
import pytest

import verides as vd
from tests.checking.proof.rig import findings
from tests.native.twins import agree
from verides import flow
from verides.eventgraph import Add, Edge, EventGraph, Vertex
from verides.kernel import contracts
from verides.nets import Net, Transition

LIMITS = np.array([3, 3])


def is_low(n):
    return n < 3


SLIPS = {
    "generator": (lambda n: (n < top for top in (3, 4)), "all(...)"),
    "pair": (lambda n: (n < 3, "it is low"), "all(...)"),
    "braces": (lambda n: {n < 3}, "all(...)"),
    "NumPy's bools": (lambda n: [n < LIMITS[0], n < LIMITS[1]], "all(...)"),
    "dict": (lambda n: dict.fromkeys("ab", n < 3), "all(...)"),
    "function": (lambda n: is_low, "call it"),
    "lambda": (lambda n: lambda: n < 3, "call it"),
}


def count(n, now):
    return min(n + 1, 9), [vd.schedule(count, after=1)]


def claimed(slip):
    claims = {"low": lambda n: n < 2 or slip(n)}
    return vd.Model(initial=0, events=[count], start=[vd.schedule(count)], invariants=claims), "low"


def guarded(slip, **timing):
    def rise(n, now):
        return n + 1, []

    events = [vd.when(lambda n: n < 2 or (n < 9 and slip(n)), rise, **timing)]
    return vd.Model(initial=0, events=events), "no run-time error in rise"


def conditioned(slip, kind):
    def rise(n, now, *, chance=vd.draws()):
        return min(n + chance(vd.Constant(value=1)), 9), [vd.schedule(event, after=1)]

    def climb(n, now):
        return min(n + 1, 9), [vd.schedule(event, after=1)]

    if kind == "precondition":
        event = icontract.require(lambda n: n < 2 or slip(n))(climb)
    else:
        event = icontract.ensure(lambda OLD: OLD.n < 2 or slip(OLD.n))(rise)
        event = icontract.snapshot(lambda n: n)(event)
    model = vd.Model(initial=0, events=[event], start=[vd.schedule(event)])
    return model, getattr(contracts, kind)(event.__name__)


PLACES = {
    "claim": claimed,
    "guard": guarded,
    "timer": lambda slip: guarded(slip, after=1),
    "precondition": lambda slip: conditioned(slip, "precondition"),
    "postcondition": lambda slip: conditioned(slip, "postcondition"),
}


@pytest.mark.parametrize(
    ("place", "slip"),
    [*(("claim", slip) for slip in SLIPS), *zip(list(PLACES)[1:], SLIPS, strict=False)],
)
def test_it_neither_passes_nor_is_proved(place, slip):
    function, words = SLIPS[slip]
    model, name = PLACES[place](function)
    told = agree(model, events=9)["violation"]
    assert name in told and words in told
    assert name not in findings(model, names=[name], attempts=1).proofs


def test_a_tuple_of_things_still_says_whether_there_are_any():
    def serve(jobs, now):
        return jobs[1:], []

    model = vd.Model(initial=(4, 0, 2), events=[vd.when(lambda jobs: jobs, serve, after=1)])
    assert "violation" not in agree(model, events=9)
    assert vd.advance(model, vd.start(model)).snapshot.state == ()


def pair(n):
    return n < 3, n < 4


def net(guard=None, **claims):
    return Net({"p": 0}, [Transition("t", [], "p", rate=1, guard=guard)], **claims)


def journey(*steps):
    return flow.Flow(flow.Source("job", rate=1).then(*steps, flow.delay(1)))


def graph():
    again = Edge("Tick", after=1, when=lambda n: pair(n))
    return EventGraph({"n": 0}, Vertex("Run", Edge("Tick")), Vertex("Tick", Add("n"), again))


@pytest.mark.parametrize(
    "build",
    [
        lambda: net(invariants={"low": lambda m: pair(m.p)}),
        lambda: net(guard=lambda m: pair(m.p)),
        lambda: net(stop={"high": lambda m: pair(m.p)}),
        lambda: journey(flow.wait_until(lambda job, world: pair(0))),
        lambda: journey(flow.when(lambda job, world: pair(0), flow.delay(1))),
        graph,
    ],
)
def test_the_notations_refuse_it_too(build):
    found = vd.check(build(), budget=600)
    assert found.verdict == "violated" and "all(...)" in found.text()


@pytest.mark.parametrize(
    "hint",
    [
        vd.Capacity(3),
        tuple[int, vd.Capacity(3)],
        Annotated[int, vd.Capacity],
        Annotated[int, vd.Count],
    ],
)
def test_a_contract_that_is_misplaced_in_an_annotation_is_refused(hint):
    state = attrs.frozen(type("State", (), {"__annotations__": {"n": hint}}))
    with pytest.raises(vd.ModelError, match="would check nothing"):
        vd.start(vd.Model(initial=state(0)))
