"""A running net's marking, changed from outside."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from verides.kernel.calendar import Calendar
from verides.kernel.contracts import Breach, never_negative, within_capacity
from verides.kernel.effects import Outcome
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.kernel.records import with_field
from verides.kernel.spelling import hint
from verides.nets.marking import Marking
from verides.nets.net import PetriNet, net_of, the_net


def places(model: Model[Any]) -> list[str]:
    net = net_of(model)
    return [place.name for place in net.places] if net else []


def marked(model: Model[Any], marking: Marking, tokens: Mapping[str, Any]) -> Marking:
    """With so many tokens in each place that is named."""
    net, rows = the_net(model), marking.tokens
    for name, count in tokens.items():
        if name not in net.row_of:
            raise ModelError(f"{model.name} has no place `{name}`.{hint(name, net.rows)}")
        if not (isinstance(count, Integral) and int(count) >= 0):
            raise ModelError(f"{name} holds a whole number of tokens, zero or more, not {count!r}")
        if count != rows[net.row_of[name]]:
            _require_anonymous(model, name)
        rows = rows.set(net.row_of[name], int(count))
    return with_field(marking, "tokens", rows)


def _require_anonymous(model: Model[Any], place: str) -> None:
    net = the_net(model)
    if net.extra is not None and net is not model.origin:
        raise ModelError(
            f"{model.name} keeps track of who is in {place}, so its count cannot be changed alone"
        )


def vet_marking(net: PetriNet, marking: Marking) -> None:
    """Firing keeps these, so no contract watches them."""
    for row, most in net.capacities.items():
        if (held := marking.tokens[row]) > most:
            detail = f"it would hold {held}, and its capacity is {most}"
            raise Breach(within_capacity(net.rows[row]), detail)


def deposit(
    model: Model[Any], place: str, args: tuple[Any, ...], values: Mapping[str, Any]
) -> Rule | None:
    """An event that adds tokens to a place, or None if there is no such place."""
    if place not in places(model):
        return None
    if values or len(args) > 1 or not all(isinstance(each, Integral) for each in args):
        raise ModelError(f"the place {place} takes one whole number: how many tokens to add")

    net = the_net(model)
    _require_anonymous(model, place)

    def add(s: Marking, now: float) -> Outcome[Marking]:
        if (held := s[place] + (args[0] if args else 1)) < 0:
            raise Breach(never_negative(place), f"it would hold {held}")
        vet_marking(net, s := marked(model, s, {place: held}))
        return s, []

    return Rule(-1, place, add, 0, model.plan.root, (), None)


def _ending(model: Model[Any], calendar: Calendar) -> dict[str, int]:
    """For each activity's row, how many of its ends are pending."""
    rules = model.plan.rules
    ends = Counter(rules[e.event].called(e.args)[0] for e in calendar if not rules[e.event].when)
    return {f"active.{each.name}": ends[f"end {each.name}"] for each in the_net(model).activities}


def with_activities(model: Model[Any], marking: Marking, calendar: Calendar) -> Marking:
    """With an instance in progress for each end that is pending."""
    return marked(model, marking, {row: n for row, n in _ending(model, calendar).items() if n})


def vet_activities(model: Model[Any], marking: Marking, calendar: Calendar) -> None:
    for row, ends in _ending(model, calendar).items():
        if (active := marking.tokens[the_net(model).row_of[row]]) != ends:
            raise ModelError(f"{row} is {active}, and {ends} of its ends are pending")
