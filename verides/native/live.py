"""A run that stays in its frame between advances. A snapshot is made only when one is wanted."""

from __future__ import annotations

from typing import Any

from verides.kernel.advance import Stop, waited
from verides.kernel.errors import LimitError
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Statistics
from verides.native.engine import Engine
from verides.native.host import Left, OutOfRoom
from verides.native.passage import Passage
from verides.native.runtime import slots


class Live:
    """Whatever cuts an advance short spoils the frame, and `snapshot` then repeats the run."""

    def __init__(self, engine: Engine[Any], origin: Snapshot[Any]) -> None:
        """Raises `Outgrown` if the snapshot does not fit native code."""
        self.engine, self._origin = engine, origin
        self._passage: Passage | None = engine.enter(origin, None)
        self._simulator = self._passage.simulator
        self.is_current = self._simulator.program.is_unchanged
        self.at = origin.ticks, origin.events
        """The clock and the count of events, as far as all is known to have gone well."""

    @property
    def is_sound(self) -> bool:
        return self._passage is not None

    @property
    def passage(self) -> Passage:
        assert self._passage
        return self._passage

    def advance(self, until: int | None, last: int, heeds_condition: bool) -> Stop | None:
        """Fire at least one event, if any is due. None if the kernel must look at the next."""
        passage, self._passage = self.passage, None
        frame = passage.frame
        frame[slots.MET], frame[slots.HEEDS_CONDITION] = 0, heeds_condition
        try:
            passage.advance(until, last)
        except Left:
            self.at = self.at[0], max(self.at[1], passage.events - 1)
            return None
        except OutOfRoom:
            error: LimitError = passage.runaway()
        else:
            ticks, events = max(frame[slots.NOW], self.at[0]), frame[slots.EVENTS]
            stop = passage.stop(last)
            if stop in (Stop.TIME, Stop.EMPTY) and until is not None:
                ticks = until
            self.at, self._passage = (ticks, events), passage
            return stop
        del passage, frame  # The traceback is not to keep their memory.
        raise error

    def statistics(self) -> tuple[Statistics, bool]:
        """And whether the instant has settled."""
        frame = self.passage.frame
        is_settled = bool(frame[slots.STOPPED]) or frame[slots.COMING] > self.at[0]
        return self.passage.statistics(), is_settled

    def snapshot(self) -> Snapshot[Any]:
        """This uses the frame up."""
        passage, self._passage = self._passage, None
        ticks, events = self.at
        if passage is None:
            passage = Passage(self._simulator, self._origin, None)
            passage.advance(None, events)
        return waited(self._simulator.program.plan, passage.read(), ticks)
