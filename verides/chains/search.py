"""The explorer's breadth-first search, made to keep rates, rewards and averages."""

from __future__ import annotations

from typing import Any

import numpy as np

from verides.chains.graph import Graph, Labels, Matrix, Recorded, Vector, by_rows
from verides.chains.laws import wildcard
from verides.chains.machine import ChainMachine
from verides.chains.refusals import Budget, NoChain
from verides.chains.rewriting import ON_THE_CLOCK, REFUSAL
from verides.chains.runtime import slots, steps
from verides.chains.slicing import ChainSlice
from verides.checking.exploration import memory
from verides.checking.exploration.search import Search
from verides.compiler import Purpose, Unsupported, compile_model
from verides.compiler.actions import Exit
from verides.kernel.model import Model
from verides.native.host import Left, address
from verides.native.runtime.machine import FULL_TANK, POLL, STATUS
from verides.native.runtime.search import frame as f

_WORK_PER_STATE, _LEAST_WORK = 2000, 16 * FULL_TANK
_EDGES_FOR_COUNTERS, _FEW_VALUES = 2_000_000, 20
_REFERENCE_ONLY = "it has a step that only the reference kernel can take"
_FAILURES = {
    f.PRUNED: "it can reach an event that fails",
    slots.GUESSED: ON_THE_CLOCK.format("an event"),
    slots.BY_DUE_TIME: (
        "it cancels, pauses or resumes whichever of several events is due first, so the times of "
        "the others are no longer exponential. Give each event an argument of its own"
    ),
    slots.DISORDERED: "a counter hands out numbers in a way that the chain cannot follow",
}


class _NeedsAges(Exception):
    """Some of a rule's timers stop, and it matters which are the newest."""


def machine_of(model: Model[Any], with_counters: bool = False) -> ChainMachine:
    try:
        cut = ChainSlice(model, compile_model(model, Purpose.ANALYSE), with_counters)
    except Unsupported as error:
        raise NoChain(str(error)) from None
    if Exit.UNMODELLED in cut.unchecked:
        raise NoChain(_REFERENCE_ONLY)
    return ChainMachine(cut)


