"""A spec's tests by name, and what the check and the simulations say of each, as plain data."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import evolve

from verides import checking
from verides.checking.properties import Kind, examined, properties_of
from verides.display.words import printable
from verides.experiments import Experiment
from verides.notations import Spec
from verides.validation.result import OF_PROPERTY, Reason, misses, unsettled
from verides.validation.targets import stated
from verides.validation.trials import Trial
from verides.validation.validating import experiments_of, try_all
from verides.validation.verdicts import Verdict, worst

UNLISTED = "other_contracts"
"""The test of those contracts that come to light only during the check."""


class Outcome(NamedTuple):
    verdict: str
    message: str
    cause: str | None = None
    """The test whose failure left this one open."""


def check_tests(spec: Spec) -> list[str]:
    return [*_property_tests(spec).values(), UNLISTED]


def simulation_tests(spec: Spec) -> list[str]:
    return [
        test
        for name, experiment in experiments_of(spec).items()
        for test in (_test("experiment", name), *_expectation_tests(name, experiment))
    ]


def checked(spec: Spec, shown: str, budget: float | None) -> dict[str, Outcome]:
    """`shown` is the spec's path, for the commands that the messages offer."""
    seconds = budget or checking.DEFAULT_BUDGET
    results, tests = checking.check(spec.model, budget=budget).properties, _property_tests(spec)
    broken = (r for r in results if r.verdict is checking.Verdict.VIOLATED and r.kind.is_safety)
    cause = next((tests.get(each.name, UNLISTED) for each in broken), None)
    groups: dict[str, list[Reason]] = {test: [] for test in (*tests.values(), UNLISTED)}
    for each in results:
        reasons = groups[tests.get(each.name, UNLISTED)]
        if each.verdict is not checking.Verdict.PROVED:
            reasons.append(Reason(OF_PROPERTY[each.verdict], each.text()))
    assert tests.keys() <= {each.name for each in results}, "the check left out a property"
    longer = f"--verides-budget={4 * seconds:g}"
    following = {
        Verdict.FAIL: shlex.join(["verides", "check", shown]),
        Verdict.INCONCLUSIVE: shlex.join(["pytest", shown, *([] if cause else [longer])]),
    }
    return {test: _outcome(reasons, following, cause) for test, reasons in groups.items()}


def simulated(spec: Spec, shown: str, jobs: int | None) -> dict[str, Outcome]:
    _, _, trials, steady_state, _ = try_all(spec, jobs=jobs)
    experiments, by_name = experiments_of(spec), {trial.name: trial for trial in trials}
    # A long run that is added for theory's sake goes with the experiment whose seed it takes.
    added = [trial for trial in trials if trial.name not in experiments]
    following = dict.fromkeys(Verdict, shlex.join(["verides", "report", shown]))
    outcomes = {}
    for name, experiment in experiments.items():
        trial, own = by_name[name], _test("experiment", name)
        tests, asked = _expectation_tests(name, experiment), len(list(stated(experiment)))
        rest = evolve(trial, comparisons=trial.comparisons[asked:], table=None)
        reasons = [reason for each in (rest, *added) for reason in _faults(each)]
        reasons += [] if experiment.has_length else unsettled(steady_state)
        outcomes[own], added = _outcome(reasons, following), []
        if trial.result.violation:
            unmade = Reason(Verdict.INCONCLUSIVE, "Not compared, because a contract was violated.")
            outcomes |= dict.fromkeys(tests, _outcome([unmade], following, own))
            continue
        parts = [evolve(trial, comparisons=(c,), table=None) for c in trial.comparisons[:asked]]
        parts += [evolve(trial, comparisons=())] if experiment.table else []
        for test, part in zip(tests, parts, strict=True):
            outcomes[test] = _outcome(_faults(part), following)
    return outcomes


def _faults(trial: Trial) -> Iterator[Reason]:
    violation = trial.result.violation
    for reason in misses(trial):
        yield Reason(reason.verdict, f"{reason.text}\n\n{violation}") if violation else reason


def _outcome(
    found: Iterable[Reason], following: dict[Verdict, str], cause: str | None = None
) -> Outcome:
    reasons = sorted(found, key=lambda reason: reason.verdict is not Verdict.FAIL)
    if not reasons:
        return Outcome(Verdict.PASS, "")
    verdict = worst(reason.verdict for reason in reasons)
    told = [*(reason.text for reason in reasons), f"Next: {following[verdict]}"]
    return Outcome(verdict, "\n\n".join(told), cause)


def _property_tests(spec: Spec) -> dict[str, str]:
    """Sorted, since xdist needs one order in every process, even of a model made from a set."""
    kinds = list(Kind)
    listed = sorted(properties_of(examined(spec.model)), key=lambda p: (kinds.index(p.kind), p))
    names = [each.name for each in listed]
    return dict(zip(names, _numbered("property", names), strict=True))


def _expectation_tests(name: str, experiment: Experiment) -> list[str]:
    labels = [target.label for target in stated(experiment)]
    labels += ["trace table"] if experiment.table else []
    return list(_numbered("expectation", (f"{name}-{label}" for label in labels)))


def _numbered(kind: str, labels: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for label in map(printable, labels):
        seen[label] += 1
        yield _test(kind, label + f" #{seen[label]}" * (seen[label] > 1))


def _test(kind: str, label: str) -> str:
    return f"{kind}[{printable(label)}]"
