"""A packer takes two minutes an item and then looks again. With no items, the clock stands."""

from attrs import frozen

import verides as vd


@frozen
class Bench:
    items: vd.Count = 3


def deliver(s: Bench, now: float) -> vd.Outcome[Bench]:
    return Bench(s.items + 1), [vd.schedule(deliver, after=vd.Exponential(mean=10))]


def model(repaired: bool = False) -> vd.Model[Bench]:
    def pack(s: Bench, now: float) -> vd.Outcome[Bench]:
        minutes = max(1, 2 * s.items) if repaired else 2 * s.items
        return Bench(items=0), [vd.count("packed", s.items), vd.schedule(pack, after=minutes)]

    return vd.Model(
        initial=Bench(),
        events=[deliver, pack],
        start=[vd.schedule(pack), vd.schedule(deliver, after=8)],
    )
