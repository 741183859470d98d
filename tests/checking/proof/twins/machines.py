"""Twins with a row of machines or stations."""

import enum

import icontract
from attrs import evolve, frozen

import verides as vd
from tests.checking.proof.twins.queues import Cell
from tests.checking.proof.twins.register import gap, twin, work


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


class Phase(enum.Enum):
    IDLE = enum.auto()
    WORKING = enum.auto()
    BLOCKED = enum.auto()


@frozen
class Transfer:
    phases: vd.Array[Phase]
    buffers: vd.Array[int]
    made: vd.Count = 0
    started: vd.Count = 0


@twin("buffers hold two")
def blocking_line(broken=False, size=3):
    def settle(s):
        effects = []
        for i in reversed(range(size)):
            if s.phases[i] is Phase.BLOCKED and s.buffers[i + 1] < 2 + broken:
                buffers = s.buffers.set(i + 1, s.buffers[i + 1] + 1)
                s = evolve(s, phases=s.phases.set(i, Phase.IDLE), buffers=buffers)
            if s.phases[i] is Phase.IDLE and s.buffers[i] > 0:
                buffers = s.buffers.set(i, s.buffers[i] - 1)
                s = evolve(s, phases=s.phases.set(i, Phase.WORKING), buffers=buffers)
                effects.append(vd.schedule(finish, i, after=work))
        return s, effects

    def arrive(s, now):
        s, effects = settle(
            evolve(s, buffers=s.buffers.set(0, s.buffers[0] + 1), started=s.started + 1)
        )
        return s, [*effects, vd.schedule(arrive, after=gap)]

    @icontract.require(lambda s, i: s.phases[i] is Phase.WORKING)
    def finish(s, now, i):
        if i == size - 1:
            return settle(evolve(s, phases=s.phases.set(i, Phase.IDLE), made=s.made + 1))
        return settle(evolve(s, phases=s.phases.set(i, Phase.BLOCKED)))

    return vd.Model(
        initial=Transfer(vd.Array([Phase.IDLE] * size), vd.Array([0] * size)),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "buffers hold two": lambda s: all(0 <= s.buffers[i] <= 2 for i in range(1, size)),
            "no part is lost": lambda s: (
                s.started == s.made + sum(s.buffers) + sum(p is not Phase.IDLE for p in s.phases)
            ),
        },
    )


@frozen
class Floor:
    phases: vd.Array[Phase]
    waiting: vd.Queue[float] = vd.Queue()


@twin("never idle while work waits")
def first_idle(broken=False, size=3):
    def dispatch(s, now, effects):
        while len(s.waiting) > broken and Phase.IDLE in s.phases:
            i = s.phases.index(Phase.IDLE)
            since, rest = s.waiting.pop()
            s = Floor(s.phases.set(i, Phase.WORKING), rest)
            effects += [vd.observe("wait", now - since), vd.schedule(finish, i, after=work)]
        return s, effects

    def arrive(s, now):
        s = evolve(s, waiting=s.waiting.push(now))
        return dispatch(s, now, [vd.schedule(arrive, after=gap)])

    @icontract.require(lambda s, i: s.phases[i] is Phase.WORKING)
    def finish(s, now, i):
        return dispatch(evolve(s, phases=s.phases.set(i, Phase.IDLE)), now, [])

    return vd.Model(
        initial=Floor(vd.Array([Phase.IDLE] * size)),
        events=[finish, arrive],
        start=[vd.schedule(arrive)],
        invariants={
            "never idle while work waits": lambda s: not s.waiting or Phase.IDLE not in s.phases
        },
    )
