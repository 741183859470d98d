"""The end of a journey."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, State, Token, added
from verides.flow.lowering.points import Point, Unload
from verides.flow.lowering.releases import giving
from verides.flow.steps import Leave, Step

Observer = Callable[[State, Moment, Token, float], None]


def observer(
    b: Builder, point: Point, context: Context, names: list[str], *only_by_key: str
) -> Observer:
    """Observe a time under these names, and under the entity's key if its source gives one."""
    plant, by = b.plant, b.setting(point, context, context.source and context.source.by, "by")
    names = [plant.observation(name) for name in names if plant.automatic]

    def observing(s: State, m: Moment, token: Token, time: float) -> None:
        for name in names:
            plant.observe(m, name, time)
        if by.given is not None:
            key = by.law(s, m.now, token)
            for name in (*names, *only_by_key):
                plant.observe(m, name, time, key=key)

    return observing


def leave(b: Builder, step: Step[Any], point: Point, context: Context) -> Move:
    give, _ = giving(context, tuple((hold.lender, None) for hold in context.holds))
    plant = b.plant
    is_entity, names, is_lost, name = context.source is not None, [], False, ""
    if context.source and isinstance(step, Leave):
        name = step.name or context.source.title
        is_lost = point.scope.losing if step.lost is None else step.lost
        plant.exits[name] = None
        names = [f"{name}.time"] + ["time_in_system"] * (not is_lost)
    observing = observer(b, point, context, names)
    way = None if isinstance(step, Unload) else point
    unload = context.load.unloading(way) if context.load else None

    def depart(s: State, m: Moment, token: Token) -> State:
        observing(s, m, token, m.now - token.born)
        if is_lost:
            plant.count(m, "losses")
        if is_entity:
            s = added(s, "inside", -1)
        s, token = give(s, m, token)
        if is_entity:
            plant.tell(m, "leaves", name, token, is_lost or not name)
        return s if unload is None else unload(s, m, token)

    return depart
