"""Twins that turn on floats and large integers."""

from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin


@twin("no run-time error in level")
def compounding(broken=False):
    def earn(s, now, *, amount=vd.draw(vd.Uniform(low=0, high=1e6))):
        return (s * 1e10 if broken else s) + amount, [vd.schedule(earn, after=1)]

    return vd.Model(
        initial=0.0, events=[earn], start=[vd.schedule(earn)], averages={"level": lambda s: s}
    )


@frozen
class Tanks:
    left: float = 10.0
    right: float = 0.0


@twin("nothing is spilt")
def rounding(broken=False):
    """Over the reals both twins hold. In floats, only whole amounts are exact."""
    scoop = 0.1 if broken else 1.0

    def pour(s, now):
        moved = Tanks(s.left - scoop, s.right + scoop) if s.left >= scoop else Tanks()
        return moved, [vd.schedule(pour, after=1)]

    return vd.Model(
        initial=Tanks(),
        events=[pour],
        start=[vd.schedule(pour)],
        invariants={"nothing is spilt": lambda s: s.left + s.right == 10.0},
    )


@twin("no run-time error in level")
def doubling(broken=False):
    def grow(s, now):
        return (s * 1000 if broken else s + 1000), [vd.schedule(grow, after=1)]

    return vd.Model(
        initial=1, events=[grow], start=[vd.schedule(grow)], averages={"level": lambda s: s}
    )


@twin("a slot of the ring")
def ring(broken=False):
    def turn(s, now, *, by=vd.draw(vd.DiscreteUniform(low=-9, high=9))):
        return (s + by) % (-5 if broken else 5), [vd.schedule(turn, after=1)]

    return vd.Model(
        initial=0,
        events=[turn],
        start=[vd.schedule(turn)],
        invariants={"a slot of the ring": lambda s: 0 <= s < 5},
    )


@frozen
class Bucket:
    tokens: float = 10.0
    filled: float = 0.0
    sent: vd.Count = 0
    dropped: vd.Count = 0


@twin("within the bucket")
def token_bucket(broken=False, rate=0.7):
    def packet(s, now, *, size=vd.draw(vd.Uniform(low=0.5, high=3.0))):
        tokens = min(10.0, s.tokens + (now - s.filled) * rate)
        effects = [vd.schedule(packet, after=gap)]
        if tokens >= (1.0 if broken else size):
            return evolve(s, tokens=tokens - size, filled=now, sent=s.sent + 1), effects
        return evolve(s, tokens=tokens, filled=now, dropped=s.dropped + 1), effects

    return vd.Model(
        initial=Bucket(),
        events=[packet],
        start=[vd.schedule(packet)],
        invariants={"within the bucket": lambda s: 0 <= s.tokens <= 10},
        averages={"loss": lambda s: s.dropped / max(1, s.sent + s.dropped)},
    )
