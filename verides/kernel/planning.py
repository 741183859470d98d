"""From a model to its plan, refusing what is faulty."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from itertools import count, groupby
from typing import TYPE_CHECKING, Any

from verides.kernel import clock
from verides.kernel.calendar import check_priority
from verides.kernel.conditions import vet_conditions
from verides.kernel.contracts import IMMUTABLE, Breach, read_local_contracts
from verides.kernel.distributions import Distribution
from verides.kernel.effects import AnyEvent, Schedule
from verides.kernel.errors import ModelError
from verides.kernel.events import Draw, Draws, When
from verides.kernel.families import Each
from verides.kernel.keeping import check_value
from verides.kernel.on_demand import OnDemand
from verides.kernel.plan import (
    CLAIM_KINDS,
    DEFAULT_BURST_LIMIT,
    ENFORCED_KINDS,
    Average,
    Claim,
    Plan,
    Rule,
    Scope,
    name_of,
)
from verides.kernel.records import field_names, part_at
from verides.kernel.sets import needs_keeping
from verides.kernel.truth import truth_of

if TYPE_CHECKING:
    from verides.kernel.model import Model

_MOST_STARTS_READ = 100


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
            name = scope.prefix + name_of(function)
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
    indexes = count()
    for scope, model in scopes:
        for name, level in model.averages.items():
            if isinstance(level, Each):
                for member in range(level.size):
                    whole = scope.name(name, level.key(member))
                    yield Average(next(indexes), whole, level.func, (member,), scope)
            elif _required_parameters(name, level) == 1:
                yield Average(next(indexes), scope.name(name), level, (), scope)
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
