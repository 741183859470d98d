"""When 60 callers wait, ten are passed to another centre, and drop out of the books.

At half load a run would need some 2^60 calls to get there.
"""

from attrs import evolve, frozen

import verides as vd

talk = vd.Exponential(mean=1)


@frozen
class Centre:
    waiting: vd.Count = 0
    talking: bool = False
    calls: vd.Count = 0
    closed: vd.Count = 0


def hang_up(s: Centre, now: float) -> vd.Outcome[Centre]:
    s = evolve(s, closed=s.closed + 1)
    if s.waiting:
        return evolve(s, waiting=s.waiting - 1), [vd.schedule(hang_up, after=talk)]
    return evolve(s, talking=False), []


def model(repaired: bool = False) -> vd.Model[Centre]:
    def ring(s: Centre, now: float) -> vd.Outcome[Centre]:
        s = evolve(s, calls=s.calls + 1)
        again = vd.schedule(ring, after=vd.Exponential(mean=2))
        if not s.talking:
            return evolve(s, talking=True), [again, vd.schedule(hang_up, after=talk)]
        if s.waiting == 60:
            s = evolve(s, waiting=50, closed=s.closed + 10 if repaired else s.closed)
        return evolve(s, waiting=s.waiting + 1), [again]

    return vd.Model(
        initial=Centre(),
        events=[hang_up, ring],
        start=[vd.schedule(ring)],
        invariants={"no call is lost": lambda s: s.calls == s.closed + s.talking + s.waiting},
    )
