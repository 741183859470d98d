"""Product-form networks, from each station's visits and mean service."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from operator import mul

from attrs import frozen

from verides.analytic.birth_death import BirthDeath
from verides.analytic.numbers import FULL_LOAD, ONE, ZERO, NoFormula, Overloaded, keep_time
from verides.analytic.system import Answer, without_losses
from verides.analytic.times import Time

_MOST_JOBS = 1_000_000


@frozen
class Centre:
    name: str
    servers: float
    visits: Sequence[tuple[Decimal, Time]]
    """How often one job has each kind of service here."""

    @property
    def count(self) -> Decimal:
        return sum((count for count, _ in self.visits), ZERO)

    @property
    def demand(self) -> Decimal:
        return sum((count * time.mean for count, time in self.visits), ZERO)

    @property
    def service(self) -> Decimal:
        return self.demand / self.count

    @property
    def has_product_form(self) -> bool:
        """Where jobs can wait, every service must be the same exponential."""
        times = [time for _, time in self.visits]
        is_same = all(time.is_exponential and time.mean == times[0].mean for time in times)
        return is_same or self.servers == math.inf


def solve_open(centres: Sequence[Centre], rate: Decimal, is_poisson: bool) -> list[Answer]:
    """Jackson's theorem: each station is on its own an M/M/c queue."""
    overloaded = {}
    for centre in centres:
        load = rate * centre.demand / Decimal(centre.servers)
        # Clockwork alone can keep up with a load of exactly 1.
        is_random = is_poisson or any(time.law.random for _, time in centre.visits)
        if load > (FULL_LOAD if is_random else 1 / FULL_LOAD):
            overloaded[centre.name] = float(load)
    if overloaded:
        raise Overloaded(overloaded)
    if not is_poisson:
        raise NoFormula("a network's arrivals must be Poisson")
    _vet(centres)
    answers = []
    for centre in centres:
        keep_time()
        own, wait, sensitivity = rate * centre.count, ZERO, 4.0
        if centre.servers < math.inf:
            chain = BirthDeath(arrival=own, service=1 / centre.service, servers=centre.servers)
            found = chain.measures()
            wait, sensitivity = (
                found["Wq"],
                4 * (centre.servers + 1 / float(1 - found["utilization"])),
            )
        measures = without_losses(own, centre.service, wait, centre.servers)
        answers.append(Answer("Jackson's theorem", measures, sensitivity))
    return answers


def solve_closed(centres: Sequence[Centre], population: int) -> list[Answer]:
    """By convolution. It only adds and multiplies, so no digits cancel at any size."""
    queues = {at: centre for at, centre in enumerate(centres) if centre.servers < population}
    _vet(list(queues.values()))
    if population > _MOST_JOBS:
        raise NoFormula(f"the population is above {_MOST_JOBS:,}")
    away = sum((centre.demand for at, centre in enumerate(centres) if at not in queues), ZERO)
    if not (away or queues):
        raise NoFormula("a cycle takes no time")
    lines, rate = {}, ZERO if queues else population / away
    listed = list(queues.values())
    others = _all_but_each(listed, _weights(away, math.inf, population))
    for (at, centre), rest in zip(queues.items(), others, strict=True):
        servers = int(centre.servers)
        weights = list(map(mul, _weights(centre.demand, servers, population), reversed(rest)))
        whole = sum(weights, ZERO)
        lines[at] = sum(map(mul, weights[servers:], range(population)), ZERO) / whole
        rate = (
            rate or sum(min(n, servers) * w for n, w in enumerate(weights)) / whole / centre.demand
        )
    answers = []
    for at, centre in enumerate(centres):
        own = rate * centre.count
        measures = without_losses(own, centre.service, lines.get(at, ZERO) / own, centre.servers)
        answers.append(Answer("the product form of a closed network", measures, 4.0 * population))
    return answers


def _vet(centres: Sequence[Centre]) -> None:
    for centre in centres:
        if not centre.has_product_form:
            raise NoFormula(f"the service at {centre.name} is not one exponential distribution")


def _weights(demand: Decimal, servers: float, most: int) -> list[Decimal]:
    growths = (demand / (n if n < servers else int(servers)) for n in range(1, most + 1))
    return list(accumulate(growths, mul, initial=ONE))


def _all_but_each(centres: Sequence[Centre], rest: list[Decimal]) -> Iterator[list[Decimal]]:
    """For each centre, the weights of so many jobs being anywhere else. Halves share their work."""
    if len(centres) <= 1:
        yield from [rest] * len(centres)
        return
    left, right = centres[: len(centres) // 2], centres[len(centres) // 2 :]
    for kept, folded in ((left, right), (right, left)):
        weights = rest
        for centre in folded:
            weights = _with(centre, weights)
        yield from _all_but_each(kept, weights)


def _with(centre: Centre, rest: list[Decimal]) -> list[Decimal]:
    """The convolution. Once every server is busy the weights are geometric, and so recur."""
    keep_time()
    servers, demand = int(centre.servers), centre.demand
    *head, last = _weights(demand, servers, servers - 1)
    ratio = demand / servers
    tails = list(accumulate(rest, lambda tail, weight: tail * ratio + weight))
    if not head:
        return tails
    total = [ZERO] * len(head) + [last * tail for tail in tails[: -len(head)]]
    for shift, factor in enumerate(head):
        keep_time()
        total[shift:] = [sofar + factor * w for sofar, w in zip(total[shift:], rest, strict=False)]
    return total
