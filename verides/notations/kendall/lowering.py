"""A queue as a flow. It records no more than the queue's own measures need."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from attrs import evolve

from verides.authoring.mistakes import written_at
from verides.flow import Flow, Pool, Source, Step, World, delay, leave, record, when
from verides.kernel.clock import DEFAULT_RESOLUTION, Fitted
from verides.kernel.distributions import Exponential
from verides.kernel.model import Model
from verides.kernel.statistics import Measures, pooled
from verides.notations.kendall.queue import Queue, Traffic

_MOST_PARTS = 1000
_SERVER = "server"


def lower(queue: Queue) -> Model[Any]:
    return evolve(as_flow(queue), origin=queue)


def as_flow(queue: Queue) -> Model[Any]:
    with written_at(queue.notation):
        order: Any = queue.discipline if queue.discipline in ("lifo", "random") else "fifo"
        server = Pool(_SERVER, queue.servers, order=order)
        ranks = range(1, len(queue.classes) + 1) if len(queue.classes) > 1 else [None]
        capacity = queue.capacity
        return Flow(
            *(_source(queue, server, *each) for each in zip(queue.classes, ranks, strict=True)),
            invariants={"within capacity": lambda w: _present(w) <= capacity}
            if capacity < math.inf
            else {},
            averages=_averages(queue),
            derived=_by_class(queue) | _derived(queue),
            automatic=False,
            resolution=_resolution(queue),
            name=queue.notation,
        )


def _present(world: World) -> int:
    return world.busy(_SERVER) + world.waiting(_SERVER)


def _source(queue: Queue, server: Pool, traffic: Traffic, rank: int | None) -> Source[Any]:
    servers, capacity = queue.servers, queue.capacity
    is_preemptive = queue.discipline == "preemptive"
    key = "" if rank is None else f"[{rank}]"
    waited: Step[Any] = record(f"Wq{key}", lambda e, w: w.age)
    stayed: Step[Any] = record(f"W{key}", lambda e, w: w.age)
    options: dict[str, Any] = {} if rank is None else {"priority": rank, "name": f"server{rank}"}
    entering: list[Step[Any]] = []
    starting = [waited]
    refused: list[Step[Any]] = [record("p_block", 1.0)]
    if queue.abandonment_rate:
        options["patience"] = Exponential(rate=queue.abandonment_rate)
        options["reneged"] = [waited, stayed, record("p_abandon", 1.0), leave("abandoned")]
        starting.append(record("p_abandon", 0.0))
        refused.append(record("p_abandon", 0.0))
    if capacity < queue.population:
        turned_away = [*refused, leave("blocked", lost=True)]
        entering += [
            when(lambda e, w: _present(w) >= capacity, turned_away),
            record("p_block", 0.0),
        ]
    entering.append(record("p_wait", lambda e, w: 1.0 if w.busy(_SERVER) >= servers else 0.0))
    name = "service" if rank is None else f"service{rank}"
    if is_preemptive:
        serving = [
            server.use(lambda e, w: e.work, preempted="resume", **options),
            record(f"Wq{key}", lambda e, w: max(0.0, w.age - e.work)),
        ]
    else:
        serving = [server.seize(**options), *starting, delay(traffic.service, name=name)]
    return Source[Any](
        "customer" if rank is None else f"class{rank}",
        gap=traffic.arrival,
        population=int(queue.population) if queue.population < math.inf else None,
        attributes={"work": traffic.service} if is_preemptive else {},
    ).then(entering, serving, stayed)


def _averages(queue: Queue) -> dict[str, Callable[[World], float]]:
    servers, most = queue.servers, queue.most_present
    averages: dict[str, Callable[[World], float]] = {}
    if servers < math.inf:
        averages["utilization"] = lambda w: w.busy(_SERVER) / servers
    else:
        averages["L"] = _present
    averages["Lq"] = lambda w: w.waiting(_SERVER)
    if servers > 1:
        averages["p0"] = lambda w: 1.0 if _present(w) == 0 else 0.0
    if queue.population < math.inf:
        averages["p_full"] = lambda w: 1.0 if _present(w) == most else 0.0
    return averages


def _total(measures: Measures, name: str) -> float:
    return measures[name].total or 0.0


def _derived(queue: Queue) -> dict[str, Callable[[Measures], Any]]:
    derived: dict[str, Callable[[Measures], Any]] = {
        "throughput": lambda m: ((m["W"].count or 0) - _total(m, "p_abandon")) / m.elapsed
    }
    if queue.servers < math.inf:
        derived["L"] = lambda m: m["Lq"].mean + queue.servers * m["utilization"].mean
    if queue.servers == 1:
        derived["p0"] = lambda m: 1 - m["utilization"].mean
    if queue.capacity >= queue.population:
        derived["p_block"] = lambda m: 0.0
    if queue.most_present < math.inf:
        derived["p_wait_offered"] = lambda m: m["p_wait"].mean * (1 - m["p_block"].mean)
    return derived


def _by_class(queue: Queue) -> dict[str, Callable[[Measures], Any]]:
    """A class's time averages follow from its customers' times, by Little's law."""
    if len(queue.classes) == 1:
        return {}
    ranks = range(1, len(queue.classes) + 1)

    def of_class(rank: int) -> dict[str, Callable[[Measures], Any]]:
        present, waiting = f"L[{rank}]", f"Lq[{rank}]"
        derived: dict[str, Callable[[Measures], Any]] = {
            present: lambda m: _total(m, f"W[{rank}]") / m.elapsed,
            waiting: lambda m: _total(m, f"Wq[{rank}]") / m.elapsed,
        }
        if queue.servers < math.inf:
            derived[f"utilization[{rank}]"] = lambda m: (
                (m[present].mean - m[waiting].mean) / queue.servers
            )
        return derived

    return {
        "W": lambda m: pooled(m[f"W[{rank}]"] for rank in ranks),
        "Wq": lambda m: pooled(m[f"Wq[{rank}]"] for rank in ranks),
        **{name: function for rank in ranks for name, function in of_class(rank).items()},
    }


def _resolution(queue: Queue) -> float:
    """A tick that is fine beside the shortest time, and a clock that outlasts a long run."""
    rates = [rate for each in queue.classes for rate in (each.arrival_rate, each.service_rate)]
    shortest, longest = 1 / max(*rates, queue.abandonment_rate), 1 / min(rates)
    wanted = max(min(DEFAULT_RESOLUTION, shortest * 1e-6), min(longest * 1e-10, shortest * 1e-4))
    tick = float(f"1e{math.floor(math.log10(wanted) + 1e-9)}")
    if any(law.random for each in queue.classes for law in (each.arrival, each.service)):
        return Fitted(tick)
    # Three gaps of 1/3 must meet a service of 1, or a queue at load 1 would grow by rounding.
    times = (Fraction(1 / rate).limit_denominator(_MOST_PARTS) for rate in rates)
    parts = math.lcm(*((time * 10**9).denominator for time in times))
    return Fitted(tick / parts if parts <= _MOST_PARTS else tick)
