"""G/M/c, by the chain at arrivals and Takács's solution of it."""

from __future__ import annotations

from decimal import Decimal

from verides.analytic.numbers import ONE, ZERO, NoFormula, keep_time
from verides.analytic.system import Answer, System, without_losses
from verides.analytic.times import Transform, transforms
from verides.analytic.waiting import Waiting

_TOLERATED = 1e-4
"""The relative error beyond which a measure is not given."""


def solve(system: System) -> Answer:
    finest, *coarser = transforms(system.classes[0].gap)
    measures, errors, waiting = _measures(system, finest)
    for transform in coarser:
        rough, *_ = _measures(system, transform)
        for name in errors:
            errors[name] += 2 * abs(float(rough[name] - measures[name]))
    kept = {n: value for n, value in measures.items() if errors[n] <= _TOLERATED * float(value)}
    if "Wq" not in kept:
        raise NoFormula("the transform of the gaps cannot be integrated closely enough")
    name = "the G/M/1 formula" if system.servers == 1 else "Takács's formula for G/M/c"
    sensitivity = 4 * (system.servers + float(measures["L"] + 1 / (1 - system.load)))
    return Answer(name, kept, sensitivity, waiting if system.order == "fifo" else None, errors)


def _measures(
    system: System, transform: Transform
) -> tuple[dict[str, Decimal], dict[str, float], Waiting]:
    (stream,), servers = system.classes, int(system.servers)
    work, load, noise = system.work, system.load, Decimal(10) ** -(transform.digits // 2)

    def outlasted(busy: Decimal | int) -> Decimal:
        """The chance that none of so many services ends within a gap."""
        keep_time()
        return transform.at(busy / work)

    # The number found waiting is geometric, and `falls` is 1 less its ratio.
    low, falls = ZERO, ONE
    while falls - low > max(falls * noise, noise) * noise:
        middle = (low + falls) / 2
        low, falls = (middle, falls) if 1 - outlasted(servers * middle) > middle else (low, middle)
    if falls < noise:
        raise NoFormula("the load is too near 1")

    terms, products, ways = [], [ONE], ONE
    for j in range(1, servers + 1):
        kept = outlasted(j)
        ways = ways * (servers - j + 1) / j
        products.append(products[-1] * kept / (1 - kept))
        # The quotient has a removable singularity, which is stepped round.
        near = j if abs(servers * falls - j) > j * noise else j * (1 - 2 * noise)
        gone = 1 - (kept if near == j else outlasted(near))
        quotient = (servers * gone - near) / (servers * falls - near)
        terms.append(ways / (products[-1] * (1 - kept)) * quotient)
    scale = 1 / (1 / falls + sum(terms))
    chance, rate = scale / falls, servers * stream.service.rate * falls
    measures = without_losses(stream.gap.rate, stream.service.mean, chance / rate, servers)
    measures["p_wait"] = chance
    nearest = max(round(servers * falls), 1)
    clearance = min(max(abs(servers * falls / nearest - 1), noise), ONE)
    relative = 8 * float(noise**2 / clearance * (servers + 1 / falls))
    errors = dict.fromkeys(measures, 0.0)
    errors |= {name: relative * float(measures[name]) for name in ("L", "Lq", "W", "Wq", "p_wait")}
    if servers == 1:
        return measures | {"p0": 1 - load}, errors | {"p0": 0.0}, Waiting(chance, rate)

    # Time averages follow from the binomial moments at arrivals, by the balance at each level.
    empty, size, rest = 1 - load * chance, ONE, ZERO
    for r in reversed(range(servers)):
        rest += terms[r]
        part = work * scale * products[r] * rest / (r + 1)
        empty, size = empty + (part if r % 2 else -part), size + part
    measures["p0"], errors["p0"] = empty, relative * float(size)
    return measures, errors, Waiting(chance, rate)
