"""From a chart to its model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any, TypeVar

from verides.authoring.functions import placed
from verides.authoring.mistakes import NotationError
from verides.flow import steps as kinds
from verides.flow.lowering import claims, interruptions, measures
from verides.flow.lowering.batches import Batcher
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.census import census
from verides.flow.lowering.entrances import Entrance
from verides.flow.lowering.failures import Breakdowns
from verides.flow.lowering.moves import lower_step
from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.points import names_of
from verides.flow.lowering.rotas import change_together
from verides.flow.lowering.supplies import Draining, Gate, Units
from verides.flow.resources import Pool, Stock
from verides.flow.vetting import place_of_function, vet_reads, vet_timeless
from verides.flow.walking import everything
from verides.flow.world import World
from verides.kernel import clock
from verides.kernel.model import Model
from verides.kernel.plan import DEFAULT_BURST_LIMIT
from verides.kernel.records import packed

if TYPE_CHECKING:
    from verides.flow.chart import Chart

T = TypeVar("T")
EVENTS_TO_SETTLE_AN_ENTITY = 20


def lower(chart: Chart, *, narrated: bool = False) -> Model[Any]:
    things = list(everything((*chart.sources, *chart.shared)))
    steps = [thing for thing in things if isinstance(thing, kinds.Step)]
    parts = {name: part.initial for name, part in chart.parts.items()}
    plant = Plant({"inside": 0} | parts, chart.automatic, narrated, sources=chart.sources)
    if narrated:
        plant.note("serial")
    b = Builder(plant, names_of(steps), lower_step, interruptions.equip)
    _furnish(b, chart, steps)
    titles = [source.title for source in chart.sources]
    for at, source in enumerate(chart.sources):
        if source.title in titles[:at]:
            raise NotationError(f"two sources are named `{source.title}`: give name=", source.place)
    arrivals = ["arrivals"] if len(titles) == 1 else [f"{title}.arrivals" for title in titles]
    per_unit = clock.ticks_per_unit(chart.resolution or clock.DEFAULT_RESOLUTION)
    for source, total in zip(chart.sources, arrivals, strict=True):
        Entrance(b, source, total, per_unit)
    b.finish()
    return _model(chart, plant, arrivals)


def _furnish(b: Builder, chart: Chart, steps: list[kinds.Step[Any]]) -> None:
    """Everything that a function may ask the world about, before any step is lowered."""
    plant = b.plant
    for thing in chart.shared:
        plant.place, plant.shared[thing.name] = thing.place, thing
        if isinstance(thing, Pool):
            Units(plant, thing)
        elif isinstance(thing, Stock):
            plant.levels[thing.name] = plant.field(thing.name, thing.level)
            plant.queues[thing.name] = Draining(plant, thing.name, thing)
        else:
            plant.variables[thing.name] = plant.field(thing.name, thing.initial)
    if len(rotas := [units.rota for units in plant.pools.values() if units.rota]) > 1:
        change_together(plant, rotas)
    preempted: dict[str, None] = {}
    for step in steps:
        if isinstance(step, kinds.Seize) and step.preempted is not None:
            preempted |= {pool.name: None for pool, _ in step.needs}
        if isinstance(step, kinds.WaitUntil | kinds.Batch):
            if (name := b.name(step)) in plant.queues:
                raise NotationError(
                    f"a pool or a stock is named `{name}` too: rename one", step.place
                )
            plant.place = step.place
            plant.queues[name] = (
                Batcher(b, step) if isinstance(step, kinds.Batch) else Gate(plant, name)
            )
    for units in plant.pools.values():
        for number, failure in enumerate(units.pool.fails, 1):
            name = failure.name or "failure" + f"#{number}" * (number > 1)
            Breakdowns(b, units, failure, f"{units.name}.{name}")
        plant.place = units.pool.place
        if units.pool.off_shift == "evict":
            interruptions.evict_off_shift(plant, units)
        if units.name in preempted:
            interruptions.Preemption(b, units)


def _by_name(pairs: Iterable[tuple[str, T]], what: str, chart: Chart) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in pairs:
        if name in found:
            raise NotationError(f"two {what} are named `{name}`: rename yours", chart.place)
        found[name] = value
    return found


def _model(chart: Chart, plant: Plant, arrivals: list[str]) -> Model[Any]:
    def of_state(function: Callable[[World], T]) -> Callable[[State], T]:
        vet_timeless(function, chart.place, world=0)
        vet_reads(function, None, plant, chart.place, in_loop=False, world=0)
        return placed(
            lambda s: function(packed(World, (plant, s, None, None, None))),
            place_of_function(function, chart.place),
        )

    def worded(name: str, claim: Any) -> tuple[str, Any]:
        vars(claim).setdefault("__falsity__", partial(census, plant, tuple(chart.parts)))
        return name, claim

    def own(functions: Mapping[str, Callable[[World], T]]) -> list[tuple[str, Any]]:
        return [(name, of_state(function)) for name, function in functions.items()]

    automatic = {
        kind: [(name, placed(claim, chart.place)) for name, claim in found(plant)]
        for kind, found in (("invariants", claims.invariants), ("settled", claims.settled))
    }
    claimed: dict[str, Any] = {
        kind: _by_name(
            starmap(worded, (*automatic.get(kind, ()), *own(functions))), "claims", chart
        )
        for kind, functions in chart.claims.items()
    }
    plant.total("losses")
    averages, derived = own(chart.averages), list(chart.derived.items())
    if chart.automatic:
        averages[:0], derived[:0] = measures.averages(plant), measures.derived(plant, arrivals)
    recorded = dict.fromkeys((*plant.counts, *sorted(plant.observations)))
    taken = _by_name((*averages, *derived, *recorded.items()), "measures", chart)
    for name, step in plant.records.items():
        if name in taken:
            raise NotationError(
                f"a measure has the name `{name}` already: choose another", step.place
            )
        if step.value is None and step.key is None:
            plant.counts[name] = None
    initial, events = plant.finished()
    burst = EVENTS_TO_SETTLE_AN_ENTITY * sum(source.most_at_once for source in chart.sources)
    return Model(
        name=chart.name,
        origin=chart,
        initial=initial,
        events=events,
        start=[effect for start in plant.start for effect in start(initial)],
        averages=dict(averages),
        derived=dict(derived),
        counts=list(plant.counts),
        parts=chart.parts,
        resolution=chart.resolution,
        burst_limit=chart.burst_limit or max(DEFAULT_BURST_LIMIT, burst),
        **claimed,
    )
