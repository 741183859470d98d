"""`explore`: count a model's states, and say what was seen among them."""

from __future__ import annotations

import numbers
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from attrs import asdict, frozen

from verides.checking.exploration.dependence import Dependence
from verides.checking.exploration.machine import DEADLOCK, Machine
from verides.checking.exploration.search import Search
from verides.checking.exploration.slicing import Slice
from verides.checking.exploration.stateset import OUT_OF_TIME
from verides.checking.exploration.units import units_of
from verides.checking.properties import Kind, contract_kind
from verides.checking.replaying import NotReproduced, reproduce
from verides.checking.trace import Trace
from verides.compiler import Program, Purpose, compile_model
from verides.compiler.actions import Exit
from verides.display import (
    Blocks,
    Cell,
    Displayed,
    More,
    Note,
    Section,
    Table,
    Verdict,
    first,
)
from verides.display.words import counted, some
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.sets import with_sorted_sets

DEFAULT_BUDGET = 60.0
_TIMED_TRIAL = 100_000
_SHOWN, _MOST_RUNS = 8, 2
Fact: TypeAlias = tuple[str, Cell]
LONGEST_PATH = 20_000
_SECONDS_FOR_RUNS = 5.0


@frozen(kw_only=True, repr=False)
class Exploration(Displayed):
    complete: bool
    states: int
    edges: int
    deadlock: bool | None
    """Whether a run can come to where nothing can ever fire. None if that is not known."""
    exact: bool
    """If not, the graph has every run in it, and also paths that no run may be able to take."""
    stopped_by: str | None
    broken: tuple[str, ...]
    """The contracts that some run breaks. The graph ends where they do."""
    suspect: tuple[str, ...]
    """Those broken only on paths that no run may be able to take."""
    counterexamples: tuple[Trace, ...]
    """Shortest runs that break those in `broken`, as far as the reference kernel replayed them."""
    unchecked: tuple[str, ...]
    sliced: tuple[str, ...]
    """The parts of the state that tell no states apart."""
    never_fire: tuple[str, ...]
    seconds: float

    @property
    def status(self) -> int:
        return 1 if self.broken else 0 if self.complete and not self.suspect else 3

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self, recurse=False)
        fields["counterexamples"] = [trace.to_json() for trace in self.counterexamples]
        return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()}

    def _gist(self) -> str:
        size = f"{counted(self.states, 'state')} and {counted(self.edges, 'edge')}"
        return size if self.complete else f"{size} when stopped by {self.stopped_by}"

    def blocks(self, full: bool = False) -> Blocks:
        answer = {True: "reachable", False: "none", None: "not known"}[self.deadlock]
        facts = [("deadlock", answer), *self.details(full)]
        for title, names in (
            ("broken", self.broken),
            ("perhaps broken", self.suspect),
            ("can never fire", self.never_fire),
            ("sliced away", self.sliced),
            ("not checked here", self.unchecked),
        ):
            facts += listed(title, names, full)
        yield Table((), facts)
        if not self.exact:
            yield Note("the graph over-approximates: timing or a draw may forbid some paths.")
        for trace in first(self.counterexamples, "counterexample", full, _MOST_RUNS):
            if isinstance(trace, More):
                yield trace
            else:
                yield Section(f'"{trace.name}" is violated', [*trace.blocks(full)])
        word = "complete" if self.complete else "incomplete"
        text = f"{self._gist()}, in {self.seconds:.2f} s."
        if self.broken:
            broken = counted(len(self.broken), "contract is", "contracts are")
            word, text = "violated", f"{broken} broken. The search is {word}: {text}"
        yield Verdict(word, text)

    def details(self, full: bool) -> list[Fact]:
        """What a notation adds to the summary."""
        return []


def listed(title: str, names: tuple[str, ...], full: bool) -> list[Fact]:
    return [(title, some(names, None if full else _SHOWN))] if names else []


def from_start(model: Model[Any], program: Program) -> Dependence:
    assert program.start
    initial = with_sorted_sets(model.initial)
    return Dependence(program, list(units_of(program, program.start, initial)))


def machine_of(model: Model[Any], whole: bool, width: int = 0) -> Machine:
    dependence = from_start(model, compile_model(model, Purpose.ANALYSE, width=width))
    return Machine(Slice(dependence, lambda n: contract_kind(n) is not Kind.COUNT, whole=whole))


def vetted_budget(budget: float | None, max_states: int | None, max_bytes: int | None) -> float:
    budget = DEFAULT_BUDGET if budget is None else budget
    if not (isinstance(budget, numbers.Real) and budget > 0):
        raise ModelError(f"the budget is a positive number of seconds, not {budget!r}")
    for name, limit in (("max_states", max_states), ("max_bytes", max_bytes)):
        if limit is not None and not (isinstance(limit, numbers.Integral) and limit > 0):
            raise ModelError(f"{name} is a whole number above zero, not {limit!r}")
    return float(budget)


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
    began, seconds = time.monotonic(), vetted_budget(budget, max_states, max_bytes)
    machine = machine_of(model, model.plan.untimed if whole is None else whole)
    new_search = partial(Search, machine, max_states=max_states, max_bytes=max_bytes)

    def run(search: Search, share: float = 1.0, **limits: Any) -> Search:
        def tell() -> None:
            if progress:
                progress(search.states, (time.monotonic() - began) / seconds)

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
    from verides.checking.solving import realise  # Z3 is slow to load.

    for state in search.sightings(name):
        if time.monotonic() > deadline or len(search.ancestry(state)) > LONGEST_PATH:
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
    deadline, failed = time.monotonic() + _SECONDS_FOR_RUNS, failures(search)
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
        seconds=time.monotonic() - began,
    )
