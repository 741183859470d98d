"""A drill press for 20 minutes: the hand simulation of Simulation with Arena.

The example is from chapter 2 of Kelton and others. Its times are given here as two public
student programs list them; the book was not opened. Seven parts arrive, six begin and five
finish, so the mean wait is over six parts and the mean time in system over five.
"""

from typing import Annotated

from attrs import evolve, frozen

import verides as vd

time_unit = "minute"
gap = vd.Sequence(values=[1.73, 1.35, 0.71, 0.62, 14.28, 0.70, 15.52, 3.15, 1.76, 1.00])
drilling = vd.Sequence(values=[2.90, 1.76, 3.39, 4.52, 4.46, 4.36, 2.07, 3.36, 2.37, 5.38])


@frozen
class Press:
    waiting: vd.Queue[float] = vd.Queue()  # arrival times
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0
    arrived: vd.Count = 0
    done: vd.Count = 0


def drill(now: float, since: float) -> list[vd.Effect]:
    return [vd.observe("wait", now - since), vd.schedule(depart, since, after=drilling)]


def arrive(s: Press, now: float) -> vd.Outcome[Press]:
    s = evolve(s, arrived=s.arrived + 1)
    again = vd.schedule(arrive, after=gap)
    if s.busy:
        return evolve(s, waiting=s.waiting.push(now)), [again]
    return evolve(s, busy=s.busy + 1), [again, *drill(now, now)]


def depart(s: Press, now: float, since: float) -> vd.Outcome[Press]:
    stay = vd.observe("time_in_system", now - since)
    if not s.waiting:
        return evolve(s, busy=s.busy - 1, done=s.done + 1), [stay]
    part, rest = s.waiting.pop()
    return evolve(s, waiting=rest, done=s.done + 1), [stay, *drill(now, part)]


model = vd.Model(
    name="Drill press",
    initial=Press(),
    events=[depart, arrive],
    start=[vd.schedule(arrive)],
    invariants={
        "no part is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
        "never idle while parts wait": lambda s: s.busy == 1 or not s.waiting,
    },
    averages={
        "queue": lambda s: len(s.waiting),
        "in_system": lambda s: s.busy + len(s.waiting),
        "utilization": lambda s: s.busy,
    },
)

# The report is "DrillPress_Model_3-1_rpt.xlsm" in github.com/GilRaitses/ecs630, commit 1b45168.
ARENA = "Arena's report of the book's Model 3-1, whose draws are not rounded to two decimals"
ROUNDING = 0.005

experiment = vd.Experiment(
    purpose="Does a run that stops in mid-service agree with the hand table and with Arena?",
    until=20,
    table=vd.ExpectTable(
        columns=(
            *("time", "event", "len(waiting)", "busy", "done"),
            *("n(wait)", "sum(wait)", "sum(time_in_system)", "area(queue)", "area(utilization)"),
        ),
        rows=[
            (0, "arrive", 0, 1, 0, 1, 0, 0, 0, 0),
            (1.73, "arrive", 1, 1, 0, 1, 0, 0, 0, 1.73),
            (2.9, "depart", 0, 1, 1, 2, 1.17, 2.9, 1.17, 2.9),
            (3.08, "arrive", 1, 1, 1, 2, 1.17, 2.9, 1.17, 3.08),
            (3.79, "arrive", 2, 1, 1, 2, 1.17, 2.9, 1.88, 3.79),
            (4.41, "arrive", 3, 1, 1, 2, 1.17, 2.9, 3.12, 4.41),
            (4.66, "depart", 2, 1, 2, 3, 2.75, 5.83, 3.87, 4.66),
            (8.05, "depart", 1, 1, 3, 4, 7.01, 10.8, 10.65, 8.05),
            (12.57, "depart", 0, 1, 4, 5, 15.17, 19.58, 15.17, 12.57),
            (17.03, "depart", 0, 0, 5, 5, 15.17, 32.2, 15.17, 17.03),
            (18.69, "arrive", 0, 1, 5, 6, 15.17, 32.2, 15.17, 17.03),
            (19.39, "arrive", 1, 1, 5, 6, 15.17, 32.2, 15.17, 17.73),
            (20, "(end)", 1, 1, 5, 6, 15.17, 32.2, 15.78, 18.34),
        ],
        source="the event calendar in exact fractions, checked by Lindley's recursion",
    ),
    expect={
        "wait": [
            vd.Expect(2.52834, ROUNDING, ARENA),
            vd.Expect(8.15983, ROUNDING, ARENA, statistic="max"),
            vd.Expect(6, 0, ARENA, statistic="count"),
        ],
        "time_in_system": [
            vd.Expect(6.43965, ROUNDING, ARENA),
            vd.Expect(12.61845, ROUNDING, ARENA, statistic="max"),
            vd.Expect(5, 0, ARENA, statistic="count"),
        ],
        "queue": [vd.Expect(0.78890, ROUNDING, ARENA), vd.Expect(3, 0, ARENA, statistic="max")],
        "in_system": [vd.Expect(1.70599, ROUNDING, ARENA), vd.Expect(4, 0, ARENA, statistic="max")],
        "utilization": vd.Expect(0.91709, ROUNDING, ARENA),
    },
)
