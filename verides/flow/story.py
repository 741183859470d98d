"""What happens to each entity, as a flow that is lowered with `narrated` tells it."""

from __future__ import annotations

from typing import Any, NamedTuple

from verides.kernel.distributions import Distribution
from verides.kernel.streams import Source


class Happening(NamedTuple):
    """It stands among an event's effects. Only an event log's writer and reader take it."""

    word: str
    """Empty where it only says for whom the next event is scheduled."""
    at: str
    entity: Any
    """The id. A copy has its original's, and a repair or a batch has none."""
    attributes: Any = None
    aside: bool = False
    """Whether a log that names no places would leave it out, as it would a plain delay."""


class Serial(Distribution[Any]):
    """Entities' ids: 1, 2, 3 and so on. It takes nothing from the random streams."""

    @property
    def random(self) -> bool:
        return False

    def sample(self, source: Source) -> int:
        return source.turn() + 1


SERIAL = Serial()
