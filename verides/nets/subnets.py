"""Pieces of net that are written once, and joined through the places that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from attrs import evolve, field, frozen

from verides.authoring.mistakes import NotationError, vet_name
from verides.kernel.spelling import hint
from verides.nets.marking import is_attribute
from verides.nets.nodes import (
    HOOKS,
    Activity,
    Arcs,
    Place,
    Transition,
    listed_places,
    listed_transitions,
)

_FUNCTIONS = ("guard", "weight", "rate", "delay", "duration")


@frozen
class _Inside:
    """The whole marking, under the names that a subnet has for it."""

    whole: Any
    _places: ClassVar[Mapping[str, str]] = {}
    _transitions: ClassVar[Mapping[str, str]] = {}

    def __getitem__(self, place: str) -> Any:
        return self.whole[self._places[place]]

    def active(self, activity: str) -> Any:
        return self.whole.active(self._transitions[activity])

    def enabled(self, transition: str) -> Any:
        return self.whole.enabled(self._transitions[transition])

    @property
    def extra(self) -> Any:
        return self.whole.extra


@frozen(eq=False)
class Subnet:
    places: tuple[Place, ...] = field(default=(), converter=listed_places)
    transitions: tuple[Transition | Activity, ...] = field(default=(), converter=listed_transitions)

    def named(self, prefix: str, shared: Mapping[str, str] | Iterable[str] = ()) -> Subnet:
        """A copy whose names start with `prefix.`, except those of the places that it shares.

        `shared` lists such places, or gives the name that each has outside.
        """
        vet_name(prefix, "a subnet")
        listed = [shared] if isinstance(shared, str) else shared
        outer = dict(listed) if isinstance(listed, Mapping) else {name: name for name in listed}
        places = {place.name: f"{prefix}.{place.name}" for place in self.places}
        for name in outer.keys() - places.keys():
            raise NotationError(f"{prefix} has no place `{name}` to share.{hint(name, places)}")
        places |= outer
        transitions = {node.name: f"{prefix}.{node.name}" for node in self.transitions}
        rename = _Renaming(places, transitions)
        return Subnet(map(rename.place, self.places), map(rename.node, self.transitions))


class _Renaming:
    def __init__(self, places: Mapping[str, str], transitions: Mapping[str, str]) -> None:
        def reader(name: str) -> property:
            return property(lambda m: m[name])

        self.places, self.transitions = places, transitions
        body = {name: reader(name) for name in places if is_attribute(name) and name != "whole"}
        names = {"__slots__": (), "_places": places, "_transitions": transitions}
        self.inside = type("Marking", (_Inside,), body | names)

    def place(self, place: Place) -> Place:
        return evolve(place, name=self.places[place.name], label=None, position=None)

    def function(self, given: Any) -> Any:
        if not callable(given):
            return given
        inside: Callable[[Any], Any] = self.inside

        def renamed(m: Any, *more: Any) -> Any:
            return given(inside(m), *more)

        vars(renamed)["__renamed__"] = given, self.places, self.transitions  # For writing it out.
        return renamed

    def arcs(self, node: Transition | Activity, arcs: Arcs) -> Arcs:
        for end in arcs.keys() - self.places.keys():
            problem = f"{node.name} has an arc to `{end}`, which is not a place of its subnet."
            raise NotationError(problem + hint(end, self.places), node.place)
        renamed = {self.places[end]: self.function(weight) for end, weight in arcs.items()}
        if len(renamed) < len(arcs):
            raise NotationError(f"two arcs of {node.name} come to one shared place", node.place)
        return renamed

    def node(self, node: Any) -> Any:
        changes: dict[str, Any] = {
            key: self.arcs(node, getattr(node, key)) for key in ("inputs", "outputs", "inhibitors")
        }
        changes["resets"] = list(self.arcs(node, dict.fromkeys(node.resets, 1)))
        for key in (*_FUNCTIONS, *HOOKS):
            if hasattr(node, key):
                changes[key] = self.function(getattr(node, key))
        if isinstance(node, Activity):
            ways = node.branches
            changes["branches"] = [evolve(b, outputs=self.arcs(node, b.outputs)) for b in ways]
        return evolve(node, **changes, name=self.transitions[node.name], label=None, position=None)


def joined(whole: Subnet, parts: Iterable[Subnet]) -> Subnet:
    """Places of one name become one: as the whole declares it, or else as all its parts agree."""
    own, places = {place.name for place in whole.places}, dict[str, Place]()
    transitions = list(whole.transitions)
    for part in parts:
        if not isinstance(part, Subnet):
            raise NotationError(f"parts are a list of Subnet(places, transitions), not {part!r}")
        transitions += part.transitions
        for place in (place for place in part.places if place.name not in own):
            first = places.setdefault(place.name, place)
            if (first.tokens, first.capacity) != (place.tokens, place.capacity):
                raise NotationError(
                    f"the parts that share {place.name} give it different tokens or capacities. "
                    "Declare it among the whole net's places",
                    place.place,
                )
    return Subnet((*whole.places, *places.values()), transitions)
