"""What a loop's text says of its variables, so that its body is compiled once and not twice."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from verides.compiler.syntax.source import Definition, scope_of


class Assigned(NamedTuple):
    fleeting: list[str]
    """Nothing reads these but the turn that has just assigned to them."""
    lasting: list[str]
    stepped: set[str]
    """Those that each turn updates, under no condition, as by `n += 1`."""


@lru_cache(maxsize=4096)
def assigned_in(loop: ast.For | ast.While, function: Definition) -> Assigned:
    scope = scope_of(function)
    stored = {n.id for n in scope.names if type(n.ctx) is ast.Store and _is_between(n, loop, loop)}
    mentions = {name: [n for n in scope.names if n.id == name] for name in stored}
    fleeting = {
        name.id
        for targets, rest in _bindings(loop)
        for name in targets
        if name.id in scope.private
        and all(n in targets or _is_between(n, rest[0], rest[-1]) for n in mentions[name.id])
    }
    updates = (each.target for each in loop.body if isinstance(each, ast.AugAssign))
    stepped = {name.id for target in updates for name in _bound(target)}
    return Assigned(sorted(fleeting), sorted(stored - fleeting), stepped)


def _bindings(
    node: ast.For | ast.While | ast.If,
) -> Iterator[tuple[list[ast.Name], list[ast.stmt]]]:
    """Names that are bound together, and the statements that cannot be reached without that."""
    if isinstance(node, ast.For):
        yield _bound(node.target), node.body
    for block in (node.body, node.orelse):
        for at, statement in enumerate(block, 1):
            if isinstance(statement, ast.Assign) and block[at:]:
                yield _bound(statement.targets[0]), block[at:]
            elif isinstance(statement, (ast.If, ast.For, ast.While)):
                yield from _bindings(statement)


def _bound(target: ast.expr) -> list[ast.Name]:
    if isinstance(target, ast.Tuple):
        return [name for each in target.elts for name in _bound(each)]
    return [target] if isinstance(target, ast.Name) else []


def _is_between(name: ast.Name, first: ast.stmt, last: ast.stmt) -> bool:
    end = last.end_lineno or 0, last.end_col_offset or 0
    return (first.lineno, first.col_offset) <= (name.lineno, name.col_offset) < end
