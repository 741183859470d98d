"""One breadth-first search of a machine. It can be run on in stages, and asked what it found."""

from __future__ import annotations

import math
import struct
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration import memory
from verides.checking.exploration.machine import Machine, Sight
from verides.compiler.ir import BOOL, FLOAT, INT, Var
from verides.native.host import Host, Left, OutOfRoom, address, peek
from verides.native.runtime import machine as runtime
from verides.native.runtime.machine import WORD
from verides.native.runtime.search import choices, pool, states, steps, zones
from verides.native.runtime.search import frame as f

_MOST_STATES, _FIRST_TABLE = 2**30, 2**10
_ALWAYS_TIME_FOR = 1000  # states, since the first of them wait for the runtime to compile
_OVERTIME = 0.3  # seconds within one state, before the search is dropped and not only paused
OUT_OF_STATES, OUT_OF_TIME, OUT_OF_MEMORY = "the limit on states", "the time budget", "memory"
_REASONS = {
    f.NO_ROOM: OUT_OF_MEMORY,
    f.FULL: OUT_OF_STATES,
    f.BRANCHY: "a step with too many outcomes",
    f.CROWDED: f"over {zones.MOST_ZONED} pending events with bounded delays",
    runtime.OVERFLOW: "a number beyond 64 bits",
    runtime.UNMODELLED: "a key that cannot be compared",
}


class Step(NamedTuple):
    """As `solving.realise` takes it. What the slice left out is `...`."""

    rule: int
    arguments: tuple[Any, ...]
    outcomes: tuple[Any, ...]
    wholes: tuple[Any, ...]


class _Overdue(Exception):
    pass


