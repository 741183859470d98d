"""`explore` for a net: its markings, bounds, dead transitions and liveness."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from verides.checking.exploration import counting
from verides.checking.exploration.counting import LONGEST_PATH, Exploration, Fact, listed
from verides.checking.exploration.search import Search
from verides.checking.exploration.stateset import OUT_OF_TIME
from verides.display.words import some
from verides.kernel.model import Model
from verides.nets.graph import MarkingGraph, is_timeless
from verides.nets.net import PetriNet, net_of

LIVENESS_UP_TO = 1_000_000
"""Edges. Past that, keeping them costs several times the search, so it must be asked for."""
_BEFORE_GIVING_UP = 100_000
"""Markings of an unbounded net, among which a deadlock may show."""
_SHRUNK, _TIMES_AS_LONG = 0.9, 4
"""A search whose frontier is shrinking should soon end, so it may pass the default budget."""
_SHARE_FOR_TIMING = 0.1
_STEPS_SHOWN = 40


@frozen(kw_only=True, repr=False)
class NetExploration(Exploration):
    """States are markings. If the graph is not exact, its bounds may be higher than any run's."""

    max_tokens_place: int
    max_tokens_marking: int
    bounds: Mapping[str, int]
    tangible: int | None
    """The markings in which time passes. None for an untimed net."""
    vanishing: int | None
    way_to_deadlock: tuple[str, ...] | None
    """A shortest sequence of firings."""
    live: bool | None
    """Whether every transition can fire again after any marking. None if that is not known."""
    not_live: tuple[str, ...]
    """The transitions that are known not to."""
    unbounded: tuple[str, ...] = ()
    """Places that are known to have no bound. There may be more."""

    @property
    def liveness_was_skipped(self) -> bool:
        """Whether it is unknown only because the graph is large and nobody asked."""
        return self.live is None and self.complete and self.exact and self.edges > LIVENESS_UP_TO

    def details(self, full: bool) -> list[Fact]:
        facts: list[Fact] = []
        if self.way_to_deadlock is not None:
            way = some(self.way_to_deadlock, None if full else _STEPS_SHOWN)
            facts.append(("shortest way there", way or "it is the initial marking"))
        if self.tangible is not None:
            facts.append(("markings", f"{self.tangible:,} tangible, {self.vanishing:,} vanishing"))
        fullest = [name for name, n in self.bounds.items() if n == self.max_tokens_place][:1]
        in_place = f"{self.max_tokens_place:,} in a place{''.join(f' ({n})' for n in fullest)}"
        most = f"{in_place}, {self.max_tokens_marking:,} in a marking"
        facts.append(("most tokens" if self.complete else "most tokens so far", most))
        facts += listed("without bound", self.unbounded, full)
        answer = {True: "yes: every transition can always fire again", False: "no"}
        facts.append(("live", "not known" if self.live is None else answer[self.live]))
        if self.not_live != self.never_fire and not self.deadlock:
            facts += listed("not live", self.not_live, full)
        return facts


def has_markings(model: Model[Any]) -> bool:
    """Whether it is a net whose tokens are its whole state."""
    net = net_of(model)
    if net is None or not model.is_as_made or net.extra is not None:
        return False
    return not any(node.hooks for node in net.transitions)


