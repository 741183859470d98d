"""The mistakes that an event graph shows before it runs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from verides.authoring.mistakes import NotationError, vet_identifier, vet_unique, written_at
from verides.authoring.paths import loop_in, reached
from verides.display.words import counted
from verides.eventgraph.changes import (
    Add,
    Change,
    If,
    OfMeasure,
    OfVariable,
    Pop,
    Push,
    Set,
    Stop,
    assigned,
    walk,
)
from verides.eventgraph.formulas import Formula
from verides.eventgraph.vertices import RUN, Cancel, Edge, Vertex
from verides.kernel.distributions import as_distribution
from verides.kernel.spelling import hint
from verides.kernel.values import Array, PriorityQueue, Queue, Stack

if TYPE_CHECKING:
    from verides.eventgraph.graph import Graph

QUEUES = (Queue, Stack, PriorityQueue)
NOT_RANDOM = "a claim or an average cannot be a distribution. Draw it into a variable first"
_ELSEWHERE = {
    "now": "is known only in a vertex, since claims and averages follow the state alone",
    "pending": "is known only in claims. Count the events in a variable",
}


def vet(graph: Graph) -> None:
    for name, value in graph.state.items():
        vet_variable(name, value, graph.place)
    vet_unique(graph.vertices, "vertices")
    vertices = {vertex.name: vertex for vertex in graph.vertices}
    if RUN not in vertices:
        near = next((v for v in graph.vertices if v.name.lower() in ("run", "init")), None)
        mend = f"Rename {near.name}" if near else "Add one, with an edge to each first event"
        raise NotationError(f"no vertex is named {RUN}. {mend}", (near or graph).place)
    if vertices[RUN].parameters:
        raise NotationError(
            f"nothing gives {RUN} arguments: drop its parameters", vertices[RUN].place
        )
    for vertex in graph.vertices:
        _vet_vertex(vertex, graph)
        for edge in vertex.edges:
            _vet_edge(edge, vertices)
    _vet_paths(graph, vertices)
    _vet_cancelling(graph)
    _vet_measures(graph)
    for claims in graph.claims.values():
        _vet_reading(claims.values(), [*graph.state, "pending"])
        for claim in claims.values():
            _vet_standing(claim, graph)


def _vet_standing(given: Formula, graph: Graph) -> None:
    """Try a claim or an average on the first state. Other errors are left to a run."""
    vertices = [vertex.name for vertex in graph.vertices]

    def pending(vertex: str, *leading: Any) -> int:
        if vertex not in vertices:
            mend = hint(str(vertex), vertices)
            raise NotationError(f"there is no vertex `{vertex}`.{mend}", given.place)
        return 0

    try:
        value = given.function(*[graph.state.get(name, pending) for name in given.names])
    except NotationError:
        raise
    except Exception:
        return
    if as_distribution(value) is not None:
        raise NotationError(NOT_RANDOM, given.place)


def vet_variable(name: str, value: Any, place: str) -> None:
    _vet_name(name, "a variable", place)
    if isinstance(value, Array):
        for item in value:
            vet_variable(name, item, place)
    elif as_distribution(value) is not None or callable(value):
        raise NotationError(f"{name} starts as a fixed value. To draw one, set it in {RUN}", place)
    elif isinstance(value, dict | set):
        raise NotationError(f"{name} is a value, a list or a queue, not {value!r}", place)


def _vet_name(name: object, of: str, place: str) -> None:
    with written_at(place):
        vet_identifier(name, of, _ELSEWHERE)


def _vet_reading(
    formulas: Iterable[Formula], known: Collection[str], later: Collection[str] = ()
) -> None:
    for each in formulas:
        for name in each.names:
            if name in known:
                continue
            if name in later:
                raise NotationError(
                    f"`{name}` may not be set yet: set it first, on every path", each.place
                )
            if name in _ELSEWHERE:
                raise NotationError(f"`{name}` {_ELSEWHERE[name]}", each.place)
            mend = hint(name, known) or f" The names here are {', '.join(known)}."
            raise NotationError(f"no variable or parameter is named `{name}`.{mend}", each.place)


def _vet_vertex(vertex: Vertex, graph: Graph) -> None:
    for name in vertex.parameters:
        _vet_name(name, "a parameter", vertex.place)
        if name in graph.state or vertex.parameters.count(name) > 1:
            raise NotationError(
                f"`{name}` has two meanings in {vertex.name}: rename one", vertex.place
            )
    changes = list(walk(vertex.changes))
    own = {name: c for c in changes for name in assigned(c) if name not in graph.state}

    def through(path: Sequence[Change], known: list[str]) -> list[str]:
        for change in path:
            _vet_reading(change.formulas, known, own)
            if isinstance(change, OfVariable):
                _vet_target(change, graph, known)
            if isinstance(change, If):
                other = through(change.otherwise, known)
                known = [name for name in through(change.then, known) if name in other]
            known = [*known, *assigned(change)]
        return known

    known = through(vertex.changes, [*graph.state, *vertex.parameters, "now"])
    _vet_reading((each for edge in vertex.edges for each in edge.formulas), known, own)
    parts: list[Change | Edge | Cancel] = [*changes, *vertex.edges]
    read = {name for part in parts for each in part.formulas for name in each.names}
    for name, change in own.items():
        _vet_name(name, "a variable", change.place)
        if name not in read and not name.startswith("_"):
            mend = hint(name, graph.state) or " Add it to the state, or start its name with _."
            raise NotationError(
                f"`{name}` is not in the state, and {vertex.name} sets it but never uses it.{mend}",
                change.place,
            )


def _vet_target(change: OfVariable, graph: Graph, known: Collection[str]) -> None:
    name, place = change.variable, change.place
    for each in change.into if isinstance(change, Pop) else ():
        if isinstance(graph.state.get(each), (Array, *QUEUES)):
            raise NotationError(f"`{each}` holds many items: pop into a name of its own", place)
    if name not in graph.state:
        is_own = isinstance(change, Set) or (isinstance(change, Add) and name in known)
        if change.at or not is_own or name == "now":
            raise NotationError(
                f"the state has no variable `{name}`.{hint(name, graph.state)}", place
            )
        return
    value = graph.state[name]
    for index in change.at:
        if not isinstance(value, Array):
            raise NotationError(
                f"`{change.target}` has an index too many: {name} is no such array", place
            )
        at = index.value if index.is_constant else 0
        if as_distribution(at) is None and not (
            isinstance(at, int) and -len(value) <= at < len(value)
        ):
            raise NotationError(f"{name} has no item {index}: it has {len(value)}, from 0", place)
        value = value[at if isinstance(at, int) else 0]
    if isinstance(value, Array) and not isinstance(change, Set):
        raise NotationError(
            f"`{change.target}` is an array: say which item, as in {name}[k]", place
        )
    if isinstance(change, Set | Add) and isinstance(value, QUEUES):
        raise NotationError(
            f"`{change.target}` is a queue: change it by push, pop and remove", place
        )
    if not isinstance(change, Set | Add) and not isinstance(value, QUEUES):
        raise NotationError(f"`{change.target}` is not a queue: make it one in the state", place)
    if isinstance(change, Push) and change.priority and not isinstance(value, PriorityQueue):
        raise NotationError(
            f"`{change.target}` is not a priority queue, so it takes no priority", place
        )


def _vet_edge(edge: Edge | Cancel, vertices: dict[str, Vertex]) -> None:
    if edge.to not in vertices:
        mend = hint(edge.to, vertices) or f" There are {', '.join(vertices)}."
        raise NotationError(f"there is no vertex `{edge.to}`.{mend}", edge.place)
    if edge.to == RUN:
        raise NotationError(f"{RUN} fires once, at the start, so no edge leads to it", edge.place)
    target, given = vertices[edge.to], len(edge.args)
    wanted = len(target.parameters)
    if given > wanted or (given < wanted and isinstance(edge, Edge)):
        raise NotationError(
            f"{target.title} takes {counted(wanted, 'argument')}, and this edge gives "
            f"{given}. Match its `args` to the vertex's `parameters`",
            edge.place,
        )


def _vet_paths(graph: Graph, vertices: dict[str, Vertex]) -> None:
    arrows = [(vertex.name, edge.to) for vertex, edge in graph.edges if isinstance(edge, Edge)]
    live = reached([RUN], arrows)
    for vertex in graph.vertices:
        if vertex.name not in live:
            raise NotationError(
                f"{vertex.name} can never fire: no path of scheduling edges leads to it from {RUN}",
                vertex.place,
            )
    # A loop that can stop or be cancelled may well end, and is left to `check`.
    if any(isinstance(c, Stop) for vertex in graph.vertices for c in walk(vertex.changes)):
        return
    cancelled = {edge.to for _, edge in graph.edges if isinstance(edge, Cancel)}
    sure: dict[str, list[str]] = {}
    for vertex, edge in graph.edges:
        if isinstance(edge, Edge) and edge.is_instant and not (edge.when or edge.to in cancelled):
            sure.setdefault(edge.to, []).append(vertex.name)
    if loop := loop_in(sure):
        raise NotationError(
            f"{' -> '.join(loop)} is a zero-delay loop, so time would stand still. "
            "Give one of its edges a delay or a condition",
            next(edge.place for edge in vertices[loop[0]].edges if edge.to == loop[1]),
        )


def _vet_cancelling(graph: Graph) -> None:
    """Cancelling all needs to know what is pending, as far as any cancelling edge tells apart."""
    edges = [edge for _, edge in graph.edges if isinstance(edge, Cancel)]
    for edge in edges:
        peers = [other for other in edges if other.to == edge.to]
        most = max(len(other.args) for other in peers)
        if not edge.all and len(edge.args) < most and any(other.all for other in peers):
            raise NotationError(
                f"another edge cancels all {edge.to} events, so one that cancels the next must say "
                f"which: give it {most} in `args`",
                edge.place,
            )


def _vet_measures(graph: Graph) -> None:
    _vet_reading(graph.averages.values(), graph.state)
    for level in graph.averages.values():
        _vet_standing(level, graph)
    kinds: dict[str, type] = dict.fromkeys([*graph.averages, *graph.derived], Formula)
    for change in (change for vertex in graph.vertices for change in walk(vertex.changes)):
        kind = type(change)
        if isinstance(change, OfMeasure) and kinds.setdefault(change.measure, kind) is not kind:
            raise NotationError(
                f"two measures are named `{change.measure}`. Rename one", change.place
            )
