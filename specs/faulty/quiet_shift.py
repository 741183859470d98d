"""Each shift reports its share of good parts. One with no parts at all divides by zero."""

from attrs import frozen

import verides as vd

GOOD = vd.Bernoulli(p=0.95)


@frozen
class Shift:
    made: vd.Count = 0
    good: vd.Count = 0


def make(s: Shift, now: float, *, good: bool = vd.draw(GOOD)) -> vd.Outcome[Shift]:
    return Shift(s.made + 1, s.good + good), [vd.schedule(make, after=vd.Exponential(mean=0.5))]


def model(repaired: bool = False) -> vd.Model[Shift]:
    def hand_over(s: Shift, now: float) -> vd.Outcome[Shift]:
        again = vd.schedule(hand_over, after=8)
        if repaired and not s.made:
            return s, [again]
        return Shift(), [again, vd.observe("yield", s.good / s.made)]

    return vd.Model(
        initial=Shift(),
        events=[make, hand_over],
        start=[vd.schedule(make), vd.schedule(hand_over, after=8)],
    )
