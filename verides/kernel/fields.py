"""A state as fields of short text, and the fields in which two states differ."""

from __future__ import annotations

import enum
import re
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from verides.kernel.contracts import Collection
from verides.kernel.mappings import FrozenDict, key_text
from verides.kernel.records import field_names, shown_parts
from verides.kernel.values import Array

_LONGEST, _MOST_ITEMS, _DEEPEST = 160, 8, 4
_WIDEST_ARRAY, _SHORT_CHANGE = 2000, 30
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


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


class Change(NamedTuple):
    path: str
    before: Any
    after: Any


def record_fields(value: Any) -> tuple[str, ...] | None:
    return None if isinstance(value, Collection) else field_names(type(value))


def by_path(state: Any, path: str = "", whole: tuple[type, ...] = ()) -> dict[str, Any]:
    """A table's columns: records are opened, unless of a type in `whole`, and nothing else is."""
    if type(state) in whole or not record_fields(state):
        return {path or "state": state}
    return {
        inner: value
        for name, part in shown_parts(state).items()
        for inner, value in by_path(part, f"{path}.{name}" if path else name, whole).items()
    }


def flattened(state: Any) -> dict[str, str]:
    return {path: cut(said(value)) for path, value in leaves(state).items()}


def leaves(state: Any) -> dict[str, Any]:
    return dict(_leaves(state, ""))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    is_marking = hasattr(type(value), "__parts__")
    if is_marking or record_fields(value):
        for name, part in shown_parts(value).items():
            if is_marking and name == "extra" and record_fields(part):
                # Beside a place's count, its notation keeps who is in it.
                yield from ((f"{path}{'.' * bool(path)}in {n}", v) for n, v in _leaves(part, ""))
            else:
                yield from _leaves(part, f"{path}.{name}" if path else name)
    elif type(value) is FrozenDict and 0 < len(value) <= _WIDEST_ARRAY and _has_names(value):
        for key, item in value.items():
            yield from _leaves(item, f"{path or 'state'}[{key_text(key)}]")
    elif _is_spread(value):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path or 'state'}[{index}]")
    else:
        yield path or "state", value


def _has_names(mapping: FrozenDict) -> bool:
    """Keys that are numbers tend to come and go, and would each leave a field behind."""
    return all(isinstance(key, str | enum.Enum) for key in mapping)


def _is_spread(value: Any) -> bool:
    """An array has a field for each item, and so has a tuple of records or collections."""
    if (
        not (isinstance(value, Array) or type(value) is tuple)
        or not 0 < len(value) <= _WIDEST_ARRAY
    ):
        return False
    return isinstance(value, Array) or all(isinstance(item, Collection) for item in value)


def said(value: Any, depth: int = _DEEPEST) -> str:
    """The same in every process. Long collections are cut, and say how long they are."""
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(value, float):
        short = f"{value:.12g}"  # A sum that has drifted must not look round.
        return repr(float(value)) if len(short) < 8 and float(short) != value else short
    if isinstance(value, int | str | None):
        return brief(value)
    if not depth:
        return "…"
    if record_fields(value) and not hasattr(value, "sample"):
        return _record(value, depth)
    if isinstance(value, Mapping) or (isinstance(value, Collection) and hasattr(value, "keys")):
        pairs = (f"{said(k, depth - 1)}: {said(v, depth - 1)}" for k, v in value.items())  # type: ignore[union-attr]
        return _listed(pairs, len(value), "{}")
    if isinstance(value, frozenset | set):
        return _listed(iter(sorted(said(item, depth - 1) for item in value)), len(value), "{}")
    if isinstance(value, Collection | tuple | list):
        items = (said(item, depth - 1) for item in value)  # type: ignore[union-attr]
        if isinstance(value, tuple) and len(value) == 1:
            return f"({next(items)},)"
        return _listed(items, len(value), "()" if isinstance(value, tuple) else "[]")
    return str(getattr(value, "__name__", None) or ADDRESS.sub("", brief(value)))


def said_state(state: Any) -> str:
    """A modeller's own class is shown as they would print it, and a notation's in its words."""
    if not hasattr(type(state), "__bookkeeping__"):
        return brief(state)
    return cut(said(state, _DEEPEST + 1), 2 * _LONGEST)


def _record(value: Any, depth: int) -> str:
    kind = type(value)
    if getattr(kind.__repr__, "__module__", None) == "verides.acd.lowering":  # A roll call.
        return repr(value)
    parts = shown_parts(value)
    if kind.__module__.startswith("verides.flow") and "token" in parts:
        return said(parts["token"], depth)  # The entity, without its place in a line.
    if kind.__name__ == "Token" and "entity" in parts:  # A flow's entity, with its steps' notes.
        entity = parts.pop("entity")
        parts = (
            shown_parts(entity) if record_fields(entity) is not None else {"entity": entity}
        ) | parts
        shown = (f"{n}={said(v, depth - 1)}" for n, v in parts.items() if v is not None)
        return f"entity({', '.join(shown)})"
    if kind.__module__.startswith("verides.flow"):
        parts = {name: part for name, part in parts.items() if part is not None}
    return f"{kind.__name__}({', '.join(f'{n}={said(v, depth - 1)}' for n, v in parts.items())})"


def _listed(items: Iterator[str], size: int, brackets: str) -> str:
    shown: list[str] = []
    for item in islice(items, _MOST_ITEMS):
        if shown and sum(map(len, shown)) + len(item) > _LONGEST - 40:
            break
        shown.append(item)
    more = [f"… {size:,} in all"] * (size > len(shown))
    return brackets[0] + ", ".join([*shown, *more]) + brackets[1]


def changes(before: Any, after: Any, path: str = "") -> Iterator[Change]:
    """The innermost fields in which two states differ."""
    if before is after:
        return
    alike = type(before) is type(after)
    if alike and record_fields(after):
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


def altered(path: str, before: Any, after: Any) -> str:
    """One field's change. Of a long collection, only what joined it or left it."""
    old, new = said(before), said(after)
    if len(old) + len(new) > _SHORT_CHANGE and all(map(is_line, (before, after))):
        earlier, later = Counter(map(said, before)), Counter(map(said, after))
        moves = [
            f"{verb} {_listed(items.elements(), items.total(), '  ').strip()}"
            for verb, items in (("loses", earlier - later), ("gains", later - earlier))
            if items
        ]
        if moves:
            return f"{path} {' and '.join(moves)} (now {len(after):,})"
    if old == new:  # They differ in what `said` leaves out.
        old, new = brief(before), brief(after)
    return f"{path}: {old} -> {new}"


def is_line(value: Any) -> bool:
    return isinstance(value, Collection | frozenset) and not hasattr(value, "keys")


def cut(text: str, longest: int = _LONGEST) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"