def explore_net(
    model: Model[Any],
    *,
    max_states: int | None = None,
    budget: float | None = None,
    max_bytes: int | None = None,
    liveness: bool = False,
    progress: Callable[[int, float], object] | None = None,
) -> NetExploration:
    net, began = net_of(model), time.monotonic()
    assert net
    seconds = counting.vetted_budget(budget, max_states, max_bytes)

    graph = MarkingGraph(net, keeps_edges=True, max_states=max_states, max_bytes=max_bytes)
    search = graph.search

    def tell() -> None:
        if progress:
            progress(search.states, (time.monotonic() - began) / seconds)
        if search.edges > LIVENESS_UP_TO and not liveness:
            search.forget_edges()
        frontiers.append(search.frontier)

    deadline, frontiers = began + seconds, [0]
    search.advance(deadline, pause_at=_BEFORE_GIVING_UP, progress=tell)
    if max_states or not (unbounded := graph.unbounded()):
        search.advance(deadline, progress=tell)
        if budget is None and search.frontier < _SHRUNK * max(frontiers):
            search.advance(began + seconds * _TIMES_AS_LONG, progress=tell)
        unbounded = graph.unbounded()
    else:
        search.obstacle = search.obstacle or "a place without bound"
    found = evolve(_summary(net, graph, began, liveness), unbounded=unbounded)
    if found.suspect or (found.deadlock is None and (found.complete or graph.has_deadlock)):
        # Only the timed model can say whether a run gets there, and give the run.
        share = seconds * (1 if found.exact else _SHARE_FOR_TIMING)
        timed = counting.explore(model, budget=share, max_states=max_states, max_bytes=max_bytes)
        suspect = timed.suspect if timed.complete else {*found.suspect} - {*timed.broken}
        found = evolve(
            found,
            deadlock=timed.deadlock if found.deadlock is None else found.deadlock,
            broken=timed.broken,
            suspect=tuple(sorted(suspect)),
            counterexamples=timed.counterexamples,
        )
    way = found.way_to_deadlock if found.exact and found.deadlock else None
    return evolve(found, way_to_deadlock=way, seconds=time.monotonic() - began)


def _summary(net: PetriNet, graph: MarkingGraph, began: float, liveness: bool) -> NetExploration:
    search, exact = graph.search, is_timeless(net)
    stopped_by = None if search.is_complete else search.obstacle or OUT_OF_TIME
    failed: list[str] = []
    unchecked = [*net.settled]
    if isinstance(search, Search):
        stopped_by, failed = counting.stopped_by(search), counting.failures(search)
        unchecked += [name for name in search.machine.cut.unchecked if isinstance(name, str)]
        exact &= search.is_exact
    else:
        unchecked += [*net.invariants, *net.at_end]
    # The graph ends where an invariant breaks, so it says nothing of what lies beyond.
    is_whole = stopped_by is None and not {*failed} - {*net.at_end}

    def lacking(flags: Iterable[bool]) -> tuple[str, ...]:
        having = {move.node.name for move, flag in zip(net.moves, flags, strict=True) if flag}
        return tuple(node.name for node in net.transitions if node.name not in having)

    # An endless delay ends a run in a marking that is not dead.
    is_clear = is_whole and all(node.is_sure_to_end for node in net.transitions)
    is_sure = exact and graph.is_sure_of_deadlock
    deadlock = True if is_sure else False if is_clear and not graph.has_deadlock else None
    not_live = never_fire = lacking(graph.fired) if is_whole else ()
    is_judged = is_whole and exact and search.keeps_edges
    is_judged &= liveness or search.edges <= LIVENESS_UP_TO
    if deadlock:
        not_live = tuple(node.name for node in net.transitions)
    elif is_judged:
        not_live = lacking(graph.live())
    (most, in_all), way = graph.maxima(), graph.way_to_deadlock(LONGEST_PATH)
    is_timed = net.is_timed and stopped_by is None
    return NetExploration(
        complete=stopped_by is None,
        states=search.states,
        edges=search.edges,
        deadlock=deadlock,
        exact=exact,
        stopped_by=stopped_by,
        broken=(),
        suspect=tuple(failed),
        counterexamples=(),
        unchecked=tuple(unchecked),
        sliced=(),
        never_fire=never_fire,
        seconds=time.monotonic() - began,
        max_tokens_place=max(most, default=0),
        max_tokens_marking=in_all,
        bounds=dict(zip(net.rows, most, strict=True)),
        tangible=search.states - graph.vanishing if is_timed else None,
        vanishing=graph.vanishing if is_timed else None,
        way_to_deadlock=None if way is None else tuple(move.name for move in way),
        live=False if not_live else True if is_judged else None,
        not_live=not_live,
    )
