"""Which measures belong together: as a spec declares, or as the model's notation implies."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from verides.acd.cycles import Cycles
from verides.cyclone.operation import Operation
from verides.experiments import Balance, Little, Result
from verides.flow.chart import Chart
from verides.flow.network import QueueingNetwork
from verides.flow.steps import Batch, Spawn, Split
from verides.flow.walking import everything
from verides.kernel.distributions import Sequence, as_distribution
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.nets import net_of
from verides.nets.net import PetriNet
from verides.nets.nodes import Activity
from verides.notations.kendall import Queue
from verides.validation.comparison import kind_of
from verides.validation.laws import Flows, OnAverage, Stays

AnyLaw: TypeAlias = Stays | Flows | OnAverage
_FINE = 1000
"""A mean delay of fewer ticks is moved too far by rounding to be held against its stated value."""
_FLOWS = ("count", "observation")
_ROLES = {"level": ("average",), "time": ("observation",), "inflow": _FLOWS, "outflow": _FLOWS}


def declared(model: Model[Any], result: Result) -> Iterator[AnyLaw]:
    def vetted(law: Little | Balance, role: str) -> dict[str, float]:
        for name in getattr(law, role):
            if (kind := kind_of(model, result, name, "a law names")) not in _ROLES[role]:
                raise ModelError(
                    f"the {role} of a law is a measure of the kind {' or '.join(_ROLES[role])}, "
                    f"but {name!r} is of the kind {kind}"
                )
        return dict.fromkeys(getattr(law, role), 1.0)

    for law in result.experiment.laws:
        level = vetted(law, "level")
        if isinstance(law, Little):
            label = f"{' + '.join(law.level)} by {' + '.join(law.time)}"
            yield Stays(label, vetted(law, "time"), level=level, is_stated=True)
        else:
            label = f"{' + '.join(law.inflow)} by {' + '.join(law.outflow)}"
            flows = vetted(law, "inflow"), vetted(law, "outflow")
            yield Flows(label, *flows, level=level, is_stated=True)


def implied(model: Model[Any], result: Result, is_steady: bool) -> Iterator[AnyLaw]:
    """A model that was changed after its notation made it may no longer keep the laws."""
    origin = model.origin if model.is_as_made else None
    kinds = {name: each.kind for name, each in result.measures.items()}
    tick = 1 / model.plan.per_unit
    laws: list[AnyLaw] = []
    if isinstance(origin, Queue):
        laws += _of_queue(origin)
    elif isinstance(origin, QueueingNetwork):
        laws += _of_network(origin, tick)
    elif isinstance(origin, Chart) and origin.automatic:
        laws += _of_flow(origin, kinds)
    elif origin and (net := net_of(model)):
        laws += _of_net(
            net, _NAMES.get(type(origin), _OF_NETS if net is origin else _OF_IDEF0), kinds, tick
        )
        laws += _of_cycles(origin) if isinstance(origin, Cycles) else ()
    for law in laws:
        is_measured = all(kinds.get(name) == "average" for name in law.level)
        if is_measured and (is_steady or not isinstance(law, OnAverage)):
            yield law


def _stays(level: str, *times: str) -> Stays:
    return Stays(f"{level} by {times[0]}", dict.fromkeys(times, 1.0), level={level: 1.0})


def _serving(
    label: str, level: Mapping[str, float], served: Mapping[str, float], time: Any, tick: float
) -> Iterator[OnAverage]:
    """Little's law for the servers alone, with the mean that the model states."""
    law = as_distribution(time)
    if isinstance(law, Sequence) or (law is None and callable(time)):
        return
    mean = float(time) if law is None else law.mean
    if _FINE * tick < mean < math.inf:
        causes = {name: weight * mean for name, weight in served.items()}
        yield OnAverage(f"{label} by mean time", "Little's law", causes, level=level)


def _of_queue(queue: Queue) -> Iterator[AnyLaw]:
    is_endless = queue.servers == math.inf
    busy = {"L": 1.0} if is_endless else {"utilization": float(queue.servers)}
    present = busy if is_endless else busy | {"Lq": 1.0}
    yield Stays("L by W", {"W": 1.0}, level=present)
    if queue.discipline != "preemptive":
        yield _stays("Lq", "Wq")
    yield Flows("admitted by departed", {"p_wait": 1.0}, {"W": 1.0}, level=present)
    if len(queue.classes) == 1 and not queue.abandonment_rate:
        yield from _serving("busy servers", busy, {"W": 1.0}, queue.classes[0].service, 0.0)


