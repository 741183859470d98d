"""A milling cell: jobs arrive at random and wait their turn for a machine.

By default a job arrives every 2 hours on average and takes 1.5 hours on the one machine. Both
times are exponential, so the cell is an M/M/1 queue and theory says what it must do.
"""

import math

import icontract
import numpy as np
from attrs import evolve, frozen

import verides as vd

time_unit = "hour"
NEGLIGIBLE = 0.01  # jobs; a share of a queue that is nearly always empty is no useful tolerance
MOST_JUMPS = 5000  # the work of solving the transient chain grows with the square of this
TOO_FAST = (
    f"Nothing is expected of this run: its chain makes over {MOST_JUMPS:,} jumps, "
    "which would take too long to solve."
)


@frozen
class Cell:
    waiting: vd.Queue[float] = vd.Queue()  # arrival times
    busy: vd.Count = 0
    arrived: vd.Count = 0
    done: vd.Count = 0


def model(mean_gap: float = 2.0, mean_milling: float = 1.5, machines: int = 1) -> vd.Model[Cell]:
    if machines < 1:
        raise vd.ModelError(f"machines must be 1 or more, not {machines}")
    gap = vd.Exponential(mean=mean_gap)
    milling = vd.Exponential(mean=mean_milling)

    def begin(now: float, since: float) -> list[vd.Effect]:
        return [vd.observe("wait", now - since), vd.schedule(finish, since, after=milling)]

    def arrive(s: Cell, now: float) -> vd.Outcome[Cell]:
        s = evolve(s, arrived=s.arrived + 1)
        again = vd.schedule(arrive, after=gap)
        if s.busy < machines:
            return evolve(s, busy=s.busy + 1), [again, *begin(now, now)]
        return evolve(s, waiting=s.waiting.push(now)), [again]

    @icontract.require(lambda s: s.busy > 0)
    def finish(s: Cell, now: float, since: float) -> vd.Outcome[Cell]:
        s = evolve(s, done=s.done + 1)
        leave = [vd.observe("time_in_system", now - since), vd.count("parts")]
        if s.waiting:
            job, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [*leave, *begin(now, job)]
        return evolve(s, busy=s.busy - 1), leave

    return vd.Model(
        name="Milling cell",
        initial=Cell(),
        events=[finish, arrive],  # at the same instant, earlier in this list goes first
        start=[vd.schedule(arrive)],
        invariants={
            "within capacity": lambda s: s.busy <= machines,
            "no job is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: not s.waiting or s.busy == machines,
        },
        averages={
            "utilization": lambda s: s.busy / machines,
            "queue": lambda s: len(s.waiting),
            "in_system": lambda s: s.busy + len(s.waiting),
        },
        derived={"throughput": lambda m: m["parts"].total / m.elapsed},
    )


def experiments(mean_gap: float, mean_milling: float, machines: int) -> dict[str, vd.Experiment]:
    cell = (1 / mean_gap, 1 / mean_milling, machines)
    load = mean_milling / mean_gap / machines
    early = from_the_start(*cell, hours=80)
    notes = [] if early else [TOO_FAST]
    if load >= 1:
        notes.append("The queue grows without end, so there is no long run to speak of.")
    short_run = vd.Experiment(
        purpose="What do the first 80 hours bring, starting with one job?",
        until=80,
        reps=1000,
        expect=early,
        note=" ".join(notes),
    )
    if load >= 1:
        return {"80 hours": short_run}
    # The queue forgets its past in about this many hours.
    memory = mean_milling * max(1, 1 / (machines * (1 - math.sqrt(load)) ** 2))
    warmup = math.ceil(memory / 10) * 100
    long_run = vd.Experiment(
        purpose="Where does the cell settle?",
        warmup=warmup,
        until=warmup + 50_000 * mean_gap,
        reps=20,
        expect=in_the_long_run(*cell),
    )
    return {"80 hours": short_run, "long run": long_run}


def in_the_long_run(arrivals: float, rate: float, machines: int) -> dict[str, vd.Expect]:
    """Erlang's delay formula and Little's law."""
    busy = arrivals / rate
    load = busy / machines
    lost = 1.0  # Erlang's loss formula, by its recurrence
    for machine in range(1, machines + 1):
        lost = busy * lost / (machine + busy * lost)
    queue = lost / (1 - load * (1 - lost)) * load / (1 - load)
    theory = f"M/M/{machines} theory"
    leeway = max(0.05 * queue, NEGLIGIBLE)
    return {
        "wait": vd.Expect(queue / arrivals, leeway / arrivals, theory),
        "time_in_system": vd.Expect((queue + busy) / arrivals, 0.05, theory, relative=True),
        "queue": vd.Expect(queue, leeway, theory),
        "in_system": vd.Expect(queue + busy, 0.05, theory, relative=True),
        "utilization": vd.Expect(load, 0.01, theory, relative=True),
        "throughput": vd.Expect(arrivals, 0.01, theory, relative=True),
    }


def from_the_start(
    arrivals: float, rate: float, machines: int, hours: float
) -> dict[str, vd.Expect]:
    """Time averages of the birth-death chain of the number of jobs, by uniformization.

    A short run has not settled, so the long-run formulas do not hold for it.
    """
    pace = arrivals + machines * rate
    jumps = pace * hours
    if jumps > MOST_JUMPS:
        return {}
    steps = int(jumps + 10 * math.sqrt(jumps) + 10)
    jobs = np.arange(steps + 2)
    busy = np.minimum(jobs, machines)
    up, down = arrivals / pace, busy * rate / pace
    chance, share = 1.0 * (jobs == 1), np.zeros(len(jobs))
    longer = 1.0  # the probability of more than `step` jumps
    for step in range(steps):
        longer -= math.exp(step * math.log(jumps) - jumps - math.lgamma(step + 1))
        share += chance * longer / jumps
        chance = chance * (1 - up - down) + np.roll(chance * up, 1) + np.roll(chance * down, -1)
    queue, working = float(share @ (jobs - busy)), float(share @ busy)
    theory = f"the transient M/M/{machines} chain"
    return {
        "queue": vd.Expect(queue, max(0.10 * queue, NEGLIGIBLE), theory),
        "in_system": vd.Expect(queue + working, 0.10, theory, relative=True),
        "utilization": vd.Expect(working / machines, 0.03, theory, relative=True),
        "parts": vd.Expect(working * rate * hours, 0.03, theory, relative=True),
    }


about = {
    "purpose": "How long do jobs wait, and how busy is the machine, at first and in the long run?",
    "conditions": "Work arrives at a steady rate, below what the machines can do.",
    "assumptions": [
        "Arrivals and milling times are independent, and exponential.",
        "Jobs are milled in order of arrival. The queue has no limit, and no job leaves it.",
        "No machine breaks down or needs setting up.",
    ],
    "limits": "It is a teaching example, and describes no real cell.",
    "sources": {"after": "Chosen for the example, and not measured."},
}
