"""A function's syntax tree, checked against the code that is really running."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import sys
import warnings
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import dropwhile, islice
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from verides.compiler.errors import Unsupported
from verides.kernel.bytecode import codes_in
from verides.kernel.places import Place

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
_FOUND: dict[int, Definition] = {}
"""By the identity of each code object, for as long as that lives."""
DEFAULT = object()
"""Stands for any default in a `Scope`'s signature."""


class Scope:
    """What Python settles about a function before it runs."""

    def __init__(self, node: Definition) -> None:
        self._args = args = node.args
        simple = tuple(arg.arg for arg in (*args.posonlyargs, *args.args))
        others = [arg.arg for arg in (args.vararg, *args.kwonlyargs, args.kwarg) if arg]
        self.positional = None if others else simple
        """The parameters, if they are all positional."""
        own = _own_nodes(node.body if isinstance(node.body, list) else [node.body])
        variables = {*simple, *others}
        variables.update(name.id for name in own[ast.Name] if type(name.ctx) is not ast.Load)
        variables.update(each.target.id for each in own[ast.NamedExpr])
        naming = own[ast.FunctionDef] + own[ast.MatchAs] + own[ast.MatchStar]
        naming += own[ast.ExceptHandler]
        variables.update(each.name for each in naming if each.name)
        variables -= {name for each in own[ast.Nonlocal] for name in each.names}
        lasting = own[ast.Lambda] + own[ast.FunctionDef] + own[ast.GeneratorExp]
        shared = {n.id for each in lasting for n in ast.walk(each) if isinstance(n, ast.Name)}
        self.variables = sorted(variables)
        self.private = sorted(variables - shared)
        """The variables that no inner function uses, and which therefore end with a call."""
        self.has_closures = bool(own[ast.Lambda] or own[ast.FunctionDef])
        self.names: list[ast.Name] = own[ast.Name]
        self.is_generator = bool(own[ast.Yield] or own[ast.YieldFrom])

    @cached_property
    def signature(self) -> inspect.Signature:
        return _signature(self._args)


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    if id(code) not in _FOUND:
        _FOUND[id(code)] = _found(function)
        weakref.finalize(code, _FOUND.pop, id(code), None).atexit = False
    return _FOUND[id(code)]


def definition_if_known(function: object) -> Definition | None:
    """For showing a function, which can do without its source."""
    with suppress(Unsupported):
        return definition_of(function) if isinstance(function, FunctionType) else None
    return None


def lambda_text(function: object) -> str | None:
    """The body of a lambda whose source is known."""
    definition = definition_if_known(function)
    return ast.unparse(definition.body) if isinstance(definition, ast.Lambda) else None


def _found(function: FunctionType) -> Definition:
    code, scope = function.__code__, function.__globals__
    lines = linecache.getlines(code.co_filename, scope)
    found = _matching(code, lines, scope)
    if found is None:
        linecache.checkcache(code.co_filename)
        found = _matching(code, linecache.getlines(code.co_filename, scope), scope)
    if found is None:
        place = Place(code.co_filename, code.co_firstlineno)
        if not lines:
            raise Unsupported(f"{code.co_name}, which has no source", "put it in a file", place)
        raise Unsupported(f"{code.co_name}, whose file has changed", "load it again", place)
    return found


def _matching(code: CodeType, lines: list[str], scope: dict[str, Any]) -> Definition | None:
    name, first = code.co_name, code.co_firstlineno
    start = _enclosing(lines, first) if name == "<lambda>" else first
    definitions = [*_definitions(_excerpt(lines, start), name, first)] if start else []
    definitions = definitions or [*_definitions(_parsed("".join(lines)), name, first)]
    if len(definitions) > 1:  # Lambdas that share a line: the innermost that holds all the code.
        spans = [
            ((line, column), (end_line, end_column))
            for line, end_line, column, end_column in code.co_positions()
            if column is not None and (column or end_column)
        ]
        holding = [node for node in definitions if spans and _holds(node, spans)]
        definitions = sorted(holding, key=lambda node: -node.col_offset)
    return definitions[0] if definitions and _is_made_from(code, lines, scope) else None


def _is_made_from(code: CodeType, lines: list[str], scope: dict[str, Any]) -> bool:
    module, first, text = str(scope.get("__name__")), code.co_firstlineno, "".join(lines)
    if module.startswith("verides.") and code in _installed(module, text).get(first, ()):
        return True
    flags = code.co_flags & __future__.annotations.compiler_flag
    wanted, under_pytest = _fingerprint(code), "@pytest_ar" in scope
    # A notebook compiles each statement alone, and that can change the bytecode.
    return any(
        _fingerprint(rival) == wanted
        for alone in (False, True)
        for rival in _compiled(text, flags, under_pytest, alone).get(first, ())
    )


