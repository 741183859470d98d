import math

import pytest
from attrs import evolve

import verides as vd
from tests.checking.exploration.systems import EXPONENTIAL, blocking, net, queue, race
from verides.checking import NotReproduced, replay
from verides.checking.exploration.method import Explorer
from verides.checking.inquiry import Inquiry

UNIFORM = vd.Uniform(low=1, high=3)


def fail(error):
    raise error


def explored(model):
    """One turn of exploration, with no other method."""
    inquiry = Inquiry(model, 60, 0, None)
    inquiry.give_up = fail
    Explorer(inquiry)(0)
    return inquiry


def verdict(model, name):
    return explored(model).conclude()[name].verdict


def test_a_deep_fault_in_an_infinite_model_has_the_shortest_run():
    model = queue(None, invariants={"short": lambda s: len(s.waiting) <= 60})
    assert explored(model).conclude()["short"].counterexample.events == 62


def test_an_infinite_model_is_never_proved():
    inquiry = explored(queue(None, invariants={"one": lambda s: s.busy <= 1}))
    assert not any(case.proof for case in inquiry.cases.values())


def test_what_is_sliced_away_is_left_to_induction_and_relied_on():
    claims = {"one": lambda s: s.busy <= 1, "prompt": lambda s: s.late == 0}
    cases = explored(queue(3, invariants=claims)).cases
    assert cases["prompt"].proof is None
    assert "prompt" in cases["one"].proof.relies_on


def test_a_claim_about_a_counter_gets_a_search_that_counts():
    outcome = explored(queue(3, sometimes={"three": lambda s: s.done == 3})).conclude()
    assert outcome["three"].witness.events == 6


def test_sometimes_is_refuted_and_idle_events_are_listed():
    claims = {"sometimes": {"third": lambda s: s[2] > 0}}
    outcome = explored(net([1, 0, 0], [([0], [1]), ([1], [0]), ([0, 1], [2])], **claims)).conclude()
    assert outcome["third"].verdict == "violated"
    assert "these events can never fire: t2." in outcome.notes


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (1, 2, "proved"),
        (1, 1, "proved"),
        (2, 1, "violated"),
        (0, EXPONENTIAL, "proved"),
        (1, EXPONENTIAL, "violated"),
        (UNIFORM, 3, "proved"),
        (UNIFORM, 2.9, "violated"),
        (vd.Discrete(values=[1, 5], chances=[1, 0]), 2, "proved"),
        (vd.Discrete(values=[1, 5], chances=[0.5, 0.5]), 2, "violated"),
    ],
)
def test_timing_and_ties_decide_a_race(first, second, expected):
    assert (
        verdict(race(first, second, at_end={"a first": lambda s: s == 12}), "a first") == expected
    )


def test_constant_delays_keep_their_order_among_exponential_ones():
    def send(s, now):
        effects = [vd.schedule(land, s[0], after=2), vd.schedule(send, after=EXPONENTIAL)]
        return (s[0] + 1, s[1]), effects if s[0] < 3 else effects[:1]

    def land(s, now, number):
        assert number == s[1]
        return (s[0], s[1] + 1), []

    model = vd.Model(initial=(0, 0), events=[land, send], start=[vd.schedule(send)])
    assert explored(model).conclude().verdict == "proved"


def test_a_tie_between_continuous_draws_is_explored():
    def a(s, now):
        return 1, [vd.schedule(mend)]

    def b(s, now):
        assert s != 1
        return s, []

    def mend(s, now):
        return 2, []

    start = [vd.schedule(a, after=EXPONENTIAL), vd.schedule(b, after=EXPONENTIAL)]
    name = "no run-time error in b"
    assert verdict(vd.Model(initial=0, events=[a, b, mend], start=start), name) == "violated"
    assert verdict(vd.Model(initial=0, events=[a, mend, b], start=start), name) == "proved"


