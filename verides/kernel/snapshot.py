"""A snapshot: all there is to a run at one moment, as one immutable value."""

from __future__ import annotations

import math
from typing import Any, Generic, TypeVar

from attrs import evolve, frozen
from rpds import HashTrieMap

from verides.kernel.calendar import Calendar
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.statistics import Measure, Measures, Statistics, level_measure, tally_measure

S = TypeVar("S")
TURN = "turn"
"""In `Snapshot.positions`, the label under which a stream's turns are counted."""


@frozen
class Snapshot(Generic[S]):
    ticks: int
    per_unit: float
    state: S
    calendar: Calendar
    paused: Calendar
    seed: int
    replication: int
    positions: HashTrieMap[tuple[str, str], int]
    """How many variates have been taken, by stream and by the label of their kind."""
    statistics: Statistics
    events: int
    """How many events have fired."""
    scheduled: int
    """How many entries the calendar has been given: the next sequence number."""
    blurred: int
    """How many delays were too short for the resolution."""
    allowance: int
    """How many more events may fire at this instant."""
    stopped: str | None
    """The reason given to `stop`, once an event has used it."""

    @property
    def time(self) -> float:
        return float(self.ticks) / self.per_unit


def warmed_up(snapshot: Snapshot[S]) -> Snapshot[S]:
    """The same run with its statistics cleared."""
    return evolve(snapshot, statistics=snapshot.statistics.cleared(snapshot.ticks))


def measures(model: Model[Any], snapshot: Snapshot[Any]) -> dict[str, Measure]:
    """Every measure since the start or the warm-up, with time averages closed at the clock."""
    from verides.kernel.step import is_settled  # The step itself is built on snapshots.

    settled = is_settled(model, snapshot)
    since, tallies, totals, levels = snapshot.statistics
    now, per_unit = snapshot.ticks, snapshot.per_unit
    found: dict[str, Measure] = {}

    def add(name: str, measure: Measure) -> None:
        if name in found:
            raise ModelError(f"two measures are named {name!r}: give each its own name")
        found[name] = measure

    for name, tally in sorted(tallies.items()):
        add(name, tally_measure(tally))
    for name, total in sorted({**dict.fromkeys(model.plan.counts, 0.0), **totals}.items()):
        add(name, Measure("count", total, total=total))
    for average, level in zip(model.plan.averages, levels, strict=True):
        add(average.name, level_measure(level, since, now, per_unit, settled))
    views: dict[str, Measures] = {}
    for scope, name, function in model.plan.derived:
        prefix = scope.prefix
        if prefix not in views:
            inside = {n.removeprefix(prefix): m for n, m in found.items() if n.startswith(prefix)}
            views[prefix] = Measures(inside)
            views[prefix].elapsed = (now - since) / per_unit
        try:
            given = function(views[prefix])
            measure = given if isinstance(given, Measure) else Measure("derived", float(given))
        except ZeroDivisionError:
            measure = Measure("derived", math.nan)
        except Exception as error:
            raise ModelError(f"the derived measure {name!r} failed: {error!r}") from error
        if measure.kind != "observation" or measure.count != 0:
            add(scope.name(name), measure)
            views[prefix][name] = measure
    return found
