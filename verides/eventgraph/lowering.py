"""From an event graph to kernel events: one for each vertex, in the compiled subset of Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from verides.authoring.functions import placed
from verides.eventgraph import changes as change
from verides.eventgraph.formulas import Formula
from verides.eventgraph.ledgers import Ledger, ledgers
from verides.eventgraph.vertices import RUN, Cancel, Edge, Vertex
from verides.eventgraph.vetting import QUEUES
from verides.kernel import effects
from verides.kernel.distributions import as_distribution
from verides.kernel.effects import AnyEvent, Effect
from verides.kernel.events import Chance, draws
from verides.kernel.families import each
from verides.kernel.model import Model
from verides.kernel.records import record_class, with_field
from verides.kernel.truth import truth_of
from verides.kernel.values import Array

if TYPE_CHECKING:
    from verides.eventgraph.graph import Graph


class Occurrence(NamedTuple):
    """One vertex as it fires."""

    state: Any
    own: Any
    """`now`, the parameters, and the names that the vertex sets for itself."""
    chance: Chance
    effects: list[Effect]


Read: TypeAlias = Callable[[Occurrence], Any]
Act: TypeAlias = Callable[[Occurrence], Occurrence]


def lowered(graph: Graph) -> Model[Any]:
    kept = ledgers(graph)
    first = {**graph.state, **{ledger.field: ledger.empty for ledger in kept.values()}}
    events: dict[str, AnyEvent] = {}
    streams = _delay_streams(graph)
    for vertex in graph.vertices:
        events[vertex.name] = _Firing(vertex, graph, events, kept, streams).event()
    changes = [one for vertex in graph.vertices for one in change.walk(vertex.changes)]
    claims: dict[str, Any] = {
        kind: {name: _claim(test, kind, graph, events) for name, test in tests.items()}
        for kind, tests in graph.claims.items()
    }
    return Model(
        initial=record_class("State", first)(*first.values()),
        events=[tuple(events.values())],
        start=[effects.schedule(events[RUN])],
        averages={
            n: level for n, given in graph.averages.items() for n, level in _levels(n, given, graph)
        },
        counts=dict.fromkeys(
            c.measure for c in changes if isinstance(c, change.Count) and not c.key
        ),
        derived=graph.derived,
        name=graph.name,
        start_time=graph.start_time,
        resolution=graph.resolution,
        origin=graph,
        **claims,
    )


def _delay_streams(graph: Graph) -> dict[Edge, str]:
    """Edges to one vertex share a stream if their delays are written alike."""
    seen: dict[str, dict[str, int]] = defaultdict(dict)
    streams = {}
    for _, edge in graph.edges:
        if isinstance(edge, Edge) and edge.after:
            given = edge.after.value if edge.after.is_constant else edge.after
            if not isinstance(given, int | float):
                number = seen[edge.to].setdefault(str(given), len(seen[edge.to]) + 1)
                streams[edge] = f"{edge.to}.after" + f"#{number}" * (number > 1)
    return streams


def _in_turn(acts: Sequence[Act]) -> Act:
    listed = tuple(acts)

    def act(occurrence: Occurrence) -> Occurrence:
        for one in listed:
            occurrence = one(occurrence)
        return occurrence

    return act


def _sampled(value: Any, chance: Chance, stream: str) -> Any:
    if type(value) in (tuple, list):
        return tuple([_sampled(part, chance, stream) for part in value])
    return value if as_distribution(value) is None else chance(value, stream)


def _item(whole: Any, at: Sequence[int]) -> Any:
    for index in at:
        whole = whole[index]
    return whole


def _with_item(whole: Any, at: Sequence[int], item: Any) -> Any:
    return whole.set(at[0], _with_item(whole[at[0]], at[1:], item)) if at else item


def _like(first: Any, value: Any) -> Any:
    """An array stays one when it is given a whole new value."""
    if not isinstance(first, Array) or isinstance(value, Array):
        return value
    return Array([_like(first[0], item) for item in value])


class _Firing:
    def __init__(
        self,
        vertex: Vertex,
        graph: Graph,
        events: dict[str, AnyEvent],
        kept: dict[str, Ledger],
        streams: dict[Edge, str],
    ) -> None:
        self.vertex, self.graph = vertex, graph
        self.events, self.kept, self.streams = events, kept, streams

    def event(self) -> AnyEvent:
        vertex = self.vertex
        names = dict.fromkeys(n for c in change.walk(vertex.changes) for n in change.assigned(c))
        unset = [n for n in names if n not in self.graph.state and n not in vertex.parameters]
        own = record_class("Own", ["now", *vertex.parameters, *unset])
        blanks, ledger = (None,) * len(unset), self.kept.get(vertex.name)
        act = _in_turn([*map(self.act, vertex.changes), *map(self.edge, vertex.edges)])

        def fire(s: Any, now: float, *args: Any, chance: Chance = draws()) -> Any:
            made: list[Effect] = []
            s = s if ledger is None else ledger.fired(s, args)
            return act(Occurrence(s, own(now, *args, *blanks), chance, made)).state, made

        fire.__name__ = vertex.name
        return placed(fire, vertex.place)

    def name(self, name: str) -> Read:
        if name in self.graph.state:
            return lambda occurrence: getattr(occurrence.state, name)
        return lambda occurrence: getattr(occurrence.own, name)

    def store(self, name: str) -> Callable[[Occurrence, Any], Occurrence]:
        if name in self.graph.state:
            return lambda s, new: Occurrence(
                with_field(s.state, name, new), s.own, s.chance, s.effects
            )
        return lambda s, new: Occurrence(s.state, with_field(s.own, name, new), s.chance, s.effects)

    def read(self, given: Formula) -> Read:
        function, reads = given.function, tuple(map(self.name, given.names))
        return lambda occurrence: function(*[read(occurrence) for read in reads])

    def drawn(self, given: Formula | None, label: str, otherwise: Any = None) -> Read:
        """Its value or, where that is a distribution, a draw from it."""
        if given is None:
            return lambda occurrence: otherwise
        read, stream = self.read(given), f"{self.vertex.name}.{label}"

        return lambda occurrence: _sampled(read(occurrence), occurrence.chance, stream)

    def all_drawn(self, given: Sequence[Formula], labels: Sequence[str]) -> Read:
        reads = tuple(map(self.drawn, given, labels))
        return lambda occurrence: tuple([read(occurrence) for read in reads])

    def act(self, one: change.Change) -> Act:
        if isinstance(one, change.OfVariable):
            return self.of_variable(one)
        if isinstance(one, change.If):
            number = list(change.walk(self.vertex.changes)).index(one) + 1
            test = self.drawn(one.test, f"if#{number}")
            then, otherwise = (_in_turn([*map(self.act, p)]) for p in (one.then, one.otherwise))
            return lambda occurrence: (
                then(occurrence) if truth_of(test(occurrence)) else otherwise(occurrence)
            )
        effect = self.effect(one)

        def emit(occurrence: Occurrence) -> Occurrence:
            occurrence.effects.append(effect(occurrence))
            return occurrence

        return emit

    def effect(self, one: change.Change) -> Read:
        if not isinstance(one, change.Observe | change.Count):
            reason = f"stopped by {self.vertex.name}"
            return lambda occurrence: effects.stop(reason)
        name, key = one.measure, self.drawn(one.key, f"{one.measure}.key")
        if isinstance(one, change.Observe):
            value = self.drawn(one.value, name)
            return lambda occurrence: effects.observe(name, value(occurrence), key=key(occurrence))
        amount = self.drawn(one.amount, name)
        return lambda occurrence: effects.count(name, amount(occurrence), key=key(occurrence))

    def of_variable(self, one: change.OfVariable) -> Act:
        name = one.variable
        whole, store = self.name(name), self.store(name)
        where = self.all_drawn(one.at, [f"{name}.at"] * len(one.at))
        edit = self.edit(one)
        into = tuple(map(self.store, one.into)) if isinstance(one, change.Pop) else ()

        def act(occurrence: Occurrence) -> Occurrence:
            at = where(occurrence)
            old = _item(whole(occurrence), at)
            occurrence = store(occurrence, _with_item(whole(occurrence), at, edit(occurrence, old)))
            if into:
                parts = (old.peek(),) if len(into) == 1 else old.peek()
                for keep, part in zip(into, parts, strict=True):
                    occurrence = keep(occurrence, part)
            return occurrence

        return act

    def edit(self, one: change.OfVariable) -> Callable[[Occurrence, Any], Any]:
        """From the old value to the new."""
        if isinstance(one, change.Pop):
            return lambda occurrence, old: old.pop()[1]
        value = self.drawn(one.formulas[len(one.at)], one.variable)
        if isinstance(one, change.Subtract):
            return lambda occurrence, old: old - value(occurrence)
        if isinstance(one, change.Add):
            return lambda occurrence, old: old + value(occurrence)
        if isinstance(one, change.Remove):
            return lambda occurrence, old: old.remove(value(occurrence))
        if isinstance(one, change.Push) and one.priority:
            rank = self.drawn(one.priority, f"{one.variable}.priority")
            return lambda occurrence, old: old.push(value(occurrence), rank(occurrence))
        if isinstance(one, change.Push):
            return lambda occurrence, old: old.push(value(occurrence))
        is_state = one.variable in self.graph.state
        first = _item(self.graph.state[one.variable], [0] * len(one.at)) if is_state else None
        return lambda occurrence, old: _like(first, value(occurrence))

    def edge(self, edge: Edge | Cancel) -> Act:
        target = next(vertex for vertex in self.graph.vertices if vertex.name == edge.to)
        rivals = [other for other in self.vertex.edges if other.to == edge.to]
        label = edge.to + f"#{rivals.index(edge) + 1}" * (edge is not rivals[0])
        holds = self.drawn(edge.when, f"{label}.when", True)
        args = self.all_drawn(edge.args, [f"{label}.{name}" for name in target.parameters])
        take = (
            self.cancelling(edge)
            if isinstance(edge, Cancel)
            else self.scheduling(edge, target, label)
        )
        return lambda occurrence: (
            take(occurrence, args(occurrence)) if truth_of(holds(occurrence)) else occurrence
        )

    def scheduling(
        self, edge: Edge, target: Vertex, label: str
    ) -> Callable[[Occurrence, Any], Occurrence]:
        events, to, ledger = self.events, edge.to, self.kept.get(edge.to)
        delay: Read = self.read(edge.after) if edge.after else lambda occurrence: 0
        rank = self.drawn(edge.priority, f"{label}.priority", target.priority)
        stream = self.streams.get(edge)

        def take(occurrence: Occurrence, args: Any) -> Occurrence:
            occurrence.effects.append(
                effects.Schedule(events[to], args, delay(occurrence), stream, rank(occurrence))
            )
            s = occurrence.state if ledger is None else ledger.scheduled(occurrence.state, args)
            return Occurrence(s, occurrence.own, occurrence.chance, occurrence.effects)

        return take

    def cancelling(self, edge: Cancel) -> Callable[[Occurrence, Any], Occurrence]:
        events, to, ledger, is_all = self.events, edge.to, self.kept.get(edge.to), edge.all

        def take(occurrence: Occurrence, args: Any) -> Occurrence:
            if ledger is None:
                occurrence.effects.append(effects.cancel(events[to], *args))
                return occurrence
            s = ledger.cancelled(occurrence.state, events[to], args, is_all, occurrence.effects)
            return Occurrence(s, occurrence.own, occurrence.chance, occurrence.effects)

        return take


def _claim(test: Formula, kind: str, graph: Graph, events: dict[str, AnyEvent]) -> Any:
    """Claims apply from the moment that Run has fired."""
    function, names, run = test.function, test.names, events[RUN]
    before_run = kind not in ("sometimes", "recoverable")

    def of_state(s: Any) -> Any:
        return function(*[getattr(s, name) for name in names])

    def with_calendar(s: Any, pending: Callable[..., int]) -> Any:
        def ask(vertex: str, *leading: Any) -> int:
            return pending(events[vertex], *leading)

        if pending(run):
            return before_run
        return function(*[ask if name == "pending" else getattr(s, name) for name in names])

    first = next(vertex for vertex in graph.vertices if vertex.name == RUN)
    touched = {"pending"}.union(
        *(
            {c.variable, *change.assigned(c)}
            for c in change.walk(first.changes)
            if isinstance(c, change.OfVariable)
        )
    )
    return placed(with_calendar if touched.intersection(names) else of_state, test.place)


def _size(value: Any) -> Any:
    return len(value) if isinstance(value, QUEUES) else value


def _levels(name: str, given: Formula, graph: Graph) -> Iterator[tuple[str, Any]]:
    """A queue stands for its length, and an array for each of its items."""
    function, names = given.function, given.names

    def whole(s: Any) -> Any:
        return function(*[getattr(s, variable) for variable in names])

    def row(title: str, first: Any, at: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
        if not isinstance(first, Array):
            yield title, placed(lambda s: _size(whole(s)), given.place)
        elif len(first) and isinstance(first[0], Array):
            for index, inner in enumerate(first):
                yield from row(f"{title}[{index}]", inner, (*at, index))
        else:
            yield title, each(len(first), lambda s, k: _size(_item(whole(s), at)[k]))

    return row(name, graph.state[given.name] if given.name else None, ())
