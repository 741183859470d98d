"""Calls, which are inlined."""

from __future__ import annotations

import ast
import enum
import functools
import operator
import sys
import types
import typing
from collections.abc import Hashable
from itertools import chain
from typing import TYPE_CHECKING, Any

import attrs

from verides.compiler import prelude
from verides.compiler.actions import Exit
from verides.compiler.errors import TooLarge, Unsupported
from verides.compiler.flow.flattening import shape_of
from verides.compiler.flow.symbolic import (
    UNBOUND,
    Compound,
    Lazy,
    Ref,
    Routine,
    Value,
    is_known,
    kind_of,
)
from verides.compiler.operations import FOREIGN, LIBM
from verides.compiler.prelude import functions, iteration, numpy_functions
from verides.compiler.syntax import statements
from verides.compiler.syntax.conditions import Args, Named, under_conditions
from verides.compiler.syntax.expressions import evaluate
from verides.compiler.syntax.frames import Frame
from verides.compiler.syntax.source import Definition, Scope, definition_of, scope_of
from verides.compiler.values import iterating, objects
from verides.compiler.values.classes import (
    class_attribute,
    is_cached,
    is_generated,
    is_library,
    is_own,
)
from verides.kernel.distributions import Distribution

if TYPE_CHECKING:
    from verides.compiler.syntax.evaluator import Evaluator

DEEPEST_RECURSION = 12
DEEPEST_CALLS = 400
_DATA = (bool, int, float, str, tuple, frozenset)
_GETTERS = (operator.attrgetter, operator.itemgetter, operator.methodcaller)


def call(ev: Evaluator, function: Value, args: Args, named: Named) -> Value:
    kind = type(function)
    if kind is Routine:
        return function.call(*args, **named)
    if kind is Compound and function.kind is types.MethodType:
        return ev.call(*function.parts, *args, **named)
    if kind is types.MethodType:
        return ev.call(function.__func__, function.__self__, *args, **named)
    if intrinsic := ev.intrinsic(function, args):
        try:
            return intrinsic(ev, *args, **named)
        except TypeError as error:
            raise Unsupported(f"{function.__name__}(...) with these arguments") from error
    if _is_part_of_a_distribution(function, args):
        solid = [_solid(ev, value) for value in args]
        keywords = {name: _solid(ev, value) for name, value in named.items()}
        if all(map(ev.captures.is_inert, (*solid, *keywords.values()))):
            return ev.run(function, *solid, **keywords)
    if kind is not types.FunctionType:
        return _call_object(ev, function, args, named)
    module = function.__globals__.get("__name__")
    if module == "icontract._checkers":
        return under_conditions(ev, function, args, named, ev.contract, ev.contract)
    # Not on the whitelist, since attrs is slow to load its validators.
    if module == "attr.validators" and function is type(attrs.validators.in_(())).__call__:
        function = functions.check_option
    return inline(ev, function, args, named)


def _call_object(ev: Evaluator, function: Value, args: Args, named: Named) -> Value:
    if isinstance(function, functools.partial):
        return ev.call(function.func, *function.args, *args, **{**function.keywords, **named})
    if type(function) in _GETTERS:
        maker, given = function.__reduce__()
        return ev.call(ev.call(maker, *given), *args, **named)
    if is_cached(function):
        return _through_cache(ev, function, args, named)
    if isinstance(function, enum.EnumType) and not named:
        return _member(ev, function, *args)
    if stand_in := _for_numpy(function, args):
        return ev.call(stand_in, *args, **named)
    if isinstance(function, type):
        return objects.construct(ev, function, args, named)
    method = class_attribute(kind_of(function), "__call__")
    if isinstance(method, types.FunctionType):
        return ev.call(method, function, *args, **named)
    if method is None:
        ev.fail(f"TypeError: a {kind_of(function).__name__} cannot be called")
    if isinstance(function, typing.NewType) and len(args) == 1 and not named:
        return args[0]
    is_numpys = kind_of(function).__module__ == "numpy"
    if _is_folded(function, args):
        return ev.run(function, *args, **named)
    name = getattr(function, "__qualname__", kind_of(function).__name__)
    name = function.__name__ if is_numpys and hasattr(function, "__name__") else name
    raise Unsupported(f"a call to {name}", _for_numpys(name) if is_numpys else _advice(name))


