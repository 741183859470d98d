"""IDEF0's rules. A fault leaves the model's meaning in doubt; a remark is about style."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from verides.authoring.paths import loop_in
from verides.display.words import counted
from verides.idef0.boxes import SIDES, Box, Fault
from verides.idef0.diagrams import Diagram
from verides.kernel.spelling import hint

if TYPE_CHECKING:
    from verides.idef0.hierarchy import Hierarchy

FEWEST, MOST = 3, 6


def bundle_faults(model: Hierarchy) -> Iterator[Fault]:
    for label, parts in model.bundles.items():
        if not parts:
            yield Fault(model.place_of("bundles", label), f"the bundle `{label}` has no parts")
    for label in loop_in(model.bundles)[:1]:
        yield Fault(model.place_of("bundles", label), f"the bundle `{label}` is part of itself")


def faults(model: Hierarchy) -> Iterator[Fault]:
    for node, box in model.boxes.items():
        problems = [*_of_box(box), *(_of_top(box) if node == "A0" else ())]
        yield from (Fault(box.place, f"{node} {box.name} {problem}") for problem in problems)
        if box.children:
            yield from _balance(model, model.diagrams[node])
    used = {label for box in model.boxes.values() for _, label in box.arrows()}
    used |= {label for box in model.boxes.values() for label in box.tunnel_up}
    used |= {part for parts in model.bundles.values() for part in parts}
    for label in model.bundles:
        if label not in used:
            problem = f"no arrow is labelled `{label}`.{hint(label, used)}"
            yield Fault(model.place_of("bundles", label), problem)


def _of_box(box: Box) -> Iterator[str]:
    if not box.controls:
        mend = "Make one of its inputs a control" if box.inputs else "Say what governs it"
        yield f"has no control, and every box needs one. {mend}"
    if not box.outputs:
        yield "has no output, and every box needs one"
    if box.call and box.children:
        yield f"calls {box.call} and also has children. Keep one way to detail it"
    if box.tunnel_up and not box.children:
        yield "has no child diagram for `tunnel_up`. Put that on the box above it"
    own = [label for _, label in box.arrows()]
    for label in box.tunnel_down:
        if label not in own:
            yield f"has no arrow `{label}` to tunnel.{hint(label, own)}"
    for label in box.tunnel_up:
        if label in own:
            yield f"shows `{label}`, so that is not tunnelled. Drop it from `tunnel_up`"


def _of_top(box: Box) -> Iterator[str]:
    for _, label in box.arrows("ICM"):
        if label in box.outputs:
            yield f"has `{label}` going in and coming out. Label the output for what it has become"


def _balance(model: Hierarchy, diagram: Diagram) -> Iterator[Fault]:
    parent = diagram.parent
    assert parent
    whole = f"{diagram.node} {parent.name}"
    carried = {
        (end.node, end.side if end.node or end.code else "", end.label, strand)
        for link in diagram.links
        for end in (link.source, link.target)
        for strand in link.strands
    }

    def loose(node: str | None, side: str, label: str) -> Iterator[tuple[str, str]]:
        for strand in model.strands(label):
            if (node, side, label, strand) not in carried:
                yield strand, f"`{strand}`" + f" (part of `{label}`)" * (strand != label)

    def near(strand: str, boxes: Iterable[Box], sides: str) -> str:
        known = {s for box in boxes for _, label in box.arrows(sides) for s in model.strands(label)}
        return hint(strand, sorted(known - {strand}))

    children = parent.children
    for side, label in parent.arrows():
        for strand, shown in () if label in parent.tunnel_down else loose(None, side, label):
            verb, sides = ("makes", "O") if side == "O" else ("uses", "ICM")
            mend = near(strand, children, sides) or " Connect it, or list it in `tunnel_down`."
            code = parent.code(side, label)
            problem = f"has the {SIDES[side]} {shown} as {code}, which no child {verb}"
            yield Fault(parent.place, f"{whole} {problem}.{mend}")
    for label in parent.tunnel_up:
        if all(label != own for _, own in parent.arrows()):
            for strand, shown in loose(None, "", label):
                problem = f"{whole} has {shown} in `tunnel_up`, but no child has that arrow."
                yield Fault(parent.place, problem + near(strand, children, "ICOM"))
    for node, box in diagram.boxes.items():
        for side, label in box.arrows():
            for strand, shown in loose(node, side, label):
                fate, theirs, ours = (
                    ("goes", "ICM", "O") if side == "O" else ("comes from", "O", "ICM")
                )
                mend = near(strand, [parent], ours) or near(strand, children, theirs)
                if any(strand in model.strands(each) for each in parent.tunnel_down):
                    mend = f" It is in the `tunnel_down` of {diagram.node}: drop it there."
                mend = (
                    mend or f" Add it to {diagram.node}, or to the `tunnel_up` of {diagram.node}."
                )
                problem = f"has the {SIDES[side]} {shown}, which {fate} nowhere"
                yield Fault(box.place, f"{node} {box.name} {problem}.{mend}")


def remarks(model: Hierarchy) -> Iterator[str]:
    uses = Counter(box.name for box in model.boxes.values())
    for node, box in model.boxes.items():
        if (count := len(box.children)) and not FEWEST <= count <= MOST:
            boxes = counted(count, "box", "boxes")
            yield f"Diagram {node} has {boxes}, where IDEF0 asks for {FEWEST} to {MOST}."
        if box.call in (node, box.name):
            yield f"{node} {box.name} calls itself."
    for name in (name for name, count in uses.items() if count > 1):
        nodes = [node for node, box in model.boxes.items() if box.name == name]
        yield f"{' and '.join(nodes)} are each named {name}."
