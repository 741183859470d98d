"""A digest of what a model is, the same in every process and on every machine.

It covers the syntax of the model's functions and of the helpers that they reach, the values that
they capture, and its classes. It leaves out comments, layout, docstrings, paths, the model's name
and its experiments. Of the standard library and the libraries below, only names count.
"""

from __future__ import annotations

import ast
import copyreg
import dataclasses
import enum
import functools
import hashlib
import linecache
import re
import sys
import sysconfig
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import attrs

from verides.compiler.syntax.source import definition_of
from verides.kernel.bytecode import closure_of, codes_in, is_ours, names_in
from verides.kernel.clock import Fitted
from verides.kernel.distributions.wrapped import Scipy, as_distribution
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.records import field_names

VERSION = 1
"""Enters every digest, and goes up whenever the same model would get another."""
_LIBRARIES = frozenset(
    ("verides", "attr", "attrs", "icontract", "numpy", "pandas", "rpds", "scipy", "builtins")
)
_PLAIN = (bool, float, Fitted, complex, str, bytes, type(None), type(...), range)
_UNSAID = frozenset(("annotation", "returns", "ctx", "kind", "type_comment", "type_params"))
_WHERE = frozenset(("place", "places", "__place__", "written"))
_A_PLACE = re.compile(r".*(\.(py|toml|pnml|xml|tapn|apnml)|:\d+)", re.IGNORECASE | re.DOTALL)
_DECORATED = ("__wrapped__", "__preconditions__", "__postconditions__")
_NOT_THE_MODEL = ("name", "origin", "_inherited", "is_as_made")


class Node(NamedTuple):
    label: str
    parts: list[Any] = []  # noqa: RUF012
    is_unordered: bool = False


def digest(model: object, describe: Callable[[Any], Node] | None = None) -> str:
    """SHA-256, in hexadecimal, of a model or of any part of one.

    Take it before a run, which an impure model's globals outlive.
    """
    done: dict[int, tuple[Any, bytes]] = {}  # Each value is kept, so that its id is not used again.
    depths: dict[int, int] = {}
    stack: list[tuple[Any, Node, Iterator[Any], list[bytes]]] = []

    def enter(value: Any) -> None:
        depths[id(value)], node = len(stack), (describe or node_of)(value)
        stack.append((value, node, iter(node.parts), []))

    enter((VERSION, model))
    while True:
        value, node, parts, found = stack[-1]
        for part in parts:
            if type(part) is int or type(part) in _PLAIN:
                found.append((hex(part) if type(part) is int else ascii(part)).encode())
            elif id(part) in done:
                found.append(done[id(part)][1])
            elif id(part) in depths:
                found.append(b"up %d" % (len(stack) - depths[id(part)]))
            else:
                enter(part)
                break
        else:
            pieces = [ascii(node.label).encode(), *(sorted(found) if node.is_unordered else found)]
            whole = hashlib.sha256(b"\n".join(pieces)).hexdigest()
            stack.pop()
            if not stack:
                return whole
            del depths[id(value)]
            done[id(value)] = value, b"#" + whole.encode()
            stack[-1][3].append(done[id(value)][1])


def node_of(value: Any) -> Node:
    kind = type(value)
    if kind is Node:
        return typing.cast(Node, value)
    if kind in (tuple, list):
        return Node(kind.__name__, list(value))
    if isinstance(value, set | frozenset):
        return Node("set", list(value), is_unordered=True)
    if isinstance(value, Model):
        return _model(value)
    if isinstance(value, FunctionType):
        return _function(value)
    if isinstance(value, MethodType):
        return Node("method", [value.__func__, value.__self__])
    if isinstance(value, BuiltinFunctionType):
        return Node(f"built-in {value.__name__}", [value.__self__])
    if isinstance(value, functools.partial):
        return Node("partial", [value.func, value.args, value.keywords])
    if isinstance(value, ModuleType):
        return _module(value, None)
    if origin := typing.get_origin(value):
        # What stands behind `Annotated` and a union differs between versions of Python.
        name = getattr(origin, "__name__", "").replace("UnionType", "Union")
        return Node("type", [name if _is_library(origin) else origin, *typing.get_args(value)])
    if isinstance(value, type):
        return _class(value)
    return _instance(value)


def _model(model: Model[Any]) -> Node:
    """A notation's own description stands for the model that it was lowered to."""
    plan, origin = model.plan, model.origin
    clock = [plan.per_unit, plan.start_ticks, plan.burst_limit]
    if model.is_as_made and is_ours(type(origin)) and attrs.has(type(origin)):
        return Node("notation", [*clock, type(origin), *_fields(origin, ("name", "settings"))])
    return Node("model", [*clock, *_fields(model, _NOT_THE_MODEL)])


