"""A jam cancels the earliest `finish` in the calendar, which may belong to another loom."""

import icontract
from attrs import frozen

import verides as vd

LOOMS = 3
WHICH = vd.DiscreteUniform(low=0, high=LOOMS - 1)
weaving = vd.Uniform(low=20, high=30)


@frozen
class Mill:
    running: vd.Array[bool] = vd.Array([False] * LOOMS)


def set_up(s: Mill, now: float, loom: int) -> vd.Outcome[Mill]:
    return Mill(s.running.set(loom, True)), [vd.schedule(finish, loom, after=weaving)]


@icontract.require(lambda s, loom: s.running[loom])
def finish(s: Mill, now: float, loom: int) -> vd.Outcome[Mill]:
    return Mill(s.running.set(loom, False)), [vd.schedule(set_up, loom, after=2)]


def model(repaired: bool = False) -> vd.Model[Mill]:
    def jam(s: Mill, now: float, *, loom: int = vd.draw(WHICH)) -> vd.Outcome[Mill]:
        again = vd.schedule(jam, after=vd.Exponential(mean=100))
        if not s.running[loom]:
            return s, [again]
        scrap = vd.cancel(finish, loom) if repaired else vd.cancel(finish)
        return Mill(s.running.set(loom, False)), [again, scrap, vd.schedule(set_up, loom, after=10)]

    return vd.Model(
        initial=Mill(),
        events=[finish, set_up, jam],
        start=[*(vd.schedule(set_up, loom) for loom in range(LOOMS)), vd.schedule(jam, after=50)],
    )
