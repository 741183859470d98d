"""The invariants that every flow has."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from verides.flow.lowering.deadlock import Pending, circles
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.refills import refills
from verides.flow.lowering.supplies import Door, Draining, Filling, Lender, Supply, Units

Claim = tuple[str, Callable[..., object]]


def invariants(plant: Plant) -> Iterator[Claim]:
    places = [place for place in plant.places if place.context.source is not None]

    def all_are_found(s: State, pending: Pending) -> bool:
        found = 0
        for place in places:
            found += place.size(s, pending)
        return bool(s.inside == found)

    yield "every entity is accounted for", all_are_found
    for supply in plant.supplies:
        if isinstance(supply, Lender):
            yield f"{supply.name}: units in use are held", _all_are_held(plant, supply)
        if isinstance(supply, Units):
            yield from _within_limits(supply)
        if isinstance(supply, Draining) and not isinstance(supply, Filling):
            yield f"{supply.name}: within its bounds", _within_bounds(supply)
    for circle in circles(plant, refills(plant)):
        yield circle.name, circle.claim()


def _all_are_held(plant: Plant, lender: Lender) -> Callable[[State, Pending], bool]:
    holders = [(place, hold) for place in plant.places if (hold := place.context.held(lender))]

    def claim(s: State, pending: Pending) -> bool:
        held = 0
        for place, hold in holders:
            units = hold.units
            held += place.total(s, hold) if units is None else units * place.size(s, pending)
        return bool(getattr(s, lender.used) == held)

    return claim


def _within_limits(units: Units) -> Iterator[Claim]:
    def no_grant_while_full(s: State) -> bool:
        return units.busy(s) <= units.most and (units.spare is None or getattr(s, units.spare) >= 0)

    if units.most < math.inf:
        yield f"{units.name}: no grant while full", no_grant_while_full
    # One who is about to pre-empt, or was interrupted, waits whatever the room.
    if units.pool.room < math.inf and not units.causes:
        yield f"{units.name}: within its room", lambda s: units.length(s) <= units.pool.room


def _within_bounds(stock: Draining) -> Callable[[State], bool]:
    return lambda s: bool(0 <= getattr(s, stock.level) <= stock.most)


def settled(plant: Plant) -> Iterator[Claim]:
    for supply in plant.supplies:
        if isinstance(supply, Units):
            yield f"{supply.name}: no unit idles while work waits", _none_could_go(supply)
        elif supply.lines and not isinstance(supply, Lender):
            what = "is blocked while there is room" if isinstance(supply, Door) else "waits in vain"
            yield f"{supply.name}: nobody {what}", _none_could_go(supply)


def _none_could_go(supply: Supply) -> Callable[[State], bool]:
    if isinstance(supply, Units) and supply.one_by_one:
        return lambda s: supply.short(s, 1) or supply.length(s) == 0
    return lambda s: not supply.can_serve(s)
