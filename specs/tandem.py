"""Single servers in a line, with Poisson arrivals and exponential service."""

from typing import Any

import verides as vd
from verides.flow import Flow, Pool, Source


def model(stations: int = 10, arrival_rate: float = 0.8, service_rate: float = 1) -> vd.Model[Any]:
    service = vd.Exponential(rate=service_rate)
    line = [Pool(f"station{n + 1}").use(service) for n in range(stations)]
    jobs = Source("job", rate=arrival_rate).then(line)
    return Flow(jobs, derived={"W": lambda m: m["time_in_system"]})


def experiments(
    stations: int, arrival_rate: float, service_rate: float
) -> dict[str, vd.Experiment]:
    until = 100_000 / arrival_rate
    if arrival_rate >= service_rate:
        note = "Work comes at least as fast as it is served, so there is no steady state."
        return {"overloaded": vd.Experiment(until=until, reps=10, note=note)}
    stay = stations / (service_rate - arrival_rate)
    theory = {"W": stay, "inside": arrival_rate * stay}
    source = "Burke's theorem, by which each station is an M/M/1 queue"
    expect = {name: vd.Expect(value, 0.02, source, relative=True) for name, value in theory.items()}
    return {
        "long run": vd.Experiment(
            purpose="How long does a job take from end to end?",
            until=until,
            warmup=until / 50,
            reps=10,
            expect=expect,
        )
    }
