"""Numbered tasks side by side, with the same results in the same order as one by one."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from attrs import frozen

from verides.experiments.design import Experiment, whole
from verides.experiments.replication import Replication
from verides.kernel.errors import LimitError, VeridesError

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
Progress: TypeAlias = Callable[[float], None]
Task: TypeAlias = Callable[[int, Progress | None], T]
Elsewhere: TypeAlias = Callable[
    [Experiment, Task[Replication], range, Progress | None], Generator[Replication, None, None]
]
"""Makes these replications on other machines. It is given the task that makes one here."""
Jobs: TypeAlias = int | Elsewhere | None
"""How many to run at once. None is every core, once the work proves long enough to gain by it."""

_Outcome: TypeAlias = tuple[list[T], LimitError | None]
"""The results before the first task that fails, and any limit it met: that is slow to repeat."""

_BATCHES_PER_JOB = 32
_POLL_SECONDS = 0.1
_TRIAL_SECONDS, _WORTH_SHARING_SECONDS = 0.03, 0.15
_WORTH_A_THREAD_SECONDS = 0.005
"""A shorter replication is mostly Python, for which threads only contend."""
_GRACE_SECONDS = 0.5


class Cancelled(BaseException):
    """Raised by a task's `progress`. It is no `Exception`, so no task takes it for a fault."""


def cores() -> int:
    """Those that this process may use, within its container's quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, math.ceil(quota / period))
    return count


def vetted(jobs: Jobs) -> Jobs:
    return jobs if jobs is None or callable(jobs) else whole("jobs", jobs, 1)


def can_fork() -> bool:
    import multiprocessing

    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and is_alone


def side_by_side(
    task: Task[T],
    numbers: range,
    jobs: int | None,
    progress: Progress | None,
    *,
    is_native: bool = False,
) -> Generator[T, None, None]:
    """A task that raises in a worker is repeated here, so that the caller meets its error."""
    done = 0

    def tell(share: float) -> None:
        if progress:
            progress((done + share) / len(numbers))

    def try_alone(share: float) -> None:
        tell(share)
        if trial.favours_sharing(done + share):
            raise Cancelled(trial)

    if jobs in (None, 1) or len(numbers) < 2:
        trial = _Trial(len(numbers), is_native)
        watch = try_alone if jobs is None else progress and tell
        try:
            for number in numbers:
                yield task(number, watch)
                done += 1
                if watch:
                    watch(0.0)
        except Cancelled as cancelled:
            if cancelled.args != (trial,):  # It is for the work of which this is a part.
                raise
    if rest := numbers[done:]:
        yield from _in_pool(task, rest, min(jobs or cores(), len(rest)), tell)


class _Trial:
    """Times work from its first sign of progress, before which it may have had to compile."""

    def __init__(self, total: int, is_native: bool) -> None:
        self.total, self.is_native = total, is_native
        self.first: tuple[float, float] | None = None
        self.due = math.inf

    def favours_sharing(self, done: float) -> bool:
        now = time.monotonic()
        if self.first is None:
            self.first, self.due = (now, done), now + _TRIAL_SECONDS
        if now < self.due or self.total - int(done) < 2:
            return False
        self.due = now + _TRIAL_SECONDS
        each = (now - self.first[0]) / max(done - self.first[1], 1e-9)
        if each * (self.total - done) < _WORTH_SHARING_SECONDS:
            return False
        suits_threads = self.is_native and each > _WORTH_A_THREAD_SECONDS
        return cores() > 1 and (suits_threads or can_fork())


@frozen
class _Work(Generic[T]):
    task: Task[T]
    shares: Any
    """Shared memory: how many tasks of each batch are done, fractions included."""
    cancelled: Any

    def run(self, batch: int, numbers: range) -> _Outcome[T]:
        done: list[T] = []

        def progress(share: float) -> None:
            if self.cancelled.value:
                raise Cancelled
            self.shares[batch] = len(done) + share

        with suppress(Exception, Cancelled):  # An error may hold a model's state, and not pickle.
            try:
                for number in numbers:
                    done.append(self.task(number, progress))
                    progress(0.0)
            except LimitError as error:
                return done, error
        return done, None


def batched(numbers: range, jobs: int) -> list[range]:
    size = max(1, len(numbers) // (jobs * _BATCHES_PER_JOB))
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def _in_pool(task: Task[T], wanted: range, jobs: int, tell: Progress) -> Generator[T, None, None]:
    """`tell` is told how many are done."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, wait

    batches = batched(wanted, jobs)
    shares = multiprocessing.RawArray("d", len(batches))
    work = _Work(task, shares, multiprocessing.RawValue("b", 0))
    pool, run = _pool(work, jobs)
    try:
        futures = [pool.submit(run, batch, numbers) for batch, numbers in enumerate(batches)]
        for future, numbers in zip(futures, batches, strict=True):
            while not wait([future], _POLL_SECONDS).done:
                tell(sum(shares))
            done, exceeded = future.result()
            yield from done
            if exceeded:
                raise exceeded
            for number in numbers[len(done) :]:
                yield task(number, None)
            tell(sum(shares))
    except BrokenExecutor as error:
        raise VeridesError("a worker process was killed, perhaps for want of memory") from error
    finally:
        work.cancelled.value = 1
        pool.shutdown(cancel_futures=True)


def _pool(work: _Work[T], jobs: int) -> tuple[Executor, Callable[[int, range], _Outcome[T]]]:
    """Forked processes inherit the model and its machine code, neither of which pickles.

    Where forking is unsafe there are threads, which speed up only the native engine.
    """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

    if not can_fork():
        return ThreadPoolExecutor(jobs), work.run
    fork = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(jobs, fork, initializer=partial(_adopt, work)), _run_adopted


_adopted: _Work[Any]
"""Set only in a worker process."""


def _adopt(work: _Work[Any]) -> None:
    global _adopted
    _adopted = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and cancels.
    threading.Thread(target=_end_when_unwanted, daemon=True).start()


def _end_when_unwanted() -> None:
    """With the parent, or if a task that is cancelled takes no notice."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        while parent.is_alive() and not _adopted.cancelled.value:
            parent.join(_GRACE_SECONDS)
        parent.join(_GRACE_SECONDS)
        os._exit(1)


def _run_adopted(batch: int, numbers: range) -> _Outcome[Any]:
    return _adopted.run(batch, numbers)
