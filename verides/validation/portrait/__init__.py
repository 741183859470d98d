"""What a report says about the model itself, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

from verides.checking import Check
from verides.notations import Spec
from verides.validation.portrait.checklist import checklist
from verides.validation.portrait.describing import described
from verides.validation.portrait.excerpts import without_folders
from verides.validation.portrait.stepper import with_steppers, worded_violations
from verides.validation.trials import Trial


def portrayed(
    spec: Spec, check: Check, trials: Sequence[Trial], data: Mapping[str, Any]
) -> dict[str, Any]:
    """A report's data, with the model, the steps of its counterexamples and the checklists."""
    kinds = {name: each.kind for trial in trials for name, each in trial.result.measures.items()}
    properties = with_steppers(spec, check, trials, data["properties"])
    worded = {
        "properties": properties,
        "experiments": worded_violations(spec, trials, data["experiments"]),
    }
    whole: dict[str, Any] = without_folders({**data, **worded}, spec.path)
    whole |= {"model": described(spec, kinds), "reproduce": data["reproduce"]}
    return whole | {"checklist": checklist(whole)}
