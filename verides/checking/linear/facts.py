"""Facts about every run, in its counters and in how often each move has fired.

Each is found to rule out a solution of the state equation that no run can reach. Together with
the equation they are inductive, which the certificate checks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from verides.checking.linear.conditions import Bound, Condition, requirements, spelt
from verides.checking.linear.system import Move, System

STATE = "@"
"""Stands in SMT-LIB text for the prefix of one state's variables."""


class Fact(NamedTuple):
    text: str
    words: str


def number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def summed(terms: Iterable[tuple[str, int]], constant: int = 0) -> str:
    parts = [name if weight == 1 else f"(* {number(weight)} {name})" for name, weight in terms]
    parts += [number(constant)] * (bool(constant) or not parts)
    return parts[0] if len(parts) == 1 else f"(+ {' '.join(parts)})"


def junction(parts: Sequence[str], is_any: bool = False) -> str:
    if len(parts) < 2:
        return parts[0] if parts else "false" if is_any else "true"
    return f"({'or' if is_any else 'and'} {' '.join(parts)})"


def written(condition: Condition) -> str:
    if isinstance(condition, Bound):
        total = summed((f"{STATE}m{counter}", weight) for counter, weight in condition.terms)
        return f"({'>=' if condition.is_lower else '<='} {total} {number(condition.limit)})"
    return junction([written(part) for part in condition.parts], condition.is_any)


class Facts:
    def __init__(self, system: System) -> None:
        self.system = system
        self.firings = {move: f"{STATE}x{at}" for at, move in enumerate(system.moves)}
        self.live = live = system.pruned()
        self._shifts = [live.shifts(((counter, 1),)) for counter in range(len(system.counters))]
        self._leaves_marked = {move: _left_marked(move) for move in live.moves}
        self._marked_by: list[list[Move]] = [[] for _ in system.counters]
        for move, marked in self._leaves_marked.items():
            for counter in marked:
                self._marked_by[counter].append(move)
        self.known = dict.fromkeys([*self._dead(), *self._ceilings()])

    def _dead(self) -> Iterator[Fact]:
        live = set(self.live.moves)
        if dead := [move for move in self.system.moves if move not in live]:
            yield self.never(dead)

    def never(self, moves: Sequence[Move]) -> Fact:
        return Fact(f"(= {self._count(moves)} 0)", f"{_firings(moves)} == 0")

    def _ceilings(self) -> Iterator[Fact]:
        """A counter is bounded if each move that raises it asks that it be low."""
        for counter, shifts in enumerate(self._shifts):
            terms, most = ((counter, 1),), self.system.initial[counter]
            raisers = [move for move in shifts if shifts[move] > 0]
            for move in raisers:
                limits = [
                    part.limit
                    for part in requirements(move.guard)
                    if isinstance(part, Bound) and part.terms == terms and not part.is_lower
                ]
                if not limits:
                    break
                most = max(most, min(limits) + shifts[move])
            else:
                if raisers:
                    words = f"{self.system.counters[counter]} <= {most}"
                    yield Fact(written(Bound(terms, most, is_lower=False)), words)

    def _count(self, moves: Iterable[Move]) -> str:
        return summed((self.firings[move], 1) for move in moves)

    def against(self, counts: Sequence[int], fired: Mapping[Move, int]) -> list[Fact]:
        """Facts that this solution breaks."""
        return [*self._traps(counts), *self._causes(fired), *self._peaks(fired)]

    def _traps(self, counts: Sequence[int]) -> Iterator[Fact]:
        """A trap is never emptied: each move that takes from it leaves something in it."""
        largest = {counter for counter, count in enumerate(counts) if count == 0}
        waiting = list(largest)
        for counter in waiting:
            if counter in largest and not all(
                by > 0 or self._leaves_marked[move] & largest
                for move, by in self._shifts[counter].items()
            ):
                largest.remove(counter)
                waiting += [
                    taken
                    for move in self._marked_by[counter]
                    for taken, by in move.change
                    if by < 0 and taken in largest
                ]
        covered: set[int] = set()
        for seed in sorted(largest):
            if self.system.initial[seed] and seed not in covered:
                trap = self._trap_from(seed, largest)
                covered |= trap
                terms = tuple((counter, 1) for counter in sorted(trap))
                words = f"{spelt(terms, self.system.counters)} >= 1"
                yield Fact(written(Bound(terms, 1, is_lower=True)), words)

    def _trap_from(self, seed: int, largest: set[int]) -> set[int]:
        """A small one says more."""
        trap, waiting = {seed}, [seed]
        for counter in waiting:
            for move, by in self._shifts[counter].items():
                if by < 0 and not self._leaves_marked[move] & trap:
                    choices = self._leaves_marked[move] & largest
                    waiting.append(min(choices, key=lambda each: len(self._shifts[each])))
                    trap.add(waiting[-1])
        return trap

    def _raisers(self, counter: int) -> list[Move]:
        return [move for move, by in self._shifts[counter].items() if by > 0]

    def _causes(self, fired: Mapping[Move, int]) -> Iterator[Fact]:
        """Moves that wait on each other cannot begin unless another move comes to their aid."""
        initial = self.system.initial
        lacks = {move: {c for c, n in move.needs.items() if n > initial[c]} for move in fired}
        raised: set[int] = set()
        while begun := [move for move in lacks if lacks[move] <= raised]:
            for move in begun:
                raised.update(counter for counter, by in move.change if by > 0)
                del lacks[move]
        covered: set[Move] = set()
        for first in lacks:
            if first in covered:
                continue
            wanted, waiting = set[int](), [first]
            for move in waiting:
                if not lacks[move] & wanted:
                    counter = min(lacks[move] - raised, key=lambda c: len(self._shifts[c]))
                    wanted.add(counter)
                    waiting += [raiser for raiser in self._raisers(counter) if raiser in fired]
            covered.update(waiting)
            stuck = {
                move: None
                for move in self.live.moves
                if any(c in wanted and n > initial[c] for c, n in move.needs.items())
            }
            aid = {m: None for c in sorted(wanted) for m in self._raisers(c) if m not in stuck}
            yield Fact(
                f"(or (<= {self._count(stuck)} 0) (>= {self._count(aid)} 1))",
                f"{_firings(stuck)} == 0" + f" or {_firings(aid)} >= 1" * bool(aid),
            )

    def _peaks(self, fired: Mapping[Move, int]) -> Iterator[Fact]:
        """What a move needs of a counter, even if it gives it back, others must first supply."""
        for move in fired:
            for counter, need in move.needs.items():
                if (lack := need - self.system.initial[counter]) > 0:
                    gifts = {m: by for m, by in self._shifts[counter].items() if by > 0}
                    gifts.pop(move, None)
                    if sum(by * fired.get(giver, 0) for giver, by in gifts.items()) < lack:
                        given = summed((self.firings[giver], by) for giver, by in gifts.items())
                        yield Fact(
                            f"(or (<= {self.firings[move]} 0) (>= {given} {lack}))",
                            f"{_firings([move])} == 0 or other moves have added {lack} "
                            f"or more to {self.system.counters[counter]}",
                        )


def _left_marked(move: Move) -> set[int]:
    """The counters that are above zero after it."""
    least = dict(move.needs)
    for counter, by in move.change:
        least[counter] = least.get(counter, 0) + by
    return {counter for counter, count in least.items() if count > 0}


def _firings(moves: Iterable[Move]) -> str:
    return f"firings({', '.join(move.name for move in moves)})"
