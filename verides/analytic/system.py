"""A single queue, and what a formula says of it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal

from attrs import field, frozen

from verides.analytic.numbers import ROUNDING, ZERO
from verides.analytic.times import Time
from verides.analytic.waiting import Waiting


@frozen
class Stream:
    """One class of customers."""

    gap: Time
    """Between arrivals or, in a finite population, how long a member stays away."""
    service: Time

    @property
    def work(self) -> Decimal:
        return self.service.mean / self.gap.mean


@frozen(kw_only=True)
class System:
    """A count is an int, or `math.inf`."""

    classes: tuple[Stream, ...]
    """The most urgent first."""
    servers: float
    capacity: float = math.inf
    population: float = math.inf
    patience: Time | None = None
    order: str = "fifo"
    """Within a class. It alters the distribution of the wait, but no mean."""
    is_preemptive: bool = False

    @property
    def most_present(self) -> float:
        return min(self.capacity, self.population)

    @property
    def is_endless(self) -> bool:
        """Whether all who come are served, and come however many are present."""
        return self.most_present == math.inf and self.patience is None

    @property
    def work(self) -> Decimal:
        return sum((each.work for each in self.classes), ZERO)

    @property
    def load(self) -> Decimal:
        return self.work / Decimal(self.servers)

    @property
    def times(self) -> list[Time]:
        listed = [time for each in self.classes for time in (each.gap, each.service)]
        return listed + ([self.patience] if self.patience else [])

    @property
    def doubt(self) -> float:
        return max(time.doubt for time in self.times)


@frozen
class Answer:
    description: str
    measures: Mapping[str, Decimal]
    sensitivity: float
    """How many times over a relative error in the times can show in a measure."""
    waiting: Waiting | None = None
    errors: Mapping[str, float] = field(factory=dict)
    """Absolute errors of the method itself."""

    def error(self, name: str, doubt: float) -> float:
        relative = ROUNDING + doubt * self.sensitivity
        return relative * float(self.measures[name]) + self.errors.get(name, 0.0)


def without_losses(
    rate: Decimal, service: Decimal, wait: Decimal, servers: float
) -> dict[str, Decimal]:
    """What Little's law makes of a mean wait, where everyone is served."""
    return {
        "utilization": rate * service / Decimal(servers),
        "L": rate * (wait + service),
        "Lq": rate * wait,
        "W": wait + service,
        "Wq": wait,
        "throughput": rate,
        "p_block": ZERO,
    }
