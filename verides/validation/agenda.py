"""Which experiments are run, and what each is held against. It is fixed before any comparison."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal

from attrs import evolve, frozen

from verides.display.words import listed
from verides.exact import Solution
from verides.experiments import Experiment, Result
from verides.kernel.advance import Stop
from verides.notations import Spec
from verides.validation import pairings, theory
from verides.validation.comparison import compare, is_exact
from verides.validation.targets import Target, stated
from verides.validation.theory import Theory

STEADY = "steady state"
"""The name of the experiment that is added for an exact steady state."""
_UNTIMED_REPS = 10
_PURPOSE = "Does a long run settle where theory says that it does?"


@frozen
class Agenda:
    name: str
    result: Result
    """At the first look."""
    targets: tuple[Target, ...] = ()
    laws: tuple[pairings.AnyLaw, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def sampled(self) -> Counter[bool]:
        """How many of its comparisons chance could get wrong, by whether the spec states them."""
        if is_exact(self.result):
            return Counter(target.is_stated for target in self.targets if target.expect.error)
        return Counter(each.is_stated for each in (*self.targets, *self.laws))


@frozen
class SteadyState:
    finding: Literal["exists", "none", "unsettled", "unknown"]
    detail: str
    is_wanted: bool = False
    """Whether some run has no length, so that its figures mean nothing without a steady state."""

    def to_json(self) -> dict[str, Any]:
        return {"finding": self.finding, "detail": self.detail}


def draw_up(
    spec: Spec, experiments: Mapping[str, Experiment], run: Callable[[str, Experiment], Result]
) -> tuple[list[Agenda], SteadyState]:
    results = {name: run(name, _sized(spec, each)) for name, each in experiments.items()}
    own = [_as_stated(spec, name, result) for name, result in results.items()]
    if any(result.violation for result in results.values()):
        return own, SteadyState("unknown", "A contract was violated.")
    settled = theory.steady_state(spec)
    long_runs = {name for name, each in experiments.items() if _is_long_run(each)}
    if settled.solution and not (long_runs or _is_absorbed(settled.solution)):
        first, name = next(iter(experiments.values())), STEADY + "'" * (STEADY in experiments)
        design = Experiment(seed=first.seed, confidence=first.confidence, purpose=_PURPOSE)
        own.append(Agenda(name, run(name, design)))
        long_runs.add(name)
    agendas = [
        _in_the_long_run(spec, each, settled)
        if each.name in long_runs
        else _over_its_length(spec, each, theory.from_the_start(spec, experiments[each.name]))
        for each in own
    ]
    is_wanted = not all(each.has_length for each in experiments.values())
    return agendas, evolve(_steady_state(settled, agendas), is_wanted=is_wanted)


def _sized(spec: Spec, experiment: Experiment) -> Experiment:
    """A model with no time has no figure that is worth a precision, unless one is asked for."""
    is_open = not (experiment.has_length or experiment.reps or experiment.precision)
    return (
        evolve(experiment, reps=_UNTIMED_REPS)
        if is_open and spec.model.plan.untimed
        else experiment
    )


def _is_long_run(experiment: Experiment) -> bool:
    """A warm-up that the spec gives may be too short, or was chosen for other parameters."""
    return not experiment.has_length and experiment.chooses_warmup


def _as_stated(spec: Spec, name: str, result: Result) -> Agenda:
    targets = tuple(stated(result.experiment))
    for target in targets:  # So that a misspelt measure is told before any further work.
        compare(spec.model, result, target, result.experiment.confidence)
    laws = () if result.violation else tuple(pairings.declared(spec.model, result))
    return Agenda(name, result, targets, laws)


def _in_the_long_run(spec: Spec, agenda: Agenda, settled: Theory) -> Agenda:
    result, solution = agenda.result, settled.solution
    verdict = result.choice.verdict if result.choice else None
    is_steady = verdict == "steady" and not settled.is_unstable
    if solution is None or result.violation:
        return _with(spec, agenda, (), is_steady)
    if verdict == "ends" or _is_absorbed(solution):
        is_whole = _is_absorbed(solution) and verdict == "ends" and Stop.EVENTS not in result.stops
        counts = {name for name, each in result.measures.items() if each.kind == "count"}
        totals = {n: value for n, value in solution.measures.items() if is_whole and n in counts}
        found = _with(
            spec, agenda, theory.targets(solution, totals, result, is_steady=False), False
        )
        note = "The model comes to an end, so no run is held against steady-state values."
        return evolve(found, notes=(note,))
    values = theory.settled_values(solution, result, spec.model.start_time)
    found = _with(spec, agenda, theory.targets(solution, values, result, is_steady=True), is_steady)
    if endless := [name for name, value in solution.measures.items() if value.mean == math.inf]:
        note = f"By {solution.description}, the mean of {listed(endless)} is infinite."
        return evolve(found, notes=(f"{note} No run's figure estimates it.",))
    return found


def _over_its_length(spec: Spec, agenda: Agenda, early: Theory) -> Agenda:
    known, result = early.solution, agenda.result
    if known is None or Stop.MODEL in result.stops:
        return _with(spec, agenda, (), False)
    return _with(
        spec, agenda, theory.targets(known, known.measures, result, is_steady=False), False
    )


def _is_absorbed(solution: Solution) -> bool:
    return bool(solution.details.get("absorbed"))


def _with(spec: Spec, agenda: Agenda, targets: tuple[Target, ...], is_steady: bool) -> Agenda:
    laws = pairings.implied(spec.model, agenda.result, is_steady)
    return evolve(agenda, targets=(*agenda.targets, *targets), laws=(*agenda.laws, *laws))


def _steady_state(settled: Theory, agendas: list[Agenda]) -> SteadyState:
    if settled.is_unstable:
        return SteadyState("none", f"{settled.reason[:1].upper()}{settled.reason[1:].rstrip('.')}.")
    choices = {each.result.choice.verdict: each.result for each in agendas if each.result.choice}
    if "drifting" in choices and not settled.solution:
        growing = listed(choices["drifting"].drifting)
        return SteadyState("none", f"The model has no steady state: {growing} kept growing.")
    if choices.keys() & {"drifting", "unsettled"}:
        return SteadyState("unsettled", "No run settled within its budget.")
    if "ends" in choices or (settled.solution and _is_absorbed(settled.solution)):
        return SteadyState("unknown", "The model ends by itself.")
    if settled.solution:
        return SteadyState("exists", f"It is known by {settled.solution.description}.")
    if "steady" in choices:
        return SteadyState("exists", f"A pilot run settled. {settled.reason}")
    return SteadyState("unknown", settled.reason)
