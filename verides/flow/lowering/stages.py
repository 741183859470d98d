"""Stages: where entities stay until an event of their own fires."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Move, Plant, Setting, State, Token, Turn, put
from verides.flow.lowering.points import Point
from verides.kernel.effects import Effect, resume, schedule
from verides.kernel.records import terse
from verides.kernel.values import Queue


class Stage:
    """A delay or, with no time, a pause within an instant. Its tokens are in the calendar."""

    then: Move
    point: Point
    is_plain_delay = False
    """Whether it is a step of its own, and not the time of a `use`."""

    def __init__(
        self, plant: Plant, name: str, context: Context, time: Setting | None, turn: Turn
    ) -> None:
        self.plant, self.name, self.context, self.time = plant, name, context, time
        self.event = plant.event(f"{name}.{'done' if time else 'go'}", self._finish, turn)
        plant.places.append(self)

    def size(self, s: State, pending: Callable[..., int]) -> int:
        return pending(self.event)

    def total(self, s: State, hold: Hold) -> int:
        raise NotImplementedError

    def _tell(self, m: Moment, word: str, token: Token) -> None:
        if self.plant.narrated:
            self.plant.tell(m, word if self.is_plain_delay else "", self.name, token, True)

    def _scheduled(self, s: State, m: Moment, token: Token, argument: Any) -> Effect:
        self._tell(m, "starts", token)
        if self.time is None:
            return schedule(self.event, argument)
        after = self.time.law(s, m.now, token)
        return schedule(self.event, argument, after=after, stream=self.time.stream)

    def enter(self, s: State, m: Moment, token: Token) -> State:
        m.effects.append(self._scheduled(s, m, token, token))
        return s

    def _finish(self, s: State, m: Moment, token: Token) -> State:
        self._tell(m, "ends", token)
        return self.then(s, m, token)


@terse
class Job(NamedTuple):
    ticket: int
    token: Token
    work: Any
    """The whole time, if it may have to be done again."""


def _ticket(job: Job) -> int:
    return job.ticket


class Bench(Stage):
    """A stage whose tokens are in the state, where they can be interrupted and added up."""

    def __init__(
        self, plant: Plant, name: str, context: Context, time: Setting | None, turn: Turn
    ) -> None:
        super().__init__(plant, name, context, time, turn)
        self.field = plant.field(f"{name} jobs", Queue())
        self.keeps_work = False
        plant.need_tickets()

    def jobs(self, s: State) -> Queue[Job]:
        jobs: Queue[Job] = getattr(s, self.field)
        return jobs

    def size(self, s: State, pending: Callable[..., int]) -> int:
        return len(self.jobs(s))

    def total(self, s: State, hold: Hold) -> int:
        return sum(hold.amount(job.token) for job in self.jobs(s))

    def enter(self, s: State, m: Moment, token: Token) -> State:
        if self.time is not None and self.keeps_work:
            return self.restart(s, m, token, self.time.value(s, m, token))
        s, ticket = self.plant.ticket(s)
        m.effects.append(self._scheduled(s, m, token, ticket))
        return put(s, self.field, self.jobs(s).push(Job(ticket, token, None)))

    def restart(self, s: State, m: Moment, token: Token, work: float) -> State:
        s, ticket = self.plant.ticket(s)
        self._tell(m, "starts", token)
        m.effects.append(schedule(self.event, ticket, after=work))
        return put(s, self.field, self.jobs(s).push(Job(ticket, token, work)))

    def resume(self, s: State, m: Moment, job: Job) -> State:
        m.effects.append(resume(self.event, job.ticket))
        at = bisect_left(self.jobs(s), job.ticket, key=_ticket)
        return put(s, self.field, self.jobs(s).insert(at, job))

    def remove(self, s: State, at: int) -> tuple[State, Job]:
        job, rest = self.jobs(s).pop_at(at)
        return put(s, self.field, rest), job

    def _finish(self, s: State, m: Moment, ticket: int) -> State:
        at = bisect_left(self.jobs(s), ticket, key=_ticket)
        if at >= len(self.jobs(s)) or self.jobs(s)[at].ticket != ticket:
            return s  # Whatever removes a job stops its event. This spares a proof from showing it.
        s, job = self.remove(s, at)
        self._tell(m, "ends", job.token)
        return self.then(s, m, job.token)
