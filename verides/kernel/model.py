"""A model: a first state, events, and what must hold and be measured."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from types import MappingProxyType
from typing import Any, Generic, TypeAlias, TypeVar

from attrs import evolve, field, frozen

from verides.display.words import printable, some
from verides.kernel.effects import AnyEvent, Effect
from verides.kernel.errors import ModelError
from verides.kernel.events import When
from verides.kernel.families import Each
from verides.kernel.plan import DEFAULT_BURST_LIMIT, Plan
from verides.kernel.planning import make_plan
from verides.kernel.records import record_class
from verides.kernel.sets import as_kept
from verides.kernel.statistics import Measure, Measures

S = TypeVar("S")
Listed: TypeAlias = AnyEvent | When


def _named(entries: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(entries, Mapping) or not all(isinstance(name, str) for name in entries):
        raise ModelError(f'expected a dict from names, as in {{"name": ...}}, not {entries!r}')
    return MappingProxyType(dict(entries))


def _names(names: Iterable[str]) -> Sequence[str]:
    given = None if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)
    if given is None or not all(isinstance(name, str) for name in given):
        raise ModelError(f'counts is a list of names, as in ["lost"], not {names!r}')
    return given


def _listed(entries: Sequence[Any]) -> Sequence[Any]:
    if isinstance(entries, Effect) or not isinstance(entries, Iterable):
        raise ModelError(f"events and start are lists: put {entries!r} in square brackets")
    return tuple(entries)


@frozen(kw_only=True, eq=False, repr=False)
class Model(Generic[S]):
    """A discrete-event model over immutable states of type `S`.

    A claim is a function of the state. It may take a second parameter, `pending`, and ask
    `pending(event, *leading)` how many such events are in the calendar (or, with `paused=True`,
    how many are paused).
    """

    initial: S = field(converter=as_kept)
    events: Sequence[Listed | tuple[Listed, ...]] = field(default=(), converter=_listed)
    """In order of priority. Events in an inner tuple share one priority."""
    start: Sequence[Effect] = field(default=(), converter=_listed)
    invariants: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that hold at the start and after every event."""
    settled: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that hold whenever nothing more can fire at the current instant."""
    at_end: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that hold when nothing can ever fire again."""
    always: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that every run keeps true. Only `check` asks about them, so they end no run."""
    sometimes: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that some run makes true."""
    recoverable: Mapping[str, Callable[..., object]] = field(factory=dict, converter=_named)
    """Claims that can be made true again from wherever a run has got to."""
    averages: Mapping[str, Callable[[S], float] | Each] = field(factory=dict, converter=_named)
    counts: Sequence[str] = field(default=(), converter=_names)
    """Totals that are reported as 0, and not left out, until something adds to them."""
    derived: Mapping[str, Callable[[Measures], float | Measure]] = field(
        factory=dict, converter=_named
    )
    """Measures computed from the others of a run, and from those derived before them."""
    parts: Mapping[str, Model[Any]] = field(factory=dict, converter=_named)
    """Models that live in the state's fields of the same names."""
    resolution: float | None = None
    """The length of a tick; 1e-9 unless given."""
    start_time: float = 0.0
    burst_limit: int = DEFAULT_BURST_LIMIT
    """How many new events one instant may hold before it counts as a zero-delay loop."""
    name: str = "model"
    origin: Any = None
    """The description in another notation from which it was made. No run depends on it."""
    _inherited: Any = None
    """The origin of the model of which this is an `evolve`."""
    is_as_made: bool = field(init=False)
    """Whether nothing has been changed since it was given its origin."""

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "is_as_made", self.origin is not self._inherited)
        object.__setattr__(self, "_inherited", self.origin)
        _ = self.kept, self.plan  # A faulty model is refused here, where it is written.

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self)

    @cached_property
    def kept(self) -> dict[object, Any]:
        """What engines have made of it. Here it lasts as long as the model, and no longer."""
        return {}

    def __repr__(self) -> str:
        events = some([rule.name for rule in self.plan.rules], 6)
        return printable(f"<Model {self.name!r}: {', '.join(events)}>")

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """For a notebook. By name, since the kernel imports nothing above it."""
        return import_module("verides").show(self)._repr_mimebundle_(**options)


def vet_model(model: object) -> None:
    if not isinstance(model, Model):
        mend = "`vd.load` gives a spec. Pass its `.model`"
        raise ModelError(f"a vd.Model is needed here, not a {type(model).__name__}. {mend}")


def amended(model: Model[S], **changes: Any) -> Model[S]:
    """An `evolve` that does not count as a change to what the model's notation described."""
    return evolve(model, **changes, inherited=None if model.is_as_made else model.origin)


def replanned(model: Model[S], **changes: Any) -> Model[S]:
    """A copy for the reference kernel alone, with these changes to its plan."""
    twin = copy.copy(model)
    object.__setattr__(twin, "plan", evolve(model.plan, **changes))
    return twin


def compose(**parts: Model[Any]) -> Model[Any]:
    """Models side by side, each under its name. `attrs.evolve` can add events that join them."""
    for inner in parts.values():
        vet_model(inner)
    initial = record_class("Parts", parts)(*(inner.initial for inner in parts.values()))
    start_time = max((inner.start_time for inner in parts.values()), default=0.0)
    return Model(initial=initial, parts=parts, start_time=start_time)
