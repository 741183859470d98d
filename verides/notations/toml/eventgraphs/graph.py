"""A whole event graph in TOML: its state, vertices, claims and measures."""

from __future__ import annotations

from typing import Any

from verides.authoring.keywords import CLAIMS
from verides.authoring.mistakes import vet_number
from verides.eventgraph import Cancel, Edge, EventGraph, Vertex
from verides.eventgraph.changes import OfMeasure, walk
from verides.eventgraph.graph import first_value
from verides.eventgraph.vetting import vet_variable
from verides.files.inputs import MOST_ITEMS
from verides.kernel.model import Model
from verides.kernel.values import PriorityQueue, Queue, Stack
from verides.notations.expressions import Vocabulary
from verides.notations.expressions.folding import spend
from verides.notations.toml.eventgraphs.formulas import Scope
from verides.notations.toml.eventgraphs.statements import Statements
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table, Value, vet_field

KEYS = ("vertex", "state", *CLAIMS, "averages", "derived", "start_time", "resolution")
_ORDERS = {"fifo": Queue, "lifo": Stack, "priority": PriorityQueue}
_EDGES = {"to": ("after", "priority"), "cancel": (), "cancel_all": ()}


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    state = {name: _variable(name, value, names) for name, value in top.within("state").items()}
    scope = Scope(names, list(state), list(top.within("vertex")))
    vertices = [_vertex(name, value, scope) for name, value in top.within("vertex").items()]
    formulas = top.by_kind((*CLAIMS, "averages"), scope.standing)
    derived = Derived(top.within("derived"), names)
    numbers = top.read(**dict.fromkeys(("start_time", "resolution"), lambda v: v.number(names)))
    with top["vertex"].blamed():
        model = EventGraph(
            state, vertices, **formulas, derived=derived.functions, **numbers, **keywords
        )
    changes = (change for vertex in vertices for change in walk(vertex.changes))
    derived.vet([*formulas["averages"], *(c.measure for c in changes if isinstance(c, OfMeasure))])
    return model


def _variable(name: str, value: Value, names: Vocabulary) -> Any:
    if name in names.values:
        raise value.refusal(f"`{name}` is a variable and also a parameter: rename one")
    with value.blamed():
        first = first_value(
            _queue(value, names) if isinstance(value.data, dict) else value.constant(names)
        )
        vet_variable(name, first, value.place)
    vet_field(name, value, "a variable")
    return first


def _queue(value: Value, names: Vocabulary) -> Any:
    table = value.table(["holds", "capacity", "copies"], needs=["queue"])
    kind = _ORDERS[table["queue"].choice("order", _ORDERS)]
    sizes = {key: table[key].whole(names) for key in ("capacity", "copies") if key in table}
    for key, size in sizes.items():
        vet_number(key, size, whole=True)
    if sizes.get("copies", 0) > MOST_ITEMS:
        raise table["copies"].misfit(f"at most {MOST_ITEMS:,}")
    spend(sizes.get("copies", 0))
    items = table["holds"].constant(names) if "holds" in table else ()
    if not isinstance(items, tuple):
        raise table["holds"].misfit("a list of items")
    queue = kind(capacity=sizes.get("capacity"))
    for item in items:
        queue = queue.push(item)
    return [queue] * sizes["copies"] if "copies" in sizes else queue


def _vertex(name: str, value: Value, scope: Scope) -> Vertex:
    table = value.table(["parameters", "do", "edges", "priority"])

    def listed(key: str) -> list[Value]:
        return table[key].one_or_more() if key in table else []

    parameters = [each.text() for each in listed("parameters")]
    texts = list(map(Statements, listed("do")))
    own = [name for text in texts for name in text.assigned if name not in scope.parameters.values]
    scope = scope.plus([*parameters, *own])
    changes = [change for text in texts for change in text.changes(scope)]
    edges = [_edge(each, scope) for each in listed("edges")]
    priority = table.read(priority=lambda each: each.number(scope.parameters))
    with value.blamed():
        return Vertex(name, changes, edges, parameters=parameters, **priority)


def _edge(value: Value, scope: Scope) -> Edge | Cancel:
    if isinstance(value.data, str):
        with value.blamed():
            return Edge(value.data)
    word = next((word for word in _EDGES if word in value.entries()), "to")
    title = "an edge" if word == "to" else "a cancelling edge"
    table = value.table(["args", "when", *_EDGES[word]], needs=[word], title=title)
    options = table.read(
        args=lambda given: [scope.of_value(each) for each in given.one_or_more()],
        when=scope.figure,
        **dict.fromkeys(("after", "priority"), scope.of_value),
    )
    with value.blamed():
        if word == "to":
            return Edge(table[word].text(), **options)
        return Cancel(table[word].text(), **options, all=word == "cancel_all")
