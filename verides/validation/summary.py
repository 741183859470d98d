"""A validation in a few lines: the headline measures, the comparisons and the verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from verides import display
from verides.checking.summary import of_remarks
from verides.display import Block, Blocks, Note, Section, Table, Text, first
from verides.display.words import counted, figure, listed, span
from verides.experiments.tables import figures, sampled
from verides.validation.comparison import Comparison
from verides.validation.trials import Trial
from verides.validation.verdicts import WORST_FIRST

if TYPE_CHECKING:
    from verides.validation.result import Validation

_MOST_ROWS, _MOST_TRIALS, _MOST_REMARKS = 12, 4, 5


def of_validation(found: Validation, remarks: Sequence[str], full: bool) -> Blocks:
    trials = [trial for trial in found.experiments if trial.verdicts]
    trials.sort(key=lambda trial: min(map(WORST_FIRST.index, trial.verdicts)))
    if found.measures and not found.comparisons:
        rows = [
            [name, figure(each.mean, each.half_width), span(each.low, each.high)]
            for name, each in found.measures.items()
        ]
        yield figures(("measure", "mean", "interval"), sampled(rows, full, _MOST_ROWS))
    yield from first((_section(trial, full) for trial in trials), "experiment", full, _MOST_TRIALS)
    yield from of_remarks(found.check.remarks, full)
    notes = [*remarks, *(f"{t.name}: {note}" for t in found.experiments for note in t.notes)]
    yield from first(map(Note, notes), "note", full, _MOST_REMARKS)
    if reasons := [Text(reason, hangs=True) for reason in found.reasons]:
        yield Section("Why it does not pass", first(reasons, "reason", full, _MOST_REMARKS))
    yield display.Verdict(found.verdict, f"{found.headline} {found.standing}")


def simulated(comparison: Comparison) -> str:
    found = comparison.estimate
    mean, error = (found.mean, found.half_width) if found else (None, None)
    return f"{figure(mean, error)} ± {figure(error, error)}" if error else figure(mean)


def expected(comparison: Comparison) -> str:
    value, margin = comparison.expect.value, comparison.expect.margin
    rounded = figure(float(f"{margin:.3g}"))
    return f"{figure(value)} within {rounded}" if margin else figure(value)


def _section(trial: Trial, full: bool) -> Section:
    reps = counted(len(trial.result.replications), "replication")
    shown, body = list(trial.comparisons), list[Block]()
    if not full and len(shown) > _MOST_ROWS + 1:
        shown.sort(key=lambda each: (WORST_FIRST.index(each.verdict), not each.target.is_stated))
        shown, hidden = shown[:_MOST_ROWS], Counter(each.verdict for each in shown[_MOST_ROWS:])
        kinds = listed(
            [f"{hidden[verdict]:,} {verdict}" for verdict in WORST_FIRST if hidden[verdict]]
        )
        body.append(display.More(hidden.total(), "comparison", f"comparisons: {kinds}"))
    if shown:
        rows = [(c.verdict, c.label, simulated(c), expected(c), c.kind) for c in shown]
        headings = "verdict", "measure", "simulated", "expected", "from"
        body.insert(0, Table(headings, rows, [2, 3], verdicts=0))
    if trial.table:
        body.append(Text(f"Trace: {trial.table.verdict}. {trial.table.detail}"))
    return Section(f"{trial.name} ({'deterministic' if trial.exact else reps})", body)
