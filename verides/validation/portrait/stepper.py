"""A counterexample as steps that a reader can go through, each with its state and its source."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from verides.checking import Check, Trace
from verides.checking.deciders import Lenient, Recorder
from verides.checking.properties import examined
from verides.checking.runs import Moment
from verides.checking.trace import Step
from verides.drawing import worded
from verides.experiments.engines import choose
from verides.flow.wording import Wording
from verides.kernel import clock
from verides.kernel.advance import Limits
from verides.kernel.calendar import Entry
from verides.kernel.effects import Add, Cancel, Halt, Observe, Pause, Resume, Schedule
from verides.kernel.errors import VeridesError
from verides.kernel.fields import changes, cut, said
from verides.kernel.firing import START
from verides.kernel.model import Model
from verides.kernel.places import Place, place_of
from verides.kernel.plan import Plan, Rule, Scope
from verides.kernel.step import blank, start
from verides.kernel.violation import Drawn, Violation
from verides.nets import net_of
from verides.nets.retelling import movers, written
from verides.notations import Spec
from verides.validation.portrait.excerpts import Excerpts, is_users, relative
from verides.validation.portrait.watching import Watched, following
from verides.validation.provenance import arguments
from verides.validation.trials import Trial

MOST_STEPPERS, FIRST_STEPS, LAST_STEPS, MOST_FIELDS = 12, 10, 70, 40
_MOST_PENDING, _MOST_LISTED = 10, 12
_ROOM = 600_000
"""Characters, for all of a report's steppers. The one that passes it is the last."""
_LONGEST_RERUN = 50_000
"""Events. A model that does not compile is not run again for longer."""
Called = Callable[[Rule, tuple[Any, ...]], tuple[str, Sequence[Any]]]


class Frame(NamedTuple):
    number: int
    time: float
    rule: Rule | None
    arguments: tuple[Any, ...]
    draws: Sequence[Drawn]
    effects: Sequence[tuple[Scope, Any]]
    before: Any
    after: Any
    clocks: Any
    """Whatever has the `calendar` and the `paused` events after the step."""


