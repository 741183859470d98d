"""A CYCLONE network as a frozen description, with its drawing rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from attrs import evolve, frozen

from verides.authoring.constants import flattened
from verides.authoring.mistakes import NotationError, vet_number, vet_unique, written_at
from verides.authoring.paths import loop_in
from verides.cyclone import balance, lists, lowering
from verides.cyclone.elements import Combi, Con, Counter, Element, Queue, Reference
from verides.experiments.listings import Listing
from verides.experiments.tracing import Trace
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.nets import PetriNet
from verides.nets.phases import Phased, fields_of

E = TypeVar("E", bound=Element)


class Arc(NamedTuple):
    source: str
    target: str
    chance: float | None = None
    choice: int | None = None
    """Of the arcs from one source that have the same `choice`, a unit takes one."""


@frozen(kw_only=True, eq=False, repr=False)
class Operation(Phased):
    """The `origin` of a CYCLONE model."""

    addresses = ("units", "gen", "duration", "n", "quantity")
    own_addresses = ("cycles", "may_deadlock")

    cycles: Any = None
    """How many units the COUNTER counts before a run stops, or a dict of that by COUNTER."""

    @cached_property
    def elements(self) -> Mapping[str, Element]:
        """By name, in order of number. Each has a number here."""
        vet_unique(self.parts, "elements")
        numbered: dict[int, Element] = {}
        number = 0
        for element in self.parts:
            number = number + 1 if element.number is None else element.number
            if number in numbered:
                raise NotationError(
                    f"{element.name} and {numbered[number].name} both have the number {number}. "
                    "Give one another `number`",
                    element.place,
                )
            numbered[number] = evolve(element, number=number)
        return {numbered[number].name: numbered[number] for number in sorted(numbered)}

    def every(self, kind: type[E]) -> list[E]:
        return [each for each in self.elements.values() if isinstance(each, kind)]

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        """A QUEUE's `to` and a COMBI's `needs` may say the same, which is one arc."""
        found: list[Arc] = []
        for element in self.elements.values():
            own = list(self._written(element))
            ends = [(arc.source, arc.target) for arc in own]
            for source, target in ends:
                if ends.count((source, target)) > 1:
                    raise NotationError(
                        f"there are two arcs from {source} to {target}. To make several units of "
                        "one, use GEN; to make one of several, use CON",
                        element.place,
                    )
            found += own
        return tuple(dict.fromkeys(found))

    def _written(self, element: Element) -> Iterator[Arc]:
        for reference in element.needs if isinstance(element, Combi) else ():
            yield self._arc(element, self._found(reference, element), element)
        for choice, successor in enumerate(element.to):
            if isinstance(successor, Mapping):
                for reference, chance in successor.items():
                    arc = self._arc(element, element, self._found(reference, element))
                    yield arc._replace(chance=chance, choice=choice)
            else:
                yield self._arc(element, element, self._found(successor, element))

    def _found(self, reference: Reference, within: Element) -> Element:
        for element in self.elements.values():
            if reference in (element.name, element.number):
                return element
        mend = hint(str(reference), self.elements)
        problem = f"{within.title} refers to `{reference}`, but there is no such element.{mend}"
        raise NotationError(problem, within.place)

    @staticmethod
    def _arc(within: Element, source: Element, target: Element) -> Arc:
        if isinstance(source, Queue) and not isinstance(target, Combi):
            raise NotationError(
                f"{source.title} leads to {target.title}, but a QUEUE feeds only COMBIs. "
                "Put a COMBI between them, or leave the QUEUE out",
                within.place,
            )
        if isinstance(target, Combi) and not isinstance(source, Queue):
            raise NotationError(
                f"{source.title} leads to {target.title}, but a COMBI follows only QUEUEs. "
                f"Put a QUEUE between them, or make {target.name} a NORMAL",
                within.place,
            )
        return Arc(source.name, target.name)

    def before(self, element: Element) -> list[str]:
        return [arc.source for arc in self.arcs if arc.target == element.name]

    def after(self, element: Element) -> list[Arc]:
        return [arc for arc in self.arcs if arc.source == element.name]

    @cached_property
    def limits(self) -> Mapping[str, int]:
        """The cycles at which a run stops, by COUNTER."""
        counters = [counter.name for counter in self.every(Counter)]
        if self.cycles is None:
            return {}
        if not counters:
            raise NotationError(
                "`cycles` needs a COUNTER to count them. Add one, or stop by `until`"
            )
        if not isinstance(self.cycles, Mapping) and len(counters) > 1:
            example = {counters[0]: self.cycles}
            raise NotationError(f"there are several COUNTERs, so say which: cycles={example}")
        limits = self.cycles if isinstance(self.cycles, Mapping) else {counters[0]: self.cycles}
        for name, limit in limits.items():
            if name not in counters:
                raise NotationError(f"there is no COUNTER `{name}`.{hint(str(name), counters)}")
            vet_number("cycles", limit, least=1, whole=True)
        return limits

    def _vet(self) -> None:
        for element in self.elements.values():
            if not self.before(element) and (problem := self._unfed(element)):
                raise NotationError(problem, element.place)
        if not self.every(Combi):
            raise NotationError("nothing can start: a network needs a COMBI with a QUEUE before it")
        instant = {
            each.name: self.before(each) for each in (*self.every(Con), *self.every(Counter))
        }
        if loop := loop_in(instant):
            problem = f"the loop {' -> '.join(loop)} takes no time. Put an activity in it"
            raise NotationError(problem, self.elements[loop[0]].place)

    def _unfed(self, element: Element) -> str | None:
        if isinstance(element, Combi):
            return f"{element.title} has no QUEUE before it. Name one in its `needs`"
        if not isinstance(element, Queue):
            return f"no arc leads to {element.title}. Name it in another element's `to`"
        if not self.after(element):
            return f"{element.title} has no arcs. Name it in a COMBI's `needs`"
        if not element.units:
            return f"{element.title} is empty, and no arc leads to it. Give it `units`, or an arc"
        if element.gen > 1:
            return (
                f"GEN multiplies the units that arrive, and none can arrive at {element.title}. "
                f"Drop `gen`, and give it {element.units * element.gen} units"
            )
        return None

    def as_net(self) -> PetriNet:
        self._vet()
        return lowering.net_for(self)

    def lowered(self) -> Model[Any]:
        with written_at(self.place):
            is_counted = bool(self.limits) and not self.settings.keys() & {"until", "condition"}
        if not is_counted:
            return self.net.lowered(origin=self)
        # The model stops itself. The condition only keeps the default length from applying.
        return evolve(self, settings={**self.settings, "condition": _never}).lowered()

    def tables(self, trace: Trace) -> dict[str, Listing]:
        return lists.tables(self, trace)

    def diagnosis(self) -> list[str]:
        """Notes for `check`."""
        return balance.remarks(self)


def _never(state: object) -> bool:
    return False


def Cyclone(*elements: Element | Iterable[Element], **keywords: Any) -> Model[Any]:
    """The model of a CYCLONE network.

    A run stops at the time `until` or after so many `cycles`, whichever comes first. The other
    keywords are `warmup`, `reps`, `name`, `may_deadlock`, `resolution`, claims and measures.
    """
    parts = tuple(flattened(elements))
    for part in parts:
        if not isinstance(part, Element):
            raise NotationError(
                f"a Cyclone takes Queue, Combi, Normal, Con and Counter, not {part!r}"
            )
    return Operation(parts=parts, **fields_of(keywords, "Cyclone", "cycles")).lowered()
