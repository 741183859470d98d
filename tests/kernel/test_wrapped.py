"""SciPy's distributions as ours, against SciPy's own answers."""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import verides.kernel.distributions as d
from verides.kernel.errors import ModelError

NORMAL, GEOMETRIC = d.Scipy(stats.norm()), d.Scipy(stats.geom(0.5))


def filled(ours, size=50):
    return ours.variates.fill(np.random.default_rng(0), size)


def test_a_wrapped_law_prints_as_its_call_and_is_its_own_kind_of_variate():
    ours = d.Scipy(stats.uniform(0, scale=8))
    assert (repr(ours), ours.typical) == ("Scipy(uniform(0.0, scale=8.0))", 4)
    assert ours.variates.label == "uniform(0.0, scale=8.0)"
    assert repr(ours.truncated(low=1)) == f"Truncated(base={ours!r}, low=1.0, high=8.0)"
    assert d.Scipy(stats.poisson(0.01)).typical == 1


def test_the_outcomes_of_a_count_are_listed_while_they_are_few():
    coins = d.Scipy(stats.binom(2, 0.5))
    assert [(repr(v), round(p, 9)) for v, p in coins.outcomes] == [
        ("0", 0.25),
        ("1", 0.5),
        ("2", 0.25),
    ]
    assert d.Scipy(stats.randint(5, 6)).outcomes == ((5, 1),)
    assert d.Scipy(stats.randint(1, 2**16 + 2)).outcomes is None
    assert GEOMETRIC.contains(2) and not GEOMETRIC.contains(2.5)


def test_a_table_may_be_shifted_and_have_gaps():
    table = stats.rv_discrete(values=([1, 2, 4], [0.5, 0, 0.5]))
    for law, values in ((table(), [1, 2, 4]), (table(0.5), [1.5, 2.5, 4.5])):
        ours = d.Scipy(law)
        assert [value for value, _ in ours.outcomes] == values
        assert [ours.contains(x) for x in (*values, 3)] == [True, False, True, False]


def test_a_truncation_redraws_unless_it_keeps_under_a_twentieth():
    drawn = np.random.default_rng(0).standard_normal(2000)
    assert filled(NORMAL.truncated(low=1)).tolist() == drawn[drawn >= 1][:50].tolist()
    shares = np.random.default_rng(0).random(50)
    for low, high in ((2, 3), (-3, -2)):
        expected = stats.truncnorm(low, high).ppf(shares)
        assert filled(NORMAL.truncated(low=low, high=high)) == approx(expected)
    assert set(filled(GEOMETRIC.truncated(low=2, high=3))) == {2, 3}


@pytest.mark.parametrize(("low", "high"), [(-1, 2), (9, math.inf), (-math.inf, -9), (1, 2)])
def test_quantiles_of_a_truncation(low, high):
    ours, shares = NORMAL.truncated(low=low, high=high), [1e-20, 0.3, 0.8]
    assert list(map(ours.ppf, shares)) == approx(stats.truncnorm(low, high).ppf(shares))


def test_a_truncated_count_has_no_memory_if_it_is_geometric():
    later = GEOMETRIC.truncated(low=4)
    assert (later.mean, later.ppf(0.7)) == (approx(5), 5)
    assert d.Scipy(stats.binom(2, 0.5)).truncated(low=1).mean == approx(4 / 3)


class Broken(stats.rv_continuous):
    def _ppf(self, q):
        return q

    def _rvs(self, size=None, random_state=None):
        return np.full(size, self.drawn)


@pytest.mark.parametrize(("drawn", "complaint"), [(math.nan, "NaN"), (2.0, "draws no values")])
def test_a_sampler_that_goes_wrong_is_refused(drawn, complaint):
    law = type("Wrong", (Broken,), {"drawn": drawn})(a=0, b=1, name="wrong")
    with pytest.raises(ModelError, match=complaint):
        filled(d.Scipy(law), 1)


