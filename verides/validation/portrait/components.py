"""Tables of what a model is made of, in the terms of its notation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import attrs

from verides.drawing import worded
from verides.flow.timetable import Timetable
from verides.kernel.distributions import as_distribution
from verides.kernel.fields import cut, flattened
from verides.kernel.model import Model
from verides.validation.portrait.parts import notation_of, origin_of, settings

MOST_ROWS = 30
_TITLES: Mapping[str, tuple[str, tuple[str, ...]]] = {
    "flow.sources.Source": ("Entities", ()),
    "flow.resources.Pool": ("Resources", ("units", "order", "room")),
    "flow.resources.Stock": ("Stocks", ("level", "capacity", "order")),
    "flow.resources.Variable": ("Variables", ("initial",)),
    "flow.steps.Seize": ("Requests", ()),
    "flow.network.Station": ("Stations", ("service", "servers")),
    "nets.nodes.Place": ("Places", ("tokens",)),
    "nets.nodes.Transition": ("Transitions", ()),
    "nets.nodes.Activity": ("Activities", ()),
    "acd.parts.Entity": ("Entities", ("number",)),
    "acd.parts.Queue": ("Queues", ("order",)),
    "acd.parts.Activity": ("Activities", ()),
    "cyclone.elements.Queue": ("Queues", ("units",)),
    "cyclone.elements.Combi": ("Activities that wait for units", ()),
    "cyclone.elements.Normal": ("Activities that start at once", ()),
    "cyclone.elements.Con": ("Consolidations", ()),
    "cyclone.elements.Counter": ("Counters", ("quantity",)),
    "idef0.boxes.Box": ("Activities", ()),
    "notations.kendall.queue.Queue": ("Queue", ("servers", "capacity", "population", "discipline")),
    "notations.kendall.queue.Traffic": ("Customers", ()),
}
"""By class: the title of its table, and the settings that are shown even at their defaults."""
_UNSHOWN = frozenset(
    ("name", "label", "position", "place", "steps", "children", "classes", "notation", "settings")
) | {"reneged", "balked", "lost", "tunnel_down", "tunnel_up"}
_QUEUE_RULES = {
    "flow.chart": "A queue serves the lowest priority number first, and equals in its own order.",
    "flow.network": "Each station has one queue with no limit, served first come, first served.",
    "acd.cycles": "A queue is first in, first out, unless it is listed with another order.",
}
_WORDS = {
    "fifo": "first in, first out",
    "lifo": "last in, first out",
    "random": "at random",
}


def components(model: Model[Any]) -> list[dict[str, Any]]:
    origin = origin_of(model)
    things: dict[type, dict[Any, Any]] = {}
    shared = {
        thing.name: thing for thing in getattr(origin, "shared", ()) if attrs.has(type(thing))
    }
    for each in settings(origin):
        kind, thing = type(each.record), each.record
        if _key(kind) in _TITLES:
            if type(shared.get(getattr(thing, "name", None))) is kind:
                thing = shared[thing.name]  # It stands in for any of its name in a step.
            things.setdefault(kind, {})[id(thing)] = thing
    order = list(_TITLES)
    kinds = sorted(things, key=lambda kind: order.index(_key(kind)))
    tables = [_of_things(kind, list(things[kind].values())) for kind in kinds]
    if isinstance(units := getattr(origin, "units", None), Mapping) and units:
        tables.append(_table("Resources", ["name", "units"], [*units.items()], _cells))
    if routes := getattr(origin, "routes", None):
        names = [station.name for station in origin.stations]
        onward = [{names[to]: chance for to, chance in row.items()} for row in routes]
        rows = [(name, row or "leaves") for name, row in zip(names, onward, strict=True)]
        tables.append(_table("Routes", ["name", "next, with its chance"], rows, _cells))
    if rule := _QUEUE_RULES.get(notation_of(model)):
        tables.append(_table("Queue rule", ["rule"], [[rule]], list))
    if tables:
        return tables
    state = list(flattened(model.initial).items())
    tables = [_table("State", ["field", "at first"], state, list)]
    return [*tables, _table("Events", ["event", "fires"], model.plan.rules, _event)]


def _key(kind: type) -> str:
    return f"{kind.__module__.removeprefix('verides.')}.{kind.__name__}"


def _table(
    title: str, columns: list[str], things: Sequence[Any], row: Callable[[Any], Iterable[str]]
) -> dict[str, Any]:
    rows = [[cut(cell) for cell in row(thing)] for thing in things[:MOST_ROWS]]
    return {"title": title, "columns": columns, "rows": rows, "omitted": len(things) - len(rows)}


def _cells(values: Iterable[Any]) -> Iterator[str]:
    return map(_said, values)


def _of_things(kind: type, things: list[Any]) -> dict[str, Any]:
    title, always = _TITLES[_key(kind)]
    fields = [
        each.name
        for each in attrs.fields(kind)
        if each.name in always
        or (each.name not in _UNSHOWN and any(_is_set(t, each) for t in things[:MOST_ROWS]))
    ]
    named = ["name"] * any(getattr(thing, "name", None) for thing in things)
    columns = [*named, *sorted(fields, key=lambda name: name != "needs")]
    headings = [name.replace("_", " ") for name in columns]
    return _table(title, headings, things, lambda t: (_setting(t, name) for name in columns))


def _is_set(thing: Any, field: attrs.Attribute[Any]) -> bool:
    value = getattr(thing, field.name)
    is_empty = value is None or (isinstance(value, Mapping | tuple) and not value)
    return not is_empty and value is not field.default and value != field.default


def _setting(thing: Any, name: str) -> str:
    value = getattr(thing, name)
    if name in ("order", "discipline") and isinstance(value, str):
        return _WORDS.get(value, value)
    if name == "needs" and all(type(need) is tuple for need in value):
        value = {pool.name: units for pool, units in value}
    if name in ("inputs", "outputs", "controls", "mechanisms", "needs") and hasattr(value, "items"):
        return ", ".join(key if n == 1 else f"{key} ({_said(n)})" for key, n in value.items())
    return _said(value)


def _said(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return ", ".join(f"{_said(key)}: {_said(item)}" for key, item in islice(value.items(), 12))
    if isinstance(value, tuple | list):
        return ", ".join([*map(_said, value[:12]), *["…"] * (len(value) > 12)])
    if isinstance(value, Timetable):
        spans = [
            f"{worded(v)} from {worded(t)}" for t, v in zip(value.times, value.values, strict=True)
        ]
        again = f"; again every {worded(value.period)}" if value.period < math.inf else ""
        return ", ".join(spans[:6]) + f", … {len(spans):,} in all" * (len(spans) > 6) + again
    if attrs.has(type(value)) and as_distribution(value) is None and not callable(value):
        fields = [f for f in attrs.fields(type(value)) if f.name not in _UNSHOWN]
        given = (f"{f.name}={_setting(value, f.name)}" for f in fields if _is_set(value, f))
        return f"{type(value).__name__}({', '.join(given)})"
    return worded(value)


def _event(rule: Any) -> list[str]:
    title, when = rule.title, rule.when
    if when is None:
        return [title, "when it has been scheduled"]
    timer = "as soon as" if when.after is None else f"after {worded(when.after)}, while"
    family = "" if when.over is None else f", for each of {when.over:,} members"
    return [title, f"{timer} {worded(when.guard)}{family}"]
