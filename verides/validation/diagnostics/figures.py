"""What the verdict's own replications already show: the key measures, and their convergence."""

from __future__ import annotations

from verides.validation.comparison import Comparison
from verides.validation.diagnostics.subject import Absent, Part, Subject, part
from verides.validation.theory import unit_of

MOST_MEASURES = 6


@part(experiment=None, confidence=None, exact=None, measures=())
def key_measures(subject: Subject) -> Part:
    subject.need_figures()
    rows = []
    for name in subject.measures[:MOST_MEASURES]:
        found, held = subject.result.measures[name], _comparison(subject, name)
        ends = (None, None) if subject.trial.exact else (found.low, found.high)
        rows.append(
            {
                "measure": name,
                "kind": found.kind,
                **dict(zip(("mean", "low", "high"), (found.mean, *ends), strict=True)),
                "drifting": found.drifting,
                "unit": unit_of(name, found.kind),
                "expected": held and held.expect.value,
                "verdict": held and held.verdict.value,
            }
        )
    return {
        "experiment": subject.trial.name,
        "confidence": subject.design.confidence,
        "exact": subject.trial.exact,
        "measures": rows,
    }


@part(confidence=None, series=())
def convergence(subject: Subject) -> Part:
    subject.need_figures()
    if subject.trial.exact:
        raise Absent("The model draws nothing at random, so one replication tells all.")
    if subject.reps < 3:
        raise Absent("There are too few replications to show how the interval narrows.")
    series = []
    for name in subject.measures[:MOST_MEASURES]:
        held, has_interval = _comparison(subject, name), subject.result.measures[name].low
        if has_interval is not None:
            series.append(
                {
                    "measure": name,
                    "points": list(map(list, subject.result.convergence(name))),
                    "expected": held and held.expect.value,
                    "tolerance": held and held.expect.margin,
                }
            )
    if not series:
        raise Absent("None of the key measures has an interval.")
    return {"confidence": subject.design.confidence, "series": series}


def _comparison(subject: Subject, name: str) -> Comparison | None:
    return next((each for each in subject.trial.comparisons if each.label == name), None)
