"""What the readers of CYCLONE networks and activity cycle diagrams share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from verides.kernel.model import Model
from verides.nets.phases import READINGS
from verides.notations.expressions import Term, Vocabulary
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table, Value

KEYS = (*READINGS, "derived", "may_deadlock", "resolution")


def labelled(function: Callable[..., Any], value: Value) -> Callable[..., Any]:
    """With its place for messages, and its text for diagrams."""
    vars(function).update(__place__=value.place, text=str(value.data))
    return function


def of_one(term: Term, value: Value) -> Callable[[Any], Any]:
    evaluate = term.evaluate
    return labelled(lambda scene: evaluate(scene), value)


def built(
    constructor: Callable[..., Model[Any]],
    top: Table,
    names: Vocabulary,
    of_marking: Vocabulary,
    observed: Iterable[str] = (),
) -> Model[Any]:
    """The model, with the claims and measures of the file."""
    readings = {
        kind: {name: of_one(v.figure(of_marking), v) for name, v in top.within(kind).items()}
        for kind in READINGS
    }
    derived = Derived(top.within("derived"), names)
    options = top.read(
        may_deadlock=lambda value: value.truth(names), resolution=lambda value: value.number(names)
    )
    model = constructor(**readings, derived=derived.functions, **options)
    derived.vet([*model.averages, *model.counts, *model.derived, *observed])
    return model
