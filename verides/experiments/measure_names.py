"""The measures that a model's source spells out, whether or not a run meets them.

They tell "nothing was lost", which is a result, from a name that is no measure.
"""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from verides.kernel.bytecode import closure_of
from verides.kernel.model import Model
from verides.kernel.places import place_of

_KINDS = {"count": "count", "observe": "observation"}


class Recording(NamedTuple):
    """A call of `observe` or `count` that spells out its measure's name."""

    name: str
    kind: str
    value: ast.expr | None
    is_keyed: bool


def in_files(model: Model[Any]) -> dict[str, str]:
    """Kinds by name, from every file that defines an event. Some may be another model's."""
    places = ((rule.scope.prefix, place_of(rule.function)) for rule in model.plan.rules)
    files = dict.fromkeys((prefix, at.file) for prefix, at in places if at)
    return {
        prefix + name: kind
        for prefix, file in files
        for name, kind in _recorded(ast.walk(_parsed("".join(linecache.getlines(file)))))
    }


def in_events(model: Model[Any]) -> dict[str, str]:
    """Kinds by name, from the events and the helpers that they call by name."""
    return {
        rule.scope.prefix + name: kind
        for rule in model.plan.rules
        for name, kind in _recorded(_reached(rule.function, set()))
    }


def _reached(function: Any, seen: set[Any]) -> Iterator[ast.AST]:
    function = inspect.unwrap(getattr(function, "func", function))
    if not inspect.isfunction(function) or function in seen:
        return
    seen.add(function)
    code = function.__code__
    nodes = _bodies("".join(linecache.getlines(code.co_filename))).get(code.co_firstlineno, [])
    yield from nodes
    known = function.__globals__ | closure_of(function)
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield from _reached(known.get(node.func.id), seen)


@lru_cache(maxsize=16)
def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:  # The file has changed since it was loaded.
        return ast.Module([], [])


@lru_cache(maxsize=16)
def _bodies(text: str) -> dict[int, list[ast.AST]]:
    """The nodes of each function, by the line on which its code says that it starts."""
    return {
        min([node.lineno, *(each.lineno for each in node.decorator_list)]): list(ast.walk(node))
        for node in ast.walk(_parsed(text))
        if isinstance(node, ast.FunctionDef)
    }


def _recorded(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, str]]:
    return ((each.name, each.kind) for each in recordings(nodes) if not each.is_keyed)


def recordings(nodes: Iterable[ast.AST]) -> Iterator[Recording]:
    for node in nodes:
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name("vd" | "verides"), attr=called)
                | ast.Name(called),
                args=[ast.Constant(str(name)), *rest],
                keywords=keywords,
            ) if called in _KINDS:
                unkeyed = [keyword.value for keyword in keywords if keyword.arg != "key"]
                value = next(iter([*rest, *unkeyed]), None)
                yield Recording(name, _KINDS[called], value, len(unkeyed) < len(keywords))
