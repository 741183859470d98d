"""The distribution of an admitted customer's wait."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from verides.analytic.numbers import ONE, ZERO, precisely, rising
from verides.kernel.errors import ModelError

_NEGLIGIBLE = 1e-25
_QUANTILE_PRECISION = 1e-12


class Waiting:
    """No wait or, with `chance`, an exponential one."""

    def __init__(self, chance: Decimal, rate: Decimal) -> None:
        self.chance, self.rate = chance, rate

    def tail(self, time: float) -> float:
        """The chance of waiting longer than this. It is 0 only if that cannot happen."""
        if math.isnan(time):
            raise ModelError("a wait is a number, not nan")
        if time < 0:
            return 1.0
        if time == math.inf or not self.chance:
            return 0.0
        share = self._outlasts(time) if time else 1.0
        return max(float(self.chance) * min(share, 1.0), math.ulp(0))

    def cdf(self, time: float) -> float:
        return 1 - self.tail(time)

    def quantile(self, share: float) -> float:
        """The least time within which this share of waits end."""
        if not 0 <= share < 1:
            raise ModelError(f"a quantile is from 0 to below 1, not {share!r}")
        if self.tail(0) <= 1 - share:
            return 0.0

        def excess(time: float) -> float:
            return math.log(self.tail(time)) - math.log1p(-share)

        # The logarithm of a tail is nearly straight, so false position needs few steps.
        (old, at_old), new = (0.0, excess(0)), 1 / float(self.rate)
        while (at_new := excess(new)) > 0:
            old, at_old, new = new, at_new, 2 * new
        while abs(at_new) > _QUANTILE_PRECISION and abs(new - old) > _QUANTILE_PRECISION * new:
            guess = (old * at_new - new * at_old) / (at_new - at_old)
            at_guess = excess(guess)
            old, at_old = (new, at_new) if at_guess * at_new < 0 else (old, at_old / 2)
            new, at_new = guess, at_guess
        return new

    def _outlasts(self, time: float) -> float:
        return math.exp(-float(self.rate) * time)


class WaitInOrder(Waiting):
    """A wait in order of arrival. It ends on being served, or on giving up."""

    def __init__(
        self,
        chance: Decimal,
        rate: Decimal,
        abandonment: Decimal,
        ahead: Callable[[], tuple[int, Sequence[Decimal]]],
    ) -> None:
        """`rate` is of all servers. `ahead` gives the fewest found waiting, and weights on."""
        super().__init__(chance, rate)
        self.abandonment, self._ahead = abandonment, ahead

    @cached_property
    def _at_least(self) -> tuple[int, list[float]]:
        with precisely():
            fewest, weights = self._ahead()
            sums = list(accumulate(reversed(weights)))
            return fewest, [float(each / sums[-1]) for each in reversed(sums)]

    def _outlasts(self, time: float) -> float:
        """The moves up the line by this time are negative binomial, or Poisson if all stay."""
        fewest, at_least = self._at_least
        most = fewest + len(at_least) - 1
        rate, leaving = float(self.rate), float(self.abandonment)
        span = -math.expm1(-leaving * time) / leaving if leaving else time
        stays = math.exp(-leaving * time)
        if not stays:
            return 0.0
        start = int(max(0.0, min((rate - leaving) * span / stays, most)))
        first, total = self._chance_of_moves(start, time), 0.0
        moves, term = start, first
        while moves <= most and term > first * _NEGLIGIBLE:
            total += term * at_least[max(0, moves - fewest)]
            term *= (rate + moves * leaving) * span / (moves + 1)
            moves += 1
        moves, term = start, first
        while moves > 0 and term > first * _NEGLIGIBLE:
            moves -= 1
            term *= (moves + 1) / ((rate + moves * leaving) * span)
            total += term * at_least[max(0, moves - fewest)]
        return stays * total

    def _chance_of_moves(self, moves: int, time: float) -> float:
        with precisely():
            rate, leaving, t = self.rate, self.abandonment, Decimal(time)
            if not moves:
                ways = ONE
            elif leaving * t > Decimal("1e-30"):
                ways = rising(rate / leaving, moves) * (1 - (-leaving * t).exp()) ** moves
            else:
                ways = (rate * t) ** moves
            return float(ways / rising(1, moves) * (-rate * t).exp())

    def parts(self) -> tuple[Decimal, Decimal]:
        """The mean wait, as the part of those who are served and that of those who give up."""
        fewest, weights = self._ahead()
        served = lost = ZERO
        passage = stages = ZERO
        for ahead in range(fewest + len(weights)):
            # One who is ever served has then passed each place; one who gives up did so at one.
            leaving = self.rate + (ahead + 1) * self.abandonment
            passage += 1 / leaving
            stages += (ahead + 1) / leaving
            if ahead >= fewest:
                served += weights[ahead - fewest] * self.rate / leaving * passage
                lost += weights[ahead - fewest] * self.abandonment / leaving * stages
        scale = self.chance / sum(weights)
        return served * scale, lost * scale
