"""What a claim, a guard or a condition may answer, on the reference kernel alone."""

import icontract
import numpy as np
import pytest

import verides as vd
from tests.kernel.rigs import violation_of
from verides.kernel.claims import holds
from verides.kernel.conditions import direct, strict
from verides.kernel.truth import truth_of


@pytest.mark.parametrize(
    "answer", [True, False, 0, 2, None, "", (), [], {}, (0, True), [3], {1: 0}]
)
def test_an_ordinary_answer_counts_as_it_does_in_python(answer):
    assert truth_of(answer) is bool(answer)


@pytest.mark.parametrize(
    "answer", [iter(()), [False], (False, "why"), {False, 2}, {"a": False, "b": 2}, [np.False_]]
)
def test_many_answers_are_refused(answer):
    with pytest.raises(TypeError, match=r"put all\(\.\.\.\) around"):
        truth_of(answer)


def idle(s, now):
    return s, []


def uncalled(*_):
    return idle


@pytest.mark.parametrize(
    "parts",
    [
        {"invariants": {"c": lambda s: idle}},
        {"invariants": {"c": lambda s, pending: idle}},
        {"invariants": {"c": vd.each(1, lambda s, k: idle)}},
        {"events": [vd.when(uncalled, idle)]},
        {"events": [vd.when(uncalled, idle, after=1)]},
    ],
)
def test_a_function_is_no_answer(parts):
    assert "call it, with ()" in violation_of(vd.Model(initial=0, **parts)).detail


@pytest.mark.parametrize("claim", [lambda s: s, lambda s, pending: s])
def test_what_always_holds_is_asked_as_whether_it_sometimes_fails(claim):
    for state in (0, 1):
        model = vd.Model(initial=state, always={"c": claim})
        (denial,) = model.plan.claims["sometimes"]
        assert denial.is_denial and holds(denial, vd.start(model)) is (state == 0)


@pytest.mark.parametrize("asking", [strict, direct])
def test_the_conditions_of_an_event_are_vetted_with_every_name_that_they_may_use(asking):
    @icontract.snapshot(lambda s: s, name="s")
    @icontract.require(lambda s, now, size, x, _ARGS, _KWARGS: s != 1 or [size > x])
    @icontract.ensure(lambda OLD, result, other=2: OLD.s != other or [result[0] > OLD.s])
    def event(s, now, size=5, *, x=0):
        return s + size + x, []

    assert asking(event)(0, 0, x=2) == (7, [])
    assert asking(event)(0, 0, 1) == (1, [])
    for state in (1, 2):
        with pytest.raises(TypeError, match="many answers"):
            asking(event)(state, 0)


def test_a_false_precondition_guards_the_next_one():
    @icontract.require(lambda s: 1 / s > 0)
    @icontract.require(lambda s: s != 0)
    def event(s, now):
        return s, []

    with pytest.raises(icontract.ViolationError):
        strict(event)(0, 0)


def test_an_event_that_draws_on_demand_is_not_run_twice_to_tell_what_failed():
    @icontract.ensure(lambda result: result[0] < 0)
    def event(s, now, *, chance=vd.draws()):
        return chance(vd.Exponential(mean=1)), []

    earlier = icontract.require(lambda s: s == 0)(idle)
    model = vd.Model(
        initial=0, events=[earlier, event], start=[*map(vd.schedule, (earlier, event))]
    )
    violation = violation_of(model)
    assert (violation.contract, len(violation.draws)) == ("postcondition of event", 1)


def test_a_condition_may_take_its_arguments_by_name_only():
    @icontract.require(lambda s, *, now: s < now)
    def event(s, now):
        return s, []

    for _ in range(2):  # The first call readies icontract, and the second may go round it.
        assert direct(event)(1, 2) == (1, [])
