"""A trace as the tables of a CYCLONE simulation by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from verides.cyclone.elements import Counter, Queue
from verides.experiments.listings import Listing
from verides.experiments.tracing import Row, Trace
from verides.nets.instances import starts_and_ends

if TYPE_CHECKING:
    from verides.cyclone.operation import Operation


def tables(operation: Operation, trace: Trace) -> dict[str, Listing]:
    found = list(starts_and_ends(operation.net, trace))
    starts = [each for each in found if each.kind == "start"]
    ends = [each for each in found if each.kind == "end"]
    entry = {each.entry.sequence: number for number, each in enumerate(starts, 1)}
    ended = {each.entry.sequence for each in ends}

    def named(activity: str) -> tuple[Any, str]:
        return operation.elements[activity].number, activity

    return {
        "events": Listing(
            "Event list",
            ("entry", "activity", "name", "tnow", "duration", "end", "transferred"),
            [
                (
                    *(entry[each.entry.sequence], *named(each.activity)),
                    *(each.row.time, each.duration, each.due, int(each.entry.sequence in ended)),
                )
                for each in starts
            ],
        ),
        "chronological": Listing(
            "Chronological list",
            ("tnow", "activity", "name", "entry"),
            [(each.row.time, *named(each.activity), entry[each.entry.sequence]) for each in ends],
        ),
        "queues": _queues(operation, trace),
        "production": _production(operation, trace),
    }


def _queues(operation: Operation, trace: Trace) -> Listing:
    """A row for each instant whose generation phase is over."""
    queues = [queue.name for queue in operation.every(Queue)]
    last: dict[float, Row] = {row.time: row for row in (trace.first, *trace.rows) if row}
    rows = list(last.values())[: None if trace.stop in ("time", "empty") else -1]
    lines = [(row.time, *(row.state[queue] for queue in queues)) for row in rows]
    return Listing("Units in each QUEUE after generation", ("tnow", *queues), lines)


def _production(operation: Operation, trace: Trace) -> Listing:
    lines: list[tuple[Any, ...]] = []
    counted = dict.fromkeys(operation.every(Counter), 0)
    for row in trace.rows:
        for counter, before in counted.items():
            cycles = int(row.snapshot.statistics.totals.get(f"{counter.name}.cycles", 0))
            if cycles > before:
                counted[counter], made = cycles, cycles * counter.quantity
                lines.append(
                    (row.time, counter.name, cycles, made, made / row.time if row.time else "")
                )
    return Listing("Production", ("tnow", "counter", "cycle", "production", "productivity"), lines)
