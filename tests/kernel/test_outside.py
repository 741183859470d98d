"""What a host does to a run."""

import pytest
from attrs import evolve

import verides as vd
from verides.kernel.outside import UNTOUCHED
from verides.kernel.step import force


def test_each_kind_of_intervention_keeps_its_first_time_and_its_count():
    noted = UNTOUCHED.noting("a", 1.0).noting("b", 2.0).noting("a", 3.0)
    assert noted.interventions == (("a", 1, 2), ("b", 2, 1))


def add(s, now, amount=1):
    return s + amount, [vd.count("added")]


def take(s, now):
    return s - 1, []


def timed(initial, **options):
    timer = vd.when(
        lambda s: 1 / (s + 9) and s > 0, take, after=vd.Sequence(values=[5, 7], then=9), degree=int
    )
    return vd.Model(initial=initial, events=[add, timer], resolution=1, burst_limit=3, **options)


def test_a_forced_event_fires_now_under_every_contract():
    model = timed(1, invariants={"few": lambda s: s < 4})
    first, rule = vd.start(model), model.plan.rules[0]
    made = force(model, evolve(first, allowance=0), rule, (2,))
    assert (made.after.state, made.after.time, made.effects) == (3, 0, (vd.count("added"),))
    assert made.after.allowance == 3
    for amount, contract in ((3, "few"), ("x", "no run-time error in add")):
        with pytest.raises(vd.Violation) as caught:
            force(model, first, rule, (amount,))
        assert (caught.value.contract, caught.value.event) == (contract, "add")


def test_a_forced_timer_uses_up_its_earliest_and_must_be_enabled():
    model = timed(2)
    first, rule = vd.start(model), model.plan.rules[1]
    assert [entry.due for entry in force(model, first, rule, ()).after.calendar] == [7]
    for changed, refusal in (({"state": 0}, "take is not enabled"), ({"stopped": "x"}, "stopped")):
        with pytest.raises(vd.ModelError, match=refusal):
            force(model, evolve(first, **changed), rule, ())
    with pytest.raises(vd.Violation, match="error in take"):
        force(model, evolve(first, state=-9), rule, ())


def test_forcing_an_event_leaves_the_scheduled_ones_of_its_kind():
    model = timed(0, start=[vd.schedule(add, 0, after=1)])
    assert len(force(model, vd.start(model), model.plan.rules[0], (0,)).after.calendar) == 1


def test_a_forced_event_that_raises_a_model_error_has_crashed():
    def wrong(s, now):
        return s, [vd.schedule(wrong, after=vd.Exponential(mean=-1))]

    model = vd.Model(initial=0, events=[wrong])
    with pytest.raises(vd.Violation, match="mean must"):
        force(model, vd.start(model), model.plan.rules[0], ())