def _fields(record: Any, but: tuple[str, ...] = ()) -> list[Any]:
    names = [each.name for each in attrs.fields(type(record)) if each.name not in but]
    return _named({name: getattr(record, name, None) for name in names}, is_ours(type(record)))


def _named(values: Mapping[str, Any], of_ours: bool) -> list[Any]:
    """What verides keeps of where a thing was written, or is drawn, is left out."""

    def is_place(name: str, value: Any) -> bool:
        if name == "places" and isinstance(value, Mapping):
            return all(is_place("place", each) for each in value.values())
        is_text = isinstance(value, str)
        return name == "position" or (
            name in _WHERE and is_text and bool(_A_PLACE.fullmatch(value))
        )

    kept = (pair for pair in values.items() if not (of_ours and is_place(*pair)))
    return [part for pair in kept for part in pair]


def _instance(value: Any) -> Node:
    kind = type(value)
    if isinstance(value, enum.Enum):
        return Node("member", [kind, value.name, value.value])
    if isinstance(law := as_distribution(value), Scipy):
        return Node(f"scipy {law.variates.label}")
    if isinstance(value, PurePath):
        with suppress(OSError), open(value, "rb") as file:
            return Node(f"file {hashlib.file_digest(file, 'sha256').hexdigest()}")
        return Node("path")
    if kind.__module__ == "numpy" and hasattr(value, "tolist"):
        return Node("array", [value.tolist()])
    if hasattr(value, "__wrapped__") and _is_library(kind):  # Such as a cache.
        return Node("wrapper", [value.__wrapped__])
    if isinstance(value, property | functools.cached_property):
        return Node("property", [getattr(value, "fget", None) or getattr(value, "func", None)])
    if isinstance(value, Mapping):  # Its order can be seen, so it counts.
        items = [part for pair in value.items() for part in pair]
        return Node("mapping", [kind, getattr(value, "default_factory", None), *items])
    if kind.__module__ == "icontract._types":
        return Node("contract", [getattr(value, "condition", None)])
    if kind.__name__ == "Document" and is_ours(kind):  # A spec's text, comments and all.
        return Node("document")
    if attrs.has(kind):
        return Node("record", [kind, *_fields(value)])
    if isinstance(value, tuple):
        return Node("record", [kind, *value])
    return _reduced(value)


def _reduced(value: Any) -> Node:
    """As pickle sees it. Of what cannot be pickled, such as an open file, only the class counts."""
    kind = type(value)
    try:
        reducer: Any = copyreg.dispatch_table.get(kind)
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return Node("opaque", [kind])
    if isinstance(reduced, str):
        return Node(f"global {reduced}", [kind])
    arguments, state, items, pairs = [*reduced, None, None, None][1:5]
    if isinstance(state, dict) and all(isinstance(name, str) for name in state):
        cached = functools.cached_property
        kept = {n: v for n, v in state.items() if not isinstance(getattr(kind, n, None), cached)}
        state = _named(kept, is_ours(kind))
    return Node("object", [kind, arguments, state, list(items or ()), list(pairs or ())])


def _is_library(thing: Any) -> bool:
    return is_library_module(str(getattr(thing, "__module__", "")))


def is_library_module(name: str) -> bool:
    top = name.partition(".")[0]
    if top not in sys.stdlib_module_names:
        return top in _LIBRARIES
    file = getattr(sys.modules.get(top), "__file__", None)  # A helper may be named like one.
    return not file or str(file).startswith(sysconfig.get_path("stdlib"))


def _module(module: ModuleType, used: frozenset[str] | None, within: tuple[Any, ...] = ()) -> Node:
    """`used` names the attributes that are read, where that is known."""
    if is_library_module(module.__name__) or module in within:
        return Node("module", [module.__name__] * (module not in within))
    names = sorted(n for n in vars(module) if not n.startswith("__") and n in (used or [n]))
    inner = ((name, vars(module)[name]) for name in names)
    return Node("module", [(n, _seen(v, used, (*within, module))) for n, v in inner])


def _seen(value: Any, used: frozenset[str] | None, within: tuple[Any, ...] = ()) -> Any:
    return _module(value, used, within) if isinstance(value, ModuleType) else value


def _function(function: FunctionType) -> Node:
    code, home = function.__code__, str(function.__globals__.get("__name__", ""))
    of_ours, is_library = home.startswith("verides."), is_library_module(home)
    if is_library and not of_ours and hasattr(function, "__wrapped__"):
        return Node("decorated", [getattr(function, name, None) for name in _DECORATED])
    if is_library and "<" not in code.co_qualname:
        return Node(f"function {home.partition('.')[0]} {code.co_qualname}")
    captured = closure_of(function)
    text, names, attributes, bare, imports = _syntax(function)
    if not is_library:
        known = function.__globals__
        captured = {n: known[n] for n in names if n in known and not n.startswith("__")} | captured
        captured |= {f"import {n}": sys.modules.get(n) for n in imports if not is_library_module(n)}
    read = {n: _seen(captured[n], None if n in bare else attributes) for n in sorted(captured)}
    notes = {name: note for name, note in vars(function).items() if name != "__signature__"}
    given = [function.__name__, function.__defaults__, function.__kwdefaults__]
    return Node(text, [*given, *_named(read, of_ours), *_named(notes, True)])


