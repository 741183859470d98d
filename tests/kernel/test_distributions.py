import enum
import math
import pickle
from collections import defaultdict
from itertools import chain, count

import attrs
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import verides.kernel.distributions as d
from verides.kernel.distributions.numerics import gamma_tail
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.streams import UNIFORM, block

INF, NAN = math.inf, math.nan


class Stream:
    def __init__(self):
        self.kinds = {}
        self.turn = count().__next__

    def take(self, variates):
        if variates.label not in self.kinds:
            blocks = (block(1, 0, "test", variates, index).tolist() for index in count())
            self.kinds[variates.label] = chain.from_iterable(blocks)
        return next(self.kinds[variates.label])


class Fixed:
    def __init__(self, value):
        self.value = value

    def take(self, variates):
        assert variates == UNIFORM
        return self.value


class Ward(enum.Enum):
    A, B, C = range(3)


def sample(distribution, size):
    stream = Stream()
    return [distribution.sample(stream) for _ in range(size)]


def table(values, weights):
    return stats.rv_discrete(values=(values, np.array(weights) / np.sum(weights)))()


STANDARD = d.Normal(mean=0, sd=1)
TABLE = d.Discrete(chances={5: 0.9, 1: 0.05, 9: 0.0, 2: 0.03, 3: 0.02})
HISTOGRAM = stats.rv_histogram(([1, 3], [0.0, 1.0, 2.0]))
LAWS = [
    (d.Exponential(mean=4), stats.expon(scale=4)),
    (d.Uniform(low=-1, high=3), stats.uniform(-1, 4)),
    (d.Triangular(low=1, mode=2, high=5), stats.triang(0.25, 1, 4)),
    (d.Triangular(low=1, mode=1, high=5), stats.triang(0, 1, 4)),
    (d.Triangular(low=1, mode=5, high=5), stats.triang(1, 1, 4)),
    (d.Normal(mean=-3, variance=4), stats.norm(-3, 2)),
    (d.Lognormal(mean=math.e**0.5, variance=math.e**2 - math.e), stats.lognorm(1)),
    (d.Gamma(shape=0.3, scale=2), stats.gamma(0.3, scale=2)),
    (d.Gamma(shape=1, rate=4), stats.gamma(1, scale=0.25)),
    (d.Gamma(mean=6, sd=2), stats.gamma(9, scale=2 / 3)),
    (d.Erlang(k=3, mean=6), stats.erlang(3, scale=2)),
    (d.Erlang(phases=40, rate=2), stats.erlang(40, scale=0.5)),
    (d.Weibull(shape=0.7, scale=2), stats.weibull_min(0.7, scale=2)),
    (d.Weibull(shape=2, mean=math.pi**0.5), stats.weibull_min(2, scale=2)),
    (d.Bernoulli(p=0.12), stats.bernoulli(0.12)),
    (d.DiscreteUniform(low=-2, high=4), stats.randint(-2, 5)),
    (d.Poisson(mean=3.5), stats.poisson(3.5)),
    (d.Poisson(mean=10), stats.poisson(10)),
    (d.Poisson(mean=5000), stats.poisson(5000)),
    (d.Geometric(mean=5), stats.geom(0.2)),
    (TABLE, table([1, 2, 3, 5], [5, 3, 2, 90])),
    (d.Discrete(values=range(12), chances=[1 / 12] * 12), stats.randint(0, 12)),
    (d.Empirical(values=np.array([4, 1, 4, 7, 4, 1, 9])), table([1, 4, 7, 9], [2, 3, 1, 1])),
    (d.Scipy(stats.beta(2, 5, loc=1)), stats.beta(2, 5, loc=1)),
    (d.Scipy(stats.binom(9, 0.3)), stats.binom(9, 0.3)),
    (d.Scipy(HISTOGRAM), HISTOGRAM()),
    (STANDARD.truncated(low=-1, high=2), stats.truncnorm(-1, 2)),
    (STANDARD.truncated(low=9), stats.truncnorm(9, INF)),
    (STANDARD.truncated(high=-1.7), stats.truncnorm(-INF, -1.7)),
    (STANDARD.truncated(low=0).truncated(high=1), stats.truncnorm(0, 1)),
    (STANDARD.clipped(low=0).truncated(low=1), stats.truncnorm(1, INF)),
    (d.Gamma(shape=1, scale=1).truncated(low=50), stats.expon(50)),
    (d.Geometric(p=0.3).truncated(low=20.5), stats.geom(0.3, loc=20)),
    (d.DiscreteUniform(low=0, high=999).truncated(low=7, high=9), stats.randint(7, 10)),
    (TABLE.truncated(low=1.5, high=4), table([2, 3], [3, 2])),
    (d.Geometric(p=0.3).clipped(low=2, high=3), table([2, 3], [51, 49])),
    (d.Scipy(stats.norm()).truncated(low=-1), stats.truncnorm(-1, INF)),
    (d.Scipy(stats.norm()).truncated(low=9, high=10), stats.truncnorm(9, 10)),
    (d.Scipy(stats.pareto(3)).truncated(low=10), stats.pareto(3, scale=10)),
    (d.Scipy(stats.geom(0.3)).truncated(low=21), stats.geom(0.3, loc=20)),
]
each_law = pytest.mark.parametrize(("ours", "law"), LAWS, ids=[repr(ours) for ours, _ in LAWS])


