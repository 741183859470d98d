import math
import pickle
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.experiments.models import NOISE, queue
from tests.native.test_series import TICKING
from verides.experiments import estimate
from verides.kernel.sketch import NO_VALUES, RELATIVE_ERROR, Bins, merged

numbers = st.floats(-1e300, 1e300, allow_subnormal=False) | st.floats(1, 1.1) | st.just(0.0)


def sketch(values):
    return reduce(lambda so_far, value: so_far.adding(value, 1), values, NO_VALUES)


@given(st.lists(numbers, min_size=2), st.sampled_from([0, 0.25, 0.5, 0.875, 1]))
def test_a_sketch_keeps_its_error_however_it_is_put_together(values, share):
    whole = sketch(values)
    exact = np.quantile(values, share, method="inverted_cdf")
    assert abs(whole.quantile(share) - exact) <= RELATIVE_ERROR * abs(exact)
    assert merged([sketch(values[1::2]), None, sketch(values[::2])]) == whole
    assert pickle.loads(pickle.dumps(whole)) == whole


def test_memory_does_not_grow_with_the_values():
    values = np.random.default_rng(0).uniform(1, 4, 200_000)
    rest = Bins(values[5000:], values[5000:], np.ones(195_000, int))
    found = sketch(values[:5000].tolist()).adding_bins(rest)
    assert (len(found.bins.weights), found.weight) == (256, 200_000)
    edges, shares = found.histogram([1, 2, 4])
    assert (edges, shares) == (
        [1, 2, 4],
        pytest.approx([np.mean(values < 2), np.mean(values >= 2)]),
    )


def test_waits_and_queue_lengths_follow_theory():
    found = vd.run(queue(0.9), until=1e5, warmup=3e3, reps=12, quantiles=[0.05, 0.5, 0.9]).measures
    for share in 0.5, 0.9:  # P(Wq > t) = 0.9 exp(-0.1 t)
        wait = found["Wq"].quantiles[share]
        assert wait.half_width < 0.12 * wait.mean
        assert abs(wait.mean - 10 * math.log(0.9 / (1 - share))) <= 2 * wait.half_width
    atom = found["Wq"].quantiles[0.05]
    assert (atom.low, atom.mean, atom.high) == (0, 0, 0)
    assert found["Lq"].quantiles[0.5].mean == 5  # P(Lq > n) = 0.9 ** (n + 2)
    assert found["Lq"].distribution.share(0) == pytest.approx(1 - 0.81, abs=0.01)


def test_replications_of_one_observation_still_give_the_quantile():
    result = vd.run(NOISE, events=1, reps=2000, quantiles=0.9)
    found = result.measures["noise"].quantiles[0.9]
    error = math.sqrt(0.09 / 2000) / 0.1755  # over the normal density at 1.2816
    assert found.mean == pytest.approx(1.2816, abs=3 * error)
    assert found.half_width == pytest.approx(1.96 * error, rel=0.4)
    assert (
        vd.run(NOISE, events=1, reps=9, quantiles=0.9).measures["noise"].quantiles[0.9].low is None
    )


@pytest.mark.parametrize("model", [NOISE, TICKING], ids=["plain", "keyed"])
def test_the_engines_agree_and_the_means_stay(model):
    def run(engine, **more):
        return vd.run(model, until=20, warmup=1, reps=4, engine=engine, **more).measures

    found = run("native", quantiles=0.5)
    assert found == run("reference", quantiles=0.5) == run("native", quantiles=0.5, jobs=2)
    assert {name: each.values for name, each in found.items()} == {
        name: each.values for name, each in run("native").items()
    }
    for each in found.values():
        assert each.kind != "observation" or each.distribution.weight == each.count


def test_an_expected_percentile_asks_for_the_distribution():
    design = vd.Experiment(
        events=5000, reps=3, expect={"signal": vd.Expect(3, 0.1, statistic="p50")}
    )
    replications = vd.run(NOISE, design).replications
    assert estimate(replications, "signal", statistic="p50").mean == pytest.approx(3, abs=0.05)
    with pytest.raises(vd.ModelError, match="one number for each run"):
        estimate(replications, "tosses", statistic="p50")
    with pytest.raises(vd.ModelError, match="percentile"):
        vd.Expect(1, 1, statistic="p100")


def test_pooled_classes_keep_their_distribution():
    spec = vd.load("M/M/1/PRIORITY", arrival_rate=(0.3, 0.2), service_rate=1)
    found = vd.run(spec, until=200, quantiles=0.5, engine="reference").measures
    assert found["W"].distribution.weight == found["W[1]"].count + found["W[2]"].count
