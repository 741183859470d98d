"""What each notation vouches for, so that a chain can give waits without keeping timestamps."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from verides.acd.cycles import Cycles
from verides.chains import Identities, Little
from verides.flow.chart import Chart
from verides.flow.network import QueueingNetwork
from verides.flow.steps import Batch, Split, Together
from verides.flow.walking import everything
from verides.kernel.model import Model
from verides.notations.kendall.queue import Queue


def identities_of(model: Model[Any]) -> Identities:
    match model.origin:
        case Queue(servers=servers):
            present = {"Lq": 1.0, "utilization": servers} if servers < math.inf else {"L": 1.0}
            return Identities([Little(["W"], present), Little(["Wq"], {"Lq": 1.0})])
        case QueueingNetwork(stations=stations):
            present = {f"{station.name}.L": 1.0 for station in stations}
            laws = [
                Little([f"{station.name}.W{q}"], {f"{station.name}.L{q}": 1.0}, is_fair=True)
                for station in stations
                for q in ("", "q")
            ]
            return Identities([*laws, Little(["W"], present, is_fair=True)], {"L": list(present)})
        case Cycles():
            queues = [name.removesuffix(".length") for name in model.averages]
            return Identities([Little([f"{q}.wait"], {f"{q}.length": 1.0}) for q in queues])
        case Chart(automatic=True) as chart:
            return Identities(list(_of_flow(chart, model)))
    return Identities()


def _of_flow(chart: Chart, model: Model[Any]) -> Iterator[Little]:
    own = model.averages.keys() - chart.averages.keys()
    for name in sorted(own):
        pool = name.removesuffix(".queue")
        if pool != name and f"{pool}.blocked" not in own:
            ways = ("wait", "reneged.wait", "interrupted")
            yield Little([f"{pool}.{way}" for way in ways], {name: 1.0})
    if any(isinstance(step, Batch | Split | Together) for step in everything(chart.sources)):
        return  # A copy or a load is inside for another span than its time says.
    exits = [f"{name}.time" for name in model.derived if name not in chart.derived]
    yield Little(exits, {"inside": 1.0}, alias="time_in_system")
