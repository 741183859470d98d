"""Explicit search over the counts, for an order of events that brings a goal nearer.

Zones keep it to orders that the delays allow. The times themselves are solved for afterwards.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from verides.checking.guided.code import Test
from verides.checking.guided.goals import FAR, Backlog, Goal, distance
from verides.checking.guided.inputs import Supply
from verides.checking.guided.machine import DEAD_ENDS, Immediate, Machine
from verides.checking.guided.path import LAST, Entry
from verides.checking.guided.realising import Step
from verides.checking.guided.unknowns import Unknown, concrete
from verides.checking.guided.zones import Zone
from verides.kernel import clock, stopwatch

_MOST_OUTCOMES = 16
_FEW_WHOLES = 6
_EXTREMES = (1e-6, 1 - 1e-6)
_MOST_PENDING = 200
_COST_OF_A_STEP = 0.02
"""Against a distance of 1. Among equals, the shorter way goes first."""


class _Node(NamedTuple):
    machine: Machine
    zone: Zone
    step: Step | None
    parent: _Node | None
    distance: float
    best: float
    """The least distance on the way here."""
    stale: int
    """How many steps ago that was."""


class Climb:
    """Best first. It can be taken up again where it left off."""

    def __init__(self, begun: Machine, goal: Goal) -> None:
        self.goal = goal
        self.idle = 0
        """How many states it has tried since it last came nearer."""
        self._seen: set[object] = set()
        self._serials = count()
        self._nearest = FAR
        self._best = _Node(begun, Zone.empty().holding(_timed(begun)), None, None, FAR, FAR, 0)
        self._queue = [(FAR, FAR, next(self._serials), self._best)]

    @property
    def exhausted(self) -> bool:
        return not self._queue

    def advance(self, patience: int, deadline: float) -> list[Step] | None:
        """Steps that leave the rest to the solver, unless it is idle for too long."""
        while self._queue and self.idle < patience and stopwatch.now() < deadline:
            self.idle += 1
            found = None
            for node in self._children(heapq.heappop(self._queue)[-1]):
                if node.best < self._best.best:
                    self._best, self.idle = node, 0
                if node.distance < 1 and not node.stale:
                    found = node
                rank = min(node.distance, 1e9) + _COST_OF_A_STEP * node.stale
                heapq.heappush(self._queue, (node.best, rank, next(self._serials), node))
            if found:
                return _steps(found)
        return None

    def _watch(self, test: Test, frame: list[Any]) -> None:
        if test == self.goal.site:
            self._nearest = min(self._nearest, distance(test, frame, self.goal.answer, True))

    def _children(self, node: _Node) -> Iterator[_Node]:
        for move, zone in _moves(node):
            pending = [Step(move.rule, _counts(tuple(move.args)))]
            for step in pending:
                machine = node.machine.fork(Supply({}))
                machine.watch, self._nearest, alive = self._watch, FAR, True
                try:
                    machine.fire(move, *step[2:])
                    machine.check(settled=_can_settle(machine), at_end=machine.head is None)
                    machine.upcoming()
                    if isinstance(site := self.goal.site, Backlog):
                        self._nearest = max(site.length - len(machine.leaves[site.leaf]), 0)
                except DEAD_ENDS:
                    alive = False
                if len(pending) < _MOST_OUTCOMES:
                    pending += _alternatives(node.machine, machine, step)
                if (alive or not self._nearest) and len(machine.calendar) <= _MOST_PENDING:
                    machine.stopped |= not alive
                    yield from self._child(node, machine, zone.holding(_timed(machine)), step)

    def _child(self, parent: _Node, machine: Machine, zone: Zone, step: Step) -> Iterator[_Node]:
        entries = (*machine.calendar, *machine.paused)
        waiting = tuple((e.rule, _counts(tuple(e.args))) for e in entries)
        key = hash((_counts(tuple(machine.leaves)), waiting, zone.bounds.tobytes()))
        near = parent.distance if self._nearest == FAR else self._nearest
        if key not in self._seen or near < parent.best:
            self._seen.add(key)
            step = _as_taken(machine, step)
            stale = 0 if near < parent.best else parent.stale + 1
            yield _Node(machine, zone, step, parent, near, min(near, parent.best), stale)


def _timed(machine: Machine) -> list[Entry]:
    return [entry for entry in machine.calendar if entry.due is not clock.NEVER]


def _can_settle(machine: Machine) -> bool:
    waits = all(entry.span[1] > 0 for entry in machine.calendar)
    return waits and not (machine.enabled(early=True) or machine.enabled(early=False))


def _moves(node: _Node) -> Iterator[tuple[Immediate | Entry, Zone]]:
    machine, zone = node.machine.fork(Supply({})), node.zone
    try:
        early = [] if machine.stopped else machine.enabled(early=True)
        late = [] if machine.stopped or early else machine.enabled(early=False)
    except DEAD_ENDS:
        return
    yield from ((move, zone) for move in early)
    if late and (later := zone.going_first(None, LAST)):
        yield from ((move, later) for move in late)
    alike = set()
    for at, entry in enumerate(() if early or machine.stopped else zone.entries, 1):
        kind = entry.rule, _counts(tuple(entry.args))
        # Of entries that look alike, `realise` takes the oldest.
        may_fire = kind not in alike and not (late and zone.bounds[0, at] < 0)
        if may_fire and (later := zone.going_first(entry, entry.rank)):
            alike.add(kind)
            yield entry, later


def _counts(value: Any) -> Any:
    """The value without its unknown floats, such as timestamps."""
    if type(value) is tuple:
        return tuple(map(_counts, value))
    return ... if isinstance(value, Unknown) and type(value.value) is float else concrete(value)


def _as_taken(machine: Machine, step: Step) -> Step:
    outcomes, wholes = ([each.value for each in kind] for kind in (machine.chosen, machine.sampled))
    return step._replace(outcomes=outcomes, wholes=wholes)


def _alternatives(before: Machine, machine: Machine, asked: Step) -> Iterator[Step]:
    """Other ways that the step could have gone, beyond what was asked of it."""
    taken = _as_taken(machine, asked)
    if not (asked.outcomes or asked.wholes or asked.share) and _turns_on_floats(before, machine):
        yield from (asked._replace(share=share) for share in _EXTREMES)
    for at, each in enumerate(() if asked.wholes else machine.chosen):
        if at >= len(asked.outcomes):
            others = (x for x in each.listed or () if x != each.value)
            yield from (asked._replace(outcomes=(*taken.outcomes[:at], x)) for x in others)
    for at, each in enumerate(machine.sampled):
        if at >= len(asked.wholes):
            low, high = (int(concrete(end)) for end in each.args)
            values = range(low, high + 1) if high - low < _FEW_WHOLES else (low, high)
            others = (x for x in values if x != each.value)
            yield from (taken._replace(wholes=(*taken.wholes[:at], x)) for x in others)


def _turns_on_floats(before: Machine, machine: Machine) -> bool:
    """Whether the step drew a float, and a count or a branch may have depended on it."""
    if not any(each.op == "draw" and type(each.value) is float for each in machine.supply.inputs):
        return False
    changed = (
        new for new, old in zip(machine.leaves, before.leaves, strict=True) if new is not old
    )
    if any(isinstance(new, Unknown) and type(new.value) is not float for new in changed):
        return True
    return any(isinstance(site, Test) and not site.contract for _, site, _ in machine.facts)


def _steps(node: _Node | None) -> list[Step]:
    steps = []
    while node and node.step:
        steps.append(node.step)
        node = node.parent
    return steps[::-1]
