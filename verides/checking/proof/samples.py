"""States from one real run, which spare the solver from finding them one at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from verides.checking.proof import floats
from verides.checking.proof.bags import Bag, Value
from verides.checking.proof.domain import Point
from verides.checking.proof.horn import Predicate
from verides.checking.proof.solver import mind
from verides.checking.proof.state import State
from verides.checking.proof.terms import Number, Term
from verides.compiler.layout import Misfit
from verides.kernel.errors import VeridesError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start, step

_WORTHWHILE = 24
"""With fewer variables the solver is quicker than a run."""
_STRIDE = 7


def sampled(model: Model[Any], state: State, deadline: float) -> Iterator[tuple[Predicate, Point]]:
    size = len(state.system.state.own)
    if size < _WORTHWHILE or state.system.key is not None or state.timed:
        return
    try:
        snapshot: Snapshot[Any] | None = start(model)
        fresh = 0
        for count in range(_STRIDE * 2 * size):
            mind(deadline)
            assert snapshot
            if count < size // 2 or count % _STRIDE == 0:
                yield from _points(state, snapshot, fresh)
            before, snapshot = snapshot, step(model, snapshot)
            if snapshot is None:
                return
            if snapshot.ticks > before.ticks:
                fresh = before.scheduled
    except (VeridesError, Misfit):
        return


def _points(state: State, snapshot: Snapshot[Any], fresh: int) -> Iterator[tuple[Predicate, Point]]:
    """`fresh` numbers the first entry that was scheduled at this instant."""
    point: dict[Term, Number] = {state.system.now: floats.encode(snapshot.time)}
    leaves = state.program.state.encode(snapshot.state)
    for value, leaf in zip(state.leaves, leaves, strict=True):
        _assign(point, value, leaf)
    rows: dict[tuple[str, int], list[Sequence[Any]]] = {}
    for what, calendar in (("pending", snapshot.calendar), ("paused", snapshot.paused)):
        for entry in calendar:
            row = state.program.events[entry.event].arguments.encode(entry.args)
            rows.setdefault((what, entry.event), []).append(row)
            if what == "pending" and entry.due == snapshot.ticks and entry.sequence >= fresh:
                rows.setdefault(("due", entry.event), []).append(row)
    for cell, value in state.cells.items():
        flag = cell.what == "stopped" and snapshot.stopped is not None
        _assign(point, value, rows.get(cell, ()) if isinstance(value, Bag) else flag)
    yield state.system.state, point
    for place, store in state.stores.items():
        held = leaves[place] if isinstance(place, int) else rows.get(place, ())
        if held and store.formals and not store.nested:
            for formal, leaf in zip(store.formals, held[-1], strict=True):
                _assign(point, formal, leaf)
            yield store.predicate, point


def _assign(point: dict[Term, Number], value: Value, leaf: Any) -> None:
    if isinstance(value, Term):
        point[value] = floats.encode(leaf) if isinstance(leaf, float) else leaf
        return
    point[value.size] = len(leaf)
    for (column, key), amount in zip(value.kind.measures, value.totals, strict=True):
        point[amount] = sum(row[column] if key is None else row[column] == key.data for row in leaf)
