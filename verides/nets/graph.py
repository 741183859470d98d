"""The graph of a net's markings. Time only says which transitions go before which."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verides.checking.exploration import counting, graphs
from verides.checking.exploration.machine import DEADLOCK
from verides.checking.exploration.moves import Level
from verides.checking.exploration.search import Search
from verides.checking.exploration.vectors import VectorSearch
from verides.kernel import distributions as laws
from verides.kernel.events import when
from verides.kernel.model import Model
from verides.native.runtime.search.frame import RULE_SHIFT
from verides.nets.game import Game
from verides.nets.levels import is_plain, is_timeless, levels_of
from verides.nets.marking import Marking
from verides.nets.moves import Move
from verides.nets.net import PetriNet
from verides.nets.rules import Apart

_VANISHING = "the marking is vanishing"
_MARKINGS_AT_ONCE = 2**18


def _untimed(net: PetriNet, levels: Sequence[Level]) -> Model[Marking]:
    """A model with an immediate event for each move, for a net whose functions must be compiled."""
    game = Game(net)

    def conditional(move: Move, rank: int | None) -> Any:
        rules, branch = Apart(net, move.node, game.view), move.branch
        odds = rules.column([move.odds])

        def guard(s: Marking) -> bool:
            if branch is not None:
                return rank is not None and s.tokens[move.needs[0][0]] > 0
            return rank is not None and rules.enabled(s, 0) and odds(s, 0) != 0

        def event(s: Marking, now: float) -> Any:
            tokens = rules.fired(s, 0) if branch is None else rules.ended(s, 0, branch)
            return game.outcome(tokens, None, [])

        event.__name__ = move.name
        return when(guard, event, priority=rank or 0)

    ranks = {number: rank for rank, level in enumerate(levels) for number in level.moves}
    events = [conditional(move, ranks.get(number)) for number, move in enumerate(net.moves)]
    urgent = tuple(events[n].guard for level in levels if level.is_vanishing for n in level.moves)
    return Model(
        initial=game.first(),
        events=events,
        invariants={name: game.reading(name, f) for name, f in net.invariants.items()},
        at_end={name: game.reading(name, f) for name, f in net.at_end.items()},
        recoverable={_VANISHING: lambda s: any(guard(s) for guard in urgent)},
    )


class MarkingGraph:
    """Markings are numbered from 0, the first, and moves as in `net.moves`."""

    search: VectorSearch | Search

    def __init__(self, net: PetriNet, **limits: Any) -> None:
        """`limits` are `keeps_edges`, `max_states` and `max_bytes`. Nothing is searched yet."""
        self.net, self.levels = net, levels_of(net)
        if is_plain(net, self.levels):
            self.search = VectorSearch(net.initial, net.moves, self.levels, **limits)
        else:
            machine = counting.machine_of(_untimed(net, self.levels), True, len(net.rows))
            self.search = Search(machine, **limits)

    @property
    def edges(self) -> NDArray[np.int32]:
        """A row of source, target and move for each, if they were kept."""
        kept = self.search.edge_list
        kept = kept[kept[:, 0] > 0]
        kept[:, :2] -= 1
        kept[:, 2] >>= RULE_SHIFT
        return np.asarray(kept)

    def markings(self, first: int = 0, stop: int | None = None) -> NDArray[np.int64]:
        """A row of tokens for each, as in `net.rows`."""
        search = self.search
        states = slice(first + 1, None if stop is None else stop + 1)
        if isinstance(search, VectorSearch):
            return search.counts(states)
        columns = [search.values(leaf, states) for leaf in search.machine.program.leaves]
        size = len(range(search.states)[first:stop])
        return np.array(columns, np.int64).reshape(len(self.net.rows), size).T

    def rate(self, move: int, tokens: Sequence[int]) -> float:
        """In a marking: an exponential move's total rate, or an immediate one's weight."""
        chosen = self.net.moves[move]
        node: Any = chosen.node
        state, rules = self._game.holding(tokens), Apart(self.net, node, self._game.view)
        odds = float(rules.column([chosen.odds])(state, 0))
        if chosen.turn != "timed":
            return odds
        is_ending = chosen.branch is not None
        time = node.duration if is_ending else node.delay
        if time is not None and not isinstance(time, laws.Exponential):
            return math.nan
        servers = tokens[chosen.needs[0][0]] if is_ending else rules.degree(state, 0)
        return odds * servers / (1.0 if time is None else float(time.mean))

    @cached_property
    def _game(self) -> Game:
        return Game(self.net)

    def maxima(self) -> tuple[list[int], int]:
        """The most tokens in each row, and in one marking."""
        if isinstance(self.search, VectorSearch):
            return self.search.most, self.search.most_in_all
        most, in_all = np.array(self.net.initial, np.int64), sum(self.net.initial)
        for first in range(0, self.search.states, _MARKINGS_AT_ONCE):
            markings = self.markings(first, first + _MARKINGS_AT_ONCE)
            most = np.maximum(most, markings.max(axis=0))
            in_all = max(in_all, int(markings.sum(axis=1).max()))
        return most.tolist(), in_all

    @property
    def vanishing(self) -> int:
        search = self.search
        if isinstance(search, VectorSearch):
            return search.vanishing
        return int(np.count_nonzero(search.marks[1:, search.machine.marked[_VANISHING]]))

    @property
    def fired(self) -> list[bool]:
        return self.search.fired

    @property
    def has_deadlock(self) -> bool:
        return self.search.first_dead is not None

    @property
    def is_sure_of_deadlock(self) -> bool:
        """A marking is not dead just because a guard raises an error in it."""
        search = self.search
        return (
            self.has_deadlock if isinstance(search, VectorSearch) else search.is_sure_of(DEADLOCK)
        )

    def way_to_deadlock(self, longest: int) -> list[Move] | None:
        """A shortest one, if there is one of no more moves than that."""
        search, dead = self.search, self.search.first_dead
        if dead is None or len(search.ancestry(dead, longest + 1)) > longest:
            return None
        steps = search.path(dead)
        return [self.net.moves[step if isinstance(step, int) else step.rule] for step in steps]

    def unbounded(self) -> tuple[str, ...]:
        """Places that are known to have no bound."""
        search = self.search
        if search.is_complete or not (isinstance(search, VectorSearch) and is_timeless(self.net)):
            return ()
        return tuple(self.net.rows[row] for row in search.endless())

    def live(self) -> list[bool]:
        """For each move, whether it can happen again after any marking. It needs every edge."""
        return graphs.is_in_every_trap(self.search, len(self.net.moves))
