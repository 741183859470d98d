"""Why an advance stopped, as plain data."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from verides.flow.hosting import is_circular_wait, stranded
from verides.kernel.model import Model
from verides.kernel.violation import Violation
from verides.nets import net_of


class Reason(enum.StrEnum):
    HORIZON = "horizon"
    EMPTY = "empty"
    """Nothing is left to fire, and nothing waits."""
    DEADLOCK = "deadlock"
    EVENTS = "events"
    SECONDS = "seconds"
    CANCELLED = "cancelled"
    CONDITION = "condition"
    MODEL = "model"
    """An event used `stop`."""


class Halt(NamedTuple):
    """What `advance` returns. It refers to no model."""

    reason: Reason
    time: float
    events: int
    """How many have fired since the run began."""
    detail: str = ""

    @property
    def ended(self) -> bool:
        """Whether the run came to its own end, and not to a limit that the host set."""
        return self.reason in (Reason.EMPTY, Reason.DEADLOCK, Reason.MODEL)


def is_deadlock(model: Model[Any], violation: Violation) -> bool:
    claims, is_false = model.plan.claims, violation.__cause__ is None  # Or else it raised.
    return is_false and any(
        claim.name == violation.contract
        for claim in (*claims["at_end"], *filter(is_circular_wait, claims["invariants"]))
    )


def stuck(model: Model[Any], state: Any) -> str:
    """What is amiss with a state in which nothing can fire, in its notation's view."""
    if count := stranded(model, state):
        return f"nothing can fire, and {count:,} still wait{'s' * (count == 1)} inside"
    if (net := net_of(model)) and not net.may_deadlock:
        return "no transition is enabled"
    return ""
