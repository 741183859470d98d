"""Where in a modeller's files a function was written, or an error was raised."""

from __future__ import annotations

import inspect
import os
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

    @property
    def shown_file(self) -> str:
        """Python keeps a module's whole path. A data file's is already as it was named."""
        return nearby(self.file) if self.file.endswith(".py") else self.file

    def __str__(self) -> str:
        return f"{self.shown_file}:{self.line}"


def nearby(file: str | Path) -> str:
    """From the working folder, unless the whole path is shorter."""
    with suppress(OSError, ValueError):  # The folder may be gone, or on another drive.
        if os.path.isabs(file):
            return min(os.path.relpath(file), str(file), key=len)
    return str(file)


def shown(place: str) -> str:
    """A notation's place, which is text, as a message gives it."""
    file, _, line = place.rpartition(":")
    return str(Place(file, int(line))) if file and line.isdecimal() else place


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
