"""icontract's conditions, as `Require`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler.actions import Exit
from verides.compiler.errors import Unsupported
from verides.compiler.flow.symbolic import Compound, Value
from verides.kernel.truth import truth_of

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

Args = tuple[Value, ...]
Named = dict[str, Value]


def under_conditions(
    ev: Evaluator, checker: Any, args: Args, named: Named, before: str | Exit, after: str | Exit
) -> Value:
    """Call a function that icontract guards, blaming its conditions on these two contracts."""
    if checker in ev.active:  # icontract may then skip the conditions.
        raise Unsupported("recursion through a function with conditions", "use a loop")
    if len(checker.__preconditions__) > 1:
        raise Unsupported("inherited preconditions", "state them on the method itself")
    values = _visible(ev, checker.__wrapped__, args, named)
    is_event = after != ev.contract

    def require(condition: Callable[..., Any], known: Named, reason: str) -> None:
        place, ev.place = ev.place, None
        answer = _applied(ev, condition, known)
        ev.require(ev.call(truth_of, answer) if is_event else ev.truth(answer), reason)
        ev.place = place

    def captured() -> Value:
        with ev.under(after):
            snapshots = checker.__postcondition_snapshots__
            old = {each.name: _applied(ev, each.capture, values) for each in snapshots}
        return Compound(_old_class(tuple(old)), tuple(old.values()))

    ev.active.append(checker)
    try:
        with ev.under(before):
            for contract in (each for group in checker.__preconditions__ for each in group):
                require(contract.condition, values, "the precondition is false")
        # The kernel blames an event's own error before a snapshot's. Its arguments cannot change.
        earlier = None if is_event else captured()
        result = ev.call(checker.__wrapped__, *args, **named)
        known = {**values, "result": result, "OLD": earlier or captured()}
        with ev.under(after):
            for contract in checker.__postconditions__:
                require(contract.condition, known, "the postcondition is false")
    finally:
        ev.active.pop()
    return result


def _visible(ev: Evaluator, function: Callable[..., Any], args: Args, named: Named) -> Named:
    """The arguments that a condition can name."""
    signature = inspect.signature(function)
    parameters = signature.parameters
    defaults = {n: p.default for n, p in parameters.items() if p.default is not p.empty}
    with ev.under(Exit.UNMODELLED):  # icontract binds arguments by rules of its own.
        values = {**defaults, **ev.bind(signature, args, named), "_ARGS": ev.tuple_of(*args)}
    spread = [n for n, p in parameters.items() if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if spread and list(parameters)[-1] != spread[0]:
        raise Unsupported("conditions on a function with *args and keywords", "name each argument")
    return {name: value for name, value in values.items() if name not in spread}


@functools.cache
def _old_class(names: tuple[str, ...]) -> type:
    return attrs.make_class("OLD", list(names), frozen=True)


def _applied(ev: Evaluator, function: Callable[..., Any], values: Mapping[str, Value]) -> Value:
    wanted = inspect.signature(function).parameters
    for name, parameter in wanted.items():
        if name not in values and (parameter.default is parameter.empty or name == "_KWARGS"):
            raise Unsupported(f"a condition that uses `{name}`", "name a plain parameter")
    return ev.call(function, **{name: values[name] for name in wanted if name in values})
