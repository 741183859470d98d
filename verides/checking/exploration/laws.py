"""What a search may take for granted of a distribution, beyond its bounds."""

from __future__ import annotations

import math
from typing import Any

from verides.compiler.actions import Delay
from verides.compiler.shapes import Atom, Product
from verides.kernel import clock
from verides.kernel import distributions as laws
from verides.native.runtime.search.agenda import ANY_KIND, ANY_TIME, CONTINUOUS

_LONGEST_LIST = 64
_ON_EVERY_TIME = (
    *(laws.Exponential, laws.Erlang, laws.Gamma, laws.Hyperexponential),
    *(laws.Weibull, laws.Lognormal, laws.Normal),
)


def _law(delay: Delay) -> Any:
    shape = delay.layout.shape
    is_law = isinstance(shape, Atom) and isinstance(shape.value, laws.Distribution)
    return shape.value if is_law else None  # type: ignore[union-attr]


def listed_ticks(delay: Delay, per_unit: float) -> list[int]:
    """All that a delay can come to, if that is a short list of which each is a matter of chance."""
    law = _law(delay)
    if law is None or isinstance(law, laws.Sequence) or law.outcomes is None:
        return []
    values = [value for value, chance in law.outcomes if chance > 0]
    if len(values) > _LONGEST_LIST:
        return []
    return sorted({clock.delay_ticks(float(v), per_unit, law.exact(v)) for v in values})


def may_run_out(delay: Delay) -> bool:
    """Whether it may be a `Sequence` at whose end the kernel refuses to go on."""
    law, shape = _law(delay), delay.layout.shape
    while isinstance(law, laws.Sequence) and law.then is not None:
        law = law.then
    if isinstance(law, laws.Sequence):
        return not law.repeat
    return isinstance(shape, Product) and shape.kind is laws.Sequence


def kind_of(delay: Delay) -> int:
    law, shape = _law(delay), delay.layout.shape
    if law is None:
        kind = shape.kind if isinstance(shape, Product) else None
        if kind in (laws.Uniform, laws.Triangular):
            return CONTINUOUS
        return ANY_TIME if kind in _ON_EVERY_TIME else ANY_KIND
    if not law.continuous:
        return ANY_KIND
    return ANY_TIME if type(getattr(law, "base", law)) in _ON_EVERY_TIME else CONTINUOUS


def leaves_no_gaps(law: object) -> bool:
    """Whether each whole number within the bounds of a `Sample` of this law can be drawn."""
    if law is laws.DiscreteUniform or isinstance(law, laws.DiscreteUniform):
        return True
    if not isinstance(law, laws.Distribution):
        return False
    if (outcomes := law.outcomes) is None:
        return math.isinf(law.high)
    is_unbroken = len(dict(outcomes)) > law.high - law.low
    return is_unbroken and all(chance > 0 for _, chance in outcomes)
