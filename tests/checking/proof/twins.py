"""Models that hold, each with a twin: `broken=True` makes one small mistake that a run can show."""

import enum
import math
from typing import Annotated

import icontract
from attrs import evolve, frozen

import verides as vd

gap, work = vd.Exponential(mean=2.0), vd.Exponential(mean=1.5)
TWINS = {}


def twin(breaks):
    """`breaks` names a property that the broken twin violates."""

    def listed(build):
        TWINS[build.__name__] = build, breaks
        return build

    return listed


@frozen
class Cell:
    waiting: vd.Queue[float] = vd.Queue()
    busy: vd.Count = 0
    arrived: vd.Count = 0
    done: vd.Count = 0


@twin("within capacity")
def milling(broken=False, machines=1):
    def arrive(s, now):
        s = evolve(s, arrived=s.arrived + 1)
        again = vd.schedule(arrive, after=gap)
        if s.busy < machines + broken:
            return evolve(s, busy=s.busy + 1), [again, vd.schedule(finish, now, after=work)]
        return evolve(s, waiting=s.waiting.push(now)), [again]

    @icontract.require(lambda s: s.busy > 0)
    def finish(s, now, since):
        assert now - since >= 0
        s = evolve(s, done=s.done + 1)
        stay = vd.observe("time_in_system", now - since)
        if s.waiting:
            job, rest = s.waiting.pop()
            return evolve(s, waiting=rest), [stay, vd.schedule(finish, job, after=work)]
        return evolve(s, busy=s.busy - 1), [stay]

    return vd.Model(
        initial=Cell(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "within capacity": lambda s: s.busy <= machines,
            "no job is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: not s.waiting or s.busy == machines,
        },
        averages={"utilization": lambda s: s.busy / machines, "queue": lambda s: len(s.waiting)},
    )


@frozen
class Counts:
    waiting: vd.Count = 0
    busy: Annotated[vd.Count, vd.Capacity(1)] = 0


@twin("Counts.busy is within capacity")
def separate_start(broken=False):
    """Safe by priority alone: a start that is due goes before the next arrival."""

    def arrive(s, now):
        again = vd.schedule(arrive, after=vd.Discrete(chances={1: 0.5, 2: 0.5}))
        return evolve(s, waiting=s.waiting + 1), [again] if s.busy else [again, vd.schedule(begin)]

    def begin(s, now):
        return Counts(s.waiting - 1, s.busy + 1), [vd.schedule(finish, after=2)]

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), [vd.schedule(begin)] if s.waiting else []

    return vd.Model(
        initial=Counts(),
        events=[finish, arrive, begin] if broken else [begin, finish, arrive],
        start=[vd.schedule(arrive)],
        settled={"never idle while work waits": lambda s: s.busy == 1 or not s.waiting},
        averages={"queue": lambda s: s.waiting},
    )


@twin("never idle while work waits")
def activity(broken=False):
    def arrive(s, now):
        return evolve(s, waiting=s.waiting + 1), [vd.schedule(arrive, after=gap)]

    def begin(s, now):
        return Counts(s.waiting - 1, s.busy + 1), [vd.schedule(finish, after=work)]

    def finish(s, now):
        return evolve(s, busy=s.busy - 1), []

    return vd.Model(
        initial=Counts(),
        events=[finish, arrive, vd.when(lambda s: s.waiting > broken and not s.busy, begin)],
        start=[vd.schedule(arrive)],
        settled={"never idle while work waits": lambda s: s.busy == 1 or not s.waiting},
    )


@twin("time advances")
def zero_delays(broken=False):
    def batch(s, now):
        return evolve(s, waiting=5), [vd.schedule(batch, after=1), vd.schedule(unload)]

    def unload(s, now):
        if not s.waiting:
            return s, []
        return evolve(s, waiting=s.waiting - (s.waiting > broken)), [vd.schedule(unload)]

    return vd.Model(
        initial=Counts(), events=[unload, batch], start=[vd.schedule(batch)], burst_limit=100
    )


@twin("time advances")
def short_delay(broken=False):
    def tick(s, now):
        return s, [vd.schedule(tick, after=0.5 if broken else 0.51)]

    return vd.Model(
        initial=0, events=[tick], start=[vd.schedule(tick)], resolution=1, burst_limit=100
    )


class Mode(enum.Enum):
    IDLE = enum.auto()
    BUSY = enum.auto()
    DOWN = enum.auto()


@frozen
class Shop:
    machines: tuple[Mode, ...]
    waiting: vd.Queue[float] = vd.Queue()
    arrived: vd.Count = 0
    done: vd.Count = 0


def with_mode(s, i, mode):
    return evolve(s, machines=tuple(mode if j == i else m for j, m in enumerate(s.machines)))


