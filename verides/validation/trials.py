"""An experiment held against its expectations, with replications added until they are decided.

Stopping at the first interval that happens to pass would pass too often. So the allowed error is
shared out beforehand, among the comparisons and among the looks that may be taken at each. All
the intervals of all the looks then hold together, and it no longer matters when the run stops.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from verides.experiments import Result
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.validation.comparison import Comparison, compare, is_exact
from verides.validation.tables import TableMatch, match_table
from verides.validation.verdicts import Verdict

DOUBLINGS = 5
FEWEST_REPS = 10
EXTRA_EVENTS = {"native": 300_000_000, "reference": 1_000_000}
"""For each experiment, by engine. A budget in seconds would make the verdict depend on the load."""


@frozen(kw_only=True)
class Trial:
    name: str
    result: Result
    planned: int
    """The replications that the spec asked for."""
    comparisons: tuple[Comparison, ...]
    confidence: float
    """Of each interval that was judged."""
    table: TableMatch | None = None
    exhausted: str | None = None
    """The limit that kept a comparison from getting the replications that it needed."""

    @property
    def exact(self) -> bool:
        return is_exact(self.result)

    @property
    def verdicts(self) -> list[Verdict]:
        """Of all that was compared, which is nothing after a violation."""
        if self.result.violation:
            return []
        return [each.verdict for each in (self.table, *self.comparisons) if each]

    def to_json(self) -> dict[str, Any]:
        return self.result.to_json() | {
            "name": self.name,
            "purpose": self.result.experiment.purpose,
            "exact": self.exact,
            "planned_reps": self.planned,
            "reps": len(self.result.replications),
            "interval_confidence": self.confidence,
            "exhausted": self.exhausted,
            "comparisons": [each.to_json() for each in self.comparisons],
            "table": self.table.to_json() if self.table else None,
        }


def confidence_at(look: int, joint: float, comparisons: int) -> float:
    """The planned look gets half of the allowed error, and the later ones share the rest."""
    share = 0.5 if look == 0 else 0.5 / DOUBLINGS
    return 1 - (1 - joint) * share / max(1, comparisons)


def try_out(
    name: str,
    model: Model[Any],
    planned: Result,
    comparisons: int,
    extend: Callable[[Result, int], Result],
    extra_events: int | None = None,
) -> Trial:
    """`comparisons` counts those of the whole spec. `extend` adds replications up to a number."""
    experiment, result, exhausted = planned.experiment, planned, None
    table = _table(model, planned)
    for look in range(DOUBLINGS + 1):
        confidence = confidence_at(look, experiment.confidence, comparisons)
        compared = tuple(
            compare(model, result, measure, expect, confidence)
            for measure, listed in experiment.expect.items()
            for expect in listed
        )
        if not any(each.wants_more for each in compared):
            break
        reps = max(FEWEST_REPS, 2 * len(result.replications))
        allowed = _allowance(result) if extra_events is None else extra_events
        if look == DOUBLINGS:
            exhausted = f"{DOUBLINGS} doublings"
        elif result.events * reps / len(result.replications) - planned.events > allowed:
            exhausted = f"{allowed:,} added events"
            break
        else:
            result = extend(result, reps)
    return Trial(
        name=name,
        result=result,
        planned=experiment.reps or 1,
        comparisons=compared,
        confidence=confidence,
        table=table,
        exhausted=exhausted,
    )


def _allowance(result: Result) -> int:
    outgrown = any(each.outgrown for each in result.replications)
    return EXTRA_EVENTS["reference" if outgrown else result.engine]


def _table(model: Model[Any], result: Result) -> TableMatch | None:
    expect = result.experiment.table
    if expect is None:
        return None
    if not (result.violation or is_exact(result)):
        raise ModelError(
            "a table is expected of a run that draws random values. Give the model its times "
            "with vd.Sequence, or expect measures instead."
        )
    return match_table(model, evolve(result.experiment, reps=1), expect)
