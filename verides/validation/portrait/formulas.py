"""What the modeller wrote for a function."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from verides.compiler.syntax.source import definition_of
from verides.drawing import worded
from verides.kernel.bytecode import closure_of, is_ours
from verides.kernel.errors import ModelError


def formula_of(function: Any) -> str | None:
    if isinstance(written := getattr(function, "written", None), str):
        return written
    is_written = hasattr(function, "text")
    if not is_written and (definition := _definition(function)):
        body = definition.body[-1] if isinstance(definition, ast.FunctionDef) else definition.body
        if isinstance(definition, ast.Lambda):
            return ast.unparse(body)
        steps = [each for each in definition.body if not isinstance(each, ast.Expr)]
        if steps == [body] and isinstance(body, ast.Return) and body.value:
            return ast.unparse(body.value)
        return f"{definition.name}({ast.unparse(definition.args)})"
    text = worded(function)
    return (
        None
        if text == "ƒ" or (is_ours(function) and callable(function) and not is_written)
        else text
    )


def _definition(function: Callable[..., Any]) -> ast.FunctionDef | ast.Lambda | None:
    function = inspect.unwrap(getattr(function, "func", function))
    if not isinstance(function, FunctionType) or is_ours(function):
        return None
    try:
        return definition_of(function)
    except ModelError:
        return None


def nodes_of(function: Callable[..., Any]) -> Iterator[ast.AST]:
    """The syntax of a function, and of the helpers that it calls by name."""
    reached = [function]
    for each in reached:
        if definition := _definition(each):
            inner: Any = inspect.unwrap(getattr(each, "func", each))
            known = inner.__globals__ | closure_of(inner)
            for node in ast.walk(definition):
                yield node
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    helper = known.get(node.func.id)
                    if isinstance(helper, FunctionType) and helper not in reached:
                        reached.append(helper)
