import itertools
import math
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import icontract
import pytest
from attrs import evolve, frozen

import verides as vd
from tests.campaigns import slow
from tests.checking.models import Grade, counting, drawing, queue
from verides.checking import check

pytestmark = pytest.mark.usefixtures("search_only")


def violated(model, **options):
    results = check(model, **options).properties
    return {r.name: r.counterexample for r in results if r.verdict == "violated"}


def test_a_queue_of_sixty_is_reached_by_the_shortest_run():
    # At half load, one state in 2**61 has so long a queue.
    trace = violated(queue(invariants={"short": lambda s: s.waiting < 60}))["short"]
    assert [step.event for step in trace.steps] == ["start"] + ["arrive"] * 61


@pytest.mark.parametrize(
    ("distribution", "is_rare"),
    [
        (vd.Uniform(low=0, high=1), lambda x: x > 0.999999),
        (vd.Normal(mean=10, sd=2), lambda x: x < 0),
        slow(vd.Poisson(mean=40), lambda x: x == 0),
        (vd.DiscreteUniform(low=1, high=10**9), lambda x: x == 10**9),
        (vd.Bernoulli(p=1e-12), lambda x: x is True),
        (vd.Discrete(chances={Grade.GOOD: 1 - 1e-10, Grade.SCRAP: 1e-10}), lambda x: x.value == 2),
    ],
)
def test_the_edge_of_a_distribution_is_drawn(distribution, is_rare):
    model = drawing(distribution, invariants={"usual": lambda s: s is None or not is_rare(s)})
    assert violated(model)["usual"].events == 1


def test_a_constant_in_the_models_text_is_drawn():
    claims = {"usual": lambda s: s != 777_777}
    assert "usual" in violated(drawing(vd.DiscreteUniform(low=1, high=10**9), invariants=claims))


@pytest.mark.parametrize(
    ("distribution", "can_be"),
    [
        (vd.Uniform(low=0, high=1), lambda x: type(x) is float and 0 < x < 1),
        slow(vd.Lognormal(mean=1, sd=1), lambda x: 0 < x < 1e6),
        slow(vd.Geometric(p=0.5), lambda x: type(x) is int and x >= 1),
        (vd.Discrete(chances={1: 0.5, 2: 0.0, 4: 0.5}), lambda x: x in (1, 4)),
        (vd.Poisson(mean=3).clipped(low=0.5), lambda x: x == 0.5 or x.is_integer()),
    ],
)
def test_only_values_that_can_be_drawn_are_tried(distribution, can_be):
    decoys = {"decoys": lambda s: 1e6 + 2 + 2.5 > 0 + 1}
    claims = {"possible": lambda s: s is None or can_be(s), **decoys}
    assert not violated(drawing(distribution, invariants=claims))


def test_a_gap_in_a_histogram_is_not_drawn():
    from scipy import stats

    law = stats.rv_histogram(([1, 0, 1], [0.0, 1.0, 2.0, 3.0]), density=False)
    claims = {"no gap": lambda s: s is None or s != 1.5}
    assert not violated(drawing(law, invariants=claims))


def test_the_given_values_of_a_sequence_are_not_tampered_with():
    inputs = vd.Sequence(values=[5.0, 6.0], then=vd.Uniform(low=0, high=1))
    trace = violated(drawing(inputs, 9.0, invariants={"large": lambda s: s > 2}))["large"]
    assert [step.draws[0].value for step in trace.steps[1:3]] == [5.0, 6.0]
    assert trace.events == 3


def test_a_continuous_delay_is_made_to_tie():
    def ring(s, now):
        return now, [vd.schedule(ring, after=vd.Uniform(low=10, high=11))]

    def knock(s, now):
        assert now != s
        return s, [vd.schedule(knock, after=vd.Exponential(mean=math.pi))]

    first = [vd.schedule(ring, after=math.e), vd.schedule(knock)]
    model = vd.Model(initial=-1.0, events=[ring, knock], start=first)
    trace = violated(model)["no run-time error in knock"]
    assert trace.steps[-1].time == trace.steps[-2].time


def test_a_rare_choice_is_taken():
    def turn(s, now, way):
        return (s + 1 if way else 0), []

    rule = vd.when(lambda s, way: True, turn, over=2, weight=lambda s, way: 1e-9 if way else 1)
    trace = violated(vd.Model(initial=0, events=[rule], invariants={"near": lambda s: s < 12}))
    assert [step.arguments for step in trace["near"].steps[1:]] == [(1,)] * 12


@frozen
class Bay:
    used: Annotated[vd.Count, vd.Capacity(1)] = 0


def test_all_that_one_step_breaks_is_violated_and_nothing_later():
    claims = {"a": lambda s: s < 2, "b": lambda s: s != 2, "later": lambda s: s < 3}
    model = counting(lambda s: s + 1, invariants=claims, settled={"c": lambda s, pending: s < 2})
    assert set(violated(model)) == {"a", "b", "c"}
    model = counting(lambda s: Bay(s.used + 1), Bay(), invariants={"one": lambda s: s.used < 2})
    assert set(violated(model)) == {"one", "Bay.used is within capacity"}


