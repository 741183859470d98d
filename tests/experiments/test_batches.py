"""Intervals from one long run."""

import pytest

import verides as vd
from tests.experiments.models import NOISE, queue


@pytest.mark.parametrize("engine", ["native", "reference"])
@pytest.mark.parametrize(
    "length", [{"until": 3000.5}, {"events": 1501}, {"until": 3e3, "warmup": 7}]
)
def test_cutting_a_run_into_batches_changes_no_figure(engine, length):
    (alone,) = vd.run(NOISE, engine=engine, **length).replications
    snapshot = vd.start(NOISE)
    if "warmup" in length:
        snapshot = vd.warmed_up(vd.advance(NOISE, snapshot, until=7).snapshot)
    unbroken = vd.advance(NOISE, snapshot, until=length.get("until"), events=length.get("events"))
    assert alone.errors and alone.measures == vd.measures(NOISE, unbroken.snapshot)


def test_the_errors_are_those_of_theory():
    """About 10,000 independent tosses, whose number is Poisson."""
    runs = [vd.run(NOISE, until=20_000, seed=seed).replications[0].errors for seed in range(30)]
    for name, error in {"signal": 0.01, "tosses": 100, "cost": 500}.items():
        found = [errors[name] ** 2 for errors in runs if name in errors]
        assert len(found) >= 29
        assert sum(found) / len(found) == pytest.approx(error**2, rel=0.25)
    assert not any("record" in errors or "last" in errors for errors in runs)


def test_a_long_run_covers_the_truth():
    found = [vd.run(queue(0.9), until=5e5, seed=seed).measures["Wq"] for seed in range(40)]
    assert sum(each.batches == 16 and each.low <= 9 <= each.high for each in found) >= 33


def test_correlated_batches_give_no_interval():
    for seed in range(20):
        assert vd.run(queue(0.9), until=2000, seed=seed).measures["Wq"].low is None
