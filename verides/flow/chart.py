"""A whole flow as it was written, and the model that is made of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from verides.authoring.addresses import by_address, changed, vet_addresses
from verides.authoring.constants import flattened
from verides.authoring.keywords import run_settings
from verides.authoring.mistakes import NotationError, here, vet_function
from verides.flow.resources import SHARED, Shared
from verides.flow.sources import Source
from verides.flow.steps import Step
from verides.flow.timetable import Timetable
from verides.flow.walking import shared_by
from verides.flow.world import World
from verides.kernel.model import Model
from verides.kernel.statistics import Measure, Measures

if TYPE_CHECKING:
    from verides.checking.trace import Trace

Claims = Mapping[str, Callable[[World], object]]
_ADDRESSES = (
    *("rate", "gap", "population", "batch", "limit"),  # Of a source.
    *("units", "room", "order", "level", "capacity", "initial"),
)


@frozen(kw_only=True, eq=False)
class Chart:
    """The `origin` of a flow's model."""

    sources: tuple[Source[Any], ...]
    shared: tuple[Shared, ...]
    """Pools, stocks and variables. These stand in for any of the same name in a step."""
    claims: Mapping[str, Claims]
    averages: Mapping[str, Callable[[World], float]]
    derived: Mapping[str, Callable[[Measures], float | Measure]]
    parts: Mapping[str, Model[Any]]
    settings: Mapping[str, Any]
    """Keywords for an experiment."""
    automatic: bool
    resolution: float | None
    burst_limit: int | None = None
    name: str
    place: str = field(factory=here)

    def lowered(self) -> Model[Any]:
        from verides.flow.lowering import lower  # It reads every class of this package.

        return lower(self)

    def retold(self, trace: Trace) -> Trace:
        from verides.flow.retelling import retold  # Only a check needs it.

        return retold(self, trace)

    def fault_in_data(self, error: Exception) -> NotationError | None:
        from verides.flow.arrivals import cell_behind  # Only a run that fails needs it.

        return next(filter(None, (cell_behind(error, each) for each in self.sources)), None)

    @property
    def parameters(self) -> dict[str, Any]:
        """What can be set from outside, by address."""
        found = by_address((*self.sources, *self.shared), _ADDRESSES, _title)
        return {at: value for at, value in found.items() if not isinstance(value, Timetable)}

    def rebuilt(self, changes: Mapping[str, Any]) -> Model[Any]:
        vet_addresses(changes, self.parameters, self.place)

        sources, shared = (
            tuple(changed(thing, _ADDRESSES, changes, _title) for thing in things)
            for things in (self.sources, self.shared)
        )
        # None is left as a step's own, so the points of a sweep are alike whichever they change.
        return evolve(self, sources=sources, shared=tuple(map(copy, shared))).lowered()


def _title(thing: Source[Any] | Shared) -> str:
    return thing.title if isinstance(thing, Source) else thing.name


def Flow(
    *things: Source[Any] | Shared | Iterable[Source[Any] | Shared],
    until: float | None = None,
    warmup: float | None = None,
    reps: int | None = None,
    invariants: Claims | None = None,
    settled: Claims | None = None,
    at_end: Claims | None = None,
    sometimes: Claims | None = None,
    recoverable: Claims | None = None,
    averages: Mapping[str, Callable[[World], float]] | None = None,
    derived: Mapping[str, Callable[[Measures], float | Measure]] | None = None,
    parts: Mapping[str, Model[Any]] | None = None,
    automatic: bool = True,
    resolution: float | None = None,
    burst_limit: int | None = None,
    name: str = "model",
) -> Model[Any]:
    """The model of these sources. List beside them any pool, stock or variable known only by name.

    Claims and averages are functions of the world. `parts` are models of your own that run beside
    the flow. With `automatic=False` it has only the measures that you ask for.
    """
    listed = list(flattened(things))
    for thing in listed:
        if isinstance(thing, Step):
            raise NotationError("steps belong to a source, as in Flow(Source(...).then(steps))")
        if isinstance(thing, Source):
            thing.vet_steps()
        if not isinstance(thing, (Source, *SHARED)):
            raise NotationError(
                f"a Flow is made of sources, as in Source(...).then(...), not {thing!r}"
            )
    sources = tuple(thing for thing in listed if isinstance(thing, Source))
    if not sources:
        raise NotationError("a Flow needs a Source")
    claims = {
        "invariants": invariants or {},
        "settled": settled or {},
        "at_end": at_end or {},
        "sometimes": sometimes or {},
        "recoverable": recoverable or {},
    }
    readers = [pair for each in (*claims.values(), averages or {}) for pair in each.items()]
    for title, function in readers:
        vet_function(repr(title), function, ("world",))
    return Chart(
        sources=sources,
        shared=shared_by((*listed, *readers)),
        claims=claims,
        averages=averages or {},
        derived=derived or {},
        parts=parts or {},
        settings=run_settings(until, warmup, reps),
        automatic=automatic,
        resolution=resolution,
        burst_limit=burst_limit,
        name=name,
    ).lowered()
