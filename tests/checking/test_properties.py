from typing import Annotated

import icontract
import pytest
from attrs import evolve, frozen

import verides as vd
from tests.checking.models import counting, queue
from verides.checking import Kind, check, properties_of


@frozen
class Job:
    tries: vd.Count = 0


@frozen
class Ticket:
    number: vd.Count


@frozen
class Ward:
    beds: Annotated[vd.Count, vd.Capacity(2)] = 0
    line: vd.Queue[Job] = vd.Queue(capacity=3)


@icontract.require(lambda s: s.beds < 2)
@icontract.ensure(lambda result: result[0].beds > 0)
def admit(s: Ward, now: float, ticket: Ticket):
    return evolve(s, beds=s.beds + 1), []


def test_every_contract_is_listed_with_its_kind():
    ward = vd.Model(
        initial=Ward(),
        events=[admit],
        invariants={"a": lambda s: True},
        settled={"b": lambda s: True},
        at_end={"c": lambda s: True},
        sometimes={"d": lambda s: True},
        recoverable={"e": lambda s: True},
        averages={"load": lambda s: s.beds},
    )
    assert dict(properties_of(vd.compose(east=ward))) == {
        "east.a": Kind.INVARIANT,
        "east.b": Kind.SETTLED,
        "east.c": Kind.AT_END,
        "east.d": Kind.SOMETIMES,
        "east.e": Kind.RECOVERABLE,
        "Ward.beds is never negative": Kind.COUNT,
        "Ward.beds is within capacity": Kind.CAPACITY,
        "Ward.line is within capacity": Kind.CAPACITY,
        "Job.tries is never negative": Kind.COUNT,
        "Ticket.number is never negative": Kind.COUNT,
        "precondition of east.admit": Kind.PRECONDITION,
        "postcondition of east.admit": Kind.POSTCONDITION,
        "no run-time error in east.admit": Kind.ERROR,
        "no run-time error in east.load": Kind.ERROR,
        "the clock never goes back": Kind.BUILT_IN,
        "time advances": Kind.BUILT_IN,
        "state is immutable": Kind.BUILT_IN,
        "events are pure": Kind.BUILT_IN,
    }


def test_an_untimed_model_is_exempt_from_time_advancing():
    model = vd.Model(initial=0, events=[vd.when(lambda s: True, lambda s, now: (1 - s, []))])
    assert "time advances" not in dict(properties_of(model))


def test_a_contract_that_no_annotation_mentions_is_added_when_it_breaks(search_only):
    model = counting(lambda s: Ticket(-1), initial=None)
    assert "Ticket.number is never negative" not in dict(properties_of(model))
    result = check(model)["Ticket.number is never negative"]
    assert (result.verdict, result.kind) == ("violated", Kind.COUNT)


def test_a_witness_cannot_stand_in_for_a_contract_of_the_same_name():
    with pytest.raises(vd.ModelError, match="rename"):
        properties_of(queue(sometimes={"time advances": lambda s: True}))
