"""Asking a claim of a snapshot, and saying why it is false."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from verides.kernel.draft import Draft
from verides.kernel.families import Each
from verides.kernel.fields import said_state
from verides.kernel.plan import Claim, Scope
from verides.kernel.snapshot import Snapshot
from verides.kernel.truth import truth_of


def holds(claim: Claim, snapshot: Snapshot[Any] | Draft) -> bool:
    if not claim.asks_pending:
        return truth_of(claim.of_whole(snapshot.state))
    return truth_of(claim.of_whole(snapshot.state, pending_in(snapshot, claim.scope)))


def falsity(claim: Claim, state: Any, *pending: Callable[..., int]) -> str:
    """What to say of a claim that is false. A notation's may put it in its own words."""
    if hasattr(claim.function, "__falsity__"):
        return str(claim.function.__falsity__(state, *pending))
    if isinstance(claim.function, Each):
        member = claim.function.first_false(state, *pending)
        return f"it is false for member {member} of {said_state(state)}"
    return f"it is false of {said_state(state)}"


def pending_in(snapshot: Snapshot[Any] | Draft, scope: Scope) -> Callable[..., int]:
    def pending(event: Any, *leading: Any, paused: bool = False) -> int:
        calendar = snapshot.paused if paused else snapshot.calendar
        return calendar.count(scope.resolve(event), leading)

    return pending
