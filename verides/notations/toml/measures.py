"""Derived measures in TOML: expressions over the other measures of a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from attrs import evolve

from verides.kernel.statistics import Measures
from verides.notations.expressions import Term, Vocabulary, varying
from verides.notations.spec import not_among
from verides.notations.toml.tables import Value

_FIGURES = {
    **{name: name for name in ("mean", "count", "total", "variance", "last")},
    "minimum": "min",
    "maximum": "max",
}


class Derived:
    def __init__(self, entries: Mapping[str, Value], names: Vocabulary) -> None:
        self.functions: dict[str, Callable[[Measures], Any]] = {}
        self._wanted: list[tuple[str, Value, list[str]]] = []
        names = names.over({"elapsed": varying(lambda measures: measures.elapsed)}, {})
        for title, value in entries.items():
            lookups = {word: partial(self._figure, value, _FIGURES[word]) for word in _FIGURES}
            term = value.figure(evolve(names, lookups=lookups))
            self.functions[title] = value.of_one(term)

    def _figure(self, value: Value, figure: str, measure: str) -> Term:
        self._wanted.append((measure, value, list(self.functions)))

        def read(measures: Measures) -> Any:
            found = measures[measure]
            is_total = figure == "count" and found.kind == "count"
            number = found.total if is_total else getattr(found, figure)
            return math.nan if number is None else number

        return varying(read)

    def vet(self, measures: list[str]) -> None:
        """Refuse any name but these, their members by key, and the measures derived above."""
        others = [name for name in measures if name not in self.functions]
        for name, value, above in self._wanted:
            if not {name, name.partition("[")[0]} & {*others, *above}:
                raise value.refusal(not_among("measure", name, [*others, *above]))
