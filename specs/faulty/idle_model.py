"""A shop that nobody opens turns every customer away, and so breaks no invariant."""

from attrs import evolve, frozen

import verides as vd


@frozen
class Shop:
    is_open: bool = False
    inside: vd.Count = 0
    served: vd.Count = 0


def open_up(s: Shop, now: float) -> vd.Outcome[Shop]:
    return evolve(s, is_open=True), []


def enter(s: Shop, now: float) -> vd.Outcome[Shop]:
    again = vd.schedule(enter, after=vd.Exponential(mean=4))
    if not s.is_open or s.inside == 5:
        return s, [again]
    return evolve(s, inside=s.inside + 1), [again, vd.schedule(pay, after=vd.Exponential(mean=9))]


def pay(s: Shop, now: float) -> vd.Outcome[Shop]:
    return evolve(s, inside=s.inside - 1, served=s.served + 1), []


def model(repaired: bool = False) -> vd.Model[Shop]:
    return vd.Model(
        initial=Shop(),
        events=[open_up, pay, enter],
        start=[vd.schedule(open_up), vd.schedule(enter)] if repaired else [vd.schedule(enter)],
        invariants={"never crowded": lambda s: s.inside <= 5},
        sometimes={"somebody is served": lambda s: s.served > 0},
    )
