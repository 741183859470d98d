"""Long native runs against queueing theory. Each formula is worked out here, from its source."""

import math

import numpy as np
import pytest
from attrs import frozen

import verides as vd
from verides.flow import Failure, Flow, Pool, Source

UNIT = vd.Exponential(mean=1)


def assert_agrees(*sources, expected, until=100_000):
    experiment = {"until": until, "warmup": 500, "reps": 10, "engine": "native"}
    found = vd.run(Flow(*sources), **experiment).measures
    for name, value in expected.items():
        reach = 2.5 * found[name].half_width  # About 1 in 3,000 would miss by chance.
        assert reach < 0.05 * value, f"{name} is too vague to tell"
        assert found[name].mean == pytest.approx(value, abs=reach), name


def birth_and_death(births, deaths, size=200):
    """The steady chances of 0, 1, 2 and so on."""
    weights = np.cumprod([1, *(births(n) / deaths(n + 1) for n in range(size))])
    return weights / weights.sum()


@frozen
class Ranked:
    rank: int = vd.draw(vd.Discrete(chances={0: 3 / 7, 1: 4 / 7}))


RANKED = Source(Ranked, rate=0.7, by=lambda job, w: job.rank)


def test_priority_follows_cobham_s_formula():
    residual = 0.7 * 1**2 / 2
    expected = {"wait[0]": residual / 0.7, "wait[1]": residual / (0.7 * 0.3)}
    step = Pool("server").use(1, priority=lambda job, w: job.rank)
    assert_agrees(RANKED.then(step), expected=expected)


def test_preemptive_priority_hides_the_lower_class_from_the_higher():
    expected = {
        "ranked.time[0]": 1 + 0.3 / 2 / 0.7,
        "ranked.time[1]": 1 / 0.7 + 0.7 / 2 / (0.7 * 0.3),
    }
    step = Pool("server").use(1, priority=lambda job, w: job.rank, preempted="resume")
    assert_agrees(RANKED.then(step), expected=expected)


@pytest.mark.slow
def test_abandonment_follows_erlang_a():
    chances = birth_and_death(lambda n: 3.5, lambda n: min(n, 3) + 0.5 * max(n - 3, 0))
    queue = sum(max(n - 3, 0) * p for n, p in enumerate(chances))
    expected = {"agent.queue": queue, "losses": 0.5 * queue * 99_500}
    step = Pool("agent", 3).use(UNIT, patience=vd.Exponential(rate=0.5))
    assert_agrees(Source("call", rate=3.5).then(step), expected=expected)


def test_loss_follows_erlang_b_whatever_the_service():
    full = birth_and_death(lambda n: 3, lambda n: n, size=4)[-1]
    expected = {"line.lost": 3 * full * 99_500, "line.utilization": 3 * (1 - full) / 4}
    step = Pool("line", 4, room=0).use(vd.Lognormal(mean=1, sd=2))
    assert_agrees(Source("call", rate=3).then(step), expected=expected)


@pytest.mark.slow
def test_batch_arrivals_in_random_order():
    """M[X]/M/1 holds load (E[X] + E[X^2]) / (2 E[X] (1 - load)), in any order of service."""
    inside = 0.6 * (2 + 6) / (2 * 2 * 0.4)
    source = Source("job", rate=0.3, batch=vd.Geometric(mean=2))
    expected = {"inside": inside, "time_in_system": inside / 0.6}
    step = Pool("server", order="random").use(UNIT)
    assert_agrees(source.then(step), expected=expected, until=400_000)


def test_a_finite_population():
    chances = birth_and_death(lambda n: 0.3 * (6 - n), lambda n: min(n, 2), size=6)
    source = Source("machine", population=6, rate=0.3).then(Pool("fitter", 2).use(UNIT))
    assert_agrees(source, expected={"inside": chances @ np.arange(7)})


@pytest.mark.slow
def test_a_server_that_fails_while_busy_is_m_g_1_in_its_completion_time():
    """Work of 1 meets a Poisson number of repairs, with a mean of 0.2, that take 2 each."""
    mean, variance = 1 + 0.2 * 2, 0.2 * 2**2
    wait = 0.5 * (variance + mean**2) / (2 * (1 - 0.5 * mean))
    pool = Pool("server", fails=Failure(gap=vd.Exponential(rate=0.2), repair=2, clock="busy"))
    expected = {"time_in_system": wait + mean, "server.down": 0.5 * 0.2 * 2}
    assert_agrees(Source("job", rate=0.5).then(pool.use(1)), expected=expected)


@pytest.mark.slow
def test_restarted_work_takes_exponentially_long():
    pool = Pool("server", fails=Failure(gap=UNIT, repair=0.5, work="restart"))
    source = Source("job", population=1).then(pool.use(2))
    assert_agrees(source, expected={"time_in_system": (1 + 0.5) * (math.e**2 - 1)})


def test_a_saturated_line_of_two_stations_with_blocking():
    """With equal rates, the room + 3 states between starved and blocked are equally likely."""
    steps = Pool("first").use(UNIT), Pool("second", room=2, full="block").use(UNIT)
    expected = {"second.utilization": 4 / 5, "second.blocked": 1 / 5}
    assert_agrees(Source("part", population=6).then(steps), expected=expected)
