"""Entity types, activities and queues. Each vets itself where it is written."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from attrs import field, frozen

from verides.authoring.mistakes import (
    NotationError,
    vet_chances,
    vet_crowd,
    vet_function,
    vet_identifier,
    vet_number,
    vet_word,
)
from verides.authoring.parts import Part
from verides.files.inputs import MOST_NUMBERED
from verides.kernel.events import wrapped
from verides.nets.phases import vet_duration

OWN_ATTRIBUTES = ("number", "since", "entered")
START = "start"
ARGUMENTS = ("e", "m")
"""What an activity's functions take: its entities, and the marking."""
_EXAMPLE = '"idle -> serve -> idle"'


def _paths(given: Any) -> tuple[tuple[str, ...], ...]:
    texts = given if isinstance(given, list | tuple) else [given]
    if not (texts and all(isinstance(text, str) for text in texts)):
        raise NotationError(
            f"a cycle is written {_EXAMPLE}, or as a list of such paths, not {given!r}"
        )
    paths = tuple(tuple(name.strip() for name in re.split("->|→", text)) for text in texts)
    for text, path in zip(texts, paths, strict=True):
        if len(path) < 2 or not all(path):
            raise NotationError(
                f"a path has names with -> between them, as in {_EXAMPLE}: not {text!r}"
            )
    return paths


def _cycle(given: Any) -> tuple[str, ...]:
    return tuple(" -> ".join(path) for path in _paths(given))


def _vet_dict(setting: str, given: Any, example: str) -> None:
    if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise NotationError(f"{setting} is a dict such as {example}, not {given!r}")


@frozen(eq=False)
class Entity(Part):
    """A type of entity, and the closed cycle of queues and activities that it follows."""

    kind = "entity type"
    number: Any
    """How many start in its first queue, or a dict of that by queue. With `math.inf`, that queue
    is the world outside."""
    cycle: tuple[str, ...] = field(converter=_cycle)
    """One path, and one more for each other way that it can go."""
    attributes: Mapping[str, Any] = field(factory=dict, kw_only=True)
    """The first value of each: one for all, a list with one for each entity, or a distribution."""

    @cached_property
    def paths(self) -> tuple[tuple[str, ...], ...]:
        return _paths(self.cycle)

    @property
    def initial(self) -> Mapping[str, Any]:
        return self.number if isinstance(self.number, Mapping) else {self.paths[0][0]: self.number}

    @property
    def outside(self) -> str | None:
        """The queue that never runs out, if it has one."""
        return next((queue for queue, n in self.initial.items() if n == math.inf), None)

    @property
    def population(self) -> int:
        """How many there are at the start, without those outside."""
        return sum(n for n in self.initial.values() if n != math.inf)

    def _vet(self) -> None:
        name = self.name
        vet_identifier(name, "an entity type", (START,))
        for n in self.initial.values():
            vet_number(f"the number of {name}", n, whole=True, endless=True)
        vet_crowd(f"the number of {name}", self.population, MOST_NUMBERED)
        if list(self.initial.values()).count(math.inf) > 1:
            raise NotationError(
                f"{name} has two endless queues. One outside pool serves every way in"
            )
        _vet_dict(f"`attributes` of {name}", self.attributes, '{"size": 2}')
        for attribute, value in self.attributes.items():
            vet_identifier(attribute, "an attribute", OWN_ATTRIBUTES)
            if callable(wrapped(value)):
                raise NotationError(
                    f"{name}.{attribute} starts as a value, a list or a distribution. "
                    "To work it out, use `assign` in an activity"
                )
            if isinstance(value, list | tuple) and self.outside:
                raise NotationError(
                    f"{name} comes from outside without end, so a list cannot give each its "
                    f"{attribute}. Write Sequence(values={list(value)}, repeat=True)"
                )
            if isinstance(value, list | tuple) and len(value) != self.population:
                raise NotationError(
                    f"there are {self.population} of {name}, but {attribute} lists {len(value)} "
                    "values. Give one for each, or one for all"
                )


@frozen(eq=False)
class Queue(Part):
    """The discipline of a queue. One that is first in, first out need not be listed."""

    order: str = field(default="fifo", kw_only=True)
    priority: str | Callable[[Any], Any] | None = field(default=None, kw_only=True)
    """An attribute, or a function of the entity. The lowest leaves first, and then the oldest."""

    def _vet(self) -> None:
        besides = ". For an order by attribute, give `priority`"
        vet_word(f"the order of {self.name}", self.order, ("fifo", "lifo"), besides)
        if self.priority is not None and self.order != "fifo":
            raise NotationError(f"{self.name} has both an order and a priority. Drop one")
        if not isinstance(self.priority, str | None):
            vet_function(f"the priority of {self.name}", self.priority, ["entity"])


@frozen(eq=False)
class Activity(Part):
    """Takes entities from all its input queues at once, and later sends each to its next queue.

    `needs` and `branch` name an entity type or, where one type comes from several queues, the
    queue from which it comes.
    """

    duration: Any = field(converter=wrapped)
    needs: Mapping[str, int] = field(factory=dict, kw_only=True)
    """How many it takes, where that is more than one."""
    branch: Mapping[str, Any] = field(factory=dict, kw_only=True)
    """Where a cycle forks: the chance of each next queue, or a function that names one."""
    assign: Mapping[str, Any] = field(factory=dict, kw_only=True)
    """New values by "type.attribute". They are set in order as it starts."""
    when: Callable[[Any], object] | None = field(default=None, kw_only=True)
    """A further condition, on the marking."""
    priority: int = field(default=0, kw_only=True)
    """The lower is tried first, and equals in the order listed."""

    def _vet(self) -> None:
        name = self.name
        vet_duration(name, self.duration, ARGUMENTS)
        vet_number(f"the priority of {name}", self.priority, least=-math.inf, whole=True)
        if self.when is not None:
            vet_function(f"`when` of {name}", self.when, ["m"])
        _vet_dict(f"`needs` of {name}", self.needs, '{"porter": 2}')
        _vet_dict(f"`assign` of {name}", self.assign, '{"part.size": 2}')
        _vet_dict(f"`branch` of {name}", self.branch, '{"part": {"good": 0.9, "bad": 0.1}}')
        for who, n in self.needs.items():
            vet_number(f"the number of {who} that {name} needs", n, least=1, whole=True)
        for what, value in self.assign.items():
            if callable(value):
                vet_function(f"{what} in {name}", value, ARGUMENTS)
        for who, rule in self.branch.items():
            self._vet_branch(f"the branch of {who} after {name}", rule)

    @staticmethod
    def _vet_branch(setting: str, rule: Any) -> None:
        if callable(rule):
            vet_function(setting, rule, ARGUMENTS)
            return
        _vet_dict(setting, rule, '{"good": 0.9, "bad": 0.1}, or a function that names a queue')
        for queue, chance in rule.items():
            vet_number(f"the chance of {queue} in {setting}", chance)
        vet_chances(f"in {setting}", rule.values())