@pytest.mark.parametrize(("pause", "expected"), [(1, "proved"), (3, "violated")])
def test_paused_work_keeps_its_ticks(pause, expected):
    def done(s, now):
        return True, []

    def fail(s, now):
        return s, [vd.pause(done), vd.schedule(mend, after=pause)]

    def mend(s, now):
        return s, [vd.resume(done)]

    def due(s, now):
        assert s
        return s, []

    start = [vd.schedule(done, after=4), vd.schedule(fail, after=1), vd.schedule(due, after=6)]
    model = vd.Model(initial=False, events=[done, fail, mend, due], start=start)
    assert verdict(model, "no run-time error in due") == expected


@pytest.mark.parametrize(("back", "expected"), [(0, "violated"), (1, "proved")])
def test_time_advances_unless_a_cycle_takes_none(back, expected):
    def ping(s, now):
        return s, [vd.schedule(pong)]

    def pong(s, now):
        return s, [vd.schedule(ping, after=back)]

    model = vd.Model(initial=0, events=[ping, pong], start=[vd.schedule(ping)], burst_limit=50)
    assert verdict(model, "time advances") == expected


@pytest.mark.parametrize("work", [EXPONENTIAL, 2, UNIFORM])
def test_a_partial_deadlock_is_found_while_orders_go_on(work):
    model = blocking(work)
    trace = explored(model).conclude()["empties"].counterexample
    assert [step.event for step in trace.steps] == ["start", "order", "order"]
    assert replay(model, trace.to_json()).events == 2
    with pytest.raises(NotReproduced):
        replay(model, evolve(trace, script=evolve(trace.script, events=1)))
    assert verdict(blocking(work, one_at_a_time=True), "empties") == "proved"


def test_recovery_that_hangs_on_an_uncertain_race_is_proved_if_every_order_recovers():
    model = race(UNIFORM, UNIFORM, recoverable={"both": lambda s: s > 10})
    assert verdict(model, "both") == "proved"
    model = race(UNIFORM, UNIFORM, recoverable={"a first": lambda s: s == 12})
    assert verdict(model, "a first") == "violated"


def test_a_way_back_that_only_a_guess_allows_proves_nothing():
    def wander(s, now, *, x=vd.draw(vd.Uniform(low=0, high=1))):
        return 0 if x > 2 else 1, [vd.schedule(wander, after=EXPONENTIAL)]

    claims = {"recoverable": {"home": lambda s: s == 0}}
    model = vd.Model(initial=0, events=[wander], start=[vd.schedule(wander)], **claims)
    assert verdict(model, "home") != "proved"


def test_timers_of_any_length_need_no_calendar_but_their_rates_are_checked():
    def leave(s, now):
        return s - 1, []

    def model(least):
        def delay(s):
            return vd.Exponential(rate=s - 1)

        timer = vd.when(lambda s: s > least, leave, after=delay, memory="resample")
        return vd.Model(initial=4, events=[timer], at_end={"one left": lambda s: s == 1})

    assert explored(model(1)).conclude().verdict == "proved"
    assert explored(model(0)).conclude()["no run-time error in leave"].counterexample.events == 3


@pytest.mark.parametrize("kind", ["invariants", "settled", "sometimes"])
def test_a_claim_that_compares_tuples_of_floats_hides_no_outcome(kind):
    die = vd.DiscreteUniform(low=0, high=3)

    def roll(s, now, *, face=vd.draw(die)):
        return (s[1], s[0], face), [vd.schedule(roll, after=EXPONENTIAL)]

    claims = {"invariants": {"never two": lambda s: s[2] != 2}}
    claims.setdefault(kind, {})["differ"] = lambda s: (s[0],) != (s[1],)
    model = vd.Model(initial=(1.0, 2.0, 0), events=[roll], start=[vd.schedule(roll)], **claims)
    assert verdict(model, "never two") == "violated"


def test_a_claim_that_compares_nan_with_nan_is_not_proved():
    def spoil(s, now):
        return (math.nan, math.nan), []

    claims = {"differ": lambda s: (s[0],) != (s[1],)}
    start = [vd.schedule(spoil, after=EXPONENTIAL)]
    model = vd.Model(initial=(1.0, 2.0), events=[spoil], start=start, invariants=claims)
    assert verdict(model, "differ") != "proved"
