"""What a Python function names and reads, found from its code without running it."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType
from typing import Any

CONSTANT_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT")  # The second is from Python 3.14.


def is_ours(thing: object) -> bool:
    """Whether verides defines this class or function, and not a modeller or a library."""
    return str(getattr(thing, "__module__", "")).startswith("verides.")


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and then that of the comprehensions and functions within."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that it mentions, each once and in order."""
    return list(dict.fromkeys(name for each in codes_in(code) for name in each.co_names))


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for each in codes_in(code):
        yield from dis.get_instructions(each)


def closure_of(function: Any) -> dict[str, Any]:
    """The enclosing variables that it uses, less those that have not been assigned yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def attributes_read(function: Any, variable: str) -> Iterator[tuple[str, object]]:
    """Each `variable.name` in a function, with the constant that is loaded next, or None.

    The variable may be `name[0]`. `variable[constant]` counts as reading `__getitem__`.
    """
    steps = list(instructions(function.__code__))
    # A name that is bound again, here or by an inner function, may no longer be the same thing.
    rebound = [step.argval for step in steps if step.opname.startswith("STORE")]
    rebound += [name for code in [*codes_in(function.__code__)][1:] for name in code.co_varnames]
    if variable.removesuffix("[0]") in rebound:
        return
    for at, (step, then) in enumerate(pairwise(steps)):
        if step.opname in CONSTANT_LOADS and _variable(steps[:at]) == variable:
            if _is_subscript(then):
                yield "__getitem__", step.argval
        elif _reads_field(step, steps[at - 1]) and _variable(steps[:at]) == variable:
            yield step.argval, then.argval if then.opname in CONSTANT_LOADS else None


def _is_subscript(step: dis.Instruction) -> bool:
    return step.opname == "BINARY_SUBSCR" or step.argrepr == "[]"


def _reads_field(step: dis.Instruction, load: dis.Instruction) -> bool:
    """As in `s.x`, but not `(a if b else s).x`, where the two start in different columns."""
    columns = {each.positions and each.positions.col_offset for each in (step, load)}
    return step.opname in ("LOAD_ATTR", "LOAD_METHOD") and len(columns) == 1


def _variable(steps: list[dis.Instruction]) -> str:
    """The `name` or `name[0]` that these instructions end by loading, or nothing."""
    last = steps[-1]
    if _is_subscript(last) and steps[-2].argval == 0:
        return f"{_variable(steps[:-2])}[0]"
    return str(last.argval) if last.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) else ""
