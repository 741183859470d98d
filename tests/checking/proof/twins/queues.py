"""Twins that queue for a server, and that take no time."""

from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


@frozen
class Cell:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0
    arrived: vd.Count = 0
    done: vd.Count = 0


@twin("within capacity")
def milling(broken=False, machines=1):
    def arrive(s, now):
        s = evolve(s, arrived=s.arrived + 1)
        again = vd.schedule(arrive, after=gap)
        if s.busy < machines + broken:
            return evolve(s, busy=s.busy + 1), [again, vd.schedule(finish, now, after=work)]
        return evolve(s, waiting=s.waiting.push(now)), [again]

    @icontract.require(lambda s: s.busy > 0)
    def finish(s, now, since):
        assert now - since >= 0
        s = evolve(s, done=s.done + 1)
        stay = vd.observe("time_in_system", now - since)
        if s.waiting:
            job, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [stay, vd.schedule(finish, job, after=work)]
        return evolve(s, busy=s.busy - 1), [stay]

    return vd.Model(
        initial=Cell(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "within capacity": lambda s: s.busy <= machines,
            "no job is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: not s.waiting or s.busy == machines,
        },
        averages={"utilization": lambda s: s.busy / machines, "queue": lambda s: len(s.waiting)},
    )


@frozen
class Counts:
    waiting: vd.Count = 0
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0


@twin("Counts.busy is within capacity")
def separate_start(broken=False):
    """Safe by priority alone: a start that is due goes before the next arrival."""

    def arrive(s, now):
        again = vd.schedule(arrive, after=vd.Discrete(chances={1: 0.5, 2: 0.5}))
        return evolve(s, waiting=s.waiting + 1), [again] if s.busy else [again, vd.schedule(begin)]

    def begin(s, now):
        return Counts(s.waiting - 1, s.busy + 1), [vd.schedule(finish, after=2)]

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), [vd.schedule(begin)] if s.waiting else []

    return vd.Model(
        initial=Counts(),
        events=[finish, arrive, begin] if broken else [begin, finish, arrive],
        start=[vd.schedule(arrive)],
        settled={"never idle while work waits": lambda s: s.busy == 1 or not s.waiting},
        averages={"queue": lambda s: s.waiting},
    )


@twin("never idle while work waits")
def activity(broken=False):
    def arrive(s, now):
        return evolve(s, waiting=s.waiting + 1), [vd.schedule(arrive, after=gap)]

    def begin(s, now):
        return Counts(s.waiting - 1, s.busy + 1), [vd.schedule(finish, after=work)]

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), []

    return vd.Model(
        initial=Counts(),
        events=[finish, arrive, vd.when(lambda s: s.waiting > broken and not s.busy, begin)],
        start=[vd.schedule(arrive)],
        settled={"never idle while work waits": lambda s: s.busy == 1 or not s.waiting},
    )


@twin("time advances")
def zero_delays(broken=False):
    def batch(s, now):
        return evolve(s, waiting=5), [vd.schedule(batch, after=1), vd.schedule(unload)]

    def unload(s, now):
        if not s.waiting:
            return s, []
        return evolve(s, waiting=s.waiting - (s.waiting > broken)), [vd.schedule(unload)]

    return vd.Model(
        initial=Counts(), events=[unload, batch], start=[vd.schedule(batch)], burst_limit=100
    )


@twin("time advances")
def short_delay(broken=False):
    def tick(s, now):
        return s, [vd.schedule(tick, after=0.5 if broken else 0.51)]

    return vd.Model(
        initial=0, events=[tick], start=[vd.schedule(tick)], resolution=1, burst_limit=100
    )


@frozen
class Job:
    size: vd.Count
    born: float


@frozen
class Backlog:
    jobs: vd.Queue[Job] = vd.Queue()
    load: vd.Count = 0
    waited: float = 0.0


@twin("the load adds up")
def backlog(broken=False):
    def arrive(s, now, *, size=vd.draw(vd.DiscreteUniform(low=1, high=4))):
        s = evolve(s, jobs=s.jobs.push(Job(size, now)), load=s.load + size)
        return s, [vd.schedule(arrive, after=gap)]

    def serve(s, now):
        job, rest = s.jobs.pop()
        waited = s.waited + (now - job.born) / job.size
        return Backlog(rest, s.load - (min(job.size, 3) if broken else job.size), waited), []

    return vd.Model(
        initial=Backlog(),
        events=[arrive, vd.when(lambda s: len(s.jobs) > 0, serve, after=work)],
        start=[vd.schedule(arrive)],
        invariants={
            "the load adds up": lambda s: s.load == sum(job.size for job in s.jobs),
            "no job is empty": lambda s: all(job.size > 0 for job in s.jobs),
            "waiting is never negative": lambda s: s.waited >= 0,
        },
        averages={"waited": lambda s: s.waited},
    )
