"""Sources: who comes, and when."""

from __future__ import annotations

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress, pairwise
from operator import eq, le
from typing import Any, Generic
from weakref import WeakSet

from attrs import evolve, field, frozen

from verides.authoring.constants import make_plain, plain
from verides.authoring.mistakes import (
    NotationError,
    here,
    vet_any,
    vet_crowd,
    vet_function,
    vet_given,
    vet_identifier,
    vet_name,
    vet_number,
)
from verides.flow.steps import E, Given, Path, Steps, path
from verides.flow.timetable import Timetable
from verides.flow.world import World
from verides.kernel.distributions import Distribution
from verides.kernel.events import Draw
from verides.kernel.records import field_names, record_class
from verides.kernel.spelling import hint

_continued: WeakSet[Source[Any]] = WeakSet()
"""Those on which `then` was called, so that dropping its result can be caught."""


def _times(given: Iterable[float] | None) -> tuple[float, ...] | None:
    if not isinstance(given, Iterable | None):
        raise NotationError(f"times is a list of arrival times, not {given!r}")
    return None if given is None else tuple(given.tolist() if hasattr(given, "tolist") else given)


def _vet_times(times: tuple[float, ...]) -> None:
    is_plain = set(map(type, times)) <= {int, float}
    if is_plain and all(map(le, (0, *times), (*times, sys.float_info.max))):
        return  # There may be millions.
    for time in times:
        vet_number("an arrival time", time)
    for earlier, later in pairwise(times):
        if later < earlier:
            raise NotationError(f"arrival times must not go back, but {later} follows {earlier}")


@frozen(eq=False)
class Source(Generic[E]):
    """A stream of entities. `then` gives the steps that each takes.

    `entity` is a name, or a frozen record class whose `draw(...)` defaults are drawn on arrival.
    """

    entity: type[E] | str
    rate: float | Timetable | None = field(default=None, kw_only=True)
    """Of Poisson arrivals; in a population, of each idle member."""
    gap: Given[float, None] | None = field(default=None, kw_only=True)
    """The time between arrivals; in a population, how long a member stays away."""
    times: tuple[float, ...] | None = field(default=None, kw_only=True, converter=_times)
    population: int | None = field(default=None, kw_only=True)
    """Members come again after they leave: at once, unless there is a rate or a gap."""
    first: Given[float, None] | None = field(default=None, kw_only=True)
    """The time of the first arrival, which is otherwise after one gap."""
    limit: int | None = field(default=None, kw_only=True)
    """How many arrivals there are in all. A batch counts as one."""
    batch: Given[int, None] = field(default=1, kw_only=True)
    attributes: Mapping[str, Given[Any, None]] = field(factory=dict, kw_only=True)
    by: Callable[[E, World], Hashable] | None = field(default=None, kw_only=True)
    """A key under which waits and times in system are also recorded."""
    name: str | None = field(default=None, kw_only=True)
    steps: Path = field(default=(), kw_only=True, repr=False)
    place: str = field(factory=here, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        if isinstance(self.entity, type) and field_names(self.entity) is None:
            raise NotationError(f"{self.entity.__name__} must be immutable: put @frozen above it")
        vet_name(self.title, "a source")
        make_plain(self, "rate", "gap", "population", "first", "limit", "batch")
        self._vet_timing()
        self._vet_attributes()
        if self.by is not None:
            vet_function("by", self.by)

    def then(self, *steps: Steps[E]) -> Source[E]:
        _continued.add(self)
        return evolve(self, steps=self.steps + path(steps))

    def vet_steps(self) -> None:
        if not self.steps and self in _continued:
            raise NotationError(
                f"{self.title} has no steps here. `then` gives a new source: hand that to the Flow"
            )

    @property
    def title(self) -> str:
        given = self.entity.__name__.lower() if isinstance(self.entity, type) else self.entity
        return given if self.name is None else self.name

    @property
    def kind(self) -> type:
        """The class of its entities."""
        if isinstance(self.entity, type):
            return self.entity
        made: type = record_class("Entity", tuple(self.attributes))
        return made

    @property
    def settings(self) -> dict[str, Any]:
        """The attributes that are not left to their class's defaults."""
        drawn = {
            name: parameter.default.source
            for name, parameter in inspect.signature(self.kind).parameters.items()
            if isinstance(parameter.default, Draw)
        }
        return drawn | {name: plain(given) for name, given in self.attributes.items()}

    @property
    def most_at_once(self) -> int:
        """How many entities it is known to bring in one instant."""
        times = self.times or ()
        ties = 1 + max(Counter(compress(times, map(eq, times, times[1:]))).values(), default=0)
        return self.population or ties * (self.batch if isinstance(self.batch, int) else 1)

    def _given(self, *settings: str) -> list[str]:
        return [setting for setting in settings if getattr(self, setting) is not None]

    def _vet_timing(self) -> None:
        timings = self._given("rate", "gap", "times")
        if len(timings) > 1 or not (timings or self.population is not None):
            raise NotationError(f"{self.title} needs one of rate=, gap=, times= and population=")
        if isinstance(self.rate, Distribution):
            raise NotationError(
                f"rate is a number. For times between arrivals, give gap={self.rate}"
            )
        if callable(self.rate):
            raise NotationError(
                "rate is a number or a Timetable. For one that follows the state, give "
                "gap=lambda entity, world: Exponential(rate=...)"
            )
        if not isinstance(self.rate, Timetable | None):
            vet_number("rate", self.rate)
        for setting in self._given("gap", "first"):
            vet_given(setting, getattr(self, setting), endless=True)
        for setting in self._given("population", "limit"):
            vet_number(setting, getattr(self, setting), whole=True)
        vet_given("batch", self.batch, whole=True)
        for setting in ("population", "batch"):
            vet_crowd(setting, getattr(self, setting))
        _vet_times(self.times or ())
        is_timetabled = self.times is not None or isinstance(self.rate, Timetable)
        if self.population is not None and (is_timetabled or self.batch != 1):
            raise NotationError("a population comes one by one, after a gap or at a constant rate")
        if self.first is not None and (is_timetabled or self.population is not None):
            raise NotationError("first= goes only with a gap or a constant rate, and no population")

    def _vet_attributes(self) -> None:
        if not isinstance(self.attributes, Mapping):
            raise NotationError(f"attributes is a dict by name, not {self.attributes!r}")
        for name in self.attributes:
            vet_identifier(name, "an attribute", ["self"])
        parameters, settings = inspect.signature(self.kind).parameters, self.settings
        for name, given in settings.items():
            if name not in parameters:
                raise NotationError(
                    f"{self.title} has no attribute `{name}`.{hint(name, parameters)}"
                )
            if name not in self.attributes and not isinstance(given, Distribution):
                raise NotationError(
                    f"draw `{name}` from a distribution, or set it with assign(...)"
                )
            vet_any(name, given)
        for name, parameter in parameters.items():
            declared = getattr(parameter.annotation, "__name__", parameter.annotation)
            is_undrawn = isinstance(parameter.default, Distribution) and name not in settings
            if is_undrawn and declared in ("bool", "int", "float", "str"):
                raise NotationError(f"`{name}` is never drawn: write vd.draw({parameter.default})")
            if parameter.default is parameter.empty and name not in settings:
                raise NotationError(f"nothing fills `{name}` of {self.title}: give it a default")
