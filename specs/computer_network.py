"""People at terminals send work to a processor and two disks, and think between answers."""

from typing import Any

import verides as vd
from verides.flow import Network, Station

DISK_A, DISK_B = 0.3, 0.2
VISITS = {"cpu": 16, "disk_a": 10, "disk_b": 5}


def model(users: int = 20, think: float = 4.0, cpu: float = 0.125) -> vd.Model[Any]:
    stations = [
        Station("terminals", vd.Exponential(mean=think), servers=None),
        Station("cpu", vd.Exponential(mean=cpu)),
        Station("disk_a", vd.Exponential(mean=DISK_A)),
        Station("disk_b", vd.Exponential(mean=DISK_B)),
    ]
    routing = {
        "terminals": {"cpu": 1},
        "cpu": {"terminals": 1 / 16, "disk_a": 10 / 16, "disk_b": 5 / 16},
        "disk_a": {"cpu": 1},
        "disk_b": {"cpu": 1},
    }
    return Network(stations, routing, population=users)


def experiments(users: int, think: float, cpu: float) -> dict[str, vd.Experiment]:
    service = {"cpu": cpu, "disk_a": DISK_A, "disk_b": DISK_B}
    present = dict.fromkeys(service, 0.0)
    for population in range(1, users + 1):  # An arrival finds the network of one user fewer.
        stay = {name: service[name] * (1 + present[name]) for name in service}
        cycle = think + sum(VISITS[name] * stay[name] for name in service)
        throughput = population / cycle
        present = {name: throughput * VISITS[name] * stay[name] for name in service}
    theory = {"W": cycle, "throughput": throughput}
    for name in service:
        theory[f"{name}.L"] = present[name]
        theory[f"{name}.W"] = stay[name]
        theory[f"{name}.utilization"] = throughput * VISITS[name] * service[name]
    source = "exact mean value analysis"
    expect = {name: vd.Expect(value, 0.03, source, relative=True) for name, value in theory.items()}
    until = 10_000 / throughput
    return {
        "long run": vd.Experiment(
            purpose="How long does a cycle take, and which device holds it up?",
            until=until,
            warmup=until / 20,
            reps=10,
            expect=expect,
        )
    }
