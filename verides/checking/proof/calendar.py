"""The calendar without its times: for each rule, a bag of the arguments that are pending."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from attrs import define

from verides.checking.proof import floats
from verides.checking.proof.bags import (
    Bag,
    Measure,
    Row,
    Value,
    choose,
    flat,
    pick,
    same,
    sums_have_signs,
)
from verides.checking.proof.horn import Segment
from verides.checking.proof.survey import Survey
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    equal,
    implies,
    ite,
    total,
    variable,
)
from verides.kernel import clock


class Cell(NamedTuple):
    """Something that the kernel keeps beside the model's state.

    pending, paused: bags of arguments.
    due: those of the pending that were given no delay. The clock stands until they are gone.
    stalled: whether any was ever given an infinite delay.
    soonest, latest: the ticks until the first and the last of the pending, or 0 if there are none.
    """

    what: Literal["pending", "paused", "due", "stalled", "soonest", "latest", "stopped"]
    rule: int = -1


STOPPED = Cell("stopped")


@define
class Calendar:
    """Acts on `cells` along one path. A cell that cannot matter is absent."""

    segment: Segment
    survey: Survey
    cells: dict[Cell, Value]

    def bag(self, cell: Cell) -> Bag:
        bag = self.cells[cell]
        assert isinstance(bag, Bag)
        return bag

    def schedule(self, rule: int, ticks: Term, priority: Term, row: Row) -> None:
        prompt, endless = ticks <= 0, ticks >= clock.NEVER
        self.survey.scheduled(rule, priority)
        self.survey.prompt.update([rule] * (prompt is not FALSE))
        self.survey.endless.update([rule] * (endless is not FALSE))
        self.survey.written(self.bag(Cell("pending", rule)).kind, row)
        self._enter(rule, row, TRUE, prompt, ticks)
        if (cell := Cell("stalled", rule)) in self.cells:
            self.cells[cell] = choose(endless, TRUE, self.cells[cell])

    def take(self, rule: int, first: Term | None) -> tuple[Row, Term]:
        """Removes any one entry. Gives its arguments, and whether it was given no delay."""
        pending = self.bag(Cell("pending", rule))
        holds, row = pick(pending, first)
        self.segment.assume(holds)
        self.survey.read(pending.kind, row)
        latest = self.cells.get(Cell("latest", rule))
        prompt = self._leave(rule, row, TRUE)
        self.segment.assume(sums_have_signs(pending.without(row)))
        if isinstance(latest, Term):
            self.segment.assume((pending.size <= 1) | equal(self.times(rule)[1], latest))
        return row, prompt

    def times(self, rule: int) -> tuple[Term, Term]:
        soonest, latest = self.cells[Cell("soonest", rule)], self.cells[Cell("latest", rule)]
        assert isinstance(soonest, Term)
        assert isinstance(latest, Term)
        return soonest, latest

    def elapse(self, ticks: Term) -> None:
        """The clock moves on, and passes no pending event."""
        for rule in [cell.rule for cell in self.cells if cell.what == "soonest"]:
            soonest, latest = self.times(rule)
            waits = self.bag(Cell("pending", rule)).size > 0
            self.segment.assume(implies(waits, ticks <= soonest))
            self._retime(rule, waits, soonest - ticks, latest - ticks)

    def timely(self, rule: int) -> Term:
        """What is true of the times of any rule's pending events."""
        (soonest, latest), size = self.times(rule), self.bag(Cell("pending", rule)).size
        alone = (size > 1) | equal(soonest, latest)
        return between(0, soonest, latest) & alone & ((size > 0) | (latest <= 0))

    def alter(self, how: str, rule: int, key: Sequence[Value]) -> None:
        pending, paused = Cell("pending", rule), Cell("paused", rule)
        if pending not in self.cells:
            return
        found = FALSE
        if how != "resume":
            found, row = self._find(self.bag(pending), key)
            self._leave(rule, row, found)
        if how == "pause":
            self._change(paused, found, self.bag(paused).adding(row))
        elif paused in self.cells:
            held, row = self._find(self.bag(paused), key)
            self._change(paused, held & ~found, self.bag(paused).without(row))
            if how == "resume":
                self._enter(rule, row, held, *_left_on_resuming())

    def count(self, cell: Cell, key: Sequence[Value]) -> Term:
        """How many entries start with the key."""
        bag = self.bag(cell)
        self.survey.written(bag.kind, tuple(key))
        count = self._matching(bag, key)
        if key and count not in bag.totals:
            # What is known of every row then bears on the count.
            (holds, row), (other_holds, other) = pick(bag), pick(bag)
            self.segment.assume(implies(count > 0, all_of((holds, *map(same, row, key)))))
            differs = ~all_of(map(same, other, key))
            self.segment.assume(implies(count < bag.size, other_holds & differs))
        return count

    def _matching(self, bag: Bag, key: Sequence[Value]) -> Term:
        if not key:
            return bag.size
        counts = [self._in_column(bag, at, value) for at, value in enumerate(key)]
        count = counts[0]
        if len(counts) > 1:
            count = variable("matches", INT, 0)
            least = total(counts) - bag.size * (len(counts) - 1)
            self.segment.assume(all_of((count >= least, *(count <= each for each in counts))))
        for ghost in self.survey.ghosts:
            if Measure(0, (ghost,)) in bag.measured and len(ghost) == len(key):
                pairs = zip(ghost, flat(key), strict=True)
                alike = all_of(
                    floats.compare("eq", a, b) if a.sort is REAL else equal(a, b) for a, b in pairs
                )
                self.segment.assume(
                    implies(alike, equal(count, bag.measured[Measure(0, (ghost,))]))
                )
        return count

    def _in_column(self, bag: Bag, column: int, value: Value) -> Term:
        assert isinstance(value, Term)
        keyed = {
            measure.keys[0][0]: amount
            for measure, amount in bag.measured.items()
            if measure.column == column and measure.keys and not measure.is_ghost
        }
        if TRUE in keyed:
            count: Term = choose(value, keyed[TRUE], bag.size - keyed[TRUE])
            return count
        if value in keyed:
            return keyed[value]
        count = variable("matches", INT, 0)
        unlisted = all_of(~equal(value, key) for key in keyed)
        self.segment.assume(implies(unlisted, between(0, count, bag.size - total(keyed.values()))))
        for key, amount in keyed.items():
            self.segment.assume(implies(equal(value, key), equal(count, amount)))
        return count

    def _find(self, bag: Bag, key: Sequence[Value]) -> tuple[Term, Row]:
        self.survey.written(bag.kind, tuple(key))
        found = self._matching(bag, key) > 0
        holds, row = pick(bag)
        # If none matches, then any row that there is differs from the key.
        matches = all_of(map(same, row, key))
        self.segment.assume(implies(found | (bag.size > 0), holds & equal(matches, found)))
        return found, row

    def _enter(self, rule: int, row: Row, happens: Term, prompt: Term, ticks: Term) -> None:
        pending, due = Cell("pending", rule), Cell("due", rule)
        if Cell("soonest", rule) in self.cells:
            soonest, latest = self.times(rule)
            first = (self.bag(pending).size <= 0) | (ticks < soonest)
            last = ticks > latest
            self._retime(rule, happens, ite(first, ticks, soonest), ite(last, ticks, latest))
        self._change(pending, happens, self.bag(pending).adding(row))
        if due in self.cells:
            self._change(due, happens & prompt, self.bag(due).adding(row))

    def _leave(self, rule: int, row: Row, happens: Term) -> Term:
        pending, due = Cell("pending", rule), Cell("due", rule)
        self._change(pending, happens, self.bag(pending).without(row))
        if Cell("soonest", rule) in self.cells:
            soonest, latest = self.times(rule)
            first, last = variable("soonest", INT, 0), variable("latest", INT, 0)
            self._retime(rule, happens, first, last)
            within = (self.bag(pending).size <= 0) | ((first >= soonest) & (last <= latest))
            self.segment.assume(implies(happens, self.timely(rule) & within))
        if due not in self.cells:
            return FALSE
        prompt = variable("was given no delay", BOOL)
        self._change(due, happens & prompt, self.bag(due).without(row))
        delayed = self.bag(pending).plus(self.bag(due), -1)
        self.segment.assume(implies(happens, self.bag(due).consistent & delayed.consistent))
        return prompt

    def _retime(self, rule: int, happens: Term, soonest: Term, latest: Term) -> None:
        self._change(Cell("soonest", rule), happens, soonest)
        self._change(Cell("latest", rule), happens, latest)

    def _change(self, cell: Cell, happens: Term, value: Value) -> None:
        self.cells[cell] = choose(happens, value, self.cells[cell])


def _left_on_resuming() -> tuple[Term, Term]:
    """Whether a paused entry was given no delay, and the ticks that it has left."""
    prompt = variable("was given no delay", BOOL)
    return prompt, ite(prompt, ZERO, variable("ticks left", INT, 0))
