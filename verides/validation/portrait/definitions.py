"""The exact definition of each measure."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from verides.display.words import listed
from verides.experiments.measure_names import recordings
from verides.kernel.effects import Add, Observe
from verides.kernel.model import Model
from verides.notations import Spec
from verides.validation.portrait import glossary
from verides.validation.portrait.formulas import formula_of, nodes_of
from verides.validation.portrait.parts import notation_of, origin_of, settings
from verides.validation.portrait.watching import Watched

MOST_DEFINITIONS, _MOST_APART, _LONGEST = 80, 8, 200
KINDS = {
    "average": "time average",
    "observation": "per observation",
    "count": "total",
    "derived": "derived",
}
_PLAINLY = {
    "average": "The area under this function of the state, over the length of the window measured.",
    "observation": "The mean of the values recorded{} within the window measured.",
    "count": "The sum of the amounts counted{} within the window measured.",
    "derived": "Computed from a run's other measures, when the run ends.",
}
_KEYED = re.compile(r"\[[^\[\]]*\]$")


def definitions(spec: Spec, kinds: Mapping[str, str], run: Sequence[Watched]) -> dict[str, Any]:
    """`kinds` has the measures of its experiments. Members of a large family share an entry."""
    model, plan = spec.model, spec.model.plan
    kinds = {**kinds} or {each.name: "average" for each in plan.averages}
    functions: dict[str, Any] = {average.name: average.function for average in plan.averages}
    functions |= {scope.name(name): function for scope, name, function in plan.derived}
    own, recorded, recorders = _own(model), dict(_recorded(model)), _recorders(run)
    known = glossary.GLOSSARY.get(notation_of(model), ())
    meanings = {name: None if _stem(name) in own else _meaning(name, known) for name in kinds}
    families = {name: found[0].name if found else _stem(name) for name, found in meanings.items()}
    sizes = Counter(families.values())
    entries: dict[str, dict[str, Any]] = {}
    for name, kind in kinds.items():
        family, stem = families[name], _stem(name)
        count = sizes[family] if sizes[family] > _MOST_APART else 1
        title = (
            name if count == 1 else family.replace("{}", "*") if "{}" in family else f"{stem}[*]"
        )
        if title in entries:
            continue
        unit, formula = "", None
        if found := meanings[name]:
            meaning, thing = found
            text = meaning.definition.replace("{}", thing if count == 1 else "each one")
            text += " It is kept apart for each key." * (stem != name)
            unit = _unit(meaning.unit, spec.time_unit)
        else:
            events = list(recorders.get(stem, ()))
            function = own.get(stem) or functions.get(name)
            formula = formula_of(function) if function else recorded.get(stem)
            by = f" by {listed(events[:4])}" if 0 < len(events) <= 4 else ""
            text = _PLAINLY["derived" if name in functions and kind != "average" else kind].format(
                by
            )
            if formula is None:
                text = text.replace("this function", "a function")
            is_ours = kind == "count" and name in functions and name not in own
            if is_ours and notation_of(model) == "flow.chart":
                text, unit = f"How many entities left as {name}.", "entities"
        is_final = plan.untimed and kind == "average"
        if is_final:
            text = "The model has no time to average over, so this is the value when a run ends."
        entries[title] = {
            "name": title,
            "kind": "final value" if is_final else KINDS[kind],
            "definition": text,
            "unit": unit,
            "formula": formula and formula[:_LONGEST] + "…" * (len(formula) > _LONGEST),
            "count": count,
        }
    every = list(entries.values())
    omitted = sum(each["count"] for each in every[MOST_DEFINITIONS:])
    return {"definitions": every[:MOST_DEFINITIONS], "definitions_omitted": omitted}


def _stem(name: str) -> str:
    return _KEYED.sub("", name)


def _meaning(name: str, known: Sequence[glossary.Meaning]) -> tuple[glossary.Meaning, str] | None:
    stem = _stem(name)
    for meaning in known:
        before, gap, after = meaning.name.partition("{}")
        if stem.startswith(before) and stem.endswith(after) if gap else stem == before:
            return meaning, stem.removeprefix(before).removesuffix(after)
    return None


def _unit(unit: str, time_unit: str) -> str:
    one = time_unit.removesuffix("s") if len(time_unit) > 3 else time_unit
    named = {glossary.TIME: time_unit or "time", glossary.RATE: f"per {one or 'unit of time'}"}
    return named.get(unit, unit)


def _own(model: Model[Any]) -> dict[str, Any]:
    """The measures that the modeller defined within a notation, whatever they are called."""
    origin = origin_of(model)
    own = {
        each.value: each.record.value
        for each in settings(origin)
        if each.field == "measure" and hasattr(each.record, "value")
    }
    own |= getattr(origin, "readings", {}).get("averages", {})
    return own | {**getattr(origin, "averages", {}), **getattr(origin, "derived", {})}


def _recorded(model: Model[Any]) -> Iterator[tuple[str, str]]:
    """What the events' own source passes to `observe` and `count`."""
    values: dict[str, dict[str, None]] = {}
    for rule in model.plan.rules:
        for each in recordings(nodes_of(rule.function)):
            text = ast.unparse(each.value) if each.value else "1"
            values.setdefault(rule.scope.name(each.name), {})[text] = None
    return ((name, "; ".join(texts)) for name, texts in values.items() if list(texts) != ["1"])


def _recorders(run: Sequence[Watched]) -> dict[str, dict[str, None]]:
    events: dict[str, dict[str, None]] = {}
    for step in run:
        for scope, effect in step.effects:
            if step.rule and isinstance(effect, Observe | Add):
                events.setdefault(scope.prefix + str(effect.name), {})[step.rule.name] = None
    return events
