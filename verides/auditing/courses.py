"""The courses that the model may have taken, given the rows so far, and their single steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from attrs import evolve
from rpds import HashTrieMap

from verides.auditing.firing import AT_ONCE, OwnedCalendar, Replaying, likeness
from verides.auditing.terms import Statement, Terms
from verides.auditing.unknowns import IN_MODEL, Needed
from verides.flow.story import Happening
from verides.kernel.calendar import Entry
from verides.kernel.errors import ModelError
from verides.kernel.plan import Rule
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import blank
from verides.kernel.violation import Violation

T = TypeVar("T")
MOST_COURSES, _A_CROWD = 256, 16
NEW_ENTITY = "an entity arrives once"


class Course(NamedTuple):
    snapshot: Snapshot[Any]
    owed: tuple[tuple[Happening, int], ...] = ()
    """What has happened in a flow, and at which tick, that no row has shown yet."""
    inside: HashTrieMap[Any, int] = HashTrieMap()
    """How many entities have each id."""
    admitted: int = 0
    """How many of this instant's arrivals have come in."""


class Move(NamedTuple):
    rule: Rule
    args: tuple[Any, ...]
    entry: Entry | None = None


class Fault(NamedTuple):
    contract: str
    detail: str
    state: Any
    violation: Violation | None = None


class Stepper:
    """A step that breaks a contract ends its course, and is noted among the `faults`."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.plan = terms, evolve(terms.model.plan, averages=())
        self.faults: list[Fault] = []
        self.doubt: str | None = None
        """Why a course that might have been the true one was not followed."""
        self.serial: str | None = None
        """The field that numbers entities, once telling them apart has led to many courses."""
        self.arrivals: Sequence[Statement] = ()
        self.lacked: set[str] = set()
        self.unshown: set[tuple[str, str]] = set()

    def attempt(self, firing: Replaying, act: Callable[[], T]) -> T | None:
        token = IN_MODEL.set(True)
        try:
            try:
                return firing.watching(act)
            except Exception as error:
                firing.vet(error)
                IN_MODEL.set(False)
                if isinstance(error, ModelError) and hasattr(error, "problem"):
                    raise  # A cell that cannot be read.
                broken = firing.explained(error, firing.origin)
                if not isinstance(broken, Violation):
                    raise
                self.faults.append(
                    Fault(broken.contract, broken.detail, firing.origin.state, broken)
                )
        except Needed as need:
            self.doubt = self.doubt or str(need)
        finally:
            IN_MODEL.reset(token)
        return None

    def fired(
        self, course: Course, move: Move | None, ticks: int, said: Statement | None = None
    ) -> list[Course]:
        """Every way in which this event, or else the start, can go."""
        found, tried = [], 0
        untried: list[tuple[int, ...]] = [()]
        arrivals = self.arrivals[course.admitted :]
        while untried:
            if (tried := tried + 1) > MOST_COURSES:
                self._too_many()
                break
            picks = untried.pop()
            firing = Replaying(self.plan, course.snapshot, self.terms, picks, said, arrivals)
            firing.ticks = ticks
            if self.attempt(firing, lambda: _fire(firing, move)):  # noqa: B023
                found += self._after(course, firing)
            self.lacked.update(firing.lacked)
            for at in range(len(picks), len(firing.forks)):
                earlier = (*picks, *[0] * (at - len(picks)))
                untried += [(*earlier, pick) for pick in range(1, firing.forks[at])]
        return found

    def _after(self, course: Course, firing: Replaying) -> list[Course]:
        inside, owed, rule = course.inside, course.owed, firing.rule
        if not self.terms.is_flow:
            return [Course(firing.snapshot())]
        if rule and self.terms.named[rule.index]:
            firing.told.insert(0, Happening(rule.called(firing.args)[0], "", None))
        for told in firing.told:
            if change := {"arrives": 1, "is copied": 1, "leaves": -1}.get(told.word):
                before = inside.get(told.entity, 0)
                if before and told.word == "arrives" and told.entity != "(new)":
                    detail = f"{told.entity} arrives, but is already inside"
                    self.faults.append(Fault(NEW_ENTITY, detail, course.snapshot.state))
                    return []
                now = before + change
                inside = inside.insert(told.entity, now) if now else inside.discard(told.entity)
        owed += tuple((told, firing.ticks) for told in firing.told)
        return [Course(firing.snapshot(), owed, inside, course.admitted + firing.admitted)]

    def start(self) -> list[Course]:
        first = blank(self.terms.model)
        if self.terms.is_flow:
            first = evolve(first, calendar=OwnedCalendar(first.calendar, HashTrieMap()))
        return self.fired(Course(first), None, self.plan.start_ticks)

    def urgent(self, course: Course) -> list[list[Move]] | None:
        """What must fire before time passes, in the model's order. Each inner list is a choice."""
        snapshot, plan = course.snapshot, self.plan
        if snapshot.stopped is not None:
            return []
        moves = []
        for entry in snapshot.calendar:
            if entry.due != AT_ONCE:
                break
            moves.append([Move(plan.rules[entry.event], entry.args, entry)])
        if plan.early or plan.late:
            firing = Replaying(plan, snapshot, self.terms)
            if (options := self.attempt(firing, firing.options)) is None:
                return None
            early, late = ([Move(o.rule, o.args) for o in each] for each in options)
            moves = [choice for choice in (early, *moves, late) if choice]
        return moves

    def is_settled(self, course: Course) -> bool:
        if not (self.plan.claims["settled"] or self.plan.claims["at_end"]):
            return True
        firing = Replaying(self.plan, course.snapshot, self.terms)
        return course.snapshot.stopped is not None or bool(
            self.attempt(firing, lambda: _settle(firing))
        )

    def distinct(self, courses: Iterable[Course]) -> list[Course]:
        listed = list(courses)
        if len(listed) > 1:
            listed = list({identity(course): course for course in listed}.values())
        if len(listed) > _A_CROWD:
            self.serial = self.terms.serial
        if len(listed) > MOST_COURSES:
            self._too_many()
        return listed[:MOST_COURSES]

    def _too_many(self) -> None:
        wanted = ", ".join(sorted(self.lacked)) or "the events' arguments"
        self.doubt = self.doubt or (
            f"the log left over {MOST_COURSES} runs open at once. Give it columns for {wanted}"
        )


def identity(course: Course) -> Any:
    return likeness(course.snapshot), course.owed, course.admitted


def _fire(firing: Replaying, move: Move | None) -> bool:
    if move is None:
        firing.begin()
        return True
    firing.rule, firing.args = move.rule, move.args
    if move.entry:
        firing.calendar = firing.calendar.removing(move.entry)
    firing.fire(move.rule)
    return True


def _settle(firing: Replaying) -> bool:
    firing.settle()
    return True
