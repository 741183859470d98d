"""What a net is made of. Each node vets itself where it is written."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from attrs import field, frozen

from verides.authoring.constants import as_whole
from verides.authoring.mistakes import (
    NotationError,
    vet_chances,
    vet_function,
    vet_name,
    vet_number,
    vet_time,
    vet_word,
)
from verides.authoring.parts import Part
from verides.kernel.distributions import Constant, Distribution, Exponential, as_distribution
from verides.kernel.events import wrapped

Arcs = Mapping[str, Any]
"""The weight of the arc to each place: a whole number, or a function of the marking."""
MEMORIES = ("enabling", "age", "resample")
Turn = Literal["at once", "late", "timed"]
"""When a node goes once it is enabled: before the instant's endings, after them, or by a delay."""
HOOKS = ("on_fire", "on_start", "choose", "on_end")
_FAR_OFF = 1e300


def _capacity(value: Any) -> Any:
    return None if value == math.inf else as_whole(value)


def _arcs(given: Any) -> Arcs:
    """From weights by place, one place, or a list in which a place may repeat."""
    if isinstance(given, str | Place):
        given = [given]
    if not isinstance(given, Iterable):
        raise NotationError(f'arcs are written "p", ["p", "q"] or {{"p": 2}}, not {given!r}')
    weights: Counter[str] = Counter()
    for end in given:
        if isinstance(end, tuple | list):
            raise NotationError(f'arcs with weights are written {{"p": 2, "q": 1}}, not {given!r}')
        name = end.name if isinstance(end, Place) else end
        vet_name(name, "the place at the end of an arc")
        weights[name] = as_whole(given[end]) if isinstance(given, Mapping) else weights[name] + 1
    return dict(weights)


