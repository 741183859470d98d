"""The jobs of the command line, as `vd.run`, `vd.check` and the rest offer them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve, fields_dict

from verides import experiments, studies
from verides.experiments import EngineName, Experiment, Result, Trace
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations import Spec, load
from verides.notations.loading import Source, as_spec
from verides.notations.parameters import Typed, as_typed
from verides.notations.spec import ONLY_EXPERIMENT, unknown
from verides.studies import Probability, Sweep
from verides.studies.recipes import design as design_of
from verides.studies.running import as_saved, run_spec

if TYPE_CHECKING:
    from verides.auditing import Audit, EventLog
    from verides.auditing.logs import Given
    from verides.checking import Check, Progress, Replay
    from verides.checking.exploration.result import Exploration
    from verides.exact import MethodName, Solution
    from verides.exact.staffing import Staffing
    from verides.files.inputs import File
    from verides.report import Report
    from verides.report.folders import Survey
    from verides.showing import Shown

TRACED_EVENTS = 50


def run(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    until: float | None = None,
    events: int | None = None,
    condition: Callable[[Any], object] | None = None,
    warmup: float | Literal["auto"] | None = None,
    reps: int | None = None,
    precision: float | None = None,
    budget: int | None = None,
    quantiles: float | Iterable[float] | None = None,
    seed: int | None = None,
    confidence: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    scheduler: Any = None,
    replication: int | None = None,
    save: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Simulate. The keywords override the experiment. A broken contract raises `Violation`.

    With no length, it chooses one for the `precision`, within a `budget` of events. `scheduler`
    is a Dask scheduler's address or a client. `replication` runs that one alone.

    `save` writes a checkpoint at the end, and `resume` goes on from one, with its seed and, for a
    spec's path, its parameters. `until` and `events` still count from the very start.
    """
    saved = None
    if resume is not None:
        from verides.checkpoints import read

        saved = read(resume)
        if isinstance(source, str | os.PathLike):
            source = as_saved(source, {}, saved)
    spec = as_spec(source)
    length = {"until": until, "events": events, "condition": condition}
    wanted = {"precision": precision, "budget": budget, "quantiles": quantiles}
    others = {"warmup": warmup, "reps": reps, "seed": seed, "confidence": confidence}
    how: dict[str, Any] = {"jobs": jobs, "replication": replication, "progress": progress}
    how |= {"save": save, "resume": saved}
    result = run_spec(spec, experiment, length | wanted | others, scheduler, engine=engine, **how)
    if result.violation:
        seed = result.experiment.seed
        result.violation.add_note(f"in replication {result.following} of seed {seed}")
        raise result.violation
    return result


