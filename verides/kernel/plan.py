"""A model laid flat and vetted: its parts merged, its events numbered, its names made whole.

Every engine works from the plan, and none looks at the nested model again.
"""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from attrs import field, frozen

from verides.kernel.conditions import direct, strict
from verides.kernel.distributions import Distribution
from verides.kernel.effects import AnyEvent, Effect, Schedule, Stream
from verides.kernel.errors import ModelError
from verides.kernel.events import InPart, When
from verides.kernel.families import Member, Names
from verides.kernel.on_demand import OnDemand
from verides.kernel.records import part_at
from verides.kernel.statistics import Measure

T = TypeVar("T")
ENFORCED_KINDS = ("invariants", "settled", "at_end")
"""The claims that end a run which breaks them. Only a check asks the others."""
CLAIM_KINDS = (*ENFORCED_KINDS, "sometimes", "recoverable")
DEFAULT_BURST_LIMIT = 100_000
NAMED_DELAY = "delay.*"
Pace: TypeAlias = tuple[Distribution[Any], float | None, bool, bool]
"""A law of delay, its scale if it is random, whether it is continuous, and whether it may blur."""


@frozen(eq=False)
class Scope:
    """Where a model or a part lives: the path to its state, and the events it can name."""

    path: tuple[str, ...]
    prefix: str
    first_priority: int
    parent: Scope | None
    events: dict[Any, int] = field(factory=dict)
    parts: dict[str, Scope] = field(factory=dict)

    def resolve(self, event: Any) -> int:
        """The number of an event of this scope or, failing that, of an enclosing one."""
        try:
            return self.events[event]
        except (KeyError, TypeError):
            pass
        if isinstance(event, InPart) and event.name in self.parts:
            return self.parts[event.name].resolve(event.event)
        if self.parent:
            return self.parent.resolve(event)
        if isinstance(event, Schedule):
            raise ModelError(
                "this takes the event's function and its first arguments, as in "
                f"vd.cancel({name_of(event.event)}), and not what vd.schedule returned"
            )
        raise ModelError(f"{name_of(event)} is not among the model's events: add it to `events`")

    def name(self, name: str, key: Hashable = None) -> str:
        """The whole name of a measure or a stream."""
        if not isinstance(name, str):
            raise ModelError(f"the name of a measure or stream is a string, not {name!r}")
        if key is None:
            return self.prefix + name
        if isinstance(key, Member):
            return key.names.spelt(self.prefix + name, key.index)
        return f"{self.prefix}{name}[{key_in_name(key)}]"

    def stream(self, given: Stream) -> str:
        return self.name(*given) if isinstance(given, tuple) else self.name(given)


def key_in_name(key: Hashable) -> str:
    if isinstance(key, tuple):
        return ",".join(map(key_in_name, key))
    return str(key.name) if isinstance(key, enum.Enum) else str(key)


class Guard(NamedTuple):
    """A rule's name and its guard, to be blamed for an error."""

    name: str
    function: Callable[..., object] | None