@each_law
def test_moments_support_and_quantiles_match_scipy(ours, law):
    assert (ours.mean, ours.variance) == approx(law.stats(), rel=1e-6)
    assert (ours.low, ours.high) == law.support()
    assert ours.continuous == hasattr(law.dist, "pdf")
    assert 0 < ours.typical < INF
    levels = [0.001, 0.21, 0.52, 0.93, 0.9999]
    points = law.ppf(levels)
    assert [ours.ppf(q) for q in levels] == approx(points, rel=1e-7)
    assert [ours.cdf(x) for x in points] == approx(law.cdf(points), rel=1e-7)
    assert (ours.cdf(-INF), ours.cdf(INF)) == (0, 1)


@each_law
def test_draws_follow_the_law_and_stay_inside_the_bounds(ours, law):
    drawn = sample(ours, 600 if isinstance(ours, d.Truncated) else 8000)
    assert ours.low <= min(drawn) and max(drawn) <= ours.high
    assert all(ours.contains(x) and ours.exact(x) != ours.continuous for x in drawn[:50])
    assert not any(ours.contains(x) for x in (ours.low - 1, ours.high + 1, NAN, "1"))
    assert all(isinstance(x, int if ours.whole else float) for x in drawn)
    levels = law.cdf(np.array(drawn, dtype=float))
    if ours.whole:  # spread each atom evenly, so that the test's null distribution holds
        levels -= law.pmf(np.array(drawn, dtype=int)) * np.random.default_rng(0).random(len(drawn))
    assert stats.kstest(levels, "uniform").pvalue > 1e-4


@each_law
def test_a_distribution_is_a_value(ours, law):
    copy = pickle.loads(pickle.dumps(ours))
    assert {copy} == {ours} and sample(copy, 3) == sample(ours, 3)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        ours.low = 0


def test_hyperexponential_is_a_mixture():
    mixture = d.Hyperexponential(chances=[0.25, 0.75], rates=[0.25, 2])
    assert (mixture.mean, mixture.variance) == approx((1.375, 8.375 - 1.375**2))

    def cdf(x):
        return 1 - 0.25 * np.exp(-x / 4) - 0.75 * np.exp(-2 * x)

    assert mixture.cdf(1.5) == approx(cdf(1.5))
    assert stats.kstest(sample(mixture, 8000), cdf).pvalue > 1e-4


@pytest.mark.parametrize("shape", [0.01, 0.5, 1, 7.5, 300, 1e5])
def test_gamma_tails_keep_their_precision(shape):
    for x in shape * np.array([1e-3, 0.5, 0.99, 1, 1.01, 2, 50]):
        assert gamma_tail(shape, x, False) == approx(special.gammainc(shape, x), rel=1e-8, abs=0)
        assert gamma_tail(shape, x, True) == approx(special.gammaincc(shape, x), rel=1e-8, abs=0)


@pytest.mark.parametrize("u", [0.0, 1 - 2**-53])
def test_extreme_variates_stay_inside_the_support(u):
    for ours in (
        d.Uniform(low=0.1, high=0.3),
        d.Triangular(low=0.1, mode=0.1, high=0.7),
        d.Triangular(low=0.1, mode=0.7, high=0.7),
        d.Discrete(values=range(4), chances=[0, 0.3, 0.7 - 1e-10, 0]),
        d.Discrete(values=range(12), chances=[0, *[0.1] * 10, 0]),
        d.Empirical(values=[1, 2, 3]),
        d.Bernoulli(p=0),
        d.Bernoulli(p=1),
        d.Poisson(mean=0),
        d.Poisson(mean=9.9),
        d.Uniform(low=0, high=1).truncated(low=0.4, high=0.5),
    ):
        assert ours.contains(ours.sample(Fixed(u))), ours


