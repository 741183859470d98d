"""Open and closed queueing networks, from stations and a routing matrix."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, field, frozen

from verides.authoring.addresses import by_address, changed, vet_addresses
from verides.authoring.constants import as_whole
from verides.authoring.keywords import run_settings
from verides.authoring.mistakes import (
    NotationError,
    here,
    vet_crowd,
    vet_name,
    vet_number,
    vet_time,
    vet_unique,
    written_at,
)
from verides.flow.routing import Routes, read_routes, vet_paths
from verides.flow.traffic import traffic_model
from verides.kernel.distributions import Constant, Distribution, Exponential, as_distribution
from verides.kernel.model import Model

_ADDRESSES = ("servers", "service", "arrivals")


def _servers(value: Any) -> Any:
    return math.inf if value is None else as_whole(value)


@frozen
class Station:
    """Servers that share one queue, first come first served."""

    name: str
    service: Any
    """A distribution of times, or one fixed time."""
    servers: Any = field(default=1, converter=_servers)
    """With `math.inf` or None, nobody waits: it is a delay station."""
    arrivals: Any = None
    """From outside: the rate of a Poisson stream, or a distribution of gaps."""
    place: str = field(factory=here, kw_only=True, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        with written_at(self.place):
            vet_name(self.name, "a station")
            vet_time(f"the service time of {self.name}", self.service)
            vet_number(f"servers at {self.name}", self.servers, least=1, whole=True, endless=True)
            if as_distribution(self.arrivals) is not None:
                vet_time(f"the gap between arrivals at {self.name}", self.arrivals)
                if self.gaps and self.gaps.high == 0:
                    raise NotationError(f"every gap between arrivals at {self.name} is 0")
            elif self.arrivals is not None:
                vet_number(f"the rate of arrivals at {self.name}", self.arrivals)

    @property
    def times(self) -> Distribution[Any]:
        law = as_distribution(self.service)
        return Constant(value=float(self.service)) if law is None else law

    @property
    def gaps(self) -> Distribution[Any] | None:
        law = as_distribution(self.arrivals)
        return law or (Exponential(rate=self.arrivals) if self.arrivals else None)


@frozen(kw_only=True, eq=False)
class QueueingNetwork:
    """The `origin` of a network's model."""

    stations: tuple[Station, ...]
    routes: Routes
    population: int | None = field(converter=as_whole)
    """None for an open network."""
    settings: Mapping[str, Any]
    """Keywords for an experiment."""
    name: str
    place: str = field(factory=here)

    def lowered(self) -> Model[Any]:
        with written_at(self.place):
            self._vet()
        return traffic_model(self)

    def _vet(self) -> None:
        entrances = [at for at, station in enumerate(self.stations) if station.gaps]
        if self.population is not None:
            vet_number("the population", self.population, least=1, whole=True)
            vet_crowd("the population", self.population)
            if entrances:
                station = self.stations[entrances[0]]
                raise NotationError(
                    f"{station.name} has arrivals, but a population makes the network closed. "
                    "Drop one or the other",
                    station.place,
                )
        elif not entrances:
            raise NotationError(
                "no job ever comes. Give a station `arrivals`, or the network a `population`"
            )
        vet_paths(self.routes, self.stations, entrances)

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        found = {} if self.population is None else {"population": self.population}
        return found | by_address(self.stations, _ADDRESSES)

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)

        stations = tuple(changed(station, _ADDRESSES, changes) for station in self.stations)
        population = changes.get("population", self.population)
        return evolve(self, stations=stations, population=population).lowered()


def Network(
    stations: Iterable[Station],
    routing: Any,
    *,
    population: int | None = None,
    until: float | None = None,
    warmup: float | None = None,
    reps: int | None = None,
    name: str = "model",
) -> Model[Any]:
    """The model of a queueing network, which is closed if it has a `population`.

    `routing[i][j]` is the chance of going from station i to station j, and the rest of a row
    leaves. It is a matrix in the order of `stations`, or a dict of dicts by name.
    """
    listed = tuple(stations) if isinstance(stations, Iterable) else ()
    if not (listed and all(isinstance(station, Station) for station in listed)):
        wrong = next((each for each in listed if not isinstance(each, Station)), stations)
        raise NotationError(f"a Network takes a list of Station(name, service), not {wrong!r}")
    vet_unique(listed, "stations")
    return QueueingNetwork(
        stations=listed,
        routes=read_routes(routing, [station.name for station in listed]),
        population=population,
        settings=run_settings(until, warmup, reps),
        name=name,
    ).lowered()
