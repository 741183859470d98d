"""A network's routing: reading a matrix or a dict, and refusing paths that cannot be meant."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from verides.authoring.mistakes import NotationError
from verides.authoring.paths import reached
from verides.kernel.distributions.parameters import SUM_TOLERANCE
from verides.kernel.spelling import hint

if TYPE_CHECKING:
    from verides.flow.network import Station

OUTSIDE = -1
Routes: TypeAlias = tuple[Mapping[int, float], ...]
"""For each station, the chance of each next one, or of OUTSIDE. They are above 0 and sum to 1."""


def read_routes(routing: Any, names: Sequence[str]) -> Routes:
    places = {name: at for at, name in enumerate(names)}
    rows = dict(_entries(routing, places, "the routing", "rows"))
    return tuple(_route(rows.get(at, {}), name, names, places) for name, at in places.items())


def _entries(
    given: Any, places: Mapping[str, int], what: str, parts: str
) -> Iterable[tuple[int, Any]]:
    """The parts of a list or a dict, each with the number of its station."""
    given = given.tolist() if hasattr(given, "tolist") and not hasattr(given, "items") else given
    if hasattr(given, "items"):
        for name, _ in given.items():
            if name not in places:
                close = hint(str(name), places) or f" The first is named {next(iter(places))}."
                close += " Whatever a row leaves of 1 is the chance of leaving." * (
                    str(name).lower() in ("exit", "out", "leave", "sink", "done")
                )
                raise NotationError(f"{what} names {name!r}, which is not a station.{close}")
        return [(places[name], part) for name, part in given.items()]
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Set):
        raise NotationError(
            f"{what} is a list in the order of the stations, or a dict by name, not {given!r}"
        )
    if len(listed := list(given)) != len(places):
        raise NotationError(
            f"{what} needs {len(places)} {parts}, one for each station, but has {len(listed)}. "
            "Leaving takes no entry: it is the rest of a row"
        )
    return enumerate(listed)


def _route(
    row: Any, name: str, names: Sequence[str], places: Mapping[str, int]
) -> dict[int, float]:
    route = {}
    for to, chance in _entries(row, places, f"the routing from {name}", "chances"):
        is_number = type(chance) is float or isinstance(chance, Real)
        if not (is_number and 0 <= chance <= 1 + SUM_TOLERANCE):
            percent = ". Write a percentage as a fraction" * (is_number and 1 < chance <= 100)
            raise NotationError(
                f"the chance of going from {name} to {names[to]} is from 0 to 1, "
                f"not {chance!r}{percent}"
            )
        if chance:
            route[to] = min(float(chance), 1.0)
    total = math.fsum(route.values())
    if total > 1 + SUM_TOLERANCE:
        raise NotationError(
            f"the chances of going on from {name} sum to {total:.12g}, which is above 1. "
            "A row says where jobs go from a station: is the matrix transposed?"
        )
    if total < 1 - SUM_TOLERANCE:
        return {**dict(sorted(route.items())), OUTSIDE: 1 - total}
    return {to: route[to] / total for to in sorted(route)}


def vet_paths(routes: Routes, stations: Sequence[Station], entrances: Sequence[int]) -> None:
    """Without entrances the network is closed, and its jobs start at the first station."""
    for station, route in zip(stations, routes, strict=True):
        if OUTSIDE in route and not entrances:
            raise NotationError(
                f"a closed network loses no job, but the chances of going on from {station.name} "
                f"sum to {1 - route[OUTSIDE]:.12g}. Make them sum to 1, writing a third as 1/3"
            )
    arrows = [(at, to) for at, route in enumerate(routes) for to in route]
    first = stations[0].name
    visited = reached(entrances or [0], arrows)
    ending = reached([OUTSIDE if entrances else 0], [(to, at) for at, to in arrows])
    for at, station in enumerate(stations):
        if at not in visited:
            start = "" if entrances else f" from {first}, where all start"
            mend = "Route some there, give it arrivals," if entrances else "Route some there,"
            raise NotationError(
                f"no job can reach {station.name}{start}. {mend} or remove it", station.place
            )
    for at, station in enumerate(stations):
        if at not in ending and entrances:
            raise NotationError(
                f"a job at {station.name} can never leave. Let a row on its way sum to less "
                "than 1, or close the network with a `population`"
            )
        if at not in ending:
            raise NotationError(
                f"a job at {station.name} can never return to {first}, where cycles are counted. "
                "Add a route back"
            )
