"""The runtime's routines, and how they are joined with generated code.

A routine is Python in the compiled subset. Its integers wrap and nothing in it is checked.
"""

from __future__ import annotations

import inspect
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, wraps
from typing import Any, TypeVar, cast, get_args

from verides.compiler import compile_routine, primitive
from verides.compiler.ir import Function, Scalar
from verides.compiler.operations import LIBM_OF_TWO
from verides.native import jit
from verides.native.arithmetic import C_PREFIX
from verides.native.blocks import Blocks
from verides.native.code import (
    I1,
    I64,
    IN_FRAME,
    IN_MEMORY,
    INLINE,
    INTRINSICS,
    METADATA,
    OUTLINE,
    VOID,
    Code,
    Value,
    result_of,
    words_of,
)

F = TypeVar("F", bound=Callable[..., Any])
_BODIES: dict[str, Callable[..., Any]] = {}
_PLACEMENTS: dict[str, str | None] = {}
_ASSEMBLY: dict[str, tuple[str, str]] = {}
_NEEDED: dict[str, str] = {}
"""The declaration of each C function that assembly calls."""
_shared: dict[str, jit.Library] = {}
_ENTRIES, _entries = "routines", array("q", [0] * 512)
"""The address of each shared routine that has been compiled, by its number."""
_SHORT = 30  # lines
_MOST_COPIED = 4000
"""In lines, of all the copies of one routine."""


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
        return primitive(stub)

    return declare


def assembly(head: str, body: str, *c_functions: str) -> None:
    """A routine that Python cannot express, given in LLVM's own text."""
    _ASSEMBLY[_name_in(head)] = head, body
    _NEEDED.update({_name_in(each): f"declare {each}" for each in c_functions})


def _name_in(head: str) -> str:
    return head[head.index("@") + 1 : head.index("(")]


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


def _is_shared(name: str) -> bool:
    return name in _BODIES and not _PLACEMENTS[name]


def _signature(name: str) -> tuple[list[str], str]:
    hints = inspect.get_annotations(_BODIES[name], eval_str=True)
    returned = hints.pop("return")
    results = get_args(returned) or ([returned] if returned else [])
    parameters, words = (
        [words_of(Scalar(t))[0] for t in each] for each in (hints.values(), results)
    )
    return parameters, result_of(words)


@cache
def _relay(name: str) -> Code:
    """Stands for a shared routine, which is compiled only once something really calls it."""
    code, number = Code(name, *_signature(name)), list(_BODIES).index(name)
    entry = code.value("ptr", f"getelementptr ptr, ptr @{_ENTRIES}, i64 {number}")
    code.calls[_ENTRIES] = 1

    def pass_on(target: Value) -> None:
        call = f"tail call {code.result} {target.text}({code.arguments})"
        if code.result == VOID:
            code.do(call)
            code.finish()
        else:
            code.finish(code.value(code.result, call))

    known = code.value("ptr", f"load atomic ptr, {entry} acquire, align 8")
    with code.unless(code.value(I1, f"icmp ne {known}, null")):
        pass_on(code.cast("inttoptr", code.call("link_routine", number, result=I64), "ptr"))
    pass_on(known)
    return code


class Module:
    """Functions that are compiled together, with every routine that they need."""

    def __init__(self, is_large: bool = False) -> None:
        self._is_large = is_large
        """If so, copies of all but the shortest routines would take too long to compile."""
        self._functions: dict[str, tuple[Code, str | None]] = {}

    def add(self, code: Code, placement: str | None = None) -> str:
        """Without a placement, the function is exported."""
        self._functions[code.name] = code, placement
        return code.name

    def link(self) -> jit.Library:
        with jit.LOCK:
            # LLVM inlines in this order, so with callers first it copies each body only once.
            functions, imports = dict(reversed(self._functions.items())), {}
            waiting = [name for code, _ in functions.values() for name in code.calls]
            uses: Counter[str] = Counter()
            for code, _ in functions.values():
                uses.update(code.calls)
            for name in waiting:
                if name in functions or name in imports:
                    continue
                if name in _BODIES:
                    functions[name] = self._placed(name, uses[name])
                    waiting += functions[name][0].calls
                else:
                    imports[name] = _declaration(name)
            pieces = [code.definition(placement) for code, placement in functions.values()]
            exports = tuple(name for name, (_, placement) in functions.items() if not placement)
            return _library(_text([*imports.values(), *pieces]), exports, tuple(imports))

    def _placed(self, name: str, uses: int) -> tuple[Code, str | None]:
        if _is_shared(name):
            return _relay(name), OUTLINE
        code = _code(name)
        size = len(code.lines)
        is_costly = size > _SHORT and (self._is_large or size * uses > _MOST_COPIED)
        return code, OUTLINE if is_costly else _PLACEMENTS[name]


def _text(pieces: Iterable[str]) -> str:
    return "\n".join([*pieces, METADATA])


def _declaration(name: str) -> str:
    if name.startswith(C_PREFIX):
        parameters = ", ".join(["double"] * (1 + (name.removeprefix(C_PREFIX) in LIBM_OF_TWO)))
        return f"declare double @{name}({parameters}) nounwind"
    return f"@{name} = external global ptr" if name == _ENTRIES else f"declare {_ASSEMBLY[name][0]}"


@lru_cache(maxsize=64)
def _library(text: str, exports: tuple[str, ...], imports: tuple[str, ...]) -> jit.Library:
    return jit.Library(text, exports, {name: address_of(name) for name in imports})


def address_of(name: str) -> int:
    if name.startswith(C_PREFIX):
        return jit.c_function(name.removeprefix(C_PREFIX))
    if name == _ENTRIES:
        return _entries.buffer_info()[0]
    if name not in _shared:
        with jit.LOCK:
            _shared.setdefault(name, _compile(name))
    return _shared[name][name]


def link(number: int) -> int:
    """Compile a shared routine for its relays."""
    _entries[number] = address_of(list(_BODIES)[number])
    return _entries[number]


@cache
def _assembled() -> jit.Library:
    """All together, since LLVM takes longer to begin on a module than to compile these."""
    pieces = [f"define {head} {{{body}\n}}" for head, body in _ASSEMBLY.values()]
    imports = {name: jit.c_function(name) for name in _NEEDED}
    return jit.Library(_text([*pieces, *_NEEDED.values()]), _ASSEMBLY, imports)


def _compile(name: str) -> jit.Library:
    if name in _ASSEMBLY:
        return _assembled()
    module = Module()
    module.add(code := _code(name))
    assert code.result == _signature(name)[1], f"{name} does not return what it declares"
    return module.link()
