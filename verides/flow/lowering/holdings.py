"""What an entity is known to hold at a place in the flow."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from attrs import evolve, frozen

from verides.flow.lowering.plant import Move, State, Token
from verides.flow.sources import Source
from verides.flow.steps import Seize

if TYPE_CHECKING:
    from verides.flow.lowering.points import Point
    from verides.flow.lowering.supplies import Lender


class Grant(NamedTuple):
    """A token's note of units that vary or may be taken away, and of its place in the queue."""

    units: int
    rank: float
    ticket: int


@frozen
class Hold:
    lender: Lender
    units: int | None
    """None if only the token's note can tell."""
    preemptible: Seize[Any] | None = None
    """The step that said so."""

    @property
    def interruptible(self) -> bool:
        return self.preemptible is not None or self.lender.takes_back

    @property
    def noted(self) -> bool:
        return self.units is None or self.interruptible

    def amount(self, token: Token) -> int:
        return getattr(token, self.lender.note).units if self.units is None else self.units


Owed = tuple[tuple["Lender", int | None], ...]
"""Units to give back: at most so many of each, or all."""


class Load(Protocol):
    """Entities that go on when a token that stands for them has ended."""

    def unloading(self, way: Point | None) -> Move:
        """`way` is the point at which the token leaves, unless it runs out of steps."""


@frozen
class Context:
    """A step is lowered once for each context in which it is reached."""

    source: Source[Any] | None = None
    """None for what is not counted as an entity: a batch, a branch or a breakdown."""
    load: Load | None = None
    holds: tuple[Hold, ...] = ()
    owed: Owed = ()
    """Finished with, but kept until it is known whether the next pool has room."""

    def held(self, lender: Lender) -> Hold | None:
        return next((hold for hold in self.holds if hold.lender is lender), None)

    def without(self, lender: Lender) -> Context:
        return evolve(self, holds=tuple(hold for hold in self.holds if hold.lender is not lender))

    def holding(self, hold: Hold) -> Context:
        holds = (*self.without(hold.lender).holds, hold)
        return evolve(self, holds=tuple(sorted(holds, key=lambda each: each.lender.used)))


class Place(Protocol):
    """Where entities stay between events."""

    context: Context
    field: str
    """Their queue in the state, unless this is empty."""
    event: Any
    """If they have no queue, they are this event's pending entries."""

    def total(self, s: State, hold: Hold) -> int:
        """Of a hold that varies."""
