"""A model laid flat and vetted: its parts merged, its events numbered, its names made whole.

Every engine works from the plan, and none looks at the nested model again.
"""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from verides.kernel import clock
from verides.kernel.calendar import check_priority
from verides.kernel.conditions import direct, strict, vet_conditions
from verides.kernel.contracts import IMMUTABLE, Breach, check_value, read_local_contracts
from verides.kernel.distributions import Distribution
from verides.kernel.effects import AnyEvent, Effect, Schedule, Stream
from verides.kernel.errors import ModelError
from verides.kernel.events import Draw, Draws, InPart, When
from verides.kernel.families import Each, Member, Names
from verides.kernel.on_demand import OnDemand
from verides.kernel.records import field_names, part_at
from verides.kernel.sets import needs_keeping
from verides.kernel.statistics import Measure
from verides.kernel.truth import truth_of

if TYPE_CHECKING:
    from verides.kernel.model import Model

ENFORCED_KINDS = ("invariants", "settled", "at_end")
"""The claims that end a run which breaks them. Only a check asks the others."""
CLAIM_KINDS = (*ENFORCED_KINDS, "sometimes", "recoverable")
DEFAULT_BURST_LIMIT = 100_000
NAMED_DELAY = "delay.*"
_MOST_STARTS_READ = 100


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
                f"vd.cancel({_name_of(event.event)}), and not what vd.schedule returned"
            )
        raise ModelError(f"{_name_of(event)} is not among the model's events: add it to `events`")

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


@frozen(eq=False)
class Average:
    name: str
    function: Callable[..., float]
    member: tuple[int, ...]
    scope: Scope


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

    @looks_ahead.default
    def _looks_ahead(self) -> bool:
        return bool(self.early or self.late or self.claims["settled"] or self.claims["at_end"])

    @property
    def untimed(self) -> bool:
        """Nothing but immediate choices, as in an untimed net: time is not meant to advance."""
        return bool(self.rules) and all(r.when and r.when.after is None for r in self.rules)

    def schedulable(self, scope: Scope, event: Any) -> Rule:
        rule = self.rules[scope.resolve(event)]
        if rule.when:
            raise ModelError(f"{rule.name} is conditional: only its guard starts and stops it")
        return rule


def make_plan(model: Model[Any]) -> Plan:
    read_local_contracts()
    try:
        check_value(model.initial, None, "the state")
    except Breach as breach:
        # Any other breach is a violation, and is reported when a run starts.
        if breach.contract == IMMUTABLE:
            raise ModelError(breach.detail) from None
    rules: list[Rule] = []
    scopes = list(_scopes(model, model.initial, (), None, rules))
    chosen = [inner.resolution for _, inner in scopes if inner.resolution is not None]
    resolution = model.resolution
    if resolution is None:
        delays = list(_first_delays(scopes, rules))
        resolution = min(chosen, default=clock.first_resolution(model.start_time, delays))
    per_unit = clock.ticks_per_unit(resolution)
    claims = {kind: tuple(_claims(scopes, kind)) for kind in CLAIM_KINDS}
    claims["sometimes"] = (*map(_denial, _claims(scopes, "always")), *claims["sometimes"])
    names = [claim.name for kind in claims.values() for claim in kind]
    if len(set(names)) < len(names):
        raise ModelError(f"two claims are named {max(names, key=names.count)!r}")
    for scope, inner in scopes:
        _vet_settings(inner, scope, model.start_time)
    limits = [inner.burst_limit for _, inner in scopes if inner.burst_limit != DEFAULT_BURST_LIMIT]
    immediate = [rule for rule in rules if rule.when and rule.when.after is None]
    return Plan(
        rules=tuple(rules),
        root=scopes[0][0],
        start=tuple((scope, effect) for scope, inner in scopes for effect in inner.start),
        claims=claims,
        averages=tuple(_averages(scopes)),
        counts=tuple(scope.name(name) for scope, inner in scopes for name in inner.counts),
        derived=tuple(
            (scope, name, function)
            for scope, inner in reversed(scopes)
            for name, function in inner.derived.items()
        ),
        early=_by_priority([rule for rule in immediate if rule.when and rule.when.first]),
        late=_by_priority([rule for rule in immediate if rule.when and not rule.when.first]),
        timers=tuple(rule for rule in rules if rule.when and rule.when.after is not None),
        per_unit=per_unit,
        is_fitted=isinstance(resolution, clock.Fitted),
        start_ticks=clock.instant_ticks(model.start_time, per_unit, "start_time"),
        burst_limit=max(limits, default=DEFAULT_BURST_LIMIT),
        needs_keeping=needs_keeping(model.initial),
        fault_in_data=getattr(model.origin, "fault_in_data", None),
    )


