"""Small models whose behaviour can be worked out by hand."""

from typing import Annotated

from attrs import evolve, frozen

import verides as vd
from verides.flow import Flow, Pool, Source


@frozen
class Clinic:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0
    arrived: vd.Count = 0


def clinic(doctors: int = 3, rate: float = 1.0, visit: float = 2.5):
    gap, consultation = vd.Exponential(rate=rate), vd.Exponential(mean=visit)

    def arrive(s, now):
        s = evolve(s, waiting=s.waiting.push(now), arrived=s.arrived + 1)
        return s, [vd.schedule(arrive, after=gap)]

    def walk_in(s, now):
        return evolve(s, waiting=s.waiting.push(now)), []

    def begin(s, now):
        came, rest = s.waiting.pop()
        effects = [vd.observe("wait", now - came), vd.schedule(finish, after=consultation)]
        return evolve(s, waiting=rest, busy=s.busy + 1), effects

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), []

    def can_begin(s):
        return len(s.waiting) > 0 and s.busy < doctors

    return vd.Model(
        initial=Clinic(),
        events=[finish, arrive, walk_in, vd.when(can_begin, begin)],
        start=[vd.schedule(arrive, after=gap)],
        invariants={
            "doctors suffice": lambda s: s.busy <= doctors,
            "each visit ends": lambda s, pending: pending(finish) == s.busy,
        },
        averages={"queue": lambda s: len(s.waiting)},
    )


CLINIC = clinic()


def ward(beds=3, stay=10.0, **arrivals):
    patients = Source("patient", **(arrivals or {"rate": 0}))
    return Flow(patients.then(Pool("bed", beds).use(stay)))


@frozen
class Shelf:
    stock: Annotated[vd.Count, vd.Capacity(10)] = 5


def sell(s, now):
    if s.stock == 0:
        return s, [vd.stop("sold out")]
    return Shelf(s.stock - 1), [vd.schedule(sell, after=vd.Exponential(mean=1))]


def deliver(s, now, amount):
    return Shelf(s.stock + amount), []


SHOP = vd.Model(initial=Shelf(), events=[sell, deliver], start=[vd.schedule(sell, after=1)])


def ticker(step=1, **more):
    def tick(s, now):
        return s + step, [vd.schedule(tick, after=1)]

    return vd.Model(initial=0, events=[tick], start=[vd.schedule(tick, after=1)], **more)
