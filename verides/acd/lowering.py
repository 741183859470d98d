"""An activity cycle diagram as a net: a place for each queue, and hooks that move the entities."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from verides import nets
from verides.acd.parts import START, Activity, Entity
from verides.acd.population import Population, drawn, placed_in
from verides.authoring.functions import placed
from verides.kernel.distributions import Discrete
from verides.kernel.effects import Effect, count, observe
from verides.kernel.events import Chance, wrapped
from verides.kernel.records import field_names, record_class, with_field
from verides.kernel.statistics import Measures
from verides.nets import Marking
from verides.nets.game import throughput

if TYPE_CHECKING:
    from verides.acd.cycles import Cycles, Leg

_UNDRAWN = "(undrawn)"


class _Passage:
    """A leg, as the hooks follow it."""

    def __init__(self, leg: Leg, population: Population, seat: int) -> None:
        name = leg.entity.name
        self.name, self.maker, self.source = name, population.makers[name], leg.source
        self.seats = tuple(range(seat, seat + leg.number))
        """Its places among the activity's entities of this type."""
        self.line = None if leg.is_arrival else population.lines[leg.source]
        self.onward = tuple(population.lines.get(target) for target in leg.targets)
        self.targets, self.time = leg.targets, f"{name}.time"
        self.rule = Discrete(chances=leg.rule) if isinstance(leg.rule, Mapping) else leg.rule
        self.stream = f"branch.{leg.activity}.{leg.source}"
        self.complaint = f"after {leg.activity}, {name} goes to {' or '.join(leg.targets)}"

    def taken(self, extra: Any, now: float, chance: Chance) -> tuple[Any, Any, list[Effect]]:
        if self.line is None:
            number = getattr(extra, self.maker.made) + 1
            return (
                with_field(extra, self.maker.made, number),
                self.maker.new(number, now, chance),
                [],
            )
        extra, entity = self.line.left(extra)
        return extra, entity, [observe(self.line.wait, now - entity.since)]

    def chosen(self, e: Any, m: Marking, chance: Chance) -> int:
        if self.rule is None:
            return 0
        queue = drawn(self.rule(e, m) if callable(self.rule) else self.rule, chance, self.stream)
        for way, target in enumerate(self.targets):
            if queue == target:
                return way
        raise ValueError(self.complaint)

    def sent(self, extra: Any, entity: Any, way: int, now: float) -> tuple[Any, list[Effect]]:
        if self.line is None:
            entity = with_field(entity, "entered", now)
        for number, line in enumerate(self.onward):
            if line is not None and (len(self.onward) == 1 or way == number):
                return line.joined(extra, with_field(entity, "since", now)), []
        if not self.maker.is_open:
            return extra, []
        extra = with_field(extra, self.maker.gone, getattr(extra, self.maker.gone) + 1)
        return extra, [] if self.line is None else [observe(self.time, now - entity.entered)]


def members(e: Any, name: str) -> Any:
    """An activity holds one entity of a type as itself, and several as a tuple."""
    held = getattr(e, name)
    return held if isinstance(held, tuple) else (held,)


def roll(e: Any) -> list[tuple[str, int]]:
    """The type and the number of each of an activity's entities."""
    names = [name for name in field_names(type(e)) or () if name != START]
    return [(name, entity.number) for name in names for entity in members(e, name)]


def roll_call(e: Any, most: int | None = None) -> str:
    return ", ".join(f"{name} {number}" for name, number in roll(e)[:most])


def _held(entities: Any) -> Any:
    return entities[0] if len(entities) == 1 else tuple(entities)


class _Hooks:
    def __init__(self, activity: Activity, legs: Sequence[Leg], population: Population) -> None:
        seats: Counter[str] = Counter()
        passages = []
        for leg in legs:
            passages.append(_Passage(leg, population, seats[leg.entity.name]))
            seats[leg.entity.name] += leg.number
        self.passages = tuple(passages)
        self.by_type = tuple(tuple(p for p in passages if p.name == name) for name in seats)
        self.party = record_class("Entities", (*seats, START))
        self.party.__repr__ = roll_call
        self.ways = tuple(product(*(range(len(leg.targets)) for leg in legs)))
        self.total = f"{activity.name}.count"
        self.assignments = tuple(
            (*what.split("."), wrapped(value), f"{activity.name}.{what}")
            for what, value in activity.assign.items()
        )

    def on_start(self, m: Marking, now: float, chance: Chance) -> Any:
        effects: list[Effect] = []
        extra, party = m.extra, []
        for passages in self.by_type:
            entities: tuple[Any, ...] = ()
            for passage in passages:
                for _ in passage.seats:
                    extra, entity, observed = passage.taken(extra, now, chance)
                    entities, effects = (*entities, entity), effects + observed
            party.append(_held(entities))
        e = self.party(*party, now)
        for name, attribute, given, stream in self.assignments:
            value = given(e, m) if callable(given) else given
            changed = [
                with_field(x, attribute, drawn(value, chance, stream)) for x in members(e, name)
            ]
            e = with_field(e, name, _held(changed))
        return extra, e, effects

    def choose(self, m: Marking, e: Any, chance: Chance) -> int:
        branch = 0
        for passage in self.passages:
            branch = branch * len(passage.targets) + passage.chosen(e, m, chance)
        return branch

    def on_end(self, m: Marking, now: float, e: Any, branch: int, chance: Chance) -> Any:
        extra, effects = m.extra, [count(self.total)]
        for at, passage in enumerate(self.passages):
            for seat in passage.seats:
                entity = members(e, passage.name)[seat]
                extra, observed = passage.sent(extra, entity, self.ways[branch][at], now)
                effects = effects + observed
        return extra, effects


