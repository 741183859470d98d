"""An experiment held against its expectations, with replications added until they are decided.

Stopping at the first interval that happens to pass would pass too often. So the allowed error is
shared out beforehand, among the comparisons and among the looks that may be taken at each. All
the intervals of all the looks then hold together, and it no longer matters when the run stops.

What the spec states has an allowance to itself, so that its verdicts do not hang on how many
automatic comparisons happen to be found.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from verides.experiments import Result
from verides.experiments.replication import EndedEarly
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.validation.agenda import Agenda
from verides.validation.comparison import Comparison, compare, is_exact
from verides.validation.laws import Stays, censoring, compare_law
from verides.validation.tables import TableMatch, match_table
from verides.validation.targets import Kind
from verides.validation.verdicts import Verdict

DOUBLINGS = 12
FEWEST_REPS = 10
EXTRA_EVENTS = {"native": 300_000_000, "reference": 1_000_000}
"""For each experiment, by engine. A budget in seconds would make the verdict depend on the load."""
_UNASKED = 3
"""Comparisons that the spec did not ask for get this many times less."""
_START = {"native": 200, "reference": 2}
"""What starting and reading a replication costs, in events for each of its measures."""
_LUCK = 4
"""A comparison is given up once it would need this many times what the budget allows."""


@frozen(kw_only=True)
class Trial:
    name: str
    result: Result
    planned: int
    """The replications at the first look."""
    comparisons: tuple[Comparison, ...]
    confidence: float
    """The least of any interval that was judged."""
    table: TableMatch | None = None
    exhausted: str | None = None
    """The limit that kept a comparison from getting the replications that it needed."""
    untested: tuple[Comparison, ...] = ()
    """What nobody asked for, and runs of this length can neither confirm nor refute."""
    notes: tuple[str, ...] = ()

    @property
    def exact(self) -> bool:
        return is_exact(self.result)

    @property
    def outcomes(self) -> list[tuple[Kind, Verdict]]:
        """Of all that was compared, which is nothing after a violation."""
        if self.result.violation:
            return []
        traced = [(Kind.TRACE, self.table.verdict)] if self.table else []
        return traced + [(each.kind, each.verdict) for each in self.comparisons]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for _, verdict in self.outcomes]

    def to_json(self) -> dict[str, Any]:
        run = self.result.to_json()
        del run["seconds"]  # One seed gives one report.
        return run | {
            "name": self.name,
            "purpose": self.result.experiment.purpose,
            "exact": self.exact,
            "planned_reps": self.planned,
            "reps": len(self.result.replications),
            "interval_confidence": self.confidence,
            "exhausted": self.exhausted,
            "comparisons": [each.to_json() for each in self.comparisons],
            "untested": [{"label": each.label, "detail": each.detail} for each in self.untested],
            "table": self.table.to_json() if self.table else None,
            "notes": [*run["notes"], *self.notes],
        }


def confidence_at(look: int, joint: float, comparisons: int) -> float:
    """The planned look gets half of the allowed error, and the later ones share the rest."""
    share = 0.5 if look == 0 else 0.5 / DOUBLINGS
    return 1 - (1 - joint) * share / max(1, comparisons)


def try_out(
    model: Model[Any],
    agenda: Agenda,
    comparisons: Counter[bool],
    extend: Callable[[Result, int], Result],
    extra_events: int | None = None,
) -> Trial:
    """`comparisons` is `Agenda.sampled` for the whole spec. `extend` adds replications."""
    planned = result = agenda.result
    table, exhausted = _table(model, planned), None

    def level(look: int, is_stated: bool) -> float:
        return confidence_at(look, planned.experiment.confidence, comparisons[is_stated])

    for look in range(DOUBLINGS + 1):
        # A reference is the same at every look, so its error is charged once.
        compared = [
            compare(model, result, each, level(look, each.is_stated), level(0, each.is_stated))
            for each in agenda.targets
        ]
        for law in () if result.violation else agenda.laws:
            compared.append(compare_law(model, result, law, level(look, law.is_stated)))
        if not (unsure := [each for each in compared if each.wants_more]):
            break
        is_asked = any(each.target.is_stated for each in unsure)
        allowed = _allowance(result, is_asked) if extra_events is None else extra_events
        done, cost = len(result.replications), _cost(result)
        most, reps = len(planned.replications) + allowed / cost, max(FEWEST_REPS, 2 * done)
        if look == DOUBLINGS:
            exhausted = f"{DOUBLINGS} doublings"
        elif most < max(reps, done * min(each.needs for each in unsure) / _LUCK):
            exhausted = f"{allowed:,} added events"
            break
        else:
            try:
                result = _following(planned, extend(result, reps))
            except EndedEarly:
                exhausted = "replications that outlast the warm-up"
                break
    stays = [law for law in agenda.laws if isinstance(law, Stays) and not result.violation]
    backlogs = (censoring(result, law) for law in stays)
    return Trial(
        name=agenda.name,
        result=result,
        planned=planned.experiment.reps or 1,
        comparisons=tuple(each for each in compared if not _is_untested(each)),
        confidence=min(level(look, is_stated) for is_stated in agenda.sampled or [True]),
        table=table,
        exhausted=exhausted,
        untested=tuple(filter(_is_untested, compared)),
        notes=(*agenda.notes, *dict.fromkeys(filter(None, backlogs))),
    )


def _is_untested(found: Comparison) -> bool:
    is_open = found.verdict is Verdict.INCONCLUSIVE and not found.wants_more
    return is_open and (found.kind is Kind.LAW or found.is_unseen) and not found.target.is_stated


def _following(planned: Result, extended: Result) -> Result:
    """Added replications keep what was chosen for the first ones."""
    drifting = extended.drifting if planned.choice is None else planned.drifting
    return evolve(extended, choice=planned.choice, series=planned.series, drifting=drifting)


def engine_of(result: Result) -> str:
    return "reference" if any(each.outgrown for each in result.replications) else result.engine


def _allowance(result: Result, is_asked: bool) -> int:
    return EXTRA_EVENTS[engine_of(result)] // (1 if is_asked else _UNASKED)


def _cost(result: Result) -> float:
    """Of one more replication, in events."""
    start = _START[engine_of(result)] * (10 + len(result.measures))
    return result.events / len(result.replications) + start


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
