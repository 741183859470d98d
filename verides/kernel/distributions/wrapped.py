"""SciPy's distributions. SciPy fills whole blocks, which both engines then only read."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Self

from attrs import field, frozen

from verides.kernel.distributions.base import MOST_OUTCOMES, Distribution, Outcomes, Truncated
from verides.kernel.distributions.finite import Discrete
from verides.kernel.errors import ModelError
from verides.kernel.streams import Source, Variates

if TYPE_CHECKING:
    from numpy.random import Generator

    from verides.kernel.streams import Block

_LOW_MASS = 0.05  # below this, inverting beats redrawing


def as_distribution(candidate: object) -> Distribution[Any] | None:
    """The candidate as a distribution, or None if it is not one. Never imports SciPy."""
    if isinstance(candidate, Distribution):
        return candidate
    return None if _frozen_law(candidate) is None else Scipy(candidate)


def _frozen_law(candidate: Any) -> Any:
    stats = sys.modules.get("scipy.stats")  # whoever holds one has imported it
    if stats is None:
        return None
    families = (stats.rv_continuous, stats.rv_discrete)
    if isinstance(candidate, families):  # such as a histogram, which has nothing to freeze
        return None if candidate.shapes else candidate()
    return candidate if isinstance(getattr(candidate, "dist", None), families) else None


@frozen(init=False, repr=False)
class Scipy(Distribution[Any]):
    """A frozen `scipy.stats` distribution of one variable."""

    variates: Variates
    law: Any = field(eq=False)
    low: float = field(eq=False)
    high: float = field(eq=False)
    whole: bool = field(eq=False)
    continuous: bool = field(eq=False)
    typical: float = field(eq=False)
    outcomes: Outcomes | None = field(eq=False)

    def __new__(cls, *positional: object, **named: object) -> Self:
        return object.__new__(cls)  # a lone argument needs no name

    def __init__(self, law: object) -> None:
        import numpy as np

        given = _frozen_law(law)
        if given is None:
            raise ModelError(f"Scipy needs a frozen distribution, like stats.gamma(2), not {law!r}")
        if any(np.ndim(end) for end in given.support()):
            raise ModelError("Scipy needs one distribution, but its parameters are arrays")
        low, high = map(float, given.support())
        label = _call(given)
        quartiles = given.ppf([0.25, 0.5, 0.75]) if low <= high else [math.nan]
        if not np.isfinite(quartiles).all():
            raise ModelError(f"scipy.stats.{label} has parameters that SciPy does not accept")
        continuous = hasattr(given.dist, "pdf")
        outcomes = None if continuous else _outcomes(given, low, high)
        points = quartiles if outcomes is None else [value for value, _ in outcomes]
        whole = not continuous and all(value == int(value) for value in points)
        if not continuous and not whole and outcomes is None:
            raise ModelError(f"scipy.stats.{label} counts, so its loc must be a whole number")
        if whole and outcomes is not None:
            outcomes = tuple((int(value), chance) for value, chance in outcomes)
        variates = Variates(label + _fingerprint(given), partial(_redraw, given, low, high))
        typical = float(np.abs(quartiles).mean()) or 1.0
        self.__attrs_init__(variates, given, low, high, whole, continuous, typical, outcomes)

    def __repr__(self) -> str:
        return f"Scipy({_call(self.law)})"

    def sample(self, source: Source) -> Any:
        value = source.take(self.variates)
        return int(value) if self.whole else value

    @property
    def mean(self) -> float:
        return float(self.law.mean())

    @property
    def variance(self) -> float:
        return float(self.law.var())

    def contains(self, value: Any) -> bool:
        if self.outcomes is not None:
            return any(chance > 0.0 and known == value for known, chance in self.outcomes)
        return Distribution.contains(self, value)

    def _inner_tail(self, x: float, upper: bool) -> float:
        return float(self.law.sf(x) if upper else self.law.cdf(x))

    def _invert(self, p: float, upper: bool, low: float, high: float) -> float:
        return min(max(float(self.law.isf(p) if upper else self.law.ppf(p)), low), high)

    def _truncate(self, low: float, high: float) -> Distribution[Any]:
        if self.outcomes is not None and not self.whole:
            return Discrete(chances=dict(self.outcomes))._truncate(low, high)
        return _TruncatedScipy(base=self, low=low, high=high)


@frozen(init=False, repr=False)
class _TruncatedScipy(Truncated[Any]):  # type: ignore[override]
    """A truncation that is already applied to the blocks."""

    variates: Variates
    law: Any = field(eq=False)

    def __init__(self, *, base: Scipy, low: float, high: float) -> None:
        least, most = base._narrow(low, high)
        start, end, upper = base._window(least, most)
        if least > most or start == end:
            raise ModelError(f"{base!r} has no probability between {low} and {high}")
        fill = partial(_redraw, base.law, least, most)
        if abs(end - start) < _LOW_MASS:
            fill = partial(
                _invert, base.law.isf if upper else base.law.ppf, start, end, least, most
            )
        variates = Variates(f"{base.variates.label} in [{least!r}, {most!r}]", fill)
        self.__attrs_init__(base, least, most, variates, base.law)

    def __repr__(self) -> str:
        return f"Truncated(base={self.base!r}, low={self.low}, high={self.high})"

    def sample(self, source: Source) -> Any:
        value = source.take(self.variates)
        return int(value) if self.whole else value

    def _invert(self, p: float, upper: bool, low: float, high: float) -> float:
        if self.whole:
            return Distribution._invert(self, p, upper, low, high)
        start, end, side = self.base._window(self.low, self.high)
        mass = abs(end - start)
        if self.high == math.inf if upper else self.low == -math.inf:
            return self.base._invert(p * mass, upper, low, high)  # precise far into an open tail
        share = 1.0 - p if upper else p
        return self.base._invert(start + share * (end - start), side, low, high)

    def _expect(self, f: Callable[[float], float]) -> float:
        if not self.whole or self.outcomes is not None:
            return Truncated._expect(self, f)
        bounds = {"lb": self.low, "ub": self.high, "maxcount": 10**6, "tolerance": 1e-14}
        return float(self.law.expect(f, conditional=True, **bounds))


def _call(law: Any) -> str:
    named = (f"{name}={float(value)!r}" for name, value in sorted(law.kwds.items()))
    return f"{law.dist.name}({', '.join([*(repr(float(value)) for value in law.args), *named])})"


def _fingerprint(law: Any) -> str:
    """What tells apart histograms, tables and users' own families, whose names say nothing."""
    import numpy as np
    from scipy import stats

    family = law.dist
    stock: Any = getattr(stats, family.name, None)
    if type(stock) is type(family) and (stock.a, stock.b) == (family.a, family.b):
        return ""
    digest = blake2b(type(family).__qualname__.encode(), digest_size=12)
    tables = [part for _, part in sorted(vars(family).items()) if isinstance(part, np.ndarray)]
    for table in (*tables, law.support(), law.ppf(np.linspace(0.001, 0.999, 17))):
        digest.update(np.asarray(table, dtype="<f8").tobytes())
    return f" {digest.hexdigest()}"


