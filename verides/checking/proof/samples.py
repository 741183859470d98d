"""States from one real run, which spare the solver from finding them one at a time."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from verides.checking.proof import floats
from verides.checking.proof.bags import Bag, Value
from verides.checking.proof.calendar import Cell
from verides.checking.proof.domain import Point
from verides.checking.proof.horn import Predicate
from verides.checking.proof.solver import mind
from verides.checking.proof.state import State
from verides.checking.proof.survey import Effort
from verides.checking.proof.terms import Number, Term
from verides.compiler.layout import Misfit
from verides.kernel.errors import VeridesError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start, step

Sample: TypeAlias = tuple[Predicate, Point]
Samples: TypeAlias = Iterator[Sample]
_WORTHWHILE = 24
"""With fewer variables, plain candidates and no loops, the solver is quicker than a run."""
_STRIDE, _ENOUGH_ROWS = 7, 40


def sampled(model: Model[Any], state: State, effort: Effort, deadline: float) -> Samples:
    size = len(state.system.state.own)
    has_loops = any(predicate.of_loop for predicate in state.system.predicates)
    if size < _WORTHWHILE and not (effort or has_loops):
        return
    size = max(size, 2 * _WORTHWHILE)
    try:
        snapshot, fresh = start(model), 0
        seen: Counter[Predicate] = Counter()
        for count in range(_STRIDE * 2 * size):
            mind(deadline)
            if count < size // 2 or count % _STRIDE == 0:
                for predicate, point in _points(state, snapshot, fresh):
                    seen[predicate] += 1
                    # Rows vary less than the state does, and there can be many kinds of them.
                    is_news = not predicate.of_rows or seen[predicate] <= _ENOUGH_ROWS
                    if is_news or size < 100 or count % 3 == 0:
                        yield predicate, point
            if (after := step(model, snapshot)) is None:
                return
            snapshot, fresh = after, snapshot.scheduled if after.ticks > snapshot.ticks else fresh
    except (VeridesError, Misfit):
        return


def _points(state: State, snapshot: Snapshot[Any], fresh: int) -> Samples:
    """`fresh` numbers the first entry that was scheduled at this instant."""
    held: dict[int | Cell, Any] = dict(enumerate(state.program.state.encode(snapshot.state)))
    held.update(_cells(state, snapshot, fresh).items())
    values: dict[int | Cell, Value] = {**dict(enumerate(state.leaves)), **state.cells}  # type: ignore[dict-item]
    point: dict[Term, Number] = {state.system.now: floats.encode(snapshot.time)}
    for ghost in state.survey.ghosts:
        point |= dict.fromkeys(ghost, 0)
        for place, bag in values.items():
            for measure in bag.kind.measures if isinstance(bag, Bag) and held[place] else ():
                if measure.keys == (ghost,):
                    point |= zip(
                        ghost, map(_number, held[place][0][measure.column :]), strict=False
                    )
    for place, value in values.items():
        _assign(point, value, held[place])
    yield state.system.state, point
    for place, store in state.stores.items():
        if held[place] and store.formals and not store.nested:
            row = held[place][snapshot.events % len(held[place])]
            point |= zip(store.formals, map(_number, row), strict=True)
            yield store.predicate, point


def _cells(state: State, snapshot: Snapshot[Any], fresh: int) -> dict[Cell, Any]:
    cells: dict[Cell, Any] = {c: [] if isinstance(v, Bag) else 0 for c, v in state.cells.items()}
    cells[Cell("stopped")] = snapshot.stopped is not None
    for entry in (*snapshot.paused, *snapshot.calendar):
        if Cell("pending", entry.event) not in cells:
            continue
        row = state.program.events[entry.event].arguments.encode(entry.args)
        if entry in snapshot.paused.entries:
            cells[Cell("paused", entry.event)].append(row)
            continue
        left, pending = entry.due - snapshot.ticks, cells[Cell("pending", entry.event)]
        cells |= {Cell("soonest", entry.event): left} if not pending else {}
        cells[Cell("latest", entry.event)] = left
        pending.append(row)
        if not left and entry.sequence >= fresh:
            cells.get(Cell("due", entry.event), []).append(row)
    return cells


def _number(leaf: Any) -> Any:
    return floats.encode(leaf) if isinstance(leaf, float) else leaf


def _assign(point: dict[Term, Number], value: Value, leaf: Any) -> None:
    if isinstance(value, Term):
        point[value] = _number(leaf)
        return
    point[value.size] = len(leaf)
    counts: dict[tuple[int, int], Counter[tuple[Number, ...]]] = {}
    for (column, keys), amount in zip(value.kind.measures, value.totals, strict=True):
        if not keys:
            point[amount] = sum(row[column] for row in leaf)
            continue
        wanted, *others = {tuple(point.get(part, part.data) for part in key) for key in keys}
        if (span := (column, column + len(wanted))) not in counts:
            counts[span] = Counter(tuple(map(_number, row[slice(*span)])) for row in leaf)
        point[amount] = 0 if others else counts[span][wanted]
