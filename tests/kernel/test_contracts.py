"""Contracts, what a violation tells, and the models that are refused outright."""

import dataclasses
import pickle
from typing import Annotated, NamedTuple

import icontract
import numpy as np
import pytest
from attrs import define, evolve, frozen

import verides as vd
from tests.generated import load
from tests.kernel.rigs import final_state, note, python, run, scripted, violation_of
from verides.kernel import contracts


@frozen
class Bed:
    visits: vd.Count = 0


@dataclasses.dataclass(frozen=True)
class Store:
    stock: vd.Count = 0


class Point(NamedTuple):
    x: vd.Count = 0


@frozen
class Ward:
    busy: Annotated[vd.Count, vd.Capacity(2)] = 0
    staff: int = 1
    served: Annotated[int, vd.Capacity(lambda ward: ward.staff)] = 1
    line: vd.Queue[Bed] = vd.Queue(capacity=1)
    short: Annotated[vd.Stack[int], vd.Capacity(1)] = vd.Stack()
    counts: tuple[vd.Count, ...] = (0, 0)
    row: vd.Array[vd.Count] = vd.Array([0, 0])
    maybe: vd.Count | None = None
    anything: object = None


def changing(change, initial=Ward(), **options):
    def act(s, now, why):
        return change(s), []

    start = [vd.schedule(act, "because", after=2.5)]
    return vd.Model(initial=initial, events=[act], start=start, **options)


@pytest.mark.parametrize(
    ("fields", "contract"),
    [
        ({"busy": -1}, "Ward.busy is never negative"),
        ({"busy": 3}, "Ward.busy is within capacity"),
        ({"served": 2}, "Ward.served is within capacity"),
        ({"staff": 0}, "Ward.served is within capacity"),
        ({"line": Ward().line.push(Bed()).push(Bed())}, "Ward.line is within capacity"),
        ({"short": vd.Stack([1, 2])}, "Ward.short is within capacity"),
        ({"counts": (0, -1)}, "Ward.counts is never negative"),
        ({"row": vd.Array([0, -1])}, "Ward.row is never negative"),
        ({"maybe": -1}, "Ward.maybe is never negative"),
        ({"anything": (1, (Bed(-1),))}, "Bed.visits is never negative"),
        ({"anything": Store(-1)}, "Store.stock is never negative"),
        ({"anything": Point(-1)}, "Point.x is never negative"),
    ],
)
def test_a_declared_contract_holds_at_the_start_and_after_every_event(fields, contract):
    broken = violation_of(changing(lambda s: evolve(s, **fields)))
    assert (broken.contract, broken.event) == (contract, "act")
    at_once = violation_of(changing(lambda s: s, initial=Ward(**fields)))
    assert (at_once.contract, at_once.event, at_once.last_good) == (contract, None, None)
    assert "in the initial state" in str(at_once)


def test_values_at_their_limits_are_accepted():
    full = Ward(2, 5, 5, Ward().line.push(Bed()), vd.Stack([1]), maybe=0, anything=np.True_)
    assert final_state(changing(lambda s: full)) == full


def test_an_item_keeps_its_contracts_as_it_enters_a_queue_or_the_calendar():
    pushed = changing(lambda s: evolve(s, line=s.line.push(Bed(-1))))
    booked = scripted(at={1: [vd.schedule(note, Bed(-1), after=5)]})
    assert violation_of(pushed).contract == "Bed.visits is never negative"
    assert violation_of(booked).time == 1


@define
class Loose:
    n: int = 0


@pytest.mark.parametrize(
    "value", [[], {}, set(), bytearray(), np.zeros(2), Loose(), (1, []), object()], ids=type
)
def test_a_mutable_value_is_refused_wherever_it_would_be_kept(value):
    with pytest.raises(vd.ModelError, match="can change in place"):
        # A dict in the first state is frozen, but not one that turns up later or anywhere else.
        vd.Model(initial=Ward(anything={0: []} if type(value) is dict else value))
    with pytest.raises(vd.VeridesError, match="can change in place"):
        vd.Queue([value])
    for model in (
        changing(lambda s: evolve(s, anything=value)),
        changing(lambda s: evolve(s, line=s.line.push(value))),
        changing(lambda s: evolve(s, row=s.row.set(0, value))),
        scripted(at={1: [vd.schedule(note, value)]}),
    ):
        assert contracts.IMMUTABLE in str(violation_of(model))


