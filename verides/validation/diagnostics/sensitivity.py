"""How far the key measures move when one parameter or input is nudged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from attrs import evolve

from verides.display.words import counted, listed
from verides.experiments import Experiment, Result, simulate
from verides.experiments.windows import breadth
from verides.notations import Spec
from verides.studies.results import Difference, paired
from verides.validation.diagnostics.design import number
from verides.validation.diagnostics.factors import STEP, Factor, Nudge, factors_of
from verides.validation.diagnostics.figures import MOST_MEASURES
from verides.validation.diagnostics.nudging import (
    Outcome,
    Rebuilding,
    Rescaling,
    can_rebuild,
    streams_of,
)
from verides.validation.diagnostics.subject import Absent, Part, Subject, part

MOST_FACTORS = 10
_EVENTS = 4_000_000
"""For all the points together. All costs here are in native events."""
_TRACED_EVENTS = 3 * _EVENTS
_BUILDING = 20_000_000
_TO_READ, _TO_COMPILE = 10_000, 400_000
"""Of one point: for each measure of the model, and for each of its events."""
_TO_START = 100
"""Of one replication, for each measure."""
_FEWEST_REPS, _USUAL_REPS, _MOST_REPS = 4, 10, 200
_SHORTEST = 300
"""A long run is cut to no fewer measured events."""
_FINDINGS = {"violated": "", "unstable": "there is no steady state: "}


@part(
    **dict.fromkeys(("experiment", "of", "confidence", "reps", "method")),
    baseline={},
    parameters=(),
    findings=(),
    left_out=(),
)
def sensitivity(spec: Spec, subject: Subject, is_wanted: bool) -> Part:
    if not is_wanted:
        raise Absent("It was not asked for.")
    subject.need_time()
    subject.need_figures()
    if subject.nature == "no steady state" and not subject.asked.has_length:
        raise Absent("The model does not settle, so it has no figures to compare.")
    factors, skipped = factors_of(spec, subject.measures)
    is_rebuilt = bool(factors) and can_rebuild(spec)
    allowed = subject.affords(_EVENTS)
    if not is_rebuilt:
        allowed = subject.affords_traced(_TRACED_EVENTS)
        factors = streams_of(spec.model, subject.design.seed, int(allowed / 100))
    if not factors:
        raise Absent("The spec has no numeric parameter, and no continuous input to scale.")
    design, tried = _sized(subject, factors, allowed, is_rebuilt)
    base = simulate(spec.model, design, engine=subject.engine, jobs=1)
    if base.violation:
        raise base.violation
    run = (
        Rebuilding(spec, subject.trial.name, tried, base)
        if is_rebuilt
        else Rescaling(spec.model, base)
    )
    names = [name for name in subject.measures[:MOST_MEASURES] if name in base.measures]
    rows = list(_rows(subject, tried, run, base, names))
    left_out = [f"{listed(skipped)} cannot be moved by a small step."] if skipped else []
    if rest := [factor.name for factor in factors[len(rows) :]]:
        left_out.append(f"To bound the work, {listed(rest)} stayed unchanged.")
    if is_rebuilt and all(factor.is_whole for factor in factors) and not subject.trial.exact:
        left_out.append("No input distribution is a parameter, so none was changed.")
    rows.sort(key=_influence, reverse=True)
    return {
        "experiment": subject.trial.name,
        "of": "parameters" if is_rebuilt else "inputs",
        "confidence": design.confidence,
        "reps": design.reps,
        "method": _method(subject, design, is_rebuilt),
        "baseline": {name: base.measures[name].mean for name in names},
        "parameters": rows,
        "findings": list(_findings(rows, names, is_rebuilt)),
        "left_out": left_out,
    }


def _sized(
    subject: Subject, factors: Sequence[Factor], allowed: float, is_rebuilt: bool
) -> tuple[Experiment, Sequence[Factor]]:
    """Fewer replications first, then shorter ones if they are long runs, then fewer factors."""
    design, began = subject.design, subject.model.start_time
    design = evolve(design, stagger=0.0, quantiles=(), expect={}, table=None, laws=()).completed()
    is_native = is_rebuilt and allowed == _EVENTS
    start = (_TO_START if is_native else 1) * (10 + len(subject.measures))
    whole, fewest = subject.result.time - began, 1 if subject.trial.exact else _FEWEST_REPS
    rate = max(subject.events, 1.0) / whole if whole > 0 else 0.0
    can_cut = subject.nature == "steady state" and design.until is not None and rate > 0
    least = subject.events
    if can_cut:
        least = min(least, rate * design.warmup + max(rate * design.warmup, _SHORTEST))
    for size in range(min(len(factors), MOST_FACTORS), 0, -1):
        each = allowed / (1 + sum(len(factor.nudges) for factor in factors[:size]))
        # One factor is worth more than the budget, and so is a long warm-up.
        if fewest * (least + start) <= each * (4 if size == 1 or is_native else 1):
            break
    else:
        raise Absent("The runs are too long to repeat for each parameter. Use `verides sweep`.")
    events, usual = subject.events, 1 if subject.trial.exact else _USUAL_REPS
    if can_cut and usual * (events + start) > each:
        events = max(least, each / usual - start)
        window = float(f"{events / rate - design.warmup:.2g}")
        design = evolve(design, until=min(design.until or 0.0, began + design.warmup + window))
    reps = min(_MOST_REPS, max(fewest, round(each / (events + start))))
    return evolve(design, reps=1 if subject.trial.exact else reps), factors[:size]


def _rows(
    subject: Subject,
    factors: Sequence[Factor],
    run: Callable[[Factor, Nudge], Outcome],
    base: Result,
    names: Sequence[str],
) -> Iterator[Part]:
    plan, spent = subject.model.plan, 0
    for factor in factors:
        if spent > _BUILDING:
            return
        points = []
        for nudge in factor.nudges:
            status, detail, result, compilations = run(factor, nudge)
            spent += _TO_READ * breadth(plan) + compilations * _TO_COMPILE * (3 + len(plan.rules))
            gaps = paired(result, base, names) if result else {}
            effects = {n: _effect(gaps[n], result, base, n) for n in names if result and n in gaps}
            points.append(
                {"side": nudge.side, "value": nudge.shown, "change": nudge.change}
                | {"status": status, "detail": detail and f"{detail}.", "effects": effects}
            )
        yield {"name": factor.name, "value": factor.shown, "points": points}


def _effect(gap: Difference, result: Result, base: Result, name: str) -> Part:
    before = base.measures[name].mean
    is_exact = not (result.replications[0].random or base.replications[0].random)
    is_clear = gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high
    return {
        "mean": result.measures[name].mean,
        "difference": gap.mean,
        "low": gap.low,
        "high": gap.high,
        "relative": gap.mean / abs(before) if before else None,
        "clear": gap.mean != 0 if is_exact else is_clear,
    }


def _influence(row: Part) -> tuple[bool, float]:
    points = row["points"]
    effects = [each for point in points for each in point["effects"].values() if each["clear"]]
    largest = max((abs(each["relative"] or 0.0) for each in effects), default=0.0)
    return any(point["status"] in _FINDINGS for point in points), largest


def _findings(rows: Sequence[Part], names: Sequence[str], is_rebuilt: bool) -> Iterator[str]:
    def case(row: Part, point: Part) -> str:
        value = f" at {number(point['value'])}" * is_rebuilt
        return f"With {row['name']}{value} ({point['change']})"

    points = [(row, point) for row in rows for point in row["points"]]
    for status, lead in _FINDINGS.items():
        for row, point in points:
            if point["status"] == status:
                yield f"{case(row, point)}, {lead}{point['detail']}"
    for name in names:
        moved = [(r, p, p["effects"][name]) for r, p in points if name in p["effects"]]
        if clear := [each for each in moved if each[2]["clear"]]:
            row, point, effect = max(clear, key=lambda each: abs(each[2]["difference"]))
            size = number(float(f"{abs(effect['difference']):.2g}"))
            size = size if effect["relative"] is None else f"{abs(effect['relative']):,.0%}"
            way = "rises" if effect["difference"] > 0 else "falls"
            yield f"{case(row, point)}, {name} {way} by {size}, more than with any other change."
            return
    if any(point["effects"] for _, point in points):
        yield "No change moved a key measure by more than these runs can tell from chance."


def _method(subject: Subject, design: Experiment, is_rebuilt: bool) -> str:
    what = (
        f"Each parameter in turn was moved by {STEP:.0%}, a whole number by at least 1. "
        "A distribution was scaled, and is shown by its mean."
        if is_rebuilt
        else f"The draws of each continuous input in turn were scaled by {STEP:.0%}."
    )
    if subject.trial.exact:
        return f"{what} The model draws nothing at random, so the differences are exact."
    cut = design.until is not None and design.until != subject.design.until
    return (
        f"{what} Each point had {counted(design.reps or 1, 'replication')}"
        f"{f' to time {number(design.until or 0.0)}' * cut} on the baseline's random numbers, "
        "and its differences are paired. Each interval stands alone, with no joint adjustment."
        f"{' These runs are shorter, so their totals are smaller.' * cut}"
    )
