"""Steps of the reference kernel, watched more closely than a run needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from verides.kernel import clock
from verides.kernel.distributions import Distribution, as_distribution
from verides.kernel.draft import Decider
from verides.kernel.firing import Firing
from verides.kernel.model import Model
from verides.kernel.plan import Rule, Scope
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import blank

_MOST_EVENTS, _LEAST_EVENTS = 400, 10
_WORK = 6_000
"""Guards, claims and averages that a look at a run may ask in all."""


class Asked(NamedTuple):
    """One use of a distribution, or one fixed delay."""

    stream: str
    law: Any
    value: Any
    delayed: Rule | None
    """The event whose delay it is, if it was given as one."""


class Watched(Firing):
    """One step that keeps what it did, even if it broke a contract part of the way."""

    def __init__(self, model: Model[Any], before: Snapshot[Any], chance: Decider | None) -> None:
        super().__init__(model.plan, before, chance)
        self.asked: list[Asked] = []
        self.effects: list[tuple[Scope, Any]] = []
        self.is_broken = False
        self._delayed: Rule | None = None

    def taken(self, *, is_start: bool = False) -> Watched:
        try:
            if is_start:
                self.begin()
            elif rule := self.select(clock.BEYOND):
                self.fire(rule)
        except Exception:
            self.is_broken = True
        return self

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        value = super().draw(stream, distribution)
        self.asked.append(Asked(stream, distribution, value, self._delayed))
        return value

    def apply(self, scope: Scope, effect: object) -> None:
        self.effects.append((scope, effect))
        super().apply(scope, effect)

    def delay(self, rule: Rule, after: Any, stream: str) -> int:
        self._delayed = rule
        if as_distribution(after) is None:
            self.asked.append(Asked(stream, after, after, rule))
        try:
            return super().delay(rule, after, stream)
        finally:
            self._delayed = None


def following(model: Model[Any], step: Watched, events: int) -> Iterator[Watched]:
    """This step and those after it, until the run ends or breaks."""
    yield step
    for _ in range(events):
        if step.is_broken:
            return
        step = Watched(model, step.snapshot(), None).taken()
        if step.rule is None:
            return
        yield step


def opening(model: Model[Any]) -> list[Watched]:
    """The start and the first events of one run: fewer, the more each costs."""
    plan = model.plan
    asked = sum(rule.when.over or 1 for rule in plan.rules if rule.when) + len(plan.averages)
    events = min(_MOST_EVENTS, max(_LEAST_EVENTS, _WORK // (1 + asked)))
    return list(following(model, Watched(model, blank(model), None).taken(is_start=True), events))
