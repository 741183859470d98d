"""Makes a path shorter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random

from verides.checking.linear.conditions import Bound, Condition, Terms, is_met, total
from verides.checking.linear.system import Move, System

_ROUNDS = 4


def shortened(system: System, path: Sequence[Move], goal: Condition) -> list[Move]:
    """Each round takes time in proportion to the path's length."""
    for _ in range(_ROUNDS):
        shorter = _without_idlers(system, _without_loops(system, path), goal)
        if len(shorter) == len(path):
            break
        path = shorter
    return list(path)


def _without_loops(system: System, path: Sequence[Move]) -> list[Move]:
    random = Random(0)
    codes = [random.getrandbits(60) for _ in system.counters]
    steps = {move: total(move.change, codes) for move in set(path)}
    states = list(accumulate((steps[move] for move in path), initial=0))
    last_seen = {state: at for at, state in enumerate(states)}
    kept, at = [], last_seen[0]
    while at < len(path):
        kept.append(path[at])
        at = last_seen[states[at + 1]]
    return kept


def _without_idlers(system: System, path: Sequence[Move], goal: Condition) -> list[Move]:
    """From the end backwards, drop each move that the later guards and the goal can spare."""
    counts = list(system.initial)
    for move in path:
        for counter, amount in move.change:
            counts[counter] += amount
    slack: dict[tuple[Terms, bool], int] = {}
    shifts: dict[Move, list[tuple[tuple[Terms, bool], int]]] = defaultdict(list)

    def rely_on(condition: Condition) -> None:
        for bound in _reasons(condition, counts):
            key, room = (bound.terms, bound.is_lower), abs(total(bound.terms, counts) - bound.limit)
            if key not in slack:
                for move, amount in system.shifts(bound.terms).items():
                    shifts[move].append((key, amount if bound.is_lower else -amount))
            slack[key] = min(room, slack.get(key, room))

    rely_on(goal)
    kept = []
    for move in reversed(path):
        for counter, amount in move.change:
            counts[counter] -= amount
        if all(slack[key] >= help_given for key, help_given in shifts[move]):
            for key, help_given in shifts[move]:
                slack[key] -= help_given
        else:
            kept.append(move)
            rely_on(move.guard)
    return kept[::-1]


def _reasons(condition: Condition, counts: Sequence[int]) -> Iterator[Bound]:
    """Comparisons that are true, and that are enough to make the condition so."""
    if isinstance(condition, Bound):
        yield condition
    elif condition.is_any:
        for part in condition.parts:
            if is_met(part, counts):
                yield from _reasons(part, counts)
                return
    else:
        for part in condition.parts:
            yield from _reasons(part, counts)
