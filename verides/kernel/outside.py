"""What a host has done to a run, and what it has yet to do. A step only carries these along."""

from __future__ import annotations

from typing import Any, NamedTuple

from verides.kernel.rope import Rope


class Intervention(NamedTuple):
    """Something that the model would not have done by itself, so that no proof speaks of it."""

    what: str
    time: float
    """When it was first done."""
    times: int


class Awaited(NamedTuple):
    """An outside event that is to come, by name."""

    due: int
    sequence: int
    name: str
    args: tuple[Any, ...]
    values: tuple[tuple[str, Any], ...]


class Outside(NamedTuple):
    interventions: tuple[Intervention, ...] = ()
    """One for each kind, so that a long-lived run does not grow."""
    awaited: Rope[Awaited] = ()
    """Earliest first. A `Simulation` fires them."""

    def noting(self, what: str, time: float) -> Outside:
        known = {each.what: each for each in self.interventions}
        _, since, times = known.get(what, (what, time, 0))
        known[what] = Intervention(what, since, times + 1)
        return Outside(tuple(known.values()), self.awaited)


UNTOUCHED = Outside()
