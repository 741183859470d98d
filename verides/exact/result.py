"""What `solve` found."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from verides.analytic.numbers import NoFormula
from verides.analytic.waiting import Waiting
from verides.display import (
    Blocks,
    Displayed,
    Note,
    Table,
    Text,
)
from verides.display.words import counted, figure
from verides.experiments.tables import sampled

FORMAT_VERSION = 1
_MOST_DIGITS = 10
_QUANTILES = (0.5, 0.9, 0.95, 0.99)


@frozen
class Value:
    mean: float
    error: float | None = None
    """A bound on the absolute numerical error. An approximation has none."""
    tiny: str | None = None
    """The digits of a positive value that is too small for a double, whose `mean` is 0."""

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"mean": self.mean, "error": self.error}
        if self.mean == math.inf:
            found = {"mean": None, "error": None, "infinite": True}
        return found | ({"below_double_range": self.tiny} if self.tiny else {})

    def text(self, digits: int = _MOST_DIGITS) -> str:
        """With no digit that the error leaves in doubt."""
        if self.error and 0 < abs(self.mean) < math.inf:
            sure = math.floor(math.log10(abs(self.mean)) - math.log10(self.error))
            digits = min(digits, max(1, sure))
        return self.tiny or f"{self.mean:.{digits}g}"


@frozen(kw_only=True, repr=False)
class Solution(Displayed):
    method: str
    """`formula`, `chain` or `approximation`."""
    description: str
    """Which one, as a phrase that a report can cite, such as "the Erlang C formula"."""
    measures: Mapping[str, Value]
    """By the names that a run of the same spec gives. One that is not known is left out."""
    at: float | None = None
    """The time of a transient answer."""
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """The model's own averages and derived measures that the method could not give."""
    waiting: Waiting | None = None
    """The distribution of a single queue's wait, where it is known: `cdf`, `tail`, `quantile`."""
    details: Mapping[str, Any] = field(factory=dict)
    """Further keys for the JSON, such as a chain's `states`."""

    @property
    def exact(self) -> bool:
        return self.method != "approximation"

    @property
    def error(self) -> float | None:
        """The largest bound on a measure's absolute error."""
        errors = [value.error or 0.0 for value in self.measures.values() if value.mean < math.inf]
        return max(errors, default=0.0) if self.exact else None

    def __getitem__(self, name: str) -> Value:
        return self.measures[name]

    def _quantiles(self) -> dict[float, float]:
        try:
            return {q: self.waiting.quantile(q) for q in _QUANTILES} if self.waiting else {}
        except NoFormula:
            return {}

    def to_json(self) -> dict[str, Any]:
        quantiles = {str(share): time for share, time in self._quantiles().items()}
        label = {} if self.exact else {"approximate": True}
        return {
            "version": FORMAT_VERSION,
            "method": self.method,
            "description": self.description,
            "exact": self.exact,
            "at": self.at,
            "error": self.error,
            **self.details,
            "measures": {name: value.to_json() | label for name, value in self.measures.items()},
            **({"wait_quantiles": quantiles} if quantiles else {}),
            "notes": list(self.notes),
        }

    def _gist(self) -> str:
        return f"by {self.description}: {counted(len(self.measures), 'measure')}"

    def _repeats(self, name: str) -> bool:
        """Whether it is the rate of a count that is also given as a throughput."""
        if (count := name.removesuffix(".rate")) == name:
            return False
        node = count.removeprefix("firings.").removesuffix(".count")
        twins = map(self.measures.get, (f"throughput.{node}", f"{node}.throughput"))
        return any(twin and math.isclose(twin.mean, self[name].mean) for twin in twins)

    def blocks(self, full: bool = False) -> Blocks:
        when = "Steady state" if self.at is None else f"From the start to time {self.at:g}"
        shown = [(name, value) for name, value in self.measures.items() if not self._repeats(name)]
        if self.exact:
            heading = f"{when}, by {self.description}."
            rows = [[name, value.text()] for name, value in shown]
        else:
            heading = f"APPROXIMATE {when.lower()}, by {self.description}. Its error is unknown."
            rows = [[name, f"about {value.text(3)}"] for name, value in shown]
        yield Text(heading)
        yield Table(("measure", "value"), sampled(rows, full)) if rows else Text("No measures.")
        if waits := [f"{share:.0%} within {figure(t)}" for share, t in self._quantiles().items()]:
            yield Text(f"Waits: {', '.join(waits)}.")
        yield from map(Note, self.notes)
