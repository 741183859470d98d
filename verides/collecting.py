"""Holding back Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_SEARCH = 200_000


@contextmanager
def without_collecting() -> Iterator[None]:
    """A snapshot has no cycles, and Python's search for some takes longer than building it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that makes some cycles, among far more objects that outlive each search."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_PER_SEARCH))
    try:
        yield
    finally:
        if usual[0] < _OBJECTS_PER_SEARCH:  # Otherwise another thread may have put it back.
            gc.set_threshold(*usual)
