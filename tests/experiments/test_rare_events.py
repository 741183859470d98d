import math

import pytest

import verides as vd
from verides.experiments import interval


def test_a_loss_that_no_replication_meets_has_no_interval():
    """At load 0.5, M/M/1/40 turns away 0.5^41 / (1 - 0.5^41) of its arrivals, which is not 0."""
    queue = vd.load("M/M/1/40", arrival_rate=0.5, service_rate=1)
    found = vd.run(queue, until=200, reps=5, engine="reference").measures
    assert (found["p_block"].mean, found["p_block"].low, found["p_block"].high) == (0, None, None)
    assert found["W"].low < found["W"].high


def test_a_model_without_chance_keeps_its_exact_zero():
    queue = vd.load("D/D/1", arrival_rate=0.5, service_rate=1)
    wait = vd.run(queue, until=20, reps=3, engine="reference").measures["Wq"]
    assert (wait.low, wait.high) == (0, 0)


def outage(due, **settings):
    """Requests are counted all along, and at `due` the server goes down for good."""

    def request(is_up, now):
        gap = vd.Exponential(mean=1)
        return is_up, [vd.count("requests"), vd.schedule(request, after=gap)]

    def switch(is_up, now):
        return 0, []

    start = [vd.schedule(request), vd.schedule(switch, after=due)]
    return vd.Model(
        initial=1, events=[request, switch], start=start, averages={"up": lambda n: n}, **settings
    )


def test_an_availability_of_one_in_every_replication_has_no_interval():
    model = outage(vd.Exponential(mean=1e6))
    up = vd.run(model, until=10, reps=5, engine="reference").measures["up"]
    assert (up.mean, up.low, up.high) == (1, None, None)


def test_intervals_cover_the_chance_of_a_rare_event():
    """Of the samples with a hit, the plain t interval covers under 93%."""
    size, chance = 100, 0.04
    covered = sum(
        math.comb(size, hits) * chance**hits * (1 - chance) ** (size - hits)
        for hits in range(1, 30)
        if (ends := interval([1.0] * hits + [0.0] * (size - hits), 0.95))[0] <= chance <= ends[1]
    )
    assert covered / (1 - (1 - chance) ** size) > 0.95


def test_points_that_no_replication_tells_apart_have_no_interval_for_their_difference():
    """More room does lengthen the queue, by about 40 * 0.5^41."""
    queue = vd.load("M/M/1/K", capacity=40, arrival_rate=0.5, service_rate=1)
    swept = vd.sweep(queue, {"capacity": [40, 41]}, until=100, reps=3, engine="reference")
    assert (swept.differences(1)["L"].mean, swept.differences(1)["L"].low) == (0, None)


def test_totals_over_unlike_chosen_times_have_no_difference():
    def model(mean=1.0):
        def tick(n, now):
            return n, [vd.count("ticks"), vd.schedule(tick, after=vd.Exponential(mean=mean))]

        derived = {
            "cost": lambda m: 5 * m["ticks"].mean,
            "rate": lambda m: m["ticks"].mean / m.elapsed,
        }
        return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], derived=derived)

    gaps = vd.sweep(model, {"mean": [1.0, 0.25]}, budget=100_000, jobs=1).differences(1)
    assert set(gaps) == {"rate"} and gaps["rate"].mean == pytest.approx(3, rel=0.05)


def test_rare_observations_that_come_in_bursts_weigh_the_same():
    """Each member of a burst of geometric size S observes S, with mean E[S^2] / E[S] = 19."""

    def tick(
        n,
        now,
        *,
        bursts: bool = vd.draw(vd.Bernoulli(p=1e-4)),
        size: int = vd.draw(vd.Geometric(mean=10)),
    ):
        first = [vd.schedule(member, size, size)] if bursts else []
        return n, [vd.schedule(tick, after=1), *first]

    def member(n, now, size, left):
        following = [vd.schedule(member, size, left - 1)] if left > 1 else []
        return n, [vd.observe("size", size), *following]

    for derived in {}, {"size again": lambda m: m["size"].mean}:
        model = vd.Model(
            initial=0, events=[tick, member], start=[vd.schedule(tick)], derived=derived
        )
        for found in vd.run(model, budget=4_000_000, jobs=1).measures.values():
            assert found.low < 19 < found.high < 25


def test_the_pilot_waits_for_an_event_that_is_due_after_it():
    result = vd.run(outage(1e5), budget=4_000_000, jobs=1)
    assert result.experiment.warmup > 1e5 and result.measures["up"].mean == 0


def test_an_event_beyond_the_budget_leaves_no_steady_state():
    result = vd.run(outage(vd.Exponential(mean=1e9)), budget=1_000_000)
    assert (result.choice.verdict, result.measures["requests"].low) == ("unsettled", None)
    assert "switch is not due" in result.notes[-1]
