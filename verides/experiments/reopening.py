"""A result that was saved as JSON, opened again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from verides.experiments.results import FORMAT
from verides.files import stored
from verides.files.stored import File, member

_NOTHING = type(None)


@frozen
class Figures:
    """What a file keeps of an `Estimate`. A figure that does not exist is None."""

    mean: float | None
    low: float | None
    high: float | None
    count: int | None = None
    min: float | None = None
    max: float | None = None
    variance: float | None = None
    quantiles: Mapping[float, Figures] = field(factory=dict)


@frozen(kw_only=True)
class SavedResult:
    engine: str
    stop: str
    events: int
    time: float
    measures: Mapping[str, Figures]
    notes: tuple[str, ...]
    data: Mapping[str, Any] = field(repr=False)
    """The whole file, with its `experiment` and any `violation`."""


def load_result(path: File) -> SavedResult:
    """Open what `Result.save`, `run -o FILE.json` or `run --json` wrote."""
    data = stored.read_json(path)
    with stored.naming(path):
        FORMAT.require(data)
        measures = member(data, "measures", dict)
        return SavedResult(
            engine=member(data, "engine", str),
            stop=member(data, "stop", str),
            events=member(data, "events", int),
            time=member(data, "time", float),
            measures={name: _figures(member(measures, name, dict)) for name in measures},
            notes=tuple(map(str, member(data, "notes", list))),
            data=data,
        )


def _figures(entry: dict[str, Any], middle: str = "mean") -> Figures:
    mean, low, high, least, most, variance = (
        member(entry, key, float, _NOTHING)
        for key in (middle, "low", "high", "min", "max", "variance")
    )
    given = member(entry, "quantiles", dict, _NOTHING) or {}
    quantiles = {_share(key): _figures(member(given, key, dict), "value") for key in given}
    count = member(entry, "count", int) if "count" in entry else None
    return Figures(mean, low, high, count, least, most, variance, quantiles)


def _share(key: str) -> float:
    try:
        return float(key)
    except ValueError:
        return float(member({"quantiles": key}, "quantiles", float))
