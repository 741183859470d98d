"""Questions that have an exact answer: verdicts, counts and solutions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve

from verides.kernel.errors import ModelError
from verides.notations import load
from verides.notations.loading import Source, as_spec
from verides.notations.parameters import Typed, as_typed

if TYPE_CHECKING:
    from verides.auditing import Audit
    from verides.auditing.logs import Given
    from verides.checking import Check, Progress, Replay
    from verides.checking.exploration.result import Exploration
    from verides.exact import MethodName, Solution
    from verides.exact.staffing import Staffing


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
