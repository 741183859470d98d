"""The starts and ends of a net's activities, read from a trace."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from verides.experiments.tracing import Row, Trace
from verides.kernel import clock
from verides.kernel.calendar import Entry
from verides.nets.net import PetriNet


class StartOrEnd(NamedTuple):
    """An instance of an activity starts or ends."""

    kind: Literal["start", "end"]
    activity: str
    entry: Entry
    """Its ending, in the calendar."""
    row: Row

    @property
    def due(self) -> float:
        return self._since(0)

    @property
    def duration(self) -> float:
        """Of one that starts."""
        return self._since(self.row.snapshot.ticks)

    def _since(self, ticks: int) -> float:
        due = self.entry.due
        return math.inf if due >= clock.BEYOND else (due - ticks) / self.row.snapshot.per_unit

    @property
    def load(self) -> Any:
        return self.entry.args[1]


def starts_and_ends(net: PetriNet, trace: Trace) -> Iterator[StartOrEnd]:
    """The starts and ends in a whole trace."""
    assert trace.first
    first, before = len(net.places), trace.first.snapshot
    for row in trace.rows:
        after = row.snapshot
        for at, activity in enumerate(net.activities, first):
            if after.state.tokens[at] > before.state.tokens[at]:
                newest = max(after.calendar, key=lambda entry: entry.sequence)
                yield StartOrEnd("start", activity.name, newest, row)
            elif after.state.tokens[at] < before.state.tokens[at]:
                yield StartOrEnd("end", activity.name, next(iter(before.calendar)), row)
        before = after
