"""Twins that turn on what is pending: cancelling, timers, ties and remaining times."""

import math

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.machines import Mode
from tests.checking.proof.twins.queues import Cell, Counts, Job, milling
from tests.checking.proof.twins.register import gap, twin, work


@frozen
class Server:
    job: Job | None = None
    up: bool = True


@twin("no run-time error in finish")
def preemption(broken=False):
    def arrive(s, now):
        again = vd.schedule(arrive, after=gap)
        if s.job or not s.up:
            return s, [again]
        return evolve(s, job=Job(1, now)), [again, vd.schedule(finish, after=work)]

    def finish(s, now):
        assert s.up
        return evolve(s, job=None), [vd.observe("stay", now - s.job.born)]

    def fail(s, now):
        effects = [vd.schedule(repair, after=work)]
        return evolve(s, up=False), effects if broken else [*effects, vd.pause(finish)]

    def repair(s, now):
        return evolve(s, up=True), [vd.resume(finish), vd.schedule(fail, after=gap)]

    return vd.Model(
        initial=Server(),
        events=[finish, repair, fail, arrive],
        start=[vd.schedule(arrive), vd.schedule(fail, after=gap)],
        invariants={
            "paused only while down": lambda s, pending: pending(finish, paused=True) <= (not s.up)
        },
    )


@twin("all are served")
def closing(broken=False):
    """An event with an infinite delay stays pending, and yet the run is at its end."""

    def arrive(s, now):
        effects = [vd.schedule(finish, after=math.inf if broken and s.arrived == 7 else 3.0)]
        effects += [vd.schedule(arrive, after=gap)] if s.arrived < 19 else []
        return evolve(s, arrived=s.arrived + 1), effects

    def finish(s, now):
        return evolve(s, done=s.done + 1), []

    return vd.Model(
        initial=Cell(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        at_end={"all are served": lambda s: s.done == 20},
    )


@twin("no more than ten")
def stopping(broken=False):
    def tick(s, now):
        return s + 1, [vd.schedule(tick, after=1), *([vd.stop()] if s == 9 + broken else [])]

    return vd.Model(
        initial=0,
        events=[tick],
        start=[vd.schedule(tick)],
        invariants={"no more than ten": lambda s: s <= 10},
    )


@frozen
class Pool:
    up: vd.Count = 4
    down: vd.Count = 0


@twin("Pool.down is never negative")
def timers(broken=False):
    def fail(s, now):
        return Pool(s.up - 1, s.down + 1), []

    def repair(s, now):
        return Pool(s.up + 1, s.down - 1), []

    return vd.Model(
        initial=Pool(),
        events=[
            vd.when(lambda s: True, fail, after=gap, degree=lambda s: s.up),
            vd.when(lambda s: s.down > -broken, repair, after=work, memory="age"),
        ],
        invariants={"one timer each": lambda s, pending: pending(fail) + s.down == 4},
        at_end={"it never ends": lambda s: False},
    )


@frozen
class Table:
    forks: tuple[bool, ...] = (True,) * 3
    eating: tuple[bool, ...] = (False,) * 3


@twin("neighbours take turns")
def families(broken=False):
    def seated(s, i, eats):
        forks = tuple(not eats if j in (i, (i + 1) % 3) else f for j, f in enumerate(s.forks))
        return Table(forks, tuple(eats if j == i else e for j, e in enumerate(s.eating)))

    def eat(s, now, i):
        return seated(s, i, True), []

    def think(s, now, i):
        return seated(s, i, False), []

    return vd.Model(
        initial=Table(),
        events=[
            vd.when(lambda s, i: s.forks[i] and (broken or s.forks[(i + 1) % 3]), eat, over=3),
            vd.when(lambda s, i: s.eating[i], think, over=3, after=work),
        ],
        invariants={"neighbours take turns": lambda s: sum(s.eating) <= 1},
    )


@twin("right.within capacity")
def parts(broken=False):
    return vd.compose(left=milling(), right=milling(broken))


@frozen
class Lobby:
    waiting: vd.Queue[int] = vd.Queue()
    tickets: vd.Count = 0


@twin("no run-time error in renege")
def reneging(broken=False):
    def arrive(s, now):
        effects = [vd.schedule(arrive, after=gap), vd.schedule(renege, s.tickets, after=work)]
        return Lobby(s.waiting.push(s.tickets), s.tickets + 1), effects

    def call(s, now):
        ticket, rest = s.waiting.pop()
        return evolve(s, waiting=rest), [vd.cancel(renege, ticket + broken)]

    def renege(s, now, ticket):
        return evolve(s, waiting=s.waiting.remove(ticket)), []

    return vd.Model(
        initial=Lobby(),
        events=[renege, arrive, vd.when(lambda s: len(s.waiting) > 0, call, after=work)],
        start=[vd.schedule(arrive)],
        invariants={"one timeout each": lambda s, pending: pending(renege) == len(s.waiting)},
    )


@frozen
class Berths:
    free: vd.Queue[int] = vd.Queue([0, 1, 2])
    taken: vd.Array[bool] = vd.Array([False] * 3)


@twin("no run-time error in arrive")
def free_list(broken=False):
    def arrive(s, now):
        again = vd.schedule(arrive, after=gap)
        if not s.free:
            return s, [again]
        i, rest = s.free.pop()
        assert not s.taken[i]
        return Berths(rest, s.taken.set(i, True)), [again, vd.schedule(leave, i, after=work)]

    def leave(s, now, i):
        return Berths(s.free.push(0 if broken else i), s.taken.set(i, False)), []

    return vd.Model(initial=Berths(), events=[leave, arrive], start=[vd.schedule(arrive)])


@frozen
class Triage:
    waiting: vd.PriorityQueue[float] = vd.PriorityQueue()
    present: vd.Count = 0


@twin("Triage.present is never negative")
def triage(broken=False):
    def arrive(s, now, *, urgent=vd.draw(vd.Bernoulli(p=0.2))):
        waiting = s.waiting.push(now, 0 if urgent else 1)
        return Triage(waiting, s.present + (not (broken and urgent))), [
            vd.schedule(arrive, after=gap)
        ]

    def treat(s, now):
        since, rest = s.waiting.pop()
        return Triage(rest, s.present - 1), [vd.observe("wait", now - since)]

    return vd.Model(
        initial=Triage(),
        events=[arrive, vd.when(lambda s: len(s.waiting) > 0, treat, after=work)],
        start=[vd.schedule(arrive)],
    )


@frozen
class Stock:
    on_order: bool = False


@twin("precondition of review")
def inventory(broken=False):
    """Safe by timing alone: a delivery lands before the next review."""
    lead = vd.Uniform(low=0.5, high=1.1 if broken else 0.9)

    @icontract.require(lambda s: not s.on_order)
    def review(s, now, *, short=vd.draw(vd.Bernoulli(p=0.5))):
        order = [vd.schedule(deliver, after=lead)] if short else []
        return Stock(short), [*order, vd.schedule(review, after=1)]

    def deliver(s, now):
        return Stock(), []

    return vd.Model(initial=Stock(), events=[review, deliver], start=[vd.schedule(review)])


@twin("Counts.busy is within capacity")
def tie(broken=False):
    """Each job ends just as the next one comes, so priority decides."""

    def arrive(s, now):
        effects = [vd.schedule(arrive, after=0.3), vd.schedule(finish, after=0.3)]
        return evolve(s, busy=s.busy + 1), effects

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), []

    events = [arrive, finish] if broken else [finish, arrive]
    return vd.Model(initial=Counts(), events=events, start=[vd.schedule(arrive)])


