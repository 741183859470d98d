"""`explore` for a net: its markings, bounds, dead transitions and liveness."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from verides.checking.exploration import memory
from verides.checking.exploration.census import Allowance, census
from verides.checking.exploration.result import (
    LONGEST_PATH,
    OUT_OF_TIME,
    Exploration,
    Fact,
    listed,
    vetted_budget,
)
from verides.display.words import some
from verides.kernel.model import Model
from verides.nets.levels import is_plain, is_timeless, levels_of
from verides.nets.moves import Move
from verides.nets.net import PetriNet, net_of

LIVENESS_UP_TO = 1_000_000
"""Edges. Past that, keeping them costs several times the search, so it must be asked for."""
_BEFORE_GIVING_UP = 100_000
"""Markings of an unbounded net, among which a deadlock may show."""
_SHRUNK, _TIMES_AS_LONG = 0.9, 4
"""A search whose frontier is shrinking should soon end, so it may pass the default budget."""
_SHARE_FOR_DIAGRAM, _SHARE_FOR_TIMING = 0.25, 0.1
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


@frozen(kw_only=True)
class _Seen:
    """Of the graph of markings, by either way of going through it."""

    states: int
    edges: int
    maxima: tuple[list[int], int]
    fired: Sequence[bool]
    has_deadlock: bool
    is_sure_of_deadlock: bool
    way_to_deadlock: Sequence[Move] | None
    unchecked: Sequence[str]
    vanishing: int = 0
    is_exact: bool = True
    stopped_by: str | None = None
    failed: Sequence[str] = ()
    unbounded: tuple[str, ...] = ()
    live: Callable[[], list[bool]] | None = None
    """For each move, whether it is. None if the edges are not at hand."""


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
    seconds = vetted_budget(budget, max_states, max_bytes)

    def tell(states: int) -> None:
        if progress:
            progress(states, (time.monotonic() - began) / seconds)

    room = max_bytes or memory.default_limit()
    allowance = Allowance(began + seconds * _SHARE_FOR_DIAGRAM, room, tell, max_states or math.inf)
    seen = None if liveness else _by_diagram(net, allowance)
    if seen is None:
        deadlines = began + seconds, began + seconds * (_TIMES_AS_LONG if budget is None else 1)
        seen = _by_search(net, deadlines, max_states, max_bytes, liveness, tell)
    found = _summary(net, seen, began)
    if found.suspect or (found.deadlock is None and (found.complete or seen.has_deadlock)):
        from verides.checking.exploration import counting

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


def _by_diagram(net: PetriNet, allowance: Allowance) -> _Seen | None:
    """For a large graph of one priority. A small one is searched, which decides liveness too."""
    levels = levels_of(net)
    if len(levels) != 1 or not (net.rows and is_plain(net, levels)):
        return None
    if net.is_timed and levels[0].is_vanishing:
        return None
    moves = [net.moves[number] for number in levels[0].moves]
    taken = census(net.initial, moves, allowance, least_edges=LIVENESS_UP_TO + 1)
    if taken is None:
        return None
    fired, way = dict(zip(levels[0].moves, taken.fired, strict=True)), taken.way_to_deadlock
    return _Seen(
        states=taken.states,
        edges=taken.edges,
        maxima=(taken.most, taken.most_in_all),
        fired=[fired.get(number, False) for number in range(len(net.moves))],
        has_deadlock=way is not None,
        is_sure_of_deadlock=way is not None,
        way_to_deadlock=None if way is None or len(way) > LONGEST_PATH else [moves[n] for n in way],
        unchecked=[*net.invariants, *net.at_end],
    )


def _by_search(
    net: PetriNet,
    deadlines: tuple[float, float],
    max_states: int | None,
    max_bytes: int | None,
    liveness: bool,
    progress: Callable[[int], None],
) -> _Seen:
    """The second deadline is for a search whose frontier is shrinking."""
    from verides.checking.exploration import counting  # These load LLVM and NumPy.
    from verides.checking.exploration.search import Search
    from verides.nets.graph import MarkingGraph

    graph = MarkingGraph(net, keeps_edges=True, max_states=max_states, max_bytes=max_bytes)
    search, (deadline, last_deadline), frontiers = graph.search, deadlines, [0]

    def tell() -> None:
        progress(search.states)
        if search.edges > LIVENESS_UP_TO and not liveness:
            search.forget_edges()
        frontiers.append(search.frontier)

    search.advance(deadline, pause_at=_BEFORE_GIVING_UP, progress=tell)
    if max_states or not (unbounded := graph.unbounded()):
        search.advance(deadline, progress=tell)
        if last_deadline > deadline and search.frontier < _SHRUNK * max(frontiers):
            search.advance(last_deadline, progress=tell)
        unbounded = graph.unbounded()
    else:
        search.obstacle = search.obstacle or "a place without bound"
    seen = _Seen(
        states=search.states,
        edges=search.edges,
        maxima=graph.maxima(),
        fired=graph.fired,
        has_deadlock=graph.has_deadlock,
        is_sure_of_deadlock=graph.is_sure_of_deadlock,
        way_to_deadlock=graph.way_to_deadlock(LONGEST_PATH),
        unchecked=[*net.invariants, *net.at_end],
        vanishing=graph.vanishing,
        stopped_by=None if search.is_complete else search.obstacle or OUT_OF_TIME,
        unbounded=unbounded,
        live=graph.live if liveness or search.edges <= LIVENESS_UP_TO else None,
    )
    if not isinstance(search, Search):
        return seen
    return evolve(
        seen,
        stopped_by=counting.stopped_by(search),
        failed=counting.failures(search),
        unchecked=[name for name in search.machine.cut.unchecked if isinstance(name, str)],
        is_exact=search.is_exact,
    )


def _summary(net: PetriNet, seen: _Seen, began: float) -> NetExploration:
    exact, stopped_by, failed = seen.is_exact and is_timeless(net), seen.stopped_by, seen.failed
    # The graph ends where an invariant breaks, so it says nothing of what lies beyond.
    is_whole = stopped_by is None and not {*failed} - {*net.at_end}

    def lacking(flags: Iterable[bool]) -> tuple[str, ...]:
        having = {move.node.name for move, flag in zip(net.moves, flags, strict=True) if flag}
        return tuple(node.name for node in net.transitions if node.name not in having)

    # An endless delay ends a run in a marking that is not dead.
    is_clear = is_whole and all(node.is_sure_to_end for node in net.transitions)
    is_sure = exact and seen.is_sure_of_deadlock
    deadlock = True if is_sure else False if is_clear and not seen.has_deadlock else None
    not_live = never_fire = lacking(seen.fired) if is_whole else ()
    is_judged = is_whole and exact and seen.live is not None
    if deadlock:
        not_live = tuple(node.name for node in net.transitions)
    elif is_judged and seen.live:
        not_live = lacking(seen.live())
    (most, in_all), way = seen.maxima, seen.way_to_deadlock
    is_timed = net.is_timed and stopped_by is None
    return NetExploration(
        complete=stopped_by is None,
        states=seen.states,
        edges=seen.edges,
        deadlock=deadlock,
        exact=exact,
        stopped_by=stopped_by,
        broken=(),
        suspect=tuple(failed),
        counterexamples=(),
        unchecked=(*net.settled, *seen.unchecked),
        sliced=(),
        never_fire=never_fire,
        seconds=time.monotonic() - began,
        max_tokens_place=max(most, default=0),
        max_tokens_marking=in_all,
        bounds=dict(zip(net.rows, most, strict=True)),
        tangible=seen.states - seen.vanishing if is_timed else None,
        vanishing=seen.vanishing if is_timed else None,
        way_to_deadlock=None if way is None else tuple(move.name for move in way),
        live=False if not_live else True if is_judged else None,
        not_live=not_live,
        unbounded=seen.unbounded,
    )
