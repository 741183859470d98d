"""A snapshot's two calendars, into a frame and out again."""

from __future__ import annotations

import ctypes
import struct
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from verides.compiler.ir import FLOAT, INT
from verides.compiler.layout import Misfit
from verides.kernel.calendar import PRIORITY_LIMIT, SEQUENCE_SPAN, Calendar, Entry
from verides.kernel.rope import rope
from verides.kernel.snapshot import Snapshot
from verides.native.blueprint import Blueprint, Kind
from verides.native.host import Host, Words
from verides.native.runtime import calendar, entries, items, records
from verides.native.runtime.groups import COUNT, RUNNING, WAITING
from verides.native.runtime.machine import WORD
from verides.native.runtime.slots import PENDING

_HEAD = struct.Struct("6q")
_entry = partial(tuple.__new__, Entry)


def load_calendars(host: Host, blueprint: Blueprint, snapshot: Snapshot[Any]) -> None:
    rows = array("q")
    for side, held in ((RUNNING, snapshot.calendar), (WAITING, snapshot.paused)):
        for due, priority, sequence, rule, args in held:
            kind = blueprint.kinds[rule]
            if kind.counter is not None:
                host.frame[kind.counter + side + COUNT] += 1
            if side == WAITING and not kind.indexes:
                continue  # Nothing in the program can resume it.
            if not kind.event.fire:
                raise Misfit(args)
            words = kind.arguments.pack(kind.event.arguments.encode(args), host.arena)
            order = (priority + PRIORITY_LIMIT) * SEQUENCE_SPAN + sequence
            rows.frombytes(_HEAD.pack(due, order, rule, 0, side, len(words)) + words)
    host.run(calendar.clear_calendar)
    if rows:  # Otherwise the routine need not be compiled.
        start = rows.buffer_info()[0]
        host.run(entries.restore, start, start + len(rows) * WORD)


def read_calendars(
    host: Host, blueprint: Blueprint, origin: Snapshot[Any]
) -> tuple[Calendar, Calendar]:
    """The calendar and the paused entries. This empties the frame's own."""
    data = ctypes.string_at(host.run(calendar.drain), host.frame[PENDING] * items.ITEM)
    found = np.frombuffer(data, np.int64).reshape(-1, 4)
    found = found[np.lexsort((found[:, items.ORDER], found[:, items.DUE]))]
    dues, orders, rules, payloads = found.T
    args: list[Any] = [()] * len(found)
    for rule in set(rules.tolist()):
        kind, places = blueprint.kinds[rule], np.flatnonzero(rules == rule)
        if kind.event.arguments.shape.parts:
            for place, own in zip(places.tolist(), _arguments(kind, payloads[places]), strict=True):
                args[place] = own
    paused = [entry for entry in origin.paused if not blueprint.kinds[entry.event].indexes]
    for rule, kind in enumerate(blueprint.kinds):
        if kind.indexes:
            paused += _paused(host, rule, kind)
    return Calendar(rope(_entries(dues, orders, rules.tolist(), args))), Calendar.of(paused)


def _entries(
    dues: Words, orders: Words, rules: Iterable[int], args: Iterable[Any]
) -> Iterator[Entry]:
    priorities, sequences = (part.tolist() for part in np.divmod(orders, SEQUENCE_SPAN))
    priorities = [priority - PRIORITY_LIMIT for priority in priorities]
    return map(_entry, zip(dues.tolist(), priorities, sequences, rules, args, strict=False))


def _arguments(kind: Kind, payloads: Words) -> list[Any]:
    size = kind.arguments.width * WORD
    if kind.has_records:
        starts = (payloads + records.ARGUMENTS * WORD).tolist()
        return _decoded(kind, b"".join(map(ctypes.string_at, starts, repeat(size))), len(starts))
    return _decoded(kind, payloads.tobytes(), len(payloads))


def _decoded(kind: Kind, data: bytes, count: int) -> list[Any]:
    layout = kind.event.arguments
    rows = kind.arguments.unpack(data) if kind.arguments.width else [()] * count
    if all(part is INT or part is FLOAT for part in layout.shape.parts):
        return rows
    return list(map(layout.decode, rows))


def _paused(host: Host, rule: int, kind: Kind) -> Iterator[Entry]:
    for slab in host.slabs[kind.slot]:
        held = slab[slab[:, records.TICKET] == records.PAUSED]
        if len(held):
            words = held[:, records.ARGUMENTS : records.ARGUMENTS + kind.arguments.width]
            args = _decoded(kind, words.tobytes(), len(held))
            yield from _entries(held[:, records.DUE], held[:, records.ORDER], repeat(rule), args)
