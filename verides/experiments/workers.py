"""Replications side by side, with the same results in the same order as one by one."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from functools import partial
from typing import Any, TypeAlias

from attrs import frozen

from verides.experiments.replication import Replication
from verides.kernel.errors import VeridesError

Progress: TypeAlias = Callable[[float], None]
Task: TypeAlias = Callable[[int, Progress | None], Replication]
_BATCHES_PER_JOB = 16
_POLL_SECONDS = 0.1


class _Cancelled(Exception):
    pass


@frozen
class _Work:
    task: Task
    shares: Any
    """Shared memory: how many replications of each batch are done, fractions included."""
    cancelled: Any

    def run(self, batch: int, numbers: range) -> list[Replication]:
        """The replications before the first that fails."""
        done: list[Replication] = []

        def progress(share: float) -> None:
            if self.cancelled.value:
                raise _Cancelled
            self.shares[batch] = len(done) + share

        try:
            for number in numbers:
                done.append(self.task(number, progress))
                progress(0.0)
        except Exception:
            pass  # An error may hold a model's state and not pickle. The caller meets it again.
        return done


def side_by_side(
    task: Task, wanted: range, jobs: int, progress: Progress | None
) -> Generator[Replication, None, None]:
    reps = len(wanted)
    size = max(1, reps // (jobs * _BATCHES_PER_JOB))
    batches = [wanted[first : first + size] for first in range(0, reps, size)]
    shares = multiprocessing.RawArray("d", len(batches))
    work = _Work(task, shares, multiprocessing.RawValue("b", 0))
    pool, run = _pool(work, jobs)
    try:
        futures = [pool.submit(run, batch, numbers) for batch, numbers in enumerate(batches)]
        for future, numbers in zip(futures, batches, strict=True):
            while not wait([future], _POLL_SECONDS).done:
                if progress:
                    progress(sum(shares) / reps)
            done = future.result()
            yield from done
            for number in numbers[len(done) :]:
                yield task(number, None)
    except BrokenExecutor as error:
        raise VeridesError("a worker process was killed, perhaps for want of memory") from error
    finally:
        work.cancelled.value = 1
        pool.shutdown(cancel_futures=True)


def _pool(work: _Work, jobs: int) -> tuple[Executor, Callable[[int, range], list[Replication]]]:
    """Forked processes inherit the model and its machine code, neither of which pickles.

    Where forking is unsafe there are threads, which speed up only the native engine.
    """
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    if sys.platform != "linux" or not alone:
        return ThreadPoolExecutor(jobs), work.run
    fork = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(jobs, fork, initializer=partial(_adopt, work)), _run_adopted


_adopted: _Work
"""Set only in a worker process."""


def _adopt(work: _Work) -> None:
    global _adopted
    _adopted = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and cancels.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_adopted(batch: int, numbers: range) -> list[Replication]:
    return _adopted.run(batch, numbers)
