"""The kind of experiment, where it starts, and the grounds for each of its three sizes."""

from __future__ import annotations

from itertools import islice

from verides.display.words import counted, listed
from verides.experiments.tracing import START, Row
from verides.kernel.advance import Stop
from verides.kernel.fields import said_state
from verides.kernel.step import start
from verides.kernel.violation import Violation
from verides.validation.diagnostics.figures import MOST_MEASURES
from verides.validation.diagnostics.subject import Part, Subject

_MOST_EVENTS = 8
_ENDINGS = {
    Stop.EMPTY: "had nothing left to fire",
    Stop.MODEL: "were stopped by the model",
    Stop.CONDITION: "met the stop condition",
}


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def design(subject: Subject) -> Part:
    return {
        "kind": subject.nature,
        "why": _why(subject),
        "initial_state": said_state(subject.model.initial),
        "initial_events": _initial_events(subject),
        "warmup": _warmup(subject),
        "length": _length(subject),
        "replications": _replications(subject),
    }


def _verdict(subject: Subject) -> str | None:
    return subject.result.choice.verdict if subject.result.choice else None


def _why(subject: Subject) -> str:
    if subject.nature == "untimed":
        return "The model has no time. Each run is one order in which its events may fire."
    if subject.nature == "no steady state":
        if growing := subject.result.drifting:
            cause = f"{listed(growing)} kept growing."
        elif subject.steady_state.finding in ("none", "unsettled"):
            cause = subject.steady_state.detail
        else:
            cause = "The run did not settle."
        return f"{cause} The figures hold only for a run of this length."
    if subject.nature == "steady state":
        return "The start is left out, so the figures are for the long run."
    if _verdict(subject) == "ends":
        return "The model ends by itself, and each run is measured from its start."
    return "Each run is measured from its start, so the figures depend on the initial state."


def _initial_events(subject: Subject) -> list[str]:
    """Those of replication 0."""
    try:
        first = start(subject.model, subject.design.seed)
    except Violation:
        return []
    pending = Row(START, (), (), first, subject.model).calendar
    shown = [
        f"{each.event} {'paused' if each.paused else f'at {number(each.time)}'}"
        for each in islice(pending, _MOST_EVENTS)
    ]
    more = len(pending) - len(shown)
    return [*shown, f"and {more:,} more"] if more else shown


def _warmup(subject: Subject) -> Part:
    value, stagger = float(subject.design.warmup), subject.design.stagger
    if value and subject.asked.chooses_warmup:
        why = (
            "A pilot run was doubled in length until the means of its windows had settled and "
            "were nearly independent. The warm-up covers its transient and several windows more."
        )
    elif value:
        why = "The spec gives it."
    elif subject.nature == "untimed":
        why = "Without time, there is nothing to warm up."
    elif subject.nature == "no steady state":
        why = "There is no steady state to wait for."
    else:
        why = "The start is part of what a terminating run asks about."
    if stagger:
        why += (
            f" Each replication adds a random time of up to {number(stagger)}, so that no "
            "cycle of the model is always cut at the same point."
        )
    return {"value": value, "text": number(value) if value else "none", "why": why}


def _length(subject: Subject) -> Part:
    design, result = subject.design, subject.result
    limits = [
        *([f"until time {number(design.until)}"] if design.until is not None else []),
        *([f"up to {counted(design.events, 'event')}"] if design.events is not None else []),
        *(["until the stop condition holds"] if design.condition else []),
    ]
    why = {
        "steady": "It follows the pilot run, which was many times the model's memory.",
        "drifting": "This is the pilot run, which was ended once it was seen to keep growing.",
        "unsettled": "This is the pilot run, which used its budget without settling.",
        "ends": "Each run goes to its own end, and the limit is only a safeguard.",
    }.get(_verdict(subject) or "", "No length was given, so each run is cut off here.")
    sentences = ["The spec gives it." if subject.asked.has_length else why]
    if not result.violation:
        sentences.append(f"A run has {counted(round(subject.events), 'event')} on average.")
        for stop, ending in _ENDINGS.items():
            if count := result.stops.get(stop):
                sentences.append(f"{count:,} of {subject.reps:,} {ending}.")
    return {"value": design.until, "text": " or ".join(limits), "why": " ".join(sentences)}


def _replications(subject: Subject) -> Part:
    sentences = _grounds(subject)
    found = [subject.result.measures[name] for name in subject.measures[:MOST_MEASURES]]
    shares = [each.half_width / abs(each.mean) for each in found if each.half_width and each.mean]
    if shares and not subject.trial.exact:
        sentences.append(
            f"The widest {subject.design.confidence * 100:g}% interval of a key measure is "
            f"±{max(shares) * 100:,.3g}% of its mean."
        )
    return {"value": subject.reps, "text": f"{subject.reps:,}", "why": " ".join(sentences)}


def _grounds(subject: Subject) -> list[str]:
    trial, choice = subject.trial, subject.result.choice
    if violation := subject.result.violation:
        return [f'Replication {subject.reps} broke "{violation.contract}", which ended it.']
    if trial.exact and subject.reps > 1:
        return ["The model draws nothing at random, so they are all alike."]
    if trial.exact:
        return ["The model draws nothing at random, so one replication tells all."]
    if subject.asked.reps:
        sentences = [f"The spec asks for {trial.planned:,}."]
    elif choice and choice.precision:
        goal = f"every interval to within {choice.precision * 100:g}% of its mean"
        sentences = [f"{trial.planned:,} were enough to bring {goal}."]
        if choice.short:
            missed = listed(choice.short)
            sentences = [
                f"The budget allowed {trial.planned:,}, too few to bring {goal}: {missed}."
            ]
    elif _verdict(subject) in ("drifting", "unsettled"):
        sentences = ["Without a steady state, more runs of an arbitrary length would say no more."]
    else:
        sentences = [f"The spec gives no number and asks for no precision: {trial.planned:,} made."]
    if subject.reps > trial.planned:
        sentences.append(f"They were raised to {subject.reps:,} to decide the comparisons.")
    if trial.exhausted:
        sentences.append(f"The budget of {trial.exhausted} left some comparisons open.")
    return sentences
