"""Where in a modeller's files a function was written, or an error was raised."""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_LIBRARIES = {"verides", "icontract", "attr", "click", "numpy", "scipy", *sys.stdlib_module_names}


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def nearby(file: str | Path) -> str:
    """From the working folder, if it lies within that."""
    with suppress(OSError, ValueError):
        return str(Path(file).relative_to(Path.cwd()))
    return str(file)


def place_of(function: Callable[..., Any]) -> Place | None:
    """Where it was written or, if a notation made it, where what it stands for was."""
    function = getattr(function, "denied", function)
    if hasattr(function, "__place__"):
        file, _, line = function.__place__.rpartition(":")
        return Place(file, int(line)) if line.isdecimal() else None
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else None


def place_raised(error: BaseException) -> Place | None:
    """The innermost line of the model's own code that an error passed through."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        file = frame.f_code.co_filename
        if package not in _LIBRARIES and Path(file).is_file():
            return Place(file, line)
    return None
