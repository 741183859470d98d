"""One entity into many."""

from __future__ import annotations

from typing import Any

from verides.authoring.mistakes import NotationError
from verides.flow import steps as kinds
from verides.flow.lowering.builder import Builder
from verides.flow.lowering.groups import Group, Member
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, State, Token, Turn, added, put
from verides.flow.lowering.points import Point, Unload


def _copying(b: Builder, point: Point, context: Context, into: Context | None = None) -> Move:
    """Send a copy, which holds nothing, on from this point."""
    into = into or Context(context.source)
    then = b.pause(point, into, Turn.GRANTED)
    cleared = [hold.lender.note for hold in context.holds if hold.noted]
    is_entity = into.source is not None
    plant = b.plant

    def copy(s: State, m: Moment, token: Token) -> State:
        if is_entity:
            plant.tell(m, "is copied", "", token)
            s = added(s, "inside", 1)
        for note in cleared:
            token = put(token, note, None)
        return then(s, m, token)

    return copy


def split(b: Builder, step: kinds.Split[Any], point: Point, context: Context) -> Move:
    if context.source is None:
        raise NotationError(
            "a batch, a repair or a branch cannot split: use spawn(...)", step.place
        )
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
    return lambda s, m, token: then(copy(s, m, put(token, "born", m.now)), m, token)


class Fork:
    """An entity waits while a copy of it takes each branch."""

    def __init__(self, b: Builder, step: kinds.Together[Any], point: Point, context: Context):
        self.plant, name = b.plant, b.name(step)
        self.plant.need_tickets()
        self.note = b.once((step, "note"), lambda: b.plant.note(name))
        """A copy's ticket and, on the entity, how many copies are still out."""
        self.waiting = Group(b, f"{name} waiting", context)
        end = b.points.at(Unload(name=name, place=step.place), None, point.scope)
        self.branches = [
            _copying(b, b.points.link(steps, end, point.scope), context, Context(load=self))
            for _, steps in step.branches
        ]
        self.then = b.pause(point.next, context, Turn.GRANTED)

    def part(self, s: State, m: Moment, token: Token) -> State:
        s, ticket = self.plant.ticket(s)
        s = self.waiting.push(s, put(token, self.note, len(self.branches)), ticket)
        for branch in self.branches:
            s = branch(s, m, put(token, self.note, ticket))
        return s

    def unloading(self, way: Point | None) -> Move:
        if way is not None:
            problem = "a branch of together cannot leave. For a way out of a queue, give `[]`"
            raise NotationError(problem, way.step.place)
        return self._rejoin

    def _rejoin(self, s: State, m: Moment, copy: Token) -> State:
        ticket = getattr(copy, self.note)
        at = self.waiting.position(s, ticket)
        if not self.waiting.has(s, at, ticket):
            return s
        s, (token, _) = self.waiting.pop(s, at)
        if getattr(token, self.note) > 1:
            return self.waiting.insert(s, at, Member(added(token, self.note, -1), ticket))
        return self.then(s, m, put(token, self.note, None))


def together(b: Builder, step: kinds.Together[Any], point: Point, context: Context) -> Move:
    return Fork(b, step, point, context).part
