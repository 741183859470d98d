"""Sketches against the values that went into them."""

import pickle
from functools import reduce

import numpy as np
import pytest
from pytest import approx

import verides as vd
from verides.kernel.sketch import NO_VALUES, RELATIVE_ERROR, Bins, bin_of, binned_by, merged


def sketch(values, weights=None):
    pairs = zip(values, weights or [1] * len(values), strict=True)
    return reduce(lambda so_far, pair: so_far.adding(*pair), pairs, NO_VALUES)


def test_a_doubling_has_128_bins_and_each_edge_is_a_bin_of_its_own():
    values = 1 + np.arange(512) / 512
    found = NO_VALUES.adding_bins(Bins(values, values, np.ones(512, int)))
    assert found.bins.weights.tolist() == [1, 3] * 128
    assert found.bins.least[:3].tolist() == [1, values[1], values[4]]
    assert found.bins.most[:3].tolist() == [1, values[3], values[4]]
    assert sketch([-1.0, -1.001, -1.002]).bins.weights.tolist() == [2, 1]
    assert sketch([1.001, 1 + 1 / 128, 1 + 1.5 / 128]).bins.weights.tolist() == [1, 1, 1]
    assert sketch([1.0, 1 + 1 / 128]).bins.weights.tolist() == [1, 1]
    assert RELATIVE_ERROR == 1 / 128
    assert len(sketch([1.0, 1 + 2**-52, 1 + 2**-51]).bins.weights) == 2


def test_quantiles_of_separate_values_are_exact():
    found = sketch([float(k) for k in range(100, 0, -1)])
    assert [found.quantile(q) for q in (0, 0.07, 0.071, 0.5, 1)] == [1, 7, 8, 50, 100]
    assert (found.bounds(0.5), found.weight) == ((50, 50), 100)
    assert [found.share(x) for x in (0.5, 1, 1.5, 100, 200)] == [0, 0.01, 0.01, 1, 1]
    assert repr(found) == "<Sketch of 100 bins, median 50>"


def test_weight_is_spread_evenly_within_a_bin():
    found = sketch([1.0, 1025.0, 1029.0], [2, 3, 5])
    assert found.bounds(0.4) == (1025, 1029)
    assert [found.quantile(q) for q in (0.4, 0.8, 1)] == approx([1026, 1028, 1029], abs=1e-9)
    assert [found.share(x) for x in (1026, 1028, 1029)] == approx([0.4, 0.8, 1])


@pytest.mark.parametrize("share", [-0.01, 1.01, 95])
def test_a_share_is_from_zero_to_one(share):
    with pytest.raises(vd.ModelError, match="from 0 to 1"):
        sketch([1.0]).quantile(share)


def test_the_two_zeros_are_one_value():
    least, most, weights = sketch([-0.0, 0.0, -0.0]).bins
    assert repr((least.tolist(), most.tolist(), weights.tolist())) == "([0.0], [0.0], [3])"
    least, most, _ = sketch([-0.0]).bins
    assert not np.signbit([least, most]).any()


def test_a_histogram_shares_out_the_weight():
    found = sketch([10.0, 11.0, 25.0, 30.0], [1, 1, 2, 4])
    assert found.histogram(2) == ([10, 20, 30], [0.25, 0.75])
    assert found.histogram([10, 10.5, 29, 30]) == ([10, 10.5, 29, 30], [0.125, 0.375, 0.5])
    assert found.histogram()[0] == list(range(10, 31))


def test_order_and_grouping_change_nothing():
    values = np.random.default_rng(0).normal(size=5000).tolist()
    whole = sketch(values)
    assert whole.weight == 5000 and 0 < len(whole._loose) < 4096
    rest = np.array(values[9:])
    assert whole == sketch(values[:9]).adding_bins(Bins(rest, rest, np.ones(4991, int)))
    assert {whole} == {merged([sketch(values[:99]), None, sketch(values[99:])])}
    assert whole == pickle.loads(pickle.dumps(whole)) != sketch(values[:9]) != "a sketch"
    assert merged([None]) is None


def test_a_run_sketches_observations_by_count_and_averages_by_time():
    def move(level, now, to):
        return to, [vd.observe("level seen", level), vd.count("moves")]

    moves = [(1, 7), (1, 2), (4, 5)]  # The level is 7 for no time at all.
    start = [vd.schedule(move, to, after=time) for time, to in moves]
    averages = {"one": lambda level: 1, "level": float}
    model = vd.Model(initial=0, events=[move], start=start, averages=averages, resolution=1)
    end = vd.advance(model, vd.start(model, sketching=True), until=10).snapshot
    found = vd.measures(model, end)
    assert found["level"].distribution == sketch([0.0, 2.0, 5.0], [1, 3, 6])
    assert found["level seen"].distribution == sketch([0.0, 7.0, 2.0])
    assert found["moves"].distribution is None
    later = vd.advance(model, vd.warmed_up(end), until=12).snapshot
    assert vd.measures(model, later)["level"].distribution == sketch([5.0], [2])
    plain = vd.advance(model, vd.start(model), until=10).snapshot
    assert vd.measures(model, plain)["level"].distribution is None


def test_bins_ascend_and_a_round_number_has_one_to_itself():
    values = np.array([np.nextafter(3, 0), 3, np.nextafter(3, 4), 3.01, 3 + 1 / 64])
    assert np.sign(np.diff(bin_of(values.view(np.int64)))).tolist() == [1, 1, 0, 1]


def test_values_of_several_owners_share_no_bin():
    owners, values = np.array([7, -2, 7, 3, 7, -2]), np.array([5.001, 5.001, 9, 5.002, 5.002, 1])
    found = binned_by(owners, Bins(values, values, np.array([1, 2, 4, 8, 16, 32])))
    assert [(owner, [column.tolist() for column in bins]) for owner, bins in found] == [
        (-2, [[1, 5.001], [1, 5.001], [32, 2]]),
        (3, [[5.002], [5.002], [8]]),
        (7, [[5.001, 9], [5.002, 9], [17, 4]]),
    ]
