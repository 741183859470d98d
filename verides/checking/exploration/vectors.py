"""A breadth-first search of counts that are tested and changed by constants, as in a Petri net.

Nothing is compiled for the model: its moves are tables over the packed states.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration.diamonds import kinds_of, ordered
from verides.checking.exploration.moves import Level, Move, Pairs
from verides.checking.exploration.stateset import StateSet
from verides.native.host import Left, OutOfRoom, address
from verides.native.lowering import Image
from verides.native.runtime import machine as runtime
from verides.native.runtime.machine import WORD
from verides.native.runtime.search import frame as f
from verides.native.runtime.search import states, vectors

_LONGEST_STRETCH = 300
_ALL_BITS = 2**64 - 1
_CHEAP_TO_REPACK = 20_000  # states


class Field(NamedTuple):
    word: int
    shift: int
    width: int

    @property
    def fence(self) -> int:
        """A flag, which is a field of one bit, has none."""
        return 0 if self.width == 1 else 1 << self.shift + self.width

    @property
    def signal(self) -> int:
        return self.fence or 1 << self.shift


def _packed(widths: Sequence[int]) -> list[Field]:
    fields, word, used = [], 0, 0
    for width in widths:
        size = width + (width > 1)
        if used + size > 64:
            word, used = word + 1, 0
        fields.append(Field(word, used, width))
        used += size
    return fields


def _stride(fields: Sequence[Field]) -> int:
    return fields[-1].word + 1 if fields else 1


class VectorSearch(StateSet):
    def __init__(
        self,
        initial: Sequence[int],
        moves: Sequence[Move],
        levels: Sequence[Level],
        *,
        keeps_edges: bool = False,
        max_states: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        image = Image(vectors.VECTOR_SLOTS)
        first, self._spare = (image.reserve(len(initial) * f.FIELD) for _ in range(2))
        super().__init__(image, vectors.search_vectors, keeps_edges, max_states, max_bytes)
        self.moves, self.levels, frame = moves, levels, self.frame
        self._slots = range(first, self._spare, f.FIELD)
        self._fired = np.zeros(len(moves) + 1, np.int64)
        frame[f.FIELDS], frame[f.FIELDS + 1], frame[f.MARK_STRIDE] = first, self._spare, 1
        frame[vectors.FIRED], frame[vectors.MOVE_COUNT] = address(self._fired), len(moves)
        self._kinds = kinds_of(moves)
        self._ordered = np.ones((vectors.KINDS + 1, vectors.KINDS), np.bool_)
        if len(levels) == 1:  # With priorities, any move may hold back any other.
            self._ordered[:-1] = ordered(moves, self._kinds)
        frame[vectors.ORDERED], frame[f.MARKS_KINDS] = address(self._ordered), True
        self._widths = [max(1, count.bit_length()) for count in initial]
        for move in moves:
            for row, n in (*move.needs, *move.limits, *move.changes):
                self._widths[row] = max(self._widths[row], n.bit_length())
            for row, limit in move.limits:
                if limit < 1:  # A flag cannot show that.
                    self._widths[row] = max(self._widths[row], 2)
        self._fields: list[Field] = []
        self._first_counts, self._earlier_most = initial, list(initial)
        try:
            self._lay_out()
        except Left:
            self.obstacle = "a number beyond 64 bits"
            return
        for row, count in enumerate(initial):
            word, shift, _ = self._fields[row]
            self._array(f.STATES, np.uint64, 2, frame[f.STRIDE])[1, word] |= np.uint64(
                count << shift
            )
        frame[f.FOUND], frame[f.EXPANDED] = 2, 1
        self.run(states.rehash)

    # Layout.

    def _lay_out(self, likely: int = 1) -> None:
        """Fields take the `likely` width if that costs little, and then any spare bits."""
        widths, frame = self._widths, self.frame
        if sum(2**width for width in widths) >= 2**63:  # Their total must fit a word too.
            raise Left(runtime.OVERFLOW)

        def at_least(least: int) -> list[Field]:
            return _packed([max(width, least) for width in widths])

        tight = _stride(at_least(1))
        stride = _stride(at_least(likely))
        stride = max(frame[f.STRIDE], stride if 2 * stride <= 3 * tight + 1 else tight)
        least = next(n for n in range(1, 33) if n == 32 or _stride(at_least(n + 1)) > stride)
        self._fields, frame[f.STRIDE] = at_least(least), stride
        for slot, (word, shift, width) in zip(self._slots, self._fields, strict=True):
            frame[slot + f.PLACE], frame[slot + f.SHIFT] = word, shift
            frame[slot + f.MASK] = 2**width - 1
        self._describe_words()
        self._list_moves()

    def _describe_words(self) -> None:
        words = [[0] * vectors.DESCRIPTION for _ in range(self.frame[f.STRIDE])]
        for field in self._fields:
            about, lowest = words[field.word], 1 << field.shift
            about[vectors.FENCES] |= field.fence
            about[vectors.ONES if field.fence else vectors.FLAGS] |= lowest
            about[vectors.PLANE_COUNT] = max(about[vectors.PLANE_COUNT], field.width)
            for plane in range(field.width):
                about[vectors.PLANES + plane] |= lowest << plane
            if field.fence:
                about[vectors.FIELD_AT + field.shift + field.width] = field.fence - lowest
        self._words = np.array(words, np.uint64)
        self.frame[vectors.WORDS] = address(self._words)

    def _tests(self, move: Move) -> list[int]:
        """The needs of each word as one test, and so its limits. There is at least one."""
        # No count is below a limit of 0 or less, and the subtraction needs none under 0.
        limits = [(row, max(0, limit)) for row, limit in move.limits]
        tests = []
        for pairs, is_wanted in ((move.needs, True), (limits, False)):
            for word, group in self._by_word(pairs).items():
                signals = sum(field.signal for field, _ in group)
                amount = sum(n << field.shift for field, n in group if field.fence)
                fences = sum(field.fence for field, _ in group)
                tests += [word, fences, amount, signals, signals * is_wanted]
        return tests or [0] * vectors.ITEM

    def _additions(self, move: Move) -> Iterator[int]:
        for word, group in self._by_word(move.changes).items():
            raised = sum(field.signal for field, n in group if n > 0 and not field.fence)
            amount = sum(n << field.shift for field, n in group) & _ALL_BITS
            yield from (word, sum(field.fence for field, _ in group), amount, raised, 0)

    def _by_word(self, pairs: Pairs) -> dict[int, list[tuple[Field, int]]]:
        groups = defaultdict(list)
        for row, n in pairs:
            groups[self._fields[row].word].append((self._fields[row], n))
        return groups

    def _list_moves(self) -> None:
        stride = self.frame[f.STRIDE]
        size = vectors.WATCHES + 2 * stride
        table, pointers = [0] * (size * len(self.levels) + 1), list[int]()

        def point(at: int, target: int | None) -> None:
            if target is not None:
                table[at] = target * WORD
                pointers.append(at)

        # A move watches a count that starts at 0, and of those the one that the fewest need.
        users = Counter(row for move in self.moves for row, _ in move.needs)
        is_marked = [most > 0 for most in self._first_counts]
        for position, level in enumerate(self.levels):
            heads: dict[int | None, int | None] = defaultdict(lambda: None)
            for number in reversed(level.moves):
                move, start = self.moves[number], len(table)
                rows = (row for row, _ in move.needs)
                watched = min(rows, key=lambda row: (is_marked[row], users[row]), default=None)
                table += [0, number, self._kinds[number], 0, 0, *self._tests(move)]
                point(start + vectors.TESTS_END, len(table))
                table += self._additions(move)
                point(start + vectors.END, len(table))
                point(start + vectors.NEXT, heads[watched])
                heads[watched] = start
            table[position * size + vectors.IS_VANISHING] = level.is_vanishing
            point(position * size + vectors.UNWATCHED, heads.pop(None, None))
            by_fence: dict[int, int] = {}
            for row, head in heads.items():
                field = self._fields[row or 0]
                watch = position * size + vectors.WATCHES + 2 * field.word
                if field.word not in by_fence:
                    by_fence[field.word] = len(table)
                    point(watch + 1, len(table))
                    table += [0] * 64
                table[watch] |= field.signal
                point(by_fence[field.word] + field.signal.bit_length() - 1, head)
        self._table = np.array(table, np.uint64)
        base = self.frame[vectors.LEVELS] = address(self._table)
        self._table[pointers] += np.uint64(base)
        self.frame[vectors.LEVELS_END] = base + size * len(self.levels) * WORD

    def _widen(self) -> None:
        frame, slots = self.frame, self._slots
        old, stride = frame[slots.start : slots.stop], frame[f.STRIDE]
        self._earlier_most, crossed = self.most, self._words[:, vectors.CROSSED].tolist()
        # Spare bits may be taken back, but not those that a count has come to use.
        waiting = np.bitwise_or.reduce(self._records[frame[f.EXPANDED] :], axis=0)
        likely, in_use = 1, map(max, self._earlier_most, self._unpacked(waiting.tolist()))
        for row, (field, count) in enumerate(zip(self._fields, in_use, strict=True)):
            self._widths[row] = max(self._widths[row], count.bit_length())
            if crossed[field.word] & field.signal:
                likely = self._widths[row] = field.width + 1 + field.width // 4
        fields = self._fields
        self._lay_out(likely if self.states > _CHEAP_TO_REPACK else 1)
        try:
            self._repack(slots, old, stride, self._spare)
        except OutOfRoom:
            self._fields = fields  # The states stay as they were.
            raise

    # What it found.

    def _unpacked(self, words: Sequence[int]) -> list[int]:
        return [words[word] >> shift & 2**width - 1 for word, shift, width in self._fields]

    def counts(self, states: slice | list[int]) -> NDArray[np.int64]:
        """A row for each of these states."""
        words, shifts, widths = np.array(self._fields, np.int64).reshape(-1, 3).T
        return np.asarray(self._records[states][:, words] >> shifts & (1 << widths) - 1)

    @property
    def most(self) -> list[int]:
        """The greatest value of each count."""
        if not self._fields:
            return self._earlier_most
        since = self._unpacked(self._words[:, vectors.MOST].tolist())
        return list(map(max, self._earlier_most, since))

    @property
    def most_in_all(self) -> int:
        return max(self.frame[vectors.MOST_IN_ALL], sum(self._first_counts))

    @property
    def vanishing(self) -> int:
        return self.frame[vectors.VANISHING]

    @property
    def first_dead(self) -> int | None:
        return self.frame[vectors.FIRST_DEAD] or None

    @property
    def fired(self) -> list[bool]:
        """For each move, whether it is on an edge."""
        return [bool(flag) for flag in self._fired[:-1]]

    def endless(self) -> list[int]:
        """Counts that surely grow without bound, as far as the way to the newest state shows.

        A stretch of it can be repeated for ever if it lowers no count, and raises only such as
        cannot hold a move back: by a limit, or by letting one of an earlier level happen.
        """
        if not self.states:
            return []
        way = self.counts(self.ancestry(self.states, _LONGEST_STRETCH)[1:])
        ranked = [self.moves[number] for level in self.levels[:-1] for number in level.moves]
        holding = {row for move in self.moves for row, _ in move.limits}
        holding |= {row for move in ranked for row, _ in move.needs}
        is_holding = np.isin(np.arange(way.shape[1]), list(holding))
        way_of_those, grown = way[:, is_holding], np.zeros(way.shape[1], bool)
        for end in range(1, len(way)):
            is_alike = (way_of_those[:end] == way_of_those[end]).all(axis=1)
            gains = way[end] - way[:end][is_alike]
            grown |= (gains[(gains >= 0).all(axis=1)] > 0).any(axis=0)
        return [int(row) for row in np.flatnonzero(grown)]

    def path(self, state: int) -> Iterator[int]:
        """The moves of a shortest way to a state."""
        order = [number for level in self.levels for number in level.moves]
        by_change = defaultdict(list)
        for number in order:
            by_change[frozenset(self.moves[number].changes)].append(number)
        for before, after in pairwise(self.counts(self.ancestry(state)[1:]).tolist()):
            differences = enumerate(new - old for old, new in zip(before, after, strict=True))
            yield next(
                number
                for number in by_change[frozenset(pair for pair in differences if pair[1])]
                if all(before[row] >= n for row, n in self.moves[number].needs)
                and all(before[row] < n for row, n in self.moves[number].limits)
            )
