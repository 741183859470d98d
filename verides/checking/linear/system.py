"""What a model with a linear structure offers the checker, through `origin.linear(model)`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

from attrs import evolve, field, frozen

from verides.checking.evidence import Chosen
from verides.checking.linear.conditions import (
    FALSE,
    TRUE,
    Bound,
    Condition,
    Terms,
    bounds_in,
    is_met,
    requirements,
    rewritten,
)


@frozen(eq=False, slots=False)
class Move:
    name: str
    event: Chosen
    """The model's event that makes it."""
    guard: Condition
    """True wherever the event can fire. It must keep every counter from going below zero."""
    change: Terms

    @cached_property
    def needs(self) -> dict[int, int]:
        """The least that the guard allows of single counters."""
        needs: dict[int, int] = {}
        for part in requirements(self.guard):
            if isinstance(part, Bound) and part.is_lower and len(part.terms) == 1:
                counter = part.terms[0][0]
                needs[counter] = max(part.limit, needs.get(counter, 0))
        return needs


@frozen(eq=False, slots=False)
class System:
    """Each step of the model is one of the moves, or changes no counter.

    The moves may allow more than the model does. So what they cannot reach is proved out of
    reach, while a path of theirs counts only once the reference kernel has followed it.
    """

    counters: tuple[str, ...]
    initial: tuple[int, ...]
    moves: tuple[Move, ...]
    goals: Mapping[str, Condition] = field(factory=dict)
    """By property, what is true of any state that breaks it or, for `sometimes`, witnesses it."""
    given: Mapping[str, str] = field(factory=dict)
    """The contracts that the notation keeps by construction, each with the reason."""
    constant: frozenset[str] = frozenset()
    """The claims that are true of any counts at all."""
    timeless: tuple[Move, ...] | None = None
    """The moves that may take no time, if that is known."""
    lotteries: tuple[Mapping[Move, float], ...] = ()
    """Whenever one move of a lottery is made, it is each of them with its chance here."""
    is_exact: bool = False
    """Whether the model can take every path, and each goal says all that its claim does."""

    @cached_property
    def _changers(self) -> dict[int, list[tuple[Move, int]]]:
        changers = defaultdict(list)
        for move in self.moves:
            for counter, amount in move.change:
                changers[counter].append((move, amount))
        return changers

    @cached_property
    def _shifts(self) -> dict[Terms, dict[Move, int]]:
        return {}

    def shifts(self, terms: Terms) -> dict[Move, int]:
        """The moves that change a sum, and by how much."""
        if terms not in self._shifts:
            found: Counter[Move] = Counter()
            for counter, weight in terms:
                for move, amount in self._changers.get(counter, ()):
                    found[move] += weight * amount
            self._shifts[terms] = {move: amount for move, amount in found.items() if amount}
        return self._shifts[terms]

    def helpers(self, bound: Bound) -> list[Move]:
        """The moves that can make it true."""
        return [m for m, by in self.shifts(bound.terms).items() if (by > 0) == bound.is_lower]

    def pruned(self) -> System:
        """Without the moves that nothing can ever enable."""
        live: set[Move] = set()
        helped: set[tuple[Terms, bool]] = set()
        readers: dict[tuple[Terms, bool], list[Move]] = defaultdict(list)
        helps: dict[Move, list[tuple[Terms, bool]]] = defaultdict(list)
        for move in self.moves:
            for bound in bounds_in(move.guard):
                if (key := (bound.terms, bound.is_lower)) not in readers:
                    for helper in self.helpers(bound):
                        helps[helper].append(key)
                readers[key].append(move)

        def may_hold(condition: Condition) -> bool:
            if isinstance(condition, Bound):
                key = condition.terms, condition.is_lower
                return key in helped or is_met(condition, self.initial)
            return (any if condition.is_any else all)(map(may_hold, condition.parts))

        waiting = list(self.moves)
        for move in waiting:
            if move not in live and may_hold(move.guard):
                live.add(move)
                waiting += [m for key in helps[move] if key not in helped for m in readers[key]]
                helped.update(helps[move])
        return evolve(self, moves=tuple(move for move in self.moves if move in live))

    def simplified(self, condition: Condition) -> Condition:
        """With the comparisons folded that no move can change."""

        def fold(bound: Bound) -> Condition:
            helping = len(self.helpers(bound))
            if is_met(bound, self.initial):
                return TRUE if helping == len(self.shifts(bound.terms)) else bound
            return bound if helping else FALSE

        return rewritten(condition, fold)

    def sliced(self, goal: Condition) -> System:
        """Only the moves that can help towards the goal, or help one that can.

        A path to the goal is still one when the others are struck from it.
        """
        kept: set[Move] = set()
        waiting, seen = list(bounds_in(goal)), set()
        for bound in waiting:
            if (bound.terms, bound.is_lower) not in seen:
                seen.add((bound.terms, bound.is_lower))
                for move in self.helpers(bound):
                    if move not in kept:
                        kept.add(move)
                        waiting += bounds_in(move.guard)
        if len(kept) == len(self.moves):
            return self
        return evolve(self, moves=tuple(move for move in self.moves if move in kept))
