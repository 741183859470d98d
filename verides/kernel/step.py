"""Starting a run and taking single steps, each as a function from a snapshot to a new one."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from rpds import HashTrieMap

from verides.kernel import clock
from verides.kernel.calendar import Calendar, Entry
from verides.kernel.draft import Decider, Option
from verides.kernel.effects import Effect
from verides.kernel.errors import ModelError
from verides.kernel.firing import Firing, Transition, is_later
from verides.kernel.model import Model, vet_model
from verides.kernel.plan import Rule
from verides.kernel.snapshot import Snapshot
from verides.kernel.statistics import Level, Statistics

S = TypeVar("S")


def blank(
    model: Model[S], seed: int = 0, replication: int = 0, sketching: bool = False
) -> Snapshot[S]:
    """What there is before the start."""
    plan, now = model.plan, model.plan.start_ticks
    levels = (Level(0.0, now),) * len(plan.averages)
    return Snapshot(
        *(now, plan.per_unit, model.initial, Calendar(), Calendar(), int(seed), int(replication)),
        positions=HashTrieMap(),
        statistics=Statistics(
            now, HashTrieMap(), HashTrieMap(), levels, HashTrieMap() if sketching else None
        ),
        events=0,
        scheduled=0,
        blurred=0,
        allowance=0,
        stopped=None,
    )


def start(
    model: Model[S],
    seed: int = 0,
    replication: int = 0,
    chance: Decider | None = None,
    *,
    sketching: bool = False,
) -> Snapshot[S]:
    """The first snapshot: the initial state, checked, with the `start` effects applied.

    With `sketching`, the run also keeps the distribution of each observation and time average.
    """
    vet_model(model)
    vet_seeds(seed, replication)
    firing = Firing(model.plan, blank(model, seed, replication, sketching), chance)
    firing.attempt(firing.begin, None)
    return firing.snapshot()


def vet_seeds(seed: int, replication: int) -> None:
    for name, number in (("seed", seed), ("replication", replication)):
        if not (isinstance(number, numbers.Integral) and number >= 0):
            raise ModelError(f"the {name} is a whole number, zero or more, not {number!r}")


def inject(model: Model[S], snapshot: Snapshot[S], *effects: Effect) -> Snapshot[S]:
    """The snapshot with effects from outside applied at its time, and its claims checked again."""
    firing = Firing(model.plan, snapshot, None)
    firing.attempt(partial(firing.take_in, [(model.plan.root, each) for each in effects]), snapshot)
    return firing.snapshot()


def force(
    model: Model[S], snapshot: Snapshot[S], rule: Rule, args: tuple[Any, ...]
) -> Transition[S]:
    """Fire an event now, out of turn. A conditional one must be enabled, and uses up a timer."""
    firing = Firing(model.plan, snapshot, None)
    effects = firing.attempt(partial(firing.force, rule, args), snapshot)
    return firing.told_in_full(effects, snapshot)


def step(
    model: Model[S], snapshot: Snapshot[S], chance: Decider | None = None
) -> Snapshot[S] | None:
    """The snapshot after the next event, or None if no event will ever fire."""
    firing = Firing(model.plan, snapshot, chance)
    return None if firing.step(clock.BEYOND) is None else firing.snapshot()


def transition(
    model: Model[S], snapshot: Snapshot[S], chance: Decider | None = None, until: int = clock.BEYOND
) -> Transition[S] | None:
    """The next step, unless it would come after the tick `until`."""
    firing = Firing(model.plan, snapshot, chance)
    effects = firing.step(until)
    return None if effects is None else firing.told_in_full(effects, snapshot)


def upcoming(model: Model[S], snapshot: Snapshot[S]) -> Sequence[Option] | Entry | None:
    """What goes next: a choice of immediate events, the calendar's first entry, or nothing."""
    firing = Firing(model.plan, snapshot, None)
    return firing.attempt(firing.upcoming, snapshot)


def is_settled(model: Model[S], snapshot: Snapshot[S]) -> bool:
    """Whether nothing more can fire at the current instant."""
    return is_later(upcoming(model, snapshot), snapshot.ticks)
