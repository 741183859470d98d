"""One bed, a patient every five days, and a stay of five days. The bed is freed a moment late."""

from attrs import evolve, frozen

import verides as vd


@frozen
class Ward:
    occupied: bool = False
    turned_away: vd.Count = 0


def arrive(s: Ward, now: float) -> vd.Outcome[Ward]:
    again = vd.schedule(arrive, after=5)
    if s.occupied:
        return evolve(s, turned_away=s.turned_away + 1), [again]
    return evolve(s, occupied=True), [again, vd.schedule(leave, after=5)]


def leave(s: Ward, now: float) -> vd.Outcome[Ward]:
    return evolve(s, occupied=False), []


def model(repaired: bool = False) -> vd.Model[Ward]:
    return vd.Model(
        initial=Ward(),
        events=[leave, arrive] if repaired else [arrive, leave],
        start=[vd.schedule(arrive)],
        invariants={"nobody is turned away": lambda s: s.turned_away == 0},
    )
