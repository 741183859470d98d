"""CYCLONE networks in TOML."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from verides.cyclone import Combi, Con, Counter, Cyclone, Normal, Queue
from verides.kernel.model import Model
from verides.notations.expressions import Vocabulary
from verides.notations.markings import marking_names
from verides.notations.toml import phases
from verides.notations.toml.tables import Table, Value

_KINDS: dict[str, tuple[type, list[str], list[str]]] = {
    "queue": (Queue, [], ["units", "gen", "supply"]),
    "combi": (Combi, ["duration"], ["needs"]),
    "normal": (Normal, ["duration"], []),
    "con": (Con, ["n"], []),
    "counter": (Counter, [], ["quantity"]),
}
"""Each kind's class, the keys that it needs, and those that it may have."""
KEYS = (*_KINDS, "cycles", *phases.KEYS)


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    activities = [*top.within("combi"), *top.within("normal")]
    marking = marking_names([*top.within("queue"), *top.within("con")], (), activities, names)
    written = [(kind, *entry) for kind in _KINDS for entry in top.within(kind).items()]
    written.sort(key=lambda entry: entry[2].document.lines.get(entry[2].address, 0))
    whole = partial(Value.whole, names=names)
    known = {name for _, name, _ in written}

    def reference(value: Value) -> Any:
        if type(value.data) not in (str, int):
            raise value.misfit("the name or the number of an element")
        return value.data

    def successor(value: Value) -> Any:
        if not isinstance(value.data, dict):
            return reference(value)
        numbers = {key: int(key) for key in value.data if re.fullmatch("[0-9]{1,18}", key)}
        return {
            key if key in known else numbers.get(key, key): chance.number(names)
            for key, chance in value.entries().items()
        }

    def duration(value: Value) -> Any:
        term = value.term(marking)
        return term.value if term.is_constant else value.of_one(term)

    def element(kind: str, name: str, value: Value) -> Any:
        cls, needs, keys = _KINDS[kind]
        if kind == "queue" and not isinstance(value.data, dict):
            settings = {"units": whole(value)}
        else:
            table = value.table(
                [*keys, "to", "number"], needs=needs, title=f"{kind.upper()} {name}"
            )
            settings = table.read(
                **dict.fromkeys(("units", "gen", "n", "number"), whole),
                quantity=lambda each: each.number(names),
                supply=lambda each: each.truth(names),
                duration=duration,
                needs=lambda each: list(map(reference, each.one_or_more())),
                to=lambda each: list(map(successor, each.one_or_more())),
            )
        with value.blamed():
            return cls(name, **settings)

    def cycles(value: Value) -> Any:
        if isinstance(value.data, dict):
            return {name: whole(each) for name, each in value.entries().items()}
        return whole(value)

    elements = [element(*entry) for entry in written]
    with top.get("cycles", top.whole).blamed():
        constructor = partial(Cyclone, elements, **top.read(cycles=cycles), **keywords)
        return phases.built(constructor, top, names, marking)