def _outcomes(law: Any, low: float, high: float) -> Outcomes | None:
    import numpy as np

    if hasattr(law.dist, "xk"):
        shift = law.kwds.get("loc", law.args[0] if law.args else 0)
        values, chances = law.dist.xk + float(shift), law.dist.pk
    elif high - low < MOST_OUTCOMES and low == int(low):
        values = np.arange(low, high + 1)
        chances = law.pmf(values)
    else:
        return None
    return tuple(zip(values.tolist(), chances.tolist(), strict=True))


def _redraw(law: Any, low: float, high: float, generator: Generator, size: int) -> Block:
    """A block from SciPy's own sampler, which for many families is far faster than their ppf."""
    import numpy as np

    kept: Block = np.empty(0)
    for _ in range(1000):
        drawn = _finite(law.rvs(size=size, random_state=generator))
        kept = np.concatenate([kept, drawn[(low <= drawn) & (drawn <= high)]])
        if len(kept) >= size:
            return kept[:size].copy()
    raise ModelError(f"scipy.stats.{_call(law)} draws no values between {low} and {high}")


def _invert(
    quantile: Callable[[Block], Block],
    start: float,
    end: float,
    low: float,
    high: float,
    generator: Generator,
    size: int,
) -> Block:
    shares = generator.random(size).clip(2.0**-54, None)
    return _finite(quantile(start + shares * (end - start)).clip(low, high))


def _finite(drawn: Any) -> Block:
    import numpy as np

    values = np.asarray(drawn, dtype=np.float64)
    if not np.isfinite(values).all():
        raise ModelError("a SciPy distribution drew NaN or an infinity")
    return values
