"""Expected values that nobody had to state: those of a formula, or of the model's own chain."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import TypeAlias

from attrs import frozen

from verides import exact
from verides.experiments import Expect, Experiment, Result
from verides.notations import Spec
from verides.validation.targets import Kind, Target

Values: TypeAlias = Mapping[str, exact.Value]
TOLERANCE, TOLERANCE_OF_FLOWS = 0.05, 0.02
"""Shares of the exact value. Utilizations and throughputs vary far less than queues do."""
FROM_THE_START = 2
"""How many times wider a terminating run's are: it varies much, and each has to be started."""
NEGLIGIBLE = 0.005
MOST_STATES = 20_000
_SECONDS = 10.0
"""Only a backstop. The states run out long before, so the result does not depend on the load."""
_RATES, _TIMES = {"throughput", "productivity", "rate"}, {"W", "Wq", "wait", "time", "stay"}


@frozen
class Theory:
    solution: exact.Solution | None = None
    reason: str = ""
    """Why there is no solution."""
    is_unstable: bool = False


def steady_state(spec: Spec) -> Theory:
    return _asked(spec)


def from_the_start(spec: Spec, experiment: Experiment) -> Theory:
    """For a run that is measured from the start to a fixed time."""
    is_windowed = experiment.warmup or experiment.stagger or experiment.chooses_warmup
    if experiment.until is None or experiment.events or experiment.condition or is_windowed:
        return Theory()
    return _asked(spec, experiment.until)


def _asked(spec: Spec, at: float | None = None) -> Theory:
    if spec.model.plan.untimed:
        return Theory(reason="The model has no time.")
    request = exact.Request(at=at, budget=_SECONDS, max_states=MOST_STATES)
    try:
        return Theory(exact.solve(spec, request))
    except exact.Unstable as refusal:
        return Theory(reason=str(refusal), is_unstable=True)
    except exact.Unsolved as refusal:
        lines = [line.strip() for line in str(refusal).splitlines()]
        return Theory(reason=" ".join(line for line in lines if line.startswith("No ")) or lines[0])


def settled_values(solution: exact.Solution, result: Result, began: float) -> Values:
    """A count is its rate times the length of the window."""
    design, values = result.experiment, {}
    for name, found in result.measures.items():
        if found.kind != "count":
            if name in solution.measures:
                values[name] = solution.measures[name]
        elif design.until and (rate := solution.measures.get(f"{name}.rate")):
            window = design.until - design.warmup - began
            values[name] = exact.Value(rate.mean * window, (rate.error or 0.0) * window)
    return values


def targets(
    solution: exact.Solution, known: Values, result: Result, *, is_steady: bool
) -> tuple[Target, ...]:
    """One for each measure that the run has, and of whose mean the spec expects nothing."""
    values = {n: v for n, v in known.items() if n in result.measures and math.isfinite(v.mean)}
    found = []
    units = {name: unit_of(name, result.measures[name].kind) for name in values}
    largest: dict[str, float] = {}
    for name, unit in units.items():
        largest[unit] = max(largest.get(unit, 0.0), abs(values[name].mean))
    widening = 1 if is_steady else FROM_THE_START
    for name, value in values.items():
        listed = result.experiment.expect.get(name, ())
        if any(type(each) is Expect and each.statistic == "mean" for each in listed):
            continue
        unit, seen = units[name], abs(result.measures[name].max or 1.0)
        scale = {"number": min(1.0, seen), "count": max(1.0, largest[unit])}.get(unit)
        is_flow = unit in ("rate", "count") or "utilization" in words(name)
        share = TOLERANCE_OF_FLOWS if is_flow else TOLERANCE
        floor = NEGLIGIBLE * (scale or largest[unit] or 1.0)
        tolerance = widening * max(share * abs(value.mean), floor)
        expect = Expect(value.mean, tolerance + (value.error or 0.0), solution.description)
        found.append(Target(name, expect, Kind(solution.method), is_stated=False))
    return tuple(found)


def words(name: str) -> set[str]:
    return set(re.split(r"[\W_]+", name))


def unit_of(name: str, kind: str) -> str:
    """Times and rates have no natural size, so each is negligible only beside its like."""
    if kind == "count":
        return "count"
    if kind == "average" or name.startswith("p_"):
        return "number"
    if kind == "derived" and words(name) & _RATES:
        return "rate"
    return "time" if words(name) & _TIMES else "number"
