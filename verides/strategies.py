"""Hypothesis strategies for the runs that a model can really make.

Hypothesis picks each random value and each choice, and the reference kernel does the rest. So an
example is reachable however far it shrinks.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

from attrs import frozen
from hypothesis import assume, note, strategies
from hypothesis.strategies import DrawFn, SearchStrategy

from verides.checking.hunting import following, picking
from verides.checking.runs import LAST_KEPT, Hit, Play
from verides.checking.tactics import constants_of
from verides.checking.trace import Step, table_of
from verides.display import Blocks, Displayed
from verides.display.words import counted, figure
from verides.kernel.errors import ModelError
from verides.kernel.snapshot import Snapshot
from verides.notations.loading import Source, as_spec

__all__ = ["History", "snapshots", "traces"]

S = TypeVar("S")
MOST_EVENTS = LAST_KEPT
_SEED_BITS = 8


@frozen(repr=False)
class History(Displayed, Generic[S]):
    """A run from the start."""

    steps: tuple[Step, ...]
    """The start, and then each event."""
    snapshots: tuple[Snapshot[S], ...]
    """What each step led to."""

    @property
    def states(self) -> tuple[S, ...]:
        return tuple(snapshot.state for snapshot in self.snapshots)

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(step.event for step in self.steps[1:])

    def _gist(self) -> str:
        return f"of {counted(len(self.events), 'event')}, until time {figure(self.steps[-1].time)}"

    def blocks(self, full: bool = False) -> Blocks:
        yield table_of(self.steps, full)


def traces(
    source: Source,
    *,
    min_events: int = 0,
    max_events: int = 50,
    condition: Callable[[Any], object] | None = None,
) -> SearchStrategy[History[Any]]:
    """Runs from the start, which shrink towards few events and plain values.

    With a `condition`, it holds of the last state. A run that breaks a contract raises its
    `Violation`, which fails the test.
    """
    run = _runner(source, min_events, max_events, condition)

    @strategies.composite
    def traces(draw: DrawFn) -> History[Any]:
        return run(draw)

    return traces()


def snapshots(
    source: Source,
    *,
    min_events: int = 0,
    max_events: int = 50,
    condition: Callable[[Any], object] | None = None,
) -> SearchStrategy[Snapshot[Any]]:
    """The last snapshot of each of the `traces`. A failing test shows the run that led there."""
    run = _runner(source, min_events, max_events, condition)

    @strategies.composite
    def snapshots(draw: DrawFn) -> Snapshot[Any]:
        history = run(draw)
        note(history)
        return history.snapshots[-1]

    return snapshots()


def _runner(
    source: Source, least: int, most: int, condition: Callable[[Any], object] | None
) -> Callable[[DrawFn], History[Any]]:
    are_whole = all(isinstance(each, numbers.Integral) for each in (least, most))
    if not (are_whole and 0 <= least <= most <= MOST_EVENTS):
        raise ModelError(
            f"min_events and max_events are whole numbers, in order, from 0 to {MOST_EVENTS:,}: "
            f"not {least!r} and {most!r}"
        )
    if not (condition is None or callable(condition)):
        raise ModelError(f"the condition is a function of the state, not {condition!r}")
    model = as_spec(source).model
    constants, lengths = constants_of(model), strategies.integers(int(least), int(most))

    def run(draw: DrawFn) -> History[Any]:
        length, seed = draw(lengths), draw(_number(_SEED_BITS))
        tactics = picking(model, lambda bits: draw(_number(bits)), seed, constants)
        play = Play(model, tactics).run(length, done=following(tactics, lambda play: False))
        if play.violation:
            note(play.trace("", play.hits[play.violation.contract]).text())
            raise play.violation
        fitting = [m for m in play.moments[least:] if not condition or condition(m.after)]
        assume(fitting)
        trace = play.trace("", Hit(fitting[-1], "", None))
        return History(trace.steps, tuple(moment.snapshot for moment in trace.moments))

    return run


@cache
def _number(bits: int) -> SearchStrategy[int]:
    return strategies.integers(0, 2**bits - 1)
