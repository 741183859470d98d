"""A breakdown pauses the job on a press, and the repair forgets it."""

from attrs import evolve, frozen

import verides as vd


@frozen
class Press:
    broken: bool = False


def stamp(s: Press, now: float) -> vd.Outcome[Press]:
    return s, [vd.count("panels"), vd.schedule(stamp, after=vd.Uniform(low=1, high=2))]


def model(repaired: bool = False) -> vd.Model[Press]:
    def fail(s: Press, now: float) -> vd.Outcome[Press]:
        return evolve(s, broken=True), [vd.pause(stamp), vd.schedule(mend, after=15)]

    def mend(s: Press, now: float) -> vd.Outcome[Press]:
        effects = [vd.schedule(fail, after=vd.Weibull(shape=1.5, scale=400))]
        if repaired:
            effects.append(vd.resume(stamp))
        return evolve(s, broken=False), effects

    return vd.Model(
        initial=Press(),
        events=[stamp, mend, fail],
        start=[vd.schedule(stamp), vd.schedule(fail, after=300)],
        invariants={
            "a sound press works": lambda s, pending: s.broken or pending(stamp, paused=True) == 0
        },
    )
