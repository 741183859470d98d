"""A whole IDEF0 model, as it was written."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from attrs import evolve, field, frozen

from verides.authoring.addresses import vet_addresses
from verides.authoring.constants import plain
from verides.authoring.keywords import CLAIMS, run_settings, vet_keywords
from verides.authoring.mistakes import NotationError, here
from verides.idef0 import readiness, syntax
from verides.idef0.boxes import Box, child_node, labels, numbered, refuse
from verides.idef0.diagrams import CONTEXT, Diagram, context, decomposition
from verides.idef0.firing import FlatModel, net_of
from verides.kernel.model import Model
from verides.nets import PetriNet

BY_LABEL = ("units", "arrivals", "stocks")
_UNTIMED = "No box has a time, so the diagrams are checked and there is nothing to simulate."


def _by_label(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise NotationError(f'expected a dict by label, as in {{"lathe": 2}}, not {given!r}')
    return {label: plain(given[label]) for label in labels(given.keys())}


def _bundles(given: Any) -> dict[str, tuple[str, ...]]:
    return {label: labels(parts) for label, parts in _by_label(given).items()}


@frozen(kw_only=True, eq=False)
class Hierarchy:
    """The `origin` of an IDEF0 model."""

    top: Box
    bundles: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=_bundles)
    """Arrows that fork into, or are joined from, arrows with other labels."""
    units: Mapping[str, float] = field(factory=dict, converter=_by_label)
    """How many there are of each mechanism."""
    arrivals: Mapping[str, Any] = field(factory=dict, converter=_by_label)
    """From outside: the rate of a Poisson stream, or a distribution of gaps."""
    stocks: Mapping[str, float] = field(factory=dict, converter=_by_label)
    """The items that wait at the start, on each branch of an arrow."""
    shared: tuple[str, ...] = field(default=(), converter=labels)
    """Arrows whose items go to one branch of a fork, and are not copied to all."""
    standing: tuple[str, ...] = field(default=(), converter=labels)
    """Controls that no box waits for, though some box makes them."""
    claims: Mapping[str, Mapping[str, Callable[..., Any]]] = field(factory=dict)
    averages: Mapping[str, Callable[..., Any]] = field(factory=dict)
    derived: Mapping[str, Callable[..., Any]] = field(factory=dict)
    settings: Mapping[str, Any] = field(factory=dict)
    """Keywords for an experiment."""
    name: str = "model"
    resolution: float | None = None
    place: str = field(factory=here)
    places: Mapping[tuple[str, str], str] = field(factory=dict)
    """Where a setting was given for a label, if a reader of files knows."""

    def place_of(self, setting: str, label: str) -> str:
        return self.places.get((setting, label), self.place)

    @cached_property
    def boxes(self) -> Mapping[str, Box]:
        """By node number, each parent before its children."""
        return dict(numbered(self.top))

    @cached_property
    def leaves(self) -> Mapping[str, Box]:
        return {node: box for node, box in self.boxes.items() if not box.children}

    @cached_property
    def diagrams(self) -> Mapping[str, Diagram]:
        """A-0, and then one for each box that has children."""
        inner = {n: decomposition(n, b, self.strands) for n, b in self.boxes.items() if b.children}
        return {CONTEXT: context(self.top, self.strands), **inner}

    def strands(self, label: str) -> tuple[str, ...]:
        if label not in self.bundles:
            return (label,)
        found = [label]
        for each in found:
            found += [part for part in self.bundles.get(each, ()) if part not in found]
        return tuple(each for each in found if each not in self.bundles)

    @property
    def is_timed(self) -> bool:
        return any(box.time is not None for box in self.leaves.values())

    @property
    def remarks(self) -> tuple[str, ...]:
        return (*syntax.remarks(self), *(() if self.is_timed else [_UNTIMED]))

    @cached_property
    def flat(self) -> FlatModel:
        """Its leaves and stores, once every rule has been checked."""
        refuse(syntax.bundle_faults(self))
        refuse([*syntax.faults(self), *readiness.setting_faults(self)])
        flat = FlatModel(self)
        if self.is_timed:
            refuse(readiness.supply_faults(flat))
        return flat

    @cached_property
    def net(self) -> PetriNet | None:
        flat = self.flat
        return net_of(flat) if self.is_timed else None

    def lowered(self) -> Model[Any]:
        if self.net:
            return self.net.lowered(origin=self)
        if any(self.claims.values()) or self.averages or self.derived:
            raise NotationError(
                "claims and measures are about a run: give each leaf a time", self.place
            )
        return Model(initial=None, name=self.name, origin=self)

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        times = {f"{n}.time": box.time for n, box in self.leaves.items() if box.time is not None}
        return times | {
            f"{label}.{setting}": value
            for setting in BY_LABEL
            for label, value in getattr(self, setting).items()
        }

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)

        def changed(node: str, box: Box) -> Box:
            children = [changed(child_node(node, n), c) for n, c in enumerate(box.children, 1)]
            return evolve(box, children=children, time=changes.get(f"{node}.time", box.time))

        tables: dict[str, Any] = {
            setting: {
                label: changes.get(f"{label}.{setting}", old)
                for label, old in getattr(self, setting).items()
            }
            for setting in BY_LABEL
        }
        return evolve(self, top=changed("A0", self.top), **tables).lowered()


def Idef0(
    top: Box,
    *,
    until: float | None = None,
    warmup: float | None = None,
    reps: int | None = None,
    **more: Any,
) -> Model[Any]:
    """The model of a hierarchy. Further keywords are claims, and the fields of `Hierarchy`."""
    if not isinstance(top, Box):
        raise NotationError(
            f"diagram A-0 has one Box, and the others are its children, not {top!r}"
        )
    known = [*CLAIMS, *BY_LABEL, "bundles", "shared", "standing", "averages", "derived"]
    vet_keywords("Idef0", more, [*known, "name", "resolution"])
    claims = {kind: more.pop(kind) for kind in CLAIMS if kind in more}
    settings = run_settings(until, warmup, reps)
    return Hierarchy(top=top, claims=claims, settings=settings, **more).lowered()
