"""A snapshot: all there is to a run at one moment, as one immutable value."""

from __future__ import annotations

from typing import Generic, TypeVar

from attrs import evolve, frozen
from rpds import HashTrieMap

from verides.display import (
    Blocks,
    Displayed,
    Heading,
    Table,
    Text,
    first,
)
from verides.display.words import counted
from verides.kernel.calendar import Calendar
from verides.kernel.fields import flattened
from verides.kernel.outside import UNTOUCHED, Outside
from verides.kernel.statistics import (
    Statistics,
)

S = TypeVar("S")
TURN = "turn"
"""In `Snapshot.positions`, the label under which a stream's turns are counted."""


@frozen(repr=False)
class Snapshot(Displayed, Generic[S]):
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
    outside: Outside = UNTOUCHED

    @property
    def time(self) -> float:
        return float(self.ticks) / self.per_unit

    def _gist(self) -> str:
        return f"at time {self.time:.12g}, after {counted(self.events, 'event')}"

    def blocks(self, full: bool = False) -> Blocks:
        yield Heading(f"Snapshot {self._gist()}")
        paused = f" and {len(self.paused):,} paused" if self.paused else ""
        stopped = f" It was stopped by the model: {self.stopped}" if self.stopped else ""
        pending = f"{counted(len(self.calendar), 'event')} pending{paused}"
        yield Text(f"Seed {self.seed}, replication {self.replication}, {pending}.{stopped}")
        yield Table(("field", "value"), first(flattened(self.state).items(), "field", full))


def warmed_up(snapshot: Snapshot[S]) -> Snapshot[S]:
    """The same run with its statistics cleared."""
    return evolve(snapshot, statistics=snapshot.statistics.cleared(snapshot.ticks))
