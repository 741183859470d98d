"""Twins whose chances and delays are worked out from the state."""

from typing import NamedTuple

import verides as vd
from tests.checking.proof.twins.register import gap, twin


def _race(law, **claims):
    def step(n, now, *, change=vd.draw(law)):
        return (n + 1 if change else n - 1), [vd.schedule(step, after=gap)]

    return vd.Model(initial=0, events=[step], start=[vd.schedule(step, after=gap)], **claims)


@twin("no run-time error in step")
def shares_of_a_total(broken=False):
    def law(n):
        birth, death = 1.5, 0.7 * n
        total = birth + death + 1e-6 * broken
        return vd.Discrete(chances={1: birth / total, 0: death / total})

    return _race(law, invariants={"never negative": lambda n: n >= 0})


@twin("no run-time error in step")
def rates_that_underflow(broken=False):
    """Over the reals both twins hold. In floats one has 0/0."""
    scale = 1e-200 if broken else 1e-3

    def law(n):
        birth, death = scale * (abs(n) + 1) * scale, scale * abs(n) * scale
        return vd.Bernoulli(p=birth / (birth + death))

    return _race(law)


@twin("no run-time error in step")
def rates_that_overflow(broken=False):
    """Over the reals both twins hold. In floats one has inf/inf."""
    scale = 1e200 if broken else 1e3

    def law(n):
        birth, death = scale * (abs(n) + 1) * scale, scale * abs(n) * scale
        return vd.Bernoulli(p=birth / (birth + death))

    return _race(law)


class Outbreak(NamedTuple):
    well: int = 7
    ill: int = 3

    def rates(self):
        return 0.9 * self.well * self.ill / 10, 0.1 * self.ill


@twin("never negative")
def epidemic(broken=False):
    def law(s):
        catching, healing = s.rates()
        catching += 0.05 * broken
        return vd.Bernoulli(p=catching / (catching + healing))

    def step(s, now, *, caught=vd.draw(law)):
        s = Outbreak(s.well - 1, s.ill + 1) if caught else Outbreak(s.well, s.ill - 1)
        return s, [vd.schedule(step, after=gap) if s.ill else vd.stop()]

    return vd.Model(
        initial=Outbreak(),
        events=[step],
        start=[vd.schedule(step, after=gap)],
        invariants={"never negative": lambda s: min(s) >= 0},
    )


class Wood(NamedTuple):
    hares: int = 3
    foxes: int = 2


@twin("never negative")
def three_reactions(broken=False):
    """Its counts have no bound, and must still fit in floats."""

    def law(s):
        born, eaten, starved = s.hares + 0.5, 0.1 * s.hares * s.foxes, 0.6 * (s.foxes + broken)
        total = born + eaten + starved
        return vd.Discrete(chances={0: born / total, 1: eaten / total, 2: starved / total})

    def step(s, now, *, which=vd.draw(law)):
        hares, foxes = (1, 0) if which == 0 else (-1, 1) if which == 1 else (0, -1)
        return Wood(s.hares + hares, s.foxes + foxes), [vd.schedule(step, after=gap)]

    return vd.Model(
        initial=Wood(),
        events=[step],
        start=[vd.schedule(step, after=gap)],
        invariants={"never negative": lambda s: min(s) >= 0},
    )


class Processor(NamedTuple):
    jobs: int = 0
    left: float = 0.0


@twin("time advances")
def time_slices(broken=False):
    """The broken twin takes a job with nothing left for one that has more to do."""

    def run(s):
        return s, [vd.schedule(tick, after=min(0.5, s.left))] if s.jobs else []

    def arrive(s, now, *, work=vd.draw(vd.Uniform(low=0.1, high=2))):
        s, first = (s._replace(jobs=s.jobs + 1), []) if s.jobs else run(Processor(1, work))
        return s, [*first, vd.schedule(arrive, after=gap)]

    def tick(s, now, *, work=vd.draw(vd.Uniform(low=0.1, high=2))):
        left = s.left - min(0.5, s.left)
        goes_on = left >= 0 if broken else left > 0
        return run(Processor(s.jobs, left) if goes_on else Processor(s.jobs - 1, work))

    return vd.Model(
        initial=Processor(),
        events=[arrive, tick],
        start=[vd.schedule(arrive, after=gap)],
        burst_limit=300,
    )
