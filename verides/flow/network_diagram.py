"""A queueing network: stations, and the chances of going between them."""

from __future__ import annotations

from attrs import evolve

from verides.drawing import Diagram, Edge, Node, Portrait, worded
from verides.drawing.queues import arrivals, station
from verides.flow.network import Plant
from verides.flow.routing import OUTSIDE


def portrait(plant: Plant) -> Portrait:
    counts = {"stations": len(plant.stations), "routes": sum(map(len, plant.routes))}
    counts |= {} if plant.population is None else {"population": plant.population}
    return Portrait("queueing network", counts, lambda: [_diagram(plant)])


def _in_order(plant: Plant) -> dict[int, int]:
    """Each station's turn in a breadth-first walk from the entrances."""
    walk = [at for at, each in enumerate(plant.stations) if each.gaps][:1] or [0]
    order: dict[int, int] = {}
    for start in (*walk, *range(len(plant.stations))):
        walk = [start]
        for at in walk:
            if at != OUTSIDE and at not in order:
                order[at] = len(order)
                walk += plant.routes[at]
    return order


def _diagram(plant: Plant) -> Diagram:
    nodes, edges, order = [], [], _in_order(plant)
    for at, (each, route) in enumerate(zip(plant.stations, plant.routes, strict=True)):
        if each.gaps:
            nodes.append(Node(("in", at), "text", "arrivals", arrivals(each.gaps)))
            edges.append(Edge(("in", at), at))
        nodes.append(station(at, each.name, each.servers, [worded(each.times)]))
        for to, chance in route.items():
            if to == OUTSIDE:
                nodes.append(Node(("out", at), "text", "leave"))
            head = ("out", at) if to == OUTSIDE else to
            edge = Edge(at, head, worded(float(chance)) * (len(route) > 1))
            goes_back = to != OUTSIDE and order[to] <= order[at]
            edges.append(evolve(edge, rank="around") if goes_back else edge)
    note = "" if plant.population is None else f"A closed network of {plant.population:,} jobs."
    return Diagram(plant.name, nodes, edges, notes=note)
