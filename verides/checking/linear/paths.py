"""Makes a path shorter, and has the reference kernel follow it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from random import Random
from typing import Any

from verides.checking.chances import OffScript, chosen
from verides.checking.evidence import Chosen
from verides.checking.linear.conditions import Bound, Condition, Terms, is_met, total
from verides.checking.linear.system import Move, System
from verides.checking.runs import Play
from verides.checking.support import Impossible, support_of
from verides.kernel.distributions import Distribution
from verides.kernel.draft import Option
from verides.kernel.events import setting
from verides.kernel.model import Model

_ROUNDS = 4
_SHORTEST_BEAT = 1000  # ticks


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


def followed(model: Model[Any], path: Sequence[Move], name: str, deadline: float) -> Play:
    """The run that takes the path as far as the model lets it, or until it shows `name`."""
    conductor = _Conductor(model, [move.event for move in path])
    conductor.play = Play(model, conductor, {name})
    return conductor.play.run(len(path), deadline, lambda play: name in play.hits)


class _Conductor:
    """Chooses as the path does, and sets each timer so that the timed moves come one to a beat."""

    play: Play

    def __init__(self, model: Model[Any], events: Sequence[Chosen]) -> None:
        self._events, self._per_unit = events, model.plan.per_unit
        self._timers = {
            rule.timer_stream(member): (rule, member)
            for rule in model.plan.timers
            if rule.when
            for member in rule.when.members
        }
        timed = {Chosen(rule.name, member) for rule, member in self._timers.values()}
        self._beats = list(accumulate((event in timed for event in events), initial=0))
        self._turns: dict[Chosen, list[int]] = defaultdict(list)
        for event, beat in zip(events, self._beats[1:], strict=True):
            self._turns[event].append(beat)
        typical = min(self._typical_delays(model), default=1.0)
        beat_ticks = max(typical * self._per_unit / (self._beats[-1] + 1), _SHORTEST_BEAT)
        self._beat = 10 ** math.floor(math.log10(beat_ticks))
        self._start = model.plan.start_ticks
        self._set: set[tuple[int, int]] = set()

    def _typical_delays(self, model: Model[Any]) -> Iterator[float]:
        for rule, member in self._timers.values():
            with suppress(Exception):  # It may have no delay while it is not enabled.
                law = rule.when and setting(rule.when.after, model.initial, member)
                if isinstance(law, Distribution) and 0 < law.typical < math.inf:
                    yield law.typical

    def choose(self, options: Sequence[Option]) -> Option:
        event = self._events[self.play.events]
        for option in options:
            if chosen(option) == event:
                return option
        raise OffScript(f"{event.event} is not enabled")

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        support = support_of(distribution)
        try:
            if stream in self._timers:
                # Half a tick short, since a continuous delay rounds up.
                ticks = self._beats_to_wait(stream) * self._beat - 0.5
                return support.invented(ticks / self._per_unit)
        except Impossible:
            pass
        try:
            return support.plain()
        except Impossible:
            raise OffScript(f"no value is known for {stream}") from None

    def _beats_to_wait(self, stream: str) -> int:
        """Until the event's next turn for which no timer is running, or else beyond the end."""
        (rule, member), snapshot = self._timers[stream], self.play.snapshot
        made = snapshot.events + 1 if snapshot else 0
        now, turns = self._beats[made], self._turns[Chosen(rule.name, member)]
        keeps = snapshot and rule.when and rule.when.memory != "resample"
        running = snapshot.calendar.matching(rule.index, member) if snapshot and keeps else ()
        taken = {round((entry.due - self._start) / self._beat) for entry in running}
        for beat in turns[bisect_left(turns, now + 1) :]:
            if beat not in taken and (made, beat) not in self._set:
                self._set.add((made, beat))
                return beat - now
        return self._beats[-1] + 1 - now
