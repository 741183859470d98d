"""Has the reference kernel follow a path of moves."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, cast

from attrs import evolve

from verides.checking.deciders import OffScript, chosen
from verides.checking.evidence import Chosen
from verides.checking.linear.system import Move
from verides.checking.runs import Play
from verides.checking.support import Impossible, support_of
from verides.kernel.contracts import no_error
from verides.kernel.distributions import Distribution
from verides.kernel.draft import Option
from verides.kernel.events import When, setting, weight_of
from verides.kernel.model import Model, replanned
from verides.kernel.plan import Rule

_SHORTEST_BEAT = 1000  # ticks


def followed(
    model: Model[Any],
    path: Sequence[Move],
    name: str,
    deadline: float,
    proved: Container[str] = (),
) -> Play:
    """The run that takes the path as far as the model lets it, or until it shows `name`."""
    conductor = _Conductor(model, [move.event for move in path])

    def spared(groups: tuple[tuple[Rule, ...], ...]) -> tuple[tuple[Rule, ...], ...]:
        return tuple(
            tuple(
                evolve(rule, when=cast(When, _Sparing(rule, conductor)))
                if no_error(rule.name) in proved
                else rule
                for rule in group
            )
            for group in groups
        )

    quick = replanned(model, early=spared(model.plan.early), late=spared(model.plan.late))
    conductor.play = Play(quick, conductor, {name})
    return conductor.play.run(len(path), deadline, lambda play: name in play.hits)


class _Sparing:
    """A family whose guards are proved never to raise, so that not all of them need be asked.

    The run is the same once the kernel knows of the path's own event, and whether it has a rival.
    """

    weight = 1.0

    def __init__(self, rule: Rule, conductor: _Conductor) -> None:
        assert rule.when
        self._name, self._when, self._conductor = rule.name, rule.when, conductor
        self._members, self._enabled = deque(rule.when.members), 0

    def guard(self, state: Any, *member: int) -> bool:
        is_enabled = weight_of(self._when, state, member) > 0
        self._enabled += is_enabled
        return is_enabled

    @property
    def members(self) -> Iterator[tuple[int, ...]]:
        coming, self._enabled = self._conductor.coming, 0
        own = coming.arguments if coming and coming.event == self._name else None
        if own is not None:
            yield own
        for _ in range(len(self._members)):
            if self._members[0] != own:
                yield self._members[0]
            if self._enabled > 1:
                return
            self._members.rotate(-1)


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

    @property
    def coming(self) -> Chosen | None:
        made = self.play.events
        return self._events[made] if made < len(self._events) else None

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