def test_no_spread_means_one_exact_value():
    for ours in (
        d.Constant(value=0.1),
        d.Uniform(low=0.1, high=0.1),
        d.Triangular(low=0.1, mode=0.1, high=0.1),
        d.Normal(mean=0.1, sd=0).truncated(low=0),
        d.Lognormal(mean=0.1, sd=0),
        d.Uniform(low=1, high=2).clipped(high=0.1),
    ):
        assert set(sample(ours, 20)) == {ours.low, ours.high, ours.ppf(0.3)} == {0.1}
        assert ours.exact(0.1) and ours.contains(0.1) and not ours.continuous
        assert (ours.mean, ours.variance) == approx((0.1, 0))


def test_values_need_not_be_numbers():
    ward = d.Discrete(chances={Ward.A: 0.25, Ward.B: 0.75, Ward.C: 0})
    assert ward.outcomes == ((Ward.A, 0.25), (Ward.B, 0.75), (Ward.C, 0))
    assert set(sample(ward, 100)) == {Ward.A, Ward.B} and not ward.contains(Ward.C)
    for numeric_use in (lambda: ward.mean, lambda: ward.cdf(0), lambda: ward.clipped(low=0)):
        with pytest.raises(ModelError, match="numbers"):
            numeric_use()


def test_outcomes_of_bounded_distributions():
    def merged(ours):
        chances = defaultdict(float)
        for value, chance in ours.outcomes:
            chances[value] += chance
        return {value: chance for value, chance in chances.items() if chance}

    die = d.DiscreteUniform(low=1, high=6)
    assert merged(die.truncated(low=5)) == approx({5: 0.5, 6: 0.5})
    assert merged(die.clipped(high=1.5)) == approx({1: 1 / 6, 1.5: 5 / 6})
    assert merged(d.Scipy(table([0.5, 2.5], [1, 3])).truncated(low=1)) == {2.5: 1}
    assert d.DiscreteUniform(low=0, high=10**12).outcomes is None


def test_a_sequence_ends_repeats_or_hands_over():
    assert sample(d.Sequence(values=[3, 1], repeat=True), 5) == [3, 1, 3, 1, 3]
    assert sample(d.Sequence(values=[3, 1], then=0), 4) == [3, 1, 0, 0]
    assert sample(d.Sequence(values=[3, -1, 2]).truncated(low=0), 2) == [3, 2]
    assert d.Sequence(values=[3, -1]).clipped(low=0).mean == 1.5
    mixed = d.Sequence(values=[9], then=d.Uniform(low=1, high=2))
    assert (mixed.low, mixed.high, mixed.random) == (1, 9, True)
    assert mixed.exact(9) and not mixed.exact(1.5) and not mixed.contains(5)
    assert not d.Sequence(values=[3, 1]).random
    with pytest.raises(LimitError, match="run out after 2 values"):
        sample(d.Sequence(values=[3, 1]), 3)


def test_a_sequence_can_hand_over_to_a_sequence():
    chained = d.Sequence(values=[1, 2], then=d.Sequence(values=[3, 4, 5], repeat=True))
    assert sample(chained, 9) == [1, 2, 3, 4, 5, 3, 4, 5, 3]


def test_scipy_distributions_are_recognised_and_told_apart():
    assert d.as_distribution(STANDARD) is STANDARD
    assert d.as_distribution(stats.gamma(2)) == d.Scipy(stats.gamma(2.0)) != d.Scipy(stats.gamma(3))
    assert [d.as_distribution(x) for x in (2.0, None, "norm", stats.gamma)] == [None] * 4
    assert d.Scipy(HISTOGRAM) != d.Scipy(stats.rv_histogram(([3, 1], [0.0, 1.0, 2.0])))
    assert d.Scipy(table([1, 2], [1, 10**6])) != d.Scipy(table([1, 2], [2, 10**6]))


def test_heavy_tails_have_infinite_moments_until_they_are_cut():
    pareto = d.Scipy(stats.pareto(1.5)).truncated(low=2)
    assert (pareto.mean, pareto.variance) == (approx(6), INF)
    assert d.Scipy(stats.cauchy()).truncated(low=0).mean == INF
    assert d.Scipy(stats.pareto(1)).clipped(high=10).mean == approx(1 + math.log(10))