@frozen(eq=False)
class Rule:
    """One event of the flat model."""

    index: int
    name: str
    function: AnyEvent
    priority: int
    scope: Scope
    draws: tuple[tuple[str, Any, str], ...]
    """Each random input's parameter, distribution (or function that gives one) and stream."""
    when: When | None
    chances: tuple[tuple[str, OnDemand], ...] = ()
    """Each parameter through which it draws on demand."""
    delay_stream: str = field(init=False, repr=False)
    call: AnyEvent = field(init=False, repr=False)
    """The same as `function`, by a shorter way through its conditions."""
    guard: Guard = field(init=False, repr=False)

    @guard.default
    def _guard(self) -> Guard:
        return Guard(self.name, self.when.guard if self.when else None)

    @delay_stream.default
    def _delay_stream(self) -> str:
        return f"{self.name}.after"

    @call.default
    def _call(self) -> AnyEvent:
        return (strict if self.chances else direct)(self.function)

    @property
    def names(self) -> Names | None:
        """What a notation calls it for each value of its first argument."""
        return getattr(self.function, "__members__", None)

    @property
    def titles(self) -> list[str]:
        """A notation may make one rule of many events, and name each."""
        return [self.called((member,))[0] for member in range(len(self.names or ()))] or [self.name]

    @property
    def title(self) -> str:
        return self.titles[0] if len(self.names or ()) == 1 else self.name

    @property
    def parameters(self) -> list[str]:
        """The names of its own arguments, where it has names for them."""
        listed = inspect.signature(self.function).parameters.values()
        return [p.name for p in listed if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)][
            2:
        ]

    def timer_stream(self, member: tuple[int, ...]) -> str:
        if member and self.names:
            return self.scope.name(NAMED_DELAY, self.names.key(member[0]))
        return f"{self.delay_stream}[{member[0]}]" if member else self.delay_stream

    def called(self, args: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
        """Its name and arguments for people."""
        if self.names is None or not args:
            return self.name, args
        rest = tuple(arg for arg in args[1:] if arg is not None)
        return self.scope.name("*", self.names.key(args[0])), rest


@frozen(eq=False)
class Claim:
    name: str
    function: Callable[..., object]
    scope: Scope
    asks_pending: bool
    is_denial: bool = False
    """Whether it is a `sometimes` claim that stands for an `always` claim's being false."""
    of_whole: Callable[..., object] = field(init=False, repr=False)

    @of_whole.default
    def _of_whole(self) -> Callable[..., object]:
        return _of_whole(self.function, self.scope.path, ())


@frozen(eq=False)
class Average:
    index: int
    name: str
    function: Callable[..., float]
    member: tuple[int, ...]
    scope: Scope
    of_whole: Callable[..., float] = field(init=False, repr=False)

    @of_whole.default
    def _of_whole(self) -> Callable[..., float]:
        return _of_whole(self.function, self.scope.path, self.member)


def _of_whole(
    function: Callable[..., T], path: tuple[str, ...], member: tuple[int, ...]
) -> Callable[..., T]:
    """A part's function, or a member's, as one of the whole state."""
    if not (path or member):
        return function
    return lambda state, *pending: function(part_at(state, path), *member, *pending)


@frozen(eq=False)
class Plan:
    rules: tuple[Rule, ...]
    root: Scope
    start: tuple[tuple[Scope, Effect], ...]
    claims: Mapping[str, tuple[Claim, ...]]
    """By kind: one of `CLAIM_KINDS`."""
    averages: tuple[Average, ...]
    counts: tuple[str, ...]
    derived: tuple[tuple[Scope, str, Callable[..., float | Measure]], ...]
    early: tuple[tuple[Rule, ...], ...]
    """Immediate events that go before scheduled ones, grouped by priority, most urgent first."""
    late: tuple[tuple[Rule, ...], ...]
    timers: tuple[Rule, ...]
    per_unit: float
    is_fitted: bool
    """Whether verides chose the resolution, which must then not round delays."""
    start_ticks: int
    burst_limit: int
    needs_keeping: bool
    """Whether the state has frozensets or dicts, which each step must sort or freeze."""
    fault_in_data: Callable[[Exception], ModelError | None] | None = None
    """Given an event's error, the refusal of the cell in a data file that caused it, if one did."""
    looks_ahead: bool = field(init=False)
    """Whether a step must ask what comes after it."""
    paces: dict[Rule, Pace] = field(init=False, factory=dict, repr=False)
    """A memo of each event's last law of delay."""

    @looks_ahead.default
    def _looks_ahead(self) -> bool:
        return bool(self.early or self.late or self.claims["settled"] or self.claims["at_end"])

    @property
    def untimed(self) -> bool:
        """Nothing but immediate choices, as in an untimed net: time is not meant to advance."""
        return bool(self.rules) and all(r.when and r.when.after is None for r in self.rules)

    def schedulable(self, scope: Scope, event: Any) -> Rule:
        try:
            rule = self.rules[scope.events[event]]
        except (KeyError, TypeError):
            rule = self.rules[scope.resolve(event)]
        if rule.when:
            raise ModelError(f"{rule.name} is conditional: only its guard starts and stops it")
        return rule


def name_of(event: Any) -> str:
    if isinstance(event, InPart):
        return f"{event.name}.{name_of(event.event)}"
    named = event if hasattr(event, "__name__") else getattr(event, "func", type(event))
    return str(named.__name__).strip("<>")
