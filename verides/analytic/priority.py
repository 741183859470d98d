"""Poisson arrivals in classes of priority. With one class, this is Pollaczek and Khinchine."""

from __future__ import annotations

from decimal import Decimal
from itertools import accumulate, pairwise

from attrs import evolve

from verides.analytic import inversion
from verides.analytic.birth_death import BirthDeath
from verides.analytic.numbers import ZERO
from verides.analytic.system import Answer, System, without_losses


def one_server(system: System) -> Answer:
    """Any distributions of service."""
    residuals = [each.work * each.service.residual for each in system.classes]
    waits = []
    for rank, (above, through) in enumerate(_loads(system)):
        in_the_way = sum(residuals[: rank + 1] if system.is_preemptive else residuals, ZERO)
        interrupted = system.classes[rank].service.mean * above if system.is_preemptive else ZERO
        waits.append((in_the_way / (1 - through) + interrupted) / (1 - above))
    answer = _answer(system, waits, {"p0": 1 - system.load, "p_wait": system.load})
    if len(waits) > 1 or system.order != "fifo":
        return answer
    return evolve(answer, waiting=inversion.one_server(system.load, system.classes[0].service))


def equal_servers(system: System) -> Answer:
    """Exponential service, at the same rate for every class."""
    service = system.classes[0].service.rate
    full = int(system.servers) * service

    def merged(load: Decimal) -> dict[str, Decimal]:
        return BirthDeath(arrival=load * full, service=service, servers=system.servers).measures()

    whole, loads = merged(system.load), _loads(system)
    if system.is_preemptive:
        lines = pairwise([ZERO, *(merged(through)["Lq"] for _, through in loads)])
        waits = [(b - a) * c.gap.mean for (a, b), c in zip(lines, system.classes, strict=True)]
    else:
        waits = [whole["p_wait"] / full / (1 - above) / (1 - through) for above, through in loads]
    return _answer(system, waits, {name: whole[name] for name in ("p0", "p_wait")})


def by_class(system: System, waits: list[Decimal], admitted: Decimal) -> dict[str, Decimal]:
    """`admitted` is the share of each class that gets in."""
    found: dict[str, Decimal] = {}
    for rank, (each, wait) in enumerate(zip(system.classes, waits, strict=True), 1):
        own = without_losses(each.gap.rate * admitted, each.service.mean, wait, system.servers)
        found |= {f"{name}[{rank}]": own[name] for name in ("utilization", "L", "Lq", "W", "Wq")}
    return found if len(waits) > 1 else {}


def _loads(system: System) -> list[tuple[Decimal, Decimal]]:
    """For each class, the load of those above it, and the same with its own."""
    shares = (each.work / int(system.servers) for each in system.classes)
    return list(pairwise(accumulate(shares, initial=ZERO)))


def _answer(system: System, waits: list[Decimal], chances: dict[str, Decimal]) -> Answer:
    rates = [each.gap.rate for each in system.classes]
    rate = sum(rates, ZERO)
    wait = sum(own * each for own, each in zip(rates, waits, strict=True)) / rate
    measures = without_losses(rate, system.work / rate, wait, system.servers) | chances
    if len(waits) == 1:
        name = "the Pollaczek-Khinchine formula"
    else:
        name = "the pre-emptive resume formula" if system.is_preemptive else "Cobham's formula"
    sensitivity = 4 * (system.servers + float(1 / (1 - system.load)))
    return Answer(name, measures | by_class(system, waits, Decimal(1)), sensitivity)