def with_steppers(
    spec: Spec, check: Check, trials: Sequence[Trial], properties: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """The properties' JSON, with a `stepper` in each counterexample."""
    broken = {t.result.violation.contract: t for t in reversed(trials) if t.result.violation}
    results, made, used = [], 0, 0
    model = examined(spec.model) if any(p.counterexample for p in check.properties) else spec.model
    for result, given in zip(check.properties, properties, strict=True):
        data, stepper = dict(given), None
        has_room = made < MOST_STEPPERS and used < _ROOM
        if trace := result.counterexample:
            stepper = _of_trace(spec, model, trace) if has_room and trace.moments else None
            data["counterexample"] = {**data["counterexample"], "stepper": stepper}
        elif result.name in broken and has_room:
            data["counterexample"] = _of_simulation(spec, broken[result.name])
            stepper = data["counterexample"]["stepper"]
        for key in ("counterexample", "witness"):
            data[key] = data[key] and _placed(data[key], spec)
        made, used = made + bool(stepper), used + len(str(stepper))
        results.append(data)
    return results


def worded_violations(
    spec: Spec, trials: Sequence[Trial], experiments: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """The experiments' JSON. A violation gains `shown`: its changes as a stepper words them."""
    results = [dict(each) for each in experiments]
    for trial, data in zip(trials, results, strict=True):
        if violation := trial.result.violation:
            wording, shown = Wording(spec.model), []
            for path, *values in violation.changes[:_MOST_LISTED]:
                (label, old), (_, new) = (wording.field(path, value) for value in values)
                shown.append({"field": label, "before": cut(said(old)), "after": cut(said(new))})
            data["violation"] = {**data["violation"], "shown": shown}
    return results


def _placed(trace: Mapping[str, Any], spec: Spec) -> dict[str, Any]:
    """With no absolute path, and no line of our own."""

    def shortened(entry: Mapping[str, Any]) -> dict[str, Any]:
        file, _, line = (entry["source"] or "").rpartition(":")
        if file not in files:
            files[file] = file and is_users(Place(file, 0)) and relative(file, spec.path)
        return {**entry, "source": f"{files[file]}:{line}" if files[file] else None}

    files: dict[str, Any] = {}
    return shortened(trace) | {"steps": [shortened(step) for step in trace["steps"]]}


def _of_trace(spec: Spec, model: Model[Any], trace: Trace) -> dict[str, Any]:
    rules = {rule.name: rule for rule in model.plan.rules}
    moments: Sequence[Moment] = trace.moments
    kept = range(len(moments))
    frames = []
    for index in sorted({*kept[:FIRST_STEPS], *kept[-LAST_STEPS:]}):
        m = moments[index]
        is_start = m.number == 0
        rule = None if is_start else rules[m.event]
        effects = [(rule.scope, each) for each in m.effects] if rule else model.plan.start
        clocks: Any = m.snapshot
        if clocks is None:  # It broke off, so take it again to see how far it got.
            earlier = moments[index - 1] if index else None
            origin = earlier.snapshot if earlier else blank(model) if is_start else None
            if origin:
                chance = Recorder(
                    Lenient(trace.script.decisions[earlier.decided if earlier else 0 :])
                )
                clocks = Watched(model, chance.follow(origin), chance).taken(is_start=is_start)
                effects = clocks.effects
        frames.append(
            Frame(m.number, m.time, rule, m.arguments, m.draws, effects, m.before, m.after, clocks)
        )
    replay = None
    if words := arguments(spec):
        saved = "counterexamples.json"
        commands = [["check", *words, "--save", saved], ["replay", saved, words[0]]]
        replay = "; ".join(shlex.join(["verides", *command]) for command in commands)
    stepper = _stepper(spec, model.plan, frames, trace.detail, trace.place)
    told = {step.number: {"told": list(step.told)} for step in trace.steps if step.told}
    stepper["steps"] = [step | told.get(step["step"], {}) for step in stepper["steps"]]
    return stepper | {"replay": replay}


def _of_simulation(spec: Spec, trial: Trial) -> dict[str, Any]:
    """The last events of a replication that broke a contract."""
    model, violation, design = spec.model, trial.result.violation, trial.result.experiment
    assert violation
    frames = _last_frames(model, violation, design.seed, design.condition)
    stepper = _stepper(spec, model.plan, frames, violation.detail, violation.place)
    good, replay = violation.last_good, None
    if words := arguments(spec):
        run = {"seed": design.seed, "replication": good.replication if good else 0}
        run |= {"events": max(1, frames[-1].number), "last": LAST_STEPS}
        flags = [word for name, value in run.items() for word in (f"--{name}", str(value))]
        replay = shlex.join(["verides", "trace", *words, *flags])

    def step(f: Frame) -> dict[str, Any]:
        called = f.rule.called(f.arguments) if f.rule else (START, ())
        changed, place = tuple(changes(f.before, f.after)), _place(f)
        return Step(f.number, f.time, *called, tuple(f.draws), changed, place).to_json()

    return {
        "detail": violation.detail,
        "source": str(violation.place) if violation.place else None,
        "time": violation.time,
        "events": frames[-1].number,
        "steps": [step(frame) for frame in frames],
        "stepper": stepper | {"replay": replay},
    }


def _last_frames(model: Model[Any], violation: Violation, seed: int, condition: Any) -> list[Frame]:
    good = violation.last_good
    first = Watched(model, good or blank(model, seed), None).taken(is_start=not good)
    steps = [first]
    if good:
        lead_in = max(0, good.events - LAST_STEPS + 1)
        engine = choose(model, "auto" if lead_in > LAST_STEPS else "reference", condition)
        if not lead_in:
            again = Watched(model, blank(model, good.seed, good.replication), None)
            steps = list(following(model, again.taken(is_start=True), good.events))
        elif engine.compiled or lead_in <= _LONGEST_RERUN:
            try:
                limits = Limits(None, lead_in, condition)
                run, _ = engine.advance(start(model, good.seed, good.replication), limits, None)
                again = Watched(model, run.snapshot, None).taken()
                steps = list(following(model, again, good.events - lead_in - 1))
            except VeridesError:
                steps = []
        # A model that is not pure may go another way, and then only the last step is known.
        is_same = steps and (steps[-1].events, steps[-1].state) == (good.events, good.state)
        steps = [*steps, first] if is_same and steps[-1] is not first else [first]
    frames = [
        Frame(s.events, s.time, s.rule, s.args, s.draws, s.effects, s.origin.state, s.state, s)
        for s in steps
    ]
    return [*frames[:-1], frames[-1]._replace(after=violation.state, draws=violation.draws)]


def _stepper(
    spec: Spec, plan: Plan, frames: list[Frame], detail: str, place: Place | None
) -> dict[str, Any]:
    wording = Wording(spec.model)
    states = [(wording.fields(frame.before), wording.fields(frame.after)) for frame in frames]
    changed = [
        [name for name in new | old if _differs(old.get(name, ...), new.get(name, ...))]
        for old, new in states
    ]
    every = list(dict.fromkeys(name for _, new in states for name in new))
    fields = _chosen(every, changed, states[-1][1])
    excerpts, places = Excerpts(spec.path), _places(spec.model)
    gaps = [b - a - 1 for a, b in pairwise([-1, *(frame.number for frame in frames)])]
    steps = []
    for frame, (old, new), names, skipped in zip(frames, states, changed, gaps, strict=True):
        called = partial(wording.called, frame.before, frame.after)
        event, given = called(frame.rule, frame.arguments) if frame.rule else (START, ())
        effects = [_effect(plan, called, *each) for each in frame.effects[:_MOST_LISTED]]
        more = len(frame.effects) - len(effects)
        at = places.get(event) or _place(frame)
        steps.append(
            {
                "step": frame.number,
                "skipped": skipped,
                "time": frame.time,
                "event": event,
                "call": _call(event, given),
                "arguments": [cut(said(each)) for each in given],
                "draws": [
                    {"stream": stream, "value": cut(said(value))}
                    for stream, value in frame.draws[:_MOST_LISTED]
                ],
                "effects": effects + [f"and {more:,} more"] * bool(more),
                "state": [_field(new, name) for name in fields],
                "changed": [index for index, name in enumerate(fields) if name in names],
                "changes": [
                    {"field": name, "before": _field(old, name), "after": _field(new, name)}
                    for name in names[:MOST_FIELDS]
                ],
                **_pending(plan, called, frame.clocks),
                "excerpt": excerpts.at(at),
            }
        )
    failure = excerpts.at(place)
    left_out = f"{sum(gaps):,} of its {frames[-1].number:,} events are not shown." * bool(sum(gaps))
    return {
        "fields": fields,
        "fields_omitted": len(every) - len(fields),
        "events": frames[-1].number,
        "note": left_out,
        "excerpts": excerpts.found,
        "steps": steps,
        "failure": {
            "detail": detail,
            "excerpt": steps[-1]["excerpt"] if failure is None else failure,
        },
    }


def _place(frame: Frame) -> Place | None:
    return place_of(frame.rule.function) if frame.rule else None


def _differs(old: Any, new: Any) -> bool:
    return old is not new and bool(type(old) is not type(new) or old != new)


def _field(state: Mapping[str, Any], name: str) -> str:
    return cut(said(state[name])) if name in state else ""


def _chosen(every: list[str], changed: list[list[str]], last: Mapping[str, Any]) -> list[str]:
    """Of a wide state: what changed most lately, and then what holds something at the end."""
    lately = chain.from_iterable(reversed(changed))
    holding = (name for name, value in last.items() if value not in (0, None, []))
    kept = set(islice(dict.fromkeys(chain(lately, holding, every)), MOST_FIELDS))
    return [name for name in every if name in kept]


def _places(model: Model[Any]) -> dict[str, Place]:
    """Where each of a net's transitions was written, since many may share one event."""
    net = net_of(model)
    return {name: at for name, node in movers(net).items() if (at := written(node))} if net else {}


def _call(event: str, given: Sequence[Any]) -> str:
    return cut(f"{event}({', '.join(map(said, given))})") if given else event


def _effect(plan: Plan, called: Called, scope: Scope, effect: Any) -> str:
    try:
        match effect:
            case Schedule(event, given, after):
                call = _call(*called(plan.rules[scope.resolve(event)], given))
                delay = said(after) if isinstance(after, float) else worded(after)
                return f"schedule {call} {'now' if delay == '0' else f'after {delay}'}"
            case Cancel(event, given) | Pause(event, given) | Resume(event, given):
                call = _call(*called(plan.rules[scope.resolve(event)], given))
                return f"{type(effect).__name__.lower()} {call}"
            case Observe(name, value, key):
                return f"observe {scope.name(name, key)} = {said(value)}"
            case Add(name, value, key):
                return f"add {said(value)} to {scope.name(name, key)}"
            case Halt(reason):
                return f"stop: {reason}"
    except (VeridesError, LookupError, TypeError):  # This effect is what broke the step.
        pass
    return cut(said(effect))


def _pending(plan: Plan, called: Called, clocks: Any) -> dict[str, Any]:
    def entries() -> Iterator[tuple[Entry, bool]]:
        yield from ((entry, False) for entry in clocks.calendar)
        yield from ((entry, True) for entry in clocks.paused)

    shown = [
        {
            "call": _call(*called(plan.rules[entry.event], entry.args)),
            "time": None if entry.due >= clock.BEYOND else entry.due / plan.per_unit,
            "paused": is_paused,
        }
        for entry, is_paused in islice(entries() if clocks else (), _MOST_PENDING)
    ]
    total = len(clocks.calendar) + len(clocks.paused) if clocks else 0
    return {"pending": shown, "pending_omitted": total - len(shown)}
