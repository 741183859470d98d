"""A network's formula, under the names of its measures."""

from __future__ import annotations

import math
from decimal import Decimal

from verides.analytic import queues
from verides.analytic.networks import Centre, solve_closed, solve_open
from verides.analytic.numbers import ONE, ROUNDING, ZERO, Overloaded
from verides.analytic.system import Answer, Stream, System
from verides.analytic.times import Time, time_of
from verides.analytic.visits import visit_ratios
from verides.exact.result import Solution, Value
from verides.exact.values import value, value_of, weighted
from verides.flow.network import QueueingNetwork
from verides.flow.routing import OUTSIDE


def solve(network: QueueingNetwork) -> Solution:
    stations = network.stations
    services = [time_of(station.times) for station in stations]
    gaps = {at: time_of(law) for at, station in enumerate(stations) if (law := station.gaps)}
    rate = sum((gap.rate for gap in gaps.values()), ZERO)
    visits = _visits(network, {at: float(gap.rate / rate) for at, gap in gaps.items()})
    centres = [
        Centre(station.name, station.servers, [(count, time)])
        for station, count, time in zip(stations, visits, services, strict=True)
    ]
    if network.population is not None:
        answers = solve_closed(centres, network.population)
    elif len(stations) == 1 and list(network.routes[0]) == [OUTSIDE]:
        answers = [_lone(centres[0], gaps[0], services[0])]
    else:
        answers = solve_open(centres, rate, all(gap.is_exponential for gap in gaps.values()))

    routing = 4 * len(stations) * ROUNDING
    doubt = routing + max(time.doubt for time in (*services, *gaps.values()))
    own: dict[str, Value] = {}
    for centre, answer in zip(centres, answers, strict=True):
        names = ["utilization"] * (centre.servers < math.inf) + ["L", "Lq", "W", "Wq", "throughput"]
        own |= {f"{centre.name}.{name}": value_of(answer, name, doubt) for name in names}
        own[f"{centre.name}.visits"] = value(centre.count, routing * float(centre.count))
    whole = {
        "L": weighted(((ONE, own[f"{centre.name}.L"]) for centre in centres), 0.0),
        "W": weighted(((centre.count, own[f"{centre.name}.W"]) for centre in centres), routing),
        "throughput": value(rate, doubt * float(rate)),
    }
    if network.population is not None:
        whole["L"] = Value(float(network.population), 0.0)
        whole["throughput"] = own[f"{stations[0].name}.throughput"]
    return Solution(method="formula", description=answers[0].description, measures=whole | own)


def _visits(network: QueueingNetwork, entrances: dict[int, float]) -> list[Decimal]:
    """An open network is closed through one more place, which is the outside."""
    if network.population is not None:
        return visit_ratios(network.routes)
    routes = [
        {to - OUTSIDE: p for to, p in route.items()} for route in (entrances, *network.routes)
    ]
    return visit_ratios(routes)[1:]


def _lone(centre: Centre, gap: Time, service: Time) -> Answer:
    try:
        return queues.solve(System(classes=(Stream(gap, service),), servers=centre.servers))
    except Overloaded as overload:
        raise Overloaded({centre.name: overload.loads[""]}) from None
