"""Catches a model that does not repeat itself when given the same draws and choices."""

from math import inf
from typing import Any

from verides.checking.deciders import Repeating
from verides.checking.properties import PURE
from verides.checking.runs import Hit, Moment, Play
from verides.checking.trace import Trace
from verides.kernel.fields import ADDRESS, brief, changes
from verides.kernel.places import place_of

_ADVICE = (
    "An event, guard or claim may read only its arguments and constants: keep counters in the "
    "state, take random inputs from vd.draw, and take the time from `now`."
)


def impurity(first: Play, deadline: float = inf) -> Trace | None:
    """Make a run again, and return it up to the first step that comes out otherwise."""
    script = first.script()
    second = Play(first.model, Repeating(script.decisions), origin=first.origin)
    second.run(script.events, deadline)
    again = {moment.number: moment for moment in second.moments}
    for moment in first.moments:
        other = again.get(moment.number)
        if other:
            difference = _difference(moment, other)
        elif second.over and not second.hindrance and moment.number > second.events:
            difference = f"{moment.event} fired in one, and the other had ended"
        else:
            continue
        if difference:
            detail = f"two runs with the same draws and choices differ: {difference}.\n{_ADVICE}"
            rules = (rule for rule in first.model.plan.rules if rule.name == moment.event)
            place = next((place_of(rule.function) for rule in rules), None)
            return first.trace(PURE, Hit(moment, detail, place))
    return None


def _difference(one: Moment, other: Moment) -> str | None:
    aspects = [
        ("the event", one.event, other.event),
        ("the time", one.time, other.time),
        ("the tuple of arguments", one.arguments, other.arguments),
        *changes(one.after, other.after),
        ("the step", _outcome(one), _outcome(other)),
    ]
    if one.effects != other.effects:
        aspects.append(("the number of effects", len(one.effects), len(other.effects)))
        aspects += [("an effect", *pair) for pair in zip(one.effects, other.effects, strict=False)]
    for what, mine, theirs in aspects:
        if not alike(mine, theirs):
            return f"{what} is {brief(mine)} in one and {brief(theirs)} in the other"
    return None


def _outcome(moment: Moment) -> str:
    return "sound" if moment.snapshot else "a violation"


def alike(one: Any, other: Any) -> bool:
    """Equal, or unequal only as NaN is to itself and as two fresh closures are."""
    return bool(one == other) or _text(one) == _text(other)


def _text(value: Any) -> str:
    return ADDRESS.sub("", repr(value))
