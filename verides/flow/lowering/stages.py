"""Stages: where entities stay until an event of their own fires."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, NamedTuple

from verides.flow.lowering.holdings import Context, Hold
from verides.flow.lowering.plant import Moment, Move, Plant, Setting, State, Token, Turn, put
from verides.flow.lowering.points import Point
from verides.kernel.effects import resume, schedule
from verides.kernel.records import packed, terse
from verides.kernel.values import Queue


class Stage:
    """A delay or, with no time, a pause within an instant. Its tokens are in the calendar."""

    then: Move
    point: Point
    field = ""
    is_plain_delay = False
    """Whether it is a step of its own, and not the time of a `use`."""

    def __init__(
        self, plant: Plant, name: str, context: Context, time: Setting | None, turn: Turn
    ) -> None:
        self.plant, self.name, self.context, self.time = plant, name, context, time
        self.event: Any = plant.event(f"{name}.{'done' if time else 'go'}", self._finish, turn)
        plant.places.append(self)

    def total(self, s: State, hold: Hold) -> int:
        raise NotImplementedError

    def _tell(self, m: Moment, word: str, token: Token) -> None:
        self.plant.tell(m, word if self.is_plain_delay else "", self.name, token, True)

    def enter(self, s: State, m: Moment, token: Token) -> State:
        if self.plant.narrated:
            self._tell(m, "starts", token)
        if (time := self.time) is None:
            m.effects.append(schedule(self.event, token))
        else:
            after = time.law(s, m.now, token) if time.is_function else time.given
            m.effects.append(schedule(self.event, token, after=after, stream=time.stream))
        return s

    def _finish(self, s: State, m: Moment, token: Token) -> State:
        if self.plant.narrated:
            self._tell(m, "ends", token)
        return self.then(s, m, token)


@terse
class Job(NamedTuple):
    ticket: int
    token: Token
    work: Any
    """The whole time, if it may have to be done again."""


class Bench(Stage):
    """A stage whose tokens are in the state, where they can be interrupted and added up."""

    def __init__(
        self, plant: Plant, name: str, context: Context, time: Setting | None, turn: Turn
    ) -> None:
        super().__init__(plant, name, context, time, turn)
        self.field = plant.field(f"{name} jobs", Queue())
        self.keeps_work = False
        self.ranked_by = ""
        """The note of the grant by whose urgency the jobs are kept, or else they go by ticket."""
        plant.need_tickets()

    def jobs(self, s: State) -> Queue[Job]:
        jobs: Queue[Job] = getattr(s, self.field)
        return jobs

    def total(self, s: State, hold: Hold) -> int:
        return sum(hold.amount(job.token) for job in self.jobs(s))

    def rank(self, job: Job) -> Any:
        return getattr(job.token, self.ranked_by).rank

    def key(self, job: Job) -> Any:
        return (self.rank(job), job.ticket) if self.ranked_by else job.ticket

    def _inserted(self, s: State, job: Job) -> State:
        jobs = self.jobs(s)
        at = bisect_left(jobs.items, self.key(job), key=self.key)
        return put(s, self.field, jobs.insert(at, job))

    def enter(self, s: State, m: Moment, token: Token) -> State:
        if self.time is None:
            return self._begin(s, m, token, 0, None)
        if self.keeps_work:
            return self.restart(s, m, token, self.time.value(s, m, token))
        return self._begin(s, m, token, self.time.law(s, m.now, token), None)

    def restart(self, s: State, m: Moment, token: Token, work: float) -> State:
        return self._begin(s, m, token, work, work)

    def _begin(self, s: State, m: Moment, token: Token, after: Any, work: float | None) -> State:
        if self.plant.narrated:
            self._tell(m, "starts", token)
        stream = None if self.time is None else self.time.stream
        if self.ranked_by:
            _, rank, ticket = getattr(token, self.ranked_by)
            m.effects.append(schedule(self.event, ticket, rank, after=after, stream=stream))
            return self._inserted(s, packed(Job, (ticket, token, work)))
        s, ticket = self.plant.ticket(s)
        m.effects.append(schedule(self.event, ticket, after=after, stream=stream))
        return put(s, self.field, self.jobs(s).push(packed(Job, (ticket, token, work))))

    def resume(self, s: State, m: Moment, job: Job) -> State:
        m.effects.append(resume(self.event, job.ticket))
        return self._inserted(s, job)

    def remove(self, s: State, at: int) -> tuple[State, Job]:
        job, rest = self.jobs(s).pop_at(at)
        return put(s, self.field, rest), job

    def _finish(self, s: State, m: Moment, ticket: int, rank: Any = None) -> State:
        jobs = self.jobs(s).items
        at = bisect_left(jobs, (rank, ticket) if self.ranked_by else ticket, key=self.key)
        if at >= len(jobs) or jobs[at].ticket != ticket:
            return s  # Whatever removes a job stops its event. This spares a proof from showing it.
        s, job = self.remove(s, at)
        return super()._finish(s, m, job.token)
