"""What `explore` gives, and the limits that it takes. Nothing here loads the compiler or LLVM."""

from __future__ import annotations

import numbers
from typing import Any, TypeAlias

from attrs import asdict, frozen

from verides.checking.trace import Trace
from verides.display import Blocks, Cell, Displayed, More, Note, Section, Table, Verdict, first
from verides.display.words import counted, some
from verides.kernel.errors import ModelError

DEFAULT_BUDGET = 60.0
LONGEST_PATH = 20_000
OUT_OF_STATES, OUT_OF_TIME, OUT_OF_MEMORY = "the limit on states", "the time budget", "memory"
_SHOWN, _MOST_RUNS = 8, 2
Fact: TypeAlias = tuple[str, Cell]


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


def vetted_budget(budget: float | None, max_states: int | None, max_bytes: int | None) -> float:
    budget = DEFAULT_BUDGET if budget is None else budget
    if not (isinstance(budget, numbers.Real) and budget > 0):
        raise ModelError(f"the budget is a positive number of seconds, not {budget!r}")
    for name, limit in (("max_states", max_states), ("max_bytes", max_bytes)):
        if limit is not None and not (isinstance(limit, numbers.Integral) and limit > 0):
            raise ModelError(f"{name} is a whole number above zero, not {limit!r}")
    return float(budget)
