"""Entities that were seen inside a flow, for `Simulation.observed`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen


@frozen
class Present:
    at: str
    """The name of a step, or of the pool that it asks for or holds."""
    since: float | None = field(default=None, kw_only=True)
    """When it came to this step."""
    arrived: float | None = field(default=None, kw_only=True)
    """When it entered the system, if that was before `since`."""
    entity: Any = field(default=None, kw_only=True)
    """The entity, or a dict of its attributes. Those that are left out are drawn."""
    source: str | None = field(default=None, kw_only=True)
    holding: Mapping[str, int] | None = field(default=None, kw_only=True)
    """All the units that it holds, by pool, where the step alone does not tell."""
    turn: int = field(default=0, kw_only=True)
    """How many turns of the innermost `repeat` or `route` it has done."""
    turns: int | None = field(default=None, kw_only=True)
    """How many it is to take, if that is drawn."""


@frozen
class Waiting(Present):
    """In a queue. Its wait counts from `since`, and so does its patience."""


@frozen
class InService(Present):
    """Part of the way through a `use` or a `delay`."""

    remaining: float | None = field(default=None, kw_only=True)
    """Unless this is known, its time is drawn, given that it has lasted from `since`."""
