"""Ends a call of the model's Python code that never returns, or that fills the memory.

A call only signs in and out. One thread looks at the calls ten times a second, for as long as there
are any, and raises `Stuck` within one that is over its limits. Signals would not do: they reach
only the main thread, and belong to the host program.
"""

from __future__ import annotations

import _thread
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any, TypeAlias, TypeVar, cast
from weakref import WeakKeyDictionary

from attrs import define

from verides.kernel import limits, stopwatch
from verides.kernel.errors import LimitError
from verides.kernel.places import place_raised

F = TypeVar("F", bound=Callable[..., Any])
_Complaint: TypeAlias = Callable[[str, object], LimitError]
"""Takes what was called, and the line that it had reached."""

_LOOK_SECONDS, _IDLE_LOOKS = 0.1, 10
_GRACE_SECONDS = 0.5
"""What a call is allowed once a budget is spent."""
_DEBUGGERS = ("bdb", "pydevd")
"""Under these, the time for which a call sleeps or waits does not count."""


class Stuck(BaseException):
    """Not an `Exception`, which the model might catch, or the kernel take for the model's own."""


class Growing:
    """What grows over many calls, of each of which it is the first argument."""

    events: int
    """Each has its own limits, though one call may fire many."""
    scheduled: int
    """While this rises the kernel is at work, as on a million timers, and the call is not stuck."""

    def outgrown(self) -> LimitError:
        raise NotImplementedError


_calls: dict[object, tuple[int, tuple[Any, ...], int]] = {}
"""Those under way, each with its thread, its arguments and its multiple of the limits."""
complaints: dict[object, _Complaint] = {}
"""Against the calls that have been interrupted. One that makes many steps ends if there is any."""
_deadlines: dict[int, float] = {}
"""By thread."""
_is_awake = False


def watched(subject: Callable[..., str], allowance: int = 1) -> Callable[[F], F]:
    """The function raises `LimitError` if it runs away. `subject` names a call by its arguments."""

    def decorate(function: F) -> F:
        @wraps(function)
        def watching(*args: Any) -> Any:
            call, stuck = object(), None
            try:
                try:
                    _calls[call] = _thread.get_ident(), args, allowance
                    if not _is_awake:
                        _wake()
                    result = function(*args)
                finally:
                    del _calls[call]
                if call not in complaints:  # If it is, the model has swallowed `Stuck`.
                    return result
            except (Stuck, Exception) as error:
                if call not in complaints:
                    raise
                stuck = error
            place = place_raised(stuck) if stuck else None
            del stuck  # Its frames hold what has grown.
            raise complaints.pop(call)(subject(*args), place)

        return cast(F, watching)

    return decorate


@contextmanager
def hurried(deadline: float) -> Iterator[None]:
    """Past this time on the stopwatch, a call on this thread is allowed only a moment."""
    thread = _thread.get_ident()
    earlier = _deadlines.get(thread)
    _deadlines[thread] = deadline if earlier is None else min(earlier, deadline)
    try:
        yield
    finally:
        if earlier is None:
            del _deadlines[thread]
        else:
            _deadlines[thread] = earlier


def patience(thread: int) -> float:
    """The seconds that a call on this thread may take, as things stand."""
    return min(limits.step_seconds(), _GRACE_SECONDS if _is_late(thread) else math.inf)


def _is_late(thread: int) -> bool:
    return stopwatch.now(thread) > _deadlines.get(thread, math.inf)


def _wake() -> None:
    global _is_awake
    limits.step_seconds(), limits.run_bytes()  # A bad setting is the caller's to hear of.
    _is_awake = True
    with suppress(RuntimeError):  # A run can do without, where there is no room for a thread.
        # Not one of `threading`, which would keep workers from forking. It holds no lock.
        _thread.start_new_thread(_watch, ())


def _watch() -> None:
    global _is_awake
    watch, idle = _Watch(), 0
    while idle < _IDLE_LOOKS or _calls:
        time.sleep(_LOOK_SECONDS)
        idle = 0 if _calls else idle + 1
        with suppress(Exception):  # Such as MemoryError, which the run will meet too.
            watch.look()
    _is_awake = False
    if _calls:  # One came as this thread was leaving.
        _wake()


def _forget_other_threads() -> None:
    global _is_awake
    _is_awake = False
    for call, (thread, _, _) in list(_calls.items()):
        if thread != _thread.get_ident():
            del _calls[call]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)


@define
class _Account:
    """What a call has taken since it was first seen."""

    clock: float
    resident: int
    seconds: float = 0.0
    scheduled: int = 0


class _Watch:
    def __init__(self) -> None:
        self._resident = limits.resident_bytes()
        self._accounts: dict[object, _Account] = {}
        self._runs: WeakKeyDictionary[Growing, int] = WeakKeyDictionary()

    def look(self) -> None:
        resident, earlier, self._accounts = limits.resident_bytes(), self._accounts, {}
        waiting = 0 if sys.modules.keys() & _DEBUGGERS else stopwatch.WAITING * _LOOK_SECONDS
        for call, (thread, args, allowance) in _calls.copy().items():
            if call not in _calls:  # Its thread may have ended, and its clock with it.
                continue
            clock = _processor_seconds(thread)
            run = args[0] if isinstance(args[0], Growing) else None
            step = call, run and run.events
            account = self._accounts[step] = earlier.get(step) or _Account(clock, resident)
            account.seconds += max(clock - account.clock, waiting)
            account.clock = clock
            if run and run.scheduled != account.scheduled:
                account.scheduled = run.scheduled
                if not _is_late(thread):
                    account.seconds = 0.0
            if account.seconds > (allowed := allowance * patience(thread)):
                _interrupt(call, thread, partial(limits.overdue, seconds=allowed))
            elif complaint := self._too_large(args[0], account, resident, allowance):
                _interrupt(call, thread, complaint)

    def _too_large(
        self, first: object, account: _Account, resident: int, allowance: int
    ) -> _Complaint | None:
        """Over many short runs, growth may be the host's own. It counts once memory is scarce."""
        most = limits.run_bytes()
        began = self._runs.setdefault(first, resident) if isinstance(first, Growing) else resident
        is_scarce = resident > min(limits.machine_bytes(), limits.address_space()) / 2
        if resident - min(began, account.resident) > allowance * most or (
            is_scarce and resident - self._resident > most
        ):
            if resident - account.resident > most / 2:
                return limits.overgrown
            if isinstance(first, Growing):
                return lambda subject, place: first.outgrown()
        return None


def _processor_seconds(thread: int) -> float:
    if sys.platform == "linux":
        return time.clock_gettime(time.pthread_getcpuclockid(thread))
    return time.process_time()


def _interrupt(call: object, thread: int, complaint: _Complaint) -> None:
    from ctypes import c_ulong, py_object, pythonapi

    send, arguments = pythonapi.PyThreadState_SetAsyncExc, (c_ulong(thread), py_object(Stuck))
    time.sleep(0)  # A fresh turn at the interpreter's lock, so that the call stays where it is.
    if call in _calls:
        complaints.setdefault(call, complaint)
        send(*arguments)
