"""A net as a frozen description, and `Net`, which makes a model of one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from attrs import evolve, field, fields_dict, frozen

from verides.authoring.addresses import by_address, changed, vet_addresses
from verides.authoring.functions import placed
from verides.authoring.keywords import run_settings, vet_keywords
from verides.authoring.mistakes import NotationError, here, vet_unique, written_at
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.nets.game import LEVELS, lower
from verides.nets.marking import row_names
from verides.nets.moves import Move, moves_of
from verides.nets.nodes import (
    Activity,
    Mover,
    Place,
    Transition,
    listed_places,
    listed_transitions,
)
from verides.nets.subnets import Subnet, joined

NO_DEADLOCK = "no deadlock"
Claims = Mapping[str, Callable[..., Any]]
_ADDRESSES = ("tokens", "capacity", "rate", "delay", "duration", "weight", "servers", "priority")


@frozen(kw_only=True, eq=False, repr=False)
class PetriNet:
    """The `origin` of a net's model. Claims, averages and stop rules take a marking."""

    places: tuple[Place, ...] = field(converter=listed_places)
    transitions: tuple[Transition | Activity, ...] = field(converter=listed_transitions)
    name: str = "model"
    settings: Mapping[str, Any] = field(factory=dict)
    """Keywords for an experiment."""
    invariants: Claims = field(factory=dict)
    settled: Claims = field(factory=dict)
    at_end: Claims = field(factory=dict)
    always: Claims = field(factory=dict)
    sometimes: Claims = field(factory=dict)
    recoverable: Claims = field(factory=dict)
    averages: Claims = field(factory=dict)
    levels: Claims = field(factory=dict)
    """Another notation's own averages. They only add up tokens, so `check` passes them over."""
    derived: Claims = field(factory=dict)
    counts: Iterable[str] = ()
    stop: Claims = field(factory=dict)
    """A run ends after a firing that makes one of these true."""
    extra: Any = None
    """The first value of whatever the hooks keep beside the tokens."""
    may_deadlock: bool = False
    automatic: bool = True
    """Whether to measure tokens, throughputs and active instances."""
    counts_firings: bool = True
    """A notation whose hooks keep totals in its own words turns this off."""
    resolution: float | None = None
    place: str = field(factory=here)

    def __attrs_post_init__(self) -> None:
        vet_unique(self.places, "places")
        vet_unique(self.transitions, "transitions")
        for name in self.levels.keys() & self.averages.keys():
            raise NotationError(f'"{name}" is built in. Give yours another name', self.place)
        for node in self.transitions:
            self._vet_arcs(node)

    def _vet_arcs(self, node: Mover) -> None:
        for end, _ in node.arcs():
            if self.row_of.get(end, len(self.places)) >= len(self.places):
                mend = hint(end, [place.name for place in self.places])
                problem = f"{node.name} has an arc to `{end}`, which is not a place.{mend}"
                raise NotationError(problem, node.place)
        if isinstance(node, Activity):
            if any(place.name == f"active.{node.name}" for place in self.places):
                raise NotationError(f"active.{node.name} cannot also name a place", node.place)
            for outputs in (node.outputs, *(branch.outputs for branch in node.branches)):
                for end in outputs:
                    if self.row_of[end] in self.capacities:
                        raise NotationError(
                            f"{end} has a capacity, but {node.name} cannot wait for room when it "
                            "ends. Keep the free room as tokens in a place that it takes from",
                            node.place,
                        )

    def __repr__(self) -> str:
        return (
            f"<Net {self.name!r}: {len(self.places)} places, {len(self.transitions)} transitions>"
        )

    @cached_property
    def activities(self) -> tuple[Activity, ...]:
        return tuple(node for node in self.transitions if isinstance(node, Activity))

    @cached_property
    def is_timed(self) -> bool:
        return any(isinstance(node, Activity) or node.is_timed for node in self.transitions)

    @cached_property
    def rows(self) -> tuple[str, ...]:
        """What a marking counts: each place's tokens, then each activity's instances."""
        return row_names((p.name for p in self.places), (a.name for a in self.activities))

    @cached_property
    def row_of(self) -> Mapping[str, int]:
        return {name: row for row, name in enumerate(self.rows)}

    @cached_property
    def initial(self) -> tuple[int, ...]:
        return tuple(place.tokens for place in self.places) + (0,) * len(self.activities)

    @cached_property
    def capacities(self) -> Mapping[int, int]:
        return {row: p.capacity for row, p in enumerate(self.places) if p.capacity is not None}

    @cached_property
    def moves_by_name(self) -> Mapping[str, tuple[Move, ...]]:
        return {node.name: tuple(moves_of(self, node)) for node in self.transitions}

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        return tuple(move for moves in self.moves_by_name.values() for move in moves)

    def lowered(self, origin: Any = None) -> Model[Any]:
        """Its model. Another notation passes its own description, with this as its `net`."""
        with written_at(self.place):
            return lower(self, self if origin is None else origin)

    def linear(self, model: Model[Any]) -> Any:
        """Its model as a system of counters, for the checker."""
        from verides.nets.linear import system_of

        return system_of(self, model)

    def retold(self, trace: Any) -> Any:
        from verides.nets.retelling import retold  # Only a check needs it.

        return retold(self, trace)

    def changes_for_check(self, model: Model[Any]) -> dict[str, Any]:
        """A run just ends at a dead marking, but `check` holds one against the net.

        The averages of tokens cannot fail, so they are not worth a property each.
        """

        can_go_on = placed(lambda s: False, self.place)
        own = {*self.levels, *(LEVELS if self.automatic else ())} - self.averages.keys()
        return {
            "at_end": ({} if self.may_deadlock else {NO_DEADLOCK: can_go_on}) | dict(model.at_end),
            "averages": {name: f for name, f in model.averages.items() if name not in own},
        }

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        nodes = (*self.places, *self.transitions)
        return {"may_deadlock": self.may_deadlock} | by_address(nodes, _ADDRESSES)

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)
        return evolve(
            self,
            places=[changed(place, _ADDRESSES, changes) for place in self.places],
            transitions=[changed(node, _ADDRESSES, changes) for node in self.transitions],
            may_deadlock=changes.get("may_deadlock", self.may_deadlock),
        ).lowered()


def net_of(model: Model[Any]) -> PetriNet | None:
    """The net from which a model was made, in this notation or another."""
    net = getattr(model.origin, "net", model.origin)
    return net if isinstance(net, PetriNet) else None


def the_net(given: PetriNet | Model[Any]) -> PetriNet:
    given = getattr(given, "model", given)  # Of a spec.
    net = net_of(given) if isinstance(given, Model) else given
    if not isinstance(net, PetriNet):
        raise NotationError(f"expected a Petri net or its model, not {given!r}")
    return net


def Net(
    places: Iterable[Place] | Mapping[str, int] = (),
    transitions: Iterable[Transition | Activity] = (),
    *,
    parts: Iterable[Subnet] = (),
    until: float | None = None,
    warmup: float | None = None,
    reps: int | None = None,
    **more: Any,
) -> Model[Any]:
    """The model of a Petri net. Further keywords are the fields of `PetriNet`."""
    vet_keywords("Net", more, fields_dict(PetriNet))
    whole = joined(Subnet(places, transitions), parts)
    nodes: dict[str, Any] = {"places": whole.places, "transitions": whole.transitions}
    return PetriNet(**nodes, settings=run_settings(until, warmup, reps), **more).lowered()
