"""What a vertex does before it examines its edges. Each change sees those before it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import astuple, field, frozen

from verides.authoring.constants import flattened
from verides.authoring.mistakes import NotationError, here, vet_name
from verides.eventgraph.formulas import Formula, formula, optional, several


@frozen(eq=False)
class Change:
    place: str = field(factory=here, kw_only=True, repr=False)

    @property
    def formulas(self) -> list[Formula]:
        parts = flattened(astuple(self, recurse=False))
        return [part for part in parts if isinstance(part, Formula)]


@frozen(eq=False)
class OfVariable(Change):
    variable: str
    at: tuple[Formula, ...] = field(default=(), converter=several, kw_only=True)
    """An index, or a list of them, into an array."""

    def __attrs_post_init__(self) -> None:
        vet_name(self.variable, "a variable")

    @property
    def target(self) -> str:
        return self.variable + "".join(f"[{index}]" for index in self.at)


@frozen(eq=False)
class Set(OfVariable):
    """A name that the state lacks is the vertex's own, and lasts until its edges are done."""

    value: Formula = field(converter=formula)

    def __str__(self) -> str:
        return f"{self.target} = {self.value}"


@frozen(eq=False)
class Add(OfVariable):
    amount: Formula = field(default=formula(1), converter=formula)

    def __str__(self) -> str:
        return f"{self.target} += {self.amount}"


@frozen(eq=False)
class Subtract(Add):
    def __str__(self) -> str:
        return f"{self.target} -= {self.amount}"


@frozen(eq=False)
class Push(OfVariable):
    item: Formula = field(default=formula("now"), converter=formula)
    priority: Formula | None = field(default=None, converter=optional)
    """For a `vd.PriorityQueue`, from which the lowest leaves first."""

    def __str__(self) -> str:
        return (
            f"{self.target}.push({', '.join(map(str, filter(None, (self.item, self.priority))))})"
        )


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(flattened(given))
    for name in names:
        vet_name(name, "a variable")
    return names


@frozen(eq=False)
class Pop(OfVariable):
    into: tuple[str, ...] = field(default=(), converter=_names)
    """A name for the item, or one for each of its parts."""

    def __str__(self) -> str:
        return f"{', '.join(self.into)} = " * bool(self.into) + f"{self.target}.pop()"


@frozen(eq=False)
class Remove(OfVariable):
    """Take the first equal item out of a queue, which must hold one."""

    item: Formula = field(converter=formula)

    def __str__(self) -> str:
        return f"{self.target}.remove({self.item})"


@frozen(eq=False)
class OfMeasure(Change):
    measure: str
    key: Formula | None = field(default=None, converter=optional, kw_only=True)

    def __attrs_post_init__(self) -> None:
        vet_name(self.measure, "a measure")

    @property
    def target(self) -> str:
        return self.measure + (f"[{self.key}]" if self.key else "")


@frozen(eq=False)
class Observe(OfMeasure):
    value: Formula = field(converter=formula)

    def __str__(self) -> str:
        return f"observe({self.target}, {self.value})"


@frozen(eq=False)
class Count(OfMeasure):
    amount: Formula = field(default=formula(1), converter=formula)

    def __str__(self) -> str:
        return f"count({self.target}{f', {self.amount}' * (str(self.amount) != '1')})"


@frozen(eq=False)
class Stop(Change):
    """End the run once this vertex is done."""

    def __str__(self) -> str:
        return "stop()"


def _changes(given: Any) -> tuple[Change, ...]:
    listed = tuple(flattened(given))
    for each in listed:
        if not isinstance(each, Change):
            raise NotationError(
                f"If takes changes such as Set(...), not {each!r}. An edge has `when=`"
            )
    return listed


@frozen(eq=False)
class If(Change):
    test: Formula = field(converter=formula)
    then: tuple[Change, ...] = field(converter=_changes)
    otherwise: tuple[Change, ...] = field(default=(), converter=_changes)

    def __str__(self) -> str:
        then, otherwise = ("; ".join(map(str, each)) for each in (self.then, self.otherwise))
        return f"if {self.test}: {{{then}}}" + f" else: {{{otherwise}}}" * bool(otherwise)


def walk(changes: Iterable[Change]) -> Iterator[Change]:
    for change in changes:
        yield change
        if isinstance(change, If):
            yield from walk((*change.then, *change.otherwise))


def assigned(change: Change) -> tuple[str, ...]:
    """The names to which it gives a whole new value."""
    if isinstance(change, Pop):
        return change.into
    return (change.variable,) if isinstance(change, Set) and not change.at else ()
