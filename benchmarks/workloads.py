"""The benchmarks' models in verides, with their contracts and statistics."""

from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd

SERVICE = vd.Exponential(mean=1.0)


@frozen
class Station:
    servers: int = 1
    busy: Annotated[vd.Count, vd.Capacity(lambda s: s.servers)] = 0
    waiting: vd.Queue[float] = vd.Queue()
    arrived: vd.Count = 0
    done: vd.Count = 0


def station(rate: float, servers: int) -> vd.Model[Station]:
    """M/M/c, with a mean service time of 1."""
    gap = vd.Exponential(rate=rate)

    def arrive(s: Station, now: float) -> vd.Outcome[Station]:
        s, again = evolve(s, arrived=s.arrived + 1), vd.schedule(arrive, after=gap)
        if s.busy < s.servers:
            return evolve(s, busy=s.busy + 1), [again, vd.schedule(finish, now, after=SERVICE)]
        return evolve(s, waiting=s.waiting.push(now)), [again]

    @icontract.require(lambda s: s.busy > 0)
    def finish(s: Station, now: float, born: float) -> vd.Outcome[Station]:
        s, leave = evolve(s, done=s.done + 1), vd.observe("sojourn", now - born)
        if s.waiting:
            first, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [leave, vd.schedule(finish, first, after=SERVICE)]
        return evolve(s, busy=s.busy - 1), [leave]

    return vd.Model(
        initial=Station(servers),
        events=[finish, arrive],
        start=[vd.schedule(arrive, after=gap)],
        invariants={
            "nobody is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: not s.waiting or s.busy == s.servers,
        },
        averages={"busy": lambda s: s.busy, "queue": lambda s: len(s.waiting)},
    )


@frozen
class Line:
    queues: vd.Array[vd.Queue[float]]
    """At each station, those who wait and, first, the one in service."""
    inside: vd.Count = 0


def tandem(rate: float, stations: int) -> vd.Model[Line]:
    """M/M/1 stations in series."""
    gap = vd.Exponential(rate=rate)

    def join(s: Line, at: int, born: float) -> tuple[Line, list[vd.Effect]]:
        queue = s.queues[at]
        begin = [] if queue else [vd.schedule(finish, at, after=SERVICE)]
        return evolve(s, queues=s.queues.set(at, queue.push(born))), begin

    def arrive(s: Line, now: float) -> vd.Outcome[Line]:
        s, begin = join(evolve(s, inside=s.inside + 1), 0, now)
        return s, [vd.schedule(arrive, after=gap), *begin]

    @icontract.require(lambda s, at: len(s.queues[at]) > 0)
    def finish(s: Line, now: float, at: int) -> vd.Outcome[Line]:
        born, rest = s.queues[at].pop()
        s = evolve(s, queues=s.queues.set(at, rest))
        following = [vd.schedule(finish, at, after=SERVICE)] if rest else []
        if at == stations - 1:
            return evolve(s, inside=s.inside - 1), [*following, vd.observe("sojourn", now - born)]
        s, begin = join(s, at + 1, born)
        return s, [*following, *begin]

    return vd.Model(
        initial=Line(vd.Array([vd.Queue()] * stations)),
        events=[finish, arrive],
        start=[vd.schedule(arrive, after=gap)],
        invariants={"nobody is lost": lambda s: s.inside == sum(len(q) for q in s.queues)},
        averages={"inside": lambda s: s.inside},
    )


@frozen
class Fired:
    times: vd.Count = 0


def hold(timers: int) -> vd.Model[Fired]:
    """Timers that each start again when they fire."""

    def arm(s: Fired, now: float, left: int) -> vd.Outcome[Fired]:
        more = [vd.schedule(arm, left - 1)] if left > 1 else []
        return s, [vd.schedule(fire, after=SERVICE), *more]

    def fire(s: Fired, now: float) -> vd.Outcome[Fired]:
        return Fired(s.times + 1), [vd.schedule(fire, after=SERVICE)]

    return vd.Model(
        initial=Fired(),
        events=[arm, fire],
        start=[vd.schedule(arm, timers)],
        invariants={"no timer is doubled": lambda s, pending: pending(fire) <= timers},
        burst_limit=timers + 1,
    )