def _for_numpys(name: str) -> str:
    """What to write in place of one of NumPy's functions."""
    twin = {"power": "pow"}.get(name, name.replace("arc", "a"))
    if twin in LIBM or twin in FOREIGN:
        return f"use math.{twin}, since the last bit of NumPy's may depend on the processor"
    return {"average": "use statistics.fmean", "median": "use statistics.median"}.get(
        name, _advice("numpy")
    )


def _for_numpy(function: Value, args: Args) -> Value:
    """What the prelude has in place of one of NumPy's functions, unless that can simply be run."""
    if not (numpy := sys.modules.get("numpy")):
        return None
    for name, stand_in in numpy_functions.BY_NAME.items():
        if function is getattr(numpy, name) and not _is_folded(function, args):
            return stand_in
    return None


def _is_folded(function: Value, args: Args) -> bool:
    return kind_of(function).__name__ == "ufunc" and all(type(arg) in (int, float) for arg in args)


def _advice(name: str) -> str:
    return _INSTEAD.get(name.partition(".")[0], "")


_INSTEAD = {
    **dict.fromkeys(("print", "logging"), "`verides trace` shows every event"),
    **dict.fromkeys(("Random", "Generator", "RandomState"), "take random inputs by vd.draw(...)"),
    **dict.fromkeys(("numpy", "statistics"), "use `math` and built-ins such as min and sum"),
    **dict.fromkeys(("attr", "dataclasses"), "name the fields"),
    "copy": "a value never changes, so it needs no copy",
    "heapq": "use sorted(...)",
}


def _through_cache(ev: Evaluator, function: Any, args: Args, named: Named) -> Value:
    """A cache changes nothing that a pure function gives, unless the result can be changed."""
    ev.need_hashable(ev.tuple_of(*args, *named.values()))
    result = ev.call(function.__wrapped__, *args, **named)
    try:
        shape_of(ev, result)
    except Unsupported:
        raise Unsupported("a cached list, dict or generator", "return a tuple") from None
    return result


def _member(ev: Evaluator, kind: Any, value: Value) -> Value:
    if ev.captures.is_inert(value) and is_generated(kind._missing_):
        return ev.run(kind, value)
    strict = class_attribute(kind, "_missing_") is class_attribute(enum.Enum, "_missing_")
    with ev.under(ev.contract if strict else Exit.UNMODELLED):
        return ev.call(iteration.member_with, kind, value)


def _is_part_of_a_distribution(function: Any, args: Args) -> bool:
    """The kernel's distributions are pure, so with known arguments they are simply run."""
    if isinstance(function, type):
        return issubclass(function, Distribution) and is_own(function)
    is_method = args and isinstance(args[0], Distribution) and type(function) is types.FunctionType
    if not (is_method and is_own(function)):
        return False
    return "." in function.__qualname__ and "source" not in function.__code__.co_varnames


def _solid(ev: Evaluator, value: Value) -> Value:
    if isinstance(value, Ref) and value.kind in (list, dict) and is_known(ev.held(value)):
        return value.kind(ev.held(value))
    return value


