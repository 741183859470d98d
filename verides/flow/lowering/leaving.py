"""The end of a journey."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, State, Token, put
from verides.flow.lowering.points import Point, Unload
from verides.flow.lowering.releases import giving
from verides.flow.steps import Leave, Step
from verides.kernel.effects import observe

Observer = Callable[[State, Moment, Token, float], None]


def observer(
    b: Builder, point: Point, context: Context, names: list[str], *only_by_key: str
) -> Observer | None:
    """Observe a time under these names, and under the entity's key if its source gives one."""
    plant, by = b.plant, b.setting(point, context, context.source and context.source.by, "by")
    if not (plant.automatic and names):
        return None
    names = [plant.observation(name) for name in names]
    keyed = [] if by.given is None else [*names, *only_by_key]

    def observing(s: State, m: Moment, token: Token, time: float) -> None:
        for name in names:
            m.effects.append(observe(name, time))
        if keyed:
            key = by.law(s, m.now, token)
            for name in keyed:
                m.effects.append(observe(name, time, key=key))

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
    holds, narrated = bool(context.holds), plant.narrated and is_entity

    def depart(s: State, m: Moment, token: Token) -> State:
        if observing is not None:
            observing(s, m, token, m.now - token.born)
        if is_lost:
            plant.count(m, "losses")
        if is_entity:
            s = put(s, "inside", s.inside - 1)
        if holds:
            s, token = give(s, m, token)
        if narrated:
            plant.tell(m, "leaves", name, token, is_lost or not name)
        return s if unload is None else unload(s, m, token)

    return depart
