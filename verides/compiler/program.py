"""A compiled model: the plan, with each of its Python functions as IR."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from attrs import frozen

from verides.compiler.actions import Invoke
from verides.compiler.ir import INT, Function, Operand, Var
from verides.compiler.layout import Arguments, Layout
from verides.kernel.plan import Claim, Plan, Rule

FEW_MEMBERS = 4
"""A run treats the members of a family up to this size one by one."""


class Purpose(enum.Enum):
    RUN = "run"
    """Samplers are inlined down to `Variate`, and all but the shortest tuples are `Rows`."""
    ANALYSE = "analyse"
    """Chance is `Choose`, `Sample` and `Delay`, and tuples of fixed length are laid flat."""


@frozen(eq=False)
class Event:
    """A function's `member` parameter is there only if the rule is a family."""

    rule: Rule
    arguments: Arguments
    fire: Function | None
    """(now, *arguments) -> the new values of `writes`. None if nothing ever schedules it.

    It draws, calls the event under its conditions, and applies the effects.
    """
    writes: tuple[int, ...]
    """The places of the state's leaves that it may change."""
    checked: tuple[Function, ...] = ()
    """Those `field_checks` that need not follow `fire`, provided that they held before it."""
    weight: Function | None = None
    """For an immediate event: (member) -> its weight, which is 0.0 unless it is enabled."""
    wanted: Function | None = None
    """For a timer: (member) -> how many should be running."""
    start_timer: Function | None = None
    """For a timer: (now, member). Draws a delay and schedules one."""


@frozen(eq=False)
class Program:
    plan: Plan
    purpose: Purpose
    state: Layout
    leaves: tuple[Var, ...]
    """How every function refers to the state that it was entered with."""
    events: tuple[Event, ...]
    """One for each of the plan's rules."""
    start: Function | None
    """(now). Applies the `start` effects. A run may lack it, and then begins from a snapshot."""
    field_checks: tuple[Function, ...]
    """(). Together they `Require` every count and capacity of the state."""
    row_checks: Mapping[Function, tuple[int, Function]]
    """For a run, of field checks that walk a leaf's rows: its place, and (*row) -> if it passes."""
    claims: Mapping[str, tuple[Function, ...]]
    """() -> whether it holds, as in the plan. A run has no `sometimes` or `recoverable`."""
    averages: tuple[Function, ...]
    """() -> a finite float, as in the plan, except that a family is here only once."""
    families: Mapping[Function, int]
    """The size of each claim or average that takes a member. Only a run has any."""
    lengths: tuple[int, ...]
    """How many rows each of the state's leaves starts with."""
    condition: Function | None
    """() -> whether to stop."""
    is_current: Callable[[], bool]
    """Whether every global, list and dict that was read is still as it was."""
    is_unchanged: Callable[[], bool]
    """The same, sooner: it takes the code of verides and of every function to be fixed."""
    inputs: tuple[Var, ...] = ()
    """Numbers that any function or table may use, which are given only when it is run."""

    @property
    def has_open_counts(self) -> bool:
        return any(var.type is INT for var in self.inputs)

    def claims_of(self, kind: str) -> Iterator[tuple[Claim, Function]]:
        """Each of the plan's claims of this kind, with its function."""
        return zip(self.plan.claims[kind], self.claims[kind], strict=True)

    @property
    def functions(self) -> Iterator[Function]:
        yield from self._callers()
        yield from self.calls

    @cached_property
    def calls(self) -> Mapping[Function, list[tuple[Operand, ...]]]:
        """For each subroutine, the arguments of each call to it. Only a run has any."""
        found: dict[Function, list[tuple[Operand, ...]]] = {}
        for each in (each for function in self._callers() for each in function.instructions):
            if isinstance(each.action, Invoke):
                found.setdefault(each.action.function, []).append(each.args)
        return found

    def _callers(self) -> Iterator[Function]:
        for event in self.events:
            yield from filter(None, (event.fire, event.weight, event.wanted, event.start_timer))
        for claims in self.claims.values():
            yield from claims
        yield from filter(None, (*self.field_checks, *self.averages, self.start, self.condition))
