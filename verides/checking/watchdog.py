"""Interrupts a function of the model that never returns."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

_GRACE = 0.5


class Stuck(BaseException):
    """Not an `Exception`, which the kernel would take for the model's own error."""


@contextmanager
def watchdog(deadline: float) -> Iterator[None]:
    """Raise `Stuck` soon after the deadline. Signals reach only the main thread, and on POSIX."""
    in_main = threading.current_thread() is threading.main_thread()
    if deadline == inf or not (in_main and hasattr(signal, "setitimer")):
        yield
        return
    # The timer of CPU time, since others often use the alarm clock.
    handler = signal.signal(signal.SIGVTALRM, _interrupt)
    seconds = min(max(deadline - time.monotonic(), 0.0), 1e8) + _GRACE
    timer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *timer)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL if handler is None else handler)


def _interrupt(number: int, frame: object) -> None:
    raise Stuck
