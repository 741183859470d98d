"""The five kinds of element. Each vets itself where it is written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import field, frozen

from verides.authoring.mistakes import (
    NotationError,
    vet_chances,
    vet_number,
)
from verides.authoring.parts import Part
from verides.kernel.events import wrapped
from verides.nets.phases import vet_duration

Reference = str | int
"""An element's name or number."""
EITHER = "a name, a number, a list of them, or chances such as {'good': 0.9, 'bad': 0.1}"


def _listed(given: Any) -> tuple[Any, ...]:
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    return tuple(_reference(each) for each in ((given,) if is_one else given))


def _reference(given: Any) -> Any:
    return given.name if isinstance(given, Element) else given


def _vet_reference(setting: str, given: Any, wanted: str) -> None:
    if isinstance(given, bool) or not isinstance(given, str | int):
        raise NotationError(f"{setting} is {wanted}, not {given!r}")


@frozen(eq=False)
class Element(Part):
    to: tuple[Any, ...] = field(default=(), converter=_listed, kw_only=True)
    """Its successors. A unit goes to each, and to one from each dict of chances."""
    number: int | None = field(default=None, kw_only=True)
    """By default, one more than that of the element listed before it."""

    def _vet(self) -> None:
        if self.number is not None:
            vet_number(f"the number of {self.name}", self.number, whole=True)
        for successor in self.to:
            if isinstance(successor, Mapping):
                self._vet_chances(successor)
            else:
                _vet_reference(f"`to` of {self.name}", successor, EITHER)

    def _vet_chances(self, chances: Mapping[Any, Any]) -> None:
        for successor, chance in chances.items():
            _vet_reference(f"`to` of {self.name}", successor, EITHER)
            vet_number(f"the chance of the arc from {self.name} to {successor}", chance)
        mend = ". For a unit along every arc, list the successors without chances"
        vet_chances(f"of the arcs from {self.name}", chances.values(), mend)

    @property
    def kind(self) -> str:
        return type(self).__name__.upper()

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}"


@frozen(eq=False)
class Queue(Element):
    """Holds idle units until a COMBI can use them."""

    units: int = 0
    """At the start. GEN does not multiply these."""
    gen: int = field(default=1, kw_only=True)
    """Each unit that arrives becomes so many."""
    supply: bool = field(default=False, kw_only=True)
    """Whether it holds the work to be done, so that to run out of it is no deadlock."""

    def _vet(self) -> None:
        super()._vet()
        vet_number(f"the number of units in {self.name}", self.units, whole=True)
        vet_number(f"GEN of {self.name}", self.gen, least=1, whole=True)
        if any(isinstance(successor, Mapping) for successor in self.to):
            raise NotationError(
                f"the arcs from {self.title} have no chances: of the COMBIs that can start, the "
                "lowest number wins. Put the chances on the activity before it, into two QUEUEs"
            )


@frozen(eq=False)
class Work(Element):
    duration: Any = field(converter=wrapped)
    """A number, a distribution, or a function of the marking that gives either."""

    def _vet(self) -> None:
        super()._vet()
        vet_duration(self.name, self.duration, ["m"])


@frozen(eq=False)
class Normal(Work):
    """Starts for every unit that reaches it."""


@frozen(eq=False)
class Combi(Work):
    """Starts whenever each QUEUE before it holds a unit, and takes one from each."""

    needs: tuple[Reference, ...] = field(default=(), converter=_listed, kw_only=True)

    def _vet(self) -> None:
        super()._vet()
        for queue in self.needs:
            _vet_reference(f"`needs` of {self.name}", queue, "a QUEUE, or a list of them")


@frozen(eq=False)
class Con(Element):
    """Passes one unit on for every `n` that arrive, and keeps the remainder."""

    n: int

    def _vet(self) -> None:
        super()._vet()
        vet_number(f"the n of CON {self.name}", self.n, least=1, whole=True)


@frozen(eq=False)
class Counter(Element):
    """Counts the units that pass. Each is a cycle, which produces `quantity`."""

    quantity: float = 1

    def _vet(self) -> None:
        super()._vet()
        vet_number(f"the quantity of {self.name}", self.quantity)
