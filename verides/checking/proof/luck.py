"""Draws that may take no time, but that cannot go on doing so.

A step is lucky if its chancy delays are a tick or more and its drawn inputs are not unusually
small. Whatever the state, that has at least a certain chance each time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from verides.checking.proof import floats
from verides.checking.proof.terms import BOOL, Term, all_of, implies
from verides.kernel.distributions import (
    Distribution,
    Erlang,
    Exponential,
    Sequence,
    Triangular,
    Uniform,
    Weibull,
)
from verides.kernel.errors import VeridesError

_LUCKY_STEPS = 200
"""How many of `burst_limit` steps must be lucky on average, so that bad luck cannot fill it."""
_A_TICK = 0.75


class Luck(NamedTuple):
    holds: Term
    chance: Callable[[], float]
    """A lower bound. It may be slow to work out, and is seldom needed."""

    def on(self, path: Term) -> Luck:
        return Luck(implies(path, self.holds), self.chance)


def lucky(lucks: Iterable[Luck], burst_limit: int) -> Term:
    """As many of these as will come true together often enough, the first first."""
    kept, chance = [], 1.0
    for luck in lucks:
        if (together := chance * luck.chance()) * burst_limit >= _LUCKY_STEPS:
            kept.append(luck.holds)
            chance = together
    return all_of(kept)


def of_delay(law: Distribution[Any], ticks: Term, per_unit: float, keyed: bool) -> Iterator[Luck]:
    """Each key of a stream starts a `Sequence` afresh, so only one without keys is used up."""
    if not (isinstance(law, Sequence) and (law.repeat or keyed)):
        yield Luck(ticks > 0, lambda: _above(law, _A_TICK / per_unit))


def of_input(law: Distribution[Any], drawn: Term) -> Iterator[Luck]:
    if law.numeric and drawn.sort is not BOOL and not (isinstance(law, Sequence) and law.repeat):
        mark = 0.0 if law.whole else law.typical / 4
        yield Luck(drawn > floats.constant(mark), lambda: _above(law, mark))


def of_discrete_input(law: Distribution[Any], drawn: Term, keyed: bool) -> Iterator[Luck]:
    """A continuous input has been seen as a sample already."""
    if not (law.continuous or (keyed and isinstance(law, Sequence))):
        yield from of_input(law, drawn)


def of_varying_input(kind: type, drawn: Term, low: Term, high: Term, scale: Term) -> Iterator[Luck]:
    """For the families in which no parameter makes a fair draw rare."""
    if kind in (Exponential, Erlang, Weibull):
        yield Luck(implies(floats.is_finite(scale), drawn * 4 >= scale), lambda: 1 / 3)
    elif kind in (Uniform, Triangular):
        yield Luck(implies((low >= 0) & floats.is_finite(high), drawn * 4 >= high), lambda: 1 / 2)


def _above(law: Distribution[Any], mark: float) -> float:
    """In the long run. A `Sequence` that has nothing to follow it ends the run."""
    while isinstance(law, Sequence):
        if law.repeat:
            return 0.0
        if law.then is None:
            return 1.0
        law = law.then
    try:
        return 1 - law.cdf(mark)
    except (VeridesError, ArithmeticError):
        return 0.0
