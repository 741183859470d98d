"""An activity's box, with the labels of its arrows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from attrs import field, frozen

from verides.authoring.constants import flattened
from verides.authoring.mistakes import NotationError, here, vet_name, vet_number
from verides.kernel.places import shown

SIDES = {"I": "input", "C": "control", "O": "output", "M": "mechanism"}


class Fault(NamedTuple):
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{shown(self.place)}: {self.problem}"


class Idef0Error(NotationError):
    """Every fault that was found, one to a line."""

    def __init__(
        self, problem: str, place: str | None = None, faults: Iterable[Fault] = ()
    ) -> None:
        super().__init__(problem, place)
        self.faults = tuple(faults)


def refuse(found: Iterable[Fault]) -> None:
    if faults := list(dict.fromkeys(found)):
        lines = [faults[0].problem, *map(str, faults[1:])]
        lines += [f"{len(faults)} faults in all"] * (len(faults) > 1)
        raise Idef0Error("\n".join(lines), faults[0].place, faults)


def labels(given: Any) -> tuple[str, ...]:
    listed = tuple(flattened(given))
    for label in listed:
        vet_name(label, "an arrow")
        if listed.count(label) > 1:
            raise NotationError(
                f"`{label}` is listed twice. For two at a time, give it an amount of 2"
            )
    return listed


def _amounts(given: Any) -> dict[str, int]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(labels(given), 1)
    for label in labels(given.keys()):
        if isinstance(given[label], float) and 0 < given[label] < 1:
            raise NotationError(
                f"the amount of `{label}` is a whole number. Odds go under `chances`"
            )
        vet_number(f"the amount of `{label}`", given[label], least=1, whole=True)
    return {label: int(amount) for label, amount in given.items()}


def _boxes(given: Any) -> tuple[Box, ...]:
    listed = tuple(flattened(given))
    for each in listed:
        if not isinstance(each, Box):
            raise NotationError(f"a box's children are a list of Box(...), not {each!r}")
    return listed


@frozen(eq=False)
class Box:
    """An activity. Each side takes a label, a list of them, or `{label: amount}`."""

    name: str
    inputs: Mapping[str, int] = field(default=(), converter=_amounts, kw_only=True)
    controls: Mapping[str, int] = field(default=(), converter=_amounts, kw_only=True)
    outputs: Mapping[str, int] = field(default=(), converter=_amounts, kw_only=True)
    mechanisms: Mapping[str, int] = field(default=(), converter=_amounts, kw_only=True)
    call: str | None = field(default=None, kw_only=True)
    """The box, in this model or another, that details this one."""
    children: tuple[Box, ...] = field(default=(), converter=_boxes, kw_only=True)
    tunnel_down: tuple[str, ...] = field(default=(), converter=labels, kw_only=True)
    """Arrows of this box that its child diagram does not show."""
    tunnel_up: tuple[str, ...] = field(default=(), converter=labels, kw_only=True)
    """Boundary arrows of its child diagram that this box does not show."""
    time: Any = field(default=None, kw_only=True)
    chances: Mapping[str, float] = field(factory=dict, kw_only=True)
    """Of these outputs, an activation makes just one."""
    priority: int = field(default=0, kw_only=True)
    """Of boxes that compete, the lowest starts first, and then the first in node order."""
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        vet_name(self.name, "a box")
        if self.call is not None:
            vet_name(self.call, "the one box that a box calls")
        if not isinstance(self.chances, Mapping):
            raise NotationError(
                f"chances gives each of some outputs its odds, not {self.chances!r}"
            )

    def side(self, letter: str) -> Mapping[str, int]:
        return dict(
            zip(SIDES, (self.inputs, self.controls, self.outputs, self.mechanisms), strict=True)
        )[letter]

    def arrows(self, sides: str = "ICOM") -> Iterator[tuple[str, str]]:
        """The side and the label of each."""
        return ((side, label) for side in sides for label in self.side(side))

    def code(self, side: str, label: str) -> str:
        """The ICOM code that this arrow has in the child diagram."""
        return f"{side}{list(self.side(side)).index(label) + 1}"


def child_node(parent: str, number: int) -> str:
    """A tenth box is in brackets, lest it read as a child of the first."""
    return ("A" if parent == "A0" else parent) + (str(number) if number < 10 else f"({number})")


def numbered(box: Box, node: str = "A0") -> Iterator[tuple[str, Box]]:
    yield node, box
    for number, child in enumerate(box.children, 1):
        yield from numbered(child, child_node(node, number))
