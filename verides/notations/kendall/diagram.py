"""A single queue, with where its customers come from and go."""

from __future__ import annotations

import math

from attrs import evolve

from verides.drawing import Diagram, Edge, Node, Overview, worded
from verides.drawing.curves import rounded
from verides.drawing.queues import arrivals, station
from verides.drawing.shapes import size_of
from verides.notations.kendall.queue import Queue

_LOST = 4


def overview(queue: Queue) -> Overview:
    sizes = {"servers": queue.servers, "capacity": queue.capacity, "population": queue.population}
    counts = {name: int(size) for name, size in sizes.items() if size < math.inf}
    counts["classes"] = len(queue.classes)
    return Overview("Kendall queue", counts, lambda: [_diagram(queue)])


def _diagram(queue: Queue) -> Diagram:
    several = len(queue.classes) > 1
    details = [
        f"class {number}: " * several + worded(each.service)
        for number, each in enumerate(queue.classes, 1)
    ]
    room = f", capacity {worded(queue.capacity)}" * (queue.capacity < math.inf)
    centre = station("queue", "service", queue.servers, [*details, queue.discipline + room])
    front, back = size_of(centre).real / 2, -size_of(centre).real / 2
    nodes, edges = [evolve(centre, position=0, side=-1j)], []
    for number, each in enumerate(queue.classes, 1):
        at = complex(-290, 64 * (number - (len(queue.classes) + 1) / 2))
        if queue.population < math.inf:
            name = f"population of {worded(queue.population)}"
            node = evolve(station(number, name, math.inf, [worded(each.arrival)]), side=-1j)
            drop = 130j if queue.abandonment_rate or queue.capacity < queue.population else 50j
            corners = [front, front + 40, front + 40 + drop, at - 50 + drop, at - 50, at - 18]
            edges.append(Edge("queue", number, route=rounded(corners)))
        else:
            name = f"class {number}" if several else "arrivals"
            node = Node(number, "text", name, arrivals(each.arrival))
        nodes.append(evolve(node, position=at))
        corners = [at + size_of(node).real / 2, complex(-170, at.imag), -170, back]
        edges.append(Edge(number, "queue", route=rounded(corners)))
    if queue.population == math.inf:
        nodes.append(Node("served", "text", "served", position=140))
        edges.append(Edge("queue", "served", route=rounded([front, 110])))
    losses = []
    if queue.capacity < queue.population:
        losses.append(("turned away", "when full", -130 + 0j))
    if queue.abandonment_rate:
        losses.append(("abandon", f"rate {worded(queue.abandonment_rate)} each", -20 + 13j))
    for name, reason, start in losses:
        nodes.append(Node(name, "text", name, reason, position=start.real + 80j))
        route = rounded([start, start.real + 58j])
        edges.append(Edge("queue", name, line="dashed", tone=_LOST, route=route))
    return Diagram(queue.notation, nodes, edges, is_laid_out=True)
