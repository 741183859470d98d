"""The token game: a net's transitions and activities as the kernel's events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from verides.authoring.functions import placed
from verides.authoring.keywords import CLAIMS
from verides.authoring.mistakes import NotationError, here, vet_function
from verides.kernel.distributions import Constant, Discrete, Distribution, Exponential
from verides.kernel.effects import Effect, Outcome, count, schedule, stop
from verides.kernel.events import Chance, draws, when
from verides.kernel.families import Each, Names, each
from verides.kernel.model import Model
from verides.kernel.plan import DEFAULT_BURST_LIMIT
from verides.kernel.statistics import Measures
from verides.kernel.truth import truth_of
from verides.kernel.values import Array
from verides.nets.families import Kind, families_of
from verides.nets.marking import Marking, marking_class, misreading
from verides.nets.nodes import Activity, Mover, Transition
from verides.nets.rules import Apart, Ladder, Table, enabling_tests

if TYPE_CHECKING:
    from verides.nets.net import PetriNet

LEVELS = _TOKENS, _ACTIVE = "tokens.*", "active.*"
_ON_DEMAND = draws()
_MOST_NAMED = 2


def _law(time: Any) -> Any:
    return time if callable(time) or isinstance(time, Distribution) else Constant(value=float(time))


class Game:
    def __init__(self, net: PetriNet) -> None:
        self.net, self.counts_firings = net, net.counts_firings
        places, activities = (tuple(n.name for n in each) for each in (net.places, net.activities))
        self.marking = marking_class(places, activities)
        self.view = self._viewer()
        self.stops = tuple((reason, self.reading(reason, f)) for reason, f in net.stop.items())

    def _viewer(self) -> Callable[[Marking], Marking]:
        """How a modeller's function sees the state: with `enabled` as well."""

        def enabled(m: Marking, transition: str) -> bool:
            return tests[transition](m)

        seen = type("Marking", (self.marking,), {"__slots__": (), "enabled": enabled})

        def view(s: Marking) -> Any:
            return seen(s.tokens, s.extra)

        tests = enabling_tests(self.net, view)
        return view

    def first(self) -> Marking:
        return self.holding(self.net.initial)

    def holding(self, tokens: Iterable[int]) -> Marking:
        return self.marking(Array(map(int, tokens)), self.net.extra)

    @cached_property
    def _first_seen(self) -> Marking:
        return self.view(self.first())

    def vet_names(self, function: Callable[[Marking], Any], owner: str, place: Any = None) -> None:
        """Refuse a misspelt name that the first marking shows up. Other errors are a run's."""
        try:
            function(self._first_seen)
        except Exception as error:
            names = [node.name for node in (*self.net.places, *self.net.transitions)]
            if problem := misreading(error, names):
                raise NotationError(f"{owner} {problem}", place) from None

    def reading(self, name: str, function: Any) -> Any:
        """A function of the marking as one of the state."""
        view = self.view
        if isinstance(function, Each):
            inner = function.func
            return Each(function.size, lambda s, k: inner(view(s), k), function.names)
        vet_function(f'"{name}"', function, ["m"])
        self.vet_names(function, f'"{name}"')

        def read(s: Marking) -> Any:
            return function(view(s))

        if code := getattr(function, "__code__", None):
            written = f"{code.co_filename}:{code.co_firstlineno}"
            placed(read, getattr(function, "__place__", written))
        return read

    def outcome(self, tokens: Array[int], extra: Any, effects: list[Effect]) -> Outcome[Marking]:
        s = self.marking(tokens, extra)
        for reason, is_over in self.stops:
            if truth_of(is_over(s)):
                return s, [*effects, stop(reason)]
        return s, effects

    def counted(self, names: Names, k: int) -> list[Effect]:
        return [count("firings.*", key=names.key(k))] if self.counts_firings else []

    def events(self) -> list[Any]:
        for node in self.net.transitions:
            for function in node.functions():
                self.vet_names(function, node.name, node.place)
        families = families_of(self.net.transitions)
        levels = sorted({kind.priority for kind, _ in families}, reverse=True)
        ranks = {level: rank for rank, level in enumerate(levels)}
        events: list[Any] = []
        for kind, nodes in families:
            rules = self._rules(nodes)
            make = self._activities if kind.is_activity else self._transitions
            events += make(kind, ranks[kind.priority], nodes, rules)
        return events

    def _rules(self, nodes: Sequence[Mover]) -> Table | Apart:
        if not nodes[0].is_plain:
            return Apart(self.net, nodes[0], self.view)
        return (Table if nodes[0].priority == nodes[-1].priority else Ladder)(self.net, nodes)

    def _transitions(
        self, kind: Kind, rank: int, nodes: Sequence[Transition], rules: Table | Apart
    ) -> Iterator[Any]:
        names, hook = Names(node.name for node in nodes), nodes[0].on_fire
        outcome, view, counted = self.outcome, self.view, self.counted

        def fire(s: Marking, now: float, k: int) -> Outcome[Marking]:
            return outcome(rules.fired(s, k), s.extra, counted(names, k))

        def fire_hooked(s: Marking, now: float, k: int, *, chance: Chance = _ON_DEMAND) -> Any:
            assert hook
            extra, effects = hook(view(s), now, chance)
            return outcome(rules.fired(s, k), extra, [*counted(names, k), *effects])

        event = _named(fire_hooked if hook else fire, "", nodes)
        family = partial(when, event=event, over=len(nodes), priority=rank)
        if kind.turn != "timed":
            yield family(rules.enabled, first=kind.turn == "at once", weight=_weights(nodes, rules))
        elif callable(nodes[0].rate):
            rate = rules.column([nodes[0].rate])
            yield family(
                lambda s, k: rules.enabled(s, k) and rate(s, k) != 0,
                after=lambda s, k: Exponential(
                    rate=rate(s, k) * (rules.degree(s, k) if kind.has_degree else 1)
                ),
                memory="resample",
            )
        else:
            at_rate = cache(lambda rate: Exponential(rate=rate))
            delays = [at_rate(n.rate) if n.rate else _law(n.delay) for n in nodes]
            degree = rules.degree if kind.has_degree else 1
            memory: Any = kind.memory
            yield family(rules.enabled, after=rules.column(delays), degree=degree, memory=memory)

    def _activities(
        self, kind: Kind, rank: int, nodes: Sequence[Activity], rules: Table | Apart
    ) -> Iterator[Any]:
        names, outcome, view = Names(node.name for node in nodes), self.outcome, self.view
        on_start, choose, on_end = nodes[0].on_start, nodes[0].choose, nodes[0].on_end
        by_load = nodes[0].duration if on_start and callable(nodes[0].duration) else None
        duration = rules.column([_law(node.duration) for node in nodes])
        has_branches, counted = any(node.branches for node in nodes), self.counted
        branching = None if choose else rules.column([_branching(node) for node in nodes])

        def start(s: Marking, now: float, k: int, *, chance: Chance = _ON_DEMAND) -> Any:
            extra, load, effects = (
                on_start(view(s), now, chance) if on_start else (s.extra, None, [])
            )
            time = by_load(view(s), load) if by_load else duration(s, k)
            stream = ("duration.*", names.key(k))
            ending = schedule(end, k, load, after=time, stream=stream, priority=0)
            return outcome(rules.fired(s, k), extra, [ending, *effects])

        def end(s: Marking, now: float, k: int, load: Any, *, chance: Chance = _ON_DEMAND) -> Any:
            branch = choose(view(s), load, chance) if choose else 0
            if has_branches and branching:
                branch = chance(branching(s, k), ("branch.*", names.key(k)))
            extra, effects = on_end(view(s), now, load, branch, chance) if on_end else (s.extra, [])
            return outcome(rules.ended(s, k, branch), extra, [*counted(names, k), *effects])

        yield _named(end, "end ", nodes)
        yield when(
            rules.enabled,
            _named(start, "start ", nodes),
            over=len(nodes),
            priority=rank,
            first=kind.turn == "at once",
            weight=_weights(nodes, rules),
        )


