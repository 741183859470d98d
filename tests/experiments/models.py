"""Models for the tests of statistics. Each is compiled once, whatever its rates."""

from functools import cache

from attrs import evolve

import verides as vd


@cache
def queue(load, kind="M/M/1"):
    """Without its origin, so that nothing but a run can tell whether it is stable."""
    return evolve(vd.load(kind, arrival_rate=load, service_rate=1).model, origin=None)


def toss(n, now, *, z: float = vd.draw(vd.Normal(mean=0, sd=1))):
    effects = [vd.observe("noise", z), vd.observe("signal", 3 + z), vd.count("tosses")]
    return 1 if z > 0 else 0, [*effects, vd.schedule(toss, after=vd.Exponential(mean=2))]


NOISE = vd.Model(
    initial=0,
    events=[toss],
    start=[vd.schedule(toss)],
    averages={"up": lambda n: n},
    derived={
        "record": lambda m: m["signal"].max,
        "last": lambda m: m["up"].last,
        "cost": lambda m: 5 * m["tosses"].total,
    },
)
