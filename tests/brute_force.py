"""The truth about a small finite model, from every timed state that the reference kernel reaches.

To be finite, a model must draw only listed outcomes and keep no time in its state.
"""

import graphlib
from collections import defaultdict
from functools import partial

from attrs import define, field, frozen

import verides as vd
from verides.kernel.claims import holds
from verides.kernel.contracts import TIME_ADVANCES


@frozen
class Truth:
    violated: frozenset[str]
    """Contracts that some run breaks. A run ends at its first, which may hide another."""
    witnessed: frozenset[str]
    """The `sometimes` claims that some run makes true."""
    unrecoverable: frozenset[str]
    """The `recoverable` claims that some run loses for good."""
    states: frozenset
    """The model's reachable states, without their calendars."""


def truth(model, limit=2000):
    """What holds of all runs, or None if there are more than `limit` timed states."""
    graph, claims = explore(model, limit), model.plan.claims
    if not graph.complete:
        return None
    return Truth(
        frozenset(graph.violated),
        frozenset(claim.name for claim in claims["sometimes"] if graph.where(claim)),
        frozenset(
            claim.name for claim in claims["recoverable"] if graph.cut_off(graph.where(claim))
        ),
        frozenset(snapshot.state for snapshot in graph.snapshots.values()),
    )


@define
class Graph:
    """Timed states, numbered as they are found. Every one is real, even if some are missing."""

    snapshots: dict = field(factory=dict)
    numbers: dict = field(factory=dict)
    sources: dict = field(factory=lambda: defaultdict(set))
    violated: set = field(factory=set)
    failing: set = field(factory=set)
    """The states from which some step breaks a contract."""
    complete: bool = True
    lucky_loops: bool = False
    """Whether there are zero-delay loops, but a run leaves each with probability 1."""

    def number(self, snapshot):
        return self.numbers.get(_timed_state(snapshot))

    def add(self, snapshot):
        key = self.numbers.setdefault(_timed_state(snapshot), len(self.numbers))
        self.snapshots.setdefault(key, snapshot)
        return key

    def add_run(self, model, seed, events):
        """Add the states of a seeded run, which goes on past `events` to the end of a burst."""
        try:
            snapshot, before = vd.start(model, seed), None
            while snapshot and (snapshot.events <= events or snapshot.ticks == before.ticks):
                self.add(snapshot)
                if model.plan.untimed and snapshot.events >= events:
                    return
                snapshot, before = vd.step(model, snapshot), snapshot
        except vd.Violation as violation:
            self.violated.add(violation.contract)

    def where(self, claim):
        return {key for key, snapshot in self.snapshots.items() if is_true(claim, snapshot)}

    def cut_off(self, goals):
        """The states from which no run leads to any of these."""
        return self.snapshots.keys() - _leading_to(goals, self.sources)


def explore(model, limit):
    graph, instant_sources = Graph(), defaultdict(set)
    leaving = set()

    def visit(move, origin):
        for snapshot in _every_way(move, graph, origin):
            key = graph.add(snapshot)
            if origin is not None:
                graph.sources[key].add(origin)
                if snapshot.ticks == graph.snapshots[origin].ticks:
                    instant_sources[key].add(origin)
                else:
                    leaving.add(origin)

    visit(partial(vd.start, model, 0, 0), None)
    origin = 0
    while origin < len(graph.snapshots) <= limit:
        visit(partial(vd.step, model, graph.snapshots[origin]), origin)
        origin += 1
    graph.complete &= len(graph.snapshots) <= limit
    if _has_cycle(instant_sources) and not model.plan.untimed:
        leaving |= graph.failing | (graph.snapshots.keys() - set().union(*graph.sources.values()))
        graph.lucky_loops = not graph.snapshots.keys() - _leading_to(leaving, instant_sources)
        graph.violated.add(TIME_ADVANCES)
    return graph


def is_true(claim, snapshot):
    try:
        return holds(claim, snapshot)
    except Exception:  # A claim that raises is not true.
        return False


class _NotFollowed(BaseException):
    """The next value of a `Sequence` depends on the past, which a timed state leaves out."""


class _Script:
    """A `Decider` that follows given choices, then takes first options and notes the others."""

    def __init__(self, given, others, graph):
        self.given, self.others, self.graph, self.taken = given, others, graph, ()

    def choose(self, options):
        if len(self.taken) < len(self.given):
            choice = self.given[len(self.taken)]
        else:
            choice = 0
            self.others += [(*self.taken, other) for other in range(1, len(options))]
        self.taken += (choice,)
        return options[choice]

    def draw(self, stream, distribution):
        if isinstance(distribution, vd.Sequence):
            self.graph.complete = False
            raise _NotFollowed
        if distribution.outcomes is None:
            self.graph.complete = False
            kind = int if distribution.whole else float
            return self.choose([kind(distribution.ppf(share)) for share in (0.001, 0.999)])
        return self.choose([value for value, chance in distribution.outcomes if chance > 0])


def _every_way(move, graph, origin):
    scripts = [()]
    while scripts:
        try:
            if snapshot := move(_Script(scripts.pop(), scripts, graph)):
                yield snapshot
        except _NotFollowed:
            continue
        except vd.Violation as violation:
            graph.violated.add(violation.contract)
            graph.failing.add(origin)


def _timed_state(snapshot):
    """All that the future depends on: times from now, and the order of scheduling."""
    entries = [(entry, snapshot.ticks) for entry in snapshot.calendar]
    entries += [(entry, None) for entry in snapshot.paused]
    entries.sort(key=lambda pair: pair[0].sequence)
    pending = tuple(
        (now is None, entry.due - (now or 0), entry.priority, entry.event, entry.args)
        for entry, now in entries
    )
    # The text tells apart what equality does not, such as 0.0 and -0.0.
    return snapshot.state, repr(snapshot.state), pending, snapshot.stopped


def _has_cycle(sources):
    try:
        graphlib.TopologicalSorter(sources).prepare()
    except graphlib.CycleError:
        return True
    return False


def _leading_to(goals, sources):
    found, unseen = set(goals), list(goals)
    while unseen:
        fresh = sources[unseen.pop()] - found
        found |= fresh
        unseen += fresh
    return found
