"""What the formulas need to know of a distribution of times."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from attrs import frozen

from verides.analytic.numbers import ONE, ROUNDING, ZERO, NoFormula, as_written, keep_time
from verides.kernel import distributions as laws
from verides.kernel.distributions import Distribution

_CLOSED_FORMS = (
    *(laws.Exponential, laws.Erlang, laws.Gamma, laws.Hyperexponential),
    *(laws.Uniform, laws.Triangular, laws.Lognormal, laws.Weibull),
)
_MOMENT_DOUBT, _QUADRATURE_DOUBT = 1e-14, 1e-7
_MOST_EXACT_ATOMS = 32
_NODES_PER_UNIT, _REACH = (128, 43), 3.1
_ALMOST_1 = math.nextafter(1, 0)


@frozen
class Time:
    """Independent draws from one distribution."""

    law: Distribution[Any]
    mean: Decimal
    doubt: float
    """The relative error of its moments."""
    is_exponential: bool

    @property
    def rate(self) -> Decimal:
        return 1 / self.mean

    @property
    def scv(self) -> Decimal:
        """The variance over the squared mean."""
        return ONE if self.is_exponential else Decimal(self.law.variance) / self.mean**2

    @property
    def residual(self) -> Decimal:
        """The mean of what is left of it at a random moment."""
        return self.mean * (1 + self.scv) / 2


def vet_independent(law: Distribution[Any]) -> None:
    inner: Any = law
    while inner is not None:
        if isinstance(inner, laws.Sequence) or not type(inner).__module__.startswith(laws.__name__):
            raise NoFormula(f"the draws of {law} may not be independent")
        inner = getattr(inner, "base", None)


def time_of(law: Distribution[Any]) -> Time:
    vet_independent(law)
    if not (law.numeric and law.low >= 0 and (mean := float(law.mean)) < math.inf):
        raise NoFormula(f"{law} is not a time with a finite mean")
    if mean == 0:
        return Time(law, ZERO, 0.0, False)
    rate = as_written(1 / mean)
    written = as_written(mean) or (rate and 1 / rate)
    if _is_exponential(law):
        return Time(law, written or Decimal(mean), 0.0 if written else 2 * ROUNDING, True)
    is_closed = isinstance(law, _CLOSED_FORMS) or law.outcomes is not None
    doubt = _MOMENT_DOUBT if is_closed else _QUADRATURE_DOUBT
    return Time(law, written or Decimal(mean), doubt, False)


def _is_exponential(law: Distribution[Any]) -> bool:
    if isinstance(law, laws.Hyperexponential):
        return len(set(law.means)) == 1
    if isinstance(law, laws.Gamma | laws.Weibull):
        return law.shape == 1
    return isinstance(law, laws.Exponential) or (isinstance(law, laws.Erlang) and law.k == 1)


@frozen
class Transform:
    """The mean of exp(-s X), where X is a time over its own mean."""

    at: Callable[[Decimal], Decimal]
    digits: int = 50
    """To which it is right, quadrature apart."""


def transforms(time: Time) -> list[Transform]:
    """One in closed form, or two by quadrature, whose difference shows the error of the first."""
    law = time.law
    if isinstance(law, laws.Erlang | laws.Gamma):
        shape = Decimal(law.k if isinstance(law, laws.Erlang) else law.shape)
        return [Transform(lambda s: (1 + s / shape) ** -shape)]
    if isinstance(law, laws.Hyperexponential):
        branches = _scaled(list(zip(law.means, law.chances, strict=True)))
        return [Transform(lambda s: sum((p / (1 + s * x) for x, p in branches), ZERO))]
    if law.outcomes is not None and len(law.outcomes) <= _MOST_EXACT_ATOMS:
        atoms = _scaled(law.outcomes)
        return [Transform(lambda s: sum((p * (-s * x).exp() for x, p in atoms), ZERO))]
    if law.outcomes is not None:
        return [_of_nodes(law.outcomes, law.mean)]
    if isinstance(law, laws.Uniform):
        (low, _), (high, _) = _scaled([(law.low, 1), (law.high, 1)])
        if low == high:
            return [Transform(lambda s: (-s).exp())]
        return [Transform(lambda s: ((-s * low).exp() - (-s * high).exp()) / (s * (high - low)))]
    if law.whole:
        raise NoFormula(f"the transform of {law} is not known")
    return [_of_nodes(_tanh_sinh(law, per_unit), law.mean) for per_unit in _NODES_PER_UNIT]


def _scaled(atoms: Sequence[tuple[float, float]]) -> list[tuple[Decimal, Decimal]]:
    """With a mass and a mean of exactly 1."""
    mass = sum(Decimal(p) for _, p in atoms)
    mean = sum(Decimal(x) * Decimal(p) for x, p in atoms) / mass
    return [(Decimal(x) / Decimal(mean), Decimal(p) / mass) for x, p in atoms]


def _tanh_sinh(law: Distribution[Any], per_unit: int) -> list[tuple[float, float]]:
    """Quantiles with their weights, crowded towards both ends, and what is piled up at those."""
    below = law.cdf(law.low)
    above = 1 - law.cdf(math.nextafter(law.high, 0)) if law.high < math.inf else 0.0
    between, reach = 1 - below - above, int(_REACH * per_unit)
    nodes = [(x, pile) for x, pile in ((law.low, below), (law.high, above)) if pile]
    for step in range(-reach, reach + 1):
        keep_time()
        t = step / per_unit
        odds = math.exp(math.pi * math.sinh(t))
        weight = between * math.pi * math.cosh(t) * odds / (1 + odds) ** 2 / per_unit
        nodes.append((law.ppf(min(below + between * odds / (1 + odds), _ALMOST_1)), weight))
    return nodes


def _of_nodes(nodes: Sequence[tuple[float, float]], mean: float) -> Transform:
    mass = math.fsum(weight for _, weight in nodes)

    def at(s: Decimal) -> Decimal:
        decay = -float(s) / mean
        gone = -math.fsum(weight * math.expm1(decay * x) for x, weight in nodes) / mass
        if gone < 0.5:
            return 1 - Decimal(gone)
        kept = math.fsum(weight * math.exp(decay * x) for x, weight in nodes) / mass
        return Decimal(max(kept, math.ulp(0)))

    return Transform(at, 15)
