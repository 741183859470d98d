"""Python's side of a frame: it calls into native code, answers its requests and owns its memory."""

from __future__ import annotations

import ctypes
import struct
import threading
import time
from array import array
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from attrs import define
from numpy.typing import NDArray

from verides.compiler.operations import FOREIGN
from verides.kernel import limits
from verides.kernel.watchdog import patience
from verides.native.linker import address_of, link
from verides.native.lowering import Image
from verides.native.runtime import machine, rows
from verides.native.runtime.machine import ANSWER, ARENA, ARENA_END, BLOCK_SIZE, FUEL, STATUS, WORD

Words = NDArray[np.int64]
_FOREIGN = list(FOREIGN.values())
_FIRST_CHUNK, _LARGEST_SLAB, _LEAST_GARBAGE = 2**15, 2**22, 2**19


class Left(Exception):
    """Native code could not go on. The frame is in no fit state."""

    def __init__(self, status: int) -> None:
        self.status = status


class OutOfRoom(Exception):
    pass


@define
class _Stall:
    """A step that has been seen in one of the model's loops."""

    headway: int
    since: float
    taken: int
    loop: int = 0


@cache
def _enter() -> Callable[[int, int, int, int], int]:
    # PYFUNCTYPE, so that an exception raised while answering reaches the caller. `enter` itself
    # lets go of the interpreter's lock.
    return ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 5)(address_of("enter"))


def address(memory: NDArray[Any]) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))  # type: ignore[arg-type, unused-ignore]


def peek(at: int, layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, ctypes.string_at(at, struct.calcsize(layout)))


def poke(at: int, layout: str, *values: Any) -> None:
    data = struct.pack(layout, *values)
    ctypes.memmove(at, data, len(data))


class Host:
    def __init__(self, image: Image) -> None:
        self.frame = array("q", image.words)
        self.base = self.frame.buffer_info()[0]
        self.floats = memoryview(self.frame).cast("B").cast("d")
        self.frame[FUEL] = machine.FULL_TANK
        self._loops, self._most_bytes = image.loops, limits.run_bytes()
        self._stall: _Stall | None = None
        self.forget_memory()

    def forget_memory(self) -> None:
        """Let go of all that runs have taken. The frame must be wound back before another."""
        self.arena: list[Any] = []
        """What holds the buffers of `Rows`."""
        self.slabs: dict[int, list[Words]] = defaultdict(list)
        """By pool, its blocks as the rows of arrays."""
        self._blocks: dict[int, Words] = {}
        self._taken = self._arena_size = 0
        self._collect_at = _LEAST_GARBAGE

    def call(self, function: int, a: int = 0, b: int = 0) -> int:
        answer, self._stall = self._answer, None
        self.frame[machine.HOST] = id(answer)
        result = _enter()(self.base, function, a, b)
        if self.frame[STATUS]:
            raise Left(self.frame[STATUS])
        return result

    def run(self, routine: Any, a: int = 0, b: int = 0) -> int:
        return self.call(address_of(routine.__name__), a, b)

    def _answer(self) -> None:
        request, first, second = self.frame[machine.REQUEST : machine.THIRD]
        answer = self.answer(request, first, second)
        if isinstance(answer, float):
            self.floats[ANSWER] = answer
        else:
            self.frame[ANSWER] = answer

    def answer(self, request: int, first: int, second: int) -> int | float:
        match request:
            case machine.POLL:
                self.frame[FUEL] = machine.FULL_TANK
                if first:
                    self._mind(first)
            case machine.ALLOCATE:
                block = self._take(first)
                self._blocks[address(block)] = block
                return address(block)
            case machine.RELEASE if first:
                self._taken -= self._blocks.pop(first).nbytes
            case machine.GROW_ARENA:
                return self._grow_arena(first)
            case machine.GROW_POOL:
                return self._grow_pool(first)
            case machine.COMPUTE:
                return float(_FOREIGN[first](*self.floats[second + 1 :][: self.frame[second]]))
            case machine.DIVIDE:
                return first / second
            case machine.LINK:
                return link(first)
        return 0

    def headway(self) -> int:
        """A number that changes with each step of the model."""
        return 0

    def _mind(self, loop: int) -> None:
        """Native code is in this loop of the model's. Give up if the step has gone on too long."""
        now, stall = time.thread_time(), self._stall
        if stall is None or stall.headway != self.headway():
            stall = self._stall = _Stall(self.headway(), now, self._taken)
        stall.loop = loop
        if now - stall.since > (allowed := patience(threading.get_ident())):
            raise limits.overdue(*self._loops[loop - 1], allowed)

    def charge(self, size: int) -> None:
        """Count so many more bytes as the run's."""
        if self._taken + size > self._most_bytes:
            stall = self._stall
            if stall and stall.headway == self.headway() and self._taken > 2 * stall.taken:
                raise limits.overgrown(*self._loops[stall.loop - 1])
            raise OutOfRoom
        self._taken += size

    def _take(self, size: int, make: Callable[..., Words] = np.zeros) -> Words:
        self.charge(size)
        return make(size // WORD, np.int64)

    def _grow_pool(self, pool: int) -> int:
        size, slabs = self.frame[pool + BLOCK_SIZE], self.slabs[pool]
        count = max(1, min(32 << len(slabs), _LARGEST_SLAB // size))
        slab = self._take(count * size).reshape(count, -1)
        start = address(slab)
        slab[:-1, 0] = np.arange(start + size, start + count * size, size)
        slabs.append(slab)
        return start

    def _grow_arena(self, needed: int) -> int:
        chunk = self._take(max(needed, _FIRST_CHUNK, self._arena_size // 32 * WORD), np.empty)
        self.arena.append(chunk)
        self._arena_size += chunk.nbytes
        if self._arena_size > self._most_bytes // 16:
            self.frame[FUEL] = 0  # If a loop is filling the memory, hear of it at its next turn.
        self.frame[ARENA_END] = address(chunk) + chunk.nbytes
        return address(chunk)

    @property
    def has_garbage(self) -> bool:
        return self._arena_size > self._collect_at

    def collect(self, roots: Callable[[], int]) -> None:
        """Keep only the `Rows` that `roots` relocates. It gives the bytes that it searched."""
        old, old_size = self.arena, self._arena_size
        self.arena, self._arena_size = [], 0
        self.frame[ARENA] = self.frame[ARENA_END] = 0
        searched = roots()
        old.clear()
        self._taken -= old_size
        self._collect_at = 3 * self._arena_size + searched + _LEAST_GARBAGE

    def relocate(self, views: int, count: int) -> None:
        self.run(rows.relocate, views, count)
