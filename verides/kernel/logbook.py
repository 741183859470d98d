"""What a run draws and measures between two snapshots.

To keep a snapshot's persistent maps up to date would take longer than most events do. So a step
only appends to lists, and those are added up in bulk when a snapshot is wanted.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from verides.kernel import streams
from verides.kernel.effects import Observe
from verides.kernel.limits import vet_measures
from verides.kernel.plan import Plan
from verides.kernel.records import packed
from verides.kernel.snapshot import TURN, Snapshot
from verides.kernel.statistics import Level, Sketches, Statistics, Tally, moved, observed, sketched

CHOICE_STREAM = "choice"
_Position: TypeAlias = tuple[str, str]
"""A key of `Snapshot.positions`."""
_NO_TALLY = Tally()
_MOST_CURSORS = 1024
_SPENT: Iterator[float] = iter(())
_readers: WeakKeyDictionary[Plan, streams.Reader] = WeakKeyDictionary()
"""One for each model, so that its blocks of variates go when it does."""


class Logbook:
    """It is the `Source` of whichever stream is being drawn from."""

    def __init__(self, plan: Plan, snapshot: Snapshot[Any]) -> None:
        self.plan, self.origin = plan, snapshot
        self._positions, self._statistics = snapshot.positions, snapshot.statistics
        self._stream = CHOICE_STREAM
        self._taken: dict[_Position, list[float]] = defaultdict(list)
        self._recorded: dict[tuple[type, str], list[float]] = defaultdict(list)
        """By the kind of effect, `Observe` or `Add`, and the measure's name."""
        self._changes: dict[int, list[tuple[float, int]]] = defaultdict(list)
        """By the place of a time average: each new value, and the tick at which it came."""
        self._written: list[list[Any]] = []
        """The log that took each entry, in order."""
        self._cursors: dict[_Position, Iterator[float]] = {}
        """The rest of the block that each stream has reached."""

    def take(self, variates: streams.Variates) -> float:
        key = self._stream, variates.label
        log = self._taken[key]
        if (variate := next(self._cursors.get(key, _SPENT), None)) is None:
            variate = next(self._cursor(variates, self._positions.get(key, 0) + len(log)))
        log.append(variate)
        self._written.append(log)
        return variate

    def _cursor(self, variates: streams.Variates, position: int) -> Iterator[float]:
        if len(self._cursors) == _MOST_CURSORS:
            self._cursors.clear()
        origin, stream = self.origin, self._stream
        read = _readers.get(self.plan) or _readers.setdefault(self.plan, streams.reader())
        first, block = read(origin.seed, origin.replication, stream, variates, position)
        cursor = self._cursors[stream, variates.label] = iter(block[position - first :])
        return cursor

    def turn(self) -> int:
        log = self._taken[key := (self._stream, TURN)]
        log.append(turn := self._positions.get(key, 0) + len(log))
        self._written.append(log)
        return turn

    def _strike_out(self, kept: int) -> None:
        """Remove all entries but the first so many."""
        self._cursors.clear()
        while len(self._written) > kept:
            self._written.pop().pop()

    def _add_up(self) -> None:
        """Bring the positions and the statistics up to date, and empty the logs."""
        if not self._written:
            return
        positions = self._positions
        since, tallies, totals, levels, sketches = self._statistics
        for key, taken in self._taken.items():
            if taken:
                positions = positions.insert(key, positions.get(key, 0) + len(taken))
        for (kind, name), values in self._recorded.items():
            if not values:
                continue
            if kind is Observe:
                tallies = tallies.insert(name, observed(tallies.get(name, _NO_TALLY), values))
            else:
                totals = totals.insert(name, reduce(add, values, totals.get(name, 0.0)))
            vet_measures(len(tallies) + len(totals), name)
        if sketches is not None:
            sketches = self._sketched(sketches, levels)
        if self._changes:
            later = list(levels)
            for index, changes in self._changes.items():
                later[index] = moved(levels[index], changes)
            levels = tuple(later)
        self._positions = positions
        self._statistics = packed(Statistics, (since, tallies, totals, levels, sketches))
        self._taken.clear()
        self._recorded.clear()
        self._changes.clear()
        self._written.clear()

    def _sketched(self, sketches: Sketches, levels: tuple[Level, ...]) -> Sketches:
        for (kind, name), values in self._recorded.items():
            for value in values if kind is Observe else ():
                sketches = sketched(sketches, name, value, 1)
        for index, changes in self._changes.items():
            held, since, _, _ = levels[index]
            for value, now in changes:
                if value != held:  # As in `moved`. A fraction is logged anew at every event.
                    sketches = sketched(sketches, index, held, now - since)
                    held, since = value, now
        return sketches
