"""Turns that are measured in work, so that what a check finds does not depend on the load.

A turn is stated in seconds, and a method estimates from the model's size what its steps cost.
The processor's clock ends a turn only where that estimate proves far too low.
"""

import time
from typing import Any

from verides.kernel.model import Model

_OVERRUN, _GRACE = 4, 0.5
_AN_EVENT, _A_LOOK = 70e-6, 2e-6


def backstop(seconds: float) -> float:
    """How long work of about so many seconds may really take."""
    return _OVERRUN * seconds + _GRACE


class Turn:
    def __init__(self, seconds: float) -> None:
        self.left = seconds
        self._backstop = time.process_time() + backstop(seconds)

    def spend(self, seconds: float) -> None:
        self.left -= seconds

    @property
    def is_overdue(self) -> bool:
        return time.process_time() > self._backstop

    @property
    def is_over(self) -> bool:
        return self.left <= 0 or self.is_overdue


def events_in(seconds: float, model: Model[Any]) -> int:
    """On the reference kernel, which asks every guard, average and claim after each event."""
    plan = model.plan
    guards = sum(len(rule.when.members) for rule in plan.rules if rule.when)
    claims = (getattr(claim.function, "size", 1) for each in plan.claims.values() for claim in each)
    return 1 + int(seconds / (_AN_EVENT + _A_LOOK * (guards + len(plan.averages) + sum(claims))))
