"""A system laid out for the native runtime, and the walks and searches that run on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from verides.checking.linear.conditions import Bound, Condition, Junction, Terms, bounds_in, total
from verides.checking.linear.system import Move, System
from verides.kernel import stopwatch
from verides.kernel.limits import run_bytes
from verides.native.host import Host, address
from verides.native.lowering import Image
from verides.native.runtime.counters import searches, walks
from verides.native.runtime.counters import tables as t
from verides.native.runtime.machine import WORD

_WIDEST, _HEAVIEST, _ENDLESS = 40, 2**20, 2**61
"""With counters of up to so many bits and sums of up to that weight, no level nears `_ENDLESS`."""
_SAMPLES, _COMPARISONS_A_STEP = (1, 2, 4, 16, 64), 2000
_SECONDS_AT_A_TIME, _FIRST_ROOM, _MOST_STATES = 0.002, 2**12, 2**29


class TooLarge(Exception):
    """The numbers could outgrow 64 bits."""


class Tables(Image):
    """Only the counters that some guard or goal reads are kept."""

    def __init__(self, system: System, goals: Mapping[str, Condition]) -> None:
        super().__init__(t.SLOTS)
        self.system, self._conditions = system, dict[Condition, int]()
        conditions = [*goals.values(), *(move.guard for move in system.moves)]
        sums = dict.fromkeys(bound.terms for each in conditions for bound in bounds_in(each))
        counters = sorted({counter for terms in sums for counter, _ in terms})
        numbers = [*system.initial, *(by for move in system.moves for _, by in move.change)]
        weights = (sum(abs(weight) for _, weight in terms) for terms in sums)
        if any(abs(n) >> _WIDEST for n in numbers) or any(w > _HEAVIEST for w in weights):
            raise TooLarge
        levels = dict.fromkeys([*(((counter, 1),) for counter in counters), *sums])
        self.levels = dict(zip(levels, self._records(t.LEVELS, len(levels), t.LEVEL), strict=True))
        slots = self._records(t.MOVES, len(system.moves), t.MOVE)
        self.moves = dict(zip(system.moves, slots, strict=True))
        self.move_at = dict(zip(slots, system.moves, strict=True))
        self.goals = dict(zip(goals, self._records(t.GOALS, len(goals), t.GOAL), strict=True))
        self.counters = list(self.levels.values())[: len(counters)]
        self.words[t.COUNTERS_END] = self.words[t.LEVELS] + 1 + len(counters) * t.LEVEL
        for listed in (t.READY, t.WAITING):
            self.words[listed] = self.reserve(len(system.moves) + 1)
        for name, slot in self.goals.items():
            self.words[slot + t.CONDITION] = self._condition(goals[name])
            self.words[slot + t.HIT] = -1
        self.goal_size = 1 + sum(1 for goal in goals.values() for _ in bounds_in(goal))
        self._lay_out_moves()

    def _list(self, items: Iterable[int]) -> int:
        slot = self.add(0, *items)
        self.words[slot] = len(self.words)
        return slot

    def _records(self, slot: int, count: int, size: int) -> range:
        self.words[slot] = self._list([0] * count * size)
        return range(self.words[slot] + 1, len(self.words), size)

    def _condition(self, condition: Condition) -> int:
        if isinstance(condition, Bound):
            condition = Junction((condition,), is_any=False)
        if condition not in self._conditions:
            parts = [self._condition(p) for p in condition.parts if isinstance(p, Junction)]
            tests = [
                word for p in condition.parts if isinstance(p, Bound) for word in self._test(p)
            ]
            end = len(self.words) + t.TESTS + len(tests)
            words = condition.is_any, end, end + len(parts), *tests, *parts
            self._conditions[condition] = self.add(*words)
        return self._conditions[condition]

    def _test(self, bound: Bound) -> tuple[int, int, int]:
        level, limit = self.levels[bound.terms], max(-_ENDLESS, min(bound.limit, _ENDLESS))
        return (level, limit, _ENDLESS) if bound.is_lower else (level, -_ENDLESS, limit)

    def _lay_out_moves(self) -> None:
        words, system = self.words, self.system
        changes: dict[Move, list[int]] = defaultdict(list)
        readers: dict[tuple[Terms, bool], dict[int, None]] = defaultdict(dict)
        for move, slot in self.moves.items():
            for bound in bounds_in(move.guard):
                readers[bound.terms, bound.is_lower][slot] = None
        for terms, level in self.levels.items():
            shifts = system.shifts(terms)
            for move, amount in shifts.items():
                changes[move] += level, amount
            words[level + t.INITIAL] = total(terms, system.initial)
            for part, items in (
                (t.RAISERS, [self.moves[move] for move in shifts if shifts[move] > 0]),
                (t.LOWERERS, [self.moves[move] for move in shifts if shifts[move] < 0]),
                (t.WANT_HIGH, list(readers[terms, True])),
                (t.WANT_LOW, list(readers[terms, False])),
                (t.TERMS, [w for c, weight in terms for w in (self.levels[(c, 1),], weight)]),
            ):
                words[level + part] = self._list(items)
        for move, slot in self.moves.items():
            words[slot + t.GUARD] = self._condition(move.guard)
            words[slot + t.CHANGES] = self._list(changes[move])


class Sighting(NamedTuple):
    name: str
    path: list[Move]


class _Engine(Host):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.tables, self.open = tables, dict(tables.goals)

    def close(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.open:
                self.frame[self.open.pop(name) + t.HIT] = 0

    def _hits(self) -> dict[str, int]:
        hits = {name: self.frame[slot + t.HIT] for name, slot in self.open.items()}
        hits = {name: hit for name, hit in hits.items() if hit >= 0}
        self.close(hits)
        return hits


class Walker(_Engine):
    def __init__(self, tables: Tables, random: Random) -> None:
        super().__init__(tables)
        self._random = random
        self.frame[t.RANDOM] = random.getrandbits(63)

    @property
    def steps(self) -> int:
        return self.frame[t.STEPS]

    @property
    def fired(self) -> list[Move]:
        """In the last walk."""
        return [move for move, slot in self.tables.moves.items() if self.frame[slot + t.FIRED]]

    def walk(
        self, steps: int, longest: int, is_guided: bool, plan: Mapping[Move, int] | None = None
    ) -> list[Sighting]:
        """Walks of one habit, drawn at random. A `plan` says how often each move may fire."""
        frame, choice = self.frame, self._random.choice
        affordable = _COMPARISONS_A_STEP // self.tables.goal_size
        is_guided = is_guided and affordable > 1
        habits = (walks.RANKED, walks.RANKED, walks.NEWEST, walks.OLDEST, walks.RAREST)
        frame[t.HABIT] = walks.NEAREST if is_guided else choice(habits)
        frame[t.SAMPLES] = min(choice(_SAMPLES[1:]), affordable) if is_guided else choice(_SAMPLES)
        frame[t.STICKINESS] = choice((0, 0, 0, walks.CERTAIN * 7 // 8, walks.CERTAIN - 1))
        for move, slot in self.tables.moves.items():
            frame[slot + t.ALLOWED] = longest if plan is None else min(plan.get(move, 0), longest)
        path = np.empty(longest + 1, np.int64)
        frame[t.PATH], frame[t.LONGEST] = address(path), longest
        self.run(walks.walk_counters, steps)
        return [
            Sighting(name, [self.tables.move_at[slot] for slot in path[:length].tolist()])
            for name, length in self._hits().items()
        ]


class Searcher(_Engine):
    """With `is_reduced` or an order other than breadth first, it serves the first goal alone."""

    def __init__(
        self, tables: Tables, order: int = searches.BREADTH_FIRST, is_reduced: bool = False
    ) -> None:
        super().__init__(tables)
        self.frame[t.ORDER], self.frame[t.IS_REDUCED] = order, is_reduced
        self.is_out_of_room, self.most_bytes = False, run_bytes()
        self._begin(1)

    def _begin(self, least_width: int) -> None:
        frame, words, used = self.frame, [0, 0], 0
        self._least_width = least_width
        for level in self.tables.counters:
            width = max(least_width, frame[level + t.INITIAL].bit_length())
            if used + width > 63:
                words, used = [*words, 0], 0
            frame[level + t.PLACE], frame[level + t.SHIFT] = len(words) - 1, used
            frame[level + t.MASK] = 2**width - 1
            words[-1] |= frame[level + t.INITIAL] << used
            used += width
        frame[t.STRIDE], frame[t.FOUND], frame[t.EXPANDED], frame[t.MISFIT] = len(words), 0, 0, 0
        self._states, self._heap = np.array([words], np.int64), np.zeros(1, np.int64)
        self._table = np.zeros(1, np.int64)
        self._make_room(max(_FIRST_ROOM, 2 << len(self.tables.moves).bit_length()))

    def _make_room(self, room: int) -> None:
        frame, old_table = self.frame, self._table
        self._states.resize((room, frame[t.STRIDE]), refcheck=False)
        if frame[t.ORDER] != searches.BREADTH_FIRST or len(self._heap) == 1:
            self._heap.resize(room + 1, refcheck=False)
        self._table = np.zeros(2 * room, np.int64)
        frame[t.STATES], frame[t.HEAP] = address(self._states), address(self._heap)
        frame[t.TABLE], frame[t.TABLE_MASK] = address(self._table), 2 * room - 1
        frame[t.ROOM] = room - len(self.tables.moves) - 1
        self.run(searches.search_counters, len(old_table), address(old_table))

    @property
    def states(self) -> int:
        return self.frame[t.FOUND]

    @property
    def seconds_a_state(self) -> float:
        """An estimate, from the size alone."""
        return 3e-7 + len(self.tables.moves) * (2e-8 if self.frame[t.IS_REDUCED] else 1e-9)

    @property
    def is_complete(self) -> bool:
        frame = self.frame
        return 0 < frame[t.EXPANDED] == frame[t.FOUND] and not frame[t.MISFIT]

    def advance(self, deadline: float, most_states: int = _MOST_STATES) -> Iterator[Sighting]:
        frame, at_a_time = self.frame, 4
        most_at_a_time = min(_SECONDS_AT_A_TIME / self.seconds_a_state, _FIRST_ROOM)
        while self.open and not (self.is_complete or self.is_out_of_room):
            if stopwatch.now() > deadline or self.states > most_states:
                return
            if frame[t.MISFIT]:
                width = max(2 * self._least_width, frame[frame[t.MISFIT] + t.MASK].bit_length() + 1)
                self.is_out_of_room = self._least_width == _WIDEST
                if not self.is_out_of_room:
                    self._begin(min(width, _WIDEST))
            elif self.states > frame[t.ROOM]:
                room = 2 * len(self._states)
                size = room * (frame[t.STRIDE] + 3) * WORD
                self.is_out_of_room = size > self.most_bytes or room > _MOST_STATES
                if not self.is_out_of_room:
                    self._make_room(room)
            elif self.run(searches.search_counters, at_a_time):
                yield from [Sighting(name, self._path(at)) for name, at in self._hits().items()]
            elif 2 * at_a_time <= most_at_a_time:
                at_a_time *= 2

    def _path(self, state: int) -> list[Move]:
        path = []
        while state:
            state, move = divmod(int(self._states[state, 0]), 2**searches.HALF)
            path.append(self.tables.move_at[move])
        return path[::-1]
