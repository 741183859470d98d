"""Vertices, and the edges that leave them."""

from __future__ import annotations

from typing import Any

from attrs import field, frozen

from verides.authoring.constants import flattened
from verides.authoring.mistakes import NotationError, here, vet_given, vet_name, vet_number
from verides.display.words import call
from verides.eventgraph.changes import Change
from verides.eventgraph.formulas import Formula, optional, several
from verides.kernel.calendar import PRIORITY_LIMIT

RUN = "Run"
"""The vertex that fires once, at the start."""


def _vet_priority(priority: Any) -> None:
    vet_number("a priority", priority, least=1 - PRIORITY_LIMIT, whole=True)
    if priority >= PRIORITY_LIMIT:
        raise NotationError(f"a priority is less than {PRIORITY_LIMIT}, not {priority}")


@frozen(eq=False)
class Edge:
    """Schedules the vertex `to`. All of it is worked out once, after the state has changed."""

    to: str
    args: tuple[Formula, ...] = field(default=(), converter=several)
    when: Formula | None = field(default=None, converter=optional, kw_only=True)
    after: Formula | None = field(default=None, converter=optional, kw_only=True)
    priority: Formula | None = field(default=None, converter=optional, kw_only=True)
    """Among events of one time the lowest goes first. Without one, that of the vertex `to`."""
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        vet_name(self.to, "the vertex to which an edge leads")
        if self.after and self.after.is_constant:
            vet_given(f"the delay before {self.to}", self.after.value, endless=True)
        if self.priority and self.priority.is_constant:
            _vet_priority(self.priority.value)

    @property
    def formulas(self) -> list[Formula]:
        return [*self.args, *filter(None, (self.when, self.after, self.priority))]

    @property
    def is_instant(self) -> bool:
        return self.after is None or (self.after.is_constant and self.after.value == 0)


@frozen(eq=False)
class Cancel:
    """Removes the next pending `to` whose arguments start with `args`, or `all` of them."""

    to: str
    args: tuple[Formula, ...] = field(default=(), converter=several)
    when: Formula | None = field(default=None, converter=optional, kw_only=True)
    all: bool = field(default=False, kw_only=True)
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        vet_name(self.to, "the vertex that an edge cancels")

    @property
    def formulas(self) -> list[Formula]:
        return [*self.args, *filter(None, [self.when])]


@frozen(eq=False, init=False)
class Vertex:
    """An event: it binds its parameters, makes its changes, and then examines its edges."""

    name: str
    changes: tuple[Change, ...]
    edges: tuple[Edge | Cancel, ...]
    parameters: tuple[str, ...]
    priority: int
    place: str = field(repr=False)

    def __init__(
        self,
        name: str,
        *parts: Any,
        parameters: str | tuple[str, ...] | list[str] = (),
        priority: int = 0,
    ) -> None:
        vet_name(name, "a vertex")
        _vet_priority(priority)
        changes: list[Change] = []
        edges: list[Edge | Cancel] = []
        for part in flattened(parts):
            if isinstance(part, Edge | Cancel):
                edges.append(part)
            elif not isinstance(part, Change):
                raise NotationError(
                    f"{name} takes changes such as Add(...), and then Edge(...) or Cancel(...), "
                    f"not {part!r}"
                )
            elif edges:
                raise NotationError(
                    f"{name} examines its edges after all its changes: move `{part}` before them",
                    part.place,
                )
            else:
                changes.append(part)
        names = tuple(flattened(parameters))
        self.__attrs_init__(name, tuple(changes), tuple(edges), names, priority, here())

    @property
    def title(self) -> str:
        return call(self.name, self.parameters)
