"""What the modeller wrote for a function."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from verides.compiler.syntax.source import Definition, definition_if_known, lambda_text
from verides.drawing import worded
from verides.kernel.bytecode import closure_of, is_ours


def formula_of(function: Any) -> str | None:
    if isinstance(written := getattr(function, "written", None), str):
        return written
    is_written = hasattr(function, "text")
    if not is_written and (definition := _definition(function)):
        if isinstance(definition, ast.Lambda):
            return lambda_text(_inner(function))
        match [each for each in definition.body if not isinstance(each, ast.Expr)]:
            case [ast.Return(ast.expr() as value)]:
                return ast.unparse(value)
        return f"{definition.name}({ast.unparse(definition.args)})"
    text = worded(function)
    return (
        None
        if text == "ƒ" or (is_ours(function) and callable(function) and not is_written)
        else text
    )


def _inner(function: Any) -> Any:
    return inspect.unwrap(getattr(function, "func", function))


def _definition(function: Callable[..., Any]) -> Definition | None:
    inner = _inner(function)
    return None if is_ours(inner) else definition_if_known(inner)


def nodes_of(function: Callable[..., Any]) -> Iterator[ast.AST]:
    """The syntax of a function, and of the helpers that it calls by name."""
    reached = [function]
    for each in reached:
        if definition := _definition(each):
            inner = _inner(each)
            known = inner.__globals__ | closure_of(inner)
            for node in ast.walk(definition):
                yield node
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    helper = known.get(node.func.id)
                    if isinstance(helper, FunctionType) and helper not in reached:
                        reached.append(helper)