def test_a_violation_tells_the_whole_story_and_can_be_replayed():
    def admit(s, now, who, *, extra=vd.draw(vd.DiscreteUniform(low=5, high=6))):
        return evolve(s, busy=s.busy + 1, row=s.row.set(1, extra)), []

    start = [vd.schedule(admit, who, after=time) for who, time in (("ann", 1), ("bo", 2.5))]
    claims = {"one at a time": lambda s: s.busy <= 1}
    model = vd.Model(initial=Ward(), events=[admit], start=start, invariants=claims)
    broken = violation_of(model)
    assert str(broken).startswith("\"one at a time\" is violated by admit('bo') at time 2.5")
    assert "busy: 1 -> 2" in str(broken)
    assert f"drew admit.extra = {broken.state.row[1]}" in str(broken)
    assert broken.place.file == __file__
    assert broken.last_good == run(model, events=1).snapshot
    with pytest.raises(vd.Violation) as again:
        vd.step(model, broken.last_good)
    assert str(again.value) == str(broken) == str(pickle.loads(pickle.dumps(broken)))


def fires(event, **options):
    return vd.Model(initial=Ward(), events=[event], start=[vd.schedule(event)], **options)


@pytest.mark.parametrize(
    ("before", "divisor", "after", "contract"),
    [
        (1, 1, 1, "precondition of work"),
        (0, 0, 1, "no run-time error in work"),
        (0, 1, 2, "postcondition of work"),
    ],
)
def test_the_part_of_a_contracted_event_that_failed_is_named(before, divisor, after, contract):
    @icontract.require(lambda s: s.busy == before)
    @icontract.ensure(lambda s, result: result[0].busy == s.busy + after)
    def work(s, now):
        return evolve(s, busy=1 // divisor), []

    assert violation_of(fires(work)).contract == contract


def test_an_error_in_a_claim_or_an_average_is_blamed_on_it():
    def crash(s):
        return 1 / (1 - s.busy)

    def busy(**options):
        return violation_of(changing(lambda s: evolve(s, busy=1), **options))

    assert busy(invariants={"claim": crash}).contract == "claim"
    assert busy(averages={"level": crash}).contract == "no run-time error in level"
    assert isinstance(busy(averages={"level": crash}).__cause__, ZeroDivisionError)


def test_a_settled_claim_may_fail_within_an_instant_but_not_at_its_end():
    even = {"even": lambda log: len(log) % 2 == 0}
    start = [vd.schedule(note, 0, after=time) for time in (1, 1, 2, 2, 2)]
    assert violation_of(scripted(*start, invariants=even)).time == 1
    broken = violation_of(scripted(*start, settled=even))
    assert (broken.time, len(broken.state)) == (2, 5)


def test_a_claim_about_the_end_is_judged_only_when_nothing_can_ever_fire():
    model = scripted(vd.schedule(note, 0, after=5), at_end={"all served": lambda log: not log})
    assert run(model, until=4).stop is vd.Stop.TIME
    assert violation_of(model, until=9).time == 5


def test_a_claim_can_count_pending_and_paused_events():
    seen = []

    def counts(log, pending):
        seen.append((pending(note), pending(note, "a"), pending(note, paused=True)))
        return True

    start = [vd.schedule(note, label, after=2) for label in "aab"]
    run(scripted(*start, at={1: [vd.pause(note, "a")]}, invariants={"counts": counts}))
    assert seen == [(3, 2, 0), (2, 1, 1), (1, 0, 1), (0, 0, 1)]


OPTIMISED = """
import icontract, verides as vd
from attrs import frozen

@frozen
class State:
    n: vd.Count = 0

@icontract.require(lambda s: s.n > 0)
def needs(s, now): return s, []

@icontract.snapshot(lambda s: s.n, name="n")
@icontract.ensure(lambda OLD, result: result[0].n > OLD.n)
def promises(s, now): return s, []

def lowers(s, now): return State(-1), []
def raises(s, now): return State(9), []
def reverses(s, now): return s, [vd.schedule(raises, after=-1)]

events = [needs, promises, lowers, raises, reverses]
for event in events:
    model = vd.Model(initial=State(), events=events, start=[vd.schedule(event)],
                     invariants={"small": lambda s: s.n < 9})
    try:
        vd.step(model, vd.start(model))
    except vd.Violation as violation:
        print(violation.contract)
"""


def test_contracts_stay_on_under_optimisation(tmp_path):
    (tmp_path / "spec.py").write_text(OPTIMISED)
    assert python("-O", tmp_path / "spec.py", PYTHONPATH=".").splitlines() == [
        "precondition of needs",
        "postcondition of promises",
        "State.n is never negative",
        "small",
        contracts.CLOCK,
    ]


POSTPONED = """
from __future__ import annotations
from typing import Annotated
from attrs import frozen
import verides as vd

def model(beds, **fields):
    Beds = Annotated[int, vd.Capacity(beds)]

    @frozen
    class Ward:
        direct: Annotated[vd.Count, vd.Capacity(beds)] = 0
        aliased: Beds = 0

    return vd.Model(initial=Ward(**fields))
"""


@pytest.mark.parametrize("field", ["direct", "aliased"])
def test_a_postponed_annotation_can_use_a_parameter_of_the_model(field):
    build = load(POSTPONED).model
    assert run(build(3, **{field: 3})).stop is vd.Stop.EMPTY
    assert violation_of(build(2, **{field: 3})).contract == f"Ward.{field} is within capacity"


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        (icontract.require(lambda state: True), "`state`, which is not one of its parameters"),
        (icontract.require(lambda s: s.bussy > 0), "Did you mean `busy`"),
        (icontract.require(lambda s: s.busy > LIMIT), "`LIMIT`"),  # noqa: F821
        (icontract.require(lambda s: all(s.bussy > n for n in s.row)), "Did you mean `busy`"),
        (icontract.ensure(lambda reslt: True), "Did you mean `result`"),
        (icontract.ensure(lambda result: result[0].bussy > 0), "Did you mean `busy`"),
    ],
)
def test_a_misspelt_condition_is_refused_when_the_model_is_built(contract, message):
    with pytest.raises(vd.ModelError, match=message):
        fires(contract(lambda s, now: (s, [])))


