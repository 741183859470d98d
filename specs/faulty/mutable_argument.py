"""A job carries its route as a list, which every copy of the run would share."""

from collections.abc import Sequence

from attrs import frozen

import verides as vd


@frozen
class Floor:
    jobs: vd.Count = 0


def visit(s: Floor, now: float, route: Sequence[int], step: int) -> vd.Outcome[Floor]:
    if step == len(route):
        return Floor(s.jobs - 1), []
    return s, [vd.count("visits", key=route[step]), vd.schedule(visit, route, step + 1, after=2)]


def model(repaired: bool = False) -> vd.Model[Floor]:
    def release(s: Floor, now: float) -> vd.Outcome[Floor]:
        route = (2, 0, 1) if repaired else [2, 0, 1]
        again = vd.schedule(release, after=vd.Exponential(mean=5))
        return Floor(s.jobs + 1), [again, vd.schedule(visit, route, 0)]

    return vd.Model(initial=Floor(), events=[visit, release], start=[vd.schedule(release)])
