"""A broken contract, with all that is needed to see why."""

from __future__ import annotations

from typing import Any, NamedTuple

from attrs import define

from verides.display import (
    Blocks,
    Displayed,
    Section,
    Text,
    first,
)
from verides.kernel.errors import VeridesError
from verides.kernel.fields import Change, altered, brief, changes, said_state
from verides.kernel.places import Place
from verides.kernel.snapshot import Snapshot

_MOST_LINES = 10


class Drawn(NamedTuple):
    stream: str
    value: Any


@define(eq=False, slots=False, repr=False)
class Violation(Displayed, VeridesError):
    contract: str
    detail: str
    event: str | None
    """None if the initial state, or injected effects, broke the contract."""
    arguments: tuple[Any, ...]
    time: float
    draws: tuple[Drawn, ...]
    state: Any
    """The state as far as the event got."""
    last_good: Snapshot[Any] | None
    place: Place | None
    call: str | None = None
    """The event, where a notation has a name for it with these arguments."""

    @property
    def changes(self) -> list[Change]:
        return list(changes(self.last_good.state, self.state)) if self.last_good else []

    def _gist(self) -> str:
        call = self.call or f"{self.event}({', '.join(map(said_state, self.arguments))})"
        eventless = "by injected effects" if self.last_good else "in the initial state"
        moment = f"by {call}" if self.event else eventless
        return f'"{self.contract}" is violated {moment} at time {self.time:.12g}'

    def blocks(self, full: bool = False) -> Blocks:
        drawn = [f"drew {stream} = {brief(value)}" for stream, value in self.draws]
        changed = [altered(*change) for change in self.changes]
        body = [
            Text(self.detail),
            *first(map(Text, drawn), "draw", full, _MOST_LINES),
            *first(map(Text, changed), "change", full, _MOST_LINES),
            Text(f"see {self.place}" if self.place else ""),
        ]
        yield Section(self._gist(), body)

    def __str__(self) -> str:
        return self.text(full=True)
