"""A snapshot as JSON, and back. The layout is the format's own, so the kernel's may change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rpds import HashTrieMap

from verides.checkpoints.values import Packer, Unpacker
from verides.files.stored import member
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing
from verides.kernel.keeping import admit, check_value
from verides.kernel.model import Model
from verides.kernel.outside import Awaited, Intervention, Outside
from verides.kernel.rope import rope
from verides.kernel.sketch import Bins, Sketch
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Level, Statistics, Tally

_COUNTERS = ("ticks", "seed", "replication", "events", "scheduled", "blurred")


def snapshot_json(snapshot: Snapshot[Any], packer: Packer) -> dict[str, Any]:
    def listed(entries: Iterable[Entry]) -> list[Any]:
        return [[*entry[:4], *packer.items(entry.args)] for entry in entries]

    state, stopped = packer.items([snapshot.state, snapshot.stopped])
    positions = sorted(snapshot.positions.items())
    return {
        **{name: getattr(snapshot, name) for name in _COUNTERS},
        "allowance": snapshot.allowance,
        "stopped": stopped,
        "state": state,
        "calendar": listed(snapshot.calendar),
        "paused": listed(snapshot.paused),
        "positions": [packer.items((*key, taken)) for key, taken in positions],
        "statistics": statistics_json(snapshot.statistics, packer),
        "interventions": list(map(packer.items, snapshot.outside.interventions)),
        "awaited": list(map(packer.items, snapshot.outside.awaited)),
    }


def snapshot_from(data: Any, model: Model[Any], unpacker: Unpacker) -> Snapshot[Any]:
    def rows(key: str) -> Iterable[list[Any]]:
        return map(unpacker.values, member(data, key, list))

    def calendar(key: str) -> Calendar:
        entries = [Entry(row[0], row[1], row[2], row[3], tuple(row[4:])) for row in rows(key)]
        if not {entry.event for entry in entries} <= {*range(len(model.plan.rules))}:
            raise ModelError(f'it is damaged: "{key}" holds an event that the model lacks')
        return Calendar.of(entries)

    state, stopped = unpacker.values([data["state"], data["stopped"]])
    interventions = tuple(Intervention(*row) for row in rows("interventions"))
    return Snapshot(
        **{name: member(data, name, int) for name in _COUNTERS},
        allowance=member(data, "allowance", int, float),  # An untimed model's falls below 0.
        per_unit=model.plan.per_unit,
        state=state,
        stopped=stopped,
        calendar=calendar("calendar"),
        paused=calendar("paused"),
        positions=HashTrieMap({(stream, label): n for stream, label, n in rows("positions")}),
        statistics=statistics_from(member(data, "statistics", dict), unpacker),
        outside=Outside(interventions, rope(Awaited(*row) for row in rows("awaited"))),
    )


def statistics_json(statistics: Statistics, packer: Packer) -> dict[str, Any]:
    since, tallies, totals, levels, sketches = statistics
    binned = None
    if sketches is not None:
        binned = [
            [*packer.items([key]), *(column.tolist() for column in sketches[key].bins)]
            for key in sorted(sketches, key=repr)
        ]
    return {
        "since": since,
        "tallies": [packer.items((name, *tally)) for name, tally in sorted(tallies.items())],
        "totals": list(map(packer.items, sorted(totals.items()))),
        "levels": list(map(packer.items, levels)),
        "sketches": binned,
    }


def statistics_from(data: Any, unpacker: Unpacker) -> Statistics:
    tallies, totals, levels = (
        map(unpacker.values, member(data, key, list)) for key in ("tallies", "totals", "levels")
    )
    sketches = None
    if (binned := member(data, "sketches", list, type(None))) is not None:
        from numpy import array

        keys = unpacker.values([row[0] for row in binned])
        made = (Sketch(Bins(*map(array, row[1:]))) for row in binned)
        sketches = HashTrieMap(dict(zip(keys, made, strict=True)))
    return Statistics(
        member(data, "since", int),
        HashTrieMap({name: Tally(*sums) for name, *sums in tallies}),
        HashTrieMap({name: total for name, total in totals}),  # noqa: C416
        tuple(Level(*row) for row in levels),
        sketches,
    )


class Inspection(Firing):
    """The contracts of a snapshot that no step of this process has made."""

    def carry_out(self, unpacker: Unpacker) -> None:
        try:
            check_value(self.state, None, "the state")
            unpacker.check_items()
            for entry in (*self.calendar, *self.paused):
                admit(entry.args, "an argument")
            self.require(self.plan.claims["invariants"])
            self.look_ahead()
        except Exception as error:
            raise self.explained(error, None) from None
