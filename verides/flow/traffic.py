"""A network as a model. Its code is the same at any size: stations are rows of tables."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve, frozen

from verides.flow.routing import OUTSIDE
from verides.kernel.contracts import Count
from verides.kernel.distributions import Constant, Discrete, Distribution
from verides.kernel.effects import Effect, Outcome, observe, schedule
from verides.kernel.events import Chance, draws
from verides.kernel.families import Names, each
from verides.kernel.model import Model
from verides.kernel.plan import DEFAULT_BURST_LIMIT
from verides.kernel.statistics import Measures
from verides.kernel.values import Array, Queue

if TYPE_CHECKING:
    from verides.flow.network import QueueingNetwork

_ON_DEMAND = draws()
_UNLIMITED = 0


class Job(NamedTuple):
    born: float
    """When it entered the network or, in a closed one, began its cycle."""
    since: float
    """When it came to this station."""


@frozen
class StationState:
    busy: Count = 0
    waiting: Queue[Job] = Queue()
    arrived: Count = 0
    departed: Count = 0


@frozen
class Traffic:
    stations: Array[StationState]
    entered: Count = 0
    left: Count = 0
    queued: Count = 0
    """At all stations together, so that no claim has to add them up."""


def traffic_model(network: "QueueingNetwork") -> Model[Traffic]:
    stations, population = network.stations, network.population
    names = Names(station.name for station in stations)
    servers = tuple(_UNLIMITED if s.servers == math.inf else s.servers for s in stations)
    times = tuple(station.times for station in stations)
    routes = tuple(map(_next_station, network.routes))
    entrances = tuple((at, gaps) for at, s in enumerate(stations) if (gaps := s.gaps))

    def has_room(at: int, busy: int) -> bool:
        return servers[at] == _UNLIMITED or busy < servers[at]

    def serve(now: float, at: int, job: Job) -> list[Effect]:
        key = names.key(at)
        return [
            observe("*.Wq", now - job.since, key=key),
            schedule(finish, at, job, after=times[at], stream=("*.service", key)),
        ]

    def join(s: Traffic, now: float, at: int, born: float) -> tuple[Traffic, list[Effect]]:
        node, job, queued = s.stations[at], Job(born, now), s.queued
        if has_room(at, node.busy):
            busy, waiting, effects = node.busy + 1, node.waiting, serve(now, at, job)
        else:
            busy, waiting, effects, queued = node.busy, node.waiting.push(job), [], queued + 1
        node = StationState(busy, waiting, node.arrived + 1, node.departed)
        return evolve(s, stations=s.stations.set(at, node), queued=queued), effects

    def release(s: Traffic, now: float, at: int) -> tuple[Traffic, list[Effect]]:
        node, queued = s.stations[at], s.queued
        if node.waiting:
            job, waiting = node.waiting.pop()
            busy, effects, queued = node.busy, serve(now, at, job), queued - 1
        else:
            busy, waiting, effects = node.busy - 1, node.waiting, []
        node = StationState(busy, waiting, node.arrived, node.departed + 1)
        return evolve(s, stations=s.stations.set(at, node), queued=queued), effects

    def finish(
        s: Traffic, now: float, at: int, job: Job, *, chance: Chance = _ON_DEMAND
    ) -> Outcome[Traffic]:
        s, effects = release(s, now, at)
        effects.append(observe("*.W", now - job.since, key=names.key(at)))
        to, born = chance(routes[at], ("*.route", names.key(at))), job.born
        if population is None and to == OUTSIDE:
            return evolve(s, left=s.left + 1), [*effects, observe("W", now - born)]
        if population is not None and to == 0:
            effects.append(observe("W", now - born))
            born = now
        s, more = join(s, now, to, born)
        return s, effects + more

    def next_arrival(entrance: int) -> Effect:
        at, gaps = entrances[entrance]
        return schedule(arrive, entrance, after=gaps, stream=("*.arrivals", names.key(at)))

    def arrive(s: Traffic, now: float, entrance: int) -> Outcome[Traffic]:
        s, effects = join(evolve(s, entered=s.entered + 1), now, entrances[entrance][0], now)
        return s, [*effects, next_arrival(entrance)]

    def populate(s: Traffic, now: float) -> Outcome[Traffic]:
        s, effects = join(evolve(s, entered=s.entered + 1), now, 0, now)
        return s, [*effects, schedule(populate)] if s.entered < (population or 0) else effects

    def balances(s: Traffic, at: int) -> bool:
        node = s.stations[at]
        return node.arrived == node.departed + node.busy + len(node.waiting)

    def whole(s: Traffic) -> bool:
        return s.entered - s.left == population

    limited = tuple(at for at in range(len(stations)) if servers[at] != _UNLIMITED)

    def utilization(s: Traffic, member: int) -> float:
        at = member if len(limited) == len(servers) else limited[member]
        return s.stations[at].busy / servers[at]

    return Model(
        name=network.name,
        origin=network,
        initial=Traffic(Array([StationState()] * len(stations))),
        events=[populate, finish] if population else [finish, arrive],
        start=[schedule(populate)] if population else [*map(next_arrival, range(len(entrances)))],
        invariants={
            "no job is lost": lambda s, pending: s.entered == s.left + s.queued + pending(finish),
            "each station keeps its jobs": each(names, balances),
            "each station is within capacity": each(
                names, lambda s, at: has_room(at, s.stations[at].busy - 1)
            ),
            "no server idles while a job waits": each(
                names,
                lambda s, at: not (s.stations[at].waiting and has_room(at, s.stations[at].busy)),
            ),
        },
        settled={"the population is whole": whole} if population else {},
        averages={
            "L": lambda s: s.entered - s.left,
            "*.L": each(names, lambda s, at: s.stations[at].busy + len(s.stations[at].waiting)),
            "*.Lq": each(names, lambda s, at: len(s.stations[at].waiting)),
            "*.utilization": each(Names(stations[at].name for at in limited), utilization),
        },
        derived=_rates([station.name for station in stations], is_closed=bool(population)),
        burst_limit=DEFAULT_BURST_LIMIT + (population or 0),
    )


def _next_station(route: Mapping[int, float]) -> Distribution[int]:
    return Discrete(chances=route) if len(route) > 1 else Constant(value=next(iter(route)))


def _rates(names: list[str], is_closed: bool) -> dict[str, Callable[[Measures], Any]]:
    """Each is a count of the stays that ended in the window, over time or over whole jobs."""
    jobs = f"{names[0]}.W" if is_closed else "W"

    def throughput(stays: str, measures: Measures) -> float:
        return (measures[stays].count or 0) / measures.elapsed

    def visits(stays: str, measures: Measures) -> float:
        return (measures[stays].count or 0) / (measures[jobs].count or 0)

    return {
        "throughput": partial(throughput, jobs),
        **{f"{name}.throughput": partial(throughput, f"{name}.W") for name in names},
        **{f"{name}.visits": partial(visits, f"{name}.W") for name in names},
    }
