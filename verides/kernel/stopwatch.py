"""The clock on which budgets and deadlines are read: the wall's, unless a thread asks for work's.

A budget that the user gives is a promise about the wall. A default one counts processor time, so
that what is decided within it does not depend on what else the machine is doing.
"""

import time
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager

WAITING = 1 / 8
"""How much of the time counts while code sleeps or waits, so that every budget ends."""
_began: dict[int, tuple[float, float]] = {}
"""By thread that counts work: the wall's and the processor's clocks when it began to."""


def now(thread: int | None = None) -> float:
    if (began := _began.get(thread or get_ident())) is None:
        return time.monotonic()
    wall, work = time.monotonic() - began[0], time.process_time() - began[1]
    return began[0] + min(wall, max(work, wall * WAITING))


def on_the_wall(seconds: float) -> float:
    """How long so many of this thread's seconds will take, for a library with its own timer."""
    if (began := _began.get(get_ident())) is None:
        return seconds
    counted = now() - began[0]
    return seconds * (time.monotonic() - began[0]) / counted if counted > 0 else seconds


@contextmanager
def counting_work() -> Iterator[None]:
    if (thread := get_ident()) in _began:
        yield
        return
    _began[thread] = time.monotonic(), time.process_time()
    try:
        yield
    finally:
        del _began[thread]
