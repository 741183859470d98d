"""Where a flow's entities go, if that depends on nothing but constant chances."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from verides.analytic.numbers import ONE, ZERO, NoFormula, as_decimal, keep_time
from verides.analytic.times import vet_independent
from verides.flow.steps import Choose, Delay, Leave, Path, Release, Repeat, Route, Seize, Step, When
from verides.kernel.distributions import Constant, Distribution, as_distribution
from verides.kernel.places import shown


class Stop(NamedTuple):
    """One unit of a pool for a time or, with no pool, only the time."""

    pool: str | None
    law: Distribution[Any]
    priority: float = 0


class Exit(NamedTuple):
    name: str | None
    is_lost: bool


class Way(NamedTuple):
    chance: Decimal
    visits: Mapping[Stop, Decimal]
    """The mean number of each, counting 0 for those who go another way."""


Ways: TypeAlias = Mapping[Exit | None, Way]
"""How some steps can end: by an exit or, under None, by going on to the next."""
_STRAIGHT_ON: Ways = {None: Way(ONE, {})}


def law_of(given: Any) -> Distribution[Any]:
    law = as_distribution(given)
    if law is None and callable(given):
        raise NoFormula("a time or a choice is a function")
    return Constant(value=given) if law is None else law


def folded(steps: Path) -> Iterator[tuple[Step[Any], Any]]:
    """Each step with its time, where a seize, a delay and a release count as one `use`."""
    at = 0
    while at < len(steps):
        match steps[at : at + 3]:
            case (Seize(time=None, needs=((pool, _),)) as step, Delay(time), Release(freed)) if (
                freed.name == pool.name
            ):
                yield step, time
                at += 3
            case (Seize(time=None) as step, Delay(time), Leave()):
                yield step, time
                at += 2
            case _:
                yield steps[at], getattr(steps[at], "time", None)
                at += 1


def stop_of(step: Seize[Any], time: Any) -> Stop:
    """Its patience is for the caller to judge."""
    (pool, units), *others = step.needs
    if time is None or others or type(units) is not int or units != 1:
        raise NoFormula(f"the step at {shown(step.place)} is not the use of one unit of one pool")
    is_plain = step.balk is None and step.preempted is None
    if not (is_plain and isinstance(step.priority, int | float)):
        raise NoFormula(f"the step at {shown(step.place)} has balking, pre-emption or priorities")
    return Stop(pool.name, law_of(time), step.priority)


def ways(steps: Path) -> Ways:
    found = _STRAIGHT_ON
    for step, time in folded(steps):
        found = _then(found, _of_step(step, time))
    return found


def _of_step(step: Step[Any], time: Any) -> Ways:
    match step:
        case Seize(patience=None):
            return {None: Way(ONE, {stop_of(step, time): ONE})}
        case Delay():
            return {None: Way(ONE, {Stop(None, law_of(time)): ONE})}
        case Leave():
            return {Exit(step.name, bool(step.lost)): Way(ONE, {})}
        case When():
            return mixed(
                (p, ways(step.steps if x else step.otherwise)) for x, p in _odds(step.test)
            )
        case Choose():
            paths, rest = dict(step.branches), step.otherwise or ()
            return mixed((p, ways(paths.get(key, rest))) for key, p in _odds(step.key))
        case Route(stops=tuple(stops)):
            paths = dict(step.branches)
            return ways(tuple(inner for stop in stops for inner in paths[stop]))
        case Repeat(times=int(times), until=None):
            return _repeated(ways(step.steps), times)
        case Repeat(times=None):
            tests = [] if step.until is None else _odds(step.until)
            return _looped(ways(step.steps), sum((p for holds, p in tests if holds), ZERO))
    raise NoFormula(
        f"the step at {shown(step.place)} is more than a plain use, delay or branch by chance"
    )


def _odds(given: Any) -> list[tuple[Any, Decimal]]:
    law = law_of(given)
    vet_independent(law)
    if law.outcomes is None:
        raise NoFormula(f"the outcomes of {law} cannot be listed")
    odds = [(outcome, as_decimal(chance)) for outcome, chance in law.outcomes if chance]
    whole = sum(chance for _, chance in odds)
    return [(outcome, chance / whole) for outcome, chance in odds]


def mixed(branches: Iterable[tuple[Decimal, Ways]]) -> Ways:
    chances: dict[Exit | None, Decimal] = {}
    visits: dict[Exit | None, dict[Stop, Decimal]] = {}
    for share, branch in branches:
        for end, way in branch.items() if share else ():
            chances[end] = chances.get(end, ZERO) + share * way.chance
            counts = visits.setdefault(end, {})
            for stop, count in way.visits.items():
                counts[stop] = counts.get(stop, ZERO) + share * count
    return {end: Way(chance, visits[end]) for end, chance in chances.items()}


def _then(first: Ways, second: Ways) -> Ways:
    keep_time()
    if None not in first:
        return first
    on = first[None]
    left: Ways = {end: way for end, way in first.items() if end is not None}
    carried: list[tuple[Decimal, Ways]] = [
        (way.chance, {end: Way(ZERO, on.visits)}) for end, way in second.items()
    ]
    return mixed([(ONE, left), *carried, (on.chance, second)])


def _repeated(body: Ways, times: int) -> Ways:
    found = _STRAIGHT_ON
    for bit in f"{times:b}":
        found = _then(found, found)
        found = _then(found, body) if bit == "1" else found
    return found


def _looped(body: Ways, ends: Decimal) -> Ways:
    """After each whole turn the loop ends with this chance. Its turns are a geometric series."""
    turn = body.get(None, Way(ZERO, {}))
    exits: Ways = {end: way for end, way in body.items() if end is not None}
    last = mixed([(ONE, exits), (ends * bool(turn.chance), {None: turn})])
    if not last:
        raise NoFormula("a loop never ends")
    out = sum((way.chance for way in last.values()), ZERO)
    again = {stop: count * (1 - ends) / out**2 for stop, count in turn.visits.items()}
    return _then({None: Way(1 / out, again)}, last)
