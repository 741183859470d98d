"""Many entities into one, and one into many."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from attrs import evolve

from verides.flow import steps as kinds
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Move, State, Token, Turn, added, put
from verides.flow.lowering.points import Point, Scope, Unload, Vanish
from verides.flow.mistakes import FlowError
from verides.flow.world import World
from verides.kernel.effects import cancel, schedule
from verides.kernel.values import Queue


class Member(NamedTuple):
    token: Token
    mark: Any
    """When it came or, once it has set off, the ticket of its batch."""


def _mark(member: Member) -> Any:
    return member.mark


class Group:
    """A place for members of batches."""

    def __init__(self, b: Builder, name: str, context: Context) -> None:
        self.context, self.field = context, b.plant.field(name, Queue())
        b.plant.places.append(self)

    def members(self, s: State) -> Queue[Member]:
        members: Queue[Member] = getattr(s, self.field)
        return members

    def size(self, s: State, pending: Callable[..., int]) -> int:
        return len(self.members(s))

    def total(self, s: State, hold: Hold) -> int:
        return sum(hold.amount(member.token) for member in self.members(s))

    def push(self, s: State, token: Token, mark: Any) -> State:
        return put(s, self.field, self.members(s).push(Member(token, mark)))

    def pop(self, s: State, at: int) -> tuple[State, Member]:
        member, rest = self.members(s).pop_at(at)
        return put(s, self.field, rest), member


class Bay:
    """The members who came to a batch from one point, in one context."""

    def __init__(self, batcher: Batcher, point: Point, context: Context) -> None:
        b, name = batcher.b, batcher.name
        self.point, self.context = point, context
        self.forming = Group(b, f"{name} queue", context)
        self.riding = None if batcher.step.steps is None else Group(b, f"{name} riding", context)
        self.ways: dict[Point | None, Move] = {}
        """How a member goes on: from the point at which its batch left, or else after the step."""

    def open_way(self, b: Builder, way: Point | None) -> None:
        self.ways[way] = b.pause(way or self.point.next, self.context, Turn.GRANTED)


class Batcher:
    def __init__(self, b: Builder, step: kinds.Batch[Any]) -> None:
        self.b, self.plant, self.step, self.name = b, b.plant, step, b.name(step)
        self.bays: list[Bay] = []
        self.ways: dict[Point | None, None] = {}
        self.absorbed = b.points.at(Vanish(name=self.name, place=step.place), None, Scope())
        self.waits, self.sizes = f"{self.name}.wait", f"{self.name}.size"
        b.plant.averages[f"{self.name}.queue"] = self.length
        if step.patience is not None:
            self.timeout = b.plant.event(f"{self.name}.timeout", self._time_out, Turn.PATIENCE)
        if step.steps is None:
            self.ways = dict.fromkeys((None, self.absorbed))
        else:
            b.plant.need_tickets()
            self.note = b.plant.note(self.name)
            end = b.points.at(Unload(name=self.name, place=step.place), None, Scope())
            self.set_off = b.pause(b.points.link(step.steps, end, Scope()), Context(load=self))

    def add_bay(self, point: Point, context: Context) -> Bay:
        self.bays.append(bay := Bay(self, point, context))
        for way in self.ways:
            bay.open_way(self.b, way)
        return bay

    def length(self, s: State) -> int:
        return sum(len(bay.forming.members(s)) for bay in self.bays)

    def _time_out(self, s: State, m: Moment) -> State:
        chosen, latest = -1, 0.0
        for number, bay in enumerate(self.bays):
            if (members := bay.forming.members(s)) and members[-1].mark >= latest:
                chosen, latest = number, members[-1].mark
        for number, bay in enumerate(self.bays):
            if number == chosen and bay.forming.members(s):
                return self.form(s, m, bay)
        return s

    def form(self, s: State, m: Moment, last: Bay) -> State:
        """All who wait become one. The last of them is in this bay."""
        leader = last.forming.members(s)[-1].token
        entity, born = leader.entity, leader.born
        if self.step.into is not None:
            members = [each.token.entity for bay in self.bays for each in bay.forming.members(s)]
            entity = self.step.into(members, World(self.plant, s, m.now))
        self.plant.observe(m, self.sizes, self.length(s))
        if self.step.steps is None:
            s, member = last.forming.pop(s, -1)
            self.plant.observe(m, self.waits, m.now - member.mark)
        else:
            s, ticket = self.plant.ticket(s)
        for bay in self.bays:
            while bay.forming.members(s):
                s, member = bay.forming.pop(s, 0)
                self.plant.observe(m, self.waits, m.now - member.mark)
                if bay.riding is None:
                    born = min(born, member.token.born)
                    s = bay.ways[self.absorbed](s, m, member.token)
                else:
                    s = bay.riding.push(s, member.token, ticket)
        if self.step.steps is None:
            return last.ways[None](s, m, evolve(leader, entity=entity, born=born))
        return self.set_off(s, m, put(self.plant.token(entity, m.now), self.note, ticket))

    def unloading(self, way: Point | None) -> Move:
        self.ways[way] = None
        for bay in self.bays:
            bay.open_way(self.b, way)

        def unload(s: State, m: Moment, carrier: Token) -> State:
            for bay in self.bays:
                if bay.riding is not None:
                    s = _alight(s, m, bay.riding, getattr(carrier, self.note), bay.ways[way])
            return s

        return unload


def _alight(s: State, m: Moment, riding: Group, ticket: int, then: Move) -> State:
    at = bisect_left(riding.members(s), ticket, key=_mark)
    while at < len(riding.members(s)) and riding.members(s)[at].mark == ticket:
        s, member = riding.pop(s, at)
        s = then(s, m, member.token)
    return s


def _never_fills(step: kinds.Batch[Any], context: Context) -> Iterator[str]:
    size = step.size if isinstance(step.size, int) and step.patience is None else 0
    for hold in context.holds:
        if size * (hold.units or 1) > hold.lender.most:
            yield (
                f"{step.size} can never gather here, as each holds part of {hold.lender.name}, "
                f"which has {hold.lender.most:g}. Release it first, or give a `patience`"
            )


def gather(b: Builder, step: kinds.Batch[Any], point: Point, context: Context) -> Move:
    batcher = b.plant.queues[b.name(step)]
    assert isinstance(batcher, Batcher)
    b.doubt(batcher.absorbed, next(_never_fills(step, context), None))
    size = b.setting(point, context, step.size, "size")
    patience = b.setting(point, context, step.patience, "patience")
    bay = batcher.add_bay(point, context)

    def join(s: State, m: Moment, token: Token) -> State:
        s = bay.forming.push(s, token, m.now)
        if batcher.length(s) >= size.whole(s, m, token, 1):
            if patience.given is not None:
                m.effects.append(cancel(batcher.timeout))
            return batcher.form(s, m, bay)
        if patience.given is not None and batcher.length(s) == 1:
            after = patience.law(s, m.now, token)
            m.effects.append(schedule(batcher.timeout, after=after, stream=patience.stream))
        return s

    return join


def _copying(b: Builder, point: Point, context: Context) -> Move:
    """Send a copy, which holds nothing, on from this point."""
    then = b.pause(point, Context(context.source), Turn.GRANTED)
    cleared = {hold.lender.note: None for hold in context.holds if hold.noted}
    is_entity = context.source is not None
    return lambda s, m, token: then(added(s, "inside", int(is_entity)), m, evolve(token, **cleared))


def split(b: Builder, step: kinds.Split[Any], point: Point, context: Context) -> Move:
    if context.source is None:
        raise FlowError("a batch or a repair cannot split: use spawn(...)", step.place)
    into = b.setting(point, context, step.into, "into")
    copy, then = _copying(b, point.next, context), b.move(point.next, context)

    def divide(s: State, m: Moment, token: Token) -> State:
        for _ in range(into.whole(s, m, token, 1) - 1):
            s = copy(s, m, token)
        return then(s, m, token)

    return divide


def spawn(b: Builder, step: kinds.Spawn[Any], point: Point, context: Context) -> Move:
    way_out: kinds.Leave[Any] = b.once(
        (step, "end"), lambda: kinds.Leave(None, name=b.name(step), place=step.place)
    )
    scope = point.scope._replace(losing=False)
    first = b.points.link(step.steps, b.points.at(way_out, None, scope), scope)
    copy, then = _copying(b, first, context), b.move(point.next, context)
    return lambda s, m, token: then(copy(s, m, evolve(token, born=m.now)), m, token)