@frozen
class Desk:
    waiting: vd.Queue[Job] = vd.Queue()
    tickets: vd.Count = 0
    open: bool = False
    blocked: bool = False


@twin("all have left")
def blocking(broken=False):
    """Its invariant needs three parts: whoever waits has a desk that is open or blocked."""

    def begin(s, effects):
        if s.waiting and not s.open and not s.blocked:
            s = evolve(s, waiting=s.waiting.pop()[1], open=True)
            effects.append(vd.schedule(finish, after=work))
        return s, effects

    def arrive(s, now):
        s = evolve(s, waiting=s.waiting.push(Job(1, now)), tickets=s.tickets + 1)
        return begin(s, [vd.schedule(arrive, after=gap)] if s.tickets < 30 else [])

    def finish(s, now, *, jams=vd.draw(vd.Bernoulli(p=0.3))):
        s = evolve(s, open=False, blocked=jams)
        return begin(s, [vd.schedule(clear, after=work)] if jams else [])

    def clear(s, now):
        s = evolve(s, blocked=False)
        return (s, []) if broken else begin(s, [])

    return vd.Model(
        initial=Desk(),
        events=[finish, clear, arrive],
        start=[vd.schedule(arrive)],
        at_end={"all have left": lambda s: not s.waiting},
    )


@frozen
class Order:
    mode: Mode


@frozen
class Bench:
    order: Order | None = None
    done: vd.Count = 0


@twin("no more than three")
def absent_enum(broken=False):
    """While there is no order, its enum is none of the members."""

    def take(s, now):
        return evolve(s, order=Order(Mode.BUSY)), [vd.schedule(finish, None, after=work)]

    def finish(s, now, previous):
        if s.order:
            order = Order(Mode.DOWN) if s.order.mode is Mode.BUSY else None
            return evolve(s, order=order), [vd.schedule(finish, s.order, after=work)]
        return Bench(done=(s.done + 1) % (4 + broken)), [vd.schedule(take, after=gap)]

    return vd.Model(
        initial=Bench(),
        events=[finish, take],
        start=[vd.schedule(take)],
        invariants={"no more than three": lambda s: s.done <= 3},
    )
