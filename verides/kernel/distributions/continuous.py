"""Continuous families that are one transform of a standard variate."""

import math

from attrs import field, frozen

from verides.kernel.distributions.base import Distribution
from verides.kernel.distributions.numerics import decay_tail, log_gamma, normal_tail
from verides.kernel.distributions.parameters import finite, one_of, positive, spread
from verides.kernel.errors import ModelError
from verides.kernel.streams import EXPONENTIAL, NORMAL, UNIFORM, Source


def _scale(size: float) -> float:
    return size if size > 0.0 else 1.0


@frozen(init=False)
class Uniform(Distribution[float]):
    """Any value from `low` to `high`, all equally likely."""

    low: float
    high: float

    def __init__(self, *, low: float, high: float) -> None:
        least, most = finite("Uniform", "low", low), finite("Uniform", "high", high)
        if not 0.0 <= most - least < math.inf:
            raise ModelError(f"Uniform needs low <= high and a finite width, not {low} and {high}")
        self.__attrs_init__(least, most)

    def sample(self, source: Source) -> float:
        return min(self.low + (self.high - self.low) * source.take(UNIFORM), self.high)

    @property
    def typical(self) -> float:
        return _scale(0.5 * abs(self.low) + 0.5 * abs(self.high))

    @property
    def mean(self) -> float:
        return 0.5 * self.low + 0.5 * self.high

    @property
    def variance(self) -> float:
        return (self.high - self.low) ** 2 / 12

    def _inner_tail(self, x: float, upper: bool) -> float:
        return (self.high - x if upper else x - self.low) / (self.high - self.low)


@frozen(init=False)
class Triangular(Distribution[float]):
    """From `low` to `high`, most likely at `mode`."""

    low: float
    mode: float
    high: float

    def __init__(self, *, low: float, mode: float, high: float) -> None:
        least, most = finite("Triangular", "low", low), finite("Triangular", "high", high)
        peak = finite("Triangular", "mode", mode)
        if not (least <= peak <= most and most - least < math.inf):
            raise ModelError(f"Triangular needs low <= mode <= high, not {low}, {mode} and {high}")
        self.__attrs_init__(least, peak, most)

    def sample(self, source: Source) -> float:
        width, rise = self.high - self.low, self.mode - self.low
        along = source.take(UNIFORM) * width
        if along < rise:
            return min(self.low + math.sqrt(along * rise), self.high)
        return max(self.high - math.sqrt((width - along) * (self.high - self.mode)), self.low)

    @property
    def typical(self) -> float:
        return _scale((abs(self.low) + abs(self.mode) + abs(self.high)) / 3)

    @property
    def mean(self) -> float:
        return (self.low + self.mode + self.high) / 3

    @property
    def variance(self) -> float:
        rise, fall = self.mode - self.low, self.high - self.mode
        return (rise * rise + rise * fall + fall * fall) / 18

    def _inner_tail(self, x: float, upper: bool) -> float:
        rising = x < self.mode
        end = self.low if rising else self.high
        corner = (x - end) / (self.mode - end) * abs(x - end) / (self.high - self.low)
        return 1.0 - corner if rising == upper else corner


@frozen(init=False)
class Normal(Distribution[float]):
    """The bell curve. It can be negative, so a delay needs `truncated` or `clipped`."""

    mean: float
    sd: float

    def __init__(
        self, *, mean: float, sd: float | None = None, variance: float | None = None
    ) -> None:
        self.__attrs_init__(finite("Normal", "mean", mean), spread("Normal", sd, variance))

    def sample(self, source: Source) -> float:
        return self.mean + self.sd * source.take(NORMAL)

    @property
    def low(self) -> float:
        return -math.inf if self.sd > 0.0 else self.mean

    @property
    def high(self) -> float:
        return math.inf if self.sd > 0.0 else self.mean

    @property
    def typical(self) -> float:
        return _scale(max(abs(self.mean), self.sd))

    @property
    def variance(self) -> float:
        return self.sd * self.sd

    def _inner_tail(self, x: float, upper: bool) -> float:
        return normal_tail((x - self.mean) / self.sd, upper)


@frozen(init=False)
class Lognormal(Distribution[float]):
    """Given by the mean and spread of the value itself. `mu` and `sigma` are its logarithm's."""

    mean: float
    sd: float
    mu: float = field(repr=False)
    sigma: float = field(repr=False)

    def __init__(
        self, *, mean: float, sd: float | None = None, variance: float | None = None
    ) -> None:
        centre, width = positive("Lognormal", "mean", mean), spread("Lognormal", sd, variance)
        ratio = width / centre
        log_variance = math.log1p(finite("Lognormal", "variance / mean**2", ratio * ratio))
        mu = math.log(centre) - 0.5 * log_variance
        self.__attrs_init__(centre, width, mu, math.sqrt(log_variance))

    def sample(self, source: Source) -> float:
        z = source.take(NORMAL)
        return math.exp(self.mu + self.sigma * z) if self.sigma > 0.0 else self.mean

    @property
    def low(self) -> float:
        return 0.0 if self.sigma > 0.0 else self.mean

    @property
    def high(self) -> float:
        return math.inf if self.sigma > 0.0 else self.mean

    @property
    def variance(self) -> float:
        return self.sd * self.sd

    def _inner_tail(self, x: float, upper: bool) -> float:
        z = (math.log(x) - self.mu) / self.sigma if x > 0.0 else -math.inf
        return normal_tail(z, upper)


@frozen(init=False)
class Weibull(Distribution[float]):
    """A lifetime that outlasts x with probability exp(-(x / scale) ** shape)."""

    shape: float
    scale: float

    def __init__(
        self, *, shape: float, scale: float | None = None, mean: float | None = None
    ) -> None:
        one_of("Weibull", "scale= and mean=", scale, mean)
        power = positive("Weibull", "shape", shape)
        if power < 0.02:
            raise ModelError(f"Weibull: shape must be at least 0.02 to fit a float, not {shape}")
        if mean is not None:
            scale = positive("Weibull", "mean", mean) * math.exp(-log_gamma(1.0 + 1.0 / power))
        self.__attrs_init__(power, positive("Weibull", "scale", scale))

    def sample(self, source: Source) -> float:
        return self.scale * math.pow(source.take(EXPONENTIAL), 1.0 / self.shape)

    @property
    def typical(self) -> float:
        return self.scale

    @property
    def mean(self) -> float:
        return self.scale * math.gamma(1 + 1 / self.shape)

    @property
    def variance(self) -> float:
        return self.scale**2 * math.gamma(1 + 2 / self.shape) - self.mean**2

    def _inner_tail(self, x: float, upper: bool) -> float:
        ratio = x / self.scale
        exponent = self.shape * math.log(ratio) if ratio > 0.0 else -math.inf
        return decay_tail(math.exp(min(exponent, 700.0)), upper)
