"""`explore`: count a model's states, and say what was seen among them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from verides.checking.exploration.dependence import Dependence
from verides.checking.exploration.machine import DEADLOCK, Machine
from verides.checking.exploration.result import (
    LONGEST_PATH,
    OUT_OF_TIME,
    Exploration,
    vetted_budget,
)
from verides.checking.exploration.search import Search
from verides.checking.exploration.slicing import Slice
from verides.checking.exploration.units import units_of
from verides.checking.properties import Kind, contract_kind
from verides.checking.replaying import NotReproduced, reproduce
from verides.checking.trace import Trace
from verides.collecting import without_collecting
from verides.compiler import Program, Purpose, compile_model
from verides.compiler.actions import Exit
from verides.kernel import stopwatch
from verides.kernel.model import Model

_TIMED_TRIAL = 100_000
_SECONDS_FOR_RUNS = 5.0


def from_start(model: Model[Any], program: Program) -> Dependence:
    assert program.start
    return Dependence(program, list(units_of(program, program.start, model.initial)))


@without_collecting()
def machine_of(model: Model[Any], whole: bool, width: int = 0) -> Machine:
    dependence = from_start(model, compile_model(model, Purpose.ANALYSE, width=width))
    return Machine(Slice(dependence, lambda n: contract_kind(n) is not Kind.COUNT, whole=whole))


def explore(
    model: Model[Any],
    *,
    max_states: int | None = None,
    budget: float | None = None,
    max_bytes: int | None = None,
    whole: bool | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> Exploration:
    """Search every state within the limits. `progress` is told the states and the budget's share.

    With `whole`, counters are not sliced away. That is the default for an untimed model.
    """
    began, seconds = stopwatch.now(), vetted_budget(budget, max_states, max_bytes)
    machine = machine_of(model, model.plan.untimed if whole is None else whole)
    new_search = partial(Search, machine, max_states=max_states, max_bytes=max_bytes)

    def run(search: Search, share: float = 1.0, **limits: Any) -> Search:
        def tell() -> None:
            if progress:
                progress(search.states, (stopwatch.now() - began) / seconds)

        search.advance(began + seconds * share, progress=tell, **limits)
        return search

    search = run(new_search(), 0.25, pause_at=_TIMED_TRIAL)
    if search.has_bounded_delays and not (search.is_complete or search.is_exact):
        # Bounds on times can multiply the states without end in sight, and say little.
        untimed = run(new_search(timing=False), 0.6)
        search = untimed if untimed.is_complete else search
        del untimed
    return _summary(model, run(search), began)


def _shortest_run(model: Model[Any], search: Search, name: str, deadline: float) -> Trace | None:
    from verides.checking.guided import realise  # Z3 is slow to load.

    for state in search.sightings(name):
        if stopwatch.now() > deadline or len(search.ancestry(state)) > LONGEST_PATH:
            continue
        script = realise(model, search.path(state, name), deadline, search.machine.program, name)
        with suppress(NotReproduced):
            if script:
                return reproduce(model, name, script)
    return None


def failures(search: Search) -> list[str]:
    """The contracts that are broken somewhere in the graph."""
    claims = search.machine.program.plan.claims
    watched = {claim.name for kind in ("sometimes", "recoverable") for claim in claims[kind]}
    named = (sight for sight in search.machine.sights if isinstance(sight, str))
    return [name for name in named if name not in watched and search.sightings(name)]


def stopped_by(search: Search) -> str | None:
    if not search.is_complete:
        return search.obstacle or OUT_OF_TIME
    if search.sightings(Exit.UNMODELLED) or Exit.UNMODELLED in search.machine.cut.unchecked:
        return "a step that only the reference kernel can take"
    return None


def _summary(model: Model[Any], search: Search, began: float) -> Exploration:
    machine, program = search.machine, search.machine.program
    seen = [s for s in machine.sights if isinstance(s, str) and search.sightings(s)]
    deadline, failed = stopwatch.now() + _SECONDS_FOR_RUNS, failures(search)
    runs = {name: _shortest_run(model, search, name, deadline) for name in failed}
    broken = [name for name in failed if runs[name] or search.is_sure_of(name)]
    complete = stopped_by(search) is None
    is_clear = complete and not (failed or search.sightings(DEADLOCK))
    leaves = zip(program.leaves, program.state.leaves, strict=True)
    unchecked = [name for name in machine.cut.unchecked if isinstance(name, str)]
    return Exploration(
        complete=complete,
        states=search.states,
        edges=search.edges,
        deadlock=True if search.is_sure_of(DEADLOCK) else False if is_clear else None,
        exact=search.is_exact,
        stopped_by=stopped_by(search),
        broken=tuple(broken),
        suspect=tuple(name for name in failed if name not in broken),
        counterexamples=tuple(filter(None, runs.values())),
        unchecked=tuple(unchecked),
        sliced=tuple(
            dict.fromkeys(leaf.name for var, leaf in leaves if var not in machine.cut.kept)
        ),
        never_fire=tuple(search.idle_rules()) if complete and not seen else (),
        seconds=stopwatch.now() - began,
    )
