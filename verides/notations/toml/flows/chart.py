"""A whole flow in TOML: its sources, claims and measures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from verides.flow import Flow, Source
from verides.flow.arrivals import Arrivals, arrivals_in
from verides.kernel.model import Model
from verides.kernel.plan import CLAIM_KINDS
from verides.notations.expressions import Vocabulary
from verides.notations.toml.flows import shared as sharing
from verides.notations.toml.flows.shared import Shared, level_or_timetable
from verides.notations.toml.flows.steps import Steps
from verides.notations.toml.measures import Derived
from verides.notations.toml.tables import Table, Value, vet_field
from verides.tabular.form import Form
from verides.tabular.rows import name_of

_OF_THE_WORLD = (*CLAIM_KINDS, "averages")
KEYS = ("source", *sharing.KEYS, *_OF_THE_WORLD, "derived", "automatic", "resolution")
_SOURCE = (
    *("rate", "gap", "times", "arrivals", "population"),
    *("first", "limit", "batch", "attributes", "by", "then"),
)
_PLAIN_STEP = {"use", "seize", "release", "delay", "time", "units", "priority", "name"}
_OF_A_QUEUE = ("wait", "size", "interrupted", "reneged.wait", "reneged", "balked", "lost")


def read(top: Table, names: Vocabulary, keywords: dict[str, Any]) -> Model[Any]:
    shared = Shared(top, names)
    unit = top.read(time_unit=Value.text).get("time_unit")
    sources = [_Source(name, value, names, unit) for name, value in top.within("source").items()]
    shared.attributes = tuple(dict.fromkeys(name for each in sources for name in each.attributes))
    things = [*(source.built(shared) for source in sources), *shared.all()]
    standing = evolve(shared.scene, attributes=shared.attributes, has_clock=False)
    functions = top.by_kind(_OF_THE_WORLD, standing.of_world)
    derived = Derived(top.within("derived"), names)
    keywords = keywords | top.read(
        resolution=lambda value: value.number(names), automatic=lambda value: value.truth(names)
    )
    model = Flow(*things, **functions, derived=derived.functions, **keywords)
    derived.vet([*_measures(model), *shared.recorded])
    return model


def _measures(model: Model[Any]) -> Iterator[str]:
    """Observations are not declared, but each goes with a measure that is."""
    yield from ("time_in_system", "wait", *model.plan.counts)
    for name in model.averages:
        yield name
        if name.endswith(".queue"):
            yield from (name.removesuffix("queue") + ending for ending in _OF_A_QUEUE)
    for name in model.derived:
        yield from (name, f"{name}.time")


class _Source:
    def __init__(self, name: str, value: Value, names: Vocabulary, time_unit: str | None) -> None:
        self.name, self.names, self.table = name, names, value.table(_SOURCE)
        self.time_unit = time_unit
        self.arrivals = self.table.read(arrivals=self._arrivals).get("arrivals")
        self.columns = self.arrivals.attributes if self.arrivals else {}
        for attribute, each in self.table.within("attributes").items():
            vet_field(attribute, each, "an attribute")
            if attribute in self.columns:
                raise each.refusal(f"`{attribute}` is also a column of the arrivals: rename one")
        self.attributes = (*self.columns, *self.table.within("attributes"))

    def _arrivals(self, value: Value) -> Arrivals:
        for key in self.table.keys() & {"rate", "gap", "times", "population"}:
            raise self.table[key].refusal(f"`{key}` does not go with `arrivals`: keep one")
        file, options = value, {}
        if not isinstance(value.data, str):
            words = ("time", "unit", "format", "decimal", "encoding")
            table = value.table([*words, "start", "columns", "kinds"], needs=["file"])
            file, options = (
                table["file"],
                table.read(
                    **dict.fromkeys(words, lambda each: each.word(self.names)),
                    start=lambda each: (
                        each.word(self.names) if isinstance(each.data, str) else each.data
                    ),
                    columns=_columns,
                    kinds=lambda each: {name: kind.text() for name, kind in each.entries().items()},
                ),
            )
        taken = {key: options.pop(key) for key in ("time", "columns", "kinds") if key in options}
        words_used = set(re.findall(r"\w+", value.document.text))
        with value.blamed():
            return arrivals_in(
                value.document.path.parent / file.word(self.names),
                Form(time_unit=self.time_unit, **options),
                usable=frozenset({*words_used, *map(name_of, words_used)}),
                delays=frozenset(self._delays()),
                **taken,
            )

    def _delays(self) -> Iterator[str]:
        """The times of the first steps, before any that could turn an entity aside or change it."""
        steps = self.table["then"].data if "then" in self.table else []
        for step in steps if isinstance(steps, list) else [steps]:
            if not (isinstance(step, dict) and step.keys() <= _PLAIN_STEP):
                return
            if isinstance(time := step.get("time", step.get("delay")), str):
                yield time.strip()

    def built(self, shared: Shared) -> Source[Any]:
        names, before = self.names, evolve(shared.scene, attributes=self.attributes)
        within = evolve(before, has_entity=True)
        timing = evolve(before, has_clock=False) if "population" in self.table else before
        settings = self.table.read(
            rate=lambda value: level_or_timetable(value, names),
            gap=timing.given,
            times=self._times,
            **dict.fromkeys(("population", "limit"), lambda value: value.whole(names)),
            first=before.given,
            batch=before.count,
            by=within.function,
        )
        if self.arrivals:
            settings["times"] = self.arrivals.times
        own = {name: before.given(value) for name, value in self.table.within("attributes").items()}
        steps = self.table.read(then=Steps(shared, within).path).get("then", [])
        with self.table.whole.blamed():
            return Source[Any](self.name, attributes={**self.columns, **own}, **settings).then(
                steps
            )

    def _times(self, value: Value) -> Any:
        if isinstance(value.data, str) and value.data.lower().endswith(".csv"):
            raise value.refusal(f'to read a file, write arrivals = "{value.data}"')
        if not isinstance(times := value.constant(self.names), tuple):
            raise value.misfit("a list of arrival times")
        return times


def _columns(value: Value) -> list[str] | dict[str, str]:
    if isinstance(value.data, dict):
        return {name: header.text() for name, header in value.entries().items()}
    return [header.text() for header in value.one_or_more()]