@lru_cache(maxsize=256)
def _installed(module: str, text: str) -> dict[int, list[CodeType]]:
    """The code of one of our own modules as it is on disk, where Python keeps it compiled.

    It is read again whenever `text` changes. Python can miss an edit made within a second of the
    last, so a model's files are compiled anew.
    """
    with suppress(AttributeError, ImportError, KeyError, OSError, SyntaxError):
        loader: Any = sys.modules[module].__spec__.loader  # type: ignore[union-attr]
        return _by_line([loader.get_code(module)])
    return {}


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


def _enclosing(lines: list[str], line: int) -> int | None:
    """The line of the last `def` above this one."""
    above = range(min(line - 1, len(lines)), 0, -1)
    return next((at for at in above if lines[at - 1].lstrip().startswith("def ")), None)


def _excerpt(whole: list[str], first: int) -> ast.Module:
    """Only the `def` that starts on this line, which is far quicker than its whole file.

    It ends where the text is next indented no deeper. If that is inside a string or brackets,
    the excerpt does not parse and is empty.
    """
    lines = whole[first - 1 :] or [""]
    margin = len(lines[0]) - len(lines[0].lstrip())
    outer = (
        at
        for at, line in enumerate(lines)
        if line[: margin + 1].strip() and not line.lstrip().startswith(("#", ")"))
    )
    from_def = dropwhile(lambda at: lines[at].lstrip().startswith("@"), outer)
    end = next(islice(from_def, 1, None), len(lines))
    opening = "\n" * (first - 2) + "if 1:\n" if margin else "\n" * (first - 1)
    return _parse(opening + "".join(lines[:end]))


def _definitions(within: ast.AST, name: str, line: int) -> Iterator[Definition]:
    """The functions of this name that start on this line."""
    for node in ast.iter_child_nodes(within):
        marks = [node, *getattr(node, "decorator_list", ())]
        first = min(getattr(mark, "lineno", line) for mark in marks)
        if first <= line <= getattr(node, "end_lineno", line):
            is_named = getattr(node, "name", "<lambda>") == name
            if isinstance(node, ast.FunctionDef | ast.Lambda) and is_named and first == line:
                yield node
                if isinstance(node, ast.FunctionDef):  # No other can start on its line.
                    continue
            yield from _definitions(node, name, line)


@lru_cache(maxsize=64)
def _compiled(text: str, flags: int, under_pytest: bool, alone: bool) -> dict[int, list[CodeType]]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):
        modules = _modules(text, under_pytest, alone)
        return _by_line(compile(each, "", "exec", flags, dont_inherit=True) for each in modules)


def _by_line(modules: Iterable[CodeType]) -> dict[int, list[CodeType]]:
    found: dict[int, list[CodeType]] = {}
    with suppress(SyntaxError):
        for module in modules:
            for code in islice(codes_in(module), 1, None):
                found.setdefault(code.co_firstlineno, []).append(code)
    return found


def _modules(text: str, under_pytest: bool, alone: bool) -> Sequence[str | ast.Module]:
    if not (under_pytest or alone):
        return [text]
    tree = _parse(text)
    if under_pytest:
        sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(tree, text.encode())
    return [ast.Module([node], []) for node in tree.body] if alone else [tree]


def _fingerprint(code: CodeType) -> tuple[object, ...]:
    constants = [
        _fingerprint(c) if isinstance(c, CodeType) else c if type(c) is frozenset else repr(c)
        for c in code.co_consts
    ]
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, constants, counts, names, list(code.co_positions())


scope_of = lru_cache(maxsize=4096)(Scope)


def _own_nodes(body: Sequence[ast.AST]) -> dict[type, list[Any]]:
    """By class, all but the bodies of inner functions and the targets of comprehensions."""
    found: dict[type, list[Any]] = defaultdict(list)
    waiting: list[Any] = [*body]
    for node in waiting:
        found[kind := type(node)].append(node)
        if kind is list:
            waiting += node
        elif kind is ast.comprehension:
            waiting += node.iter, node.ifs
        elif kind is ast.Lambda or kind is ast.FunctionDef:
            waiting.append(node.args)
        elif kind is not ast.Name and isinstance(node, ast.AST):
            waiting += [getattr(node, name, None) for name in node._fields]
    return found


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
