"""Patients wait in wheelchairs for a scanner. One who gives up leaves the chair marked as taken."""

from attrs import evolve, frozen

import verides as vd

CHAIRS = 3
scan, patience = vd.Exponential(mean=10), vd.Uniform(low=5, high=30)


@frozen
class Clinic:
    waiting: vd.Queue[int] = vd.Queue()  # tickets
    free_chairs: vd.Count = CHAIRS
    scanning: bool = False


def model(repaired: bool = False) -> vd.Model[Clinic]:
    def arrive(s: Clinic, now: float, ticket: int) -> vd.Outcome[Clinic]:
        again = vd.schedule(arrive, ticket + 1, after=vd.Exponential(mean=12))
        if not s.scanning:
            return evolve(s, scanning=True), [again, vd.schedule(finish, after=scan)]
        if not s.free_chairs:
            return s, [again, vd.count("turned away")]
        s = evolve(s, waiting=s.waiting.push(ticket), free_chairs=s.free_chairs - 1)
        return s, [again, vd.schedule(give_up, ticket, after=patience)]

    def give_up(s: Clinic, now: float, ticket: int) -> vd.Outcome[Clinic]:
        if repaired:
            s = evolve(s, free_chairs=s.free_chairs + 1)
        return evolve(s, waiting=s.waiting.remove(ticket)), [vd.count("gave up")]

    def finish(s: Clinic, now: float) -> vd.Outcome[Clinic]:
        if not s.waiting:
            return evolve(s, scanning=False), []
        ticket, rest = s.waiting.pop()
        s = evolve(s, waiting=rest, free_chairs=s.free_chairs + 1)
        return s, [vd.cancel(give_up, ticket), vd.schedule(finish, after=scan)]

    return vd.Model(
        initial=Clinic(),
        events=[finish, give_up, arrive],
        start=[vd.schedule(arrive, 1)],
        invariants={"no chair goes missing": lambda s: s.free_chairs + len(s.waiting) == CHAIRS},
    )
