"""The draws and delays of one run: where their values come from, and what else they could be."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from verides.checking.guided.unknowns import Unknown
from verides.checking.support import EDGE, Impossible, support_of
from verides.kernel import clock
from verides.kernel.distributions import Distribution

Key: TypeAlias = tuple[Hashable, int]
"""A stream, and how many values it gave before."""
Values: TypeAlias = Mapping[Key, Any]
Habit: TypeAlias = Callable[[Key], float]
"""The quantile at which a stream comes out when nothing else is asked of it."""
_REACH = EDGE / 50


class Input(Unknown):
    """A draw, or the tick at which a continuous delay ends. `args` are its least and greatest.

    For a tick, `args` go on with the tick at which the delay began.
    """

    __slots__ = ("key", "law", "listed")
    key: Key
    law: Distribution[Any] | None
    listed: tuple[Any, ...] | None


def plain(key: Key) -> float:
    return 0.5


class Supply:
    """Gives the values asked for while they can be drawn, and otherwise follows a habit."""

    def __init__(self, wanted: Values, habit: Habit = plain) -> None:
        self.wanted, self.habit = wanted, habit
        self.given: dict[Key, Any] = {}
        self.inputs: list[Input] = []
        self._taken: Counter[Hashable] = Counter()

    def position(self, stream: Hashable, allowed: tuple[int, ...], asked: Any = ...) -> Input:
        key = self._next(stream)
        value = self.wanted.get(key) if asked is ... else asked
        if value not in allowed:
            value = allowed[min(int(self.habit(key) * len(allowed)), len(allowed) - 1)]
        self.given[key] = value
        return self._input("draw", key, value, None, (allowed[0], allowed[-1]), allowed)

    def draw(
        self, stream: str, law: Distribution[Any], low: Any, high: Any, asked: Any = ...
    ) -> Input:
        """`low` and `high` are the law's bounds, which may themselves be unknown."""
        key, value = self._value(stream, law, asked)
        least, most = reach(law)
        low = low if isinstance(low, Unknown) else least
        high = high if isinstance(high, Unknown) else most
        return self._input("draw", key, value, law, (low, high), support_of(law).listed)

    def due(self, stream: str, law: Distribution[Any], now: int, per_unit: float) -> Input:
        """When a continuous delay ends. The caller adds the unknown that `now` stands for."""
        key, value = self._value(stream, law, ...)
        due = now + clock.delay_ticks(value, per_unit, law.exact(value))
        return self._input("due", key, due, law, tick_range(law, per_unit), None)

    def _next(self, stream: Hashable) -> Key:
        self._taken[stream] += 1
        return stream, self._taken[stream] - 1

    def _value(self, stream: str, law: Distribution[Any], asked: Any) -> tuple[Key, Any]:
        key, support = self._next(stream), support_of(law)
        value = self.wanted.get(key) if asked is ... else asked
        if value is None or not is_possible(law, value):
            try:
                value = support.at(self.habit(key))
            except Impossible:
                value = support.plain()
        self.given[key] = value = support.exactly(value)
        return key, value

    def _input(
        self, op: str, key: Key, value: Any, law: Any, bounds: tuple[Any, ...], listed: Any
    ) -> Input:
        made = Input(op, bounds, value, len(self.inputs))
        made.key, made.law, made.listed = key, law, listed
        self.inputs.append(made)
        return made


@lru_cache(maxsize=4096)
def is_possible(law: Distribution[Any], value: float) -> bool:
    try:
        support_of(law).invented(value)
    except Impossible:
        return False
    return True


@lru_cache(maxsize=1024)
def reach(law: Distribution[Any]) -> tuple[float, float]:
    """The least and the greatest value that a search may invent."""
    ends = []
    for bound, share in ((law.low, _REACH), (law.high, 1 - _REACH)):
        if not (math.isfinite(bound) and law.exact(bound)):
            with suppress(ArithmeticError, NotImplementedError, ValueError):
                bound = law.ppf(share)
        ends.append(bound)
    return ends[0], ends[1]


def tick_range(law: Distribution[Any], per_unit: float) -> tuple[int, ...]:
    return tuple(clock.delay_ticks(end, per_unit, law.exact(end)) for end in reach(law))


def delay_of(law: Distribution[Any], ticks: int, per_unit: float, strictly: bool) -> float:
    """A value that comes to so many ticks or, unless `strictly`, a round one a tick away."""
    for value in (ticks / per_unit, (ticks - 0.5) / per_unit, *reach(law)):
        error = abs(clock.delay_ticks(value, per_unit, law.exact(value)) - ticks)
        if error <= (not strictly) and is_possible(law, value):
            return value
    return ticks / per_unit


def gap_around(law: Distribution[Any], value: float) -> tuple[float, float] | None:
    """The possible values on either side of one that cannot be drawn."""
    if (listed := support_of(law).listed) is not None:
        below, above = [x for x in listed if x < value], [x for x in listed if x > value]
        return (below[-1], above[0]) if below and above else None
    share = law.cdf(value)
    return (law.ppf(share - 1e-9), law.ppf(share + 1e-9)) if 1e-9 < share < 1 - 1e-9 else None