def _activity(activity: Activity, legs: Sequence[Leg], population: Population) -> nets.Activity:
    hooks, duration = _Hooks(activity, legs, population), activity.duration
    is_chosen = any(callable(leg.rule) for leg in legs)

    def branch(way: tuple[int, ...]) -> nets.Branch:
        outputs: Counter[str] = Counter()
        chance = 1.0
        for leg, at in zip(legs, way, strict=True):
            outputs[leg.targets[at]] += leg.number * (leg.targets[at] != leg.entity.outside)
            chance *= leg.rule[leg.targets[at]] if isinstance(leg.rule, Mapping) else 1
        return nets.Branch(chance, +outputs)

    branches: Any = [branch(way) for way in hooks.ways]
    return nets.Activity(
        activity.name,
        {leg.source: leg.number for leg in legs if not leg.is_arrival},
        branches[0].outputs if len(branches) == 1 else {},
        branches=branches if len(branches) > 1 else (),
        duration=(lambda m, e: duration(e, m)) if callable(duration) else duration,
        guard=activity.when,
        on_start=hooks.on_start,
        choose=hooks.choose if is_chosen else None,
        on_end=hooks.on_end,
        place=activity.place,
    )


def _counter(queues: Sequence[str], legs: Sequence[Leg]) -> Callable[[Marking], int]:
    """How many entities are in these queues and on these legs."""
    waiting, working = tuple(queues), tuple((leg.activity, leg.number) for leg in legs)
    return lambda m: sum(m[q] for q in waiting) + sum(n * m.active(a) for a, n in working)


class _Type:
    """The claims and measures of an entity type."""

    def __init__(self, cycles: Cycles, entity: Entity, population: Population) -> None:
        self.entity, self.maker = entity, population.makers[entity.name]
        self.queues = [queue for queue in cycles.queues if cycles.owners[queue] is entity]
        self.legs = [leg for legs in cycles.legs.values() for leg in legs if leg.entity is entity]

    def conservation(self) -> Callable[[Marking], bool]:
        counted, maker, whole = _counter(self.queues, self.legs), self.maker, self.entity.population

        def is_conserved(m: Marking) -> bool:
            if maker.is_open:
                return bool(
                    counted(m) == getattr(m.extra, maker.made) - getattr(m.extra, maker.gone)
                )
            return counted(m) == whole

        return placed(is_conserved, self.entity.place)

    def averages(self) -> Iterator[tuple[str, Callable[[Marking], int]]]:
        inside = [leg for leg in self.legs if not leg.is_arrival]
        yield f"{self.entity.name}.busy", _counter((), inside)
        if self.maker.is_open:
            yield f"{self.entity.name}.inside", _counter(self.queues, inside)


def _active(activity: str) -> Callable[[Marking], int]:
    return lambda m: m.active(activity)


def _derived(cycles: Cycles) -> Iterator[tuple[str, Callable[[Measures], float]]]:
    def utilization(entity: Entity, measures: Measures) -> float:
        return measures[f"{entity.name}.busy"].mean / entity.population

    for name, entity in cycles.entities.items():
        if entity.population and not entity.outside:
            yield f"{name}.utilization", partial(utilization, entity)
    for name in cycles.activities:
        yield f"{name}.throughput", partial(throughput, f"{name}.count")


def net_for(cycles: Cycles) -> nets.PetriNet:
    population = Population(cycles)
    places = [nets.Place(q, cycles.owners[q].initial.get(q, 0)) for q in cycles.queues]
    ranks: list[list[Any]] = [
        [_activity(activity, cycles.legs[name], population)]
        for name, activity in cycles.activities.items()
    ]
    if undrawn := tuple(group for group in population.groups if group[0].is_random):

        def draw(m: Marking, now: float, chance: Chance) -> Any:
            return placed_in(m.extra, undrawn, chance), []

        places.append(nets.Place(_UNDRAWN, 1))
        ranks.insert(0, [nets.Transition("draw attributes", _UNDRAWN, on_fire=draw)])
    types = {name: _Type(cycles, entity, population) for name, entity in cycles.entities.items()}
    return cycles.net_from(
        places,
        ranks,
        extra=population.first(),
        invariants={f"{name} is conserved": each.conservation() for name, each in types.items()},
        levels={
            **{f"{queue}.length": _counter([queue], ()) for queue in cycles.queues},
            **{f"{name}.active": _active(name) for name in cycles.activities},
            **{name: level for each in types.values() for name, level in each.averages()},
        },
        counts=[f"{name}.count" for name in cycles.activities],
        derived=dict(_derived(cycles)),
    )