def _of_network(network: QueueingNetwork, tick: float) -> Iterator[AnyLaw]:
    yield _stays("L", "W")
    feeds: dict[int, dict[str, float]] = defaultdict(dict)
    for station, route in zip(network.stations, network.routes, strict=True):
        for to, chance in route.items():
            feeds[to][f"{station.name}.W"] = chance
    for at, station in enumerate(network.stations):
        name = station.name
        yield _stays(f"{name}.L", f"{name}.W")
        busy = {f"{name}.L": 1.0}
        if station.servers < math.inf:
            yield _stays(f"{name}.Lq", f"{name}.Wq")
            busy = {f"{name}.utilization": float(station.servers)}
        yield from _serving(f"{name} busy", busy, {f"{name}.W": 1.0}, station.times, tick)
        gaps = station.gaps
        if gaps is None or (not isinstance(gaps, Sequence) and gaps.mean > _FINE * tick):
            label, outside = f"{name}.throughput by routing", 1 / gaps.mean if gaps else 0.0
            yield OnAverage(label, "flow balance", feeds[at], {f"{name}.W": 1.0}, outside)


def _of_flow(chart: Chart, kinds: Mapping[str, str]) -> Iterator[AnyLaw]:
    own = {*chart.averages, *chart.derived}
    regroups = any(isinstance(each, Batch | Split | Spawn) for each in everything(chart.sources))
    if not regroups:  # Copies and batches come and go without arriving or leaving.
        ways = (name for name, kind in kinds.items() if kind == "count" and name not in own)
        exits = {f"{way}.time": 1.0 for way in ways if f"{way}.time" in kinds}
        yield Stays("inside by time to leave", exits, level={"inside": 1.0})
        left = {"throughput": 1.0, "losses": 1.0}
        yield Flows("arrivals by departures", {"arrivals": 1.0}, left, level={"inside": 1.0})
    for level in kinds:
        if level.endswith(".queue") and level not in own:
            name = level.removesuffix(".queue")
            if f"{name}.wait" in kinds and f"{name}.blocked" not in kinds:
                yield _stays(level, f"{name}.wait", f"{name}.reneged.wait", f"{name}.interrupted")


class _Names(NamedTuple):
    """What a notation that is played as a net calls the measures of the net's nodes."""

    tokens: str
    active: str
    ended: str
    fired: str | None = None


_OF_NETS = _Names("tokens.{}", "active.{}", "firings.{}", "firings.{}")
_OF_IDEF0 = _Names("{}.queue", "{}.active", "firings.{}", "firings.{}")
_NAMES: Mapping[type, _Names] = {
    Cycles: _Names("{}.length", "{}.active", "{}.count"),
    Operation: _Names("{}.units", "{}.active", "{}.count"),
}


def _of_net(
    net: PetriNet, names: _Names, kinds: Mapping[str, str], tick: float
) -> Iterator[AnyLaw]:
    """A place's balance counts the tokens that activities in progress have taken as still there."""
    levels = {row: {names.tokens.format(p.name): 1.0} for row, p in enumerate(net.places)}
    flows: dict[int, dict[str, float]] = defaultdict(dict)
    unknown: set[int] = set()
    for node in net.transitions:
        first, *ends = moves = net.moves_by_name[node.name]
        pattern = names.ended if ends else names.fired
        total, active = pattern and pattern.format(node.name), names.active.format(node.name)
        before, after = dict(first.changes), [dict(end.changes) for end in ends] or [{}]
        unknown.update(row for move in moves for row in move.varying)
        for row in {row for move in moves for row, _ in move.changes if row in levels}:
            changes = {before.get(row, 0) + each.get(row, 0) for each in after}
            if total is None or total not in kinds or len(changes) > 1:
                unknown.add(row)
                continue
            flows[row][total] = changes.pop()
            if ends and row in before:
                levels[row][active] = -before[row]
        if isinstance(node, Activity) and total and total in kinds:
            yield from _serving(active, {active: 1.0}, {total: 1.0}, node.duration, tick)
    for row, place in enumerate(net.places):
        inflow = {name: change for name, change in flows[row].items() if change > 0}
        outflow = {name: -change for name, change in flows[row].items() if change < 0}
        if row not in unknown and inflow and outflow:
            yield Flows(f"into {place.name} by out of it", inflow, outflow, level=levels[row])


def _of_cycles(cycles: Cycles) -> Iterator[AnyLaw]:
    for queue in cycles.queues:
        yield _stays(f"{queue}.length", f"{queue}.wait")
    for name in cycles.entities:
        yield _stays(f"{name}.inside", f"{name}.time")
