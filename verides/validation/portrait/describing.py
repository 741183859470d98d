"""The model: its notation, parameters, rules and picture, and what its author says of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from attrs import evolve

from verides.drawing import Diagram, DrawingError, to_svg
from verides.drawing.layout import MOST_RANKED
from verides.kernel.fields import cut
from verides.kernel.plan import Plan, Rule
from verides.notations import Spec
from verides.showing.shown import Shown
from verides.validation.portrait.components import components
from verides.validation.portrait.definitions import definitions
from verides.validation.portrait.inputs import inputs
from verides.validation.portrait.parts import origin_of
from verides.validation.portrait.watching import opening
from verides.validation.provenance import typed

_MOST_EVENTS, _MOST_PAGES, _NODES_OF_A_PART = 40, 12, 48
_LARGEST_DRAWN = MOST_RANKED // 2
"""Nodes. A larger picture is slow to lay out, and cannot be read at the size of a page."""
_QUESTIONS = {
    "purpose": ("Purpose", "What question is the model to answer, and for what decision?"),
    "conditions": (
        "Conditions covered",
        "For what loads, periods and set-ups is it meant to hold?",
    ),
    "accuracy": ("Required accuracy", "How close must its answers be for that decision?"),
    "assumptions": ("Assumptions", "What does it assume of the real system, or leave out?"),
    "data": ("Data", "What data lie behind the inputs, and how were they cleaned and fitted?"),
    "limits": ("Limits", "What should it not be used for?"),
    "author": ("Author", "Who made it, and answers for it?"),
    "availability": ("Availability", "Where can a reader get the model, and on what terms?"),
}
_HORIZON = (
    "A run to a given time fires every event that is due up to and at that time, and then stops "
    "there. Time averages are closed at that time. What is still waiting or in progress is left "
    "unfinished: it counts in time averages, but not in what it has yet to record. "
    "A run also ends once nothing can fire, or when the model stops it. A warm-up clears "
    "the measures, and keeps the state and the calendar."
)
_UNTIMED = (
    "The model is untimed, so the clock does not move. A run ends after a given number of events, "
    "once nothing can fire, or when the model stops it."
)


def described(spec: Spec, kinds: Mapping[str, str]) -> dict[str, Any]:
    """`kinds` gives the kind of each measure that its experiments reported."""
    model, plan, shown = spec.model, spec.model.plan, Shown(spec)
    run = opening(model)
    return {
        "name": spec.name,
        "description": spec.description,
        "parameters": {name: typed(value) for name, value in spec.parameters.items()},
        "events": [rule.name for rule in sorted(plan.rules, key=lambda rule: rule.priority)],
        "time_unit": spec.time_unit,
        "resolution": 1 / plan.per_unit,
        "notation": shown.overview.notation,
        "counts": {name.replace("_", " "): n for name, n in shown.overview.counts.items() if n},
        "settings": list(_settings(spec)),
        "components": components(model),
        "tie_rule": _tie_rule(plan),
        "horizon_rule": _UNTIMED if plan.untimed else _HORIZON,
        **_diagrams(shown),
        **inputs(spec, run, None if origin_of(model) else shown.graph.program),
        **definitions(spec, kinds, run),
        "statements": [
            {"key": key, "title": title, "question": asks, "answers": [*getattr(spec.about, key)]}
            for key, (title, asks) in _QUESTIONS.items()
        ],
        "how_to_state": _how_to_state(spec),
    }


def _settings(spec: Spec) -> Iterator[dict[str, Any]]:
    for name, value in spec.parameters.items():
        is_changed = name in spec.changed
        default = spec.defaults.get(name, ...) if is_changed else value
        usual = None if default is ... else cut(typed(default))
        yield {"name": name, "value": cut(typed(value)), "default": usual, "changed": is_changed}


def _how_to_state(spec: Spec) -> str:
    suffix = spec.path.suffix.lower() if spec.path else ""
    if suffix == ".toml":
        return 'State these in the spec, in a table [about] with keys such as purpose = "...".'
    where = "the spec" if suffix == ".py" else "a Python spec that builds or loads this model"
    return f'State these in {where}, as about = {{"purpose": "...", "assumptions": ["..."]}}.'


def _tie_rule(plan: Plan) -> dict[str, Any]:
    timed = sorted((r for r in plan.rules if not r.when or r in plan.timers), key=_priority)
    stages: dict[str, Iterable[Iterable[Rule]]] = {
        "Immediate events that go first": plan.early,
        "Events that are due": [list(group) for _, group in groupby(timed, _priority)],
        "Immediate events": plan.late,
    }
    order = [_stage(title, groups) for title, groups in stages.items() if groups]
    said = ["Events at one instant fire one at a time, in the order listed."]
    if timed:
        said.append(
            "Due events of one priority go in the order in which they were scheduled, and an event "
            "that was scheduled with a priority of its own goes by that."
        )
    if plan.early or plan.late:
        said.append(
            "An immediate event fires once its condition holds and nothing above it can fire. "
            "Among those of one priority, a run picks at random by weight, and a proof covers "
            "every choice."
        )
    if not plan.untimed:
        said.append(
            f"Times are whole ticks of {1 / plan.per_unit:g}, so equal times are exactly equal."
        )
    return {"text": " ".join(said), "order": order}


def _priority(rule: Rule) -> int:
    return rule.priority


def _stage(title: str, groups: Iterable[Iterable[Rule]]) -> dict[str, Any]:
    shown, total = [], 0
    for group in groups:
        names = list(dict.fromkeys(name for rule in group for name in rule.titles))
        shown.append(names[: max(0, _MOST_EVENTS - total)])
        total += len(names)
    return {
        "stage": title,
        "events": [*filter(None, shown)],
        "omitted": max(0, total - _MOST_EVENTS),
    }


def _diagrams(shown: Shown) -> dict[str, Any]:
    drawn, notes = [], []
    try:
        pages = shown.pages
        notes += shown.notes
        if len(pages) > _MOST_PAGES:
            notes.append(f"These are the first {_MOST_PAGES} of {len(pages):,} pages.")
        for page in pages[:_MOST_PAGES]:
            if len(page.nodes) > _LARGEST_DRAWN or len(page.edges) > MOST_RANKED:
                whole, page = page, _part(page)
                notes.append(
                    f"The diagram shows {len(page.nodes):,} of {len(whole.nodes):,} nodes and "
                    f"{len(page.edges):,} of {len(whole.edges):,} edges, from where the model "
                    "starts. `verides show` can write all of it to a file."
                )
            drawn.append(_picture(page))
    except DrawingError as error:
        notes.append(f"{str(error).rstrip('.')}.")
    return {"diagrams": drawn, "diagram_notes": notes}


def _picture(page: Diagram) -> dict[str, Any]:
    svg = to_svg([page])
    width, height = map(float, re.findall(r' (?:width|height)="([\d.]+)"', svg[:200])[:2])
    return {"title": page.title, "svg": svg, "width": width, "height": height}


def _part(page: Diagram) -> Diagram:
    """The nodes nearest to its first one, which in a net holds tokens."""
    near: dict[Any, list[Any]] = {node.key: [] for node in page.nodes}
    for edge in page.edges:
        near[edge.tail].append(edge.head)
    for edge in page.edges:
        near[edge.head].append(edge.tail)
    kept: list[Any] = []
    for root in near:
        reached = [] if root in kept else [root]
        for key in reached:
            if len(kept) + len(reached) < _NODES_OF_A_PART:
                reached += [other for other in dict.fromkeys(near[key]) if other not in reached]
        kept += reached
        if len(kept) >= _NODES_OF_A_PART:
            break
    keys = set(kept[:_NODES_OF_A_PART])
    nodes = [evolve(node, position=None) for node in page.nodes if node.key in keys]
    edges: Sequence[Any] = [e for e in page.edges if e.tail in keys and e.head in keys]
    title = f"{page.title} (a part)"
    return evolve(page, title=title, nodes=nodes, edges=edges[: 2 * len(nodes)], is_laid_out=False)
