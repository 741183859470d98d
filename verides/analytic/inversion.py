"""Waits that are known by a Laplace transform, or by Erlang's series for a constant service."""

from __future__ import annotations

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache

from verides.analytic.numbers import ONE, ZERO, NoFormula, precisely
from verides.analytic.times import Time, transforms
from verides.analytic.waiting import Waiting
from verides.kernel import distributions as laws

_ORDERS = (16, 20, 28, 40, 56)
_AGREEMENT = 1e-11
_LONGEST_SERIES = 60
"""In services. Beyond that the tail is one exponential, to far more digits than a double has."""


def last_come_first(chance: Decimal, arrival: Decimal, rate: Decimal) -> Waiting:
    """In M/M/c such a wait is a busy period of one server who has the rate of them all."""

    def busy_period(s: Decimal) -> Decimal:
        total = arrival + rate + s
        return 2 * rate / (total + (total**2 - 4 * arrival * rate).sqrt())

    return _Inverted(chance, rate - arrival, busy_period)


def one_server(load: Decimal, service: Time) -> Waiting | None:
    """M/G/1 in order of arrival, where the service is constant or has a smooth transform."""
    rate = (1 - load) / service.residual
    if service.law.low == service.law.high:
        return _Constant(load, rate, service.mean)
    if not isinstance(service.law, laws.Erlang | laws.Gamma | laws.Hyperexponential):
        return None
    (transform,) = transforms(service)

    def pollaczek_khinchine(s: Decimal) -> Decimal:
        residual = (1 - transform.at(s * service.mean)) / (s * service.mean)
        return (1 - load) * residual / (1 - load * residual)

    return _Inverted(load, rate, pollaczek_khinchine)


class _Inverted(Waiting):
    """By Gaver and Stehfest's sum, of rising order until two agree."""

    def __init__(self, chance: Decimal, rate: Decimal, transform: Callable[[Decimal], Decimal]):
        super().__init__(chance, rate)
        self._transform = transform

    def _outlasts(self, time: float) -> float:
        with precisely(), decimal.localcontext() as wider:
            before = math.inf
            for order in _ORDERS:
                wider.prec = 30 + 3 * order
                step = Decimal(2).ln() / Decimal(time)
                terms = enumerate(_weights(order), 1)
                found = float(sum(w * (1 - self._transform(k * step)) / k for k, w in terms))
                if abs(found - before) <= _AGREEMENT:
                    return found
                before = found
        raise NoFormula("the transform of the wait cannot be inverted closely enough")


@cache
def _weights(order: int) -> list[Decimal]:
    def weight(k: int) -> Decimal:
        terms = (
            j ** (order + 1) * math.comb(order, j) * math.comb(2 * j, j) * math.comb(j, k - j)
            for j in range((k + 1) // 2, min(k, order) + 1)
        )
        exact = Fraction(sum(terms), math.factorial(order)) * (-1) ** (order + k)
        return Decimal(exact.numerator) / Decimal(exact.denominator)

    return [weight(k) for k in range(1, 2 * order + 1)]


class _Constant(Waiting):
    def __init__(self, load: Decimal, rate: Decimal, service: Decimal) -> None:
        super().__init__(load, rate)
        self._service = service

    def _outlasts(self, time: float) -> float:
        with precisely(), decimal.localcontext() as wider:
            wider.prec += 2 * _LONGEST_SERIES
            services, last = Decimal(time) / self._service, Decimal(_LONGEST_SERIES)
            tail = self._series(min(services, last))
            if services > last and tail > Decimal("1e-100"):
                tail *= (tail / self._series(last - 1)) ** (services - last)
            return float(tail / self.chance)

    def _series(self, services: Decimal) -> Decimal:
        load, total = self.chance, ZERO
        factor, decay = (load * services).exp(), (-load).exp()
        for k in range(int(services) + 1):
            total += factor * ((load * (k - services)) ** k if k else ONE)
            factor *= decay / (k + 1)
        return 1 - (1 - load) * total
