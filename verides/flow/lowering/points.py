"""Points: a step together with all that follows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import define, frozen

from verides.authoring.mistakes import NotationError, vet_name
from verides.flow import steps as kinds
from verides.flow.lowering.holdings import Owed
from verides.flow.steps import Path, Step


@frozen(eq=False)
class Return(Step[Any]):
    """The release that ends a `use`."""

    owed: Owed


@frozen(eq=False)
class Test(Step[Any]):
    """The top of a loop."""

    loop: kinds.Repeat[Any] | kinds.Route[Any]


@frozen(eq=False)
class Again(Step[Any]):
    """The bottom of a loop."""

    loop: kinds.Repeat[Any] | kinds.Route[Any]


@frozen(eq=False)
class Unload(Step[Any]):
    """The end of the steps that a token takes on behalf of entities."""


@frozen(eq=False)
class Vanish(Step[Any]):
    """An end that no measure records."""


class Scope(NamedTuple):
    turn: str | None = None
    """The token's note that counts the turns of the innermost loop."""
    losing: bool = False
    """Whether leaving here is a loss."""


@define(eq=False)  # No record, so that compiled code tells points apart by identity.
class Point:
    step: Step[Any]
    following: Point | None
    scope: Scope

    @property
    def next(self) -> Point:
        assert self.following is not None
        return self.following


class Points:
    """Makes each point once, so that equal points are the same object."""

    def __init__(self) -> None:
        self._made: dict[tuple[Step[Any], Point | None, Scope], Point] = {}

    def at(self, step: Step[Any], following: Point | None, scope: Scope) -> Point:
        key = step, following, scope
        return self._made.setdefault(key, Point(*key))

    def link(self, steps: Path, following: Point, scope: Scope) -> Point:
        for step, later in pairwise(steps):
            if isinstance(step, kinds.Leave):
                problem = "no entity reaches this step, which comes straight after a leave"
                raise NotationError(problem, later.place)
        for step in reversed(steps):
            following = self.at(step, following, scope)
        return following


def _inner(step: Step[Any]) -> Iterable[Step[Any]]:
    branches = [path for _, path in getattr(step, "branches", ())]
    return (s for path in (getattr(step, "steps", None) or (), *branches) for s in path)


def _natural_name(step: Step[Any]) -> str:
    if step.name is not None:
        return step.name
    word = type(step).__name__.lower()
    match step:
        case kinds.Seize():
            return "+".join(pool.name for pool, _ in step.needs)
        case kinds.Transfer():
            return f"{step.stock.name}.put" if step.fills else step.stock.name
        case kinds.Release():
            return f"{step.pool.name}.release"
        case kinds.Change():
            return f"{step.variable.name}.set"
        case kinds.Record():
            return f"{step.measure}.record"
        case kinds.Assign():
            return f"{step.values[0][0]}.assign"
        case kinds.WaitUntil():
            return "gate"
        case kinds.Batch():
            return "combine" if step.steps is None else "batch"
        case kinds.When() | kinds.Choose() | kinds.Repeat() | kinds.Route() | kinds.Together():
            # After its first step and not its position, so that adding a step moves no stream.
            return next((f"{_natural_name(first)}.{word}" for first in _inner(step)), word)
    return word


def names_of(things: Iterable[Any]) -> dict[Step[Any], str]:
    """A name of its own for each step."""
    names: dict[Step[Any], str] = {}
    uses: Counter[str] = Counter()
    for step in things:
        if isinstance(step, Step):
            name = _natural_name(step)
            vet_name(name, "a step")
            uses[name] += not isinstance(step, kinds.Leave)
            names[step] = name if uses[name] <= 1 else f"{name}#{uses[name]}"
    return names
