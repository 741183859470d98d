"""Three jobs at one machine: a hand simulation, in hours of the day.

The jobs arrive at 8:00, 9:00 and 10:00, and take 1, 1.5 and 0.5 hours. At 9:00 a departure ties
with an arrival, and the departure goes first. By 11:00 the calendar is empty.
"""

from attrs import evolve, frozen

import verides as vd

time_unit = "hour"
JOBS = 3
work = vd.Sequence(values=[1.0, 1.5, 0.5])


@frozen
class Shop:
    waiting: vd.Queue[float] = vd.Queue()  # arrival times
    busy: vd.Count = 0
    arrived: vd.Count = 0
    done: vd.Count = 0


def serve(s: Shop, now: float, effects: list[vd.Effect]) -> vd.Outcome[Shop]:
    """Start the first waiting job, if the machine is free."""
    if s.busy or not s.waiting:
        return s, effects
    since, rest = s.waiting.pop()
    begin = [vd.observe("wait", now - since), vd.schedule(depart, since, after=work)]
    return evolve(s, waiting=rest, busy=1), [*effects, *begin]


def arrive(s: Shop, now: float) -> vd.Outcome[Shop]:
    s = evolve(s, arrived=s.arrived + 1, waiting=s.waiting.push(now))
    return serve(s, now, [vd.schedule(arrive, after=1.0)] if s.arrived < JOBS else [])


def depart(s: Shop, now: float, since: float) -> vd.Outcome[Shop]:
    s = evolve(s, busy=s.busy - 1, done=s.done + 1)
    return serve(s, now, [vd.observe("time_in_system", now - since)])


model = vd.Model(
    name="Three jobs",
    initial=Shop(),
    start_time=8.0,
    events=[depart, arrive],
    start=[vd.schedule(arrive)],
    invariants={
        "no job is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
        "a busy machine will finish": lambda s, pending: pending(depart) == s.busy,
    },
    at_end={"every job is done": lambda s: s.done == s.arrived},
    averages={"queue": lambda s: len(s.waiting), "utilization": lambda s: s.busy},
)

BY_HAND = "the event calendar in exact fractions, checked by Lindley's recursion"

experiment = vd.Experiment(
    purpose="Does the kernel do what a hand simulation does, ties included?",
    until=11,
    table=vd.ExpectTable(
        columns=(
            *("time", "event", "len(waiting)", "busy", "done"),
            *("n(wait)", "sum(wait)", "sum(time_in_system)", "area(queue)", "area(utilization)"),
        ),
        rows=[
            (8, "arrive", 0, 1, 0, 1, 0, 0, 0, 0),
            (9, "depart", 0, 0, 1, 1, 0, 1, 0, 1),
            (9, "arrive", 0, 1, 1, 2, 0, 1, 0, 1),
            (10, "arrive", 1, 1, 1, 2, 0, 1, 0, 2),
            (10.5, "depart", 0, 1, 2, 3, 0.5, 2.5, 0.5, 2.5),
            (11, "depart", 0, 0, 3, 3, 0.5, 3.5, 0.5, 3),
        ],
        source=BY_HAND,
    ),
    expect={
        "wait": vd.Expect(0.5 / 3, 0, BY_HAND),
        "time_in_system": vd.Expect(3.5 / 3, 0, BY_HAND),
        "queue": vd.Expect(0.5 / 3, 0, BY_HAND),
        "utilization": vd.Expect(1, 0, BY_HAND),
    },
)
