"""From courses and a row, the courses in which that row happens; and the passing of time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from attrs import evolve

from verides.auditing.cells import agrees, call, fields, first_integer, literal, reads_as, spelt
from verides.auditing.courses import MOST_COURSES, Course, Fault, Move, Stepper, identity
from verides.auditing.firing import AT_ONCE, OPEN, OwnedCalendar, owner_of
from verides.auditing.terms import Statement, Terms
from verides.auditing.unknowns import Unknown, common, outline
from verides.authoring.mistakes import NotationError
from verides.flow.story import Happening
from verides.kernel import clock, contracts
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.plan import Rule

POSSIBLE = "every row is something that the model can do"
PROMPT = "what must happen at once is in the log"
SAME_STATE = "the log's state is the model's"
_UNSEEN_IN_A_ROW = 4


def worded(told: Happening | Statement) -> str:
    return " ".join(filter(None, (told.entity, told.word, told.at and f"at {told.at}")))


def _queues(course: Course) -> int:
    return sum(told.word == "queues" for told, _ in course.owed)


class Matcher(Stepper):
    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        reading, per_unit = terms.log.reading, self.plan.per_unit
        self.blur = terms.log.grain * 0.501 if terms.log.grain < 1 else 0.0
        """How far off a timestamp that the model keeps is, since the log's times are rounded."""
        self.tolerance = round(reading.tolerance * per_unit)
        self.slack = max(self.tolerance, round(terms.log.grain * per_unit / 2))
        """In ticks: how far a row may be from a time that the model fixes."""
        self._arriving = [rule for rule in self.plan.rules if rule.name.endswith(".arrive")]

    def _is_hidden(self, move: Move) -> bool:
        """Whether it fires with no row of its own."""
        terms = self.terms
        if not terms.named[move.rule.index]:
            return True
        return not terms.shows(Happening(move.rule.called(move.args)[0], "", None))

    def _timed(
        self, course: Course, until: int = OPEN, among: Iterable[Entry] | None = None
    ) -> Iterator[Move]:
        timers, entries = set(), course.snapshot.calendar if among is None else among
        for entry in entries if course.snapshot.stopped is None else ():
            if entry.due > until:
                break
            if self.plan.rules[entry.event].when:  # Of like timers, one stands for all.
                if (like := (entry.due, entry.event, entry.args)) in timers:
                    continue
                timers.add(like)
            if entry.due != AT_ONCE:
                yield Move(self.plan.rules[entry.event], entry.args, entry)

    def _unseen(self, course: Course, move: Move, ticks: int) -> list[Course]:
        """The ways in which a timed event can fire and leave no row."""
        if not self._is_hidden(move):
            return []
        found = self.fired(course, move, ticks)
        if self.terms.named[move.rule.index]:
            return found
        shows, before = self.terms.shows, len(course.owed)
        return [each for each in found if not any(shows(told) for told, _ in each.owed[before:])]

    def _inner(self, course: Course, urgent: list[list[Move]], ticks: int) -> list[Course] | None:
        """After the next event of this instant that needs no row. None if there is none."""
        for choice in urgent:
            if moves := [move for move in choice if self.terms.is_flow or self._is_hidden(move)]:
                if not self.terms.is_flow:
                    self.unshown.update((move.rule.called(move.args)[0], "") for move in moves)
                return [each for move in moves for each in self.fired(course, move, ticks)]
        return None

    def _fixed(self, course: Course, until: int, ticks: int | None) -> list[Course] | None:
        """After the next event with a fixed time that needs no row. None if there is none."""
        for move in self._timed(course, until):
            assert move.entry
            at = max(move.entry.due, course.snapshot.ticks) if ticks is None else ticks
            if self.terms.named[move.rule.index] and self._is_hidden(move):
                self.unshown.add((move.rule.called(move.args)[0], ""))
                return self.fired(course, move, at)
            if move.entry.due >= course.snapshot.ticks and (
                found := self._unseen(course, move, at)
            ):
                return found
        return None

    def explain(self, course: Course, said: Statement, widely: bool = False) -> list[Course]:
        """The courses just after this row. `widely` lets any event lead to it, and not only those
        of its own entity."""
        found: list[Course] = []
        seen: set[Any] = set()
        waiting, steps = [(course, False)], 0
        while waiting:
            course, has_begun = waiting.pop()
            if paid := self._paid(course, said):
                found.append(paid)
                if said.word != "queues" or _queues(paid) < _queues(course):
                    continue
                has_begun = True  # It may be a copy's row, and not this request's.
            if (urgent := self.urgent(course)) is None:
                continue
            if not self.terms.is_flow:
                found += self._fire_named(course, said, urgent)
            elif not has_begun:
                for move in self._causes(course, said, widely):
                    waiting += [(each, True) for each in self.fired(course, move, said.ticks, said)]
            later = self._inner(course, urgent, said.ticks)
            if later is None and not has_begun:
                later = self._fixed(course, said.ticks + self.slack, said.ticks)
            for each in later or ():
                if (steps := steps + 1) > self.plan.burst_limit // 10:
                    self._too_many()
                    return found
                if steps < 8 or identity(each) not in seen:
                    seen.update([identity(each)] if steps >= 8 else ())
                    waiting.append((each, has_begun))
        return [each for each in found if self.is_as_viewed(each, said)]

    def guess(self, course: Course, said: Statement) -> list[Course]:
        """As `explain`, after events at random times for which the log has no rows."""
        courses = [course]
        for _ in range(_UNSEEN_IN_A_ROW):
            after = []
            for each in courses[: MOST_COURSES // 8]:
                for move in self._timed(each):
                    if unseen := self._unseen(each, move, said.ticks):
                        after += unseen
                        name = move.rule.called(move.args)[0]
                        self.unshown.add((name, ""))
                        self.doubt = self.doubt or (
                            f"`{name}` may have happened at any time, and the log has no rows "
                            "for it. Log it or, if it never happened, say so with --recorded"
                        )
            courses = self.distinct(after)
            if found := [last for each in courses for last in self.explain(each, said, True)]:
                return found
        return []

    def _paid(self, course: Course, said: Statement) -> Course | None:
        """The course without what this row shows, if that has happened."""
        owed = course.owed
        fitting = [
            at
            for at, (told, _) in enumerate(owed)
            if told.entity == said.entity
            and said.at in ("", told.at)
            and said.word == ("queues" if told.word == "asks" else told.word)
        ]
        if not fitting:
            return None
        at = min(fitting, key=lambda at: (owed[at][0].word == "asks", owed[at][0].aside))
        gone = {at}
        if owed[at][0].word == "queues":  # The row stands for the request too.
            asked = owed[at][0]._replace(word="asks")
            gone.update([each for each in fitting if owed[each][0] == asked][:1])
        return course._replace(owed=tuple(x for each, x in enumerate(owed) if each not in gone))

    def _near(self, calendar: Calendar, said: Statement) -> list[Entry]:
        """In order, the few entries among which are all that may be a row's own cause."""
        assert isinstance(calendar, OwnedCalendar)
        rules = self._arriving if said.word == "arrives" else []
        if said.word in self.terms.rules:
            rules = [*rules, *compress(self.plan.rules, self.terms.named)]
        groups = [calendar.owned_by(said.entity), *(calendar.matching(r.index, ()) for r in rules)]
        return sorted({entry.sequence: entry for group in groups for entry in group}.values())

    def _causes(self, course: Course, said: Statement, widely: bool) -> Iterator[Move]:
        among = None if widely else self._near(course.snapshot.calendar, said)
        for move in self._timed(course, among=among):
            assert move.entry
            if self.terms.named[move.rule.index]:
                fits = move.rule.called(move.args)[0] == said.word
            elif move.rule in self._arriving:
                fits = said.word == "arrives"
            else:
                fits = widely or owner_of(move.entry) == said.entity
                fits = fits and said.word != "arrives"
            if fits:
                yield move

    def _fire_named(
        self, course: Course, said: Statement, urgent: list[list[Move]]
    ) -> list[Course]:
        terms, snapshot = self.terms, course.snapshot
        rule, member = terms.rules[said.word]
        texts = [terms.given(said.row, name) for name in terms.parameters[rule.index]]
        if rule.when and rule.when.after is None:
            moves = [move for choice in urgent for move in choice if move.rule is rule]
        else:
            key = self._key(rule, said, texts) if member is None else member
            entries = snapshot.calendar.matching(rule.index, () if key is None else (key,))
            moves = [Move(rule, e.args, e) for e in entries if e.due != clock.NEVER]
        moves = [
            move
            for move in (moves if snapshot.stopped is None else ())
            if (member is None or move.args[0] == member)
            and all(
                agrees(text, arg, self.blur)
                for text, arg in zip(texts, move.args, strict=False)
                if text
            )
            and (not said.call or reads_as(said.call, call(*rule.called(move.args)), self.blur))
        ]
        if len(moves) > 1 and (who := terms.who(said.row)):
            moves = [m for m in moves if m.entry and owner_of(m.entry) == who] or moves
        if not moves and said.word in terms.outside and not rule.when:
            if "" in texts:
                problem = f"an outside `{said.word}` needs a column for each of its arguments"
                raise NotationError(problem, terms.log.place(said.row))
            moves = [Move(rule, tuple(map(literal, texts)))]
        ways = self._alike(course, moves) if len(moves) > 1 else [(course, m) for m in moves]
        return [each for way, move in ways for each in self.fired(way, move, said.ticks, said)]

    def _key(self, rule: Rule, said: Statement, texts: list[str]) -> int | None:
        """The first argument that a row's event must have, where an index can find those."""
        if rule.index in self.terms.loosely_keyed:
            return None
        given = texts[0] if texts and "(" not in texts[0] else ""
        return first_integer(given or said.call)

    def _alike(self, course: Course, moves: list[Move]) -> list[tuple[Course, Move]]:
        """Events that differ only in floats become one, in which those floats are unknown."""
        groups: dict[Any, list[Move]] = defaultdict(list)
        for move in moves:
            groups[outline(move.args, self.serial)].append(move)
        ways = []
        for group in groups.values():
            rule, args, entry = group[0]
            if entry is None or all(move.args == args for move in group):
                ways.append((course, group[0]))
                continue
            wanted = "a column `entity`" if self.terms.ids else "columns for its arguments"
            lacking = f"which pending `{rule.called(args)[0]}` a row means. Give {wanted}"
            args = common([move.args for move in group], Unknown(lacking))
            calendar = course.snapshot.calendar
            for move in group:
                if move.entry and move.args != args:
                    calendar = calendar.removing(move.entry).adding(move.entry._replace(args=args))
            entry = next(each for each in calendar if each.sequence == entry.sequence)
            blurred = course._replace(snapshot=evolve(course.snapshot, calendar=calendar))
            ways.append((blurred, Move(rule, args, entry)))
        return ways

    def is_as_viewed(self, course: Course, said: Statement) -> bool:
        """Whether the state columns fit, now or once what needs no row has happened."""
        if not self.terms.views and self.terms.calendar is None:
            return True
        problem, later = self._difference(course, said), [course]
        for _ in range(MOST_COURSES if problem else 0):
            steps = (self._inner(each, self.urgent(each) or [], said.ticks) for each in later)
            if not (later := self.distinct(each for step in steps for each in step or ())):
                break
            if any(not self._difference(each, said) for each in later):
                return True
        if problem:
            self.faults.append(Fault(SAME_STATE, problem, course.snapshot.state))
        return not problem

    def _difference(self, course: Course, said: Statement) -> str | None:
        log, own = self.terms.log, fields(course.snapshot.state)
        for path, at in self.terms.views.items():
            if (
                (text := log.cell(said.row, at))
                and path in own
                and not agrees(text, own[path], self.blur)
            ):
                return f"{path} is {text} in the log, and {spelt(own[path])} in the model"
        if self.terms.calendar is None or not (text := log.cell(said.row, self.terms.calendar)):
            return None
        theirs = [each.rpartition(" at ")[0] for each in text.split("; ")]
        for entry in course.snapshot.calendar:
            ours = call(*self.plan.rules[entry.event].called(entry.args))
            near = (each for each in theirs if each[:20] == ours[:20] or "?" in ours[:20])
            if f"{ours} at " not in text and not any(
                reads_as(each, ours, self.blur) for each in near
            ):
                return f"{ours} is pending in the model, and not in the log's calendar"
        return None

    def passed(self, course: Course, ticks: int, since: int) -> list[Course]:
        """The courses in which the clock can move on to `ticks` from the last row, at `since`."""
        found, waiting, steps = [], [course], 0
        seen: set[Any] = set()
        while waiting:
            course = waiting.pop()
            snapshot = course.snapshot
            if (urgent := self.urgent(course)) is None:
                continue
            if self.plan.untimed:
                found += [course] * bool(urgent or self.is_settled(course))
                continue
            later = self._inner(course, urgent, snapshot.ticks)
            if later is None and not urgent:
                later = self._fixed(course, snapshot.ticks, None)
                if later is None and not self.is_settled(course):
                    continue
                if later is None:
                    later = self._fixed(course, ticks - self.slack - 1, None)
            if later is None:
                if kept := self._without_debts(course, urgent, ticks, since):
                    found.append(kept)
                continue
            steps = steps + 1 if later and later[0].snapshot.ticks == snapshot.ticks else 0
            if steps > self.plan.burst_limit:
                detail = "the model is in a zero-delay loop"
                self.faults.append(Fault(contracts.TIME_ADVANCES, detail, snapshot.state))
                break
            if len(later) > 1 or waiting:
                keys = {(identity(each), each.snapshot.ticks): each for each in later}
                later = [each for key, each in keys.items() if key not in seen]
                seen.update(keys)
            if len(seen) > MOST_COURSES**2:
                self._too_many()
                break
            waiting += later
        return found

    def _without_debts(
        self, course: Course, urgent: list[list[Move]], ticks: int, since: int
    ) -> Course | None:
        missing, kept = [], []
        if urgent and ticks - since > self.tolerance:
            calls = (call(*move.rule.called(move.args)) for move in urgent[0][:3])
            missing = [(" or ".join(calls), course.snapshot.ticks)]
        for told, at in course.owed:
            if ticks - at <= self.slack:
                kept.append((told, at))
            elif told.word != "asks" and self.terms.shows(told):
                missing.append((worded(told), at))
            elif told.word != "asks":
                self.unshown.add((told.word, told.at))
        if not missing:
            return Course(course.snapshot, tuple(kept), course.inside)
        what, at = missing[0]
        detail = (
            f"at time {at / self.plan.per_unit:.12g} the model has `{what}`, and the log does not"
        )
        self.faults.append(Fault(PROMPT, detail, course.snapshot.state))
        return None

    def impossible(self, course: Course, said: Statement) -> Fault:
        """Why no event fits this row."""
        snapshot = course.snapshot
        if snapshot.stopped is not None:
            detail = f"the model has stopped: {snapshot.stopped}"
        elif said.word not in self.terms.rules:
            why = "nothing that is under way leads to that"
            if said.word == "arrives":
                why = "no arrival is to come"
            elif said.entity is not None and said.entity not in course.inside:
                why = f"{said.entity} is not inside"
            detail = f"the log has `{worded(said)}`, but {why}"
        elif (rule := self.terms.rules[said.word][0]).when:
            detail = f"`{said.call or said.word}` is not enabled, or another has priority"
        elif entries := snapshot.calendar.matching(rule.index, ()):
            pending = ", ".join(call(*rule.called(e.args)) for e in list(entries)[:3])
            detail = f"no pending `{said.word}` fits this row. The model has {pending}"
        else:
            detail = (
                f"nothing has scheduled `{said.word}`. If it comes from outside the model, "
                "say so with --outside"
            )
        return Fault(POSSIBLE, detail, snapshot.state)
