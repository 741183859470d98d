"""What the clock, the prover and the solvers are told of a distribution."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import verides.kernel.distributions as d
from verides.kernel.errors import LimitError, ModelError

INF = math.inf
STANDARD = d.Normal(mean=0, sd=1)
EIGHT = d.Uniform(low=0, high=8)
DIE = d.DiscreteUniform(low=1, high=6)
COIN = d.Geometric(p=0.5)
TABLE = d.Discrete(chances={-4: 0.25, 2: 0.5, 6: 0.25, 9: 0})
WORDS = d.Empirical(values=["a", "b"])
PILED = EIGHT.clipped(low=2, high=4)


def named(*rows):
    return pytest.mark.parametrize("row", rows, ids=[f"{type(row[0]).__name__}-" for row in rows])


@named(
    (d.Uniform(low=-2, high=6), 4),
    (d.Uniform(low=0, high=1), 0.5),
    (d.Uniform(low=0, high=0), 1),
    (d.Triangular(low=-3, mode=1, high=8), 4),
    (d.Normal(mean=-3, sd=2), 3),
    (d.Normal(mean=0, sd=2), 2),
    (d.Weibull(shape=2, scale=3), 3),
    (d.Exponential(mean=3), 3),
    (d.Poisson(mean=0.1), 1),
    (d.DiscreteUniform(low=-9, high=1), 4),
    (TABLE, 3.5),
    (d.Constant(value=0.5), 0.5),
    (d.Constant(value=0), 1),
    (WORDS, 1),
    (d.Sequence(values=[2, 4], then=9), 3),
    (STANDARD.truncated(low=5), 5),
    (STANDARD.truncated(high=-5), 5),
    (STANDARD.truncated(low=0, high=0.25), 0.25),
    (d.Normal(mean=0, sd=3).clipped(low=0, high=0), 3),
)
def test_the_scale_that_the_clock_must_carry(row):
    assert row[0].typical == approx(row[1])


@named(  # mean, variance
    (d.Uniform(low=2, high=8), 5, 3),
    (d.Lognormal(mean=4, sd=3), 4, 9),
    (d.Weibull(shape=1, scale=3), 3, 9),
    (d.Gamma(shape=2, mean=6), 6, 18),
    (d.Geometric(mean=1), 1, 0),
    (DIE.truncated(low=2, high=3), 2.5, 0.25),
    (DIE.clipped(low=3, high=4), 3.5, 0.25),
    (COIN.truncated(low=3), 4, 2),
    (COIN.clipped(low=2), 2.5, 1.25),
    (d.Poisson(mean=3).clipped(low=0), 3, 3),
    (d.DiscreteUniform(low=10**6, high=10**6 + 2**16).truncated(high=10**6 + 1), 10**6 + 0.5, 0.25),
    (d.Empirical(values=[10**9, 10**9 + 1, 10**9 + 3]), 10**9 + 4 / 3, 14 / 9),
    (d.Weibull(shape=0.5, mean=2), 2, 20),
    (d.Gamma(mean=6, variance=4), 6, 4),
    (d.Gamma(shape=3, rate=2), 1.5, 0.75),
    (d.Geometric(mean=4), 4, 12),
    (COIN.clipped(low=2, high=3), 2.25, 0.1875),
    (COIN.clipped(high=2.5), 1.625, 3.0625 - 1.625**2),
    (EIGHT.clipped(low=3, high=3), 3, 0),
    (TABLE, 1.5, 12.75),
    (d.Sequence(values=[1, 3]), 2, 1),
    (d.Sequence(values=[1.5], then=EIGHT), 4, 16 / 3),
)
def test_moments(row):
    assert (row[0].mean, row[0].variance) == approx(row[1:], rel=1e-11)


@named(
    (PILED, 3.25),
    (EIGHT.truncated(low=2, high=4), 3),
    (STANDARD.truncated(high=0), -math.sqrt(2 / math.pi)),
    (d.DiscreteUniform(low=0, high=10**6).truncated(low=10**5), 550_000),
)
def test_means_that_need_an_integral(row):
    assert row[0].mean == approx(row[1], rel=1e-5)


@named(  # x, P(X <= x)
    (EIGHT, 2, 0.25),
    (d.Uniform(low=2, high=10), 8, 0.75),
    (d.Triangular(low=1, mode=5, high=9), 3, 0.125),
    (d.Triangular(low=1, mode=5, high=9), 7, 0.875),
    (d.Normal(mean=1, sd=0.5), 1.5, stats.norm.cdf(1)),
    (d.Lognormal(mean=5, sd=3.75), 4, 0.5),
    (d.Lognormal(mean=5, sd=3.75), 0.5, stats.lognorm(math.log(25 / 16) ** 0.5, 0, 4).cdf(0.5)),
    (d.Weibull(shape=2, scale=4), 2, 1 - math.exp(-0.25)),
    (d.Erlang(k=2, mean=4), 6, 1 - 4 * math.exp(-3)),
    (d.Hyperexponential(chances=[0.5, 0.5], means=[1, 2]), 4, 1 - (math.e**-4 + math.e**-2) / 2),
    (DIE, 2, 1 / 3),
    (COIN, 2, 0.75),
    (d.Poisson(mean=0.5), 0, math.exp(-0.5)),
    (TABLE, 2, 0.75),
    (EIGHT.truncated(low=2, high=6), 5, 0.75),
    (COIN.truncated(low=3), 4, 0.75),
    (TABLE.truncated(low=2, high=6), 2, 2 / 3),
    (PILED, 3, 0.375),
    (d.Sequence(values=[1.5], then=EIGHT), 2, 0.25),
)
def test_both_tails_and_the_quantile(row):
    ours, x, share = row
    assert (ours.cdf(x), ours._tail(x, True)) == approx((share, 1 - share))
    assert ours.ppf(ours.cdf(x)) == approx(x)
    assert (ours.cdf(ours.low - 1), ours.cdf(ours.high)) == (0, 1)
    assert (ours._tail(ours.low - 1, True), ours._tail(ours.high, True)) == (1, 0)
    assert (ours.ppf(0), ours.ppf(1)) == (ours.low, ours.high)
    if ours.continuous:
        assert ours.cdf(ours.low) == 0
    elif ours.whole:
        assert ours.cdf(x + 0.5) == ours.cdf(x) and ours.ppf(share / 1e9) == ours.low


def test_far_tails_keep_their_precision():
    assert (STANDARD.ppf(0), STANDARD.ppf(1)) == (-INF, INF)
    assert STANDARD.ppf(1e-300) == approx(stats.norm.ppf(1e-300), rel=1e-12)
    assert d.Exponential(mean=1).ppf(1 - 2**-50) == approx(50 * math.log(2), rel=1e-12)
    assert STANDARD.truncated(high=-30).ppf(0.5) == approx(stats.truncnorm(-INF, -30).median())
    assert d.Weibull(shape=50, scale=1).cdf(1e300) == 1
    with pytest.raises(LimitError, match="too little probability"):
        STANDARD.truncated(low=100).cdf(101)


@named(  # low, high, whole, continuous, random
    (d.Normal(mean=2, sd=0), 2, 2, False, False, True),
    (d.Lognormal(mean=2, sd=0.1), 0, INF, False, True, True),
    (d.Geometric(p=1), 1, 1, True, False, True),
    (d.Poisson(mean=0), 0, 0, True, False, True),
    (d.Poisson(mean=0.5), 0, INF, True, False, True),
    (d.DiscreteUniform(low=3, high=3), 3, 3, True, False, True),
    (TABLE, -4, 6, True, False, True),
    (WORDS, -INF, INF, False, False, True),
    (d.Empirical(values=[1, "a"]), -INF, INF, False, False, True),
    (d.Empirical(values=[1, 2.5]), 1, 2.5, False, False, True),
    (d.Empirical(values=[2**53]), 2**53, 2**53, True, False, True),
    (d.Constant(value=INF), INF, INF, False, False, False),
    (d.Constant(value=1).clipped(low=2), 2, 2, True, False, False),
    (DIE.truncated(low=1.5, high=4.5), 2, 4, True, False, True),
    (TABLE.truncated(low=0), 2, 6, True, False, True),
    (TABLE.truncated(low=2, high=2), 2, 2, True, False, True),
    (d.Empirical(values=[1, 2, 3, 4]).truncated(low=2, high=3), 2, 3, True, False, True),
    (EIGHT.clipped(low=-1, high=9), 0, 8, False, True, True),
    (EIGHT.clipped(low=9), 9, 9, False, False, True),
    (EIGHT.clipped(high=7), 0, 7, False, False, True),
    (EIGHT.truncated(low=2, high=6).truncated(low=1, high=7), 2, 6, False, True, True),
    (PILED.truncated(low=2, high=3), 2, 3, False, False, True),
    (PILED.truncated(low=4), 4, 4, False, False, True),
    (PILED.truncated(high=2), 2, 2, False, False, True),
    (d.Sequence(values=[1], then=2.5), 1, 2.5, False, False, False),
    (d.Sequence(values=[1], then=COIN), 1, INF, True, False, True),
    (d.Sequence(values=[0.5], then=DIE), 0.5, 6, False, False, True),
    (d.Sequence(values=[1], then="a"), -INF, INF, False, False, False),
    (d.Sequence(values=[1, 2, 3, 4]).truncated(low=2, high=3), 2, 3, True, False, False),
    (d.Sequence(values=[1], then=DIE).truncated(low=3), 3, 6, True, False, True),
    (d.Sequence(values=[1], then=DIE).clipped(low=3), 3, 6, True, False, True),
)
def test_bounds_and_kinds(row):
    ours = row[0]
    assert (ours.low, ours.high, ours.whole, ours.continuous, ours.random) == row[1:]
    assert ours.numeric is (ours.low > -INF)


@named(  # values that can be drawn, and values that cannot
    (EIGHT, [0, 8], [-1, 9, "1"]),
    (DIE, [1, 6.0], [1.5]),
    (STANDARD, [0], [INF]),
    (d.Sequence(values=[0.5], then=d.Uniform(low=2, high=3)), [2.5], [1]),
    (TABLE, [2], [3, 9]),
    (TABLE.truncated(low=2, high=6), [2, 6], [-4, 3]),
    (DIE.clipped(low=1.5, high=3.5), [1.5, 2, 3.5], [1, 2.5, 4]),
    (TABLE.clipped(low=-4, high=6), [-4, 6], [9]),
    (d.Sequence(values=[0.5], then=DIE), [0.5, 2], [2.5]),
    (d.Sequence(values=[1]), [1], [2]),
)
def test_what_can_be_drawn(row):
    ours, inside, outside = row
    assert all(map(ours.contains, inside)) and not any(map(ours.contains, outside))


def test_only_a_bound_that_gathers_values_is_an_atom():
    assert [PILED.exact(x) for x in (2, 3, 4)] == [True, False, True]
    assert not any(map(EIGHT.clipped(low=0, high=8).exact, (0, 8)))
    assert PILED.truncated(low=2, high=3).cdf(2) == approx(2 / 3)
    assert PILED.truncated(low=3, high=4).cdf(3.5) == approx(0.1)


def test_outcomes():
    assert d.Bernoulli(p=0.25).outcomes == ((False, 0.75), (True, 0.25))
    assert d.Constant(value="a").outcomes == (("a", 1),)
    assert TABLE.truncated(low=2, high=6).outcomes == ((-4, 0), (2, 2 / 3), (6, 1 / 3), (9, 0))


def test_numbers_of_one_input_have_one_type():
    def kinds(values):
        return [type(value) for value in d.Empirical(values=values).values]

    assert kinds([1, 2.5]) == [float, float] and kinds([np.int64(1), True]) == [int, bool]
    assert kinds([1, "a"]) == [int, str]
    assert repr(d.Sequence(values=[0.5], then=2).then.value) == "2.0"
    assert repr(d.Sequence(values=[1], then=2.5).values) == "(1.0,)"
    assert repr(d.Sequence(values=[1], then="a").values) == "(1,)"


def test_parameters_are_kept_in_both_forms():
    erlang = d.Erlang(k=3, mean=6)
    assert (erlang.phases, erlang.rate, d.Exponential(mean=4).rate) == (3, 0.5, 0.25)
    assert d.Erlang(k=1, rate=2).mean == 0.5
    # In floats, 1 / (1 / 49) is not 49.
    assert d.Exponential(rate=49) == d.Exponential(mean=1 / 49)
    assert d.Erlang(k=1, rate=49) == d.Erlang(k=1, mean=1 / 49)
    assert d.Hyperexponential(chances=[0.5, 0.5], means=[2, 4]).rates == (0.5, 0.25)
    assert (d.Weibull(shape=0.02, scale=1).shape, d.Geometric(p=1e-15).p) == (0.02, 1e-15)
    assert d.Poisson(mean=1e10).mean == 1e10


@pytest.mark.parametrize(
    "text",
    [
        "Constant(value=1)",
        "DiscreteUniform(low=2, high=5)",
        "Discrete(values=(1, 2), chances=(0.5, 0.5))",
        "Empirical(values=(0, 1, 2, 3, 4, 5, 6, 7))",
        "Erlang(k=2, mean=1.0)",
        "Lognormal(mean=1.0, sd=2.0)",
        "Hyperexponential(chances=(1.0,), means=(2.0,))",
        "Sequence(values=(1, 2))",
        "Sequence(values=(1, 2), repeat=True)",
        "Sequence(values=(1, 2), then=Constant(value=3))",
    ],
)
def test_a_distribution_prints_as_it_is_written(text):
    assert repr(eval(text, vars(d).copy())) == text


def test_long_or_bounded_distributions_print_shortly():
    assert repr(d.Empirical(values=range(9))) == "Empirical(values=(0, 1, 2, 3, 4, ... 9 in all))"
    assert repr(PILED) == "Clipped(base=Uniform(low=0.0, high=8.0), low=2.0, high=4.0)"
    with pytest.raises(TypeError, match="until it is drawn"):
        bool(d.Bernoulli(p=0.5))


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("Uniform(low=-1e308, high=1e308)", "finite width"),
        ("Uniform(low='0', high=1)", "low must be a finite"),
        ("Triangular(low=-1e308, mode=0, high=1e308)", "mode"),
        ("Normal(mean=0)", "exactly one"),
        ("Normal(mean=0, sd=INF)", "sd must"),
        ("Exponential(mean=INF)", "mean must"),
        ("Weibull(shape=1, scale=1, mean=1)", "exactly one"),
        ("Weibull(shape=0.01, scale=1)", "at least 0.02"),
        ("Erlang(k=1, phases=1, mean=1)", "exactly one"),
        ("Erlang(k=0, mean=1)", "at least 1 phase"),
        ("Gamma(shape=1, sd=1, mean=1)", "exactly one"),
        ("Hyperexponential(chances=[1], means=[1], rates=[1])", "exactly one"),
        ("Geometric(p=0.5, mean=2)", "exactly one"),
        ("Geometric(mean=0.5)", "counts from 1"),
        ("Poisson(mean=1e10 + 0.5)", "at most"),
        ("Bernoulli(p=1.5)", "probability"),
        ("DiscreteUniform(low=2, high=1)", "low <= high"),
        ("DiscreteUniform(low=-2**52, high=2**52)", "low <= high"),
        ("DiscreteUniform(low=0, high=2**52 + 1)", "within"),
        ("Empirical(values=[2**53 + 1])", "within"),
        ("Empirical(values=[1.0, INF])", "finite"),
        ("Empirical(values=[1, 2]).truncated(low=3)", "no probability"),
        ("Sequence(values=[1], repeat=1)", "True or False"),
        ("Sequence(values=[1]).truncated(low=2)", "no value"),
        ("STANDARD.clipped(low=INF)", "no number lies"),
        ("STANDARD.clipped(high=-INF)", "no number lies"),
        ("STANDARD.cdf('1')", "needs a number"),
        ("STANDARD.cdf(INF - INF)", "needs a number"),
        ("PILED.truncated(low=5)", "no probability"),
        ("PILED.truncated(high=1)", "no probability"),
        ("WORDS.ppf(0)", "ppf needs a distribution of numbers"),
        ("WORDS.truncated(low=0)", "of numbers"),
    ],
)
def test_bad_requests_are_refused(call, complaint):
    with pytest.raises(ModelError, match=complaint):
        eval(call, vars(d) | globals())


def test_chances_that_sum_to_nearly_one_give_no_probability_above_one():
    assert d.Hyperexponential(chances=[0.5, 0.5 + 1e-10], means=[1, 2]).cdf(1e4) == 1


def test_a_sequence_that_has_a_fraction_hands_over_to_floats():
    mixed = d.Sequence(values=[0.5], then=DIE)
    assert (mixed.then.whole, mixed.then.low, mixed.then.mean) == (False, 1, approx(3.5))
    assert d.Sequence(values=[1], then=EIGHT).then is EIGHT
    assert repr(d.Sequence(values=[1, 5]).clipped(high=3).values) == "(1, 3)"
    assert d.Sequence(values=[1, 3])._expect(lambda x: x * x) == 5


def test_a_family_that_leaves_out_its_law_fails_when_it_is_used():
    unfinished = d.Distribution()
    for use in (lambda: unfinished.sample(None), lambda: unfinished.cdf(1)):
        with pytest.raises(NotImplementedError):
            use()


def test_a_second_truncation_narrows_the_first():
    twice = EIGHT.truncated(low=2, high=6).truncated(low=3, high=7)
    assert twice == EIGHT.truncated(low=3, high=6)
    assert d.Empirical(values=[1, 2, 3]).truncated(low=2) == d.Empirical(values=[2, 3])


def test_a_quantile_that_falls_on_a_step_is_that_step():
    assert [COIN._invert(0.25, upper, 1, INF) for upper in (False, True)] == [1, 2]
    assert d.DiscreteUniform(low=1, high=4)._invert(0.5, True, 1, 4) == 2
    assert d.Normal(mean=2, sd=0)._mass(2, 2) == 1


def test_a_range_of_over_65536_values_is_not_listed():
    assert d.DiscreteUniform(low=0, high=2**16).outcomes is None
    assert len(d.DiscreteUniform(low=1, high=1000).outcomes) == 1000


def test_a_sequence_with_no_value_left_is_what_follows_it():
    assert d.Sequence(values=[1], then=DIE).truncated(low=3) == DIE.truncated(low=3)
