"""A broken contract, with all that is needed to see why."""

from __future__ import annotations

import inspect
import reprlib
import sys
import traceback
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from attrs import define

from verides.display import (
    Blocks,
    Displayed,
    Section,
    Text,
    first,
)
from verides.kernel.contracts import Collection
from verides.kernel.errors import VeridesError
from verides.kernel.mappings import key_text
from verides.kernel.records import field_names, shown_parts
from verides.kernel.snapshot import Snapshot
from verides.kernel.values import Array

_MOST_LINES = 10
_LIBRARIES = {"verides", "icontract", "attr", "click", "numpy", "scipy", *sys.stdlib_module_names}


class Change(NamedTuple):
    path: str
    before: Any
    after: Any


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Drawn(NamedTuple):
    stream: str
    value: Any


@define(eq=False, slots=False, repr=False)
class Violation(Displayed, VeridesError):
    contract: str
    detail: str
    event: str | None
    """None if the initial state, or injected effects, broke the contract."""
    arguments: tuple[Any, ...]
    time: float
    draws: tuple[Drawn, ...]
    state: Any
    """The state as far as the event got."""
    last_good: Snapshot[Any] | None
    place: Place | None
    call: str | None = None
    """The event, where a notation has a name for it with these arguments."""

    @property
    def changes(self) -> list[Change]:
        return list(changes(self.last_good.state, self.state)) if self.last_good else []

    def _gist(self) -> str:
        from verides.kernel.fields import said_state  # Which is built on this module.

        call = self.call or f"{self.event}({', '.join(map(said_state, self.arguments))})"
        eventless = "by injected effects" if self.last_good else "in the initial state"
        moment = f"by {call}" if self.event else eventless
        return f'"{self.contract}" is violated {moment} at time {self.time:.12g}'

    def blocks(self, full: bool = False) -> Blocks:
        from verides.kernel.fields import altered  # Which is built on this module.

        drawn = [f"drew {stream} = {brief(value)}" for stream, value in self.draws]
        changed = [altered(*change) for change in self.changes]
        body = [
            Text(self.detail),
            *first(map(Text, drawn), "draw", full, _MOST_LINES),
            *first(map(Text, changed), "change", full, _MOST_LINES),
            Text(f"see {self.place}" if self.place else ""),
        ]
        yield Section(self._gist(), body)

    def __str__(self) -> str:
        return self.text(full=True)


def changes(before: Any, after: Any, path: str = "") -> Iterator[Change]:
    """The innermost fields in which two states differ."""
    if before is after:
        return
    alike = type(before) is type(after)
    names = field_names(type(after)) if alike and not isinstance(after, Collection) else None
    if names:
        earlier = shown_parts(before)
        for name, part in shown_parts(after).items():
            yield from changes(earlier.get(name), part, f"{path}.{name}" if path else name)
    elif alike and isinstance(after, tuple | Array) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from changes(old, new, f"{path}[{index}]")
    elif alike and isinstance(after, dict) and list(before) == list(after):
        for key, new in after.items():
            yield from changes(before[key], new, f"{path}[{key_text(key)}]")
    elif not (alike and before == after):
        yield Change(path or "state", before, after)


LONGEST_PRINTED = 14_000
"""In bits. Python refuses to print or read an integer of more than 4,300 digits."""


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        too_long = x.bit_length() > LONGEST_PRINTED
        return f"{Decimal(x):.6e}" if too_long else super().repr_int(x, level)


_brief = _Brief()
_brief.maxother = _brief.maxstring = 240
_brief.maxtuple = 16
brief = _brief.repr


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