def test_faults_on_different_paths_are_all_found():
    claims = {"low": lambda s: s > 1e-7, "high": lambda s: s < 1 - 1e-7}
    model = drawing(vd.Uniform(low=0, high=1), 0.5, invariants=claims)
    assert set(violated(model)) == {"low", "high"}


def test_a_broken_initial_state_has_a_trace_of_no_events():
    assert violated(counting(abs, invariants={"one": lambda s: s == 1}))["one"].events == 0


def test_conditions_are_told_apart():
    @icontract.require(lambda x: x > 0)
    @icontract.ensure(lambda result: result[0] < 3)
    def tick(s, now, *, x=vd.draw(vd.DiscreteUniform(low=0, high=3))):
        return x + 0 // (x - 1), [vd.schedule(tick, after=1)]

    model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])
    assert {name: t.steps[-1].draws[0].value for name, t in violated(model).items()} == {
        "precondition of tick": 0,
        "no run-time error in tick": 1,
        "postcondition of tick": 3,
    }


def spinning(delay):
    def spin(s, now):
        return s, [vd.schedule(spin, after=delay)]

    return vd.Model(initial=0, events=[spin], start=[vd.schedule(spin)], burst_limit=6000)


def test_a_zero_delay_loop_is_followed_to_the_limit():
    trace = violated(spinning(0))["time advances"]
    assert trace.events > 6000
    assert len(str(trace).splitlines()) < 50


def test_a_delay_that_is_only_sometimes_zero_is_no_loop():
    assert not violated(spinning(vd.DiscreteUniform(low=0, high=1)))


def test_a_dead_end_violates_recoverable():
    def step(s, now, *, falls=vd.draw(vd.Bernoulli(p=1e-9))):
        return ("down", []) if falls else (s, [vd.schedule(step, after=1)])

    claims = {"up": lambda s: s == "up", "down": lambda s: s == "down"}
    model = vd.Model(initial="up", events=[step], start=[vd.schedule(step)], recoverable=claims)
    assert set(violated(model)) == {"up"}


def test_a_rare_witness_is_found_and_a_claim_that_raises_is_noted():
    outcome = check(queue(sometimes={"long": lambda s: s.waiting > 30, "odd": lambda s: s.typo}))
    assert outcome["long"].verdict == "proved"
    assert outcome["odd"].verdict == "undecided"
    assert "AttributeError" in outcome.notes[0]


def test_impure_events_are_caught():
    tickets, calls = itertools.count(), itertools.count()
    for step in (
        lambda s: random.random(),
        lambda s: next(tickets),
        lambda s: s + (next(calls) > 150),
    ):
        assert "events are pure" in violated(counting(step))


def test_a_violation_that_does_not_replay_is_not_reported():
    calls = itertools.count()
    model = counting(lambda s: next(calls), invariants={"not five": lambda s: s != 5})
    assert set(violated(model)) == {"events are pure"}


def test_nan_and_fresh_closures_are_not_impure():
    assert not violated(counting(lambda s: (float("nan"), lambda: 1), None))


def test_an_event_that_never_returns_is_interrupted():
    def hang(s):
        while True:
            s += 1

    outcome = check(counting(hang), budget=0.05)
    assert outcome.verdict == "undecided"
    assert "had not returned when the budget ran out" in outcome.properties[0].detail


def test_a_refusal_on_a_rare_path_is_raised():
    def tick(s, now, *, rare=vd.draw(vd.Bernoulli(p=1e-9))):
        return s if rare else (s, [vd.schedule(tick, after=1)])

    with pytest.raises(vd.ModelError, match="must return the next state"):
        check(vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)]))


def test_an_order_that_matters_and_an_idle_event_are_noted():
    @frozen
    class Bed:
        taken: bool = True
        lost: int = 0

    def leave(s, now):
        return evolve(s, taken=False), []

    def arrive(s, now):
        return evolve(s, taken=True, lost=s.lost + s.taken), []

    def repair(s, now):
        return s, []

    both = [vd.schedule(leave, after=5), vd.schedule(arrive, after=5)]
    race, idle = check(vd.Model(initial=Bed(), events=[leave, arrive, repair], start=both)).notes
    assert "at time 5, leave and arrive" in race
    assert idle.endswith("fire: repair.")


def test_a_seed_fixes_the_search_and_nothing_is_written_to_disk(tmp_path):
    code = (
        "from tests.checking.models import queue; from verides.checking import check, proving;"
        "proving.prove = lambda *_: None;"
        "print(check(queue(invariants={'short': lambda s: s.waiting < 25}))['short'])"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
        for _ in range(2)
    )
    assert b"steered simulation" in first
    assert first == second
    assert not list(tmp_path.iterdir())
