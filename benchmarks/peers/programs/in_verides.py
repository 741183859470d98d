"""A simulation in verides: `python in_verides.py FAMILY WIDTH SIZE ENGINE`.

It goes through `vd.run`, with every contract and default statistic.
"""

import json
import sys
import time
from typing import Annotated

from attrs import evolve, frozen

import verides as vd
from verides.flow import Flow, Pool, Source

UNIT = vd.Exponential(mean=1.0)


@frozen
class Fired:
    times: vd.Count = 0


def hold(timers: int) -> vd.Model[Fired]:
    """Timers that each start again when they fire."""

    def arm(s: Fired, now: float, left: int) -> vd.Outcome[Fired]:
        more = [vd.schedule(arm, left - 1)] if left > 1 else []
        return s, [vd.schedule(fire, after=UNIT), *more]

    def fire(s: Fired, now: float) -> vd.Outcome[Fired]:
        return Fired(s.times + 1), [vd.schedule(fire, after=UNIT)]

    return vd.Model(
        initial=Fired(),
        events=[arm, fire],
        start=[vd.schedule(arm, timers)],
        invariants={"no timer is doubled": lambda s, pending: pending(fire) <= timers},
        burst_limit=timers + 1,
    )


@frozen
class Station:
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0
    waiting: vd.Queue[float] = vd.Queue()


def single_server() -> vd.Model[Station]:
    """M/M/1 at load 0.9, as plain events."""
    gap = vd.Exponential(rate=0.9)

    def arrive(s: Station, now: float) -> vd.Outcome[Station]:
        again = vd.schedule(arrive, after=gap)
        if s.busy:
            return evolve(s, waiting=s.waiting.push(now)), [again]
        return evolve(s, busy=1), [again, vd.schedule(finish, now, after=UNIT)]

    def finish(s: Station, now: float, since: float) -> vd.Outcome[Station]:
        stayed = vd.observe("W", now - since)
        if not s.waiting:
            return evolve(s, busy=0), [stayed]
        first, rest = s.waiting.pop()
        return evolve(s, waiting=rest), [stayed, vd.schedule(finish, first, after=UNIT)]

    return vd.Model(
        initial=Station(),
        events=[finish, arrive],
        start=[vd.schedule(arrive, after=gap)],
        invariants={"never idle while work waits": lambda s: s.busy == 1 or not s.waiting},
        averages={"utilization": lambda s: s.busy, "Lq": lambda s: len(s.waiting)},
    )


def workload(family: str, width: int):
    """The model, its customers or events in a unit of time, and the measure of a stay."""
    if family == "hold":
        return hold(width), width, None
    if family == "events":
        return single_server(), 0.9, "W"
    if family == "tandem":
        stations = [Pool(f"station{n + 1}").use(UNIT) for n in range(width)]
        return Flow(Source("job", rate=0.8).then(stations)), 0.8, "time_in_system"
    return vd.load(f"M/M/{width}", arrival_rate=0.9 * width, service_rate=1), 0.9 * width, "W"


def main(family: str, width: int, size: int, engine: str) -> None:
    model, rate, measure = workload(family, width)
    vd.run(model, until=size / rate / 100, reps=1, seed=1, engine=engine)  # compiles
    began = time.process_time()
    result = vd.run(model, until=size / rate, reps=1, seed=1, engine=engine)
    seconds = time.process_time() - began
    if measure:
        done, stay = result.measures[measure].count, result.measures[measure].mean
    else:
        done = result.events - width
        stay = size / done
    print(json.dumps({"seconds": seconds, "done": done, "stay": stay}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
