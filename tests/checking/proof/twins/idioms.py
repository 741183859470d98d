"""Twins in everyday Python: tuples as lines, loops that hand out work, and lists of effects."""

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.register import gap, twin, work


def again(event):
    return vd.schedule(event, after=gap)


@frozen
class Line:
    items: tuple[int, ...] = ()
    total: int = 0


def joining(*others, invariants):
    def join(s, now, *, size=vd.draw(vd.DiscreteUniform(low=1, high=90))):
        return Line((*s.items, size), s.total + size) if len(s.items) < 4 else s, [again(join)]

    events = [join, *others]
    return vd.Model(
        initial=Line(), events=events, start=[*map(again, events)], invariants=invariants
    )


TOTALS = {"adds up": lambda s: s.total == sum(s.items), "no debt": lambda s: s.total >= 0}


@twin("adds up")
def head_and_tail(broken=False):
    def serve(s, now):
        if s.items:
            s = Line(s.items[1:], s.total - s.items[-1 if broken else 0])
        return s, [again(serve)]

    return joining(serve, invariants=TOTALS)


@twin("adds up")
def cut_from_the_middle(broken=False):
    def serve(s, now):
        if s.items:
            at = len(s.items) // 2
            rest = s.items[:at] + s.items[at + 1 :]
            s = Line(rest, s.total - s.items[at - broken])
        return s, [again(serve)]

    return joining(serve, invariants=TOTALS)


@twin("no debt")
def overdrawn(broken=False):
    def serve(s, now):
        if s.items:
            size = s.items[0]
            s = Line(s.items[1:], s.total - size)
            if broken and size > 60:
                s = Line((*s.items, -size), s.total - size)
        return s, [again(serve)]

    return joining(serve, invariants=TOTALS)


@twin("fits")
def filtered(broken=False):
    def sift(s, now):
        kept = [size for size in s.items if size % 2]
        return Line(tuple(kept + [1] * broken)), [again(sift)]

    return joining(sift, invariants={"fits": lambda s: len(s.items) <= 4})


@twin("gains nothing")
def filtered_sum(broken=False):
    def sift(s, now):
        return Line(tuple(size + broken for size in s.items if size > 30), s.total), [again(sift)]

    return joining(sift, invariants={"gains nothing": lambda s: sum(s.items) <= s.total})


@twin("no run-time error in use")
def looked_for_twice(broken=False):
    def use(s, now, *, wanted=vd.draw(vd.DiscreteUniform(low=1, high=90))):
        if wanted in s.items:
            s = Line(s.items, s.items.index(wanted + broken))
        return s, [again(use)]

    return joining(use, invariants={})


@frozen
class Lock:
    readers: int = 0
    writer: bool = False
    line: vd.Queue[bool] = vd.Queue()


@twin("exclusion")
def granting_loop(broken=False):
    def granted(s):
        while s.line and not s.writer:
            writes, rest = s.line.pop()
            if writes and s.readers > broken:
                break
            s = Lock(s.readers + (not writes), writes, rest)
        return s

    def ask(s, now, *, writes=vd.draw(vd.Bernoulli(p=0.3))):
        return granted(evolve(s, line=s.line.push(writes))), [again(ask)]

    def release(s, now):
        return granted(Lock(max(s.readers - 1, 0), False, s.line)), [again(release)]

    return vd.Model(
        initial=Lock(),
        events=[ask, release],
        start=[again(ask), again(release)],
        invariants={"exclusion": lambda s: not (s.writer and s.readers)},
    )


@twin("precondition of timeout")
def shuttle(broken=False):
    def leave(s, now):
        return (), [vd.cancel(timeout)] * (not broken) + [vd.observe("wait", now - t) for t in s]

    def arrive(s, now):
        if len(s) == 2:
            s, effects = leave(s, now)
            return s, [*effects, again(arrive)]
        return (*s, now), [again(arrive)] + [vd.schedule(timeout, after=work)] * (not s)

    @icontract.require(lambda s: len(s) > 0)
    def timeout(s, now):
        return leave(s, now)

    return vd.Model(initial=(), events=[timeout, arrive], start=[again(arrive)])


@frozen
class Shelf:
    lots: tuple[int, ...] = ()
    ordered: bool = True


@twin("never overstocked")
def lots_on_a_shelf(broken=False):
    def deliver(s, now, *, size=vd.draw(vd.DiscreteUniform(low=20, high=40))):
        return Shelf((*s.lots, size, size), False), []

    def sell(s, now):
        s = Shelf(s.lots[1:], s.ordered)
        if not s.ordered and sum(s.lots) <= 25 + 10 * broken:
            return Shelf(s.lots, True), [again(sell), vd.schedule(deliver, after=work)]
        return s, [again(sell)]

    return vd.Model(
        initial=Shelf(),
        events=[deliver, sell],
        start=[again(deliver), again(sell)],
        invariants={"never overstocked": lambda s: sum(s.lots) <= 105},
    )


@frozen
class Town:
    well: int = 5
    ill: int = 1


@twin("nobody falls ill twice")
def mass_action(broken=False):
    def next_case(s):
        rate = 0.3 * (s.well + broken) * s.ill / 6
        return [vd.schedule(infect, after=vd.Exponential(rate=rate))] if rate > 0 else []

    def infect(s, now):
        s = Town(s.well - 1, s.ill + 1)
        return s, next_case(s)

    return vd.Model(
        initial=Town(),
        events=[infect],
        start=next_case(Town()),
        invariants={"nobody falls ill twice": lambda s: s.well >= 0},
    )
