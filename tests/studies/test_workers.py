"""When work is shared. The clock is the test's own."""

import os
from types import SimpleNamespace

import pytest

from verides.experiments import workers


@pytest.fixture
def taking(monkeypatch):
    """A task of ten steps, each of so many seconds, that says which process made it."""
    if not workers.can_fork():
        pytest.skip("this process has other threads, or cannot fork")
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(workers, "time", clock)
    monkeypatch.setattr(workers, "cores", lambda: 2)

    def task(seconds, number, progress):
        for step in range(10):
            clock.now += seconds
            progress(step / 10)
        return number, os.getpid()

    return lambda seconds: lambda number, progress: task(seconds, number, progress)


def test_short_work_stays_here(taking):
    done = list(workers.side_by_side(taking(0.001), range(10), None, None))
    assert done == [(number, os.getpid()) for number in range(10)]


def test_long_work_moves_to_workers_even_its_first_task(taking):
    numbers, makers = zip(*workers.side_by_side(taking(1), range(2), None, None), strict=True)
    assert numbers == (0, 1)
    assert os.getpid() not in makers


def test_it_is_the_outer_work_that_moves(taking):
    def point(number, progress):
        return os.getpid(), {
            pid for _, pid in workers.side_by_side(taking(1), range(2), 1, progress)
        }

    for own, inner in workers.side_by_side(point, range(4), None, None):
        assert own != os.getpid()
        assert inner == {own}
