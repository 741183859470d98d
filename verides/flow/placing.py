"""Observed entities, put where they were seen, with what they would hold there."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

from verides.flow.hosting import entity_maker, moment, own_sources
from verides.flow.lowering.entrances import Entrance
from verides.flow.lowering.holdings import Grant, Hold
from verides.flow.lowering.lines import Line
from verides.flow.lowering.plant import Moment, Plant, Setting, State, Token, added, put
from verides.flow.lowering.points import Again, Point
from verides.flow.lowering.stages import Bench, Stage
from verides.flow.lowering.supplies import Units
from verides.flow.present import InService, Present, Waiting
from verides.kernel.distributions import Exponential, as_distribution
from verides.kernel.draft import Draft
from verides.kernel.effects import Schedule
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.spelling import hint

Spot = Line | Stage


def place(model: Model[Any], draft: Draft, entities: Sequence[Present]) -> None:
    found = own_sources(model).values()
    entrances = {entrance.source.title: entrance for _, entrance in found}
    rule, first = next(iter(found))
    for seen in entities:
        _vet(seen, draft.time)

    def seniority(seen: Present) -> tuple[bool, float]:
        return isinstance(seen, Waiting), _since(seen, draft.time)

    for seen in sorted(entities, key=seniority):
        spot = _spot(first.plant, seen)
        assert spot.context.source
        with moment(draft, rule) as m:
            draft.state = _placed(draft.state, m, seen, spot, entrances[spot.context.source.title])


def _since(seen: Present, now: float) -> float:
    if seen.since is not None:
        return float(seen.since)
    return float(seen.arrived) if isinstance(seen, Waiting) and seen.arrived is not None else now


def _vet(seen: Present, now: float) -> None:
    if not isinstance(seen, Waiting | InService):
        raise ModelError(f"an observed entity is a Waiting or an InService, not {seen!r}")
    remaining = getattr(seen, "remaining", None)
    for name, time in (("since", seen.since), ("arrived", seen.arrived), ("remaining", remaining)):
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise ModelError(f"at {seen.at}, {name} is a finite number, not {time!r}")
    since = _since(seen, now)
    if since > now:
        raise ModelError(f"at {seen.at}, an entity came at {since:g}, but the time is {now:g}")
    if seen.arrived is not None and seen.arrived > since:
        raise ModelError(f"at {seen.at}, an entity came at {since:g}, before it arrived")
    if remaining is not None and remaining < 0:
        raise ModelError(f"at {seen.at}, remaining is zero or more, not {remaining!r}")


def _holds(spot: Spot) -> dict[str, int | None]:
    return {h.lender.name: h.units for h in spot.context.holds if isinstance(h.lender, Units)}


def _spot(plant: Plant, seen: Present) -> Spot:
    waits = isinstance(seen, Waiting)
    spots: list[Spot] = [
        each
        for each in plant.places
        if isinstance(each, Line | Stage) and each.context.source and not each.context.load
        if (isinstance(each, Line) if waits else isinstance(each, Stage) and each.time)
    ]

    def pools(spot: Spot) -> list[str]:
        if isinstance(spot, Line):
            return [supply.name for supply in spot.supplies] if spot.request else []
        return list(_holds(spot))

    def fits(spot: Spot) -> bool:
        source, held = spot.context.source, _holds(spot)
        assert source
        is_record = seen.entity is not None and not hasattr(seen.entity, "keys")
        if seen.source not in (None, source.title):
            return False
        if is_record and not isinstance(seen.entity, source.kind):
            return False
        return seen.holding is None or (
            held.keys() == seen.holding.keys()
            and all(units in (None, seen.holding[name]) for name, units in held.items())
        )

    named = [each for each in spots if each.name == seen.at]
    by_pool = [each for each in spots if seen.at in pools(each)]
    if not (named or by_pool):
        known = list(dict.fromkeys(each.name for each in spots))
        raise ModelError(
            f"an entity cannot be {'waiting' if waits else 'in service'} at `{seen.at}`."
            f"{hint(str(seen.at), known)} It can be at: {', '.join(known) or 'no step'}"
        )
    found = list(filter(fits, named)) or list(filter(fits, by_pool))
    if len(found) != 1:
        ways = "; ".join(dict.fromkeys(map(_spelt, found or named or by_pool)))
        problem = "fits several places" if found else "fits no place"
        raise ModelError(f"the entity at {seen.at} {problem}. Say which of these it is: {ways}")
    return found[0]


def _spelt(spot: Spot) -> str:
    assert spot.context.source
    held = ", ".join(f"{name!r}: {units or '...'}" for name, units in _holds(spot).items())
    return f"at={spot.name!r}, source={spot.context.source.title!r}, holding={{{held}}}"


def _placed(s: State, m: Moment, seen: Present, spot: Spot, entrance: Entrance) -> State:
    plant, since = spot.plant, _since(seen, m.now)
    born = since if seen.arrived is None else float(seen.arrived)
    token = plant.token(entity_maker(entrance, seen.entity)(s, m), born)
    s, token = added(s, "inside", 1), _within_loops(plant, token, seen, spot.point)
    if entrance.members and entrance.members.busy(s) >= entrance.members.most:
        raise ModelError(f"more are present than the population of {entrance.source.title}")
    for hold in spot.context.holds:
        s, token = _given(s, m, plant, token, hold, seen)
    earlier, elapsed = m._replace(now=since), m.now - since
    if isinstance(spot, Line):
        asked = spot.request.asked(s, earlier, token) if spot.request else (None, None)
        s, waiter = spot.newcomer(s, earlier, token, *asked)
        s, remaining = spot.join(s, earlier, waiter), None
    else:
        assert isinstance(seen, InService) and spot.time
        remaining = seen.remaining
        if remaining is None:
            remaining = _left(m, spot.time.law(s, since, token), elapsed, spot.time.stream)
        if isinstance(spot, Bench) and spot.keeps_work:
            s = spot.restart(s, earlier, token, elapsed + remaining)
        else:
            s = spot.enter(s, earlier, token)
    for at, effect in enumerate(m.effects):
        assert isinstance(effect, Schedule)
        after = _left(m, effect.after, elapsed, effect.stream) if remaining is None else remaining
        m.effects[at] = effect._replace(after=after)
    return s


def _left(m: Moment, whole: Any, elapsed: float, stream: Any) -> float:
    """What remains of a time, given that so much has passed. One that is overdue ends now."""
    if (law := as_distribution(whole)) is not None:
        if law.high <= elapsed:
            return 0.0
        if isinstance(law, Exponential):
            return m.chance(law, stream)
        whole = m.chance(law.truncated(low=elapsed) if elapsed > law.low else law, stream)
    return max(0.0, float(whole) - elapsed)


def _given(
    s: State, m: Moment, plant: Plant, token: Token, hold: Hold, seen: Present
) -> tuple[State, Token]:
    name = hold.lender.name
    units = hold.units or (seen.holding or {}).get(name)
    if units is None:
        raise ModelError(f"at {seen.at} the units of {name} vary: give holding={{{name!r}: ...}}")
    s = hold.lender.take(s, units)
    if hold.noted:
        step = hold.preemptible or next(
            line.request.step for line in hold.lender.lines if line.request
        )
        rank = Setting(plant, step.priority, f"{name}.priority").value(s, m, token)
        s, ticket = plant.ticket(s)
        token = put(token, hold.lender.note, Grant(units, rank, ticket))
    return s, token


def _loops(point: Point | None) -> Iterator[tuple[Again, str]]:
    """Those that a step is in, innermost first, each with the note that counts its turns."""
    while point:
        if isinstance(point.step, Again) and point.scope.turn:
            yield point.step, point.scope.turn
        point = point.following


def _within_loops(plant: Plant, token: Token, seen: Present, point: Point | None) -> Token:
    notes = list(plant.notes)
    for depth, (again, note) in enumerate(_loops(point)):
        token = put(token, note, 0 if depth else seen.turn)
        if Setting(plant, getattr(again.loop, "times", None)).varies:
            if seen.turns is None or depth:
                mend = "which cannot be observed" if depth else "so give turns="
                raise ModelError(f"{seen.at} is in a loop of a varying length, {mend}")
            token = put(token, notes[notes.index(note) + 1], seen.turns)
    return token
