"""A function's syntax tree, checked against the code that is really running."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import sys
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from attrs import frozen

from verides.compiler.errors import Unsupported
from verides.kernel.violation import Place

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
_FOUND: dict[int, Definition] = {}
"""By the identity of each code object, for as long as that lives."""
DEFAULT = object()
"""Stands for any default in a `Scope`'s signature."""


@frozen
class Scope:
    """What Python settles about a function before it runs."""

    signature: inspect.Signature
    positional: tuple[str, ...] | None
    """The parameters, if they are all positional."""
    variables: frozenset[str]
    shared: frozenset[str]
    """The variables that inner functions may use, and so may outlive a call."""
    is_generator: bool


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    if id(code) not in _FOUND:
        _FOUND[id(code)] = _found(function)
        weakref.finalize(code, _FOUND.pop, id(code), None).atexit = False
    return _FOUND[id(code)]


def _found(function: FunctionType) -> Definition:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _matching(code, text, "@pytest_ar" in function.__globals__)
    if found is None:
        linecache.checkcache(code.co_filename)
        fresh = "".join(linecache.getlines(code.co_filename, function.__globals__))
        found = _matching(code, fresh, "@pytest_ar" in function.__globals__)
    if found is None:
        place = Place(code.co_filename, code.co_firstlineno)
        if not text:
            raise Unsupported(f"{code.co_name}, which has no source", "put it in a file", place)
        raise Unsupported(f"{code.co_name}, whose file has changed", "load it again", place)
    return found


def _matching(code: CodeType, text: str, under_pytest: bool) -> Definition | None:
    name, first = code.co_name, code.co_firstlineno
    definitions = [] if name == "<lambda>" else [*_definitions(_excerpt(text, first), name, first)]
    definitions = definitions or [*_definitions(_parsed(text), name, first)]
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if column is not None and (column or end_column)
    ]
    if len(definitions) > 1:  # Lambdas that share a line: the innermost that holds all the code.
        holding = [node for node in definitions if spans and _holds(node, spans)]
        definitions = sorted(holding, key=lambda node: -node.col_offset)
    if not definitions:
        return None
    flags = code.co_flags & __future__.annotations.compiler_flag
    wanted = _fingerprint(code)
    # A notebook compiles each statement alone, and that can change the bytecode.
    for alone in (False, True):
        rivals = _compiled(text, flags, under_pytest, alone).get(code.co_firstlineno, [])
        if any(_fingerprint(rival) == wanted for rival in rivals):
            return definitions[0]
    return None


def _holds(node: Any, spans: list[tuple[Any, Any]]) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    whole = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return all(span == whole or (start <= span[0] and span[1] <= end) for span in spans)


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


_parsed = lru_cache(maxsize=64)(_parse)


def _excerpt(text: str, first: int) -> ast.Module:
    """Only the `def` that starts on this line, which is far quicker than its whole file.

    It ends where the text is next indented no deeper. If that is inside a string or brackets,
    the excerpt does not parse and is empty.
    """
    lines = text.split("\n")[first - 1 :] or [""]
    margin = len(lines[0]) - len(lines[0].lstrip())
    outer = (
        at
        for at, line in enumerate(lines)
        if line[: margin + 1].strip() and not line.lstrip().startswith(("#", "@", ")"))
    )
    end = next(islice(outer, 1, None), len(lines))
    opening = "\n" * (first - 2) + "if 1:\n" if margin else "\n" * (first - 1)
    return _parse(opening + "\n".join(lines[:end]))


def _definitions(within: ast.AST, name: str, line: int) -> Iterator[Definition]:
    """The functions of this name that start on this line."""
    for node in ast.iter_child_nodes(within):
        marks = [node, *getattr(node, "decorator_list", ())]
        first = min(getattr(mark, "lineno", line) for mark in marks)
        if first <= line <= getattr(node, "end_lineno", line):
            is_named = getattr(node, "name", "<lambda>") == name
            if isinstance(node, ast.FunctionDef | ast.Lambda) and is_named and first == line:
                yield node
            yield from _definitions(node, name, line)


@lru_cache(maxsize=64)
def _compiled(text: str, flags: int, under_pytest: bool, alone: bool) -> dict[int, list[CodeType]]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    found: dict[int, list[CodeType]] = {}
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError):
        for module in _modules(text, under_pytest, alone):
            for code in _nested(compile(module, "", "exec", flags, dont_inherit=True)):
                found.setdefault(code.co_firstlineno, []).append(code)
    return found


def _modules(text: str, under_pytest: bool, alone: bool) -> Sequence[str | ast.Module]:
    if not (under_pytest or alone):
        return [text]
    tree = _parse(text)
    if under_pytest:
        sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(tree, text.encode())
    return [ast.Module([node], []) for node in tree.body] if alone else [tree]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _fingerprint(code: CodeType) -> tuple[object, ...]:
    constants = [
        _fingerprint(c) if isinstance(c, CodeType) else c if type(c) is frozenset else repr(c)
        for c in code.co_consts
    ]
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, constants, counts, names, list(code.co_positions())


@lru_cache(maxsize=4096)
def scope_of(node: Definition) -> Scope:
    own = list(_own_nodes(node.body if isinstance(node.body, list) else [node.body]))
    signature = _signature(node.args)
    variables = set(signature.parameters)
    for inner in own:
        if isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
            variables.add(inner.id)
        elif isinstance(inner, ast.FunctionDef | ast.MatchAs | ast.MatchStar) and inner.name:
            variables.add(inner.name)
        elif isinstance(inner, ast.NamedExpr):
            variables.add(inner.target.id)
    variables -= {name for inner in own if isinstance(inner, ast.Nonlocal) for name in inner.names}
    lasting = [n for n in own if isinstance(n, ast.Lambda | ast.FunctionDef | ast.GeneratorExp)]
    shared = {n.id for each in lasting for n in ast.walk(each) if isinstance(n, ast.Name)}
    is_generator = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own)
    is_simple = not (node.args.vararg or node.args.kwarg or node.args.kwonlyargs)
    positional = tuple(signature.parameters) if is_simple else None
    names = frozenset(variables)
    return Scope(signature, positional, names, names & shared, is_generator)


def _own_nodes(nodes: list[Any]) -> Iterator[ast.AST]:
    """All but the bodies of inner functions and the targets of comprehensions."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from _own_nodes([node.iter, *node.ifs])
        elif isinstance(node, ast.Lambda | ast.FunctionDef):
            yield from _own_nodes([node.args])
        else:
            yield from _own_nodes(list(ast.iter_child_nodes(node)))


def _signature(args: ast.arguments) -> inspect.Signature:
    kinds = inspect.Parameter
    positional = [
        *((arg, kinds.POSITIONAL_ONLY) for arg in args.posonlyargs),
        *((arg, kinds.POSITIONAL_OR_KEYWORD) for arg in args.args),
    ]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    every: list[tuple[Any, Any, Any]] = [
        *((*pair, default) for pair, default in zip(positional, defaults, strict=True)),
        (args.vararg, kinds.VAR_POSITIONAL, None),
        *zip(
            args.kwonlyargs,
            [kinds.KEYWORD_ONLY] * len(args.kwonlyargs),
            args.kw_defaults,
            strict=True,
        ),
        (args.kwarg, kinds.VAR_KEYWORD, None),
    ]
    return inspect.Signature(
        [
            kinds(arg.arg, kind, default=DEFAULT if default else kinds.empty)
            for arg, kind, default in every
            if arg
        ]
    )
