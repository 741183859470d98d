"""A part that fails inspection gives up its pallet there, and again at the exit."""

from typing import Annotated

from attrs import frozen

import verides as vd

PALLETS = 4
FAILS = vd.Bernoulli(p=0.05)


@frozen
class Loop:
    free_pallets: Annotated[vd.Count, vd.Capacity(PALLETS)] = PALLETS


def model(repaired: bool = False) -> vd.Model[Loop]:
    def load(s: Loop, now: float) -> vd.Outcome[Loop]:
        again = vd.schedule(load, after=vd.Exponential(mean=3))
        if not s.free_pallets:
            return s, [again]
        return Loop(s.free_pallets - 1), [again, vd.schedule(inspect, after=5)]

    def inspect(s: Loop, now: float, *, fails: bool = vd.draw(FAILS)) -> vd.Outcome[Loop]:
        if fails and not repaired:
            s = Loop(s.free_pallets + 1)
        return s, [vd.count("scrap", int(fails)), vd.schedule(leave, after=1)]

    def leave(s: Loop, now: float) -> vd.Outcome[Loop]:
        return Loop(s.free_pallets + 1), []

    return vd.Model(initial=Loop(), events=[leave, inspect, load], start=[vd.schedule(load)])
