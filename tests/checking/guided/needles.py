"""Models in which one rare thing can happen. Each takes the claim "rare" about its `hit` flag."""

import math
import time

from attrs import evolve, frozen

import verides as vd
from verides.checking.guided import GuidedSearch
from verides.checking.inquiry import Inquiry

UNIT = vd.Uniform(low=0.0, high=1.0)


@frozen
class Cell:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0
    last: float = -1.0
    hit: bool = False


def claim(witness):
    if witness:
        return {"sometimes": {"rare": lambda s: s.hit}}
    return {"invariants": {"rare": lambda s: not s.hit}}


def never(*_):
    return False


def cell(gap=None, service=None, crowded=never, late=never, witness=False):
    """One server. `crowded(waiting, x)` is asked on arrival, and `late(wait)` on starting."""
    gap, service = gap or vd.Exponential(mean=2.0), service or vd.Exponential(mean=1.0)

    def arrive(s, now, *, x=vd.draw(UNIT)):
        again = vd.schedule(arrive, after=gap)
        if crowded(len(s.waiting), x):
            s = evolve(s, hit=True)
        if s.busy:
            return evolve(s, waiting=s.waiting.push(now)), [again]
        return evolve(s, busy=1), [again, vd.schedule(finish, after=service)]

    def finish(s, now):
        if not s.waiting:
            return evolve(s, busy=0), []
        since, rest = s.waiting.pop()
        s = evolve(s, waiting=rest, hit=s.hit or late(now - since))
        return s, [vd.schedule(finish, after=service)]

    start = [vd.schedule(arrive)]
    return vd.Model(initial=Cell(), events=[finish, arrive], start=start, **claim(witness))


def draws(rare, first=UNIT, second=UNIT, witness=False):
    """`rare(x, y, now, last)` is asked at random times, of two draws and the x before."""

    def tick(s, now, *, x=vd.draw(first), y=vd.draw(second)):
        s = evolve(s, hit=s.hit or rare(x, y, now, s.last), last=float(x))
        return s, [vd.schedule(tick, after=vd.Exponential(mean=1.0))]

    return vd.Model(initial=Cell(), events=[tick], start=[vd.schedule(tick)], **claim(witness))


def tie(witness=False):
    """Three continuous delays must end on one tick."""

    def ring(s, now, which):
        rung = s.busy + 1 if now == s.last else 1
        delay = vd.Uniform(low=1.0 + which / 7, high=2.0 + which / 7)
        return evolve(s, last=now, busy=rung, hit=rung == 3), [
            vd.schedule(ring, which, after=delay)
        ]

    start = [vd.schedule(ring, n, after=vd.Uniform(low=3 * n, high=3 * n + 1)) for n in range(3)]
    return vd.Model(initial=Cell(), events=[ring], start=start, **claim(witness))


def race(witness=False):
    """Two continuous delays must end on one tick, which no code asks about."""

    def close(s, now):
        return evolve(s, busy=1), [vd.schedule(reopen)]

    def reopen(s, now):
        return evolve(s, busy=0), [vd.schedule(close, after=vd.Gamma(shape=2.0, scale=1.0))]

    def enter(s, now):
        return evolve(s, hit=s.busy == 1), [vd.schedule(enter, after=vd.Exponential(mean=3.0))]

    start = [vd.schedule(close, after=UNIT), vd.schedule(enter, after=vd.Exponential(mean=3.0))]
    return vd.Model(initial=Cell(), events=[close, enter, reopen], start=start, **claim(witness))


def normal_delay():
    def work(s, now, *, took=vd.draw(vd.Normal(mean=10.0, sd=1.6))):
        return s, [vd.schedule(work, after=took)]

    return vd.Model(initial=0, events=[work], start=[vd.schedule(work)])


@frozen
class Line:
    first: vd.Count = 0
    second: vd.Count = 0
    hit: bool = False


def timed_line(witness=False):
    """Two stations on timers, where both queues must have given lengths at once."""

    def enter(s, now):
        return evolve(s, first=s.first + 1), []

    def move(s, now):
        return evolve(s, first=s.first - 1, second=s.second + 1), []

    def leave(s, now):
        return evolve(s, second=s.second - 1, hit=s.first == 23 and s.second == 41), []

    events = [
        vd.when(lambda s: True, enter, after=vd.Exponential(mean=2.0)),
        vd.when(lambda s: s.first > 0, move, after=vd.Uniform(low=0.5, high=1.5)),
        vd.when(lambda s: s.second > 0, leave, after=vd.Triangular(low=0.5, mode=0.7, high=1.8)),
    ]
    return vd.Model(initial=Line(), events=events, **claim(witness))


def streak(witness=False):
    """A dozen draws in a row must each fall in a band of their own."""

    def test(s, now, *, x=vd.draw(UNIT)):
        run = s.first + 1 if abs(x * 20 - s.first - 1) < 0.001 else 0
        return Line(run, hit=run >= 12), [vd.schedule(test, after=1)]

    return vd.Model(initial=Line(), events=[test], start=[vd.schedule(test)], **claim(witness))


