"""Distributions: immutable descriptions of a random input, with known support and moments.

The compiler inlines constructors, `sample` and the bounds into native code, so these keep to the
compiled subset of Python. That is why they use `math` where SciPy has a function.
"""

from verides.kernel.distributions.base import Clipped, Distribution, Truncated
from verides.kernel.distributions.continuous import Lognormal, Normal, Triangular, Uniform, Weibull
from verides.kernel.distributions.counts import DiscreteUniform, Geometric, Poisson
from verides.kernel.distributions.finite import Bernoulli, Constant, Discrete, Empirical
from verides.kernel.distributions.phases import Erlang, Exponential, Gamma, Hyperexponential
from verides.kernel.distributions.sequence import Sequence
from verides.kernel.distributions.wrapped import Scipy, as_distribution

__all__ = [
    "Bernoulli",
    "Clipped",
    "Constant",
    "Discrete",
    "DiscreteUniform",
    "Distribution",
    "Empirical",
    "Erlang",
    "Exponential",
    "Gamma",
    "Geometric",
    "Hyperexponential",
    "Lognormal",
    "Normal",
    "Poisson",
    "Scipy",
    "Sequence",
    "Triangular",
    "Truncated",
    "Uniform",
    "Weibull",
    "as_distribution",
]
