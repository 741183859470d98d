"""A single queue, described in full. It is the `origin` of a Kendall string's model."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

from attrs import frozen

from verides.kernel.distributions import Distribution

Discipline: TypeAlias = Literal["fifo", "lifo", "random", "priority", "preemptive"]


@frozen(kw_only=True)
class Traffic:
    """One class of customers. A rate is as it was given, and is 1 over its distribution's mean."""

    arrival_rate: float
    """In a finite population, of each idle member."""
    service_rate: float
    arrival: Distribution[float]
    service: Distribution[float]


@frozen(kw_only=True)
class Queue:
    """A count is an int, or `math.inf`."""

    notation: str
    classes: tuple[Traffic, ...]
    """The most urgent first."""
    servers: float
    capacity: float = math.inf
    """How many can be present, those in service included."""
    population: float = math.inf
    discipline: Discipline = "fifo"
    abandonment_rate: float = 0.0

    @property
    def most_present(self) -> float:
        return min(self.capacity, self.population)

    @property
    def load(self) -> float:
        """The work that an endless population offers to each server."""
        return math.fsum(c.arrival_rate / c.service_rate for c in self.classes) / self.servers

    @property
    def is_stable(self) -> bool:
        if self.most_present < math.inf or self.abandonment_rate:
            return True
        is_random = any(each.arrival.random or each.service.random for each in self.classes)
        return self.load < 1 if is_random else self.load <= 1
