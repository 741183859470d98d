"""One breadth-first search of a machine. It can be run on in stages, and asked what it found."""

from __future__ import annotations

import struct
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration.machine import DEADLOCK, Machine, Sight
from verides.checking.exploration.stateset import Overdue, StateSet
from verides.compiler.ir import BOOL, FLOAT, INT, Var
from verides.kernel import stopwatch
from verides.native.host import Left, OutOfRoom, address, peek
from verides.native.runtime import machine as runtime
from verides.native.runtime.machine import WORD
from verides.native.runtime.search import choices, steps, zones
from verides.native.runtime.search import frame as f

_ALL = slice(1, None)


class Step(NamedTuple):
    """As `guided.realise` takes it. What the slice left out is `...`."""

    rule: int
    arguments: tuple[Any, ...]
    outcomes: tuple[Any, ...]
    wholes: tuple[Any, ...]


class Search(StateSet):
    def __init__(
        self,
        machine: Machine,
        *,
        timing: bool = True,
        keeps_edges: bool = False,
        max_states: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        """Without `timing`, any delay above zero may be any time at all."""
        super().__init__(machine, steps.search, keeps_edges, max_states, max_bytes)
        self.machine, self.timing, frame = machine, timing, self.frame
        self._entries = np.zeros(2 * frame[f.ENTRY_WORDS], np.int64)
        frame[f.TAKEN] = address(self._entries)
        frame[f.STAGED] = frame[f.TAKEN] + frame[f.ENTRY_WORDS] * WORD
        frame[runtime.ARENA_END] = frame[f.HEAP] + frame[f.SCRATCH_ROOM]
        frame[f.TIMING] = timing
        self._ranges = dict.fromkeys(machine.fields, (0, 1))
        """Each field's least value and its width in bits."""
        self._lay_out()
        self._reports: list[tuple[int, bytes, int, Step]] = []

    def answer(self, request: int, first: int, second: int) -> int | float:
        if request == f.REPORT:
            self._report(first, second)
        return super().answer(request, first, second)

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
        self._repack(fields, old, stride, self.machine.spare_fields)

    # What it found.

    @property
    def is_exact(self) -> bool:
        """Whether a run can take every edge so far, ties between continuous draws aside."""
        return self.frame[f.DOUBTFUL_EDGES] == 0

    @property
    def has_bounded_delays(self) -> bool:
        """Whether a search without `timing` would have gone otherwise so far."""
        return self.frame[f.BOUNDED] != 0

    @property
    def marks(self) -> NDArray[np.uint8]:
        return self._array(f.MARKS, np.uint8, self.states + 1, self.frame[f.MARK_STRIDE])

    def values(self, leaf: Var, states: slice = _ALL) -> NDArray[Any]:
        """A kept number, or the length that stands for a sequence, in each state from 1 on."""
        field = self.machine.field_of[leaf]
        place, shift, mask, least = self.frame[field + f.PLACE : field + f.BASE + 1]
        words = (self._records[states, place] >> shift & mask) + least
        return words.view(np.float64) if leaf.type is FLOAT else words

    @property
    def fired(self) -> list[bool]:
        """For each rule, whether it is on an edge."""
        return [bool(self.frame[slot + f.FIRED]) for slot in self.machine.rules[:-1]]

    def idle_rules(self) -> list[str]:
        rules = zip(self.machine.program.plan.rules, self.fired, strict=True)
        return [rule.name for rule, has_fired in rules if not has_fired]

    @property
    def first_dead(self) -> int | None:
        return next(iter(self.sightings(DEADLOCK)), None)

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
        frame[f.TRACING], self._deadline = 1, stopwatch.now()
        try:
            self.run(steps.expand, state)
        except (Left, OutOfRoom, Overdue):  # The search ended in this state too.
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
