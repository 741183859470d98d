"""One task on another core, while this process does something else."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from verides.experiments.workers import can_fork, cores

T = TypeVar("T")


@contextmanager
def meanwhile(task: Callable[[], T], jobs: int | None) -> Iterator[Callable[[], T]]:
    """Gives what fetches the result. With no core to spare, or if the task fails, it runs then."""
    if (jobs or cores()) < 2 or not can_fork():
        yield task
        return
    import multiprocessing

    fork = multiprocessing.get_context("fork")
    ours, theirs = fork.Pipe(duplex=False)
    process = fork.Process(target=_work, args=(task, ours, theirs), daemon=True)
    process.start()
    theirs.close()

    def fetch() -> T:
        with suppress(EOFError, OSError):
            return cast(T, ours.recv())
        return task()

    try:
        yield fetch
    finally:
        process.kill()
        process.join()
        ours.close()


def _work(task: Callable[[], Any], parents: Any, own: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C.
    parents.close()  # Or a large result would wait for ever on a parent that was killed.
    with suppress(Exception):
        own.send(task())
