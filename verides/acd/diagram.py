"""An activity cycle diagram: circles for queues, boxes for activities, a colour for each cycle."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from verides.acd.cycles import Cycles, Leg
from verides.acd.parts import Activity
from verides.drawing import Diagram, Edge, Node, Overview, worded


def overview(cycles: Cycles) -> Overview:
    counts = {
        "entity_types": len(cycles.entities),
        "queues": len(cycles.owners),
        "activities": len(cycles.activities),
    }
    return Overview("activity cycle diagram", counts, lambda: [_diagram(cycles)])


def _diagram(cycles: Cycles) -> Diagram:
    tones = {name: tone for tone, name in enumerate(cycles.entities)}
    queues = [_queue(cycles, name, tones[owner.name]) for name, owner in cycles.owners.items()]
    legs = [leg for legs in cycles.legs.values() for leg in legs]
    legs.sort(key=lambda leg: tones[leg.entity.name])
    edges = [edge for leg in legs for edge in _arrows(leg, tones[leg.entity.name])]
    nodes = [*queues, *map(_activity, cycles.activities.values())]
    return Diagram(cycles.name, nodes, edges, legend=tones)


def _queue(cycles: Cycles, name: str, tone: int) -> Node:
    held = cycles.owners[name].initial.get(name, 0)
    if held == math.inf:
        return Node(name, "circle", name, mark="∞", tone=tone)
    queue = cycles.queues[name]
    order = queue.order if queue.priority is None else f"by {worded(queue.priority)}"
    return Node(name, "circle", name, order * (order != "fifo"), tokens=held, tone=tone)


def _activity(activity: Activity) -> Node:
    details = [worded(activity.duration), f"when {worded(activity.when)}" * bool(activity.when)]
    return Node(("activity", activity.name), "box", activity.name, details)


def _arrows(leg: Leg, tone: int) -> Iterator[Edge]:
    activity, number = ("activity", leg.activity), f"{leg.number}" * (leg.number > 1)
    yield Edge(leg.source, activity, number, tone=tone)
    for target in leg.targets:
        odds = f"p = {worded(leg.rule.get(target, 0))}" if isinstance(leg.rule, Mapping) else ""

        yield Edge(
            activity,
            target,
            [number, odds],
            tone=tone,
            line="solid" if len(leg.targets) == 1 else "dashed",
        )
