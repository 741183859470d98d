"""Queueing networks in TOML."""

from __future__ import annotations

from typing import Any

from verides.flow import Network, Station
from verides.kernel.model import Model
from verides.notations.expressions import Vocabulary
from verides.notations.spec import not_among
from verides.notations.toml.tables import Table, Value

KEYS = ("station", "routing", "population")


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    entries = top.within("station")

    def station(name: str, value: Value) -> Station:
        table = value.table(["servers", "arrivals"], needs=["service"])
        with value.blamed():
            return Station(name, **{key: each.constant(names) for key, each in table.items()})

    def by_station(value: Value, depth: int) -> Any:
        if not (depth and isinstance(value.data, dict)):
            return value.constant(names)
        for name, inner in value.entries().items():
            if name not in entries:
                raise inner.refusal(not_among("station", name, entries))
        return {name: by_station(inner, depth - 1) for name, inner in value.entries().items()}

    stations = [station(name, value) for name, value in entries.items()]
    if not stations:
        raise top["station"].refusal("a network needs a [station.NAME]")
    routing = by_station(top["routing"], 2) if "routing" in top else {}
    population = top.read(population=lambda value: value.number(names))
    with top.get("routing", top["station"]).blamed():
        return Network(stations, routing, **population, **keywords)
