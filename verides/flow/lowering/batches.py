"""Many entities into one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from verides.flow import steps as kinds
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.groups import Group
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, State, Token, Turn, put
from verides.flow.lowering.points import Point, Scope, Unload, Vanish
from verides.flow.world import World
from verides.kernel.effects import cancel, schedule
from verides.kernel.records import packed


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
        self.waits, self.sizes = (b.plant.observation(f"{self.name}.{x}") for x in ("wait", "size"))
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
        chosen, latest = 0, 0.0
        # A lone bay needs no times of arrival, which would rule out a Markov chain.
        for number, bay in enumerate(self.bays if len(self.bays) > 1 else []):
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
            entity = self.step.into(members, packed(World, (self.plant, s, m.now, None, None)))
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
    at = riding.position(s, ticket)
    while riding.has(s, at, ticket):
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
        batcher.plant.tell(m, "queues", batcher.name, token, True)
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
