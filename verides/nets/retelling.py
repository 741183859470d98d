"""A counterexample in a net's own terms: by transition, and with what a dead marking lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from attrs import evolve

from verides.checking.trace import Step, Trace
from verides.display.words import some
from verides.kernel.fields import Change, is_line
from verides.kernel.places import Place
from verides.nets.marking import Marking
from verides.nets.net import NO_DEADLOCK, PetriNet
from verides.nets.nodes import Activity, Mover

_MOST_WANTS = 4
_MAY_BE_PROPER = (
    "No transition takes from the places that are marked. If that is how the net should end, "
    "give may_deadlock=true, and at_end claims for what must then hold."
)


def movers(net: PetriNet) -> dict[str, Mover]:
    """By the names of their events, which the kernel keeps in families."""
    return {
        verb + node.name: node
        for node in net.transitions
        for verb in (("start ", "end ") if isinstance(node, Activity) else ("",))
    }


def written(node: Mover) -> Place | None:
    file, _, line = node.place.rpartition(":")
    return Place(file, int(line)) if line.isdecimal() else None


def retold(net: PetriNet, trace: Trace) -> Trace:
    nodes = movers(net)
    trace = evolve(trace, steps=tuple(_step(step, nodes) for step in trace.steps))
    if trace.name.partition(":")[0] != NO_DEADLOCK or trace.name in net.invariants:
        return trace
    m = trace.moments[-1].after
    lines = [f"nothing can fire in {evolve(m, extra=None)!r}"]
    if wants := list(_wants(net, m)):
        lines += some(wants, _MOST_WANTS)
    elif trace.events and trace.name == NO_DEADLOCK and _is_drained(net, m):
        lines.append(_MAY_BE_PROPER)
    return evolve(trace, detail="\n".join(lines))


def _step(step: Step, nodes: Mapping[str, Mover]) -> Step:
    # A bare `extra` only orders what the counts already show.
    shown = (each for each in step.changes if each.path != "extra")
    step = step._replace(changes=tuple(map(_by_place, shown)))
    if (node := nodes.get(step.event)) is None:
        return step
    told = () if node.title == node.name else (f'{step.call} "{" ".join(node.title.split())}"',)
    return step._replace(place=written(node), told=told)


def _by_place(change: Change) -> Change:
    if change.path.startswith("extra.") and is_line(change.after):
        return change._replace(path=f"in {change.path.removeprefix('extra.')}")
    return change


def _fixed(arcs: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    return ((place, weight) for place, weight in arcs.items() if not callable(weight) and weight)


def _wants(net: PetriNet, m: Marking) -> Iterator[str]:
    """What holds up each transition for which some token waits."""
    for node in net.transitions:
        if not any(m[place] for place in node.inputs):
            continue
        short = [
            f"{n - m[place]} more in {place}" if n > 1 else place
            for place, n in _fixed(node.inputs)
            if m[place] < n
        ]
        full = [place for place, n in _fixed(node.inhibitors) if m[place] >= n]
        if short:
            yield f"{node.name} waits for {' and '.join(short)}"
        elif full:
            yield f"{node.name} is inhibited by {' and '.join(full)}"
        elif node.guard:
            with suppress(Exception):  # It may ask what only a running net can answer.
                if not node.guard(m):
                    yield f"the condition of {node.name} is false"


def _is_drained(net: PetriNet, m: Marking) -> bool:
    return not any(m[place] for node in net.transitions for place in node.inputs)
