"""Customers queue for one clerk, as plain events."""

from attrs import evolve, frozen

import verides as vd

time_unit = "minute"


# The state is an immutable record.
@frozen
class Bank:
    waiting: vd.Queue[float] = vd.Queue()  # When each customer came.
    busy: vd.Count = 0  # A Count is never negative.


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    gap, service = vd.Exponential(rate=arrival_rate), vd.Exponential(mean=mean_service)

    # An event is a pure function. It returns the next state and a list of effects.
    def arrive(s: Bank, now: float) -> vd.Outcome[Bank]:
        again = vd.schedule(arrive, after=gap)
        if s.busy:
            return evolve(s, waiting=s.waiting.push(now)), [again]
        return evolve(s, busy=1), [again, vd.schedule(finish, now, after=service)]

    # Further parameters take the arguments that were given to `schedule`.
    def finish(s: Bank, now: float, since: float) -> vd.Outcome[Bank]:
        stay = vd.observe("time_in_system", now - since)
        if s.waiting:
            came, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [stay, vd.schedule(finish, came, after=service)]
        return evolve(s, busy=0), [stay]

    return vd.Model(
        initial=Bank(),
        events=[finish, arrive],  # At one instant, the earlier in this list goes first.
        start=[vd.schedule(arrive, after=gap)],
        # A claim is tested at every event, and `verides check` proves it for every run.
        invariants={"nobody waits for an idle clerk": lambda s: not s.waiting or s.busy == 1},
        averages={"utilization": lambda s: s.busy, "queue": lambda s: len(s.waiting)},
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"utilization": theory})
