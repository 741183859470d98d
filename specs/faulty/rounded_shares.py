"""Three docks each get a third of the lorries, typed as 0.333333. One in a million gets none."""

from attrs import frozen

import verides as vd

SHARE = vd.Uniform(low=0, high=1)


@frozen
class Depot:
    lorries: vd.Array[int] = vd.Array([0, 0, 0])  # by dock


def model(repaired: bool = False) -> vd.Model[Depot]:
    thresholds = (0.333333, 0.666666, 1.0 if repaired else 0.999999)

    def arrive(s: Depot, now: float, *, u: float = vd.draw(SHARE)) -> vd.Outcome[Depot]:
        dock = sum(u > threshold for threshold in thresholds)
        again = vd.schedule(arrive, after=vd.Exponential(mean=15))
        return Depot(s.lorries.set(dock, s.lorries[dock] + 1)), [again]

    return vd.Model(initial=Depot(), events=[arrive], start=[vd.schedule(arrive)])
