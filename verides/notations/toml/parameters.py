"""The `[parameters]` of a TOML spec."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from verides.notations.expressions import ExpressionError, Term, Vocabulary, known
from verides.notations.expressions.folding import vetted
from verides.notations.parameters import differs, loosely
from verides.notations.toml.tables import Value, vet_identifier


class Parameters:
    """Each may use those above it, and follows them when they are set."""

    def __init__(self, entries: Mapping[str, Value], given: Mapping[str, Any]) -> None:
        self.values: dict[str, Any] = {}
        self.changed: dict[str, Any] = {}
        self.defaults: dict[str, Any] = {}
        self.inputs: dict[str, set[str]] = {}
        """For each, the parameters on which it depends, itself included."""
        terms: dict[str, Term] = {}
        self.names = Vocabulary(terms)
        for name, entry in entries.items():
            vet_identifier(name, entry, "a parameter")
            above = Vocabulary(terms)
            self.defaults[name] = value = default = entry.constant(above)
            if name in given and differs(value := loosely(name, given[name], default), default):
                self.changed[name] = value = _frozen(value)
                above.used.clear()
            try:
                self.values[name] = vetted(value)
            except ExpressionError as error:
                raise entry.refusal(f"in `{name}`: {error}") from None
            terms[name] = known(value)
            self.inputs[name] = {name}.union(*(self.inputs[used] for used in above.used))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
