"""Positions and routes from Graphviz, which sees only sizes and never a user's text.

It runs in a process of its own, since nothing else can stop it or survive its crashing.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from attrs import evolve

from verides.drawing.curves import straight
from verides.drawing.diagram import Diagram, DrawingError, Edge, Point
from verides.drawing.lettering import extent, lettered
from verides.drawing.shapes import room_for, size_of
from verides.libraries import not_installed

SECONDS = 20
INSTEAD = "Write a .dot file, which needs no layout, or show a smaller instance"
_SCRIPT = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.read())
sys.stdout.buffer.write(graph.draw(format="json0", prog=sys.argv[1]))
"""


def in_ranks(diagram: Diagram, gap: float) -> Diagram:
    """With positions, and with routes that run from centre to centre."""
    found = _run("dot", "\n".join(_ranked(diagram, gap)), diagram)
    placed = _with_positions(diagram, found)
    centres = {node.key: node.position or 0 for node in placed.nodes}
    routes = {int(edge["id"]): edge for edge in found.get("edges", ())}

    def routed(number: int, edge: Edge) -> Edge:
        given, start, end = routes[number], centres[edge.tail], centres[edge.head]
        route = tuple(map(_point, given.get("pos", "").split())) or straight(start, end)
        if edge.rank == "backward" and "pos" in given:
            route = route[::-1]
        if abs(route[0] - start) > 2:  # It began at a port.
            route = straight(start, route[0])[:-1] + route
        if abs(route[-1] - end) > 2:
            route += straight(route[-1], end)[1:]
        return evolve(edge, route=route, label_at=_point(given["lp"]) if "lp" in given else None)

    return evolve(placed, edges=[routed(*each) for each in enumerate(diagram.edges)])


def by_springs(diagram: Diagram) -> Diagram:
    """With positions only. This is the quicker for a large graph."""
    numbers = {node.key: number for number, node in enumerate(diagram.nodes)}
    lines = ['strict graph { overlap=vpsc; sep="+10"; splines=none; mode=sgd; maxiter=20; start=1;']
    lines += ['node [shape=box, fixedsize=true, label=""]; edge [len=2];']
    lines += [f"{n} [{_sized(room_for(node))}];" for n, node in enumerate(diagram.nodes)]
    lines += [f"{numbers[edge.tail]} -- {numbers[edge.head]};" for edge in diagram.edges]
    text = "\n".join([*lines, "}"])
    return _with_positions(diagram, _run("neato", text, diagram))


def _ranked(diagram: Diagram, gap: float) -> Iterator[str]:
    numbers = {node.key: number for number, node in enumerate(diagram.nodes)}
    spines = {node.spine: number for number, node in enumerate(diagram.nodes)}
    stations = {node.key for node in diagram.nodes if node.shape == "station"}
    yield f"digraph {{ rankdir={'TB' if diagram.downward else 'LR'}; nslimit=20;"
    yield f"nodesep={0.45 if diagram.downward else 0.3}; ranksep={gap / 72:.2f};"
    yield 'node [shape=box, fixedsize=true, label=""];'
    yield "edge [dir=none, headclip=false, tailclip=false];"
    for number, node in enumerate(diagram.nodes):
        room = room_for(node)
        shape = (
            ", shape=ellipse" if room == size_of(node) and node.shape in ("oval", "ring") else ""
        )
        group = "" if node.spine is None else f", group={spines[node.spine]}"
        yield f"{number} [{_sized(room)}{shape}{group}];"
    for number, edge in enumerate(diagram.edges):
        ends = [f"{numbers[edge.tail]}", f"{numbers[edge.head]}"]
        if edge.rank == "level":
            yield f"{{ rank=same; {ends[0]}; {ends[1]}; }}"
        ends[0] += ":e" * (edge.tail in stations)
        ends[1] += ":w" * (edge.head in stations)
        settings = [f"id={number}", *["weight=0"] * (edge.rank == "backward")]
        if edge.label:
            room = extent(lettered("", edge.label)) + (12 + 8j) + edge.is_conditional * (8 + 8j)
            size = f'WIDTH="{room.real:.0f}" HEIGHT="{room.imag:.0f}"'
            cells = 'BORDER="0" CELLPADDING="0" CELLSPACING="0"><TR><TD></TD></TR>'
            settings.append(f'label=<<TABLE FIXEDSIZE="TRUE" {size} {cells}</TABLE>>')
        order = reversed(ends) if edge.rank == "backward" else ends
        yield f"{' -> '.join(order)} [{', '.join(settings)}];"
    yield "}"


def _sized(size: Point) -> str:
    return f"width={size.real / 72:.3f}, height={size.imag / 72:.3f}"


def _point(text: str) -> Point:
    x, y = text.split(",")
    return complex(float(x), -float(y))


def _with_positions(diagram: Diagram, found: Any) -> Diagram:
    at = {each["name"]: _point(each["pos"]) for each in found["objects"] if "pos" in each}
    nodes = [evolve(node, position=at[str(n)]) for n, node in enumerate(diagram.nodes)]
    return evolve(diagram, nodes=nodes)


def _run(program: str, text: str, diagram: Diagram) -> Any:
    if not find_spec("pygraphviz"):
        raise DrawingError(f"{not_installed('pygraphviz')}. A .dot file needs no layout")
    command = [sys.executable, "-P", "-c", _SCRIPT, program]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        raise DrawingError(
            f"{diagram.title} was not laid out within {SECONDS} s. {INSTEAD}"
        ) from None
    if done.returncode or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = said or f"status {done.returncode}"
        raise DrawingError(f"Graphviz could not lay out {diagram.title} ({reason}). {INSTEAD}")
    return json.loads(done.stdout)