@pytest.mark.parametrize(
    "condition",
    [
        lambda s: all(s.visits >= 0 for s in s.line),
        lambda s: (s.line[0] if s.line else Bed()).visits >= 0,
        lambda s: (Bed() if s.staff else s).visits >= 0,
        lambda s: s.row.count(0) == 2,
    ],
)
def test_a_sound_condition_is_not_taken_for_a_misspelt_one(condition):
    assert run(fires(icontract.require(condition)(lambda s, now: (s, [])))).snapshot.events == 1


def idle(s, now):
    return s, []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"events": idle}, "square brackets"),
        ({"events": [idle, idle]}, "listed twice"),
        ({"events": [3]}, "an event is a function"),
        ({"events": [lambda s: s]}, "the state and the time first"),
        ({"events": [lambda s, now, x=vd.draw(vd.Bernoulli(p=1)): s]}, r"put a `\*`"),
        ({"events": [lambda s, now, *, x: s]}, "nothing fills `x`"),
        ({"start": vd.schedule(idle)}, "square brackets"),
        ({"start": [vd.schedule(idle)]}, "add it to `events`"),
        ({"events": [idle], "start": [idle]}, "is not an effect"),
        ({"events": [vd.when(bool, idle)], "start": [vd.schedule(idle)]}, "is conditional"),
        ({"events": [idle], "start": [vd.schedule(idle, priority=0.5)]}, "a priority"),
        ({"invariants": [bool]}, "expected a dict"),
        ({"invariants": {"x": True}}, "must be a function"),
        ({"invariants": {"x": bool}, "settled": {"x": bool}}, "two claims"),
        ({"averages": {"x": lambda s, now: 0}}, "the state alone"),
        ({"derived": {"x": 1}}, "must be a function"),
        ({"resolution": 0}, "resolution"),
        ({"burst_limit": 0}, "burst_limit"),
        ({"parts": {"east": vd.Model(initial=0)}}, "needs a field"),
    ],
)
def test_a_malformed_model_is_refused_with_the_remedy(options, message):
    with pytest.raises(vd.ModelError, match=message):
        vd.start(vd.Model(initial=0, **options))


@pytest.mark.parametrize("outcome", [None, Ward(), (Ward(), None), (Ward(), vd.stop())])
def test_an_event_that_returns_the_wrong_shape_is_told_the_right_one(outcome):
    with pytest.raises(vd.ModelError, match=r"return s, \[\]"):
        run(fires(lambda s, now: outcome))
