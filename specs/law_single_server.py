"""Law's single-server queue, until the sixth customer begins service.

The example is from section 1.4 of Law, Simulation Modeling and Analysis. Its times, in minutes,
are given here as public course notes list them; the book was not opened.
"""

from attrs import evolve, frozen

import verides as vd

time_unit = "minute"
FIRST_ARRIVAL = 0.4
gap = vd.Sequence(values=[1.2, 0.5, 1.7, 0.2, 1.6, 0.2, 1.4, 1.9])
service = vd.Sequence(values=[2.0, 0.7, 0.2, 1.1, 3.7, 0.6])


@frozen
class Counter:
    waiting: vd.Queue[float] = vd.Queue()  # arrival times
    busy: vd.Count = 0
    begun: vd.Count = 0
    done: vd.Count = 0


def begin(s: Counter, now: float, since: float, other: vd.Effect) -> vd.Outcome[Counter]:
    waited = vd.observe("wait", now - since)
    leaves = vd.schedule(depart, since, after=service)
    return evolve(s, busy=s.busy + 1, begun=s.begun + 1), [other, waited, leaves]


def arrive(s: Counter, now: float) -> vd.Outcome[Counter]:
    again = vd.schedule(arrive, after=gap)
    if s.busy == 0:
        return begin(s, now, now, again)
    return evolve(s, waiting=s.waiting.push(now)), [again]


def depart(s: Counter, now: float, since: float) -> vd.Outcome[Counter]:
    s = evolve(s, busy=s.busy - 1, done=s.done + 1)
    stay = vd.observe("time_in_system", now - since)
    if s.waiting:
        customer, rest = s.waiting.pop()
        return begin(evolve(s, waiting=rest), now, customer, stay)
    return s, [stay]


model = vd.Model(
    name="Law's single server",
    initial=Counter(),
    events=[depart, arrive],
    start=[vd.schedule(arrive, after=FIRST_ARRIVAL)],
    invariants={
        "one at a time": lambda s: s.busy <= 1,
        "whoever began is served or done": lambda s: s.begun == s.busy + s.done,
        "nobody waits for an idle server": lambda s: s.busy == 1 or not s.waiting,
    },
    averages={"queue": lambda s: len(s.waiting), "utilization": lambda s: s.busy},
)

BY_HAND = "the event calendar in exact fractions, checked by Lindley's recursion"
NOTES = "public course notes on the book's section 1.4, which round to two decimals"

experiment = vd.Experiment(
    purpose="Does a run that stops on a condition agree with the hand table?",
    condition=lambda s: s.begun == 6,
    table=vd.ExpectTable(
        columns=(
            *("time", "event", "len(waiting)", "busy", "done"),
            *("n(wait)", "sum(wait)", "sum(time_in_system)", "area(queue)", "area(utilization)"),
        ),
        rows=[
            (0.4, "arrive", 0, 1, 0, 1, 0, 0, 0, 0),
            (1.6, "arrive", 1, 1, 0, 1, 0, 0, 0, 1.2),
            (2.1, "arrive", 2, 1, 0, 1, 0, 0, 0.5, 1.7),
            (2.4, "depart", 1, 1, 1, 2, 0.8, 2, 1.1, 2),
            (3.1, "depart", 0, 1, 2, 3, 1.8, 3.5, 1.8, 2.7),
            (3.3, "depart", 0, 0, 3, 3, 1.8, 4.7, 1.8, 2.9),
            (3.8, "arrive", 0, 1, 3, 4, 1.8, 4.7, 1.8, 2.9),
            (4, "arrive", 1, 1, 3, 4, 1.8, 4.7, 1.8, 3.1),
            (4.9, "depart", 0, 1, 4, 5, 2.7, 5.8, 2.7, 4),
            (5.6, "arrive", 1, 1, 4, 5, 2.7, 5.8, 2.7, 4.7),
            (5.8, "arrive", 2, 1, 4, 5, 2.7, 5.8, 2.9, 4.9),
            (7.2, "arrive", 3, 1, 4, 5, 2.7, 5.8, 5.7, 6.3),
            (8.6, "depart", 2, 1, 5, 6, 5.7, 10.4, 9.9, 7.7),
        ],
        source=BY_HAND,
    ),
    expect={
        "wait": vd.Expect(0.95, 0, BY_HAND),
        "time_in_system": vd.Expect(2.08, 0, BY_HAND),
        "queue": [vd.Expect(1.15, 0.005, NOTES), vd.Expect(9.9, 0, NOTES, statistic="total")],
        "utilization": [vd.Expect(0.9, 0.005, NOTES), vd.Expect(7.7, 0, NOTES, statistic="total")],
    },
)