def _named(event: Any, prefix: str, nodes: Sequence[Mover]) -> Any:
    """Traces call an event by its first argument's node, and contracts by all its nodes."""
    *others, last = (node.name for node in nodes)
    if len(others) > _MOST_NAMED:
        others, last = others[:_MOST_NAMED], f"{len(nodes) - _MOST_NAMED:,} others"
    event.__name__ = prefix + (f"{', '.join(others)} or {last}" if others else last)
    event.__members__ = Names(prefix + node.name for node in nodes)
    return placed(event, nodes[0].place if len(nodes) == 1 else here())


def _weights(nodes: Sequence[Mover], rules: Table | Apart) -> Any:
    if all(node.weight == 1 for node in nodes):
        return 1.0
    return rules.column([n.weight if callable(n.weight) else float(n.weight) for n in nodes])


def _branching(activity: Activity) -> Any:
    chances = {k: branch.chance for k, branch in enumerate(activity.branches) if branch.chance}
    return (
        Discrete(chances=chances) if len(chances) > 1 else Constant(value=max(chances, default=0))
    )


def throughput(count: str, measures: Measures) -> float:
    return (measures[count].total or 0.0) / measures.elapsed


def _levels(net: PetriNet) -> Mapping[str, Each]:
    first = len(net.places)
    levels = {
        _TOKENS: each(Names(place.name for place in net.places), lambda s, k: s.tokens[k]),
        _ACTIVE: each(Names(a.name for a in net.activities), lambda s, k: s.tokens[first + k]),
    }
    return {name: family for name, family in levels.items() if family.size}


def lower(net: PetriNet, origin: Any) -> Model[Any]:
    game = Game(net)
    read: dict[str, Any] = {
        kind: {name: game.reading(name, f) for name, f in getattr(net, kind).items()}
        for kind in (*CLAIMS, "averages")
    }
    levels = {name: game.reading(name, level) for name, level in net.levels.items()}
    read["averages"] = levels | read["averages"]
    firings = {node.name: f"firings.{node.name}" for node in net.transitions if net.counts_firings}
    rates = {}
    if net.automatic:
        read["averages"] = {**_levels(net), **read["averages"]}
    if net.automatic and net.is_timed:
        rates = {f"throughput.{name}": partial(throughput, n) for name, n in firings.items()}
    return Model(
        name=net.name,
        origin=origin,
        initial=game.first(),
        events=game.events(),
        counts=[*firings.values(), *net.counts],
        derived={**rates, **net.derived},
        resolution=net.resolution,
        burst_limit=DEFAULT_BURST_LIMIT + (sum(net.initial) if net.is_timed else 0),
        **read,
    )
