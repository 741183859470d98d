"""The entities themselves. The net counts them as tokens, and its `extra` holds them in order."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from verides.acd.parts import Entity, Queue
from verides.kernel import values
from verides.kernel.distributions import Distribution
from verides.kernel.events import Chance, wrapped
from verides.kernel.records import record_class, with_field

if TYPE_CHECKING:
    from verides.acd.cycles import Cycles


def drawn(given: Any, chance: Chance, stream: str) -> Any:
    return chance(given, stream) if isinstance(given, Distribution) else given


class Line:
    """A queue within `extra`."""

    def __init__(self, queue: Queue, field: str) -> None:
        self.field, self.wait = field, f"{queue.name}.wait"
        rank = queue.priority
        self.rank: Callable[[Any], Any] | None = attrgetter(rank) if isinstance(rank, str) else rank
        self.is_stack = queue.order == "lifo"

    def empty(self) -> Any:
        if self.rank is not None:
            return values.PriorityQueue()
        return values.Stack() if self.is_stack else values.Queue()

    def joined(self, extra: Any, entity: Any) -> Any:
        line = getattr(extra, self.field)
        line = line.push(entity) if self.rank is None else line.push(entity, self.rank(entity))
        return with_field(extra, self.field, line)

    def left(self, extra: Any) -> tuple[Any, Any]:
        entity, rest = getattr(extra, self.field).pop()
        return with_field(extra, self.field, rest), entity

    def in_order(self, extra: Any) -> list[Any]:
        """The next to leave first."""
        return list(getattr(extra, self.field))[:: -1 if self.is_stack else 1]


class Maker:
    """Makes the entities of one type."""

    def __init__(self, entity: Entity) -> None:
        self.name, self.is_open = entity.name, entity.outside is not None
        self.given = tuple((name, wrapped(value)) for name, value in entity.attributes.items())
        self.times = ("since", "entered") if self.is_open else ("since",)
        self.record = record_class(entity.name, ("number", *self.times, *entity.attributes))
        self.made, self.gone = f"{entity.name}_made", f"{entity.name}_gone"
        self.is_random = any(isinstance(value, Distribution) for _, value in self.given)

    def new(self, number: int, now: float, chance: Chance) -> Any:
        attributes = [
            value[number - 1]
            if isinstance(value, list | tuple)
            else drawn(value, chance, f"{self.name}.{name}")
            for name, value in self.given
        ]
        return self.record(number, *[now for _ in self.times], *attributes)


class Population:
    def __init__(self, cycles: Cycles) -> None:
        self.makers = {name: Maker(entity) for name, entity in cycles.entities.items()}
        self.tallies: dict[str, int] = {}
        for name, maker in self.makers.items():
            if maker.is_open:
                self.tallies |= {maker.made: cycles.entities[name].population, maker.gone: 0}
        fields = _fields(list(cycles.queues), list(self.tallies))
        self.lines = {name: Line(queue, next(fields)) for name, queue in cycles.queues.items()}
        self.groups = list(self._groups(cycles))

    def _groups(self, cycles: Cycles) -> Iterator[tuple[Maker, Line, int, int]]:
        """Those who start in one queue, with the range of their numbers."""
        for name, entity in cycles.entities.items():
            first = 1
            for queue, n in entity.initial.items():
                if queue != entity.outside and n:
                    yield self.makers[name], self.lines[queue], first, first + n
                    first += n

    def first(self) -> Any:
        """The first `extra`, which lacks those whose attributes have yet to be drawn."""
        fields = {line.field: line.empty() for line in self.lines.values()} | self.tallies
        extra = record_class("Queues", fields)(**fields)
        no_chance: Any = None
        return placed_in(extra, [g for g in self.groups if not g[0].is_random], no_chance)


def placed_in(extra: Any, groups: Any, chance: Chance) -> Any:
    for maker, line, first, beyond in groups:
        for number in range(first, beyond):
            extra = line.joined(extra, maker.new(number, 0.0, chance))
    return extra


def _fields(names: list[str], taken: list[str]) -> Iterator[str]:
    for name in names:
        word = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        word = word if word.isidentifier() and not keyword.iskeyword(word) else f"queue_{word}"
        while word in taken or word == "self":
            word += "_"
        taken.append(word)
        yield word
