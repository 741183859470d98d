"""What the notations share that run in phases: end all that is due, then start all that can."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from attrs import evolve, field, frozen

from verides.authoring.addresses import by_address, changed, vet_addresses
from verides.authoring.keywords import CLAIMS, RUN_SETTINGS, run_settings, vet_keywords
from verides.authoring.mistakes import (
    NotationError,
    here,
    vet_time,
    written_at,
)
from verides.kernel.distributions import as_distribution
from verides.kernel.model import Model
from verides.nets.net import Claims, PetriNet
from verides.nets.nodes import Activity, Place, Transition

READINGS = (*CLAIMS, "averages")
"""The tables of functions of the marking that a modeller may add."""
_ENDED, _SCAN = "(ended)", "(scan)"


@frozen(kw_only=True, eq=False, repr=False)
class Phased:
    """The part of a description that is the same in each of these notations."""

    addresses: ClassVar[tuple[str, ...]]
    """The settings of a part that can be set from outside."""
    own_addresses: ClassVar[tuple[str, ...]] = ("may_deadlock",)

    parts: tuple[Any, ...]
    name: str = "model"
    settings: Mapping[str, Any] = field(factory=dict)
    """Keywords for an experiment."""
    readings: Mapping[str, Claims] = field(factory=dict)
    derived: Claims = field(factory=dict)
    may_deadlock: bool = False
    resolution: float | None = None
    place: str = field(factory=here)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {len(self.parts)} parts>"

    @cached_property
    def net(self) -> PetriNet:
        with written_at(self.place):
            return self.as_net()

    def as_net(self) -> PetriNet:
        raise NotImplementedError

    def lowered(self) -> Model[Any]:
        return self.net.lowered(origin=self)

    def net_from(
        self, places: Sequence[Place], ranks: Sequence[Sequence[Transition | Activity]], **own: Any
    ) -> PetriNet:
        """Each rank of transitions goes before the next. `own` has further fields of the net."""
        for kind, functions in (*self.readings.items(), ("derived", self.derived)):
            for name in own.get(kind, {}).keys() & functions.keys():
                raise NotationError(f'"{name}" is built in. Give yours another name')
            own[kind] = {**own.get(kind, {}), **functions}
        ranked = [
            evolve(each, priority=-rank) for rank, equals in enumerate(ranks) for each in equals
        ]
        tick = self.resolution if isinstance(self.resolution, int | float) else 1e-9
        if any(isinstance(each, Activity) and _may_take_no_time(each, tick) for each in ranked):
            places, ranked = [*places, Place(_ENDED, 1)], _gated(ranked)
        return PetriNet(
            places=places,
            transitions=ranked,
            name=self.name,
            resolution=self.resolution,
            automatic=False,
            counts_firings=False,
            **{"may_deadlock": self.may_deadlock, **own},
        )

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        own = {name: getattr(self, name) for name in self.own_addresses}
        return own | by_address(self.parts, self.addresses)

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)
        parts = tuple(changed(part, self.addresses, changes) for part in self.parts)
        own = {name: changes[name] for name in self.own_addresses if name in changes}
        return evolve(self, parts=parts, **own).lowered()


def fields_of(keywords: Mapping[str, Any], owner: str, *own: str) -> dict[str, Any]:
    """A constructor's keywords as the fields of a description."""
    direct = ("name", "derived", "may_deadlock", "resolution", *own)
    vet_keywords(owner, keywords, (*RUN_SETTINGS, *READINGS, *direct))
    for word, value in keywords.items():
        if word in (*READINGS, "derived") and not isinstance(value, Mapping):
            raise NotationError(f'{word} is a dict, as in {{"name": lambda m: ...}}, not {value!r}')
    return {word: keywords[word] for word in direct if word in keywords} | {
        "settings": run_settings(*map(keywords.get, RUN_SETTINGS)),
        "readings": {word: keywords[word] for word in READINGS if word in keywords},
    }


def vet_duration(name: str, duration: Any, arguments: Sequence[str]) -> None:
    if isinstance(duration, list | tuple):
        raise NotationError(
            f"the duration of {name} is a list. To take its values in turn, "
            f"write Sequence(values={list(duration)}, repeat=True)"
        )
    vet_time(f"the duration of {name}", duration, arguments)


def _may_take_no_time(activity: Activity, tick: float) -> bool:
    """A continuous draw takes at least a tick. Anything else is rounded."""
    law = as_distribution(activity.duration)
    if law is None:
        return bool(callable(activity.duration) or activity.duration < tick)
    return not law.continuous and law.low < tick


def _gated(movers: Sequence[Transition | Activity]) -> list[Transition | Activity]:
    """Have a scan run to its end before an activity of no duration ends.

    What is due goes before a late start, but not before an eager one. So the starts are made
    eager, and are held back from the first ending of a phase until a late step opens the scan.
    """

    def gated(mover: Transition | Activity) -> Transition | Activity:
        held = {**mover.inhibitors, _ENDED: 1}
        if isinstance(mover, Activity):
            return evolve(mover, eager=True, inhibitors=held, outputs={**mover.outputs, _ENDED: 1})
        return evolve(mover, late=False, inhibitors=held) if mover.late else mover

    scan = Transition(_SCAN, {_ENDED: lambda m: max(1, m[_ENDED])}, late=True)
    return [*map(gated, movers), scan]
