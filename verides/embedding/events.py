"""Events as a host knows them: by name, in the words of their notation."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

from verides.kernel import clock
from verides.kernel.calendar import Entry
from verides.kernel.effects import AnyEvent
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.plan import Rule
from verides.notations.spec import unknown

Address = tuple[Rule, tuple[Any, ...]]
"""A rule, and the leading arguments that a name stands for."""


class Event(NamedTuple):
    time: float
    """When it fires, or `math.inf` for never. Of a paused event, the time that remains."""
    name: str
    args: tuple[Any, ...] = ()
    paused: bool = False


def told(rule: Rule, args: tuple[Any, ...], time: float, paused: bool = False) -> Event:
    return Event(time, *rule.called(args), paused)


def of_entry(model: Model[Any], entry: Entry, paused: bool = False) -> Event:
    time = float("inf") if entry.due == clock.NEVER else float(entry.due) / model.plan.per_unit
    return told(model.plan.rules[entry.event], entry.args, time, paused)


def addresses(model: Model[Any]) -> dict[str, Address]:
    if addresses not in model.kept:
        model.kept[addresses] = dict(_addresses(model))
    found: dict[str, Address] = model.kept[addresses]
    return found


def _addresses(model: Model[Any]) -> Iterator[tuple[str, Address]]:
    for rule in model.plan.rules:
        if rule.names is None:
            yield rule.name, (rule, ())
        for member in range(len(rule.names or ())):
            yield rule.called((member,))[0], (rule, (member,))


def located(model: Model[Any], event: str | AnyEvent, args: tuple[Any, ...]) -> Address:
    """The rule and all its arguments. This undoes `Rule.called`."""
    if not isinstance(event, str):
        return model.plan.rules[model.plan.root.resolve(event)], args
    if event not in (known := addresses(model)):
        raise ModelError(unknown("event", event, model.name, known))
    rule, leading = known[event]
    ends_activity = leading and not rule.when and not args  # It carries a load, or None.
    return rule, (*leading, None) if ends_activity else (*leading, *args)


def number(value: Any, what: str) -> float:
    if not (type(value) in (int, float) or isinstance(value, Real)):
        raise ModelError(f"{what} is a number, not {value!r}")
    return value if type(value) is int else float(value)
