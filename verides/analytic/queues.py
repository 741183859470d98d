"""Which formula holds for a single queue."""

from __future__ import annotations

import math

from verides.analytic import priority, renewal
from verides.analytic.birth_death import BirthDeath
from verides.analytic.inversion import last_come_first
from verides.analytic.numbers import FULL_LOAD, ONE, ZERO, NoFormula, Overloaded
from verides.analytic.system import Answer, System, without_losses
from verides.analytic.waiting import Waiting


def solve(system: System) -> Answer:
    """Raises `Overloaded` or `NoFormula`."""
    if not all(time.mean for time in system.times):
        raise NoFormula("one of its times is always 0")
    is_poisson = all(each.gap.is_exponential for each in system.classes)
    services = [each.service for each in system.classes]
    if not is_poisson and _never_waits(system):
        return _undelayed(system)
    if system.is_endless and system.load > FULL_LOAD:
        raise Overloaded({"": float(system.load)})
    if _is_birth_death(system):
        return _birth_death(system)
    if not system.is_endless:
        raise NoFormula("with limited room, population or patience, none fits these times")
    if is_poisson and system.servers == 1:
        return priority.one_server(system)
    if is_poisson and len(services) == 1 and not services[0].scv:
        from verides.analytic import constant

        return constant.solve(system)
    if not all(service.is_exponential for service in services):
        raise NoFormula(
            "service that is not exponential needs Poisson arrivals and, unless it is "
            "constant, one server"
        )
    if len(services) == 1:
        return renewal.solve(system)
    if is_poisson and len({service.mean for service in services}) == 1:
        return priority.equal_servers(system)
    raise NoFormula("classes need Poisson arrivals and, with several servers, one service rate")


def approximate(system: System) -> Answer:
    """Allen and Cunneen's wait for G/G/c: that of M/M/c, times the mean of the two scvs."""
    if len(system.classes) > 1 or not system.is_endless or system.load > FULL_LOAD:
        raise NoFormula("it needs one class, and no limit on room, population or patience")
    gap, service = system.classes[0].gap, system.classes[0].service
    markov = BirthDeath(arrival=gap.rate, service=service.rate, servers=system.servers).measures()
    wait = markov["Wq"] * (gap.scv + service.scv) / 2
    measures = without_losses(gap.rate, service.mean, wait, system.servers)
    return Answer("the Allen-Cunneen approximation", measures, math.inf)


def _never_waits(system: System) -> bool:
    """Whether every service is over before the arrival that would need its server."""
    if system.population < math.inf or system.capacity < system.servers:
        return False
    if system.servers == math.inf:
        return True
    gap, service = system.classes[0].gap.law, system.classes[0].service.law
    return len(system.classes) == 1 and service.high * float(FULL_LOAD) <= system.servers * gap.low


def _undelayed(system: System) -> Answer:
    rate = sum((each.gap.rate for each in system.classes), ZERO)
    measures = without_losses(rate, system.work / rate, ZERO, system.servers)
    measures |= dict.fromkeys(("p_wait", "p_wait_offered", "p_abandon"), ZERO)
    first, *others = system.classes
    if not others and first.service.law.high <= first.gap.law.low:
        measures["p0"] = max(ZERO, 1 - system.work)
    elif not (others or any(time.law.random for time in system.times[:2])):
        measures["p0"] = ZERO
    measures |= priority.by_class(system, [ZERO] * len(system.classes), ONE)
    sensitivity = 2 + 2 / float(measures.get("p0") or 1)
    return Answer("Little's law, since nobody waits", measures, sensitivity, Waiting(ZERO, ONE))


def _is_birth_death(system: System) -> bool:
    """Whether the number present has the chain's distribution, as it may with other times too."""
    is_poisson = all(each.gap.is_exponential for each in system.classes)
    if system.servers >= system.most_present and is_poisson:
        return True  # Where nobody waits, only the mean service matters.
    if len(system.classes) > 1 or not all(time.is_exponential for time in system.times[1:]):
        return False
    # Where nobody is turned away, only the mean time that a member stays away matters.
    return is_poisson or system.capacity >= system.population < math.inf


def _birth_death(system: System) -> Answer:
    rate = sum((each.gap.rate for each in system.classes), ZERO)
    chain = BirthDeath(
        arrival=rate,
        service=rate / system.work,
        servers=system.servers,
        capacity=system.capacity,
        population=system.population,
        abandonment=system.patience.rate if system.patience else ZERO,
    )
    measures = chain.measures()
    admitted = measures["throughput"] / rate
    measures |= priority.by_class(system, [ZERO] * len(system.classes), admitted)
    waiting = None
    if system.order == "fifo" or not measures["p_wait"]:
        waiting = chain.waiting(measures["p_wait"])
    elif system.order == "lifo" and system.is_endless:
        waiting = last_come_first(measures["p_wait"], rate, rate / system.load)
    # A weight has as many factors as there are present.
    states = [float(measures["L"]), *(n for n in (system.servers, chain.top) if n < math.inf)]
    return Answer(_name(system), measures, 4 * (2 + max(states)), waiting)


def _name(system: System) -> str:
    if system.population < math.inf:
        is_loss = system.servers >= system.capacity < system.population
        return "the Engset formula" if is_loss else "the finite-source formula"
    if system.servers == math.inf:
        return "the formula for endless servers"
    if system.servers == system.capacity:
        return "the Erlang B formula"
    if system.patience:
        return "the Erlang A formula"
    servers = "1" if system.servers == 1 else "c"
    if system.capacity < math.inf:
        return f"the M/M/{servers}/K formula"
    return "the M/M/1 formula" if system.servers == 1 else "the Erlang C formula"
