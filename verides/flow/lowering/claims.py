"""The invariants that every flow has."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from verides.flow.lowering.deadlock import Pending, circles
from verides.flow.lowering.holdings import Hold, Place
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.refills import refills
from verides.flow.lowering.supplies import Door, Draining, Filling, Lender, Supply, Units

Claim = tuple[str, Callable[..., object]]


def invariants(plant: Plant) -> Iterator[Claim]:
    entities = [(place, 1) for place in plant.places if place.context.source is not None]
    yield "every entity is accounted for", _adds_up("inside", entities, ())
    for supply in plant.supplies:
        if isinstance(supply, Lender):
            yield f"{supply.name}: units in use are held", _all_are_held(plant, supply)
        if isinstance(supply, Units):
            yield from _within_limits(supply)
        if isinstance(supply, Draining) and not isinstance(supply, Filling):
            yield f"{supply.name}: within its bounds", _within_bounds(supply)
    for circle in circles(plant, refills(plant)):
        yield circle.name, circle.claim()


def _all_are_held(plant: Plant, lender: Lender) -> Callable[[State, Pending], object]:
    holders = [(place, hold) for place in plant.places if (hold := place.context.held(lender))]
    fixed = [(place, hold.units) for place, hold in holders if hold.units is not None]
    return _adds_up(lender.used, fixed, [each for each in holders if each[1].units is None])


def _adds_up(
    total: str, fixed: Sequence[tuple[Place, int]], varying: Sequence[tuple[Place, Hold]]
) -> Callable[[State, Pending], object]:
    """That a field is the sum over all who are in these places: so much each, or what they hold."""
    terms = [(place.field, place.event, each) for place, each in fixed]
    if len(terms) == 1 and not (terms[0][0] or varying):  # As for a pool with one `use`.
        _, only, units = terms[0]
        return lambda s, pending: getattr(s, total) == units * pending(only)

    def claim(s: State, pending: Pending) -> object:
        found = 0
        for field, event, each in terms:
            found += each * (len(getattr(s, field).items) if field else pending(event))
        for place, hold in varying:
            found += place.total(s, hold)
        return getattr(s, total) == found

    return claim


def _within_limits(units: Units) -> Iterator[Claim]:
    used, most, spare = units.used, units.most, units.spare or ""
    name = f"{units.name}: no grant while full"
    if most < math.inf and not spare:
        yield name, lambda s: getattr(s, used) <= most
    elif most < math.inf:
        yield name, lambda s: getattr(s, used) <= most and getattr(s, spare) >= 0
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
    if not (isinstance(supply, Units) and supply.one_by_one):
        return lambda s: not supply.can_serve(s)
    used, most, length = supply.used, supply.most, supply.length
    if supply.changes or most == math.inf:
        return lambda s: supply.short(s, 1) or length(s) == 0
    return lambda s: getattr(s, used) >= most or length(s) == 0