def _first_delays(scopes: list[tuple[Scope, Model[Any]]], rules: list[Rule]) -> Iterator[float]:
    """The scale of each delay that can be read off without running anything, and 0 for others."""
    starts = (effect for _, inner in scopes for effect in inner.start[:_MOST_STARTS_READ])
    scheduled = (effect.after for effect in starts if isinstance(effect, Schedule))
    for after in (*scheduled, *(rule.when.after for rule in rules if rule.when)):
        if isinstance(after, Distribution) and after.numeric and after.random:
            yield after.typical
        else:
            yield float(after) if isinstance(after, int | float) and 0 <= after < 1e300 else 0.0


def _vet_settings(model: Model[Any], scope: Scope, start_time: float) -> None:
    if model.start_time not in (0, start_time) and scope.parent:
        raise ModelError(
            f"the part {scope.path[-1]!r} starts at {model.start_time!r} and the whole at "
            f"{start_time!r}: give them the same start_time"
        )
    if not (isinstance(model.burst_limit, int) and model.burst_limit > 0):
        raise ModelError(f"burst_limit is a positive whole number, not {model.burst_limit!r}")
    for name, function in model.derived.items():
        if not callable(function):
            raise ModelError(f"{name!r} must be a function of the measures, not {function!r}")


def _scopes(
    model: Model[Any], root: Any, path: tuple[str, ...], parent: Scope | None, rules: list[Rule]
) -> Iterator[tuple[Scope, Model[Any]]]:
    """Each scope from the outside in, adding its events to `rules` on the way."""
    first_priority = max((rule.priority + 1 for rule in rules), default=0)
    scope = Scope(path, "".join(f"{name}." for name in path), first_priority, parent)
    if parent:
        parent.parts[path[-1]] = scope
    state = part_at(root, path)
    uses: dict[str, int] = {}
    for position, entry in enumerate(model.events):
        for listed in entry if isinstance(entry, tuple | list) else (entry,):
            when = listed if isinstance(listed, When) else None
            function = listed.event if isinstance(listed, When) else listed
            if not callable(function):
                raise ModelError(f"an event is a function, not {function!r}")
            name = scope.prefix + _name_of(function)
            if function in scope.events and not (when and rules[scope.events[function]].when):
                raise ModelError(f"{name} is listed twice in `events`")
            uses[name] = uses.get(name, 0) + 1
            name += f"#{uses[name]}" if uses[name] > 1 else ""
            given = position if when is None or when.priority is None else when.priority
            priority = check_priority(first_priority + given)
            draws, chances = _draws(name, function, scope), _chances(name, function, scope)
            vet_conditions(name, function, state)
            scope.events.setdefault(function, len(rules))
            rules.append(Rule(len(rules), name, function, priority, scope, draws, when, chances))
    yield scope, model
    for name, inner in model.parts.items():
        if name not in (field_names(type(state)) or ()):
            raise ModelError(f"the part {name!r} needs a field of that name in the state")
        yield from _scopes(inner, root, (*path, name), scope, rules)


