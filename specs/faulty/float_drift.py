"""A tank is filled by tenths until its level equals 1, which ten floats of 0.1 never do."""

from attrs import frozen

import verides as vd


@frozen
class Tank:
    level: float = 0.0


def model(repaired: bool = False) -> vd.Model[Tank]:
    def pour(s: Tank, now: float) -> vd.Outcome[Tank]:
        is_full = s.level > 0.95 if repaired else s.level == 1.0
        again = vd.schedule(pour, after=vd.Uniform(low=1, high=2))
        return Tank(0.0 if is_full else s.level + 0.1), [again]

    return vd.Model(
        initial=Tank(),
        events=[pour],
        start=[vd.schedule(pour)],
        invariants={"never overflows": lambda s: s.level < 1.08},
    )
