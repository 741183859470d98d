"""A Kendall string's formula, under the names of its measures."""

from __future__ import annotations

import math

from verides.analytic import queues
from verides.analytic.system import Stream, System
from verides.analytic.times import time_of
from verides.exact.result import Solution
from verides.exact.values import value_of
from verides.kernel.distributions import Exponential
from verides.notations.kendall import Queue

_ALWAYS = ("L", "Lq", "W", "Wq", "throughput", "p0", "p_wait", "p_block")


def system_of(queue: Queue) -> System:
    leaving = queue.abandonment_rate
    return System(
        classes=tuple(Stream(time_of(c.arrival), time_of(c.service)) for c in queue.classes),
        servers=queue.servers,
        capacity=queue.capacity,
        population=queue.population,
        patience=time_of(Exponential(rate=leaving)) if leaving else None,
        order=queue.discipline,
        is_preemptive=queue.discipline == "preemptive",
    )


def measure_names(queue: Queue) -> list[str]:
    busy = ["utilization"] * (queue.servers < math.inf)
    ranks = range(1, len(queue.classes) + 1) if len(queue.classes) > 1 else ()
    return [
        *busy,
        *_ALWAYS,
        *["p_wait_offered"] * (queue.most_present < math.inf),
        *["p_full"] * (queue.population < math.inf),
        *["p_abandon"] * bool(queue.abandonment_rate),
        *(f"{name}[{rank}]" for rank in ranks for name in (*busy, "L", "Lq", "W", "Wq")),
    ]


def solve(queue: Queue) -> Solution:
    system = system_of(queue)
    answer = queues.solve(system)
    names = measure_names(queue)
    found = {n: value_of(answer, n, system.doubt) for n in names if n in answer.measures}
    notes = [f"The formula does not give {name}." for name in names if name not in found]
    if found["Wq"].mean == math.inf:
        notes.append("The variance of the service is infinite, and so is the mean wait.")
    return Solution(
        method="formula",
        description=answer.description,
        measures=found,
        waiting=answer.waiting,
        notes=tuple(notes),
    )
