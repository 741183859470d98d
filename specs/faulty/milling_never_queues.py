"""A milling cell whose next job is only called when the last one is done.

No contract is broken, so `check` proves it. But the cell never queues: `report` finds a
utilization of 3/7, where theory gives 0.75.
"""

from attrs import evolve, frozen

import verides as vd

gap, milling = vd.Exponential(mean=2.0), vd.Exponential(mean=1.5)
experiment = vd.Experiment(
    until=20_000,
    warmup=500,
    reps=10,
    expect={"utilization": vd.Expect(1.5 / 2.0, tolerance=0.02, source="M/M/1 theory")},
)


@frozen
class Cell:
    jobs: vd.Count = 0  # waiting, or on the machine


def model(repaired: bool = False) -> vd.Model[Cell]:
    def arrive(s: Cell, now: float) -> vd.Outcome[Cell]:
        effects = [] if s.jobs else [vd.schedule(finish, after=milling)]
        if repaired:
            effects.append(vd.schedule(arrive, after=gap))
        return evolve(s, jobs=s.jobs + 1), effects

    def finish(s: Cell, now: float) -> vd.Outcome[Cell]:
        effects = [vd.schedule(finish, after=milling)] if s.jobs > 1 else []
        if not repaired:  # Jobs arrive whatever the machine is doing.
            effects.append(vd.schedule(arrive, after=gap))
        return evolve(s, jobs=s.jobs - 1), effects

    return vd.Model(
        initial=Cell(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        averages={"utilization": lambda s: s.jobs > 0},
    )
