"""Given values in a given order, for traces and hand simulations."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from attrs import field, frozen

from verides.kernel.distributions.base import Distribution, T_co
from verides.kernel.distributions.finite import Constant, Empirical, abridged
from verides.kernel.distributions.parameters import drawable_data
from verides.kernel.distributions.wrapped import as_distribution
from verides.kernel.errors import LimitError, ModelError
from verides.kernel.streams import Source


@frozen(init=False, repr=False)
class Sequence(Distribution[T_co]):
    """`values` in order. Afterwards they `repeat`, or `then` takes over, or the run is refused.

    Moments and quantiles describe the long run: `then` if there is one, else the values.
    """

    values: tuple[T_co, ...] = field(eq=False)
    repeat: bool
    then: Distribution[T_co] | None
    given: Empirical[T_co]

    def __init__(
        self,
        *,
        values: Iterable[T_co],
        repeat: bool = False,
        then: Distribution[T_co] | T_co | None = None,
    ) -> None:
        if not isinstance(repeat, bool):
            raise ModelError(f"Sequence: repeat must be True or False, not {repeat!r}")
        if repeat and then is not None:
            raise ModelError("Sequence takes repeat=True or then=, not both")
        items = drawable_data("Sequence", values)
        after = as_distribution(then)
        if after is None and then is not None:
            after = Constant(value=then)
        given = Empirical(values=items)
        if after is not None and given.numeric and after.numeric and given.whole != after.whole:
            # One input has one type, in both engines.
            given = Empirical(values=[float(item) for item in items])
            if isinstance(after, Constant):
                after = Constant(value=float(after.value))
            elif after.whole:
                after = after.clipped(low=-math.inf)
        self.__attrs_init__(given.values, repeat, after, given)

    def __repr__(self) -> str:
        ending = (
            f", then={self.then!r}"
            if self.then is not None
            else ", repeat=True"
            if self.repeat
            else ""
        )
        return f"Sequence(values={abridged(self.values)}{ending})"

    def sample(self, source: Source) -> T_co:
        return self._at(source, source.turn())

    def _at(self, source: Source, turn: int) -> T_co:
        if turn < len(self.values) or self.repeat:
            return self.values[turn % len(self.values)]
        if self.then is None:
            raise LimitError(
                f"{self!r} has run out after {len(self.values)} values: "
                "give more, stop sooner, or add repeat=True or then="
            )
        if isinstance(self.then, Sequence):  # it must not take a second turn from the stream
            later: T_co = self.then._at(source, turn - len(self.values))
            return later
        return self.then.sample(source)

    @property
    def _long_run(self) -> Distribution[T_co]:
        return self.given if self.then is None else self.then

    @property
    def low(self) -> float:
        return min(self.given.low, self._long_run.low)

    @property
    def high(self) -> float:
        return max(self.given.high, self._long_run.high)

    @property
    def numeric(self) -> bool:
        return self.given.numeric and self._long_run.numeric

    @property
    def whole(self) -> bool:
        return self.given.whole and self._long_run.whole

    @property
    def continuous(self) -> bool:
        return False

    @property
    def random(self) -> bool:
        return self.then is not None and self.then.random

    @property
    def typical(self) -> float:
        return self.given.typical

    @property
    def mean(self) -> float:
        return self._long_run.mean

    @property
    def variance(self) -> float:
        return self._long_run.variance

    def contains(self, value: Any) -> bool:
        return self.given.contains(value) or (self.then is not None and self.then.contains(value))

    def exact(self, value: Any) -> bool:
        return self._long_run.exact(value) or self.given.contains(value)

    def ppf(self, q: float) -> float:
        return self._long_run.ppf(q)

    def clipped(self, *, low: float | None = None, high: float | None = None) -> Distribution[Any]:
        values = [Constant(value=value).clipped(low=low, high=high) for value in self.values]
        then = None if self.then is None else self.then.clipped(low=low, high=high)
        moved = [int(value.low) if value.whole else value.low for value in values]
        return Sequence(values=moved, repeat=self.repeat, then=then)

    def _tail(self, x: float, upper: bool) -> float:
        return self._long_run._tail(x, upper)

    def _expect(self, f: Callable[[float], float]) -> float:
        return self._long_run._expect(f)

    def _truncate(self, low: float, high: float) -> Distribution[T_co]:
        then = None if self.then is None else self.then._truncate(low, high)
        numbers: tuple[Any, ...] = self.values
        kept = [value for value in numbers if low <= value <= high]
        if kept:
            return Sequence(values=kept, repeat=self.repeat, then=then)
        if then is None:
            raise ModelError(f"{self!r} has no value between {low} and {high}")
        return then
