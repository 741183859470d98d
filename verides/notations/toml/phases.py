"""What the readers of CYCLONE networks and activity cycle diagrams share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from verides.kernel.model import Model
from verides.nets.phases import READINGS
from verides.notations.expressions import Vocabulary
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table

KEYS = (*READINGS, "derived", "may_deadlock", "resolution")


def built(
    constructor: Callable[..., Model[Any]],
    top: Table,
    names: Vocabulary,
    of_marking: Vocabulary,
    observed: Iterable[str] = (),
) -> Model[Any]:
    """The model, with the claims and measures of the file."""
    readings = top.by_kind(READINGS, lambda value: value.of_one(value.figure(of_marking)))
    derived = Derived(top.within("derived"), names)
    options = top.read(
        may_deadlock=lambda value: value.truth(names), resolution=lambda value: value.number(names)
    )
    model = constructor(**readings, derived=derived.functions, **options)
    derived.vet([*model.averages, *model.counts, *model.derived, *observed])
    return model