def sweep(
    source: Source | Callable[..., Model[Any]],
    over: Mapping[str, Any],
    experiment: Experiment | str | None = None,
    *,
    scenarios: Mapping[str, Mapping[str, Any]] | None = None,
    baseline: int | str | Mapping[str, Any] = 0,
    engine: EngineName = "auto",
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Sweep:
    """Run every combination of the values in `over`, on common random numbers.

    `settings` override the experiment, as in `run`. A point that fails is among the `failures`.
    """
    fields = fields_dict(Experiment)
    for name in settings.keys() - fields.keys():
        mend = f' To set a parameter, put {{"{name}": [...]}} in `over`.'
        raise ModelError(unknown("setting", name, "an experiment", fields) + mend)
    return studies.sweep(
        studies.Recipe.of(source, experiment, **settings),
        studies.cases(over, scenarios),
        baseline=baseline,
        engine=engine,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )


def compare(
    source: Source | Callable[..., Model[Any]],
    scenarios: Mapping[str, Mapping[str, Any]],
    experiment: Experiment | str | None = None,
    **options: Any,
) -> Sweep:
    """A `sweep` of named scenarios, such as `{"now": {}, "more": {"machines": 2}}`."""
    return sweep(source, {}, experiment, scenarios=scenarios, **options)


def probability(
    source: Source,
    of: str | Callable[[Any], object],
    *,
    until: float | None = None,
    events: int | None = None,
    reps: int | None = None,
    seed: int | None = None,
    confidence: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Probability:
    """That a condition, such as "queue >= 10", is met by `until` or within so many `events`."""
    horizon = Experiment(until=until, events=events)
    asked = horizon.changed(reps=reps, seed=seed, confidence=confidence)
    return studies.probability(
        as_spec(source), of, asked, engine=engine, jobs=jobs, progress=progress
    )


def trace(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    until: float | None = None,
    events: int | None = None,
    condition: Callable[[Any], object] | None = None,
    seed: int | None = None,
    replication: int = 0,
    last: int | None = None,
) -> Trace:
    """One replication, event by event. A broken contract ends the table, as its `violation`.

    Unless `until`, `events` or an `Experiment` is given here, it shows at most 50 events.
    """
    spec = as_spec(source)
    design = design_of(spec, experiment, until=until, events=events, condition=condition, seed=seed)
    given = design if isinstance(experiment, Experiment) else Experiment(until=until, events=events)
    if given.until is None and given.events is None:
        limit = TRACED_EVENTS if design.events is None else min(design.events, TRACED_EVENTS)
        design = evolve(design, events=limit)
    return experiments.trace(spec.model, design, replication, last)


def event_log(
    source: Source,
    experiment: Experiment | str | None = None,
    *,
    since: float = 0.0,
    until: float | None = None,
    events: int | None = None,
    seed: int | None = None,
    replication: int = 0,
) -> EventLog:
    """One replication as rows for other tools, with those who are present at the time `since`."""
    from verides.auditing import EventLog

    spec = as_spec(source)
    design = design_of(spec, experiment, until=until, events=events, seed=seed)
    if not design.has_length:
        raise ModelError("an event log needs an end: give until or events")
    return EventLog(spec.model, design, replication, since)


def audit(
    source: Source,
    log: Given,
    *,
    columns: Mapping[str, str] | None = None,
    events: Mapping[str, str] | None = None,
    recorded: Iterable[str] = (),
    outside: Iterable[str] = (),
    tolerance: float = 0.0,
    unit: str | None = None,
    start: Any = None,
    format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Audit:
    """Replay another tool's event log, a CSV file or any rows, through the model's contracts.

    `columns` gives the log's header for a role or a field, and `events` the model's word for each
    of the log's, or "" to skip it. `recorded` events would be in the log had they happened, and
    `outside` ones need not be scheduled. What happens at once may be logged `tolerance` later.
    The rest are as in `read_arrivals`.
    """
    from verides import auditing
    from verides.auditing.logs import LogOptions
    from verides.tabular.form import Form

    spec = as_spec(source)
    reading = LogOptions(
        columns=columns or {},
        events=events or {},
        recorded=[recorded] if isinstance(recorded, str) else list(recorded),
        outside=[outside] if isinstance(outside, str) else list(outside),
        tolerance=tolerance,
        form=Form(
            unit=unit,
            time_unit=spec.time_unit,
            start=start,
            format=format,
            decimal=decimal,
            encoding=encoding,
            has_flags=True,
        ),
    )
    return auditing.audit(spec.model, log, reading, spec.title)


def check(
    source: Source,
    *,
    invariants: str | Iterable[str] = (),
    sometimes: str | Iterable[str] = (),
    properties: str | os.PathLike[str] | None = None,
    budget: float | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> Check:
    """Decide every contract and property, within about `budget` seconds.

    `invariants` and `sometimes` add claims as text, such as "p1 + p2 <= 1"; a dict gives them
    names. `properties` is a file of the Model Checking Contest's formulas about a net.
    """
    from verides import checking
    from verides.checking.saving import Subject

    spec = as_spec(source)
    model, asked = spec.model, []
    if invariants or sometimes or properties is not None:
        from verides.notations.questions import asking, questions

        asked = questions(spec, invariants, sometimes, properties)
        model = asking(spec, asked)
    result = checking.check(model, budget=budget, seed=seed, progress=progress)
    parameters = {name: as_typed(value) for name, value in spec.changed.items()}
    named = str(spec.path) if spec.path else spec.source
    return evolve(result, subject=Subject(named, parameters, asked))


def replay(file: str | os.PathLike[str], source: Source, /, **parameters: Any) -> Replay:
    """Run the counterexamples that `Check.save` wrote again, on the reference kernel.

    A spec's path is loaded with the saved parameters, except those given here. A model or a
    loaded spec is taken as it is.
    """
    from verides.checking.rerun import rerun
    from verides.checking.saving import read
    from verides.notations.questions import asking

    saved = read(file)
    if isinstance(source, str | os.PathLike):
        typed = {name: Typed(text) for name, text in saved.subject.parameters.items()}
        source = load(source, **(typed | parameters))
    elif parameters:
        raise ModelError("parameters go with a spec's path: this model is already built")
    spec = as_spec(source)
    return rerun(spec.title, asking(spec, saved.subject.questions), saved.runs)


def explore(
    source: Source,
    *,
    max_states: int | None = None,
    budget: float | None = None,
    max_bytes: int | None = None,
    whole: bool | None = None,
    liveness: bool = False,
    progress: Callable[[int, float], object] | None = None,
) -> Exploration:
    """Count the state space. Where a limit is met first, the result is not `complete`.

    A net's states are its markings. `liveness` has that decided however large their graph is.
    """
    from verides.nets.reachability import explore_net, has_markings

    model = as_spec(source).model
    limits: dict[str, Any] = {"max_states": max_states, "budget": budget, "max_bytes": max_bytes}
    if has_markings(model):
        return explore_net(model, **limits, liveness=liveness, progress=progress)
    from verides.checking.exploration import counting

    return counting.explore(model, **limits, whole=whole, progress=progress)


def solve(
    source: Source,
    *,
    at: float | None = None,
    method: MethodName = "auto",
    budget: float | None = None,
    approximate: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> Solution:
    """The exact steady state, or the values `at` a time. Raises `Unstable` or `NoMethod`.

    With `approximate`, a queue that has no exact answer may get one whose `exact` is false.
    """
    from verides import exact

    request = exact.Request(at=at, method=method, approximate=approximate, progress=progress)
    return exact.solve(
        as_spec(source), request if budget is None else evolve(request, budget=budget)
    )


def staff(
    queue: str,
    /,
    goal: str | Iterable[str],
    *,
    budget: float | None = None,
    approximate: bool = False,
    **parameters: Any,
) -> Staffing:
    """The fewest servers with which a queue like "M/M/c" meets each goal, like "Wq<=0.05"."""
    from verides.exact import Request, staffing

    request = Request(approximate=approximate)
    request = request if budget is None else evolve(request, budget=budget)
    return staffing.staff(queue, [goal] if isinstance(goal, str) else goal, parameters, request)


def report(
    source: Source,
    output: File | Iterable[File] | None = None,
    *,
    experiment: Experiment | str | None = None,
    seed: int | None = None,
    budget: float | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    subfolders: bool = True,
    progress: Callable[[str, float], None] | None = None,
) -> Report | Survey:
    """Check, simulate and compare; write the report to each .html, .md, .json or .xml file given.

    For a folder it does so for every spec there, and `output` is their index.
    """
    from verides.report import Report, vet
    from verides.report.outputs import several
    from verides.validation import validate

    def one(spec: Spec, progress: Callable[[str, float], None] | None) -> Report:
        if experiment is not None:
            name = experiment if isinstance(experiment, str) else ONLY_EXPERIMENT
            spec = evolve(spec, experiments={name: design_of(spec, experiment)})
        if seed is not None:
            listed = spec.experiments or {ONLY_EXPERIMENT: Experiment()}
            spec = evolve(spec, experiments={n: e.changed(seed=seed) for n, e in listed.items()})
        found = validate(spec, budget=budget, engine=engine, jobs=jobs, progress=progress)
        return Report.of(found)

    def each(path: Path) -> Report:
        return one(load(path), progress and (lambda at, done: progress(f"{path.name}: {at}", done)))

    result: Report | Survey
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        from verides.report.folders import survey, vet_indexes

        targets = vet_indexes(several(output))
        result = survey(Path(source), each, subfolders)
    else:
        targets = [vet(path) for path in several(output)]
        result = one(as_spec(source), progress)
    if targets:
        result.save(*targets)
    return result


def show(
    source: Source, output: str | os.PathLike[str] | None = None, *, events: bool = False
) -> Shown:
    """Describe a model, and write a .svg, .dot or .pnml file if given one.

    With `events`, it is drawn as its event graph, whatever its notation.
    """
    from verides.showing import Shown

    shown = Shown(as_spec(source), events)
    if output is not None:
        for note in shown.save(output):
            warnings.warn(note, stacklevel=2)
    return shown
