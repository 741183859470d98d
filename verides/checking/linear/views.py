"""Facts from exploring a few counters by themselves, as if the others allowed every move.

They settle what the state equation cannot see, such as a move that a small part never enables.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from verides.checking.linear.conditions import TRUE, Bound, Condition, is_met, rewritten
from verides.checking.linear.facts import STATE, Fact, Facts, junction
from verides.checking.linear.system import Move
from verides.kernel import stopwatch

_MOST_STATES, _MOST_COUNTERS = 200, 24


class _View(NamedTuple):
    states: set[tuple[int, ...]]
    dead: list[Move]


class Views:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._system = facts, facts.live
        self._views: dict[tuple[int, ...], _View | None] = {}

    def against(
        self, counts: Sequence[int], fired: Mapping[Move, int], deadline: float
    ) -> list[Fact]:
        """A fact that this solution of the state equation breaks, if one is found in time."""
        for move in fired:
            for counters in self._around(move):
                if stopwatch.now() > deadline:
                    return []
                if counters not in self._views:
                    self._views[counters] = self._explored(counters)
                if (view := self._views[counters]) and (
                    tuple(counts[counter] for counter in counters) not in view.states
                    or any(dead in fired for dead in view.dead)
                ):
                    return [self._fact(counters, view)]
        return []

    def _around(self, move: Move) -> Iterator[tuple[int, ...]]:
        """Ever more counters: one that it needs, those that its suppliers need, and so on."""
        for first in move.needs:
            counters = {first}
            while len(counters) <= _MOST_COUNTERS:
                yield tuple(sorted(counters))
                shifts = [self._system.shifts(((counter, 1),)) for counter in counters]
                needed = {c for each in shifts for m in each if each[m] > 0 for c in m.needs}
                if needed <= counters:
                    break
                counters |= needed

    def _explored(self, counters: tuple[int, ...]) -> _View | None:
        system, places = self._system, {counter: at for at, counter in enumerate(counters)}
        near = {m: None for counter in counters for m in system.shifts(((counter, 1),))}
        near |= {move: None for move in system.moves if not places.keys().isdisjoint(move.needs)}
        alike: dict[tuple[Condition, tuple[int, ...]], list[Move]] = {}
        for move in near:
            change = dict(move.change)
            step = tuple(change.get(counter, 0) for counter in counters)
            alike.setdefault((rewritten(move.guard, partial(_seen, places)), step), []).append(move)
        waiting = [tuple(system.initial[counter] for counter in counters)]
        states, dead = set(waiting), dict(alike)
        for state in waiting:
            for guard, step in alike:
                if is_met(guard, state):
                    dead.pop((guard, step), None)
                    if (after := tuple(map(int.__add__, state, step))) not in states:
                        states.add(after)
                        waiting.append(after)
            if len(states) > _MOST_STATES:
                return None
        return _View(states, [move for moves in dead.values() for move in moves])

    def _fact(self, counters: tuple[int, ...], view: _View) -> Fact:
        states = sorted(view.states)
        cases = [
            junction([f"(= {STATE}m{c} {count})" for c, count in zip(counters, state, strict=True)])
            for state in states
        ]
        names = ", ".join(self._system.counters[counter] for counter in counters)
        listed = ", ".join(f"({', '.join(map(str, state))})" for state in states)
        fact = Fact(junction(cases, is_any=True), f"({names}) is one of {listed}")
        if not view.dead:
            return fact
        never = self._facts.never(view.dead)
        return Fact(junction([fact.text, never.text]), f"{fact.words}, and {never.words}")


def _seen(places: Mapping[int, int], bound: Bound) -> Condition:
    if any(counter not in places for counter, _ in bound.terms):
        return TRUE
    return Bound(
        tuple((places[c], weight) for c, weight in bound.terms), bound.limit, bound.is_lower
    )
