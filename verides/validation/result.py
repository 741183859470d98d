"""All the evidence on one spec, and the verdict that it adds up to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from verides import checking
from verides.checking.properties import Kind as PropertyKind
from verides.display import Blocks, Displayed
from verides.display.words import counted, listed
from verides.experiments import Estimate
from verides.notations import Spec
from verides.validation import summary
from verides.validation.agenda import SteadyState
from verides.validation.comparison import Comparison
from verides.validation.diagnostics import Diagnostics
from verides.validation.portrait import portrayed
from verides.validation.targets import Kind
from verides.validation.trials import Trial
from verides.validation.verdicts import WORST_FIRST, Verdict, worst

FORMAT = "verides report"
VERSION = 1
OF_PROPERTY = {
    checking.Verdict.PROVED: Verdict.PASS,
    checking.Verdict.VIOLATED: Verdict.FAIL,
    checking.Verdict.UNDECIDED: Verdict.INCONCLUSIVE,
}
_OF_ANY_MODEL = (PropertyKind.BUILT_IN, PropertyKind.ERROR)
"""Such as that time advances. They say that it runs, and not that it is right."""


class Reason(NamedTuple):
    """One thing that stands in the way of a pass."""

    verdict: Verdict
    text: str


@frozen(repr=False)
class Validation(Displayed):
    spec: Spec
    check: checking.Check
    experiments: tuple[Trial, ...]
    reproduce: Mapping[str, Any]
    steady_state: SteadyState
    sampled: int
    """How many comparisons shared the allowed error."""
    diagnostics: Diagnostics

    @property
    def verdict(self) -> Verdict:
        return worst([OF_PROPERTY[self.check.verdict], *(each.verdict for each in self._faults())])

    @property
    def validated_against_data(self) -> bool:
        """Whether there were observations, the model met them all, and nothing else failed."""
        return set(self._of_kind(Kind.DATA)) == {Verdict.PASS} and self.verdict is not Verdict.FAIL

    @property
    def standing(self) -> str:
        """What the observations, if any, say of it."""
        if not (found := self._of_kind(Kind.DATA)):
            return "Not validated against data."
        if self.validated_against_data:
            names = dict.fromkeys(c.label for c in self.comparisons if c.kind is Kind.DATA)
            return f"Validated against data, for {listed(list(names))} only."
        why = "the observations leave it open"
        if self.verdict is Verdict.FAIL:
            why = "the observations disagree" if Verdict.FAIL in found else "it fails verification"
        return f"Not validated against data: {why}."

    def _of_kind(self, kind: Kind) -> list[Verdict]:
        return [v for trial in self.experiments for k, v in trial.outcomes if k is kind]

    @property
    def properties(self) -> tuple[checking.Judgement, ...]:
        return self.check.properties

    @property
    def comparisons(self) -> list[Comparison]:
        return [each for trial in self.experiments for each in trial.comparisons]

    @property
    def measures(self) -> Mapping[str, Estimate]:
        """Those of the spec's own experiment with the longest runs."""
        return self._longest.result.measures

    @property
    def _longest(self) -> Trial:
        return self.experiments[longest(self.spec, self.experiments)]

    @property
    def _compared(self) -> list[Verdict]:
        return [verdict for trial in self.experiments for verdict in trial.verdicts]

    @property
    def _remarks(self) -> list[str]:
        notes = ((trial.name, trial.result.experiment.note) for trial in self.experiments)
        remarks = [f"{name}: {note}" for name, note in notes if note]
        if self.steady_state.finding == "none" and not self.steady_state.is_wanted:
            remarks.append(self.steady_state.detail)
        return remarks

    @property
    def headline(self) -> str:
        decided = [each.verdict.value for each in self.properties]
        proofs = _tally(decided, "property", "properties", ("violated", "undecided", "proved"))
        compared = [verdict.outcome for verdict in self._compared]
        if not compared and any(trial.result.violation for trial in self.experiments):
            return f"{proofs} Nothing was compared: a simulation broke a contract."
        if not compared:
            return f"{proofs} Nothing was compared: no expected values were given or found."
        order = (verdict.outcome for verdict in WORST_FIRST)
        return f"{proofs} {_tally(compared, 'expectation', 'expectations', order)}"

    @property
    def reasons(self) -> list[str]:
        """Why it is not a pass, failures first."""
        faults = sorted(self._faults(), key=lambda reason: reason.verdict is not Verdict.FAIL)
        return [reason.text for reason in faults]

    def _faults(self) -> Iterator[Reason]:
        undecided = []
        for each in self.properties:
            if each.verdict is checking.Verdict.VIOLATED:
                trace = each.counterexample
                at = f" at time {trace.time:.6g}, in step {trace.events:,}" if trace else ""
                yield Reason(Verdict.FAIL, f'"{each.name}" is violated{at}.')
            elif each.verdict is checking.Verdict.UNDECIDED:
                undecided.append(each.name)
        for trial in self.experiments:
            yield from misses(trial)
        if undecided:
            others = f" and {len(undecided) - 1:,} more are" if len(undecided) > 1 else " is"
            text = f'"{undecided[0]}"{others} neither proved nor seen to fail.'
            yield Reason(Verdict.INCONCLUSIVE, text)
        yield from unsettled(self.steady_state)
        if self.spec.changed and not any(map(self._of_kind, (Kind.SPEC, Kind.TRACE, Kind.DATA))):
            # The spec's expectations were set aside, which must not turn a miss into a pass.
            yield from (Reason(Verdict.INCONCLUSIVE, note) for note in self.spec.notes)
        if not self._compared and all(each.kind in _OF_ANY_MODEL for each in self.properties):
            text = (
                "The model claims nothing and nothing is expected of it, so there is nothing to "
                "pass. Give it an invariant, a contract or an expected value."
            )
            yield Reason(Verdict.INCONCLUSIVE, text)

    def to_json(self) -> dict[str, Any]:
        """Plain data, from which every form of the report is made."""
        checked = self.check.to_json()
        data = {
            "format": FORMAT,
            "version": VERSION,
            "verdict": self.verdict.value,
            "headline": self.headline,
            "reasons": self.reasons,
            "validated_against_data": self.validated_against_data,
            "standing": self.standing,
            "evidence": {
                kind.value: {verdict.value: found.count(verdict) for verdict in Verdict}
                for kind in Kind
                if (found := self._of_kind(kind))
            },
            "sampled_comparisons": self.sampled,
            "steady_state": self.steady_state.to_json(),
            "properties": checked["properties"],
            "measures": {name: found.to_json() for name, found in self.measures.items()},
            "measures_from": self._longest.name,
            "experiments": [
                trial.to_json() | more
                for trial, more in zip(self.experiments, self.diagnostics.experiments, strict=True)
            ],
            **self.diagnostics.to_json(self.check.remarks),
            "notes": [*self.spec.notes, *self._remarks, *self._longest.notes],
            "check_notes": list(self.check.remarks.others),
            **self.check.remarks.to_json(),
            "reproduce": dict(self.reproduce),
        }
        return portrayed(self.spec, self.check, self.experiments, data)

    def _gist(self) -> str:
        return f"of {self.spec.name!r}: {self.verdict}. {self.headline}"

    def blocks(self, full: bool = False) -> Blocks:
        return summary.of_validation(self, self._remarks, full)