def inline(ev: Evaluator, function: types.FunctionType, args: Args, named: Named) -> Value:
    module = str(function.__globals__.get("__name__"))
    if module.partition(".")[0] in ("random", "numpy", "scipy"):
        name = f"{module}.{function.__name__}"
        raise Unsupported(f"a call to {name}", "use `math`, and vd.draw(...) for random inputs")
    own = is_own(function)
    if not own:
        ev.captures.function(function)
    defaults = function.__kwdefaults__ or {}
    if positional := function.__defaults__:
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        defaults = dict(zip(names[::-1], positional[::-1], strict=False)) | defaults
    borrowed, place = not own and _is_borrowed(ev, function), ev.place
    try:
        frame = Frame(function, None if own or borrowed else function.__code__.co_filename, {})
        return _enter(ev, frame, definition_of(function), defaults, args, named)
    except Unsupported as error:
        if not borrowed or isinstance(error, TooLarge):
            raise
        name = f"{module.partition('._')[0]}.{function.__qualname__}"  # Not a private module.
        raise Unsupported(f"a call to {name}", _advice(module), place) from error


def _is_borrowed(ev: Evaluator, function: types.FunctionType) -> bool:
    """Whether it is a library's. A model that is itself installed has no libraries to blame."""
    return is_library(function.__code__.co_filename) and not (
        ev.place is None or is_library(ev.place.file)
    )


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


def _arguments(ev: Evaluator, frame: Frame, scope: Scope, args: Args, named: Named) -> Named:
    if not named and scope.positional is not None and len(args) == len(scope.positional):
        return dict(zip(scope.positional, args, strict=True))
    if str(frame.function.__module__).startswith(prelude.__name__):
        # The built-in that it stands for may accept more, so this need not be the model's error.
        try:
            return scope.signature.bind(*args, **named).arguments
        except TypeError as error:
            raise Unsupported(f"a built-in with these arguments ({error})") from None
    return ev.bind(scope.signature, args, named)


def _activation(outer: Frame, node: Definition, args: Args) -> tuple[object, ...]:
    """What a call shares with those that it repeats: its code, closure and known objects.

    So a walk along a chain of known objects or closures, which must end, is no recursion.
    """
    closure = outer.variables or outer.function
    known = [id(arg) for arg in args if is_known(arg) and type(arg) not in _DATA]
    return node, id(closure), *known


def _enter(
    ev: Evaluator, outer: Frame, node: Definition, defaults: Named, args: Args, named: Named
) -> Value:
    scope = scope_of(node)
    given = {**defaults, **_arguments(ev, outer, scope, args, named)}
    if rest := node.args.vararg:
        given[rest.arg] = ev.tuple_of(*given.get(rest.arg, ()))
    if others := node.args.kwarg:
        pairs = (ev.tuple_of(*pair) for pair in given.get(others.arg, {}).items())
        given[others.arg] = ev.allocate(dict, ev.tuple_of(*pairs))
    frame = outer.nested(scope.variables)
    for name in scope.variables:
        ev.store[frame.variables[name]] = given.get(name, UNBOUND)
    generators: dict[Lazy, list[Hashable]] = {}

    def ending(stores: list[dict[Hashable, Value]]) -> list[Hashable]:
        """The variables that nothing can use once the call is over."""
        is_pending = generators and any(
            store.get(lazy, False) is not False for lazy in generators for store in stores
        )
        if scope.has_closures or is_pending:
            return [frame.variables[name] for name in scope.private]
        return [*map(frame.variables.get, scope.variables), *chain(*generators.values())]

    def body(returns: object, yields: iterating.Body | None) -> Value:
        inner = Frame(*frame[:4], node, generators, returns=returns, yields=yields)
        if isinstance(node, ast.Lambda):
            return evaluate(ev, inner, node.body)
        return statements.returned(ev, inner, node.body)

    def run(yields: iterating.Body | None = None) -> Value:
        activation = None if is_own(outer.function) else _activation(outer, node, args)
        if activation and ev.active.count(activation) >= DEEPEST_RECURSION:
            raise TooLarge("recursion", "use a loop")
        if len(ev.active) >= DEEPEST_CALLS:
            raise TooLarge("calls nested this deeply", "use a loop")
        place = ev.place
        ev.active.append(activation)
        try:
            result = ev.scope(lambda returns: body(returns, yields), ending)
        finally:
            ev.active.pop()
        ev.place = place or ev.place
        return result

    return iterating.generator(ev, run) if scope.is_generator else run()
