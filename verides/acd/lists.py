"""A trace as the tables of a three-phase simulation by hand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from verides.acd.lowering import roll, roll_call
from verides.acd.population import Population
from verides.experiments.listings import Listing
from verides.experiments.plain import shown
from verides.experiments.tracing import START, Row, Trace
from verides.kernel.step import is_settled
from verides.nets.instances import StartOrEnd, starts_and_ends

if TYPE_CHECKING:
    from verides.acd.cycles import Cycles

Who = tuple[str, int]
"""An entity's type and number."""


class Round(NamedTuple):
    """A B phase, and the C phase after it."""

    ends: list[StartOrEnd]
    starts: list[StartOrEnd]


def tables(cycles: Cycles, trace: Trace) -> dict[str, Listing]:
    found = list(starts_and_ends(cycles.net, trace))
    phases = [
        (each.row.time, "B", f"end {_call(each)}", "")
        if each.kind == "end"
        else (each.row.time, "C", f"start {_call(each)}", each.due)
        for each in found
    ]
    return {
        "phases": Listing("Phases", ("time", "phase", "event", "ends at"), phases),
        "states": _States(cycles, trace).listing(found),
    }


def _call(each: StartOrEnd, most: int | None = None) -> str:
    return f"{each.activity}({roll_call(each.load, most)})"


class _States:
    """A line for each ending, which takes in the starts for which it freed the last entity."""

    def __init__(self, cycles: Cycles, trace: Trace) -> None:
        self.cycles, self.trace, self.lines = cycles, trace, Population(cycles).lines
        self.running: dict[int, StartOrEnd] = {}

    def listing(self, found: list[StartOrEnd]) -> Listing:
        rounds = [Round([], [])]
        for each in found:
            latest = rounds[-1]
            is_same_phase = latest.ends and latest.ends[0].row.time == each.row.time
            if each.kind == "end" and (latest.starts or not is_same_phase):
                rounds.append(Round([], []))
            (rounds[-1].ends if each.kind == "end" else rounds[-1].starts).append(each)
        *_, last = self.trace
        if not is_settled(last.model, last.snapshot):
            rounds.pop()
        cycles = self.cycles
        headings = (
            *("time", "ends", *cycles.queues, *cycles.activities),
            *(f"{name} busy time" for name in cycles.entities),
            "calendar",
        )
        lines = [line for each in rounds for line in self._lines(each)]
        return Listing("State after each ending", headings, lines)

    def _before_any_start(self) -> Row:
        """Attributes may be drawn first."""
        idle = (row for row in self.trace if not row.snapshot.calendar and not row.time)
        return next((row for row in idle if row.event == "draw attributes"), next(iter(self.trace)))

    def _lines(self, phases: Round) -> Iterator[tuple[Any, ...]]:
        ends, starts = phases
        full = ends[-1].row if ends else self._before_any_start()
        final = max(len(ends) - 1, 0)
        freed = {who: at for at, end in enumerate(ends) for who in roll(end.load)}
        turns = [max((freed[w] for w in roll(s.load) if w in freed), default=final) for s in starts]
        taken = {
            who: at for at, start in zip(turns, starts, strict=True) for who in roll(start.load)
        }
        sums, lines = full.accumulators(), [self._waiting(q, full) for q in self.cycles.queues]
        for at in range(final + 1):
            started = [start for turn, start in zip(turns, starts, strict=True) if turn == at]
            if ends:
                del self.running[ends[at].entry.sequence]
            self.running |= {start.entry.sequence: start for start in started}
            calendar = sorted(self.running.values(), key=lambda each: each.entry[:3])
            waiting = [
                [who[1] for who in line if freed.get(who, 0) <= at < taken.get(who, at + 1)]
                for line in lines
            ]
            yield (
                *(full.time, _call(ends[at], 1) if ends else START),
                *waiting,
                *(sum(e.activity == name for e in calendar) for name in self.cycles.activities),
                *(sums[f"area({name}.busy)"] for name in self.cycles.entities),
                [f"{_call(each, 1)} at {shown(each.due, 8)}" for each in calendar],
            )

    def _waiting(self, queue: str, row: Row) -> list[Who]:
        name = self.cycles.owners[queue].name
        return [(name, each.number) for each in self.lines[queue].in_order(row.state.extra)]
