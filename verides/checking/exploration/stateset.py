"""The states that a breadth-first search has found, and the limits within which it goes on."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration import memory
from verides.checking.exploration.result import OUT_OF_MEMORY, OUT_OF_STATES, OUT_OF_TIME
from verides.collecting import without_collecting
from verides.kernel import stopwatch
from verides.native.host import Host, Left, OutOfRoom, address
from verides.native.lowering import Image
from verides.native.runtime import machine as runtime
from verides.native.runtime.machine import WORD
from verides.native.runtime.search import frame as f
from verides.native.runtime.search import pool, states, zones

_MOST_STATES, _FIRST_TABLE = 2**30, 2**10
_ALWAYS_TIME_FOR = 1000  # states, since the first of them wait for the runtime to compile
_OVERTIME = 0.3  # seconds within one state, before the search is dropped and not only paused
_REASONS = {
    f.NO_ROOM: OUT_OF_MEMORY,
    f.FULL: OUT_OF_STATES,
    f.BRANCHY: "a step with too many outcomes",
    f.CROWDED: f"over {zones.MOST_ZONED} pending events with bounded delays",
    runtime.OVERFLOW: "a number beyond 64 bits",
    runtime.UNMODELLED: "a key that cannot be compared",
}


class Overdue(Exception):
    pass


class StateSet(Host):
    """States are numbered from 1. State 0 is the origin, whose edges are the model's start."""

    def __init__(
        self,
        image: Image,
        routine: Callable[[], int],
        keeps_edges: bool,
        max_states: int | None,
        max_bytes: int | None,
    ) -> None:
        """`routine` expands states until it must pause, or a value outgrows its field."""
        super().__init__(image)
        self._routine, frame = routine, self.frame
        self.obstacle: str | None = None
        """What ended it for good before it was complete."""
        limit, slots = max_bytes or memory.default_limit(), [*f.REGIONS, *f.SCRATCHES]
        reserved = memory.reserve(len(f.REGIONS), len(f.SCRATCHES), limit)
        self._regions = dict(zip(slots, reserved, strict=True))
        for slot, region in self._regions.items():
            frame[slot] = address(region)
        frame[f.ROOM], frame[f.SCRATCH_ROOM] = reserved[0].size, reserved[-1].size
        self._max_bytes = min(limit, 2 * frame[f.ROOM])
        frame[f.FOUND], frame[f.POOL_SIZE], frame[f.KEEPS_EDGES] = 1, pool.FIRST_NUMBER, keeps_edges
        frame[f.TABLE_MASK] = frame[f.POOL_MASK] = _FIRST_TABLE - 1
        frame[f.MOST_STATES] = min(max_states or _MOST_STATES, _MOST_STATES)
        self._regions[f.MARKS][0] = f.SURE
        self._deadline, self._polled_at = math.inf, -1
        self._progress: Callable[[], object] = dict

    # Running.

    @without_collecting()  # Routines are compiled as they are first called.
    def advance(
        self, deadline: float, pause_at: int = _MOST_STATES, progress: Callable[[], Any] = dict
    ) -> None:
        """Go on until the deadline, or until about `pause_at` states are found."""
        frame, self._deadline, self._progress = self.frame, deadline, progress
        frame[f.PAUSE_AT] = pause_at
        try:
            while not self.is_over and self.states < frame[f.PAUSE_AT]:
                self.run(self._routine)
                if frame[f.MISFIT]:
                    self._widen()
                    if self.states > _ALWAYS_TIME_FOR:
                        self._poll()
        except Left as left:
            self.obstacle = _REASONS[left.status]
        except (OutOfRoom, MemoryError):
            self.obstacle = OUT_OF_MEMORY
        except Overdue:
            self.obstacle = OUT_OF_TIME
        finally:
            self._deadline, self._progress = math.inf, dict

    def answer(self, request: int, first: int, second: int) -> int | float:
        if request == runtime.GROW_ARENA:
            raise OutOfRoom
        if request == runtime.POLL:
            is_stuck = self._polled_at == self.frame[f.EXPANDED]
            if is_stuck and stopwatch.now() > self._deadline + _OVERTIME:
                raise Overdue
            self._polled_at = self.frame[f.EXPANDED]
            self._poll()
        return super().answer(request, first, second)

    def headway(self) -> int:
        return self.frame[f.EXPANDED]

    def _poll(self) -> None:
        if self.bytes_used > self._max_bytes and not self.frame[f.TRACING]:
            raise OutOfRoom
        if stopwatch.now() > self._deadline:
            self.frame[f.PAUSE_AT] = 0
        self._progress()

    def _widen(self) -> None:
        """Make room for the value that did not fit, and `_repack`."""
        raise NotImplementedError

    def _repack(self, fields: range, old: Any, stride: int, spare: int) -> None:
        """Move every state from the `old` table of fields to the one that is now in the frame."""
        frame = self.frame
        frame[f.MISFIT] = 0
        if frame[f.FOUND] * frame[f.STRIDE] * WORD > frame[f.ROOM]:
            frame[fields.start : fields.stop], frame[f.STRIDE] = old, stride
            raise OutOfRoom
        frame[spare : spare + len(old)] = old
        self.run(states.repack, spare, stride)

    # What it found.

    @property
    def is_complete(self) -> bool:
        return not self.obstacle and self.frame[f.EXPANDED] == self.frame[f.FOUND]

    @property
    def is_over(self) -> bool:
        return self.is_complete or self.obstacle is not None

    @property
    def keeps_edges(self) -> bool:
        return bool(self.frame[f.KEEPS_EDGES])

    def forget_edges(self) -> None:
        if self.keeps_edges:
            self.frame[f.KEEPS_EDGES] = False
            memory.release(self._regions[f.EDGES])

    @property
    def states(self) -> int:
        return self.frame[f.FOUND] - 1

    @property
    def frontier(self) -> int:
        """The states that wait to be expanded."""
        return self.frame[f.FOUND] - self.frame[f.EXPANDED]

    @property
    def edges(self) -> int:
        return max(0, self.frame[f.EDGE_COUNT] - self.frame[f.START_EDGES])

    @property
    def bytes_used(self) -> int:
        frame = self.frame
        each = frame[f.STRIDE] * WORD + states.HALF + frame[f.MARK_STRIDE]
        halves = frame[f.TABLE_MASK] + frame[f.KEEPS_EDGES] * frame[f.EDGE_COUNT] * states.EDGE
        pooled = frame[f.POOL_SIZE] + frame[f.POOL_MASK]
        return frame[f.FOUND] * each + halves * states.HALF + pooled * WORD

    def _array(self, slot: int, kind: Any, rows: int, columns: int) -> NDArray[Any]:
        size = rows * columns * np.dtype(kind).itemsize
        return np.asarray(self._regions[slot][:size].view(kind).reshape(rows, columns))

    @property
    def edge_list(self) -> NDArray[np.int32]:
        """Each edge's source, target and label, if they were kept."""
        kept = self.frame[f.EDGE_COUNT] * self.frame[f.KEEPS_EDGES]
        return self._array(f.EDGES, np.int32, kept, states.EDGE)

    @property
    def _records(self) -> NDArray[np.int64]:
        return self._array(f.STATES, np.int64, self.states + 1, self.frame[f.STRIDE])

    def ancestry(self, state: int, most: float = math.inf) -> list[int]:
        """The states from the origin to this one, or the last of them."""
        parents, chain = self._array(f.PARENTS, np.int32, self.states + 1, 1), [state]
        while chain[-1] and len(chain) < most:
            chain.append(int(parents[chain[-1], 0]))
        return chain[::-1]
