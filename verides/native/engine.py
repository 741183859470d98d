"""The native engine as its callers see it.

Native code only detects that an event fails. The run is then repeated up to that event, and the
reference kernel fires it, so every violation is found and told by the kernel itself.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from attrs import evolve

from verides.compiler import Unsupported, compile_model
from verides.compiler.layout import Misfit
from verides.kernel.advance import Limits, Run, advance_within, concluded
from verides.kernel.errors import VeridesError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import blank, start
from verides.native import jit
from verides.native.host import Left, OutOfRoom
from verides.native.passage import Passage, Progress
from verides.native.runtime import machine
from verides.native.series import Sequel, Series
from verides.native.simulator import Simulator

S = TypeVar("S")
Condition = Callable[[Any], object]
_MOST_KEPT = 8
"""Engines of one model, each for another condition."""
_TOO_LARGE = "an integer outgrew 64 bits"
_UNMODELLED = "the model did something that only Python can work out"


class Outgrown(VeridesError):
    """Native code can go no further, and no contract is broken. Go on in the reference kernel."""

    def __init__(self, snapshot: Snapshot[Any], reason: str) -> None:
        super().__init__(snapshot, reason)
        self.snapshot, self.reason = snapshot, reason

    def __str__(self) -> str:
        return f"the native engine stopped at time {self.snapshot.time:.12g}: {self.reason}"


class Engine(Generic[S]):
    """A model as machine code. It keeps nothing of a run, so threads may share it."""

    def __init__(
        self, model: Model[S], condition: Condition | None = None, ready: Simulator | None = None
    ) -> None:
        if os.name != "posix":
            raise Unsupported("for this operating system", "use Linux or macOS")
        self.model, self.condition = model, condition
        self._simulator = ready or Simulator(compile_model(model, condition=condition))
        self._idle: dict[bool, list[Series]] = {False: [], True: []}

    def is_current(self) -> bool:
        return self._simulator.program.is_current()

    def advance(
        self, snapshot: Snapshot[S], limits: Limits, progress: Progress | None = None
    ) -> Run[S]:
        """What `advance_within` gives. `progress(time, events)` is called now and then."""
        if limits.condition != self.condition:
            return load(self.model, limits.condition).advance(snapshot, limits, progress)
        if stop := limits.reached(snapshot):
            return Run(snapshot, stop)
        simulator = self._simulator
        reached, status = self._pass(snapshot, limits.until, limits.events, progress)
        if isinstance(reached, Snapshot):
            return concluded(self.model, reached, limits)
        if reached - 1 > snapshot.events:
            before, _ = self._pass(snapshot, limits.until, reached - 1, None)
            snapshot = before if isinstance(before, Snapshot) else snapshot
        # What failed was the last event to begin or, if that was done, the choice of the next.
        last = reached + 1 if limits.events is None else min(reached + 1, limits.events)
        advance_within(self.model, snapshot, evolve(limits, events=last))
        if simulator.program.has_open_counts:  # What it could not do may fold where they are known.
            with suppress(Unsupported), jit.LOCK:
                self._simulator = Simulator(compile_model(self.model, condition=self.condition))
                self._idle = {False: [], True: []}
            if self._simulator is not simulator:
                return self.advance(snapshot, limits, progress)
        raise Outgrown(snapshot, _TOO_LARGE if status == machine.OVERFLOW else _UNMODELLED)

    def lend(
        self, seed: int, number: int, sketching: bool, progress: Progress | None
    ) -> Series | None:
        """A run that is about to start, or None if it must be made from a snapshot."""
        simulator = self._simulator
        if not simulator.program.start:
            return None
        try:
            series = self._idle[sketching].pop()
        except IndexError:
            state = start(self.model, seed, number).state  # The kernel vets what all start with.
            try:
                first = evolve(blank(self.model, sketching=sketching), state=state)
                series = Series(simulator, first)
            except (struct.error, Misfit):
                return None
        series.rewind(seed, number, progress)
        return series

    def take_up(self, snapshot: Snapshot[S], progress: Progress | None) -> Series | None:
        """A run that goes on from a snapshot, or None if that does not fit the code as it is."""
        try:
            return Sequel(self._simulator, snapshot, progress)
        except (struct.error, Misfit):
            return None

    def take_back(self, series: Series, sketching: bool) -> None:
        series.forget_memory()
        self._idle[sketching].append(series)

    def _pass(
        self, snapshot: Snapshot[S], until: int | None, last: int | None, progress: Progress | None
    ) -> tuple[Snapshot[S] | int, int]:
        """The snapshot at the limits or else how many events had begun, and the status."""
        passage = self.enter(snapshot, progress)
        try:
            passage.advance(until, last)
            return passage.snapshot(), machine.RETURNED
        except Left as left:
            return passage.events, left.status
        except OutOfRoom:
            error = passage.runaway()
        del passage  # The traceback is not to keep its memory.
        raise error

    def enter(self, snapshot: Snapshot[S], progress: Progress | None) -> Passage:
        try:
            try:
                return Passage(self._simulator, snapshot, progress)
            except Misfit:
                with jit.LOCK:
                    wide = compile_model(self.model, condition=self.condition, snapshots=[snapshot])
                    self._simulator = simulator = Simulator(wide)
                return Passage(simulator, snapshot, progress)
        except struct.error:
            raise Outgrown(snapshot, _TOO_LARGE) from None
        except Unsupported as refusal:
            raise Outgrown(snapshot, str(refusal)) from None
        except Misfit as misfit:
            raise Outgrown(snapshot, f"it has no layout for {misfit}") from None


def load(model: Model[S], condition: Condition | None = None) -> Engine[S]:
    """The model's engine, compiled now unless it was before. Raises `Unsupported`."""
    with jit.LOCK:
        engines: dict[Condition | None, Engine[S]] = model.kept.setdefault(Engine, {})
        engine = engines.pop(condition, None)
        if engine is None or not engine.is_current():
            engine = Engine(model, condition)
        if len(engines) >= _MOST_KEPT:
            del engines[next(iter(engines))]
        engines[condition] = engine
        return engine
