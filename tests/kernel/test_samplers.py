"""Samplers, given chosen variates or run beside NumPy's own on the same bits."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import verides.kernel.distributions as d
from verides.kernel.distributions import counts, phases
from verides.kernel.distributions.numerics import gamma_tail, log_gamma, pick, running_shares
from verides.kernel.streams import NORMAL

LAST = 1 - 2**-53


class Given:
    """A stream of the variates that a test chooses."""

    def __init__(self, *values):
        self.left = list(values)

    def take(self, variates):
        return self.left.pop(0)


class Mirror:
    """NumPy's variates. We take 1 - u where NumPy takes u, in every `period`th uniform."""

    def __init__(self, period):
        self.generator, self.period, self.taken = np.random.default_rng(1), period, 0

    def take(self, variates):
        if variates is NORMAL:
            return self.generator.standard_normal()
        self.taken += 1
        u = self.generator.random()
        return u if self.taken % self.period else 1 - u


@pytest.mark.parametrize("mean", [10, 37.5, 5000])
def test_poisson_rejection_gives_the_values_of_numpy(mean):
    ours, source = d.Poisson(mean=mean), Mirror(2)
    theirs = np.random.default_rng(1).poisson(mean, 1500)
    assert [ours.sample(source) for _ in theirs] == theirs.tolist()


@pytest.mark.parametrize(
    ("ours", "shape", "scale"),
    [(d.Gamma(shape=1.01, scale=3), 1.01, 3), (d.Erlang(k=17, mean=34), 17, 2)],
    ids=["gamma", "erlang"],
)
def test_gamma_rejection_gives_the_values_of_numpy(ours, shape, scale):
    source, theirs = Mirror(1), np.random.default_rng(1).gamma(shape, scale, 1500)
    np.testing.assert_allclose([ours.sample(source) for _ in theirs], theirs, rtol=1e-9)


CASES = {
    "uniform": (d.Uniform(low=1, high=5), [0.25], 2.0),
    "rising": (d.Triangular(low=1, mode=5, high=9), [0.125], 3.0),
    "falling": (d.Triangular(low=1, mode=5, high=9), [0.875], 7.0),
    "normal": (d.Normal(mean=1, sd=2), [3], 7.0),
    "lognormal": (d.Lognormal(mean=math.e**0.5, variance=math.e**2 - math.e), [2], math.e**2),
    "narrow lognormal": (d.Lognormal(mean=5, sd=3.75), [0], 4.0),
    "weibull": (d.Weibull(shape=2, scale=5), [9], 15.0),
    "exponential": (d.Exponential(mean=3), [2], 6.0),
    "sixteen phases": (d.Erlang(k=16, mean=8), [3] * 16, 24.0),
    "shape one": (d.Gamma(shape=1, scale=3), [0, 0.5], 2.0),
    "small shape": (d.Gamma(shape=0.5, scale=6), [0, 0.5, math.log(2)], 1.75),
    "mixture": (d.Hyperexponential(chances=[0.25, 0.75], means=[1, 5]), [0.25, 2], 10.0),
    "geometric": (d.Geometric(p=0.5), [2.5 * math.log(2)], 3),
    "sure geometric": (d.Geometric(p=1), [40], 1),
    "poisson": (d.Poisson(mean=1), [math.exp(-1)], 1),
    "poisson's least": (d.Poisson(mean=10), [0.029, LAST], 0),
    "remainder redrawn": (d.DiscreteUniform(low=1, high=3), [LAST, 0.5], 2),
    "widest": (d.DiscreteUniform(low=-(2**52), high=2**52 - 1), [0.5 + 2**-53], 1),
    "bernoulli": (d.Bernoulli(p=0.25), [0.25], False),
    "at the low bound": (d.Normal(mean=0, sd=1).truncated(low=1, high=2), [0, 1], 1.0),
    "at the high bound": (d.Normal(mean=0, sd=1).truncated(low=1, high=2), [3, 2], 2.0),
    "last redraw": (d.Uniform(low=0, high=8).truncated(low=4), [0] * 15 + [0.75], 6.0),
    "inverted": (d.Uniform(low=0, high=8).truncated(low=4), [0] * 16 + [0.75], 7.0),
    "inverted count": (d.DiscreteUniform(low=0, high=7).truncated(low=4), [0] * 17, 4),
    "clipped": (d.Normal(mean=0, sd=1).clipped(low=1), [0], 1.0),
    "clipped count": (d.DiscreteUniform(low=0, high=7).clipped(high=2), [0.9], 2),
    "count clipped at a float": (d.DiscreteUniform(low=0, high=7).clipped(high=2.0), [0.9], 2.0),
}


@pytest.mark.parametrize("case", CASES)
def test_a_draw_is_the_stated_transform_of_its_variates(case):
    ours, variates, value = CASES[case]
    source = Given(*variates)
    drawn = ours.sample(source)
    assert (drawn, type(drawn), source.left) == (approx(value), type(value), [])


@pytest.mark.parametrize(("u", "value"), [(0, 2), (0.24, 2), (0.25, 4), (0.5, 5), (LAST, 5)])
def test_a_table_that_is_truncated_is_inverted_after_sixteen_redraws(u, value):
    table = d.Discrete(chances={1: 0.25, 2: 0.125, 3: 0, 4: 0.125, 5: 0.25, 4.5: 0, 6: 0.25})
    assert table.truncated(low=2, high=5).sample(Given(*[0] * 16, u)) == value


@pytest.mark.parametrize("size", [2, 8, 16])
def test_a_share_owns_its_lower_edge(size):
    shares = running_shares((2.0,) * size)
    assert running_shares((1.0, 3.0)) == (0.25, 1)
    assert shares == tuple((k + 1) / size for k in range(size))
    for offset in (0, 0.5):
        assert [pick(shares, (k + offset) / size) for k in range(size)] == list(range(size))


def test_log_gamma_agrees_with_the_standard_library():
    for x in (0.01, 0.5, 3, 15.5, 16, 16.5, 1e3):
        assert log_gamma(x) == approx(math.lgamma(x), rel=0, abs=2e-14 * max(1, x / 10))


def test_gamma_tails_at_their_ends():
    assert [gamma_tail(2, x, upper) for x in (0, 1e6) for upper in (False, True)] == [0, 1, 1, 0]
    assert gamma_tail(1, 2, True) == approx(math.exp(-2), rel=1e-13)


def test_the_published_squeezes_accept_without_a_logarithm(monkeypatch):
    for module in (counts, phases):
        monkeypatch.setattr(module, "math", SimpleNamespace(sqrt=math.sqrt, floor=math.floor))
    # Hörmann's bound on v is 0.4051 at a mean of 10. Marsaglia and Tsang's on u is 0.9669 at z = 1.
    inside = [(d.Poisson(mean=10), 0.5, 0.4050), (d.Erlang(k=17, mean=17), 1, 0.9668)]
    for ours, first, bound in inside:
        assert ours.sample(Given(first, 1 - bound)) >= 10
        with pytest.raises(AttributeError, match="log"):
            ours.sample(Given(first, 1 - bound - 2e-4))


def test_a_gamma_candidate_of_zero_is_drawn_again():
    shape = 4 / 3  # Then the candidate is (1 + z / 3) ** 3.
    assert d.Gamma(shape=shape, scale=1).sample(Given(-3, 0, 0.5)) == approx(1)


def test_inversion_never_gives_a_value_of_no_probability():
    table = d.Discrete(values=[1, 2, 3, 4, 5], chances=[0.4, 0.1, 0.2, 0, 0.3])
    assert table._sample_within(Given(1.0), 2, 4) == 3  # As if rounding had reached the end.
