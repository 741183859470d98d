"""Runs at the edges: nothing counted, nothing more to come, coarse clocks and huge numbers."""

import json
import math

import pytest

import verides as vd
from verides.experiments.plain import violation_json

ENGINES = pytest.mark.parametrize("engine", ["native", "reference"])


def ticker(delay, **settings):
    def tick(n, now):
        return n + 1, [vd.schedule(tick, after=delay)]

    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], **settings)


def turned_away():
    return vd.count("balked")


def of_another_model(s, now):
    return s, [vd.count("elsewhere")]


def test_a_count_that_no_run_reaches_is_zero():
    def arrive(n, now):
        return n, [vd.count("lost"), turned_away()] if n else [vd.count("served")]

    shop = vd.Model(initial=0, events=[arrive], start=[vd.schedule(arrive)])
    found = vd.run(vd.compose(shop=shop), until=1, engine="reference").measures
    means = {name: each.mean for name, each in found.items()}
    assert means == {"shop.served": 1, "shop.lost": 0, "shop.balked": 0}


@ENGINES
@pytest.mark.parametrize(
    ("delay", "events", "time"),
    [(vd.Sequence(values=[1, 2], then=math.inf), 3, 3), (vd.Constant(value=math.inf), 1, 0)],
)
def test_an_infinite_delay_from_a_distribution_never_fires(engine, delay, events, time):
    result = vd.run(ticker(delay), events=10, engine=engine)
    assert (result.events, result.time, result.to_json()["stop"]) == (events, time, "empty")


def test_the_checker_knows_that_an_infinite_delay_ends_the_run():
    delay = vd.Sequence(values=[1, 2], then=vd.Constant(value=math.inf))
    model = ticker(delay, at_end={"four ticks": lambda n: n == 4})
    assert vd.check(model, budget=120)["four ticks"].verdict.value == "violated"


@ENGINES
@pytest.mark.parametrize(
    ("delay", "resolution"),
    [(vd.Exponential(mean=1e-5), 1e-3), (vd.Exponential(mean=2e-12), 1e-12), (1e-6, 1)],
)
def test_a_chosen_resolution_must_still_carry_the_time_scale(engine, delay, resolution):
    with pytest.raises(vd.LimitError, match=r"cannot carry\. Set Model\(resolution="):
        vd.run(ticker(delay, resolution=resolution), events=100, engine=engine)


@ENGINES
def test_a_coarse_clock_may_round_delays_of_a_few_ticks(engine):
    assert vd.run(ticker(1.4, resolution=1), events=101, engine=engine).time == 100
    draws = ticker(vd.Uniform(low=1.1, high=1.9), resolution=1)
    assert vd.run(draws, events=101, engine=engine).time == 200


def test_a_violation_with_an_integer_too_long_for_python_to_print_is_still_shown():
    def grow(n, now):
        return n * 10**1000, [vd.schedule(grow, after=1)]

    small = {"small": lambda n: n.bit_length() < 15_000}
    model = vd.Model(initial=1, events=[grow], start=[vd.schedule(grow)], invariants=small)
    with pytest.raises(vd.Violation) as caught:
        vd.run(model, until=9, engine="reference")
    assert "1.000000e+5000" in str(caught.value)
    (change,) = json.loads(json.dumps(violation_json(caught.value)))["changes"]
    assert (change["before"], change["after"]) == (10**4000, "1" + "0" * 5000)