def test_r30_lognormal_is_given_by_the_moments_of_the_value():
    duration = d.Lognormal(mean=10, sd=2)
    assert (duration.mu, duration.sigma) == approx((2.28297, 0.19804), abs=1e-5)
    drawn = sample(duration, 20_000)
    assert (np.mean(drawn), np.std(drawn)) == approx((10, 2), abs=0.05)


def test_r31_a_rate_cannot_be_taken_for_a_mean():
    assert d.Exponential(mean=4) == d.Exponential(rate=0.25)
    assert repr(d.Exponential(rate=0.25)) == "Exponential(mean=4.0)"
    with pytest.raises(ModelError, match="by name: mean=, rate="):
        d.Exponential(4)


def test_r32_a_normal_delay_needs_a_rule():
    delay = d.Normal(mean=2, sd=2)
    assert delay.low < 0 and delay.cdf(0) == approx(0.159, abs=1e-3)
    for ruled, mean in ((delay.clipped(low=0), 2.167), (delay.truncated(low=0), 2.575)):
        assert ruled.low == 0 and ruled.mean == approx(mean, abs=1e-3)
        assert np.mean(sample(ruled, 20_000)) == approx(mean, abs=0.04)
    assert delay.clipped(low=0).exact(0.0) and not delay.clipped(low=0).exact(0.5)


@pytest.mark.parametrize(
    ("family", "parameters", "complaint"),
    [
        (d.Discrete, {"chances": {"a": 0.6, "b": 0.4, "c": 0.5}}, "sum to 1.5"),  # R37
        (d.Discrete, {"values": [1, 2, 3], "chances": [0.6, 0.4, 0.5]}, "sum to 1.5"),
        (d.Hyperexponential, {"means": [1, 2, 3], "chances": [0.6, 0.4, 0.5]}, "sum to 1.5"),
        (d.Discrete, {"chances": {1: 1.5, 2: -0.5}}, "probability"),
        (d.Discrete, {"values": [1, 2], "chances": [1]}, "1 chances for 2"),
        (d.Discrete, {"values": [[1]], "chances": [1]}, "immutable"),
        (d.Discrete, {"chances": [0.5, 0.5]}, "values="),
        (d.Exponential, {"mean": 1, "rate": 1}, "exactly one"),
        (d.Exponential, {}, "exactly one"),
        (d.Exponential, {"rate": -1}, "rate must"),
        (d.Exponential, {"mean": NAN}, "mean must"),
        (d.Exponential, {"mean": "2"}, "mean must"),
        (d.Constant, {"value": NAN}, "finite"),
        (d.Uniform, {"low": 2, "high": 1}, "low <= high"),
        (d.Triangular, {"low": 1, "mode": 5, "high": 3}, "mode"),
        (d.Normal, {"mean": 0, "sd": -1}, "sd must"),
        (d.Lognormal, {"mean": 0, "sd": 1}, "mean must"),
        (d.Gamma, {"shape": 2, "scale": 1, "mean": 2}, "exactly one"),
        (d.Gamma, {"scale": 1, "sd": 2}, "with mean="),
        (d.Erlang, {"k": 2.5, "mean": 1}, "whole"),
        (d.Bernoulli, {"p": 12}, "probability"),
        (d.Geometric, {"p": 0}, "at least"),
        (d.Empirical, {"values": []}, "empty"),
        (d.Empirical, {"values": [1, NAN]}, "finite"),
        (d.Sequence, {"values": {"a", "b"}}, "list"),
        (d.Sequence, {"values": [1], "repeat": True, "then": 2}, "not both"),
        (d.Scipy, {"law": stats.gamma(-1)}, "does not accept"),
        (d.Scipy, {"law": stats.norm([0, 1])}, "arrays"),
        (d.Scipy, {"law": stats.gamma}, "frozen"),
        (STANDARD.truncated, {}, "needs low="),
        (STANDARD.truncated, {"low": 1, "high": 1}, "no probability"),
        (STANDARD.clipped, {"low": NAN}, "low <= high"),
        (TABLE.truncated, {"low": 6}, "no probability"),
        (d.Poisson(mean=1).truncated, {"low": 1.2, "high": 1.8}, "no probability"),
    ],
)
def test_bad_parameters_are_refused(family, parameters, complaint):
    with pytest.raises(ModelError, match=complaint):
        family(**parameters)


def test_a_truncation_beyond_floating_point_is_an_error_and_not_a_hang():
    with pytest.raises(LimitError, match="too little probability"):
        sample(STANDARD.truncated(low=100), 1)