def reneging(witness=False):
    """Sixty wait, each with a time-out pending and a service time drawn on arrival."""

    def arrive(s, now, ticket, *, work=vd.draw(vd.Uniform(low=0.5, high=1.5))):
        again = vd.schedule(arrive, ticket + 1, after=vd.Exponential(mean=2.0))
        if not s.busy:
            return evolve(s, busy=1), [again, vd.schedule(finish, after=work)]
        s = evolve(s, waiting=s.waiting.push(ticket), hit=len(s.waiting) == 60)
        return s, [again, vd.schedule(give_up, ticket, after=vd.Uniform(low=2, high=5))]

    def give_up(s, now, ticket):
        return evolve(s, waiting=s.waiting.remove(ticket)), []

    def finish(s, now, *, work=vd.draw(vd.Uniform(low=0.5, high=1.5))):
        if not s.waiting:
            return evolve(s, busy=0), []
        ticket, rest = s.waiting.pop()
        return evolve(s, waiting=rest), [
            vd.cancel(give_up, ticket),
            vd.schedule(finish, after=work),
        ]

    events, start = [finish, give_up, arrive], [vd.schedule(arrive, 0)]
    return vd.Model(initial=Cell(), events=events, start=start, **claim(witness))


def balking(witness=False):
    """Nearly everyone turns away from a queue, and sixty must stay."""

    def arrive(s, now, *, u=vd.draw(UNIT)):
        joins = u < 1 / (1 + s.first)
        again = vd.schedule(arrive, after=vd.Exponential(mean=2.0))
        return Line(s.first + joins, hit=s.first == 60), [again]

    def serve(s, now):
        return evolve(s, first=s.first - 1), []

    events = [arrive, vd.when(lambda s: s.first > 0, serve, after=vd.Constant(value=1.0))]
    return vd.Model(initial=Line(), events=events, start=[vd.schedule(arrive)], **claim(witness))


def sixty(waiting, x):
    return waiting == 60


MILLION = vd.DiscreteUniform(low=1, high=1_000_000)
SQUARES = vd.Empirical(values=[float(n * n) for n in range(500)])
NEEDLES = {
    "sixty wait": lambda **k: cell(crowded=sixty, **k),
    "sixty wait, constant service": lambda **k: cell(None, 1.0, sixty, **k),
    "sixty wait, all bounded": lambda **k: cell(
        vd.Uniform(low=0.5, high=3.5), vd.Uniform(low=0.5, high=1.5), sixty, **k
    ),
    "sixty wait, slowly": lambda **k: cell(vd.Uniform(low=0.85, high=3.15), 1.0, sixty, **k),
    "sixty wait, and a band": lambda **k: cell(
        crowded=lambda waiting, x: waiting == 60 and 0.41 < x * 1.1 < 0.410001, **k
    ),
    "last millionth": lambda **k: draws(lambda x, *_: x > 0.999999, **k),
    "band": lambda **k: draws(lambda x, *_: abs(3 * x - 1.3) < 1e-7, **k),
    "one of a million": lambda **k: draws(lambda x, *_: 3 * x + 1 == 2_121_214, MILLION, **k),
    "remainder": lambda **k: draws(lambda x, *_: x % 99_991 == 7 and x > 500_000, MILLION, **k),
    "two draws": lambda **k: draws(lambda x, y, *_: 0 < x - 2 * y - 0.1 < 1e-7, **k),
    "successive draws": lambda **k: draws(lambda x, y, _, last: x == last + 12_345, MILLION, **k),
    "product": lambda **k: draws(lambda x, y, *_: abs(x * y - 0.777) < 1e-8, **k),
    "curve": lambda **k: draws(lambda x, *_: abs(math.exp(3 * x) - 11) < 1e-7, **k),
    "time and a draw": lambda **k: draws(lambda x, _, now, z: abs(now - 9 * x - 20) < 1e-7, **k),
    "long wait": lambda **k: cell(late=lambda wait: wait > 1000, **k),
    "long wait in a band": lambda **k: cell(late=lambda wait: 0 < 2 * wait - 2001 < 1e-4, **k),
    "tie": tie,
    "race": race,
    "two queues": timed_line,
    "streak": streak,
    "reneging": reneging,
    "balking": balking,
    "ratio": lambda **k: draws(
        lambda x, y, *_: abs(x / y - 777) < 1e-5, vd.Lognormal(mean=3, sd=2), **k
    ),
    "long list": lambda **k: draws(
        lambda x, y, *_: 0 < x - 9_000 * y - 140_000 < 1e-3, SQUARES, **k
    ),
    "rounded": lambda **k: draws(lambda x, *_: int(x * 1e6) * 2 == 1_234_566, **k),
    "counts": lambda **k: draws(
        lambda x, y, *_: x * 100 + y == 3_117, vd.Poisson(mean=12), vd.Poisson(mean=3), **k
    ),
    "time of day": lambda **k: draws(
        lambda x, y, now, _: now > 50 and 0 < now % 24 - 7.3 < 1e-6, **k
    ),
    "late": lambda **k: draws(lambda x, y, now, _: 0 < now - 1000 - 3 * x < 1e-6, **k),
}


def searched(model, name="rare"):
    """The first run on the reference kernel that this search alone makes show `name`."""
    inquiry, found = Inquiry(model, 120, 0, None), []
    inquiry.open = {name}

    def note(play):
        if name in play.hits:
            found.append(play)
            inquiry.open = set()

    inquiry.admit, search = note, GuidedSearch(inquiry)
    for depth in range(5):
        search(depth)
    assert not inquiry.obstacles
    return found[0] if found else None


if __name__ == "__main__":
    for name, build in NEEDLES.items():
        began = time.process_time()
        assert searched(build())
        print(f"{name:32}{time.process_time() - began:.2f}")
