"""A second simulator of flows, written from docs/flows.md in plain mutable Python.

It reads the steps as they were written, and shares no code with the lowering. It knows nothing of
chance, so every value is a constant or a function of the entity, and attributes are listed.
"""

import heapq
import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from types import SimpleNamespace

from verides.flow import Pool, Timetable
from verides.flow import steps as kinds

SET_GOING, TIMETABLE, DELAY, PATIENCE, FAILURE, ARRIVAL = range(6)


@dataclass
class EndOfUse:
    rank: tuple


@dataclass(eq=False)
class Entity:
    attributes: dict
    born: float
    source: object
    """None for a batch or a repair."""
    todo: list
    defers: bool = False
    then: object = None
    grants: list = field(default_factory=list)
    finished: list = field(default_factory=list)
    """The grants of a `use` that is over, which it keeps if it is blocked."""
    timer: list | None = None
    working: bool = False
    life: object = None


@dataclass(eq=False)
class Request:
    entity: Entity
    step: object
    needs: dict
    rank: tuple
    since: float
    again: bool = False


@dataclass(eq=False)
class Grant:
    request: Request
    pool: str
    units: int


class Oracle:
    def __init__(self, chart, until):
        self.now, self.until, self.calendar, self.serial = 0, until, [], count()
        self.pools = {each.name: each for each in chart.shared if isinstance(each, Pool)}
        self.on_duty, self.down, self.wear = {}, Counter(), {}
        self.entities, self.queue, self.blocked = [], [], []
        self.gathering, self.seen = defaultdict(list), defaultdict(list)
        for pool in self.pools.values():
            self.plan_shifts(pool)
            for failure in pool.fails:
                self.wear[pool.name, failure] = SimpleNamespace(left=failure.gap, timer=None)
        for source in chart.sources:
            for number, time in enumerate(source.times):
                self.at(time, ARRIVAL, self.arrive, source, number)

    def run(self):
        """What was observed, by the name of its measure."""
        while True:
            if not self.is_changing_shifts():
                self.unblock()
            self.run_failure_clocks()
            while self.calendar and self.calendar[0][3] is None:
                heapq.heappop(self.calendar)
            due = self.calendar[0][0] if self.calendar else math.inf
            if due > self.now and self.evict_or_preempt():
                continue
            if due > self.until:
                return self.seen
            self.now, _, _, action, arguments = heapq.heappop(self.calendar)
            action(*arguments)

    def at(self, time, rank, action, *arguments):
        entry = [time, rank, next(self.serial), action, arguments]
        heapq.heappush(self.calendar, entry)
        return entry

    def value(self, given, entity):
        return given(SimpleNamespace(**entity.attributes), None) if callable(given) else given

    def observe(self, name, entity, value):
        if entity.source:
            self.seen[f"{name}[{self.value(entity.source.by, entity)}]"].append(value)

    # Entities

    def arrive(self, source, number):
        attributes = {name: given.values[number] for name, given in source.attributes.items()}
        self.begin(Entity(attributes, self.now, source, [*source.steps, kinds.Leave(None)]))

    def begin(self, entity):
        self.entities.append(entity)
        entity.life = self.live(entity)
        self.wake(entity)

    def wake(self, entity, news=None):
        self.stop_timer(entity)
        with suppress(StopIteration):
            entity.life.send(news)

    def stop_timer(self, entity):
        if entity.timer:
            entity.timer[3] = entity.timer = None

    def set_going(self, entity):
        """It begins a delay at once, and any other step when the one who is moving has to wait."""
        entity.defers = True
        self.wake(entity)

    def live(self, entity):
        while entity.todo:
            step = entity.todo.pop(0)
            if entity.defers and not isinstance(step, kinds.Delay):
                entity.timer = self.at(self.now, SET_GOING, self.wake, entity)
                yield
            entity.defers = False
            yield from self.take(entity, step)

    def take(self, entity, step):
        if not isinstance(step, kinds.Seize | kinds.When | kinds.Repeat):
            self.release(entity, entity.finished)
        match step:
            case kinds.Seize():
                yield from self.seize(entity, step)
            case kinds.Delay():
                yield from self.work(entity, step.time)
            case EndOfUse():
                entity.finished = [g for g in entity.grants if g.request.rank == step.rank]
            case kinds.Release():
                self.release(entity, [g for g in entity.grants if g.pool == step.pool.name])
            case kinds.When():
                entity.todo[:0] = step.steps if self.value(step.test, entity) else step.otherwise
            case kinds.Repeat():
                entity.todo[:0] = step.steps * self.value(step.times, entity)
            case kinds.Split():
                for _ in range(step.into - 1):
                    todo = list(entity.todo)
                    self.begin(Entity(entity.attributes, entity.born, entity.source, todo, True))
            case kinds.Batch():
                yield from self.gather(entity, step)
            case kinds.Leave():
                self.leave(entity, step)
            case _:
                raise NotImplementedError(step)

    def leave(self, entity, step):
        entity.todo.clear()
        if entity.source:
            name = step.name or entity.source.title
            self.observe(f"{name}.time", entity, self.now - entity.born)
        self.release(entity, entity.grants)
        self.entities.remove(entity)
        if entity.then:
            entity.then(step)

    def gather(self, entity, step):
        members = self.gathering[step]
        members.append(entity)
        if len(members) == step.size:
            self.stop_timer(members[0])
            self.set_off(step)
        elif len(members) == 1 and step.patience is not None:
            entity.timer = self.at(self.now + step.patience, PATIENCE, self.set_off, step)
        yield

    def set_off(self, step):
        members = self.gathering.pop(step)

        def part(way_out):
            for member in members:
                member.todo[:0] = [way_out] if way_out.name else []
                self.set_going(member)

        todo = [*step.steps, kinds.Leave(None)]
        self.begin(Entity(members[-1].attributes, self.now, None, todo, True, part))

    def work(self, entity, time):
        whole = left = self.value(time, entity)
        while True:
            end, entity.working = self.now + left, True
            entity.timer = self.at(end, DELAY, self.wake, entity)
            news = yield
            entity.working = False
            if news is None:
                return
            grant, rework = news
            left = end - self.now if rework == "resume" else whole
            if not isinstance(rework, str):
                entity.grants.remove(grant)
                entity.todo[:0], entity.defers = rework, True
                return
            old = grant.request
            request = Request(entity, old.step, {grant.pool: grant.units}, old.rank, self.now, True)
            entity.grants.remove(grant)
            self.queue.append(request)
            yield

    # Pools

    def plan_shifts(self, pool):
        table = pool.units
        if not isinstance(table, Timetable):
            self.on_duty[pool.name] = table
            return
        self.on_duty[pool.name], start = table.values[0], 0
        while start <= self.until:
            for time, units in zip(table.times, table.values, strict=True):
                self.at(start + time, TIMETABLE, self.change_shift, pool.name, units)
            start += table.period

    def change_shift(self, pool, units):
        self.on_duty[pool] = units
        if not self.is_changing_shifts():
            self.serve()

    def is_changing_shifts(self):
        return any(entry[:2] == [self.now, TIMETABLE] for entry in self.calendar)

    def grants(self, pool):
        return [grant for each in self.entities for grant in each.grants if grant.pool == pool]

    def free(self, pool):
        return max(0, self.on_duty[pool] - self.down[pool]) - self.busy(pool)

    def busy(self, pool):
        return sum(grant.units for grant in self.grants(pool))

    def waiting(self, pool):
        return sorted((r for r in self.queue if pool in r.needs), key=lambda r: r.rank)

    def can_serve(self, request):
        fits = all(units <= self.free(pool) for pool, units in request.needs.items())
        return fits and not self.is_held_up(request)

    def is_held_up(self, request):
        return any(
            other.rank < request.rank and other.needs[pool] > self.free(pool)
            for pool in request.needs
            if not self.pools[pool].overtaking
            for other in self.waiting(pool)
        )

    def full(self, request):
        pools = (self.pools[name] for name in request.needs)
        return [p for p in pools if len(self.waiting(p.name)) >= p.room]

    def seize(self, entity, step):
        needs = {pool.name: self.value(units, entity) for pool, units in step.needs}
        request, may_balk = Request(entity, step, needs, self.rank(entity, step), self.now), True
        if self.is_blocked(request):
            if self.value(step.balk, entity):
                entity.todo[:0] = step.balked
                return
            self.blocked.append(request)
            may_balk = False
            yield
        blocks = any(pool.full == "block" and pool.room < math.inf for pool, _ in step.needs)
        self.release(entity, entity.finished, unblocks=not blocks)
        request.rank, request.since = self.rank(entity, step), self.now
        way_out = None
        if self.can_serve(request):
            self.grant(request)
        elif may_balk and not self.victim_for(request) and self.value(step.balk, entity):
            way_out = step.balked
        elif any(p.full == "lose" for p in self.full(request)) and not self.victim_for(request):
            way_out = step.lost
        else:
            self.join(request)
            if (yield) == "reneged":
                self.queue.remove(request)
                self.serve()
                way_out = step.reneged
        if not entity.defers and (way_out is not None or step.time is None):
            self.unblock()
        if way_out is not None:
            entity.todo[:0] = way_out
        elif step.time is not None:
            entity.todo[:0] = kinds.Delay(step.time), EndOfUse(request.rank)

    def is_blocked(self, request):
        return any(
            self.waiting(pool.name) or request.needs[pool.name] > self.free(pool.name)
            for pool in self.full(request)
            if pool.full == "block"
        )

    def rank(self, entity, step):
        sign = -1 if step.needs[0][0].order == "lifo" else 1
        return self.value(step.priority, entity), sign * next(self.serial)

    def join(self, request):
        entity = request.entity
        self.queue.append(request)
        if (patience := self.value(request.step.patience, entity)) is not None:
            entity.timer = self.at(self.now + patience, PATIENCE, self.wake, entity, "reneged")

    def grant(self, request):
        for pool, units in request.needs.items():
            request.entity.grants.append(Grant(request, pool, units))
            if not request.again:
                self.observe(f"{pool}.wait", request.entity, self.now - request.since)

    def release(self, entity, grants, unblocks=True):
        gone, entity.finished = list(grants), []
        entity.grants = [grant for grant in entity.grants if grant not in gone]
        if gone:
            self.serve()
        if gone and unblocks:
            self.unblock()

    def serve(self):
        while ready := [request for request in self.queue if self.can_serve(request)]:
            request = min(ready, key=lambda r: r.rank)
            self.queue.remove(request)
            self.grant(request)
            self.wake(request.entity) if request.again else self.set_going(request.entity)

    def unblock(self):
        for request in self.blocked:
            if not self.is_blocked(request):
                self.blocked.remove(request)
                self.set_going(request.entity)
                return self.unblock()

    # Interruptions

    def victims(self, pool):
        """The least urgent first, and among equals the last to have asked."""
        found = [grant for grant in self.grants(pool) if grant.request.entity.working]
        return sorted(found, key=lambda g: (-g.request.rank[0], -abs(g.request.rank[1])))

    def interrupt(self, victim, rework):
        self.wake(victim.request.entity, (victim, rework))
        self.serve()

    def evict_or_preempt(self):
        for name, pool in self.pools.items():
            if self.free(name) < 0 and (victims := self.victims(name)):
                struck = [failure.work for failure in pool.fails if self.down[name]]
                if struck or pool.off_shift == "evict":
                    self.interrupt(victims[0], struck[0] if struck else pool.evicted)
                    return True
            for request in self.waiting(name):
                if (victim := self.victim_for(request)) and victim.pool == name:
                    self.interrupt(victim, victim.request.step.preempted)
                    return True
        return False

    def victim_for(self, request):
        """Nobody is pre-empted unless that will get the request served."""
        short = [pool for pool, units in request.needs.items() if units > self.free(pool)]
        if len(short) != 1 or self.is_held_up(request):
            return None
        victims = [
            grant
            for grant in self.victims(short[0])
            if grant.request.step.preempted is not None and grant.request.rank[0] > request.rank[0]
        ]
        enough = request.needs[short[0]] <= self.free(short[0]) + sum(g.units for g in victims)
        return victims[0] if enough else None

    def run_failure_clocks(self):
        """Only for a pool of one unit: in a larger one, chance picks the unit."""
        for order, ((pool, failure), wear) in enumerate(self.wear.items()):
            in_play = self.on_duty[pool] and (failure.clock == "on duty" or self.busy(pool))
            if in_play and not self.down[pool]:
                due, rank = self.now + wear.left, FAILURE + order / len(self.wear)
                wear.timer = wear.timer or self.at(due, rank, self.fail, pool, failure)
            elif wear.timer:
                wear.left, wear.timer[3], wear.timer = wear.timer[0] - self.now, None, None

    def fail(self, pool, failure):
        def mended(_):
            self.down[pool] -= 1
            self.serve()

        self.wear[pool, failure] = SimpleNamespace(left=failure.gap, timer=None)
        self.down[pool] += 1
        for victim in self.victims(pool):
            self.interrupt(victim, failure.work)
        self.begin(Entity({}, self.now, None, [*failure.repair, kinds.Leave(None)], True, mended))
