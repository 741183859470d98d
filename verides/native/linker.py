"""The runtime's routines, and how they are joined with generated code.

A routine is Python in the compiled subset. Its integers wrap and nothing in it is checked.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, wraps
from typing import Any, TypeVar, cast

from verides.compiler import compile_routine, primitive
from verides.compiler.ir import Function, Scalar
from verides.native import jit
from verides.native.arithmetic import C_PREFIX
from verides.native.blocks import Blocks
from verides.native.code import IN_FRAME, IN_MEMORY, INLINE, INTRINSICS, METADATA, OUTLINE, Code

F = TypeVar("F", bound=Callable[..., Any])
_BODIES: dict[str, Callable[..., Any]] = {}
_PLACEMENTS: dict[str, str | None] = {}
_ASSEMBLY: dict[str, tuple[str, str, tuple[str, ...]]] = {}
_BINARY = ("pow", "fmod", "atan2", "copysign", "nextafter")


def _register(placement: str | None, body: F) -> F:
    name = body.__name__
    assert name not in _BODIES, f"two routines are named {name}"
    _BODIES[name], _PLACEMENTS[name] = body, placement

    @wraps(body)
    def stub(*args: Any) -> Any:
        raise NotImplementedError(f"{name} runs only as machine code")

    return cast(F, primitive(stub, name=name))


def routine(body: F) -> F:
    """Compiled once in a process, and called from any module."""
    return _register(None, body)


def inline(body: F) -> F:
    """Copied to wherever it is called."""
    return _register(INLINE, body)


def local(body: F) -> F:
    """Compiled once in each module that calls it, so it may call what that module supplies."""
    return _register(OUTLINE, body)


def intrinsic(template: str) -> Callable[[F], F]:
    """A primitive that is these instructions, with arguments {0}, {1}... and result {out}."""

    def declare(stub: F) -> F:
        text = template.replace("{frame}", IN_FRAME).replace("{memory}", IN_MEMORY)
        INTRINSICS[stub.__name__] = text
        return cast(F, primitive(stub))

    return declare


def assembly(name: str, head: str, body: str, c_functions: tuple[str, ...]) -> None:
    """A routine that Python cannot express, given in LLVM's own text."""
    _ASSEMBLY[name] = head, body, c_functions


@cache
def _function(name: str) -> Function:
    body = _BODIES[name]
    hints = inspect.get_annotations(body, eval_str=True)
    types = [Scalar(hints[parameter]) for parameter in inspect.signature(body).parameters]
    return compile_routine(body, types)


@cache
def _code(name: str) -> Code:
    return Blocks(name, _function(name)).lower()


def instance(template: Any, name: str, supplied: Mapping[Any, str]) -> Code:
    """A copy of a routine in which these primitives stand for these functions."""
    names = {stub.__name__: function for stub, function in supplied.items()}
    return Blocks(name, _function(template.__name__), names).lower()


class Module:
    """Functions that are compiled together, with every routine that they need."""

    def __init__(self, placement: str = INLINE) -> None:
        self._placement = placement
        """What becomes of `inline` routines. In a large module, copies take too long to compile."""
        self._functions: dict[str, tuple[Code, str | None]] = {}

    def add(self, code: Code, placement: str | None = None) -> str:
        """Without a placement, the function is exported."""
        self._functions[code.name] = code, placement
        return code.name

    def link(self) -> jit.Library:
        with jit.LOCK:
            functions, imports = dict(self._functions), {}
            waiting = [name for code, _ in functions.values() for name in code.calls]
            for name in waiting:
                if name in functions or name in imports:
                    continue
                if placement := _PLACEMENTS.get(name):
                    chosen = self._placement if placement == INLINE else placement
                    functions[name] = _code(name), chosen
                    waiting += _code(name).calls
                else:
                    imports[name] = _declaration(name)
            pieces = [code.definition(placement) for code, placement in functions.values()]
            exports = tuple(name for name, (_, placement) in functions.items() if not placement)
            return _library(_text([*imports.values(), *pieces]), exports, tuple(imports))


def _text(pieces: Iterable[str]) -> str:
    return "\n".join([*pieces, METADATA])


def _declaration(name: str) -> str:
    if name.startswith(C_PREFIX):
        parameters = ", ".join(["double"] * (1 + name.endswith(_BINARY)))
        return f"declare double @{name}({parameters}) nounwind"
    return f"declare {_ASSEMBLY[name][0] if name in _ASSEMBLY else _code(name).signature}"


@lru_cache(maxsize=64)
def _library(text: str, exports: tuple[str, ...], imports: tuple[str, ...]) -> jit.Library:
    return jit.Library(text, exports, {name: address_of(name) for name in imports})


def address_of(name: str) -> int:
    if name.startswith(C_PREFIX):
        return jit.c_function(name.removeprefix(C_PREFIX))
    with jit.LOCK:
        return _shared(name)[name]


@cache
def _shared(name: str) -> jit.Library:
    if name in _ASSEMBLY:
        head, body, needed = _ASSEMBLY[name]
        imports = {function: jit.c_function(function) for function in needed}
        return jit.Library(_text([f"define {head} {body}"]), [name], imports)
    module = Module()
    module.add(_code(name))
    return module.link()
