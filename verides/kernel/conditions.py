"""An event's icontract conditions: finding them, vetting them, and telling which one failed."""

import builtins
import inspect
import sys
import types
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from verides.kernel import contracts
from verides.kernel.bytecode import attributes_read, instructions
from verides.kernel.errors import ModelError
from verides.kernel.events import Draws
from verides.kernel.spelling import hint
from verides.kernel.truth import truth_of, vet_answer


def _keep_contracts_under_optimisation() -> None:
    """icontract's decorators do nothing under `python -O` unless `enabled` is true."""
    import icontract

    for decorator in (icontract.require, icontract.ensure, icontract.snapshot):
        parameters = inspect.signature(decorator).parameters.values()
        decorator.__init__.__defaults__ = tuple(
            p.name == "enabled" or p.default for p in parameters if p.default is not p.empty
        )


if not __debug__:
    _keep_contracts_under_optimisation()


def find_checker(function: Callable[..., Any]) -> Any:
    """Never imports icontract: whoever wrote a condition has done so."""
    checkers = sys.modules.get("icontract._checkers")
    return checkers and checkers.find_checker(function)


def preconditions(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    groups = getattr(find_checker(function), "__preconditions__", ())
    return [contract.condition for group in groups for contract in group]


def postconditions(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    return [c.condition for c in getattr(find_checker(function), "__postconditions__", ())]


def strict(event: Callable[..., Any]) -> Callable[..., Any]:
    """The event, refusing the answers that icontract would take for true whatever the state."""
    if not (inspect.isfunction(event) and find_checker(event) is event):
        return event
    parameters = inspect.signature(event).parameters
    names = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    defaults = {n: each.default for n, each in parameters.items() if each.default is not each.empty}
    before, after = ([*map(_by_name, found(event))] for found in (preconditions, postconditions))
    old = {s.name: _by_name(s.capture) for s in vars(event)["__postcondition_snapshots__"]}

    def call(*args: Any, **drawn: Any) -> Any:
        values = {**defaults, **dict(zip(names, args, strict=False)), **drawn}
        values |= {"_ARGS": args, "_KWARGS": drawn}
        all(truth_of(ask(values)) for ask in before)  # One that is false is icontract's to tell.
        values["result"] = event(*args, **drawn)
        values["OLD"] = types.SimpleNamespace(**{name: ask(values) for name, ask in old.items()})
        for ask in after:
            vet_answer(ask(values))
        return values["result"]

    return call


def _by_name(condition: Callable[..., Any]) -> Callable[[dict[str, Any]], Any]:
    wanted = tuple(inspect.signature(condition).parameters)
    return lambda values: condition(**{name: values[name] for name in wanted if name in values})


def direct(event: Callable[..., Any]) -> Callable[..., Any]:
    """An event that asks its own conditions, since icontract takes longer than most events do.

    That serves where they name only positional parameters and `result`, and all give `True`.
    Every other call goes through icontract, which so has the last word on any failure.
    """
    thorough = strict(event)
    is_plain = inspect.isfunction(event) and not inspect.iscoroutinefunction(event)
    if (
        not is_plain
        or find_checker(event) is not event
        or vars(event)["__postcondition_snapshots__"]
    ):
        return thorough
    body, parameters = vars(event)["__wrapped__"], inspect.signature(event).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    before = [(each, _places(each, names)) for each in preconditions(event)]
    after = [(each, _places(each, [*names, "result"])) for each in postconditions(event)]
    if {"result", "OLD"} & set(names) or any(places is None for _, places in before + after):
        return thorough
    from icontract._checkers import _IN_PROGRESS

    def call(*args: Any, **drawn: Any) -> Any:
        busy = _IN_PROGRESS.get()  # icontract leaves alone the calls that an event makes to itself.
        if busy is None or id(body) in busy or len(args) != len(names):
            return thorough(*args, **drawn)
        try:
            busy.add(id(body))
            if _all_true(before, args):
                result = body(*args, **drawn)
                if not after or _all_true(after, (*args, result)):
                    return result
        finally:
            busy.discard(id(body))
        return thorough(*args, **drawn)

    return call


def _places(condition: Callable[..., Any], names: list[str]) -> Callable[[Any], Any] | None:
    """What picks a condition's arguments from the values of these names, if it needs no other."""
    wanted = inspect.signature(condition).parameters
    is_plain = all(each.kind is each.POSITIONAL_OR_KEYWORD for each in wanted.values())
    if not (wanted and is_plain and set(wanted) <= set(names)):
        return None
    first, *others = map(names.index, wanted)
    return itemgetter(first, *others) if others else itemgetter(slice(first, first + 1))


def _all_true(conditions: list[tuple[Any, Any]], values: tuple[Any, ...]) -> bool:
    for condition, pick in conditions:  # noqa: SIM110  # `all` takes twice as long.
        if condition(*pick(values)) is not True:
            return False
    return True


def vet_conditions(name: str, event: Callable[..., Any], state: object) -> None:
    """Refuse a misspelt name now, rather than when the event first fires."""
    declared = inspect.signature(event).parameters
    parameters = list(declared)
    captures = [s.capture for s in getattr(find_checker(event), "__postcondition_snapshots__", ())]
    before, after = preconditions(event) + captures, postconditions(event)
    for extra, found in (((), before), (("result", "OLD"), after)):
        for condition in found:
            known = [*parameters, *extra, "_ARGS", "_KWARGS"]
            for parameter in inspect.signature(condition).parameters.values():
                if parameter.name in declared and type(declared[parameter.name].default) is Draws:
                    raise ModelError(
                        f"a condition of {name} uses `{parameter.name}`: only the event may draw"
                    )
                if parameter.default is parameter.empty:
                    _expect(parameter.name, known, name, "one of its parameters")
            if inspect.isfunction(condition):
                _vet_body(condition, name, parameters[0], state)


def _vet_body(condition: Any, event: str, state_name: str, state: object) -> None:
    for step in instructions(condition.__code__):
        if step.opname == "LOAD_GLOBAL":
            _expect(step.argval, [*condition.__globals__, *vars(builtins)], event, "defined")
    for variable in () if type(state).__subclasses__() else (state_name, "result[0]"):
        for name, _ in attributes_read(condition, variable):
            if name != "__getitem__":
                _expect(name, dir(state), event, f"in {type(state).__name__}")


def _expect(word: str, known: list[str], event: str, place: str) -> None:
    if word not in known:
        raise ModelError(
            f"a condition of {event} uses `{word}`, which is not {place}.{hint(word, known)}"
        )


def blame(name: str, event: Callable[..., Any], args: Any, drawn: dict[str, Any]) -> str:
    """The contract that a failed call broke. Events are pure, so the parts can be run again."""
    checker = find_checker(event)
    if checker is None:
        return contracts.no_error(name)
    suspect = contracts.no_error(name)
    try:
        call = inspect.signature(event).bind(*args, **drawn)
        call.apply_defaults()
        values = {**call.arguments, "_ARGS": args, "_KWARGS": drawn}
        suspect = contracts.precondition(name)
        for condition in preconditions(event):
            if not truth_of(_by_name(condition)(values)):
                return suspect
        suspect = contracts.no_error(name)
        checker.__wrapped__(*args, **drawn)
    except Exception:
        return suspect
    return contracts.postcondition(name) if postconditions(event) else suspect
