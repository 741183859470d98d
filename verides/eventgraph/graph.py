"""A whole event graph, as it was written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, field, frozen

from verides.authoring.addresses import vet_addresses
from verides.authoring.constants import flattened, plain
from verides.authoring.keywords import CLAIMS, run_settings, vet_keywords
from verides.authoring.mistakes import NotationError, here, written_at
from verides.eventgraph.formulas import Formula, formula
from verides.eventgraph.lowering import lowered
from verides.eventgraph.vertices import Cancel, Edge, Vertex
from verides.eventgraph.vetting import vet
from verides.kernel.model import Model
from verides.kernel.values import Array


@frozen(kw_only=True, eq=False)
class Graph:
    """The `origin` of an event graph's model."""

    state: Mapping[str, Any]
    """Each variable's first value."""
    vertices: tuple[Vertex, ...]
    claims: Mapping[str, Mapping[str, Formula]]
    """By kind, and then by name."""
    averages: Mapping[str, Formula]
    derived: Mapping[str, Callable[..., Any]]
    settings: Mapping[str, Any]
    """Keywords for an experiment."""
    name: str
    start_time: float
    resolution: float | None
    place: str = field(factory=here)

    @property
    def edges(self) -> list[tuple[Vertex, Edge | Cancel]]:
        """Each with the vertex that it leaves."""
        return [(vertex, edge) for vertex in self.vertices for edge in vertex.edges]

    def lowered(self) -> Model[Any]:
        vet(self)
        return lowered(self)

    @property
    def _delays(self) -> dict[str, Edge]:
        """The edges whose delay is fixed, and which their two ends tell apart."""
        edges = [(f"{v.name}.{e.to}.after", e) for v, e in self.edges if isinstance(e, Edge)]
        uses = Counter(address for address, _ in edges)
        return {at: e for at, e in edges if uses[at] == 1 and e.after and e.after.is_constant}

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        numbers = {f"{n}.initial": v for n, v in self.state.items() if isinstance(v, int | float)}
        return numbers | {at: edge.after.value for at, edge in self._delays.items() if edge.after}

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)
        new: dict[Edge | Cancel, Edge] = {}
        for address, edge in self._delays.items():
            if address in changes:
                with written_at(f"{address}={changes[address]}"):
                    new[edge] = evolve(edge, after=changes[address])

        def changed(old: Vertex) -> Vertex:
            edges = [new.get(edge, edge) for edge in old.edges]
            with written_at(old.place):
                return Vertex(
                    old.name, old.changes, edges, parameters=old.parameters, priority=old.priority
                )

        state = {name: changes.get(f"{name}.initial", old) for name, old in self.state.items()}
        return evolve(self, state=state, vertices=tuple(map(changed, self.vertices))).lowered()


def first_value(given: Any) -> Any:
    value = plain(given)
    return Array(map(first_value, value)) if type(value) is tuple else value


def _by_name(setting: str, given: Any) -> Mapping[str, Any]:
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise NotationError(f'{setting} is a dict by name, as in {{"Q": ...}}, not {given!r}')
    return given


def _formulas(setting: str, given: Any) -> dict[str, Formula]:
    return {name: formula(each) for name, each in _by_name(setting, given).items()}


def EventGraph(
    state: Mapping[str, Any],
    *vertices: Any,
    averages: Mapping[str, Any] | None = None,
    derived: Mapping[str, Callable[..., Any]] | None = None,
    until: float | None = None,
    warmup: float | None = None,
    reps: int | None = None,
    name: str = "model",
    start_time: float = 0.0,
    resolution: float | None = None,
    **claims: Mapping[str, Any],
) -> Model[Any]:
    """The model of an event graph. `claims` are those of a `Model`, such as `invariants`."""
    vet_keywords("EventGraph", claims, [*CLAIMS, "averages", "derived"])
    first = {n: first_value(v) for n, v in _by_name("the state, which goes first,", state).items()}
    listed = tuple(flattened(vertices))
    for vertex in listed:
        if not isinstance(vertex, Vertex):
            raise NotationError(
                f"an EventGraph takes its state and then Vertex(...), not {vertex!r}"
            )
    return Graph(
        state=first,
        vertices=listed,
        claims={kind: _formulas(kind, given) for kind, given in claims.items()},
        averages=_formulas("averages", averages or {}),
        derived=derived or {},
        settings=run_settings(until, warmup, reps),
        name=name,
        start_time=start_time,
        resolution=resolution,
    ).lowered()
