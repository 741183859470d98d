"""Search by long native runs. The reference kernel makes again whatever they find."""

from verides.checking.deciders import seeded, streams_after
from verides.checking.inquiry import Inquiry
from verides.checking.pacing import Turn
from verides.checking.runs import LAST_KEPT, Play
from verides.kernel import stopwatch
from verides.kernel.advance import Limits
from verides.kernel.errors import LimitError
from verides.kernel.step import start
from verides.kernel.violation import Violation
from verides.kernel.watchdog import hurried

METHOD = "native simulation"
_FIRST_LENGTH = 100_000
_LONGEST = 20_000_000
"""A model whose queues grow without bound still fits in memory after so many events."""
_AN_EVENT = 1e-7  # seconds
_REPLAYED_WHOLE = 30_000


class LongRuns:
    """Runs that double in length, each from its own seed, for a slice of time at each depth."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._usable = True
        self._length, self._seed = _FIRST_LENGTH, inquiry.seed

    def __call__(self, depth: int) -> None:
        inquiry = self.inquiry
        if not (self._usable and inquiry.compiles) or inquiry.violated:
            return
        inquiry.begin(METHOD)
        from verides import native  # LLVM is slow to load.

        try:
            native.load(inquiry.model)
            turn = Turn(0.25 * 2 ** min(depth, 4))
            while inquiry.active and not inquiry.violated and not turn.is_over:
                began = stopwatch.now()
                self._run(self._seed)
                turn.spend(self._length * _AN_EVENT)
                rate = self._length / max(stopwatch.now() - began, 1e-6)
                affordable = rate * inquiry.remaining / 3
                self._length = max(1, int(min(2 * self._length, affordable, _LONGEST)))
                self._seed += 1
        except native.Outgrown as error:
            self._usable = False
            inquiry.cut_short(error)
        except Exception as error:
            self._usable = False
            inquiry.give_up(error)

    def _run(self, seed: int) -> None:
        from verides.native import load

        inquiry, model = self.inquiry, self.inquiry.model
        engine = load(model)
        try:
            with hurried(inquiry.deadline):
                limits = Limits(None, self._length, None)
                run = engine.advance(start(model, seed), limits, lambda *_: inquiry.report())
            return inquiry.count(run.snapshot.events)
        except LimitError as error:
            return inquiry.cut_short(error)
        except Violation as violation:
            events = violation.last_good.events + 1 if violation.last_good else 0
        inquiry.count(events)
        if events <= _REPLAYED_WHOLE:
            play = Play(model, seeded(model, seed))
        else:
            lead_in = Limits(None, events - LAST_KEPT, None)
            origin = engine.advance(start(model, seed), lead_in).snapshot
            play = Play(model, streams_after(model, origin), origin=origin)
        inquiry.admit(play.run(events))
