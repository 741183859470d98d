"""What entities share: pools of units, stocks and variables."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeAlias, TypeVar, Unpack

from attrs import field, frozen

from verides.authoring.constants import make_plain
from verides.authoring.mistakes import (
    NotationError,
    here,
    vet_any,
    vet_given,
    vet_name,
    vet_number,
    vet_word,
)
from verides.flow import words
from verides.flow.steps import Change, E, Given, Path, Release, Rework, Step, Steps, Transfer, path
from verides.flow.timetable import Timetable
from verides.flow.words import Queueing, Seizing
from verides.flow.world import World

T = TypeVar("T")
Order = Literal["fifo", "lifo", "random"]


def _repair(given: Given[float, Any] | Steps[Any]) -> Path:
    time: Any = given
    if isinstance(given, Step | list | tuple):
        return path(given)
    return path(words.delay(time, name="repair"))


def _work(given: Rework | Literal["finish"] | Steps[Any]) -> Rework | Literal["finish"] | Path:
    work: Rework | Path = words.rework("work", given, ["finish"])
    return work


@frozen(kw_only=True, eq=False)
class Failure:
    """Each unit breaks down after `gap`, and is out of use until `repair` is over."""

    gap: Given[float, None]
    repair: Path = field(converter=_repair)
    """A time, or steps, such as using a repairer."""
    work: Rework | Literal["finish"] | Path = field(default="resume", converter=_work)
    """What becomes of the job that it strikes. With "finish" the repair waits for a free unit."""
    clock: Literal["on duty", "busy"] = "on duty"
    """The time that counts towards the gap."""
    name: str | None = None
    place: str = field(factory=here, repr=False)

    def __attrs_post_init__(self) -> None:
        make_plain(self)
        vet_given("the gap between failures", self.gap, endless=True)
        vet_word("clock", self.clock, ("on duty", "busy"))


def _failures(given: Failure | Sequence[Failure] | None) -> tuple[Failure, ...]:
    listed = () if given is None else tuple(given) if isinstance(given, Sequence) else (given,)
    if not all(isinstance(each, Failure) for each in listed):
        raise NotationError(
            f"fails is a Failure(gap=..., repair=...) or a list of them, not {given!r}"
        )
    return listed


def _evicted(given: Rework | Steps[Any]) -> Rework | Path:
    evicted: Rework | Path = words.rework("evicted", given)
    return evicted


@frozen
class Pool:
    """Interchangeable units, such as nurses or machines, and the queue for them."""

    name: str
    units: float | Timetable = 1
    order: Order = field(default="fifo", kw_only=True)
    """Among those of one priority."""
    room: float = field(default=math.inf, kw_only=True)
    """How many can wait."""
    full: Literal["lose", "block"] = field(default="lose", kw_only=True)
    """What happens to one who finds no room."""
    overtaking: bool = field(default=False, kw_only=True)
    """Whether a small request may pass a larger one that does not fit yet."""
    off_shift: Literal["finish", "evict"] | None = field(default=None, kw_only=True)
    """What jobs in hand do when the timetable takes their units away."""
    evicted: Rework | Path = field(default="resume", kw_only=True, converter=_evicted)
    fails: tuple[Failure, ...] = field(default=None, kw_only=True, converter=_failures)
    place: str = field(factory=here, kw_only=True, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        make_plain(self)
        vet_name(self.name, "a pool")
        if isinstance(self.units, Mapping):
            raise NotationError(f"for units that change, write Timetable({self.units}, period=...)")
        levels = self.units.values if isinstance(self.units, Timetable) else (self.units,)
        for units in levels:
            vet_number(f"the number of units of {self.name}", units, whole=True, endless=True)
        if self.order == "priority":  # type: ignore[comparison-overlap]
            raise NotationError("every pool serves by priority: give priority= where it is used")
        vet_word("order", self.order, ("fifo", "lifo", "random"))
        vet_number("room", self.room, whole=True, endless=True)
        vet_word("full", self.full, ("lose", "block"))
        if self.off_shift is not None:
            vet_word("off_shift", self.off_shift, ("finish", "evict"))
        elif isinstance(self.units, Timetable) and self.units.falls:
            raise NotationError(
                f"{self.name} can lose units that are in use. Say what happens to those jobs: "
                'off_shift="finish" or off_shift="evict"'
            )
        if self.fails and self.units == math.inf:
            raise NotationError(f"{self.name} has endless units, so they cannot each fail")

    @property
    def most(self) -> float:
        """The most units that it ever has."""
        return max(self.units.values) if isinstance(self.units, Timetable) else self.units

    def seize(self, units: Given[int, E] = 1, **options: Unpack[Seizing[E]]) -> Step[E]:
        """Wait for units, and keep them until a release or the end of the journey."""
        return words.seize({self: units}, **options)

    def use(
        self, time: Given[float, E], *, units: Given[int, E] = 1, **options: Unpack[Seizing[E]]
    ) -> Step[E]:
        """Seize, delay and release."""
        return words.use({self: units}, time, **options)

    def release(self, units: int | None = None) -> Step[Any]:
        """Give back all that the entity holds of this pool, or at most so many units."""
        vet_number("the units to release", 1 if units is None else units, least=1, whole=True)
        return Release(self, units)


@frozen
class Stock:
    """An amount that entities fill and draw, such as fuel or spare parts."""

    name: str
    level: float = 0
    capacity: float = field(default=math.inf, kw_only=True)
    order: Order = field(default="fifo", kw_only=True)
    overtaking: bool = field(default=False, kw_only=True)
    place: str = field(factory=here, kw_only=True, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        make_plain(self)
        vet_name(self.name, "a stock")
        vet_number(f"the level of {self.name}", self.level)
        vet_number(f"the capacity of {self.name}", self.capacity, least=self.level, endless=True)
        vet_word("order", self.order, ("fifo", "lifo", "random"))

    def take(self, amount: Given[float, E] = 1, **options: Unpack[Queueing[E]]) -> Step[E]:
        """Wait until the whole amount is there, and take it."""
        vet_given("an amount", amount)
        return Transfer(stock=self, amount=amount, fills=False, **words.queueing(options))

    def put(self, amount: Given[float, E] = 1, **options: Unpack[Queueing[E]]) -> Step[E]:
        """Wait until the whole amount fits, and add it."""
        vet_given("an amount", amount)
        return Transfer(stock=self, amount=amount, fills=True, **words.queueing(options))


@frozen
class Variable(Generic[T]):
    """A value that the whole model shares. Read it as `world[variable]`."""

    name: str
    initial: T
    place: str = field(factory=here, kw_only=True, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        make_plain(self)
        vet_name(self.name, "a variable")

    def __call__(self, entity: object, world: World) -> T:
        """So that it can stand wherever a function can, as in `wait_until(is_open)`."""
        return world[self]

    def set(self, value: Given[T, E]) -> Step[E]:
        vet_any(self.name, value)
        return Change(self, value, adds=False)

    def add(self, amount: Given[float, E] = 1) -> Step[E]:
        vet_given("an amount", amount, least=-math.inf)
        return Change(self, amount, adds=True)


Shared: TypeAlias = Pool | Stock | Variable[Any]
SHARED = (Pool, Stock, Variable)
