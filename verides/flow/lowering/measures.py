"""The measures that every flow has, beyond what its moves record."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real

from verides.flow.lowering.plant import Plant, State
from verides.flow.lowering.supplies import Door, Lender, Units
from verides.kernel.statistics import Measure, Measures, count_measure

Average = tuple[str, Callable[[State], float]]
Derived = tuple[str, Callable[[Measures], float | Measure]]


def _field(name: str) -> Callable[[State], float]:
    return lambda s: float(getattr(s, name))


def averages(plant: Plant) -> Iterator[Average]:
    yield "inside", _field("inside")
    for supply in plant.supplies:
        if isinstance(supply, Units):
            yield from _of_pool(supply)
        elif isinstance(supply, Door):
            yield f"{supply.units.name}.blocked", supply.length
        elif supply.lines and not isinstance(supply, Lender):
            yield f"{supply.name}.queue", supply.length
    for name, field in plant.levels.items():
        yield f"{name}.level", _field(field)
    for name, field in plant.variables.items():
        if isinstance(plant.fields[field], Real) and math.isfinite(plant.fields[field]):
            yield name, _field(field)
    yield from plant.averages.items()


def _of_pool(units: Units) -> Iterator[Average]:
    yield f"{units.name}.queue", units.length
    yield f"{units.name}.busy", units.busy
    if units.rota is not None:
        yield f"{units.name}.on_duty", lambda s: max(units.on_duty(s), units.busy(s))
    if units.outages:
        yield f"{units.name}.down", units.down


def _counted(total: float) -> Measure:
    return count_measure(float(total))


def _number_of(observations: str) -> Callable[[Measures], Measure]:
    return lambda m: _counted(m[observations].count or 0)


def derived(plant: Plant, arrivals: Sequence[str]) -> Iterator[Derived]:
    if len(arrivals) > 1:
        yield "arrivals", lambda m: _counted(sum(m[name].mean for name in arrivals))
    yield "throughput", _number_of("time_in_system")
    yield "unfinished", lambda m: _counted(m["inside"].last or 0)
    for name in plant.exits:
        yield name, _number_of(f"{name}.time")
    for units in plant.pools.values():
        if 0 < units.most < math.inf:
            yield f"{units.name}.utilization", _utilization(units)


def _utilization(units: Units) -> Callable[[Measures], float]:
    def share(m: Measures) -> float:
        on_duty = units.most if units.rota is None else m[f"{units.name}.on_duty"].mean
        return min(1.0, m[f"{units.name}.busy"].mean / on_duty)  # Rounding alone could pass 1.

    return share
