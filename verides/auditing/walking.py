"""The walk through a log, an instant at a time, to a verdict."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import Any

from verides.auditing.cells import fields
from verides.auditing.courses import Course, Fault
from verides.auditing.logs import Given, Log, LogOptions
from verides.auditing.matching import PROMPT, Matcher
from verides.auditing.result import Audit, Finding, Quoted
from verides.auditing.terms import Statement, Terms
from verides.authoring.mistakes import NotationError
from verides.experiments.tracing import END, START
from verides.kernel import contracts
from verides.kernel.model import Model

LOOK_AHEAD = 10_000
"""The rows from which the kinds of row that a log records are first learnt."""
_RECENT, _MOST_PUT_OFF = 5, 64


def audit(model: Model[Any], given: Given, reading: LogOptions, title: str) -> Audit:
    log = Log(given, reading, timed=not model.plan.untimed)
    terms = Terms(model, log)
    statements = map(terms.statement, log)
    head = list(islice(statements, LOOK_AHEAD))
    terms.learn(head)
    if terms.is_flow and not any(word == "arrives" for word, _ in terms.recorded):
        raise NotationError("a flow's log needs a row for each entity's arrival", log.name)
    walk = Walk(terms)
    finding = walk.through(chain(head, statements))
    return walk.result(title, finding)


class Walk:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.log, self.matcher = terms, terms.log, Matcher(terms)
        self.courses: list[Course] = []
        self.ticks = self.since = terms.model.plan.start_ticks
        self.recent: deque[Statement] = deque(maxlen=_RECENT)
        self.rows = self.skipped = self.reordered = 0
        self.unfinished: str | None = None
        self.suspect: Finding | None = None
        """A row of this instant that fits only if other rows, of a recorded kind, follow it."""

    def through(self, statements: Iterator[Statement]) -> Finding | None:
        self.courses = self.matcher.start()
        if not self.courses:
            return self._finding(None, self._fault(None))
        for ticks, rows in groupby(self._meant(statements), key=lambda said: said.ticks):
            if ticks < self.ticks:
                before = self.ticks / self.matcher.plan.per_unit
                said = next(rows)
                detail = f"the time goes back from {before:.12g} to {said.row.time:.12g}"
                detail += ". If the rows are in some other order, sort them by time"
                return self._finding(said, Fault(contracts.CLOCK, detail, self._state()))
            # An instant of any length is taken in pieces, so that memory stays flat.
            while instant := list(islice(rows, LOOK_AHEAD)):
                if finding := self._move_to(instant[0]) or self._take(instant):
                    return finding
        return self._close()

    def _meant(self, statements: Iterator[Statement]) -> Iterator[Statement]:
        for said in statements:
            self.skipped += not said.word
            if said.word:
                yield said

    def _state(self) -> Any:
        return self.courses[0].snapshot.state if self.courses else self.terms.model.initial

    def _move_to(self, said: Statement) -> Finding | None:
        matcher = self.matcher
        matcher.faults, matcher.arrivals = [], ()
        if said.ticks == self.ticks:
            self.courses = [course._replace(admitted=0) for course in self.courses]
            return None
        later = [each for c in self.courses for each in matcher.passed(c, said.ticks, self.since)]
        if not later:
            fault = self._fault(said)
            for course in self.courses:  # Only to learn whether something unseen may excuse it.
                matcher.guess(course, said._replace(ticks=self.ticks))
            return self.suspect or self._finding(said, fault)
        self.courses, self.ticks, self.suspect = matcher.distinct(later), said.ticks, None
        if not (matcher.tolerance and matcher.urgent(self.courses[0])):
            self.since = said.ticks
        return None

    def _take(self, instant: list[Statement]) -> Finding | None:
        """A row that does not fit yet waits for the others of its instant."""
        terms = self.terms
        terms.learn(instant)
        if terms.is_flow:
            self.matcher.arrivals = [said for said in instant if said.word == "arrives"]
        put_off: list[Statement] = []
        for said in instant:
            if not self._tried(said):
                put_off.append(said)
                cannot_wait = terms.views or len(put_off) > _MOST_PUT_OFF
                if cannot_wait and (finding := self._insist(put_off.pop(0))):
                    return finding
                continue
            while fitted := next((each for each in put_off if self._tried(each)), None):
                put_off.remove(fitted)
                self.reordered += 1
        return next(filter(None, map(self._insist, put_off)), None)

    def _tried(self, said: Statement, widely: bool = False) -> bool:
        matcher = self.matcher
        matcher.faults = []
        if said.word in (START, END):
            is_misplaced = said.word == START and self.rows > 0
            found = [c for c in self.courses if not is_misplaced and matcher.is_as_viewed(c, said)]
        else:
            found = [each for c in self.courses for each in matcher.explain(c, said, widely)]
        return self._kept(said, found)

    def _kept(self, said: Statement, found: list[Course]) -> bool:
        if found:
            self.courses = self.matcher.distinct(found)
            self.rows += 1
            self.recent.append(said)
            rule = self.terms.rules.get(said.word) if self.matcher.tolerance else None
            if rule and rule[0].when:
                self.since = said.ticks
        return bool(found)

    def _insist(self, said: Statement) -> Finding | None:
        if self._tried(said):
            return None
        finding = self._finding(said, self._fault(said))
        if self.terms.is_flow and self._tried(said, widely=True):
            if any(word == "ends" for word, _ in self.terms.recorded):
                self.suspect = self.suspect or finding
            return None
        if said.word not in (START, END) and self._kept(
            said, [each for course in self.courses for each in self.matcher.guess(course, said)]
        ):
            return None
        return finding

    def _close(self) -> Finding | None:
        """A log may be cut in mid-instant, so what it still owes is only noted."""
        matcher = self.matcher
        matcher.faults, matcher.arrivals = [], ()
        after = self.ticks + matcher.slack + 1
        if any(matcher.passed(course, after, self.since) for course in self.courses):
            return None
        owed = [fault.detail for fault in matcher.faults if fault.contract == PROMPT]
        self.unfinished = next(iter(owed), None)
        last = self.recent.pop() if self.recent and not owed else None
        return None if owed else self._finding(last, self._fault(last))

    def _fault(self, said: Statement | None) -> Fault:
        if self.matcher.faults:
            return self.matcher.faults[0]
        if said is None:
            return Fault("", "", self._state())
        return self.matcher.impossible(self.courses[0], said)

    def _finding(self, said: Statement | None, fault: Fault) -> Finding:
        def quoted(each: Statement) -> Quoted:
            return Quoted(each.row.number, each.row.time, self.log.text(each.row))

        state = fault.state if fault.contract == PROMPT else self._state()
        recent = tuple(map(quoted, self.recent))
        row = quoted(said) if said else None
        return Finding(row, fault.contract, fault.detail, state, recent, fault.violation)

    def result(self, title: str, finding: Finding | None) -> Audit:
        doubt = self.matcher.doubt if finding else None
        if finding and finding.contract == contracts.CLOCK and not finding.violation:
            doubt = None
        verdict = "undecided" if doubt else "broken" if finding else "kept"
        checked, unchecked = self._checked(), list(self._unchecked(finding is None))
        return Audit(title, self.log.name, verdict, self.rows, finding, doubt, checked, unchecked)

    def _checked(self) -> list[str]:
        claims = self.matcher.plan.claims
        names = [c.name for kind in ("invariants", "settled", "at_end") for c in claims[kind]]
        own = fields(self.terms.model.initial)
        views = [
            f"the column for {path} is the model's" for path in self.terms.views if path in own
        ]
        general = [contracts.CLOCK, "every row can happen", PROMPT]
        return [*general, "counts, capacities and events' conditions", *names, *views]

    def _unchecked(self, is_whole: bool) -> Iterator[str]:
        matcher, log = self.matcher, self.log
        yield "how long anything took, or how often: the log's times replace the model's delays"
        if matcher.unshown:
            kinds = sorted(f"{word} at {at}" if at else word for word, at in matcher.unshown)
            yield f"what the log has no rows for, taken to be as in the model: {', '.join(kinds)}"
        if matcher.lacked:
            yield f"draws with no column: {', '.join(sorted(matcher.lacked))}"
        unused = [header for at, header in enumerate(log.headers) if header and at not in log.used]
        if unused and is_whole:
            yield f"columns that were not used: {', '.join(unused)}"
        if self.skipped:
            yield f"rows that were to be skipped: {self.skipped:,}"
        if self.reordered:
            yield f"rows that fit only after a later one with the same time: {self.reordered:,}"
        if self.unfinished:
            yield f"the last instant, which may be cut short: {self.unfinished}"
        if matcher.plan.claims["sometimes"] or matcher.plan.claims["recoverable"]:
            yield "`always`, `sometimes` and `recoverable` claims, which are for `check`"
