"""One run, held as a snapshot or in a native frame, whichever has lately been the cheaper.

Going from one to the other takes time in proportion to the run's size. So the motor changes over
only when staying put has cost as much as that, and no pattern of calls can make it thrash.
"""

from __future__ import annotations

from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from verides.embedding.compiling import Code, CodeStore, Condition
from verides.embedding.conditions import identity
from verides.experiments.engines import EngineName
from verides.kernel import clock
from verides.kernel.advance import Limits, Stop, concluded, is_met
from verides.kernel.contracts import Collection
from verides.kernel.errors import LimitError
from verides.kernel.measuring import measured, measures
from verides.kernel.model import Model
from verides.kernel.records import field_names
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Measure
from verides.kernel.step import transition

if TYPE_CHECKING:
    from verides.native.live import Live

# In seconds. These are rough, and decide only which engine runs, never a result.
_CHANGE_OVER, _EACH_ITEM, _EACH_EVENT, _STINT = 5e-4, 8e-6, 3e-5, 5e-3
_NATIVE_STINT = 2**15
"""In events."""
_UNREAD = object()


class Motor:
    def __init__(self, model: Model[Any], snapshot: Snapshot[Any], wanted: EngineName) -> None:
        self.model, self.wanted, self._store = model, wanted, CodeStore.of(model)
        self._live: Live | None = None
        self._rent = self._debt = 0.0
        """Seconds spent on the kernel since the last frame, and lost in reading this frame."""
        self._caution, self._code = 1.0, self._store.plain
        self.outgrown: str | None = None
        self.hold(snapshot)
        if wanted == "native" and not self._store.plain.engine:
            self._store.plain.compile(model, None, must=True)

    def hold(self, snapshot: Snapshot[Any]) -> None:
        self._live, self._snapshot, self._state = None, snapshot, snapshot.state
        self.at, self.outside = (snapshot.ticks, snapshot.events), snapshot.outside

    @property
    def is_native(self) -> bool:
        return self._live is not None

    @property
    def refusal(self) -> str | None:
        return self._store.plain.refusal or self.outgrown

    @property
    def origin(self) -> Snapshot[Any]:
        """A recent snapshot, for what no event changes."""
        return self._snapshot

    def snapshot(self) -> Snapshot[Any]:
        if self._live:
            self.hold(self._live.snapshot())
            self._rent = 0.0
        return self._snapshot

    def _sound(self) -> Live | None:
        if self._live and not self._live.is_sound:
            self.snapshot()
        return self._live

    def state(self) -> Any:
        if (live := self._sound()) and self._state is _UNREAD:
            began = perf_counter()
            self._state = live.passage.state()
            self._debt += perf_counter() - began
        return self._state

    def stopped(self) -> str | None:
        live = self._sound()
        return live.passage.stopped if live else self._snapshot.stopped

    def measures(self) -> dict[str, Measure]:
        live = self._sound()
        if live is None or self.at[1] == self._snapshot.events:
            return measures(self.model, self.snapshot())
        statistics, is_settled = live.statistics()
        return measured(self.model.plan, statistics, self.at[0], is_settled)

    def code_for(self, condition: Condition | None) -> Code | None:
        """None for a condition that only Python may judge."""
        if condition is None:
            return self._store.plain
        key = identity(condition)
        return None if key is None else self._store.code(key)

    def stint(self, limits: Limits, code: Code | None, deadline: float) -> Stop | None:
        """Go on for some milliseconds at most. None unless a limit was reached."""
        if self._live:
            self._review(self._live, code)
        if self.stopped() is not None:
            return Stop.MODEL
        if limits.condition and is_met(limits.condition, self.state()):
            return Stop.CONDITION
        if limits.events is not None and self.at[1] >= limits.events:
            return Stop.EVENTS
        if self._live is None and self.wanted != "reference":
            self._enter_if_due(code)
        live = self._live
        if live and (limits.condition is None or (code and code.engine is live.engine)):
            return self._natively(live, limits, _NATIVE_STINT, limits.condition is not None)
        began, before = perf_counter(), self.at
        ends = min(began + _STINT, deadline)
        stop = self._singly(live, limits, ends) if live else self._on_kernel(limits, ends)
        if self.wanted != "reference":
            spent = perf_counter() - began
            ahead = 0.0 if stop else spent * _stints_left(before, self.at, limits)
            self._pay(spent, ahead, code, limits.condition, deadline)
        return stop

    def _review(self, live: Live, code: Code | None) -> None:
        """Leave a frame that is spoilt, out of date, or more costly than it is worth."""
        if not live.is_current():
            self._code.lapse()
        elif code and code.engine and code.engine is not live.engine:
            if code is self._store.plain:
                return  # Any frame can pass over its condition.
            if self._rent < _change_over(self._snapshot):
                return
        elif live.is_sound and (
            self.wanted == "native"
            or self._debt < _CHANGE_OVER
            or self._debt < _change_over(self._snapshot)
        ):
            return
        self.snapshot()

    def _enter_if_due(self, code: Code | None) -> None:
        plain = self._store.plain
        code = code if code and code.engine else plain
        if self.wanted == "native":
            if not code.engine:
                plain.compile(self.model, None, must=True)
        elif self._rent < _CHANGE_OVER or self._rent < self._caution * _change_over(self._snapshot):
            return
        if (engine := code.engine) is None:
            return
        from verides.native import Outgrown
        from verides.native.live import Live

        if not engine.is_current():
            code.lapse()
            return self._enter_if_due(None)
        try:
            self._live, self._code = Live(engine, self._snapshot), code
            self._rent = self._debt = 0.0
        except Outgrown as outgrown:
            self._give_up(outgrown.reason)

    def _give_up(self, reason: str) -> None:
        if self.wanted == "native":
            raise LimitError(
                f"the native engine cannot go on from time {self._snapshot.time:.12g}: {reason}. "
                "The engine `auto` goes on in the reference kernel."
            )
        self.outgrown, self._rent, self._caution = reason, 0.0, 16 * self._caution

    def _natively(self, live: Live, limits: Limits, most: int, heeds: bool) -> Stop | None:
        before, self._state = self.at[1], _UNREAD
        last = before + most if limits.events is None else min(before + most, limits.events)
        stop = live.advance(limits.until, last, heeds)
        if stop is None:
            self._explain(limits)
            return None
        self.at = live.at
        self._debt = max(0.0, self._debt - (self.at[1] - before) * _EACH_EVENT)
        return None if stop is Stop.EVENTS else stop

    def _explain(self, limits: Limits) -> None:
        """Native code only detects a fault. The kernel fires that event again, and tells it."""
        self.snapshot()
        until = clock.BEYOND if limits.until is None else limits.until
        if made := transition(self.model, self._snapshot, None, until):
            self.hold(made.after)
        limits.reached(self._snapshot)  # It may be the condition that fails.
        self._give_up("the model did something that only Python can work out")

    def _singly(self, live: Live, limits: Limits, ends: float) -> Stop | None:
        """Event by event in the frame, for a condition that is not compiled into it."""
        assert limits.condition
        while not (stop := self._natively(live, limits, 1, False)) and self._live is live:
            if is_met(limits.condition, self.state()):
                return Stop.CONDITION
            if self.at[1] == limits.events or perf_counter() >= ends or self._live is not live:
                break
        return stop

    def _on_kernel(self, limits: Limits, ends: float) -> Stop | None:
        until = clock.BEYOND if limits.until is None else limits.until
        while made := transition(self.model, self._snapshot, None, until):
            self.hold(made.after)
            if stop := limits.reached(made.after):
                return stop
            if perf_counter() >= ends:
                return None
        run = concluded(self.model, self._snapshot, Limits(limits.until, None, None))
        self.hold(run.snapshot)
        return run.stop

    def _pay(
        self,
        spent: float,
        ahead: float,
        code: Code | None,
        condition: Condition | None,
        deadline: float,
    ) -> None:
        plain, left = self._store.plain, deadline - perf_counter()
        self._rent += spent
        plain.account.spent += spent
        if code and code is not plain and not code.refusal:
            code.account.spent += spent
            code.consider(self.model, condition, ahead, left)
            if code.engine or code.is_under_way or 2 * code.account.spent > plain.account.spent:
                return  # This condition is most of the work, so its own code is the one to get.
        plain.consider(self.model, None, ahead, left)


def _stints_left(before: tuple[int, int], after: tuple[int, int], limits: Limits) -> float:
    """At the pace of the last. A condition may be met at any time, so it promises none."""
    ends = zip(before, after, (limits.until, limits.events), strict=True)
    left = [(end - new) / (new - old) for old, new, end in ends if end is not None and new > old]
    fewest = min(left, default=inf)
    return 0.0 if limits.condition or fewest == inf else fewest


def _change_over(snapshot: Snapshot[Any]) -> float:
    """Seconds to go into a frame and out again."""
    size = len(snapshot.calendar) + len(snapshot.paused) + len(snapshot.statistics.levels)
    return _CHANGE_OVER + _EACH_ITEM * (size + _size(snapshot.state, 4))


def _size(value: Any, depth: int) -> int:
    names = None if isinstance(value, Collection) else field_names(type(value))
    if names is None:
        return len(value) if isinstance(value, Collection | tuple | frozenset) else 0
    return sum(_size(getattr(value, name), depth - 1) for name in names) if depth else 0
