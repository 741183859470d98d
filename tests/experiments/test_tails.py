"""Intervals under a heavy tail, which `benchmarks/coverage.py` measures on whole runs."""

import random

import pytest
from scipy import stats

import verides as vd
from verides.experiments import interval


def test_a_run_notices_a_heavy_tail_where_it_matters():
    queue = vd.load("M/G/1", arrival_rate=0.3, service=vd.Lognormal(mean=1, sd=8))
    result = vd.run(queue, budget=2_000_000, jobs=1)
    heavy = {name for name, each in result.measures.items() if each.heavy_tailed}
    assert {"Wq", "L"} <= heavy
    assert "utilization" not in heavy
    assert "Wq" in result.choice.short
    assert any("heavy tail" in note for note in result.notes)


def test_the_wider_interval_covers_where_students_does_not():
    chance, shape = random.Random(0), 1.4
    samples = [[chance.paretovariate(shape) for _ in range(90)] for _ in range(300)]

    def coverage(**how):
        ends = [interval(values, 0.95, **how) for values in samples]
        return sum(low < shape / (shape - 1) < high for low, high in ends) / len(ends)

    assert coverage() < 0.8
    assert coverage(heavy_tailed=True) > 0.93


def test_a_light_tail_keeps_students_interval():
    wait = vd.run(vd.load("M/M/1", arrival_rate=0.9, service_rate=1), jobs=1).measures["Wq"]
    expected = stats.t.interval(0.96, len(wait.samples) - 1, wait.mean, stats.sem(wait.samples))
    assert not wait.heavy_tailed
    assert (wait.low, wait.high) == pytest.approx(expected)


def test_a_wait_that_is_merely_rare_has_no_heavy_tail():
    """About one in a thousand waits at all, and then for an exponential time."""
    queue = vd.load("M/M/10", arrival_rate=3, service_rate=1)
    result = vd.run(queue, events=30_000, reps=100, seed=0, jobs=1)
    assert not any(each.heavy_tailed for each in result.measures.values())


@pytest.mark.parametrize(("shape", "is_given"), [(0.8, False), (3, True)])
def test_there_is_no_interval_for_a_tail_without_a_mean(shape, is_given):
    chance = random.Random(0)
    values = [chance.paretovariate(shape) for _ in range(1000)]
    assert (interval(values, 0.95, heavy_tailed=True) is not None) == is_given