class _Syntax(NamedTuple):
    text: str
    names: frozenset[str]
    """The globals that it may read."""
    attributes: frozenset[str]
    bare: frozenset[str]
    """The names that it uses with no dot after them: of such a module, anything may be read."""
    imports: frozenset[str]


def _syntax(function: FunctionType) -> _Syntax:
    try:
        return _read(definition_of(function), function.__code__)
    except ModelError:
        # With no source, as under `python -c`, the digest holds for one version of Python.
        codes = list(codes_in(function.__code__))
        constants = [[_constant(each) for each in code.co_consts] for code in codes]
        text = repr([(code.co_code, code.co_names) for code in codes] + constants)
        names = frozenset(names_in(function.__code__))
        return _Syntax(text, names, names, names, frozenset())


def _constant(value: Any) -> str:
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    return "code" if isinstance(value, CodeType) else repr(value)


@functools.lru_cache(maxsize=1024)
def _read(definition: ast.FunctionDef | ast.Lambda, code: CodeType) -> _Syntax:
    nodes = list(ast.walk(definition))
    spelt = {node.id for node in nodes if isinstance(node, ast.Name)}
    loaded = frozenset(names_in(code))
    imports = {a.name for node in nodes if isinstance(node, ast.Import) for a in node.names}
    imports |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    dotted = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    bare = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in dotted}
    text = _spelt([definition.args, definition.body])
    return _Syntax(text, loaded & spelt, loaded, frozenset(bare), frozenset(imports))


def _spelt(node: Any) -> str:
    """Unlike `ast.dump`, it leaves out empty fields, which each version of Python adds to."""
    if isinstance(node, list):
        return f"[{','.join(_spelt(each) for each in node if not _is_remark(each))}]"
    if isinstance(node, ast.Constant):
        return hex(node.value) if type(node.value) is int else ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = ((n, v) for n, v in ast.iter_fields(node) if n not in _UNSAID and v not in (None, []))
    return f"{type(node).__name__}({','.join(f'{n}={_spelt(v)}' for n, v in fields)})"


def _is_remark(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _class(cls: type) -> Node:
    if _is_library(cls) and not (dataclasses.is_dataclass(cls) and cls.__module__ == "types"):
        made = [field_names(cls), vars(cls).get("__rows__")] if is_ours(cls) else []
        return Node(f"class {cls.__module__.partition('.')[0]} {cls.__name__}", made)
    parts: list[Any] = [cls.__bases__, field_names(cls), _hints(cls), *_declared(cls)]
    for name, member in sorted(vars(cls).items()):
        if name in ("__annotate__", "__annotate_func__"):  # From Python 3.14; the hints say it all.
            continue
        member = getattr(member, "__func__", member)
        if isinstance(member, FunctionType):
            code = getattr(member, "__wrapped__", member).__code__
            is_generated = name.startswith("_") and not linecache.getline(code.co_filename, 1)
            is_own = not (is_generated or code.co_filename.startswith("<attrs"))
            is_kept = is_own and not (name.startswith("_") and _is_stock(member))
        else:
            is_slot = hasattr(member, "__set__") and not isinstance(member, property)
            is_kept = not is_slot and not re.fullmatch(r"_\w+_|_abc_impl|_fields", name)
            is_kept &= not (name.startswith("_") and issubclass(cls, enum.Enum))
        parts += [name, member] * is_kept
    return Node(f"class {cls.__name__}", [*parts, vars(cls).get("__invariants__")])


def _is_stock(method: FunctionType) -> bool:
    method = getattr(method, "__wrapped__", method)
    return is_library_module(str(method.__globals__.get("__name__", "")))


def _hints(cls: type) -> dict[str, Any]:
    """They carry contracts, such as `Count` and a capacity."""
    try:
        return typing.get_type_hints(cls, include_extras=True)
    except Exception:
        return dict(getattr(cls, "__annotations__", {}))


def _declared(cls: type) -> list[Any]:
    if attrs.has(cls):
        return [(f.default, f.converter, f.validator, f.eq) for f in attrs.fields(cls)]
    if dataclasses.is_dataclass(cls):
        return [(f.default, f.default_factory, f.compare) for f in dataclasses.fields(cls)]
    return []
