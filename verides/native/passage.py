"""One passage through native code: a snapshot goes in, events fire, and a snapshot comes out."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from verides.collecting import without_collecting
from verides.compiler.ir import Rows
from verides.kernel import clock, limits
from verides.kernel.advance import Stop
from verides.kernel.calendar import SEQUENCE_SPAN
from verides.kernel.errors import LimitError
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Statistics
from verides.native.calendars import load_calendars, read_calendars
from verides.native.host import Host, Left, address, poke
from verides.native.ledger import Ledger
from verides.native.runtime import entries, loop, machine, slots
from verides.native.runtime.machine import WORD
from verides.native.simulator import Simulator

Progress = Callable[[float, int], object]
_SLICE = 2**15
"""How many events fire between two looks at signals."""
_REPORT_EVERY = 0.05  # seconds


class Passage(Host):
    def __init__(
        self, simulator: Simulator, origin: Snapshot[Any], progress: Progress | None
    ) -> None:
        self._blueprint = blueprint = simulator.blueprint
        super().__init__(blueprint)
        self.simulator, self._origin, self._progress = simulator, origin, progress
        self._reported = time.monotonic()
        self._state = self.base + blueprint.state_slot * WORD
        state = blueprint.state.pack(simulator.program.state.encode(origin.state), self.arena)
        poke(self._state, f"{len(state)}s", state)
        counters = origin.ticks, origin.events, origin.scheduled, origin.blurred
        poke(self.base + slots.NOW * WORD, "5q", *counters, origin.events + origin.allowance)
        self.frame[slots.HEEDS_CONDITION] = 1
        self.floats[slots.PER_UNIT] = origin.per_unit
        self._ledger = Ledger(self, blueprint, origin)
        load_calendars(self, blueprint, origin)

    @property
    def stopped(self) -> str | None:
        number = self.frame[slots.STOPPED]
        return self._blueprint.reasons[number - 1] if number else None

    @property
    def events(self) -> int:
        """How many have begun to fire."""
        return self.frame[slots.EVENTS]

    @property
    def time(self) -> float:
        return float(self.frame[slots.NOW]) / self._origin.per_unit

    def advance(self, until: int | None, events: int | None) -> None:
        frame, last = self.frame, clock.NEVER if events is None else events
        until = clock.BEYOND if until is None else until
        while self.events < last:
            if frame[slots.SCHEDULED] > SEQUENCE_SPAN // 2:
                raise Left(machine.OVERFLOW)
            frame[slots.LAST_EVENT] = min(last, self.events + _SLICE)
            if self.call(self.simulator.entry, until) == loop.FINISHED:
                return
            if self.has_garbage:
                self.collect(self._relocate_roots)
            self._report()

    def stop(self, last: int | None) -> Stop:
        """Why `advance` returned, given the count of events that it was not to pass."""
        if self.frame[slots.STOPPED]:
            return Stop.MODEL
        if self.frame[slots.MET]:
            return Stop.CONDITION
        if self.events == last:
            return Stop.EVENTS
        return Stop.EMPTY if self.frame[slots.COMING] == clock.NEVER else Stop.TIME

    def headway(self) -> int:
        return self.events

    def _report(self) -> None:
        if self._progress and time.monotonic() - self._reported >= _REPORT_EVERY:
            self._progress(self.time, self.events)
            self._reported = time.monotonic()

    def _answer(self) -> None:
        if self.frame[machine.REQUEST] == slots.REFILL:  # A short run asks for little else.
            self._ledger.refill(self.frame[machine.FIRST])
        else:
            super()._answer()

    def answer(self, request: int, first: int, second: int) -> int | float:
        if request == slots.RESOLVE:
            return self._ledger.resolve(first, second)
        if request == slots.DRAIN and self._ledger.log:
            self._ledger.log.drained()
        if request == machine.POLL:
            self._report()
        answer = super().answer(request, first, second)
        if self.has_garbage:
            self.frame[slots.LAST_EVENT] = 0  # Come back once this event is done.
        return answer

    def _relocate_roots(self) -> int:
        self.relocate(self._state, self._blueprint.state.nested)
        searched = 0
        for kind in self._blueprint.kinds:
            for slab in self.slabs[kind.slot] if kind.arguments.nested else ():
                self.frame[machine.THIRD] = len(slab)
                self.run(entries.relocate_arguments, kind.slot, address(slab))
                searched += slab.nbytes
        return searched

    def state(self) -> Any:
        return self.simulator.program.state.decode(self._blueprint.state.read(self._state, 1)[0])

    def statistics(self) -> Statistics:
        return self._ledger.statistics()

    @without_collecting()
    def snapshot(self) -> Snapshot[Any]:
        return self.read()

    def read(self) -> Snapshot[Any]:
        """The snapshot that the passage has reached, which ends it."""
        origin, frame, blueprint = self._origin, self.frame, self._blueprint
        if self.events == origin.events:
            return origin
        state, positions, statistics = self.state(), self._ledger.positions(), self.statistics()
        return Snapshot(
            frame[slots.NOW],
            origin.per_unit,
            state,
            *read_calendars(self, blueprint, origin),
            origin.seed,
            origin.replication,
            positions,
            statistics,
            frame[slots.EVENTS],
            frame[slots.SCHEDULED],
            frame[slots.BLURRED],
            frame[slots.BURST_END] - frame[slots.EVENTS],
            self.stopped,
            origin.outside,
        )

    def runaway(self) -> LimitError:
        program, blueprint = self.simulator.program, self._blueprint
        held = [
            (leaf.name, self.frame[blueprint.leaves[var][2][0]])
            for var, leaf in zip(program.leaves, program.state.leaves, strict=True)
            if isinstance(leaf.type, Rows)
        ]
        return limits.outgrown(self.time, self.frame[slots.PENDING], held)
