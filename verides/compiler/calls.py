"""Calls. Every function is inlined, and icontract's conditions become `Require`."""

from __future__ import annotations

import ast
import enum
import functools
import inspect
import types
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
from attrs import evolve

from verides.compiler import iterating, objects, statements
from verides.compiler.actions import Exit
from verides.compiler.captures import class_attribute, is_generated, is_own
from verides.compiler.errors import TooLarge, Unsupported
from verides.compiler.expressions import evaluate
from verides.compiler.frames import Frame
from verides.compiler.prelude import iteration
from verides.compiler.source import Definition, definition_of, scope_of
from verides.compiler.symbolic import UNBOUND, Compound, Ref, Routine, Value, is_known, kind_of
from verides.kernel.distributions import Distribution

if TYPE_CHECKING:
    from verides.compiler.evaluator import Evaluator

DEEPEST_RECURSION = 12
Args = tuple[Value, ...]
Named = dict[str, Value]


def call(ev: Evaluator, function: Value, args: Args, named: Named) -> Value:
    if isinstance(function, Routine):
        return function.call(*args, **named)
    if isinstance(function, Compound) and function.kind is types.MethodType:
        return ev.call(*function.parts, *args, **named)
    if isinstance(function, types.MethodType):
        return ev.call(function.__func__, function.__self__, *args, **named)
    if isinstance(function, functools.partial):
        return ev.call(function.func, *function.args, *args, **{**function.keywords, **named})
    if intrinsic := ev.intrinsic(function, args):
        return intrinsic(ev, *args, **named)
    if _is_part_of_a_distribution(function, args):
        given = [_solid(ev, value) for value in (*args, *named.values())]
        if all(map(ev.captures.is_inert, given)):
            return ev.run(
                function, *given[: len(args)], **dict(zip(named, given[len(args) :], strict=True))
            )
    if isinstance(function, enum.EnumType) and not named:
        return _member(ev, function, *args)
    if isinstance(function, type):
        return objects.construct(ev, function, args, named)
    if isinstance(function, types.FunctionType):
        if function.__globals__.get("__name__") == "icontract._checkers":
            return under_conditions(ev, function, args, named, ev.contract, ev.contract)
        return _inline(ev, function, args, named)
    method = class_attribute(kind_of(function), "__call__")
    if isinstance(method, types.FunctionType):
        return ev.call(method, function, *args, **named)
    if method is None:
        ev.fail(f"TypeError: a {kind_of(function).__name__} cannot be called")
    name = getattr(function, "__qualname__", kind_of(function).__name__)
    raise Unsupported(f"a call to {name}", _INSTEAD.get(name.partition(".")[0], ""))


_INSTEAD = {
    "print": "`verides trace` shows every event",
    **dict.fromkeys(("Random", "Generator", "RandomState"), "take random inputs by vd.draw(...)"),
}


def _member(ev: Evaluator, kind: enum.EnumType, value: Value) -> Value:
    if ev.captures.is_inert(value) and is_generated(kind._missing_):  # type: ignore[attr-defined]
        return ev.run(kind, value)
    strict = class_attribute(kind, "_missing_") is class_attribute(enum.Enum, "_missing_")
    with ev.under(ev.contract if strict else Exit.UNMODELLED):
        return ev.call(iteration.member_with, kind, value)


def _is_part_of_a_distribution(function: Any, args: Args) -> bool:
    """The kernel's distributions are pure, so with known arguments they are simply run."""
    if isinstance(function, type):
        return issubclass(function, Distribution) and is_own(function)
    if not (args and isinstance(args[0], Distribution) and is_own(function)):
        return False
    return "." in function.__qualname__ and "source" not in function.__code__.co_varnames


def _solid(ev: Evaluator, value: Value) -> Value:
    if isinstance(value, Ref) and value.kind in (list, dict) and is_known(ev.held(value)):
        return value.kind(ev.held(value))
    return value


def _inline(ev: Evaluator, function: types.FunctionType, args: Args, named: Named) -> Value:
    module = str(function.__globals__.get("__name__"))
    if module.partition(".")[0] in ("random", "numpy", "scipy"):
        name = f"{module}.{function.__name__}"
        raise Unsupported(f"a call to {name}", "use `math`, and vd.draw(...) for random inputs")
    own = is_own(function)
    if not own:
        for name in ("__code__", "__defaults__"):
            ev.captures.read(function, name, functools.partial(getattr, function, name))
        ev.captures.content(function.__kwdefaults__ or ())
    code, positional = function.__code__, function.__defaults__ or ()
    defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], positional[::-1], strict=False))
    defaults.update(function.__kwdefaults__ or {})
    return _enter(ev, Frame(function, own, {}), definition_of(function), defaults, args, named)