def longest(spec: Spec, trials: Sequence[Trial]) -> int:
    """The place of the spec's own experiment with the longest runs."""
    return max(range(max(1, len(spec.experiments))), key=lambda place: trials[place].result.time)


def unsettled(steady_state: SteadyState) -> Iterator[Reason]:
    if steady_state.is_wanted and steady_state.finding in ("none", "unsettled"):
        advice = "Give the experiment a length, to ask about that much time."
        yield Reason(Verdict.INCONCLUSIVE, f"{steady_state.detail} {advice}")


def misses(trial: Trial) -> Iterator[Reason]:
    if trial.table and trial.table.verdict is Verdict.FAIL:
        yield Reason(Verdict.FAIL, f"{trial.name}: the trace differs. {trial.table.detail}")
    if violation := trial.result.violation:
        at = f"replication {len(trial.result.replications)} stopped at time {violation.time:.6g}"
        yield Reason(Verdict.FAIL, f'{trial.name}: {at}, on "{violation.contract}".')
        return
    unsure = [each for each in trial.comparisons if each.wants_more]
    unmade = [each for each in trial.comparisons if each.estimate is None]
    for detail in dict.fromkeys(each.detail for each in unmade):
        labels = listed([each.label for each in unmade if each.detail == detail])
        yield Reason(Verdict.INCONCLUSIVE, f"{trial.name}: {labels}. {detail}")
    for each in filter(lambda each: each.estimate, trial.comparisons):
        if each.verdict is not Verdict.PASS and not (each.wants_more and unsure[1:]):
            figures = f"{each.label} is {summary.simulated(each)}, against {summary.expected(each)}"
            yield Reason(each.verdict, f"{trial.name}: {figures}. {each.detail}")
    if unsure:
        reps = counted(len(trial.result.replications), "replication")
        what = listed([each.label for each in unsure])
        text = f"{reps} left {what} open, and the budget of {trial.exhausted} allows no more."
        yield Reason(Verdict.INCONCLUSIVE, f"{trial.name}: {text} Raise reps or the run's length.")


def _tally(outcomes: list[str], one: str, many: str, order: Iterable[str]) -> str:
    counts, total = Counter(outcomes), len(outcomes)
    if total == 1:
        return f"The one {one} is {outcomes[0]}."
    if len(counts) == 1:
        return f"{'Both' if total == 2 else f'All {total:,}'} {many} are {outcomes[0]}."
    parts = [f"{counts[o]:,} {'is' if counts[o] == 1 else 'are'} {o}" for o in order if counts[o]]
    return f"Of {total:,} {many}, {listed(parts)}."
