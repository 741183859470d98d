"""The exponential distribution, its sums and its mixtures."""

import math
from collections.abc import Iterable

from attrs import field, frozen

from verides.kernel.distributions.base import Distribution
from verides.kernel.distributions.numerics import decay_tail, gamma_tail, pick, running_shares
from verides.kernel.distributions.parameters import (
    listed,
    one_of,
    positive,
    probabilities,
    spread,
    whole_number,
)
from verides.kernel.errors import ModelError
from verides.kernel.streams import EXPONENTIAL, NORMAL, UNIFORM, Source


def _mean_and_rate(
    owner: str, phases: float, mean: float | None, rate: float | None
) -> tuple[float, float]:
    """Both are kept, so that the one given is never changed by rounding."""
    one_of(owner, "mean= and rate=", mean, rate)
    if mean is not None:
        total = positive(owner, "mean", mean)
        return total, phases / total
    speed = positive(owner, "rate", rate)
    return positive(owner, "the mean that this rate gives", phases / speed), speed


@frozen(init=False)
class Exponential(Distribution[float]):
    """The memoryless delay."""

    mean: float
    rate: float = field(repr=False, eq=False)

    def __init__(self, *, mean: float | None = None, rate: float | None = None) -> None:
        total, speed = _mean_and_rate("Exponential", 1.0, mean, rate)
        self.__attrs_init__(total, speed)

    def sample(self, source: Source) -> float:
        return self.mean * source.take(EXPONENTIAL)

    @property
    def variance(self) -> float:
        return self.mean * self.mean

    def _inner_tail(self, x: float, upper: bool) -> float:
        return decay_tail(x / self.mean, upper)


@frozen(init=False)
class Erlang(Distribution[float]):
    """The sum of k exponential phases. `mean` is of the sum, and `rate` is of each phase."""

    k: int
    mean: float
    rate: float = field(repr=False, eq=False)

    def __init__(
        self,
        *,
        k: int | None = None,
        phases: int | None = None,
        mean: float | None = None,
        rate: float | None = None,
    ) -> None:
        one_of("Erlang", "k= and phases=", k, phases)
        count = whole_number("Erlang", "the number of phases", phases if k is None else k)
        if count < 1:
            raise ModelError(f"Erlang needs at least 1 phase, not {count}")
        total, speed = _mean_and_rate("Erlang", float(count), mean, rate)
        self.__attrs_init__(count, total, speed)

    def sample(self, source: Source) -> float:
        if self.k > 16:  # the same distribution, at a cost that does not grow with k
            return self.mean / self.k * _standard_gamma(source, float(self.k))
        total = 0.0
        for _ in range(self.k):
            total += source.take(EXPONENTIAL)
        return self.mean / self.k * total

    @property
    def phases(self) -> int:
        return self.k

    @property
    def variance(self) -> float:
        return self.mean * self.mean / self.k

    def _inner_tail(self, x: float, upper: bool) -> float:
        return gamma_tail(float(self.k), x * self.k / self.mean, upper)


@frozen(init=False)
class Gamma(Distribution[float]):
    """Given by `shape` with one of `scale`, `rate` and `mean`, or by `mean` with its spread."""

    shape: float
    scale: float

    def __init__(
        self,
        *,
        shape: float | None = None,
        scale: float | None = None,
        rate: float | None = None,
        mean: float | None = None,
        sd: float | None = None,
        variance: float | None = None,
    ) -> None:
        one_of("Gamma", "shape=, sd= and variance=", shape, sd, variance)
        one_of("Gamma", "scale=, rate= and mean=", scale, rate, mean)
        if shape is None:
            if mean is None:
                raise ModelError("Gamma takes sd= or variance= only together with mean=")
            width = positive("Gamma", "the spread", spread("Gamma", sd, variance))
            ratio = positive("Gamma", "mean", mean) / width
            shape = ratio * ratio
        form = positive("Gamma", "shape", shape)
        if mean is not None:
            scale = positive("Gamma", "mean", mean) / form
        if rate is not None:
            scale = 1.0 / positive("Gamma", "rate", rate)
        self.__attrs_init__(form, positive("Gamma", "scale", scale))

    def sample(self, source: Source) -> float:
        small = self.shape < 1.0
        value = _standard_gamma(source, self.shape + 1.0 if small else self.shape)
        if small:
            value *= math.exp(-source.take(EXPONENTIAL) / self.shape)
        return self.scale * value

    @property
    def mean(self) -> float:
        return self.shape * self.scale

    @property
    def variance(self) -> float:
        return self.mean * self.scale

    def _inner_tail(self, x: float, upper: bool) -> float:
        return gamma_tail(self.shape, x / self.scale, upper)


def _standard_gamma(source: Source, shape: float) -> float:
    """Marsaglia and Tsang's rejection method, for a shape of 1 or more."""
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        z = source.take(NORMAL)
        root = 1.0 + c * z
        v = root * root * root
        if v > 0.0:
            u = 1.0 - source.take(UNIFORM)
            square = z * z
            if u < 1.0 - 0.0331 * square * square:
                return d * v
            if math.log(u) < 0.5 * square + d * (1.0 - v + math.log(v)):
                return d * v


@frozen(init=False)
class Hyperexponential(Distribution[float]):
    """One of several exponentials, picked by `chances`."""

    chances: tuple[float, ...]
    means: tuple[float, ...]
    shares: tuple[float, ...] = field(repr=False, eq=False)

    def __init__(
        self,
        *,
        chances: Iterable[float],
        means: Iterable[float] | None = None,
        rates: Iterable[float] | None = None,
    ) -> None:
        owner = "Hyperexponential"
        one_of(owner, "means= and rates=", means, rates)
        if means is None:
            means = tuple(1.0 / positive(owner, "a rate", r) for r in listed(owner, "rates", rates))
        branches = tuple(positive(owner, "a mean", m) for m in listed(owner, "means", means))
        weights = probabilities(owner, chances, len(branches))
        self.__attrs_init__(weights, branches, running_shares(weights))

    def sample(self, source: Source) -> float:
        return self.means[pick(self.shares, source.take(UNIFORM))] * source.take(EXPONENTIAL)

    @property
    def rates(self) -> tuple[float, ...]:
        return tuple(1.0 / mean for mean in self.means)

    @property
    def mean(self) -> float:
        total = 0.0
        for i, chance in enumerate(self.chances):
            total += chance * self.means[i]
        return total

    @property
    def variance(self) -> float:
        squares = (2 * p * m * m for p, m in zip(self.chances, self.means, strict=True))
        return math.fsum(squares) - self.mean**2

    def _inner_tail(self, x: float, upper: bool) -> float:
        total = 0.0
        for i, chance in enumerate(self.chances):
            total += chance * decay_tail(x / self.means[i], upper)
        return min(total, 1.0)