class ChainSearch(Search):
    machine: ChainMachine

    def __init__(self, machine: ChainMachine, keeps_ages: bool = False) -> None:
        super().__init__(machine, keeps_edges=True)
        self._routine, self._work, self._most_work = steps.search_chain, 0, 0
        own = memory.reserve(len(slots.REGIONS), 0, memory.default_limit())
        self._regions |= zip(slots.REGIONS, own, strict=True)
        for slot in slots.REGIONS:
            self.frame[slot] = address(self._regions[slot])
        self.frame[slots.OWN_ROOM], self.frame[slots.KEEPS_AGES] = own[0].size, keeps_ages

    def run(self, routine: Any, a: int = 0, b: int = 0) -> int:
        try:
            return super().run(routine, a, b)
        except Left:
            if self.frame[STATUS] != slots.REFUSED:
                raise
        if (failure := self.frame[f.FAILED]) == slots.NEEDS_AGES:
            raise _NeedsAges
        raise NoChain(_FAILURES.get(failure) or self._explained(failure))

    def _explained(self, failure: int) -> str:
        sight = next(sight for sight, number in self.machine.sights.items() if number == failure)
        if not isinstance(sight, str):
            return _REFERENCE_ONLY if sight is Exit.UNMODELLED else "a run can exceed a limit"
        if sight.startswith(REFUSAL):
            return sight.removeprefix(REFUSAL)
        return f'a run can violate "{sight}". `verides check` shows how'

    def answer(self, request: int, first: int, second: int) -> int | float:
        if request == POLL:
            self._work += FULL_TANK
            if self._work > max(self._most_work, _WORK_PER_STATE * self.expanded):
                self.frame[f.PAUSE_AT] = 0
        return super().answer(request, first, second)

    @property
    def expanded(self) -> int:
        return self.frame[f.EXPANDED]

    def extend(self, states: int, budget: Budget) -> None:
        """Where each state is costly, as with a timer for everyone in a queue, it stops sooner."""
        self._most_work = max(_LEAST_WORK, 4 * self._work)
        try:
            self.advance(budget.deadline, states, lambda: budget.tell("finding the states"))
        except _NeedsAges:
            self.__init__(self.machine, keeps_ages=True)  # type: ignore[misc]
            self.extend(states, budget)

    def graph(self, states: int) -> Graph:
        size, listed = min(states, self.expanded), self.edge_list
        sources = np.ascontiguousarray(listed[:, 0])
        count = int(np.searchsorted(sources, np.int32(size)))
        weights = self._array(slots.WEIGHTS, np.float64, count, 1)[:, 0].copy()
        targets = np.minimum(listed[:count, 1], size)
        rewards, recorded = self._rewards(sources, weights, size)
        marks, plan = self.marks[:size, 0], self.machine.program.plan
        averages = [plan.averages[int(unit.subject)].name for unit in self.machine.averages]
        return Graph(
            edges=by_rows(sources[:count], targets, weights, (size, size + 1)),
            rewards=rewards,
            levels=self._array(slots.LEVELS, np.float64, size, len(averages)),
            is_tangible=marks & f.SETTLES != 0,
            is_stopped=marks & f.CUT != 0,
            labels=Labels(averages, recorded, self._lacking()),
        )

    def endless_counter(self) -> str | None:
        """A field that was kept, has grown large, and that no step has ever lowered."""
        program, edges = self.machine.program, self.edge_list[:_EDGES_FOR_COUNTERS]
        edges = edges[edges[:, 0] > 0]
        for leaf, named in zip(program.leaves, program.state.leaves, strict=True):
            if leaf in self.machine.cut.growing and len(edges):
                values = self.values(leaf, slice(int(edges[:, 1].max()) + 1))
                changes = values[edges[:, 1]] - values[edges[:, 0]]
                if changes.min() >= 0 and len(np.unique(values)) > _FEW_VALUES:
                    return named.name
        return None

    def _lacking(self) -> dict[str, str]:
        cut, averages = self.machine.cut, self.machine.program.plan.averages
        named: list[tuple[str, Any]] = [
            *((averages[int(unit.subject)].name, unit.targets[0]) for unit in cut.averages),
            *((wildcard(each.action.measure), each) for each in cut.records),  # type: ignore[union-attr]
        ]
        return {name: cut.lacking[node] for name, node in named if node in cut.lacking}

    def _rewards(self, sources: Vector, weights: Vector, size: int) -> tuple[Matrix, list[Any]]:
        cut = self.machine.cut
        notes = self._array(slots.NOTES, np.int64, self.frame[slots.NOTE_COUNT], slots.NOTE)
        notes = notes[: np.searchsorted(notes[:, slots.EDGE_OF], len(weights))]
        edges, codes = notes[:, slots.EDGE_OF], np.unique_values(notes[:, slots.CODE])
        codes.sort()
        recorded: dict[tuple[str, str], Recorded] = {}
        named = []
        for code in codes.tolist():
            key, site = divmod(code, 2**slots.KEY_SHIFT)
            record: Any = cut.records[site]
            measure = record.action.measure
            named.append(own := (measure.spelt([key] * measure.keys), record.action.how))
            if own not in recorded or record.args[-1] in cut.lacking:
                recorded[own] = Recorded(*own, cut.lacking.get(record.args[-1]))
        places = {own: 2 * place for place, own in enumerate(recorded)}
        column = np.array([places[own] for own in named], np.int32)
        columns = np.repeat(column[np.searchsorted(codes, notes[:, slots.CODE])], 2)
        columns[1::2] += 1
        values = np.repeat(weights[edges], 2)
        values[1::2] *= notes[:, slots.VALUE].view(np.float64)
        shape = size, 2 * len(recorded)
        return by_rows(np.repeat(sources[edges], 2), columns, values, shape), [*recorded.values()]