def _name_of(event: Any) -> str:
    if isinstance(event, InPart):
        return f"{event.name}.{_name_of(event.event)}"
    named = event if hasattr(event, "__name__") else getattr(event, "func", type(event))
    return str(named.__name__).strip("<>")


def _draws(name: str, function: AnyEvent, scope: Scope) -> tuple[tuple[str, Any, str], ...]:
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]
    if len(positional) < 2 and not any(p.kind is p.VAR_POSITIONAL for p in positional):
        raise ModelError(f"{name} must take the state and the time first: def {name}(s, now, ...)")
    draws = []
    for parameter in parameters:
        default = parameter.default
        if isinstance(default, Draw | Draws) and parameter.kind is not parameter.KEYWORD_ONLY:
            raise ModelError(f"{name} draws `{parameter.name}`: put a `*` before that name")
        if isinstance(default, Draw):
            stream = scope.name(default.stream) if default.stream else f"{name}.{parameter.name}"
            draws.append((parameter.name, default.source, stream))
        elif parameter.kind is parameter.KEYWORD_ONLY and default is parameter.empty:
            raise ModelError(f"nothing fills `{parameter.name}` of {name}: give it a vd.draw(...)")
    return tuple(draws)


def _chances(name: str, function: AnyEvent, scope: Scope) -> tuple[tuple[str, OnDemand], ...]:
    parameters = inspect.signature(function).parameters.values()
    asking = (p.name for p in parameters if isinstance(p.default, Draws))
    return tuple((parameter, OnDemand(scope, f"{name}.{parameter}")) for parameter in asking)


def _claims(scopes: list[tuple[Scope, Model[Any]]], kind: str) -> Iterator[Claim]:
    for scope, model in scopes:
        for name, function in getattr(model, kind).items():
            if isinstance(function, Each):
                if kind not in ENFORCED_KINDS:
                    raise ModelError(f"{name!r}: `{kind}` takes no family. Write out all(...)")
                needed = _required_parameters(name, function.func) - 1
                if needed not in (1, 2):
                    raise ModelError(
                        f"{name!r} must take the state, a member and at most `pending`"
                    )
            else:
                needed = _required_parameters(name, function)
            if needed not in (1, 2):
                raise ModelError(f"{name!r} must take the state, and at most `pending` besides")
            yield Claim(scope.name(name), function, scope, needed == 2)


def _denial(claim: Claim) -> Claim:
    holds = claim.function

    def fails(state: Any) -> bool:
        return not truth_of(holds(state))

    def fails_with(state: Any, pending: Callable[..., int]) -> bool:
        return not truth_of(holds(state, pending))

    function: Any = fails_with if claim.asks_pending else fails
    function.denied = holds
    return Claim(claim.name, function, claim.scope, claim.asks_pending, is_denial=True)


def _averages(scopes: list[tuple[Scope, Model[Any]]]) -> Iterator[Average]:
    for scope, model in scopes:
        for name, level in model.averages.items():
            if isinstance(level, Each):
                for member in range(level.size):
                    whole = scope.name(name, level.key(member))
                    yield Average(whole, level.func, (member,), scope)
            elif _required_parameters(name, level) == 1:
                yield Average(scope.name(name), level, (), scope)
            else:
                raise ModelError(f"the average {name!r} must take the state alone")


def _required_parameters(name: str, function: object) -> int:
    if not callable(function):
        raise ModelError(f"{name!r} must be a function of the state, not {function!r}")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Built-ins such as `float` and `attrgetter` have no signature.
        return 1
    return sum(p.default is p.empty and p.kind is not p.VAR_KEYWORD for p in parameters) or min(
        len(parameters), 1
    )


def _by_priority(rules: list[Rule]) -> tuple[tuple[Rule, ...], ...]:
    ordered = sorted(rules, key=lambda rule: rule.priority)
    return tuple(tuple(group) for _, group in groupby(ordered, key=lambda rule: rule.priority))
