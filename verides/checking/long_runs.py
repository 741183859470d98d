"""Search by long native runs. The reference kernel makes again whatever they find."""

import time
from importlib import import_module
from typing import Any

from verides.checking.chances import seeded, streams_after
from verides.checking.inquiry import Inquiry
from verides.checking.runs import LAST_KEPT, Play
from verides.kernel.advance import Limits, Stop
from verides.kernel.errors import LimitError
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start
from verides.kernel.violation import Violation

METHOD = "native simulation"
_FIRST_LENGTH = 100_000
_LONGEST = 20_000_000
"""A model whose queues grow without bound still fits in memory after so many events."""
_REPLAYED_WHOLE = 30_000


class LongRuns:
    """Runs that double in length, each from its own seed, for a slice of time at each depth."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._engine: Any = None
        self._usable = True
        self._length, self._seed = _FIRST_LENGTH, inquiry.seed

    def __call__(self, depth: int) -> None:
        inquiry = self.inquiry
        if not (self._usable and inquiry.compiles) or inquiry.violated:
            return
        inquiry.begin(METHOD)
        try:
            self._engine = self._engine or import_module("verides.native").load(inquiry.model)
        except Exception as error:
            return self._give_up(error)
        enough = time.monotonic() + 0.25 * 2 ** min(depth, 4)
        while self._usable and inquiry.active and not inquiry.violated:
            began = time.monotonic()
            self._run(self._seed)
            self._seed, now = self._seed + 1, time.monotonic()
            affordable = self._length * min(inquiry.remaining / 3, 2.0) / max(now - began, 1e-6)
            self._length = max(1, int(min(2 * self._length, affordable, _LONGEST)))
            if now > enough:
                return

    def _advance(self, seed: int, events: int) -> tuple[Snapshot[Any], Stop]:
        run = self._engine.advance(start(self.inquiry.model, seed), Limits(None, events, None))
        return run.snapshot, run.stop

    def _run(self, seed: int) -> None:
        try:
            last, _ = self._advance(seed, self._length)
        except Violation as violation:
            self._confirm(seed, violation.last_good.events + 1 if violation.last_good else 0)
        except LimitError as error:
            self.inquiry.cut_short(str(error))
        except Exception as error:
            self._give_up(error)
        else:
            self.inquiry.count(last.events)

    def _confirm(self, seed: int, events: int) -> None:
        inquiry, model = self.inquiry, self.inquiry.model
        inquiry.count(events)
        if events <= _REPLAYED_WHOLE:
            play = Play(model, seeded(model, seed))
        else:
            origin, _ = self._advance(seed, events - LAST_KEPT)
            play = Play(model, streams_after(model, origin), origin=origin)
        inquiry.admit(play.run(events))

    def _give_up(self, error: Exception) -> None:
        self._usable = False
        self.inquiry.give_up(error)
