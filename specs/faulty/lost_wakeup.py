"""A clerk comes back from a break and waits for a new arrival, though people are queueing."""

from enum import Enum

from attrs import evolve, frozen

import verides as vd

TAKES_A_BREAK = vd.Bernoulli(p=0.1)


class Clerk(Enum):
    IDLE = "idle"
    SERVING = "serving"
    AWAY = "away"


@frozen
class Desk:
    waiting: vd.Count = 0
    clerk: Clerk = Clerk.IDLE


def model(repaired: bool = False) -> vd.Model[Desk]:
    def call_next(s: Desk) -> tuple[Desk, list[vd.Effect]]:
        if s.clerk is not Clerk.IDLE or not s.waiting:
            return s, []
        service = vd.schedule(finish, after=vd.Exponential(mean=3))
        return Desk(s.waiting - 1, Clerk.SERVING), [service]

    def arrive(s: Desk, now: float) -> vd.Outcome[Desk]:
        s, effects = call_next(evolve(s, waiting=s.waiting + 1))
        return s, [*effects, vd.schedule(arrive, after=vd.Exponential(mean=6))]

    def finish(s: Desk, now: float, *, tired: bool = vd.draw(TAKES_A_BREAK)) -> vd.Outcome[Desk]:
        if tired:
            return evolve(s, clerk=Clerk.AWAY), [vd.schedule(come_back, after=10)]
        return call_next(evolve(s, clerk=Clerk.IDLE))

    def come_back(s: Desk, now: float) -> vd.Outcome[Desk]:
        s = evolve(s, clerk=Clerk.IDLE)
        return call_next(s) if repaired else (s, [])

    return vd.Model(
        initial=Desk(),
        events=[finish, come_back, arrive],
        start=[vd.schedule(arrive)],
        settled={"never idle while people wait": lambda s: not s.waiting or s.clerk != Clerk.IDLE},
    )
