"""The truth about a small finite model, from every timed state that the reference kernel reaches.

Draws must have listed outcomes, and the model must not keep the time in its state.
"""

import graphlib
from collections import defaultdict
from functools import partial

from attrs import frozen

import verides as vd
from verides.kernel.contracts import TIME_ADVANCES
from verides.kernel.step import holds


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
    violated, snapshots, unseen = set(), {}, []
    sources, instant_sources = defaultdict(set), defaultdict(set)

    def visit(move, origin):
        for snapshot in _every_way(move, violated):
            key = _timed_state(snapshot)
            if snapshots.setdefault(key, snapshot) is snapshot:
                unseen.append(key)
            if origin is not None:
                sources[key].add(origin)
                if snapshot.ticks == snapshots[origin].ticks:
                    instant_sources[key].add(origin)

    visit(partial(vd.start, model, 0, 0), None)
    while unseen:
        if len(snapshots) > limit:
            return None
        origin = unseen.pop(0)
        visit(partial(vd.step, model, snapshots[origin]), origin)
    if _has_cycle(instant_sources) and not model.plan.untimed:
        violated.add(TIME_ADVANCES)

    def where(claim):
        return {key for key, snapshot in snapshots.items() if _holds(claim, snapshot)}

    claims = model.plan.claims
    return Truth(
        frozenset(violated),
        frozenset(claim.name for claim in claims["sometimes"] if where(claim)),
        frozenset(
            claim.name
            for claim in claims["recoverable"]
            if len(_leading_to(where(claim), sources)) < len(snapshots)
        ),
        frozenset(snapshot.state for snapshot in snapshots.values()),
    )


def _holds(claim, snapshot):
    try:
        return holds(claim, snapshot)
    except Exception:  # A claim that raises is not true.
        return False


class _Script:
    """A `Chance` that follows given choices, then takes first options and notes the others."""

    def __init__(self, given, others):
        self.given, self.others, self.taken = given, others, ()

    def choose(self, options):
        if len(self.taken) < len(self.given):
            choice = self.given[len(self.taken)]
        else:
            choice = 0
            self.others += [(*self.taken, other) for other in range(1, len(options))]
        self.taken += (choice,)
        return options[choice]

    def draw(self, stream, distribution):
        return self.choose([value for value, chance in distribution.outcomes if chance > 0])


def _every_way(move, violated):
    scripts = [()]
    while scripts:
        try:
            if snapshot := move(_Script(scripts.pop(), scripts)):
                yield snapshot
        except vd.Violation as violation:
            violated.add(violation.contract)


def _timed_state(snapshot):
    """All that the future depends on: times from now, and the order of scheduling."""
    entries = [(entry, snapshot.ticks) for entry in snapshot.calendar]
    entries += [(entry, None) for entry in snapshot.paused]
    entries.sort(key=lambda pair: pair[0].sequence)
    pending = tuple(
        (now is None, entry.due - (now or 0), entry.priority, entry.event, entry.args)
        for entry, now in entries
    )
    return snapshot.state, pending, snapshot.stopped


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