@twin("precondition of finish")
def shop(broken=False, size=2):
    def dispatch(s, effects):
        for i in range(size):
            if s.machines[i] is Mode.IDLE and s.waiting:
                since, rest = s.waiting.pop()
                s = with_mode(evolve(s, waiting=rest), i, Mode.BUSY)
                effects.append(vd.schedule(finish, i, since, after=work))
        return s, effects

    def arrive(s, now):
        s = evolve(s, waiting=s.waiting.push(now), arrived=s.arrived + 1)
        return dispatch(s, [vd.schedule(arrive, after=gap)])

    @icontract.require(lambda s, i: s.machines[i] is Mode.BUSY)
    def finish(s, now, i, since):
        s = with_mode(evolve(s, done=s.done + 1), i, Mode.IDLE)
        return dispatch(s, [vd.observe("stay", now - since)])

    def fail(s, now, i):
        effects = [vd.schedule(repair, i, after=work)]
        if s.machines[i] is Mode.BUSY:
            s = evolve(s, waiting=s.waiting.push(now))
            effects += [] if broken else [vd.cancel(finish, i)]
        return dispatch(with_mode(s, i, Mode.DOWN), effects)

    @icontract.require(lambda s, i: s.machines[i] is Mode.DOWN)
    def repair(s, now, i):
        return dispatch(with_mode(s, i, Mode.IDLE), [vd.schedule(fail, i, after=gap)])

    return vd.Model(
        initial=Shop((Mode.IDLE,) * size),
        events=[finish, repair, fail, arrive],
        start=[vd.schedule(arrive), *(vd.schedule(fail, i, after=gap) for i in range(size))],
        invariants={
            "no job is lost": lambda s: (
                s.arrived == s.done + len(s.waiting) + sum(m is Mode.BUSY for m in s.machines)
            ),
            "never idle while work waits": lambda s: not s.waiting or Mode.IDLE not in s.machines,
        },
    )


@twin("never idle while work waits")
def dispatch_loop(broken=False):
    """A loop of unknown length, whose effects are gathered and then applied."""

    def dispatch(s, effects):
        while len(s.waiting) > broken and s.busy < 50:
            since, rest = s.waiting.pop()
            s = evolve(s, waiting=rest, busy=s.busy + 1)
            effects.append(vd.schedule(finish, since, after=work))
        return s, effects

    def arrive(s, now, *, size=vd.draw(vd.Poisson(mean=3))):
        for _ in range(size):
            s = evolve(s, waiting=s.waiting.push(now), arrived=s.arrived + 1)
        return dispatch(s, [vd.schedule(arrive, after=gap)])

    def finish(s, now, since):
        s = evolve(s, busy=s.busy - 1, done=s.done + 1)
        return dispatch(s, [vd.observe("stay", now - since)])

    return vd.Model(
        initial=Cell(),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "one finish for each": lambda s, pending: pending(finish) == s.busy <= 50,
            "no job is lost": lambda s: s.arrived == s.done + s.busy + len(s.waiting),
            "never idle while work waits": lambda s: not s.waiting or s.busy == 50,
        },
    )


@frozen
class Line:
    stations: tuple[Cell, ...]


@twin("no job is lost")
def line(broken=False, size=3):
    def put(s, i, cell):
        return Line((*s.stations[:i], cell, *s.stations[i + 1 :]))

    def admit(s, i, since):
        cell = evolve(s.stations[i], arrived=s.stations[i].arrived + 1)
        if cell.busy:
            return put(s, i, evolve(cell, waiting=cell.waiting.push(since))), []
        return put(s, i, evolve(cell, busy=1)), [vd.schedule(finishes[i], since, after=work)]

    def arrive(s, now):
        s, effects = admit(s, 0, now)
        return s, [*effects, vd.schedule(arrive, after=gap)]

    def station(i):
        def finish(s, now, since):
            cell, effects = evolve(s.stations[i], done=s.stations[i].done + 1), []
            if cell.waiting:
                job, rest = cell.waiting.pop()
                s = put(s, i, evolve(cell, waiting=rest))
                effects.append(vd.schedule(finishes[i], job, after=work))
            else:
                s = put(s, i, evolve(cell, busy=cell.busy - 1))
            if i == size - 1:
                return s, [*effects, vd.observe("stay", now - since)]
            if broken and len(s.stations[i + 1].waiting) == 3:
                return s, effects
            s, more = admit(s, i + 1, since)
            return s, effects + more

        finish.__name__ = f"finish_{i}"
        return finish

    finishes = tuple(map(station, range(size)))
    return vd.Model(
        initial=Line((Cell(),) * size),
        events=[*finishes, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "no job is lost": lambda s: (
                s.stations[0].arrived
                == s.stations[-1].done + sum(c.busy + len(c.waiting) for c in s.stations)
            ),
            "never idle while work waits": lambda s: all(
                c.busy == 1 or not c.waiting for c in s.stations
            ),
        },
    )


@frozen
class Job:
    size: vd.Count
    born: float


@frozen
class Backlog:
    jobs: vd.Queue[Job] = vd.Queue()
    load: vd.Count = 0
    waited: float = 0.0


@twin("the load adds up")
def backlog(broken=False):
    def arrive(s, now, *, size=vd.draw(vd.DiscreteUniform(low=1, high=4))):
        s = evolve(s, jobs=s.jobs.push(Job(size, now)), load=s.load + size)
        return s, [vd.schedule(arrive, after=gap)]

    def serve(s, now):
        job, rest = s.jobs.pop()
        waited = s.waited + (now - job.born) / job.size
        return Backlog(rest, s.load - (min(job.size, 3) if broken else job.size), waited), []

    return vd.Model(
        initial=Backlog(),
        events=[arrive, vd.when(lambda s: len(s.jobs) > 0, serve, after=work)],
        start=[vd.schedule(arrive)],
        invariants={
            "the load adds up": lambda s: s.load == sum(job.size for job in s.jobs),
            "no job is empty": lambda s: all(job.size > 0 for job in s.jobs),
            "waiting is never negative": lambda s: s.waited >= 0,
        },
        averages={"waited": lambda s: s.waited},
    )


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
