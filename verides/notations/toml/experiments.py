"""Experiments and expected values in TOML."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, fields_dict

from verides.authoring.keywords import RUN_SETTINGS
from verides.experiments import Balance, Expect, ExpectTable, Experiment, Little
from verides.notations.expressions import Vocabulary
from verides.notations.observed import Observed
from verides.notations.spec import ONLY_EXPERIMENT, set_aside
from verides.notations.toml.tables import Table, Value

_NUMBERS = (
    *RUN_SETTINGS,
    "events",
    "seed",
    "confidence",
    "stagger",
    "precision",
    "budget",
    "quantiles",
)
_TELLING = ("value", "tolerance", "observed")
"""Keys that tell an expectation from a measure's dotted name."""
KEYS = (*RUN_SETTINGS, "experiment", "experiments")


def settings(top: Table, names: Vocabulary) -> dict[str, Any]:
    """The run that the top of the file states, which goes with the model."""
    return _numbers(top, names, RUN_SETTINGS)


def _numbers(table: Table, names: Vocabulary, keys: Sequence[str]) -> dict[str, Any]:
    found = {}
    for key in filter(table.__contains__, keys):
        with table[key].blamed():
            given = {key: _setting(key, table[key], names)}
            found[key] = getattr(Experiment(**given), key)
    return found


def _setting(key: str, value: Value, names: Vocabulary) -> Any:
    if key == "quantiles":
        return [share.number(names) for share in value.one_or_more()]
    return "auto" if (key, value.data) == ("warmup", "auto") else value.number(names)


def read(
    top: Table, names: Vocabulary, changed: Sequence[str], inputs: Mapping[str, set[str]]
) -> tuple[dict[str, Experiment], tuple[str, ...]]:
    """The experiments, and notes on the expected values that `changed` parameters outdate."""
    if "experiment" in top and "experiments" in top:
        raise top["experiments"].refusal("there are both `experiment` and `experiments`: keep one")
    named = (
        {ONLY_EXPERIMENT: top["experiment"]} if "experiment" in top else top.within("experiments")
    )
    reader = _Reader(names, changed, inputs, top.read(time_unit=Value.text).get("time_unit"))
    experiments = {name: reader.experiment(value) for name, value in named.items()}
    ignored = [name for name in changed if name in reader.ignored]
    return experiments, (set_aside(ignored),) if ignored else ()


def _laws(table: Table) -> Iterator[Little | Balance]:
    for key, law in (("little", Little), ("balance", Balance)):
        for entry in table[key].one_or_more() if key in table else ():
            roles = entry.table((), needs=fields_dict(law))
            names = {role: [n.text() for n in each.one_or_more()] for role, each in roles.items()}
            with entry.blamed():
                declared = law(**names)
            yield declared


class _Reader:
    def __init__(
        self,
        names: Vocabulary,
        changed: Sequence[str],
        inputs: Mapping[str, set[str]],
        time_unit: str | None,
    ) -> None:
        self.time_unit = time_unit
        self.names, self.changed, self.inputs = names, set(changed), inputs
        self.ignored: set[str] = set()

    def experiment(self, value: Value) -> Experiment:
        table = value.table([*_NUMBERS, "expect", "table", "little", "balance", "purpose", "note"])
        expected = self.by_measure(table.within("expect"))
        with value.blamed():
            return Experiment(
                **_numbers(table, self.names, _NUMBERS),
                **table.read(purpose=Value.text, note=Value.text, table=self.trace),
                expect={measure: listed for measure, listed in expected.items() if listed},
                laws=list(_laws(table)),
            )

    def by_measure(self, entries: Mapping[str, Value]) -> dict[str, list[Expect]]:
        """TOML makes `triage.wait = {...}` a table within a table."""
        found: dict[str, list[Expect]] = {}
        for name, entry in entries.items():
            own, inner = [entry] if isinstance(entry.data, list) else [], {}
            if isinstance(entry.data, dict):
                inner = {
                    k: v for k, v in entry.entries().items() if isinstance(v.data, dict | list)
                }
                if entry.data.keys().isdisjoint(_TELLING):
                    inner = entry.entries()  # Such as `clerk.utilization = 0.8`.
                rest = {k: v for k, v in entry.data.items() if k not in inner}
                own = [evolve(entry, data=rest)] if rest or not inner else []
            elif not own:
                raise entry.misfit("an expectation, such as { value = 4.5, tolerance = 0.2 }")
            listed = [self.expectation(each) for value in own for each in value.one_or_more()]
            found.setdefault(name, []).extend(filter(None, listed))
            for ending, expected in self.by_measure(inner).items():
                found.setdefault(f"{name}.{ending}", []).extend(expected)
        return found

    def expectation(self, value: Value) -> Expect | None:
        if "observed" in value.entries():
            return self.observed(value)
        optional = ["source", "relative", "statistic", "error", "runs", "observed"]
        table = value.table(optional, needs=["value", "tolerance"])
        names = evolve(self.names, used=set())
        with value.blamed():
            expected = Expect(
                table["value"].number(names),
                table["tolerance"].number(self.names),
                **table.read(
                    source=Value.text,
                    statistic=Value.text,
                    **dict.fromkeys(("error", "runs"), lambda each: each.number(self.names)),
                    relative=lambda each: each.truth(self.names),
                ),
            )
        return expected if self.follows(names.used) else None

    def observed(self, value: Value) -> Expect | None:
        from verides.tabular.form import unit_named

        words = ("source", "by", "unit", "kind", "decimal", "encoding")
        table = value.table([*words, "relative"], needs=["observed", "column", "tolerance"])
        options = table.read(
            **dict.fromkeys(words, Value.text), relative=lambda each: each.truth(self.names)
        )
        options.setdefault("unit", unit_named(self.time_unit))
        names = evolve(self.names, used=set())
        with value.blamed():
            expected = Observed(
                value.document.path.absolute().parent / table["observed"].word(names),
                table["column"].word(names),
                table["tolerance"].number(self.names),
                **options,
            )
        return expected if self.follows(names.used) else None

    def trace(self, value: Value) -> ExpectTable | None:
        table = value.table(["source"], needs=["columns", "rows"])
        with value.blamed():
            expected = ExpectTable(
                [column.text() for column in table["columns"].items()],
                [[self.cell(cell) for cell in row.items()] for row in table["rows"].items()],
                **table.read(source=Value.text),
            )
        return expected if self.follows(set()) else None

    def cell(self, value: Value) -> float | str:
        return value.data if isinstance(value.data, str | bool) else value.number(self.names)

    def follows(self, used: set[str]) -> bool:
        ignored = self.changed.difference(*(self.inputs[name] for name in used))
        self.ignored |= ignored
        return not ignored
