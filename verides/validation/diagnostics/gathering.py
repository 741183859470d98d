"""All the parts, for every experiment of a spec."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from attrs import frozen

from verides.checking.remarks import Remarks
from verides.display.words import counted
from verides.experiments.background import meanwhile
from verides.notations import Spec
from verides.validation.diagnostics import ends, figures, walks
from verides.validation.diagnostics.design import design
from verides.validation.diagnostics.sensitivity import sensitivity
from verides.validation.diagnostics.subject import Part, Subject
from verides.validation.diagnostics.warmup import warmup

_MOST_RACES = 6


@frozen
class Diagnostics:
    experiments: tuple[Part, ...]
    """What each adds to its trial's own data."""
    key_measures: Part
    sensitivity: Part
    firings: Part

    def to_json(self, remarks: Remarks) -> Part:
        return {
            "key_measures": self.key_measures,
            "firing": walks.firing(self.firings, remarks),
            "ties": _ties(remarks),
            "sensitivity": self.sensitivity,
        }


@contextmanager
def diagnosing(
    spec: Spec, subjects: Sequence[Subject], main: Subject, nudge: bool, jobs: int | None
) -> Iterator[Callable[[], Diagnostics]]:
    """Begins the sensitivity on a spare core, and gives what finishes all the parts.

    `main` is the experiment that speaks for the spec. `nudge` asks for the sensitivity.
    """
    with meanwhile(partial(sensitivity, spec, main, nudge), jobs if nudge else 1) as nudged:

        def finished() -> Diagnostics:
            walked = [walks.Walk(subject) for subject in subjects]
            parts = tuple(map(_of_experiment, subjects, walked))
            firings = walks.counted_firings(walked)
            return Diagnostics(parts, figures.key_measures(main), nudged(), firings)

        yield finished


def _of_experiment(subject: Subject, walk: walks.Walk) -> Part:
    last = ends.Ends(subject)
    return {
        "design": design(subject),
        "warmup": warmup(subject),
        "convergence": figures.convergence(subject),
        "path": walks.path(walk),
        "histograms": ends.histograms(last),
        "unfinished": ends.unfinished(last),
    }


def _ties(remarks: Remarks) -> Part:
    races = remarks.races
    summary = (
        f"For {counted(len(races), 'pair')} of events, the order at a tie changes the outcome."
        if races
        else "In the runs that the checker made, no tie was found whose order changes the outcome."
    )
    rows = [
        {"first": r.calls[0], "second": r.calls[1], "time": r.time, "otherwise": r.otherwise}
        for r in races[:_MOST_RACES]
    ]
    return {"summary": summary, "races": rows, "more": len(races) - len(rows)}