def _emptied(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        raise NotationError('a reset arc has no weight: write resets="p" or ["p", "q"]')
    return tuple(_arcs(given))


def _all_of(place: str) -> Callable[[Any], Any]:
    return lambda m: m[place]


def _vet_amount(setting: str, given: Any, *, least: int = 0, whole: bool = False) -> None:
    if callable(given):
        vet_function(setting, given, ["m"])
    else:
        vet_number(setting, given, least=least, whole=whole)


@frozen(eq=False)
class Node(Part):
    label: str | None = field(default=None, kw_only=True)
    """What a drawing calls it, if not by its name."""
    position: tuple[float, float] | None = field(default=None, kw_only=True)

    @property
    def title(self) -> str:
        return self.label or self.name


@frozen(eq=False)
class Place(Node):
    tokens: int = field(default=0, converter=as_whole)
    capacity: int | None = field(default=None, converter=_capacity)
    """No firing may leave more tokens here."""

    def _vet(self) -> None:
        vet_number(f"the number of tokens in {self.name}", self.tokens, whole=True)
        if self.capacity is not None:
            vet_number(f"the capacity of {self.name}", self.capacity, whole=True)
            if self.tokens > self.capacity:
                raise NotationError(
                    f"{self.name} starts with {self.tokens} tokens, "
                    f"but its capacity is {self.capacity}"
                )


@frozen(eq=False)
class Mover(Node):
    """What transitions and activities have in common."""

    inputs: Arcs = field(default=(), converter=_arcs)
    outputs: Arcs = field(default=(), converter=_arcs)
    inhibitors: Arcs = field(default=(), converter=_arcs, kw_only=True)
    """Each of these places must hold fewer tokens than its arc's weight."""
    resets: tuple[str, ...] = field(default=(), converter=_emptied, kw_only=True)
    """These places are emptied, after the inputs are taken and before the outputs are given."""
    guard: Callable[[Any], object] | None = field(default=None, kw_only=True)
    priority: int = field(default=0, converter=as_whole, kw_only=True)
    """The higher goes first."""
    weight: Any = field(default=1, kw_only=True)
    """Its odds among those of its priority that are enabled."""

    def arcs(self) -> Iterator[tuple[str, Any]]:
        """Every arc's place and weight."""
        for arcs in (self.inputs, self.outputs, self.inhibitors):
            yield from arcs.items()
        yield from ((place, _all_of(place)) for place in self.resets)

    def functions(self) -> Iterator[Callable[[Any], Any]]:
        """Its functions of the marking alone."""
        settings = (self.guard, self.weight, *(weight for _, weight in self.arcs()))
        return filter(callable, settings)

    @property
    def turn(self) -> Turn:
        raise NotImplementedError

    @property
    def is_plain(self) -> bool:
        """Whether numbers and distributions say all that it does."""
        return not (self.hooks or any(self.functions()))

    @property
    def hooks(self) -> list[str]:
        return [hook for hook in HOOKS if getattr(self, hook, None)]

    @property
    def law(self) -> Distribution[Any] | None:
        """Of its delay or duration, and None if a function gives it. A rate that varies is 1."""
        if (rate := getattr(self, "rate", None)) is not None:
            return Exponential(rate=1.0 if callable(rate) or not rate else rate)
        time = getattr(self, "duration", getattr(self, "delay", None))
        if callable(time):
            return None
        law = as_distribution(time)
        return Constant(value=float(time or 0)) if law is None else law

    @property
    def is_sure_to_end(self) -> bool:
        """Whether its delay or duration is never infinite."""
        return (law := self.law) is not None and law.cdf(_FAR_OFF) >= 1

    def _vet(self) -> None:
        for end, weight in self.arcs():
            _vet_amount(f"the weight of the arc between {self.name} and {end}", weight, whole=True)
        for end, weight in self.inhibitors.items():
            if weight == 0:
                raise NotationError(
                    f"an inhibitor of weight 0 from {end} never lets {self.name} fire"
                )
        if self.guard is not None:
            vet_function(f"the guard of {self.name}", self.guard, ["m"])
        vet_number(f"the priority of {self.name}", self.priority, least=-math.inf, whole=True)
        _vet_amount(f"the weight of {self.name}", self.weight)


@frozen(eq=False)
class Transition(Mover):
    """Takes and gives its tokens in one firing. With no rate or delay, it is immediate."""

    rate: Any = field(default=None, kw_only=True)
    """Of each server's exponential delay."""
    delay: Any = field(default=None, converter=wrapped, kw_only=True)
    servers: Any = field(default=1, converter=as_whole, kw_only=True)
    """How many delays may run at once, if the inputs hold enough for as many firings."""
    memory: str = field(default="enabling", kw_only=True)
    late: bool = field(default=False, kw_only=True)
    """Whether an immediate one waits for the instant's endings, as an activity does."""
    on_fire: Callable[..., Any] | None = field(default=None, kw_only=True)
    """`(m, now, chance) -> (extra, effects)`."""

    @property
    def is_timed(self) -> bool:
        return self.rate is not None or self.delay is not None

    @property
    def turn(self) -> Turn:
        return "timed" if self.is_timed else "late" if self.late else "at once"

    @property
    def is_exponential(self) -> bool:
        return self.rate is not None or isinstance(self.delay, Exponential)

    def functions(self) -> Iterator[Callable[[Any], Any]]:
        yield from super().functions()
        yield from filter(callable, (self.rate, self.delay))

    def _vet(self) -> None:
        super()._vet()
        name = self.name
        if self.rate is not None and self.delay is not None:
            raise NotationError(f"{name} has both a rate and a delay. Drop one")
        if as_distribution(self.rate) is not None:
            raise NotationError(f"the rate of {name} is a number. Give a distribution as `delay`")
        if self.rate is not None:
            _vet_amount(f"the rate of {name}", self.rate)
        if self.delay is not None:
            vet_time(f"the delay of {name}", self.delay, "m")
        vet_number(f"servers of {name}", self.servers, least=1, whole=True, endless=True)
        vet_word(f"the memory of {name}", self.memory, MEMORIES)
        if self.is_timed and self.weight != 1:
            raise NotationError(f"{name} is timed, so it races and has no weight. Drop `weight`")
        if not self.is_timed and (self.servers != 1 or self.memory != "enabling"):
            raise NotationError(
                f"servers and memory belong to timed transitions: give {name} a rate"
            )
        if self.is_timed and self.late:
            raise NotationError(f"{name} is timed, and only an immediate one can be `late`")
        if self.servers == math.inf and not any(self.inputs.values()):
            raise NotationError(
                f"{name} has no input to limit its infinite servers. Give it a number"
            )
        if self.on_fire:
            vet_function(f"on_fire of {name}", self.on_fire, ["m", "now", "chance"])


@frozen(eq=False)
class Branch:
    """One way in which an activity can end."""

    chance: float
    outputs: Arcs = field(default=(), converter=_arcs)


@frozen(eq=False)
class Activity(Mover):
    """Takes its inputs when it starts, and gives its outputs a while later."""

    duration: Any = field(converter=wrapped, kw_only=True)
    branches: tuple[Branch, ...] = field(default=(), converter=tuple, kw_only=True)
    """The outputs of one of these are given too."""
    servers: Any = field(default=math.inf, converter=as_whole, kw_only=True)
    """How many instances may overlap."""
    eager: bool = field(default=False, kw_only=True)
    """Whether it starts without waiting for the instant's other endings."""
    on_start: Callable[..., Any] | None = field(default=None, kw_only=True)
    """`(m, now, chance) -> (extra, load, effects)`. The load travels with the instance."""
    choose: Callable[..., int] | None = field(default=None, kw_only=True)
    """`(m, load, chance) -> branch`, in place of the branches' chances."""
    on_end: Callable[..., Any] | None = field(default=None, kw_only=True)
    """`(m, now, load, branch, chance) -> (extra, effects)`."""

    @property
    def turn(self) -> Turn:
        return "at once" if self.eager else "late"

    def arcs(self) -> Iterator[tuple[str, Any]]:
        yield from super().arcs()
        for branch in self.branches:
            yield from branch.outputs.items()

    def functions(self) -> Iterator[Callable[[Any], Any]]:
        yield from super().functions()
        if callable(self.duration) and not self.on_start:
            yield self.duration

    def _vet(self) -> None:
        name = self.name
        for branch in self.branches:
            if not isinstance(branch, Branch):
                raise NotationError(
                    f"a branch of {name} is Branch(chance, outputs), not {branch!r}"
                )
            vet_number(f"the chance of a branch of {name}", branch.chance)
        if self.branches and not self.choose:
            vet_chances(f"of the branches of {name}", (branch.chance for branch in self.branches))
        super()._vet()
        vet_time(f"the duration of {name}", self.duration, ["m", "load"] if self.on_start else "m")
        vet_number(f"servers of {name}", self.servers, least=1, whole=True, endless=True)
        if self.servers == math.inf and not (self.inputs or self.inhibitors or self.guard):
            raise NotationError(f"{name} would start without end. Give it an input, or `servers`")
        hooks = {
            "on_start": ["m", "now", "chance"],
            "choose": ["m", "load", "chance"],
            "on_end": ["m", "now", "load", "branch", "chance"],
        }
        for hook, shape in hooks.items():
            if getattr(self, hook):
                vet_function(f"{hook} of {name}", getattr(self, hook), shape)


def listed_places(given: Any) -> tuple[Place, ...]:
    if isinstance(given, Mapping):
        return tuple(Place(name, tokens) for name, tokens in given.items())
    return _listed(given, Place, "places are a list of Place(name, tokens), or a dict of tokens")


def listed_transitions(given: Any) -> tuple[Transition | Activity, ...]:
    return _listed(given, Mover, "transitions are a list of Transition(name, inputs, outputs)")


def _listed(given: Any, kind: type, wanted: str) -> tuple[Any, ...]:
    listed = tuple(given) if isinstance(given, Iterable) else (given,)
    for each in listed:
        if not isinstance(each, kind):
            raise NotationError(f"{wanted}, not {each!r}")
    return listed