def test_what_cannot_be_drawn_from_is_refused():
    with pytest.raises(ModelError, match="loc must be a whole number"):
        d.Scipy(stats.poisson(2, loc=0.5))
    for bounds in ({"low": 1, "high": 1}, {"low": 100}):
        with pytest.raises(ModelError, match="no probability"):
            NORMAL.truncated(**bounds)


def test_a_heavy_tail_that_is_kept_keeps_its_infinite_moment():
    cauchy = d.Scipy(stats.cauchy())
    assert (cauchy.truncated(low=0).mean, cauchy.truncated(high=0).mean) == (math.inf, -math.inf)
    assert d.Scipy(stats.pareto(1.5)).truncated(low=2)._expect(lambda x: x * x) == math.inf


def test_counts_with_no_lower_bound_or_far_from_zero():
    assert d.Scipy(stats.dlaplace(1)).cdf(-math.inf) == 0
    assert len(d.Scipy(stats.randint(10**6, 10**6 + 3)).outcomes) == 3
    assert GEOMETRIC.truncated(low=3, high=3).ppf(0.5) == 3
    assert d.Scipy(stats.geom(0.01)).truncated(low=11).mean == approx(110, rel=1e-10)


def test_a_table_with_one_fraction_is_not_whole():
    ours = d.Scipy(stats.rv_discrete(values=([1, 2.5, 4], [0.5, 0.25, 0.25]))())
    assert not ours.whole and ours.truncated(low=2).outcomes == ((1, 0), (2.5, 0.5), (4, 0.5))
    assert ours.truncated(low=2.5, high=2.5).mean == 2.5


def test_one_array_among_the_parameters_is_too_many():
    with pytest.raises(ModelError, match="arrays"):
        d.Scipy(stats.uniform(0, [1, 2]))


def test_a_narrow_window_is_inverted_wherever_it_lies():
    shares = np.random.default_rng(0).random(50)
    assert filled(d.Scipy(stats.uniform()).truncated(low=0.4, high=0.41)) == approx(
        0.4 + shares / 100
    )


def test_a_uniform_variate_of_zero_gives_a_finite_value():
    zeros = SimpleNamespace(random=np.zeros)
    expected = stats.norm.ppf(2.0**-54 * stats.norm.cdf(-3))
    assert NORMAL.truncated(high=-3).variates.fill(zeros, 1) == approx([expected])


def test_far_quantiles_of_an_open_tail():
    expected = stats.norm.isf(2**-52 * stats.norm.sf(-1))
    assert NORMAL.truncated(low=-1).ppf(1 - 2**-52) == approx(expected, rel=1e-12)
    assert NORMAL.truncated(low=1).ppf(0.75) == approx(stats.truncnorm(1, math.inf).ppf(0.75))


def test_laws_of_one_name_are_told_apart_by_their_quantiles():
    def law(power):
        return type("Own", (stats.rv_continuous,), {"_ppf": lambda self, q: q**power})(a=0, b=1)

    assert d.Scipy(law(1)) == d.Scipy(law(1)) != d.Scipy(law(2))


def test_quantiles_of_a_truncated_count_are_whole_and_within_it():
    die = d.Scipy(stats.randint(0, 8)).truncated(low=2, high=5)
    assert [die.ppf(q) for q in (0.25, 0.26, 0.5, 1e-30)] == [2, 3, 3, 2]


def test_asking_whether_a_thing_is_a_distribution_does_not_import_scipy(monkeypatch):
    monkeypatch.delitem(sys.modules, "scipy.stats")
    assert d.as_distribution("soon") is None and "scipy.stats" not in sys.modules


def test_families_that_differ_only_in_their_upper_tails_have_their_own_variates():
    def law(top):
        def ppf(self, q):
            return np.minimum(q, top)

        return d.Scipy(type("Own", (stats.rv_continuous,), {"_ppf": ppf})(a=0, b=1))

    assert law(0.95) != law(0.96)


def test_a_bounded_distribution_shows_its_bounds_alone():
    assert repr(NORMAL.clipped(low=0, high=1)).endswith("low=0.0, high=1.0)")
