"""IDEF0 in TOML. Each box is a table under its node number, which gives the hierarchy."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from attrs import evolve

from verides.authoring.keywords import CLAIMS
from verides.idef0 import Box
from verides.idef0.boxes import Fault, child_node, labels, refuse
from verides.idef0.hierarchy import BY_LABEL, Hierarchy
from verides.kernel.model import Model
from verides.notations.expressions import ExpressionError, Term, Vocabulary, varying
from verides.notations.spec import not_among
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table, Value

_LISTS = ("shared", "standing")
KEYS = ("box", "bundles", *BY_LABEL, *_LISTS, *CLAIMS, "averages", "derived", "resolution")
_SIDES = ("inputs", "controls", "outputs", "mechanisms")
_TUNNELS = ("tunnel_down", "tunnel_up")
_NODE = re.compile(r"A0|A([1-9]|\([1-9][0-9]{1,3}\)){1,30}")


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    places = {
        (key, label): v.place
        for key in (*BY_LABEL, "bundles")
        for label, v in top.within(key).items()
    }
    for key in top.keys() & set(_LISTS):
        places |= {(key, each.text()): each.place for each in top[key].one_or_more()}
    tables: dict[str, Any] = {
        key: {label: value.constant(names) for label, value in top.within(key).items()}
        for key in BY_LABEL
    }
    tables |= top.read(**dict.fromkeys(_LISTS, _labels), resolution=lambda v: v.number(names))
    name = keywords["name"]
    with top["box"].blamed():
        bare = Hierarchy(
            top=_top(top["box"], names),
            bundles={label: _labels(value) for label, value in top.within("bundles").items()},
            settings={key: value for key, value in keywords.items() if key != "name"},
            name=name,
            places=places,
            **tables,
        )
        seen = evolve(names, lookups=_lookups(bare))
        claims = top.by_kind((*CLAIMS, "averages"), lambda value: value.of_one(value.figure(seen)))
        derived = Derived(top.within("derived"), names)
        averages = claims.pop("averages")
        model = evolve(bare, claims=claims, averages=averages, derived=derived.functions).lowered()
    derived.vet([*(each.name for each in model.plan.averages), *model.counts, *model.derived])
    return model


def _labels(value: Value) -> tuple[str, ...]:
    with value.blamed():
        return labels([each.text() for each in value.one_or_more()])


def _top(boxes: Value, names: Vocabulary) -> Box:
    left = boxes.entries()
    for node, value in left.items():
        if not _NODE.fullmatch(node):
            raise value.refusal(
                f"`{node}` is not a node number. The top box is [box.A0], its children are A1, A2 "
                "and so on, and theirs are A11, A12. What it does goes under `name`"
            )
    if "A0" not in left:
        raise boxes.refusal("the top box is missing: add [box.A0]")

    def built(node: str) -> Box:
        value, children = left.pop(node), list[Box]()
        while (child := child_node(node, len(children) + 1)) in left:
            children.append(built(child))
        return _box(value, children, names)

    top = built("A0")
    gap = "lacks its parent or a sibling before it. Number each diagram's boxes from 1, with no gap"
    refuse(Fault(value.place, f"{node} {gap}") for node, value in left.items())
    return top


def _box(value: Value, children: list[Box], names: Vocabulary) -> Box:
    def numbers(given: Value) -> dict[str, float]:
        return {label: each.number(names) for label, each in given.entries().items()}

    table = value.table([*_SIDES, "call", *_TUNNELS, "time", "chances", "priority"], needs=["name"])
    options = table.read(
        **dict.fromkeys(_SIDES, lambda v: numbers(v) if isinstance(v.data, dict) else _labels(v)),
        **dict.fromkeys(_TUNNELS, _labels),
        **dict.fromkeys(("name", "call"), Value.text),
        time=lambda given: given.constant(names),
        chances=numbers,
        priority=lambda given: given.number(names),
    )
    with value.blamed():
        return Box(children=children, **options)


def _lookups(model: Hierarchy) -> dict[str, Callable[[str], Term]]:
    flat = model.flat

    def tokens(kind: str, known: Collection[str], name: str) -> Term:
        if name not in known:
            raise ExpressionError(not_among(kind, name, known))
        return varying(lambda m: m[name])

    def active(name: str) -> Term:
        title = flat.titles.get(name, name)
        if title not in flat.titles.values():
            raise ExpressionError(not_among("leaf", name, [*flat.titles, *flat.titles.values()]))
        return varying(lambda m: m.active(title))

    return {
        "waiting": partial(tokens, "queue", [s.name for s in flat.limited if not s.is_pool]),
        "free": partial(tokens, "counted mechanism", [s.name for s in flat.limited if s.is_pool]),
        "active": active,
    }