class Search(Host):
    """States are numbered from 1. State 0 is the origin, whose edges are the model's start."""

    def __init__(
        self,
        machine: Machine,
        *,
        timing: bool = True,
        ties: bool = True,
        keeps_edges: bool = False,
        max_states: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        """Without `timing`, any delay above zero may be any time at all.

        Without `ties`, a continuous draw never lands on the tick of another event.
        """
        super().__init__(machine)
        self.machine, self.timing, frame = machine, timing, self.frame
        self.obstacle: str | None = None
        """What ended it for good before it was complete."""
        limit, slots = max_bytes or memory.default_limit(), [*f.REGIONS, *f.SCRATCHES]
        reserved = memory.reserve(len(f.REGIONS), len(f.SCRATCHES), limit)
        self._regions = dict(zip(slots, reserved, strict=True))
        for slot, region in self._regions.items():
            frame[slot] = address(region)
        frame[f.ROOM], frame[f.SCRATCH_ROOM] = reserved[0].size, reserved[-1].size
        self._max_bytes = min(limit, 2 * frame[f.ROOM])
        self._entries = np.zeros(2 * frame[f.ENTRY_WORDS], np.int64)
        frame[f.TAKEN] = address(self._entries)
        frame[f.STAGED] = frame[f.TAKEN] + frame[f.ENTRY_WORDS] * WORD
        frame[runtime.ARENA_END] = frame[f.HEAP] + frame[f.SCRATCH_ROOM]
        frame[f.FOUND], frame[f.POOL_SIZE] = 1, pool.FIRST_NUMBER
        frame[f.TABLE_MASK] = frame[f.POOL_MASK] = _FIRST_TABLE - 1
        frame[f.TIMING], frame[f.TIES], frame[f.KEEPS_EDGES] = (
            timing,
            ties or not timing,
            keeps_edges,
        )
        frame[f.MOST_STATES] = min(max_states or _MOST_STATES, _MOST_STATES)
        self._regions[f.MARKS][0] = f.SURE
        self._ranges = dict.fromkeys(machine.fields, (0, 1))
        """Each field's least value and its width in bits."""
        self._lay_out()
        self._deadline, self._polled_at = math.inf, -1
        self._progress: Callable[[], object] = dict
        self._reports: list[tuple[int, bytes, int, Step]] = []

    # Running.

    def advance(
        self, deadline: float, pause_at: int = _MOST_STATES, progress: Callable[[], Any] = dict
    ) -> None:
        """Go on until the deadline, or until about `pause_at` states are found."""
        frame, self._deadline, self._progress = self.frame, deadline, progress
        frame[f.PAUSE_AT] = pause_at
        try:
            while not self.is_over and self.states < frame[f.PAUSE_AT]:
                self.run(steps.search)
                if frame[f.MISFIT]:
                    self._widen()
                    if self.states > _ALWAYS_TIME_FOR:
                        self._poll()
        except Left as left:
            self.obstacle = _REASONS[left.status]
        except (OutOfRoom, MemoryError):
            self.obstacle = OUT_OF_MEMORY
        except _Overdue:
            self.obstacle = OUT_OF_TIME
        finally:
            self._deadline, self._progress = math.inf, dict

    def answer(self, request: int, first: int, second: int) -> int | float:
        if request == runtime.GROW_ARENA:
            raise OutOfRoom
        if request == f.REPORT:
            self._report(first, second)
        elif request == runtime.POLL:
            is_stuck = self._polled_at == self.frame[f.EXPANDED]
            if is_stuck and time.monotonic() > self._deadline + _OVERTIME:
                raise _Overdue
            self._polled_at = self.frame[f.EXPANDED]
            self._poll()
        return super().answer(request, first, second)

    def _poll(self) -> None:
        if self.bytes_used > self._max_bytes and not self.frame[f.TRACING]:
            raise OutOfRoom
        if time.monotonic() > self._deadline:
            self.frame[f.PAUSE_AT] = 0
        self._progress()

    def _lay_out(self) -> None:
        frame, place, used = self.frame, 0, 0
        for field, (least, width) in self._ranges.items():
            if used + width > 64:
                place, used = place + 1, 0
            frame[field + f.PLACE], frame[field + f.SHIFT] = place, used
            frame[field + f.MASK], frame[field + f.BASE] = (
                -1 if width == 64 else 2**width - 1,
                least,
            )
            used += width
        frame[f.STRIDE] = max(frame[f.STRIDE], place + 1)

    def _widen(self) -> None:
        frame, fields = self.frame, self.machine.fields
        old, stride = frame[fields.start : fields.stop], frame[f.STRIDE]
        for field, (least, width) in self._ranges.items():
            value, most = frame[field + f.UNFIT], least + 2**width - 1
            if width < 64 and not least <= value <= most:
                width = (max(most, value) - min(least, value)).bit_length()
                width += width // 4  # Fewer changes of layout, where a bit matters less.
                least = least if value > most else most + 1 - 2**width
                self._ranges[field] = (least, width) if width < 62 else (0, 64)
        self._lay_out()
        frame[f.MISFIT] = 0
        if frame[f.FOUND] * frame[f.STRIDE] * WORD > frame[f.ROOM]:
            frame[fields.start : fields.stop], frame[f.STRIDE] = old, stride
            raise OutOfRoom
        spare = self.machine.spare_fields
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
    def is_exact(self) -> bool:
        """Whether a run can take every edge so far, ties between continuous draws aside."""
        return self.frame[f.DOUBTFUL_EDGES] == 0

    @property
    def has_bounded_delays(self) -> bool:
        """Whether a search without `timing` would have gone otherwise so far."""
        return self.frame[f.BOUNDED] != 0

    @property
    def states(self) -> int:
        return self.frame[f.FOUND] - 1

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
    def marks(self) -> NDArray[np.uint8]:
        return self._array(f.MARKS, np.uint8, self.states + 1, self.frame[f.MARK_STRIDE])

    @property
    def edge_list(self) -> NDArray[np.int32]:
        """Each edge's source, target and label, if they were kept."""
        kept = self.frame[f.EDGE_COUNT] * self.frame[f.KEEPS_EDGES]
        return self._array(f.EDGES, np.int32, kept, states.EDGE)

    @property
    def _records(self) -> NDArray[np.int64]:
        return self._array(f.STATES, np.int64, self.states + 1, self.frame[f.STRIDE])

    def values(self, leaf: Var) -> NDArray[Any]:
        """A kept number, or the length that stands for a sequence, in each state from 1 on."""
        field = self.machine.field_of[leaf]
        place, shift, mask, least = self.frame[field + f.PLACE : field + f.BASE + 1]
        words = (self._records[1:, place] >> shift & mask) + least
        return words.view(np.float64) if leaf.type is FLOAT else words

    def idle_rules(self) -> list[str]:
        rules = zip(self.machine.program.plan.rules, self.machine.rules, strict=False)
        return [rule.name for rule, slot in rules if not self.frame[slot + f.FIRED]]

    def sightings(self, sight: Sight) -> list[int]:
        """The first few states in which, or on a step from which, it was seen."""
        if sight not in self.machine.sights:
            return []
        hit = self.frame[f.HITS] + self.machine.sights[sight] * f.HIT
        first = self.frame[hit + f.FIRST_HITS :][: self.frame[hit + f.HIT_COUNT]]
        return [
            state for state in dict.fromkeys([*first, self.frame[hit + f.SURE_HIT]]) if state >= 0
        ]

    def is_sure_of(self, sight: Sight) -> bool:
        return self.frame[self.frame[f.HITS] + self.machine.sights[sight] * f.HIT + f.SURE_HIT] >= 0

    # Paths. Only parents are kept, so each step is found by making its parent's steps again.

    def ancestry(self, state: int) -> list[int]:
        """The states from the origin to this one."""
        parents, chain = self._array(f.PARENTS, np.int32, self.states + 1, 1), [state]
        while chain[-1]:
            chain.append(int(parents[chain[-1], 0]))
        return chain[::-1]

    def path(self, state: int, sight: Sight | None = None) -> list[Step]:
        """The events that lead to a state, and then the one that shows `sight`, if it takes one."""
        path = []
        for parent, child in pairwise(self.ancestry(state)):
            record = self._records[child].tobytes()
            ways = [way[2:] for way in self._steps_from(parent) if way[:2] == (0, record)]
            path.append(min(ways, key=lambda way: way[0] & (f.DOUBTFUL | f.TIED))[1])
        if sight is not None:
            number = self.machine.sights[sight]
            path += [way[3] for way in self._steps_from(state) if way[0] == number][:1]
        return path[1:]

    def _steps_from(self, state: int) -> list[tuple[int, bytes, int, Step]]:
        frame, self._reports = self.frame, []
        for slot in (runtime.STATUS, f.DEPTH, f.KNOWN_DEPTH, f.FAILED, f.BATCH_SIZE, f.SPAN_COUNT):
            frame[slot] = 0
        frame[f.TRACING], self._deadline = 1, time.monotonic()
        try:
            self.run(steps.expand, state)
        except (Left, OutOfRoom, _Overdue):  # The search ended in this state too.
            pass
        finally:
            frame[f.TRACING] = frame[f.MISFIT] = 0
        return self._reports

    def _report(self, failure: int, record: int) -> None:
        frame = self.frame
        rule = frame[f.LABEL] >> f.RULE_SHIFT
        wheels = self._array(f.PICKS, np.int64, frame[f.DEPTH], choices.PICK).tolist()

        def picked(known: int, unknown: int) -> tuple[Any, ...]:
            return tuple(
                least + chosen if purpose == known else ...
                for chosen, _, purpose, least in wheels
                if purpose in (known, unknown)
            )

        outcomes = picked(choices.OUTCOME, choices.ANY_OUTCOME)
        wholes = picked(choices.WHOLE_NUMBER, choices.ANY_NUMBER)
        step = Step(rule, self._arguments(rule), outcomes, wholes)
        (packed,) = peek(record, f"{frame[f.STRIDE] * WORD}s")
        self._reports.append((failure, packed, frame[f.LABEL], step))

    def _arguments(self, rule: int) -> tuple[Any, ...]:
        machine = self.machine
        if rule == len(machine.arguments):
            return ()
        words = dict(zip(machine.arguments[rule], self._entries[zones.WORDS :], strict=False))
        letters = {BOOL: "?7x", INT: "q", FLOAT: "d"}
        return tuple(
            struct.unpack(letters[var.type], words[var].tobytes())[0]
            if var in words and var.type in letters
            else ...
            for var in machine.cut.dependence.arguments[rule]
        )