def define(ev: Evaluator, frame: Frame, node: Definition) -> Routine:
    """An inner function. Its defaults are kept in the store, so that paths can merge them."""
    spec = node.args
    written = [
        *zip([*spec.posonlyargs, *spec.args][::-1], spec.defaults[::-1], strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    keys: dict[str, object] = {}
    for parameter, default in written:
        if default:
            ev.store[keys.setdefault(parameter.arg, object())] = evaluate(ev, frame, default)

    def enter(*args: Value, **named: Value) -> Value:
        return _enter(ev, frame, node, {n: ev.held(key) for n, key in keys.items()}, args, named)

    return Routine(enter)


def _enter(
    ev: Evaluator, outer: Frame, node: Definition, defaults: Named, args: Args, named: Named
) -> Value:
    scope = scope_of(node)
    given = {**defaults, **ev.bind(scope.signature, args, named)}
    if rest := node.args.vararg:
        given[rest.arg] = ev.tuple_of(*given.get(rest.arg, ()))
    if others := node.args.kwarg:
        pairs = (ev.tuple_of(*pair) for pair in given.get(others.arg, {}).items())
        given[others.arg] = ev.allocate(dict, ev.tuple_of(*pairs))
    frame = outer.nested(sorted(scope.variables))
    for name in sorted(scope.variables):
        ev.store[frame.variables[name]] = given.get(name, UNBOUND)

    def body(returns: object, yields: iterating.Body | None) -> Value:
        inner = evolve(frame, returns=returns, yields=yields)
        if isinstance(node, ast.Lambda):
            return evaluate(ev, inner, node.body)
        return statements.execute(ev, inner, node.body)

    def run(yields: iterating.Body | None = None) -> Value:
        if not outer.is_own and ev.active.count(node) >= DEEPEST_RECURSION:
            raise TooLarge("recursion", "use a loop")
        place = ev.place
        ev.active.append(node)
        try:
            result = ev.scope(lambda returns: body(returns, yields))
        finally:
            ev.active.pop()
        ev.place = place or ev.place
        for name in scope.variables - scope.shared:
            del ev.store[frame.variables[name]]
        return result

    return iterating.generator(ev, run) if scope.is_generator else run()


def under_conditions(
    ev: Evaluator, checker: Any, args: Args, named: Named, before: str | Exit, after: str | Exit
) -> Value:
    """Call a function that icontract guards, blaming its conditions on these two contracts."""
    function, signature = checker.__wrapped__, inspect.signature(checker.__wrapped__)
    defaults = {n: p.default for n, p in signature.parameters.items() if p.default is not p.empty}
    with ev.under(Exit.UNMODELLED):  # icontract binds arguments by rules of its own.
        values = {**defaults, **ev.bind(signature, args, named), "_ARGS": ev.tuple_of(*args)}
    if len(checker.__preconditions__) > 1:
        raise Unsupported("inherited preconditions")
    spread = [
        n for n, p in signature.parameters.items() if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    if spread and list(signature.parameters)[-1] != spread[0]:
        raise Unsupported("conditions on a function with *args and keywords")
    values = {name: value for name, value in values.items() if name not in spread}
    with ev.under(before):
        for contract in (each for group in checker.__preconditions__ for each in group):
            _require(ev, contract.condition, values, "the precondition is false")
    with ev.under(after):
        old = {s.name: _applied(ev, s.capture, values) for s in checker.__postcondition_snapshots__}
    result = ev.call(function, *args, **named)
    earlier = Compound(_old_class(tuple(old)), tuple(old.values()))
    with ev.under(after):
        for contract in checker.__postconditions__:
            known = {**values, "result": result, "OLD": earlier}
            _require(ev, contract.condition, known, "the postcondition is false")
    return result


@functools.cache
def _old_class(names: tuple[str, ...]) -> type:
    return attrs.make_class("OLD", list(names), frozen=True)


def _require(ev: Evaluator, condition: Callable[..., Any], values: Named, reason: str) -> None:
    place, ev.place = ev.place, None
    ev.require(ev.truth(_applied(ev, condition, values)), reason)
    ev.place = place


def _applied(ev: Evaluator, function: Callable[..., Any], values: Mapping[str, Value]) -> Value:
    wanted = inspect.signature(function).parameters
    for name, parameter in wanted.items():
        if name not in values and (parameter.default is parameter.empty or name == "_KWARGS"):
            raise Unsupported(f"a condition that uses `{name}`", "name a plain parameter")
    return ev.call(function, **{name: values[name] for name in wanted if name in values})
