"""M/M/c/K/N+M as one birth-death chain, of which the Erlang formulas are special cases.

Its weights rise to one peak and fall, so each stretch is summed outward from its own peak until
the terms no longer count. The cost is about the square root of the numbers present.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice, pairwise
from typing import NamedTuple

from attrs import frozen

from verides.analytic.numbers import ONE, ZERO, NoFormula, keep_time, least, rising
from verides.analytic.waiting import Waiting, WaitInOrder

_NEGLIGIBLE = Decimal("1e-32")
_MOST_PLACES = 200_000
"""In a line whose waiting-time distribution is worked out."""


class _Stretch(NamedTuple):
    first: int
    end: float
    mass: Decimal
    moment: Decimal
    """About `first`."""


@frozen(kw_only=True)
class BirthDeath:
    """It must have a steady state. A count is an int, or `math.inf`."""

    arrival: Decimal
    service: Decimal
    servers: float
    capacity: float = math.inf
    population: float = math.inf
    abandonment: Decimal = ZERO

    @property
    def top(self) -> float:
        return min(self.capacity, self.population)

    @property
    def _is_geometric(self) -> bool:
        """Once every server is busy."""
        return self.population == math.inf and not self.abandonment

    def _busy(self, n: int) -> int:
        return n if n < self.servers else int(self.servers)

    def _attempts(self, n: int) -> Decimal:
        if self.population == math.inf:
            return self.arrival
        return self.arrival * (int(self.population) - n)

    def _growth(self, n: int) -> Decimal:
        """The weight of n + 1 over that of n."""
        busy = self._busy(n + 1)
        return self._attempts(n) / (busy * self.service + (n + 1 - busy) * self.abandonment)

    def _weight(self, n: int) -> Decimal:
        busy = self._busy(n)
        waiting, serving = n - busy, busy * self.service
        weight = (self.arrival / self.service) ** busy / rising(1, busy)
        if self.population < math.inf:
            weight *= rising(int(self.population) - n + 1, n)
        if waiting and self.abandonment:
            weight *= (self.arrival / self.abandonment) ** waiting
            return weight / rising(serving / self.abandonment + 1, waiting)
        return weight * (self.arrival / serving) ** waiting if waiting else weight

    def _terms(self, first: int, end: float) -> Iterator[tuple[int, Decimal]]:
        """The states from `first` to below `end` that count, with their weights."""
        peak = least(lambda n: self._growth(n) < 1, first, end - 1)
        highest = self._weight(peak)
        floor = highest * _NEGLIGIBLE
        yield peak, highest
        for step in (1, -1):
            n, weight = peak, highest
            while first <= n + step < end and weight > floor:
                weight = weight * self._growth(n) if step > 0 else weight / self._growth(n - 1)
                n += step
                if not n % 4096:
                    keep_time()
                yield n, weight

    def _stretch(self, first: int, end: float) -> _Stretch:
        if first >= self.servers and self._is_geometric:
            mass, moment = _geometric(self._growth(first), end - first)
            weight = self._weight(first)
            return _Stretch(first, end, weight * mass, weight * moment)
        mass = moment = ZERO
        for n, weight in self._terms(first, end):
            mass += weight
            moment += (n - first) * weight
        return _Stretch(first, end, mass, moment)

    def measures(self) -> dict[str, Decimal]:
        servers, top = self.servers, self.top
        edges = sorted({min(edge, top + 1) for edge in (0, 1, servers, servers + 1, top, top + 1)})
        stretches = [self._stretch(int(first), end) for first, end in pairwise(edges)]
        whole = sum(each.mass for each in stretches)

        def mean(value: Callable[[int], Decimal | int]) -> Decimal:
            """Of a function that is linear on each stretch."""
            total = ZERO
            for first, end, mass, moment in stretches:
                slope = value(first + 1) - value(first) if end > first + 1 else 0
                total += value(first) * mass + slope * moment
            return total / whole

        offered = mean(self._attempts)
        admitted = mean(lambda n: self._attempts(n) * (n < top))
        delayed = mean(lambda n: self._attempts(n) * (servers <= n < top))
        busy, waiting = mean(self._busy), mean(lambda n: n - self._busy(n))
        return {
            "utilization": busy / Decimal(servers),
            "L": busy + waiting,
            "Lq": waiting,
            "W": (busy + waiting) / admitted,
            "Wq": waiting / admitted,
            "throughput": busy * self.service,
            "p0": mean(lambda n: n == 0),
            "p_wait": delayed / admitted,
            "p_block": mean(lambda n: self._attempts(n) * (n == top)) / offered,
            "p_wait_offered": delayed / offered,
            "p_full": mean(lambda n: n == top),
            "p_abandon": waiting * self.abandonment / offered,
        }

    def waiting(self, chance: Decimal) -> Waiting:
        """In order of arrival, given the chance of waiting at all."""
        if not chance:
            return Waiting(ZERO, ONE)
        rate = int(self.servers) * self.service
        if self._is_geometric and self.top == math.inf:
            return Waiting(chance, rate - self.arrival)
        return WaitInOrder(chance, rate, self.abandonment, self._ahead)

    def _ahead(self) -> tuple[int, list[Decimal]]:
        """How many an arrival finds waiting, if it must wait too."""
        terms = sorted(islice(self._terms(int(self.servers), self.top), _MOST_PLACES))
        if len(terms) == _MOST_PLACES:
            raise NoFormula("the line has too many places to follow a wait through it")
        return terms[0][0] - int(self.servers), [self._attempts(n) * weight for n, weight in terms]


def _geometric(ratio: Decimal, terms: float) -> tuple[Decimal, Decimal]:
    """The sums of ratio**j and of j ratio**j, by doubling, which serves a ratio of 1 too."""
    if terms == math.inf:
        return 1 / (1 - ratio), ratio / (1 - ratio) ** 2
    mass, moment, power, done = ZERO, ZERO, ONE, 0
    for bit in f"{int(terms):b}":
        mass, moment = mass + power * mass, moment + power * (moment + done * mass)
        power, done = power * power, 2 * done
        if bit == "1":
            mass, moment, power, done = mass + power, moment + done * power, power * ratio, done + 1
    return mass, moment
