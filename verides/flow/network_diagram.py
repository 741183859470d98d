"""A queueing network: stations, and the chances of going between them."""

from __future__ import annotations

from attrs import evolve

from verides.drawing import Diagram, Edge, Node, Overview, worded
from verides.drawing.queues import arrivals, station
from verides.flow.network import QueueingNetwork
from verides.flow.routing import OUTSIDE


def overview(network: QueueingNetwork) -> Overview:
    counts = {"stations": len(network.stations), "routes": sum(map(len, network.routes))}
    counts |= {} if network.population is None else {"population": network.population}
    return Overview("queueing network", counts, lambda: [_diagram(network)])


def _in_order(network: QueueingNetwork) -> dict[int, int]:
    """Each station's turn in a breadth-first walk from the entrances."""
    walk = [at for at, each in enumerate(network.stations) if each.gaps][:1] or [0]
    order: dict[int, int] = {}
    for start in (*walk, *range(len(network.stations))):
        walk = [start]
        for at in walk:
            if at != OUTSIDE and at not in order:
                order[at] = len(order)
                walk += network.routes[at]
    return order


def _diagram(network: QueueingNetwork) -> Diagram:
    nodes, edges, order = [], [], _in_order(network)
    for at, (each, route) in enumerate(zip(network.stations, network.routes, strict=True)):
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
    note = "" if network.population is None else f"A closed network of {network.population:,} jobs."
    return Diagram(network.name, nodes, edges, notes=note)
