"""Which pools stand between entities and the steps that fill or empty a stock.

One who holds the fitter and waits for parts waits for ever, if parts are made only by the fitter.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from verides.flow.lowering.holdings import Place
from verides.flow.lowering.plant import Plant
from verides.flow.lowering.points import Point
from verides.flow.lowering.supplies import Draining, Filling, Supply, Units
from verides.flow.resources import Failure, Pool
from verides.flow.sources import Source
from verides.flow.steps import Leave, Path, Seize, Step, Transfer


@attrs.frozen(eq=False)
class _Within(Step[Any]):
    """On a trail, a step that is entered and not passed."""

    steps: Path


class Toll(NamedTuple):
    """Units that an entity must get on its way to one transfer."""

    units: Units
    amount: int
    steps: Path
    """The request, and the steps from there to the transfer."""

    def beyond(self, plant: Plant) -> list[Place]:
        """Where entities may be that have got the units already, and have yet to transfer."""
        request, later = self.steps[0], set(_nested(self.steps[1:]))
        return [place for place in plant.places if _leads_to(place, later, request)]


Refills = list[list[Toll]]
"""The tolls of each transfer that could end a wait at a stock."""


def refills(plant: Plant) -> dict[Supply, Refills]:
    """Only for supplies that something refills, and nothing without a toll."""
    stocks = [each for each in plant.supplies if isinstance(each, Draining)]
    found: dict[tuple[str, bool], Refills] = defaultdict(list)
    roots: list[Source[Any] | Pool] = [*plant.sources, *(u.pool for u in plant.pools.values())]
    for root in roots if stocks else ():
        for path in _paths(root):
            for step, trail in _transfers(path, ()):
                found[step.stock.name, step.fills].append(list(_tolls(plant, trail)))
    ways = {each: found[each.stock.name, not isinstance(each, Filling)] for each in stocks}
    return {supply: tolls for supply, tolls in ways.items() if tolls and all(tolls)}


def _paths(owner: Source[Any] | Pool | Step[Any] | Failure) -> Iterator[Path]:
    def within(part: Any) -> Iterator[Path]:
        if isinstance(part, Failure):
            yield from _paths(part)
        elif isinstance(part, tuple) and part and isinstance(part[0], Step):
            yield part
        elif isinstance(part, tuple):
            for each in part:
                yield from within(each)

    parts = (owner.steps,) if isinstance(owner, Source) else attrs.astuple(owner, recurse=False)
    return within(parts)


def _transfers(path: Path, trail: Path) -> Iterator[tuple[Transfer[Any], Path]]:
    """Each with the steps that must be come to first, itself last."""
    for step in path:
        if isinstance(step, Transfer):
            yield step, (*trail, step)
        for inner in _paths(step):
            # Pre-emption may come at any later delay. A way out of a request pays no toll there.
            is_later = inner is getattr(step, "preempted", None)
            yield from _transfers(inner, () if is_later else (*trail, _Within((step,))))
        trail += (step,)


def _cannot_be_skipped(step: Seize[Any]) -> bool:
    return all(way and isinstance(way[-1], Leave) for way in (step.reneged, step.balked, step.lost))


def _tolls(plant: Plant, trail: Path) -> Iterator[Toll]:
    for at, step in enumerate(trail):
        if isinstance(step, Seize) and _cannot_be_skipped(step):
            for pool, amount in step.needs:
                if (units := plant.pools[pool.name]).most < math.inf:
                    yield Toll(units, amount if isinstance(amount, int) else 1, trail[at:])


def _nested(path: Path) -> Iterator[Step[Any]]:
    for step in path:
        yield step
        for inner in _paths(step):
            yield from _nested(inner)


def _leads_to(place: Place, steps: set[Step[Any]], request: Step[Any]) -> bool:
    """Whether it may come to one of the steps before the request. In doubt, it may."""
    point: Point | None = getattr(place, "point", None)
    if point is None:
        return True
    while point is not None and point.step is not request:
        if getattr(point.step, "loop", point.step) in steps:
            return True
        point = point.following
    return False
