"""Parameters by address, such as `triage.units=2`, which a model's origin offers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.notations.parameters import differs, loosely
from verides.notations.spec import SpecError, unknown


def readdressed(
    model: Model[Any], given: Mapping[str, Any], owner: str, declared: Iterable[str]
) -> tuple[Model[Any], dict[str, Any]]:
    """The model with these settings, and those of them that change it.

    `declared` are the spec's other parameters, which a misspelt name may have meant.
    """
    if not given:
        return model, {}
    defaults = getattr(model.origin, "parameters", {})
    for name in given:
        if name not in defaults:
            known = [*declared, *defaults]
            is_python = not known and model.origin is None
            mend = " Parameters are the keyword defaults of `def model(...)`." * is_python
            raise SpecError(unknown("parameter", name, owner, known) + mend)
    if not model.is_as_made:
        raise SpecError(
            f"{owner} changes its model after making it, and setting {', '.join(given)} would "
            "make it afresh without those changes. Give `def model(...)` a parameter for that"
        )
    values = {name: loosely(name, value, defaults[name]) for name, value in given.items()}
    changed = {name: value for name, value in values.items() if differs(value, defaults[name])}
    try:
        return (model.origin.rebuilt(changed) if changed else model), changed
    except ModelError as error:
        raise SpecError(str(error)) from error
