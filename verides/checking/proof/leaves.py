"""The leaves of the state and of events' arguments, with their names and all their tags."""

import inspect
import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from verides.compiler.ir import Scalar
from verides.compiler.layout import Layout, Leaf
from verides.compiler.program import Event
from verides.compiler.shapes import Many, Shape, Union, parts_of

UNUSED = "unused"


def leaves_of(layout: Layout) -> list[Leaf]:
    """A tag inside a variant that is not in use is zero, which may be none of its own values."""
    return _padded(layout.shape, layout.leaves)


def _padded(shape: Shape, leaves: Sequence[Leaf]) -> list[Leaf]:
    padded = []
    for leaf, (part, optional) in zip(leaves, _places(shape, False), strict=True):
        if isinstance(part, Many):
            leaf = evolve(leaf, columns=tuple(_padded(part.item, leaf.columns)))
        elif leaf.tags and optional:
            leaf = evolve(leaf, tags={0: UNUSED} | leaf.tags)
        padded.append(leaf)
    return padded


def _places(shape: Shape, optional: bool) -> Iterator[tuple[Shape, bool]]:
    """The shape behind each leaf, and whether that lies within a variant."""
    if isinstance(shape, Scalar | Many | Union):
        yield shape, optional
    if not isinstance(shape, Many):
        for part in parts_of(shape):
            yield from _places(part, optional or isinstance(shape, Union))


def argument_leaves(event: Event) -> list[Leaf]:
    """Named after the event's parameters."""
    parameters = list(inspect.signature(event.rule.function).parameters.values())[2:]
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]

    def spelt(found: re.Match[str]) -> str:
        position = int(found[1])
        return names[position] if position < len(names) else f"args[{position}]"

    def renamed(leaf: Leaf) -> Leaf:
        name = re.sub(r"\[(\d+)\]", spelt, leaf.name, count=1)
        return evolve(leaf, name=name, columns=tuple(map(renamed, leaf.columns)))

    return [renamed(leaf) for leaf in leaves_of(event.arguments)]
