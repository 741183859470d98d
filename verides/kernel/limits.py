"""How much time and memory a model may take, and what to say when it takes more."""

from __future__ import annotations

import math
import mmap
import os
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import cast

from verides.kernel.contracts import Collection
from verides.kernel.errors import LimitError
from verides.kernel.records import field_names

STEP_SECONDS = 15.0
"""Of processor time."""
MOST_MEASURES = 100_000
"""That one run may name as it goes. Each is kept for every batch and replication."""
MOST_PENDING = 500_000
"""Of a calendar that still grows on the reference kernel, whose memory takes minutes to fill."""
_STEEP_RISE, _RISES = 128, 4
_BYTES_PER_EVENT = 200
_MB, _LEAST_MEMORY, _FEW = 2**20, 2**28, 1000


class Runaway(LimitError):
    """A step that does not end, or ever new measures. Neither is a queue that grows."""


def step_seconds() -> float:
    return _setting("VERIDES_STEP_SECONDS") or STEP_SECONDS


def run_bytes() -> int:
    """The most that one run may take. As Python objects, a native run is several times larger."""
    if megabytes := _setting("VERIDES_RUN_MB"):
        return int(min(megabytes * _MB, sys.maxsize))
    return int(min(max(_LEAST_MEMORY, machine_bytes() // 16), address_space() / 3))


def _setting(name: str) -> float | None:
    if not (text := os.environ.get(name)):
        return None
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise LimitError(f"{name} is {text!r}: set it to a positive number, or to inf for no limit")


@cache
def machine_bytes() -> int:
    """What the machine has, or what its container may use."""
    total = 2**34
    with suppress(AttributeError):  # Windows does not say.
        total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


@cache
def address_space() -> float:
    """What `ulimit -v` allows."""
    if sys.platform == "win32":
        return math.inf
    import resource

    most = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if most == resource.RLIM_INFINITY else most


def resident_bytes(process: int | str = "self") -> int:
    """What a process holds now or, on macOS, the most that this one has held. 0 on Windows."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with suppress(OSError), open(f"/proc/{process}/statm", "rb") as file:
        return int(file.read().split()[1]) * mmap.PAGESIZE
    return 0


def overdue(subject: str, place: object, seconds: float) -> LimitError:
    """`seconds` is what it was allowed. That is less than usual once a budget is spent."""
    at = f"{place}: " if place else ""
    if seconds < step_seconds():
        return LimitError(f"{at}{subject} had not returned when the budget ran out.")
    return Runaway(
        f"{at}{subject} has not returned after {seconds:g} s. Look for a loop there that never "
        "ends. If it does need longer, raise the environment variable VERIDES_STEP_SECONDS."
    )


def overgrown(subject: str, place: object) -> Runaway:
    return Runaway(
        f"{f'{place}: ' if place else ''}{subject} has outgrown {run_bytes() // _MB:,} MB without "
        "returning. Look for a loop there that never ends. If it does need more, raise the "
        "environment variable VERIDES_RUN_MB."
    )


def vet_measures(count: int, newest: str) -> None:
    if count > MOST_MEASURES:
        raise Runaway(
            f"the run has over {MOST_MEASURES:,} measures, the newest being {newest!r}. Record "
            "like values under one name, and not under a new name or key each time."
        )


def vet_calendar(time: float, sizes: list[int]) -> None:
    """`sizes` are the calendar's, about a thousand events apart. Only the latest are kept."""
    del sizes[: -_RISES - 1]
    rises, pending = sum(b - a >= _STEEP_RISE for a, b in pairwise(sizes)), sizes[-1]
    if pending > MOST_PENDING and rises == _RISES and not _setting("VERIDES_RUN_MB"):
        raise LimitError(
            f"the calendar has grown to {pending:,} events by time {time:.6g}. Something grows "
            "without end: does an event schedule more than it should? Mend that or shorten the "
            "run. If it does need more, set the environment variable VERIDES_RUN_MB."
        )


def vet_timers(name: str, wanted: int) -> None:
    if wanted > _FEW and wanted * _BYTES_PER_EVENT > run_bytes():
        raise LimitError(
            f"`{name}` would run {wanted:,} delays at once, which do not fit in "
            f"{run_bytes() // _MB:,} MB. If they are exponential, one delay whose rate is their "
            "sum does the same. Otherwise raise the environment variable VERIDES_RUN_MB."
        )


def lengths(value: object, path: str = "") -> Iterator[tuple[str, int]]:
    """The collections in a state, by name."""
    if isinstance(value, Collection) or type(value) in (tuple, frozenset, str):
        yield path or "the state", len(cast(Sized, value))
    else:
        for name in field_names(type(value)) or ():
            yield from lengths(getattr(value, name), f"{path}.{name}" if path else name)


def outgrown(time: float, pending: int, held: Iterable[tuple[str, int]]) -> LimitError:
    """Of a whole run, with so many events pending, and these collections and their sizes."""
    sizes = [(length, f"`{name}` holds {length:,} items") for name, length in held]
    size, text = max([*sizes, (pending, f"the calendar holds {pending:,} events")])
    largest = f", and {text}" if size > _FEW else ""
    return LimitError(
        f"the run has outgrown {run_bytes() // _MB:,} MB at time {time:.6g}{largest}. Something "
        "grows without end: does work arrive faster than it is served? Mend that or "
        "shorten the run. If it does need more, raise the environment variable VERIDES_RUN_MB."
    )
