"""Taking units from an entity in a delay: by pre-emption, at a shift's end, or by a failure."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

from verides.flow.lowering.builder import Builder
from verides.flow.lowering.holdings import Grant, Hold
from verides.flow.lowering.lines import Handler, Line, Need, Waiter, onward
from verides.flow.lowering.plant import Moment, Plant, State, Turn, put
from verides.flow.lowering.points import Point
from verides.flow.lowering.stages import Bench, Job, Stage
from verides.flow.lowering.supplies import Units
from verides.flow.steps import Path, Rework
from verides.kernel.effects import cancel, pause


class Interruption:
    """How the jobs of one bench lose the units of one pool, under one rule."""

    def __init__(
        self, b: Builder, bench: Bench, point: Point, hold: Hold, rule: Rework | Path
    ) -> None:
        self.bench, self.hold, self.rule, self.units = bench, hold, rule, hold.lender
        self.total = b.plant.total(f"{self.units.name}.interruptions")
        self.measure = b.plant.observation(f"{self.units.name}.interrupted")
        self.pauses, context = rule == "resume", bench.context.without(self.units)
        priority = getattr(hold.preemptible, "priority", None)
        self.rank = priority if isinstance(priority, int | float) else None
        """That of all its jobs, if it is known."""
        self.then: Handler
        if isinstance(rule, str):
            bench.keeps_work |= rule == "restart"
            b.plant.place = point.step.place
            needs = [Need(self.units, hold.units)]
            line = Line(b.plant, f"{bench.name}.{rule}", context, needs, None, self._go_on)
            line.ticketed, self.then = True, line.join
        else:
            steps = b.points.link(rule, point.next, point.scope._replace(losing=True))
            self.then = onward(b.pause(steps, context, Turn.GRANTED))

    def grants(self, s: State) -> Iterator[Grant]:
        return (getattr(job.token, self.units.note) for job in self.bench.jobs(s))

    def urgency(self, s: State, at: int) -> tuple[Any, int]:
        """The least urgent has the greatest."""
        grant = getattr(self.bench.jobs(s)[at].token, self.units.note)
        return grant.rank, grant.ticket

    def least_urgent(self, s: State) -> int:
        """The position of that job, or -1 if none holds a unit."""
        if self.bench.ranked_by == self.units.note:
            return len(self.bench.jobs(s).items) - 1
        worst: tuple[float, int] = (0, 0)
        position = -1
        for at, grant in enumerate(self.grants(s)):
            if grant.units > 0 and (position < 0 or (grant.rank, grant.ticket) > worst):
                worst, position = (grant.rank, grant.ticket), at
        return position

    def yields(self, s: State, rank: Any) -> int:
        """The units that the jobs less urgent than this hold."""
        jobs, each = self.bench.jobs(s).items, self.hold.units
        if each is not None and self.rank is not None:
            return each * len(jobs) if self.rank > rank else 0
        if each is not None and self.bench.ranked_by == self.units.note:
            return each * (len(jobs) - bisect_right(jobs, rank, key=self.bench.rank))
        return sum(grant.units for grant in self.grants(s) if grant.rank > rank)

    def strike(self, s: State, m: Moment, at: int) -> State:
        s, job = self.bench.remove(s, at)
        grant, units = getattr(job.token, self.units.note), self.hold.amount(job.token)
        m.effects.append((pause if self.pauses else cancel)(self.bench.event, job.ticket))
        self.bench.plant.count(m, self.total)
        self.units.tell(m, "is interrupted", job.token)
        token = job.token if isinstance(self.rule, str) else put(job.token, self.units.note, None)
        amounts = (units,) if self.hold.units is None else None
        waiter = Waiter(token, m.now, grant.rank, grant.ticket, amounts, (job.ticket, job.work))
        return self.then(self.units.give(s, units), m, waiter)

    def _go_on(self, s: State, m: Moment, waiter: Waiter) -> State:
        self.bench.plant.observe(m, self.measure, m.now - waiter.since)
        self.units.tell(m, "resumes", waiter.token)
        ticket, work = waiter.job
        if self.pauses:
            return self.bench.resume(s, m, Job(ticket, waiter.token, work))
        if self.rule == "restart":
            return self.bench.restart(s, m, waiter.token, work)
        return self.bench.enter(s, m, waiter.token)


class Cause:
    """One reason to interrupt at a pool, and the jobs that it can reach."""

    def __init__(self, units: Units, rule_for: Callable[[Hold], Rework | Path | None]) -> None:
        self.units, self.rule_for = units, rule_for
        self.ways: list[Interruption] = []
        units.causes.append(self)

    def _least_urgent(self, s: State) -> tuple[int, int]:
        """Its way, or -1 if there is none, and its position on the bench."""
        worst, chosen, position = (0, 0), -1, 0
        for number, way in enumerate(self.ways):
            at = way.least_urgent(s)
            if at >= 0 and (chosen < 0 or way.urgency(s, at) > worst):
                worst, chosen, position = way.urgency(s, at), number, at
        return chosen, position

    def has_victim(self, s: State) -> bool:
        """By the very search that a strike makes, so that a proof sees that the strike hits."""
        return self._least_urgent(s)[0] >= 0

    def strike_least_urgent(self, s: State, m: Moment) -> State:
        return self.strike(s, m, *self._least_urgent(s))

    def strike(self, s: State, m: Moment, chosen: int, at: int) -> State:
        for number, way in enumerate(self.ways):
            if number == chosen:
                return way.strike(s, m, at)
        return s


class Preemption(Cause):
    def __init__(self, b: Builder, units: Units) -> None:
        super().__init__(units, lambda hold: getattr(hold.preemptible, "preempted", None))
        self.swaps = False
        """Whether the unit goes to its taker within the event, so that a proof sees this end."""
        b.plant.conditional(f"{units.name}.preempt", self._is_due, self._take, Turn.INTERRUPTION)
        b.lastly(self._decide)

    def _decide(self) -> None:
        """A victim was the least urgent, so it never pre-empts, unless one was out of reach."""
        units = self.units
        waits = (place for place in units.plant.places if not isinstance(place, Stage))
        hides = any((hold := p.context.held(units)) and hold.preemptible for p in waits)
        self.swaps = units.prompt and not (units.changes or hides)

    def would_free(self, s: State, line: Line, waiter: Waiter) -> bool:
        """Whether the less urgent hold all that this waiter lacks."""
        units, rank = self.units, line.rank(waiter)
        own = line.supplies.index(units)
        if not line.lacks(s, waiter, own):
            return False
        for at in range(len(line.needs)):
            if at != own and line.lacks(s, waiter, at):
                return False
        freed = 0
        for way in self.ways:
            freed += way.yields(s, rank)
        return not units.short(s, line.amount(waiter, own) - freed)

    def _takers(self, s: State) -> Iterator[bool]:
        """For each line, whether its head is to pre-empt."""
        contest = self.units.contest
        bests = [] if contest is None else contest.bests(s)

        def would_serve(line: Line, head: Waiter) -> bool:
            return self.would_free(s, line, head) and not (
                line.is_held_up(s, head)
                if contest is None
                else contest.is_held_up(bests, line, head)
            )

        return (
            self.units in line.supplies
            and not (self.swaps and line.request is None)
            and line.has_any(s)
            and would_serve(line, line.head(s))
            for line in self.units.lines
        )

    def _is_due(self, s: State) -> bool:
        return any(self._takers(s)) and self.has_victim(s)

    def _take(self, s: State, m: Moment) -> State:
        takers = tuple(self._takers(s)) if self.swaps else ()
        s = self.strike_least_urgent(s, m)
        for number, takes in enumerate(takers):
            if takes:
                return self.units.lines[number].serve_next(s, m)
        return s


def may_preempt(s: State, units: Units, line: Line, newcomer: Waiter) -> bool:
    return any(
        cause.would_free(s, line, newcomer)
        and not line.is_held_up(s, newcomer)
        and not line.holds_up(s, line, newcomer)
        for cause in units.causes
        if isinstance(cause, Preemption)
    )


def evict_off_shift(plant: Plant, units: Units) -> None:
    cause = Cause(units, lambda _: units.pool.evicted)

    def is_due(s: State) -> bool:
        return units.short(s, 0) and cause.has_victim(s)

    plant.conditional(f"{units.name}.evict", is_due, cause.strike_least_urgent, Turn.INTERRUPTION)


def equip(b: Builder, bench: Bench, point: Point) -> None:
    """Let every cause that applies reach the jobs on this bench."""
    # A failure picks its victim by position, in the order in which the jobs began.
    may_fail = any(
        failure.work != "finish"
        for hold in bench.context.holds
        if isinstance(hold.lender, Units)
        for failure in hold.lender.pool.fails
    )
    for hold in bench.context.holds:
        ways: dict[Any, Interruption] = {}
        for cause in hold.lender.causes if isinstance(hold.lender, Units) else ():
            if (rule := cause.rule_for(hold)) is not None:
                if rule not in ways:
                    ways[rule] = Interruption(b, bench, point, hold, rule)
                cause.ways.append(ways[rule])
        if ways and hold.units and not (may_fail or bench.ranked_by):
            bench.ranked_by = hold.lender.note
