"""What a search of vectors would find, read off a decision diagram where that is quicker."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from verides.checking.exploration.diagrams import END, NODE, NODE_BITS, Diagram, TooHard
from verides.checking.exploration.moves import Move, Use, uses_of
from verides.checking.exploration.ordering import arranged
from verides.collecting import without_collecting
from verides.kernel import stopwatch

# A unit of work is about one arc, or a microsecond. The free work takes about as long as loading
# and compiling a search does, and a search needs as long for a few states as one unit takes.
_FREE_WORK, _STATES_PER_WORK, _MOST_WORK = 300_000, 2, 6_000_000
_BYTES_PER_WORK = 100
_BETWEEN_LOOKS = 10_000


class Census(NamedTuple):
    states: int
    edges: int
    most: list[int]
    """The greatest value of each count."""
    most_in_all: int
    fired: list[bool]
    way_to_deadlock: list[int] | None
    """The moves of a shortest way, if there is one."""


class Allowance:
    """The work that may be done, which grows with the states that are known to be there."""

    def __init__(
        self,
        deadline: float,
        max_bytes: int,
        progress: Callable[[int], object],
        max_states: float = math.inf,
    ) -> None:
        self.diagram: Diagram | None = None
        self.max_states, self._deadline, self._progress = max_states, deadline, progress
        self._most = min(_MOST_WORK, max_bytes // _BYTES_PER_WORK)
        self._work = self._next_look = self._known = self._seen = 0

    def spend(self, work: int) -> None:
        self._work += work
        if self._work >= self._next_look:
            self._next_look = self._work + _BETWEEN_LOOKS
            if self.diagram:
                self._known = max([self._known, *self.diagram.sizes[self._seen :]])
                self._seen = len(self.diagram.sizes)
            allowed = min(self._most, _FREE_WORK + self._known // _STATES_PER_WORK)
            is_late = stopwatch.now() > self._deadline
            if is_late or self._work > allowed or self._known > self.max_states:
                raise TooHard
            self._progress(self._known)


def census(
    initial: Sequence[int], moves: Sequence[Move], allowance: Allowance, least_edges: int = 0
) -> Census | None:
    """Of moves of one priority. None if it exceeds the allowance, or there are too few edges."""
    try:
        with without_collecting():
            return _Taker(initial, moves, allowance).take(least_edges)
    except TooHard:
        return None
    finally:
        allowance.diagram = None


class _Taker:
    def __init__(self, initial: Sequence[int], moves: Sequence[Move], allowance: Allowance) -> None:
        self._spend, by_row = allowance.spend, list(map(uses_of, moves))
        order = arranged(len(initial), by_row, self._spend)
        self._max_states = allowance.max_states
        self._tier_of = {row: tier for tier, row in enumerate(order)}
        self._initial = [initial[row] for row in order]
        self._moves = [{self._tier_of[row]: use for row, use in each.items()} for each in by_row]
        self._tests = [{t: use for t, use in each.items() if use.is_test} for each in self._moves]
        self._diagram = allowance.diagram = Diagram(self._moves, self._spend, distances=False)

    def take(self, least_edges: int) -> Census | None:
        diagram = self._diagram
        diagram.reach(self._initial)
        states, tiers = diagram.sizes[diagram.root], [{diagram.root: 1}]
        if states > self._max_states or states * len(self._moves) < least_edges:
            return None
        for _ in self._initial[1:]:
            tiers.append(self._descend(tiers[-1], Use()))
        tiers.reverse()
        edges = [self._passing(tests, tiers) if tests else states for tests in self._tests]
        if sum(edges) < least_edges:
            return None
        totals = {END: 0}
        for number in (number for tier in tiers for number in tier):
            totals[number] = max(n + totals[arc] for n, arc in diagram.nodes[number].items())
        most = [max(max(diagram.nodes[number]) for number in tier) for tier in tiers]
        return Census(
            states=states,
            edges=sum(edges),
            most=[most[self._tier_of[row]] for row in range(len(most))],
            most_in_all=totals[diagram.root],
            fired=list(map(bool, edges)),
            way_to_deadlock=None
            if self._nearest_dead(diagram) is None
            else self._way_to_deadlock(),
        )

    def _descend(self, paths: Mapping[int, int], use: Use) -> dict[int, int]:
        """From the number of paths to each node of a tier, those to the next that pass a test."""
        below: dict[int, int] = defaultdict(int)
        nodes, (need, limit, _) = self._diagram.nodes, use
        for number, many in paths.items():
            for count, arc in nodes[number].items():
                if need <= count < limit:
                    below[arc] += many
        self._spend(len(paths))
        return below

    def _passing(self, tests: Mapping[int, Use], tiers: Sequence[Mapping[int, int]]) -> int:
        paths = tiers[max(tests)]
        for tier in range(max(tests), min(tests) - 1, -1):
            paths = self._descend(paths, tests.get(tier, Use()))
        return sum(many * self._diagram.sizes[number] for number, many in paths.items())

    def _nearest_dead(self, diagram: Diagram) -> list[int] | None:
        """Going down, paths are one if they share a node and the moves that are still possible."""
        if not all(self._tests):
            return None
        best: dict[tuple[int, int], tuple[int, tuple[int, ...]]]
        best = {(diagram.root & NODE, 2 ** len(self._tests) - 1): (0, ())}
        for tier in reversed(range(len(self._initial))):
            here = [(1 << n, tests) for n, tests in enumerate(self._tests) if tier in tests]
            decided = sum(bit for bit, tests in here if min(tests) == tier)
            barred = {
                count: sum(bit for bit, t in here if not t[tier].need <= count < t[tier].limit)
                for count in {count for number, _ in best for count in diagram.nodes[number]}
            }
            above, best = best, {}
            for (number, possible), (distance, counts) in above.items():
                self._spend(len(diagram.nodes[number]))
                for count, arc in diagram.nodes[number].items():
                    key, further = (
                        (arc & NODE, possible & ~barred[count]),
                        distance + (arc >> NODE_BITS),
                    )
                    if not key[1] & decided and (key not in best or further < best[key][0]):
                        best[key] = further, (count, *counts)
        return list(best[END, 0][1]) if best else None

    def _way_to_deadlock(self) -> list[int]:
        """Distances make a diagram larger, so they are found only now. The way is traced back."""
        diagram = Diagram(self._moves, self._spend, distances=True)
        diagram.reach(self._initial)
        counts, way = self._nearest_dead(diagram), []
        assert counts is not None
        for distance in reversed(range(diagram.distance(counts) or 0)):
            self._spend(len(self._moves))
            for number in reversed(range(len(self._moves))):
                before = _undone(self._moves[number], counts)
                if before is not None and diagram.distance(before) == distance:
                    break
            else:
                raise AssertionError("no move leads to a state that was reached")
            way.append(number)
            counts = before
        return way[::-1]


def _undone(move: Mapping[int, Use], counts: Sequence[int]) -> list[int] | None:
    if not all(use.need <= counts[tier] - use.change < use.limit for tier, use in move.items()):
        return None
    return [
        count - move[tier].change if tier in move else count for tier, count in enumerate(counts)
    ]
